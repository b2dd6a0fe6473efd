// SPDX-License-Identifier: GPL-2.0-only
/*
 * Many values are counted in buckets that are spaced as floating-point numbers are. A bucket's
 * number is how far the value was shifted down to leave @bits below its leading one, then those.
 */
#include "util/base/quantiles.h"

static void count(struct quantiles *quantiles, u64 value)
{
	unsigned int bits = quantiles->bits;
	size_t shift = value >> bits ? 63 - __builtin_clzll(value) - bits : 0;
	size_t bucket = (shift << bits) + (value >> shift);

	vec__extend(&quantiles->counts, bucket + 1);
	quantiles->counts.at[bucket]++;
}

static u64 get_middle(size_t bucket, unsigned int bits)
{
	size_t shift = max(bucket >> bits, 1) - 1;

	return ((u64)(bucket - (shift << bits)) << shift) + BIT(shift) / 2;
}

static void count_listed(struct quantiles *quantiles)
{
	vec__for_each(value, &quantiles->listed)
		count(quantiles, *value);
	vec__exit(&quantiles->listed);
}

void quantiles__add(struct quantiles *quantiles, u64 value, unsigned int bits)
{
	quantiles->bits = bits;
	quantiles->max = max(quantiles->max, value);
	if (++quantiles->nr <= NR_LISTED_VALUES) {
		vec__push(&quantiles->listed, value);
		quantiles->is_sorted = false;
		return;
	}
	if (unlikely(quantiles->listed.nr))
		count_listed(quantiles);
	count(quantiles, value);
}

void quantiles__merge(struct quantiles *quantiles, const struct quantiles *other)
{
	vec__for_each(value, &other->listed)
		quantiles__add(quantiles, *value, other->bits);
	if (!other->counts.nr)
		return;
	quantiles->bits = other->bits;
	quantiles->nr += other->nr;
	quantiles->max = max(quantiles->max, other->max);
	count_listed(quantiles);
	vec__extend(&quantiles->counts, other->counts.nr);
	for (size_t bucket = 0; bucket < other->counts.nr; bucket++)
		quantiles->counts.at[bucket] += other->counts.at[bucket];
}

static int compare_values(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

u64 quantiles__percentile(struct quantiles *quantiles, unsigned int percent)
{
	u64 rank = (quantiles->nr * min(percent, 100) + 99) / 100 ?: 1, seen = 0;

	if (quantiles->listed.nr) {
		if (!quantiles->is_sorted)
			vec__sort(&quantiles->listed, compare_values);
		quantiles->is_sorted = true;
		return quantiles->listed.at[rank - 1];
	}
	for (size_t bucket = 0; bucket < quantiles->counts.nr; bucket++) {
		seen += quantiles->counts.at[bucket];
		if (seen >= rank)
			return min(get_middle(bucket, quantiles->bits), quantiles->max);
	}
	return 0;
}
EXPORT_AS(perfx_quantiles__percentile, quantiles__percentile);

void quantiles__exit(struct quantiles *quantiles)
{
	vec__exit(&quantiles->listed);
	vec__exit(&quantiles->counts);
}
