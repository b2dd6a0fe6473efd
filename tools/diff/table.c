// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/table.h"

#include "tools/diff/commit-table.h"
#include "util/base/text.h"

/* In aligned tables. One long name of a template would push every number out of sight. */
#define MAX_NAME_SIZE 72

struct cost_format diff__get_cost_format(const struct diff *diff, const struct diff_event *event)
{
	return (struct cost_format){
		.is_time = evsel__is_clock(event->evsel),
		.decimals = diff->opts->work ? 9 :
			    event->total     ? 4 :
					       0,
		.total = event->total,
	};
}

void diff__format_total(const struct diff *diff, const struct diff_event *event,
			const struct estimate *total, struct buf *out)
{
	struct cost_format format = diff__get_cost_format(diff, event);

	estimate__format(total, &format, out);
}

static void print_total(const struct diff *diff, const struct diff_event *event, const char *label,
			const struct estimate *total, struct buf *out)
{
	text__add_safely(out, event->name);
	buf__printf(out, "%s: ", label);
	diff__format_total(diff, event, total, out);
	buf__add_char(out, '\n');
}

void diff__describe_basis(const struct diff *diff, struct buf *lines)
{
	const struct diff_opts *opts = diff->opts;

	buf__printf(lines, "%s %s each %s; ", opts->children ? "Inclusive" : "Self",
		    opts->shares ? "share of" : "cost for", opts->work ? "unit of work" : "run");
	boots__describe(&diff->boots, lines);
	if (diff->nr_runs == NR_SIDES)
		buf__add_text(lines, "Intervals allow for sampling alone; more runs would show how "
				     "runs differ\n");
}

static void print_heading(const struct diff *diff, int format, struct buf *out)
{
	const struct diff_opts *opts = diff->opts;
	bool is_filtered = !filter__is_empty(session__filter(diff->profile.session));
	struct buf lines __cleanup(buf__exit) = {};

	diff__describe_basis(diff, &lines);
	vec__for_each(event, &diff->events) {
		bool has_idle = event->idle.mean[BEFORE] || event->idle.mean[AFTER];

		/* The share of everything cannot change. */
		if (event->is_compared && (!opts->shares || is_filtered || has_idle))
			print_total(diff, event, has_idle ? ", busy" : "", &event->busy, &lines);
		if (has_idle)
			print_total(diff, event, ", idle", &event->idle, &lines);
	}
	format_heading(buf__text(&lines), format, out);
}

/* Appends the text of key @index. The binary tells a function from another of the same name. */
static void format_key(const struct diff *diff, const struct diff_row *row, u32 index,
		       bool is_human_readable, struct buf *out)
{
	const struct cell *cell = row->cells[index];
	size_t size = strnlen(cell->text, is_human_readable ? MAX_NAME_SIZE : SIZE_MAX / 2);

	while (size && (cell->text[size] & 0xc0) == 0x80)
		size--;
	if (cell->mode && is_human_readable)
		buf__printf(out, "[%c] ", cell->mode);
	buf__printf(out, "%.*s%s", (int)size, cell->text, cell->text[size] ? "..." : "");
	if (row->binary && (int)index == sort_keys__find(&diff->keys, "sym"))
		buf__printf(out, *row->binary == '[' ? " %s" : " [%s]", row->binary);
}

static void add_row(const struct diff *diff, const struct diff_row *row, struct table *table,
		    struct buf *text)
{
	struct cost_format format = diff__get_cost_format(diff, row->event);
	bool is_aligned = table->format == TABLE_ALIGNED;

	if (diff->shows_event)
		table__text(table, row->event->name);
	for (u32 i = 0; i < row->nr_cells; i++) {
		if (!row->cells[i]->text || (!is_aligned && row->cells[i]->kind != CELL_TEXT)) {
			table__cell(table, row->cells[i]);
			continue;
		}
		text->size = 0;
		format_key(diff, row, i, is_aligned, text);
		table__text(table, buf__text(text));
	}
	estimate__add_cells(&row->estimate, row->verdict, &format, table);
}

void format_cell(const struct cell *cell, struct buf *out)
{
	if (cell->text || cell->kind == CELL_ABSENT)
		buf__add_text(out, cell->text ?: "-");
	else
		buf__printf(out, cell->kind == CELL_ADDRESS ? "0x%" PRIx64 : "%" PRId64,
			    cell->number);
}

/* All keys share one column. */
static void add_commit_row(const struct diff *diff, const struct diff_row *row,
			   struct commit_table *table, struct buf *text)
{
	struct cost_format format = diff__get_cost_format(diff, row->event);

	text->size = 0;
	buf__add_text(text, diff->shows_event ? row->event->name : "");
	for (u32 i = 0; i < row->nr_cells; i++) {
		buf__add_text(text, text->size ? " " : "");
		if (row->cells[i]->text)
			format_key(diff, row, i, true, text);
		else
			format_cell(row->cells[i], text);
	}
	commit_table__add_row(table, buf__text(text), &row->estimate, row->verdict, &format);
}

static bool is_below_percent_limit(const struct diff_row *row, double percent)
{
	for (enum side side = BEFORE; side < NR_SIDES; side++)
		if (100 * row->estimate.mean[side] >
		    percent * (row->event->busy.mean[side] + row->event->idle.mean[side]))
			return false;
	return percent && !change__is_significant(row->verdict);
}

static void print_commit_table(const struct diff *diff, struct buf *out, double percent_limit)
{
	struct buf text __cleanup(buf__exit) = {};
	struct commit_table table = {};

	vec__for_each(row, &diff->rows)
		if (!is_below_percent_limit(*row, percent_limit))
			add_commit_row(diff, *row, &table, &text);
	text.size = 0;
	buf__add_text(&text, diff->shows_event ? "event" : "");
	for (u32 i = 0; i < diff->nr_keys; i++)
		buf__printf(&text, "%s%s", text.size ? " " : "", diff->keys.at[i].name);
	commit_table__write(&table, buf__text(&text), out);
}

static int print_table(const struct diff *diff, struct output *output, enum table_format format,
		       double percent_limit)
{
	struct buf text __cleanup(buf__exit) = {};
	size_t nr_below_limit = 0;
	struct table table;
	int err;

	table__begin(&table, output, format);
	if (diff->shows_event)
		table__add_column(&table, "event", COLUMN_LEFT);
	for (u32 i = 0; i < diff->nr_keys; i++)
		table__add_column(&table, diff->keys.at[i].name, COLUMN_LEFT);
	table__add_columns(&table, ESTIMATE_COLUMNS);
	vec__for_each(row, &diff->rows) {
		if (is_below_percent_limit(*row, percent_limit))
			nr_below_limit++;
		else
			add_row(diff, *row, &table, &text);
	}
	err = table__end(&table);
	if (format == TABLE_ALIGNED && nr_below_limit)
		buf__printf(&output->buf,
			    "\n# %zu more row%s small (up to %g%%), with no clear change; "
			    "--percent-limit 0 shows all\n",
			    nr_below_limit, nr_below_limit > 1 ? "s are" : " is", percent_limit);
	return err;
}

int diff__print(const struct diff *diff, struct output *output, int format, double percent_limit)
{
	if (format__is_human_readable(format))
		print_heading(diff, format, &output->buf);
	if (format != FORMAT_COMMIT)
		return print_table(diff, output, format, percent_limit);
	print_commit_table(diff, &output->buf, percent_limit);
	return output->err;
}
