// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/recorder.h"

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/live/capture.h"
#include "util/record/binaries.h"
#include "util/record/kernel.h"
#include "util/record/rotation.h"
#include "util/record/writer.h"
#include "util/symbol/search/host.h"

/* What belongs to one output. Each file of a series is complete by itself. */
struct recording {
	struct writer writer;
	struct live_kernel kernel;
	struct live_binaries binaries; /* zeroed if nothing would be done with them */
	struct features features;
	u64 nr_lost_records, nr_throttles;
};

struct recorder {
	const struct record_opts *opts;
	struct live_events *events;
	struct diag *diag;

	struct capture capture;
	struct record_sink sink;
	struct synthesizer synthesizer;
	struct recording recording;
	u64 next_refresh_ns;
	VEC(ZSTD_CCtx *) compressors; /* by draining thread, if there are several */

	struct rotation rotation;
	bool is_switching;
	struct record_sink preamble_sink;
	struct buf preamble; /* the tasks and maps that the next file starts with */
};

static bool describes_state(u32 type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT || type == PERF_RECORD_CGROUP;
}

static void write_records(struct record_sink *sink, const struct buf *records,
			  const struct buf *encoded)
{
	struct recorder *recorder = container_of(sink, struct recorder, sink);
	struct recording *recording = &recorder->recording;
	u64 nr_samples = 0;

	if (recording->writer.has_late_ids) {
		writer__add_late_ids(&recording->writer, recorder->events);
		writer__add(&recording->writer, records, 0);
		return;
	}
	for (size_t at = 0; at < records->size;) {
		const union perf_event *record = (const void *)(records->data + at);

		if (record->header.type == PERF_RECORD_LOST)
			recording->nr_lost_records += record->lost.lost;
		recording->nr_throttles += record->header.type == PERF_RECORD_THROTTLE;
		nr_samples += record->header.type == PERF_RECORD_SAMPLE;
		if (recording->binaries.dsos)
			live_binaries__process(&recording->binaries, record);
		if (recorder->is_switching && describes_state(record->header.type))
			buf__add(&recorder->preamble, record, record->header.size);
		at += record->header.size;
	}
	writer__add(&recording->writer, encoded ?: records, nr_samples);
}

static void end_round(struct record_sink *sink)
{
	writer__end_round(&container_of(sink, struct recorder, sink)->recording.writer);
}

static void compress_records(struct record_sink *sink, unsigned int thread_index,
			     const struct buf *records, struct buf *encoded)
{
	struct recorder *recorder = container_of(sink, struct recorder, sink);

	compressor__pack(recorder->compressors.at[thread_index], records, true, encoded);
}

/* One thread could not keep up with many CPUs, so then each draining thread compresses. */
static void start_compressors(struct recorder *recorder)
{
	unsigned int nr_threads = recorder->capture.nr_drain_threads;

	if (!recorder->opts->zstd_level || nr_threads == 1)
		return;
	recorder->sink.encode = compress_records;
	while (recorder->compressors.nr < nr_threads)
		vec__push(&recorder->compressors, compressor__new(recorder->opts->zstd_level));
}

static void add_to_preamble(struct record_sink *sink, const struct buf *records, const struct buf *)
{
	struct recorder *recorder = container_of(sink, struct recorder, preamble_sink);

	buf__add(&recorder->preamble, records->data, records->size);
}

int recorder__open(struct recorder **result, struct live_events *events,
		   const struct record_opts *opts, struct diag *diag)
{
	struct recorder *recorder = *result = mem__zalloc(1, sizeof(*recorder));
	struct writer *writer = &recorder->recording.writer;
	int err;

	recorder->opts = opts;
	recorder->events = events;
	recorder->diag = diag;
	recorder->sink = (struct record_sink){ write_records, end_round };
	recorder->preamble_sink.write = add_to_preamble;
	err = writer__open(writer, opts->output, diag);
	if (!err && writer->is_pipe && (opts->switch_output.is_enabled || opts->timestamp_filename))
		err = diag__usage(diag,
				  "--switch-output and --timestamp-filename need a regular file");
	err = err ?: capture__open(&recorder->capture, events, opts, diag);
	if (err)
		return err;
	/* In perf's pipe format, nothing can announce the ids of further counters. */
	recorder->capture.may_add_counters = !writer->is_pipe || opts->is_internal;
	recorder->synthesizer = (struct synthesizer){ &recorder->sink, events->all.at[0] };
	start_compressors(recorder);
	return 0;
}

/* The address of a lock counts too. */
static bool samples_data_addresses(const struct live_events *events)
{
	vec__for_each(event, &events->all)
		if (((*event)->attr.sample_type & PERF_SAMPLE_ADDR) ||
		    strstr((*event)->name, "lock:contention_begin"))
			return true;
	return false;
}

static bool samples_kernel(const struct live_events *events)
{
	vec__for_each(event, &events->all)
		if (!(*event)->attr.exclude_kernel)
			return true;
	return false;
}

/* Writes the header, and what does not depend on the tasks. */
static int begin_recording(struct recorder *recorder)
{
	const struct record_opts *opts = recorder->opts;
	struct recording *recording = &recorder->recording;
	struct writer *writer = &recording->writer;
	struct capture *capture = &recorder->capture;
	int err;

	writer->has_late_ids = opts->is_internal;
	writer->rounds = opts->is_internal		   ? ROUNDS_ALWAYS :
			 capture->overwritten_rings.all.nr ? ROUNDS_NEVER :
							     ROUNDS_AFTER_RECORDS;
	if (!writer->is_pipe || !opts->no_cache)
		live_binaries__init(&recording->binaries, &capture->tracker->attr);
	features__describe(&recording->features, recorder->events, opts, &capture->target);
	if (samples_kernel(recorder->events) && !opts->omits_kernel_symbols)
		live_kernel__init(&recording->kernel, &recorder->synthesizer, recorder->diag);
	if (samples_data_addresses(recorder->events))
		live_kernel__add_per_cpu_areas(&recording->kernel);
	/* A session of this process finds the symbols of the running kernel by itself. */
	if (writer->is_pipe && !opts->is_internal)
		live_kernel__describe(&recording->kernel, &recording->features);
	err = writer__begin(writer, recorder->events, &recording->features,
			    recorder->compressors.nr ? 0 : opts->zstd_level);
	if (err)
		return err;
	live_kernel__synthesize(&recording->kernel);
	if (opts->all_cgroups)
		synthesize__cgroups(&recorder->synthesizer);
	rotation__begin_file(&recorder->rotation);
	return 0;
}

static void summarize(const struct recorder *recorder, const char *name, u64 nr_lost)
{
	const struct recording *recording = &recorder->recording;
	u64 nr_samples = recording->writer.end.nr_samples;
	struct diag *diag = recorder->diag;

	diag__warn(diag, "wrote %" PRIu64 " sample%s to '%s' (%.1f MiB)", nr_samples,
		   text__plural(nr_samples), name, (double)recording->writer.size / MiB);
	if (nr_lost) {
		diag__warn(diag, "the kernel lost %" PRIu64 " sample%s (%.1f%%)", nr_lost,
			   text__plural(nr_lost), percent_of(nr_lost, nr_lost + nr_samples));
		diag__hint(diag,
			   "sample less often, or give each CPU a larger buffer: -m %" PRIu64 "K",
			   4 * recorder->capture.rings.size / KiB);
	}
	if (recording->nr_throttles) {
		diag__warn(diag,
			   "the kernel throttled sampling %" PRIu64 " time%s: the rate exceeded "
			   "kernel.perf_event_max_sample_rate",
			   recording->nr_throttles, text__plural(recording->nr_throttles));
		diag__hint(diag, "sample less often, with -F or -c");
	}
}

static int check_output(const struct writer *writer, struct diag *diag)
{
	if (writer__is_unlinked(writer))
		return diag__error(diag, -ENOENT,
				   "'%s' was deleted or replaced during the recording",
				   writer->name);
	if (writer->err)
		return diag__error(diag, writer->err,
				   "the recording ends early: cannot write '%s': %s", writer->name,
				   strerror(-writer->err));
	return 0;
}

static void store_binaries(struct recorder *recorder)
{
	struct cache cache = { .diag = recorder->diag, .root = host__build_id_cache() };

	live_binaries__store(&recorder->recording.binaries, &cache);
	live_kernel__store(&recorder->recording.kernel, &cache);
	free(cache.root);
}

/* The file is sealed first, since the copies may take the last of the disk. */
static int finish_recording(struct recorder *recorder)
{
	const struct record_opts *opts = recorder->opts;
	struct recording *recording = &recorder->recording;
	s64 nr_lost = capture__report_losses(&recorder->capture, &recorder->synthesizer);
	const char *name = recording->writer.name;
	int err;

	if (!recording->writer.is_pipe)
		live_kernel__describe(&recording->kernel, &recording->features);
	if (recording->binaries.dsos)
		live_binaries__describe(&recording->binaries, &recording->features);
	features__describe_events(&recording->features, recorder->events);
	err = writer__seal(&recording->writer, recorder->events, &recording->features);
	/* A session reports the losses by itself, and stops the recorder by closing its pipe. */
	if (err || opts->is_internal)
		return err;
	if (!opts->no_cache)
		store_binaries(recorder);
	if ((opts->switch_output.is_enabled || opts->timestamp_filename) &&
	    !writer__is_unlinked(&recording->writer))
		err = rotation__rename_file(&recorder->rotation, opts, &name, recorder->diag);
	/* LOST records count other records too, so they are used only before Linux 6.0. */
	summarize(recorder, name, nr_lost < 0 ? recording->nr_lost_records : (u64)nr_lost);
	return check_output(&recording->writer, recorder->diag) ?: err;
}

static void close_recording(struct recording *recording)
{
	writer__close(&recording->writer);
	live_kernel__exit(&recording->kernel);
	live_binaries__exit(&recording->binaries);
	features__exit(&recording->features);
	*recording = (struct recording){};
}

/*
 * The tasks are described before the old file ends, and the changes from then on go to both files.
 * So the new file knows even a process that exits a moment after the switch.
 */
static void prepare_preamble(struct recorder *recorder)
{
	struct capture *capture = &recorder->capture;
	struct live_target tasks = {};

	capture__flush(capture);
	if (capture->target.kind == TARGET_CPUS)
		target__add_process(&tasks, -1);
	else
		live_binaries__list_threads(&recorder->recording.binaries, &tasks);
	recorder->preamble.size = 0;
	recorder->synthesizer.sink = &recorder->preamble_sink;
	synthesize__threads(&recorder->synthesizer, &tasks, capture->tracker->attr.mmap_data);
	recorder->synthesizer.sink = &recorder->sink;
	target__exit(&tasks);
}

static int switch_output(struct recorder *recorder)
{
	struct writer *writer = &recorder->recording.writer;
	int err;

	recorder->capture.requests_snapshot = false;
	prepare_preamble(recorder);
	recorder->is_switching = true;
	capture__take_snapshot(&recorder->capture);
	recorder->is_switching = false;
	err = finish_recording(recorder);
	close_recording(&recorder->recording);
	err = err ?: writer__open(writer, recorder->opts->output, recorder->diag);
	err = err ?: begin_recording(recorder);
	if (err)
		return err;
	write_records(&recorder->sink, &recorder->preamble, NULL);
	writer__end_round(writer);
	return writer__commit(writer);
}

/* No record announces a module, so they are polled. */
static void refresh_kernel(struct recorder *recorder)
{
	u64 now = clock__now_ns(CLOCK_MONOTONIC);

	if (now < recorder->next_refresh_ns)
		return;
	recorder->next_refresh_ns = now + DRAIN_INTERVAL_MS / 2 * NSEC_PER_MSEC;
	live_kernel__refresh(&recorder->recording.kernel);
}

int recorder__write_header(struct recorder *recorder)
{
	int err = begin_recording(recorder);

	if (err)
		return err;
	capture__describe_tasks(&recorder->capture, &recorder->synthesizer);
	writer__end_round(&recorder->recording.writer);
	return 0;
}

int recorder__record(struct recorder *recorder)
{
	struct writer *writer = &recorder->recording.writer;
	struct capture *capture = &recorder->capture;
	int err = capture__start(capture, &recorder->sink) ?: writer__commit(writer);

	while (!err && !capture->is_done && !writer->err) {
		if (capture->requests_snapshot ||
		    rotation__is_due(&recorder->rotation, recorder->opts, writer->size))
			err = switch_output(recorder);
		if (err)
			break;
		refresh_kernel(recorder);
		capture__poll(capture);
	}
	capture__stop(capture);
	if (err)
		return err;
	live_kernel__refresh(&recorder->recording.kernel);
	capture__take_snapshot(capture);
	err = finish_recording(recorder);
	return err							 ?:
		       capture->was_interrupted || capture->workload.pid ? 0 :
									   capture->workload.status;
}

void recorder__close(struct recorder *recorder)
{
	close_recording(&recorder->recording);
	if (recorder->capture.opts)
		capture__close(&recorder->capture);
	vec__for_each(zstd, &recorder->compressors)
		ZSTD_freeCCtx(*zstd);
	vec__exit(&recorder->compressors);
	buf__exit(&recorder->synthesizer.record);
	buf__exit(&recorder->preamble);
	rotation__exit(&recorder->rotation);
	free(recorder);
}

int recorder__run(struct live_events *events, const struct record_opts *opts, struct diag *diag)
{
	struct recorder *recorder;
	int err = recorder__open(&recorder, events, opts, diag);

	err = err ?: recorder__write_header(recorder);
	err = err ?: recorder__record(recorder);
	recorder__close(recorder);
	return err;
}
