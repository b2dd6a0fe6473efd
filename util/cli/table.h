/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A table, as aligned text, TSV or JSON. Add the columns, then the cells from
 * left to right; a row ends by itself. TSV and JSON stream, while aligned rows wait for the end.
 */
#ifndef PERFX_CLI_TABLE_H
#define PERFX_CLI_TABLE_H

#include "util/base/json.h"
#include "util/base/output.h"
#include "util/base/vec.h"

struct cell;
struct quantiles;

/* In the order of TABLE_FORMATS, for OPTION_CHOICE. */
enum table_format {
	TABLE_ALIGNED,
	TABLE_TSV,
	TABLE_JSON,
};

#define TABLE_FORMATS "table|tsv|json"

enum column_align {
	COLUMN_LEFT,
	COLUMN_RIGHT,
};

struct column {
	char *name;
	enum column_align align;
	size_t width;
};

struct table {
	struct output *output;
	enum table_format format;
	VEC(struct column) columns;
	u64 nr_cells;
	struct buf aligned_cells; /* aligned cells, each ended by a NUL */
	struct json json;
};

void table__begin(struct table *table, struct output *output, enum table_format format);
void table__add_column(struct table *table, const char *name, enum column_align align);
/*
 * Adds a column for each word of @names. One that starts with '<' is aligned to the left. A column
 * of times is written "total:ns": its name is "total_ns", or "total" when the cells show units.
 */
void table__add_columns(struct table *table, const char *names);

/* A NULL @text is absent. */
void table__text(struct table *table, const char *text);
void table__absent(struct table *table);
void table__u64(struct table *table, u64 value);
void table__u64_or_absent(struct table *table, u64 value, bool is_known);
void table__s64(struct table *table, s64 value);
void table__address(struct table *table, u64 address);
void table__double(struct table *table, double value, int decimals);
/* To one decimal. Absent if @nr is 0. */
void table__mean(struct table *table, u64 sum, u64 nr);
/* Out of 100, with a % sign only when aligned. Absent if @total is 0. */
void table__percent(struct table *table, double part, double total);

/* With a unit when aligned, and otherwise in nanoseconds. */
void table__duration(struct table *table, u64 ns);
void table__duration_or_absent(struct table *table, u64 ns, bool is_known);
/* In the seconds that --time takes when aligned, and otherwise in nanoseconds. */
void table__timestamp(struct table *table, u64 ns);
/* Four durations: the 50th, 90th and 99th percentiles, and the maximum. @durations may be NULL. */
void table__percentiles(struct table *table, struct quantiles *durations);
void table__cell(struct table *table, const struct cell *cell);

/* How rows of any type are ordered and printed. The callbacks get the rows themselves. */
struct ranking {
	/* Negative if @a comes first. Rows that compare as equal keep their order. */
	int (*compare_rows)(const void *a, const void *b, void *context);
	void (*print_row)(struct table *table, void *row, void *context);
	void *context;
	size_t limit; /* on the number of rows; 0 for none */
};

/* Prints the best of @rows, which is an array of pointers, in order. */
void table__add_ranked_rows(struct table *table, const struct ranking *ranking, void *rows,
			    size_t nr_rows);

/* Writes what is left and frees the table. Returns the output's error. */
int table__end(struct table *table);

#endif
