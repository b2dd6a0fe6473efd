// SPDX-License-Identifier: GPL-2.0-only
#include "tools/memory/record.h"

#include "tools/builtin.h"
#include "util/auxtrace/arm-spe/record.h"
#include "util/cli/invocation.h"
#include "util/live/memory-events.h"

int option__set_access_types(void *ops, const char *value, bool negated, struct diag *diag)
{
	struct list names __cleanup(list__exit) = {};

	list__add_split(&names, value);
	vec__for_each(name, &names) {
		if (strcmp(*name, "load") != 0 && strcmp(*name, "store") != 0)
			return diag__usage(diag,
					   "bad value '%s' for option '--type': use load or store",
					   *name);
		*(u64 *)ops |= BIT(**name == 'l' ? SPE_OP_LOAD : SPE_OP_STORE);
	}
	return 0;
}

#define RECORD(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct memory_record, member, argument, help)

#define LATENCY_HELP "sample only loads that take this long (default: 30)"

const struct option mem_record_options[] = {
	OPT_CALLBACK('t', "type", option__set_access_types, "LIST", "sample only: load, store"),
	RECORD(UINT, 0, "ldlat", min_latency, "CYCLES", LATENCY_HELP),
	RECORD(BOOL, 'U', "all-user", only_user, NULL, "sample user code only"),
	RECORD(BOOL, 'K', "all-kernel", only_kernel, NULL, "sample the kernel only"),
	RECORD(BOOL, 'p', "phys-data", phys_data, NULL, "record physical addresses too"),
	OPT_END(),
};

const struct option c2c_record_options[] = {
	RECORD(UINT, 'l', "ldlat", min_latency, "CYCLES", LATENCY_HELP),
	RECORD(BOOL, 'u', "all-user", only_user, NULL, "sample user code only"),
	RECORD(BOOL, 'k', "all-kernel", only_kernel, NULL, "sample the kernel only"),
	OPT_END(),
};

int memory_record__apply(const struct memory_record *record, struct live_options *live)
{
	struct record_opts *opts = &live->opts;
	struct memory_event_opts event_opts = {
		.loads = !record->ops || (record->ops & BIT(SPE_OP_LOAD)),
		.stores = !record->ops || (record->ops & BIT(SPE_OP_STORE)),
		.min_latency = record->min_latency,
	};

	opts->data = opts->weight = opts->sample_cpu = true;
	opts->only_user |= record->only_user;
	opts->only_kernel |= record->only_kernel;
	opts->phys_data |= record->phys_data;
	if (!live->events.all.nr)
		return live_events__add_memory_events(&live->events, &event_opts);
	if (record->ops || record->min_latency)
		return diag__usage(live->events.diag, "--type and --ldlat do not apply with -e");
	return 0;
}

int memory_command__run(const struct memory_command *command, int argc, char **argv,
			struct diag *diag)
{
	const struct usage any = {
		.flags = USAGE_STOP_AT_OPERAND,
		.groups = { { command->report_options[0] }, { command->report_options[1] } },
	};
	int subcommand = invocation__consume_view(&any, "report|record", argc, argv);

	if (subcommand < 0)
		return command->report(argc, argv, diag);
	if (subcommand == 0)
		return command->report(argc - 1, argv + 1, diag);
	return cmd_record_memory(command->record_synopsis, command->record_options, argc - 1,
				 argv + 1, diag);
}
