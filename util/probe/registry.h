/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The probes that this run has defined in tracefs.
 *
 * A definition outlives the process that made it, so a run that was killed leaves its probes
 * behind, disabled. Each probe therefore has a group "perfx_RUN_NUMBER", and its run holds a lock
 * on byte RUN of a file in tracefs. The kernel drops that lock however the process ends. Any run
 * may then remove a probe whose byte is not locked. A pid would not do: it is reused, and means
 * nothing in another pid namespace.
 */
#ifndef PERFX_PROBE_REGISTRY_H
#define PERFX_PROBE_REGISTRY_H

#include "util/base/list.h"
#include "util/probe/spec.h"

#define PROBE_GROUP_PREFIX "perfx_"

struct probe_registry {
	char *root; /* where tracefs is mounted */
	/* private */
	struct tracefs_instance *instance;
	struct list defined; /* "GROUP/EVENT" */
	int lock_fd;
	u32 run_id; /* 0 until the lock is held */
	u32 nr_groups;
};

/* Takes over @root, and removes the probes of runs that were killed. */
void probe_registry__init(struct probe_registry *registry, char *root);
/* Makes the probes of runs that have ended this run's own. */
void probe_registry__adopt_stale_probes(struct probe_registry *registry);
/* These remove this run's probes, whose perf events must be closed first. */
void probe_registry__remove_probes(struct probe_registry *registry, struct diag *diag);
void probe_registry__exit(struct probe_registry *registry, struct diag *diag);
/*
 * For a process that is about to die, even in a signal handler: releases the lock, so that any run
 * may remove its probes. Returns false if it holds none.
 */
bool probe_registry__abandon_probes(void);

/* Fails, with a message, unless this user can define probes of @kind on this kernel. */
[[nodiscard]] int probe_registry__prepare(struct probe_registry *registry, enum probe_kind kind,
					  struct diag *diag);
/* Returns an unused "GROUP/EVENT" for a probe on @function, to be freed. */
char *probe_registry__create_name(struct probe_registry *registry, const char *function,
				  bool is_return);
/*
 * Writes the line "@command:@name @definition". Several definitions with one name are one event.
 * On failure it returns a negative errno, and puts the kernel's explanation, if any, in @reason.
 */
int probe_registry__define(struct probe_registry *registry, enum probe_kind kind,
			   const char *command, const char *name, const char *definition,
			   struct buf *reason);

#endif
