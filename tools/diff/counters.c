// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/counters.h"

#include <math.h>

#include "tools/diff/commit-table.h"
#include "tools/diff/gate.h"
#include "tools/stat/table.h"

/* A count that is sometimes N and sometimes N + 1 has at most this standard deviation. */
#define LEAST_DEVIATION 0.5

struct counter_row {
	const char *name;
	struct cost_format format;
	double resolution;	 /* the value of one event */
	VEC(double) values;	 /* by run; NAN if it was not counted */
	struct run_cost *series; /* by unit; NULL unless every run has a value */
	struct estimate estimate;
	enum change verdict;
};

void counter_diff__init(struct counter_diff *diff, struct diag *diag)
{
	*diff = (struct counter_diff){ .rows = HASH_OF(struct counter_row), .diag = diag };
}

static const char *intern_string(struct counter_diff *diff, const char *text)
{
	return text ? hash__intern_text(&diff->strings, text, strlen(text)) : NULL;
}

/* @evsel is NULL for the elapsed time. */
static bool is_selected(struct counter_diff *diff, const struct evsel *evsel, const char *name)
{
	bool is_found = false;

	if (!diff->selection || !diff->selection->nr)
		return true;
	vec__extend(&diff->is_matched, diff->selection->nr);
	for (size_t i = 0; i < diff->selection->nr; i++) {
		const char *requested = diff->selection->at[i];

		if (!strcmp(name, requested) || (evsel && evsel__is_named(evsel, requested)))
			is_found = diff->is_matched.at[i] = true;
	}
	return is_found;
}

/* Returns the row that takes the latest run's value. A repeated @name gets a number. */
static struct counter_row *add_value(struct counter_diff *diff, struct buf *name, double value)
{
	size_t size = name->size;
	struct counter_row *row;

	for (u32 number = 2;; number++) {
		row = hash__intern(&diff->rows, name->data, name->size, NULL);
		if (row->values.nr < diff->runs.nr)
			break;
		name->size = size;
		buf__printf(name, "#%u", number);
	}
	row->name = hash__key(&diff->rows, row);
	while (row->values.nr < diff->runs.nr)
		vec__push(&row->values, NAN);
	vec__last(&row->values) = value;
	return row;
}

static void add_counter(struct counter_diff *diff, const struct stat_result *result,
			const struct stat_row *from, struct buf *name)
{
	const struct stat_event *event = stat_result__get_event(result, from);
	bool is_time = stat_event__is_time(event);
	bool is_counted = event->counters.nr && !from->is_unknown;
	double scale = is_time ? 1 : event->scale;
	struct counter_row *row;

	name->size = 0;
	if (event->evsel->common_name &&
	    evsel__get_canonical_name(event->evsel) != event->evsel->name)
		buf__add_text(name, event->evsel->common_name);
	else
		stat_result__format_name(result, from, name);
	if (!is_selected(diff, event->evsel, buf__text(name)))
		return;
	if (event->cgroup)
		buf__printf(name, " [%s]", event->cgroup);
	/* A thread that did not run has a count of 0, but a run of no length has none. */
	row = add_value(diff, name,
			is_counted && result->elapsed.mean ? from->count.mean * scale : NAN);
	row->resolution = scale;
	row->format = (struct cost_format){
		.is_time = is_time,
		.decimals = floor(scale) != scale ? 6 : 0,
		.unit = is_time || !*event->unit ? NULL : intern_string(diff, event->unit),
	};
}

void counter_diff__add_run(struct counter_diff *diff, const struct stat_result *result,
			   const struct run_origin *origin)
{
	struct buf name __cleanup(buf__exit) = {};

	vec__push(&diff->runs,
		  (struct run_origin){ origin->side, intern_string(diff, origin->boot_id),
				       intern_string(diff, origin->release), origin->work });
	if (is_selected(diff, NULL, ELAPSED_NAME)) {
		struct counter_row *row;

		buf__add_text(&name, ELAPSED_NAME);
		row = add_value(diff, &name, result->elapsed.mean ?: NAN);
		row->format.is_time = true;
		row->resolution = 1;
	}
	vec__for_each(row, &result->rows)
		add_counter(diff, result, *row, &name);
}

static u32 count_units(const struct counter_diff *diff)
{
	return diff->boots.nr_units[BEFORE] + diff->boots.nr_units[AFTER];
}

static bool has_work(const struct counter_diff *diff)
{
	vec__for_each(run, &diff->runs)
		if (run->work != 1)
			return true;
	return false;
}

/* A mean of only the runs that have a value would be one of other work. */
static void make_series(const struct counter_diff *diff, struct counter_row *row)
{
	size_t nr_counted = 0;

	vec__for_each(value, &row->values)
		nr_counted += !isnan(*value);
	if (nr_counted && nr_counted < diff->runs.nr)
		diag__warn(diff->diag, "cannot compare '%s', which %zu of %zu runs did not count",
			   row->name, diff->runs.nr - nr_counted, diff->runs.nr);
	if (nr_counted < diff->runs.nr)
		return;
	row->series = mem__zalloc(count_units(diff), sizeof(*row->series));
	for (u32 run = 0; run < diff->runs.nr; run++) {
		double scale = boots__get_weight(&diff->boots, run) / diff->runs.at[run].work;
		struct run_cost cost = { scale * row->values.at[run],
					 pow(scale * row->resolution * LEAST_DEVIATION, 2) };

		boots__add_cost(&diff->boots, run, cost, row->series);
	}
}

/* The risk is divided among the rows that vary, since no other can raise an alarm. */
static void classify_rows(struct counter_diff *diff)
{
	struct noise noise = { { diff->boots.nr_units[BEFORE], diff->boots.nr_units[AFTER] } };
	struct counter_row *row;
	u32 nr_varying = 0;

	hash__for_each(row, &diff->rows) {
		make_series(diff, row);
		nr_varying += row->series && !series__is_constant(row->series, count_units(diff));
	}
	noise__prepare_for_one(&noise, NOISE_RISK_OF_COUNTERS / max(nr_varying, 1));
	hash__for_each(row, &diff->rows) {
		const double *mean = row->estimate.mean;

		row->estimate = row->series ? noise__estimate_counts(&noise, row->series) :
					      (struct estimate){ { NAN, NAN }, NAN, NAN };
		row->verdict = row->series ? estimate__classify(&row->estimate) : CHANGE_UNCOUNTED;
		if (has_work(diff))
			row->format.decimals = 9;
		else if (!row->format.is_time && !row->format.decimals &&
			 fabs(remainder(mean[BEFORE], 1)) + fabs(remainder(mean[AFTER], 1)) > 0.005)
			row->format.decimals = 2;
	}
	noise__exit(&noise);
}

static void print_heading(const struct counter_diff *diff, int format, struct buf *out)
{
	struct buf lines __cleanup(buf__exit) = {};

	buf__printf(&lines, "Mean for each %s; ", has_work(diff) ? "unit of work" : "run");
	if (diff->is_interleaved)
		buf__printf(&lines, "%u runs before and %u after, in turn, in 1 boot\n",
			    diff->boots.nr_runs[BEFORE], diff->boots.nr_runs[AFTER]);
	else
		boots__describe(&diff->boots, &lines);
	if (diff->runs.nr == NR_SIDES)
		buf__add_text(&lines,
			      "One run a side gives no interval; 'stat record -r' makes more\n");
	else if (format == FORMAT_COMMIT)
		buf__add_text(&lines,
			      "Low and high bound all changes together, with 95% confidence\n");
	format_heading(buf__text(&lines), format, out);
}

static int print_rows(const struct counter_diff *diff, struct output *output, int format)
{
	struct commit_table commit_table = {};
	struct counter_row *row;
	struct table table;

	if (format == FORMAT_COMMIT) {
		hash__for_each(row, &diff->rows)
			if (row->series)
				commit_table__add_row(&commit_table, row->name, &row->estimate,
						      row->verdict, &row->format);
		commit_table__write(&commit_table, "event", &output->buf);
		return 0;
	}
	table__begin(&table, output, format);
	table__add_columns(&table, "<event " ESTIMATE_COLUMNS);
	hash__for_each(row, &diff->rows) {
		table__text(&table, row->name);
		estimate__add_cells(&row->estimate, row->verdict, &row->format, &table);
	}
	return table__end(&table);
}

static bool is_gated(const struct counter_diff *diff, const struct counter_row *row)
{
	if ((diff->selection && diff->selection->nr) || hash__nr(&diff->rows) == 1)
		return true;
	return diff->gates_counters == (strcmp(row->name, ELAPSED_NAME) != 0);
}

static enum gate check_regression(const struct counter_diff *diff, double limit)
{
	enum gate worst = GATE_PASSED;
	struct counter_row *row;

	hash__for_each(row, &diff->rows) {
		enum gate gate = GATE_INCONCLUSIVE;

		if (!is_gated(diff, row))
			continue;
		if (row->series)
			gate = estimate__check_regression(&row->estimate, row->name, &row->format,
							  limit, diff->diag);
		else
			diag__warn(diff->diag, "cannot tell: '%s' was not counted", row->name);
		worst = max(worst, gate);
	}
	if (worst == GATE_INCONCLUSIVE)
		diag__hint(diff->diag,
			   "add runs, raise the limit, or choose what is judged with -e");
	return worst;
}

int counter_diff__conclude(struct counter_diff *diff, struct output *output, int format,
			   double limit)
{
	int err;

	for (size_t i = 0; i < diff->is_matched.nr; i++)
		if (!diff->is_matched.at[i])
			return diag__error(diff->diag, -ENOENT, "no run has the event '%s'",
					   diff->selection->at[i]);
	boots__init(&diff->boots, diff->runs.at, diff->runs.nr);
	classify_rows(diff);
	if (format__is_human_readable(format))
		print_heading(diff, format, &output->buf);
	if (!format__is_human_readable(format) || !isnan(limit))
		boots__warn(&diff->boots, diff->diag);
	err = print_rows(diff, output, format);
	if (err || isnan(limit))
		return err;
	return output__flush(output) ?: gate__get_status(check_regression(diff, limit));
}

void counter_diff__exit(struct counter_diff *diff)
{
	struct counter_row *row;

	hash__for_each(row, &diff->rows) {
		vec__exit(&row->values);
		free(row->series);
	}
	hash__exit(&diff->rows);
	hash__exit(&diff->strings);
	vec__exit(&diff->runs);
	vec__exit(&diff->is_matched);
	boots__exit(&diff->boots);
}
