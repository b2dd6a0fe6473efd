// SPDX-License-Identifier: GPL-2.0-only
/*
 * perfx stat --base. A machine's speed drifts, so the two commands take turns. The order within
 * each pair follows the Thue-Morse sequence (AB BA BA AB BA AB ...), in which neither command runs
 * earlier on average, nor follows the other more often.
 */
#include "tools/stat/stat.h"

#include <math.h>
#include <wordexp.h>

#include "tools/diff/counters.h"
#include "tools/stat/runner.h"
#include "util/base/text.h"

struct comparison {
	struct runner runner;
	const struct stat_opts *opts;
	struct list commands[NR_SIDES];
	struct stat_result result;
	struct counter_diff diff;
	u64 nr_started;
};

static bool is_shell_command(const struct list *command)
{
	int index;

	return command->nr > 2 && !strcmp(command->at[1], "-c") &&
	       text__to_choice("sh|ash|bash|dash|ksh|zsh", text__basename(command->at[0]), &index);
}

/* Leaves @words empty if @script is more than one simple command. */
static void split_words(const char *script, struct list *words)
{
	wordexp_t expansion;

	if (strchr(script, '#') || wordexp(script, &expansion, WRDE_NOCMD))
		return;
	for (size_t i = 0; i < expansion.we_wordc && !strchr(expansion.we_wordv[0], '='); i++)
		list__add(words, expansion.we_wordv[i]);
	wordfree(&expansion);
}

/* A shell's own work is counted too, so either both commands get one or neither does. */
static void make_commands(struct comparison *comparison)
{
	struct list *before = &comparison->commands[BEFORE], *after = &comparison->commands[AFTER];
	const struct list *command = &comparison->opts->live->command;
	const char *script = comparison->opts->base;

	split_words(script, before);
	if (is_shell_command(command) && !is_shell_command(before)) {
		list__exit(before);
		command__add_shell(before, command->at[0], script);
	} else if (!before->nr) {
		command__add_shell(before, "/bin/sh", script);
		command__add_shell(after, "/bin/sh", "\"$@\"");
		list__add(after, "sh");
	}
	list__add_all(after, command);
}

static int begin(struct runner *runner)
{
	struct comparison *comparison = container_of(runner, struct comparison, runner);
	struct stat_result_opts opts = comparison->opts->result;

	opts.merges_core_types = true;
	stat_result__init(&comparison->result, &runner->counting.set, &opts);
	return 0;
}

static int report_failure(const struct comparison *comparison, enum side side,
			  const struct run *run, s64 number)
{
	const struct stat_opts *opts = comparison->opts;
	struct buf text __cleanup(buf__exit) = {};

	if (number < 0)
		buf__add_text(&text, "a warm-up run");
	else
		buf__printf(&text, "run %" PRId64 " of %u", number + 1, opts->nr_runs);
	buf__printf(&text, " of '%s' ", side == BEFORE ? opts->base : opts->live->command.at[0]);
	run__describe_end(run, &text);
	return diag__error(comparison->runner.diag, run->status, "%s: there is no result",
			   buf__text(&text));
}

/* @number is negative for a warm-up run. */
static int run_command(struct comparison *comparison, enum side side, s64 number)
{
	const struct stat_opts *opts = comparison->opts;
	struct runner *runner = &comparison->runner;
	struct run run;
	int err;

	diag__progress(runner->diag, comparison->nr_started++,
		       NR_SIDES * ((u64)opts->nr_warmups + opts->nr_runs));
	err = runner__run(runner, &comparison->commands[side], &run);
	if (err)
		return err;
	if (runner->interruption)
		return diag__error(runner->diag, 128 + runner->interruption,
				   "interrupted: there is no result");
	if (run.status)
		return report_failure(comparison, side, &run, number);
	if (number < 0)
		return 0;
	stat_result__reset(&comparison->result);
	stat_result__add_run(&comparison->result, READING_DELTA, run.elapsed_ns);
	counter_diff__add_run(&comparison->diff, &comparison->result,
			      &(struct run_origin){ side, .work = 1 });
	return 0;
}

static int run_pairs(struct comparison *comparison)
{
	const struct stat_opts *opts = comparison->opts;
	int err = 0;

	for (s64 pair = -(s64)opts->nr_warmups; pair < opts->nr_runs && !err; pair++) {
		enum side first = pair > 0 && __builtin_parityll(pair);

		err = run_command(comparison, first, pair) ?: run_command(comparison, !first, pair);
	}
	diag__clear_progress(comparison->runner.diag);
	return err;
}

int stat__compare(struct live_events *events, const struct stat_opts *opts, struct output *output)
{
	struct comparison comparison = { .runner.begin = begin, .opts = opts };
	struct counter_diff *diff = &comparison.diff;
	int err;

	make_commands(&comparison);
	runner__init(&comparison.runner, events, opts);
	counter_diff__init(diff, events->diag);
	diff->is_interleaved = true;
	diff->gates_counters = opts->has_named_events;
	err = run_pairs(&comparison);
	/* The status of a failed command must not read as a verdict. */
	if (err > 0 && !isnan(opts->limit))
		err = -ECANCELED;
	err = err ?: counter_diff__conclude(diff, output, opts->print.format, opts->limit);
	counter_diff__exit(diff);
	stat_result__exit(&comparison.result);
	runner__exit(&comparison.runner);
	for (enum side side = BEFORE; side < NR_SIDES; side++)
		list__exit(&comparison.commands[side]);
	return err;
}
