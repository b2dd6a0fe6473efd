// SPDX-License-Identifier: GPL-2.0-only
/* Looks up code whose DWARF is in a package. The one ELF file has both the skeletons and that. */
#include "tests/support/fuzz-binary.h"
#include "util/dwarf/debuginfo.h"

static void look_up(void *info, u64 address)
{
	const struct subprogram *function = debuginfo__subprogram(info, address);

	if (function && !function->nr_ranges)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct binary *binary = fuzz__binary(data, size);
	struct debuginfo *info;
	char *path;
	int fd;

	if (!binary)
		return 0;
	fd = fuzz__file(data, size, &path);
	info = debuginfo__new(binary, NULL);
	if (!debuginfo__use_package(info, path))
		fuzz__visit_code(binary, look_up, info);
	debuginfo__delete(info);
	binary__close(binary);
	close(fd);
	free(path);
	return 0;
}
