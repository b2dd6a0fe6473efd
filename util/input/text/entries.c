// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/text/entries.h"

/* The name that the session has for a thread, as far as we know. */
struct task_name {
	const char *comm;
	s32 pid;
	bool was_named;
};

void text_entries__init(struct text_entries *entries, struct input *input)
{
	*entries = (struct text_entries){
		.input = input,
		.events = HASH_OF(struct evsel *),
		.tasks = HASH_OF(struct task_name),
		.common_pid = -1,
	};
}

void text_entries__exit(struct text_entries *entries)
{
	hash__exit(&entries->events);
	hash__exit(&entries->tasks);
}

static void decode_sample(const struct evsel *evsel, const void *data, struct arena *scratch,
			  struct sample *sample)
{
	static const struct named_stack no_frames;
	static const struct text_stack no_stack = { &no_frames, .cpumode = PERF_RECORD_MISC_USER };
	const struct text_sample *text = data;
	const struct text_stack *stack = text->stack ?: &no_stack;

	sample->time = text->time;
	sample->period = text->period;
	sample->nr_repeats = text->nr_repeats;
	sample->pid = text->pid;
	sample->tid = text->tid;
	sample->cpu = text->cpu;
	sample->raw = (const u8 *)text->payload;
	sample->raw_size = text->payload_size;
	sample->branches = text->branches;
	sample->branch_nr = text->nr_branches;
	sample->misc = stack->cpumode;
	sample->ip = stack->ip;
	sample->named_stack = stack->named;
	if (text->fields & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain = stack->callchain;
		sample->callchain_nr = stack->callchain_nr;
	}
}

static void set_generic_config(struct perf_event_attr *attr, const char *name, u64 fields)
{
	char *base = mem__strndup(name, event_name__base_length(name));
	struct perf_event_attr generic = *attr;

	/* Without periods, a clock's samples are counts, and must not pass for nanoseconds. */
	if (event_name__to_config(base, &generic) &&
	    (generic.type != PERF_TYPE_SOFTWARE || (fields & PERF_SAMPLE_PERIOD)))
		*attr = generic;
	free(base);
}

static struct evsel *new_event(struct input *input, const struct line_origin *origin, u64 fields)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_id_all = true,
	};
	struct evsel *evsel;

	if (origin->is_tracepoint)
		attr.type = PERF_TYPE_TRACEPOINT;
	else
		set_generic_config(&attr, origin->event.at, fields);
	evsel = evlist__add(&input->evlist, &attr);
	evsel__set_name(evsel, origin->event.at, strlen(origin->event.at));
	if (!evsel->name)
		evlist__name_events(&input->evlist);
	evsel->raw_is_text = origin->is_tracepoint;
	evsel->decode = decode_sample;
	return evsel;
}

void text_entries__add_events(struct text_entries *entries, const struct parsed_text *parsed)
{
	/* Workers may be reading the earlier ones. */
	size_t first_new = entries->input->evlist.events.nr;

	vec__for_each(item, &parsed->items) {
		const struct text_sample *sample = item->data;
		struct line_origin *origin = item->origin;

		if (slice__is_empty(origin->event))
			continue;
		if (!origin->evsel) {
			struct evsel **evsel = hash__intern(&entries->events, origin->event.at,
							    strlen(origin->event.at), NULL);

			*evsel = *evsel ?: new_event(entries->input, origin, sample->fields);
			origin->evsel = *evsel;
		}
		if (origin->evsel->index >= first_new)
			origin->evsel->attr.sample_type |= sample->fields;
	}
}

static struct task_name *find_task(struct text_entries *entries, s32 tid)
{
	return hash__intern(&entries->tasks, &tid, sizeof(tid), NULL);
}

static const struct evsel *get_first_event(const struct text_entries *entries)
{
	const struct evlist *evlist = &entries->input->evlist;

	return evlist->events.nr ? evlist->events.at[0] : NULL;
}

/* perf calls a thread ":TID" until it has a name, as the session does. */
static bool is_placeholder(const char *comm, s32 tid)
{
	struct slice text = slice__of(comm, strlen(comm));
	u64 number;

	return slice__equals(text, ":-1") ||
	       (slice__consume_prefix(&text, ":") && slice__to_number(text, 10, &number) &&
		number == (u32)tid);
}

static void name_thread(struct text_entries *entries, struct line_origin *origin, s32 pid, s32 tid,
			struct chunk *chunk)
{
	struct task_name *task = origin->task ?: find_task(entries, origin->tid);
	const char *comm = origin->comm.at;

	origin->task = task;
	if (slice__is_empty(origin->comm) ||
	    (task->comm && task->pid == pid && (task->comm == comm || !strcmp(task->comm, comm))))
		return;
	task->comm = comm;
	task->pid = pid;
	task->was_named |= !is_placeholder(comm, tid);
	if (task->was_named)
		chunk__add_implied_comm(chunk, get_first_event(entries), entries->time,
					(struct comm_record){ pid, tid, comm });
}

static void add_sample(struct text_entries *entries, struct line_origin *origin,
		       struct text_sample *sample, struct chunk *chunk)
{
	if (!(sample->fields & PERF_SAMPLE_TID))
		sample->pid = sample->tid = entries->common_pid;
	entries->time = max(entries->time, sample->time);
	entries->nr_samples++;
	name_thread(entries, origin, sample->pid, sample->tid, chunk);
	vec__push(&chunk->entries,
		  (struct entry){ entries->time, sample, origin->evsel, sample->pid, sample->tid });
}

/* Where lines have no ids, a sample could be any process's: give them all one address space. */
static void share_map(struct text_entries *entries, struct mmap_record *mmap)
{
	if (entries->common_pid == -1)
		entries->common_pid = mmap->pid;
	if (mmap->pid != entries->common_pid)
		mmap->pid = mmap->tid = entries->common_pid;
}

static void add_text_record(struct text_entries *entries, struct line_origin *origin,
			    struct record *record, struct chunk *chunk)
{
	entries->time = max(entries->time, record->time);
	entries->input->stats.records[record->type]++;
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (record->tid == -1 && record->mmap.pid != -1)
			share_map(entries, &record->mmap);
		break;
	case PERF_RECORD_COMM:
		*find_task(entries, record->comm.tid) = (struct task_name){ .was_named = true };
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		find_task(entries, record->task.tid)->comm = NULL;
		break;
	default:
		name_thread(entries, origin, record->pid, record->tid, chunk);
	}
	record->evsel = get_first_event(entries);
	vec__push(&chunk->entries, (struct entry){ entries->time, record, NULL, -1, -1 });
}

void text_entries__add(struct text_entries *entries, const struct parsed_text *parsed,
		       struct chunk *chunk)
{
	text_entries__add_events(entries, parsed);
	vec__for_each(item, &parsed->items) {
		if (!slice__is_empty(item->origin->event))
			add_sample(entries, item->origin, item->data, chunk);
		else
			add_text_record(entries, item->origin, item->data, chunk);
	}
}
