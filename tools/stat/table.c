// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/table.h"

#include <math.h>

static void begin_table(struct stat_printer *printer, enum aggregation aggregation)
{
	struct table *table = &printer->table;

	table__begin(table, printer->output, printer->opts.format);
	if (printer->opts.has_intervals)
		table__add_columns(table, "time_ns");
	if (aggregation != AGGREGATE_ALL)
		table__add_columns(table, aggregation == AGGREGATE_BY_THREAD ?
						  "comm tid" :
						  aggregation__get_name(aggregation));
	if (aggregation__needs_topology(aggregation))
		table__add_columns(table, "cpus");
	table__add_columns(table, printer->has_cgroups ? "event cgroup" : "event");
	table__add_columns(table, "count unit runs error running metric metric_unit status");
}

/* @line->row is NULL for the elapsed time, which belongs to no CPU or thread. */
static void add_location(struct table *table, const struct stat_line *line)
{
	enum aggregation aggregation = line->result->opts.aggregation;
	const struct stat_row *row = line->row;

	if (aggregation == AGGREGATE_BY_THREAD) {
		const struct stat_thread *thread =
			row ? &line->result->set->threads.at[row->key.ids[0]] : NULL;

		table__text(table, thread ? thread->comm : NULL);
		table__u64_or_absent(table, thread ? thread->tid : 0, thread && thread->tid >= 0);
	} else if (aggregation == AGGREGATE_BY_CPU) {
		table__u64_or_absent(table, row ? row->key.ids[0] : 0, row && row->key.ids[0] >= 0);
	} else if (aggregation != AGGREGATE_ALL) {
		table__text(table, line->location);
		table__u64_or_absent(table, row ? row->nr_cpus : 0, row);
	}
}

static void add_keys(struct stat_printer *printer, const struct stat_line *line)
{
	struct table *table = &printer->table;

	if (!table->output)
		begin_table(printer, line->result->opts.aggregation);
	if (printer->opts.has_intervals)
		table__u64_or_absent(table, line->time_ns ? *line->time_ns : 0, line->time_ns);
	add_location(table, line);
	table__text(table, line->name);
	if (printer->has_cgroups)
		table__text(table, line->event ? line->event->cgroup : NULL);
}

static void add_details(struct table *table, const struct stat_line *line)
{
	table__u64(table, line->result->nr_runs);
	table__double(table,
		      line->result->nr_runs > 1 && !line->problem ? line->error_percent : NAN, 2);
	table__double(table, line->row && line->row->enabled ? line->running_percent : NAN, 2);
	table__double(table, line->metric.unit ? line->metric.value : NAN, 3);
	table__text(table, line->metric.unit);
	table__text(table, line->problem ?: "counted");
}

void stat_table__add_line(struct stat_printer *printer, const struct stat_line *line)
{
	const struct stat_event *event = line->event;
	bool is_time = stat_event__is_time(event);
	double scale = is_time ? 1 : event->scale, value = line->row->count.mean * scale;
	bool is_whole = is_time || line->result->nr_runs == 1 || value == floor(value);

	add_keys(printer, line);
	table__double(&printer->table, line->problem ? NAN : value,
		      floor(scale) != scale ? 6 :
		      is_whole		    ? 0 :
					      2);
	table__text(&printer->table, is_time ? "ns" : *event->unit ? event->unit : NULL);
	add_details(&printer->table, line);
}

void stat_table__add_elapsed_time(struct stat_printer *printer, const struct stat_result *result)
{
	double error = stat_result__get_error(result, &result->elapsed);
	const struct stat_line line = {
		.result = result,
		.name = ELAPSED_NAME,
		.error_percent = error ? 100 * error / result->elapsed.mean : 0,
	};

	add_keys(printer, &line);
	table__double(&printer->table, result->elapsed.mean, 0);
	table__text(&printer->table, "ns");
	add_details(&printer->table, &line);
}
