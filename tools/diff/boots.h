/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The unit of noise. Runs of one boot share its memory layout and much else, so they agree better
 * than runs of different boots, and more of them do not average that difference away. If a side has
 * several boots, the runs of each boot are therefore averaged, and the statistics see one value for
 * each boot. Otherwise they see the runs.
 */
#ifndef PERFX_TOOLS_DIFF_BOOTS_H
#define PERFX_TOOLS_DIFF_BOOTS_H

#include "tools/diff/noise.h"
#include "util/base/diag.h"
#include "util/base/vec.h"

struct run_origin {
	enum side side;
	const char *boot_id, *release; /* NULL if they were not recorded */
	double work;		       /* by which its costs are divided */
};

struct boots {
	u32 nr_runs[NR_SIDES];
	u32 nr_units[NR_SIDES];
	/* private */
	u32 nr_boots[NR_SIDES]; /* that are known */
	bool has_unknown_boot, is_one_boot;
	const char *releases[NR_SIDES]; /* NULL unless all runs of the side agree */
	VEC(u32) units;			/* by run; those before come first */
	VEC(u32) unit_sizes;
};

/* The strings of @runs must outlive @boots. */
void boots__init(struct boots *boots, const struct run_origin *runs, u32 nr_runs);
void boots__exit(struct boots *boots);

/* The share of @run in the value of its unit. */
double boots__get_weight(const struct boots *boots, u32 run);
/* Adds the cost of @run, which has been multiplied by its weight, to a series of units. */
void boots__add_cost(const struct boots *boots, u32 run, struct run_cost cost,
		     struct run_cost *series);

/* Appends lines that give the numbers of runs and boots, and say what those cannot show. */
void boots__describe(const struct boots *boots, struct buf *out);
/* For formats with no heading: warns if a boot could pass for a change. */
void boots__warn(const struct boots *boots, struct diag *diag);

#endif
