// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "tools/builtin.h"
#include "tools/diff/gate.h"
#include "tools/stat/counting.h"
#include "tools/stat/stat.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cli/invocation.h"
#include "util/cli/live-options.h"
#include "util/cli/overwrite.h"
#include "util/pmu/parse-events.h"

#define DEFAULT_COMPARED_RUNS 10

enum stat_mode {
	MODE_COUNT,
	MODE_RECORD,
	MODE_REPORT,
};

struct stat_command {
	enum stat_mode mode;
	struct live_options live;
	struct stat_opts opts;
	struct invocation inv; /* only to check options and outputs; it opens no session */
	bool aggregations[NR_AGGREGATIONS];
	unsigned int detail_level;
	bool is_null, appends;
	const char *input_path, *output_path, *limit_text;
	int log_fd;
};

static int add_events(void *values, const char *value, bool negated, struct diag *diag)
{
	return live_events__parse(&((struct stat_command *)values)->live.events, value);
}

static int add_detail(void *values, const char *value, bool negated, struct diag *diag)
{
	struct stat_command *command = values;

	command->detail_level = negated ? 0 : command->detail_level + 1;
	return 0;
}

#define STAT(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct stat_command, member, argument, help)

static const struct option event_options[] = {
	OPT_CALLBACK('e', "event", add_events, "LIST", "the events (default: those of perf stat)"),
	OPT_CALLBACK('d', "detailed", add_detail, NULL, "add cache events; up to three times"),
	STAT(BOOL, 'n', "null", is_null, NULL, "count no event, and measure only time"),
	STAT(BOOL, 0, "all-user", live.opts.only_user, NULL, "count user code only"),
	STAT(BOOL, 0, "all-kernel", live.opts.only_kernel, NULL, "count the kernel only"),
	OPT_UNSUPPORTED('M', "metrics", "name the metric's events with -e"),
	OPT_UNSUPPORTED(0, "topdown", "name the top-down events with -e"),
	OPT_UNSUPPORTED(0, "for-each-cgroup", "repeat the events, and give -G a cgroup for each"),
	OPT_END(),
};

static const struct option run_options[] = {
	STAT(UINT, 'r', "repeat", opts.nr_runs, "N", "give the mean of N runs; 0 runs forever"),
	STAT(UINT, 'D', "delay", opts.delay_ms, "MS", "start to count this late"),
	STAT(UINT, 'I', "interval-print", opts.interval_ms, "MS", "print the counts this often"),
	STAT(UINT, 0, "interval-count", opts.max_intervals, "N", "stop after N intervals"),
	STAT(UINT, 0, "timeout", opts.timeout_ms, "MS", "stop after this time"),
	STAT(STRING, 0, "pre", opts.pre, "COMMAND", "run this before each run"),
	STAT(STRING, 0, "post", opts.post, "COMMAND", "run this after each run"),
	STAT(BOOL, 'S', "sync", opts.syncs, NULL, "call sync() before each run"),
	STAT(STRING, 0, "base", opts.base, "COMMAND", "compare with this command, in turn"),
	STAT(UINT, 0, "warmup", opts.nr_warmups, "N", "runs of each before that (default: 1)"),
	STAT(STRING, 0, "fail-above", limit_text, "PERCENT", "exit as git bisect run expects"),
	OPT_END(),
};

static const struct option input_options[] = {
	STAT(STRING, 'i', "input", input_path, "FILE",
	     "a file of stat record; - is standard input"),
	OPT_END(),
};

#define AGGREGATION(letter, name, kind, help) \
	STAT(BOOL, letter, name, aggregations[AGGREGATE_BY_##kind], NULL, help)

static const struct option output_options[] = {
	AGGREGATION('A', "no-aggr", CPU, "a count for each CPU"),
	AGGREGATION(0, "per-core", CORE, "for each core"),
	AGGREGATION(0, "per-die", DIE, "for each die"),
	AGGREGATION(0, "per-socket", SOCKET, "for each socket"),
	AGGREGATION(0, "per-node", NODE, "for each NUMA node"),
	AGGREGATION(0, "per-thread", THREAD, "for each thread"),
	STAT(BOOL, 0, "hybrid-merge", opts.result.merges_core_types, NULL,
	     "add up the core types of a hybrid CPU"),
	STAT(BOOL, 0, "scale", opts.result.scales, NULL, "scale multiplexed counts (the default)"),
	STAT(BOOL, 0, "summary", opts.prints_summary, NULL, "print totals after the intervals"),
	STAT(STRING, 'x', "field-separator", opts.print.separator, "TEXT", "print perf's CSV"),
	STAT(BOOL, 'j', "json-output", opts.print.json_lines, NULL, "print perf's JSON lines"),
	STAT(CHOICE, 0, "format", opts.print.format, COMPARISON_FORMATS, "how tables are written"),
	STAT(BOOL, 'B', "big-num", opts.print.groups_digits, NULL,
	     "group digits as the locale does (the default)"),
	STAT(STRING, 'o', "output", output_path, "FILE",
	     "print to this file; for stat record, the data file"),
	STAT(BOOL, 0, "append", appends, NULL, "append to that file"),
	STAT(INT, 0, "log-fd", log_fd, "FD", "print to this descriptor (default: 2)"),
	OPT_CALLBACK('q', "quiet", option__be_quiet, NULL,
		     "show no warnings, and for stat record no counts"),
	OPT_END(),
};

static struct usage get_usage(struct stat_command *command)
{
	if (command->mode == MODE_REPORT)
		return (struct usage){
			.synopsis = "perfx stat report [options] [FILE]",
			.groups = { { input_options, command }, { output_options, command } },
			.uses = &command->inv.uses,
		};
	return (struct usage){
		.synopsis = "perfx stat [options] [--] [COMMAND...]\n"
			    "       perfx stat [options] --base 'COMMAND' [--] COMMAND...\n"
			    "       perfx stat record [options] [--] [COMMAND...]\n"
			    "       perfx stat report [options] [FILE]",
		.flags = USAGE_STOP_AT_OPERAND,
		.groups = { { event_options, command },
			    { run_options, command },
			    { live_event_options, &command->live },
			    { live_target_options, &command->live },
			    { output_options, command } },
		.unused = "freq|count|mmap-pages|realtime|drain-threads",
		.uses = &command->inv.uses,
	};
}

static bool was_given(const struct stat_command *command, const char *set)
{
	vec__for_each(use, &command->inv.uses)
		if (option_use__is_among(use, set))
			return true;
	return false;
}

#define BY_CPU_OPTIONS "no-aggr|per-core|per-die|per-socket|per-node"

static int check_conflicts(struct stat_command *command)
{
	const struct stat_opts *opts = &command->opts;
	const struct target_opts *target = &command->live.opts.target;
	bool is_live = command->mode != MODE_REPORT, is_recording = command->mode == MODE_RECORD;
	bool has_threads = target->pids.nr || target->tids.nr;

	return invocation__reject(
		&command->inv, { is_recording, "base|append", "to stat record" },
		{ !opts->base, "warmup|fail-above", "without --base" },
		{ opts->base,
		  BY_CPU_OPTIONS "|per-thread|interval-print|timeout|field-separator|json-output",
		  "with --base" },
		{ is_live && !opts->interval_ms, "interval-count|summary", "without -I" },
		{ opts->nr_runs != 1, is_recording ? "interval-print" : "summary", "with -r" },
		{ command->is_null, "event|pfm-events|detailed|interval-print", "with --null" },
		{ has_threads, "cpu", "with -p or -t" },
		{ is_live && !target->all_cpus && !target->cpus, BY_CPU_OPTIONS,
		  "without -a or -C" },
		{ is_live && ((!has_threads && !target->all_cpus) || target->cpus), "per-thread",
		  target->cpus ? "with -C" : "without -p, -t or -a" },
		{ opts->print.format, "field-separator|json-output", "with --format" },
		{ opts->print.json_lines, "field-separator", "with -j" },
		{ opts->print.separator || opts->print.json_lines ||
			  opts->print.format > TABLE_ALIGNED,
		  "big-num", "to CSV, TSV or JSON" },
		{ !command->output_path, "append", "without -o" },
		{ command->output_path && !is_recording, "log-fd", "with -o" });
}

static int select_output_options(struct stat_command *command, struct diag *diag)
{
	struct stat_opts *opts = &command->opts;
	int nr_chosen = 0;

	opts->result.aggregation = command->mode == MODE_REPORT ? NR_AGGREGATIONS : AGGREGATE_ALL;
	for (enum aggregation i = 0; i < NR_AGGREGATIONS; i++) {
		nr_chosen += command->aggregations[i];
		opts->result.aggregation = command->aggregations[i] ? i : opts->result.aggregation;
	}
	if (nr_chosen > 1)
		return diag__usage(diag, "give only one of -A and the --per- options");
	if (opts->print.format == FORMAT_COMMIT && !opts->base)
		return diag__usage(diag,
				   "--format commit is for comparisons: --base, or perfx diff");
	if (opts->print.separator && !strcmp(opts->print.separator, "\\t"))
		opts->print.separator = "\t";
	opts->forces_scaling = was_given(command, "scale");
	opts->print.has_intervals = opts->interval_ms;
	opts->print.hides_zeros =
		command->aggregations[AGGREGATE_BY_THREAD] && command->live.opts.target.all_cpus;
	opts->print.is_quiet = command->mode == MODE_RECORD && diag->verbosity < 0;
	return 0;
}

/* As in perf, the whole system is counted if no event can follow a command. */
static void select_target(struct live_options *live)
{
	size_t nr_uncore = 0;

	vec__for_each(event, &live->events.all)
		nr_uncore += live_event__is_uncore(*event);
	if (!target_opts__are_set(&live->opts.target))
		live->opts.target.all_cpus = nr_uncore && nr_uncore == live->events.all.nr;
}

static int select_events(struct stat_command *command, struct diag *diag)
{
	const struct target_opts *target = &command->live.opts.target;
	struct live_events *events = &command->live.events;
	int err = 0;

	command->opts.has_named_events = events->all.nr;
	if (!events->all.nr && !command->is_null)
		err = counting__add_default_events(events, target->all_cpus || target->cpus);
	/* A file must have an event. */
	if (command->is_null && command->mode == MODE_RECORD)
		err = live_events__parse(events, "duration_time");
	vec__for_each(event, &events->all)
		if (live_event__is_dummy(*event) &&
		    (!strcmp((*event)->name, "user_time") ||
		     !strcmp((*event)->name, "system_time")) &&
		    (target_opts__are_set(target) || command->opts.interval_ms))
			return diag__usage(diag, "'%s' needs a command as the target, and no -I",
					   (*event)->name);
	return err ?: counting__add_detailed_events(events, command->detail_level);
}

static int select_runs(struct stat_command *command, struct diag *diag)
{
	struct record_opts *live = &command->live.opts;
	struct stat_opts *opts = &command->opts;

	if (opts->base && !was_given(command, "repeat"))
		opts->nr_runs = DEFAULT_COMPARED_RUNS;
	if (opts->base && opts->nr_runs < 2)
		return diag__usage(diag,
				   "--base needs at least 2 runs to tell a change from noise");
	if (opts->base && !live->command.nr)
		return diag__usage(diag, "--base needs a command to compare with");
	if (opts->nr_runs != 1 && !live->command.nr && !opts->timeout_ms)
		return diag__usage(diag, "-r needs a command or --timeout, to end each run");
	if (!opts->nr_runs && command->mode == MODE_RECORD)
		return diag__usage(diag, "stat record needs a number of runs above 0");
	if (opts->delay_ms)
		vec__push(&live->toggles_ms, opts->delay_ms);
	if (command->mode == MODE_RECORD) {
		live->output = command->output_path ?: "perf.data";
		command->output_path = NULL;
	}
	return command->limit_text ? gate__parse_limit(command->limit_text, &opts->limit, diag) : 0;
}

static int select_input(struct stat_command *command, struct diag *diag)
{
	const struct list *operands = &command->live.opts.command;

	if (operands->nr + !!command->input_path > 1)
		return diag__usage(diag,
				   "stat report reads one file; 'perfx diff' compares several");
	command->input_path = operands->nr	  ? operands->at[0] :
			      command->input_path ?:
						    invocation__get_default_input();
	list__add(&command->inv.other_inputs, command->input_path);
	return 0;
}

static int finalize_options(struct stat_command *command, struct diag *diag)
{
	int err;

	if (command->mode == MODE_REPORT)
		return check_conflicts(command)			    ?:
			       select_output_options(command, diag) ?:
								      select_input(command, diag);
	select_target(&command->live);
	err = check_conflicts(command) ?: live_options__check(&command->live, "count", diag);
	err = err ?: select_output_options(command, diag);
	return err ?: select_runs(command, diag) ?: select_events(command, diag);
}

/* As in perf, a file of text or CSV starts with the date. */
static int open_output(const struct stat_command *command, struct output *output, struct diag *diag)
{
	const struct stat_print_opts *print = &command->opts.print;
	const char *path = command->output_path, *name = path ?: "--log-fd";
	bool is_file = path && strcmp(path, "-") != 0;
	time_t now = time(NULL);
	char date[32];
	int fd = is_file ? open(path,
				O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY |
					(command->appends ? O_APPEND : O_TRUNC),
				0666) :
			   fcntl(path ? STDOUT_FILENO : command->log_fd, F_DUPFD_CLOEXEC,
				 STDERR_FILENO + 1);

	if (fd < 0)
		return diag__cannot(diag, -errno, "write", name);
	if (!path && command->log_fd == STDERR_FILENO)
		name = "standard error";
	output__adopt(output, fd, name, diag);
	if (is_file && !print->format && !print->json_lines && !command->opts.base)
		buf__printf(&output->buf, "# started on %s\n", ctime_r(&now, date));
	return 0;
}

static int run(struct stat_command *command, struct diag *diag)
{
	const struct stat_opts *opts = &command->opts;
	struct output output;
	int err = invocation__check_overwrite(&command->inv, command->output_path) ?:
			  open_output(command, &output, diag);

	if (err)
		return err;
	if (command->mode == MODE_REPORT)
		err = stat__report(command->input_path, opts, &output, diag);
	else if (opts->base)
		err = stat__compare(&command->live.events, opts, &output);
	else
		err = stat__count(&command->live.events, opts, &output);
	return output__close(&output, err);
}

static enum stat_mode get_mode(const char *word)
{
	int index;

	return word && text__to_choice("record|report", word, &index) ? MODE_RECORD + index :
									MODE_COUNT;
}

int cmd_stat(int argc, char **argv, struct diag *diag)
{
	struct stat_command command = {
		.mode = get_mode(argv[1]),
		.opts = { .live = &command.live.opts,
			  .result.scales = true,
			  .print.groups_digits = true,
			  .nr_runs = 1,
			  .nr_warmups = 1,
			  .limit = NAN },
		.inv.diag = diag,
		.log_fd = STDERR_FILENO,
	};
	const struct usage usage = get_usage(&command);
	int nr_skipped = command.mode != MODE_COUNT, err;

	live_options__init(&command.live, argc, argv, diag);
	command.live.events.is_counting = true;
	err = options__parse(&usage, argc - nr_skipped, argv + nr_skipped,
			     &command.live.opts.command, diag);
	/* Even a mistake that stops the parser before this option must not read as a regression. */
	if (err ? gate__is_requested(argc, argv) : !!command.limit_text)
		perfx__set_failure_status(STATUS_INCONCLUSIVE);
	err = err ?: finalize_options(&command, diag);
	err = err ?: run(&command, diag);
	options__release(&usage);
	live_options__exit(&command.live);
	vec__exit(&command.inv.uses);
	list__exit(&command.inv.other_inputs);
	return err;
}
