// SPDX-License-Identifier: GPL-2.0-only
#include "lbr-record.h"

#include <elf.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/uio.h>
#include <sys/wait.h>

pid_t child;
int exit_code;

size_t peek(u64 addr, void *buf, size_t len)
{
	struct iovec here = { buf, len }, there = { (void *)addr, len };
	ssize_t n = process_vm_readv(child, &here, 1, &there, 1, 0);

	return n < 0 ? 0 : n;
}

struct user_regs_struct get_regs(void)
{
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, child, 0, &regs))
		err(1, "reading registers");
	return regs;
}

bool resume(enum __ptrace_request how)
{
	int status;

	if (ptrace(how, child, 0, 0) || waitpid(child, &status, 0) < 0)
		err(1, "resuming the command");
	if (!WIFSTOPPED(status)) {
		exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		child = 0;
		return false;
	}
	if (status >> 16)
		errx(1, "the command used threads, fork or exec: not supported");
	if (WSTOPSIG(status) != SIGTRAP)
		errx(1, "the command got a signal (%s): not supported",
		     strsignal(WSTOPSIG(status)));
	return true;
}

u64 remote_syscall(u64 nr, u64 a, u64 b, u64 c, u64 d, u64 e)
{
	struct user_regs_struct saved = get_regs(), r = saved;
	long text = ptrace(PTRACE_PEEKTEXT, child, saved.rip, 0);

	r.rax = nr, r.rdi = a, r.rsi = b, r.rdx = c, r.r10 = d, r.r8 = e, r.r9 = 0;
	if (ptrace(PTRACE_POKETEXT, child, saved.rip, 0x050fL) ||
	    ptrace(PTRACE_SETREGS, child, 0, &r) || !resume(PTRACE_SINGLESTEP))
		errx(1, "cannot run a system call in the command");
	r = get_regs();
	ptrace(PTRACE_POKETEXT, child, saved.rip, text);
	ptrace(PTRACE_SETREGS, child, 0, &saved);
	return r.rax;
}

const char *proc_path(const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", child, name);
	return path;
}

static u64 aux_value(u64 type)
{
	FILE *f = fopen(proc_path("auxv"), "r");
	u64 pair[2], value = 0;

	if (!f)
		err(1, "reading the command's auxiliary vector");
	while (fread(pair, sizeof(pair), 1, f) == 1)
		if (pair[0] == type)
			value = pair[1];
	fclose(f);
	return value;
}

void launch(char **argv)
{
	int status;

	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		if (personality(ADDR_NO_RANDOMIZE) < 0)
			warn("addresses will vary between runs");
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
			execvp(argv[0], argv);
		warn("%s", argv[0]);
		_exit(127);
	}
	if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
		exit(127);
	ptrace(PTRACE_SETOPTIONS, child, 0,
	       PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
		       PTRACE_O_TRACEEXEC);

	/* libc's canary and pointer guard come from here and can reach call chains. */
	for (int i = 0; i < 16; i += 8)
		ptrace(PTRACE_POKEDATA, child, aux_value(AT_RANDOM) + i, 0x5a5a5a5a5a5a5a5aL);
}
