// SPDX-License-Identifier: GPL-2.0-only
/* The tables and the browser of perfx c2c report. Only the lines that are shown get names. */
#include "tools/memory/lines.h"
#include "tools/memory/table-browser.h"
#include "util/base/text.h"
#include "util/datatype/access.h"
#include "util/symbol/data-symbol.h"

#define MAX_LISTED_MEMBERS 4

struct line_printer {
	const struct cache_lines *lines;
	struct table table;
	struct access_columns columns;
	struct buf text;
};

static void begin_table(struct line_printer *printer, const char *first_titles,
			const char *const *names, struct output *output, enum table_format format)
{
	table__begin(&printer->table, output, format);
	table__add_columns(&printer->table, first_titles);
	printer->columns.nr = 0;
	for (; *names; names++)
		access_columns__add(&printer->columns, *names, NULL);
	access_columns__add_titles(&printer->columns, &printer->table);
}

static int end_table(struct line_printer *printer)
{
	buf__exit(&printer->text);
	return table__end(&printer->table);
}

/* Adds the text that has gathered as a cell, which is absent if there is none. */
static void flush_text(struct line_printer *printer)
{
	table__text(&printer->table, printer->text.size ? buf__text(&printer->text) : NULL);
	printer->text.size = 0;
}

static void add_nodes(struct line_printer *printer, const struct access_sums *sums)
{
	const struct env *env = &sums->first.thread->machine->input.env;
	struct small_set nodes __cleanup(small_set__exit) = {};

	small_set__for_each(cpu, &sums->cpus)
		if (*cpu < env->nodes.nr && env->nodes.at[*cpu])
			small_set__add(&nodes, env->nodes.at[*cpu] - 1);
	small_set__for_each(node, &nodes)
		buf__printf(&printer->text, "%s%u", printer->text.size ? "," : "", *node);
	flush_text(printer);
}

static bool is_by_instruction(const struct cache_lines *lines)
{
	return sort_keys__find(&lines->view.keys.keys, "symoff") >= 0;
}

/* Appends "variable.member" from the address, or else "struct name.member" from the instruction. */
static void format_member(const struct cache_lines *lines, const struct hist_row *row,
			  struct buf *out)
{
	const struct first_access *first = &((const struct access_sums *)row->sums)->first;
	struct data_access access = {};
	struct data_symbol data;

	if (maps__find_data_symbol(thread__maps_around(first->thread, first->address),
				   first->address, &data))
		return data_symbol__format(&data, (struct member_access){}, out);
	if (is_by_instruction(lines))
		access = site__find_access(
			row->frame->site,
			evsel__traps_after_access(first->evsel, first->thread->machine));
	if (access.kind != ACCESS_TYPED)
		return;
	data_access__format_type(&access, out);
	type__resolve_access(access.type, &(struct member_access){ access.offset, access.size },
			     out);
}

/* The distinct members of a line, by offset; without any, the name of its mapping. */
static void add_members(struct line_printer *printer, const struct cache_line *line)
{
	const struct first_access *first = &line->sums->first;
	struct hash seen __cleanup(hash__exit) = {};
	struct buf name __cleanup(buf__exit) = {};
	bool is_new;

	for (size_t i = 0; i < line->accesses.nr && hash__nr(&seen) <= MAX_LISTED_MEMBERS; i++) {
		name.size = 0;
		format_member(printer->lines, line->accesses.at[i], &name);
		if (!name.size)
			continue;
		hash__intern(&seen, name.data, name.size, &is_new);
		if (is_new)
			buf__printf(&printer->text, "%s%s", printer->text.size ? "," : "",
				    hash__nr(&seen) > MAX_LISTED_MEMBERS ? "..." :
									   buf__text(&name));
	}
	if (!printer->text.size)
		buf__add_text(
			&printer->text,
			maps__get_region_name(thread__maps_around(first->thread, first->address),
					      first->address));
	flush_text(printer);
}

static const char *get_sharing_name(const struct cache_line *line)
{
	static const char *const names[] = { NULL, "true", "false", "both" };

	return names[line->sharing];
}

static void add_line(struct line_printer *printer, const struct cache_line *line)
{
	const struct cache_lines *lines = printer->lines;
	struct table *table = &printer->table;

	table__u64(table, line - lines->all.at);
	table__address(table, line->address);
	table__u64_or_absent(table, line->sums->first.thread->pid,
			     !address__is_kernel(line->address));
	table__percent(table, (double)cache_lines__get_metric(lines, line->sums->of),
		       (double)cache_lines__get_metric(lines, lines->view.totals));
	access_columns__add_cells(&printer->columns, table, line->sums, lines->view.totals);
	add_nodes(printer, line->sums);
	table__text(table, get_sharing_name(line));
	add_members(printer, line);
}

static int print_lines(const struct cache_lines *lines, struct output *output,
		       enum table_format format)
{
	static const char *const names[] = { "lcl_hitm", "rmt_hitm", "peer", "samples", "loads",
					     "stores",	 "threads",  "cpus", NULL };
	struct line_printer printer = { lines };

	begin_table(&printer, "index cacheline pid share", names, output, format);
	table__add_columns(&printer.table, "<nodes <sharing <members");
	for (size_t i = 0; i < lines->nr_shown; i++)
		add_line(&printer, &lines->all.at[i]);
	return end_table(&printer);
}

static bool shows_source(const struct cache_lines *lines)
{
	return lines->opts->shows_source && is_by_instruction(lines);
}

static void add_access(struct line_printer *printer, const struct cache_line *line,
		       const struct hist_row *row)
{
	const struct cache_lines *lines = printer->lines;
	struct table *table = &printer->table;
	const struct source_line *source;

	table__cell(table, row->cells[OFFSET_KEY]);
	table__percent(table, (double)cache_lines__get_metric(lines, row->sums),
		       (double)cache_lines__get_metric(lines, line->sums->of));
	access_columns__add_cells(&printer->columns, table, row->sums, lines->view.totals);
	add_nodes(printer, row->sums);
	format_member(lines, row, &printer->text);
	flush_text(printer);
	for (size_t i = FIRST_COALESCE_KEY; i < lines->view.keys.keys.nr; i++)
		table__cell(table, row->cells[i]);
	if (!shows_source(lines))
		return;
	source = frame__get_level(row->frame, DETAIL_LINE, 0).line;
	if (source && source->file)
		buf__printf(&printer->text, "%s:%u", text__basename(source->file), source->line);
	flush_text(printer);
}

/* With several lines, each row starts with its line. */
static int print_accesses(const struct cache_lines *lines, const struct cache_line *only,
			  struct output *output, enum table_format format)
{
	static const char *const names[] = { "lcl_hitm", "rmt_hitm", "peer",	 "loads", "stores",
					     "readers",	 "writers",  "mean_lat", "cpus",  NULL };
	const struct cache_line *first = only ?: lines->all.at;
	struct line_printer printer = { lines };

	begin_table(&printer, only ? "offset share" : "index cacheline offset share", names, output,
		    format);
	table__add_columns(&printer.table, "<nodes <member");
	for (size_t i = FIRST_COALESCE_KEY; i < lines->view.keys.keys.nr; i++)
		table__add_column(&printer.table, lines->view.keys.keys.at[i].name, COLUMN_LEFT);
	table__add_columns(&printer.table, shows_source(lines) ? "<srcline" : "");
	for (size_t i = 0; i < (only ? 1 : lines->nr_shown); i++) {
		vec__for_each(row, &first[i].accesses) {
			if (!only) {
				table__u64(&printer.table, i);
				table__address(&printer.table, first[i].address);
			}
			add_access(&printer, &first[i], *row);
		}
	}
	return end_table(&printer);
}

static int print_totals(const struct cache_lines *lines, struct output *output,
			enum table_format format)
{
	static const char *const names[] = { "samples",	 "loads",    "stores", "locked",
					     "lcl_hitm", "rmt_hitm", "peer",   NULL };
	struct line_printer printer = { lines };
	struct access_sums totals = {};

	memcpy(totals.of, lines->view.totals, sizeof(totals.of));
	begin_table(&printer, "lines", names, output, format);
	table__u64(&printer.table, lines->nr_shared);
	access_columns__add_cells(&printer.columns, &printer.table, &totals, totals.of);
	return end_table(&printer);
}

static void format_title(const struct cache_lines *lines, const struct cache_line *line,
			 struct buf *out)
{
	static const char *const suffixes[] = { "", ": true sharing", ": false sharing",
						": true and false sharing" };

	buf__printf(out, "Line %td at %#" PRIx64 "%s", line - lines->all.at, line->address,
		    suffixes[line->sharing]);
}

static int print_all(const struct cache_lines *lines, struct output *output)
{
	int err = print_totals(lines, output, TABLE_ALIGNED);

	buf__add_char(&output->buf, '\n');
	err = err ?: print_lines(lines, output, TABLE_ALIGNED);
	for (size_t i = 0; !err && i < lines->nr_shown; i++) {
		buf__add_text(&output->buf, "\n# ");
		format_title(lines, &lines->all.at[i], &output->buf);
		buf__add_char(&output->buf, '\n');
		err = print_accesses(lines, &lines->all.at[i], output, TABLE_ALIGNED);
	}
	return err;
}

int cache_lines__print(const struct cache_lines *lines, enum c2c_table which, struct output *output,
		       enum table_format format)
{
	if (which == TABLE_OF_TOTALS)
		return print_totals(lines, output, format);
	if (which == TABLE_OF_ACCESSES)
		return print_accesses(lines, NULL, output, format);
	if (which == TABLE_OF_LINES || format != TABLE_ALIGNED)
		return print_lines(lines, output, format);
	return print_all(lines, output);
}

/* Returns the key that ended it. */
static int browse_line(const struct cache_lines *lines, const struct cache_line *line,
		       struct screen *screen)
{
	struct table_browser browser __cleanup(table_browser__exit) = {};
	struct buf title __cleanup(buf__exit) = {};
	int key;

	format_title(lines, line, &title);
	browser.view.title = buf__text(&title);
	browser.view.footer = "/ search   n next   Esc back   q quit";
	print_accesses(lines, line, table_browser__begin(&browser), TABLE_ALIGNED);
	while (!key_leaves(key = table_browser__run(&browser, screen)))
		;
	return key;
}

bool cache_lines__browse(const struct cache_lines *lines)
{
	struct table_browser browser __cleanup(table_browser__exit) = {};
	struct buf title __cleanup(buf__exit) = {};
	struct screen screen;
	int key;

	if (!lines->nr_shown || !screen__open(&screen))
		return false;
	buf__printf(&title, "%zu shared cache line%s", lines->nr_shared,
		    text__plural(lines->nr_shared));
	browser.view.title = buf__text(&title);
	browser.view.footer = "Enter offsets and code   / search   n next   q quit";
	print_lines(lines, table_browser__begin(&browser), TABLE_ALIGNED);
	do {
		key = table_browser__run(&browser, &screen);
		if (key == KEY_IS_ENTER || key == 'd')
			key = browse_line(lines, &lines->all.at[browser.view.cursor], &screen);
	} while (key != 'q' && key != KEY_IS_QUIT);
	screen__close(&screen);
	return true;
}
