// SPDX-License-Identifier: GPL-2.0-only
/* A report as TSV or JSON: one table, with the rows of one event after those of another. */
#include "tools/report/report.h"

static bool has_several_events(const struct report *report)
{
	size_t nr = 0;

	vec__for_each(hist, &report->hists.tables)
		nr += hist->rows.nr > 0;
	return nr > 1;
}

/* Unless -F chose them: the keys, then the counts, then the shares. */
static struct columns arrange(const struct report *report)
{
	const struct columns *selected = &report->columns;
	struct columns columns = *selected;

	if (report->opts.fields.nr && report->opts.fields.at[0][0] != '+')
		return columns;
	for (enum measure measure = MEASURE_NONE + 1; measure < NR_MEASURES; measure++)
		columns__remove(&columns, measure);
	columns__add_measure(&columns, MEASURE_SAMPLES);
	columns__add_measure(&columns, MEASURE_PERIOD);
	columns__add_measure(&columns, MEASURE_OVERHEAD);
	if (columns__have(selected, MEASURE_CHILDREN)) {
		columns__add_measure(&columns, MEASURE_CHILDREN_SAMPLES);
		columns__add_measure(&columns, MEASURE_CHILDREN_PERIOD);
	}
	for (size_t i = 0; i < selected->nr; i++)
		if (selected->at[i].measure)
			columns__add_measure(&columns, selected->at[i].measure);
	return columns;
}

static void add_row(struct table *table, const struct columns *columns, const struct hist *hist,
		    const struct hist_row *row)
{
	for_each_column(at, columns) {
		u64 value = row_cost__measure(row->costs, at->measure);

		if (!at->measure)
			table__cell(table, row->cells[at->key]);
		else if (measure__is_percent(at->measure))
			table__percent(table, (double)value,
				       (double)columns__get_total(columns, hist->events.at));
		else
			table__u64_or_absent(table, value,
					     hist_event__has_measure(hist->events.at, at->measure));
	}
}

int report__print_table(struct report *report, struct output *output)
{
	struct columns columns = arrange(report);
	bool adds_event = sort_keys__find(&columns.keys, "event") < 0 && has_several_events(report);
	struct table table;

	table__begin(&table, output, report->opts.format);
	if (adds_event)
		table__add_columns(&table, "event");
	for_each_column(at, &columns)
		table__add_column(&table,
				  at->measure ? measure__name(at->measure) :
						columns.keys.at[at->key].name,
				  COLUMN_LEFT);
	vec__for_each(hist, &report->hists.tables) {
		vec__for_each(row, &hist->rows) {
			if (adds_event)
				table__text(&table, hist->events.at->evsel->name);
			add_row(&table, &columns, hist, *row);
		}
	}
	table__end(&table);
	return 0;
}
