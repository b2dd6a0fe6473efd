// SPDX-License-Identifier: GPL-2.0-only
#include "util/pmu/event.h"

#include <strings.h>
#include <unistd.h>

#include "util/base/list.h"
#include "util/base/text.h"
#include "util/pmu/tracefs.h"

void live_events__init(struct live_events *events, const char *sysfs, struct diag *diag)
{
	*events = (struct live_events){ .sysfs = sysfs, .diag = diag };
	pmus__scan(&events->pmus, sysfs);
	probe_registry__init(&events->probes, tracefs__find_root(sysfs));
}

void live_events__exit(struct live_events *events)
{
	live_events__truncate(events, 0);
	vec__exit(&events->all);
	probe_registry__exit(&events->probes, events->diag);
	pmus__exit(&events->pmus);
}

struct live_event *live_events__add(struct live_events *events, const char *name, u32 type,
				    u64 config)
{
	struct live_event *event = mem__zalloc(1, sizeof(*event));

	event->attr.size = sizeof(event->attr);
	event->attr.type = type;
	event->attr.config = config;
	event->name = mem__strdup(name);
	event->cgroup_fd = -1;
	event->scale = 1;
	event->is_counting = events->is_counting;
	event->position = events->nr_positions++;
	event->leader = event;
	event->nr_members = 1;
	vec__push(&events->all, event);
	return event;
}

void live_events__move_last(struct live_events *events, size_t index)
{
	struct live_event **all = events->all.at, *last = vec__last(&events->all);

	memmove(all + index + 1, all + index, (events->all.nr - 1 - index) * sizeof(*all));
	all[index] = last;
}

void live_events__truncate(struct live_events *events, size_t nr)
{
	for (; events->all.nr > nr; events->all.nr--) {
		struct live_event *event = vec__last(&events->all);

		live_event__close(event);
		if (event->cgroup_fd >= 0)
			close(event->cgroup_fd);
		free(event->name);
		free(event->tracepoint);
		free(event->filter);
		free(event->unit);
		free(event->group_name);
		free(event);
	}
}

int live_events__filter(struct live_events *events, const char *filter)
{
	if (!events->all.nr)
		return diag__usage(events->diag, "a filter must follow the -e that it is for");
	for (size_t i = events->last_parsed; i < events->all.nr; i++) {
		struct live_event *event = events->all.at[i];
		char *old = event->filter;

		if (!event->tracepoint)
			return diag__usage(events->diag,
					   "cannot filter '%s', which is not a tracepoint",
					   event->name);
		event->filter =
			old ? mem__printf("(%s) && (%s)", old, filter) : mem__strdup(filter);
		free(old);
	}
	return 0;
}

void live_event__close(struct live_event *event)
{
	vec__for_each(counter, &event->counters)
		close(counter->fd);
	vec__exit(&event->counters);
}

void live_event__rename(struct live_event *event, char *name)
{
	free(event->name);
	event->name = name;
}

int call_graph__set_stack_size(struct call_graph *call_graph, u64 size, struct diag *diag)
{
	if (!size || size > MAX_STACK_COPY_SIZE)
		return diag__usage(diag, "bad stack size %" PRIu64 ": it must be from 1 to %d",
				   size, MAX_STACK_COPY_SIZE);
	call_graph->stack_size = round_up(size, 8);
	return 0;
}

/* Returns -EINVAL, with no message, if @word is no parameter of this kind of call graph. */
static int set_call_graph_parameter(struct call_graph *call_graph, const char *word,
				    struct diag *diag)
{
	u64 number;

	if (call_graph->kind == CALL_GRAPH_FP && !strcmp(word, "defer")) {
		call_graph->is_deferred = true;
		return 0;
	}
	if (!text__to_u64(word, &number))
		return -EINVAL;
	if (call_graph->kind == CALL_GRAPH_DWARF)
		return call_graph__set_stack_size(call_graph, number, diag);
	call_graph->max_stack = number;
	return call_graph->kind == CALL_GRAPH_FP && number <= UINT16_MAX ? 0 : -EINVAL;
}

int call_graph__parse(struct call_graph *call_graph, const char *text, struct diag *diag)
{
	char *words = mem__strdup(text), *rest = words;
	int index = 0;
	int err = text__to_choice("no|fp|dwarf|lbr", strsep(&rest, ","), &index) ? 0 : -EINVAL;

	call_graph->kind = CALL_GRAPH_NONE + index;
	call_graph->is_deferred = false;
	while (!err && rest)
		err = set_call_graph_parameter(call_graph, strsep(&rest, ","), diag);
	free(words);
	if (err != -EINVAL)
		return err;
	return diag__usage(
		diag, "bad call graph '%s': use fp[,FRAMES][,defer], dwarf[,BYTES] or lbr", text);
}

int branch_filter__parse(__u64 *type, const char *text, struct diag *diag)
{
	/* By bit of branch_sample_type. */
	static const char *const names[] = {
		"u",	    "k",	 "hv",	      "any",	  "any_call", "any_ret", "ind_call",
		"abort_tx", "in_tx",	 "no_tx",     "cond",	  "stack",    "ind_jmp", "call",
		"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
	};
	struct list words __cleanup(list__exit) = {};
	int err = 0;

	list__add_split(&words, text);
	for (size_t i = 0; i < words.nr && !err; i++) {
		size_t bit = 0;

		while (bit < ARRAY_SIZE(names) && strcasecmp(names[bit], words.at[i]) != 0)
			bit++;
		if (bit == ARRAY_SIZE(names))
			err = diag__usage(diag, "unknown branch filter '%s'", words.at[i]);
		*type |= BIT(bit);
	}
	if (!(*type & ~(u64)PERF_SAMPLE_BRANCH_PLM_ALL))
		*type |= PERF_SAMPLE_BRANCH_ANY;
	return err;
}
