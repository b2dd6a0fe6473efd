/* SPDX-License-Identifier: GPL-2.0-only */
/* What perfx report shows, however it is then shown: as text, as a table or in the browser. */
#ifndef PERFX_TOOLS_REPORT_REPORT_H
#define PERFX_TOOLS_REPORT_REPORT_H

#include "tools/report/call-graph.h"
#include "tools/report/columns.h"
#include "util/annotate/hotspots.h"
#include "util/cli/table.h"

enum percentage {
	PERCENTAGE_ABSOLUTE,
	PERCENTAGE_RELATIVE,
};

struct report_opts {
	struct list sort, fields;
	int children, branch_stack, group; /* 1, -1, or 0 to let the recording decide */
	bool mem_mode, off_cpu, wall, hierarchy, hide_unresolved, exclude_other;
	bool show_samples, show_period, show_modes;
	const char *parent;
	const char *separator;
	struct list widths;
	double percent_limit;
	int percentage; /* enum percentage */
	u64 time_quantum_ns;
	struct graph_opts graph;
	enum table_format format;
};

struct report {
	struct report_opts opts;
	struct session *session;
	struct columns columns;
	struct hists hists; /* each table's rows are in order, and pass --percent-limit */
	struct profile profile;
	struct hotspots hotspots; /* made when a function is first annotated */
	/* private */
	struct sort_keys chain_keys;
	regex_t parent;
	bool has_parent;
};

/* @report is zeroed but for its options. Runs the session. Call report__exit() in any case. */
int report__build(struct report *report, struct session *session);
/* Its parts before and after @report->profile is collected for @profile_opts. */
int report__configure(struct report *report, struct session *session,
		      struct profile_opts *profile_opts);
int report__aggregate(struct report *report);
void report__exit(struct report *report);

/* A table with no samples is not shown. */
bool hist__has_samples(const struct hist *hist);
/* Whether a row passes --percent-limit. */
bool report__shows_row(const struct report *report, const struct hist *hist,
		       const struct hist_row *row);
/* Sets the widths of the columns for a table. */
void report__fit_columns(struct report *report, const struct hist *hist);
/* Appends "Samples: 3K of event 'cycles'". */
void report__format_heading(const struct report *report, const struct hist *hist, struct buf *out);

/* As perf report --stdio does. */
int report__print_text(struct report *report, struct output *output);
/* As TSV or JSON. */
int report__print_table(struct report *report, struct output *output);

#endif
