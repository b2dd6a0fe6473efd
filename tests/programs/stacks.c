// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spends its time under call stacks of known shape, each hard to unwind in its own way.
 * usage: stacks MILLISECONDS    of processor time in each shape
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#define FRAME	__attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
/* After a call, so that it is no tail call. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static clock_t duration;
static volatile sig_atomic_t was_handled;

#define REPEAT(statement)                                      \
	for (clock_t end = clock() + duration; clock() < end;) \
		for (int i = 0; i < 3000; i++)                 \
	statement

INLINED unsigned int mix(unsigned int value)
{
	return (value ^ value >> 7) * 2654435761U;
}

INLINED unsigned int mix_often(unsigned int value)
{
	for (int i = 0; i < 20; i++)
		value = mix(value + i);
	return value;
}

static FRAME void spin(void)
{
	REPEAT(KEEP(mix_often(i)));
}

static FRAME void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		spin();
	KEEP(depth);
}

static FRAME void realigned(size_t size)
{
	__attribute__((aligned(64))) char block[64];
	char *more = alloca(size);

	KEEP(block);
	KEEP(more);
	spin();
	KEEP(more);
}

static FRAME void too_deep(void)
{
	char block[70000];

	KEEP(block);
	spin();
	KEEP(block);
}

static FRAME void through_plt(const char *text)
{
	REPEAT({
		KEEP(text);
		KEEP(strlen(text));
	});
}

static FRAME void through_vdso(void)
{
	struct timespec now;

	REPEAT(clock_gettime(CLOCK_MONOTONIC, &now));
}

static FRAME void handler(int number)
{
	spin();
	was_handled = number;
}

static FRAME void interrupted(void)
{
	signal(SIGVTALRM, handler);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
	while (!was_handled)
		;
}

static FRAME void *thread(void *unused)
{
	spin();
	KEEP(unused);
	return NULL;
}

static FRAME _Noreturn void never_returns(void)
{
	spin();
	exit(0);
}

/* Its return address lies past its own end. */
static FRAME void ends_in_call(void)
{
	never_returns();
}

int main(int argc, char **argv)
{
	pthread_t other;

	duration = atol(argv[argc - 1]) * (CLOCKS_PER_SEC / 1000);
	recurse(argc + 3);
	realigned(argc);
	too_deep();
	through_plt(argv[argc - 1]);
	through_vdso();
	interrupted();
	pthread_create(&other, NULL, thread, NULL);
	pthread_join(other, NULL);
	ends_in_call();
}
