/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields of perf script's -F: which the user asked for, and which an event then shows. */
#ifndef PERFX_TOOLS_SCRIPT_FIELDS_H
#define PERFX_TOOLS_SCRIPT_FIELDS_H

#include "util/input/input.h"

enum script_field {
	SHOW_COMM = BIT(0),
	SHOW_PID = BIT(1),
	SHOW_TID = BIT(2),
	SHOW_CPU = BIT(3),
	SHOW_MISC = BIT(4),
	SHOW_TOD = BIT(5),
	SHOW_TIME = BIT(6),
	SHOW_PERIOD = BIT(7),
	SHOW_EVENT = BIT(8),
	SHOW_TRACE = BIT(9),
	SHOW_ADDR = BIT(10),
	SHOW_DATA_SRC = BIT(11),
	SHOW_WEIGHT = BIT(12),
	SHOW_INS_LAT = BIT(13),
	SHOW_RETIRE_LAT = BIT(14),
	SHOW_CGROUP = BIT(15),
	SHOW_IP = BIT(16),
	SHOW_SYM = BIT(17),
	SHOW_SYMOFF = BIT(18),
	SHOW_DSO = BIT(19),
	SHOW_DSOFF = BIT(20),
	SHOW_SRCLINE = BIT(21),
	SHOW_IREGS = BIT(22),
	SHOW_UREGS = BIT(23),
	SHOW_BRSTACK = BIT(24),
	SHOW_BRSTACKSYM = BIT(25),
	SHOW_BRSTACKOFF = BIT(26),
	SHOW_BPF_OUTPUT = BIT(27),
	SHOW_PHYS_ADDR = BIT(28),
	SHOW_DATA_PAGE_SIZE = BIT(29),
	SHOW_CODE_PAGE_SIZE = BIT(30),
};

#define SHOW_BRANCHES (SHOW_BRSTACK | SHOW_BRSTACKSYM | SHOW_BRSTACKOFF)

/* One for each PERF_TYPE_*, and one for all other PMUs. */
#define NR_EVENT_CLASSES (PERF_TYPE_MAX + 1)

/* Zeroed, it is the default. */
struct field_selection {
	struct {
		u32 added, removed;
		bool is_set;
	} classes[NR_EVENT_CLASSES];
	u32 required; /* for every class, so that some event must have them */
};

/* Adds the argument of one -F. Returns 0, or what diag__usage() does. */
int field_selection__parse(struct field_selection *selection, const char *text, struct diag *diag);
/* Whether any -F names @field. */
bool field_selection__adds(const struct field_selection *selection, u32 field);
/* Fails if no event of @input has a field that was required. */
int field_selection__check(const struct field_selection *selection, const struct input *input);

/* What perf knows of an input when it picks fields. Later events do not change it. */
struct field_context {
	const struct evsel *first[NR_EVENT_CLASSES]; /* it stands for its class; may be NULL */
	const struct input *input;
	bool has_chains, has_traced_chains;
	bool has_hardware_trace;
};

void field_context__init(struct field_context *context, const struct input *input);

/* The fields of @evsel's lines. With @is_verbose, the default is all that it has. */
u32 field_selection__resolve(const struct field_selection *selection,
			     const struct field_context *context, const struct evsel *evsel,
			     bool is_verbose);

#endif
