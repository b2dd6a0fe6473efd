// SPDX-License-Identifier: GPL-2.0-only
#include "tools/latency/spans.h"

#include "util/base/text.h"
#include "util/probe/spec.h"
#include "util/timeline/event-lists.h"

#define SYSCALL_PREFIX "syscall:"

/* Takes the next item of a comma list, or returns NULL at its end. */
static char *consume_item(struct span_specs *specs, const char **rest)
{
	const char *item = *rest;
	size_t length;

	if (!item)
		return NULL;
	length = probe_spec__has_prefix(item) ? probe_spec__get_length(item) : strcspn(item, ",");
	*rest = item[length] ? item + length + 1 : NULL;
	return arena__strndup(&specs->arena, item, length);
}

static int reject_span(const char *text, struct diag *diag)
{
	diag__usage(diag, "bad span '%s'", text);
	diag__hint(diag, "use kprobe:FUNCTION, uprobe:PATH:FUNCTION, syscall:NAME or "
			 "START,END[,FIELD...]; put -- before a command");
	return -EUSAGE;
}

static int parse_keys(struct span_specs *specs, struct span_spec *spec, const char *rest,
		      struct diag *diag)
{
	size_t nr_keys = 0;

	for (char *key; (key = consume_item(specs, &rest)); nr_keys++) {
		if (nr_keys == CALL_MAX_KEYS)
			return diag__usage(diag, "a pair may be joined by at most %d fields",
					   CALL_MAX_KEYS);
		spec->start_keys[nr_keys] = strsep(&key, "=");
		spec->end_keys[nr_keys] = key ?: spec->start_keys[nr_keys];
		if (!*spec->start_keys[nr_keys] || !*spec->end_keys[nr_keys] ||
		    strchr(spec->start_keys[nr_keys], ':'))
			return reject_span(spec->text, diag);
	}
	spec->pairing = nr_keys ? CALL_BY_KEY : CALL_BY_THREAD;
	return 0;
}

static int check_function(const char *text, struct diag *diag)
{
	struct probe_spec probe __cleanup(probe_spec__exit);
	int err = probe_spec__parse(&probe, text, diag);

	if (!err && (probe.kind == PROBE_USDT || probe.offset))
		return diag__usage(diag, "'%s' is an instant, so it needs an end: use START,END",
				   text);
	if (!err && *probe.terms)
		return diag__usage(diag, "the span '%s' takes no terms", text);
	return err;
}

int span_specs__add(struct span_specs *specs, const char *text, struct diag *diag)
{
	const char *rest = text;
	struct span_spec spec = { arena__strdup(&specs->arena, text) };
	int err = 0;

	spec.start = consume_item(specs, &rest);
	spec.end = consume_item(specs, &rest);
	if (text__starts_with(spec.start, SYSCALL_PREFIX) && !spec.end) {
		spec.pairing = CALL_SYSTEM_CALL;
		spec.start += strlen(SYSCALL_PREFIX);
	} else if (probe_spec__has_prefix(spec.start) && !spec.end) {
		spec.pairing = CALL_FUNCTION;
		err = check_function(spec.start, diag);
	} else if (spec.end && strchr(spec.start, ':') && strchr(spec.end, ':') &&
		   !text__starts_with(spec.start, SYSCALL_PREFIX)) {
		err = parse_keys(specs, &spec, rest, diag);
	} else {
		err = reject_span(text, diag);
	}
	if (!err)
		vec__push(&specs->all, spec);
	return err;
}

void span_specs__exit(struct span_specs *specs)
{
	vec__exit(&specs->all);
	arena__exit(&specs->arena);
}

bool span_specs__select_system_call(const struct span_specs *specs, const char *name)
{
	vec__for_each(spec, &specs->all)
		if (spec->pairing == CALL_SYSTEM_CALL && glob__matches(spec->start, name))
			return true;
	return !specs->all.nr;
}

bool is_scheduler_event(const char *event)
{
	const char *found = strstr(SCHED_EVENTS, event);

	return found && text__starts_with(event, "sched:") && strchr(",", found[strlen(event)]);
}
