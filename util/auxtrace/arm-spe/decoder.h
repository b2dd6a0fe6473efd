/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the bytes of an SPE buffer into records. It opens no file and allocates nothing. */
#ifndef PERFX_AUXTRACE_ARM_SPE_DECODER_H
#define PERFX_AUXTRACE_ARM_SPE_DECODER_H

#include "util/auxtrace/arm-spe/record.h"

/* The largest that PMSIDR_EL1.MaxSize can state. A window must be at least twice as long. */
#define SPE_MAX_RECORD_SIZE 2048

struct spe_decoder_stats {
	u64 records;
	u64 unknown_packets;   /* of an index that we do not know; their records are kept */
	u64 truncated_records; /* the buffer ended inside them */
	u64 bad_aux_records;   /* runs of bytes that were no record */
	u64 skipped_bytes;     /* of both kinds, and before the first record of a wrapped buffer */
};

struct spe_decoder {
	struct spe_decoder_stats stats;
	u64 position; /* in the buffer, of the first byte that is still needed */
	/* private */
	const u8 *at, *end;
	bool is_last;
	bool is_lost; /* @at is not known to be between records */
	/*
	 * True until the first valid record of a wrapped buffer, whose invalid bytes are no
	 * corruption.
	 */
	bool may_start_mid_record;
};

/* Starts on a new buffer. With @is_wrapped, its start may have been overwritten. */
void spe_decoder__start(struct spe_decoder *decoder, bool is_wrapped);

/* Gives the decoder a window of the buffer, from @decoder->position on. */
void spe_decoder__feed(struct spe_decoder *decoder, const u8 *data, size_t size, bool is_last);

/* Returns false once the window holds no more whole records. */
bool spe_decoder__next(struct spe_decoder *decoder, struct spe_record *record);

#endif
