// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "tools/builtin.h"
#include "tools/diff/flame.h"
#include "tools/diff/gate.h"
#include "tools/diff/layout.h"
#include "tools/diff/page.h"
#include "tools/diff/stat-files.h"
#include "tools/diff/table.h"
#include "tools/stat/file.h"
#include "util/base/text.h"
#include "util/cli/invocation.h"

#define DEFAULT_PERCENT_LIMIT 0.5

struct diff_command {
	struct diff_opts opts;
	struct list bases, work_texts;
	const char *flame_path, *limit_text;
	double limit;	      /* in percent; NAN if not given */
	double percent_limit; /* NAN if not given */
	VEC(double) work;
	bool layout;
	bool subjects[NR_SUBJECTS];
	int format; /* one of COMPARISON_FORMATS */
	/* What -o's extension selects in place of the table, or NULL. */
	int (*write_picture)(const struct diff *diff, struct output *output);
};

#define DIFF(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct diff_command, member, argument, help)

static const struct option options[] = {
	DIFF(REPEATED, 0, "base", bases, "FILE", "a run before; the other files are runs after"),
	DIFF(LIST, 's', "sort", opts.sort, "KEYS", "what makes a row (default: sym)"),
	DIFF(BOOL, 0, "children", opts.children, NULL, "compare costs with those of callees"),
	DIFF(BOOL, 0, "share", opts.shares, NULL, "compare shares of each run's total"),
	DIFF(BOOL, 0, "lock-waits", subjects[SUBJECT_LOCK_WAITS], NULL,
	     "compare the waits for kernel locks"),
	DIFF(BOOL, 0, "sched-delays", subjects[SUBJECT_SCHED_DELAYS], NULL,
	     "compare the time on run queues"),
	DIFF(BOOL, 0, "off-cpu", subjects[SUBJECT_OFF_CPU], NULL,
	     "compare the time that threads waited"),
	DIFF(BOOL, 0, "wall", subjects[SUBJECT_WALL], NULL,
	     "likewise, with the time that they ran"),
	DIFF(LIST, 0, "work", work_texts, "A,B", "the work of a run on each side, or of each file"),
	DIFF(DOUBLE, 0, "percent-limit", percent_limit, "PERCENT",
	     "hide unchanged rows this small"),
	DIFF(BOOL, 0, "layout", layout, NULL, "list the hot variables and loops that moved"),
	DIFF(STRING, 0, "flamegraph", flame_path, "FILE", "also draw the change, as SVG"),
	DIFF(STRING, 0, "fail-above", limit_text, "PERCENT", "exit as git bisect run expects"),
	DIFF(CHOICE, 0, "format", format, COMPARISON_FORMATS, "how tables are written"),
	OPT_UNSUPPORTED(
		'c', "compute",
		"each row has both costs and the change in percent; --share compares shares"),
	OPT_UNSUPPORTED('p', "period", "costs are always sums of periods"),
	OPT_END(),
};

/* Leaves the runs before, and then those after, as the session's inputs. */
static int order_inputs(struct diff_command *command, struct invocation *inv)
{
	struct list *inputs = &inv->opts.inputs, after = *inputs;

	command->opts.nr_before = command->bases.nr ?: 1;
	/* This is what the shell makes of --base before.*.data after.*.data. */
	if (command->bases.nr == 1 && inputs->nr > NR_SIDES) {
		diag__warn(inv->diag, "only '%s' is a run before; '%s' and %zu more are runs after",
			   command->bases.at[0], inputs->at[0], inputs->nr - 1);
		diag__hint(inv->diag, "each run before needs a --base of its own");
	}
	if (command->bases.nr && inputs->nr) {
		list__add_all(&command->bases, &after);
		*inputs = command->bases;
		command->bases = after;
	} else if (!command->bases.nr && !inputs->nr) {
		list__add(inputs, "perf.data.old");
		list__add(inputs, "perf.data");
	} else if (inputs->nr != NR_SIDES) {
		return diag__usage(inv->diag, "give BEFORE and AFTER, or --base for each run "
					      "before and then the runs after");
	}
	return 0;
}

static int parse_work(struct diff_command *command, size_t nr_runs, struct diag *diag)
{
	const struct list *texts = &command->work_texts;

	if (texts->nr && texts->nr != NR_SIDES && texts->nr != nr_runs)
		return diag__usage(diag, "--work takes a number for each side, or for each file");
	for (size_t run = 0; texts->nr && run < nr_runs; run++) {
		const char *text =
			texts->at[texts->nr == nr_runs ? run : run >= command->opts.nr_before];
		double *work = vec__add(&command->work);

		if (!text__to_double(text, "", work) || *work < 1e-18 || *work > 1e18)
			return diag__usage(diag, "bad amount of work '%s': it must be above 0",
					   text);
	}
	command->opts.work = command->work.at;
	return 0;
}

static int select_subject(struct diff_command *command, struct invocation *inv)
{
	struct diff_opts *opts = &command->opts;

	for (enum diff_subject subject = 0; subject < NR_SUBJECTS; subject++) {
		if (command->subjects[subject] && opts->subject)
			return diag__usage(inv->diag,
					   "give only one of --lock-waits, --sched-delays, "
					   "--off-cpu and --wall");
		opts->subject = command->subjects[subject] ? subject : opts->subject;
	}
	return invocation__reject(
		inv, { opts->shares, "work", "with --share" },
		{ opts->subject, "weight|latency", "to waits" },
		{ opts->subject && opts->subject != SUBJECT_WALL, "event", "to waits" });
}

static int select_picture(struct diff_command *command, struct invocation *inv)
{
	const char *extension = strrchr(inv->output_path ?: "", '.') ?: "";

	if (!strcasecmp(extension, ".svg"))
		command->write_picture = diff__draw;
	else if (!strcasecmp(extension, ".html") || !strcasecmp(extension, ".htm"))
		command->write_picture = diff__write_page;
	return invocation__reject(inv, { command->write_picture, "format|percent-limit",
					 "to a page or a flame graph" });
}

static int finalize_options(struct diff_command *command, struct invocation *inv)
{
	const char *limit = command->limit_text;
	int err = limit ? gate__parse_limit(limit, &command->limit, inv->diag) : 0;

	err = err ?: select_subject(command, inv) ?: select_picture(command, inv);
	if (err)
		return err;
	if (isnan(command->percent_limit))
		command->percent_limit =
			format__is_human_readable(command->format) ? DEFAULT_PERCENT_LIMIT : 0;
	if (!command->opts.sort.nr)
		list__add(&command->opts.sort,
			  diff_subject__get_default_key(command->opts.subject));
	command->opts.stacks = command->flame_path || command->write_picture;
	return order_inputs(command, inv) ?: parse_work(command, inv->opts.inputs.nr, inv->diag);
}

static int draw(const struct diff *diff, struct invocation *inv, const char *path)
{
	struct output output;
	int err = invocation__open_output(inv, &output, path, OUTPUT_NO_PAGER);

	return err ?: output__close(&output, diff__draw(diff, &output));
}

static int compare_samples(const struct diff_command *command, struct diff *diff,
			   struct invocation *inv)
{
	int err;

	if (command->opts.shares && command->limit_text &&
	    filter__is_empty(session__filter(inv->session)))
		return diag__usage(inv->diag, "with --share, --fail-above needs a filter such as "
					      "--symbols, since the whole is always 100%%");
	err = diff__compare(diff, inv->session);
	if (!err && command->flame_path)
		err = draw(diff, inv, command->flame_path);
	if (!err && (!format__is_human_readable(command->format) || command->limit_text))
		boots__warn(&diff->boots, inv->diag);
	if (!err)
		err = command->write_picture ? command->write_picture(diff, &inv->output) :
					       diff__print(diff, &inv->output, command->format,
							   command->percent_limit);
	if (err || !command->limit_text)
		return err;
	return output__flush(&inv->output) ?:
		       gate__get_status(diff__check_regression(diff, command->limit, inv->diag));
}

/* A session has no use for counts, so the files are read again without one. */
static int compare_counts(const struct diff_command *command, struct invocation *inv)
{
	struct counter_diff diff;
	int err = invocation__reject(
		inv, { true, ALL_BUT(BASIC_OPTIONS "|base|work|fail-above|format|event"),
		       "to the files of stat record" });

	if (!err && command->write_picture)
		err = diag__usage(inv->diag,
				  "cannot draw '%s': the files of stat record have no stacks",
				  inv->output_path);
	session__close(inv->session);
	inv->session = NULL;
	counter_diff__init(&diff, inv->diag);
	diff.selection = &inv->opts.filter.events;
	err = err   ?:
		      counter_diff__read_files(&diff, &inv->opts.inputs, command->opts.nr_before,
					       command->opts.work);
	err = err ?: counter_diff__conclude(&diff, &inv->output, command->format, command->limit);
	counter_diff__exit(&diff);
	return err;
}

/* Returns 1 if the inputs are files of stat record, 0 if they have samples, or an error. */
static int check_for_counts(const struct session *session)
{
	const struct input *first = &session__machine(session, 0)->input;
	struct diag *diag = session__diag(session);

	for (size_t i = 0; i < session__nr_machines(session); i++) {
		const struct input *input = &session__machine(session, i)->input;

		if (input__has_counts(input) != input__has_counts(first))
			return diag__error(
				diag, -EINVAL,
				"cannot compare '%s' with '%s': only one has the counts of "
				"stat record",
				first->name, input->name);
		if (input__has_counts(input) && input->env.is_live)
			return diag__error(
				diag, -ESPIPE,
				"cannot compare the counts in '%s': it must be a regular file",
				input->name);
	}
	return input__has_counts(first);
}

static int compare_layouts(const struct diff_command *command, struct invocation *inv)
{
	const struct layout_opts opts = { command->opts.nr_before, command->percent_limit,
					  command->format };
	int err = invocation__reject(
		inv,
		{ true,
		  ALL_BUT(BASIC_OPTIONS "|" FILTER_OPTIONS "|" NAME_OPTIONS
					"|layout|base|percent-limit|format"),
		  "to --layout" },
		{ command->format > TABLE_JSON, "format", "with this value to --layout" });

	return err ?: invocation__open(inv, 0) ?: layout__print(&opts, inv->session, &inv->output);
}

static int run(const struct diff_command *command, struct invocation *inv)
{
	struct diff diff;
	int err = diff__init(&diff, &command->opts, inv->diag);

	err = err ?: invocation__open(inv, command->limit_text ? OUTPUT_NO_PAGER : 0);
	err = err ?: check_for_counts(inv->session);
	if (err >= 0)
		err = err ? compare_counts(command, inv) : compare_samples(command, &diff, inv);
	diff__exit(&diff);
	return err;
}

int cmd_diff(int argc, char **argv, struct diag *diag)
{
	struct diff_command command = { .limit = NAN, .percent_limit = NAN };
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx diff [options] [BEFORE AFTER]\n"
			    "       perfx diff [options] --base BEFORE [--base BEFORE]... AFTER...",
		.groups = { { options, &command }, { invocation_weight_options, &inv } },
	};
	int err;

	/* Even a mistake that stops the parser before this option must not read as a regression. */
	if (gate__is_requested(argc, argv))
		perfx__set_failure_status(STATUS_INCONCLUSIVE);
	err = invocation__parse(&inv, &usage, argc, argv, diag);
	err = err ?: finalize_options(&command, &inv);
	err = err ?: command.layout ? compare_layouts(&command, &inv) : run(&command, &inv);
	vec__exit(&command.work);
	err = invocation__finish(&inv, err);
	return err >= 0 && command.limit_text && diag->is_corrupt ? STATUS_INCONCLUSIVE : err;
}
