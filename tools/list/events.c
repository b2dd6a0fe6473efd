// SPDX-License-Identifier: GPL-2.0-only
/* Lists the generic events that this machine supports, those of its PMUs, and its tracepoints. */
#include <fnmatch.h>
#include <unistd.h>

#include "tools/list/list.h"
#include "util/base/slice.h"
#include "util/base/sysfs.h"
#include "util/base/text.h"
#include "util/event/evsel.h"
#include "util/pmu/attr-open.h"
#include "util/pmu/tracefs.h"
#include "util/pmu/vendor.h"

enum event_kind {
	KIND_HARDWARE,
	KIND_SOFTWARE,
	KIND_CACHE,
	KIND_TOOL,
	KIND_PMU,
	KIND_VENDOR,
	KIND_TRACEPOINT,
};

static const struct {
	const char *name, *spellings;
} kinds[] = {
	{ "hardware", "hardware|hw" },
	{ "software", "software|sw" },
	{ "cache", "cache|hwcache" },
	{ "tool", "tool" },
	{ "pmu", "pmu" },
	{ "vendor", "vendor|pfm" },
	{ "tracepoint", "tracepoint" },
};

struct selection {
	struct event_listing *listing;
	const char *pattern;
	int kind; /* -1 unless the pattern names one */
};

static bool is_selected(const struct selection *selection, enum event_kind kind, const char *name)
{
	if (selection->kind >= 0)
		return selection->kind == (int)kind;
	return is_glob(selection->pattern) ? !fnmatch(selection->pattern, name, FNM_CASEFOLD) :
					     !!strcasestr(name, selection->pattern);
}

static void add_event(struct selection *selection, enum event_kind kind, const char *name,
		      const char *details)
{
	if (is_selected(selection, kind, name))
		event_listing__add_row(selection->listing, name, kinds[kind].name, details);
}

/* An event that only a privileged user may open is still listed. */
static bool is_supported(const struct event_listing *listing, u32 type, u64 config)
{
	struct perf_event_attr attr = {};
	int fd;

	attr__make_idle(&attr);
	attr.type = type;
	attr.config = config;
	fd = attr__open(&attr, 0, -1, -1, 0);
	if (fd >= 0)
		close(fd);
	return fd >= 0 || ((fd == -EACCES || fd == -EPERM) &&
			   (type == PERF_TYPE_SOFTWARE || listing->events.pmus.nr_cores));
}

static void add_generic_event(struct selection *selection, enum event_kind kind, u32 type,
			      u64 config)
{
	const char *name = event_name__of_config(type, config);

	if (name && is_selected(selection, kind, name) &&
	    is_supported(selection->listing, type, config))
		add_event(selection, kind, name, NULL);
}

static void add_generic_events(struct selection *selection)
{
	for (u64 config = 0; config < PERF_COUNT_HW_MAX; config++)
		add_generic_event(selection, KIND_HARDWARE, PERF_TYPE_HARDWARE, config);
	for (u64 config = 0; config < PERF_COUNT_SW_MAX; config++)
		add_generic_event(selection, KIND_SOFTWARE, PERF_TYPE_SOFTWARE, config);
	for (u64 cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
		for (u64 operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++)
			for (u64 result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++)
				add_generic_event(selection, KIND_CACHE, PERF_TYPE_HW_CACHE,
						  cache | operation << 8 | result << 16);
}

static void add_tool_events(struct selection *selection)
{
	char names[] = TOOL_EVENTS;

	for (char *rest = names; rest;)
		add_event(selection, KIND_TOOL, strsep(&rest, "|"), "only for perfx stat");
}

/* Beside an event's file are others with its unit and scale, which have a dot in their names. */
static void add_pmu_events(struct selection *selection, const struct pmu *pmu)
{
	struct list paths __cleanup(list__exit) = {};

	sysfs__glob(&paths, "%s/events/*", pmu->path);
	vec__for_each(path, &paths) {
		const char *event = text__basename(*path);
		char *name = mem__printf("%s/%s/", pmu->name, event);
		char *terms = strchr(event, '.') ? NULL : pmu__event_terms(pmu, event);

		if (terms)
			add_event(selection, KIND_PMU, name, terms);
		free(terms);
		free(name);
	}
}

static void add_vendor_event(void *selection, const char *name, const char *description)
{
	add_event(selection, KIND_VENDOR, name, description);
}

/* A field's line is "field:TYPE NAME[LENGTH];" and more. */
static void format_fields(const char *tracepoint, struct buf *out)
{
	char *format = sysfs__read("%s/format", tracepoint);

	for (const char *at = format; at && (at = strstr(at, "\tfield:")); at++) {
		struct slice declaration = slice__of(at, strcspn(at, ";")), name;

		if (slice__ends_with(declaration, "]"))
			declaration.end =
				slice__find_last_char(declaration, '[') ?: declaration.end;
		name = slice__consume_last_word(&declaration);
		if (!slice__starts_with(name, "common_") && !slice__starts_with(name, "__"))
			buf__printf(out, "%s%.*s", out->size ? " " : "", (int)slice__size(name),
				    name.at);
	}
	free(format);
}

static void add_tracepoints(struct selection *selection)
{
	const struct live_events *events = &selection->listing->events;
	struct list paths __cleanup(list__exit) = {};
	struct buf fields __cleanup(buf__exit) = {};

	tracefs__find(events->sysfs, "*:*", &paths);
	if (!paths.nr) {
		diag__warn(events->diag, "cannot list the tracepoints");
		tracefs__hint(events->sysfs, events->diag);
	}
	vec__for_each(path, &paths) {
		char *name = tracepoint__name(*path, "");

		fields.size = 0;
		/* The probes of other runs vanish with them. */
		if (!text__starts_with(name, PROBE_GROUP_PREFIX) &&
		    is_selected(selection, KIND_TRACEPOINT, name)) {
			format_fields(*path, &fields);
			add_event(selection, KIND_TRACEPOINT, name,
				  fields.size ? buf__text(&fields) : NULL);
		}
		free(name);
	}
}

void event_listing__add_events(struct event_listing *listing, const char *pattern)
{
	struct selection selection = { listing, pattern, -1 };
	int index;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text__to_choice(kinds[i].spellings, pattern, &index))
			selection.kind = i;
	add_generic_events(&selection);
	add_tool_events(&selection);
	vec__for_each(pmu, &listing->events.pmus.all)
		add_pmu_events(&selection, pmu);
	if (listing->events.pmus.nr_cores)
		vendor_events__for_each(add_vendor_event, &selection);
	if (selection.kind < 0 || selection.kind == KIND_TRACEPOINT)
		add_tracepoints(&selection);
}
