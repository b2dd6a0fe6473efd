/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of the browser's main view: the rows that pass its filters, and their open chains. */
#ifndef PERFX_TOOLS_REPORT_BROWSER_HIST_BROWSER_H
#define PERFX_TOOLS_REPORT_BROWSER_HIST_BROWSER_H

#include "tools/report/report.h"

/* Only the rows that have this cell are shown. */
struct zoom {
	int key;
	struct cell cell; /* a copy, since it outlives the report of a live view */
};

struct browser_row {
	const struct hist_row *row;
	struct call_node *node; /* NULL on the row's own line */
	struct call_node *fold; /* what opening the line shows the branches of, or NULL */
	u64 total;		/* the denominator of the node's percentage, or 0 */
	u32 depth;
};

struct hist_browser {
	struct report *report;
	const struct hist *hist;
	VEC(struct zoom) zooms;
	struct buf search; /* a row must show this text */
	VEC(struct browser_row) lines;
	/* private */
	struct calltree tree;
	struct hash roots; /* a row to its struct call_node * */
	struct hash zoom_texts;
};

void hist_browser__init(struct hist_browser *hist_browser, struct report *report);
void hist_browser__exit(struct hist_browser *hist_browser);
/* Adds a zoom for @key, or removes the one that it has. */
void hist_browser__toggle_zoom(struct hist_browser *hist_browser, int key, const struct cell *cell);
/* Takes over the zooms, the search and the open chains of a browser of an older report. */
void hist_browser__inherit(struct hist_browser *hist_browser, struct hist_browser *old);
/* Whether two rows, which may be of different reports, have equal cells. */
bool hist_browser__are_same_rows(const struct hist_browser *hist_browser, const struct hist_row *a,
				 const struct hist_row *b);
/* Makes the lines again, after any change. */
void hist_browser__update(struct hist_browser *hist_browser);

bool hist_browser__is_open(struct hist_browser *hist_browser, const struct browser_row *line);
/* Opens or closes one level of a line, or with @all everything under it. */
void hist_browser__set_open(struct hist_browser *hist_browser, const struct browser_row *line,
			    bool open, bool all);
/* Returns the line's share of 100. */
double hist_browser__format(struct hist_browser *hist_browser, const struct browser_row *line,
			    struct buf *out);
/* The function that a line stands for, or NULL. */
const struct cell *hist_browser__label(const struct hist_browser *hist_browser,
				       const struct browser_row *line);

#endif
