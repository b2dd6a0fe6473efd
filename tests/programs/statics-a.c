// SPDX-License-Identifier: GPL-2.0-only
/* With statics-b.c: static functions of one name. Each block has its own constant. */
extern volatile unsigned long sink;

void run_a(unsigned long i);

static inline __attribute__((always_inline)) void mix(unsigned long i)
{
	if (i % 4 == 0)
		sink += 1011;
	else
		sink ^= 1012;
}

static __attribute__((noinline)) void helper(unsigned long i)
{
	if (i % 10 == 0)
		sink *= 1101;
	else
		sink ^= 1102;
}

void run_a(unsigned long i)
{
	helper(i);
	mix(i);
}
