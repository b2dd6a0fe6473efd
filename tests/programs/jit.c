// SPDX-License-Identifier: GPL-2.0-only
/*
 * A JIT of one x86-64 function, which keeps no frame pointer and calls spin(). It describes the
 * function in a jitdump or, if it is given an argument, in a perf map.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define LE32(value) (value) & 255, (value) >> 8 & 255, (value) >> 16 & 255, (value) >> 24 & 255

/* sub $24, %rsp; mov $1 << 24, %ecx; 1: dec %ecx; jnz 1b; call *%rdi; add $24, %rsp; ret */
static const uint8_t code[] = { 0x48, 0x83, 0xec, 24,	0xb9, LE32(1 << 24), 0xff, 0xc9, 0x75,
				0xfc, 0xff, 0xd7, 0x48, 0x83, 0xc4,	     24,   0xc3 };
/* It starts 24 bytes after the code does, so the FDE's first address is 56 bytes back. */
static const uint8_t eh_frame[] = {
	LE32(20),  LE32(0),
	1,	   'z',
	'R',	   0,
	1,	   0x78,
	16,	   1,
	0x1b,	   0x0c,
	7,	   8,
	0x90,	   1,
	0,	   0,
	LE32(20),  LE32(28),
	LE32(-56), LE32(sizeof(code)),
	0,	   0x44,
	0x0e,	   32,
	0x4f,	   0x0e,
	8,	   0,
};

#define WRITE(file, type, ...) \
	fwrite((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }), 1, file)

static void write_jitdump(uintptr_t address)
{
	struct timespec now;
	char path[32];
	FILE *file;

	clock_gettime(CLOCK_MONOTONIC, &now);
	sprintf(path, "jit-%d.dump", getpid());
	file = fopen(path, "w+");
	WRITE(file, uint32_t, 0x4a695444, 1, 40, 62, 0, getpid(), 0, 0, 0, 0);
	WRITE(file, uint32_t, 4, 40 + sizeof(eh_frame));
	WRITE(file, uint64_t, 0, sizeof(eh_frame), 0, 0);
	fwrite(eh_frame, sizeof(eh_frame), 1, file);
	WRITE(file, uint32_t, 0, 56 + sizeof("generated") + sizeof(code));
	WRITE(file, uint64_t, now.tv_sec * 1000000000UL + now.tv_nsec, 0, address, address,
	      sizeof(code), 1);
	fwrite("generated", sizeof("generated"), 1, file);
	fwrite(code, sizeof(code), 1, file);
	mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0);
	fclose(file);
}

static void write_perf_map(uintptr_t address)
{
	char path[32];
	FILE *file;

	sprintf(path, "/tmp/perf-%d.map", getpid());
	file = fopen(path, "w");
	fprintf(file, "%lx %zx generated\n", address, sizeof(code));
	fclose(file);
}

[[gnu::noipa]] static void spin(void)
{
	for (volatile int i = 0; i < 10000000; i++)
		;
}

/* With a perf map, it prints a line and runs again each time that it reads a byte. */
int main(int argc, char **argv)
{
	void *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(memory, code, sizeof(code));
	(argc > 1 ? write_perf_map : write_jitdump)((uintptr_t)memory);
	do
		((void (*)(void (*)(void)))memory)(spin);
	while (argc > 1 && write(STDOUT_FILENO, "\n", 1) == 1 && getchar() != EOF);
	return 0;
}
