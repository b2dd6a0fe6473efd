// SPDX-License-Identifier: GPL-2.0-only
/* perfx under the name of perf_to_profile, which pprof runs to open a perf.data. */
#include <unistd.h>

#include "plugins/format/formats.h"
#include "plugins/host/host.h"
#include "tools/builtin.h"

struct perf_to_profile {
	const char *input, *output;
	bool overwrite;
	bool unaligned_jit;
};

static const struct option options[] = {
	OPT(STRING, 'i', NULL, struct perf_to_profile, input, "FILE", "the recording"),
	OPT(STRING, 'o', NULL, struct perf_to_profile, output, "FILE", "the profile to write"),
	OPT(BOOL, 'f', NULL, struct perf_to_profile, overwrite, NULL,
	    "replace an existing profile"),
	OPT(BOOL, 'j', NULL, struct perf_to_profile, unaligned_jit, NULL,
	    "accept JIT maps that are not page aligned, as perfx always does"),
	OPT_END(),
};

static int parse(struct perf_to_profile *args, int argc, char **argv, struct diag *diag)
{
	struct usage usage = {
		.synopsis = "perf_to_profile -i FILE -o FILE [-f] [-j]",
		.groups = { { options, args } },
	};
	struct list operands __cleanup(list__exit) = {};
	int err = options__parse(&usage, argc, argv, &operands, diag);

	if (!err && (operands.nr || !args->input || !args->output))
		err = diag__usage(diag, "usage: %s", usage.synopsis);
	if (!err && !args->overwrite && !access(args->output, F_OK)) {
		err = diag__error(diag, -EEXIST, "'%s' exists", args->output);
		diag__hint(diag, "-f replaces it");
	}
	return err;
}

int cmd_perf_to_profile(int argc, char **argv, struct diag *diag)
{
	struct perf_to_profile args = {};
	struct perfx_session host;
	int err = parse(&args, argc, argv, diag);

	if (err)
		return err;
	host__init(&host, &perf_to_profile_plugin);
	/* With no arguments, this sets the shared options' defaults. */
	err = invocation__parse(&host.inv, &(struct usage){}, 1, argv, diag);
	list__add(&host.inv.opts.inputs, args.input);
	host.inv.output_path = args.output;
	/* pprof makes the file and opens it first, so it would not see one put in its place. */
	host.output_flags |= OUTPUT_IN_PLACE;
	err = host__finish(&host, err ?: host__run(&host));
	/* pprof takes any status but 0 for failure, and would throw a salvaged profile away. */
	diag->is_corrupt = false;
	return err;
}
