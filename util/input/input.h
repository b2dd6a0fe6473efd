/* SPDX-License-Identifier: GPL-2.0-only */
/* One opened recording, of any kind: its events, its machine, and the sources of its entries. */
#ifndef PERFX_INPUT_INPUT_H
#define PERFX_INPUT_INPUT_H

#include <pthread.h>

#include "util/base/diag.h"
#include "util/base/pool.h"
#include "util/event/env.h"
#include "util/input/fingerprint.h"
#include "util/input/source.h"
#include "util/input/stream.h"

#define INPUT_NR_RECORD_TYPES 128
#define INPUT_MAX_EVENTS      65536

/* What a source can give. Code above this layer asks for these, never for the kind of file. */
enum input_trait : u8 {
	/* Raw kernel records, among which is every task, map and loss that was recorded. */
	INPUT_HAS_RECORDS = 1 << 0,
	/* A header that declares every event and section before the first sample is read. */
	INPUT_HAS_FILE_HEADER = 1 << 1,
	/* A profile: each entry is the sum of many samples, and none has a time. */
	INPUT_HAS_SUMS = 1 << 2,
	/* Its records come from one task, however many workers there are. */
	INPUT_IS_COMPRESSED = 1 << 3,
};

struct input_stats {
	u64 records[INPUT_NR_RECORD_TYPES]; /* by type */
	u64 unknown_records;		    /* skipped by size; not corruption */
	u64 unknown_features;
	u64 malformed_records;	/* corruption */
	u64 unknown_id_samples; /* their id belongs to no event; corruption */
	u64 undecoded_trace_bytes;
};

/* A record as it lies in the input, with @offset in the file or in its zstd stream. */
struct raw_record {
	const u8 *data;
	u32 type, size;
	u64 offset;
	u64 payload_size; /* the bytes that follow it, and that @size does not count */
};

struct input {
	const char *name;
	u8 traits; /* enum input_trait */
	struct stream stream;
	struct fingerprint fingerprint;
	struct evlist evlist;
	/* Taken to add an event or an id after the header, and by tasks that read the evlist. */
	pthread_rwlock_t evlist_lock;
	bool can_rescan; /* the stream is seekable from the start, and is never replaced */
	struct env env;
	struct file_header header; /* of a perf.data, in the host's byte order */
	bool has_kernel_samples;   /* among those read so far */
	bool has_header;	   /* all of it has been read */
	bool is_truncated; /* the file ends before its header says, and the user has been told */
	u32 auxtrace_type; /* enum auxtrace_type, or 0 */
	VEC(struct raw_record) trace_setup; /* the header's TIME_CONV and AUXTRACE_INFO records */
	VEC(u32) thread_files;		    /* the N of each data.N that a directory has */
	bool decodes_trace;
	bool any_order; /* set by the session: samples need to be ordered only with other records */
	bool accepts_blocks;	  /* likewise: a source may give a struct sample_block */
	bool omits_stack_copies;  /* likewise: a source may leave those of samples empty */
	bool accepts_checkpoints; /* likewise: see source->requests_checkpoint */
	bool keeps_bytes;	  /* set before opening: make the stream seekable from its start */
	bool is_raw; /* set before opening: there is no container, and a caller adds the source */
	/* Set before opening: the numbers of a profile that names no unit are counts of samples. */
	bool values_are_counts;
	bool omits_inlines; /* likewise: a profile's stacks leave out inlined functions */
	struct input_stats stats;
	VEC(struct source *) sources; /* owned */
	u64 bytes_read, bytes_total;  /* for the progress bar; the total may be 0 */

	/*
	 * Optional. Sees each entry in time order, and may set a sample's @pid and @tid. Returns
	 * whether those hold for the rest of the sample's slice, which it then does not see.
	 */
	bool (*inspect)(void *inspector, struct entry *entry);
	void *inspector;
	/* Optional. Sees each record of a perf.data as it is read. */
	void (*observe)(void *observer, const struct input *input, const struct raw_record *record);
	void *observer;

	struct diag *diag;
	struct pool *pool;
};

/*
 * Opens @path ("-" is standard input), tells its kind from its content, and reads its header.
 * @input is zeroed, but for an observer. Call input__close() whatever it returns.
 */
int input__open(struct input *input, const char *path, struct pool *pool, struct diag *diag);

/* Whether @input has any of the enum input_trait bits in @traits. */
static inline bool input__has(const struct input *input, u8 traits)
{
	return input->traits & traits;
}

/* Makes the stream seekable. See stream__spool() for @get_size. */
[[nodiscard]] int input__spool(struct input *input, spool_size_fn *get_size);
/* Fails if the file has been overwritten since it was opened. */
[[nodiscard]] int input__check_unchanged(const struct input *input);
/* Without sample_id_all only samples have times, and the file's own order is the best there is. */
static inline bool input__is_timed(const struct input *input)
{
	return input->evlist.events.nr && input->evlist.events.at[0]->attr.sample_id_all &&
	       evsel__has(input->evlist.events.at[0], PERF_SAMPLE_TIME);
}

/* For an input with INPUT_HAS_SUMS: the error that @feature, such as "--time", needs times. */
int input__reject_for_no_times(const struct input *input, const char *feature);
/* Likewise for a command that needs the binaries of the samples. */
int input__reject_for_no_binaries(const struct input *input);
/* Once all has been read: reports the records that were skipped as corruption. */
void input__report_skipped(const struct input *input);
/* Opens data.@index of a directory, which may be in an archive. The caller gives the message. */
int input__open_thread_file(const struct input *input, unsigned int index, struct stream *stream);
/* Lets go of the pool. */
void input__stop(struct input *input);
void input__close(struct input *input);

#endif
