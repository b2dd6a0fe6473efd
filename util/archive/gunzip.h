/* SPDX-License-Identifier: GPL-2.0-only */
/* gzip, through zlib. libarchive can read it too, but never looks at its checksum. */
#ifndef PERFX_ARCHIVE_GUNZIP_H
#define PERFX_ARCHIVE_GUNZIP_H

#include <zlib.h>

#include "util/base/types.h"

#define GZIP_MAGIC "\037\213"

/* It must not move once it is initialised. */
struct gunzip {
	bool has_ended;
	const char *corruption; /* why it ended early, or NULL */
	/* private */
	z_stream zlib;
	bool is_between_members;
};

void gunzip__init(struct gunzip *gunzip);
void gunzip__exit(struct gunzip *gunzip);

static inline bool gunzip__needs_input(const struct gunzip *gunzip)
{
	return !gunzip->zlib.avail_in;
}

void gunzip__feed(struct gunzip *gunzip, const void *packed, u32 size);
/*
 * Returns the bytes unpacked, which may be none. If it still needs input, the input is truncated.
 */
size_t gunzip__step(struct gunzip *gunzip, void *data, u32 size);

#endif
