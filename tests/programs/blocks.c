// SPDX-License-Identifier: GPL-2.0-only
/*
 * A loop whose compiler is told the opposite of what happens, so its blocks are in a bad order. It
 * needs no C library. Compiled again with -DSECOND_UNIT, it has another static update_sink().
 */
static volatile unsigned long sink;

#ifndef SECOND_UNIT

[[gnu::noinline]] void never_called(void)
{
	sink = 1;
}

[[gnu::noinline]] static void update_sink(unsigned long i)
{
	if (__builtin_expect(i % 16 != 0, 0))
		sink += i;
	if (__builtin_expect(sink == 0xdeadbeef, 1))
		never_called();
	sink ^= 3;
}

[[gnu::weak]] void run_second_unit(unsigned long i)
{
	sink += 7;
}

int main(void)
{
	for (unsigned long i = 0; i < 2000; i++) {
		update_sink(i);
		run_second_unit(i);
	}
	return 0;
}

#else

[[gnu::noinline]] static void update_sink(unsigned long i)
{
	if (__builtin_expect(sink == 0xdeadbeef, 1))
		sink = sink / 5;
	if (__builtin_expect(i % 8 != 0, 0))
		sink += i;
	if (__builtin_expect(i % 32 != 0, 0))
		sink -= 2;
}

void run_second_unit(unsigned long i)
{
	update_sink(i);
}

#endif
