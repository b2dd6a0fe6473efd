// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/live-source.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/file.h"

/* What any user may ask for, by default. */
#define PIPE_SIZE (1 * MiB)

static void *run_recorder(void *argument)
{
	struct live_source *source = argument;
	int err = recorder__write_header(source->recorder);

	while (!err && sem_wait(&source->may_start) && errno == EINTR)
		;
	if (!err && source->was_started)
		err = recorder__record(source->recorder);
	/* The session finds this when the pipe ends. */
	source->err = min(err, 0);
	recorder__close(source->recorder);
	return NULL;
}

int live_source__open(struct live_source *source, struct live_events *events,
		      struct record_opts *opts, struct diag *diag)
{
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return diag__error(diag, -errno, "cannot make a pipe: %s", strerror(errno));
	fcntl(ends[0], F_SETPIPE_SZ, (int)PIPE_SIZE);
	source->read_fd = ends[0];
	snprintf(source->path, sizeof(source->path), "/proc/self/fd/%d", ends[0]);
	snprintf(source->output_path, sizeof(source->output_path), "/proc/self/fd/%d", ends[1]);
	opts->output = source->output_path;
	opts->is_internal = opts->no_cache = true;
	sem_init(&source->may_start, 0, 0);
	err = recorder__open(&source->recorder, events, opts, diag);
	close(ends[1]);
	if (!err) {
		err = -pthread_create(&source->thread, NULL, run_recorder, source);
		if (err)
			diag__error(diag, err, "cannot start a thread: %s", strerror(-err));
	}
	source->has_thread = !err;
	return err;
}

void live_source__start(struct live_source *source)
{
	close(source->read_fd);
	source->was_started = true;
	sem_post(&source->may_start);
}

/* The signal is blocked, and the capture reads it from its signalfd. */
void live_source__stop(const struct live_source *source)
{
	pthread_kill(source->thread, SIGINT);
}

int live_source__get_error(const struct live_source *source)
{
	return source->err;
}

/* Closing the pipe would not unblock a long header: the waiting command has the pipe open too. */
static void cancel_start(struct live_source *source)
{
	char ignored[4 * KiB];

	sem_post(&source->may_start);
	while (file__read(source->read_fd, ignored, sizeof(ignored)) > 0)
		;
	close(source->read_fd);
}

void live_source__close(struct live_source *source)
{
	if (!source->recorder)
		return;
	if (!source->has_thread)
		recorder__close(source->recorder);
	if (!source->was_started)
		cancel_start(source);
	if (source->has_thread)
		pthread_join(source->thread, NULL);
	sem_destroy(&source->may_start);
}
