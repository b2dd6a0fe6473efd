/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The regular files of a tar or zip archive. They lie one after another in a private file with no
 * name, so no path that an archive holds is ever created. Once filled, any thread may read it.
 */
#ifndef PERFX_ARCHIVE_UNPACKED_ARCHIVE_H
#define PERFX_ARCHIVE_UNPACKED_ARCHIVE_H

#include <time.h>

#include "util/base/buf.h"
#include "util/base/hash.h"

struct archive;
struct archive_entry;

struct archive_member {
	const char *path; /* as the archive has it, less any leading "./" */
	u64 offset;	  /* in the unpacked's @fd */
	u64 size;
	struct timespec modified;
};

struct unpacked_archive {
	int fd;
	u64 size;
	struct hash members; /* by path, in the archive's order; of two alike, the later wins */
};

#define UNPACKED_ARCHIVE_MAX_SIZE	(32 * 1024 * MiB)
#define UNPACKED_ARCHIVE_MAX_NR_MEMBERS 1000000

/* Returns a negative errno if there is no temporary file to be had. */
int unpacked_archive__new(struct unpacked_archive **unpacked);
void unpacked_archive__delete(struct unpacked_archive *unpacked);

/*
 * Copies the entry that @archive has just opened. Returns -EBADMSG if that is corrupt, having kept
 * its start, -EFBIG past the limits above, or the error of the temporary file.
 */
int unpacked_archive__add(struct unpacked_archive *unpacked, const char *path,
			  struct archive *archive, struct archive_entry *entry);

/* Returns NULL if there is no such member. */
const struct archive_member *unpacked_archive__find(const struct unpacked_archive *unpacked,
						    const char *path);
/* Appends a member to @out. More than @limit bytes give -EFBIG. */
int unpacked_archive__load(const struct unpacked_archive *unpacked,
			   const struct archive_member *member, struct buf *out, size_t limit);

#endif
