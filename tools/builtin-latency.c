// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "tools/builtin.h"
#include "tools/latency/latency.h"
#include "util/base/duration.h"
#include "util/base/text.h"
#include "util/cli/invocation.h"
#include "util/cli/live-options.h"
#include "util/record/recorder.h"

#define DEFAULT_SLOW_PERCENT 1

struct latency_command {
	struct invocation inv;
	struct live_options live;
	struct latency_opts opts;
	struct list operands;
	struct span_specs specs;
	const char *flame_path;
	bool is_recording;
};

static int set_slowest(void *values, const char *value, bool negated, struct diag *diag)
{
	struct latency_opts *opts = &((struct latency_command *)values)->opts;

	opts->slow_ns = 0;
	if (text__ends_with(value, "%") ?
		    text__to_double(value, "%", &opts->slow_percent) && opts->slow_percent > 0 &&
			    opts->slow_percent < 100 :
		    text__ends_with(value, "s") && duration__parse(value, &opts->slow_ns) &&
			    opts->slow_ns)
		return 0;
	return diag__usage(diag,
			   "bad value '%s' for --slowest: use a share such as 1%%, or a duration "
			   "such as 5ms",
			   value);
}

#define LATENCY(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct latency_command, member, argument, help)

static const struct option latency_options[] = {
	LATENCY(CHOICE, 0, "view", opts.view, LATENCY_VIEWS, "what to show (default: the first)"),
	LATENCY(UINT, 'n', "top", opts.top, "N", "show only the first N rows"),
	OPT_CALLBACK(0, "slowest", set_slowest, "LIMIT",
		     "which calls are slow: a share (default: 1%), or 5ms"),
	LATENCY(BOOL, 0, "all", opts.shows_all, NULL,
		"also list what does not stand out from noise"),
	LATENCY(STRING, 0, "flamegraph", flame_path, "FILE", "also draw the slow view, as SVG"),
	LATENCY(REPEATED, 'i', "input", inv.opts.inputs, "FILE", "report on this recording"),
	LATENCY(STRING, 0, "data", live.opts.output, "FILE",
		"record to this file (default: perf.data)"),
	LATENCY(U64, 'F', "freq", live.opts.frequency, "HZ",
		"timer samples a second (default: 4000)"),
	OPT_END(),
};

static int check_options(struct latency_command *command, struct diag *diag)
{
	struct record_opts *opts = &command->live.opts;
	bool is_recording = command->is_recording;

	if (opts->command.nr && !is_recording)
		return diag__usage(diag, command->operands.nr ?
						 "give either -i or a command" :
						 "name a span to measure, as in syscall:read");
	if (!is_recording && (command->live.stacks || opts->target.all_cpus))
		return diag__usage(diag, "-a and -g apply only when a span is recorded");
	if (opts->output && !strcmp(opts->output, "-"))
		return diag__usage(diag, "--data needs a file, which is read afterwards");
	return invocation__reject(&command->inv,
				  { !is_recording, LIVE_ONLY_OPTIONS "|call-graph|freq|data",
				    "unless a span is recorded" },
				  { command->opts.view != VIEW_SLOW, "slowest|all|flamegraph",
				    "without --view slow" });
}

/* The operands before "--" are spans, and the words after it are the command. */
static int parse_command(struct latency_command *command, int argc, char **argv, struct diag *diag)
{
	const struct usage usage = {
		.synopsis = "perfx latency [options] [SPAN...] [-- COMMAND...]",
		.groups = { { latency_options, command },
			    { live_target_options, &command->live },
			    { live_call_graph_options, &command->live },
			    { invocation_format_options, &command->inv } },
		.operands = &command->operands,
		.unused = "event|itrace|" CODE_FILTER_OPTIONS,
	};
	int nr_own = 1, err;

	while (nr_own < argc && strcmp(argv[nr_own], "--"))
		nr_own++;
	for (int i = nr_own + 1; i < argc; i++)
		list__add(&command->live.opts.command, argv[i]);
	err = invocation__parse(&command->inv, &usage, nr_own, argv, diag);
	vec__for_each(operand, &command->operands)
		err = err ?: span_specs__add(&command->specs, *operand, diag);
	command->opts.format = command->inv.format;
	command->is_recording = command->operands.nr && !command->inv.opts.inputs.nr;
	return err ?: check_options(command, diag);
}

/* Returns a negative errno, or the exit status of the command. */
static int record_spans(struct latency_command *command, struct diag *diag)
{
	struct live_options *live = &command->live;
	bool records_callers = live->stacks || live->opts.call_graph.kind > CALL_GRAPH_NONE;
	sigset_t mask;
	int result;

	live->opts.output = live->opts.output ?: "perf.data";
	list__add(&command->inv.opts.inputs, live->opts.output);
	result = live_options__check(live, "measure", diag);
	result = result ?:
			  span_specs__add_events(&command->specs, &live->events, &live->opts,
						 records_callers);
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	result = result ?: recorder__run(&live->events, &live->opts, diag);
	/* The report can be interrupted, so the probes are removed first. */
	live_events__truncate(&live->events, 0);
	probe_registry__remove_probes(&live->events.probes, diag);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return result;
}

static int print_slow_view(struct latency_command *command, struct latency *latency)
{
	struct invocation *inv = &command->inv;
	struct output graph;
	int err;

	if (!command->flame_path)
		return latency__print_slow(latency, &inv->output, NULL);
	err = invocation__open_output(inv, &graph, command->flame_path, OUTPUT_NO_PAGER);
	return err ?: output__close(&graph, latency__print_slow(latency, &inv->output, &graph));
}

static int print_view(struct latency_command *command, struct latency *latency)
{
	switch (command->opts.view) {
	case VIEW_SUMMARY:
		return latency__print_summary(latency, &command->inv.output);
	case VIEW_HISTOGRAM:
		return latency__print_histogram(latency, &command->inv.output);
	case VIEW_LONGEST:
		return latency__print_longest(latency, &command->inv.output);
	default:
		return print_slow_view(command, latency);
	}
}

static int report_spans(struct latency_command *command)
{
	struct latency latency = { &command->opts, &command->specs };
	int err = invocation__open(&command->inv, 0);

	latency.session = command->inv.session;
	err = err ?: latency__collect(&latency);
	err = err ?: print_view(command, &latency);
	latency__exit(&latency);
	return err;
}

int cmd_latency(int argc, char **argv, struct diag *diag)
{
	struct latency_command command = { .opts.slow_percent = DEFAULT_SLOW_PERCENT };
	int result;

	live_options__init(&command.live, argc, argv, diag);
	result = parse_command(&command, argc, argv, diag);
	if (!result && command.is_recording)
		result = record_spans(&command, diag);
	else if (!result)
		live_options__convert_to_filter(&command.live, &command.inv.opts.filter);
	if (result >= 0)
		result = report_spans(&command) ?: result;
	result = invocation__finish(&command.inv, result);
	live_options__exit(&command.live);
	span_specs__exit(&command.specs);
	list__exit(&command.operands);
	return result;
}
