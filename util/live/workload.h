/* SPDX-License-Identifier: GPL-2.0-only */
/* The command that is recorded. It waits before its exec, until the events are open. */
#ifndef PERFX_LIVE_WORKLOAD_H
#define PERFX_LIVE_WORKLOAD_H

#include <signal.h>
#include <sys/resource.h>

#include "util/base/diag.h"
#include "util/base/list.h"

struct workload {
	pid_t pid;	     /* 0 if there is none, or once it has ended */
	int status;	     /* as a shell gives it */
	int signal;	     /* that ended it, or 0 */
	struct rusage usage; /* once it has ended */
	const char *name;
	/*
	 * A socket to the child. Writing a byte makes it exec; a read then gives its errno, or EOF.
	 */
	int channel;
	bool has_started;
};

/*
 * Adds SIGCHLD and the signals that ask perfx to stop to @caught, and blocks those. They stay
 * blocked, so that a second Ctrl-C cannot truncate a file. The caller waits for them.
 */
void block_stop_signals(sigset_t *caught, sigset_t *old_mask);

/* The command gets @mask as its signal mask. With @redirects_stdout, its output goes to stderr. */
int workload__prepare(struct workload *workload, const struct list *command, const sigset_t *mask,
		      bool redirects_stdout, struct diag *diag);
int workload__start(struct workload *workload, struct diag *diag);
/* Returns whether it has just ended. */
bool workload__reap(struct workload *workload);
/* Ends one that was never started. One that runs is asked to end, and is not waited for. */
void workload__stop(struct workload *workload);

#endif
