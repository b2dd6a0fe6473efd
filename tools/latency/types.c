// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds the spans of a recording. Those of functions and system calls are recognized by the names
 * of their events, whichever program recorded them. Any other pair is named by the user, or by the
 * command line that perfx latency left in the header.
 */
#include "tools/latency/spans.h"
#include "util/base/text.h"
#include "util/probe/spec.h"
#include "util/timeline/tracer.h"
#include "util/tracepoint/field.h"

struct finder {
	struct span_specs *specs;
	struct tracer *tracer;
	struct diag *diag;
	struct hash events; /* of const struct evsel *, by name: the tracepoints of all inputs */
};

static const struct evsel *find_event(const struct finder *finder, const char *name)
{
	const struct evsel **evsel = hash__find(&finder->events, name, strlen(name));

	return evsel ? *evsel : NULL;
}

/* Whether the event @name is one that @text, a tracepoint or a probe, would be recorded as. */
static bool matches_event(const char *text, const char *name, bool is_entry)
{
	struct buf messages __cleanup(buf__exit) = {};
	struct probe_spec spec __cleanup(probe_spec__exit);
	bool is_match = glob__matches(text, name);

	if (probe_spec__parse(&spec, text, &(struct diag){ .transcript = &messages }))
		return is_match;
	spec.is_return &= !is_entry;
	for (int has_scope = 0; has_scope < 2 && !is_match; has_scope++) {
		char *pattern =
			probe_spec__format_name(&spec,
						spec.scope				     ?:
							has_scope && spec.kind != PROBE_USER ? "*" :
											       NULL,
						spec.function);

		is_match = glob__matches(pattern, name);
		free(pattern);
	}
	return is_match;
}

static const struct evsel *match_event(const struct finder *finder, const char *text)
{
	const struct evsel **evsel;

	hash__for_each(evsel, &finder->events)
		if (matches_event(text, (*evsel)->name, false))
			return *evsel;
	return NULL;
}

static bool is_in_use(const struct finder *finder, const struct evsel *evsel)
{
	vec__for_each(type, &finder->tracer->call_types)
		if (type->start == evsel || type->end == evsel)
			return true;
	return false;
}

static int check_keys(struct finder *finder, const struct evsel *evsel, const char *const *keys)
{
	for (; *keys; keys++)
		if (!evsel__may_have_field(evsel, *keys))
			return diag__error(finder->diag, -EINVAL, "event '%s' has no field '%s'",
					   evsel->name, *keys);
	return 0;
}

/* Returns -ENOENT, with no message, if an event of the pair was not recorded. */
static int add_pair(struct finder *finder, const struct span_spec *spec)
{
	struct call_type type = { .pairing = spec->pairing,
				  .start = match_event(finder, spec->start),
				  .end = match_event(finder, spec->end) };

	if (!type.start || !type.end)
		return -ENOENT;
	if (type.start == type.end || is_in_use(finder, type.start) || is_in_use(finder, type.end))
		return diag__usage(finder->diag, "an event of '%s' is already in use", spec->text);
	type.name = arena__printf(&finder->specs->arena, "%s,%s", type.start->name, type.end->name);
	memcpy(type.start_keys, spec->start_keys, sizeof(type.start_keys));
	memcpy(type.end_keys, spec->end_keys, sizeof(type.end_keys));
	vec__push(&finder->tracer->call_types, type);
	return check_keys(finder, type.start, type.start_keys) ?:
		       check_keys(finder, type.end, type.end_keys);
}

/* Returns the type of call that @start begins by its name. It has no end if there is none. */
static struct call_type derive_type(struct finder *finder, const struct evsel *start)
{
	struct call_type type = { start->name, CALL_FUNCTION, start };
	struct arena *arena = &finder->specs->arena;
	const char *name = start->name, *end_name;

	if (!strcmp(name, "raw_syscalls:sys_enter")) {
		type.pairing = CALL_SYSTEM_CALL;
		end_name = "raw_syscalls:sys_exit";
	} else if (text__starts_with(name, "syscalls:sys_enter_")) {
		name += strlen("syscalls:sys_enter_");
		type.pairing = CALL_BY_THREAD;
		type.name = arena__printf(arena, "syscall:%s", name);
		end_name = arena__printf(arena, "syscalls:sys_exit_%s", name);
	} else if (text__starts_with(name, "kprobe:") || text__starts_with(name, "uprobe:")) {
		end_name = arena__printf(arena, "%cret%s", *name, name + 1);
	} else {
		end_name = arena__printf(arena, "%s__return", name); /* of perf probe */
	}
	type.end = find_event(finder, end_name);
	return type;
}

static bool is_selected(const struct span_spec *spec, const struct call_type *type)
{
	if (spec->pairing == CALL_FUNCTION)
		return type->pairing == CALL_FUNCTION &&
		       matches_event(spec->start, type->name, true);
	return type->pairing == CALL_SYSTEM_CALL ||
	       (type->pairing == CALL_BY_THREAD &&
		glob__matches(spec->start, strchr(type->name, ':') + 1));
}

/* Adds the types that @spec selects, or all if it is NULL. Returns -ENOENT if there is none. */
static int add_derived_types(struct finder *finder, const struct span_spec *spec)
{
	const struct evsel **start;
	int err = -ENOENT;

	hash__for_each(start, &finder->events) {
		struct call_type type = derive_type(finder, *start);

		if (!type.end || (spec && !is_selected(spec, &type)))
			continue;
		if (!is_in_use(finder, type.start) && !is_in_use(finder, type.end))
			vec__push(&finder->tracer->call_types, type);
		err = 0;
	}
	return err;
}

static int add_named_types(struct finder *finder)
{
	vec__for_each(spec, &finder->specs->all) {
		int err = spec->end ? add_pair(finder, spec) : add_derived_types(finder, spec);

		if (err == -ENOENT)
			return diag__error(finder->diag, -ENODATA,
					   "the events of '%s' were not recorded", spec->text);
		if (err)
			return err;
	}
	return 0;
}

/* Any word before the command that is a pair of recorded events was an operand. */
static void add_recorded_pairs(struct finder *finder, const struct env *env)
{
	struct buf messages __cleanup(buf__exit) = {};
	struct finder quiet = *finder;
	struct span_specs *specs = finder->specs;

	quiet.diag = &(struct diag){ .transcript = &messages };
	if (env->command_line.nr < 2 || strcmp(env->command_line.at[1], "latency"))
		return;
	for (size_t i = 2; i < env->command_line.nr && strcmp(env->command_line.at[i], "--"); i++) {
		if (!span_specs__add(specs, env->command_line.at[i], quiet.diag) &&
		    specs->all.at[0].end)
			add_pair(&quiet, specs->all.at);
		specs->all.nr = 0;
	}
}

static int add_all_types(struct finder *finder, const struct session *session)
{
	for (size_t i = 0; i < session__nr_machines(session); i++)
		add_recorded_pairs(finder, &session__machine(session, i)->input.env);
	add_derived_types(finder, NULL);
	if (finder->tracer->call_types.nr || finder->diag->is_corrupt)
		return 0;
	diag__error(finder->diag, 0, "'%s' has no spans", session__machine(session, 0)->input.name);
	diag__hint(finder->diag,
		   "record some, as in 'perfx latency syscall:read -- COMMAND', or name "
		   "two of its tracepoints: START,END");
	return -ENODATA;
}

int span_specs__find_types(struct span_specs *specs, const struct session *session,
			   struct tracer *tracer)
{
	struct finder finder = { specs, tracer, session__diag(session),
				 HASH_OF(const struct evsel *) };
	int err;

	for (size_t i = 0; i < session__nr_machines(session); i++) {
		vec__for_each(evsel, &session__machine(session, i)->input.evlist.events) {
			const char *name = (*evsel)->name;

			if ((*evsel)->format && !find_event(&finder, name))
				*(struct evsel **)hash__intern(&finder.events, name, strlen(name),
							       NULL) = *evsel;
		}
	}
	err = specs->all.nr ? add_named_types(&finder) : add_all_types(&finder, session);
	hash__exit(&finder.events);
	return err;
}
