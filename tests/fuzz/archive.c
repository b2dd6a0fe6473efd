// SPDX-License-Identifier: GPL-2.0-only
/*
 * The members of an archive, through a whole report. The input holds them as "NAME\0CONTENT", with
 * SEPARATOR between, because few changes to a real tar would get past its checksums.
 */
#include <archive.h>
#include <archive_entry.h>

#include "tests/support/fuzz-report.h"

#define SEPARATOR "\n--member--\n"

static void add_member(struct archive *tar, const char *text, size_t size)
{
	struct archive_entry *entry = archive_entry_new();
	size_t length = strnlen(text, size);

	if (length < size) {
		archive_entry_set_pathname(entry, text);
		archive_entry_set_mode(entry, AE_IFREG);
		archive_entry_set_size(entry, (la_int64_t)(size - length - 1));
		if (!archive_write_header(tar, entry))
			archive_write_data(tar, text + length + 1, size - length - 1);
	}
	archive_entry_free(entry);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct archive *tar = archive_write_new();
	const char *text = (const char *)data;
	char *path;
	int fd = fuzz__file(data, 0, &path);

	archive_write_set_format_gnutar(tar);
	archive_write_open_fd(tar, fd);
	for (size_t at = 0; at < size;) {
		const char *end = memmem(text + at, size - at, SEPARATOR, strlen(SEPARATOR));
		size_t length = end ? (size_t)(end - text) - at : size - at;

		add_member(tar, text + at, length);
		at += length + strlen(SEPARATOR);
	}
	archive_write_free(tar);
	fuzz__report(path, "dso,sym");
	close(fd);
	free(path);
	return 0;
}
