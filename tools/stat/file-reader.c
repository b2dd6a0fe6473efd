// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/file.h"

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/input/perf/features.h"

/* Metrics are matched event by event. No machine has this many tracepoints. */
#define MAX_EVENTS 8192

static const char *copy_text(struct stat_reader *reader, struct cursor body)
{
	const char *text = body.left ? (const char *)body.at : "";

	return arena__strndup(&reader->set.arena, text, strnlen(text, body.left));
}

static struct stat_event *find_event(struct stat_reader *reader, u64 id)
{
	const struct evsel *evsel = evlist__find_id(&reader->input.evlist, id);

	return evsel && evsel->index < reader->set.events.nr ?
		       &reader->set.events.at[evsel->index] :
		       NULL;
}

static void read_event_update(struct stat_reader *reader, struct cursor *body)
{
	u64 kind = cursor__u64(body);
	struct stat_event *event = find_event(reader, cursor__u64(body));

	if (event && kind == PERF_EVENT_UPDATE__UNIT) {
		event->unit = copy_text(reader, *body);
	} else if (event && kind == PERF_EVENT_UPDATE__SCALE) {
		u64 bits = cursor__u64(body);
		double scale;

		memcpy(&scale, &bits, sizeof(scale));
		body->overrun |= !(scale > 1e-30 && scale < 1e30);
		event->scale = body->overrun ? 1 : scale;
	}
}

static void read_thread_map(struct stat_reader *reader, struct cursor *body)
{
	for (u64 left = cursor__u64(body); left; left--) {
		struct stat_thread thread = { (s32)cursor__u64(body) };
		const char *comm = cursor__bytes(body, COMM_SIZE);

		if (!comm)
			return;
		memcpy(thread.comm, comm, COMM_SIZE);
		vec__push(&reader->set.threads, thread);
	}
}

/* The other modes have had different numbers in different versions of perf. */
static enum aggregation get_aggregation(const struct stat_set *set, u64 mode)
{
	if (mode <= AGGREGATE_BY_DIE)
		return mode;
	return stat_set__is_cpu_wide(set) ? AGGREGATE_BY_CORE : AGGREGATE_BY_THREAD;
}

static void read_config(struct stat_reader *reader, struct cursor *body)
{
	for (u64 left = cursor__u64(body); left; left--) {
		u64 tag = cursor__u64(body), value = cursor__u64(body);

		if (body->overrun)
			return;
		if (tag == PERF_STAT_CONFIG_TERM__AGGR_MODE)
			reader->opts.aggregation = get_aggregation(&reader->set, value);
		else if (tag == PERF_STAT_CONFIG_TERM__INTERVAL)
			reader->has_intervals = value;
		else if (tag == PERF_STAT_CONFIG_TERM__SCALE)
			reader->opts.scales = value;
	}
}

static void read_note(struct stat_reader *reader, struct cursor body, bool is_header)
{
	const char *tag = cursor__bytes(&body, strlen(STAT_NOTE_TAG));
	u64 kind = cursor__u64(&body), value = cursor__u64(&body);

	if (body.overrun || memcmp(tag, STAT_NOTE_TAG, strlen(STAT_NOTE_TAG)) != 0)
		return;
	if (kind == STAT_NOTE_STATUS)
		reader->status = (u8)value;
	else if (is_header && kind == STAT_NOTE_AGGREGATION && value < NR_AGGREGATIONS)
		reader->opts.aggregation = value;
	else if (is_header && kind == STAT_NOTE_CGROUP && value < reader->set.events.nr)
		reader->set.events.at[value].cgroup = copy_text(reader, body);
	else if (is_header && kind == STAT_NOTE_RUNS)
		reader->has_repeats = value != 1;
	else if (is_header && kind == STAT_NOTE_DEFAULT_EVENTS)
		reader->has_default_events = value;
}

static void read_header_records(struct stat_reader *reader)
{
	struct cursor records =
		cursor__over(reader->header.data, reader->header.size, reader->input.evlist.swap);

	while (records.left) {
		u32 type = cursor__u32(&records);
		struct cursor body;

		cursor__u16(&records);
		body = cursor__slice(&records,
				     cursor__u16(&records) - sizeof(struct perf_event_header));
		if (type == PERF_RECORD_EVENT_UPDATE)
			read_event_update(reader, &body);
		else if (type == PERF_RECORD_THREAD_MAP)
			read_thread_map(reader, &body);
		else if (type == PERF_RECORD_STAT_CONFIG)
			read_config(reader, &body);
		else
			read_note(reader, body, true);
		reader->input.stats.malformed_records += body.overrun;
	}
}

static void read_topology(struct stat_reader *reader)
{
	const struct env *env = &reader->input.env;

	for (size_t cpu = 0; cpu < env->sockets.nr; cpu++)
		vec__push(&reader->set.cpus,
			  (struct cpu_location){
				  .socket = env->sockets.at[cpu],
				  .die = cpu < env->dies.nr ? max(env->dies.at[cpu], 0) : 0,
				  .core = env->cores.at[cpu],
				  .node = cpu < env->nodes.nr ? max(env->nodes.at[cpu], 1) - 1 : 0,
			  });
}

static void list_events(struct stat_reader *reader)
{
	int tool;

	vec__for_each(each, &reader->input.evlist.events) {
		const struct evsel *evsel = *each;
		struct stat_event *event =
			stat_set__add_event(&reader->set, &evsel->attr, evsel->name ?: "");

		event->leader = evsel->leader->index;
		if (text__to_choice(TOOL_EVENTS, event->evsel->name, &tool))
			event->unit = "ns";
		vec__for_each(pmu, &reader->input.env.pmus)
			if (pmu->type == evsel->attr.type)
				event->pmu = pmu->name;
	}
}

/* To the input, all these records belong to the header. We end it, to stream the rounds. */
static int end_header(struct stat_reader *reader)
{
	struct input *input = &reader->input;

	if (!input->has_header)
		input__apply_features(input);
	input->has_header = reader->has_events = true;
	if (input->evlist.events.nr > MAX_EVENTS)
		return diag__error(input->diag, -E2BIG, "more than %d events in '%s'", MAX_EVENTS,
				   input->name);
	list_events(reader);
	read_header_records(reader);
	read_topology(reader);
	if (!reader->set.threads.nr) {
		diag__corruption(input->diag, "'%s' has counts, but lists no thread", input->name);
		vec__push(&reader->set.threads, (struct stat_thread){ -1 });
	}
	return reader->begin(reader);
}

/* In newer versions of perf, TOOL_EVENTS have no id. A round has its events in order. */
static struct stat_event *find_next_tool_event(struct stat_reader *reader)
{
	int tool;

	for (size_t i = reader->next_event; i < reader->set.events.nr; i++)
		if (text__to_choice(TOOL_EVENTS, reader->set.events.at[i].evsel->name, &tool))
			return &reader->set.events.at[i];
	return NULL;
}

static void read_count(struct stat_reader *reader, struct cursor *body)
{
	u64 id = cursor__u64(body);
	struct stat_event *event = find_event(reader, id) ?:
					   id		  ? NULL :
							    find_next_tool_event(reader);
	u32 key[3], *index;
	struct count total;
	bool is_new;

	key[0] = cursor__u32(body); /* the CPU */
	key[1] = cursor__u32(body); /* the thread's index */
	total.value = cursor__u64(body);
	total.enabled = cursor__u64(body);
	total.running = cursor__u64(body);
	body->overrun |= !event || key[1] >= reader->set.threads.nr;
	if (body->overrun)
		return;
	key[2] = event - reader->set.events.at;
	index = hash__intern(&reader->counter_indexes, key, sizeof(key), &is_new);
	if (is_new) {
		*index = event->counters.nr;
		vec__push(&event->counters, (struct stat_counter){ key[0], key[1] });
	}
	stat_counter__update(&event->counters.at[*index], total);
	reader->next_event = key[2] + 1;
}

static int read_round(struct stat_reader *reader, struct cursor *body)
{
	u64 kind = cursor__u64(body), time_ns = cursor__u64(body);
	u64 start_ns = reader->has_intervals ? min(reader->time_ns, time_ns) : 0;
	int err;

	if (body->overrun || (reader->has_intervals && kind == ROUND_FINAL))
		return 0;
	reader->time_ns = time_ns;
	reader->nr_rounds++;
	reader->next_event = 0;
	err = reader->finish_round(reader, time_ns, time_ns - start_ns);
	/* A counter that the next round lacks was not counted in it. */
	vec__for_each(event, &reader->set.events)
		vec__for_each(counter, &event->counters)
			counter->delta = (struct count){ .enabled = 1 };
	return err;
}

static bool is_header_record(u32 type)
{
	return type == PERF_RECORD_EVENT_UPDATE || type == PERF_RECORD_THREAD_MAP ||
	       type == PERF_RECORD_STAT_CONFIG || type == PERF_RECORD_HEADER_EVENT_TYPE;
}

static void read_record(void *observer, const struct input *input, const struct raw_record *record)
{
	struct cursor body = cursor__over(record->data, record->size, input->evlist.swap);
	bool is_in_round =
		record->type == PERF_RECORD_STAT || record->type == PERF_RECORD_STAT_ROUND;
	struct stat_reader *reader = observer;

	if (!reader->has_events && is_header_record(record->type))
		buf__add(&reader->header, record->data, record->size);
	else if (!reader->has_events && is_in_round && input__has_counts(input))
		reader->err = end_header(reader);
	if (reader->err || !reader->has_events)
		return;
	cursor__bytes(&body, sizeof(struct perf_event_header));
	if (record->type == PERF_RECORD_STAT)
		read_count(reader, &body);
	else if (record->type == PERF_RECORD_STAT_ROUND)
		reader->err = read_round(reader, &body);
	else if (record->type == PERF_RECORD_HEADER_EVENT_TYPE)
		read_note(reader, body, false);
	reader->input.stats.malformed_records += body.overrun;
}

static int read_rounds(struct stat_reader *reader)
{
	struct input *input = &reader->input;
	struct chunk chunk = {};
	int err = 0;

	vec__for_each(source, &input->sources) {
		while (!err && !(*source)->finished) {
			chunk__reset(&chunk);
			err = (*source)->read(*source, &chunk) ?: reader->err;
		}
	}
	chunk__exit(&chunk);
	input__report_skipped(input);
	if (!err && !reader->nr_rounds)
		diag__corruption(input->diag, "'%s' has no complete set of counts", input->name);
	/* After its last interval, perf writes the counts once more. */
	else if (!err && reader->next_event && !reader->has_intervals)
		diag__corruption(input->diag, "the last set of counts in '%s' is incomplete",
				 input->name);
	return err;
}

int stat_reader__read(struct stat_reader *reader, const char *path, struct diag *diag)
{
	struct input *input = &reader->input;
	struct pool *pool = pool__new(1);
	int err;

	input->observe = read_record;
	input->observer = reader;
	reader->counter_indexes = HASH_OF(u32);
	reader->opts = (struct stat_result_opts){ AGGREGATE_ALL, .scales = true };
	err = input__open(input, path, pool, diag) ?: reader->err;
	if (!err && !input__has_counts(input) && !diag->is_corrupt) {
		err = diag__error(diag, -EINVAL, "'%s' is not a file of 'stat record'",
				  input->name);
		diag__hint(diag, "'perfx report' reads samples");
	}
	err = err ?: read_rounds(reader);
	if (!err && reader->nr_rounds && reader->end)
		err = reader->end(reader);
	input__close(input);
	pool__delete(pool);
	stat_set__exit(&reader->set);
	buf__exit(&reader->header);
	hash__exit(&reader->counter_indexes);
	return err;
}
