// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spins in three functions, the second SOLVE_FACTOR times as long. On any CPU a call takes several
 * milliseconds, so a timer samples it. Each of its steps also has exactly one page fault.
 *
 * usage: phases ROUNDS [threads]
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef SOLVE_FACTOR
#define SOLVE_FACTOR 1
#endif

#define STEPS_PER_CALL	    50
#define ITERATIONS_PER_STEP 100000

static volatile unsigned long *page;

#define SPIN(name, multiplier)                                               \
	static __attribute__((noinline)) void name(int nr_steps)             \
	{                                                                    \
		for (unsigned long value = 0; nr_steps--; *page = value) {   \
			madvise((void *)page, sizeof(*page), MADV_DONTNEED); \
			for (int i = 0; i < ITERATIONS_PER_STEP; i++)        \
				value = value * (multiplier) + 1;            \
		}                                                            \
	}

SPIN(parse, 0x9e3779b1UL)
SPIN(solve, 0x85ebca6bUL)
SPIN(print, 0xc2b2ae35UL)

static void *work(void *rounds)
{
	for (long left = atol(rounds); left; left--) {
		parse(STEPS_PER_CALL);
		solve(STEPS_PER_CALL * SOLVE_FACTOR);
		print(STEPS_PER_CALL);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	page = mmap(NULL, sizeof(*page), PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (argc > 2)
		pthread_create(&thread, NULL, work, argv[1]);
	work(argv[1]);
	return argc > 2 ? pthread_join(thread, NULL) : 0;
}
