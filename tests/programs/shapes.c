// SPDX-License-Identifier: GPL-2.0-only
/*
 * One of each control-flow shape that a branch-stack profiler must handle.
 * usage: shapes [rounds]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define INLINE	 static inline __attribute__((always_inline))

static unsigned state = 1;

/* Two levels of inlining, used from several places. */
INLINE unsigned scramble(unsigned x)
{
	x ^= x << 13;
	x ^= x >> 17;
	return x ^ x << 5;
}

INLINE unsigned next_random(void)
{
	return state = scramble(state);
}

/* Behaves differently for each caller: only a context profile can tell. */
NOINLINE unsigned leaf(unsigned x, int slow)
{
	if (slow) {
		while (x % 7)
			x = scramble(x);
		return x;
	}
	return x + 1;
}

NOINLINE unsigned fast_caller(unsigned x)
{
	return leaf(x, 0) * 3;
}
NOINLINE unsigned slow_caller(unsigned x)
{
	return leaf(x, 1) * 5;
}

/* Direct and mutual recursion. */
NOINLINE unsigned fib(unsigned n)
{
	return n < 2 ? n : scramble(fib(n - 1) + fib(n - 2));
}

unsigned pong(unsigned n);
NOINLINE unsigned ping(unsigned n)
{
	return n ? scramble(pong(n - 1)) : 1;
}
NOINLINE unsigned pong(unsigned n)
{
	return n ? scramble(ping(n - 1)) + 1 : 2;
}

/* Tail calls: one chain with a single path, one with two. */
NOINLINE unsigned tail_end(unsigned x)
{
	for (unsigned n = x % 16; n; n--)
		x = x & 1 ? leaf(x, 0) : scramble(x);
	return x;
}

NOINLINE unsigned tail_middle(unsigned x)
{
	return tail_end(x + 3);
}
NOINLINE unsigned tail_first(unsigned x)
{
	return tail_middle(x * 5);
}
NOINLINE unsigned tail_other(unsigned x)
{
	return tail_end(x ^ 9);
}
NOINLINE unsigned tail_fork(unsigned x)
{
	return x & 8 ? tail_middle(x) : tail_other(x);
}

/* Indirect calls with a skewed choice of target; static, for name suffixes. */
static NOINLINE unsigned op_add(unsigned x)
{
	return x + 17;
}
static NOINLINE unsigned op_mul(unsigned x)
{
	return x * 33;
}
static NOINLINE unsigned op_mix(unsigned x)
{
	return scramble(x);
}
unsigned (*ops[8])(unsigned) = { op_add, op_add, op_add, op_add, op_add, op_mul, op_mul, op_mix };

/* A jump table. */
NOINLINE unsigned interpret(unsigned program, unsigned acc)
{
	for (; program; program >>= 3) {
		switch (program & 7) {
		case 0:
			acc += 11;
			break;
		case 1:
			acc = ops[acc & 7](acc);
			break;
		case 2:
			acc ^= next_random();
			break;
		case 3:
			acc = acc * 9 + 1;
			break;
		case 4:
			acc = fast_caller(acc);
			break;
		case 5:
			acc = acc << 3 | acc >> 29;
			break;
		case 6:
			acc /= program;
			break;
		default:
			acc = ~acc;
		}
	}
	return acc;
}

/* A loop that is vectorised and unrolled, for duplication factors. */
NOINLINE unsigned sum(const unsigned *v, unsigned n)
{
	unsigned total = 0;

	for (unsigned i = 0; i < n; i++)
		total += v[i] >> 3;
	return total;
}

/* Called back from libc, and calls on. */
static int compare(const void *a, const void *b)
{
	unsigned x = leaf(*(const unsigned *)a, 0), y = leaf(*(const unsigned *)b, 0);

	return (x > y) - (x < y);
}

NOINLINE unsigned use_libc(unsigned *v, unsigned n)
{
	char text[32];

	qsort(v, n, sizeof(*v), compare);
	snprintf(text, sizeof(text), "%u", v[0]);
	return strlen(text) + strtoul(text, NULL, 10);
}

/* Never runs: must not gain samples. */
NOINLINE void report_bad_rounds(const char *text)
{
	fprintf(stderr, "bad number of rounds: %s\n", text);
	exit(2);
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) : 1000;
	unsigned acc = 0, v[200];

	if (rounds <= 0)
		report_bad_rounds(argv[1]);
	for (int i = 0; i < rounds; i++) {
		unsigned x = next_random();

		acc += fast_caller(x) + slow_caller(x);
		acc += fib(x % 8) + ping(x % 13);
		acc += tail_first(x) + tail_fork(x >> 4);
		acc += ops[x >> 8 & 7](acc);
		acc = interpret(x, acc);
		if (i % 16 == 0) {
			unsigned n = 100 + x % 100;

			for (unsigned k = 0; k < n; k++)
				v[k] = next_random();
			acc += sum(v, n) + use_libc(v, 24);
		}
	}
	printf("%u\n", acc);
	return 0;
}
