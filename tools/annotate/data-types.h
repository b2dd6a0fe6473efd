/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx annotate --data-type: each sampled type, with the share of each member. */
#ifndef PERFX_TOOLS_ANNOTATE_DATA_TYPES_H
#define PERFX_TOOLS_ANNOTATE_DATA_TYPES_H

#include "util/cli/table.h"
#include "util/session/session.h"

struct data_type_opts {
	bool is_enabled;
	const char *name; /* with or without "struct "; NULL for every type */
	bool skips_empty; /* members without samples */
	bool shows_samples, shows_period;
	double percent_limit;
	enum table_format format;
};

/* Runs the session. */
int data_types__print(const struct data_type_opts *opts, struct session *session,
		      struct output *output);

#endif
