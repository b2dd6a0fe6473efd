// SPDX-License-Identifier: GPL-2.0-only
/*
 * The main thread holds a kernel lock for long, while a second thread keeps asking for it. Both run
 * on one CPU, so the waiter sleeps and never spins.
 * usage: holders mutex|writer|reader
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIZE (16 << 20)

static char buffer[SIZE] __attribute__((aligned(4096)));
static atomic_bool is_done;
static const char *kind;
static int fd;

static void *contend(void *)
{
	for (int i = 0; !is_done; i++) {
		if (!strcmp(kind, "mutex"))
			lseek(fd, 0, SEEK_CUR); /* the file's f_pos_lock */
		else if (!strcmp(kind, "writer"))
			fchmod(fd, 0600); /* the inode's i_rwsem */
		else
			mprotect(buffer, 4096,
				 PROT_READ | (i & 1 ? PROT_WRITE : 0)); /* mmap_lock */
		usleep(200);
	}
	return NULL;
}

static bool hold(void)
{
	if (!strcmp(kind, "mutex"))
		return !lseek(fd, 0, SEEK_SET) && read(fd, buffer, SIZE) == SIZE;
	if (!strcmp(kind, "writer"))
		return pwrite(fd, buffer, SIZE, 0) == SIZE;
	return mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
	       MAP_FAILED;
}

int main(int, char **argv)
{
	pthread_t thread;
	bool is_held;
	cpu_set_t cpus;

	kind = argv[1];
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	fd = memfd_create("file", 0);
	is_held = !ftruncate(fd, SIZE) && !pthread_create(&thread, NULL, contend, NULL);
	for (int i = 0; is_held && i < 12; i++) {
		usleep(500);
		is_held = hold();
	}
	is_done = true;
	return !is_held || pthread_join(thread, NULL);
}
