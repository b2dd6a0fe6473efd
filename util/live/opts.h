/* SPDX-License-Identifier: GPL-2.0-only */
/* The options of perfx record, which mean what those of perf record do. */
#ifndef PERFX_LIVE_OPTS_H
#define PERFX_LIVE_OPTS_H

#include "util/base/diag.h"
#include "util/live/target.h"
#include "util/pmu/event.h"

#define FREQUENCY_MAX UINT64_MAX

/* The -D of a recording that only --control starts. */
#define DELAY_FOREVER UINT64_MAX

/* When the next file begins. SIGUSR2 and the command "snapshot" always begin one. */
struct switch_output_opts {
	bool is_enabled;
	u64 size, interval_ns;	/* 0 for no limit */
	unsigned int max_files; /* likewise */
};

struct record_opts {
	struct target_opts target;
	struct list command;
	struct list cgroups; /* one for each event, or one for all; "" for none */

	u64 frequency, period; /* 0 if not given */
	struct call_graph call_graph;
	__u64 branch_type;
	int inherit; /* 1 or -1, or 0 if not given */
	bool data, weight, sample_cpu, switch_events;
	bool phys_data, data_page_size, code_page_size, all_cgroups;
	bool only_user, only_kernel;
	bool has_clock;
	clockid_t clock;
	/* When sampling turns on, off, on and so forth, from the start. If empty, always on. */
	VEC(u64) toggles_ms;
	const char *control; /* see control__open() */

	const char *output;
	u64 ring_size; /* bytes for each CPU; 0 for the default */
	bool overwrite;
	unsigned int nr_drain_threads;	/* 0 for the default */
	unsigned int realtime_priority; /* 0 for none */
	struct switch_output_opts switch_output;
	bool timestamp_filename;
	int zstd_level;
	bool no_cache;
	struct list command_line; /* our own, for the header */
	/* The output is a pipe to a session in this process: see util/record/live-source.h. */
	bool is_internal;
	bool omits_kernel_symbols;
};

/* A number of pages, or a size with a unit. The kernel wants a power of two. */
int record_opts__set_ring_size(struct record_opts *opts, const char *value, struct diag *diag);
/* "MS", or ranges such as "10-20,30-40": the times rise, with '-' and ',' in turn between them. */
int record_opts__set_delay(struct record_opts *opts, const char *value, struct diag *diag);
/* "signal", a size such as "1G", or a time such as "30s". NULL is "signal". */
int record_opts__set_switch_output(struct record_opts *opts, const char *value, struct diag *diag);
int record_opts__set_clock(struct record_opts *opts, const char *value, struct diag *diag);

#endif
