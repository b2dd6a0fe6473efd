// SPDX-License-Identifier: GPL-2.0-only
#include "util/cli/live-options.h"

#include <sched.h>
#include <strings.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/pmu/parse-events.h"

static struct record_opts *get_opts(void *values)
{
	return &((struct live_options *)values)->opts;
}

static struct live_events *get_events(void *values)
{
	return &((struct live_options *)values)->events;
}

static int add_events(void *values, const char *value, bool negated, struct diag *diag)
{
	return live_events__parse(get_events(values), value);
}

static int add_filter(void *values, const char *value, bool negated, struct diag *diag)
{
	return live_events__filter(get_events(values), value);
}

static int exclude_self(void *values, const char *value, bool negated, struct diag *diag)
{
	char *filter = mem__printf("common_pid != %d", getpid());
	int err = negated ? 0 : live_events__filter(get_events(values), filter);

	free(filter);
	return err;
}

/* An empty name keeps its index in the list. */
static int add_cgroups(void *values, const char *value, bool negated, struct diag *diag)
{
	char *names = mem__strdup(value), *rest = names;

	while (rest)
		list__add(&get_opts(values)->cgroups, strsep(&rest, ","));
	free(names);
	return 0;
}

static int parse_positive(const char *value, const char *what, u64 *number, struct diag *diag)
{
	if (text__to_u64(value, number) && *number && *number <= INT64_MAX)
		return 0;
	return diag__usage(diag, "bad %s '%s': it must be a number above 0", what, value);
}

static int set_frequency(void *values, const char *value, bool negated, struct diag *diag)
{
	get_opts(values)->frequency = FREQUENCY_MAX;
	if (!strcasecmp(value, "max"))
		return 0;
	return parse_positive(value, "frequency", &get_opts(values)->frequency, diag);
}

static int set_period(void *values, const char *value, bool negated, struct diag *diag)
{
	return parse_positive(value, "period", &get_opts(values)->period, diag);
}

static int set_call_graph(void *values, const char *value, bool negated, struct diag *diag)
{
	return call_graph__parse(&get_opts(values)->call_graph, value, diag);
}

static int set_no_inherit(void *values, const char *value, bool negated, struct diag *diag)
{
	get_opts(values)->inherit = negated ? 1 : -1;
	return 0;
}

static int set_ring_size(void *values, const char *value, bool negated, struct diag *diag)
{
	return record_opts__set_ring_size(get_opts(values), value, diag);
}

static int set_delay(void *values, const char *value, bool negated, struct diag *diag)
{
	struct record_opts *opts = get_opts(values);

	if (strcmp(value, "-1") != 0)
		return record_opts__set_delay(opts, value, diag);
	opts->toggles_ms.nr = 0;
	vec__push(&opts->toggles_ms, DELAY_FOREVER);
	return 0;
}

static int set_priority(void *values, const char *value, bool negated, struct diag *diag)
{
	int highest = sched_get_priority_max(SCHED_FIFO);
	u64 priority;

	if (!text__to_u64(value, &priority) || priority > (u64)highest)
		return diag__usage(diag, "bad real-time priority '%s': it must be from 1 to %d",
				   value, highest);
	get_opts(values)->realtime_priority = priority;
	return 0;
}

#define LIVE(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct live_options, member, argument, help)

const struct option live_target_options[] = {
	LIVE(LIST, 'p', "pid", opts.target.pids, "LIST", "these processes"),
	LIVE(LIST, 't', "tid", opts.target.tids, "LIST", "these threads"),
	LIVE(BOOL, 'a', "all-cpus", opts.target.all_cpus, NULL, "the whole system"),
	LIVE(STRING, 'C', "cpu", opts.target.cpus, "LIST", "these CPUs, such as 0,2-5"),
	OPT_CALLBACK('G', "cgroup", add_cgroups, "LIST", "only these cgroups, one for each event"),
	OPT_CALLBACK('i', "no-inherit", set_no_inherit, NULL, "leave out new threads and children"),
	LIVE(TRISTATE, 0, "inherit", opts.inherit, NULL, NULL),
	OPT_CALLBACK('D', "delay", set_delay, "MS", "start late, or sample in ranges: 10-20,30-40"),
	OPT_CALLBACK('m', "mmap-pages", set_ring_size, "SIZE", "each CPU's buffer: pages, or 8M"),
	OPT_CALLBACK('r', "realtime", set_priority, "PRIORITY",
		     "drain the buffers with SCHED_FIFO"),
	LIVE(UINT, 0, "drain-threads", opts.nr_drain_threads, "N",
	     "threads that drain them (default: 1 for 16 CPUs)"),
	OPT_END(),
};

const struct option live_call_graph_options[] = {
	LIVE(BOOL, 'g', NULL, stacks, NULL, "sample call stacks, by frame pointers"),
	OPT_CALLBACK(0, "call-graph", set_call_graph, "HOW", "fp[,FRAMES], dwarf[,BYTES] or lbr"),
	OPT_END(),
};

const struct option live_event_options[] = {
	OPT_CALLBACK('e', "event", add_events, "LIST",
		     "the events (default: cycles, or cpu-clock)"),
	OPT_CALLBACK(0, "pfm-events", add_events, "LIST", NULL),
	OPT_CALLBACK(0, "filter", add_filter, "EXPRESSION", "filter the last -e's tracepoints"),
	OPT_CALLBACK(0, "exclude-perf", exclude_self, NULL,
		     "filter perfx out of the last -e's tracepoints"),
	OPT_CALLBACK('F', "freq", set_frequency, "HZ", "samples a second, or max (default: 4000)"),
	OPT_CALLBACK('c', "count", set_period, "N", "one sample for every N events"),
	LIVE(BOOL, 0, "all-user", opts.only_user, NULL, "sample user code only"),
	LIVE(BOOL, 0, "all-kernel", opts.only_kernel, NULL, "sample the kernel only"),
	OPT_END(),
};

void live_options__init(struct live_options *live, int argc, char **argv, struct diag *diag)
{
	*live = (struct live_options){};
	list__add(&live->opts.command_line, "perfx");
	for (int i = 0; i < argc; i++)
		list__add(&live->opts.command_line, argv[i]);
	live_events__init(&live->events, "/sys", diag);
}

int live_options__check(struct live_options *live, const char *action, struct diag *diag)
{
	struct record_opts *opts = &live->opts;

	if (opts->frequency && opts->period)
		return diag__usage(diag, "give either a frequency (-F) or a period (-c)");
	if (opts->only_user && opts->only_kernel)
		return diag__usage(diag, "give either --all-user or --all-kernel");
	if (live->stacks && opts->command.nr && !strcmp(opts->command.at[0], "dwarf"))
		return diag__usage(diag, "-g takes no value: use --call-graph dwarf");
	if (opts->toggles_ms.nr && opts->toggles_ms.at[0] == DELAY_FOREVER && !opts->control)
		return diag__usage(diag, "with -D -1 nothing would be sampled: it needs --control");
	if (live->stacks && !opts->call_graph.kind)
		opts->call_graph.kind = CALL_GRAPH_FP;
	if (!opts->command.nr && !target_opts__are_set(&opts->target))
		return diag__usage(
			diag, "nothing to %s: name a command, -p PID, or -a for the whole system",
			action);
	return 0;
}

int live_options__open_session(struct live_options *live, struct invocation *inv)
{
	int err;

	inv->diag->progress_disabled = true;
	err = live_source__open(&live->source, &live->events, &live->opts, inv->diag);
	if (err)
		return err;
	list__add(&inv->opts.inputs, live->source.path);
	err = invocation__open_session(inv);
	if (!err)
		session__machine(inv->session, 0)->input.name = "live recording";
	return err;
}

void live_options__convert_to_filter(const struct live_options *live, struct filter_opts *filter)
{
	list__add_all(&filter->pids, &live->opts.target.pids);
	list__add_all(&filter->tids, &live->opts.target.tids);
	filter->cpus = live->opts.target.cpus;
}

void live_options__exit(struct live_options *live)
{
	live_source__close(&live->source);
	live_events__exit(&live->events);
	list__exit(&live->opts.command);
	list__exit(&live->opts.command_line);
	list__exit(&live->opts.cgroups);
	vec__exit(&live->opts.toggles_ms);
}
