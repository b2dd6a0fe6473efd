// SPDX-License-Identifier: GPL-2.0-only
/*
 * The one serial stage. For most samples it only looks up the thread. If the tool needs no order,
 * it does that once for a whole slice, and never touches the other samples. Two kinds of sample
 * need more, because their meaning depends on what came before or comes after:
 *
 * - With PERF_SAMPLE_READ, a record stands for one sample of each counter that grew, worth that
 *   growth.
 * - With deferred call chains, a sample taken in the kernel gets its user frames from a later
 *   record. It waits for that record, and so is delivered after its own time.
 */
#include "util/session/sequencer.h"

#include "util/event/attr.h"
#include "util/session/compact.h"
#include "util/session/merge.h"
#include "util/session/parallelism.h"

/* Past this much held back for ordering, sources are asked to look ahead. */
#define MAX_QUEUED_BYTES (64 * MiB)
/* Past this much, the oldest is delivered anyway. Only a pipe whose rounds never end gets here. */
#define MAX_ORDERED_BYTES (4096 * MiB)
/* A thread can take any number of samples in one system call. */
#define MAX_WAITING_BYTES (64 * MiB)

struct waiting_sample {
	struct item item; /* with its own copy of the record */
	size_t size;
};

/* The samples of one thread that share a cookie. */
struct waiting {
	u64 cookie;
	VEC(struct waiting_sample) samples;
};

enum event_trait {
	TRAIT_KNOWN = 1 << 0,
	TRAIT_FILTERED = 1 << 1,
	TRAIT_NEEDS_PARSING = 1 << 2,
};

struct sequencer {
	struct pipeline *pipeline;
	struct machine *machine;
	struct source *source; /* the slowest; NULL when all have finished */
	struct merge merge;
	bool needs_records, counts_threads, has_switches;
	struct parallelism parallelism;
	u64 newest;	      /* of the samples delivered */
	u64 flushed_time;     /* @newest before the present flush */
	VEC(u8) traits;	      /* by evsel->index */
	struct hash counters; /* the last value of each */
	struct hash waiting;  /* by tid */
	size_t waiting_bytes;
	struct arena scratch;
};

static u8 find_traits(struct sequencer *sequencer, const struct evsel *evsel)
{
	const struct filter *filter = session__filter(sequencer->pipeline->session);
	const struct tool *tool = sequencer->pipeline->tool;
	bool is_kept = filter__keeps_event(filter, evsel) &&
		       (!tool->keeps_event || tool->keeps_event(evsel));
	bool needs_parsing = !evsel->decode && (evsel__has(evsel, PERF_SAMPLE_READ) ||
						attr__flag(&evsel->attr, ATTR_DEFER_CALLCHAIN));

	vec__extend(&sequencer->traits, evsel->index + 1);
	return sequencer->traits.at[evsel->index] = TRAIT_KNOWN | (is_kept ? 0 : TRAIT_FILTERED) |
						    (needs_parsing ? TRAIT_NEEDS_PARSING : 0);
}

static inline u8 get_traits(struct sequencer *sequencer, const struct evsel *evsel)
{
	if (likely(evsel->index < sequencer->traits.nr && sequencer->traits.at[evsel->index]))
		return sequencer->traits.at[evsel->index];
	return find_traits(sequencer, evsel);
}

/* Replaces the marker and cookie that end the chain. */
static void complete_chain(struct sample *sample, const struct deferred_record *deferred,
			   struct arena *arena)
{
	u32 nr_kernel = sample->callchain_nr - 2;
	u64 *chain = arena__alloc(arena, (nr_kernel + 1 + deferred->nr) * sizeof(u64));

	memcpy(chain, sample->callchain, nr_kernel * sizeof(u64));
	chain[nr_kernel] = PERF_CONTEXT_USER;
	memcpy(chain + nr_kernel + 1, deferred->addresses, deferred->nr * sizeof(u64));
	sample->callchain = chain;
	sample->callchain_nr = nr_kernel + 1 + deferred->nr;
}

/* Adds a sample of @evsel from a record that is known to parse. */
static struct sample *add_parsed(struct sequencer *sequencer, struct item item,
				 const struct evsel *evsel, const struct deferred_record *deferred)
{
	struct arena *arena = &pipeline__reserve(sequencer->pipeline)->arena;
	struct sample *sample = arena__alloc(arena, sizeof(*sample));
	const u8 *record = item.data;

	if (deferred)
		record = arena__copy(arena, record, record__size(record, evsel->swap));
	evsel__parse_sample(item.evsel, record, arena, sample);
	if (deferred)
		complete_chain(sample, deferred, arena);
	sample->evsel = evsel;
	pipeline__add(sequencer->pipeline,
		      (struct item){ sample, evsel, item.thread, ITEM_PARSED,
				     get_traits(sequencer, evsel) & TRAIT_FILTERED,
				     item.parallelism });
	return sample;
}

static const struct evsel *event_of_counter(const struct sequencer *sequencer,
					    const struct sample *sample, u64 position)
{
	const struct evlist *evlist = &sequencer->machine->input.evlist;
	const struct evsel *evsel = sample->evsel;

	if (!(evsel->attr.read_format & PERF_FORMAT_GROUP))
		return evsel;
	if (evsel->attr.read_format & PERF_FORMAT_ID)
		return evlist__find_id(evlist, sample->extras->read.counters[position].id);
	position += evsel->leader->index;
	return position < evlist->events.nr ? evlist->events.at[position] : NULL;
}

/* Whether a first reading holds what was counted in an earlier file, or in overwritten samples. */
static bool has_missed_start(const struct sequencer *sequencer, const struct sample *sample)
{
	return sample->extras->read.counters[0].value / 2 > sample->period &&
	       (sample->evsel->attr.write_backward ||
		env__has_option(&sequencer->machine->input.env, 0, "--switch-output"));
}

static u64 consume_delta(struct sequencer *sequencer, const struct sample *sample,
			 const struct thread *thread, const struct evsel *evsel,
			 const struct counter_value *counter)
{
	/*
	 * An inherited counter shows its parent's id, but counts for its own thread. perf may set
	 * the flag on a CPU's counter too, where it means nothing.
	 */
	u64 key[] = { evsel->index, counter->id ?: (u64)sample->cpu,
		      evsel->attr.inherit && !evsel->is_cpu_wide ? (uintptr_t)thread->instance :
								   0 };
	bool is_first;
	u64 *last = hash__intern(&sequencer->counters, key, sizeof(key), &is_first);
	u64 growth = counter->value - (counter->value >= *last ? *last : 0);

	*last = counter->value;
	if (is_first && has_missed_start(sequencer, sample))
		return evsel == sample->evsel ? sample->period : 0;
	return growth;
}

/* @deferred is NULL unless the sample has waited. */
static void deliver_parsed(struct sequencer *sequencer, struct item item,
			   const struct sample *sample, const struct deferred_record *deferred)
{
	const struct sample_read *read = &sample->extras->read;

	if (!evsel__has(item.evsel, PERF_SAMPLE_READ))
		add_parsed(sequencer, item, item.evsel, deferred);
	for (u64 i = 0; i < read->nr; i++) {
		const struct evsel *evsel = event_of_counter(sequencer, sample, i);
		u64 growth = evsel ? consume_delta(sequencer, sample, item.thread, evsel,
						   &read->counters[i]) :
				     0;

		sequencer->machine->input.stats.unknown_id_samples += !evsel;
		if (growth)
			add_parsed(sequencer, item, evsel, deferred)->period = growth;
	}
}

/* Delivers the waiting samples, with no user frames if @deferred is not theirs. */
static void release(struct sequencer *sequencer, struct waiting *waiting,
		    const struct deferred_record *deferred)
{
	static const u64 nothing;
	const struct deferred_record none = { .addresses = &nothing };

	if (!deferred || deferred->cookie != waiting->cookie) {
		sequencer->machine->unfinished_chains += waiting->samples.nr;
		deferred = &none;
	}
	vec__for_each(queued, &waiting->samples) {
		struct sample sample;

		evsel__parse_sample(queued->item.evsel, queued->item.data, &sequencer->scratch,
				    &sample);
		deliver_parsed(sequencer, queued->item, &sample, deferred);
		sequencer->waiting_bytes -= queued->size;
		free((void *)queued->item.data);
	}
	vec__exit(&waiting->samples);
}

static void release_all(struct sequencer *sequencer)
{
	struct waiting *waiting;

	hash__for_each(waiting, &sequencer->waiting)
		release(sequencer, waiting, NULL);
}

static void hold(struct sequencer *sequencer, struct item item, s32 tid, u64 cookie)
{
	struct waiting *waiting = hash__intern(&sequencer->waiting, &tid, sizeof(tid), NULL);
	size_t size = record__size(item.data, item.evsel->swap);

	if (waiting->cookie != cookie)
		release(sequencer, waiting, NULL);
	waiting->cookie = cookie;
	item.data = memcpy(mem__alloc(size), item.data, size);
	vec__push(&waiting->samples, (struct waiting_sample){ item, size });
	sequencer->waiting_bytes += size;
	if (sequencer->waiting_bytes > MAX_WAITING_BYTES)
		release_all(sequencer);
}

static void sequence_parsed(struct sequencer *sequencer, struct item item)
{
	struct sample sample;
	u32 nr;

	arena__reset(&sequencer->scratch);
	if (evsel__parse_sample(item.evsel, item.data, &sequencer->scratch, &sample)) {
		sequencer->machine->input.stats.malformed_records++;
		return;
	}
	nr = sample.callchain_nr;
	if (nr >= 2 && sample.callchain[nr - 2] == CONTEXT_USER_DEFERRED)
		hold(sequencer, item, sample.tid, sample.callchain[nr - 1]);
	else
		deliver_parsed(sequencer, item, &sample, NULL);
}

/*
 * perf's --off-cpu packs the thread id first for a long sleep, and the process id first for a sum.
 */
static inline const struct thread *find_thread(struct machine *machine, const struct entry *entry)
{
	if (unlikely(entry->evsel->is_packed) &&
	    machine__are_ids_swapped(machine, entry->pid, entry->tid))
		return machine__thread(machine, entry->tid, entry->pid);
	return machine__thread(machine, entry->pid, entry->tid);
}

static void count_late_samples(struct sequencer *sequencer, const struct entry *entries, size_t nr)
{
	for (size_t i = 0; i < nr && unlikely(entries[i].time < sequencer->flushed_time); i++)
		sequencer->machine->out_of_order++;
	sequencer->newest = max(sequencer->newest, entries[nr - 1].time);
}

static inline struct item make_item(struct sequencer *sequencer, const struct entry *entry)
{
	return (struct item){ entry->data, entry->evsel, find_thread(sequencer->machine, entry),
			      ITEM_SAMPLE, get_traits(sequencer, entry->evsel) & TRAIT_FILTERED };
}

/* Returns the number of entries taken. With @takes_slice, that may be more than one. */
static inline size_t sequence_samples(struct sequencer *sequencer, const struct entry *entry,
				      u64 flush_limit, bool takes_slice)
{
	u8 traits = get_traits(sequencer, entry->evsel);
	struct item item = make_item(sequencer, entry);
	size_t nr = 1;

	if (unlikely(sequencer->counts_threads))
		item.parallelism =
			parallelism__process_sample(&sequencer->parallelism, item.thread->tid);
	else if (takes_slice && !(traits & TRAIT_NEEDS_PARSING))
		nr = merge__count_alike(&sequencer->merge,
					min(flush_limit, sequencer->machine->next_jit_time - 1));
	count_late_samples(sequencer, entry, nr);
	if (nr > 1)
		pipeline__add_slice(sequencer->pipeline, item, entry, nr);
	else if (unlikely(traits & TRAIT_NEEDS_PARSING))
		sequence_parsed(sequencer, item);
	else
		pipeline__add(sequencer->pipeline, item);
	return nr;
}

static bool has_constant_threads(struct sequencer *sequencer, const struct sample_block *block)
{
	for (u32 i = 0; i < block->nr_origins; i++)
		if (get_traits(sequencer, block->origins[i].evsel) & TRAIT_NEEDS_PARSING)
			return false;
	return block->header.time >= sequencer->flushed_time &&
	       block->newest_time < sequencer->machine->next_jit_time &&
	       !merge__has_change_during(&sequencer->merge, block);
}

static void expand_block(struct sequencer *sequencer, const struct sample_block *block)
{
	struct pipeline *pipeline = sequencer->pipeline;
	struct chunk *chunk = pipeline__get_chunk(pipeline, sample_block__expand);
	int err = sample_block__expand(block, chunk);

	if (err && !pipeline->err)
		pipeline->err = diag__cannot(sequencer->machine->input.diag, err, "read",
					     sequencer->machine->input.name);
	merge__expand_block(&sequencer->merge, chunk);
}

/* A block goes to one worker whole, unless one of its threads changes during it. */
static void sequence_block(struct sequencer *sequencer, const struct sample_block *block)
{
	struct item *origins;

	if (!has_constant_threads(sequencer, block)) {
		expand_block(sequencer, block);
		return;
	}
	arena__reset(&sequencer->scratch);
	origins = arena__alloc(&sequencer->scratch, block->nr_origins * sizeof(*origins));
	for (u32 i = 0; i < block->nr_origins; i++)
		origins[i] = make_item(sequencer, &block->origins[i]);
	sequencer->newest = max(sequencer->newest, block->newest_time);
	pipeline__add_block(sequencer->pipeline, block, origins);
	merge__pop(&sequencer->merge, 1);
}

/* A recorder writes records about other tasks, and a parent writes the FORK of its child. */
static const struct thread *find_target_thread(struct machine *machine, const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return machine__thread(machine, record->mmap.pid, record->mmap.tid);
	case PERF_RECORD_COMM:
		return machine__thread(machine, record->comm.pid, record->comm.tid);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return machine__thread(machine, record->task.pid, record->task.tid);
	case PERF_RECORD_NAMESPACES:
		return machine__thread(machine, record->namespaces.pid, record->namespaces.tid);
	default:
		return record->thread;
	}
}

/* perf inject --guest-data adds the records of a guest's tasks, whose ids are not the host's. */
static bool is_of_guest_task(const struct record *record)
{
	bool is_map = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;

	return record__cpumode(record) == PERF_RECORD_MISC_GUEST_USER ||
	       (record__cpumode(record) == PERF_RECORD_MISC_GUEST_KERNEL && !is_map);
}

static void sequence_record(struct sequencer *sequencer, struct record *record)
{
	if (unlikely(is_of_guest_task(record)))
		return;

	machine__apply(sequencer->machine, record);
	if (unlikely(sequencer->counts_threads)) {
		parallelism__process_record(&sequencer->parallelism, record);
		sequencer->has_switches |= record_type__is_switch(record->type);
	}
	if (record->type == RECORD_CALLCHAIN_DEFERRED) {
		struct waiting *waiting =
			hash__find(&sequencer->waiting, &record->tid, sizeof(s32));

		if (waiting)
			release(sequencer, waiting, &record->deferred);
	} else if (sequencer->needs_records) {
		record->thread = machine__thread(sequencer->machine, record->pid, record->tid);
		record->target_thread = find_target_thread(sequencer->machine, record);
		pipeline__add(sequencer->pipeline, (struct item){ record, .kind = ITEM_RECORD });
	}
}

static void return_chunks(struct sequencer *sequencer)
{
	pipeline__put_chunks(sequencer->pipeline, sequencer->merge.spent);
	sequencer->merge.spent = NULL;
	/* The last rounds of a compressed input are many chunks, which nothing will fill again. */
	if (!sequencer->source && input__has(&sequencer->machine->input, INPUT_IS_COMPRESSED))
		pipeline__free_unused_chunks(sequencer->pipeline);
}

static inline void sequence_entry(struct sequencer *sequencer, struct entry *entry, u64 flush_limit)
{
	struct input *input = &sequencer->machine->input;
	bool takes_slice = input->any_order;
	size_t nr = 1;

	if (input->inspect)
		takes_slice &= input->inspect(input->inspector, entry);
	if (likely(entry->evsel))
		nr = sequence_samples(sequencer, entry, flush_limit, takes_slice);
	else
		sequence_record(sequencer, (struct record *)entry->data);
	merge__pop(&sequencer->merge, nr);
}

static void deliver_up_to(struct sequencer *sequencer, u64 flush_limit)
{
	struct merge *merge = &sequencer->merge;

	sequencer->flushed_time = sequencer->newest;
	for (;;) {
		u64 limit = merge->queued_bytes > MAX_ORDERED_BYTES ? FLUSH_LIMIT_END : flush_limit;
		struct entry *entry = merge__peek(merge, limit);
		const struct sample_block *block = entry ? entry__get_block(entry) : NULL;

		if (!entry || (block && block->newest_time > limit))
			break;
		if (unlikely(!sequencer->newest && entry->time))
			dsos__set_start_time(sequencer->machine->dsos, entry->time);
		if (unlikely(entry->time >= sequencer->machine->next_jit_time))
			machine__replay_jitdumps(sequencer->machine, entry->time);
		if (block)
			sequence_block(sequencer, block);
		else
			sequence_entry(sequencer, entry, flush_limit);
		if (unlikely(merge->spent))
			return_chunks(sequencer);
	}
	if (merge->spent)
		return_chunks(sequencer);
}

/* The source that holds the others back, or NULL when all have finished. */
static struct source *slowest_source(const struct input *input)
{
	struct source *slowest = NULL;

	vec__for_each(source, &input->sources)
		if (!(*source)->finished &&
		    (!slowest || (*source)->flush_limit < slowest->flush_limit))
			slowest = *source;
	return slowest;
}

static void run_checkpoint(struct pipeline *pipeline, struct source *source)
{
	struct tool *tool = pipeline->tool;

	source->requests_checkpoint = false;
	if (!pipeline__drain(pipeline) && tool->output)
		pipeline->err = output__flush(tool->output);
	if (!pipeline->err && tool->checkpoint)
		pipeline->err = tool->checkpoint(tool, pipeline->machine);
}

static void limit_threads(struct pipeline *pipeline)
{
	if (pipeline->tool->release_threads && machine__should_release_threads(pipeline->machine) &&
	    !pipeline__drain(pipeline))
		session__release_threads(pipeline->session, pipeline->tool, pipeline->machine);
}

static void read_chunk(struct sequencer *sequencer, struct source *source)
{
	struct pipeline *pipeline = sequencer->pipeline;
	struct chunk *chunk = pipeline__get_chunk(pipeline, source->read);
	int err = source->read(source, chunk);

	dsos__read_header_ids(sequencer->machine->dsos);
	merge__add(&sequencer->merge, chunk);
	pipeline->err = pipeline->err ?: err;
}

bool sequencer__step(struct sequencer *sequencer)
{
	struct pipeline *pipeline = sequencer->pipeline;
	struct input *input = &sequencer->machine->input;
	struct source *source = sequencer->source;

	if (!source || pipeline->err)
		return false;
	pipeline__set_machine(pipeline, sequencer->machine);
	if (source->look_ahead &&
	    sequencer->merge.queued_bytes > (source->max_queued_bytes ?: MAX_QUEUED_BYTES))
		source->look_ahead(source);
	if (source == slowest_source(input))
		read_chunk(sequencer, source);
	if (pipeline->err)
		return false;
	sequencer->source = source = slowest_source(input);
	deliver_up_to(sequencer, source ? source->flush_limit : FLUSH_LIMIT_END);
	if (source)
		limit_threads(pipeline);
	if (source && source->requests_checkpoint)
		run_checkpoint(pipeline, source);
	/* Its list is slow to read, and the workers are idle until the first round ends. */
	if (input->has_kernel_samples && (pipeline->tool->flags & TOOL_SYMBOLS))
		dsos__prefetch_kernel(sequencer->machine->dsos);
	return true;
}

static int check_switches(const struct sequencer *sequencer)
{
	const struct input *input = &sequencer->machine->input;

	if (!sequencer->counts_threads || sequencer->has_switches)
		return 0;
	vec__for_each(evsel, &input->evlist.events)
		if ((*evsel)->attr.context_switch)
			return 0;
	diag__error(input->diag, -ENODATA,
		    "cannot count the running threads: '%s' has no context switches", input->name);
	diag__hint(input->diag, "record with --latency; text needs --show-switch-events");
	return -ENODATA;
}

struct sequencer *sequencer__new(struct pipeline *pipeline, struct machine *machine)
{
	struct sequencer *sequencer = mem__alloc(sizeof(*sequencer));

	*sequencer = (struct sequencer){
		.pipeline = pipeline,
		.machine = machine,
		.source = slowest_source(&machine->input),
		.needs_records = pipeline->tool->record || pipeline->tool->ordered_record,
		.counts_threads = pipeline->tool->flags & TOOL_PARALLELISM,
		.parallelism = PARALLELISM_INIT,
		.counters = HASH_OF(u64),
		.waiting = HASH_OF(struct waiting),
	};
	machine__map_guest(machine);
	return sequencer;
}

void sequencer__finish(struct sequencer *sequencer)
{
	struct pipeline *pipeline = sequencer->pipeline;

	pipeline__set_machine(pipeline, sequencer->machine);
	pipeline->err = pipeline->err ?: check_switches(sequencer);
	release_all(sequencer);
	merge__exit(&sequencer->merge);
	return_chunks(sequencer);
	parallelism__exit(&sequencer->parallelism);
	vec__exit(&sequencer->traits);
	hash__exit(&sequencer->counters);
	hash__exit(&sequencer->waiting);
	arena__exit(&sequencer->scratch);
	free(sequencer);
}
