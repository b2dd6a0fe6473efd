// SPDX-License-Identifier: GPL-2.0-only
#include <zstd.h>

#include "tools/builtin.h"
#include "tools/memory/record.h"
#include "util/base/text.h"
#include "util/cli/invocation.h"
#include "util/cli/live-options.h"
#include "util/live/preset.h"
#include "util/pmu/parse-events.h"
#include "util/record/recorder.h"

struct record_command {
	struct live_options live;
	struct list presets;
	bool any_branch;
};

static struct record_opts *get_opts(void *values)
{
	return &((struct record_command *)values)->live.opts;
}

static int set_branch_filter(void *values, const char *value, bool negated, struct diag *diag)
{
	return branch_filter__parse(&get_opts(values)->branch_type, value, diag);
}

static int set_compression(void *values, const char *value, bool negated, struct diag *diag)
{
	u64 level = !negated;

	if (value && (!text__to_u64(value, &level) || level > (u64)ZSTD_maxCLevel()))
		return diag__usage(diag, "bad compression level '%s': it must be from 1 to %d",
				   value, ZSTD_maxCLevel());
	get_opts(values)->zstd_level = level;
	return 0;
}

/* For perf's options that ask for what is always recorded. */
static int keep_on(void *values, const char *value, bool negated, struct diag *diag)
{
	return negated ? diag__usage(diag, "times and build-ids are always recorded") : 0;
}

static int set_switch_output(void *values, const char *value, bool negated, struct diag *diag)
{
	if (!negated)
		return record_opts__set_switch_output(get_opts(values), value, diag);
	get_opts(values)->switch_output = (struct switch_output_opts){};
	return 0;
}

static int set_clock(void *values, const char *value, bool negated, struct diag *diag)
{
	return record_opts__set_clock(get_opts(values), value, diag);
}

#define RECORD(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct record_command, member, argument, help)

static const struct option sample_options[] = {
	RECORD(LIST, 0, "preset", presets, RECORD_PRESETS, "the events that an analysis needs"),
	RECORD(BOOL, 'b', "branch-any", any_branch, NULL, "record the last taken branches"),
	OPT_CALLBACK('j', "branch-filter", set_branch_filter, "LIST",
		     "record only these branches, as in any_call,u"),
	RECORD(BOOL, 'd', "data", live.opts.data, NULL, "record data addresses"),
	RECORD(BOOL, 0, "phys-data", live.opts.phys_data, NULL, "record physical data addresses"),
	RECORD(BOOL, 0, "data-page-size", live.opts.data_page_size, NULL,
	       "record the page size of the data"),
	RECORD(BOOL, 0, "code-page-size", live.opts.code_page_size, NULL,
	       "record the page size of the code"),
	RECORD(BOOL, 0, "all-cgroups", live.opts.all_cgroups, NULL, "record each sample's cgroup"),
	RECORD(BOOL, 'W', "weight", live.opts.weight, NULL,
	       "record weights, such as a load's latency"),
	RECORD(BOOL, 0, "sample-cpu", live.opts.sample_cpu, NULL, "record each sample's CPU"),
	RECORD(BOOL, 0, "switch-events", live.opts.switch_events, NULL, "record context switches"),
	RECORD(BOOL, 0, "latency", live.opts.switch_events, NULL,
	       "record what 'perfx report --latency' needs"),
	OPT_CALLBACK('k', "clockid", set_clock, "CLOCK",
		     "read timestamps from this clock, such as mono"),
	OPT_CALLBACK('T', "timestamp", keep_on, NULL, NULL),
	OPT_CALLBACK(0, "timestamp-boundary", keep_on, NULL, NULL),
	OPT_CALLBACK(0, "buildid-mmap", keep_on, NULL, NULL),
	OPT_UNSUPPORTED(0, "off-cpu", "use --preset offcpu, then 'perfx report --off-cpu'"),
	OPT_UNSUPPORTED('s', "stat", "'perfx report --sort tid' gives each thread's total"),
	OPT_END(),
};

static const struct option output_options[] = {
	RECORD(STRING, 'o', "output", live.opts.output, "FILE", "default: perf.data; - is a pipe"),
	OPT_CALLBACK('z', "compression-level", set_compression, "[=N]", "compress with zstd"),
	RECORD(BOOL, 0, "overwrite", live.opts.overwrite, NULL,
	       "keep only the samples that fit the buffers at the end"),
	OPT_CALLBACK(0, "switch-output", set_switch_output, "[=WHEN]",
		     "begin a new file: signal (SIGUSR2), 1G or 30s"),
	RECORD(UINT, 0, "switch-max-files", live.opts.switch_output.max_files, "N",
	       "keep only the last N files"),
	RECORD(BOOL, 0, "timestamp-filename", live.opts.timestamp_filename, NULL,
	       "add the time to the file's name"),
	RECORD(STRING, 0, "control", live.opts.control, "SPEC",
	       "take commands from fd:N[,ACK] or fifo:PATH[,ACK]"),
	OPT_UNSUPPORTED(0, "threads", "use --drain-threads, which writes a single file"),
	OPT_UNSUPPORTED(0, "switch-output-event", "use --switch-output, with SIGUSR2 or --control"),
	RECORD(BOOL, 'N', "no-buildid-cache", live.opts.no_cache, NULL,
	       "keep no copies of binaries"),
	OPT_CALLBACK('q', "quiet", option__be_quiet, NULL, "show no warnings"),
	OPT_END(),
};

static int check_output_options(const struct record_opts *opts, struct diag *diag)
{
	if (opts->switch_output.max_files && !opts->switch_output.is_enabled)
		return diag__usage(
			diag, "option '--switch-max-files' does not apply without --switch-output");
	if (opts->switch_output.size && opts->overwrite)
		return diag__usage(diag, "with --overwrite no samples are written before a switch: "
					 "give --switch-output a time, or use its signal");
	return 0;
}

static int finalize_options(struct record_command *command, struct diag *diag)
{
	struct live_events *events = &command->live.events;
	struct record_opts *opts = &command->live.opts;
	int err = check_output_options(opts, diag);

	if (command->any_branch)
		opts->branch_type |= PERF_SAMPLE_BRANCH_ANY;
	vec__for_each(preset, &command->presets)
		err = err ?: record_preset__apply(*preset, events, opts);
	if (!err && !events->all.nr)
		err = live_events__parse(events, "cycles:P");
	return err ?: live_options__check(&command->live, "record", diag);
}

/* @memory_options is NULL for perfx record itself. */
static int record(const char *synopsis, const struct option *memory_options, int argc, char **argv,
		  struct diag *diag)
{
	static const struct option no_options[] = { OPT_END() };
	struct memory_record memory = {};
	struct record_command command = {};
	struct live_options *live = &command.live;
	const struct usage usage = {
		.synopsis = synopsis,
		.flags = USAGE_STOP_AT_OPERAND,
		.groups = { { memory_options ?: no_options, &memory },
			    { live_target_options, live },
			    { live_event_options, live },
			    { live_call_graph_options, live },
			    { sample_options, &command },
			    { output_options, &command } },
	};
	int err;

	live_options__init(live, argc, argv, diag);
	live->opts.output = "perf.data";
	err = options__parse(&usage, argc, argv, &live->opts.command, diag);
	if (!err && memory_options)
		err = memory_record__apply(&memory, live);
	err = err ?: finalize_options(&command, diag);
	err = err ?: recorder__run(&live->events, &live->opts, diag);
	options__release(&usage);
	live_options__exit(live);
	return err;
}

int cmd_record(int argc, char **argv, struct diag *diag)
{
	return record("perfx record [options] [--] [COMMAND...]", NULL, argc, argv, diag);
}

int cmd_record_memory(const char *synopsis, const struct option *options, int argc, char **argv,
		      struct diag *diag)
{
	return record(synopsis, options, argc, argv, diag);
}
