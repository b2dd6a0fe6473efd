/* SPDX-License-Identifier: GPL-2.0-only */
/* What perfx annotate prints: the listings of the functions that were asked for. */
#ifndef PERFX_TOOLS_ANNOTATE_ANNOTATE_H
#define PERFX_TOOLS_ANNOTATE_ANNOTATE_H

#include "util/annotate/listing.h"
#include "util/cli/table.h"

struct annotate_opts {
	struct list names; /* empty for every function */
	struct listing_opts listing;
	const char *prefix; /* these three are for struct sources */
	unsigned int prefix_strip;
	struct list *source_paths;
	int syntax; /* enum asm_syntax */
	bool hot_lines, skip_missing;
	double percent_limit;
	enum table_format format;
};

/* Runs the session. */
int annotate__print(const struct annotate_opts *opts, struct session *session,
		    struct output *output, struct diag *diag);

#endif
