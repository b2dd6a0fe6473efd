// SPDX-License-Identifier: GPL-2.0-only
/*
 * Why were the slow calls slow? The calls are divided into the slow ones and the rest. Each timer
 * sample and each wait inside a call is charged to one function, and averaged over the calls of its
 * group. A function's extra time is the difference between the two averages. The extra times of
 * all functions add up to how much longer a slow call is.
 *
 * The slowest calls are slower even if nothing distinguishes them: a busy sibling CPU slows all
 * functions alike, and a short call is slow merely because a sample interrupted it. So a function
 * is a cause only if it passes the tests in is_cause().
 */
#include "tools/latency/slow.h"

#include <math.h>

#include "util/base/search.h"
#include "util/base/text.h"
#include "util/profile/wait-frames.h"

/* A cause takes at least this many times as long in a slow call, and this share of the extra. */
#define MIN_RATIO 2
#define MIN_SHARE 0.02
/* The G statistic that chance exceeds about once in 100,000 functions. */
#define MIN_G_STATISTIC 20
/* More than a slower CPU explains, and the samples that it takes to believe it. */
#define MIN_SOLE_RATIO	 4
#define MIN_SOLE_SAMPLES 5

static int compare_by_thread(const void *first, const void *second)
{
	const struct thread_call *a = first, *b = second;

	return compare(a->runtime->id, b->runtime->id) ?:
		       compare(a->start, b->start)     ?:
							 compare(b->duration, a->duration);
}

static int compare_by_duration(const void *first, const void *second)
{
	const struct thread_call *a = first, *b = second;

	return compare(b->duration, a->duration) ?: compare_by_thread(a, b);
}

/* The time of a recursive call is part of the outermost one. */
static void drop_recursive_calls(struct latency_row *row)
{
	size_t nr_kept = 0;

	vec__sort(&row->calls, compare_by_thread);
	vec__for_each(call, &row->calls) {
		const struct thread_call *outer = nr_kept ? &row->calls.at[nr_kept - 1] : NULL;

		if (!outer || outer->runtime != call->runtime ||
		    call->start >= outer->start + outer->duration)
			row->calls.at[nr_kept++] = *call;
	}
	row->calls.nr = nr_kept;
}

/* Sorts the calls, so that the slow ones come first. */
static void divide_calls(struct comparison *comparison, const struct latency_opts *opts)
{
	struct latency_row *row = comparison->row;
	size_t nr_slow = 0;

	if (row->nr_recursive)
		drop_recursive_calls(row);
	vec__sort(&row->calls, compare_by_duration);
	if (!opts->slow_ns)
		nr_slow = ceil((double)row->calls.nr * opts->slow_percent / 100);
	while (opts->slow_ns && nr_slow < row->calls.nr &&
	       row->calls.at[nr_slow].duration >= opts->slow_ns)
		nr_slow++;
	comparison->nr_calls[GROUP_SLOW] = nr_slow;
	comparison->nr_calls[GROUP_REST] = row->calls.nr - nr_slow;
	comparison->threshold_ns = nr_slow ? row->calls.at[nr_slow - 1].duration : opts->slow_ns;
}

/* The name of a function's span ends with the function, and a symbol may have a suffix. */
static bool is_span_function(const struct comparison *comparison, const struct frame *frame)
{
	const char *name = frame__symbol_name(frame), *function = comparison->function;

	return name && function && text__starts_with(name, function) &&
	       strchr("(.", name[strlen(function)]);
}

/* The frames beyond the span's function are the same in both groups, or are hidden by its probe. */
static u32 find_depth(const struct comparison *comparison, const struct stack *stack)
{
	for (u32 i = 0; stack && i < stack->nr; i++)
		if (is_span_function(comparison, stack->frames[i]))
			return i + 1;
	return stack ? stack->nr : 0;
}

/* In a program's span, the time in the kernel belongs to the function that entered it. */
static const struct frame *find_responsible_frame(const struct comparison *comparison,
						  const struct stack_cost *entry)
{
	const struct stack *stack = entry->stack;

	if (!entry->depth)
		return NULL;
	if (entry->state != SPAN_RUNNING)
		return comparison->is_in_program ?
			       frames__find_waiter(stack->frames, entry->depth) :
			       frames__find_wait_channel(stack->frames, entry->depth);
	for (u32 i = 0; comparison->is_in_program && i < entry->depth; i++)
		if (!frame__is_kernel(stack->frames[i]))
			return i ? frames__find_waiter(stack->frames, entry->depth) :
				   stack->frames[i];
	return stack->frames[0];
}

static struct candidate *get_candidate(struct comparison *comparison, enum span_kind state,
				       const struct frame *frame)
{
	const char *function = frame ? frame__symbol_name(frame) : NULL;
	const char *dso = frame ? frame__dso_name(frame) : NULL;
	struct buf key __cleanup(buf__exit) = {};
	struct candidate *candidate;
	bool is_new;

	buf__printf(&key, "%d%s%c%s", state, dso ?: "", '\0', function ?: "");
	candidate = hash__intern(&comparison->candidate_table, key.data, key.size, &is_new);
	if (is_new) {
		*candidate = (struct candidate){ .function = function, .dso = dso, .state = state };
		vec__push(&comparison->candidates, candidate);
	}
	return candidate;
}

/* A thread is preempted wherever it happens to be, so all waits for a CPU are one candidate. */
static struct stack_cost *get_stack_cost(struct comparison *comparison,
					 const struct activity *activity)
{
	const u64 key[] = { (uintptr_t)activity->stack, activity->state };
	bool is_new;
	struct stack_cost *entry = hash__intern(&comparison->stacks, key, sizeof(key), &is_new);

	if (!is_new)
		return entry;
	entry->stack = activity->stack;
	entry->state = activity->state;
	entry->depth = find_depth(comparison, entry->stack);
	entry->candidate = get_candidate(
		comparison, entry->state,
		entry->state == SPAN_RUNNABLE ? NULL : find_responsible_frame(comparison, entry));
	return entry;
}

/* The thread runs at both ends of @call, so a wait that starts inside it also ends there. */
static void add_activities(struct comparison *comparison, const struct thread_call *call,
			   enum call_group group, const struct activities *list)
{
	size_t index = search__count_up_to(list->at, list->nr, sizeof(*list->at),
					   offsetof(struct activity, time), call->start);

	for (; index < list->nr && list->at[index].time < call->start + call->duration; index++) {
		const struct activity *activity = &list->at[index];
		struct stack_cost *entry = get_stack_cost(comparison, activity);

		entry->cost.ns[group] += (double)activity->duration;
		entry->cost.nr_samples[group]++;
		comparison->running.nr_samples[group] += activity->state == SPAN_RUNNING;
		entry->candidate->nr_slow_calls +=
			group == GROUP_SLOW && entry->candidate->last_call != call;
		entry->candidate->last_call = call;
	}
}

static void add_calls(struct comparison *comparison, const struct latency *latency)
{
	vec__for_each(call, &comparison->row->calls) {
		enum call_group group =
			(u64)(call - comparison->row->calls.at) < comparison->nr_calls[GROUP_SLOW];
		double nr_calls = (double)comparison->nr_calls[group];

		comparison->total.ns[group] += (double)call->duration / nr_calls;
		comparison->running.ns[group] +=
			(double)(latency->has_states ? call->running_ns : call->duration) /
			nr_calls;
		if (call->runtime->id >= latency->threads.nr)
			continue;
		add_activities(comparison, call, group,
			       &latency->threads.at[call->runtime->id].samples);
		add_activities(comparison, call, group,
			       &latency->threads.at[call->runtime->id].waits);
	}
}

/*
 * Turns the sums into averages. A sample stands for one period, but the samples of a group never
 * stand for more than the time that it ran. If they stand for less, the rest is unsampled.
 */
static void average_costs(struct comparison *comparison, enum call_group group)
{
	double nr_calls = (double)comparison->nr_calls[group], sampled_ns = 0, scale;
	double running_ns = comparison->running.ns[group];
	struct stack_cost *entry;

	hash__for_each(entry, &comparison->stacks)
		sampled_ns += entry->state == SPAN_RUNNING ? entry->cost.ns[group] / nr_calls : 0;
	scale = sampled_ns > running_ns ? running_ns / sampled_ns : 1;
	comparison->unsampled_extra_ns +=
		(group == GROUP_SLOW ? 1 : -1) * (running_ns - scale * sampled_ns);
	hash__for_each(entry, &comparison->stacks) {
		entry->cost.ns[group] *= (entry->state == SPAN_RUNNING ? scale : 1) / nr_calls;
		entry->candidate->cost.ns[group] += entry->cost.ns[group];
		entry->candidate->cost.nr_samples[group] += entry->cost.nr_samples[group];
	}
}

/* Names the waits for a CPU after a function, if most of their extra time is in that one. */
static void name_runnable_candidate(struct comparison *comparison, struct candidate *candidate)
{
	struct hash extra_by_function __cleanup(hash__exit) = HASH_OF(double);
	struct stack_cost *entry;
	double largest = group_cost__get_extra(&candidate->cost) / 2;

	candidate->function = "[various]";
	hash__for_each(entry, &comparison->stacks) {
		const struct frame *frame = entry->candidate == candidate ?
						    find_responsible_frame(comparison, entry) :
						    NULL;
		const char *name = frame ? frame__symbol_name(frame) : NULL;
		double *extra;

		if (!name)
			continue;
		extra = hash__intern(&extra_by_function, name, strlen(name), NULL);
		*extra += group_cost__get_extra(&entry->cost);
		if (*extra > largest) {
			largest = *extra;
			candidate->function = name;
			candidate->dso = frame__dso_name(frame);
		}
	}
}

static double weigh_by_logarithm(double count)
{
	return count > 0 ? count * log(count) : 0;
}

/* A G-test: whether @candidate has a larger share of the samples in slow calls than in others. */
static bool has_larger_share(const struct comparison *comparison, const struct candidate *candidate)
{
	const u64 *own = candidate->cost.nr_samples, *all = comparison->running.nr_samples;
	double own_sum = (double)(own[0] + own[1]), all_sum = (double)(all[0] + all[1]);
	double g = weigh_by_logarithm(all_sum) - weigh_by_logarithm(own_sum) -
		   weigh_by_logarithm(all_sum - own_sum);

	for (int group = 0; group < NR_GROUPS; group++)
		g += weigh_by_logarithm((double)own[group]) +
		     weigh_by_logarithm((double)(all[group] - own[group])) -
		     weigh_by_logarithm((double)all[group]);
	return 2 * g >= MIN_G_STATISTIC &&
	       (double)own[GROUP_SLOW] * (double)all[GROUP_REST] >
		       (double)own[GROUP_REST] * (double)all[GROUP_SLOW];
}

static bool is_cause(const struct comparison *comparison, const struct candidate *candidate)
{
	const struct group_cost *cost = &candidate->cost;
	double extra = group_cost__get_extra(cost);
	u64 nr_samples = cost->nr_samples[GROUP_SLOW];

	if (extra <= 0 || extra < MIN_SHARE * group_cost__get_extra(&comparison->total) ||
	    cost->ns[GROUP_SLOW] < MIN_RATIO * cost->ns[GROUP_REST])
		return false;
	/* Any thread is preempted now and then. That counts if it is both long and common. */
	if (candidate->state == SPAN_RUNNABLE)
		return 2 * extra >= comparison->total.ns[GROUP_REST] &&
		       4 * candidate->nr_slow_calls >= comparison->nr_calls[GROUP_SLOW];
	/* Waits are measured, whereas running time is estimated from samples. */
	if (candidate->state == SPAN_BLOCKED || has_larger_share(comparison, candidate))
		return true;
	/* A function that has nearly all the samples of both groups cannot gain a share. */
	return cost->ns[GROUP_SLOW] >= MIN_SOLE_RATIO * cost->ns[GROUP_REST] &&
	       nr_samples >= MIN_SOLE_SAMPLES && nr_samples >= 2 * candidate->nr_slow_calls &&
	       2 * extra >= group_cost__get_extra(&comparison->running);
}

static int compare_candidates(const void *first, const void *second)
{
	const struct candidate *a = *(struct candidate *const *)first;
	const struct candidate *b = *(struct candidate *const *)second;

	return compare(group_cost__get_extra(&b->cost), group_cost__get_extra(&a->cost)) ?:
		       compare(hash__id(a), hash__id(b));
}

static void rank_candidates(struct comparison *comparison)
{
	struct stack_cost *entry;

	hash__for_each(entry, &comparison->stacks) {
		const struct stack_cost **heaviest = &entry->candidate->heaviest;

		if (!*heaviest ||
		    group_cost__get_extra(&entry->cost) > group_cost__get_extra(&(*heaviest)->cost))
			*heaviest = entry;
	}
	vec__for_each(candidate, &comparison->candidates) {
		if ((*candidate)->state == SPAN_RUNNABLE)
			name_runnable_candidate(comparison, *candidate);
		(*candidate)->is_cause = is_cause(comparison, *candidate);
	}
	vec__sort(&comparison->candidates, compare_candidates);
}

/* The names are "uprobe:FILE:FUNCTION", "kprobe:[MODULE:]FUNCTION" or "probe[_FILE]:FUNCTION". */
static void parse_span_name(struct comparison *comparison)
{
	const struct call_type *type = comparison->row->type;
	const char *name = type->name, *colon = strchr(name, ':');

	comparison->is_in_program =
		text__starts_with(name, "uprobe:") || text__starts_with(name, "usdt:") ||
		text__starts_with(name, "probe_") || text__starts_with(name, "sdt_");
	if (type->pairing == CALL_FUNCTION && colon)
		comparison->function = (strchr(colon + 1, ':') ?: colon) + 1;
}

void comparison__init(struct comparison *comparison, const struct latency *latency,
		      struct latency_row *row)
{
	*comparison = (struct comparison){ row, .stacks = HASH_OF(struct stack_cost),
					   .candidate_table = HASH_OF(struct candidate) };
	parse_span_name(comparison);
	divide_calls(comparison, latency->opts);
	if (!comparison->nr_calls[GROUP_SLOW] || !comparison->nr_calls[GROUP_REST])
		return;
	add_calls(comparison, latency);
	average_costs(comparison, GROUP_REST);
	average_costs(comparison, GROUP_SLOW);
	rank_candidates(comparison);
}

void comparison__exit(struct comparison *comparison)
{
	hash__exit(&comparison->stacks);
	hash__exit(&comparison->candidate_table);
	vec__exit(&comparison->candidates);
}
