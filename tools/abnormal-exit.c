// SPDX-License-Identifier: GPL-2.0-only
/*
 * How perfx ends when it cannot return from main(): after a signal, or a failed allocation in any
 * thread and inside any library. An unfinished output has no name yet, and so vanishes. That leaves
 * the terminal to restore, and the probes to remove.
 *
 * The kernel removes a probe only after its events are closed, but other threads still use those,
 * and there may be no memory. So perfx executes itself under the name PROBE_REMOVER, which ends the
 * threads, closes the events and frees the memory. The process then ends as it would have.
 */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/builtin.h"
#include "util/base/fatal.h"
#include "util/base/file.h"
#include "util/pmu/tracefs.h"
#include "util/probe/registry.h"
#include "util/tui/screen.h"

/* Global, since neither a signal handler nor a library's failed allocation has a context. */
static int failure_status;
static pid_t own_pid;

void perfx__set_failure_status(int status)
{
	failure_status = status;
}

int perfx__get_failure_status(int default_status)
{
	return failure_status ?: default_status;
}

/* Returns only in the first thread that calls it. The others wait for the end of the process. */
static void begin_exit(void)
{
	static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
	sigset_t all;

	/* A handler that interrupted this thread would wait for it. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, nullptr);
	while (atomic_flag_test_and_set(&is_exiting))
		pause();
	screen__restore();
}

/* Returns if there are no probes. @status is an exit status, or a negated signal number. */
static void exec_probe_remover(int status)
{
	char argument[16];

	if (!probe_registry__abandon_probes())
		return;
	snprintf(argument, sizeof(argument), "%d", status);
	execl("/proc/self/exe", PROBE_REMOVER, argument, nullptr);
}

static void die_of_signal(int number)
{
	sigset_t unblocked;

	sigemptyset(&unblocked);
	sigaddset(&unblocked, number);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &unblocked, nullptr);
	raise(number);
}

int cmd_remove_probes(int argc, char **argv, struct diag *diag)
{
	int status = argc > 1 ? (int)strtol(argv[1], nullptr, 10) : 0;
	struct probe_registry registry;

	probe_registry__init(&registry, tracefs__find_root("/sys"));
	/* The kernel may not have released some yet, and these calls wait for that. */
	probe_registry__adopt_stale_probes(&registry);
	probe_registry__exit(&registry, diag);
	if (status < 0)
		die_of_signal(-status);
	return status;
}

void perfx__exit_with_message(const char *message)
{
	int status = perfx__get_failure_status(EXIT_FAILURE);

	begin_exit();
	file__write(STDERR_FILENO, message, strlen(message));
	exec_probe_remover(status);
	_exit(status);
}

static void handle_fatal_signal(int number)
{
	bool is_crash =
		number == SIGSEGV || number == SIGABRT || number == SIGFPE || number == SIGILL;

	/* A command has this handler between its fork and its exec. */
	if (getpid() == own_pid) {
		begin_exit();
		/* The core dump of a crash matters more, and the next run removes its probes. */
		if (!is_crash)
			exec_probe_remover(-number);
	}
	die_of_signal(number);
}

/* Binaries are mapped, and copying over one first truncates it. */
static void report_bus_error(int)
{
	perfx__exit_with_message(
		"perfx: a binary was truncated, or became unreadable, while it was read\n");
}

/* A limit on file size then looks like a full disk. SIG_IGN would pass on to what record runs. */
static void let_write_fail(int)
{
}

static bool terminates_by_default(int number)
{
	return number != SIGCHLD && number != SIGCONT && number != SIGURG && number != SIGWINCH &&
	       number != SIGTSTP && number != SIGTTIN && number != SIGTTOU;
}

void perfx__install_exit_handlers(void)
{
	struct sigaction action = { .sa_handler = handle_fatal_signal }, inherited;

	own_pid = getpid();
	fatal__set_handler(perfx__exit_with_message);
	signal(SIGXFSZ, let_write_fail);
	sigaction(SIGBUS, &(struct sigaction){ .sa_handler = report_bus_error }, nullptr);
	/* A signal that is ignored, or that a sanitizer handles, stays so. */
	for (int number = 1; number < NSIG; number++)
		if (terminates_by_default(number) && !sigaction(number, nullptr, &inherited) &&
		    inherited.sa_handler == SIG_DFL)
			sigaction(number, &action, nullptr);
}
