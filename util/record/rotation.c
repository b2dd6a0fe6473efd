// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/rotation.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/clock.h"

#define NSEC_PER_HUNDREDTH (10 * NSEC_PER_MSEC)

void rotation__begin_file(struct rotation *rotation)
{
	rotation->start_ns = clock__now_ns(CLOCK_MONOTONIC);
	rotation->initial_size = 0;
}

bool rotation__is_due(struct rotation *rotation, const struct record_opts *opts, u64 size)
{
	const struct switch_output_opts *limits = &opts->switch_output;

	/* Otherwise a limit below the size of the maps would give files with nothing else. */
	rotation->initial_size = rotation->initial_size ?: size;
	if (limits->size && size - rotation->initial_size >= limits->size)
		return true;
	return limits->interval_ns &&
	       clock__now_ns(CLOCK_MONOTONIC) - rotation->start_ns >= limits->interval_ns;
}

/* perf's suffix is the local time in hundredths of a second. Returns a path that is not in use. */
static char *make_path(const char *output)
{
	for (u64 now = clock__now_ns(CLOCK_REALTIME);; now += NSEC_PER_HUNDREDTH) {
		const time_t seconds = (time_t)(now / NSEC_PER_SEC);
		struct stat status;
		struct tm local;
		char date[32], *path;

		strftime(date, sizeof(date), "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
		path = mem__printf("%s.%s%02" PRIu64, output, date,
				   now % NSEC_PER_SEC / NSEC_PER_HUNDREDTH);
		if (lstat(path, &status))
			return path;
		free(path);
	}
}

static void delete_oldest(struct list *paths)
{
	unlink(paths->at[0]);
	free(paths->at[0]);
	memmove(paths->at, paths->at + 1, --paths->nr * sizeof(*paths->at));
}

int rotation__rename_file(struct rotation *rotation, const struct record_opts *opts,
			  const char **path, struct diag *diag)
{
	/* The output may be a symbolic link, which must lead to the next file too. */
	char *target = realpath(opts->output, NULL);
	struct stat status;
	bool is_link = target && !lstat(opts->output, &status) && S_ISLNK(status.st_mode);
	const char *old_path = is_link ? target : opts->output;
	char *new_path = make_path(old_path);
	int err = rename(old_path, new_path) ? diag__cannot(diag, -errno, "create", new_path) : 0;

	if (!err) {
		list__add(&rotation->paths, new_path);
		*path = vec__last(&rotation->paths);
	}
	if (opts->switch_output.max_files && rotation->paths.nr > opts->switch_output.max_files)
		delete_oldest(&rotation->paths);
	free(new_path);
	free(target);
	return err;
}

void rotation__exit(struct rotation *rotation)
{
	list__exit(&rotation->paths);
}
