// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a recording, through a whole report with call graphs, and through -D. */
#include "tests/support/fuzz-report.h"
#include "tools/report/dump.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct diag diag = { .verbosity = 1 };
	struct output output;
	char *path;
	int fd = fuzz__file(data, size, &path);

	fuzz__report(path, size % 2 ? "comm,dso,sym" : "pid,cpu,socket,cgroup,mem,symbol_daddr");
	if (!output__open(&output, "/dev/null", 0, &diag))
		output__close(&output, dump__print(path, &output, &diag));
	close(fd);
	free(path);
	return 0;
}
