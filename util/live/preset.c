// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/preset.h"

#include "util/pmu/parse-events.h"
#include "util/timeline/event-lists.h"

struct preset {
	const char *name;
	const char *events;
	const char *optional; /* events that some kernels do not have, or NULL */
	bool timer, stacks, switches, all_cpus;
};

static const struct preset presets[] = {
	{
		.name = "sched",
		.events = SCHED_EVENTS,
		.stacks = true,
		.switches = true,
	},
	{
		.name = "io",
		.events = BLOCK_EVENTS,
		.optional = IRQ_EVENTS,
		/* A request completes in an interrupt, whichever task is running then. */
		.all_cpus = true,
	},
	{
		.name = "offcpu",
		.events = SCHED_WAIT_EVENTS,
		.timer = true,
		.stacks = true,
		.switches = true,
	},
	{
		.name = "lock",
		.events = LOCK_EVENTS,
		.optional = LOCK_RELEASE_EVENT,
		.stacks = true,
	},
};

/* A prime, so that sampling does not synchronize with a loop. */
#define PGO_PERIOD 500009

/* Compilers want taken branches sampled evenly. Counting all branches is the next best thing. */
static int apply_pgo(struct live_events *events, struct record_opts *opts)
{
	size_t first = events->all.nr;
	int err = 0;

	if (events->pmus.nr_cores != 1 ||
	    (!live_events__try_parse(events, "br_inst_retired.near_taken:P") &&
	     !live_events__try_parse(events, "retired_taken_branch_instructions")))
		err = live_events__parse(events, "branches:P");
	for (size_t i = first; i < events->all.nr && !opts->period && !opts->frequency; i++)
		events->all.at[i]->attr.sample_period = PGO_PERIOD;
	opts->branch_type = opts->branch_type ?: PERF_SAMPLE_BRANCH_ANY;
	return err;
}

static struct live_event *find_event(const struct live_events *events, size_t nr_searched, u32 type,
				     u64 config)
{
	for (size_t i = 0; i < nr_searched; i++)
		if (events->all.at[i]->attr.type == type &&
		    events->all.at[i]->attr.config == config)
			return events->all.at[i];
	return NULL;
}

/*
 * Adds the tracepoint @name, unless it is there already: two events would record each hit twice.
 * The analyses pair these events, so -c and -F must not thin them out.
 */
static int add_tracepoint(struct live_events *events, const char *name, bool is_optional)
{
	size_t nr_before = events->all.nr;
	int err = is_optional ? !live_events__try_parse(events, name) :
				live_events__parse(events, name);
	struct live_event *event;

	if (err)
		return is_optional ? 0 : err;
	event = find_event(events, nr_before + 1, PERF_TYPE_TRACEPOINT,
			   vec__last(&events->all)->attr.config);
	if (event != vec__last(&events->all)) {
		live_events__truncate(events, nr_before);
		events->nr_positions--;
	}
	event->attr.sample_period = event->attr.sample_period ?: 1;
	return 0;
}

static int add_tracepoints(struct live_events *events, const char *names, bool are_optional)
{
	struct list list __cleanup(list__exit) = {};
	int err = 0;

	list__add_split(&list, names ?: "");
	vec__for_each(name, &list)
		err = err ?: add_tracepoint(events, *name, are_optional);
	return err;
}

static bool has_timer(const struct live_events *events)
{
	return find_event(events, events->all.nr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       find_event(events, events->all.nr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

static int apply(const struct preset *preset, struct live_events *events, struct record_opts *opts)
{
	int err = preset->timer && !has_timer(events) ? live_events__parse(events, "cpu-clock") : 0;

	err = err ?: add_tracepoints(events, preset->events, false);
	err = err ?: add_tracepoints(events, preset->optional, true);
	if (preset->stacks && !opts->call_graph.kind)
		opts->call_graph.kind = CALL_GRAPH_FP;
	opts->switch_events |= preset->switches && !opts->target.all_cpus;
	if (!err && preset->all_cpus && !target_opts__are_set(&opts->target)) {
		diag__warn(events->diag, "preset '%s' records the whole system", preset->name);
		opts->target.all_cpus = true;
	}
	return err;
}

int record_preset__apply(const char *name, struct live_events *events, struct record_opts *opts)
{
	if (!strcmp(name, "pgo"))
		return apply_pgo(events, opts);
	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		if (!strcmp(name, presets[i].name))
			return apply(&presets[i], events, opts);
	return diag__usage(events->diag, "unknown preset '%s': use %s", name, RECORD_PRESETS);
}
