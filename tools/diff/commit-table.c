// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/commit-table.h"

#include <stdio.h>

#include "util/base/text.h"

#define LINE_WIDTH 72
#define GAP	   2
/* With these limits, the values of a row fit on a line whatever they are. */
#define MAX_COST_WIDTH	 10
#define MAX_CHANGE_WIDTH 8

struct layout {
	int name_width, gap;
	int widths[COMMIT_NR_VALUES];
};

/* Takes what is in @text if it fits, else prints @number with @fallback. */
static void store_value(char *value, struct buf *text, size_t limit, const char *fallback,
			double number)
{
	const char *formatted = buf__text(text);

	if (text->size <= limit)
		memcpy(value, formatted, text->size + 1);
	else
		snprintf(value, limit + 1, fallback, number);
	text->size = 0;
}

void commit_table__add_row(struct commit_table *table, const char *name,
			   const struct estimate *estimate, enum change verdict,
			   const struct cost_format *format)
{
	const double ratios[] = { estimate__get_ratio(estimate), estimate->low, estimate->high };
	struct commit_row *row = vec__add(&table->rows);
	struct buf text __cleanup(buf__exit) = {};
	struct cost_format bare = *format;

	/* git drops a line that starts with a '#', and takes "---" for the end of the message. */
	buf__add_text(&text, *name == '#' || *name == '-' ? " " : "");
	text__add_safely(&text, name);
	if (format->unit) {
		buf__add_text(&text, " in ");
		text__add_safely(&text, format->unit);
	}
	row->name = mem__strdup(buf__text(&text));
	text.size = 0;
	bare.unit = NULL;
	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		format_cost(&bare, estimate->mean[side], &text);
		store_value(row->values[side], &text, MAX_COST_WIDTH,
			    format->is_time ? "%.0f s" : "%.4e",
			    estimate->mean[side] / (format->is_time ? NSEC_PER_SEC : 1));
	}
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		format_change(ratios[i], &text);
		store_value(row->values[NR_SIDES + i], &text, MAX_CHANGE_WIDTH,
			    ratios[i] < 1e6 ? "%.0fx" : "%.0ex", ratios[i]);
	}
	snprintf(row->values[COMMIT_NR_VALUES - 1], sizeof(*row->values), "%s",
		 change__name(verdict));
}

/* Returns how many bytes of @text go on a line of @width: up to a space, if there is one. */
static size_t find_line_end(const char *text, size_t size, size_t width)
{
	size_t end = width;

	if (size <= width)
		return size;
	while (end && text[end] != ' ')
		end--;
	if (end)
		return end;
	for (end = width; (text[end] & 0xc0) == 0x80;)
		end--;
	return end;
}

/* Further lines are indented, so that none can start with a character that git interprets. */
static void add_wrapped(struct buf *out, const char *text, size_t size)
{
	for (int indent = 0; size; indent = GAP) {
		size_t end = find_line_end(text, size, LINE_WIDTH - indent);

		buf__printf(out, "%*s%.*s\n", indent, "", (int)end, text);
		end += end < size && text[end] == ' ';
		text += end;
		size -= end;
	}
}

/* A name that is too wide for its column gets lines of its own. */
static void write_row(const struct commit_row *row, const struct layout *layout, struct buf *out)
{
	size_t size = strlen(row->name);
	int width = text__width(row->name, size);

	if (width > layout->name_width)
		add_wrapped(out, row->name, size);
	else
		buf__add_text(out, row->name);
	buf__repeat(out, ' ', layout->name_width - (width > layout->name_width ? 0 : width));
	for (int i = 0; i < COMMIT_NR_VALUES - 1; i++)
		buf__printf(out, "%*s", layout->gap + layout->widths[i], row->values[i]);
	buf__printf(out, "%*s%s\n", layout->gap, "", row->values[COMMIT_NR_VALUES - 1]);
}

static struct layout make_layout(const struct commit_table *table, int gap)
{
	struct layout layout = { .gap = gap };
	int free_width = LINE_WIDTH;

	for (int i = 0; i < COMMIT_NR_VALUES; i++) {
		vec__for_each(row, &table->rows)
			layout.widths[i] = max(layout.widths[i], (int)strlen(row->values[i]));
		free_width -= gap + layout.widths[i];
	}
	vec__for_each(row, &table->rows) {
		int width = text__width(row->name, strlen(row->name));

		if (width <= free_width)
			layout.name_width = max(layout.name_width, width);
	}
	return layout;
}

void commit_table__write(struct commit_table *table, const char *name_title, struct buf *out)
{
	struct layout layout, narrow;

	vec__push(&table->rows,
		  (struct commit_row){ mem__strdup(name_title),
				       { "before", "after", "change", "low", "high", "verdict" } });
	layout = make_layout(table, GAP);
	narrow = make_layout(table, 1);
	layout = narrow.name_width > layout.name_width ? narrow : layout;
	write_row(&vec__last(&table->rows), &layout, out);
	vec__for_each(row, &table->rows) {
		if (row != &vec__last(&table->rows))
			write_row(row, &layout, out);
		free(row->name);
	}
	vec__exit(&table->rows);
}

void format_heading(const char *lines, int format, struct buf *out)
{
	for (size_t size; *lines; lines += size + !!lines[size]) {
		size = strcspn(lines, "\n");
		if (format == FORMAT_COMMIT)
			add_wrapped(out, lines, size);
		else
			buf__printf(out, "# %.*s\n", (int)size, lines);
	}
	buf__add_char(out, '\n');
}
