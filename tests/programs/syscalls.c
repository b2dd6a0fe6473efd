// SPDX-License-Identifier: GPL-2.0-only
/* Makes known system calls in a process, its child and a thread. usage: syscalls COUNT */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "blocking-sleep.h"

static void handle_signal(int number)
{
}

__attribute__((noinline)) void *query_sessions(void *count)
{
	for (long i = 0; i < (long)count; i++)
		syscall(SYS_getsid, 0);
	return NULL;
}

int main(int argc, char **argv)
{
	void *count = (void *)atol(argv[1]);
	pthread_t thread;
	sigset_t blocked;

	/* Under ptrace, even an ignored signal can restart a system call. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGUSR1, handle_signal);
	kill(getpid(), SIGUSR1);
	for (int i = 0; i < 7; i++)
		syscall(SYS_chdir, "missing \"");
	syscall(SYS_chdir, "/dev/null");
	openat(AT_FDCWD, "/dev/null", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0640);
	mmap(NULL, 12288, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sleep_blocked(10000);
	if (!fork())
		_exit(!!query_sessions(count));
	wait(NULL);
	pthread_create(&thread, NULL, query_sessions, count);
	pthread_join(thread, NULL);
	return 3;
}
