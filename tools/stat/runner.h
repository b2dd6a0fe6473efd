/* SPDX-License-Identifier: GPL-2.0-only */
/* Measures one run: of a command, or of running threads or CPUs until they end or a signal. */
#ifndef PERFX_TOOLS_STAT_RUNNER_H
#define PERFX_TOOLS_STAT_RUNNER_H

#include "tools/stat/counting.h"
#include "util/live/workload.h"

struct run {
	u64 elapsed_ns; /* while the events were enabled */
	int status;	/* the command's, as a shell gives it; 0 if a limit of ours ended it */
	int signal;	/* that killed the command, or 0 */
	bool has_times;
	struct cpu_times times;
};

/* Embed it in the user's state. The callbacks are optional. */
struct runner {
	struct counting counting;
	/* In the first run, once the events are open and before the command starts. */
	int (*begin)(struct runner *runner);
	/* The set has the counts of an interval, which ended @time_ns after the run's start. */
	int (*finish_interval)(struct runner *runner, u64 time_ns, u64 length_ns);

	int interruption; /* the signal that asked us to stop, or 0 */
	struct diag *diag;
	/* private */
	sigset_t caught, old_mask;
	struct rlimit file_limit;
};

/* Blocks the signals that end a run, until perfx exits. */
void runner__init(struct runner *runner, struct live_events *events, const struct stat_opts *opts);
/*
 * Does --pre, the run and --post, and leaves the counts in the set. @command may be empty. Returns
 * 0, a negative errno, or the status that a shell gives for a command that it cannot execute.
 */
[[nodiscard]] int runner__run(struct runner *runner, const struct list *command, struct run *run);
void runner__exit(struct runner *runner);

/* Appends the words that make @shell run @script. */
void command__add_shell(struct list *command, const char *shell, const char *script);
/* Appends "exited with status 2" or "was killed by SIGSEGV". */
void run__describe_end(const struct run *run, struct buf *out);

#endif
