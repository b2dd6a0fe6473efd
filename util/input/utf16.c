// SPDX-License-Identifier: GPL-2.0-only
/* Windows PowerShell writes UTF-16 when output is sent to a file. */
#include <iconv.h>

#include "util/base/text.h"
#include "util/input/unpack.h"

#define BLOCK_SIZE (32 * KiB)

struct converter {
	struct stream wide;
	iconv_t iconv;
	struct diag *diag;
	bool has_ended;
	size_t nr_in, nr_out, nr_taken;
	char in[BLOCK_SIZE], out[2 * BLOCK_SIZE];
};

static int convert_block(struct converter *converter)
{
	ssize_t got = stream__read(&converter->wide, converter->in + converter->nr_in,
				   BLOCK_SIZE - converter->nr_in);
	char *in = converter->in, *out = converter->out;
	size_t capacity = sizeof(converter->out);
	bool is_invalid;

	if (got < 0)
		return got;
	converter->nr_in += got;
	is_invalid =
		iconv(converter->iconv, &in, &converter->nr_in, &out, &capacity) == (size_t)-1 &&
		(errno == EILSEQ || !got);
	/* A block can end inside a character. */
	memmove(converter->in, in, converter->nr_in);
	converter->nr_out = out - converter->out;
	converter->nr_taken = 0;
	converter->has_ended = !got || is_invalid;
	if (is_invalid)
		diag__corruption(converter->diag, "invalid UTF-16 in '%s' at offset %#" PRIx64,
				 converter->wide.name, converter->wide.position - converter->nr_in);
	return 0;
}

static ssize_t read_converted(void *decoder, void *data, size_t size)
{
	struct converter *converter = decoder;

	while (converter->nr_taken == converter->nr_out && !converter->has_ended) {
		int err = convert_block(converter);

		if (err)
			return err;
	}
	size = min(size, converter->nr_out - converter->nr_taken);
	memcpy(data, converter->out + converter->nr_taken, size);
	converter->nr_taken += size;
	return size;
}

static void delete_converter(void *decoder)
{
	struct converter *converter = decoder;

	iconv_close(converter->iconv);
	stream__exit(&converter->wide);
	free(converter);
}

int stream__decode_text(struct stream *stream, struct diag *diag)
{
	struct converter *converter;
	char mark[4] = "";
	iconv_t opened;

	stream__peek(stream, mark, sizeof(mark) - 1);
	if (text__starts_with(mark, BYTE_ORDER_MARK))
		stream__skip(stream, strlen(mark));
	if (!text__starts_with(mark, "\xff\xfe") && !text__starts_with(mark, "\xfe\xff"))
		return 0;
	opened = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)opened == -1)
		return diag__error(diag, -ENOTSUP,
				   "'%s' is UTF-16, which this system cannot convert",
				   stream->name);
	converter = mem__zalloc(1, sizeof(*converter));
	converter->iconv = opened;
	converter->diag = diag;
	converter->wide = stream__consume(stream);
	stream__decode(stream, converter, read_converted, delete_converter);
	return 0;
}
