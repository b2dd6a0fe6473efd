// SPDX-License-Identifier: GPL-2.0-only
/* perfx stat and perfx stat record: repeats the runs, then prints and writes their counts. */
#include "tools/stat/stat.h"

#include "tools/stat/file.h"
#include "tools/stat/runner.h"
#include "util/base/sysfs.h"

struct count_session {
	struct runner runner;
	const struct stat_opts *opts;
	struct stat_result result;
	struct stat_printer printer;
	struct stat_writer writer; /* used if the options name a file */
	struct run run;		   /* the latest */
	u64 nr_runs;		   /* that are complete */
	int first_status;
};

static void add_joined(struct buf *out, const struct list *words, char separator)
{
	vec__for_each(word, words) {
		if (word != words->at)
			buf__add_char(out, separator);
		buf__add_text(out, *word);
	}
}

static void format_title(const struct record_opts *opts, struct buf *out)
{
	const struct target_opts *target = &opts->target;
	const struct list *ids = target->pids.nr ? &target->pids : &target->tids;

	buf__add_text(out, !ids->nr ? "'" : target->pids.nr ? "process id '" : "thread id '");
	if (ids->nr)
		add_joined(out, ids, ',');
	else if (target->cpus)
		buf__printf(out, "CPU(s) %s", target->cpus);
	else if (target->all_cpus)
		buf__add_text(out, "system wide");
	else
		add_joined(out, &opts->command, ' ');
	buf__add_char(out, '\'');
}

/* Without a limit on their number, and with intervals, each run is printed by itself. */
static bool averages_runs(const struct stat_opts *opts)
{
	return opts->nr_runs > 1 && !opts->interval_ms;
}

static int begin(struct runner *runner)
{
	struct count_session *session = container_of(runner, struct count_session, runner);
	const struct stat_opts *opts = session->opts;

	stat_result__init(&session->result, &runner->counting.set, &opts->result);
	stat_printer__begin(&session->printer, &runner->counting.set, averages_runs(opts));
	return opts->live->output ? stat_writer__begin(&session->writer, &runner->counting) : 0;
}

static int finish_interval(struct runner *runner, u64 time_ns, u64 length_ns)
{
	struct count_session *session = container_of(runner, struct count_session, runner);
	int err =
		session->opts->live->output ? stat_writer__add_round(&session->writer, time_ns) : 0;

	stat_result__reset(&session->result);
	stat_result__add_run(&session->result, READING_DELTA, length_ns);
	return err ?: stat_printer__print_interval(&session->printer, &session->result, time_ns);
}

static void warn_of_unknown_counts(const struct count_session *session)
{
	struct diag *diag = session->runner.diag;

	vec__for_each(row, &session->result.rows) {
		if (!(*row)->is_unknown)
			continue;
		diag__warn(diag, "event '%s' never got onto the PMU%s",
			   stat_result__get_event(&session->result, *row)->evsel->name,
			   session->result.nr_runs > 1 ? " in some run, so it has no mean" : "");
		diag__hint(diag, "count fewer events or smaller groups, or for longer%s",
			   sysfs__read_number(0, "/proc/sys/kernel/nmi_watchdog") ?
				   "; 'sysctl kernel.nmi_watchdog=0' frees a counter" :
				   "");
		return;
	}
}

static int print_summary(struct count_session *session)
{
	const struct run *run = &session->run;
	bool has_times = run->has_times && !averages_runs(session->opts);
	int err = stat_printer__print_summary(&session->printer, &session->result,
					      has_times ? &run->times : NULL);

	warn_of_unknown_counts(session);
	return err;
}

static int accept_run(struct count_session *session)
{
	const struct stat_opts *opts = session->opts;
	const struct run *run = &session->run;
	int err = 0;

	if (!session->nr_runs++)
		session->first_status = run->status;
	if (opts->live->output) {
		stat_writer__add_status(&session->writer, run->status);
		if (!opts->interval_ms)
			err = stat_writer__add_round(&session->writer, run->elapsed_ns);
	}
	if (err || (opts->interval_ms && !opts->prints_summary))
		return err;
	if (!averages_runs(opts))
		stat_result__reset(&session->result);
	stat_result__add_run(&session->result, opts->interval_ms ? READING_TOTAL : READING_DELTA,
			     run->elapsed_ns);
	return averages_runs(opts) ? 0 : print_summary(session);
}

/* Runs that end differently did different work. One that always fails, as grep may, is measured. */
static bool has_failed(const struct count_session *session)
{
	return averages_runs(session->opts) &&
	       (session->run.signal ||
		(session->nr_runs && session->run.status != session->first_status));
}

static int report_failure(const struct count_session *session)
{
	const struct stat_opts *opts = session->opts;
	struct buf end __cleanup(buf__exit) = {};

	run__describe_end(&session->run, &end);
	if (session->first_status)
		buf__printf(&end, ", but run 1 failed with status %d", session->first_status);
	return diag__error(session->runner.diag, session->run.status ?: session->first_status,
			   "run %" PRIu64 " of %u of '%s' %s: there is no result",
			   session->nr_runs + 1, opts->nr_runs, opts->live->command.at[0],
			   buf__text(&end));
}

/* Returns 0 if the runs so far are a result. */
static int repeat_runs(struct count_session *session)
{
	const struct stat_opts *opts = session->opts;
	struct runner *runner = &session->runner;
	int err = 0;

	while (!err && !runner->interruption &&
	       (!opts->nr_runs || session->nr_runs < opts->nr_runs)) {
		if (averages_runs(opts))
			diag__progress(runner->diag, session->nr_runs, opts->nr_runs);
		err = runner__run(runner, &opts->live->command, &session->run);
		if (err || (runner->interruption && averages_runs(opts)))
			break;
		err = has_failed(session) ? report_failure(session) : accept_run(session);
	}
	diag__clear_progress(runner->diag);
	return err;
}

static int get_status(const struct count_session *session)
{
	const struct runner *runner = &session->runner;
	const struct stat_opts *opts = session->opts;
	struct buf end __cleanup(buf__exit) = {};

	if (averages_runs(opts) && session->nr_runs < opts->nr_runs)
		return diag__error(runner->diag, 128 + runner->interruption,
				   "interrupted after %" PRIu64 " of %u runs", session->nr_runs,
				   opts->nr_runs);
	run__describe_end(&session->run, &end);
	if (averages_runs(opts) ? session->run.status :
				  session->run.signal && !runner->interruption)
		diag__warn(runner->diag, "'%s' %s%s", opts->live->command.at[0], buf__text(&end),
			   averages_runs(opts) ? " in every run" : "");
	return session->run.status;
}

int stat__count(struct live_events *events, const struct stat_opts *opts, struct output *output)
{
	struct buf title __cleanup(buf__exit) = {};
	struct count_session session = {
		.runner = { .begin = begin, .finish_interval = finish_interval },
		.opts = opts,
		.printer = { output, opts->print },
	};
	const char *path = opts->live->output;
	int err = path ? writer__open(&session.writer.writer, path, events->diag) : 0;

	format_title(opts->live, &title);
	session.printer.title = buf__text(&title);
	runner__init(&session.runner, events, opts);
	err = err ?: repeat_runs(&session);
	if (!err && session.nr_runs && path)
		err = stat_writer__finish(&session.writer);
	if (!err && session.nr_runs && averages_runs(opts))
		err = print_summary(&session);
	err = err ?: get_status(&session);
	stat_printer__end(&session.printer);
	stat_writer__close(&session.writer);
	stat_result__exit(&session.result);
	runner__exit(&session.runner);
	return err;
}
