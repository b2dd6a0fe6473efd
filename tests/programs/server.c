// SPDX-License-Identifier: GPL-2.0-only
/*
 * The example of perfx-latency(1). One request in a hundred is slow for the reason that the
 * argument names: "compute", "sleep" or "cpu". With any other argument, all requests are alike.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#define OPAQUE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#define DEFINE_SPINNER(name)                                      \
	OPAQUE static void name(long count)                       \
	{                                                         \
		for (volatile long i = 0; i < count; i = i + 1) { \
		}                                                 \
	}

DEFINE_SPINNER(parse_request)
DEFINE_SPINNER(write_reply)
DEFINE_SPINNER(rebuild_index)
DEFINE_SPINNER(compact_log)

static sem_t compaction_due;

OPAQUE static void wait_for_replica(void)
{
	usleep(20000);
}

/* It shares the CPU of the main thread, and has a real-time priority. */
static void *run_compaction(void *unused)
{
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	while (!sem_wait(&compaction_due))
		compact_log(10000000);
	return NULL;
}

OPAQUE static void handle_request(int id, const char *cause)
{
	parse_request(100000);
	if (id % 100 == 50 && !strcmp(cause, "compute"))
		rebuild_index(10000000);
	if (id % 100 == 50 && !strcmp(cause, "sleep"))
		wait_for_replica();
	if (id % 100 == 50 && !strcmp(cause, "cpu"))
		sem_post(&compaction_due);
	write_reply(30000);
}

int main(int argc, char **argv)
{
	cpu_set_t cpus = {};
	pthread_t thread;

	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	sem_init(&compaction_due, 0, 0);
	pthread_create(&thread, NULL, run_compaction, NULL);
	for (int id = 0; id < 2000; id++)
		handle_request(id, argc > 1 ? argv[1] : "");
	return 0;
}
