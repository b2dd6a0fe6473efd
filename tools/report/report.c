// SPDX-License-Identifier: GPL-2.0-only
#include "tools/report/report.h"

#include "util/base/text.h"

#define PLAIN_KEYS     "comm,dso,sym"
#define BRANCH_KEYS    "comm,dso_from,symbol_from,symbol_to,cycles"
#define MEMORY_KEYS    "weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked"
#define DEFAULT_PARENT "^sys_|^do_page_fault"

static bool has_branches(const struct evsel *evsel)
{
	return evsel__has(evsel, PERF_SAMPLE_BRANCH_STACK) && !evsel__has_lbr_callstack(evsel);
}

static bool has_payload(const struct evsel *evsel)
{
	return evsel->format && evsel__has(evsel, PERF_SAMPLE_RAW);
}

/* A mode is the default only where it would leave no event out. */
static bool all_events(const struct report *report, bool (*test)(const struct evsel *evsel))
{
	const struct session *session = report->session;
	bool any = false;

	if (report->opts.mem_mode || report->opts.off_cpu || report->opts.wall)
		return false;
	for (size_t i = 0; i < session__nr_machines(session); i++) {
		vec__for_each(evsel, &session__machine(session, i)->input.evlist.events) {
			if (!(*evsel)->is_sideband && !test(*evsel))
				return false;
			any |= !(*evsel)->is_sideband;
		}
	}
	return any;
}

static bool any_event_has(const struct session *session, u64 fields)
{
	for (size_t slot = 0; slot < session__nr_events(session); slot++)
		if (evsel__has(session__event(session, slot), fields))
			return true;
	return false;
}

static bool names_measure(const struct list *names)
{
	vec__for_each(name, names)
		if (measure__named(*name + (**name == '+')))
			return true;
	return false;
}

/* A list that starts with '+' adds to the default. */
static bool replaces_default(const struct list *names)
{
	return names->nr && names->at[0][0] != '+';
}

static int add_columns(struct report *report, const struct list *names)
{
	int err = 0;

	for (size_t i = 0; !err && i < names->nr; i++)
		err = columns__add(&report->columns, names->at[i] + (names->at[i][0] == '+'),
				   session__diag(report->session));
	return err;
}

static bool shows_children(const struct columns *columns)
{
	return columns__have(columns, MEASURE_CHILDREN) ||
	       columns__have(columns, MEASURE_CHILDREN_SAMPLES) ||
	       columns__have(columns, MEASURE_CHILDREN_PERIOD);
}

/* Those that other options ask for, and unless -F has chosen, the typical ones. */
static void add_measures(struct report *report)
{
	const struct report_opts *opts = &report->opts;
	bool defaults = !replaces_default(&opts->fields);
	const bool requested[NR_MEASURES] = {
		[MEASURE_CHILDREN] =
			defaults ? opts->children >= 0 :
				   opts->children > 0 && !shows_children(&report->columns),
		[MEASURE_OVERHEAD] = defaults,
		[MEASURE_KERNEL] = opts->show_modes,
		[MEASURE_USER] = opts->show_modes,
		[MEASURE_SAMPLES] = opts->show_samples || (defaults && opts->mem_mode),
		[MEASURE_PERIOD] = opts->show_period,
	};

	for (enum measure measure = 0; measure < NR_MEASURES; measure++)
		if (requested[measure])
			columns__add_measure(&report->columns, measure);
}

static const char *get_default_keys(const struct report *report)
{
	if (report->opts.mem_mode)
		return MEMORY_KEYS;
	if (report->opts.branch_stack > 0)
		return BRANCH_KEYS;
	return report->opts.format == TABLE_ALIGNED && all_events(report, has_payload) ? "trace" :
											 PLAIN_KEYS;
}

static int select_columns(struct report *report)
{
	const struct report_opts *opts = &report->opts;
	bool has_fields = replaces_default(&opts->fields);
	struct list defaults __cleanup(list__exit) = {};
	int err = has_fields ? add_columns(report, &opts->fields) : 0;

	if (!has_fields && !names_measure(&opts->sort))
		add_measures(report);
	if (!has_fields && !replaces_default(&opts->sort)) {
		list__add_split(&defaults, opts->format == TABLE_ALIGNED ? "" : "event");
		list__add_split(&defaults, get_default_keys(report));
	}
	err = err ?: add_columns(report, &defaults);
	err = err ?: add_columns(report, &opts->sort);
	err = err ?: add_columns(report, &opts->fields);
	if (!err && (opts->parent || opts->exclude_other))
		err = columns__add(&report->columns, "parent", session__diag(report->session));
	add_measures(report);
	return err;
}

static int compile_parent(struct report *report)
{
	const char *pattern = report->opts.parent ?: DEFAULT_PARENT;
	char reason[128];
	int err = regcomp(&report->parent, pattern, REG_EXTENDED | REG_NOSUB);

	report->has_parent = !err;
	if (!err)
		return 0;
	regerror(err, &report->parent, reason, sizeof(reason));
	return diag__usage(session__diag(report->session), "bad pattern '%s' for --parent: %s",
			   pattern, reason);
}

static void drop_children(struct report *report)
{
	if (!names_measure(&report->opts.fields) && !names_measure(&report->opts.sort))
		columns__remove(&report->columns, MEASURE_CHILDREN);
}

/* Returns the option, if one asks for what only samples' call chains give. */
static const char *needs_chains(const struct report *report)
{
	const struct report_opts *opts = &report->opts;

	if (session__opts(report->session)->max_stack)
		return "--max-stack";
	if (opts->graph.is_set && opts->graph.style != GRAPH_NONE)
		return "--call-graph";
	if (opts->parent || opts->exclude_other)
		return "--parent";
	return opts->children > 0 ? "--children" : NULL;
}

static int check_columns(const struct report *report, struct diag *diag)
{
	const struct report_opts *opts = &report->opts;

	if (opts->branch_stack > 0 && needs_chains(report))
		return diag__usage(diag, "option '%s' does not apply to branches",
				   needs_chains(report));
	if (opts->time_quantum_ns && sort_keys__find(&report->columns.keys, "time") < 0)
		return diag__usage(diag,
				   "option '--time-quantum' does not apply without the key 'time'");
	return 0;
}

/* Settles what the options leave open, as far as that can be done before the samples are read. */
static int finalize_modes(struct report *report)
{
	struct diag *diag = session__diag(report->session);
	struct report_opts *opts = &report->opts;
	int err;

	if (opts->mem_mode && opts->branch_stack > 0)
		return diag__usage(diag, "--mem-mode and --branch-stack do not go together");
	if (opts->hierarchy && opts->children > 0)
		return diag__usage(diag, "--hierarchy and --children do not go together");
	if (!opts->branch_stack && !needs_chains(report) && all_events(report, has_branches))
		opts->branch_stack = 1;
	err = select_columns(report);
	if (!err && (report->columns.keys.flags & KEY_NEEDS_BRANCHES)) {
		if (opts->branch_stack < 0 || opts->mem_mode)
			return diag__usage(diag, "the keys of a branch need --branch-stack");
		opts->branch_stack = 1;
	}
	if (opts->hierarchy || opts->branch_stack > 0 || (opts->mem_mode && !opts->children))
		drop_children(report);
	err = err ?: check_columns(report, diag);
	if (opts->format != TABLE_ALIGNED || opts->branch_stack > 0)
		opts->graph.style = GRAPH_NONE;
	if (!opts->graph.has_threshold && opts->percent_limit)
		opts->graph.min_percent = opts->percent_limit;
	if (!err && (report->columns.keys.flags & KEY_IS_PARENT))
		err = compile_parent(report);
	return err;
}

static struct hist_opts make_hist_opts(struct report *report)
{
	const struct report_opts *opts = &report->opts;
	bool children = shows_children(&report->columns);

	return (struct hist_opts){
		.keys = &report->columns.keys,
		.children = children,
		.chain_key = opts->graph.style == GRAPH_NONE ? NULL : report->chain_keys.at,
		.callers_first = opts->graph.order == ORDER_DEFAULT ?
					 children :
					 opts->graph.order == ORDER_CALLER,
		.hide_unresolved = opts->hide_unresolved,
		.parent = report->has_parent ? &report->parent : NULL,
		.exclude_other = opts->exclude_other,
		.grouping = opts->format == TABLE_ALIGNED ? opts->group : GROUP_NONE,
	};
}

static bool has_chains(const struct report *report)
{
	vec__for_each(entry, &report->profile.entries)
		if ((*entry)->stack->nr > 1)
			return true;
	return any_event_has(report->session, PERF_SAMPLE_CALLCHAIN);
}

static int reject_mode(struct diag *diag, const char *missing, const char *record_option)
{
	diag__error(diag, -EINVAL, "the samples have no %s", missing);
	diag__hint(diag, "record with %s", record_option);
	return -EINVAL;
}

/* Text shows what its samples have only as it is read. */
static int fit_to_samples(struct report *report)
{
	struct diag *diag = session__diag(report->session);
	struct report_opts *opts = &report->opts;

	if (opts->branch_stack > 0 && !any_event_has(report->session, PERF_SAMPLE_BRANCH_STACK))
		return reject_mode(diag, "branch stacks", "-b");
	if (opts->mem_mode && !any_event_has(report->session, PERF_SAMPLE_DATA_SRC))
		return reject_mode(diag, "data sources", "-d -W, or with 'perf mem record'");
	if (has_chains(report))
		return 0;
	if (opts->graph.is_set && opts->graph.style != GRAPH_NONE && report->profile.entries.nr) {
		diag__warn(diag, "the samples have no call chains");
		diag__hint(diag, "record with -g");
	}
	opts->graph.style = GRAPH_NONE;
	if (opts->children <= 0)
		drop_children(report);
	return 0;
}

bool report__shows_row(const struct report *report, const struct hist *hist,
		       const struct hist_row *row)
{
	/* Without --children, only the paths that end in a row pass through it. */
	return (double)row->costs->children.period * 100 >=
	       (double)columns__get_total(&report->columns, hist->events.at) *
		       report->opts.percent_limit;
}

static void order_rows(struct report *report, struct hist *hist)
{
	size_t nr_shown = 0;

	/* In a hierarchy a small row still counts towards the levels above it. */
	vec__for_each(row, &hist->rows)
		if (report->opts.hierarchy || report__shows_row(report, hist, *row))
			hist->rows.at[nr_shown++] = *row;
	hist->rows.nr = nr_shown;
	columns__sort(&report->columns, session__pool(report->session), hist, hist->rows.at,
		      hist->rows.nr);
}

int report__configure(struct report *report, struct session *session,
		      struct profile_opts *profile_opts)
{
	struct hist_opts hist_opts;
	int err;

	profile_opts->by_weight = report->opts.mem_mode;
	profile_opts->off_cpu = report->opts.off_cpu;
	profile_opts->wall = report->opts.wall;
	report->session = session;
	report->columns.keys.time_quantum_ns = report->opts.time_quantum_ns;
	report->columns.keys.session = session;
	report->columns.relative = report->opts.percentage == PERCENTAGE_RELATIVE;
	report->columns.separator = report->opts.separator;
	sort_keys__add(&report->chain_keys, report->opts.graph.key, session__diag(session));
	err = finalize_modes(report);
	if (err)
		return err;
	profile_opts->by_branch = report->opts.branch_stack > 0;
	hist_opts = make_hist_opts(report);
	sort_keys__prepare(&report->columns.keys, profile_opts);
	hist_opts__prepare(&hist_opts, profile_opts);
	return 0;
}

int report__aggregate(struct report *report)
{
	struct hist_opts hist_opts;
	int err = fit_to_samples(report);

	if (err)
		return err;
	hist_opts = make_hist_opts(report);
	hists__build(&report->hists, &report->profile, &hist_opts);
	vec__for_each(hist, &report->hists.tables)
		order_rows(report, hist);
	return 0;
}

int report__build(struct report *report, struct session *session)
{
	struct profile_opts profile_opts = {};
	int err = report__configure(report, session, &profile_opts);

	err = err ?: profile__collect(&report->profile, session, &profile_opts);
	err = err ?: sort_keys__check(&report->columns.keys, session__diag(session));
	return err ?: report__aggregate(report);
}

void report__exit(struct report *report)
{
	hotspots__exit(&report->hotspots);
	hists__exit(&report->hists);
	profile__exit(&report->profile);
	sort_keys__exit(&report->columns.keys);
	if (report->has_parent)
		regfree(&report->parent);
}

bool hist__has_samples(const struct hist *hist)
{
	vec__for_each(event, &hist->events)
		if (event->total.samples)
			return true;
	return false;
}

void report__fit_columns(struct report *report, const struct hist *hist)
{
	struct columns *columns = &report->columns;

	columns__fit(columns, hist, hist->rows.at, hist->rows.nr);
	for (size_t i = 0; i < min(columns->nr, report->opts.widths.nr); i++)
		columns->at[i].width =
			strtoul(report->opts.widths.at[i], NULL, 10) ?: columns->at[i].width;
}

void report__format_heading(const struct report *report, const struct hist *hist, struct buf *out)
{
	const struct weight_opts *weight = &session__opts(report->session)->weight;
	const char *unit = "\0KMG";
	u64 samples = 0;

	vec__for_each(event, &hist->events)
		samples += report->columns.relative ? event->shown.samples : event->total.samples;
	for (; samples > 1000 && *unit != 'G'; samples /= 1000)
		unit++;
	if (hist_event__has_measure(hist->events.at, MEASURE_SAMPLES))
		buf__printf(out, "Samples: %" PRIu64 "%.1s", samples, unit);
	else
		buf__add_text(out, "Samples: an unknown number");
	buf__printf(out, " of event%s '", text__plural(hist->events.nr));
	vec__for_each(event, &hist->events) {
		buf__add_text(out, event == hist->events.at ? "" : ", ");
		text__add_safely(out, event->evsel->name);
	}
	buf__add_char(out, '\'');
	if (weight->name) {
		buf__add_text(out, ", weighted by ");
		text__add_safely(out, weight->name);
	}
	if (weight->latency)
		buf__add_text(out, ", divided by parallelism");
}
