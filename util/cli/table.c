// SPDX-License-Identifier: GPL-2.0-only
#include "util/cli/table.h"

#include <math.h>
#include <stdio.h>

#include "util/base/duration.h"
#include "util/base/quantiles.h"
#include "util/base/text.h"
#include "util/profile/sort.h"

void table__begin(struct table *table, struct output *output, enum table_format format)
{
	*table = (struct table){ .output = output, .format = format, .json.out = &output->buf };
}

void table__add_column(struct table *table, const char *name, enum column_align align)
{
	vec__push(&table->columns, (struct column){ mem__strdup(name), align, 0 });
}

void table__add_columns(struct table *table, const char *names)
{
	char *copy = mem__strdup(names), *rest;

	for (char *name = strtok_r(copy, " ", &rest); name; name = strtok_r(NULL, " ", &rest)) {
		if (text__ends_with(name, ":ns"))
			*strrchr(name, ':') = table->format == TABLE_ALIGNED ? '\0' : '_';
		table__add_column(table, name + (*name == '<'),
				  *name == '<' ? COLUMN_LEFT : COLUMN_RIGHT);
	}
	free(copy);
}

static void write_header(struct table *table)
{
	bool is_tsv = table->format == TABLE_TSV;
	struct buf *out = is_tsv ? &table->output->buf : &table->aligned_cells;

	if (table->format == TABLE_JSON) {
		buf__add_char(&table->output->buf, '[');
		return;
	}
	vec__for_each(column, &table->columns) {
		text__escape(out, column->name, strlen(column->name), ESCAPE_TSV);
		if (is_tsv)
			buf__add_char(out, column == &vec__last(&table->columns) ? '\n' : '\t');
		else
			buf__add_char(out, '\0');
	}
}

/* Returns the buffer that takes the cell's value. */
static struct buf *begin_cell(struct table *table)
{
	size_t index = table->nr_cells % table->columns.nr;

	if (!table->nr_cells)
		write_header(table);
	if (table->format == TABLE_JSON) {
		if (!index) {
			buf__add_text(&table->output->buf, table->nr_cells ? ",\n" : "\n");
			table->json.needs_comma = false;
			json__open_object(&table->json, NULL);
		}
		json__start_value(&table->json, table->columns.at[index].name);
	}
	return table->format == TABLE_ALIGNED ? &table->aligned_cells : &table->output->buf;
}

static void end_cell(struct table *table)
{
	bool ends_row = ++table->nr_cells % table->columns.nr == 0;

	if (table->format == TABLE_ALIGNED)
		buf__add_char(&table->aligned_cells, '\0');
	else if (table->format == TABLE_TSV)
		buf__add_char(&table->output->buf, ends_row ? '\n' : '\t');
	else if (ends_row)
		json__close_object(&table->json);
	if (ends_row)
		output__drain(table->output);
}

static void add_quote(const struct table *table, struct buf *out)
{
	if (table->format == TABLE_JSON)
		buf__add_char(out, '"');
}

/* A spreadsheet would evaluate @text as a formula, or read it as a quoted field. */
static bool is_spreadsheet_syntax(const char *text)
{
	char *end;

	if (!*text || !strchr("=+-@\"", *text))
		return false;
	strtod(text, &end);
	return *end;
}

void table__text(struct table *table, const char *text)
{
	static const enum escape escapes[] = { ESCAPE_TERMINAL, ESCAPE_TSV, ESCAPE_JSON };
	struct buf *out = begin_cell(table);

	if (text) {
		if (table->format == TABLE_TSV && is_spreadsheet_syntax(text))
			buf__printf(out, "\\x%02x", *text++);
		add_quote(table, out);
		text__escape(out, text, strlen(text), escapes[table->format]);
		add_quote(table, out);
	} else {
		buf__add_text(out, table->format == TABLE_JSON ? "null" : "-");
	}
	end_cell(table);
}
EXPORT_AS(perfx_table__text, table__text);

void table__absent(struct table *table)
{
	table__text(table, NULL);
}

void table__u64(struct table *table, u64 value)
{
	buf__add_u64(begin_cell(table), value);
	end_cell(table);
}
EXPORT_AS(perfx_table__u64, table__u64);

void table__u64_or_absent(struct table *table, u64 value, bool is_known)
{
	if (is_known)
		table__u64(table, value);
	else
		table__absent(table);
}

void table__s64(struct table *table, s64 value)
{
	buf__add_s64(begin_cell(table), value);
	end_cell(table);
}
EXPORT_AS(perfx_table__s64, table__s64);

void table__address(struct table *table, u64 address)
{
	struct buf *out = begin_cell(table);

	add_quote(table, out);
	buf__add_address(out, address);
	add_quote(table, out);
	end_cell(table);
}
EXPORT_AS(perfx_table__address, table__address);

static void add_real(struct table *table, double value, int decimals, const char *unit)
{
	if (!isfinite(value)) {
		table__absent(table);
		return;
	}
	buf__printf(begin_cell(table), "%.*f%s", decimals, value, unit);
	end_cell(table);
}

void table__double(struct table *table, double value, int decimals)
{
	add_real(table, value, decimals, "");
}
EXPORT_AS(perfx_table__double, table__double);

void table__mean(struct table *table, u64 sum, u64 nr)
{
	table__double(table, nr ? (double)sum / (double)nr : NAN, 1);
}

void table__percent(struct table *table, double part, double total)
{
	add_real(table, total ? 100 * part / total : NAN, 2,
		 table->format == TABLE_ALIGNED ? "%" : "");
}
EXPORT_AS(perfx_table__percent, table__percent);

void table__duration(struct table *table, u64 ns)
{
	double amount = (double)ns;
	const char *unit = duration__scale(&amount);
	char text[32];

	if (table->format != TABLE_ALIGNED) {
		table__u64(table, ns);
		return;
	}
	snprintf(text, sizeof(text), "%.*f %-2s", ns < NSEC_PER_USEC ? 0 : 2, amount, unit);
	table__text(table, text);
}

void table__timestamp(struct table *table, u64 ns)
{
	char text[32];

	if (table->format != TABLE_ALIGNED) {
		table__u64(table, ns);
		return;
	}
	snprintf(text, sizeof(text), "%" PRIu64 ".%06" PRIu64, ns / NSEC_PER_SEC,
		 ns % NSEC_PER_SEC / NSEC_PER_USEC);
	table__text(table, text);
}

void table__duration_or_absent(struct table *table, u64 ns, bool is_known)
{
	if (is_known)
		table__duration(table, ns);
	else
		table__absent(table);
}

void table__percentiles(struct table *table, struct quantiles *durations)
{
	static const unsigned int percents[] = { 50, 90, 99 };
	bool is_known = durations && durations->nr;

	for (size_t i = 0; i < ARRAY_SIZE(percents); i++)
		table__duration_or_absent(
			table, is_known ? quantiles__percentile(durations, percents[i]) : 0,
			is_known);
	table__duration_or_absent(table, is_known ? durations->max : 0, is_known);
}
EXPORT_AS(perfx_table__percentiles, table__percentiles);

void table__cell(struct table *table, const struct cell *cell)
{
	if (cell->kind == CELL_NUMBER)
		table__s64(table, (s64)cell->number);
	else if (cell->kind == CELL_ADDRESS)
		table__address(table, cell->number);
	else
		table__text(table, cell->text);
}

struct ranked_row {
	void *row;
	size_t position;
};

static int compare_ranked_rows(const void *left, const void *right, void *context)
{
	const struct ranked_row *a = left, *b = right;
	const struct ranking *ranking = context;

	return ranking->compare_rows(a->row, b->row, ranking->context) ?:
		       compare(a->position, b->position);
}

void table__add_ranked_rows(struct table *table, const struct ranking *ranking, void *rows,
			    size_t nr_rows)
{
	struct ranked_row *ranked = mem__resize(NULL, nr_rows, sizeof(*ranked));

	for (size_t i = 0; i < nr_rows; i++) {
		memcpy(&ranked[i].row, (void **)rows + i, sizeof(void *));
		ranked[i].position = i;
	}
	qsort_r(ranked, nr_rows, sizeof(*ranked), compare_ranked_rows, (void *)ranking);
	for (size_t i = 0; i < min(nr_rows, ranking->limit ?: SIZE_MAX); i++)
		ranking->print_row(table, ranked[i].row, ranking->context);
	free(ranked);
}

static void measure_columns(struct table *table)
{
	const char *cell = table->aligned_cells.data, *end = cell + table->aligned_cells.size;

	for (size_t i = 0; cell < end; i++, cell += strlen(cell) + 1) {
		struct column *column = &table->columns.at[i % table->columns.nr];
		size_t width = text__width(cell, strlen(cell));

		column->width = max(column->width, width);
	}
}

/* Returns the first cell of the next row. */
static const char *write_aligned_row(struct table *table, const char *cell)
{
	struct buf *out = &table->output->buf;

	vec__for_each(column, &table->columns) {
		size_t size = strlen(cell);
		long gap = (long)(column->width - text__width(cell, size));

		buf__repeat(out, ' ', column->align == COLUMN_RIGHT ? gap : 0);
		buf__add(out, cell, size);
		if (column != &vec__last(&table->columns))
			buf__repeat(out, ' ', 2 + (column->align == COLUMN_LEFT ? gap : 0));
		cell += size + 1;
	}
	return cell;
}

static void write_aligned(struct table *table)
{
	const char *cell = table->aligned_cells.data;
	struct output *output = table->output;

	measure_columns(table);
	for (u64 row = 0; row <= table->nr_cells / table->columns.nr; row++) {
		bool is_bold = !row && output->color;

		buf__add_text(&output->buf, is_bold ? "\033[1m" : "");
		cell = write_aligned_row(table, cell);
		buf__add_text(&output->buf, is_bold ? "\033[m\n" : "\n");
		output__drain(output);
	}
}

int table__end(struct table *table)
{
	if (!table->nr_cells)
		write_header(table);
	if (table->format == TABLE_JSON)
		buf__add_text(&table->output->buf, "\n]\n");
	else if (table->format == TABLE_ALIGNED && table->columns.nr)
		write_aligned(table);
	vec__for_each(column, &table->columns)
		free(column->name);
	vec__exit(&table->columns);
	buf__exit(&table->aligned_cells);
	return table->output->err;
}
