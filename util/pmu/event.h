/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of a recording that is being made. */
#ifndef PERFX_PMU_EVENT_H
#define PERFX_PMU_EVENT_H

#include "util/base/diag.h"
#include "util/pmu/pmu.h"
#include "util/probe/registry.h"

#define MAX_PRECISION 3

enum call_graph_kind {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
};

struct call_graph {
	enum call_graph_kind kind;
	u32 stack_size;	  /* bytes of user stack to copy; 0 for the default */
	u16 max_stack;	  /* frames; 0 for the kernel's limit */
	bool is_deferred; /* the kernel walks the user stack on its way back to user mode */
};

/* One descriptor: an event on one CPU, for one thread or cgroup. */
struct counter {
	int fd;
	int cpu;
	pid_t tid; /* -1 for every thread */
	bool has_ring;
	u64 id;
	u64 nr_reported_lost; /* the lost records that have been reported */
};

struct live_event {
	struct perf_event_attr attr;
	char *name;
	char *tracepoint;      /* its directory in tracefs */
	char *filter;	       /* in the kernel's language */
	const struct pmu *pmu; /* if that limits the CPUs, else NULL */
	const char *cgroup;
	int cgroup_fd; /* -1 until it is open */
	u32 position;  /* among the events as the user wrote them; hybrid CPUs repeat one */

	/* From the PMU's description of the event. */
	char *unit;	     /* or NULL */
	double scale;	     /* from a count to that unit */
	bool is_per_package; /* every CPU of a package gives the same count */
	bool is_snapshot;    /* the count is a level, and does not accumulate */

	bool is_counting;    /* it is read, and takes no samples */
	bool is_unsupported; /* a counting event that this machine lacks: it has no counters */

	struct live_event *leader; /* itself, if in no group */
	char *group_name;
	u32 nr_members; /* on a leader, itself included */

	/* What its terms and modifiers asked for, beyond the attr. */
	struct call_graph call_graph;
	s8 inherit, overwrite; /* 1 or -1, or 0 if not given */
	bool has_privilege;
	bool has_guest_or_host;
	bool includes_guests; /* as a fallback */
	bool needs_max_precision;
	bool samples_counts; /* :S */
	bool is_weak;	     /* the group may be split, if it does not fit the PMU */

	VEC(struct counter) counters; /* while it is open */
	bool is_enabled;	      /* as last requested by an ioctl */
};

struct live_events {
	VEC(struct live_event *) all; /* a group's members follow their leader */
	size_t last_parsed;	      /* the first event of the latest list */
	u32 nr_positions;
	bool is_counting; /* set before parsing: for every event */
	struct pmus pmus;
	struct probe_registry probes;
	const char *sysfs;
	struct diag *diag;
};

void live_events__init(struct live_events *events, const char *sysfs, struct diag *diag);
void live_events__exit(struct live_events *events);

struct live_event *live_events__add(struct live_events *events, const char *name, u32 type,
				    u64 config);
/* Moves the last event to @index. */
void live_events__move_last(struct live_events *events, size_t index);
/* Drops all but the first @nr events. */
void live_events__truncate(struct live_events *events, size_t nr);
/* Gives the tracepoints of the latest list a further filter. */
int live_events__filter(struct live_events *events, const char *filter);

void live_event__close(struct live_event *event);
/* Takes over @name. */
void live_event__rename(struct live_event *event, char *name);

static inline bool live_event__is_dummy(const struct live_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

/* Whether it belongs to a PMU outside the cores, which counts for no thread in particular. */
static inline bool live_event__is_uncore(const struct live_event *event)
{
	return event->pmu && event->pmu->cpus && !event->pmu->is_core;
}

/* The "events" that a counting command computes by itself. Each is a dummy to the kernel. */
#define TOOL_EVENTS "duration_time|user_time|system_time"

/* Parses "fp[,FRAMES][,defer]", "dwarf[,BYTES]", "lbr" or "no". */
int call_graph__parse(struct call_graph *call_graph, const char *text, struct diag *diag);
int call_graph__set_stack_size(struct call_graph *call_graph, u64 size, struct diag *diag);
/* Adds a list such as "any_call,u" to a branch_sample_type. */
int branch_filter__parse(__u64 *type, const char *text, struct diag *diag);

#endif
