/* SPDX-License-Identifier: GPL-2.0-only */
/* The uncompressed members of a zip file, which a loader can map directly, as Android's does. */
#ifndef PERFX_ARCHIVE_ZIP_MEMBER_H
#define PERFX_ARCHIVE_ZIP_MEMBER_H

#include "util/base/types.h"

struct zip_member {
	char *name;
	u64 offset, size; /* of its bytes in the zip file */
};

/*
 * Finds the uncompressed member of @fd that has @name or, if @name is NULL, that contains the file
 * offset @offset. Returns -ENOEXEC if there is none. The caller frees @member->name.
 */
int zip__find_member(int fd, const char *name, u64 offset, struct zip_member *member);

#endif
