/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of lbr-record share. It traces one process, so each part has one state. */
#ifndef PERFX_TESTS_PROGRAMS_LBR_RECORD_LBR_RECORD_H
#define PERFX_TESTS_PROGRAMS_LBR_RECORD_LBR_RECORD_H

#include <Zydis/Zydis.h>
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <unistd.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define LBR_DEPTH 32

struct branch {
	u64 from, to;
};

/* main.c */
extern struct options {
	const char *output, *truth;
	u64 period, jitter, max;
	bool call_graph, step;
} opt;

/* tracee.c: the traced process */
extern pid_t child; /* 0 once it is gone */
extern int exit_code;

void launch(char **argv);
/* Runs to the next trap. False once the process is gone. */
bool resume(enum __ptrace_request how);
size_t peek(u64 addr, void *buf, size_t len);
struct user_regs_struct get_regs(void);
/* Makes the stopped process run one system call, and leaves no other trace. */
u64 remote_syscall(u64 nr, u64 a, u64 b, u64 c, u64 d, u64 e);
const char *proc_path(const char *name);

/* output.c: the perf.data */
void open_output(const char *command);
/* Before code at @addr runs, makes sure that an MMAP2 record covers it. */
void announce(u64 addr);
/* @ring holds the last branches, each at its number modulo LBR_DEPTH. */
void write_sample(u64 ip, u64 period, const struct branch *ring);
void close_output(void);

/* pmu.c: the model of the hardware */
extern u64 nr_branches; /* so far; also the clock */

void arm_counter(void);
void branch_taken(struct branch b);
/* How many branches may pass before the process has to be standing still. */
u64 branches_until_stop(void);
void write_truth(void);

/* engine.c: two ways to see every branch */
void launch_with_area(char **argv);
void run_stepping(void);
void run_translated(void);

#endif
