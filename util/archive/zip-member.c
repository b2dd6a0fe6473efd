// SPDX-License-Identifier: GPL-2.0-only
#include "util/archive/zip-member.h"

#include <archive.h>
#include <archive_entry.h>

#include "util/base/mem.h"

#define READ_SIZE (4 * KiB)

int zip__find_member(int fd, const char *name, u64 offset, struct zip_member *member)
{
	struct archive *zip = mem__check(archive_read_new());
	struct archive_entry *entry;
	bool is_open = !archive_read_support_format_zip_seekable(zip) &&
		       !archive_read_open_fd(zip, fd, READ_SIZE);

	member->name = NULL;
	while (is_open && !member->name) {
		int status = archive_read_next_header(zip, &entry);
		const char *path;

		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			break;
		/* libarchive has consumed the local header, so it is at the member's first byte. */
		member->offset = archive_filter_bytes(zip, 0);
		member->size = archive_entry_size(entry);
		path = archive_entry_pathname(entry) ?: "";
		if (strstr(archive_format_name(zip), "(uncompressed)") &&
		    (name ? !strcmp(name, path) : offset - member->offset < member->size))
			member->name = mem__strdup(path);
	}
	archive_read_free(zip);
	return member->name ? 0 : -ENOEXEC;
}
