// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a file of stat record, through stat report and through diff. */
#include "tests/support/fuzz.h"
#include "tools/diff/stat-files.h"
#include "tools/stat/stat.h"

static void report(const char *path, size_t choice, struct output *output, struct diag *diag)
{
	const struct stat_opts opts = {
		.result = { choice % (NR_AGGREGATIONS + 1), true, choice / 8 % 2 },
		.print = { .separator = choice % 5 == 1 ? "," : NULL,
			   .json_lines = choice % 5 == 2,
			   .format = choice % 5 > 2 ? choice % 5 - 2 : TABLE_ALIGNED },
		.prints_summary = true,
	};

	stat__report(path, &opts, output, diag);
}

static void compare_with_itself(const char *path, int format, struct output *output,
				struct diag *diag)
{
	struct list paths __cleanup(list__exit) = {};
	struct counter_diff diff;

	list__add(&paths, path);
	list__add(&paths, path);
	counter_diff__init(&diff, diag);
	if (!counter_diff__read_files(&diff, &paths, 1, NULL))
		counter_diff__conclude(&diff, output, format, 5);
	counter_diff__exit(&diff);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct diag diag = {};
	struct output output;
	char *path;
	int fd = fuzz__file(data, size, &path);
	size_t choice = hash__code(data, size);

	if (!output__open(&output, "/dev/null", 0, &diag)) {
		report(path, NR_AGGREGATIONS, &output, &diag);
		report(path, choice, &output, &diag);
		compare_with_itself(path, choice % (FORMAT_COMMIT + 1), &output, &diag);
		output__close(&output, 0);
	}
	close(fd);
	free(path);
	return 0;
}
