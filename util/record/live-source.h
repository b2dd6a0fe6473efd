/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The live source: a recorder on a thread of its own, which writes to a pipe that a session of this
 * process reads. So a live command sees exactly what it would see in a file, through the same code.
 * The session reaches a checkpoint about ten times a second, whether or not samples come.
 */
#ifndef PERFX_RECORD_LIVE_SOURCE_H
#define PERFX_RECORD_LIVE_SOURCE_H

#include <pthread.h>
#include <semaphore.h>

#include "util/record/recorder.h"

/* Zeroed, it is closed. It must not move once it is open. */
struct live_source {
	char path[32]; /* the session's input */

	/* private */
	char output_path[32];
	int read_fd;
	struct recorder *recorder;
	pthread_t thread;
	bool has_thread, was_started;
	sem_t may_start;
	atomic_int err;
};

/*
 * Opens the events, and writes their header to @source->path. Call it before there are other
 * threads, and call live_source__close() in any case.
 */
[[nodiscard]] int live_source__open(struct live_source *source, struct live_events *events,
				    struct record_opts *opts, struct diag *diag);
/* Once the session is open: starts to sample, and lets the command run. */
void live_source__start(struct live_source *source);
/* Any thread may ask the recorder to stop. The session then reads what is left. */
void live_source__stop(const struct live_source *source);
/* After the session's input has ended: the recorder's failure, which has been reported, or 0. */
int live_source__get_error(const struct live_source *source);
/* Close the session first: that stops a recorder which is still running. */
void live_source__close(struct live_source *source);

#endif
