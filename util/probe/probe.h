/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns the text of a probe into tracepoints, which last until their registry is released. */
#ifndef PERFX_PROBE_PROBE_H
#define PERFX_PROBE_PROBE_H

#include "util/probe/registry.h"

/* Each is opened on every CPU, and takes the kernel some tens of milliseconds to detach. */
#define MAX_PROBES_PER_PATTERN 512

struct probe_event {
	char *name;	  /* of the event, as in "kprobe:vfs_read" */
	char *tracepoint; /* its directory in tracefs */
};

DEFINE_VEC(probe_events, struct probe_event);

/* Adds a probe to @probes for each function or marker that @spec matches. */
[[nodiscard]] int probe_events__define(struct probe_events *probes, const struct probe_spec *spec,
				       struct probe_registry *registry, struct diag *diag);
void probe_events__exit(struct probe_events *probes);

#endif
