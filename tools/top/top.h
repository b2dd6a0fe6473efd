/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx top, once its session is open. */
#ifndef PERFX_TOOLS_TOP_TOP_H
#define PERFX_TOOLS_TOP_TOP_H

#include "tools/report/report.h"
#include "util/record/live-source.h"

struct top_opts {
	struct report_opts report;
	u64 interval_ns;
	unsigned int max_rows; /* 0 for the default */
	bool zeroes;	       /* each display shows only its own interval */
	bool stdio;
};

[[nodiscard]] int top__run(struct session *session, struct live_source *source,
			   const struct top_opts *opts, struct output *output);

#endif
