// SPDX-License-Identifier: GPL-2.0-only
/*
 * When an allocation fails, libelf, libdw, libtraceevent and others answer as they do for a corrupt
 * file, or for a name that is not there. Going on would give a result with holes in it. So these
 * stand between every library and the allocator, and make any failure end the program.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "util/base/mem.h"

/* Global, since these functions have no context. It is written once, before there are threads. */
static struct {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t nr, size_t size);
	void *(*realloc)(void *old, size_t size);
} next;

/* Libraries allocate before main(). Before glibc 2.34 dlsym() does too, and can do without. */
static bool find_allocator(void)
{
	static volatile bool is_finding;

	if (is_finding)
		return false;
	is_finding = true;
	next.malloc = dlsym(RTLD_NEXT, "malloc");
	next.calloc = dlsym(RTLD_NEXT, "calloc");
	next.realloc = dlsym(RTLD_NEXT, "realloc");
	return true;
}

static inline bool has_allocator(void)
{
	return likely(next.realloc) || find_allocator();
}

void *malloc(size_t size)
{
	return has_allocator() ? mem__check(next.malloc(size ?: 1)) : NULL;
}

void *calloc(size_t nr, size_t size)
{
	return has_allocator() ? mem__check(next.calloc(nr ?: 1, size ?: 1)) : NULL;
}

void *realloc(void *old, size_t size)
{
	void *moved = has_allocator() ? next.realloc(old, size) : NULL;

	return size ? mem__check(moved) : moved;
}
