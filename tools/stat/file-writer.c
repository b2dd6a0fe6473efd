// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/file.h"

#include "util/event/emit.h"

static void add_note(struct buf *out, enum stat_note kind, u64 value, const char *text)
{
	size_t start = emit__begin(out, PERF_RECORD_HEADER_EVENT_TYPE, 0);

	buf__add_text(out, STAT_NOTE_TAG);
	emit__u64(out, kind);
	emit__u64(out, value);
	if (text)
		emit__text(out, text);
	/* Newer versions of perf warn about a shorter record. */
	buf__repeat(out, 0,
		    (long)(start + sizeof(struct perf_record_header_event_type) - out->size));
	emit__end(out, start);
}

static size_t begin_event_update(struct buf *out, u64 kind, u64 id)
{
	size_t start = emit__begin(out, PERF_RECORD_EVENT_UPDATE, 0);

	emit__u64(out, kind);
	emit__u64(out, id);
	return start;
}

static void add_unit_and_scale(struct buf *out, const struct stat_event *event, u64 id)
{
	size_t start;

	if (*event->unit) {
		start = begin_event_update(out, PERF_EVENT_UPDATE__UNIT, id);
		emit__text(out, event->unit);
		emit__end(out, start);
	}
	if (event->scale != 1) {
		start = begin_event_update(out, PERF_EVENT_UPDATE__SCALE, id);
		buf__add(out, &event->scale, sizeof(event->scale));
		emit__end(out, start);
	}
}

/* Later runs have new ids, but the file lists those of the first. */
static void describe_events(struct stat_writer *writer)
{
	const struct stat_set *set = &writer->counting->set;

	for (size_t i = 0; i < set->events.nr; i++) {
		const struct live_event *live = writer->counting->events->all.at[i];
		const struct stat_event *event = &set->events.at[i];

		vec__push(&writer->ids, live->counters.nr ? live->counters.at[0].id : 0);
		if (live->counters.nr)
			add_unit_and_scale(&writer->records, event, writer->ids.at[i]);
		if (event->cgroup)
			add_note(&writer->records, STAT_NOTE_CGROUP, i, event->cgroup);
	}
}

static int add_thread_map(struct buf *out, const struct stat_set *set, struct diag *diag)
{
	size_t start = emit__begin(out, PERF_RECORD_THREAD_MAP, 0);

	emit__u64(out, set->threads.nr);
	vec__for_each(thread, &set->threads) {
		emit__u64(out, thread->tid);
		buf__add(out, thread->comm, COMM_SIZE);
	}
	if (out->size - start > EMIT_MAX_SIZE)
		return diag__error(diag, -E2BIG, "%zu threads are more than a stat file can list",
				   set->threads.nr);
	emit__end(out, start);
	return 0;
}

static void emit_u16(struct buf *out, u16 value)
{
	buf__add(out, &value, sizeof(value));
}

static void add_cpu_map(struct buf *out, const struct live_target *target)
{
	const struct perf_cpu_map *cpus = target->cpus ?: target->online;
	size_t start = emit__begin(out, PERF_RECORD_CPU_MAP, 0);
	struct perf_cpu cpu;
	int index;

	emit_u16(out, PERF_CPU_MAP__CPUS);
	if (target->kind == TARGET_CPUS) {
		emit_u16(out, perf_cpu_map__nr(cpus));
		perf_cpu_map__for_each_cpu(cpu, index, cpus)
			emit_u16(out, cpu.cpu);
	} else {
		emit_u16(out, 1);
		emit_u16(out, -1); /* any CPU */
	}
	emit__end(out, start);
}

static void add_config(struct buf *out, const struct stat_opts *opts)
{
	enum aggregation aggregation = opts->result.aggregation;
	const u64 terms[][2] = {
		{ PERF_STAT_CONFIG_TERM__AGGR_MODE,
		  aggregation <= AGGREGATE_BY_DIE ? aggregation : AGGREGATE_ALL },
		{ PERF_STAT_CONFIG_TERM__INTERVAL, opts->interval_ms },
		{ PERF_STAT_CONFIG_TERM__SCALE, opts->result.scales },
	};
	size_t start = emit__begin(out, PERF_RECORD_STAT_CONFIG, 0);

	emit__u64(out, ARRAY_SIZE(terms));
	buf__add(out, terms, sizeof(terms));
	emit__end(out, start);
	add_note(out, STAT_NOTE_AGGREGATION, aggregation, NULL);
	add_note(out, STAT_NOTE_RUNS, opts->nr_runs, NULL);
	add_note(out, STAT_NOTE_DEFAULT_EVENTS, !opts->has_named_events, NULL);
}

static int check_writer(const struct stat_writer *writer)
{
	int err = writer->writer.err;

	return err ? diag__cannot(writer->counting->events->diag, err, "write",
				  writer->writer.name) :
		     0;
}

static int flush_records(struct stat_writer *writer)
{
	writer__add(&writer->writer, &writer->records, 0);
	writer__end_round(&writer->writer);
	writer->records.size = 0;
	return check_writer(writer);
}

int stat_writer__begin(struct stat_writer *writer, const struct counting *counting)
{
	const struct live_events *events = counting->events;
	int err;

	writer->counting = counting;
	features__describe(&writer->features, events, counting->opts->live, &counting->target);
	/* Only the section's presence counts. */
	emit__u64(&writer->features.sections[FEATURE_STAT], 0);
	describe_events(writer);
	err = add_thread_map(&writer->records, &counting->set, events->diag);
	add_cpu_map(&writer->records, &counting->target);
	add_config(&writer->records, counting->opts);
	return err ?: writer__begin(&writer->writer, events, &writer->features, 0);
}

void stat_writer__add_status(struct stat_writer *writer, int status)
{
	add_note(&writer->records, STAT_NOTE_STATUS, status, NULL);
}

static int commit_once(struct stat_writer *writer)
{
	bool was_committed = writer->is_committed;

	writer->is_committed = true;
	return was_committed ? 0 : writer__commit(&writer->writer);
}

int stat_writer__add_round(struct stat_writer *writer, u64 time_ns)
{
	const struct stat_set *set = &writer->counting->set;
	bool is_interval = writer->counting->opts->interval_ms;
	struct buf *out = &writer->records;
	size_t start;

	for (size_t i = 0; i < set->events.nr; i++) {
		vec__for_each(counter, &set->events.at[i].counters) {
			start = emit__begin(out, PERF_RECORD_STAT, 0);
			emit__u64(out, writer->ids.at[i]);
			emit__u32(out, counter->cpu);
			emit__u32(out, counter->thread);
			buf__add(out, &counter->total, sizeof(counter->total));
			emit__end(out, start);
		}
	}
	start = emit__begin(out, PERF_RECORD_STAT_ROUND, 0);
	emit__u64(out, is_interval ? ROUND_INTERVAL : ROUND_FINAL);
	emit__u64(out, time_ns);
	emit__end(out, start);
	return is_interval ? flush_records(writer) ?: commit_once(writer) : 0;
}

int stat_writer__finish(struct stat_writer *writer)
{
	int err = flush_records(writer);

	err = err ?: writer__seal(&writer->writer, writer->counting->events, &writer->features);
	err = err ?: check_writer(writer);
	return err ?: commit_once(writer);
}

void stat_writer__close(struct stat_writer *writer)
{
	writer__close(&writer->writer);
	features__exit(&writer->features);
	vec__exit(&writer->ids);
	buf__exit(&writer->records);
}
