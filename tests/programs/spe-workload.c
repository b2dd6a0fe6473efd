// SPDX-License-Identifier: GPL-2.0-only
/* A freestanding AArch64 program with loops, calls, a jump table and variables side by side. */

#define NOINLINE __attribute__((noinline))
#define SIZE	 160

__attribute__((aligned(64))) int table[SIZE];
__attribute__((aligned(64), section(".data.pair"))) long left = 1;
__attribute__((section(".data.pair"))) long right = 2;

static inline long halve_or_triple(long n)
{
	return n & 1 ? 3 * n + 1 : n / 2;
}

NOINLINE int collatz(long n)
{
	int steps = 0;

	for (; n != 1; steps++)
		n = halve_or_triple(n);
	return steps;
}

NOINLINE int is_less(int a, int b)
{
	return a < b;
}

NOINLINE void sort(int (*volatile before)(int a, int b))
{
	for (int i = 1; i < SIZE; i++) {
		int value = table[i], at = i;

		for (; at && before(value, table[at - 1]); at--)
			table[at] = table[at - 1];
		table[at] = value;
	}
}

NOINLINE void counter(int value)
{
	switch (value % 5) {
	case 0:
		left += value;
		break;
	case 1:
		right ^= value;
		break;
	case 2:
		left *= right;
		break;
	case 3:
		right -= collatz(value);
		break;
	default:
		left >>= 1;
	}
}

void _start(void)
{
	for (int i = 0; i < SIZE; i++)
		table[i] = collatz(i + 2);
	sort(is_less);
	for (int i = 0; i < SIZE; i++)
		counter(table[i]);
	__asm__ volatile("mov x0, 0; mov x8, 93; svc 0"); /* exit(0) */
}
