/* SPDX-License-Identifier: GPL-2.0-only */
#include <sys/resource.h>
#include <unistd.h>

/* A thread that is preempted until its timer expires never blocks, so that sleep is repeated. */
static inline void sleep_blocked(unsigned int microseconds)
{
	struct rusage before, after;

	do {
		getrusage(RUSAGE_THREAD, &before);
		usleep(microseconds);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}
