// SPDX-License-Identifier: GPL-2.0-only
/* perfx stat report: prints the counts of a file as perfx stat printed them. */
#include "tools/stat/stat.h"

#include "tools/stat/file.h"

struct report_session {
	struct stat_reader reader;
	const struct stat_opts *opts;
	struct stat_result result;
	struct stat_printer printer;
	struct buf title;
};

static int check_aggregation(const struct stat_reader *reader, enum aggregation aggregation)
{
	const struct input *input = &reader->input;

	if (aggregation != AGGREGATE_ALL &&
	    stat_set__is_cpu_wide(&reader->set) == (aggregation == AGGREGATE_BY_THREAD))
		return diag__error(input->diag, -EINVAL, "'%s' has no counts by %s", input->name,
				   aggregation__get_name(aggregation));
	if (aggregation__needs_topology(aggregation) && !reader->set.cpus.nr)
		return diag__error(input->diag, -EINVAL, "'%s' lacks the topology of its CPUs",
				   input->name);
	return 0;
}

static int check_options(const struct report_session *session)
{
	const struct input *input = &session->reader.input;

	if (session->opts->prints_summary && !session->reader.has_intervals)
		return diag__usage(input->diag,
				   "option '--summary' does not apply: '%s' has no intervals",
				   input->name);
	/* A truncated file has lost the names of its events. */
	if (session->opts->result.merges_core_types && !session->result.has_core_types &&
	    !input->diag->is_corrupt)
		return diag__usage(input->diag,
				   "option '--hybrid-merge' does not apply: '%s' has one core type",
				   input->name);
	return check_aggregation(&session->reader, session->result.opts.aggregation);
}

static int begin(struct stat_reader *reader)
{
	struct report_session *session = container_of(reader, struct report_session, reader);
	enum aggregation requested = session->opts->result.aggregation;
	struct stat_result_opts opts = session->opts->result;
	const struct env *env = &reader->input.env;

	opts.scales &= reader->opts.scales || session->opts->forces_scaling;
	if (requested == NR_AGGREGATIONS)
		opts.aggregation = reader->opts.aggregation;
	/* A truncated file has lost its topology. */
	if (requested == NR_AGGREGATIONS && aggregation__needs_topology(opts.aggregation) &&
	    !reader->set.cpus.nr)
		opts.aggregation = AGGREGATE_BY_CPU;
	buf__add_char(&session->title, '\'');
	vec__for_each(word, &env->command_line)
		buf__printf(&session->title, "%s%s", word == env->command_line.at ? "" : " ",
			    *word);
	buf__printf(&session->title, "%s'", env->command_line.nr ? "" : reader->input.name);
	session->printer.title = buf__text(&session->title);
	session->printer.opts.has_intervals = reader->has_intervals;
	stat_result__init(&session->result, &reader->set, &opts);
	stat_printer__begin(&session->printer, &reader->set, reader->has_repeats);
	return check_options(session);
}

static int finish_round(struct stat_reader *reader, u64 time_ns, u64 length_ns)
{
	struct report_session *session = container_of(reader, struct report_session, reader);

	if (reader->has_intervals)
		stat_result__reset(&session->result);
	stat_result__add_run(&session->result, READING_DELTA, length_ns);
	if (!reader->has_intervals)
		return 0;
	return stat_printer__print_interval(&session->printer, &session->result, time_ns);
}

static int end(struct stat_reader *reader)
{
	struct report_session *session = container_of(reader, struct report_session, reader);

	if (reader->status)
		diag__warn(reader->input.diag, "the command in '%s' failed with status %d",
			   reader->input.name, reader->status);
	if (reader->has_intervals && !session->opts->prints_summary)
		return 0;
	if (reader->has_intervals) {
		stat_result__reset(&session->result);
		stat_result__add_run(&session->result, READING_TOTAL, reader->time_ns);
	}
	return stat_printer__print_summary(&session->printer, &session->result, NULL);
}

int stat__report(const char *path, const struct stat_opts *opts, struct output *output,
		 struct diag *diag)
{
	struct report_session session = {
		.reader = { begin, finish_round, end },
		.opts = opts,
		.printer = { output, opts->print },
	};
	int err = stat_reader__read(&session.reader, path, diag);

	stat_printer__end(&session.printer);
	stat_result__exit(&session.result);
	buf__exit(&session.title);
	return err;
}
