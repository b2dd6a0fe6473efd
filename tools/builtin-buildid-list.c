// SPDX-License-Identifier: GPL-2.0-only
#include "tools/builtin.h"
#include "util/base/text.h"
#include "util/cli/invocation.h"
#include "util/profile/hits.h"
#include "util/symbol/search/search-log.h"

struct listing {
	struct invocation inv;
	bool only_hit, only_kernel;
	struct table table;
};

static const struct option options[] = {
	OPT(BOOL, 'H', "with-hits", struct listing, only_hit, NULL,
	    "only the binaries that samples touch"),
	OPT(BOOL, 'k', "kernel", struct listing, only_kernel, NULL, "only the kernel"),
	OPT_END(),
};

static const char *const roles[NR_ROLES] = { "code", "debug", "names" };

/* Keeps the files that are used or, if none gives names, every searched path. -v keeps all. */
static void select_candidates(struct listing *listing, struct dso *dso,
			      struct search_log *search_log)
{
	size_t nr = 0;

	dso__get_search_log(dso, search_log);
	if (listing->inv.diag->verbosity > 0 || !dso__has_symbols(dso))
		return;
	vec__for_each(search_candidate, search_log)
		if (search_candidate->file_status == FILE_STATUS_USED)
			search_log->at[nr++] = *search_candidate;
	search_log->nr = nr;
}

static void add_row(struct table *table, const struct hit *hit, const char *id,
		    const struct search_candidate *search_candidate)
{
	table__text(table, id);
	table__text(table, hit->dso->path);
	table__u64(table, hit->nr_samples);
	table__text(table, search_candidate ? roles[search_candidate->role] : NULL);
	table__text(table,
		    search_candidate ? file_status__get_name(search_candidate->file_status) : NULL);
	table__text(table, search_candidate ? search_candidate->location : NULL);
}

/* The first line is as perf's. */
static void print_lines(struct buf *out, const struct hit *hit, const char *id,
			const struct search_log *search_log)
{
	buf__printf(out, "%-*s ", 2 * BUILD_ID_MAX_SIZE, id ?: "-");
	text__add_safely(out, hit->dso->path);
	buf__add_char(out, '\n');
	vec__for_each(search_candidate, search_log) {
		buf__printf(out, "    %-7s", roles[search_candidate->role]);
		text__add_safely(out, search_candidate->location);
		if (search_candidate->file_status != FILE_STATUS_USED)
			buf__printf(out, " %s",
				    file_status__get_text(search_candidate->file_status));
		buf__add_char(out, '\n');
	}
}

static void list_binary(struct listing *listing, const struct hit *hit)
{
	const struct build_id id = dso__build_id(hit->dso);
	const struct build_id_text spelled = build_id__text(&id);
	const char *text = id.size ? spelled.hex : NULL;
	struct search_log search_log = {};

	select_candidates(listing, hit->dso, &search_log);
	if (listing->inv.format == TABLE_ALIGNED)
		print_lines(&listing->inv.output.buf, hit, text, &search_log);
	else
		for (size_t i = 0; i < max(search_log.nr, 1); i++)
			add_row(&listing->table, hit, text,
				search_log.nr ? &search_log.at[i] : NULL);
	vec__exit(&search_log);
}

static bool is_requested(const struct listing *listing, const struct hit *hit)
{
	return hit->dso->kind != DSO_KSYMBOL && (hit->is_hit || !listing->only_hit) &&
	       (hit->dso->kind == DSO_KERNEL || !listing->only_kernel);
}

static void search(void *hits, size_t index, unsigned int worker)
{
	dso__search_all(((struct hit *)hits)[index].dso);
}

static int check_inputs(const struct session *session)
{
	for (size_t i = 0; i < session__nr_machines(session); i++)
		if (input__has(&session__machine(session, i)->input, INPUT_HAS_SUMS))
			return input__reject_for_no_binaries(&session__machine(session, i)->input);
	return 0;
}

static int list_binaries(struct listing *listing)
{
	struct hits hits = {};
	size_t nr = 0;
	int err;

	listing->only_hit |= !filter__is_empty(session__filter(listing->inv.session));
	err = check_inputs(listing->inv.session) ?:
		      hits__collect(&hits, listing->inv.session, listing->only_hit);
	vec__for_each(hit, &hits)
		if (!err && is_requested(listing, hit))
			hits.at[nr++] = *hit;
	hits.nr = nr;
	pool__for_each(session__pool(listing->inv.session), hits.nr, search, hits.at);

	table__begin(&listing->table, &listing->inv.output, listing->inv.format);
	if (listing->inv.format != TABLE_ALIGNED)
		table__add_columns(&listing->table, "build_id path samples role status file");
	vec__for_each(hit, &hits)
		list_binary(listing, hit);
	vec__exit(&hits);
	return table__end(&listing->table) ?: err;
}

int cmd_buildid_list(int argc, char **argv, struct diag *diag)
{
	struct listing listing = {};
	const struct usage usage = {
		.synopsis = "perfx buildid-list [options] [FILE...]",
		.groups = { { options, &listing }, { invocation_format_options, &listing.inv } },
		.unused = "inline",
	};
	int err = invocation__parse(&listing.inv, &usage, argc, argv, diag);

	err = err ?: invocation__open(&listing.inv, 0);
	err = err ?: list_binaries(&listing);
	return invocation__finish(&listing.inv, err);
}
