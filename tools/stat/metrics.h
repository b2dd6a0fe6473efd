/* SPDX-License-Identifier: GPL-2.0-only */
/* The figure that perf stat derives from each count, such as instructions per cycle. */
#ifndef PERFX_TOOLS_STAT_METRICS_H
#define PERFX_TOOLS_STAT_METRICS_H

#include "tools/stat/result.h"

struct stat_metric {
	const char *unit; /* NULL if the event has no metric, or its divisor was not counted */
	double value;
	int decimals;
	bool is_percentage;
};

struct stat_metrics {
	struct metric_formula *formulas; /* by event */
};

void stat_metrics__init(struct stat_metrics *metrics, const struct stat_set *set);
struct stat_metric stat_metrics__compute(const struct stat_metrics *metrics,
					 const struct stat_result *result,
					 const struct stat_row *row);
void stat_metrics__exit(struct stat_metrics *metrics);

#endif
