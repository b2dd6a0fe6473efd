// SPDX-License-Identifier: GPL-2.0-only
/* Never run: the tests of perfx convert make up samples in its functions. */

volatile long sink;

static inline __attribute__((always_inline)) void add_tax(void)
{
	sink += 20;
}

__attribute__((noinline)) void price(void)
{
	add_tax();
}

__attribute__((noinline)) void pack(void)
{
	sink = 1;
}

int main(void)
{
	price();
	pack();
	return 0;
}
