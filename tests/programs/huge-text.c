// SPDX-License-Identifier: GPL-2.0-only
/* Loads a library, moves its code to anonymous memory as huge page loaders do, and runs it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE (2UL << 20)

static int move_code(struct dl_phdr_info *object, size_t info_size, void *path)
{
	for (int i = 0; !strcmp(object->dlpi_name, path) && i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		char *pages = (char *)(start & -HUGE_PAGE), *copy;
		size_t size = (start % HUGE_PAGE + segment->p_memsz + HUGE_PAGE - 1) & -HUGE_PAGE;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		copy = malloc(segment->p_memsz);
		memcpy(copy, (void *)start, segment->p_memsz);
		if (mmap(pages, size, PROT_READ | PROT_WRITE,
			 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != pages)
			abort();
		memcpy((void *)start, copy, segment->p_memsz);
		mprotect(pages, size, PROT_READ | PROT_EXEC);
		free(copy);
	}
	return 0;
}

int main(int argc, char **argv)
{
	void (*spin)(void) = (void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "spin");

	dl_iterate_phdr(move_code, argv[1]);
	puts("moved");
	fflush(stdout);
	spin();
}
