// SPDX-License-Identifier: GPL-2.0-only
/* Event names, spelled as perf spells them. */
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>
#include <traceevent/event-parse.h>

#include "util/base/buf.h"
#include "util/base/text.h"
#include "util/event/evsel.h"

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

/* By operation, then by result. */
#define CACHE_NAMES(cache)                                         \
	{                                                          \
		{ cache "-loads", cache "-load-misses" },          \
		{ cache "-stores", cache "-store-misses" },        \
		{ cache "-prefetches", cache "-prefetch-misses" }, \
	}

static const char *const cache_names[][3][2] = {
	CACHE_NAMES("L1-dcache"), CACHE_NAMES("L1-icache"), CACHE_NAMES("LLC"),
	CACHE_NAMES("dTLB"),	  CACHE_NAMES("iTLB"),	    CACHE_NAMES("branch"),
	CACHE_NAMES("node"),
};

const char *event_name__of_config(u32 type, u64 config)
{
	/* On hybrid CPUs the upper half is the PMU's type. */
	u32 low = config, cache = low & 0xff, operation = low >> 8 & 0xff, result = low >> 16;

	if (type == PERF_TYPE_HARDWARE && low < ARRAY_SIZE(hardware_names))
		return hardware_names[low];
	if (type == PERF_TYPE_SOFTWARE && config < ARRAY_SIZE(software_names))
		return software_names[config];
	if (type == PERF_TYPE_HW_CACHE && cache < ARRAY_SIZE(cache_names) && operation < 3 &&
	    result < 2)
		return cache_names[cache][operation][result];
	return NULL;
}

static void add_modifiers(const struct perf_event_attr *attr, struct buf *name)
{
	bool limits_modes = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	/* Any other modifier makes perf exclude guests by default, and only a change is shown. */
	bool shows_side =
		attr->exclude_host || attr->exclude_guest == (limits_modes || attr->precise_ip);
	size_t start;

	buf__add_char(name, ':');
	start = name->size;
	buf__repeat(name, 'k', limits_modes && !attr->exclude_kernel);
	buf__repeat(name, 'u', limits_modes && !attr->exclude_user);
	buf__repeat(name, 'h', limits_modes && !attr->exclude_hv);
	buf__repeat(name, 'p', attr->precise_ip);
	buf__repeat(name, 'H', shows_side && !attr->exclude_host);
	buf__repeat(name, 'G', shows_side && !attr->exclude_guest);
	name->size -= name->size == start;
}

static void make_name(const struct evsel *evsel, struct buf *name)
{
	const struct perf_event_attr *attr = &evsel->attr;
	const char *known = event_name__of_config(attr->type, attr->config);

	if (known)
		buf__add_text(name, known);
	else if (evsel->format)
		buf__printf(name, "%s:%s", evsel->format->system, evsel->format->name);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		buf__printf(name, "tracepoint-%" PRIu64, (u64)attr->config);
	else if (attr->type == PERF_TYPE_RAW)
		buf__printf(name, "raw 0x%" PRIx64, (u64)attr->config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		buf__printf(name, "mem:0x%" PRIx64 ":%s%s%s", (u64)attr->bp_addr,
			    attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			    attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			    attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	else
		buf__printf(name, "pmu-%u/config=0x%" PRIx64 "/", attr->type, (u64)attr->config);
	if (known || attr->type == PERF_TYPE_RAW)
		add_modifiers(attr, name);
}

void evlist__name_events(struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events) {
		struct buf name = {};

		if ((*evsel)->name) {
			evsel__detect_packing(*evsel);
			continue;
		}
		make_name(*evsel, &name);
		evsel__set_name(*evsel, name.data, name.size);
		(*evsel)->is_unnamed = true;
		buf__exit(&name);
	}
}

/* Whether the text between the slashes only says how to sample, not what. */
static bool are_sampling_terms(const char *terms, const char *end)
{
	static const char *const names[] = { "period",	     "freq",	   "call-graph",
					     "stack-size",   "max-stack",  "time",
					     "inherit",	     "no-inherit", "overwrite",
					     "no-overwrite", "branch_type" };

	for (size_t length; terms < end; terms += strcspn(terms, ",/") + 1) {
		bool known = false;

		length = strcspn(terms, "=,/");
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			known |= strlen(names[i]) == length && !memcmp(names[i], terms, length);
		if (!known)
			return false;
	}
	return true;
}

/* Whether @name starts with a PMU that every CPU of the machine shares. */
static bool has_only_pmu(const char *name)
{
	return text__starts_with(name, "cpu/") || text__starts_with(name, "software/");
}

/* perf puts a PMU around the name of its default event, and of any event on a hybrid CPU. */
static char *name_for_any_core(const char *name)
{
	const char *open = strchr(name, '/'), *close = strrchr(name, '/'), *terms;
	bool is_core = has_only_pmu(name) || text__starts_with(name, "cpu_") ||
		       text__starts_with(name, "armv") || text__starts_with(name, "apple_");

	if (!is_core || open == close)
		return NULL;
	terms = open + 1 + strcspn(open + 1, "=,/");
	if (terms == close)
		return mem__printf("%.*s%s%s", (int)(close - open - 1), open + 1,
				   close[1] ? ":" : "", close + 1);
	if (*terms != ',' || !are_sampling_terms(terms + 1, close))
		return NULL;
	return mem__printf("%.*s/%s", (int)(terms - open - 1), open + 1, terms + 1);
}

const char *evsel__get_canonical_name(const struct evsel *evsel)
{
	return evsel->common_name && has_only_pmu(evsel->name) ? evsel->common_name : evsel->name;
}

void evsel__set_name(struct evsel *evsel, const char *name, size_t length)
{
	if (!length || !*name)
		return;
	free(evsel->name);
	evsel->name = mem__strndup(name, length);
	free(evsel->common_name);
	evsel->common_name = name_for_any_core(evsel->name);
}

size_t event_name__base_length(const char *name)
{
	const char *open = strchr(name, '/'), *close = strrchr(name, '/');
	const char *colon = strrchr(name, ':');

	/* In cpu/event=0x3c/ the terms are the event itself. */
	if (open && open != close)
		return (close > open + 1 && are_sampling_terms(open + 1, close) ? open :
										  close + 1) -
		       name;
	if (colon && colon > name && !colon[1 + strspn(colon + 1, EVENT_MODIFIERS)])
		return colon - name;
	return strlen(name);
}

static bool name_matches(const char *name, const char *requested)
{
	char *base = mem__strndup(name, event_name__base_length(name));
	bool matches = !strcmp(requested, name) || !fnmatch(requested, name, 0) ||
		       !fnmatch(requested, base, 0);

	free(base);
	return matches;
}

bool evsel__is_named(const struct evsel *evsel, const char *requested)
{
	return name_matches(evsel->name, requested) ||
	       (evsel->common_name && name_matches(evsel->common_name, requested));
}

static bool is_config_named(u32 type, u64 config, const char *name)
{
	const char *own = event_name__of_config(type, config);

	return own && !strcasecmp(own, name);
}

bool event_name__to_config(const char *name, struct perf_event_attr *attr)
{
	static const char *const synonyms[][2] = {
		{ "cpu-cycles", "cycles" },
		{ "branch-instructions", "branches" },
		{ "idle-cycles-frontend", "stalled-cycles-frontend" },
		{ "idle-cycles-backend", "stalled-cycles-backend" },
		{ "faults", "page-faults" },
		{ "cs", "context-switches" },
		{ "migrations", "cpu-migrations" },
	};
	static const u32 types[] = { PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_HW_CACHE };

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcmp(name, synonyms[i][0]))
			name = synonyms[i][1];
	/* A cache event's config is three bytes: the cache, the operation and the result. */
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		for (u64 n = 0; n < 16 * 4 * 2; n++) {
			u64 config = n % 16 | n / 16 % 4 << 8 | n / 64 << 16;

			if (is_config_named(types[i], config, name)) {
				attr->type = types[i];
				attr->config = config;
				return true;
			}
		}
	}
	return false;
}
