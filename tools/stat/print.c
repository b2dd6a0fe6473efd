// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/print.h"

#include "tools/stat/perf-formats.h"
#include "tools/stat/table.h"

/* As in perf. */
#define INTERVALS_PER_HEADER 26

const char *aggregation__get_name(enum aggregation aggregation)
{
	static const char *const names[NR_AGGREGATIONS] = {
		[AGGREGATE_BY_CPU] = "cpu",	  [AGGREGATE_BY_SOCKET] = "socket",
		[AGGREGATE_BY_DIE] = "die",	  [AGGREGATE_BY_CORE] = "core",
		[AGGREGATE_BY_THREAD] = "thread", [AGGREGATE_BY_NODE] = "node",
	};

	return names[aggregation];
}

static bool is_text(const struct stat_print_opts *opts)
{
	return opts->format == TABLE_ALIGNED && !opts->separator && !opts->json_lines;
}

void stat_printer__begin(struct stat_printer *printer, const struct stat_set *set, bool has_repeats)
{
	printer->has_repeats = has_repeats;
	stat_metrics__init(&printer->metrics, set);
	vec__for_each(event, &set->events) {
		printer->unit_width = max(printer->unit_width, (int)strnlen(event->unit, 64));
		printer->has_cgroups |= !!event->cgroup;
	}
	/* Formats for programs keep the decimal point in every locale. */
	if (is_text(&printer->opts) && printer->opts.groups_digits)
		printer->locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
}

static void format_location(const struct stat_result *result, const s32 *ids, struct buf *out)
{
	enum aggregation aggregation = result->opts.aggregation;

	if (aggregation == AGGREGATE_BY_THREAD) {
		const struct stat_thread *thread = &result->set->threads.at[ids[0]];

		buf__printf(out, "%s-%d", thread->comm, thread->tid);
	} else if (aggregation == AGGREGATE_BY_CPU) {
		buf__printf(out, "%d", ids[0]);
	} else if (aggregation != AGGREGATE_ALL) {
		buf__printf(out, "%c%d", aggregation == AGGREGATE_BY_NODE ? 'N' : 'S', ids[0]);
	}
	if (aggregation == AGGREGATE_BY_DIE || aggregation == AGGREGATE_BY_CORE)
		buf__printf(out, "-D%d", ids[1]);
	if (aggregation == AGGREGATE_BY_CORE)
		buf__printf(out, "-C%d", ids[2]);
}

static struct stat_line make_line(struct stat_printer *printer, const struct stat_result *result,
				  const struct stat_row *row, const u64 *time_ns)
{
	const struct stat_event *event = stat_result__get_event(result, row);
	double error = stat_result__get_error(result, &row->count);
	bool is_counted = stat_row__is_counted(row);

	printer->name.size = printer->location.size = 0;
	stat_result__format_name(result, row, &printer->name);
	format_location(result, row->key.ids, &printer->location);
	return (struct stat_line){
		.result = result,
		.row = row,
		.event = event,
		.name = buf__text(&printer->name),
		.location = buf__text(&printer->location),
		.problem = is_counted	      ? NULL :
			   event->counters.nr ? "not counted" :
						"not supported",
		.time_ns = time_ns,
		.error_percent = is_counted && error ? 100 * error / row->count.mean : 0,
		.running_percent =
			row->running < row->enabled ? 100 * row->running / row->enabled : 100,
		.metric = stat_metrics__compute(&printer->metrics, result, row),
	};
}

static void print_rows(struct stat_printer *printer, const struct stat_result *result,
		       const u64 *time_ns)
{
	vec__for_each(row, &result->rows) {
		struct stat_line line = make_line(printer, result, *row, time_ns);

		if (printer->opts.hides_zeros && !(*row)->count.mean && !(*row)->is_unknown)
			continue;
		if (printer->opts.format != TABLE_ALIGNED)
			stat_table__add_line(printer, &line);
		else if (printer->opts.json_lines)
			perf_format__print_json(printer, &line);
		else if (printer->opts.separator)
			perf_format__print_csv(printer, &line);
		else
			perf_format__print_text(printer, &line);
	}
}

static int print_result(struct stat_printer *printer, const struct stat_result *result,
			const u64 *time_ns, const struct cpu_times *times)
{
	bool has_frame = is_text(&printer->opts);
	locale_t previous;

	if (printer->opts.is_quiet)
		return 0;
	previous = uselocale(printer->locale);
	if (has_frame && !time_ns)
		perf_format__print_title(printer, result);
	else if (has_frame && printer->nr_intervals++ % INTERVALS_PER_HEADER == 0)
		perf_format__print_interval_header(printer, result->opts.aggregation);
	print_rows(printer, result, time_ns);
	if (has_frame && !time_ns)
		perf_format__print_footer(printer, result, times);
	if (printer->opts.format != TABLE_ALIGNED && !time_ns)
		stat_table__add_elapsed_time(printer, result);
	uselocale(previous);
	return output__flush(printer->output);
}

int stat_printer__print_interval(struct stat_printer *printer, const struct stat_result *result,
				 u64 time_ns)
{
	return print_result(printer, result, &time_ns, NULL);
}

int stat_printer__print_summary(struct stat_printer *printer, const struct stat_result *result,
				const struct cpu_times *times)
{
	return print_result(printer, result, NULL, times);
}

void stat_printer__end(struct stat_printer *printer)
{
	if (printer->table.output)
		table__end(&printer->table);
	if (printer->locale)
		freelocale(printer->locale);
	stat_metrics__exit(&printer->metrics);
	buf__exit(&printer->name);
	buf__exit(&printer->location);
}
