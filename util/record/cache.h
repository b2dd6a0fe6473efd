/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds files to perf's build-id cache. */
#ifndef PERFX_RECORD_CACHE_H
#define PERFX_RECORD_CACHE_H

#include "util/base/diag.h"
#include "util/event/build-id.h"

struct cache {
	char *root; /* owned; NULL if there is none, or once it has failed */
	struct diag *diag;
};

/* Keeps @data as the @file ("elf", "debug", ...) of the binary at @path. Failure only warns. */
void cache__store(struct cache *cache, const char *path, const struct build_id *id,
		  const char *file, const void *data, size_t size);

#endif
