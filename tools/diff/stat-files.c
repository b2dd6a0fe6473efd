// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/stat-files.h"

#include "tools/stat/file.h"

struct file_runs {
	struct stat_reader reader;
	struct counter_diff *diff;
	struct stat_result result;
	struct run_origin origin;
	int *expected_status; /* that of the very first run; -1 before it */
};

static int begin(struct stat_reader *reader)
{
	struct file_runs *file = container_of(reader, struct file_runs, reader);
	const struct stat_result_opts opts = { AGGREGATE_ALL, reader->opts.scales, true };
	const struct env *env = &reader->input.env;

	stat_result__init(&file->result, &reader->set, &opts);
	file->origin.boot_id = env->boot_id;
	file->origin.release = env->os_release;
	file->diff->gates_counters |= !reader->has_default_events;
	return 0;
}

/* Runs that end differently did different work. */
static int add_run(struct file_runs *file, enum reading reading, u64 elapsed_ns)
{
	const struct stat_reader *reader = &file->reader;

	if (*file->expected_status < 0 && reader->status)
		diag__warn(reader->input.diag, "the command in '%s' failed with status %d",
			   reader->input.name, reader->status);
	if (*file->expected_status < 0)
		*file->expected_status = reader->status;
	if (reader->status != *file->expected_status)
		return diag__error(reader->input.diag, -EINVAL,
				   "cannot compare '%s': its command exited with status %d, and "
				   "that of the first run with %d",
				   reader->input.name, reader->status, *file->expected_status);
	stat_result__reset(&file->result);
	stat_result__add_run(&file->result, reading, elapsed_ns);
	counter_diff__add_run(file->diff, &file->result, &file->origin);
	return 0;
}

static int finish_round(struct stat_reader *reader, u64 time_ns, u64 length_ns)
{
	struct file_runs *file = container_of(reader, struct file_runs, reader);

	return reader->has_intervals ? 0 : add_run(file, READING_DELTA, length_ns);
}

/* Intervals are not independent, so together they are one run. */
static int end(struct stat_reader *reader)
{
	struct file_runs *file = container_of(reader, struct file_runs, reader);

	return reader->has_intervals ? add_run(file, READING_TOTAL, reader->time_ns) : 0;
}

int counter_diff__read_files(struct counter_diff *diff, const struct list *paths, size_t nr_before,
			     const double *work)
{
	int err = 0, expected_status = -1;

	for (size_t i = 0; i < paths->nr && !err; i++) {
		struct file_runs file = {
			.reader = { begin, finish_round, end },
			.diff = diff,
			.origin = { i < nr_before ? BEFORE : AFTER, .work = work ? work[i] : 1 },
			.expected_status = &expected_status,
		};
		size_t nr_runs = diff->runs.nr;

		err = stat_reader__read(&file.reader, paths->at[i], diff->diag);
		stat_result__exit(&file.result);
		if (!err && diff->runs.nr == nr_runs)
			err = diag__error(diff->diag, -ENODATA,
					  "there is no run to compare in '%s'", paths->at[i]);
	}
	return err;
}
