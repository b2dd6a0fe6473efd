/* SPDX-License-Identifier: GPL-2.0-only */
/* The verdict of --fail-above. */
#ifndef PERFX_TOOLS_DIFF_GATE_H
#define PERFX_TOOLS_DIFF_GATE_H

#include "tools/diff/verdict.h"

/* What git bisect run takes for bad, and for a revision that cannot be tested. */
#define STATUS_REGRESSION   1
#define STATUS_INCONCLUSIVE 125

struct diff;

/* From the best to the worst. */
enum gate {
	GATE_PASSED,
	GATE_INCONCLUSIVE,
	GATE_REGRESSION,
};

/* Whether the option is on a command line, which may be one that the parser rejects. */
bool gate__is_requested(int argc, char **argv);
/* Parses the option's value. */
int gate__parse_limit(const char *text, double *limit, struct diag *diag);
int gate__get_status(enum gate gate);

/* These tell whether a cost grew by more than @limit percent. They say why, in warnings. */
enum gate estimate__check_regression(const struct estimate *estimate, const char *name,
				     const struct cost_format *format, double limit,
				     struct diag *diag);
/* For the total of every event. */
enum gate diff__check_regression(const struct diff *diff, double limit, struct diag *diag);

#endif
