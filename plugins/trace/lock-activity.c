// SPDX-License-Identifier: GPL-2.0-only
/*
 * Context switches say exactly how long a holder ran, slept or was preempted, and where it left the
 * CPU. Only timer samples say where it ran, and most holds are too short to have one. So the
 * running time of all holds by one function is divided among the samples inside them, each weighted
 * by the waiters at its instant.
 */
#include "lock-activity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../format/flame.h"

enum holder_state {
	STATE_RUNNING,
	STATE_PREEMPTED,
	STATE_RUNNABLE, /* after a wakeup */
	STATE_BLOCKED,
	STATE_HANDOFF,
	STATE_UNKNOWN,
};

static const char *const state_names[] = { "running", "preempted", "runnable",
					   "blocked", "handoff",   "unknown" };

struct state_interval {
	uint64_t start, end;
	const struct perfx_stack *stack; /* of a sample at @end, or where the thread left the CPU */
	enum holder_state state;
};

struct thread_states {
	PERFX_ARRAY(struct state_interval) intervals;
	bool was_running;
};

struct cost_key {
	const char *holder, *type;
	const struct perfx_stack *stack;
	uint64_t state;
};

/* All running time is first in the cost that has no stack. */
struct cost {
	double ns;
	double sample_weight;	/* without a stack: of all samples */
	struct holder_row *row; /* of the table; NULL if it has none */
};

struct activity {
	struct lock *lock;
	PERFX_ARRAY(struct thread_states) threads;
	struct perfx_hash *costs;
	struct perfx_hash *cost_locks; /* of struct cost_lock keys */
};

struct cost_lock {
	struct cost *cost;
	uint64_t address, input;
};

struct activity_key {
	const char *holder, *type, *function;
	uint64_t state;
};

struct activity *activity__new(struct lock *lock)
{
	struct activity *activity = perfx__zalloc(1, sizeof(*activity));

	activity->lock = lock;
	activity->costs = perfx_hash__new(sizeof(struct cost));
	activity->cost_locks = perfx_hash__new(0);
	return activity;
}

void activity__delete(struct activity *activity)
{
	if (!activity)
		return;
	for (size_t i = 0; i < activity->threads.nr; i++)
		free(activity->threads.at[i].intervals.at);
	free(activity->threads.at);
	perfx_hash__delete(activity->costs);
	perfx_hash__delete(activity->cost_locks);
	free(activity);
}

static struct thread_states *get_thread(struct activity *activity, uint32_t number)
{
	while (activity->threads.nr <= number)
		perfx_array__add(&activity->threads);
	return &activity->threads.at[number];
}

void activity__add_state(struct activity *activity, const struct perfx_span *span)
{
	struct thread_states *thread = get_thread(activity, span->thread);
	enum holder_state state = STATE_UNKNOWN;

	if (span->kind == PERFX_SPAN_RUNNING)
		state = STATE_RUNNING;
	else if (span->kind == PERFX_SPAN_BLOCKED)
		state = STATE_BLOCKED;
	else if (span->kind == PERFX_SPAN_RUNNABLE)
		state = thread->was_running ? STATE_PREEMPTED : STATE_RUNNABLE;
	thread->was_running = state == STATE_RUNNING;
	if (state != STATE_UNKNOWN)
		*perfx_array__add(&thread->intervals) =
			(struct state_interval){ span->start_ns, span->end_ns, span->stack, state };
}

static struct cost *get_cost(struct activity *activity, const struct holder *holder,
			     enum holder_state state, const struct perfx_stack *stack)
{
	struct cost_key key = { holder->function, holder->type, stack, state };
	struct cost_lock lock = { perfx_hash__intern(activity->costs, &key, sizeof(key), NULL),
				  holder->address, holder->input };

	perfx_hash__intern(activity->cost_locks, &lock, sizeof(lock), NULL);
	return lock.cost;
}

/* The index of the first interval that ends after @time. */
static size_t find_interval(const struct thread_states *thread, uint64_t time)
{
	size_t low = 0, high = thread->intervals.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (thread->intervals.at[middle].end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Returns the part of the charge of @hold that falls in @interval. */
static double charge_interval(struct activity *activity, const struct holder *holder,
			      const struct lock_charges *charges, const struct lock_event *hold,
			      const struct state_interval *interval)
{
	bool is_running = interval->state == STATE_RUNNING;
	uint64_t start = interval->start > hold->hold_start ? interval->start : hold->hold_start;
	uint64_t end = interval->end < hold->hold_end ? interval->end : hold->hold_end;
	struct charge_point last = lock_charges__get_point(charges, end);
	double ns = last.total - lock_charges__get_point(charges, start).total;
	struct cost *cost;

	if (ns <= 0)
		return 0;
	cost = get_cost(activity, holder, interval->state, is_running ? NULL : interval->stack);
	cost->ns += ns;
	if (is_running && interval->stack && interval->end < hold->hold_end) {
		cost->sample_weight += last.rate;
		get_cost(activity, holder, STATE_RUNNING, interval->stack)->sample_weight +=
			last.rate;
	}
	return ns;
}

void activity__add_hold(struct activity *activity, const struct holder *holder,
			const struct lock_charges *charges, const struct lock_event *hold)
{
	const struct thread_states *thread = get_thread(activity, hold->thread);
	double rest = hold->held_ns;

	for (size_t i = find_interval(thread, hold->hold_start);
	     i < thread->intervals.nr && thread->intervals.at[i].start < hold->hold_end; i++)
		rest -= charge_interval(activity, holder, charges, hold, &thread->intervals.at[i]);
	get_cost(activity, holder, STATE_UNKNOWN, NULL)->ns += rest;
	get_cost(activity, holder, STATE_HANDOFF, NULL)->ns += hold->handoff_ns;
}

void activity__add_unattributed(struct activity *activity, const struct holder *holder, double ns)
{
	get_cost(activity, holder, STATE_UNKNOWN, NULL)->ns += ns;
}

/* The final time of @cost, with the running time moved to the samples. */
static double get_time(const struct activity *activity, const struct cost *cost)
{
	struct cost_key key = *(const struct cost_key *)perfx_hash__key(activity->costs, cost);
	const struct cost *pool;

	if (key.state != STATE_RUNNING || !cost->sample_weight)
		return cost->ns;
	if (!key.stack)
		return 0;
	key.stack = NULL;
	pool = perfx_hash__find(activity->costs, &key, sizeof(key));
	return pool->ns * cost->sample_weight / pool->sample_weight;
}

/* The scheduler, its tracing, and the return from the interrupt that preempted a thread. */
static bool is_scheduler(const char *function)
{
	static const char *const prefixes[] = {
		"schedule",	  "io_schedule",    "preempt_schedule", "cond_resched",
		"perf_",	  "do_perf_trace_", "trace_",		"traceiter_",
		"context_switch", "irqentry_",	    "raw_irqentry_",	"dynamic_irqentry_",
		"sysvec_",	  "asm_",	    "common_interrupt", "el1",
		"arm64_preempt_"
	};

	function += strspn(function, "_");
	for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
		if (!strncmp(function, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* Where the holder ran or, below the scheduler, where it left the CPU. NULL if that is unknown. */
static const char *find_function(struct lock *lock, const struct cost_key *key)
{
	const struct perfx_frames *frames = &lock->view.frames;

	perfx_session__resolve(lock->view.session, key->stack, &lock->view.frames);
	for (size_t i = 0; i < frames->nr; i++) {
		const char *function = frames->at[i]->function ?: "[unknown]";

		if (!(frames->at[i]->flags & PERFX_FRAME_INLINED) &&
		    (key->state == STATE_RUNNING || !is_scheduler(function)))
			return lock__intern_text(lock, function);
	}
	return NULL;
}

/* Returns NULL if @cost rounds to no time. */
static struct holder_row *get_row(struct activity *activity, const struct cost *cost)
{
	const struct cost_key *from = perfx_hash__key(activity->costs, cost);
	struct activity_key key = { from->holder, from->type, NULL, from->state };

	if (get_time(activity, cost) < 0.5)
		return NULL;
	key.function = find_function(activity->lock, from);
	return perfx_hash__intern(activity->lock->view.rows, &key, sizeof(key), NULL);
}

static void print_row(struct view *view, void *value)
{
	const struct activity_key *key = perfx_hash__key(view->rows, value);
	const struct holder_row *row = value;
	struct lock *lock = view__get_lock(view);

	view__duration(view, llround(row->total_ns), true);
	perfx_table__percent(view->table, row->total_ns, lock->total_ns);
	perfx_table__text(view->table, key->type);
	perfx_table__text(view->table, key->holder);
	perfx_table__text(view->table, state_names[key->state]);
	perfx_table__text(view->table, key->function);
	lock__print_names(lock, row);
}

static int print_table(struct activity *activity)
{
	struct lock *lock = activity->lock;

	for (size_t id = 0; id < perfx_hash__nr(activity->costs); id++) {
		struct cost *cost = perfx_hash__at(activity->costs, id);

		cost->row = get_row(activity, cost);
		if (cost->row)
			cost->row->total_ns += get_time(activity, cost);
	}
	for (size_t id = 0; id < perfx_hash__nr(activity->cost_locks); id++) {
		const struct cost_lock *key = perfx_hash__key(
			activity->cost_locks, perfx_hash__at(activity->cost_locks, id));

		if (key->cost->row)
			lock__add_to_row(lock, key->cost->row, key->input, key->address);
	}
	lock__resolve_names(lock);
	return view__print_rows(&lock->view, "total:ns share <type <holder <state <function <lock",
				holder_row__compare, print_row);
}

static uint32_t intern_label(struct name_table *names, struct perfx_buf *text, enum name_kind kind,
			     const char *format, const char *first, const char *second)
{
	text->size = 0;
	perfx_buf__printf(text, format, first, second);
	return name_table__intern(names, perfx_buf__text(text), "", kind);
}

static void add_path(struct activity *activity, struct perfx_paths *paths, struct name_table *names,
		     const struct cost *cost)
{
	const struct cost_key *key = perfx_hash__key(activity->costs, cost);
	struct view *view = &activity->lock->view;
	uint64_t weight = llround(fmax(get_time(activity, cost), 0));
	struct perfx_name_ids ids = {};

	if (!weight)
		return;
	*perfx_array__add(&ids) = intern_label(names, &view->text, NAME_THREAD, "%s held by %s",
					       key->type, key->holder);
	*perfx_array__add(&ids) =
		intern_label(names, &view->text, NAME_OTHER, "[%s]%s", state_names[key->state], "");
	perfx_session__resolve(view->session, key->stack, &view->frames);
	for (size_t i = view->frames.nr; i--;)
		*perfx_array__add(&ids) = name_table__intern_frame(names, view->frames.at[i]);
	perfx_paths__intern(paths, &ids)->weight += weight;
	free(ids.at);
}

static int draw_flame_graph(struct activity *activity)
{
	struct perfx_session *session = activity->lock->view.session;
	struct flame_opts opts = {
		.title = perfx_session__input(session, 0)->name,
		.subtitle = "what lock holders were doing, weighted by the time that others waited",
		.unit = "ns",
		.width = FLAME_DEFAULT_WIDTH,
	};
	struct perfx_paths *paths = perfx_paths__new(perfx_session__pool(session), false);
	struct name_table names = {};

	for (size_t id = 0; id < perfx_hash__nr(activity->costs); id++)
		add_path(activity, paths, &names, perfx_hash__at(activity->costs, id));
	flame__draw(paths, &names, &opts, perfx_session__output(session));
	perfx_paths__delete(paths);
	name_table__exit(&names);
	return 0;
}

int activity__print(struct activity *activity)
{
	return activity->lock->view.which == FLAME ? draw_flame_graph(activity) :
						     print_table(activity);
}
