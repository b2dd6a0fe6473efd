/* SPDX-License-Identifier: GPL-2.0-only */
/* What a fuzz target defines, and the file that one for a whole reader needs. */
#ifndef PERFX_TESTS_SUPPORT_FUZZ_H
#define PERFX_TESTS_SUPPORT_FUZZ_H

#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/mem.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Puts @data in a file in memory. Returns its descriptor; *@path names it, and is to be freed. */
static inline int fuzz__file(const u8 *data, size_t size, char **path)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	file__write(fd, data, size);
	*path = mem__printf("/proc/self/fd/%d", fd);
	return fd;
}

#endif
