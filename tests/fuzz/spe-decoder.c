// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes decode, and give the same records whole as through the smallest windows. */
#include <stdlib.h>

#include "util/auxtrace/arm-spe/data-source.h"
#include "util/auxtrace/arm-spe/decoder.h"

#include "tests/support/fuzz.h"

/* Returns the records' fields, one after another. */
static struct buf decode(const u8 *data, size_t size, size_t window)
{
	struct spe_decoder decoder = {};
	struct spe_record record;
	struct buf out = {};
	bool is_last;

	spe_decoder__start(&decoder, false);
	do {
		size_t left = size - decoder.position;

		is_last = left <= window;
		spe_decoder__feed(&decoder, data + decoder.position, min(left, window), is_last);
		while (spe_decoder__next(&decoder, &record)) {
			buf__add(&out, &record, offsetof(struct spe_record, op_bits));
			record.core = record.pc & 3;
			buf__add_u64(&out, spe_record__data_src(&record));
			spe_op__describe(record.op, record.op_bits, &out);
			spe_events__describe(record.events, &out);
		}
	} while (!is_last);
	if (decoder.position != size)
		abort();
	return out;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf complete = decode(data, size, size);
	struct buf pieces = decode(data, size, 2 * SPE_MAX_RECORD_SIZE);

	if (complete.size != pieces.size ||
	    (complete.size && memcmp(complete.data, pieces.data, complete.size)))
		abort();
	buf__exit(&complete);
	buf__exit(&pieces);
	return 0;
}
