/* SPDX-License-Identifier: GPL-2.0-only */
/* Two sets of recordings compared row by row. Each input of the session is one run. */
#ifndef PERFX_TOOLS_DIFF_DIFF_H
#define PERFX_TOOLS_DIFF_DIFF_H

#include "tools/diff/boots.h"
#include "tools/diff/verdict.h"
#include "tools/diff/waits.h"
#include "util/profile/sort.h"

struct diff_opts {
	u32 nr_before;	    /* the first inputs; the rest are the runs after */
	const double *work; /* by input, or NULL */
	struct list sort;   /* the names of the keys */
	enum diff_subject subject;
	bool children;
	bool shares; /* of each run's total, and not absolute costs */
	bool stacks; /* keep them in the profile */
};

/* One event in one run. */
struct diff_run {
	const struct evsel *evsel; /* NULL if the run lacks the event */
	u64 samples, period, lost;
	double scale;	      /* from a period to its part in the cost of a unit of noise */
	double loss_variance; /* the relative variance that lost samples add */
};

struct diff_event {
	const struct evsel *evsel; /* as the first run has it */
	const char *name;
	bool is_compared; /* every run has it, and some have samples */
	double total;	  /* for shares, the total cost of every run; else 0 */
	struct diff_run *runs;
	struct noise noise;
	struct run_cost *busy_series, *idle_series;
	struct estimate busy, idle; /* all that the filters let through, split in two */
};

struct diff_row {
	const struct diff_event *event;
	const struct cell *const *cells; /* by key */
	u32 nr_cells;
	const char *binary; /* see binaries.h; NULL unless another row has the same cells */
	enum change verdict;
	struct estimate estimate;
	struct run_cost series[];
};

struct diff {
	struct sort_keys keys; /* the first @nr_keys are the user's, without "event" */
	u32 nr_keys;
	bool shows_event;
	u32 nr_runs;
	struct boots boots;
	VEC(struct diff_event) events;
	VEC(struct diff_row *) rows; /* by event; then those that changed, by how much; the rest */
	const struct diff_opts *opts;
	struct profile profile;
	struct hash unresolved; /* see profile__find_unresolved() */
	/* private */
	bool separates_binaries; /* by a key of our own, as the user's keys do not */
	struct hists *hists;
	struct hash table;
	u32 **event_indexes; /* by run and evsel->index */
	struct arena arena;
};

/* @diff must not move. Call diff__exit() whatever these return. */
int diff__init(struct diff *diff, const struct diff_opts *opts, struct diag *diag);
/* Runs the session. */
int diff__compare(struct diff *diff, struct session *session);
void diff__exit(struct diff *diff);

struct diff_event *diff__get_event(const struct diff *diff, const struct profile_entry *entry);

#endif
