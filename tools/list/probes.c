// SPDX-License-Identifier: GPL-2.0-only
/* Lists what can be probed or timed, each with its parameters. It defines no probe. */
#include "tools/list/list.h"
#include "util/arch/syscalls.h"
#include "util/base/text.h"
#include "util/probe/abi.h"
#include "util/probe/target.h"

static void format_prototype(const struct typed_function *function, struct buf *out)
{
	buf__printf(out, "%s (", function->return_type->name);
	for (u32 i = 0; i < function->nr_parameters; i++) {
		const struct variable *parameter = &function->variables[i];
		bool needs_space = *parameter->name && !text__ends_with(parameter->type->name, "*");

		buf__printf(out, "%s%s%s%s", i ? ", " : "", parameter->type->name,
			    needs_space ? " " : "", parameter->name);
	}
	buf__add_text(out, function->nr_parameters ? ")" : "void)");
}

/* The name has the path as it was given, so that it can be passed to -e. */
static void add_point(struct event_listing *listing, struct probe_target *target,
		      const struct probe_point *point)
{
	const struct probe_spec *spec = target->spec;
	const char *kind = probe_spec__get_prefix(spec), *operands = point->sites.at[0].operands;
	const struct typed_function *function =
		operands ? NULL : probe_target__get_function(target, point, point->sites.at);
	struct buf details __cleanup(buf__exit) = {};
	char *name = mem__printf("%s:%s%s%s%s%s", kind, spec->path ?: "", spec->path ? ":" : "",
				 point->scope ?: "", point->scope ? ":" : "", point->name);

	if (function)
		format_prototype(function, &details);
	else
		buf__add_text(&details, operands ?: "");
	event_listing__add_row(listing, name, kind, details.size ? buf__text(&details) : NULL);
	free(name);
}

static int compare_points(const void *first, const void *second)
{
	const struct probe_point *a = *(struct probe_point *const *)first;
	const struct probe_point *b = *(struct probe_point *const *)second;

	return strcmp(a->scope ?: "", b->scope ?: "") ?: strcmp(a->name, b->name);
}

static int add_matches(struct event_listing *listing, const struct probe_spec *spec)
{
	VEC(struct probe_point *) points __cleanup(vec__cleanup) = {};
	struct probe_target target;
	struct probe_point *point;
	int err = probe_target__open(&target, spec, listing->diag);

	hash__for_each(point, &target.points)
		vec__push(&points, point);
	if (!err && !points.nr)
		err = probe_target__report_no_match(&target);
	vec__sort(&points, compare_points);
	vec__for_each(each, &points)
		add_point(listing, &target, *each);
	probe_target__close(&target);
	return err;
}

int event_listing__add_probes(struct event_listing *listing, const char *pattern)
{
	/* "kprobe:", "uprobe:PATH" and "uprobe:PATH:" mean every function. */
	bool has_only_path = *pattern == 'u' && strchr(pattern, ':') == strrchr(pattern, ':');
	char *text = mem__printf("%s%s", pattern,
				 text__ends_with(pattern, ":") ? "*" :
				 has_only_path		       ? ":*" :
								 "");
	struct probe_spec spec __cleanup(probe_spec__exit);
	int err = probe_spec__parse(&spec, text, listing->diag);

	free(text);
	if (!err && (spec.arguments.nr || *spec.terms || spec.offset))
		return diag__usage(listing->diag,
				   "the pattern '%s' takes no arguments, terms or offset", pattern);
	return err ?: add_matches(listing, &spec);
}

void event_listing__add_system_calls(struct event_listing *listing, const char *pattern)
{
	for (size_t nr = 0; nr < syscalls__get_count(HOST_ELF_MACHINE); nr++) {
		const struct syscall *syscall = syscalls__find(HOST_ELF_MACHINE, nr);
		char *name;

		if (!syscall || !glob__matches(*pattern ? pattern : "*", syscall->name))
			continue;
		name = mem__printf("syscall:%s", syscall->name);
		event_listing__add_row(
			listing, name, "syscall",
			syscall->parameters && *syscall->parameters ? syscall->parameters : NULL);
		free(name);
	}
}
