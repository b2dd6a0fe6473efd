/* SPDX-License-Identifier: GPL-2.0-only */
/* What perfx mem record and perfx c2c record add to perfx record. */
#ifndef PERFX_TOOLS_MEMORY_RECORD_H
#define PERFX_TOOLS_MEMORY_RECORD_H

#include "util/cli/live-options.h"

struct memory_record {
	u64 ops; /* a bit for each enum spe_op; 0 for loads and stores */
	unsigned int min_latency;
	bool only_user, only_kernel, phys_data;
};

/* Groups whose values are a struct memory_record. The two commands differ in their letters. */
extern const struct option mem_record_options[], c2c_record_options[];

/* The callback of --type, for any group whose values start with the bits of @ops. */
int option__set_access_types(void *ops, const char *value, bool negated, struct diag *diag);

/* After parsing: adds the events, unless the user named some, and the sample fields. */
int memory_record__apply(const struct memory_record *record, struct live_options *live);

/* What differs between perfx mem and perfx c2c. */
struct memory_command {
	int (*report)(int argc, char **argv, struct diag *diag);
	const struct option *report_options[2]; /* the second may be NULL */
	const char *record_synopsis;
	const struct option *record_options;
};

/* Runs the subcommand that @argv names: "record", or "report", which is the default. */
int memory_command__run(const struct memory_command *command, int argc, char **argv,
			struct diag *diag);

#endif
