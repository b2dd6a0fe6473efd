/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A capture samples a live target, and gives the records to a sink. It owns the workload, the
 * descriptors and the ring buffers, and handles signals, --delay and --control.
 *
 *	capture__open(), capture__describe_tasks(), capture__start()
 *	while (!capture.is_done)
 *		capture__poll();
 *	capture__stop(), capture__close()
 */
#ifndef PERFX_LIVE_CAPTURE_H
#define PERFX_LIVE_CAPTURE_H

#include <poll.h>

#include "util/live/control.h"
#include "util/live/drainers.h"
#include "util/live/synthesize.h"
#include "util/live/workload.h"

struct capture {
	const struct record_opts *opts;
	struct live_events *events;
	struct live_event *tracker; /* the event that reports maps, names and forks */
	struct workload workload;
	struct live_target target;
	struct rings rings, overwritten_rings;
	unsigned int nr_drain_threads;
	bool is_done;
	bool was_interrupted;	/* by a signal or by --control */
	bool requests_snapshot; /* likewise; the owner clears it before the next poll */
	bool may_add_counters;	/* set by the owner: for CPUs that come online */

	/* private */
	struct diag *diag;
	struct record_sink *sink;
	struct drainers *drainers;
	struct control control;
	bool owes_acknowledgement;
	VEC(struct pollfd) watched; /* enum watched_index */
	size_t nr_threads_left;
	sigset_t old_mask;
	u64 start_ms, next_check_ms;
	size_t nr_toggles_done;
};

/*
 * Forks the workload and opens the events. Signals that ask to stop stay blocked in this thread
 * from now on, so start other threads afterwards. Call capture__close() whatever this returns.
 */
[[nodiscard]] int capture__open(struct capture *capture, struct live_events *events,
				const struct record_opts *opts, struct diag *diag);
/* Starts to track changes, and then synthesizes the records of the tasks that exist already. */
void capture__describe_tasks(struct capture *capture, struct synthesizer *synthesizer);
/* Starts to sample, and lets the workload run. */
[[nodiscard]] int capture__start(struct capture *capture, struct record_sink *sink);
/* Waits for at most DRAIN_INTERVAL_MS, and gives the sink the records that have been drained. */
void capture__poll(struct capture *capture);
/* Gives the sink every record so far, except those in rings that are overwritten. */
void capture__flush(struct capture *capture);
/* Gives the sink the records of those rings too. */
void capture__take_snapshot(struct capture *capture);
/* Stops sampling, and asks the workload to end. The rings keep their records. */
void capture__stop(struct capture *capture);
/*
 * Synthesizes LOST_SAMPLES for what the kernel has lost since the last call. Returns the number of
 * samples, or -1 if the kernel does not count them.
 */
s64 capture__report_losses(struct capture *capture, struct synthesizer *synthesizer);
/* Waits until the workload has ended, or until another signal asks to stop. */
void capture__close(struct capture *capture);

#endif
