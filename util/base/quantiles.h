/* SPDX-License-Identifier: GPL-2.0-only */
/* The percentiles of any number of values, in bounded memory. Zeroed is empty. */
#ifndef PERFX_BASE_QUANTILES_H
#define PERFX_BASE_QUANTILES_H

#include "util/base/vec.h"

/* Percentiles of this many values, or fewer, are exact whatever their size. */
#define NR_LISTED_VALUES 512
/* The @bits that keep any other percentile within 0.4%. */
#define QUANTILE_BITS 7

struct quantiles {
	u64 nr, max;
	VEC(u64) listed; /* while there are few */
	VEC(u64) counts; /* then by bucket */
	u8 bits;
	bool is_sorted;
};

/*
 * Values below 2^(@bits + 1) stay exact, and the others are off by at most 2^-(@bits + 1) of
 * themselves. @bits must be the same each time.
 */
void quantiles__add(struct quantiles *quantiles, u64 value, unsigned int bits);
void quantiles__merge(struct quantiles *quantiles, const struct quantiles *other);
/* The least value that @percent of them do not exceed, or 0 if there is none. */
u64 quantiles__percentile(struct quantiles *quantiles, unsigned int percent);
void quantiles__exit(struct quantiles *quantiles);

#endif
