// SPDX-License-Identifier: GPL-2.0-only
#include "util/archive/gunzip.h"

#include "util/base/mem.h"

/* Added to the size of the window, this asks zlib for gzip's header and trailer. */
#define WITH_GZIP_FRAMING 16

void gunzip__init(struct gunzip *gunzip)
{
	*gunzip = (struct gunzip){};
	if (inflateInit2(&gunzip->zlib, MAX_WBITS + WITH_GZIP_FRAMING))
		fatal__out_of_memory();
}

void gunzip__exit(struct gunzip *gunzip)
{
	inflateEnd(&gunzip->zlib);
}

void gunzip__feed(struct gunzip *gunzip, const void *packed, u32 size)
{
	gunzip->zlib.next_in = (u8 *)packed;
	gunzip->zlib.avail_in = size;
}

size_t gunzip__step(struct gunzip *gunzip, void *data, u32 size)
{
	z_stream *zlib = &gunzip->zlib;
	int status;

	/* Files may be strung together, and a tape's padding may follow the last. */
	if (gunzip->is_between_members && (!zlib->avail_in || *zlib->next_in != (u8)*GZIP_MAGIC)) {
		gunzip->has_ended = true;
		return 0;
	}
	zlib->next_out = data;
	zlib->avail_out = size;
	status = inflate(zlib, Z_NO_FLUSH);
	gunzip->is_between_members = status == Z_STREAM_END;
	if (status == Z_STREAM_END) {
		inflateReset(zlib);
	} else if (status == Z_MEM_ERROR) {
		fatal__out_of_memory();
	} else if (status != Z_OK) {
		gunzip->corruption = zlib->msg ?: "it is truncated";
		gunzip->has_ended = true;
	}
	return size - zlib->avail_out;
}
