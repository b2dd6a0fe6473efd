/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files that perfx derives, under perfx/ in $XDG_CACHE_HOME or ~/.cache. They are private to the
 * user and safe to delete. No failure is reported: the caller then computes the content again.
 */
#ifndef PERFX_SYMBOL_USER_CACHE_H
#define PERFX_SYMBOL_USER_CACHE_H

#include "util/base/buf.h"
#include "util/base/hash.h"

/* Starts each file. */
struct user_cache_header {
	struct digest checksum; /* of the rest of the file */
	struct digest key;	/* of all that the content depends on */
};

/* Reads a file, with its header, into the empty @file. Fails unless it is intact and has @key. */
bool user_cache__load(const char *name, struct digest key, struct buf *file);
/*
 * @file starts with space for the header, which this fills. Then deletes the least recently used
 * files until the cache is within its size limit.
 */
void user_cache__store(const char *name, struct digest key, struct buf *file);

#endif
