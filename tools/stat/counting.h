/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens live events for counting, and reads them into a set. */
#ifndef PERFX_TOOLS_STAT_COUNTING_H
#define PERFX_TOOLS_STAT_COUNTING_H

#include "tools/stat/opts.h"

/* Zero it, then set @events and @opts. */
struct counting {
	struct live_events *events;
	const struct stat_opts *opts;
	struct live_target target;
	struct stat_set set; /* its events and counters are in the order of the live ones */
	/* private */
	bool is_open;
	VEC(struct count) previous; /* the last reading of each counter, in the order of reading */
	size_t nr_read;
	VEC(u64) words;
};

/* Adds perf's default events. @counts_cpus selects the clock. */
int counting__add_default_events(struct live_events *events, bool counts_cpus);
/* Adds the events of -d, given @level times. */
int counting__add_detailed_events(struct live_events *events, unsigned int level);

/* Call it before each run. @workload is that run's process, or 0. */
[[nodiscard]] int counting__open(struct counting *counting, pid_t workload);
/* Starts the events that the workload's exec does not, or stops all of them. */
void counting__enable(const struct counting *counting, bool on);
/* The arguments are the values of TOOL_EVENTS, since the previous reading. */
[[nodiscard]] int counting__read(struct counting *counting, u64 elapsed_ns, struct cpu_times times);
void counting__exit(struct counting *counting);

#endif
