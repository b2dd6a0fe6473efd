/* SPDX-License-Identifier: GPL-2.0-only */
/* A row's call tree as text, in perf's four styles. */
#ifndef PERFX_TOOLS_REPORT_CALL_GRAPH_H
#define PERFX_TOOLS_REPORT_CALL_GRAPH_H

#include "util/profile/calltree.h"

enum graph_style {
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL, /* each share is of the branch above it */
	GRAPH_FLAT,
	GRAPH_FOLDED,
	GRAPH_NONE,
};

enum graph_order {
	ORDER_CALLER,
	ORDER_CALLEE,
	ORDER_DEFAULT,
};

enum graph_value {
	VALUE_PERCENT,
	VALUE_PERIOD,
	VALUE_COUNT,
};

struct graph_opts {
	enum graph_style style;
	enum graph_order order;
	enum graph_value value;
	const char *key; /* the sort key that names the nodes */
	double min_percent;
	unsigned int max_branches; /* of a node, or chains of a row; 0 for no limit */
	bool is_set, has_threshold;
	bool color;
};

#define GRAPH_OPTS_INIT \
	((struct graph_opts){ .order = ORDER_DEFAULT, .key = "sym", .min_percent = 0.5 })

/* Takes in the comma list of -g. */
int graph_opts__parse(struct graph_opts *opts, const char *text, struct diag *diag);

/* Whether a branch of this cost is shown. */
bool graph_opts__shows(const struct graph_opts *opts, u64 period, u64 total);
/* What the branches of an expanded node are shares of, and how many of them are shown. */
u64 graph_opts__get_total(const struct graph_opts *opts, const struct call_node *node, u64 total);
u32 graph_opts__nr_shown(const struct graph_opts *opts, const struct call_node *node, u64 total);
void graph_opts__format_value(const struct graph_opts *opts, struct cost cost, u64 total,
			      struct buf *out);

/* Appends the lines under a row. @total is the event's period. */
void call_graph__format(struct calltree *tree, const struct hist_row *row,
			const struct graph_opts *opts, u64 total, struct buf *out);

#endif
