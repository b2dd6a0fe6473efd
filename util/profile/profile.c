// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/profile.h"

#include "util/base/digest-table.h"
#include "util/base/heap.h"
#include "util/profile/history.h"
#include "util/profile/thread-time.h"
#include "util/session/stacks.h"

#define ENTRIES_PER_PAGE 256

/*
 * One worker's entries. During the run their samples and periods are summed in the slots of @table,
 * so that without a measure most samples touch no entry.
 */
struct profile_shard {
	struct digest_table table;
	size_t nr_entries;
	VEC(u8 *) pages; /* of entries, each after the sums of the measure */
	struct arena arena;
} __unshared;

/* Samples, or the branches of one sample, whose lookups are done together. */
struct group {
	const struct stack_lookup *lookups;
	size_t nr;
	/* For branches, whose lookups have only a source address. Else NULL. */
	const struct sample *sample;
	const struct branch *const *branches;
};

static inline void *get_sums(const struct profile *profile, const struct profile_shard *shard,
			     size_t index)
{
	return shard->pages.at[index / ENTRIES_PER_PAGE] +
	       index % ENTRIES_PER_PAGE * profile->entry_size;
}

static inline struct profile_entry *get_entry(const struct profile *profile,
					      const struct profile_shard *shard, size_t index)
{
	return (void *)((u8 *)get_sums(profile, shard, index) + profile->opts.measure.size);
}

/* What keeps the samples of different threads apart. Names are interned in their machine. */
static inline u64 get_owner(const struct profile *profile, const struct thread *thread)
{
	if (profile->opts.any_thread)
		return (uintptr_t)thread->main_map;
	if (profile->merges_threads && thread->has_comm)
		return (uintptr_t)thread->comm + hash__mix(0, (uintptr_t)thread->process_comm);
	return (uintptr_t)thread;
}

static inline struct digest digest_origin(const struct profile *profile, const struct evsel *evsel,
					  const struct thread *thread, bool is_branch)
{
	return (struct digest){ hash__mix(0, (uintptr_t)evsel),
				hash__mix(is_branch, get_owner(profile, thread)) };
}

/* Returns the digest of an entry's key, and sets @fields. */
static inline struct digest digest_key(const struct profile *profile, struct worker *worker,
				       struct digest stack, const struct sample *sample,
				       const struct branch *branch, u64 *fields)
{
	const struct profile_opts *opts = &profile->opts;

	for (size_t i = 0; i < opts->nr_fields; i++)
		fields[i] = opts->fields[i].get(&opts->fields[i], worker, sample, branch);
	if (opts->nr_fields)
		stack = digest__add(stack, hash__digest(fields, opts->nr_fields * sizeof(u64)));
	return digest__add(stack, digest_origin(profile, sample->evsel, sample->thread, branch));
}

/* The new entry has no stack yet. */
static struct profile_entry *create_entry(const struct profile *profile,
					  struct profile_shard *shard, const struct sample *sample,
					  const struct branch *branch, const u64 *fields)
{
	size_t index = shard->nr_entries++;
	struct profile_entry *entry;

	if (index % ENTRIES_PER_PAGE == 0)
		vec__push(&shard->pages,
			  arena__zalloc(&shard->arena, ENTRIES_PER_PAGE * profile->entry_size));
	entry = get_entry(profile, shard, index);
	entry->first = sample->number;
	entry->is_branch = !!branch;
	entry->thread = sample->thread;
	entry->evsel = sample->evsel;
	for (size_t i = 0; i < profile->opts.nr_fields; i++)
		entry->fields[i] = fields[i];
	return entry;
}

static inline u64 get_period(const struct profile_opts *opts, const struct sample *sample,
			     const struct branch *branch)
{
	return branch ? 1 : opts->by_weight ? sample->extras->weight ?: 1 : sample->period;
}

static inline const struct sample *get_sample(struct group group, size_t index)
{
	return group.sample ?: group.lookups[index].sample;
}

static inline const struct branch *get_branch(struct group group, size_t index)
{
	return group.sample ? group.branches[index] : NULL;
}

static void add_measures(const struct profile *profile, const struct profile_shard *shard,
			 struct group group, const u32 *indexes)
{
	const struct profile_measure *measure = &profile->opts.measure;

	for (size_t i = 0; i < group.nr; i++)
		for (size_t offset = 0; offset < measure->size; offset += CACHE_LINE_SIZE)
			__builtin_prefetch((u8 *)get_sums(profile, shard, indexes[i]) + offset);
	for (size_t i = 0; i < group.nr; i++)
		measure->add(measure, get_sums(profile, shard, indexes[i]), get_sample(group, i),
			     get_branch(group, i));
}

/* A sample that stands for a thread's time comes with its stack. */
static void set_stacks(struct worker *worker, struct profile_entry **entries,
		       const struct stack_lookup *lookups, size_t nr)
{
	if (!lookups->sample->stack)
		stacks__finish_lookups(worker->stacks, lookups, nr);
	for (size_t i = 0; i < nr; i++) {
		entries[i]->stack = lookups[i].sample->stack;
		entries[i]->self = entries[i]->stack->self;
	}
}

/* Most samples fall in an entry that is there, and then their stack is never touched. */
[[gnu::always_inline]] static inline void add_group(const struct profile *profile,
						    struct worker *worker, struct group group)
{
	struct profile_shard *shard = &profile->shards[worker->index];
	struct profile_entry *new_entries[LOOKUP_GROUP_SIZE];
	struct stack_lookup new_lookups[LOOKUP_GROUP_SIZE];
	u64 fields[LOOKUP_GROUP_SIZE][PROFILE_MAX_FIELDS];
	struct digest_key keys[LOOKUP_GROUP_SIZE];
	u32 indexes[LOOKUP_GROUP_SIZE];
	size_t nr_new = 0;

	digest_table__reserve(&shard->table, group.nr);
	for (size_t i = 0; i < group.nr; i++)
		keys[i] = digest_table__prefetch(
			&shard->table,
			digest_key(profile, worker, group.lookups[i].digest, get_sample(group, i),
				   get_branch(group, i), fields[i]));
	for (size_t i = 0; i < group.nr; i++) {
		const struct sample *sample = get_sample(group, i);
		bool is_new;
		struct digest_slot *slot = digest_table__intern(&shard->table, keys[i], &is_new);

		slot->sums[0] += sample__count(sample);
		slot->sums[1] += get_period(&profile->opts, sample, get_branch(group, i));
		indexes[i] = slot->number - 1;
		if (likely(!is_new))
			continue;
		new_entries[nr_new] =
			create_entry(profile, shard, sample, get_branch(group, i), fields[i]);
		new_lookups[nr_new++] = group.lookups[i];
	}
	if (nr_new)
		set_stacks(worker, new_entries, new_lookups, nr_new);
	if (profile->opts.measure.add)
		add_measures(profile, shard, group, indexes);
}

static void add_branches(struct profile *profile, struct worker *worker,
			 const struct sample *sample)
{
	const struct branch *branches[LOOKUP_GROUP_SIZE];
	struct stack_lookup lookups[LOOKUP_GROUP_SIZE];
	struct sample sources[LOOKUP_GROUP_SIZE];
	size_t nr = 0;

	for (u32 i = 0; i < sample->branch_nr; i++) {
		const struct branch *branch = &sample->branches[i];

		/* Hardware leaves the entries that it has not filled yet as zeros. */
		if (branch->from || branch->to) {
			sample__init(&sources[nr], sample->evsel);
			sources[nr].thread = sample->thread;
			sources[nr].ip = branch->from;
			sources[nr].misc = thread__guess_cpumode(sample->thread, branch->from);
			stacks__start_lookup(worker->stacks, &sources[nr], &lookups[nr]);
			branches[nr++] = branch;
		}
		if (nr == LOOKUP_GROUP_SIZE || i + 1 == sample->branch_nr) {
			add_group(profile, worker, (struct group){ lookups, nr, sample, branches });
			nr = 0;
		}
	}
}

static void add_samples(struct tool *tool, struct worker *worker,
			const struct stack_lookup *lookups, size_t nr)
{
	struct profile *profile = container_of(tool, struct profile, tool);

	if (!profile->opts.by_branch)
		add_group(profile, worker, (struct group){ lookups, nr });
	for (size_t i = 0; i < nr && (profile->opts.by_branch || profile->opts.with_branches); i++)
		add_branches(profile, worker, lookups[i].sample);
}

/* For a query with no fields, measure or branches. */
static u32 add_known_samples(struct tool *tool, struct worker *worker,
			     const struct known_sample *group, size_t nr)
{
	const struct profile *profile = container_of(tool, struct profile, tool);
	const struct digest_table table = profile->shards[worker->index].table;
	struct digest_key keys[LOOKUP_GROUP_SIZE];
	const struct known_sample *previous = NULL;
	struct digest origin = {};
	u32 summed = 0;

	if (!table.nr_keys)
		return 0;
	for (size_t i = 0; i < nr; i++) {
		const struct thread *thread = group[i].thread;

		if (unlikely(!thread))
			continue;
		if (!previous || thread != previous->thread || group[i].evsel != previous->evsel)
			origin = digest__add(thread->spaces,
					     digest_origin(profile, group[i].evsel, thread, false));
		previous = &group[i];
		keys[i] = digest_table__prefetch(&table,
						 digest__add(origin, group[i].sample.addresses));
	}
	for (size_t i = 0; i < nr; i++) {
		struct digest_slot *slot =
			group[i].thread ? digest_table__probe(&table, keys[i]) : NULL;

		if (!slot || !slot->number)
			continue;
		slot->sums[0]++;
		slot->sums[1] += group[i].sample.period;
		summed |= BIT(i);
	}
	return summed;
}

static void add_time(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	const struct stack_lookup lookup = { (struct sample *)sample,
					     { (uintptr_t)sample->stack } };

	add_samples(tool, worker, &lookup, 1);
}

/* Moves the sums of one shard to its entries, and tells the summary of their stacks. */
static void finish_shard(void *context, size_t worker_index, unsigned int)
{
	const struct profile *profile = context;
	struct profile_shard *shard = &profile->shards[worker_index];
	struct stacks *stacks = session__worker(profile->session, worker_index)->stacks;

	for (size_t i = 0; i < shard->table.nr_slots; i++) {
		const struct digest_slot *slot = &shard->table.slots[i];
		struct profile_entry *entry;

		if (!slot->number)
			continue;
		entry = get_entry(profile, shard, slot->number - 1);
		entry->samples = slot->sums[0];
		entry->period = slot->sums[1];
	}
	digest_table__exit(&shard->table);
	for (size_t i = 0; i < shard->nr_entries && !profile->opts.off_cpu && !profile->opts.wall;
	     i++) {
		const struct profile_entry *entry = get_entry(profile, shard, i);

		if (entry->is_branch == profile->opts.by_branch)
			stacks__count(stacks, entry->stack, entry->evsel, entry->samples);
	}
}

static bool is_hidden(const struct filter *filter, const struct profile_entry *entry)
{
	const struct thread *thread = entry->thread;

	return !filter__keeps_task(filter, thread->pid, thread->tid, thread__final_comm(thread)) ||
	       !filter__keeps_frame(filter, entry->self);
}

static void hide_filtered(struct profile *profile)
{
	const struct filter *filter = session__filter(profile->session);

	for (unsigned int i = 0; i < profile->nr_shards; i++) {
		for (size_t index = 0; index < profile->shards[i].nr_entries; index++) {
			struct profile_entry *entry =
				get_entry(profile, &profile->shards[i], index);
			u64 *nr_kept = &entry->thread->machine->nr_kept;

			entry->hidden = is_hidden(filter, entry);
			if (entry->is_branch == profile->opts.by_branch)
				*nr_kept -= entry->hidden ? min(entry->samples, *nr_kept) : 0;
		}
	}
}

static struct profile_entry *get_shard_entry(const struct profile *profile, unsigned int shard,
					     size_t index)
{
	return get_entry(profile, &profile->shards[shard], index);
}

/* Returns the index of the first entry of @shard, after @start, that is not older than @limit. */
static size_t find_run_end(const struct profile *profile, unsigned int shard, size_t start,
			   u64 limit)
{
	size_t nr = profile->shards[shard].nr_entries, step = 1, low = start, high;

	for (; low + step < nr && get_shard_entry(profile, shard, low + step)->first < limit;
	     step *= 2)
		low += step;
	for (high = min(low + step, nr); low + 1 < high;) {
		size_t middle = (low + high) / 2;

		*(get_shard_entry(profile, shard, middle)->first < limit ? &low : &high) = middle;
	}
	return high;
}

/* Each worker took its batches in order, so each shard is sorted, and they merge in long runs. */
static void merge_shards(struct profile *profile, bool drops_hidden)
{
	struct heap oldest __cleanup(vec__cleanup) = {};
	size_t *next = mem__zalloc(profile->nr_shards, sizeof(*next));

	for (unsigned int i = 0; i < profile->nr_shards; i++)
		if (profile->shards[i].nr_entries)
			heap__push(&oldest, get_shard_entry(profile, i, 0)->first, &next[i]);
	while (oldest.nr) {
		size_t *index = heap__pop(&oldest), end;
		unsigned int shard = index - next;

		end = find_run_end(profile, shard, *index, oldest.nr ? oldest.at->key : UINT64_MAX);
		for (; *index < end; ++*index)
			if (!drops_hidden || !get_shard_entry(profile, shard, *index)->hidden)
				vec__push(&profile->entries,
					  get_shard_entry(profile, shard, *index));
		if (end < profile->shards[shard].nr_entries)
			heap__push(&oldest, get_shard_entry(profile, shard, end)->first, index);
	}
	free(next);
}

static void list_entries(struct profile *profile)
{
	bool is_filtered = !filter__is_empty(session__filter(profile->session));

	pool__for_each(session__pool(profile->session), profile->nr_shards, finish_shard, profile);
	if (is_filtered)
		hide_filtered(profile);
	merge_shards(profile, is_filtered && !profile->opts.keep_hidden);
}

static void clear_entries(struct profile *profile)
{
	for (unsigned int i = 0; i < profile->nr_shards; i++) {
		struct profile_shard *shard = &profile->shards[i];

		for (size_t index = 0; profile->opts.measure.exit && index < shard->nr_entries;
		     index++)
			profile->opts.measure.exit(get_sums(profile, shard, index));
		digest_table__exit(&shard->table);
		vec__exit(&shard->pages);
		arena__exit(&shard->arena);
		shard->nr_entries = 0;
	}
	profile->entries.nr = 0;
}

static int publish_entries(struct tool *tool, struct machine *machine)
{
	struct profile *profile = container_of(tool, struct profile, tool);
	int err;

	list_entries(profile);
	err = profile->opts.checkpoint(profile);
	clear_entries(profile);
	compactor__run(&profile->compactor, profile->session, tool, machine);
	return err;
}

static void detach_entries(struct tool *tool)
{
	struct profile *profile = container_of(tool, struct profile, tool);

	list_entries(profile);
	profile->history = profile->history ?: mem__zalloc(1, sizeof(*profile->history));
	profile->history->drops_ids = true;
	history__add(profile->history, profile);
	clear_entries(profile);
}

static bool can_detach(const struct profile *profile)
{
	const struct profile_opts *opts = &profile->opts;

	return profile->merges_threads && !opts->by_branch && !opts->with_branches;
}

static int run(struct profile *profile)
{
	struct tool *tool = &profile->tool;
	const struct weight_opts *weight = &session__opts(profile->session)->weight;
	const struct profile_opts *opts = &profile->opts;

	if ((weight->name || weight->latency) && (opts->off_cpu || opts->wall || opts->by_branch))
		return diag__usage(
			session__diag(profile->session),
			"--weight and --latency do not apply to branches, --off-cpu or --wall");
	if (profile->opts.off_cpu || profile->opts.wall) {
		tool->sample = add_time;
		return thread_time__collect(profile);
	}
	if (opts->needs_waits)
		return diag__usage(session__diag(profile->session),
				   "the keys 'wchan' and 'waiter' need --off-cpu or --wall");
	tool->flags |= TOOL_ANY_ORDER;
	tool->sum = add_samples;
	if (!opts->nr_fields && !opts->measure.size && !opts->by_weight && !opts->by_branch &&
	    !opts->with_branches)
		tool->sum_known = add_known_samples;
	tool->release_threads = can_detach(profile) ? detach_entries : NULL;
	if (opts->checkpoint) {
		tool->checkpoint = publish_entries;
		tool->flags |= TOOL_UNBIASED | TOOL_LONG_RUNNING;
	}
	return session__run(profile->session, tool);
}

int profile__collect(struct profile *profile, struct session *session,
		     const struct profile_opts *opts)
{
	size_t size = session__nr_workers(session) * sizeof(struct profile_shard);
	int err;

	*profile = (struct profile){
		.session = session,
		.opts = *opts,
		.tool.flags = TOOL_SHOWS_LATER | (opts->stacks ? TOOL_STACKS : TOOL_SELF) |
			      (opts->symbols ? TOOL_SYMBOLS : 0) |
			      (opts->unbiased ? TOOL_UNBIASED : 0) |
			      (opts->parallelism ? TOOL_PARALLELISM : 0),
		.tool.keeps_event = opts->keeps_event,
		.shards = mem__zalloc_lines(size),
		.nr_shards = session__nr_workers(session),
		.entry_size = opts->measure.size + sizeof(struct profile_entry) +
			      opts->nr_fields * sizeof(u64),
		.merges_threads = opts->by_comm && opts->unbiased && !opts->nr_fields &&
				  !opts->measure.size && !opts->checkpoint &&
				  filter__is_empty(session__filter(session)),
	};
	err = run(profile);
	if (profile->history)
		history__list(profile->history, profile, profile);
	if (!err)
		list_entries(profile);
	return err;
}

void profile__exit(struct profile *profile)
{
	clear_entries(profile);
	free(profile->shards);
	if (profile->history)
		history__exit(profile->history);
	free(profile->history);
	vec__exit(&profile->entries);
	arena__exit(&profile->arena);
}
