// SPDX-License-Identifier: GPL-2.0-only
/*
 * lbr-record: write a perf.data file with true branch stacks, without a PMU.
 *
 *	cc -O2 -D_GNU_SOURCE -o lbr-record *.c -lZydis
 *
 * It runs one single-threaded x86-64 command under ptrace, sees every taken
 * user-space branch, and writes what an ideal skid-free 32-entry LBR would
 * give for "perf record [-g] -j any,u -e br_inst_retired.near_taken:u".
 *
 * There are two ways to see the branches; both give the same recording.
 *   --step	Single-step. Plainly right, and very slow: the reference.
 *   default	Run copies of the program's code in which each taken branch goes
 *		through a logging dispatcher. Registers, stack and return
 *		addresses keep their native values.
 *
 * Runs are reproducible: address randomisation is off, AT_RANDOM and the
 * recorded pid are constants, and the clock advances 1 ns for each taken branch.
 * Inode numbers still vary, and so can a junk frame found by following %rbp
 * through code without frame pointers (malloc keeps a getrandom() value).
 *
 * Not modelled: skid, mispredictions, cycle counts, kernel entries.
 * Refused: threads, fork, exec, signals. Not noticed: code that is rewritten
 * or unmapped (JITs, dlclose).
 */
#include "lbr-record.h"

#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

static const char usage[] =
	"usage: lbr-record [options] [--] command [args]\n"
	"  -o, --output FILE   perf.data to write (default perf.data)\n"
	"  -c, --period N      taken branches between samples (default 1009)\n"
	"  -j, --jitter N      vary each period by up to N either way\n"
	"  -g, --call-graph    add the frame-pointer call chain\n"
	"      --max N         end the command after N recorded taken branches\n"
	"      --truth FILE    write 'from to count' per edge\n"
	"      --step          single-step instead of translating\n";

struct options opt = { .output = "perf.data", .period = 1009, .max = UINT64_MAX };

static u64 number(const char *s)
{
	char *end;
	u64 v = strtoull(s, &end, 0);

	if (end == s || *end || v >> 62)
		errx(2, "bad number '%s'", s);
	return v;
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", 1, 0, 'o' },     { "period", 1, 0, 'c' }, { "jitter", 1, 0, 'j' },
		{ "call-graph", 0, 0, 'g' }, { "max", 1, 0, 'M' },    { "truth", 1, 0, 'T' },
		{ "step", 0, 0, '1' },	     { "help", 0, 0, 'h' },   { 0 },
	};

	for (int c; (c = getopt_long(argc, argv, "+o:c:j:gh", options, NULL)) != -1;) {
		switch (c) {
		case 'o':
			opt.output = optarg;
			break;
		case 'c':
			opt.period = number(optarg);
			break;
		case 'j':
			opt.jitter = number(optarg);
			break;
		case 'g':
			opt.call_graph = true;
			break;
		case 'M':
			opt.max = number(optarg);
			break;
		case 'T':
			opt.truth = optarg;
			break;
		case '1':
			opt.step = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		default:
			fputs(usage, stderr);
			exit(2);
		}
	}
	if (optind == argc)
		errx(2, "no command; try --help");
	if (opt.jitter >= opt.period)
		errx(2, "the period must be larger than the jitter");
}

int main(int argc, char **argv)
{
	cpu_set_t cpu;

	parse_options(argc, argv);

	/* The two processes take turns, which is much cheaper on one CPU. */
	CPU_ZERO(&cpu);
	CPU_SET(sched_getcpu(), &cpu);
	sched_setaffinity(0, sizeof(cpu), &cpu);

	launch_with_area(argv + optind);
	open_output(argv[optind]);
	arm_counter();
	if (opt.step)
		run_stepping();
	else
		run_translated();
	if (child) { /* --max was reached */
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}

	close_output();
	if (opt.truth)
		write_truth();
	return exit_code;
}
