// SPDX-License-Identifier: GPL-2.0-only
/*
 * A branch stack lists the last taken branches, the newest first. Between two of them the CPU ran
 * straight on, from the target of the older to the source of the newer. Each binary sees a stack
 * in its own addresses, with all others as one foreign address.
 */
#include "util/branch/collect.h"

#include "util/branch/lbr-unwinder.h"

#define SEEN_CACHE_BITS 12

/* In a binary that it has rewritten, BOLT distrusts the newest entries of a stack of this size. */
#define SKYLAKE_NR_ENTRIES    32
#define SKYLAKE_NR_DISTRUSTED 2

/* What one worker has for one target. */
struct shard {
	struct target *target;
	struct counts counts[NR_CONSUMERS];
	struct lbr_unwinder *unwinder; /* NULL until it is needed */
	u64 nr_samples;
};

struct collector {
	struct collection *collection;
	struct sample_view view;
	u64 seen_addresses[1 << SEEN_CACHE_BITS]; /* a cache for notify_observer() */
	VEC(struct shard *) shards;		  /* by the target's id */
	u64 nr_samples, nr_with_branches, nr_unmapped, nr_outside_targets, nr_of_other_events;

	u64 weight; /* of the present sample: see sample__count() */
};

struct code_location collector__locate(struct collector *collector, const struct thread *thread,
				       u64 address)
{
	const struct window *window = locator__window(&collector->view.locator, thread, address);

	return (struct code_location){ window->target, window->code_id == NO_CODE ?
							       ADDRESS_FOREIGN :
							       address - window->bias };
}

static struct shard *get_shard(struct collector *collector, u32 id)
{
	struct shard **shard;

	vec__extend(&collector->shards, id + 1);
	shard = &collector->shards.at[id];
	if (unlikely(!*shard)) {
		*shard = mem__zalloc(1, sizeof(**shard));
		(*shard)->target = targets__at(&collector->collection->targets, id);
		for (int i = 0; i < NR_CONSUMERS; i++)
			counts__init(&(*shard)->counts[i]);
	}
	return *shard;
}

struct counts *collector__counts(struct collector *collector, const struct target *target,
				 enum consumer consumer)
{
	if (!(collector->collection->consumers & BIT(consumer)))
		return NULL;
	return &get_shard(collector, target->id)->counts[consumer];
}

/* A stack that was filtered by the type of branch has gaps, and so no ranges. */
static bool has_ranges(const struct evsel *evsel)
{
	u64 filter = evsel->attr.branch_sample_type;

	return !filter || (filter & PERF_SAMPLE_BRANCH_ANY);
}

static void add_traces(struct trace_table *traces, const struct branch *edges, size_t nr_edges,
		       const struct sample *sample, enum consumer consumer)
{
	u64 end = ADDRESS_UNKNOWN, cycles = 0, weight = sample__count(sample);
	bool with_ranges = has_ranges(sample->evsel);

	trace_table__reserve(traces, nr_edges);
	for (const struct branch *edge = edges; edge < edges + nr_edges; edge++) {
		struct trace trace = { edge->from, edge->to, end };
		struct trace_counts *sums;

		/* Only for BOLT does a foreign entry, such as one of zeros, end a range. */
		if ((edge->from & edge->to) == ADDRESS_FOREIGN) {
			end = consumer == CONSUMER_BOLT ? ADDRESS_FOREIGN : end;
			continue;
		}
		sums = &trace_table__get_at(traces, trace_table__find_home(traces, trace), trace)
				->sums;
		sums->times += weight;
		end = with_ranges ? edge->from : end;
		if (consumer == CONSUMER_LLVM)
			continue;
		sums->mispredicted += (edge->flags & BRANCH_MISPREDICTED) * weight;
		sums->timed += !!cycles * weight;
		sums->cycles += cycles * weight;
		cycles = with_ranges ? branch__cycles(edge) : 0;
	}
}

/* BOLT takes the kernel's entries out of a program's stack, so that ranges span interrupts. */
static void add_for_bolt(struct sample_view *view, struct shard *shard, const struct sample *sample)
{
	struct branch *edges = view->edges.at;
	size_t nr = 0, skipped = 0;

	for (u32 i = 0; i < sample->branch_nr; i++)
		if (shard->target->is_kernel ||
		    !address__is_kernel(sample->branches[i].from | sample->branches[i].to))
			edges[nr++] = edges[i];
	if (shard->target->code->has_bolt_translation && nr == SKYLAKE_NR_ENTRIES)
		skipped = SKYLAKE_NR_DISTRUSTED;
	add_traces(&shard->counts[CONSUMER_BOLT].traces, edges + skipped, nr - skipped, sample,
		   CONSUMER_BOLT);
}

/* Returns whether the sample was kept. */
static bool add_for_llvm(struct sample_view *view, struct shard *shard, const struct sample *sample)
{
	struct counts *counts = &shard->counts[CONSUMER_LLVM];

	view->chain.nr = 0;
	if (evsel__has(sample->evsel, PERF_SAMPLE_CALLCHAIN) && has_ranges(sample->evsel)) {
		if (sample__has_invalid_marker(sample))
			return false;
		if (sample_view__read_chain(view, sample, shard->target))
			counts->samples[CHAINS_OF_OFFSETS] += sample__count(sample);
		shard->unwinder = shard->unwinder ?: lbr_unwinder__new(shard->target->code, counts);
	}
	if (view->chain.nr && !lbr_unwinder__has_frame(shard->unwinder, view->chain.at[0]))
		return false;
	if (view->chain.nr && !view->locator.targets->opts->ignore_stacks)
		lbr_unwinder__run(shard->unwinder, view, sample__count(sample));
	else
		add_traces(&counts->traces, view->edges.at, view->edges.nr, sample, CONSUMER_LLVM);
	return true;
}

static void add_to_shard(struct collector *collector, struct shard *shard,
			 const struct sample *sample)
{
	struct sample_view *view = &collector->view;

	for (enum consumer consumer = 0; consumer < NR_CONSUMERS; consumer++) {
		struct counts *counts = &shard->counts[consumer];
		bool is_kept = true;

		if (!(collector->collection->consumers & BIT(consumer)))
			continue;
		if (consumer == CONSUMER_LLVM)
			is_kept = add_for_llvm(view, shard, sample);
		else if (consumer == CONSUMER_PLAIN)
			add_traces(&counts->traces, view->edges.at, view->edges.nr, sample,
				   CONSUMER_PLAIN);
		else /* the last, as it changes the edges */
			add_for_bolt(view, shard, sample);
		counts->samples[is_kept ? SAMPLES_WITH_BRANCHES : SAMPLES_WITHOUT_FRAME] +=
			collector->weight;
	}
}

/* Returns whether any target has a part in it. For SPE, the address of the sample tells. */
static bool add_branch_stack(struct collector *collector, const struct sample *sample)
{
	bool is_requested = false;

	collector->nr_with_branches += collector->weight;
	if (unlikely(sample->branch_nr <= 2) && has_ranges(sample->evsel) &&
	    collector__add_spe_stack(collector, sample, collector->weight))
		return false;
	for (u32 id = 0, next; id != NO_CODE; id = next) {
		if (!sample_view__read_edges(&collector->view, sample, id, &next))
			continue;
		add_to_shard(collector, get_shard(collector, id), sample);
		is_requested = true;
	}
	return is_requested;
}

static void add_address(struct collector *collector, struct code_location code_location,
			const struct evsel *evsel, bool is_all)
{
	for (int i = 0; i < NR_CONSUMERS && code_location.address != ADDRESS_FOREIGN; i++) {
		struct counts *counts = collector__counts(collector, code_location.target, i);

		if (counts) {
			*counts__address(counts, code_location.address) += collector->weight;
			counts->samples[SAMPLES_WITH_ADDRESS_ONLY] += is_all * collector->weight;
			counts__add_event_name(counts, evsel->name);
		}
	}
}

/*
 * Page faults, cache misses and tracepoints occur at few addresses, and do not measure execution.
 */
static bool measures_execution(const struct evsel *evsel)
{
	u32 config = evsel->attr.config;

	switch (evsel->attr.type) {
	case PERF_TYPE_SOFTWARE:
		return evsel__is_clock(evsel);
	case PERF_TYPE_HARDWARE:
		return config != PERF_COUNT_HW_CACHE_REFERENCES &&
		       config != PERF_COUNT_HW_CACHE_MISSES &&
		       config != PERF_COUNT_HW_BRANCH_MISSES;
	case PERF_TYPE_TRACEPOINT:
	case PERF_TYPE_HW_CACHE:
	case PERF_TYPE_BREAKPOINT:
		return false;
	default:
		return true;
	}
}

static void notify_observer(struct collector *collector, struct code_location location,
			    const struct sample *sample)
{
	struct code_observer *observer = collector->collection->observer;
	u64 key = location.address ^ (u64)location.target->id << 40;
	u64 *seen = &collector->seen_addresses[hash__slot_of(key, SEEN_CACHE_BITS)];
	struct label *label;

	if (*seen == key || !observer)
		return;
	*seen = key;
	label = code__label(location.target->code, location.address);
	if (label && !label->is_sampled && !atomic_exchange(&label->is_sampled, true))
		observer->add_label(observer, location.target->code, label,
				    evsel__has(sample->evsel, PERF_SAMPLE_CALLCHAIN));
}

static void count_sample(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	struct collection *collection = container_of(tool, struct collection, tool);
	struct collector *collector = &collection->collectors[worker->index];
	const struct spe_record *record = sample__spe_record(sample);
	bool has_branches = sample->branch_nr && !evsel__has_lbr_callstack(sample->evsel);
	struct code_location self =
		collector__locate(collector, sample->thread,
				  !sample->ip && has_branches ? sample->branches->to : sample->ip);
	bool is_requested;

	if (!has_branches && !record && !measures_execution(sample->evsel) &&
	    (sample->evsel->attr.type == PERF_TYPE_TRACEPOINT ||
	     !session__opts(worker->session)->filter.events.nr)) {
		collector->nr_of_other_events++;
		return;
	}
	collector->weight = sample__count(sample);
	collector->nr_samples += collector->weight;
	if (self.target)
		get_shard(collector, self.target->id)->nr_samples += collector->weight;
	else
		collector->nr_unmapped += collector->weight;
	is_requested = self.address != ADDRESS_FOREIGN;
	if (is_requested)
		notify_observer(collector, self, sample);
	if (record)
		collector->nr_with_branches +=
			collector__add_spe(collector, sample->thread, record);
	else if (has_branches)
		is_requested |= add_branch_stack(collector, sample);
	if (!record && (!has_branches || !has_ranges(sample->evsel)))
		add_address(collector, self, sample->evsel, !has_branches);
	collector->nr_outside_targets += !is_requested * collector->weight;
}

static int start_input(struct tool *tool, struct machine *machine)
{
	if (input__has(&machine->input, INPUT_HAS_SUMS))
		return input__reject_for_no_binaries(&machine->input);
	if (machine__get_spe(machine))
		return spe__check_branches(machine__get_spe(machine));
	return container_of(tool, struct collection, tool)->needs_spe ?
		       spe__reject(&machine->input) :
		       0;
}

static void flush_unwinders(void *collectors, size_t index, unsigned int worker)
{
	vec__for_each(shard, &((struct collector *)collectors)[index].shards)
		if (*shard)
			lbr_unwinder__delete((*shard)->unwinder);
}

/* Adds @shard to @counts, which are by consumer, and to *@nr_samples. Frees it. */
static void merge_shard(struct counts *counts, u64 *nr_samples, struct shard *shard)
{
	*nr_samples += shard->nr_samples;
	for (int i = 0; i < NR_CONSUMERS; i++) {
		counts__merge(&counts[i], &shard->counts[i]);
		counts__exit(&shard->counts[i]);
	}
	free(shard);
}

/* One level of a binary tree of merges. */
struct merge_round {
	struct collector *collectors;
	size_t distance; /* between the two collectors of a pair */
};

static void merge_pair(void *context, size_t index, unsigned int worker)
{
	const struct merge_round *round = context;
	struct collector *first = &round->collectors[2 * index * round->distance];
	struct collector *second = first + round->distance;

	for (size_t id = 0; id < second->shards.nr; id++) {
		struct shard *sum = second->shards.at[id] ? get_shard(first, id) : NULL;

		if (sum)
			merge_shard(sum->counts, &sum->nr_samples, second->shards.at[id]);
	}
	second->shards.nr = 0;
}

/* Leaves all counts in the first collector. */
static void merge_collectors(struct collector *collectors, size_t nr, struct pool *pool)
{
	pool__for_each(pool, nr, flush_unwinders, collectors);
	for (size_t distance = 1; distance < nr; distance *= 2)
		pool__for_each(pool, (nr + distance - 1) / (2 * distance), merge_pair,
			       &(struct merge_round){ collectors, distance });
}

static void finish_collector(struct collection *collection, struct collector *collector)
{
	vec__for_each(shard, &collector->shards)
		if (*shard)
			merge_shard((*shard)->target->counts, &(*shard)->target->nr_samples,
				    *shard);
	collection->nr_samples += collector->nr_samples;
	collection->nr_with_branches += collector->nr_with_branches;
	collection->nr_of_other_events += collector->nr_of_other_events;
	collection->nr_unmapped += collector->nr_unmapped;
	collection->nr_outside_targets += collector->nr_outside_targets;
	vec__exit(&collector->shards);
	sample_view__exit(&collector->view);
}

int collection__run(struct collection *collection, struct session *session)
{
	unsigned int nr_workers = session__nr_workers(session);
	int err;

	collection->collectors = mem__zalloc(nr_workers, sizeof(struct collector));
	for (unsigned int i = 0; i < nr_workers; i++) {
		struct collector *collector = &collection->collectors[i];

		collector->collection = collection;
		collector->view.locator.targets = &collection->targets;
	}
	collection->tool = (struct tool){ .flags = TOOL_ANY_ORDER,
					  .start_input = start_input,
					  .sample = count_sample };
	err = session__run(session, &collection->tool);
	merge_collectors(collection->collectors, nr_workers, session__pool(session));
	for (unsigned int i = 0; i < nr_workers; i++)
		finish_collector(collection, &collection->collectors[i]);
	free(collection->collectors);
	vec__for_each(target, &collection->targets.list)
		for (int i = 0; i < NR_CONSUMERS; i++)
			(*target)->is_hit |= counts__has_samples(&(*target)->counts[i]);
	targets__sort(&collection->targets);
	if (collection->nr_of_other_events)
		diag__warn(session__diag(session),
			   "left out %" PRIu64 " samples of events that measure neither time nor "
			   "instructions; --event selects such an event",
			   collection->nr_of_other_events);
	return err;
}
