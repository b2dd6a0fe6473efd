// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stack is looked up whole, by a digest of its raw addresses and of the address spaces that give
 * them meaning. Only when it is new are its frames found one by one. That is about twice as fast as
 * a trie lookup for each frame, and needs no lock.
 */
#include "util/session/stacks.h"

#include "util/base/digest-table.h"
#include "util/unwind/repair.h"
#include "util/unwind/unwind.h"

struct stacks {
	struct frames *frames;
	unsigned int flags, max_stack;
	struct digest_table raw; /* the digest of a raw stack to its struct stack */
	struct hash derived;	 /* a stack and a marker, to a struct stack * */
	struct arena arena;	 /* of the stacks in those two */
	struct hash retained;	 /* a digest of its frames, to a struct stack * */
	VEC(struct stack *)
	listed; /* the first are those of @retained, and the rest those of @raw */
	struct unwinder unwinder;
	struct stack_repair repair;
	struct hash endings;
	u64 nr_without_caller, nr_without_chain;
	struct arena chains; /* those of the group that are not in their samples */
	VEC(struct frame_key) keys;
	VEC(const struct frame *) building;
};

struct stacks *stacks__new(struct session *session, unsigned int tool_flags)
{
	struct stacks *stacks = mem__zalloc(1, sizeof(*stacks));

	stacks->frames = session__frames(session);
	stacks->flags = tool_flags;
	stacks->max_stack = session__opts(session)->max_stack ?: UINT32_MAX;
	stacks->unwinder.usage = session__opts(session)->stack_usage;
	stacks->derived = stacks->retained = HASH_OF(struct stack *);
	stacks->endings = HASH_OF(u64);
	return stacks;
}

void stacks__delete(struct stacks *stacks)
{
	if (!stacks)
		return;
	digest_table__exit(&stacks->raw);
	arena__exit(&stacks->arena);
	vec__exit(&stacks->listed);
	vec__exit(&stacks->keys);
	hash__exit(&stacks->retained);
	hash__exit(&stacks->derived);
	unwinder__exit(&stacks->unwinder);
	stack_repair__exit(&stacks->repair);
	hash__exit(&stacks->endings);
	arena__exit(&stacks->chains);
	vec__exit(&stacks->building);
	free(stacks);
}

/* Returns the one copy of @stack that outlives stacks__forget(). */
static struct stack *retain_stack(struct stacks *stacks, const struct stack *stack)
{
	size_t frames_size = stack->nr * sizeof(*stack->frames);
	const u64 key[] = { (uintptr_t)stack->self, (uintptr_t)stack->chain_leaf,
			    stack->root_depth << 1 | stack->has_missing_caller };
	struct digest digest = digest__add(hash__digest(stack->frames, frames_size),
					   hash__digest(key, sizeof(key)));
	struct stack **copy;

	copy = hash__intern(&stacks->retained, &digest, sizeof(digest), NULL);
	if (!*copy) {
		*copy = arena__copy(&stacks->retained.arena, stack, sizeof(*stack) + frames_size);
		(*copy)->nr_samples = (*copy)->nr_ticks = 0;
		vec__push(&stacks->listed, *copy);
	}
	return *copy;
}

void stacks__forget(struct stacks *stacks, struct stacks *retainer)
{
	struct stack_usage *usage = stacks->unwinder.usage;
	size_t nr_listed = stacks->listed.nr;

	/* If @retainer is @stacks, the copies overwrite only stacks that have been visited. */
	stacks->listed.nr = hash__nr(&stacks->retained);
	for (size_t i = stacks->listed.nr; i < nr_listed; i++) {
		const struct stack *stack = stacks->listed.at[i];
		struct stack *copy = retain_stack(retainer, stack);

		copy->nr_samples += stack->nr_samples;
		copy->nr_ticks += stack->nr_ticks;
	}
	digest_table__exit(&stacks->raw);
	arena__reset(&stacks->arena);
	hash__clear(&stacks->derived);
	unwinder__exit(&stacks->unwinder);
	stacks->unwinder = (struct unwinder){ .usage = usage };
}

const struct hash *stacks__endings(const struct stacks *stacks)
{
	return &stacks->endings;
}

void stacks__count_by_root(const struct stacks *stacks, struct hash *counters)
{
	const struct dso *previous = NULL;
	u64 *counter = NULL;

	vec__for_each(each, &stacks->listed) {
		const struct stack *stack = *each;
		const struct dso *dso;

		if (!stack->root_depth)
			continue;
		dso = stack->frames[stack->root_depth - 1]->map->dso;
		if (dso != previous)
			counter = hash__intern(counters, &dso, sizeof(dso), NULL);
		*counter += stack->nr_samples;
		previous = dso;
	}
}

u64 stacks__nr_without_caller(const struct stacks *stacks)
{
	return stacks->nr_without_caller;
}

u64 stacks__nr_without_chain(const struct stacks *stacks)
{
	return stacks->nr_without_chain;
}

static inline void set_key(struct stacks *stacks, struct frame_key *key, const struct map *map,
			   u8 cpumode, u64 address, u8 flags)
{
	bool is_unbiased = map && (stacks->flags & TOOL_UNBIASED);

	key->address = is_unbiased ? map__offset(map, address) : address;
	key->map = is_unbiased ? &map->dso->unbiased : map;
	key->cpumode = cpumode;
	key->flags = flags;
	key->named = NULL;
	if (map && (stacks->flags & TOOL_SYMBOLS))
		dso__prefetch(map->dso);
	/* Broken frame pointers give new garbage in every process, which a long run cannot keep. */
	if (!map && (stacks->flags & TOOL_LONG_RUNNING) && cpumode != PERF_RECORD_MISC_KERNEL)
		*key = (struct frame_key){
			.named = frames__intern_marker(stacks->frames, "[unknown]")->named
		};
}

static const struct frame *intern_frame(struct stacks *stacks, const struct map *map, u8 cpumode,
					u64 address, u8 flags)
{
	struct frame_key key;

	set_key(stacks, &key, map, cpumode, address, flags);
	return frames__intern(stacks->frames, &key);
}

static const struct frame *find_frame(struct stacks *stacks, const struct thread *thread,
				      u8 cpumode, u64 address, u8 flags)
{
	return intern_frame(stacks, thread__find_map(thread, cpumode, address), cpumode, address,
			    flags);
}

const struct frame *worker__frame(struct worker *worker, const struct thread *thread, u8 cpumode,
				  u64 address, u8 flags)
{
	return find_frame(worker->stacks, thread, cpumode ?: thread__guess_cpumode(thread, address),
			  address, flags);
}

/* Makes a stack of the frames that have been gathered. */
static struct stack *finish_stack(struct stacks *stacks, const struct frame *self)
{
	u32 nr = min(stacks->building.nr, stacks->max_stack);
	struct stack *stack = arena__alloc(&stacks->arena, sizeof(*stack) + nr * sizeof(self));

	*stack = (struct stack){ .self = self, .nr = nr };
	for (u32 i = 0; i < nr; i++)
		stack->frames[i] = stacks->building.at[i];
	stack->chain_leaf = nr ? stack->frames[0] : NULL;
	stacks->building.nr = 0;
	return stack;
}

static u8 cpumode_of_context(u64 marker)
{
	switch (marker) {
	case (u64)PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case (u64)PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case (u64)PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case (u64)PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case (u64)PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

static inline void add_key(struct stacks *stacks, const struct thread *thread, u8 cpumode,
			   u64 address, u8 flags)
{
	set_key(stacks, &stacks->keys.at[stacks->keys.nr++],
		thread__find_map(thread, cpumode, address), cpumode, address, flags);
}

/*
 * Gathers the sample's own frame, and then those of its chain. The first address of each context is
 * where it was interrupted; the rest are return addresses.
 */
static void gather_frames(struct stacks *stacks, const struct stack_lookup *lookup)
{
	const struct thread *thread = lookup->sample->thread;
	u8 cpumode = PERF_RECORD_MISC_CPUMODE_UNKNOWN, flags = 0;

	stacks->keys.nr = 0;
	vec__reserve(&stacks->keys, 1 + lookup->nr_words);
	add_key(stacks, thread, sample__cpumode(lookup->sample), lookup->sample->ip, 0);
	for (size_t i = 0; i < lookup->nr_words; i++) {
		u64 word = lookup->words[i];

		/* A cookie follows this one: its user frames never came. */
		if (word == CONTEXT_USER_DEFERRED)
			break;
		if (word >= (u64)PERF_CONTEXT_MAX) {
			cpumode = cpumode_of_context(word) ?: cpumode;
			flags = cpumode == PERF_RECORD_MISC_USER ? lookup->user_flags : 0;
			continue;
		}
		add_key(stacks, thread, cpumode ?: thread__guess_cpumode(thread, word), word,
			flags);
		flags |= FRAME_RETURN;
	}
	vec__reserve(&stacks->building, stacks->keys.nr);
	frames__intern_all(stacks->frames, stacks->keys.at, stacks->keys.nr, stacks->building.at);
	stacks->building.nr = stacks->keys.nr;
}

/* Only the first caller is tested: most good chains end in an invalid frame, in the C library. */
static bool has_missing_caller(const struct frame **frames, size_t nr)
{
	size_t at = 0;

	while (at < nr && frames[at]->cpumode != PERF_RECORD_MISC_USER)
		at++;
	return at < nr && frames[at]->map && (at + 1 == nr || !frames[at + 1]->map);
}

/* Inserts the caller that the frame pointers skipped, if the first user frame has one. */
static void restore_caller(struct stacks *stacks)
{
	size_t index = 1, nr = stacks->building.nr;
	const struct frame **frames = stacks->building.at, *frame;
	struct restored_caller caller;

	while (index < nr && frames[index - 1]->cpumode != PERF_RECORD_MISC_USER)
		index++;
	if (index >= nr ||
	    !stack_repair__find_caller(&stacks->repair, frames[index - 1], frames[index], &caller))
		return;
	frame = intern_frame(stacks, caller.map, PERF_RECORD_MISC_USER, caller.address,
			     caller.is_return ? FRAME_RETURN : 0);
	vec__reserve(&stacks->building, 1);
	frames = stacks->building.at;
	memmove(frames + index + 1, frames + index,
		(stacks->building.nr++ - index) * sizeof(frame));
	frames[index] = frame;
}

/* See struct stack. A chain that reached a limit on its depth has no root. */
static u8 get_root_depth(const struct stacks *stacks, const struct stack *stack)
{
	u32 depth = stack->nr;

	if (depth >= min(stacks->max_stack, PERF_MAX_STACK_DEPTH))
		return 0;
	while (depth && !stack->frames[depth - 1]->map)
		depth--;
	return depth && stack->frames[depth - 1]->cpumode == PERF_RECORD_MISC_USER ? depth : 0;
}

/* Skips context markers. @words must contain an address. */
static u64 first_address(const unaligned_u64 *words)
{
	while (*words >= (u64)PERF_CONTEXT_MAX)
		words++;
	return *words;
}

/*
 * A chain need not start at the sample's own address: a precise event corrects only the latter
 * for skid, and a chain can leave out the kernel. Ours always do, so that all totals agree.
 */
static struct stack *build_stack(struct stacks *stacks, const struct stack_lookup *lookup)
{
	const struct sample *sample = lookup->sample;
	u8 cpumode = sample__cpumode(sample);
	const struct frame **frames, *self, *chain_leaf;
	struct stack *stack;
	bool is_missing_caller, follows_frame_pointers;

	gather_frames(stacks, lookup);
	frames = stacks->building.at;
	self = chain_leaf = frames[0];
	follows_frame_pointers = lookup->nr_words && !lookup->user_flags && !sample->branch_nr;
	is_missing_caller =
		follows_frame_pointers && has_missing_caller(frames + 1, stacks->building.nr - 1);
	if (stacks->building.nr > 1) {
		bool has_ip = evsel__has(sample->evsel, PERF_SAMPLE_IP);
		bool is_ip = !has_ip || first_address(lookup->words) == sample->ip;
		bool is_same_context = is_ip || frames[1]->cpumode == cpumode;

		chain_leaf = is_same_context ? frames[1] : NULL;
		if (is_ip)
			frames[0] = frames[1];
		if (is_same_context)
			memmove(frames + 1, frames + 2, (--stacks->building.nr - 1) * sizeof(self));
	}
	if (!evsel__has(sample->evsel, PERF_SAMPLE_IP))
		self = frames[0];
	if (follows_frame_pointers &&
	    (stacks->flags & (TOOL_STACKS | TOOL_RECORDED_STACKS)) == TOOL_STACKS)
		restore_caller(stacks);
	if (lookup->end)
		vec__push(&stacks->building,
			  frames__intern_marker(stacks->frames, unwind_end__label(lookup->end)));
	stack = finish_stack(stacks, self);
	stack->chain_leaf = chain_leaf;
	stack->has_missing_caller = is_missing_caller;
	if (follows_frame_pointers && !sample->evsel->attr.exclude_callchain_user)
		stack->root_depth = get_root_depth(stacks, stack);
	return stack;
}

/* The chain has the kernel's frames and where user code stopped; the LBR has the calls to there. */
static void add_lbr_callstack(struct stacks *stacks, struct stack_lookup *lookup)
{
	const struct sample *sample = lookup->sample;
	u64 *words =
		arena__alloc(&stacks->chains,
			     (sample->callchain_nr + 1 + 2UL * sample->branch_nr) * sizeof(u64));
	u32 nr = 0;

	while (nr < sample->callchain_nr && (nr < 2 || words[nr - 2] != (u64)PERF_CONTEXT_USER)) {
		words[nr] = sample->callchain[nr];
		nr++;
	}
	if (!nr)
		words[nr++] = sample->ip;
	for (u32 i = 0; i < sample->branch_nr && sample->branches[i].from; i++) {
		words[nr++] = PERF_CONTEXT_USER;
		words[nr++] = sample->branches[i].from;
	}
	lookup->words = words;
	lookup->nr_words = nr;
}

static void count_ending(struct stacks *stacks, enum unwind_end end, const struct dso *last_dso)
{
	bool is_caused_by_dso =
		end == UNWIND_NO_RULES || end == UNWIND_NO_FILE || end == UNWIND_BAD_FRAME;
	struct stack_ending key = { is_caused_by_dso ? last_dso : NULL, end };

	++*(u64 *)hash__intern(&stacks->endings, &key, sizeof(key), NULL);
}

/* Replaces the recorded chain, if the sample's registers give a better one. */
static void unwind(struct stacks *stacks, struct stack_lookup *lookup)
{
	const struct sample *sample = lookup->sample;
	const struct machine *machine = sample->thread->machine;
	const struct maps *maps = sample->thread->maps;
	struct unwinder *unwinder = &stacks->unwinder;

	if (!sample->extras || !sample->extras->user_regs.values)
		return;
	unwinder->jit_maps = sample->thread->jit_maps;
	if (evsel__has(sample->evsel, PERF_SAMPLE_STACK_USER)) {
		lookup->user_flags = FRAME_UNWOUND;
		lookup->end = unwinder__run(unwinder, &machine->input.env, maps, sample);
		count_ending(stacks, lookup->end, unwinder->last_dso);
	} else if (!unwinder__add_leaf_caller(unwinder, &machine->input.env, maps, sample)) {
		return;
	}
	lookup->nr_words = unwinder->chain.nr;
	lookup->words =
		arena__copy(&stacks->chains, unwinder->chain.at, unwinder->chain.nr * sizeof(u64));
}

static inline void add_chain(struct stacks *stacks, struct stack_lookup *lookup)
{
	const struct sample *sample = lookup->sample;

	lookup->words = sample->callchain;
	lookup->nr_words = sample->callchain_nr;
	if (unlikely(sample->branch_nr) && evsel__has_lbr_callstack(sample->evsel))
		add_lbr_callstack(stacks, lookup);
	else if (evsel__has(sample->evsel, PERF_SAMPLE_REGS_USER))
		unwind(stacks, lookup);
}

static struct stack *build_named_stack(struct stacks *stacks, const struct sample *sample)
{
	const struct named_stack *named = sample->named_stack;
	const struct frame *self = NULL;

	for (u32 i = 0; i < named->nr && (!self || (stacks->flags & TOOL_STACKS)); i++) {
		const struct frame *frame = frames__intern_named(
			stacks->frames, sample->thread->machine->dsos, named->frames[i]);

		if (!self && (!(frame->flags & FRAME_INLINED) || i == named->nr - 1))
			self = frame;
		if (self || (stacks->flags & TOOL_STACKS))
			vec__push(&stacks->building, frame);
	}
	return finish_stack(stacks, self ?: find_frame(stacks, sample->thread, 0, 0, 0));
}

void stacks__start_group(struct stacks *stacks)
{
	arena__reset(&stacks->chains);
}

void stacks__start_lookup(struct stacks *stacks, struct sample *sample, struct stack_lookup *lookup)
{
	*lookup = (struct stack_lookup){ sample };
	if (sample->named_stack) {
		lookup->digest.low = (uintptr_t)sample->named_stack;
		return;
	}
	if (stacks->flags & TOOL_STACKS || !evsel__has(sample->evsel, PERF_SAMPLE_IP))
		add_chain(stacks, lookup);
	lookup->digest =
		digest__add(sample->thread->spaces,
			    sample__digest_addresses(sample, lookup->words, lookup->nr_words));
	lookup->digest.high += lookup->user_flags << 8 | lookup->end << 16;
}

static struct stack *add_stack(struct stacks *stacks, const struct stack_lookup *lookup)
{
	struct stack *stack = lookup->sample->named_stack ?
				      build_named_stack(stacks, lookup->sample) :
				      build_stack(stacks, lookup);

	vec__push(&stacks->listed, stack);
	return stack;
}

void stacks__finish_lookups(struct stacks *stacks, const struct stack_lookup *group, size_t nr)
{
	struct digest_key keys[LOOKUP_GROUP_SIZE];

	digest_table__reserve(&stacks->raw, nr);
	for (size_t i = 0; i < nr; i++)
		keys[i] = digest_table__prefetch(&stacks->raw, group[i].digest);
	for (size_t i = 0; i < nr; i++) {
		bool is_new;
		struct digest_slot *slot = digest_table__intern(&stacks->raw, keys[i], &is_new);

		if (unlikely(is_new))
			slot->pointer = add_stack(stacks, &group[i]);
		__builtin_prefetch(group[i].sample->stack = slot->pointer);
	}
}

void stacks__count(struct stacks *stacks, const struct stack *stack, const struct evsel *evsel,
		   u64 nr)
{
	struct stack *own = (struct stack *)stack;

	own->nr_samples += nr;
	own->nr_ticks += evsel__is_clock(evsel) ? nr : 0;
	stacks->nr_without_caller += stack->has_missing_caller ? nr : 0;
	stacks->nr_without_chain += evsel__has(evsel, PERF_SAMPLE_CALLCHAIN) ? 0 : nr;
}

void stacks__count_by_site(const struct stacks *stacks, struct site_counter *counters)
{
	vec__for_each(stack, &stacks->listed) {
		struct site_counter *counter = &counters[(*stack)->self->site->id];

		counter->frame = (*stack)->self;
		counter->nr_samples += (*stack)->nr_samples;
		counter->nr_ticks += (*stack)->nr_ticks;
	}
}

static void count_callers(const struct stack *stack, struct hash *counters)
{
	const struct map *previous = NULL;

	for (u32 i = 1; i < stack->nr; i++) {
		const struct frame *frame = stack->frames[i];
		struct caller_counter *counter =
			frame->map && frame->map != previous ?
				hash__find(counters, &frame->map->dso, sizeof(frame->map->dso)) :
				NULL;

		if (counter && counter->last_stack != stack)
			*counter = (struct caller_counter){ counter->nr_samples + stack->nr_samples,
							    stack };
		previous = frame->map;
	}
}

void stacks__count_by_caller(const struct stacks *stacks, struct hash *counters)
{
	vec__for_each(stack, &stacks->listed)
		count_callers(*stack, counters);
}

const struct stack *worker__mark_stack(struct worker *worker, const struct stack *stack,
				       const char *label)
{
	struct stacks *stacks = worker->stacks;
	const struct frame *marker = frames__intern_marker(stacks->frames, label);
	const void *key[] = { stack, marker };
	struct stack **marked = hash__intern(&stacks->derived, key, sizeof(key), NULL);

	if (*marked)
		return *marked;
	vec__push(&stacks->building, marker);
	for (u32 i = 0; stack && i < stack->nr; i++)
		vec__push(&stacks->building, stack->frames[i]);
	return *marked = finish_stack(stacks, marker);
}

struct dso_count {
	const struct session *session;
	count_by_dso_fn *count;
	struct hash *by_worker;
};

static void count_for_worker(void *context, size_t index, unsigned int)
{
	const struct dso_count *job = context;
	const struct stacks *stacks = session__worker(job->session, index)->stacks;

	if (stacks)
		job->count(stacks, &job->by_worker[index]);
}

static void add_counters(struct hash *sums, const struct hash *counters)
{
	const u64 *counter;

	hash__for_each(counter, counters)
		*(u64 *)hash__intern(sums, hash__key(counters, counter), sizeof(void *), NULL) +=
			*counter;
}

void session__count_by_dso(const struct session *session, count_by_dso_fn *count,
			   struct hash *counters)
{
	unsigned int nr_workers = session__nr_workers(session);
	struct dso_count job = { session, count, mem__zalloc(nr_workers, sizeof(struct hash)) };

	for (unsigned int i = 0; i < nr_workers; i++) {
		job.by_worker[i].value_size = counters->value_size;
		add_counters(&job.by_worker[i], counters);
	}
	pool__for_each(session__pool(session), nr_workers, count_for_worker, &job);
	for (unsigned int i = 0; i < nr_workers; i++) {
		add_counters(counters, &job.by_worker[i]);
		hash__exit(&job.by_worker[i]);
	}
	free(job.by_worker);
}
