// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a recording, through the lines and the summary of perfx trace. */
#include "tests/support/fuzz.h"
#include "tools/trace/trace.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct trace_opts trace_opts = { .has_summary = true, .has_lines = true };
	struct session_opts opts = { .jobs = 1 };
	struct diag diag = { .verbosity = -1 };
	struct session *session;
	struct output output;
	char *path;
	int fd = fuzz__file(data, size, &path);

	list__add(&opts.inputs, path);
	if (!session__open(&session, &opts, &diag) && !output__open(&output, "/dev/null", 0, &diag))
		output__close(&output, trace__run(session, NULL, &trace_opts, &output));
	session__close(session);
	list__exit(&opts.inputs);
	close(fd);
	free(path);
	return 0;
}
