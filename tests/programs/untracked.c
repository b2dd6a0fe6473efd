// SPDX-License-Identifier: GPL-2.0-only
/*
 * A call site with no call probe in the middle of a stack:
 *
 *	main -> bridge -> work -> step
 *
 * Compile this file twice: with -DBRIDGE and without pseudo probes for
 * bridge(), and with pseudo probes for the rest. A context cannot run through
 * bridge(), so the samples must appear under [work] and [work:N @ step].
 */
#include <stdio.h>

unsigned bridge(unsigned n);
unsigned work(unsigned n);

#ifdef BRIDGE

unsigned bridge(unsigned n)
{
	return work(n) + 1;
}

#else

__attribute__((noinline)) unsigned step(unsigned x)
{
	while (x % 5)
		x = x * 7 / 3 + 1;
	return x;
}

unsigned work(unsigned n)
{
	unsigned total = 0;

	for (unsigned i = 0; i < n; i++)
		total += i % 4 ? step(i + total) : 3;
	return total;
}

int main(void)
{
	printf("%u\n", bridge(100000));
	return 0;
}

#endif
