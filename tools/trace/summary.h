/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of perfx trace -s: a row for each system call, of all threads or of each. */
#ifndef PERFX_TOOLS_TRACE_SUMMARY_H
#define PERFX_TOOLS_TRACE_SUMMARY_H

#include "tools/trace/calls.h"
#include "util/cli/table.h"

struct call_summary {
	bool by_thread;
	bool has_switches; /* the current input has context switches, which give blocked time */
	struct hash rows;
};

void call_summary__init(struct call_summary *summary, bool by_thread);
/* As in strace, a call counts when it returns. */
void call_summary__add(struct call_summary *summary, const struct call *call);
int call_summary__print(struct call_summary *summary, struct output *output,
			enum table_format format);
void call_summary__exit(struct call_summary *summary);

#endif
