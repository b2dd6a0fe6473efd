// SPDX-License-Identifier: GPL-2.0-only
#include "util/auxtrace/arm-spe/setup.h"

#include "util/base/text.h"

#define INFO_V1_WORDS	     2
#define INFO_V2_HEADER_WORDS 4

/* In attr.config, as the arm_spe driver lays it out. */
#define CONFIG_TIMESTAMPS BIT(0)

/*
 * An operation passes if it is of any of the kinds that are named. A mask takes its kind out of
 * that choice: the operation must then be of that kind if it is named, and must not be otherwise.
 */
static const struct {
	const char *name, *mask_name;
	u64 bit, mask_bit;
	bool is_branch;
} kind_filters[] = {
	{ "branch_filter", "branch_filter_mask", BIT(32), BIT(36), true },
	{ "load_filter", "load_filter_mask", BIT(33), BIT(37) },
	{ "store_filter", "store_filter_mask", BIT(34), BIT(38) },
	{ "simd_filter", "simd_filter_mask", BIT(39), BIT(40) },
	{ "float_filter", "float_filter_mask", BIT(41), BIT(42) },
};

#define MIN_LATENCY_MASK 0xfff	    /* of attr.config2 */
#define INTERVAL_MASK	 0xffffff00 /* the bits that PMSIRR_EL1 has */
#define LEAST_INTERVAL	 256

static int read_cpu(struct spe_setup *setup, struct cursor *body)
{
	u64 cpu, nr_values, min_interval;
	struct cursor values;
	enum spe_core core;

	cursor__u64(body); /* a magic number */
	cpu = cursor__u64(body);
	nr_values = cursor__u64(body);
	values = cursor__slice(body, min(nr_values, UINT32_MAX) * 8);
	if (body->overrun || cpu >= SPE_MAX_CPUS)
		return -EBADMSG;
	core = spe_core__of_midr(cursor__u64(&values));
	cursor__u64(&values); /* the type of its PMU */
	min_interval = cursor__u64(&values);

	if (!setup->cores.nr)
		setup->first_core = core;
	setup->has_cores_of_several_kinds |= core != setup->first_core;
	setup->min_interval = setup->min_interval ?: min_interval;
	vec__extend(&setup->cores, cpu + 1);
	setup->cores.at[cpu] = core;
	return 0;
}

int spe_setup__read_info(struct spe_setup *setup, struct cursor body)
{
	u64 header_words, nr_cpus;
	int err = 0;

	if (cursor__u32(&body) != AUXTRACE_ARM_SPE)
		return 0;
	cursor__u32(&body); /* reserved */
	setup->has_info = true;
	/* Version 1 has no number: only its size tells. */
	if (body.left == INFO_V1_WORDS * 8) {
		setup->pmu_type = cursor__u64(&body);
		return 0;
	}
	cursor__u64(&body); /* the version */
	header_words = cursor__u64(&body);
	setup->pmu_type = cursor__u64(&body);
	nr_cpus = cursor__u64(&body);
	cursor__array(&body, header_words - INFO_V2_HEADER_WORDS, 8);
	if (body.overrun)
		return -EBADMSG;
	while (!err && nr_cpus--)
		err = read_cpu(setup, &body);
	return err;
}

void spe_setup__exit(struct spe_setup *setup)
{
	vec__exit(&setup->cores);
}

enum spe_core spe_setup__core(const struct spe_setup *setup, const struct env *env, s32 cpu)
{
	u64 midr;

	if (!setup->cores.nr)
		return env->cpuid && text__to_u64(env->cpuid, &midr) ? spe_core__of_midr(midr) :
								       SPE_CORE_UNKNOWN;
	if (cpu >= 0 && (size_t)cpu < setup->cores.nr)
		return setup->cores.at[cpu];
	return setup->has_cores_of_several_kinds ? SPE_CORE_UNKNOWN : setup->first_core;
}

u64 spe_setup__interval(const struct spe_setup *setup, const struct env *env,
			const struct evsel *evsel)
{
	u64 interval = max(evsel->attr.sample_period, LEAST_INTERVAL);

	/* Since Linux 6.17 the core's own minimum is only advice. */
	if (!env->os_release || strverscmp(env->os_release, "6.17") < 0)
		interval = max(interval, setup->min_interval);

	return min(interval, INTERVAL_MASK) & INTERVAL_MASK;
}

bool spe_event__has_timestamps(const struct evsel *evsel)
{
	return evsel->attr.config & CONFIG_TIMESTAMPS;
}

static bool branches_pass(u64 config)
{
	bool has_choice = false, is_selected = false;

	for (size_t i = 0; i < ARRAY_SIZE(kind_filters); i++) {
		bool is_named = config & kind_filters[i].bit;

		if (config & kind_filters[i].mask_bit) {
			if (is_named != kind_filters[i].is_branch)
				return false;
		} else if (is_named) {
			has_choice = true;
			is_selected |= kind_filters[i].is_branch;
		}
	}
	return is_selected || !has_choice;
}

bool spe_event__keeps_all_branches(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->attr;

	return branches_pass(attr->config) && !(attr->config1 & ~BIT(SPE_RETIRED)) &&
	       !(attr->config2 & MIN_LATENCY_MASK) && !evsel->config3;
}

static void add_term(struct buf *out, size_t start, const char *name, u64 value, bool is_events)
{
	if (!value)
		return;
	buf__printf(out, is_events ? "%s%s=%#" PRIx64 " (" : "%s%s=%" PRIu64,
		    out->size > start ? ", " : "", name, value);
	if (is_events) {
		spe_events__describe(value, out);
		buf__add_char(out, ')');
	}
}

void spe_event__describe_filters(const struct evsel *evsel, struct buf *out)
{
	const struct perf_event_attr *attr = &evsel->attr;
	size_t start = out->size;

	for (size_t i = 0; i < ARRAY_SIZE(kind_filters); i++) {
		add_term(out, start, kind_filters[i].name, !!(attr->config & kind_filters[i].bit),
			 false);
		add_term(out, start, kind_filters[i].mask_name,
			 !!(attr->config & kind_filters[i].mask_bit), false);
	}
	add_term(out, start, "event_filter", attr->config1, true);
	add_term(out, start, "inv_event_filter", evsel->config3, true);
	add_term(out, start, "inv_data_src_filter", evsel->config4, false);
	add_term(out, start, "min_latency", attr->config2 & MIN_LATENCY_MASK, false);
	add_term(out, start, "exclude_user", attr->exclude_user, false);
	add_term(out, start, "exclude_kernel", attr->exclude_kernel, false);
}
