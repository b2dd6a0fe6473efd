// SPDX-License-Identifier: GPL-2.0-only
/*
 * Does a known amount of work: each of THREADS threads calls getsid() and writes @written COUNT
 * times. With "wait", the threads start their work at the first byte of standard input.
 *
 * usage: counted COUNT [THREADS [wait]]
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_THREADS 16

volatile int written;
static pthread_barrier_t barrier;
static int count;

static void *do_work(void *unused)
{
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < count; i++) {
		syscall(SYS_getsid, 0);
		written = i;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int nr_threads = argc > 2 ? atoi(argv[2]) : 1;
	pthread_t threads[MAX_THREADS];

	count = atoi(argv[1]);
	pthread_barrier_init(&barrier, NULL, nr_threads + 1);
	for (int i = 0; i < nr_threads; i++)
		pthread_create(&threads[i], NULL, do_work, NULL);
	if (argc > 3) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < nr_threads; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
