// SPDX-License-Identifier: GPL-2.0-only
/*
 * Samples itself after every instruction, on x86-64, and knows each sample's true stack by
 * watching calls and returns. It writes /proc/self/maps, a NUL, and then for each sample, in words:
 * perf's 20 registers, the chain's length and the chain, and the size of the stack and its bytes.
 */
#define _GNU_SOURCE
#include <alloca.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
/* After a call, so that it is no tail call. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define TRAP_FLAG   0x100

static struct call {
	long *slot;
	long address;
} calls[64];
static long nr_calls, last_pc, *last_sp, *stack_top;
static volatile int is_tracing;

/* The PLT must stay as the traced code left it, so this makes the system call itself. */
static void put(const void *data, long size)
{
	long result = 1;

	__asm__ volatile("syscall"
			 : "+a"(result)
			 : "D"(1), "S"(data), "d"(size)
			 : "rcx", "r11", "memory");
}

static void put_word(long word)
{
	put(&word, sizeof(word));
}

static void follow_calls(long pc, long *sp)
{
	while (nr_calls && calls[nr_calls - 1].slot && calls[nr_calls - 1].slot < sp)
		nr_calls--;
	if (sp == last_sp - 1 && *sp > last_pc && *sp <= last_pc + 7 && *sp != pc)
		calls[nr_calls++] = (struct call){ sp, *sp };
	last_pc = pc;
	last_sp = sp;
}

static void on_step(int number, siginfo_t *info, void *context)
{
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP,
				     REG_RSP, REG_RIP, REG_EFL, REG_EFL, REG_EFL, REG_R8,  REG_R9,
				     REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	long *sp = (long *)registers[REG_RSP], words[128], nr = 0;

	registers[REG_EFL] =
		is_tracing ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
	follow_calls(registers[REG_RIP], sp);
	if (!nr_calls || !calls[nr_calls - 1].slot)
		return;
	for (int i = 0; i < 20; i++)
		words[nr++] = registers[order[i]];
	words[nr++] = nr_calls + 1;
	words[nr++] = registers[REG_RIP];
	for (long i = nr_calls; i--;)
		words[nr++] = calls[i].address;
	put(words, nr * sizeof(long));
	put_word((stack_top - sp) * sizeof(long));
	put(sp, (stack_top - sp) * sizeof(long));
}

static FRAME int leaf(int value)
{
	KEEP(value);
	return value + 1;
}

static FRAME int recurse(int depth)
{
	int a = leaf(depth), b = leaf(a), c = depth ? recurse(depth - 1) : 0;

	KEEP(c);
	return a * b + c;
}

/* GCC describes this frame with expressions. */
static FRAME void realigned(size_t size)
{
	__attribute__((aligned(64))) char block[64];
	char *more = alloca(size);

	KEEP(block);
	KEEP(more);
	KEEP(leaf(size));
}

static FRAME int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static FRAME void work(int depth)
{
	int values[] = { 3, 1, 2 };

	KEEP(recurse(depth));
#ifndef PLAIN_FRAMES
	realigned(depth);
	qsort(values, 3, sizeof(int), by_value); /* bound lazily, and calls back */
	KEEP(time(NULL));			 /* in the vdso */
#endif
	KEEP(values);
}

static FRAME void trace(int depth)
{
	void *outer[32];

	/* The first is in this function. */
	nr_calls = 0;
	for (int nr = backtrace(outer, 32); --nr > 0;)
		calls[nr_calls++] = (struct call){ NULL, (long)outer[nr] };
	is_tracing = 1;
	__asm__ volatile("int3");
	work(depth);
	is_tracing = 0;
	KEEP(depth);
}

static FRAME void on_signal(int number)
{
	trace(0);
	KEEP(number);
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };
	static char maps[1 << 16];
	int fd = open("/proc/self/maps", O_RDONLY);

	for (long size; (size = read(fd, maps, sizeof(maps))) > 0;)
		put(maps, size);
	put("", 1);
	stack_top = (long *)argv;
	sigaction(SIGTRAP, &action, NULL);
	trace(argc + 1);
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	return 0;
}
