// SPDX-License-Identifier: GPL-2.0-only
/* The command table, and the only place that turns a result into an exit status. */
#include <fcntl.h>
#include <perf/core.h>
#include <stdio.h>
#include <unistd.h>

#include "plugins/host/host.h"
#include "plugins/host/registry.h"
#include "tools/builtin.h"
#include "tools/perf-command-hints.h"
#include "util/base/mem.h"
#include "util/base/text.h"
#include "util/cli/guess.h"

enum exit_status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_PARTIAL,
};

struct command {
	const char *name;
	int (*run)(int argc, char **argv, struct diag *diag);
	const char *summary; /* NULL for a name that the program itself is installed under */
};

static const struct command commands[] = {
	{ "record", cmd_record, "sample a command, running processes or the whole system" },
	{ "stat", cmd_stat, "count events, and compare the counts of two commands" },
	{ "top", cmd_top, "show where the samples of a live target fall" },
	{ "trace", cmd_trace, "print system calls, tracepoints and probes as they happen" },
	{ "latency", cmd_latency,
	  "time a function or a system call, and tell why slow calls are slow" },
	{ "list", cmd_list, "list this machine's events, and what can be probed" },
	{ "report", cmd_report, "show where the samples fell" },
	{ "script", cmd_script, "print every sample, as perf script does or as JSON lines" },
	{ "annotate", cmd_annotate,
	  "show a function's instructions and source with their samples" },
	{ "convert", cmd_convert, "write a profile for pprof, a flame graph or another viewer" },
	{ "perf_to_profile", cmd_perf_to_profile, NULL },
	{ "lbr", cmd_lbr, "make profiles for LLVM, GCC, BOLT and Propeller" },
	{ "llvm-profgen", cmd_lbr, NULL },
	{ "mem", cmd_mem, "show memory accesses by level, function and data object" },
	{ "c2c", cmd_c2c, "show contended cache lines, and the members that share them" },
	{ "spe", cmd_spe, "show latency, misses and branches from Arm SPE" },
	{ "diff", cmd_diff, "tell what changed between recordings, beyond noise" },
	{ "archive", cmd_archive, "pack a recording with its binaries, for another machine" },
	{ "buildid-list", cmd_buildid_list, "list the binaries, and the files found for them" },
	{ "evlist", cmd_evlist, "list the events of a recording" },
	{ PROBE_REMOVER, cmd_remove_probes, NULL },
};

static const struct command *find_command(const char *name, bool is_program_name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, name) && !commands[i].summary == is_program_name)
			return &commands[i];
	return NULL;
}

static void print_commands(const struct registry *registry, FILE *out)
{
	fputs("usage: perfx COMMAND [options] [FILE...]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].summary)
			fprintf(out, "  %-14s%s\n", commands[i].name, commands[i].summary);
	vec__for_each(plugin, &registry->plugins)
		if ((*plugin)->kind == PERFX_COMMAND)
			fprintf(out, "  %-14s%s\n", (*plugin)->name, (*plugin)->summary);
	fputs("\n'perfx COMMAND --help' lists a command's options.\n", out);
}

static int reject_command(const struct registry *registry, const char *word, struct diag *diag)
{
	struct guess guess = { .word = word };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].summary)
			guess__offer(&guess, commands[i].name);
	vec__for_each(plugin, &registry->plugins)
		if ((*plugin)->kind == PERFX_COMMAND)
			guess__offer(&guess, (*plugin)->name);
	diag__usage(diag, "unknown command '%s'", word);
	if (guess.best)
		diag__hint(diag, "did you mean '%s'?", guess.best);
	else
		diag__hint(diag, "the command comes first, and 'perfx --help' lists them");
	return -EUSAGE;
}

static int dispatch_among(const struct registry *registry, int argc, char **argv, struct diag *diag)
{
	const struct perfx_plugin *plugin;
	const struct command *command;

	if (argc < 2) {
		print_commands(registry, stderr);
		return -EUSAGE;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-v") ||
	    !strcmp(argv[1], "version")) {
		puts("perfx " PERFX_VERSION);
		return 0;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return dispatch_among(registry, 3,
				      (char *[]){ argv[0], argv[2], (char[]){ "--help" }, NULL },
				      diag);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_commands(registry, stdout);
		return 0;
	}
	command = find_command(argv[1], false);
	if (command)
		return command->run(argc - 1, argv + 1, diag);
	plugin = registry__find(registry, PERFX_COMMAND, argv[1]);
	if (plugin)
		return perf_command_hints__reject_subcommand(argv + 1, diag) ?:
			       host__run_command(plugin, argc - 1, argv + 1, diag);
	return perf_command_hints__reject_command(argv[1], diag) ?:
		       reject_command(registry, argv[1], diag);
}

/* --plugin may come before the command that it adds, and is then moved behind it. */
static void move_command_first(int argc, char **argv)
{
	int at = 1;

	while (at < argc && text__starts_with(argv[at], "--plugin"))
		at += strchr(argv[at], '=') ? 1 : 2;
	if (at < argc) {
		char *command = argv[at];

		memmove(argv + 2, argv + 1, (at - 1) * sizeof(*argv));
		argv[1] = command;
	}
}

static int dispatch(int argc, char **argv, struct diag *diag)
{
	const struct command *command = find_command(text__basename(argv[0]), true);
	struct registry registry;
	int err;

	if (command)
		return command->run(argc, argv, diag);
	move_command_first(argc, argv);
	command = argc > 1 ? find_command(argv[1], false) : NULL;
	if (command)
		return perf_command_hints__reject_subcommand(argv + 1, diag) ?:
			       command->run(argc - 1, argv + 1, diag);
	err = registry__open(&registry, argc, argv, diag);
	err = err ?: dispatch_among(&registry, argc, argv, diag);
	registry__close(&registry);
	return err;
}

/* libperf's failures come back as errors, which we word ourselves. */
static int ignore_libperf_message(enum libperf_print_level level, const char *format, va_list args)
{
	return 0;
}

/* Otherwise a file would take the number of a closed stream, and get what is written to that. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	struct diag diag = {};
	int err;

	reserve_standard_descriptors();
	perfx__install_exit_handlers();
	mem__tune();
	libperf_init(ignore_libperf_message);
	err = dispatch(argc, argv, &diag);
	if (err == -EUSAGE)
		return perfx__get_failure_status(STATUS_USAGE);
	if (err < 0 && err != -EHELP)
		return perfx__get_failure_status(STATUS_FAILED);
	return err > 0 ? err : diag.is_corrupt ? STATUS_PARTIAL : STATUS_DONE;
}
