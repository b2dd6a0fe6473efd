/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the records of a live target go. Embed it in the consumer's state. */
#ifndef PERFX_LIVE_SINK_H
#define PERFX_LIVE_SINK_H

#include "util/base/buf.h"

struct record_sink {
	/*
	 * @records is a run of whole ones, valid during the call. @encoded is what encode() made of
	 * them, or NULL.
	 */
	void (*write)(struct record_sink *sink, const struct buf *records,
		      const struct buf *encoded);
	/* Every ring has been read once more: see util/input/perf/flush-limit.h. */
	void (*end_round)(struct record_sink *sink);
	/* Optional work, such as compression, that the draining threads do in parallel. */
	void (*encode)(struct record_sink *sink, unsigned int thread_index,
		       const struct buf *records, struct buf *encoded);
};

#endif
