/* SPDX-License-Identifier: GPL-2.0-only */
/* For the fuzz targets whose input is an ELF file. */
#ifndef PERFX_TESTS_SUPPORT_FUZZ_BINARY_H
#define PERFX_TESTS_SUPPORT_FUZZ_BINARY_H

#include "tests/support/fuzz.h"
#include "util/elf/binary.h"

#define FUZZ_BYTES_PER_SECTION 256

/* NULL if @data is no ELF file. */
static inline struct binary *fuzz__binary(const u8 *data, size_t size)
{
	struct binary *binary;

	return binary__from_memory(&binary, "", memcpy(mem__alloc(size), data, size), size) ?
		       NULL :
		       binary;
}

/* Visits the first addresses of each section of code. */
static inline void fuzz__visit_code(const struct binary *binary,
				    void (*visit)(void *context, u64 address), void *context)
{
	vec__for_each(section, &binary->sections) {
		u64 size = section->flags & SHF_EXECINSTR ? section->size : 0;

		for (u64 at = 0; at < min(size, FUZZ_BYTES_PER_SECTION); at += 3)
			visit(context, section->address + at);
	}
}

#endif
