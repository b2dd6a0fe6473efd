// SPDX-License-Identifier: GPL-2.0-only
#include "tools/report/columns.h"

#include <strings.h>

#include "util/base/parallel-sort.h"
#include "util/base/text.h"

#define PERCENT_WIDTH 8
#define COUNT_WIDTH   12
/* One long name would otherwise push the later columns of every row off the screen. */
#define MAX_KEY_WIDTH 60

static const struct {
	const char *name, *perf_name, *title;
} measures[NR_MEASURES] = {
	[MEASURE_CHILDREN] = { "children", "overhead_children", "Children" },
	[MEASURE_OVERHEAD] = { "overhead", "overhead", "Overhead" },
	[MEASURE_KERNEL] = { "overhead_sys", "overhead_sys", "sys" },
	[MEASURE_USER] = { "overhead_us", "overhead_us", "usr" },
	[MEASURE_SAMPLES] = { "samples", "sample", "Samples" },
	[MEASURE_PERIOD] = { "period", "period", "Period" },
	[MEASURE_CHILDREN_SAMPLES] = { "children_samples", "children_samples", "All Samples" },
	[MEASURE_CHILDREN_PERIOD] = { "children_period", "children_period", "All Period" },
};

enum measure measure__named(const char *name)
{
	for (enum measure measure = MEASURE_NONE + 1; measure < NR_MEASURES; measure++)
		if (!strcasecmp(name, measures[measure].name) ||
		    !strcasecmp(name, measures[measure].perf_name))
			return measure;
	return MEASURE_NONE;
}

const char *measure__name(enum measure measure)
{
	return measures[measure].name;
}

bool measure__is_percent(enum measure measure)
{
	return measure < MEASURE_SAMPLES;
}

u64 row_cost__measure(const struct row_cost *cost, enum measure measure)
{
	switch (measure) {
	case MEASURE_CHILDREN:
	case MEASURE_CHILDREN_PERIOD:
		return cost->children.period;
	case MEASURE_CHILDREN_SAMPLES:
		return cost->children.samples;
	case MEASURE_KERNEL:
		return cost->kernel_period;
	case MEASURE_USER:
		return cost->self.period - cost->kernel_period;
	case MEASURE_SAMPLES:
		return cost->self.samples;
	default:
		return cost->self.period;
	}
}

bool hist_event__has_measure(const struct hist_event *event, enum measure measure)
{
	return !event->evsel->has_unknown_counts ||
	       (measure != MEASURE_SAMPLES && measure != MEASURE_CHILDREN_SAMPLES);
}

bool columns__have(const struct columns *columns, enum measure measure)
{
	for_each_column(column, columns)
		if (column->measure == measure)
			return true;
	return false;
}

void columns__add_measure(struct columns *columns, enum measure measure)
{
	if (!columns__have(columns, measure))
		columns->at[columns->nr++] = (struct report_column){ .measure = measure };
}

int columns__add(struct columns *columns, const char *name, struct diag *diag)
{
	size_t nr_before = columns->keys.nr;
	int key;

	if (measure__named(name)) {
		columns__add_measure(columns, measure__named(name));
		return 0;
	}
	key = sort_keys__add(&columns->keys, name, diag);
	if (columns->keys.nr > nr_before)
		columns->at[columns->nr++] = (struct report_column){ .key = key };
	return min(key, 0);
}

void columns__remove(struct columns *columns, enum measure measure)
{
	size_t nr_kept = 0;

	for_each_column(column, columns)
		if (column->measure != measure)
			columns->at[nr_kept++] = *column;
	columns->nr = nr_kept;
}

u64 columns__get_total(const struct columns *columns, const struct hist_event *event)
{
	return columns->relative ? event->shown.period : event->total.period;
}

struct ordering {
	const struct columns *columns;
	size_t nr_events;
};

static int compare_measure(const struct hist_row *a, const struct hist_row *b, size_t nr_events,
			   enum measure measure)
{
	int order = 0;

	for (size_t i = 0; !order && i < nr_events; i++)
		order = compare(row_cost__measure(&b->costs[i], measure),
				row_cost__measure(&a->costs[i], measure));
	return order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct hist_row *a = *(struct hist_row *const *)left,
			      *b = *(struct hist_row *const *)right;
	const struct ordering *ordering = context;

	for_each_column(column, ordering->columns) {
		int order = column->measure ?
				    compare_measure(a, b, ordering->nr_events, column->measure) :
				    cell__compare(a->cells[column->key], b->cells[column->key]);

		if (order)
			return order;
	}
	return 0;
}

void columns__sort(const struct columns *columns, struct pool *pool, const struct hist *hist,
		   struct hist_row **rows, size_t nr)
{
	struct ordering ordering = { columns, hist->events.nr };

	pool__sort(pool, rows, nr, compare_rows, &ordering);
}

void cell__format(const struct cell *cell, bool in_graph, struct buf *out)
{
	if (cell->mode && !in_graph)
		buf__add(out, (char[]){ '[', cell->mode, ']', ' ' }, 4);
	if (cell->text) {
		text__add_safely(out, cell->text);
	} else if (cell->kind == CELL_NUMBER) {
		buf__add_s64(out, (s64)cell->number);
	} else if (cell->kind == CELL_ADDRESS) {
		buf__add_text(out, "0x");
		buf__add_hex_padded(out, cell->number, in_graph ? 0 : 16, '0');
	} else {
		buf__add_char(out, '-');
	}
}

static const char *get_title(const struct columns *columns, const struct report_column *column)
{
	if (column->measure == MEASURE_OVERHEAD && columns__have(columns, MEASURE_CHILDREN))
		return "Self";
	return column->measure ? measures[column->measure].title :
				 columns->keys.at[column->key].title;
}

/* Most columns have few distinct cells, so one that was measured lately is passed over. */
static size_t widest_cell(struct hist_row *const *rows, size_t nr, int key)
{
	const struct cell *seen[256] = {};
	struct buf text __cleanup(buf__exit) = {};
	size_t widest = 0;

	for (size_t i = 0; i < nr && widest < MAX_KEY_WIDTH; i++) {
		const struct cell *cell = rows[i]->cells[key];
		const struct cell **slot =
			&seen[(uintptr_t)cell / sizeof(void *) % ARRAY_SIZE(seen)];

		if (!cell || *slot == cell)
			continue;
		*slot = cell;
		text.size = 0;
		cell__format(cell, false, &text);
		widest = max(widest, text__width(text.data, text.size));
	}
	return min(widest, MAX_KEY_WIDTH);
}

void columns__fit(struct columns *columns, const struct hist *hist, struct hist_row *const *rows,
		  size_t nr)
{
	for_each_column(column, columns) {
		size_t each = measure__is_percent(column->measure) ? PERCENT_WIDTH : COUNT_WIDTH;

		column->width = column->measure ? each * hist->events.nr :
						  widest_cell(rows, nr, column->key);
		column->width = max(column->width, strlen(get_title(columns, column)));
	}
}

/* Completes the field that starts at @start: it is padded, or it loses any separator inside it. */
static void end_key_field(const struct columns *columns, const struct report_column *column,
			  size_t start, struct buf *out)
{
	size_t length = columns->separator ? strlen(columns->separator) : 0;
	char *at = out->data + start;

	if (!columns->separator && column != &columns->at[columns->nr - 1])
		buf__repeat(out, ' ', (long)(column->width - text__width(at, out->size - start)));
	while (length && (at = memmem(at, out->data + out->size - at, columns->separator, length)))
		at = (char *)memset(at, '.', length) + length;
}

static void begin_field(const struct columns *columns, const struct report_column *column,
			struct buf *out)
{
	if (column != columns->at)
		buf__add_text(out, columns->separator ?: "  ");
}

void columns__format_titles(const struct columns *columns, struct buf *out)
{
	for_each_column(column, columns) {
		const char *title = get_title(columns, column);
		size_t start;

		begin_field(columns, column, out);
		start = out->size;
		if (column->measure && !columns->separator)
			buf__repeat(out, ' ', (long)(column->width - strlen(title)));
		text__add_safely(out, title);
		end_key_field(columns, column, start, out);
	}
}

void columns__format_rule(const struct columns *columns, struct buf *out)
{
	for_each_column(column, columns) {
		begin_field(columns, column, out);
		buf__repeat(out, '.', (long)column->width);
	}
}

static void format_measure(const struct columns *columns, const struct report_column *column,
			   const struct hist *hist, const struct hist_row *row, struct buf *out)
{
	int width = columns->separator ? 0 : (int)(column->width / hist->events.nr);

	for (size_t i = 0; i < hist->events.nr; i++) {
		u64 value = row_cost__measure(&row->costs[i], column->measure);

		if (i && columns->separator)
			buf__add_char(out, ' ');
		if (measure__is_percent(column->measure))
			format_percent(out, value, columns__get_total(columns, &hist->events.at[i]),
				       width, columns->color);
		else if (hist_event__has_measure(&hist->events.at[i], column->measure))
			buf__add_u64_padded(out, value, width, ' ');
		else
			buf__printf(out, "%*s", width, "-");
	}
}

void columns__format_row(const struct columns *columns, const struct hist *hist,
			 const struct hist_row *row, struct buf *out)
{
	for_each_column(column, columns) {
		size_t start;

		if (!column->measure && !row->cells[column->key])
			continue;
		begin_field(columns, column, out);
		start = out->size;
		if (column->measure) {
			format_measure(columns, column, hist, row, out);
		} else {
			cell__format(row->cells[column->key], false, out);
			end_key_field(columns, column, start, out);
		}
	}
}
