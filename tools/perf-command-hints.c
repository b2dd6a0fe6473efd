// SPDX-License-Identifier: GPL-2.0-only
#include "tools/perf-command-hints.h"

#include <string.h>
#include <unistd.h>

#define TIMELINE "'perfx convert -o timeline.json' writes a timeline"

static const struct perf_command {
	const char *command, *subcommand, *way_out;
} perf_commands[] = {
	{ "sched", "record", "use 'perfx record -a --preset sched'" },
	{ "sched", "map", TIMELINE },
	{ "sched", "script", "use 'perfx script'" },
	{ "lock", "record", "use 'perfx record -a --preset lock'" },
	{ "lock", "contention", "use 'perfx lock'" },
	{ "lock", "report", "use 'perfx lock'" },
	{ "script", "report", "'perfx convert --list' shows the flame graphs and other formats" },
	{ "data", "", "use 'perfx script --format json', or 'perfx convert'" },
	{ "flamegraph", "", "use 'perfx convert -o flames.svg', or .html" },
	{ "ftrace", "",
	  "'perfx latency kprobe:FUNCTION' times a function; the rest is left to perf" },
	{ "inject", "",
	  "every command reads jitdumps and Arm SPE directly; the rest is left to perf" },
	{ "kvm", "", "use 'perfx report' with --guestkallsyms or --guestvmlinux" },
	{ "kwork", "", "'perfx irq' shows interrupts and softirqs" },
	{ "probe", "",
	  "a probe is an event, as in -e 'kprobe:vfs_read count': see 'man perfx-list'" },
	{ "timechart", "", TIMELINE },
};

static int print_hint(const char *command, const char *subcommand, struct diag *diag)
{
	for (const struct perf_command *at = perf_commands;
	     at < perf_commands + ARRAY_SIZE(perf_commands); at++) {
		if (strcmp(command, at->command) != 0 || strcmp(subcommand, at->subcommand) != 0)
			continue;
		diag__usage(diag, "unknown command '%s%s%s'", command, *subcommand ? " " : "",
			    subcommand);
		diag__hint(diag, "%s", at->way_out);
		return -EUSAGE;
	}
	return 0;
}

int perf_command_hints__reject_command(const char *command, struct diag *diag)
{
	return print_hint(command, "", diag);
}

int perf_command_hints__reject_subcommand(char **words, struct diag *diag)
{
	int err = 0;

	/* A recording, or an option's value, may have a subcommand's name. */
	for (char **word = words + 1; *word && !err; word++)
		if (*word[-1] != '-' && access(*word, F_OK))
			err = print_hint(words[0], *word, diag);
	return err;
}
