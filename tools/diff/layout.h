/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx diff --layout: the hot variables and loops that the linker placed differently. */
#ifndef PERFX_TOOLS_DIFF_LAYOUT_H
#define PERFX_TOOLS_DIFF_LAYOUT_H

#include "util/cli/table.h"
#include "util/session/session.h"

struct layout_opts {
	u32 nr_before;	      /* the first inputs; the rest are the runs after */
	double percent_limit; /* of the samples, which a row has on at least one side */
	enum table_format format;
};

/* Runs the session. */
int layout__print(const struct layout_opts *opts, struct session *session, struct output *output);

#endif
