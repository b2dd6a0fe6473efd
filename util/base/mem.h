/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Allocation that does not return NULL. Sizes that come from an input must be checked against
 * the input's own size, or a stated limit, before they get here. Release with free().
 */
#ifndef PERFX_BASE_MEM_H
#define PERFX_BASE_MEM_H

#include <stdarg.h>

#include "util/base/fatal.h"
#include "util/base/types.h"

#define CACHE_LINE_SIZE 64
/* CPUs fetch lines in pairs, so this is how far apart two workers' data must lie. */
#define UNSHARED_SIZE (2UL * CACHE_LINE_SIZE)
#define __unshared    __attribute__((aligned(UNSHARED_SIZE)))

/* Passes on what another allocator returned, unless that is NULL. */
[[gnu::returns_nonnull]] void *mem__check(void *allocation);

[[nodiscard, gnu::returns_nonnull]] void *mem__alloc(size_t size);
[[nodiscard, gnu::returns_nonnull]] void *mem__zalloc(size_t nr, size_t size);
[[nodiscard, gnu::returns_nonnull]] void *mem__resize(void *old, size_t nr, size_t size);
[[nodiscard, gnu::returns_nonnull]] char *mem__strdup(const char *text);
[[nodiscard, gnu::returns_nonnull]] char *mem__strndup(const char *text, size_t length);
[[nodiscard, gnu::returns_nonnull]] char *mem__printf(const char *format, ...) __printf(1, 2);
[[nodiscard, gnu::returns_nonnull]] char *mem__vprintf(const char *format, va_list args)
	__printf(1, 0);

/* Zeroed, and aligned for a type that is __unshared. */
[[nodiscard, gnu::returns_nonnull]] void *mem__zalloc_lines(size_t size);
/* For buffers that will be filled: from 2 MiB up, huge pages avoid most of the page faults. */
[[nodiscard, gnu::returns_nonnull]] void *mem__alloc_bulk(size_t size);

/* Suits the allocator to all this. Call it before there are threads. */
void mem__tune(void);

#endif
