/* SPDX-License-Identifier: GPL-2.0-only */
/* The columns of a report. As in perf, their order is also the order of its rows. */
#ifndef PERFX_TOOLS_REPORT_COLUMNS_H
#define PERFX_TOOLS_REPORT_COLUMNS_H

#include "util/base/percent.h"
#include "util/profile/hist.h"

enum measure {
	MEASURE_NONE, /* the column is a sort key's */
	MEASURE_CHILDREN,
	MEASURE_OVERHEAD,
	MEASURE_KERNEL,
	MEASURE_USER,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_CHILDREN_SAMPLES,
	MEASURE_CHILDREN_PERIOD,
	NR_MEASURES,
};

struct report_column {
	enum measure measure;
	int key;
	size_t width; /* of all of it, in characters */
};

struct columns {
	struct report_column at[MAX_SORT_KEYS + NR_MEASURES];
	size_t nr;
	struct sort_keys keys;
	const char *separator; /* if set, nothing is padded */
	bool relative;	       /* percentages are of what the filters keep */
	bool color;
};

/* The measure that perf or TSV calls @name, or MEASURE_NONE. */
enum measure measure__named(const char *name);
/* Its name in TSV and JSON. */
const char *measure__name(enum measure measure);
bool measure__is_percent(enum measure measure);
/* A profile of another tool may have no sample counts. */
bool hist_event__has_measure(const struct hist_event *event, enum measure measure);
u64 row_cost__measure(const struct row_cost *cost, enum measure measure);

bool columns__have(const struct columns *columns, enum measure measure);
/* These two do nothing if the column is there already. */
void columns__add_measure(struct columns *columns, enum measure measure);
int columns__add(struct columns *columns, const char *name, struct diag *diag);
void columns__remove(struct columns *columns, enum measure measure);

/* The period that an event's percentages are of. */
u64 columns__get_total(const struct columns *columns, const struct hist_event *event);
void columns__sort(const struct columns *columns, struct pool *pool, const struct hist *hist,
		   struct hist_row **rows, size_t nr);
/* Sets the widths. */
void columns__fit(struct columns *columns, const struct hist *hist, struct hist_row *const *rows,
		  size_t nr);

/* Each of these appends one line, with no newline. A row's NULL cells are left out. */
void columns__format_titles(const struct columns *columns, struct buf *out);
void columns__format_rule(const struct columns *columns, struct buf *out);
void columns__format_row(const struct columns *columns, const struct hist *hist,
			 const struct hist_row *row, struct buf *out);

/* Appends @cell for a terminal. In a call graph it has no mode, and an address no padding. */
void cell__format(const struct cell *cell, bool in_graph, struct buf *out);

#define for_each_column(column, columns) \
	for (auto column = (columns)->at; column < (columns)->at + (columns)->nr; column++)

#endif
