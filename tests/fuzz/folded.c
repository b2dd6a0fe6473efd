// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as folded stacks, through a report. A valid start keeps them from other readers. */
#include "tests/support/fuzz-report.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf bytes __cleanup(buf__exit) = {};
	char *path;
	int fd;

	buf__add_text(&bytes, size % 2 ? "main;run 1\n" : "main;run 1 2\n");
	buf__add(&bytes, data, size);
	fd = fuzz__file((const u8 *)bytes.data, bytes.size, &path);
	fuzz__report(path, "comm,tid,cpu,dso,sym,srcline");
	close(fd);
	free(path);
	return 0;
}
