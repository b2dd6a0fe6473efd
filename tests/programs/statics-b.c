// SPDX-License-Identifier: GPL-2.0-only
/* See statics-a.c. */
#include <stdlib.h>

volatile unsigned long sink;
unsigned int numbers[64];

void run_a(unsigned long i);

static __attribute__((noinline)) void helper(unsigned long i)
{
	if (i % 10 != 0)
		sink *= 1201;
	else
		sink ^= 1202;
}

static __attribute__((noipa)) void add_vectorized(unsigned int *array, long count)
{
	for (long i = 0; i < count; i++)
		array[i] += 1301;
}

int main(int argc, char **argv)
{
	long count = atol(argv[1]);

	for (long i = 0; i < count; i++) {
		run_a(i);
		if (i % 3 == 0)
			helper(i / 3);
		add_vectorized(numbers, 19);
	}
}
