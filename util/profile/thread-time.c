// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each wait becomes one sample: the stack that left the CPU, under a leaf that says how the thread
 * waited. Running time is measured by the same switches, and charged to the stack of the thread's
 * next profiling sample. So the samples of a thread add up to its lifetime, at any sampling rate.
 */
#include "util/profile/thread-time.h"

#include "util/timeline/tracer.h"

struct account {
	struct span unattributed; /* the last stay on a CPU, as long as all that await a stack */
	const struct thread *stand_in;
};

struct thread_time {
	struct tracer tracer;
	struct profile *profile;
	const struct evsel *evsel;
	VEC(struct account) accounts; /* by tracee */
	u64 nr_samples, nr_ticks;
};

static struct account *get_account(struct thread_time *times, const struct thread_runtime *runtime)
{
	vec__extend(&times->accounts, (size_t)runtime->id + 1);
	return &times->accounts.at[runtime->id];
}

/* Tracepoints may know a thread, or its name, that no record tells of. */
static const struct thread *get_thread(struct thread_time *times, const struct span *span)
{
	const struct thread_runtime *runtime = span->runtime;
	const struct thread *thread = span->thread ?: runtime ? runtime->thread : NULL;
	struct account *account;
	struct thread *named;

	if (!runtime)
		return thread ?: times->tracer.unknown_thread;
	account = get_account(times, runtime);
	if (thread && (thread->has_comm || !runtime->is_in_payloads))
		return thread;
	if (account->stand_in && !strcmp(account->stand_in->comm, span->comm))
		return account->stand_in;
	named = arena__copy(&times->profile->arena, thread ?: times->tracer.unknown_thread,
			    sizeof(*named));
	named->pid = thread ? thread->pid : runtime->pid;
	named->tid = thread ? thread->tid : runtime->tid;
	named->comm = arena__strdup(&times->profile->arena, span->comm);
	named->has_comm = true;
	return account->stand_in = named;
}

/* With no @label, the stack stays as it is. */
static void add_sample(struct thread_time *times, const struct span *span, const char *label)
{
	struct profile *profile = times->profile;
	struct worker *worker = times->tracer.worker;
	const struct thread *thread = get_thread(times, span);
	struct sample sample = {
		.evsel = times->evsel,
		.time = span->start,
		.period = span->end - span->start,
		.pid = thread->pid,
		.tid = thread->tid,
		.cpu = span->cpu,
		.extras = &sample_no_extras,
		.thread = thread,
		.stack = label ? worker__mark_stack(worker, span->stack, label) : span->stack,
		.number = times->nr_samples++,
	};

	if (sample.period)
		profile->tool.sample(&profile->tool, worker, &sample);
}

static void add_running(struct thread_time *times, const struct span *span)
{
	struct span *unattributed = &get_account(times, span->runtime)->unattributed;
	struct span sum = *span;

	sum.start -= unattributed->end - unattributed->start;
	sum.thread = get_thread(times, span);
	*unattributed = span->stack ? (struct span){} : sum;
	if (span->stack) {
		times->nr_ticks++;
		add_sample(times, &sum, NULL);
	}
}

static int add_span(struct tracer *tracer, const struct span *span)
{
	struct thread_time *times = container_of(tracer, struct thread_time, tracer);
	struct span bare = *span;

	bare.stack = NULL;
	if (span->kind == SPAN_LOCK)
		add_sample(times, span, "[lock]");
	else if (span->kind == SPAN_BLOCKED && times->profile->opts.waits == WAITS_OF_ANY_KIND)
		add_sample(times, span, "[blocked]");
	else if (span->kind == SPAN_RUNNABLE)
		add_sample(times, span, "[runnable]");
	else if (span->kind == SPAN_RUNNING && tracer->splits_at_ticks)
		add_running(times, span);
	else if (span->kind == SPAN_UNKNOWN && tracer->splits_at_ticks)
		add_sample(times, &bare, "[state unknown]");
	return 0;
}

static void add_unattributed(struct thread_time *times)
{
	struct diag *diag = session__diag(times->profile->session);

	for (size_t id = 0; id < times->accounts.nr; id++)
		if (times->accounts.at[id].unattributed.runtime)
			add_sample(times, &times->accounts.at[id].unattributed, "[running]");
	if (times->nr_samples && !times->nr_ticks) {
		diag__warn(diag, "no clock or cycles samples say where threads ran");
		diag__hint(diag,
			   "record with -e cpu-clock too, or name another event with --event");
	}
}

int thread_time__collect(struct profile *profile)
{
	static const char *const names[] = { "off-cpu", "sched-delay", "lock-wait" };
	const struct profile_opts *opts = &profile->opts;
	struct thread_time times = {
		.tracer = {
			.subjects = opts->waits == WAITS_FOR_LOCKS ? TRACE_LOCKS : TRACE_THREADS,
			.shows_later = true,
			.covers_recording = opts->wall,
			.needs_stacks = opts->stacks,
			.needs_self = opts->wall,
			.splits_at_ticks = opts->wall,
			.span = add_span,
		},
		.profile = profile,
	};
	struct diag *diag = session__diag(profile->session);
	int err;

	if (opts->off_cpu && opts->wall)
		return diag__usage(diag, "--off-cpu and --wall do not go together");
	if (opts->by_branch || opts->by_weight)
		return diag__usage(diag, "--off-cpu and --wall count neither branches nor weights");
	if (opts->off_cpu && session__opts(profile->session)->filter.events.nr)
		return diag__usage(diag, "option '--event' does not apply to --off-cpu");
	times.evsel = session__replace_events(profile->session,
					      opts->wall ? "wall-clock" : names[opts->waits]);
	err = tracer__run(&times.tracer, profile->session);
	if (!err && opts->wall)
		add_unattributed(&times);
	tracer__exit(&times.tracer);
	vec__exit(&times.accounts);
	return err;
}
