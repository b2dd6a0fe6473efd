/* SPDX-License-Identifier: GPL-2.0-only */
/* The contended cache lines of a recording, and the accesses to each. */
#ifndef PERFX_TOOLS_MEMORY_LINES_H
#define PERFX_TOOLS_MEMORY_LINES_H

#include "tools/memory/view.h"

/* In the order of LINE_METRICS: which loads make a line contended, and rank it. */
enum line_metric {
	METRIC_ANY,
	METRIC_HITM,
	METRIC_LOCAL_HITM,
	METRIC_REMOTE_HITM,
	METRIC_PEER,
};

#define LINE_METRICS "any|tot|lcl|rmt|peer"

struct lines_opts {
	int metric;	      /* enum line_metric */
	struct list coalesce; /* what tells the accesses to one offset apart */
	unsigned int limit;
	u64 cacheline_size;
	bool is_double; /* a line is an aligned pair */
	bool shared;	/* lines that several CPUs or threads accessed, whether contended or not */
	bool show_all;
	bool shows_source;
};

enum sharing {
	SHARING_TRUE = 1 << 0,
	SHARING_FALSE = 1 << 1,
};

struct cache_line {
	struct access_sums *sums;
	u64 address;		  /* in the process of its first sample */
	struct row_list accesses; /* by offset; borrowed */
	unsigned int sharing;
};

/* The indexes of the view's first keys. Those of --coalesce follow. */
enum {
	LINE_KEY,
	OFFSET_KEY,
	FIRST_COALESCE_KEY
};

/* Zeroed is empty. */
struct cache_lines {
	const struct lines_opts *opts;
	struct access_view view;
	VEC(struct cache_line) all; /* the most contended first */
	size_t nr_shared; /* of all lines, with those that @all omits for their small share */
	size_t nr_shown;  /* the first so many */
	struct nested_rows parents; /* private */
};

/* Returns 0 or -EUSAGE. */
int cache_lines__init(struct cache_lines *lines, const struct lines_opts *opts, struct diag *diag);
/* Runs the session. */
int cache_lines__collect(struct cache_lines *lines, struct session *session);
void cache_lines__exit(struct cache_lines *lines);

/* The loads of @sums that count as contention. */
u64 cache_lines__get_metric(const struct cache_lines *lines, const u64 *sums);

/* lines-report.c */

/* In the order of C2C_TABLES. */
enum c2c_table {
	TABLE_OF_ALL, /* aligned, the three below; else the lines */
	TABLE_OF_LINES,
	TABLE_OF_ACCESSES,
	TABLE_OF_TOTALS,
};

#define C2C_TABLES "all|lines|accesses|totals"

int cache_lines__print(const struct cache_lines *lines, enum c2c_table which, struct output *output,
		       enum table_format format);
/* Returns false at once if there is nothing to browse, or no terminal that can show it. */
bool cache_lines__browse(const struct cache_lines *lines);

#endif
