// SPDX-License-Identifier: GPL-2.0-only
/*
 * Threads that wait in known ways.
 *
 *   waits sleeps [DISK]   one naps 5 times for 20 ms, one reads a pipe that is written after each
 *                         nap, one spins for 50 ms, and one makes 8 direct writes of 16 KiB to DISK
 *   waits locks ROUNDS    four contend for their address space's lock and for a pipe's
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MSEC	  1000000L
#define NR_SLEEPS 5

static int ends[2];

static void require(int condition)
{
	if (!condition)
		abort();
}

static void *sleep_once(void *unused)
{
	prctl(PR_SET_NAME, "napper");
	for (int i = 0; i < NR_SLEEPS; i++) {
		nanosleep(&(struct timespec){ 0, 20 * MSEC }, NULL);
		require(write(ends[1], "", 1) == 1);
	}
	return NULL;
}

static void *read_pipe(void *unused)
{
	char byte;

	prctl(PR_SET_NAME, "pipe: reader 1");
	for (int i = 0; i < NR_SLEEPS; i++)
		require(read(ends[0], &byte, 1) == 1);
	return NULL;
}

static void *spin(void *unused)
{
	struct timespec used = {};

	prctl(PR_SET_NAME, "spinner");
	while (used.tv_nsec < 50 * MSEC) {
		for (volatile int i = 0; i < 20000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return NULL;
}

static void *write_disk(void *path)
{
	static char block[16384] __attribute__((aligned(4096)));
	int fd = path ? open(path, O_WRONLY | O_DIRECT) : -1;

	prctl(PR_SET_NAME, "writer");
	for (int i = 0; path && i < 8; i++)
		require(write(fd, block, sizeof(block)) == sizeof(block));
	return NULL;
}

static void *contend(void *rounds)
{
	for (long i = strtol(rounds, NULL, 10); i > 0; i--) {
		char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				  -1, 0);

		require(write(ends[1], page, 4096) == 4096 && read(ends[0], page, 4096) == 4096);
		munmap(page, 4096);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	void *(*sleepers[])(void *) = { read_pipe, sleep_once, spin, write_disk };
	pthread_t threads[4];

	require(argc > 1 && !pipe(ends));
	for (int i = 0; i < 4; i++)
		require(!pthread_create(&threads[i], NULL,
					strcmp(argv[1], "locks") ? sleepers[i] : contend, argv[2]));
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
