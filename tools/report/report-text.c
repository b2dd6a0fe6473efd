// SPDX-License-Identifier: GPL-2.0-only
/* A report as text, in the layout of perf report --stdio. */
#include "tools/report/report.h"

/* Rows are formatted side by side, this many for each worker at a time, and written in order. */
#define ROWS_PER_TASK	 16
#define TASKS_PER_WORKER 16
#define HIERARCHY_INDENT 3

struct printer {
	struct report *report;
	struct output *output;
	const struct hist *hist;
	struct calltree *trees; /* by worker */
	struct buf *texts;	/* by task */
	size_t nr_tasks, first_row;
};

static void format_row(struct printer *printer, const struct columns *columns,
		       const struct hist_row *row, unsigned int worker, struct buf *out)
{
	const struct graph_opts *graph = &printer->report->opts.graph;
	u64 total = columns__get_total(columns, printer->hist->events.at);

	columns__format_row(columns, printer->hist, row, out);
	buf__add_char(out, '\n');
	if (!row->nr_chains || (graph->style != GRAPH_FRACTAL &&
				!graph_opts__shows(graph, row->costs->children.period, total)))
		return;
	calltree__start(&printer->trees[worker], &printer->report->hists);
	call_graph__format(&printer->trees[worker], row, graph, total, out);
}

static void format_some_rows(void *context, size_t task, unsigned int worker)
{
	struct printer *printer = context;
	const struct columns *columns = &printer->report->columns;
	size_t first = printer->first_row + task * ROWS_PER_TASK;
	struct buf text = printer->texts[task]; /* its adjacent ones are other workers' */

	text.size = 0;
	for (size_t i = first; i < min(first + ROWS_PER_TASK, printer->hist->rows.nr); i++) {
		buf__add_text(&text, columns->separator ? "" : "  ");
		format_row(printer, columns, printer->hist->rows.at[i], worker, &text);
	}
	printer->texts[task] = text;
}

static void print_rows(struct printer *printer)
{
	for (printer->first_row = 0;
	     printer->first_row < printer->hist->rows.nr && !printer->output->err;
	     printer->first_row += printer->nr_tasks * ROWS_PER_TASK) {
		pool__for_each(session__pool(printer->report->session), printer->nr_tasks,
			       format_some_rows, printer);
		for (size_t i = 0; i < printer->nr_tasks; i++) {
			buf__add(&printer->output->buf, printer->texts[i].data,
				 printer->texts[i].size);
			output__drain(printer->output);
		}
	}
}

/* The columns of one level: every measure, and one key. */
static struct columns level_columns(const struct columns *all, int key)
{
	struct columns columns = *all;

	columns.nr = 0;
	for (size_t i = 0; i < all->nr; i++)
		if (all->at[i].measure)
			columns.at[columns.nr++] = all->at[i];
	columns.at[columns.nr++] = (struct report_column){ .key = key };
	return columns;
}

static void print_level(struct printer *printer, struct hist_row **rows, size_t nr, int key)
{
	const struct hist *hist = printer->hist;
	struct columns columns = level_columns(&printer->report->columns, key);
	bool is_last = (size_t)key + 1 == columns.keys.nr;
	struct nested_rows sums __cleanup(nested_rows__exit) = {};

	nested_rows__build(&sums, &printer->report->hists, hist, rows, nr, BIT(key));
	columns__sort(&columns, session__pool(printer->report->session), hist, sums.rows.at,
		      sums.rows.nr);
	vec__for_each(sum, &sums.rows) {
		const struct nested_row *branch = hist_row__get_nesting(*sum);

		if (!report__shows_row(printer->report, hist, *sum))
			continue;
		buf__repeat(&printer->output->buf, ' ', 2 + HIERARCHY_INDENT * key);
		format_row(printer, &columns, is_last ? *branch->members : *sum, 0,
			   &printer->output->buf);
		output__drain(printer->output);
		if (!is_last)
			print_level(printer, branch->members, branch->nr_members, key + 1);
	}
}

static void print_titles(const struct report *report, struct buf *out)
{
	const struct sort_keys *keys = &report->columns.keys;
	bool is_hierarchy = report->opts.hierarchy && keys->nr;
	struct columns columns =
		is_hierarchy ? level_columns(&report->columns, 0) : report->columns;

	buf__add_text(out, "# ");
	columns__format_titles(&columns, out);
	for (size_t i = 1; is_hierarchy && i < keys->nr; i++)
		buf__printf(out, " / %s", keys->at[i].title + strspn(keys->at[i].title, " "));
	buf__add_char(out, '\n');
	if (columns.separator)
		return;
	buf__add_text(out, "# ");
	columns__format_rule(&columns, out);
	buf__add_text(out, "\n#\n");
}

static void print_hist(struct printer *printer, struct hist *hist, bool has_comments)
{
	struct report *report = printer->report;
	struct buf *out = &printer->output->buf;
	u64 period = 0;

	printer->hist = hist;
	report__fit_columns(report, hist);
	vec__for_each(event, &hist->events)
		period += columns__get_total(&report->columns, event);
	if (has_comments) {
		buf__add_text(out, "#\n# ");
		report__format_heading(report, hist, out);
		buf__printf(out, "\n# %s: %" PRIu64 "\n#\n",
			    report->opts.mem_mode ? "Total weight" : "Event count (approx.)",
			    period);
		print_titles(report, out);
	}
	if (report->opts.hierarchy && report->columns.keys.nr)
		print_level(printer, hist->rows.at, hist->rows.nr, 0);
	else
		print_rows(printer);
	buf__add_char(out, '\n');
}

static u64 count_lost_samples(const struct session *session)
{
	u64 lost = 0;

	for (size_t i = 0; i < session__nr_machines(session); i++) {
		const struct machine *machine = session__machine(session, i);

		lost += losses__of_events(&machine->losses, &machine->input.evlist);
	}
	return lost;
}

int report__print_text(struct report *report, struct output *output)
{
	unsigned int nr_workers = session__nr_workers(report->session);
	bool has_comments = session__diag(report->session)->verbosity >= 0;
	struct printer printer = {
		.report = report,
		.output = output,
		.trees = mem__zalloc(nr_workers, sizeof(struct calltree)),
		.nr_tasks = (size_t)nr_workers * TASKS_PER_WORKER,
		.texts = mem__zalloc((size_t)nr_workers * TASKS_PER_WORKER, sizeof(struct buf)),
	};

	report->columns.color = report->opts.graph.color = output->color;
	if (has_comments)
		buf__printf(&output->buf, "# Total Lost Samples: %" PRIu64 "\n",
			    count_lost_samples(report->session));
	vec__for_each(hist, &report->hists.tables)
		if (hist__has_samples(hist))
			print_hist(&printer, hist, has_comments);
	for (size_t i = 0; i < printer.nr_tasks; i++)
		buf__exit(&printer.texts[i]);
	for (unsigned int i = 0; i < nr_workers; i++)
		calltree__exit(&printer.trees[i]);
	free(printer.texts);
	free(printer.trees);
	return 0;
}
