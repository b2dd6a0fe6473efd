// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/workload.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/base/file.h"

void block_stop_signals(sigset_t *caught, sigset_t *old_mask)
{
	struct sigaction hangup;
	sigset_t blocked;

	sigaddset(caught, SIGINT);
	sigaddset(caught, SIGTERM);
	sigaddset(caught, SIGCHLD);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(caught, SIGHUP);
	/* If it were ignored, the workload's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	/* With these two blocked, a write fails instead. */
	blocked = *caught;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &blocked, old_mask);
}

[[noreturn]] static void wait_and_exec(char **argv, int channel, const sigset_t *mask,
				       bool redirects_stdout)
{
	char word;
	int err;

	if (redirects_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (file__read(channel, &word, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(argv[0], argv);
		err = errno;
		file__write(channel, &err, sizeof(err));
	}
	_exit(127);
}

int workload__prepare(struct workload *workload, const struct list *command, const sigset_t *mask,
		      bool redirects_stdout, struct diag *diag)
{
	char **argv;
	int ends[2], err;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return diag__error(diag, -errno, "cannot make a socket: %s", strerror(errno));
	argv = mem__zalloc(command->nr + 1, sizeof(*argv));
	memcpy(argv, command->at, command->nr * sizeof(*argv));
	pid = fork();
	err = errno;
	if (!pid) {
		close(ends[0]);
		wait_and_exec(argv, ends[1], mask, redirects_stdout);
	}
	free(argv);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return diag__error(diag, -err, "cannot fork: %s", strerror(err));
	}
	*workload = (struct workload){ .pid = pid, .name = command->at[0], .channel = ends[0] };
	return 0;
}

int workload__start(struct workload *workload, struct diag *diag)
{
	int err = -file__write(workload->channel, "", 1);

	if (!err)
		file__read(workload->channel, &err, sizeof(err));
	if (err)
		return diag__cannot(diag, -err, "run", workload->name);
	close(workload->channel);
	workload->has_started = true;
	return 0;
}

bool workload__reap(struct workload *workload)
{
	int status;

	if (!workload->pid ||
	    wait4(workload->pid, &status, WNOHANG, &workload->usage) != workload->pid)
		return false;
	workload->signal = WIFEXITED(status) ? 0 : WTERMSIG(status);
	workload->status = workload->signal ? 128 + workload->signal : WEXITSTATUS(status);
	workload->pid = 0;
	return true;
}

void workload__stop(struct workload *workload)
{
	if (workload->pid && workload->has_started) {
		kill(workload->pid, SIGTERM);
	} else if (workload->pid) {
		close(workload->channel);
		waitpid(workload->pid, NULL, 0);
		workload->pid = 0;
	}
}
