/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of perfx trace, in perf's layout, or as the rows of a TSV or JSON table. */
#ifndef PERFX_TOOLS_TRACE_LOG_H
#define PERFX_TOOLS_TRACE_LOG_H

#include "tools/trace/calls.h"
#include "util/cli/table.h"
#include "util/symbol/frame.h"

struct trace_log {
	struct output *output;
	enum table_format format;
	u64 base_time; /* subtracted from the times in text */
	enum frame_detail detail;

	/* private */
	struct table table;
	struct buf text;
};

/* @log is zeroed but for its public members. */
void trace_log__begin(struct trace_log *log);
/* For text only: a call that has not returned yet, since other lines will come before it does. */
void trace_log__announce_call(struct trace_log *log, struct call *call);
/* @exit may be NULL, and gives the call chain. */
void trace_log__add_call(struct trace_log *log, const struct call *call, const struct sample *exit);
void trace_log__add_sample(struct trace_log *log, const struct sample *sample);
void trace_log__add_loss(struct trace_log *log, const struct record *record);
void trace_log__end(struct trace_log *log);

#endif
