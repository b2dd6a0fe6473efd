// SPDX-License-Identifier: GPL-2.0-only
/* Sums the tracer's calls into rows, and keeps what the requested view needs of single calls. */
#include "tools/latency/latency.h"
#include "util/arch/syscalls.h"
#include "util/base/text.h"
#include "util/elf/binary.h"
#include "util/tracepoint/field.h"

#define DEFAULT_NR_LONGEST 20

struct nested_call {
	u64 start;
	struct call_times times;
};

/* The completed calls of one function in one thread that an open call may turn out to contain. */
DEFINE_VEC(nested_calls, struct nested_call);

u64 get_bucket_start(size_t index)
{
	static const u8 steps[] = { 1, 2, 5 };
	u64 start = index ? steps[(index - 1) % 3] : 0;

	for (; index > 3; index -= 3)
		start *= 10;
	return start;
}

static size_t find_bucket(u64 ns)
{
	size_t index = 0;

	for (; ns >= 10; ns /= 10)
		index += 3;
	return min(index + (ns >= 1) + (ns >= 2) + (ns >= 5), NR_BUCKETS - 1);
}

static const char *name_system_call(struct latency *latency, s64 number, bool is_32_bit)
{
	u16 machine = env__elf_machine(&latency->tracer.machine->input.env);
	const struct syscall *syscall =
		syscalls__find(is_32_bit ? syscalls__get_compat_machine(machine) : machine, number);

	return syscall ? arena__printf(&latency->arena, "syscall:%s", syscall->name) :
			 arena__printf(&latency->arena, "syscall:%" PRId64, number);
}

static struct latency_row *get_row(struct latency *latency, u32 type_index, u64 tag,
				   const struct thread *thread)
{
	const struct call_type *type = &latency->tracer.call_types.at[type_index];
	bool is_system_call = type->pairing == CALL_SYSTEM_CALL, is_new;
	bool is_32_bit = is_system_call && thread && thread__is_32_bit(thread);
	const u64 key[] = { type_index, is_system_call ? tag : 0, is_32_bit };
	struct latency_row *row = hash__intern(&latency->row_table, key, sizeof(key), &is_new);

	if (!is_new)
		return row;
	row->type = type;
	row->name = is_system_call ? name_system_call(latency, tag, is_32_bit) : type->name;
	row->is_selected = !is_system_call || span_specs__select_system_call(
						      latency->specs, strchr(row->name, ':') + 1);
	if (row->is_selected)
		vec__push(&latency->rows, row);
	return row;
}

/* Calls arrive as they end. Subtracts from @times those inside @call, which were counted before. */
static void subtract_recursion(struct latency *latency, struct latency_row *row,
			       const struct span *call, struct call_times *times)
{
	const u64 key[] = { call->call.type,
			    call->runtime ? call->runtime->id : BIT(32) | (u32)call->cpu };
	const struct nested_call completed = { call->start, *times };
	struct nested_calls *nested = hash__intern(&latency->nested_calls, key, sizeof(key), NULL);

	for (; nested->nr && vec__last(nested).start >= call->start; nested->nr--) {
		const struct call_times *inner = &vec__last(nested).times;

		times->total_ns -= min(times->total_ns, inner->total_ns);
		for (size_t i = 0; i < ARRAY_SIZE(inner->state_ns); i++)
			times->state_ns[i] -= min(times->state_ns[i], inner->state_ns[i]);
		row->nr_recursive++;
	}
	if (call->call.may_be_nested)
		vec__push(nested, completed);
	else
		nested->nr = 0;
}

static int compare_long_calls(const void *first, const void *second)
{
	const struct span *a = first, *b = second;

	return compare(b->end - b->start, a->end - a->start) ?:
		       compare(a->start, b->start)	     ?:
							       compare(a->cpu, b->cpu);
}

static void drop_short_calls(struct latency *latency)
{
	size_t limit = latency->opts->top ?: DEFAULT_NR_LONGEST;

	vec__sort(&latency->longest, compare_long_calls);
	if (latency->longest.nr <= limit)
		return;
	latency->longest.nr = limit;
	latency->shortest_kept_ns =
		vec__last(&latency->longest).span.end - vec__last(&latency->longest).span.start;
}

static void keep_call(struct latency *latency, struct latency_row *row, const struct span *call)
{
	u64 duration = call->end - call->start;

	if (latency->opts->view == VIEW_SLOW && call->call.is_in_one_thread)
		vec__push(&row->calls,
			  (struct thread_call){ call->start, duration,
						call->call.state_ns[SPAN_RUNNING], call->runtime });
	if (latency->opts->view != VIEW_LONGEST || duration < latency->shortest_kept_ns)
		return;
	vec__push(&latency->longest, (struct long_call){ *call, row });
	if (latency->longest.nr / 2 > (latency->opts->top ?: DEFAULT_NR_LONGEST))
		drop_short_calls(latency);
}

bool latency__has_call_states(const struct latency *latency, const struct span *call)
{
	return latency->has_states &&
	       (call->call.is_in_one_thread ||
		latency->tracer.call_types.at[call->call.type].pairing != CALL_BY_KEY);
}

static void add_call(struct latency *latency, struct latency_row *row, const struct span *call)
{
	u64 duration = call->end - call->start;
	struct call_times times = { duration };

	memcpy(times.state_ns, call->call.state_ns, sizeof(times.state_ns));
	if (row->type->pairing == CALL_FUNCTION)
		subtract_recursion(latency, row, call, &times);
	row->times.total_ns += times.total_ns;
	for (size_t i = 0; i < ARRAY_SIZE(times.state_ns); i++)
		row->times.state_ns[i] += times.state_ns[i];
	row->has_states = (row->count ? row->has_states : latency->has_states) &&
			  latency__has_call_states(latency, call);
	row->count++;
	row->sum_ns += duration;
	row->buckets[find_bucket(duration)]++;
	quantiles__add(&row->quantiles, duration, QUANTILE_BITS);
	keep_call(latency, row, call);
}

static struct thread_activity *get_thread(struct latency *latency,
					  const struct thread_runtime *runtime)
{
	vec__extend(&latency->threads, (size_t)runtime->id + 1);
	return &latency->threads.at[runtime->id];
}

static int add_span(struct tracer *tracer, const struct span *span)
{
	struct latency *latency = container_of(tracer, struct latency, tracer);
	struct activities *waits;
	struct latency_row *row;

	if (latency->opts->view == VIEW_SLOW &&
	    (span->kind == SPAN_RUNNABLE || span->kind == SPAN_BLOCKED)) {
		waits = &get_thread(latency, span->runtime)->waits;
		vec__push(waits, (struct activity){ span->start, span->end - span->start,
						    span->stack, span->kind });
	}
	if (span->flags & SPAN_WOKEN) {
		latency->nr_waits++;
		latency->nr_missing_wakeups += !span->wakeup.is_known;
	}
	if (span->kind != SPAN_CALL)
		return 0;
	row = get_row(latency, span->call.type, span->call.tag, span->thread);
	if (span->flags & SPAN_LOST)
		row->nr_lost++;
	else if (span->flags & SPAN_NO_END)
		row->nr_no_end++;
	else if (span->flags & SPAN_NO_START)
		row->nr_no_start++;
	else if (row->is_selected)
		add_call(latency, row, span);
	return 0;
}

static int add_sample(struct tracer *tracer, const struct sample *sample,
		      const struct thread_runtime *runtime)
{
	struct latency *latency = container_of(tracer, struct latency, tracer);
	struct activities *samples;

	if (!runtime || !evsel__is_clock(sample->evsel))
		return 0;
	samples = &get_thread(latency, runtime)->samples;
	vec__push(samples,
		  (struct activity){ sample->time, sample->period, sample->stack, SPAN_RUNNING });
	return 0;
}

/* A tracepoint has one handler, so states are not followed if a pair uses one of theirs. */
static bool can_follow_states(const struct latency *latency)
{
	vec__for_each(type, &latency->tracer.call_types)
		if (is_scheduler_event(type->start->name) || is_scheduler_event(type->end->name))
			return false;
	for (size_t i = 0; i < session__nr_machines(latency->session); i++) {
		bool has_switches = false;

		vec__for_each(evsel, &session__machine(latency->session, i)->input.evlist.events)
			has_switches |= (*evsel)->attr.context_switch ||
					evsel__is_tracepoint(*evsel, "sched_switch");
		if (!has_switches)
			return false;
	}
	return true;
}

static int compare_rows(const void *first, const void *second)
{
	const struct latency_row *a = *(struct latency_row *const *)first;
	const struct latency_row *b = *(struct latency_row *const *)second;

	return compare(b->times.total_ns, a->times.total_ns) ?: strcmp(a->name, b->name);
}

static void warn_of_losses(const struct latency *latency)
{
	u64 nr_lost = 0;

	vec__for_each(row, &latency->rows)
		nr_lost += (*row)->nr_lost;
	if (nr_lost)
		diag__warn(session__diag(latency->session),
			   "%" PRIu64 " call%s overlapped a loss of events, so long calls are "
			   "underrepresented",
			   nr_lost, text__plural(nr_lost));
}

static void warn_of_unknown_states(const struct latency *latency)
{
	u64 total_ns = 0, known_ns = 0;

	vec__for_each(row, &latency->rows) {
		if (!(*row)->has_states)
			continue;
		total_ns += (*row)->times.total_ns;
		for (size_t i = 0; i < SPAN_UNKNOWN; i++)
			known_ns += (*row)->times.state_ns[i];
	}
	if (known_ns < total_ns - total_ns / 100)
		diag__warn(session__diag(latency->session),
			   "the state of the threads is unknown for %.1f%% of the time in calls",
			   percent_of(total_ns - known_ns, total_ns));
}

/* Some kernels report a wakeup only to the events of the task that it occurs in. */
static void warn_of_missing_wakeups(const struct latency *latency)
{
	struct diag *diag = session__diag(latency->session);
	bool has_blocked = false;

	vec__for_each(row, &latency->rows)
		has_blocked |= (*row)->times.state_ns[SPAN_BLOCKED];
	if (!has_blocked || 100 * latency->nr_missing_wakeups <= latency->nr_waits)
		return;
	diag__warn(diag,
		   "%" PRIu64 " of %" PRIu64
		   " wakeups were not recorded, so the wait for a CPU after them counts as blocked",
		   latency->nr_missing_wakeups, latency->nr_waits);
	diag__hint(diag, "-a records every wakeup");
}

int latency__collect(struct latency *latency)
{
	struct tracer *tracer = &latency->tracer;
	int view = latency->opts->view;
	int err = span_specs__find_types(latency->specs, latency->session, tracer);

	if (err)
		return err;
	latency->row_table = HASH_OF(struct latency_row);
	latency->nested_calls = HASH_OF(struct nested_calls);
	latency->has_states = can_follow_states(latency);
	tracer->subjects = latency->has_states ? TRACE_THREADS : 0;
	tracer->is_optional = true;
	tracer->needs_stacks = view == VIEW_SLOW || view == VIEW_LONGEST;
	tracer->describes_calls = view == VIEW_LONGEST;
	tracer->span = add_span;
	tracer->sample = view == VIEW_SLOW ? add_sample : NULL;
	/* A function that was never called has a row too. */
	for (size_t i = 0; i < tracer->call_types.nr; i++)
		if (tracer->call_types.at[i].pairing != CALL_SYSTEM_CALL)
			get_row(latency, i, 0, NULL);
	err = tracer__run(tracer, latency->session);
	vec__sort(&latency->rows, compare_rows);
	drop_short_calls(latency);
	warn_of_losses(latency);
	warn_of_unknown_states(latency);
	warn_of_missing_wakeups(latency);
	return err;
}

void latency__exit(struct latency *latency)
{
	struct nested_calls *nested;
	struct latency_row *row;

	hash__for_each(row, &latency->row_table) {
		quantiles__exit(&row->quantiles);
		vec__exit(&row->calls);
	}
	hash__for_each(nested, &latency->nested_calls)
		vec__exit(nested);
	vec__for_each(thread, &latency->threads) {
		vec__exit(&thread->samples);
		vec__exit(&thread->waits);
	}
	hash__exit(&latency->row_table);
	hash__exit(&latency->nested_calls);
	vec__exit(&latency->rows);
	vec__exit(&latency->threads);
	vec__exit(&latency->longest);
	tracer__exit(&latency->tracer);
	arena__exit(&latency->arena);
}
