// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/runner.h"

#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/sysfs.h"

#define NEVER UINT64_MAX
/* How often we look whether the threads of -p or -t have ended. */
#define LIVENESS_INTERVAL_NS (50 * NSEC_PER_MSEC)

#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND      127

/* The state of the run in progress. Times are those of CLOCK_MONOTONIC. */
struct measurement {
	struct runner *runner;
	struct workload workload;
	u64 start;	  /* when the events are enabled, which may lie ahead */
	u64 last_reading; /* since @start */
	u64 next_interval, next_liveness_check, timeout;
	unsigned int nr_intervals;
	size_t nr_ended_threads;
	bool is_enabled, is_done, has_reached_limit;
};

static u64 get_time(void)
{
	return clock__now_ns(CLOCK_MONOTONIC);
}

void runner__init(struct runner *runner, struct live_events *events, const struct stat_opts *opts)
{
	runner->counting.events = events;
	runner->counting.opts = opts;
	runner->diag = events->diag;
	getrlimit(RLIMIT_NOFILE, &runner->file_limit);
	sigemptyset(&runner->caught);
	block_stop_signals(&runner->caught, &runner->old_mask);
}

/*
 * Waits for a signal, or until @deadline. Returns true if the signal asks us to stop now. A first
 * Ctrl-C does not while @workload runs, because the terminal has sent it to that as well.
 */
static bool wait_for_signal(struct runner *runner, struct workload *workload, u64 deadline)
{
	u64 now = get_time(), wait_ns = deadline - min(deadline, now);
	struct timespec timeout = { wait_ns / NSEC_PER_SEC, wait_ns % NSEC_PER_SEC };
	bool is_first = !runner->interruption;
	siginfo_t info;
	int number = sigtimedwait(&runner->caught, &info, deadline == NEVER ? NULL : &timeout);

	if (number == SIGCHLD)
		workload__reap(workload);
	if (number == SIGCHLD || number < 0)
		return false;
	runner->interruption = number;
	return !(is_first && workload->pid && number == SIGINT && info.si_code == SI_KERNEL);
}

/* Asks @workload to end, and waits for that or for one more request to stop. */
static void stop_workload(struct runner *runner, struct workload *workload)
{
	workload__stop(workload);
	while (workload->pid && !wait_for_signal(runner, workload, NEVER))
		;
}

/* Opening events raises the limit on descriptors, which a command must not inherit. */
static int prepare_workload(struct runner *runner, struct workload *workload,
			    const struct list *command)
{
	const char *file = runner->counting.opts->live->output;
	int err = workload__prepare(workload, command, &runner->old_mask,
				    file && !strcmp(file, "-"), runner->diag);

	if (!err)
		prlimit(workload->pid, RLIMIT_NOFILE, &runner->file_limit, NULL);
	return err;
}

void command__add_shell(struct list *command, const char *shell, const char *script)
{
	list__add(command, shell);
	list__add(command, "-c");
	list__add(command, script);
}

static int run_hook(struct runner *runner, const char *option, const char *script)
{
	struct list command __cleanup(list__exit) = {};
	struct workload workload = {};
	int err;

	if (!script)
		return 0;
	command__add_shell(&command, "/bin/sh", script);
	err = prepare_workload(runner, &workload, &command) ?:
		      workload__start(&workload, runner->diag);
	while (!err && workload.pid && !wait_for_signal(runner, &workload, NEVER))
		;
	stop_workload(runner, &workload);
	if (!err && workload.status)
		err = diag__error(runner->diag, -ECANCELED,
				  "the %s command '%s' failed with status %d", option, script,
				  workload.status);
	return err;
}

/* A process whose main thread has exited is a zombie, though its other threads may still run. */
static bool has_ended(pid_t tid, bool is_process)
{
	char *status = sysfs__read("/proc/%d/status", tid);
	bool ended = !status || (strstr(status, "\nState:\tZ") &&
				 (!is_process || strstr(status, "\nThreads:\t1\n")));

	free(status);
	return ended;
}

static bool have_threads_ended(struct measurement *measurement)
{
	const struct live_target *target = &measurement->runner->counting.target;

	vec__for_each(pid, &target->processes)
		if (!has_ended(*pid, true))
			return false;
	for (size_t *index = &measurement->nr_ended_threads; *index < target->threads.nr; ++*index)
		if (!has_ended(target->threads.at[*index].tid, false))
			return false;
	return true;
}

static int read_counts(struct measurement *measurement, u64 now, struct cpu_times times)
{
	struct runner *runner = measurement->runner;
	u64 time_ns = measurement->is_enabled ? now - measurement->start : 0;
	u64 length_ns = time_ns - measurement->last_reading;
	int err = counting__read(&runner->counting, length_ns, times);

	measurement->last_reading = time_ns;
	if (err || !runner->counting.opts->interval_ms)
		return err;
	return runner->finish_interval(runner, time_ns, length_ns);
}

static void enable_events(struct measurement *measurement)
{
	const struct stat_opts *opts = measurement->runner->counting.opts;

	counting__enable(&measurement->runner->counting, true);
	measurement->is_enabled = true;
	measurement->start = get_time();
	if (opts->interval_ms)
		measurement->next_interval = measurement->start + opts->interval_ms * NSEC_PER_MSEC;
	if (opts->timeout_ms)
		measurement->timeout = measurement->start + opts->timeout_ms * NSEC_PER_MSEC;
}

/* Intervals keep their phase. If we were delayed past several, the next one covers them all. */
static int handle_deadlines(struct measurement *measurement)
{
	const struct stat_opts *opts = measurement->runner->counting.opts;
	u64 now = get_time(), interval_ns = opts->interval_ms * NSEC_PER_MSEC;
	bool ends_interval = now >= measurement->next_interval;

	if (!measurement->is_enabled && now >= measurement->start)
		enable_events(measurement);
	if (now >= measurement->next_liveness_check) {
		measurement->next_liveness_check = now + LIVENESS_INTERVAL_NS;
		measurement->is_done |= have_threads_ended(measurement);
	}
	if (now >= measurement->timeout ||
	    (ends_interval && ++measurement->nr_intervals == opts->max_intervals))
		measurement->is_done = measurement->has_reached_limit = true;
	if (!ends_interval || measurement->is_done)
		return 0;
	measurement->next_interval = now + interval_ns - (now - measurement->start) % interval_ns;
	return read_counts(measurement, now, (struct cpu_times){});
}

static int wait_for_end(struct measurement *measurement)
{
	struct workload *workload = &measurement->workload;
	int err = 0;

	while (!err && !measurement->is_done) {
		u64 deadline = measurement->is_enabled ?
				       min(measurement->next_interval, measurement->timeout) :
				       measurement->start;

		measurement->is_done =
			wait_for_signal(measurement->runner, workload,
					min(deadline, measurement->next_liveness_check)) ||
			(workload->has_started && !workload->pid);
		err = measurement->is_done ? 0 : handle_deadlines(measurement);
	}
	return err;
}

static int start(struct measurement *measurement, const struct list *command)
{
	struct runner *runner = measurement->runner;
	const struct stat_opts *opts = runner->counting.opts;
	struct workload *workload = &measurement->workload;
	bool is_first = !runner->counting.is_open;
	int err = command->nr ? prepare_workload(runner, workload, command) : 0;

	err = err ?: counting__open(&runner->counting, workload->pid);
	if (!err && is_first && runner->begin)
		err = runner->begin(runner);
	if (err)
		return err;
	if (opts->delay_ms)
		measurement->start = get_time() + opts->delay_ms * NSEC_PER_MSEC;
	else
		enable_events(measurement);
	if (!command->nr && (opts->live->target.pids.nr || opts->live->target.tids.nr))
		measurement->next_liveness_check = 0;
	err = command->nr ? workload__start(workload, runner->diag) : 0;
	return !err ? 0 : err == -ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

static u64 timeval__ns(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * NSEC_PER_USEC;
}

static int finish(struct measurement *measurement, struct run *run)
{
	struct runner *runner = measurement->runner;
	struct workload *workload = &measurement->workload;
	u64 end = get_time();
	int err;

	counting__enable(&runner->counting, false);
	stop_workload(runner, workload);
	*run = (struct run){
		.status = measurement->has_reached_limit ? 0 : workload->status,
		.signal = measurement->has_reached_limit ? 0 : workload->signal,
		.has_times = runner->counting.target.kind == TARGET_COMMAND && !workload->pid,
		.times = { timeval__ns(workload->usage.ru_utime),
			   timeval__ns(workload->usage.ru_stime) },
	};
	if (workload->pid)
		run->status = 128 + runner->interruption;
	if (!measurement->is_enabled)
		diag__warn(runner->diag, "the run ended before the delay of %u ms",
			   runner->counting.opts->delay_ms);
	err = read_counts(measurement, end, run->times);
	run->elapsed_ns = measurement->last_reading;
	return err;
}

int runner__run(struct runner *runner, const struct list *command, struct run *run)
{
	const struct stat_opts *opts = runner->counting.opts;
	struct measurement measurement = {
		.runner = runner,
		.next_interval = NEVER,
		.next_liveness_check = NEVER,
		.timeout = NEVER,
	};
	int err = run_hook(runner, "--pre", opts->pre);

	if (!err && opts->syncs)
		sync();
	err = err ?: start(&measurement, command);
	err = err ?: wait_for_end(&measurement);
	if (err) {
		stop_workload(runner, &measurement.workload);
		return err;
	}
	return finish(&measurement, run) ?: run_hook(runner, "--post", opts->post);
}

void runner__exit(struct runner *runner)
{
	counting__exit(&runner->counting);
}

void run__describe_end(const struct run *run, struct buf *out)
{
	if (!run->signal)
		buf__printf(out, "exited with status %d", run->status);
	else if (sigabbrev_np(run->signal))
		buf__printf(out, "was killed by SIG%s", sigabbrev_np(run->signal));
	else
		buf__printf(out, "was killed by signal %d", run->signal);
}
