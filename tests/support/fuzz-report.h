/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_TESTS_SUPPORT_FUZZ_REPORT_H
#define PERFX_TESTS_SUPPORT_FUZZ_REPORT_H

#include "tests/support/fuzz.h"
#include "tools/report/report.h"
#include "util/diagnostics/summary.h"

/* Reports on a recording, and throws the text away.  */
static inline void fuzz__report(const char *path, const char *keys)
{
	struct session_opts opts = { .jobs = 1, .symbol = { .inlines = true } };
	struct report report = { .opts.graph = GRAPH_OPTS_INIT };
	struct diag diag = { .verbosity = 1 };
	struct session *session;
	struct output output;

	list__add(&opts.inputs, path);
	list__add_split(&report.opts.sort, keys);
	if (!session__open(&session, &opts, &diag) && !report__build(&report, session) &&
	    !output__open(&output, "/dev/null", 0, &diag)) {
		output__close(&output, report__print_text(&report, &output));
		session__summarize(session);
	}
	report__exit(&report);
	session__close(session);
	list__exit(&report.opts.sort);
	list__exit(&opts.inputs);
}

#endif
