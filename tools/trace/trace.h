/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx trace, once its session is open. */
#ifndef PERFX_TOOLS_TRACE_TRACE_H
#define PERFX_TOOLS_TRACE_TRACE_H

#include "tools/trace/selection.h"
#include "util/cli/table.h"
#include "util/record/live-source.h"
#include "util/session/session.h"

enum summary_mode {
	SUMMARY_TOTAL,
	SUMMARY_THREAD,
};
#define SUMMARY_MODES "total|thread"

struct trace_opts {
	struct selection selection;
	bool has_summary, has_lines;
	int summary_mode; /* enum summary_mode */
	double min_duration_ms;
	bool only_failures;
	bool absolute_times;
	u64 max_events; /* 0 for no limit */
	enum table_format format;
};

/* @source is NULL unless the session reads it. */
[[nodiscard]] int trace__run(struct session *session, struct live_source *source,
			     const struct trace_opts *opts, struct output *output);

#endif
