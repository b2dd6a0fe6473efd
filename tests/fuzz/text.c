// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as perf script text, packed or not, through perfx script and through a report. */
#include "tests/support/fuzz-report.h"
#include "tools/script/script.h"

static void print(const char *path, enum script_format format)
{
	struct session_opts opts = { .jobs = 1, .symbol = { .symfs = "/proc", .inlines = true } };
	struct script_opts script = { format, .header = format == SCRIPT_TEXT };
	struct diag diag = { .verbosity = 1 };
	struct session *session;
	struct output output;

	memset(&script.records, true, sizeof(script.records));
	list__add(&opts.inputs, path);
	field_selection__parse(&script.fields, "+srcline,+dsoff,+misc,+brstacksym", &diag);
	if (!session__open(&session, &opts, &diag) && !output__open(&output, "/dev/null", 0, &diag))
		output__close(&output, script__run(session, &script, &output));
	session__close(session);
	list__exit(&opts.inputs);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *path;
	int fd = fuzz__file(data, size, &path);

	if (size % 3 == 2)
		fuzz__report(path, "comm,dso,sym,srcline");
	else
		print(path, size % 3);
	close(fd);
	free(path);
	return 0;
}
