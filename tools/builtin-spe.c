// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "tools/spe/view.h"
#include "util/cli/invocation.h"

/* A view is a choice of records, and defaults for the options. */
struct preset {
	const char *name;
	const char *synopsis;
	const char *keys, *columns, *order; /* NULL for dump */
	u64 ops, events;
};

/* In the order of presets[], and then the one that is none. */
#define VIEWS "report|mem|branch|dump|profile"

static const struct preset presets[] = {
	{ "report", "perfx spe [" VIEWS "] [options] [FILE...]", "dso,sym",
	  "records,share,lat_share,mean_lat,l1d_miss,llc_miss,tlb_miss,branch_miss", "records" },
	{ "mem", "perfx spe mem [options] [FILE...]", "op,level",
	  "records,share,lat_share,mean_lat,p50,p90,p99,max,l1d_miss,tlb_miss", "lat_share",
	  BIT(SPE_OP_LOAD) | BIT(SPE_OP_STORE) },
	/* A branch on a wrong path has no outcome. */
	{ "branch", "perfx spe branch [options] [FILE...]", "dso,symoff,kind",
	  "records,share,taken,branch_miss,branch_misses,mean_lat", "records", BIT(SPE_OP_BRANCH),
	  BIT(SPE_RETIRED) },
	{ "dump", "perfx spe dump [options] [FILE...]" },
};

static const struct option misplaced_options[] = {
	OPT_UNSUPPORTED(0, "view", "name it after the command, as in 'perfx spe mem'"),
	OPT_END(),
};

static int add_ops(void *values, const char *value, bool negated, struct diag *diag)
{
	return spe_ops__parse(&((struct spe_opts *)values)->ops, value, diag);
}

static int add_requested_events(void *values, const char *value, bool negated, struct diag *diag)
{
	return spe_events__parse(&((struct spe_opts *)values)->events, value, diag);
}

static int add_unwanted_events(void *values, const char *value, bool negated, struct diag *diag)
{
	return spe_events__parse(&((struct spe_opts *)values)->not_events, value, diag);
}

static const struct option record_options[] = {
	OPT_CALLBACK(0, "op", add_ops, "LIST", "only these of load, store, branch and other"),
	OPT_CALLBACK(0, "with", add_requested_events, "EVENTS", "only records with all of these"),
	OPT_CALLBACK(0, "without", add_unwanted_events, "EVENTS", "only those with none of these"),
	OPT(UINT, 0, "min-latency", struct spe_opts, min_latency, "CYCLES", "only slow operations"),
	OPT(CHOICE, 0, "core", struct spe_opts, core, SPE_CORE_NAMES, "whose data sources to read"),
	OPT(BOOL, 0, "raw", struct spe_opts, raw, NULL, "each input is a bare SPE buffer"),
	OPT_END(),
};

static int select_records(struct spe_opts *opts, const struct preset *preset, struct diag *diag)
{
	if (preset->ops && opts->ops & ~preset->ops)
		return diag__usage(diag, "--op names an operation that 'spe %s' does not show",
				   preset->name);
	opts->ops = opts->ops ?: preset->ops;
	opts->events |= preset->events;
	return 0;
}

static void apply_defaults(struct access_view_opts *opts, const struct preset *preset)
{
	if (!opts->keys.nr)
		list__add_split(&opts->keys, opts->shared ? SHARED_KEYS : preset->keys);
	if (!opts->columns.nr) {
		list__add_split(&opts->columns, opts->shared ? SHARED_COLUMNS : preset->columns);
		opts->order = opts->order ?: preset->order;
	}
}

static int show(struct invocation *inv, struct access_view *view)
{
	int err = invocation__open_session(inv);

	if (err == -EINVAL && !inv->spe.raw)
		diag__hint(inv->diag, "a bare SPE buffer needs --raw");
	err = err ?: spe_view__check_inputs(inv->session);
	err = err ?: invocation__open_own_output(inv, 0);
	if (err)
		return err;
	spe_view__state_conditions(inv->session, &inv->output, inv->format, inv->diag);
	if (!view)
		return spe_dump__print(inv->session, &inv->output, inv->format);
	return access_view__collect(view, inv->session) ?:
		       access_view__print(view, &inv->output, inv->format);
}

static int run_preset(const struct preset *preset, int argc, char **argv, struct diag *diag)
{
	struct access_view_opts opts = ACCESS_VIEW_OPTS_INIT;
	struct invocation inv;
	struct usage usage = {
		.synopsis = preset->synopsis,
		.groups = { { record_options, &inv.spe },
			    { invocation_format_options, &inv },
			    { misplaced_options },
			    { preset->keys ? access_view_options : NULL, &opts } },
		.unused = "itrace|no-itrace|inline",
	};
	struct access_view view = { .keys.is_spe = true };
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	err = err ?: select_records(&inv.spe, preset, diag);
	if (!err && preset->keys) {
		apply_defaults(&opts, preset);
		err = access_view__init(&view, &opts, diag) ?:
							      access_view__check_sizes(&view, &inv);
	}
	inv.spe.records_only = !view.keys.needs_extras;
	err = err ?: show(&inv, preset->keys ? &view : NULL);
	access_view__exit(&view);
	return invocation__finish(&inv, err);
}

int cmd_spe(int argc, char **argv, struct diag *diag)
{
	const struct usage any = { .groups = { { record_options }, { access_view_options } } };
	int view = invocation__consume_view(&any, VIEWS, argc, argv);

	if (view < 0)
		return run_preset(presets, argc, argv, diag);
	if (view == ARRAY_SIZE(presets))
		return cmd_spe_profile(argc - 1, argv + 1, diag);
	return run_preset(&presets[view], argc - 1, argv + 1, diag);
}
