// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a pprof profile, through a report. A valid start keeps them from other readers. */
#include "tests/support/fuzz-report.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf bytes __cleanup(buf__exit) = {};
	char *path;
	int fd;

	/* One function with id 0, and then the period, repeated to fill what is sniffed. */
	buf__add(&bytes, "\x2a\x02\x08\x00", 4);
	while (bytes.size < 512)
		buf__add(&bytes, "\x60\x01", 2);
	buf__add(&bytes, data, size);
	fd = fuzz__file((const u8 *)bytes.data, bytes.size, &path);
	fuzz__report(path, "comm,tid,cpu,dso,sym,srcline");
	close(fd);
	free(path);
	return 0;
}
