/* SPDX-License-Identifier: GPL-2.0-only */
/* Every sample of a session, as perf script's text or as JSON lines. */
#ifndef PERFX_TOOLS_SCRIPT_SCRIPT_H
#define PERFX_TOOLS_SCRIPT_SCRIPT_H

#include "tools/script/fields.h"
#include "util/session/session.h"

#define SCRIPT_FORMATS "text|json"

enum script_format {
	SCRIPT_TEXT,
	SCRIPT_JSON,
};

struct script_opts {
	int format; /* enum script_format */
	struct field_selection fields;
	bool header;
	bool nanoseconds;
	bool relative_time, delta_time;
	bool hide_call_graph;
	bool restore_callers;
	bool full_source_path;
	struct {
		bool task, mmap, context_switch, lost, cgroup, namespaces;
	} records;
};

int script__run(struct session *session, const struct script_opts *opts, struct output *output);

#endif
