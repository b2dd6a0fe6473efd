/* SPDX-License-Identifier: GPL-2.0-only */
/* The binaries that a recording needs, learned from its records as they pass. */
#ifndef PERFX_RECORD_BINARIES_H
#define PERFX_RECORD_BINARIES_H

#include <sys/utsname.h>

#include "util/live/target.h"
#include "util/record/cache.h"
#include "util/record/features.h"
#include "util/symbol/dso.h"

struct needed_binary {
	struct dso *dso;
	struct build_id id; /* its build-id or its content id, after live_binaries__describe() */
};

struct live_binaries {
	struct hash processes; /* by pid */
	const struct maps *modules;
	VEC(struct needed_binary) needed; /* by dso->id; zeroed for the others */
	VEC(int) held_fds;		  /* see hold_file() */
	u32 nr_seen_dsos;
	u64 first_ns, last_ns; /* of the samples */
	size_t ip_offset;      /* in a sample */
	/* For finding and verifying the files, as a reader of the recording would. */
	struct dsos *dsos;
	struct symbol_cache *symbol_cache;
	struct symbol_opts opts;
	struct input input; /* with no stream */
	struct utsname system;

	struct diag quiet;
	struct arena arena;
};

/* @binaries must not move. @attr is that of any of the events. */
void live_binaries__init(struct live_binaries *binaries, const struct perf_event_attr *attr);
void live_binaries__process(struct live_binaries *binaries, const union perf_event *record);
/* Adds the threads of the processes that the records so far have shown to be alive. */
void live_binaries__list_threads(const struct live_binaries *binaries, struct live_target *target);
/* After the last record: adds the build-ids, and the times of the samples. */
void live_binaries__describe(struct live_binaries *binaries, struct features *features);
/* After that: copies the files. */
void live_binaries__store(struct live_binaries *binaries, struct cache *cache);
void live_binaries__exit(struct live_binaries *binaries);

#endif
