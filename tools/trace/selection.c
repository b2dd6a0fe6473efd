// SPDX-License-Identifier: GPL-2.0-only
#include "tools/trace/selection.h"

#include <elf.h>
#include <fnmatch.h>

#include "tools/trace/signature.h"
#include "util/base/sysfs.h"
#include "util/base/text.h"
#include "util/live/syscall-events.h"
#include "util/pmu/parse-events.h"
#include "util/pmu/tracefs.h"
#include "util/probe/abi.h"

/*
 * Each further tracepoint makes every fork slower, so unless -e names others only these get paths.
 */
#define COMMON_PATH_SYSCALLS                                                                   \
	"execve|open|openat|openat2|stat|newfstatat|statx|statfs|access|faccessat|faccessat2|" \
	"readlink|readlinkat|chdir|mkdir|mkdirat|rmdir|unlink|unlinkat|rename|renameat|renameat2"

static const u16 elf_machines[] = { EM_X86_64, EM_386, EM_AARCH64, EM_ARM };
static const struct field_filter no_filter;

static bool matches_any(const struct list *patterns, const char *name)
{
	vec__for_each(pattern, patterns)
		if (!fnmatch(*pattern, name, 0))
			return true;
	return false;
}

/* Whether, on any architecture, @pattern matches a system call that has @parameter, if not NULL. */
static bool matches_syscall(const char *pattern, const char *parameter)
{
	for (size_t i = 0; i < ARRAY_SIZE(elf_machines); i++) {
		for (size_t nr = 0; nr < syscalls__get_count(elf_machines[i]); nr++) {
			const struct syscall *syscall = syscalls__find(elf_machines[i], (s64)nr);
			struct syscall_signature signature;

			if (!syscall || fnmatch(pattern, syscall->name, 0))
				continue;
			syscall_signature__init(&signature, syscall, true);
			if (!parameter || syscall_signature__find(&signature, parameter) >= 0)
				return true;
		}
	}
	return !parameter && !fnmatch("syscall_[0-9]*", pattern, 0);
}

int selection__add_list(struct selection *selection, const char *list, struct diag *diag)
{
	struct selector *selector = vec__add(&selection->selectors);
	struct list items __cleanup(list__exit) = {};

	selector->is_negated = *list == '!';
	list__add_split(&items, list + selector->is_negated);
	vec__for_each(item, &items)
		list__add(matches_syscall(*item, NULL) ? &selector->syscalls : &selector->events,
			  *item);
	if (!items.nr)
		return diag__usage(diag, "option '-e' needs system calls or events");
	if (selector->is_negated && selector->events.nr)
		return diag__usage(diag, "'%s' is no system call, so '!' cannot exclude it",
				   selector->events.at[0]);
	return 0;
}

int selection__add_filter(struct selection *selection, const char *text, struct diag *diag)
{
	if (!selection->selectors.nr || vec__last(&selection->selectors).is_negated)
		return diag__usage(diag, "a filter must follow the -e that it is for");
	list__add(&vec__last(&selection->selectors).filter_texts, text);
	return 0;
}

static int check_parameter(const struct selector *selector, const char *name, struct diag *diag)
{
	if (!selector->syscalls.nr || !strcmp(name, "ret") || is_common_field(name))
		return 0;
	vec__for_each(pattern, &selector->syscalls)
		if (matches_syscall(*pattern, name))
			return 0;
	diag__usage(diag, "the system call '%s' has no parameter '%s'", selector->syscalls.at[0],
		    name);
	diag__hint(diag, "without --filter, each line shows the names; the result is 'ret'");
	return -EUSAGE;
}

int selection__compile_filters(struct selection *selection, struct diag *diag)
{
	int err = 0;

	vec__for_each(selector, &selection->selectors) {
		if (selection->is_live && !selector->syscalls.nr)
			continue;
		vec__for_each(text, &selector->filter_texts)
			err = err ?: field_filter__add(&selector->filter, *text, diag);
		vec__for_each(name, &selector->filter.field_names)
			err = err ?: check_parameter(selector, *name, diag);
	}
	return err;
}

static bool lists_syscalls(const struct selection *selection, bool is_negated)
{
	vec__for_each(selector, &selection->selectors)
		if (selector->syscalls.nr && selector->is_negated == is_negated)
			return true;
	return false;
}

/* As in perf, a list of other events alone turns the system calls off. */
bool selection__has_syscalls(const struct selection *selection)
{
	if (selection->all_syscalls)
		return selection->all_syscalls > 0;
	return !selection->selectors.nr || lists_syscalls(selection, false) ||
	       lists_syscalls(selection, true);
}

const struct field_filter *selection__find_syscall(const struct selection *selection,
						   const char *name)
{
	const struct field_filter *filter = lists_syscalls(selection, false) ? NULL : &no_filter;

	if (!selection__has_syscalls(selection))
		return NULL;
	vec__for_each(selector, &selection->selectors) {
		if (!matches_any(&selector->syscalls, name))
			continue;
		if (selector->is_negated)
			return NULL;
		filter = &selector->filter;
	}
	return filter;
}

static const struct selector *find_selector(const struct selection *selection,
					    const struct evsel *evsel)
{
	vec__for_each(selector, &selection->selectors)
		vec__for_each(name, &selector->events)
			if (evsel__is_named(evsel, *name))
				return selector;
	return NULL;
}

bool selection__names_event(const struct selection *selection, const struct evsel *evsel)
{
	return find_selector(selection, evsel);
}

const struct field_filter *selection__find_event(const struct selection *selection,
						 const struct evsel *evsel)
{
	const struct selector *selector = find_selector(selection, evsel);

	if (selection->is_live || !selection->selectors.nr)
		return &no_filter;
	return selector ? &selector->filter : NULL;
}

static int check_event(const struct selector *selector, const char *name,
		       const struct evlist *evlist, struct diag *diag)
{
	bool is_recorded = false;

	vec__for_each(evsel, &evlist->events) {
		if (!evsel__is_named(*evsel, name))
			continue;
		is_recorded = true;
		vec__for_each(field, &selector->filter.field_names)
			if (!is_common_field(*field) && !evsel__may_have_field(*evsel, *field))
				return diag__usage(diag, "'%s' has no field '%s' to filter by",
						   (*evsel)->name, *field);
	}
	if (is_recorded)
		return 0;
	diag__error(diag, -ENOENT, "'%s' is no system call, and no such event was recorded", name);
	diag__hint(diag, "'perfx evlist' lists the events");
	return -ENOENT;
}

int selection__check_events(const struct selection *selection, const struct evlist *evlist,
			    struct diag *diag)
{
	int err = 0;

	vec__for_each(selector, &selection->selectors)
		vec__for_each(name, &selector->events)
			err = err ?: check_event(selector, *name, evlist, diag);
	return err;
}

/* The items are joined again, since a group or a list of terms has commas inside. */
static int add_listed_events(const struct selector *selector, struct live_events *events)
{
	struct buf list __cleanup(buf__exit) = {};
	int err;

	vec__for_each(item, &selector->events)
		buf__printf(&list, "%s%s", list.size ? "," : "", *item);
	if (!list.size)
		return 0;
	err = live_events__parse(events, buf__text(&list));
	vec__for_each(text, &selector->filter_texts)
		err = err ?: live_events__filter(events, *text);
	return err;
}

static bool selects_number(const struct selection *selection, u16 elf_machine, s64 nr)
{
	const struct syscall *syscall = syscalls__find(elf_machine, nr);
	char *name = syscall ? mem__strdup(syscall->name) : mem__printf("syscall_%" PRId64, nr);
	bool is_selected = selection__find_syscall(selection, name);

	free(name);
	return is_selected;
}

/*
 * The kernel cannot tell a 32-bit program's numbers from the others, so both pass its filter. On
 * x86, rt_sigreturn exits with the number -1.
 */
static bool may_select_number(const void *selection, s64 nr)
{
	return nr < 0 || selects_number(selection, HOST_ELF_MACHINE, nr) ||
	       selects_number(selection, syscalls__get_compat_machine(HOST_ELF_MACHINE), nr);
}

/* Since Linux 6.19, a call's own tracepoint has the strings that its arguments point to. */
static int add_string_event(struct live_events *events, const struct syscall *syscall)
{
	struct list paths __cleanup(list__exit) = {};
	struct syscall_signature signature;
	char *name, *format = NULL;
	int err = 0;

	syscall_signature__init(&signature, syscall, true);
	if (!syscall_signature__has_strings(&signature))
		return 0;
	name = mem__printf("syscalls:sys_enter_%s", syscall->name);
	tracefs__find(events->sysfs, name, &paths);
	if (paths.nr)
		format = sysfs__read("%s/format", paths.at[0]);
	if (format && strstr(format, STRING_FIELD_SUFFIX ";"))
		err = live_events__parse(events, name);
	free(format);
	free(name);
	return err;
}

static int add_string_events(const struct selection *selection, struct live_events *events)
{
	int err = 0, index;

	for (size_t nr = 0; nr < syscalls__get_count(HOST_ELF_MACHINE) && !err; nr++) {
		const struct syscall *syscall = syscalls__find(HOST_ELF_MACHINE, (s64)nr);

		if (syscall && selection__find_syscall(selection, syscall->name) &&
		    (lists_syscalls(selection, false) ||
		     text__to_choice(COMMON_PATH_SYSCALLS, syscall->name, &index)))
			err = add_string_event(events, syscall);
	}
	return err;
}

static int add_syscall_events(const struct selection *selection, struct live_events *events,
			      bool needs_strings)
{
	size_t first = events->all.nr;
	int err = live_events__add_syscalls(
		events, lists_syscalls(selection, false) ? may_select_number : NULL, selection);

	if (!err && needs_strings)
		err = add_string_events(selection, events);
	for (size_t i = first; i < events->all.nr; i++) {
		/* Pairing needs every event, whatever -c says, and only the exit needs a stack. */
		events->all.at[i]->attr.sample_period = 1;
		events->all.at[i]->attr.exclude_callchain_kernel = 1;
		if (i > first)
			events->all.at[i]->call_graph.kind = CALL_GRAPH_NONE;
	}
	return err;
}

int selection__add_events(const struct selection *selection, struct live_events *events,
			  bool prints_calls)
{
	bool needs_strings = prints_calls;
	int err = 0;

	vec__for_each(selector, &selection->selectors) {
		needs_strings |= selector->filter.root != NULL;
		err = err ?: add_listed_events(selector, events);
	}
	if (!err && selection__has_syscalls(selection))
		err = add_syscall_events(selection, events, needs_strings);
	return err;
}

void selection__exit(struct selection *selection)
{
	vec__for_each(selector, &selection->selectors) {
		list__exit(&selector->syscalls);
		list__exit(&selector->events);
		list__exit(&selector->filter_texts);
		field_filter__exit(&selector->filter);
	}
	vec__exit(&selection->selectors);
}
