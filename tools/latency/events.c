// SPDX-License-Identifier: GPL-2.0-only
/* Chooses the events that perfx latency records. */
#include "tools/latency/spans.h"
#include "util/arch/syscalls.h"
#include "util/base/text.h"
#include "util/live/syscall-events.h"
#include "util/pmu/parse-events.h"
#include "util/probe/abi.h"
#include "util/probe/spec.h"

#define STACK_POINTER_ARGUMENT " " CALL_STACK_POINTER_FIELD "=$stack:x64"

/* Pairing needs every firing, so -F must not apply. Stacks cost time inside the call. */
static int add_tracepoints(struct live_events *events, const char *list, bool has_stacks)
{
	size_t first = events->all.nr;
	int err = live_events__parse(events, list);

	for (size_t i = first; i < events->all.nr; i++) {
		struct live_event *event = events->all.at[i];

		event->attr.sample_period = 1;
		if (!has_stacks)
			event->call_graph.kind = CALL_GRAPH_NONE;
		if (!event->tracepoint)
			return diag__usage(events->diag, "'%s' is neither a tracepoint nor a probe",
					   event->name);
	}
	return err;
}

/* The return probe gets the arguments that read the result, and the entry probe the others. */
static int add_function_probe(struct live_events *events, const char *text, bool is_return,
			      bool has_stacks)
{
	struct probe_spec spec __cleanup(probe_spec__exit);
	struct buf probe __cleanup(buf__exit) = {};
	int err = probe_spec__parse(&spec, text, events->diag);
	const char *location = strchr(text, ':');

	if (err)
		return err;
	spec.is_return = is_return;
	buf__add_text(&probe, probe_spec__get_prefix(&spec));
	buf__add(&probe, location, strlen(location) - strlen(spec.arguments_text));
	buf__add_text(&probe, STACK_POINTER_ARGUMENT);
	vec__for_each(argument, &spec.arguments)
		if (!!strstr(argument->root, "$retval") == is_return)
			buf__printf(&probe, " %s", argument->text);
	return add_tracepoints(events, buf__text(&probe), has_stacks);
}

static int add_pair(struct live_events *events, const struct span_spec *spec, bool has_stacks)
{
	size_t first = events->all.nr;
	int err = add_tracepoints(events, spec->start, has_stacks);

	err = err ?: add_tracepoints(events, spec->end, false);
	if (!err && events->all.nr != first + 2)
		return diag__usage(events->diag, "each side of the pair '%s' must be one event",
				   spec->text);
	return err;
}

static int check_system_call(const char *pattern, struct diag *diag)
{
	for (size_t nr = 0; nr < syscalls__get_count(HOST_ELF_MACHINE); nr++) {
		const struct syscall *syscall = syscalls__find(HOST_ELF_MACHINE, nr);

		if (syscall && glob__matches(pattern, syscall->name))
			return 0;
	}
	diag__error(diag, 0, "unknown system call '%s'", pattern);
	diag__hint(diag, "perfx list 'syscall:*' shows the names");
	return -ENODEV;
}

static bool selects_number(const void *specs, s64 nr)
{
	const struct syscall *syscall = syscalls__find(HOST_ELF_MACHINE, nr);

	return syscall && span_specs__select_system_call(specs, syscall->name);
}

static int add_system_calls(const struct span_specs *specs, struct live_events *events,
			    bool has_stacks)
{
	bool selects_any = false, selects_all = false;
	size_t first = events->all.nr;
	int err = 0;

	vec__for_each(spec, &specs->all) {
		if (spec->pairing != CALL_SYSTEM_CALL)
			continue;
		err = err ?: check_system_call(spec->start, events->diag);
		selects_any = true;
		selects_all |= !strcmp(spec->start, "*");
	}
	if (!err && selects_any)
		err = live_events__add_syscalls(events, selects_all ? NULL : selects_number, specs);
	/* The exit comes first, and never needs a stack. */
	for (size_t i = first; i < events->all.nr; i++)
		if (i == first || !has_stacks)
			events->all.at[i]->call_graph.kind = CALL_GRAPH_NONE;
	return err;
}

static int add_thread_states(struct live_events *events, struct record_opts *opts)
{
	opts->switch_events = !opts->target.all_cpus;
	opts->call_graph.kind = opts->call_graph.kind ?: CALL_GRAPH_FP;
	return live_events__parse(events, "cpu-clock")			   ?:
		       add_tracepoints(events, "sched:sched_switch", true) ?:
		       add_tracepoints(events, "sched:sched_wakeup", false);
}

int span_specs__add_events(const struct span_specs *specs, struct live_events *events,
			   struct record_opts *opts, bool records_callers)
{
	int err = add_system_calls(specs, events, records_callers);

	vec__for_each(spec, &specs->all) {
		if (!err && spec->end)
			err = add_pair(events, spec, records_callers);
		if (err || spec->pairing != CALL_FUNCTION)
			continue;
		err = add_function_probe(events, spec->start, false, records_callers);
		err = err ?: add_function_probe(events, spec->start, true, false);
	}
	vec__for_each(event, &events->all)
		if (is_scheduler_event((*event)->name))
			return err;
	return err ?: add_thread_states(events, opts);
}
