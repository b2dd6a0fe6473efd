// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hands the stacks of both sides, and the rows with their intervals, to the page of perfx convert.
 */
#include "tools/diff/page.h"

#include <math.h>

#include "plugins/format/html/page.h"
#include "tools/diff/stacks.h"
#include "tools/diff/table.h"
#include "util/diagnostics/summary.h"

struct diff_page {
	const struct diff *diff;
	struct page page;
	struct hash name_ids; /* the text of a name, to its u32 id */
	struct buf text;
};

static u32 get_event_index(const struct diff *diff, const struct diff_event *event)
{
	return event - diff->events.at;
}

static void add_stacks(const struct diff *diff, struct page *page)
{
	vec__for_each(entry, &diff->profile.entries) {
		const struct diff_event *event = diff__get_event(diff, *entry);

		if ((*entry)->hidden || !event->is_compared)
			continue;
		vec__push(&page->items,
			  (struct perfx_path_item){ (const struct perfx_stack *)(*entry)->stack,
						    PERFX_NO_INDEX });
		vec__push(&page->entries,
			  (struct page_entry){ diff__get_side(diff, *entry),
					       get_event_index(diff, event),
					       .period = diff__get_weight(diff, *entry) });
	}
	diff__add_paths(diff, page->paths, &page->names, page->items.at, page->items.nr);
}

/* A row has only the text of its function. It means the function itself, not an inlined copy. */
static void index_names(struct diff_page *writer)
{
	const struct name_table *names = &writer->page.names;

	for (u32 id = 0; id < names->list.nr; id++) {
		const struct name *name = names->list.at[id];
		bool is_new;
		u32 *known_id = hash__intern(&writer->name_ids, name->text, name->length, &is_new);

		if (is_new || name__is_inlined(names->list.at[*known_id]))
			*known_id = id;
	}
}

/* Writes @writer->text as a member, and empties it. */
static void move_text(struct diff_page *writer, const char *key)
{
	perfx_json__text(&writer->page.json, key, buf__text(&writer->text));
	writer->text.size = 0;
}

static void format_other_keys(const struct diff *diff, const struct diff_row *row, struct buf *out)
{
	int function_index = diff__find_function_key(diff);

	for (int i = 0; i < (int)row->nr_cells; i++) {
		if (i == function_index)
			continue;
		buf__add_text(out, out->size ? ", " : "");
		format_cell(row->cells[i], out);
	}
	if (row->binary)
		buf__printf(out, "%s%s", out->size ? ", " : "", row->binary);
}

/* With no function among the keys, the others stand in for its name. */
static void write_row_name(struct diff_page *writer, const struct diff_row *row)
{
	const char *function = diff__get_function(writer->diff, row);
	const u32 *id = function ? hash__find(&writer->name_ids, function, strlen(function)) : NULL;

	format_other_keys(writer->diff, row, &writer->text);
	perfx_json__u64(&writer->page.json, "nameId",
			id ? *id :
			     name_table__intern(&writer->page.names,
						function ?: buf__text(&writer->text), "",
						NAME_THREAD));
	if (!function)
		writer->text.size = 0;
	move_text(writer, "otherKeys");
}

static void write_row_texts(struct diff_page *writer, const struct diff_row *row)
{
	struct cost_format format = diff__get_cost_format(writer->diff, row->event);
	const struct estimate *estimate = &row->estimate;
	struct buf *text = &writer->text;

	perfx_json__open_object(&writer->page.json, "texts");
	format_cost(&format, estimate->mean[BEFORE], text);
	move_text(writer, "before");
	format_cost(&format, estimate->mean[AFTER], text);
	move_text(writer, "after");
	format_change(estimate__get_ratio(estimate), text);
	move_text(writer, "change");
	estimate__format_interval(estimate, text);
	move_text(writer, "interval");
	perfx_json__close_object(&writer->page.json);
}

static void write_double(struct perfx_json *json, const char *key, double value)
{
	perfx_json__start_value(json, key);
	perfx_buf__printf(json->out, isfinite(value) ? "%.6g" : "null", value);
}

static void write_row(struct diff_page *writer, const struct diff_row *row)
{
	struct perfx_json *json = &writer->page.json;

	perfx_json__open_object(json, NULL);
	perfx_json__u64(json, "event", get_event_index(writer->diff, row->event));
	perfx_json__text(json, "verdict", change__name(row->verdict));
	write_row_name(writer, row);
	write_row_texts(writer, row);
	perfx_json__open_object(json, "values");
	write_double(json, "before", row->estimate.mean[BEFORE]);
	write_double(json, "after", row->estimate.mean[AFTER]);
	write_double(json, "change", estimate__get_ratio(&row->estimate));
	write_double(json, "interval", row->estimate.low);
	perfx_json__close_object(json);
	perfx_json__close_object(json);
}

static void write_comparison(struct diff_page *writer)
{
	const struct diff *diff = writer->diff;
	struct perfx_json *json = &writer->page.json;

	perfx_json__open_object(json, "diff");
	perfx_json__u64(json, "isInclusive", diff__is_inclusive(diff));
	diff__describe_basis(diff, &writer->text);
	if (diff->opts->work || diff->opts->shares)
		buf__printf(&writer->text, "The graph scales every run to %s\n",
			    diff->opts->work ? "the work of the first" : "their mean total");
	move_text(writer, "basis");
	perfx_json__open_array(json, "rows");
	vec__for_each(row, &diff->rows)
		write_row(writer, *row);
	perfx_json__close_array(json);
	perfx_json__close_object(json);
}

static void write_events(struct diff_page *writer)
{
	const struct diff *diff = writer->diff;
	struct perfx_json *json = &writer->page.json;

	perfx_json__u64(json, "mainEvent",
			diff->rows.nr ? get_event_index(diff, diff->rows.at[0]->event) : 0);
	perfx_json__open_array(json, "events");
	vec__for_each(event, &diff->events) {
		perfx_json__open_object(json, NULL);
		perfx_json__text(json, "name", event->name);
		perfx_json__text(json, "unit", diff_event__get_unit(event));
		perfx_json__u64(json, "hasSamples", event->is_compared);
		if (event->is_compared)
			diff__format_total(diff, event, &event->busy, &writer->text);
		if (event->idle.mean[BEFORE] || event->idle.mean[AFTER])
			buf__add_text(&writer->text, ", without idle time");
		move_text(writer, "summary");
		perfx_json__close_object(json);
	}
	perfx_json__close_array(json);
}

static void write_inputs(struct diff_page *writer)
{
	const struct diff *diff = writer->diff;
	struct session *session = diff->profile.session;
	struct perfx_json *json = &writer->page.json;

	diff__format_title(diff, (struct perfx_buf *)&writer->text);
	move_text(writer, "title");
	filter_opts__format(&session__opts(session)->filter, &writer->text);
	move_text(writer, "filters");
	session__format_summary(session, &writer->text);
	move_text(writer, "trust");
	perfx_json__open_array(json, "inputs");
	for (u32 run = 0; run < diff->nr_runs; run++) {
		const struct input *input = &session__machine(session, run)->input;

		perfx_json__open_object(json, NULL);
		perfx_json__text(json, run < diff->opts->nr_before ? "before" : "after",
				 input->name);
		perfx_json__text(json, "kernel", input->env.os_release);
		perfx_json__close_object(json);
	}
	perfx_json__close_array(json);
	perfx_json__open_array(json, "threads");
	perfx_json__close_array(json);
}

int diff__write_page(const struct diff *diff, struct output *output)
{
	struct diff_page writer = { diff, .name_ids = HASH_OF(u32) };

	page__open(&writer.page, (struct perfx_pool *)session__pool(diff->profile.session),
		   (struct perfx_buf *)&output->buf);
	add_stacks(diff, &writer.page);
	index_names(&writer);
	write_inputs(&writer);
	write_events(&writer);
	write_comparison(&writer);
	page__close(&writer.page);
	hash__exit(&writer.name_ids);
	buf__exit(&writer.text);
	return output__drain(output);
}
