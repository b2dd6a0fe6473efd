/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A source yields the samples and records of an input, a chunk at a time and in any order.
 * The session merges all of an input's sources by time. It always reads from the source whose
 * flush limit is lowest, and holds entries only until every flush limit has passed them.
 *
 * Sources are called on worker 0, outside any task, so they may decode ahead on the pool.
 */
#ifndef PERFX_INPUT_SOURCE_H
#define PERFX_INPUT_SOURCE_H

#include "util/event/record.h"

struct source;
struct stream;

/* What the sequencer needs to know, so that it does not touch a sample's bytes. */
struct entry {
	u64 time;	  /* for ordering only; equal times keep their order */
	const void *data; /* a SAMPLE record, what evsel->decode takes, or a struct record */
	const struct evsel *evsel; /* NULL if @data is a struct record */
	s32 pid, tid; /* a sample's, or -1; the session finds a missing pid from the tid */
};

/* The session recycles chunks: a source gets one with no entries, and its storage intact. */
struct chunk {
	VEC(struct entry) entries;
	/*
	 * The index after each slice: consecutive samples of one thread and event, in time order.
	 * Any other record is a slice by itself. Empty until chunk__slice() is called.
	 */
	VEC(u32) slice_ends;
	struct arena arena; /* for what entries point to */
	u8 *bytes;	    /* likewise; from malloc, or NULL */
	size_t size;	    /* as last reserved */
	size_t capacity;    /* of @bytes */
	/* private to the session */
	const void *kind;
	size_t nr_runs;
	struct chunk *next;
};

/* Consecutive SAMPLE records of one origin. */
struct block_slice {
	u32 offset; /* in the block */
	u32 nr_samples;
	u32 origin_index;
};

/*
 * SAMPLE records that stay in their file until a worker needs them, so that they are parsed from
 * its cache and cost no memory meanwhile. Their entry has the oldest time, and @header as its
 * record.
 */
struct sample_block {
	struct record header; /* of type PERF_RECORD_SAMPLE */
	u64 newest_time;
	u32 nr_samples;
	u32 nr_origins, nr_slices;
	const struct entry *origins; /* one for each distinct event and thread */
	const struct block_slice *slices;
	const struct stream *stream;
	u64 offset;
	u32 size;
};

/* Reads the records to @chunk->bytes, on any thread. Returns 0 or a negative errno. */
int sample_block__read(const struct sample_block *block, struct chunk *chunk);
/* Likewise, and then fills the empty @chunk with their entries. */
int sample_block__expand(const struct sample_block *block, struct chunk *chunk);

/* Returns the size of a record that was read, or 0 if the file has changed in the meantime. */
static inline size_t sample_block__get_record_size(const struct sample_block *block,
						   const u8 *bytes, size_t offset,
						   const struct evsel *evsel)
{
	size_t size = offset + sizeof(struct perf_event_header) <= block->size ?
			      record__size(bytes + offset, evsel->swap) :
			      0;

	return size >= evsel->head_size && offset + size <= block->size ? size : 0;
}

/* Whether two samples are of one event and thread. */
static inline bool entries__are_alike(const struct entry *a, const struct entry *b)
{
	return a->evsel == b->evsel && a->pid == b->pid && a->tid == b->tid;
}

static inline const struct sample_block *entry__get_block(const struct entry *entry)
{
	const struct record *record = entry->evsel ? NULL : entry->data;

	return record && record->type == PERF_RECORD_SAMPLE ? entry->data : NULL;
}

#define FLUSH_LIMIT_END UINT64_MAX

struct source {
	/*
	 * Fills @chunk, possibly with nothing, and advances @flush_limit. At the end, or on
	 * corruption that it cannot get past (see diag__corruption()), it sets @finished. Returns 0
	 * or a negative errno.
	 */
	int (*read)(struct source *source, struct chunk *chunk);
	/*
	 * Optional. Much is being held back: find a better flush limit, even at the cost of a pass.
	 */
	void (*look_ahead)(struct source *source);
	void (*delete)(struct source *source);
	/* The bytes held before look_ahead() is called; 0 for the default. */
	size_t max_queued_bytes;
	u64 flush_limit; /* no entry still to come is older; FLUSH_LIMIT_END if already in order */
	bool finished;
	/* A live source's read() sets this to deliver all entries up to the flush limit now. */
	bool requests_checkpoint;
};

/* Makes @chunk->bytes at least @size long. The content is not kept. */
void chunk__reserve(struct chunk *chunk, size_t size);
/* Finds the slices. A source that fills chunks on the pool calls this there. */
void chunk__slice(struct chunk *chunk);
/* For a source whose samples name their threads: the session takes names from COMM records. */
void chunk__add_implied_comm(struct chunk *chunk, const struct evsel *evsel, u64 time,
			     struct comm_record comm);
/* Exchanges the content and storage of two chunks. */
void chunk__swap(struct chunk *a, struct chunk *b);
void chunk__reset(struct chunk *chunk);
void chunk__exit(struct chunk *chunk);

#endif
