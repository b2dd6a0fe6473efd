/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Writes a perf.data as it is recorded, or its pipe form to anything but a regular file.
 *
 * The first failure to write sticks, in @err. What was written before it is still sealed into a
 * whole file.
 */
#ifndef PERFX_RECORD_WRITER_H
#define PERFX_RECORD_WRITER_H

#include <zstd.h>

#include "util/base/tempfile.h"
#include "util/record/features.h"

/* A record boundary at which the data section may end. */
struct checkpoint {
	u64 offset;
	u64 nr_samples;
};

enum round_policy {
	ROUNDS_AFTER_RECORDS,
	ROUNDS_NEVER,  /* a ring that is overwritten keeps old records */
	ROUNDS_ALWAYS, /* the reader takes them for a heartbeat */
};

struct writer {
	/* The caller may set these two before writer__begin(). */
	enum round_policy rounds;
	bool has_late_ids; /* the reader of the pipe is perfx: see writer__add_late_ids() */

	const char *name;
	bool is_pipe;
	int err;
	struct checkpoint end; /* of what has been written */
	u64 size;	       /* of the whole output */
	/* private */
	struct diag *diag;
	int fd;
	struct tempfile tempfile;
	struct file_header header;
	struct buf pending;
	size_t nr_ids; /* that the attrs list */
	u64 nr_samples;
	unsigned int nr_rounds_due;
	ZSTD_CCtx *zstd;
	VEC(struct checkpoint) checkpoints;
};

/*
 * Until writer__commit(), a file is a temporary file. Call writer__close() whatever this returns.
 */
int writer__open(struct writer *writer, const char *path, struct diag *diag);
/* Writes the attrs. A pipe gets its @features now, since it has no end to put them at. */
int writer__begin(struct writer *writer, const struct live_events *events,
		  const struct features *features, int zstd_level);
/* Gives the file its name, and the file that had it the suffix ".old". */
int writer__commit(struct writer *writer);

void writer__add(struct writer *writer, const struct buf *records, u64 nr_samples);
/*
 * Lists the ids again if there are new ones, in records that perf cannot read. An ATTR record has
 * space for only 8000 ids, and none can be added to it later.
 */
void writer__add_late_ids(struct writer *writer, const struct live_events *events);
/* Says that every ring has been read once more, which lets readers sort in bounded memory. */
void writer__end_round(struct writer *writer);

/*
 * Completes a file, with @features after the data. If there is no space for them, the last
 * records make way.
 */
int writer__seal(struct writer *writer, const struct live_events *events,
		 struct features *features);
/* Whether another program has removed the file's last name. */
bool writer__is_unlinked(const struct writer *writer);
/* Removes a file that was never committed. */
void writer__close(struct writer *writer);

/* Release it with ZSTD_freeCCtx(). */
ZSTD_CCtx *compressor__new(int level);
/*
 * Appends @records to @packed as COMPRESSED records. With @ends_frame, the output of several
 * compressors can be mixed in one recording.
 */
void compressor__pack(ZSTD_CCtx *zstd, const struct buf *records, bool ends_frame,
		      struct buf *packed);

#endif
