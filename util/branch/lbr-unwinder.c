// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call chain tells who the callers were at the moment of the sample, and the branch stack how
 * control got there. Undoing the branches one by one, from the newest, gives the callers at each
 * earlier moment: to undo a call is to pop its frame, and to undo a return is to push the frame of
 * the call that it returned to. Jumps, tail calls among them, change no frame.
 *
 * Other binaries' code cannot be decoded, and a whole run of its frames is one foreign frame. A
 * branch from there is a return if it lands just after a call, and a call otherwise.
 *
 * Hot code repeats the same steps under the same callers, so the unwinder is a state machine that
 * is built as it runs. Each branch is a transition from one state to the next. A sample only
 * follows transitions and counts them. Their counts become ranges and branches at the end.
 *
 * A transition usually misses the cache, and the next one depends on it. So samples are queued, and
 * then take one step each in turn, which lets their misses overlap.
 */
#include "util/branch/lbr-unwinder.h"

/* Bounds the memory of the state machine, which is emptied when it has more transitions. */
#define MAX_TRANSITIONS (1 << 18)
#define QUEUE_LENGTH	32

enum unwind_phase {
	PHASE_START,	  /* no branch has been undone yet */
	PHASE_EXACT,	  /* the callers are known */
	PHASE_NO_CALLERS, /* after an impossible range, the branches are real but have no callers */
};

/* States are interned, and so have no padding. */
struct unwind_state {
	struct path *callers;
	struct instruction *position; /* the source of the last branch undone; NULL if foreign */
	enum unwind_phase phase;
	u32 is_chain_broken; /* at the start: see CHAINS_BROKEN */
};

/* Indexes in the @priv of a transition. A counter is a u64, or NULL. */
enum {
	NEXT_STATE,
	RANGE_COUNTER,
	BRANCH_COUNTER
};

/* Likewise for a leaf: its instruction, if it has one, and again if that has no frame. */
enum {
	LEAF,
	FRAMELESS_LEAF
};

struct queued_sample {
	u32 next_edge, end_edge; /* indexes in the unwinder's edges */
	u64 weight;
	struct unwind_state *state;
	struct trace_entry *home; /* of the next transition */
};

struct lbr_unwinder {
	const struct code *code;
	struct counts *counts;
	struct hash states;		/* struct unwind_state, as the key */
	struct trace_table transitions; /* the key is an edge and the address of a state */
	/* The key is a digest of the return addresses, and whether the leaf is foreign. */
	struct trace_table chains;
	struct trace_table leaves; /* the key is an address */
	struct queued_sample queue[QUEUE_LENGTH];
	size_t nr_queued;
	VEC(struct branch) edges; /* of the queued samples */
};

struct lbr_unwinder *lbr_unwinder__new(const struct code *code, struct counts *counts)
{
	struct lbr_unwinder *unwinder = mem__alloc(sizeof(*unwinder));

	*unwinder = (struct lbr_unwinder){ code, counts };
	return unwinder;
}

static const struct trace_entry *get_leaf(struct lbr_unwinder *unwinder, u64 address)
{
	struct trace_entry *leaf = trace_table__add(
		&unwinder->leaves, (struct trace){ .end = address }, (struct trace_counts){ 1 });

	if (leaf->times == 1) {
		struct instruction *insn = leaf->priv[LEAF] = code__at(unwinder->code, address);

		leaf->priv[FRAMELESS_LEAF] =
			insn && code__is_frameless(unwinder->code, insn) ? insn : NULL;
	}
	return leaf;
}

bool lbr_unwinder__has_frame(struct lbr_unwinder *unwinder, u64 leaf)
{
	return !get_leaf(unwinder, leaf)->priv[FRAMELESS_LEAF];
}

static struct unwind_state *intern_state(struct lbr_unwinder *unwinder, struct unwind_state state)
{
	/* The table's values are empty, so the address of a value is that of its key. */
	return hash__intern_words(&unwinder->states,
				  hash__mix(hash__mix(state.phase, (uintptr_t)state.callers),
					    (uintptr_t)state.position),
				  &state, sizeof(state));
}

/* The address of the call that returns to @insn, which may be NULL, or ADDRESS_FOREIGN. */
static u64 find_call(const struct code *code, struct instruction *insn)
{
	const struct instruction *call = insn ? code__call_before(code, insn) : NULL;

	return call ? call->address : ADDRESS_FOREIGN;
}

static struct path *push_call(struct lbr_unwinder *unwinder, struct path *callers, u64 call)
{
	return path_table__extend(&unwinder->counts->paths, callers, (struct call){ .at = call });
}

/* @frames are the @nr_frames return addresses, the innermost first. */
static struct unwind_state *read_chain(struct lbr_unwinder *unwinder, const u64 *frames,
				       size_t nr_frames, bool was_foreign)
{
	struct unwind_state start = { .phase = PHASE_START };
	u64 calls[LBR_UNWINDER_MAX_FRAMES];
	size_t nr = 0;

	for (size_t i = 0; i < nr_frames && nr < ARRAY_SIZE(calls); i++) {
		struct instruction *insn = code__at(unwinder->code, frames[i]);
		u64 call = find_call(unwinder->code, insn);

		start.is_chain_broken = insn && call == ADDRESS_FOREIGN;
		if (start.is_chain_broken)
			break;
		if (insn || !was_foreign)
			calls[nr++] = call;
		was_foreign = !insn;
	}
	if (nr && was_foreign)
		nr--;
	while (nr)
		start.callers = push_call(unwinder, start.callers, calls[--nr]);
	return intern_state(unwinder, start);
}

static struct unwind_state *get_start(struct lbr_unwinder *unwinder, const u64 *frames,
				      size_t nr_frames)
{
	struct digest digest = hash__digest(frames + 1, (nr_frames - 1) * sizeof(*frames));
	bool is_leaf_foreign = !get_leaf(unwinder, frames[0])->priv[LEAF];
	struct trace_entry *chain = trace_table__add(
		&unwinder->chains, (struct trace){ digest.low, digest.high, is_leaf_foreign },
		(struct trace_counts){ 1 });

	if (!chain->priv[NEXT_STATE])
		chain->priv[NEXT_STATE] =
			read_chain(unwinder, frames + 1, nr_frames - 1, is_leaf_foreign);
	return chain->priv[NEXT_STATE];
}

/* Returns @callers as they were before the branch from @from to @to. Either may be NULL. */
static struct path *undo_branch(struct lbr_unwinder *unwinder, struct path *callers,
				const struct instruction *from, struct instruction *to)
{
	u64 source = from ? from->address : ADDRESS_FOREIGN;

	if (from ? from->kind == INSN_RETURN : find_call(unwinder->code, to) != ADDRESS_FOREIGN)
		return push_call(unwinder, callers, find_call(unwinder->code, to));
	/* A chain may lack the frame, if the callee keeps no frame pointer. */
	if ((!from || from->kind == INSN_CALL) && callers && callers->call.at == source)
		return callers->parent;
	return callers;
}

/* Whether the CPU cannot have run from @start to the position of @state with no branch taken. */
static bool is_impossible_range(const struct code *code, struct instruction *start,
				const struct unwind_state *state)
{
	if (state->phase == PHASE_START)
		return false;
	return start && state->position ? !code__falls_through(code, start, state->position) :
					  start != state->position;
}

/* Sets the next state of the new @transition, and the counters of its branch and its range. */
static void define_transition(struct lbr_unwinder *unwinder, struct trace_entry *transition,
			      struct unwind_state *state)
{
	struct instruction *from = code__at(unwinder->code, transition->trace.from);
	struct instruction *to = code__at(unwinder->code, transition->trace.to);
	struct unwind_state next = { NULL, from, PHASE_NO_CALLERS };
	struct counts *counts = unwinder->counts;
	bool is_impossible;

	if (!from && !to) {
		transition->priv[NEXT_STATE] = state;
		return;
	}
	is_impossible = is_impossible_range(unwinder->code, to, state);
	if (state->phase != PHASE_NO_CALLERS && !is_impossible)
		next = (struct unwind_state){ undo_branch(unwinder, state->callers, from, to), from,
					      PHASE_EXACT };
	transition->priv[NEXT_STATE] = intern_state(unwinder, next);
	if (is_impossible)
		transition->priv[RANGE_COUNTER] = &counts->samples[RUNS_IMPOSSIBLE];
	else if (state->position)
		transition->priv[RANGE_COUNTER] = counts__get_context_range(
			counts, &(struct context_range){ state->callers, to, state->position });
	if (to)
		transition->priv[BRANCH_COUNTER] = counts__get_context_range(
			counts,
			&(struct context_range){ from ? next.callers : NULL, NULL, from, to });
}

static void flush_transitions(struct lbr_unwinder *unwinder)
{
	trace_table__for_each(transition, &unwinder->transitions)
		for (int i = RANGE_COUNTER; i <= BRANCH_COUNTER; i++)
			if (transition->priv[i])
				*(u64 *)transition->priv[i] += transition->times;
	trace_table__exit(&unwinder->transitions);
	trace_table__exit(&unwinder->chains);
	hash__exit(&unwinder->states);
}

static inline struct trace get_next_transition(const struct branch *edges,
					       const struct queued_sample *sample)
{
	return (struct trace){ edges[sample->next_edge].from, edges[sample->next_edge].to,
			       (uintptr_t)sample->state };
}

static void run_queue(struct lbr_unwinder *unwinder)
{
	struct trace_table *transitions = &unwinder->transitions;
	struct queued_sample *queue = unwinder->queue;
	const struct branch *edges = unwinder->edges.at;
	size_t nr_left = unwinder->nr_queued;

	while (nr_left) {
		size_t nr = nr_left;

		trace_table__reserve(transitions, nr);
		for (struct queued_sample *sample = queue; sample < queue + nr; sample++) {
			sample->home = trace_table__find_home(transitions,
							      get_next_transition(edges, sample));
			__builtin_prefetch(sample->home);
		}
		nr_left = 0;
		for (size_t i = 0; i < nr; i++) {
			struct queued_sample sample = queue[i];
			struct trace_entry *transition = trace_table__get_at(
				transitions, sample.home, get_next_transition(edges, &sample));

			if (unlikely(!transition->times))
				define_transition(unwinder, transition, sample.state);
			transition->times += sample.weight;
			queue[nr_left] = (struct queued_sample){ sample.next_edge + 1,
								 sample.end_edge, sample.weight,
								 transition->priv[NEXT_STATE] };
			nr_left += sample.next_edge + 1 < sample.end_edge;
		}
	}
	unwinder->nr_queued = unwinder->edges.nr = 0;
	if (transitions->nr > MAX_TRANSITIONS)
		flush_transitions(unwinder);
}

void lbr_unwinder__run(struct lbr_unwinder *unwinder, const struct sample_view *view, u64 weight)
{
	struct queued_sample sample = { unwinder->edges.nr, unwinder->edges.nr, weight,
					get_start(unwinder, view->chain.at, view->chain.nr) };
	const struct branch *end = view->edges.at + view->edges.nr;
	struct branch *edges;

	unwinder->counts->samples[CHAINS_BROKEN] += sample.state->is_chain_broken * weight;
	vec__reserve(&unwinder->edges, view->edges.nr);
	edges = unwinder->edges.at;
	for (const struct branch *edge = view->edges.at; edge < end; edge++) {
		edges[sample.end_edge] = *edge;
		sample.end_edge += (edge->from & edge->to) != ADDRESS_FOREIGN;
	}
	unwinder->edges.nr = sample.end_edge;
	if (sample.next_edge < sample.end_edge)
		unwinder->queue[unwinder->nr_queued++] = sample;
	if (unwinder->nr_queued == QUEUE_LENGTH)
		run_queue(unwinder);
}

void lbr_unwinder__delete(struct lbr_unwinder *unwinder)
{
	if (!unwinder)
		return;
	run_queue(unwinder);
	flush_transitions(unwinder);
	trace_table__exit(&unwinder->leaves);
	vec__exit(&unwinder->edges);
	free(unwinder);
}
