// SPDX-License-Identifier: GPL-2.0-only
/* A stream of what a gzip file holds. */
#include "util/archive/gunzip.h"
#include "util/base/text.h"
#include "util/input/unpack.h"

#define BLOCK_SIZE (128 * KiB)

struct inflater {
	struct stream packed;
	struct diag *diag;
	struct gunzip gunzip;
	u8 block[BLOCK_SIZE];
};

static ssize_t read_inflated(void *decoder, void *data, size_t size)
{
	struct inflater *inflater = decoder;
	struct gunzip *gunzip = &inflater->gunzip;
	size_t done = 0;

	while (!done && !gunzip->has_ended) {
		if (gunzip__needs_input(gunzip)) {
			ssize_t got = stream__read(&inflater->packed, inflater->block, BLOCK_SIZE);

			if (got < 0)
				return got;
			gunzip__feed(gunzip, inflater->block, got);
		}
		done = gunzip__step(gunzip, data, min(size, BLOCK_SIZE));
		if (gunzip->corruption)
			diag__corruption(inflater->diag, "cannot unpack all of '%s': %s",
					 inflater->packed.name, gunzip->corruption);
	}
	return (ssize_t)done;
}

static void delete_inflater(void *decoder)
{
	struct inflater *inflater = decoder;

	gunzip__exit(&inflater->gunzip);
	stream__exit(&inflater->packed);
	free(inflater);
}

void stream__decode_gzip(struct stream *stream, struct diag *diag)
{
	char start[sizeof(GZIP_MAGIC)] = "";
	struct inflater *inflater;

	stream__peek(stream, start, strlen(GZIP_MAGIC));
	if (!text__starts_with(start, GZIP_MAGIC))
		return;
	inflater = mem__zalloc(1, sizeof(*inflater));
	gunzip__init(&inflater->gunzip);
	inflater->diag = diag;
	inflater->packed = stream__consume(stream);
	stream__decode(stream, inflater, read_inflated, delete_inflater);
}
