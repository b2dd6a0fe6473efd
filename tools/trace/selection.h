/* SPDX-License-Identifier: GPL-2.0-only */
/* What -e and --filter ask for: system calls by name, and other events. */
#ifndef PERFX_TOOLS_TRACE_SELECTION_H
#define PERFX_TOOLS_TRACE_SELECTION_H

#include "tools/trace/filter.h"
#include "util/event/evsel.h"
#include "util/live/opts.h"

/* One -e option, and the --filter options after it. */
struct selector {
	struct list syscalls; /* names or globs */
	struct list events;   /* the other items of the list */
	bool is_negated;      /* the list starts with '!' */
	struct list filter_texts;
	struct field_filter filter; /* for the events, only where the kernel does not apply it */
};

/* Zeroed, it has every system call and every event. */
struct selection {
	VEC(struct selector) selectors;
	int all_syscalls; /* 1 or -1 for --syscalls or --no-syscalls, else 0 */
	bool is_live;
};

int selection__add_list(struct selection *selection, const char *list, struct diag *diag);
int selection__add_filter(struct selection *selection, const char *text, struct diag *diag);
/* After parsing. */
[[nodiscard]] int selection__compile_filters(struct selection *selection, struct diag *diag);
/* For a live target: adds the events to open. @prints_calls needs those that have paths. */
[[nodiscard]] int selection__add_events(const struct selection *selection,
					struct live_events *events, bool prints_calls);

bool selection__has_syscalls(const struct selection *selection);
/* These return the filter to apply, or NULL if the system call or event is not selected. */
const struct field_filter *selection__find_syscall(const struct selection *selection,
						   const char *name);
const struct field_filter *selection__find_event(const struct selection *selection,
						 const struct evsel *evsel);
/* Whether an -e option has @evsel's own name. */
bool selection__names_event(const struct selection *selection, const struct evsel *evsel);
/* For a recording: fails if it lacks an event that was named, or a field that a filter reads. */
[[nodiscard]] int selection__check_events(const struct selection *selection,
					  const struct evlist *evlist, struct diag *diag);
void selection__exit(struct selection *selection);

#endif
