/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that the commands which sample a live target have in common. */
#ifndef PERFX_CLI_LIVE_OPTIONS_H
#define PERFX_CLI_LIVE_OPTIONS_H

#include "util/cli/invocation.h"
#include "util/record/live-source.h"

/* Those of live_target_options that cannot apply to a recording which has been made already. */
#define LIVE_ONLY_OPTIONS \
	"all-cpus|cgroup|no-inherit|inherit|delay|mmap-pages|realtime|drain-threads"

/* The values of the groups below. */
struct live_options {
	struct record_opts opts;
	struct live_events events;
	bool stacks; /* -g */
	struct live_source source;
};

/* The target, and the ring buffers and threads that capture it. */
extern const struct option live_target_options[];
/* -g and --call-graph. */
extern const struct option live_call_graph_options[];
/* -e, --filter, the rate and the privilege levels. */
extern const struct option live_event_options[];

/* Call it before parsing. @argv starts with the command's name. */
void live_options__init(struct live_options *live, int argc, char **argv, struct diag *diag);
/* After parsing: checks the options against each other. @action is a verb such as "record". */
[[nodiscard]] int live_options__check(struct live_options *live, const char *action,
				      struct diag *diag);
/*
 * For a command that reads the target itself: opens @inv's session on @live->source, which the
 * command then starts.
 */
[[nodiscard]] int live_options__open_session(struct live_options *live, struct invocation *inv);
/* For a command that reads a recording instead: makes -p, -t and -C filter that. */
void live_options__convert_to_filter(const struct live_options *live, struct filter_opts *filter);
/* Call it after invocation__finish(), if there is an invocation. */
void live_options__exit(struct live_options *live);

#endif
