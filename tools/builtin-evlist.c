// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "util/base/text.h"
#include "util/cli/invocation.h"
#include "util/event/attr.h"

struct evlist_opts {
	bool frequency, groups;
};

static const struct option options[] = {
	OPT(BOOL, 'F', "freq", struct evlist_opts, frequency, NULL, "show how often each samples"),
	OPT(BOOL, 'g', "group", struct evlist_opts, groups, NULL, "show groups as {a,b}"),
	OPT_END(),
};

static void format_group(const struct evlist *evlist, const struct evsel *leader, struct buf *out)
{
	buf__printf(out, "%s{", leader->group_name ?: "");
	for (u32 i = 0; i < leader->nr_members; i++)
		buf__printf(out, "%s%s", i ? "," : "", evlist->events.at[leader->index + i]->name);
	buf__add_char(out, '}');
}

static void print_event(struct invocation *inv, const struct evlist_opts *opts,
			const struct evlist *evlist, const struct evsel *evsel)
{
	struct buf line __cleanup(buf__exit) = {};

	if (opts->groups && evsel->leader != evsel)
		return;
	if (opts->groups && evsel->nr_members > 1)
		format_group(evlist, evsel, &line);
	else
		buf__add_text(&line, evsel->name);
	if (inv->diag->verbosity > 0) {
		buf__add_text(&line, ": ");
		attr__format(&evsel->attr, ": ", &line);
	} else if (opts->frequency) {
		buf__printf(&line, ": sample_%s=%llu", evsel->attr.freq ? "freq" : "period",
			    evsel->attr.sample_period);
	}
	text__escape(&inv->output.buf, line.data, line.size, ESCAPE_TERMINAL);
	buf__add_char(&inv->output.buf, '\n');
}

static void add_event(struct table *table, const struct evsel *evsel)
{
	struct buf attr __cleanup(buf__exit) = {};

	attr__format(&evsel->attr, "=", &attr);
	table__text(table, evsel->name);
	table__text(table, evsel->leader->nr_members > 1 ? evsel->leader->name : NULL);
	table__text(table, buf__text(&attr));
}

/* Text has no header: its events show as it is read. */
static int find_events(struct session *session)
{
	for (size_t i = 0; i < session__nr_machines(session); i++)
		if (!input__has(&session__machine(session, i)->input, INPUT_HAS_RECORDS))
			return session__run(session, &(struct tool){});
	return session__check_events(session);
}

static void list_events(struct invocation *inv, const struct evlist_opts *opts)
{
	struct table table;

	table__begin(&table, &inv->output, inv->format);
	if (inv->format != TABLE_ALIGNED)
		table__add_columns(&table, "event leader attr");
	for (size_t i = 0; i < session__nr_machines(inv->session); i++) {
		const struct evlist *evlist = &session__machine(inv->session, i)->input.evlist;

		vec__for_each(evsel, &evlist->events) {
			if (!filter__keeps_event(session__filter(inv->session), *evsel))
				continue;
			if (inv->format == TABLE_ALIGNED)
				print_event(inv, opts, evlist, *evsel);
			else
				add_event(&table, *evsel);
		}
	}
	table__end(&table);
}

int cmd_evlist(int argc, char **argv, struct diag *diag)
{
	struct evlist_opts opts = {};
	struct invocation inv;
	const struct usage usage = {
		.synopsis = "perfx evlist [options] [FILE...]",
		.groups = { { options, &opts }, { invocation_format_options, &inv } },
		.unused = TASK_FILTER_OPTIONS "|" CODE_FILTER_OPTIONS,
	};
	int err = invocation__parse(&inv, &usage, argc, argv, diag);

	/* List what was recorded, unless the events that are made of SPE records are asked for. */
	inv.spe.skip = !inv.spe.itrace;
	err = err ?: invocation__open(&inv, 0);
	err = err ?: find_events(inv.session);
	if (!err)
		list_events(&inv, &opts);
	return invocation__finish(&inv, err);
}
