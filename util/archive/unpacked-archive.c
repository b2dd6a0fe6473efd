// SPDX-License-Identifier: GPL-2.0-only
#include "util/archive/unpacked-archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/text.h"

int unpacked_archive__new(struct unpacked_archive **unpacked)
{
	int fd = file__open_scratch();

	if (fd < 0)
		return fd;
	*unpacked = mem__alloc(sizeof(**unpacked));
	**unpacked =
		(struct unpacked_archive){ .fd = fd, .members = HASH_OF(struct archive_member) };
	return 0;
}

void unpacked_archive__delete(struct unpacked_archive *unpacked)
{
	if (!unpacked)
		return;
	close(unpacked->fd);
	hash__exit(&unpacked->members);
	free(unpacked);
}

int unpacked_archive__add(struct unpacked_archive *unpacked, const char *path,
			  struct archive *archive, struct archive_entry *entry)
{
	struct archive_member *member;
	char block[32 * KiB];
	ssize_t got;

	/* Most members declare their size, so an oversized one is rejected without unpacking it. */
	if (hash__nr(&unpacked->members) == UNPACKED_ARCHIVE_MAX_NR_MEMBERS ||
	    (u64)archive_entry_size(entry) > UNPACKED_ARCHIVE_MAX_SIZE - unpacked->size)
		return -EFBIG;
	while (text__starts_with(path, "./"))
		path += strlen("./");
	member = hash__intern(&unpacked->members, path, strlen(path), NULL);
	*member = (struct archive_member){ hash__key(&unpacked->members, member), unpacked->size,
					   .modified = { archive_entry_mtime(entry),
							 archive_entry_mtime_nsec(entry) } };
	while ((got = archive_read_data(archive, block, sizeof(block))) > 0) {
		int err = unpacked->size + got > UNPACKED_ARCHIVE_MAX_SIZE ?
				  -EFBIG :
				  file__write(unpacked->fd, block, got);

		if (err)
			return err;
		unpacked->size += got;
		member->size += got;
	}
	return got < 0 ? -EBADMSG : 0;
}

const struct archive_member *unpacked_archive__find(const struct unpacked_archive *unpacked,
						    const char *path)
{
	return hash__find(&unpacked->members, path, strlen(path));
}

int unpacked_archive__load(const struct unpacked_archive *unpacked,
			   const struct archive_member *member, struct buf *out, size_t limit)
{
	ssize_t got;

	if (member->size > limit)
		return -EFBIG;
	got = file__read_at(unpacked->fd, buf__reserve(out, member->size), member->size,
			    member->offset);
	if (got < 0)
		return (int)got;
	out->size += got;
	return 0;
}
