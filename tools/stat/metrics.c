// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/metrics.h"

#define NO_EVENT UINT32_MAX

#define HARDWARE(dividend, divisor) \
	PERF_TYPE_HARDWARE, PERF_COUNT_HW_##dividend, PERF_COUNT_HW_##divisor
#define READ_MISSES(cache)                                                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_MISS << 16, \
		PERF_COUNT_HW_CACHE_##cache

/* The quotient of two generic events of one type. */
static const struct ratio {
	u32 type, dividend, divisor;
	const char *unit;
	bool is_percentage;
} ratios[] = {
	{ HARDWARE(INSTRUCTIONS, CPU_CYCLES), "insn per cycle" },
	{ HARDWARE(BRANCH_MISSES, BRANCH_INSTRUCTIONS), "of all branches", true },
	{ HARDWARE(CACHE_MISSES, CACHE_REFERENCES), "of all cache refs", true },
	{ HARDWARE(STALLED_CYCLES_FRONTEND, CPU_CYCLES), "frontend cycles idle", true },
	{ HARDWARE(STALLED_CYCLES_BACKEND, CPU_CYCLES), "backend cycles idle", true },
	{ READ_MISSES(L1D), "of all L1-dcache accesses", true },
	{ READ_MISSES(L1I), "of all L1-icache accesses", true },
	{ READ_MISSES(LL), "of all LL-cache accesses", true },
	{ READ_MISSES(DTLB), "of all dTLB cache accesses", true },
	{ READ_MISSES(ITLB), "of all iTLB cache accesses", true },
};

struct metric_formula {
	const struct ratio *ratio; /* NULL if the divisor is a clock */
	u32 divisor;		   /* an index into the set's events, or NO_EVENT */
};

DEFINE_VEC(event_indexes, u32);

/* The upper half of a generic event's config names the PMU. */
static bool is_generic_event(const struct stat_event *event, u32 type, u32 config)
{
	return event->evsel->attr.type == type && (u32)event->evsel->attr.config == config;
}

static bool have_same_scope(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->config >> PERF_PMU_TYPE_SHIFT == b->config >> PERF_PMU_TYPE_SHIFT &&
	       a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_host == b->exclude_host && a->exclude_guest == b->exclude_guest &&
	       a->exclude_idle == b->exclude_idle;
}

static bool can_divide(const struct stat_event *event, const struct stat_event *divisor,
		       const struct ratio *ratio)
{
	if (ratio ? !is_generic_event(divisor, ratio->type, ratio->divisor) ||
			    !have_same_scope(&event->evsel->attr, &divisor->evsel->attr) :
		    !evsel__is_clock(divisor->evsel))
		return false;
	return !strcmp(event->cgroup ?: "", divisor->cgroup ?: "");
}

/* An event of the same group is preferred, since it counted at the same times. */
static struct metric_formula find_formula(const struct stat_set *set,
					  const struct event_indexes *candidates,
					  const struct stat_event *event)
{
	struct metric_formula formula = { .divisor = NO_EVENT };

	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios); ratio++)
		if (is_generic_event(event, ratio->type, ratio->dividend))
			formula.ratio = ratio;
	vec__for_each(index, candidates) {
		const struct stat_event *divisor = &set->events.at[*index];

		if ((formula.divisor == NO_EVENT || divisor->leader == event->leader) &&
		    can_divide(event, divisor, formula.ratio))
			formula.divisor = *index;
	}
	return formula;
}

static bool may_be_divisor(const struct stat_event *event)
{
	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_SIZE(ratios); ratio++)
		if (is_generic_event(event, ratio->type, ratio->divisor))
			return true;
	return evsel__is_clock(event->evsel);
}

void stat_metrics__init(struct stat_metrics *metrics, const struct stat_set *set)
{
	struct event_indexes candidates __cleanup(vec__cleanup) = {};

	/* A glob of tracepoints gives thousands of events, of which none is a divisor. */
	for (u32 i = 0; i < set->events.nr; i++)
		if (may_be_divisor(&set->events.at[i]))
			vec__push(&candidates, i);
	metrics->formulas = mem__zalloc(set->events.nr, sizeof(*metrics->formulas));
	for (size_t i = 0; i < set->events.nr; i++)
		metrics->formulas[i] = find_formula(set, &candidates, &set->events.at[i]);
}

static struct stat_metric get_rate(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t index = 0;

	for (; per_second > 1000 && index + 1 < ARRAY_SIZE(units); index++)
		per_second /= 1000;
	return (struct stat_metric){ units[index], per_second, 3 };
}

struct stat_metric stat_metrics__compute(const struct stat_metrics *metrics,
					 const struct stat_result *result,
					 const struct stat_row *row)
{
	const struct metric_formula *formula = &metrics->formulas[row->key.event];
	const struct stat_event *event = stat_result__get_event(result, row);
	const struct ratio *ratio = formula->ratio;
	const struct stat_row *divisor;
	double quotient;

	if (!stat_row__is_counted(row))
		return (struct stat_metric){};
	if (evsel__is_clock(event->evsel))
		return (struct stat_metric){ result->elapsed.mean ? "CPUs utilized" : NULL,
					     row->count.mean / result->elapsed.mean, 3 };
	divisor = stat_result__find_sibling(result, row, formula->divisor);
	if (!divisor || !stat_row__is_counted(divisor) || !divisor->count.mean ||
	    stat_event__is_time(event))
		return (struct stat_metric){};
	quotient = row->count.mean / divisor->count.mean;
	if (ratio)
		return (struct stat_metric){ ratio->unit,
					     ratio->is_percentage ? 100 * quotient : quotient, 2,
					     ratio->is_percentage };
	if (is_generic_event(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		return (struct stat_metric){ "GHz", quotient, 3 };
	return get_rate(quotient * event->scale * NSEC_PER_SEC);
}

void stat_metrics__exit(struct stat_metrics *metrics)
{
	free(metrics->formulas);
}
