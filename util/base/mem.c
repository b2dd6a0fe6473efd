// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/mem.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_SIZE (2 * MiB)

void mem__tune(void)
{
	/* Left to itself, glibc moves bulk blocks into the heap, which they leave full of holes. */
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_SIZE);
	/* Each change to the size of a heap stalls the page faults of all threads. */
	mallopt(M_TOP_PAD, 2 * HUGE_PAGE_SIZE);
	mallopt(M_TRIM_THRESHOLD, 8 * HUGE_PAGE_SIZE);
}

void *mem__check(void *allocation)
{
	if (!allocation)
		fatal__out_of_memory();
	return allocation;
}

void *mem__alloc(size_t size)
{
	return mem__check(malloc(size ?: 1));
}

void *mem__zalloc(size_t nr, size_t size)
{
	return mem__check(calloc(nr ?: 1, size ?: 1));
}
EXPORT_AS(perfx__zalloc, mem__zalloc);

void *mem__resize(void *old, size_t nr, size_t size)
{
	return mem__check(reallocarray(old, nr ?: 1, size ?: 1));
}

char *mem__strdup(const char *text)
{
	return mem__check(strdup(text));
}

char *mem__strndup(const char *text, size_t length)
{
	return mem__check(strndup(text, length));
}

char *mem__vprintf(const char *format, va_list args)
{
	char *text;

	return mem__check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *mem__printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = mem__vprintf(format, args);
	va_end(args);
	return text;
}

void *mem__zalloc_lines(size_t size)
{
	size = round_up(size, UNSHARED_SIZE);
	return memset(size < HUGE_PAGE_SIZE ? mem__check(aligned_alloc(UNSHARED_SIZE, size)) :
					      mem__alloc_bulk(size),
		      0, size);
}

void *mem__alloc_bulk(size_t size)
{
	void *bulk;

	if (size < HUGE_PAGE_SIZE)
		return mem__alloc(size);
	size = round_up(size, HUGE_PAGE_SIZE);
	bulk = mem__check(aligned_alloc(HUGE_PAGE_SIZE, size));
	madvise(bulk, size, MADV_HUGEPAGE);
	return bulk;
}
