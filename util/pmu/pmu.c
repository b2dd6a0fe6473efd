// SPDX-License-Identifier: GPL-2.0-only
#include "util/pmu/pmu.h"

#include "util/base/sysfs.h"
#include "util/base/text.h"

bool pmu_name__is_trace(const char *name)
{
	static const char *const prefixes[] = { "intel_pt", "intel_bts", "cs_etm",
						"arm_spe",  "hisi_ptt",	 "vpa_dtl" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text__starts_with(name, prefixes[i]))
			return true;
	return false;
}

/* A core PMU is called "cpu" or lists its "cpus". Others may have a "cpumask". */
static void add_pmu(struct pmus *pmus, const char *path)
{
	struct pmu *pmu = vec__add(&pmus->all);
	char *cpus = sysfs__read("%s/cpus", path);

	pmu->path = mem__strdup(path);
	pmu->name = text__basename(pmu->path);
	pmu->type = sysfs__read_number(-1, "%s/type", path);
	pmu->is_core = cpus || !strcmp(pmu->name, "cpu");
	pmu->is_offline = cpus && !*cpus;
	pmu->is_trace = pmu_name__is_trace(pmu->name);
	pmus->nr_cores += pmu->is_core;
	cpus = cpus ?: sysfs__read("%s/cpumask", path);
	if (cpus && *cpus)
		pmu->cpus = perf_cpu_map__new(cpus);
	free(cpus);
}

void pmus__scan(struct pmus *pmus, const char *sysfs)
{
	struct list paths __cleanup(list__exit) = {};

	*pmus = (struct pmus){};
	sysfs__glob(&paths, "%s/bus/event_source/devices/*", sysfs);
	vec__for_each(path, &paths)
		add_pmu(pmus, *path);
}

void pmus__exit(struct pmus *pmus)
{
	vec__for_each(pmu, &pmus->all) {
		free(pmu->path);
		perf_cpu_map__put(pmu->cpus);
	}
	vec__exit(&pmus->all);
}

const struct pmu *pmus__find(const struct pmus *pmus, const char *name)
{
	vec__for_each(pmu, &pmus->all)
		if (!strcmp(pmu->name, name))
			return pmu;
	return NULL;
}

const struct pmu *pmus__find_type(const struct pmus *pmus, u32 type)
{
	vec__for_each(pmu, &pmus->all)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

bool pmu__is_instance_of(const struct pmu *pmu, const char *name)
{
	const char *rest = pmu->name;

	if (!text__starts_with(rest, name) && text__starts_with(rest, "uncore_"))
		rest += strlen("uncore_");
	if (pmu->is_core || !text__starts_with(rest, name))
		return false;
	rest += strlen(name);
	return !*rest ||
	       (*rest == '_' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789abcdef")]);
}

bool pmus__have_cpu(const struct pmus *pmus, struct perf_cpu cpu)
{
	vec__for_each(pmu, &pmus->all)
		if (pmu->is_core && pmu->cpus && perf_cpu_map__has(pmu->cpus, cpu))
			return true;
	return false;
}

char *pmu__event_terms(const struct pmu *pmu, const char *name)
{
	return sysfs__read("%s/events/%s", pmu->path, name);
}

bool pmu__has_event(const struct pmu *pmu, const char *name)
{
	char *terms = pmu__event_terms(pmu, name);
	bool exists = terms;

	free(terms);
	return exists;
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	if (!strcmp(name, "config2"))
		return &attr->config2;
	if (!strcmp(name, "config3"))
		return &attr->config3;
	return NULL;
}

/* The value's bits go to those of @ranges, such as "0-7,32-35", from the lowest up. */
static int deposit(__u64 *word, char *ranges, u64 value)
{
	u64 mask = 0;

	for (char *range; (range = strsep(&ranges, ","));) {
		unsigned long first = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;

		for (unsigned long bit = first; bit <= last && bit < 64; bit++)
			mask |= BIT(bit);
	}
	*word &= ~mask;
	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			*word |= mask & -mask;
	return value ? -ERANGE : 0;
}

int pmu__set_term(const struct pmu *pmu, const char *term, u64 value, struct perf_event_attr *attr)
{
	__u64 *word = config_word(attr, term);
	char *format, *ranges;
	int err;

	if (word) {
		*word = value;
		return 0;
	}
	format = ranges = pmu ? sysfs__read("%s/format/%s", pmu->path, term) : NULL;
	if (format)
		word = config_word(attr, strsep(&ranges, ":"));
	err = word ? deposit(word, ranges, value) : -ENOENT;
	free(format);
	return err;
}
