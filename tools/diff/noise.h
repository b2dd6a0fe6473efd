/* SPDX-License-Identifier: GPL-2.0-only */
/* How far a cost may differ between two sets of runs by chance alone. */
#ifndef PERFX_TOOLS_DIFF_NOISE_H
#define PERFX_TOOLS_DIFF_NOISE_H

#include "util/base/types.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES,
};

/* A cost in one run. A series is an array of these: the runs before, and then those after. */
struct run_cost {
	double cost;
	double variance; /* from sampling */
};

bool series__is_constant(const struct run_cost *series, u32 nr);

#define NOISE_NR_CLASSES 16

/* The critical values for rows of a similar cost. */
struct risk_class {
	double z, t;
};

struct noise {
	u32 nr_runs[NR_SIDES];
	double sample_cost[NR_SIDES]; /* what one sample would add to a side's mean */
	/* private */
	struct risk_class classes[NOISE_NR_CLASSES];
	double total_cost, top_cost;
	double raw_dispersion, dispersion; /* of the median row, with and without the runs' drift */
	double *drift_sums;		   /* by run: the weighted sum of the rows' deviations */
	double total_weight;
	double drift_sampling;	     /* the variance that sampling gives those sums */
	double drift_margin_squared; /* the square of how far drift may move all rows in one run */
};

struct estimate {
	double mean[NR_SIDES];
	double low, high; /* bounds on after / before, from 0 to infinity */
};

/* The rows' risk is low enough that drift, known from a few runs only, cannot take it past 5%. */
#define NOISE_RISK_OF_ROWS  0.01
#define NOISE_RISK_OF_TOTAL 0.05
/* For all counters together. It leaves a margin below 5% for noise that is not normal. */
#define NOISE_RISK_OF_COUNTERS 0.04

/* Sizes the interval of a series that stands alone, to miss the truth with probability @risk. */
void noise__prepare_for_one(struct noise *noise, double risk);
/* Likewise for @nr series, of which any misses it. With several runs, learns how they differ. */
void noise__prepare_for_rows(struct noise *noise, double risk, const struct run_cost *const *series,
			     size_t nr);
void noise__exit(struct noise *noise);

struct estimate noise__estimate(const struct noise *noise, const struct run_cost *series);
/*
 * Likewise for counts that were not sampled, after noise__prepare_for_one(). The variance of each
 * is the least that it is credited with.
 */
struct estimate noise__estimate_counts(const struct noise *noise, const struct run_cost *series);

#endif
