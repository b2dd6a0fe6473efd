// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/capture.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/live/config.h"
#include "util/live/counters.h"

enum watched_index {
	WATCHED_SIGNALS,
	WATCHED_CONTROL,
	WATCHED_DRAINERS,
	WATCHED_FIRST_THREAD, /* one descriptor for each thread that was named */
};

static u64 get_time_ms(void)
{
	return clock__now_ns(CLOCK_MONOTONIC) / NSEC_PER_MSEC;
}

static void watch_descriptor(struct capture *capture, int fd)
{
	vec__push(&capture->watched, (struct pollfd){ .fd = fd, .events = POLLIN });
}

static int catch_signals(struct capture *capture)
{
	sigset_t caught;

	sigemptyset(&caught);
	if (capture->opts->switch_output.is_enabled)
		sigaddset(&caught, SIGUSR2);
	block_stop_signals(&caught, &capture->old_mask);
	watch_descriptor(capture, signalfd(-1, &caught, SFD_CLOEXEC));
	if (capture->watched.at[WATCHED_SIGNALS].fd < 0)
		return diag__error(capture->diag, -errno, "cannot catch signals: %s",
				   strerror(errno));
	return 0;
}

/* Waits for a signal, and returns whether it is a request to stop. */
static bool handle_signal(struct capture *capture)
{
	struct signalfd_siginfo info;

	if (read(capture->watched.at[WATCHED_SIGNALS].fd, &info, sizeof(info)) != sizeof(info))
		return true;
	capture->is_done |= workload__reap(&capture->workload);
	capture->requests_snapshot |= info.ssi_signo == SIGUSR2;
	return info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM || info.ssi_signo == SIGHUP;
}

/* A descriptor hangs up once its thread, and all that inherited from it, have ended. */
static void watch_threads(struct capture *capture)
{
	const struct live_event *tracker = capture->tracker;

	vec__for_each(counter, &tracker->counters) {
		if (counter->cpu == tracker->counters.at[0].cpu) {
			watch_descriptor(capture, counter->fd);
			capture->nr_threads_left++;
		}
	}
}

static int open_events(struct capture *capture)
{
	const struct record_opts *opts = capture->opts;
	struct live_events *events = capture->events;
	struct live_target *target = &capture->target;
	int err = target__init(target, &opts->target, capture->workload.pid, capture->diag);

	err = err ?: live_events__configure(events, opts, target, &capture->tracker);
	err = err ?: live_events__open(events, target);
	err = err ?: rings__open(&capture->overwritten_rings, true, events, opts, target);
	return err ?: rings__open(&capture->rings, false, events, opts, target);
}

int capture__open(struct capture *capture, struct live_events *events,
		  const struct record_opts *opts, struct diag *diag)
{
	int err;

	*capture = (struct capture){ .opts = opts, .events = events, .diag = diag };
	err = control__open(&capture->control, opts->control, diag) ?: catch_signals(capture);
	if (!err && opts->command.nr)
		err = workload__prepare(&capture->workload, &opts->command, &capture->old_mask,
					!strcmp(opts->output, "-"), diag);
	err = err ?: open_events(capture);
	if (err)
		return err;
	capture->nr_drain_threads = drainers__select_count(&capture->rings, opts->nr_drain_threads);
	vec__extend(&capture->watched, WATCHED_FIRST_THREAD);
	if (capture->target.kind == TARGET_THREADS)
		watch_threads(capture);
	return 0;
}

static void enable_event(struct live_event *event, bool on)
{
	event->is_enabled = on;
	live_event__enable(event, on);
}

static void enable_sampling(struct capture *capture, bool on)
{
	vec__for_each(event, &capture->events->all)
		if (!live_event__is_dummy(*event))
			enable_event(*event, on);
}

/* The tracker starts first, so that nothing can change unseen while /proc is being read. */
void capture__describe_tasks(struct capture *capture, struct synthesizer *synthesizer)
{
	const struct workload *workload = &capture->workload;
	struct live_target everything = {};

	if (capture->target.kind == TARGET_COMMAND) {
		synthesize__comm(synthesizer, workload->pid, workload->pid,
				 text__basename(workload->name));
		return;
	}
	enable_event(capture->tracker, true);
	if (capture->target.kind == TARGET_CPUS)
		target__add_process(&everything, -1);
	synthesize__threads(synthesizer,
			    capture->target.kind == TARGET_CPUS ? &everything : &capture->target,
			    capture->tracker->attr.mmap_data);
	target__exit(&everything);
}

/* Sets the calling thread's SCHED_FIFO @priority, or with 0 restores the normal policy. */
static int set_priority(unsigned int priority)
{
	const struct sched_param parameters = { .sched_priority = (int)priority };

	return -pthread_setschedparam(pthread_self(), priority ? SCHED_FIFO : SCHED_OTHER,
				      &parameters);
}

int capture__start(struct capture *capture, struct record_sink *sink)
{
	unsigned int priority = capture->opts->realtime_priority;
	int err = priority ? set_priority(priority) : 0;

	if (err) {
		diag__error(capture->diag, err, "cannot take the real-time priority %u: %s",
			    priority, strerror(-err));
		diag__hint(capture->diag, "that needs CAP_SYS_NICE, or 'ulimit -r %u'", priority);
		return err;
	}
	capture->sink = sink;
	err = drainers__start(&capture->drainers, &capture->rings, capture->nr_drain_threads, sink,
			      capture->diag);
	if (err)
		return err;
	capture->watched.at[WATCHED_DRAINERS] =
		(struct pollfd){ drainers__get_fd(capture->drainers), POLLIN };
	if (capture->target.kind != TARGET_COMMAND)
		enable_sampling(capture, !capture->opts->toggles_ms.nr);
	capture->start_ms = get_time_ms();
	return capture->workload.pid ? workload__start(&capture->workload, capture->diag) : 0;
}

/*
 * A thread's events are open on every present CPU, but a CPU's own events die when it goes offline.
 */
static bool cover_cpu(struct capture *capture, struct perf_cpu cpu)
{
	const struct live_target *target = &capture->target;
	const struct pmus *pmus = &capture->events->pmus;

	/* On a hybrid CPU, the PMUs listed only the CPUs that were online. */
	if (!perf_cpu_map__has(target->present, cpu) ||
	    (pmus->nr_cores > 1 && !pmus__have_cpu(pmus, cpu)))
		return false;
	if (target->kind != TARGET_CPUS)
		return true;
	if (!capture->may_add_counters || live_events__open_cpu(capture->events, target, cpu.cpu) ||
	    rings__attach(&capture->rings, capture->events) ||
	    rings__attach(&capture->overwritten_rings, capture->events))
		return false;
	vec__for_each(event, &capture->events->all)
		live_event__enable(*event, (*event)->is_enabled);
	return true;
}

static void check_online_cpus(struct capture *capture)
{
	struct perf_cpu_map *previous = capture->target.online, *online = cpus__read_list("online");
	struct perf_cpu cpu;
	int index;

	if (!online)
		return;
	capture->target.online = online;
	perf_cpu_map__for_each_cpu(cpu, index, online)
		if (!perf_cpu_map__has(previous, cpu) && !cover_cpu(capture, cpu))
			diag__warn(capture->diag, "CPU %d came online, and cannot be sampled",
				   cpu.cpu);
	perf_cpu_map__put(previous);
}

/* Does what is due by now, and returns the milliseconds until more is. */
static int run_timers(struct capture *capture)
{
	const u64 *toggles = capture->opts->toggles_ms.at;
	size_t *done = &capture->nr_toggles_done, nr = capture->opts->toggles_ms.nr;
	u64 now = get_time_ms() - capture->start_ms;

	/* No record announces a CPU. */
	if (now >= capture->next_check_ms) {
		capture->next_check_ms = now + DRAIN_INTERVAL_MS / 2;
		check_online_cpus(capture);
	}
	for (; *done < nr && toggles[*done] <= now; ++*done)
		enable_sampling(capture, *done % 2 == 0);
	return *done < nr ? min(toggles[*done] - now, DRAIN_INTERVAL_MS) : DRAIN_INTERVAL_MS;
}

/* An event in a group starts and stops with its leader. */
static void enable_named_event(struct capture *capture, const char *name, bool on)
{
	bool is_found = false;

	vec__for_each(event, &capture->events->all) {
		if (strcmp((*event)->name, name) != 0 || *event == capture->tracker)
			continue;
		enable_event((*event)->leader, on);
		is_found = true;
	}
	if (!is_found)
		diag__warn(capture->diag, "--control names the unknown event '%s'", name);
}

static void run_command(struct capture *capture, char *argument)
{
	const char *verb = strsep(&argument, " ");
	bool enables = !strcmp(verb, "enable");

	if (enables || !strcmp(verb, "disable")) {
		if (argument && *argument)
			enable_named_event(capture, argument, enables);
		else
			enable_sampling(capture, enables);
	} else if (!strcmp(verb, "stop")) {
		capture->is_done = capture->was_interrupted = true;
	} else if (!strcmp(verb, "evlist")) {
		vec__for_each(event, &capture->events->all)
			fprintf(stderr, "%s\n", (*event)->name);
	} else if (!strcmp(verb, "snapshot")) {
		capture->requests_snapshot = capture->opts->switch_output.is_enabled;
		if (!capture->requests_snapshot)
			diag__warn(capture->diag, "the command 'snapshot' needs --switch-output");
	} else if (strcmp(verb, "ping") != 0) {
		diag__warn(capture->diag, "unknown command '%s' from --control", verb);
	}
}

/* A snapshot or a stop is acknowledged only after the owner has completed its file. */
static void run_commands(struct capture *capture)
{
	while (!capture->requests_snapshot && !capture->is_done) {
		char *command;

		if (capture->owes_acknowledgement)
			control__acknowledge(&capture->control);
		command = control__pop_command(&capture->control);
		capture->owes_acknowledgement = command;
		if (!command)
			return;
		run_command(capture, command);
	}
}

void capture__poll(struct capture *capture)
{
	struct pollfd *watched = capture->watched.at;

	run_commands(capture);
	if (capture->requests_snapshot || capture->is_done)
		return;
	watched[WATCHED_CONTROL] = (struct pollfd){ capture->control.command_fd, POLLIN };
	if (poll(watched, capture->watched.nr, run_timers(capture)) <= 0)
		return;
	if (watched[WATCHED_DRAINERS].revents)
		drainers__deliver(capture->drainers);
	if (watched[WATCHED_CONTROL].revents)
		control__receive(&capture->control);
	if (watched[WATCHED_SIGNALS].revents && handle_signal(capture))
		capture->is_done = capture->was_interrupted = true;
	for (size_t i = WATCHED_FIRST_THREAD; i < capture->watched.nr; i++) {
		/* This descriptor shares its ring's one POLLIN, which we have now cleared. */
		if (watched[i].revents & POLLIN)
			drainers__wake(capture->drainers);
		if (watched[i].revents & POLLHUP) {
			watched[i].fd = -1;
			capture->is_done |= !--capture->nr_threads_left;
		}
	}
}

void capture__flush(struct capture *capture)
{
	drainers__flush(capture->drainers);
}

/* The other rings come last, so that the sink has the maps of every sample that it gets. */
void capture__take_snapshot(struct capture *capture)
{
	struct buf records __cleanup(buf__exit) = {};

	vec__for_each(ring, &capture->overwritten_rings.all) {
		records.size = 0;
		ring__snapshot(ring, &records);
		if (records.size)
			capture->sink->write(capture->sink, &records, NULL);
	}
	capture__flush(capture);
}

void capture__stop(struct capture *capture)
{
	vec__for_each(event, &capture->events->all)
		enable_event(*event, false);
	workload__stop(&capture->workload);
	if (capture->opts->realtime_priority)
		set_priority(0);
}

s64 capture__report_losses(struct capture *capture, struct synthesizer *synthesizer)
{
	s64 nr_samples = 0;

	if (!(capture->tracker->attr.read_format & PERF_FORMAT_LOST))
		return -1;
	vec__for_each(event, &capture->events->all) {
		vec__for_each(counter, &(*event)->counters) {
			u64 total = live_event__read_lost(*event, counter);

			if (total <= counter->nr_reported_lost)
				continue;
			synthesize__lost_samples(synthesizer, *event, counter,
						 total - counter->nr_reported_lost);
			if (!live_event__is_dummy(*event))
				nr_samples += (s64)(total - counter->nr_reported_lost);
			counter->nr_reported_lost = total;
		}
	}
	return nr_samples;
}

void capture__close(struct capture *capture)
{
	bool has_second_signal = false;

	if (!capture->workload.has_started)
		workload__stop(&capture->workload);
	drainers__stop(capture->drainers);
	rings__close(&capture->rings);
	rings__close(&capture->overwritten_rings);
	if (capture->owes_acknowledgement)
		control__acknowledge(&capture->control);
	control__close(&capture->control);
	while (capture->workload.pid && !has_second_signal)
		has_second_signal = handle_signal(capture);
	if (capture->watched.nr)
		close(capture->watched.at[WATCHED_SIGNALS].fd);
	vec__exit(&capture->watched);
	target__exit(&capture->target);
}
