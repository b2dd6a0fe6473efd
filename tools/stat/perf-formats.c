// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/perf-formats.h"

#include <math.h>

#include "util/base/text.h"

#define COUNT_WIDTH  18
#define NAME_WIDTH   32
#define CGROUP_WIDTH 16
#define METRIC_WIDTH 38
#define COMM_WIDTH   16
#define TID_WIDTH    7

static const int location_widths[NR_AGGREGATIONS] = {
	[AGGREGATE_BY_CPU] = 6,	  [AGGREGATE_BY_SOCKET] = 6, [AGGREGATE_BY_DIE] = 12,
	[AGGREGATE_BY_CORE] = 18, [AGGREGATE_BY_NODE] = 6,
};

/* A negative @width aligns left. */
static void add_padded(struct buf *out, const char *text, int width)
{
	size_t start = out->size;

	text__add_safely(out, text);
	buf__align(out, start, width);
}

static void add_time(struct buf *out, u64 time_ns, int width)
{
	buf__add_u64_padded(out, time_ns / NSEC_PER_SEC, width, ' ');
	buf__add_char(out, '.');
	buf__add_u64_padded(out, time_ns % NSEC_PER_SEC, 9, '0');
}

static double get_value(const struct stat_line *line)
{
	return line->row->count.mean * line->event->scale;
}

static void add_count(struct buf *out, const struct stat_line *line, int width)
{
	size_t start = out->size;

	if (line->problem)
		buf__printf(out, "<%s>", line->problem);
	else
		buf__printf(out, "%'.*f", floor(line->event->scale) == line->event->scale ? 0 : 2,
			    get_value(line));
	buf__align(out, start, width);
}

static double get_running_time(const struct stat_line *line)
{
	return line->row->running / line->result->nr_runs;
}

static void add_text_location(struct buf *out, const struct stat_line *line)
{
	enum aggregation aggregation = line->result->opts.aggregation;

	if (aggregation == AGGREGATE_BY_THREAD) {
		const struct stat_thread *thread =
			&line->result->set->threads.at[line->row->key.ids[0]];

		add_padded(out, thread->comm, COMM_WIDTH);
		buf__printf(out, "-%-*d ", TID_WIDTH, thread->tid);
	} else if (aggregation == AGGREGATE_BY_CPU) {
		buf__printf(out, "CPU%-3s ", line->location);
	} else if (aggregation != AGGREGATE_ALL) {
		buf__printf(out, "%-*s %4u ", location_widths[aggregation], line->location,
			    line->row->nr_cpus);
	}
}

/* The decimal points of all metrics end up in one column or next to it. */
static void add_text_metric(struct buf *out, const struct stat_metric *metric)
{
	size_t start = out->size;

	if (metric->unit && metric->decimals == 2)
		buf__printf(out, " # %7.2f%c %s", metric->value, metric->is_percentage ? '%' : ' ',
			    metric->unit);
	else if (metric->unit)
		buf__printf(out, " # %8.3f %s", metric->value, metric->unit);
	buf__align(out, start, -METRIC_WIDTH);
}

static void add_text_error(struct buf *out, double percent)
{
	if (percent)
		buf__printf(out, "  ( +-%6.2f%% )", percent);
}

void perf_format__print_text(struct stat_printer *printer, const struct stat_line *line)
{
	struct buf *out = &printer->output->buf;

	if (line->time_ns) {
		add_time(out, *line->time_ns, 6);
		buf__add_char(out, ' ');
	}
	add_text_location(out, line);
	add_count(out, line, COUNT_WIDTH);
	buf__add_char(out, ' ');
	add_padded(out, line->event->unit, -printer->unit_width);
	buf__add_char(out, ' ');
	add_padded(out, line->name, -NAME_WIDTH);
	if (printer->has_cgroups) {
		buf__add_char(out, ' ');
		add_padded(out, line->event->cgroup ?: "", -CGROUP_WIDTH);
	}
	add_text_metric(out, &line->metric);
	add_text_error(out, line->error_percent);
	if (line->running_percent < 100)
		buf__printf(out, "  (%.2f%%)", line->running_percent);
	buf__add_char(out, '\n');
}

static void add_csv_field(struct stat_printer *printer, const char *text)
{
	buf__add_text(&printer->output->buf, printer->opts.separator);
	text__add_safely(&printer->output->buf, text);
}

static void add_csv_prefix(struct stat_printer *printer, const struct stat_line *line)
{
	enum aggregation aggregation = line->result->opts.aggregation;
	const char *separator = printer->opts.separator;
	struct buf *out = &printer->output->buf;

	if (printer->opts.has_intervals) {
		if (line->time_ns)
			add_time(out, *line->time_ns, 0);
		else
			buf__add_text(out, "summary");
		buf__add_text(out, separator);
	}
	if (aggregation == AGGREGATE_ALL)
		return;
	buf__add_text(out, aggregation == AGGREGATE_BY_CPU ? "CPU" : "");
	text__add_safely(out, line->location);
	buf__add_text(out, separator);
	if (aggregation__needs_topology(aggregation))
		buf__printf(out, "%u%s", line->row->nr_cpus, separator);
}

void perf_format__print_csv(struct stat_printer *printer, const struct stat_line *line)
{
	const char *separator = printer->opts.separator;
	struct buf *out = &printer->output->buf;

	add_csv_prefix(printer, line);
	add_count(out, line, 0);
	add_csv_field(printer, line->event->unit);
	add_csv_field(printer, line->name);
	if (printer->has_cgroups)
		add_csv_field(printer, line->event->cgroup ?: "");
	if (printer->has_repeats)
		buf__printf(out, "%s%.2f%%", separator, line->error_percent);
	buf__printf(out, "%s%.0f%s%.2f%s", separator, get_running_time(line), separator,
		    line->running_percent, separator);
	if (line->metric.unit)
		buf__printf(out, "%.*f", line->metric.decimals, line->metric.value);
	add_csv_field(printer, line->metric.unit ?: "");
	buf__add_char(out, '\n');
}

static void add_json_member(struct buf *out, const char *key, const char *text)
{
	buf__printf(out, "\"%s\" : \"", key);
	text__escape(out, text, strlen(text), ESCAPE_JSON);
	buf__add_text(out, "\", ");
}

void perf_format__print_json(struct stat_printer *printer, const struct stat_line *line)
{
	enum aggregation aggregation = line->result->opts.aggregation;
	struct buf *out = &printer->output->buf;

	buf__add_char(out, '{');
	if (line->time_ns) {
		buf__add_text(out, "\"interval\" : ");
		add_time(out, *line->time_ns, 0);
		buf__add_text(out, ", ");
	}
	if (aggregation != AGGREGATE_ALL)
		add_json_member(out, aggregation__get_name(aggregation), line->location);
	if (aggregation__needs_topology(aggregation))
		buf__printf(out, "\"aggregate-number\" : %u, ", line->row->nr_cpus);
	if (line->problem)
		buf__printf(out, "\"counter-value\" : \"<%s>\", ", line->problem);
	else
		buf__printf(out, "\"counter-value\" : \"%f\", ", get_value(line));
	add_json_member(out, "unit", line->event->unit);
	add_json_member(out, "event", line->name);
	if (printer->has_cgroups)
		add_json_member(out, "cgroup", line->event->cgroup ?: "");
	if (printer->has_repeats)
		buf__printf(out, "\"variance\" : %.2f, ", line->error_percent);
	buf__printf(out, "\"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, ",
		    get_running_time(line), line->running_percent);
	buf__printf(out, "\"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"}\n",
		    line->metric.unit ? line->metric.value : 0, line->metric.unit ?: "");
}

void perf_format__print_title(struct stat_printer *printer, const struct stat_result *result)
{
	struct buf *out = &printer->output->buf;

	buf__add_text(out, "\n Performance counter stats for ");
	text__add_safely(out, printer->title);
	if (printer->has_repeats)
		buf__printf(out, " (%u run%s)", result->nr_runs, text__plural(result->nr_runs));
	buf__add_text(out, ":\n\n");
}

void perf_format__print_interval_header(struct stat_printer *printer, enum aggregation aggregation)
{
	struct buf *out = &printer->output->buf;

	buf__printf(out, "#%15s", "time");
	if (aggregation == AGGREGATE_BY_THREAD)
		buf__printf(out, " %*s-%-*s", COMM_WIDTH, "comm", TID_WIDTH, "pid");
	else if (aggregation != AGGREGATE_ALL)
		buf__printf(out, " %-*s%s", location_widths[aggregation],
			    aggregation__get_name(aggregation),
			    aggregation == AGGREGATE_BY_CPU ? "" : " cpus");
	buf__printf(out, " %*s %*s events\n", COUNT_WIDTH, "counts", printer->unit_width, "unit");
}

/* The mean gets two more digits than its error leaves certain. */
static void add_mean_time(struct buf *out, const struct stat_result *result)
{
	double mean = result->elapsed.mean / NSEC_PER_SEC;
	double error = stat_result__get_error(result, &result->elapsed) / NSEC_PER_SEC;
	int decimals = (int)fmin(2 + fmax(ceil(-log10(error)), 0), 9);

	buf__printf(out, " %17.*f +- %.*f seconds time elapsed", decimals, mean, decimals, error);
	add_text_error(out, error ? 100 * error / mean : 0);
}

void perf_format__print_footer(struct stat_printer *printer, const struct stat_result *result,
			       const struct cpu_times *times)
{
	struct buf *out = &printer->output->buf;

	if (result->rows.nr)
		buf__add_char(out, '\n');
	if (result->nr_runs > 1)
		add_mean_time(out, result);
	else
		buf__printf(out, " %17.9f seconds time elapsed",
			    result->elapsed.mean / NSEC_PER_SEC);
	if (times)
		buf__printf(out, "\n\n %17.9f seconds user\n %17.9f seconds sys\n",
			    (double)times->user_ns / NSEC_PER_SEC,
			    (double)times->system_ns / NSEC_PER_SEC);
	buf__add_text(out, "\n\n");
}
