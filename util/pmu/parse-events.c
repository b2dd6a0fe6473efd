// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf's language of events:
 *
 *	list  = item {"," item}
 *	item  = event | [NAME] "{" event {"," event} "}" [":" MODIFIERS]
 *	event = name [":" MODIFIERS] | name "/" TERMS "/" [":"] [MODIFIERS]
 *
 * A name is tried as a generic event (cycles), a raw one (r1a8), a PMU (cpu), an event in some
 * PMU's directory (mem-loads), tracepoints (sched:sched_wak*), and last as a vendor's name. A
 * breakpoint, mem:ADDRESS[/LENGTH][:rwx], has a syntax of its own, and so has a probe
 * (util/probe/spec.h).
 *
 * Where there are several kinds of CPU, each has a PMU. An item is then read once for each, so that
 * no group spans two. A pass that meets an event which only another kind has is discarded.
 */
#include "util/pmu/parse-events.h"

#include <linux/hw_breakpoint.h>
#include <strings.h>

#include "util/base/text.h"
#include "util/event/evsel.h"
#include "util/pmu/attr-open.h"
#include "util/pmu/terms.h"
#include "util/pmu/tracefs.h"
#include "util/pmu/vendor.h"
#include "util/probe/probe.h"

struct parser {
	struct live_events *events;
	struct diag *diag;
	struct arena arena;
	const struct pmu *core; /* the kind of CPU that the item is being read for, or NULL */
	bool used_core;
	bool is_trial; /* an unknown name is -ENOENT, and gets no message */
};

struct spelling {
	const char *full_text;
	char *name;
	const char *terms;
	const char *modifiers;
};

/* The length of the first item of @text. Commas in braces, slashes or quotes do not end it. */
static size_t item_length(const char *text)
{
	bool in_group = false, in_terms = false, in_quotes = false;
	bool is_breakpoint = text__starts_with(text, "mem:");
	size_t i;

	if (probe_spec__has_prefix(text))
		return probe_spec__get_length(text);
	for (i = 0; text[i] && (text[i] != ',' || in_group || in_terms || in_quotes); i++) {
		if (text[i] == '\'')
			in_quotes = !in_quotes;
		else if (!in_quotes && strchr("{}", text[i]))
			in_group = text[i] == '{';
		else if (!in_quotes && !in_group && !is_breakpoint && text[i] == '/')
			in_terms = !in_terms;
	}
	return i;
}

static int for_each_item(struct parser *parser, const char *list,
			 int (*parse)(struct parser *parser, const char *item))
{
	for (;; list++) {
		size_t length, used;
		int err;

		list += strspn(list, " \t\n");
		length = used = item_length(list);
		while (used && strchr(" \t\n", list[used - 1]))
			used--;
		if (!used)
			return diag__usage(parser->diag, "an event's name is missing");
		err = parse(parser, arena__strndup(&parser->arena, list, used));
		list += length;
		if (err || !*list)
			return err;
	}
}

static int split_event(struct parser *parser, const char *text, struct spelling *spelling)
{
	char *name = arena__strdup(&parser->arena, text);
	char *open = strchr(name, '/'), *close = strrchr(name, '/'), *colon = strrchr(name, ':');

	*spelling = (struct spelling){ text, name, "", "" };
	if (open && open == close)
		return diag__usage(parser->diag, "the terms of '%s' do not end with '/'", text);
	if (open) {
		*open = *close = '\0';
		spelling->terms = open + 1;
		spelling->modifiers = close + 1 + (close[1] == ':');
	} else if (colon && modifiers__are_valid(colon + 1)) {
		*colon = '\0';
		spelling->modifiers = colon + 1;
	}
	return 0;
}

/*
 * Before Linux 6.6, Arm PMUs reject a PMU type in a generic event, and choose the PMU by the CPU.
 */
static bool supports_extended_type(const struct pmu *core)
{
	struct perf_event_attr attr = { .config = PERF_COUNT_HW_INSTRUCTIONS };

	if (attr__probe(attr))
		return true;
	attr.config |= (u64)core->type << PERF_PMU_TYPE_SHIFT;
	return attr__probe(attr) != -ENOENT;
}

/* Adds a generic or raw event, for one kind of CPU if @core is not NULL. */
static struct live_event *add_generic(struct parser *parser, const char *name,
				      const struct perf_event_attr *attr, const struct pmu *core)
{
	struct live_event *event = live_events__add(parser->events, name, attr->type, attr->config);

	if (!core || parser->events->pmus.nr_cores < 2)
		return event;
	event->pmu = core;
	if (attr->type == PERF_TYPE_RAW)
		event->attr.type = core->type;
	else if (supports_extended_type(core))
		event->attr.config |= (u64)core->type << PERF_PMU_TYPE_SHIFT;
	return event;
}

/* These return -ENOENT, and say nothing, for a name that is not of their kind. */

static const char *qualify_name(struct parser *parser, const struct spelling *spelling)
{
	return arena__printf(&parser->arena, "%s/%s%s%s/%s", parser->core->name, spelling->name,
			     *spelling->terms ? "," : "", spelling->terms, spelling->modifiers);
}

static int parse_generic(struct parser *parser, const struct spelling *spelling)
{
	struct perf_event_attr attr = {};
	const char *name = spelling->full_text;
	const struct pmu *core = NULL;
	u64 raw;

	if (raw_event__parse(spelling->name, &raw))
		attr = (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = raw };
	else if (!event_name__to_config(spelling->name, &attr))
		return -ENOENT;
	if (parser->core && attr.type != PERF_TYPE_SOFTWARE) {
		core = parser->core;
		name = qualify_name(parser, spelling);
	}
	return live_event__apply_terms(add_generic(parser, name, &attr, core), NULL,
				       spelling->terms, parser->diag);
}

static int add_pmu_event(struct parser *parser, const struct pmu *pmu, const char *name,
			 const char *terms)
{
	char *first = arena__strndup(&parser->arena, terms, strcspn(terms, ","));
	struct perf_event_attr attr = {};
	struct live_event *event;

	if (pmu->is_core && event_name__to_config(first, &attr) &&
	    attr.type != PERF_TYPE_SOFTWARE) {
		event = add_generic(parser, name, &attr, pmu);
		terms += strlen(first);
	} else {
		event = live_events__add(parser->events, name, pmu->type, 0);
		event->pmu = pmu;
	}
	return live_event__apply_terms(event, pmu, terms, parser->diag);
}

static int parse_pmu_instances(struct parser *parser, const struct spelling *spelling)
{
	int err = -ENOENT;

	vec__for_each(pmu, &parser->events->pmus.all)
		if (pmu__is_instance_of(pmu, spelling->name) && (!err || err == -ENOENT))
			err = add_pmu_event(parser, pmu, spelling->full_text, spelling->terms);
	return err;
}

static int parse_pmu(struct parser *parser, const struct spelling *spelling)
{
	const struct pmu *pmu = pmus__find(&parser->events->pmus, spelling->name);

	if (pmu_name__is_trace(spelling->name)) {
		diag__error(parser->diag, 0, "'%s' is a hardware trace, which is left to perf",
			    spelling->name);
		diag__hint(parser->diag, "record it with 'perf record -e %s'; %s",
			   spelling->full_text,
			   text__starts_with(spelling->name, "arm_spe") ?
				   "perfx reads the result" :
				   "perfx reads what 'perf inject --itrace' makes of that");
		return -EOPNOTSUPP;
	}
	if (!strchr(spelling->full_text, '/'))
		return -ENOENT;
	if (!pmu)
		return parse_pmu_instances(parser, spelling);
	return add_pmu_event(parser, pmu, spelling->full_text, spelling->terms);
}

static int parse_pmu_event(struct parser *parser, const struct spelling *spelling)
{
	const char *terms = arena__printf(&parser->arena, "%s,%s", spelling->name, spelling->terms);
	bool is_of_other_core = false;
	int err = -ENOENT;

	vec__for_each(pmu, &parser->events->pmus.all) {
		bool is_hybrid = parser->core && pmu->is_core;

		if (pmu->is_trace || !pmu__has_event(pmu, spelling->name))
			continue;
		if (is_hybrid && pmu != parser->core)
			is_of_other_core = true;
		else if (!err || err == -ENOENT)
			err = add_pmu_event(parser, pmu,
					    is_hybrid ? qualify_name(parser, spelling) :
							spelling->full_text,
					    terms);
	}
	return err == -ENOENT && is_of_other_core ? -EXDEV : err;
}

static int parse_tool_event(struct parser *parser, const struct spelling *spelling)
{
	int index;

	if (!parser->events->is_counting || !text__to_choice(TOOL_EVENTS, spelling->name, &index))
		return -ENOENT;
	live_events__add(parser->events, spelling->name, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY)
		->unit = mem__strdup("ns");
	return 0;
}

/* Takes over @name. */
static int add_tracepoint(struct parser *parser, const char *path, char *name, const char *terms)
{
	struct live_event *event =
		live_events__add(parser->events, "", PERF_TYPE_TRACEPOINT, tracepoint__id(path));

	event->tracepoint = mem__strdup(path);
	live_event__rename(event, name);
	return live_event__apply_terms(event, NULL, terms, parser->diag);
}

static int parse_tracepoints(struct parser *parser, const struct spelling *spelling)
{
	const char *suffix = spelling->full_text + strlen(spelling->name);
	struct list paths __cleanup(list__exit) = {};
	int err;

	tracefs__find(parser->events->sysfs, spelling->name, &paths);
	err = paths.nr ? 0 : -ENOENT;
	vec__for_each(path, &paths)
		err = err   ?:
			      add_tracepoint(parser, *path, tracepoint__name(*path, suffix),
					     spelling->terms);
	return err;
}

static int parse_probe(struct parser *parser, const char *text)
{
	struct probe_spec spec __cleanup(probe_spec__exit);
	struct probe_events probes __cleanup(probe_events__exit) = {};
	int err = probe_spec__parse(&spec, text, parser->diag);

	err = err ?: probe_events__define(&probes, &spec, &parser->events->probes, parser->diag);
	vec__for_each(probe, &probes)
		err = err   ?:
			      add_tracepoint(parser, probe->tracepoint, mem__strdup(probe->name),
					     spec.terms);
	return err;
}

static int parse_vendor(struct parser *parser, struct spelling *spelling)
{
	struct perf_event_attr attr;
	struct live_event *event;

	if (*spelling->modifiers && !strchr(spelling->full_text, '/') &&
	    vendor_event__has_unit_mask(spelling->name, spelling->modifiers)) {
		spelling->name = arena__strdup(&parser->arena, spelling->full_text);
		spelling->modifiers = "";
	}
	if (!vendor_event__encode(spelling->name, &attr))
		return -ENOENT;
	event = live_events__add(parser->events, spelling->full_text, attr.type, attr.config);
	event->attr = attr;
	event->has_privilege = attr.exclude_user || attr.exclude_kernel;
	event->pmu = pmus__find_type(&parser->events->pmus, attr.type);
	return live_event__apply_terms(event, event->pmu, spelling->terms, parser->diag);
}

static int parse_breakpoint(struct parser *parser, const char *full_text)
{
	struct live_event *event =
		live_events__add(parser->events, full_text, PERF_TYPE_BREAKPOINT, 0);
	char *rest = arena__strdup(&parser->arena, full_text + strlen("mem:"));
	char *length = strsep(&rest, ":"), *address = strsep(&length, "/");
	const char *access = rest && strspn(rest, "rwx") ? strsep(&rest, ":") : "rw";
	u64 start, size = strchr(access, 'x') ? sizeof(long) : HW_BREAKPOINT_LEN_4;

	if (!text__to_u64(address, &start) || (length && !text__to_u64(length, &size)) ||
	    access[strspn(access, "rwx")])
		return diag__usage(parser->diag, "bad breakpoint '%s': use %s", full_text,
				   "mem:ADDRESS[/LENGTH][:rwx]");
	event->attr.bp_addr = start;
	event->attr.bp_len = size;
	event->attr.bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
			      (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
			      (strchr(access, 'x') ? HW_BREAKPOINT_X : 0);
	return live_event__apply_modifiers(event, rest ?: "", parser->diag);
}

static int reject_name(struct parser *parser, const struct spelling *spelling)
{
	char *first = arena__strndup(&parser->arena, spelling->name, strcspn(spelling->name, ":"));
	struct perf_event_attr attr;

	if (parser->is_trial)
		return -ENOENT;
	if (strchr(spelling->name, ':') && event_name__to_config(first, &attr))
		return diag__usage(parser->diag, "bad modifiers '%s' for '%s'",
				   spelling->name + strlen(first) + 1, first);
	diag__error(parser->diag, 0, "unknown event '%s'", spelling->full_text);
	if (strchr(spelling->name, ':') && !strstr(spelling->name, "::"))
		tracefs__hint(parser->events->sysfs, parser->diag);
	else if (!parser->events->pmus.nr_cores)
		diag__hint(parser->diag, "this machine has no hardware PMU; cpu-clock, page-faults "
					 "and tracepoints need none");
	else
		diag__hint(parser->diag,
			   "libpfm4 may be older than this CPU: give the event by its "
			   "number, as in r01c2 or cpu/event=0xc2,umask=1/");
	return -ENODEV;
}

static int parse_event(struct parser *parser, const char *text)
{
	static int (*const kinds[])(struct parser *, const struct spelling *) = {
		parse_generic, parse_tool_event, parse_pmu, parse_pmu_event, parse_tracepoints,
	};
	size_t first = parser->events->all.nr;
	struct spelling spelling;
	int err;

	if (text__starts_with(text, "mem:"))
		return parse_breakpoint(parser, text);
	if (probe_spec__has_prefix(text))
		return parse_probe(parser, text);
	if (split_event(parser, text, &spelling))
		return -EUSAGE;
	err = -ENOENT;
	for (size_t i = 0; i < ARRAY_SIZE(kinds) && err == -ENOENT; i++)
		err = kinds[i](parser, &spelling);
	if (err == -ENOENT)
		err = parse_vendor(parser, &spelling);
	if (err == -ENOENT)
		return reject_name(parser, &spelling);
	for (size_t i = first; i < parser->events->all.nr && !err; i++) {
		struct live_event *event = parser->events->all.at[i];

		if (parser->core && event->pmu && event->pmu->is_core) {
			if (event->pmu != parser->core)
				return -EXDEV;
			parser->used_core = true;
		}
		err = live_event__apply_modifiers(event, spelling.modifiers, parser->diag);
	}
	return err;
}

/* Makes a group of the events from @first on. It runs on the CPUs that all of them can. */
static int join_group(struct parser *parser, size_t first, const char *name, const char *modifiers)
{
	struct live_event **members = parser->events->all.at + first, *leader = members[0];
	int err = 0;

	leader->nr_members = parser->events->all.nr - first;
	leader->group_name = *name ? mem__strdup(name) : NULL;
	for (size_t i = 0; i < leader->nr_members && !err; i++) {
		members[i]->leader = leader;
		if (!leader->pmu || !leader->pmu->cpus)
			leader->pmu = members[i]->pmu ?: leader->pmu;
		err = live_event__apply_modifiers(members[i], modifiers, parser->diag);
	}
	return err;
}

static int parse_event_or_group(struct parser *parser, const char *text)
{
	char *name = arena__strdup(&parser->arena, text);
	char *open = strchr(name, '{'), *close = strrchr(name, '}');
	size_t first = parser->events->all.nr;

	if ((!open && !close) || probe_spec__has_prefix(text))
		return parse_event(parser, text);
	if (!open || !close || close < open || strchr(open + 1, '{') ||
	    (close[1] && close[1] != ':'))
		return diag__usage(parser->diag, "bad group '%s': use {EVENT,...}[:MODIFIERS]",
				   text);
	*open = *close = '\0';
	return for_each_item(parser, open + 1, parse_event) ?:
		       join_group(parser, first, name, close + 1 + !!close[1]);
}

static int parse_item(struct parser *parser, const char *text)
{
	struct live_events *events = parser->events;
	size_t first = events->all.nr;
	u32 position = events->nr_positions;

	if (events->pmus.nr_cores < 2)
		return parse_event_or_group(parser, text);
	vec__for_each(pmu, &events->pmus.all) {
		size_t nr_before = events->all.nr;
		int err;

		if (!pmu->is_core || pmu->is_offline)
			continue;
		parser->core = pmu;
		parser->used_core = false;
		events->nr_positions = position;
		err = parse_event_or_group(parser, text);
		if (err == -EXDEV)
			live_events__truncate(events, nr_before);
		else if (err || !parser->used_core)
			return err;
	}
	if (events->all.nr == first)
		return parser->is_trial ?
			       -ENOENT :
			       diag__usage(parser->diag,
					   "no kind of CPU that is online has all of '%s'", text);
	events->nr_positions = vec__last(&events->all)->position + 1;
	return 0;
}

static int parse_list(struct live_events *events, const char *list, bool is_trial)
{
	struct parser parser = { .events = events, .diag = events->diag, .is_trial = is_trial };
	size_t first = events->all.nr;
	int err = for_each_item(&parser, list, parse_item);

	if (err)
		live_events__truncate(events, first);
	else
		events->last_parsed = first;
	arena__exit(&parser.arena);
	return err;
}

int live_events__parse(struct live_events *events, const char *list)
{
	return parse_list(events, list, false);
}

bool live_events__try_parse(struct live_events *events, const char *list)
{
	return !parse_list(events, list, true);
}
