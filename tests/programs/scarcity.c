// SPDX-License-Identifier: GPL-2.0-only
/*
 * For LD_PRELOAD. Fails the Nth allocation, mapping of a file or opening of one, as $SCARCE says:
 * "malloc N", "mmap N" or "open N". With N = 0 it prints how many there were.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nr, size_t size);
void *__libc_realloc(void *old, size_t size);

static char scarce[16];
static long failing;
static atomic_long nr_calls;

static void __attribute__((constructor)) start(void)
{
	const char *text = getenv("SCARCE"), *number = strchr(text, ' ');

	failing = strtol(number, NULL, 10);
	memcpy(scarce, text, number - text);
	/* The programs that perfx runs are not under test. */
	unsetenv("LD_PRELOAD");
}

static void __attribute__((destructor)) finish(void)
{
	if (!failing)
		fprintf(stderr, "calls: %ld\n", (long)nr_calls);
}

static bool fails(const char *kind, int error)
{
	if (strcmp(kind, scarce) != 0 || ++nr_calls != failing)
		return false;
	errno = error;
	return true;
}

void *malloc(size_t size)
{
	return fails("malloc", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nr, size_t size)
{
	return fails("malloc", ENOMEM) ? NULL : __libc_calloc(nr, size);
}

void *realloc(void *old, size_t size)
{
	return fails("malloc", ENOMEM) ? NULL : __libc_realloc(old, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (fd >= 0 && fails("mmap", ENOMEM))
		return MAP_FAILED;
	return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

int open(const char *path, int flags, ...)
{
	va_list args;
	int mode;

	va_start(args, flags);
	mode = va_arg(args, int);
	va_end(args);
	return fails("open", EMFILE) ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
