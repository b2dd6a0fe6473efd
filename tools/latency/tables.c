// SPDX-License-Identifier: GPL-2.0-only
/* The summary, the histogram and the longest calls. */
#include "tools/latency/latency.h"
#include "util/base/duration.h"
#include "util/base/text.h"

#define BAR_WIDTH 40
/* A glob may match hundreds of functions, and the first rows have most of the time. */
#define MAX_SUMMARY_HISTOGRAMS 4

void format_duration(struct buf *out, double ns)
{
	const char *unit = duration__scale(&ns);

	buf__printf(out, "%.*f %s", strcmp(unit, "ns") ? 2 : 0, ns, unit);
}

static bool is_aligned(const struct latency *latency)
{
	return latency->opts->format == TABLE_ALIGNED;
}

void latency__begin_table(const struct latency *latency, struct table *table, struct output *output,
			  const char *columns)
{
	table__begin(table, output, latency->opts->format);
	table__add_columns(table, columns);
}

void latency__add_stack(const struct latency *latency, struct table *table,
			const struct stack *stack, u32 depth)
{
	enum frame_detail detail =
		session__opts(latency->session)->symbol.inlines ? DETAIL_INLINES : DETAIL_SYMBOL;
	struct buf text __cleanup(buf__exit) = {};

	for (u32 i = stack ? depth : 0; i--;)
		for (u32 level = frame__count_levels(stack->frames[i], detail); level--;)
			buf__printf(&text, "%s%s", text.size ? ";" : "",
				    frame__get_level(stack->frames[i], detail, level).function ?:
					    "[unknown]");
	table__text(table, text.size ? buf__text(&text) : NULL);
}

static size_t count_shown_rows(const struct latency *latency)
{
	return min(latency->rows.nr, latency->opts->top ?: SIZE_MAX);
}

static void print_summary_row(struct table *table, struct latency_row *row, bool shows_unpaired)
{
	table__text(table, row->name);
	table__u64(table, row->count);
	table__duration(table, row->times.total_ns);
	table__duration_or_absent(table, row->sum_ns / (row->count ?: 1), row->count);
	table__percentiles(table, &row->quantiles);
	for (size_t i = 0; i < ARRAY_SIZE(row->times.state_ns); i++)
		table__duration_or_absent(table, row->times.state_ns[i], row->has_states);
	if (!shows_unpaired)
		return;
	table__u64(table, row->nr_recursive);
	table__u64(table, row->nr_no_end);
	table__u64(table, row->nr_no_start);
	table__u64(table, row->nr_lost);
}

/* Adds a row for each bucket from the first that has a call to the last. */
static void print_buckets(struct table *table, const struct latency_row *row, bool is_drawn)
{
	size_t first = 0, end = NR_BUCKETS;
	u64 largest = 0;

	while (first < end && !row->buckets[first])
		first++;
	while (end > first && !row->buckets[end - 1])
		end--;
	for (size_t i = first; i < end; i++)
		largest = max(largest, row->buckets[i]);
	for (size_t i = first; i < end; i++) {
		char bar[BAR_WIDTH + 1] = {};

		if (!is_drawn)
			table__text(table, row->name);
		table__duration(table, get_bucket_start(i));
		table__duration_or_absent(table, get_bucket_start(i + 1), i + 1 < NR_BUCKETS);
		table__u64(table, row->buckets[i]);
		if (is_drawn)
			table__text(table,
				    memset(bar, '#',
					   (row->buckets[i] * BAR_WIDTH + largest - 1) / largest));
	}
}

static int draw_histograms(struct latency *latency, struct output *output, size_t nr_rows,
			   bool follows_table)
{
	struct table table;
	int err = 0;

	for (size_t i = 0; i < nr_rows && latency->rows.at[i]->count && !err; i++) {
		buf__add_text(&output->buf, i || follows_table ? "\n# " : "# ");
		text__add_safely(&output->buf, latency->rows.at[i]->name);
		buf__add_char(&output->buf, '\n');
		latency__begin_table(latency, &table, output,
				     "from:ns below:ns count <distribution");
		print_buckets(&table, latency->rows.at[i], true);
		err = table__end(&table);
	}
	return err;
}

int latency__print_histogram(struct latency *latency, struct output *output)
{
	struct table table;

	if (is_aligned(latency))
		return draw_histograms(latency, output, count_shown_rows(latency), false);
	latency__begin_table(latency, &table, output, "<span from:ns below:ns count");
	for (size_t i = 0; i < count_shown_rows(latency); i++)
		print_buckets(&table, latency->rows.at[i], false);
	return table__end(&table);
}

int latency__print_summary(struct latency *latency, struct output *output)
{
	size_t nr_rows = count_shown_rows(latency);
	bool shows_unpaired = !is_aligned(latency);
	struct table table;
	int err;

	vec__for_each(row, &latency->rows)
		shows_unpaired |= (*row)->nr_recursive || (*row)->nr_no_end ||
				  (*row)->nr_no_start || (*row)->nr_lost;
	latency__begin_table(latency, &table, output,
			     "<span count total:ns mean:ns p50:ns p90:ns p99:ns max:ns running:ns "
			     "runnable:ns blocked:ns");
	if (shows_unpaired)
		table__add_columns(&table, "recursive no_end no_start lost");
	for (size_t i = 0; i < nr_rows; i++)
		print_summary_row(&table, latency->rows.at[i], shows_unpaired);
	err = table__end(&table);
	if (err || !is_aligned(latency))
		return err;
	return draw_histograms(latency, output, min(nr_rows, MAX_SUMMARY_HISTOGRAMS), true);
}

int latency__print_longest(struct latency *latency, struct output *output)
{
	struct table table;

	latency__begin_table(
		latency, &table, output,
		"<span duration:ns start:ns tid <comm running:ns runnable:ns blocked:ns "
		"<fields <stack");
	vec__for_each(entry, &latency->longest) {
		const struct span *call = &entry->span;
		const struct stack *stack = call->stack;

		table__text(&table, entry->row->name);
		table__duration(&table, call->end - call->start);
		table__timestamp(&table, call->start);
		table__u64(&table, call->runtime ? call->runtime->tid : 0);
		table__text(&table, call->thread ? call->thread->comm : call->comm);
		for (size_t i = 0; i < ARRAY_SIZE(call->call.state_ns); i++)
			table__duration_or_absent(&table, call->call.state_ns[i],
						  latency__has_call_states(latency, call));
		table__text(&table, call->call.fields);
		latency__add_stack(latency, &table, stack, stack && stack->nr > 1 ? stack->nr : 0);
	}
	return table__end(&table);
}
