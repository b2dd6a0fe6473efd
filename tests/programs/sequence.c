// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes numbered events on request. For each line "COUNT" on standard input, a child process calls
 * getsid() with the next COUNT numbers, each on another CPU in turn. Then the total is printed.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLS_PER_CPU 500

static void move_to_next_cpu(const cpu_set_t *allowed)
{
	int cpu = sched_getcpu();
	cpu_set_t next;

	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, allowed));
	CPU_ZERO(&next);
	CPU_SET(cpu, &next);
	sched_setaffinity(0, sizeof(next), &next);
}

static void emit_numbers(long first, long count)
{
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (long number = first; number < first + count; number++) {
		if (number % CALLS_PER_CPU == 0)
			move_to_next_cpu(&allowed);
		syscall(SYS_getsid, number);
	}
}

int main(void)
{
	for (long total = 0, count; scanf("%ld", &count) == 1;) {
		if (!fork()) {
			emit_numbers(total, count);
			_exit(0);
		}
		wait(NULL);
		total += count;
		printf("%ld\n", total);
		fflush(stdout);
	}
}
