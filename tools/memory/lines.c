// SPDX-License-Identifier: GPL-2.0-only
/*
 * A store takes a cache line from every other core, so their next loads must fetch it from the
 * writer's cache. Intel and AMD report such a load as HitM, and Arm as one from a peer.
 *
 * The sharing is true where one thread stores to an offset that another accesses: the threads
 * exchange data. It is false where a thread accesses an offset that no other thread stores to, in a
 * line where one does store: moving that member to another line ends its misses.
 */
#include "tools/memory/lines.h"

/* Like perf, hide a line that has a smaller share of the contended loads. */
#define MIN_SHARE 0.001

static int add_coalesce_key(struct access_keys *keys, const char *name, struct diag *diag)
{
	static const char *const names[][2] = {
		{ "iaddr", "symoff" }, { "pid", "pid" }, { "tid", "tid" },   { "dso", "dso" },
		{ "cpu", "cpu" },      { "sym", "sym" }, { "comm", "comm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i][0]))
			return access_keys__add(keys, names[i][1], diag);
	return diag__usage(diag,
			   "bad value '%s' for option '--coalesce': "
			   "use iaddr, sym, dso, pid, tid, comm or cpu",
			   name);
}

int cache_lines__init(struct cache_lines *lines, const struct lines_opts *opts, struct diag *diag)
{
	struct access_keys *keys = &lines->view.keys;
	int err;

	if (__builtin_popcountll(opts->cacheline_size) != 1 || opts->cacheline_size > KiB)
		return diag__usage(diag, "--cacheline-size takes a power of two up to 1024");
	lines->opts = opts;
	lines->view.measure = (struct measure_opts){
		.only_accesses = true,
		.needs_snoops = true,
		.needs_details = true,
		.needs_sharers = true,
	};
	keys->cacheline_size = opts->cacheline_size << opts->is_double;
	err = access_keys__add_line_identity(keys, diag) ?: access_keys__add(keys, "offset", diag);
	vec__for_each(name, &opts->coalesce)
		err = err ?: add_coalesce_key(keys, *name, diag);
	return err ?: opts->coalesce.nr ? 0 : add_coalesce_key(keys, "iaddr", diag);
}

u64 cache_lines__get_metric(const struct cache_lines *lines, const u64 *sums)
{
	static const enum access_sum indexes[] = { SUM_CONTENDED, SUM_HITM, SUM_LOCAL_HITM,
						   SUM_REMOTE_HITM, SUM_PEER };

	return sums[indexes[lines->opts->metric]];
}

/* Most lines are not shown, so their entries are dropped before they become rows. */
static void select_entries(struct cache_lines *lines)
{
	struct hash metrics __cleanup(hash__exit) = HASH_OF(u64);
	struct profile *profile = &lines->view.profile;
	u64 total = cache_lines__get_metric(lines, lines->view.totals);
	double threshold = lines->opts->show_all ? 0 : MIN_SHARE * (double)total;
	size_t nr = 0;

	vec__for_each(entry, &profile->entries) {
		u64 metric = cache_lines__get_metric(lines, profile__get_sums(profile, *entry));

		if (metric)
			*(u64 *)hash__intern(&metrics, &(*entry)->fields[LINE_KEY], sizeof(u64),
					     NULL) += metric;
	}
	vec__for_each(entry, &profile->entries) {
		const u64 *metric = hash__find(&metrics, &(*entry)->fields[LINE_KEY], sizeof(u64));

		if (metric && (double)*metric >= threshold)
			profile->entries.at[nr++] = *entry;
	}
	profile->entries.nr = nr;
	lines->nr_shared = hash__nr(&metrics);
}

static bool has_other_than(const struct small_set *set, u32 id)
{
	return set->nr > 1 || (set->nr && small_set__get_ids(set)[0] != id);
}

/* @offset has the sums of one offset, and @line those of all. */
static unsigned int classify_offset(const struct access_sums *line,
				    const struct access_sums *offset)
{
	const struct small_set *sharers[] = { &offset->readers, &offset->writers };
	unsigned int sharing = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sharers); i++) {
		small_set__for_each(id, sharers[i]) {
			if (has_other_than(&offset->writers, *id))
				return SHARING_TRUE;
			if (has_other_than(&line->writers, *id))
				sharing = SHARING_FALSE;
		}
	}
	return sharing;
}

static unsigned int classify_line(const struct cache_lines *lines, const struct cache_line *line)
{
	struct nested_rows offsets __cleanup(nested_rows__exit) = {};
	unsigned int sharing = 0;

	nested_rows__build(&offsets, &lines->view.hists, lines->view.hist, line->accesses.at,
			   line->accesses.nr, BIT(OFFSET_KEY));
	vec__for_each(offset, &offsets.rows)
		sharing |= classify_offset(line->sums, (*offset)->sums);
	return sharing;
}

/* The sample numbers are in the order of time, so they break ties the same way in every run. */
static int compare_sums(const struct cache_lines *lines, const struct access_sums *a,
			const struct access_sums *b)
{
	u64 a_metric = cache_lines__get_metric(lines, a->of);
	u64 b_metric = cache_lines__get_metric(lines, b->of);

	return compare(b_metric, a_metric)			       ?:
		       compare(b->of[SUM_RECORDS], a->of[SUM_RECORDS]) ?:
		       compare(a->first.number, b->first.number);
}

static int compare_lines(const void *left, const void *right, void *lines)
{
	const struct cache_line *a = left, *b = right;

	return compare_sums(lines, a->sums, b->sums);
}

static int compare_accesses(const void *left, const void *right, void *lines)
{
	const struct hist_row *a = *(struct hist_row *const *)left;
	const struct hist_row *b = *(struct hist_row *const *)right;

	return cell__compare(a->cells[OFFSET_KEY], b->cells[OFFSET_KEY]) ?:
		       compare_sums(lines, a->sums, b->sums);
}

static void list_lines(struct cache_lines *lines)
{
	struct access_view *view = &lines->view;

	nested_rows__build(&lines->parents, &view->hists, view->hist, view->rows.at, view->rows.nr,
			   BIT(LINE_KEY));
	vec__for_each(parent, &lines->parents.rows) {
		const struct nested_row *nesting = hist_row__get_nesting(*parent);
		struct access_sums *sums = (*parent)->sums;

		if ((*parent)->cells[LINE_KEY]->kind == CELL_ABSENT)
			continue;
		if (!lines->opts->shared || access_sums__is_shared(sums) || sums->threads.nr > 1)
			*vec__add(&lines->all) = (struct cache_line){
				sums,
				sums->first.address & -view->keys.cacheline_size,
				{ nesting->members, nesting->nr_members },
			};
	}
	if (lines->all.nr)
		qsort_r(lines->all.at, lines->all.nr, sizeof(*lines->all.at), compare_lines, lines);
}

int cache_lines__collect(struct cache_lines *lines, struct session *session)
{
	struct diag *diag = session__diag(session);
	int err = access_view__read(&lines->view, session);

	if (err)
		return err;
	if (!lines->opts->shared)
		select_entries(lines);
	access_view__build_rows(&lines->view);
	list_lines(lines);
	lines->nr_shared = max(lines->nr_shared, lines->all.nr);
	lines->nr_shown = min(lines->all.nr, lines->opts->limit ?: SIZE_MAX);
	for (size_t i = 0; i < lines->nr_shown; i++) {
		struct cache_line *line = &lines->all.at[i];

		line->sharing = classify_line(lines, line);
		qsort_r(line->accesses.at, line->accesses.nr, sizeof(*line->accesses.at),
			compare_accesses, lines);
	}
	if (!lines->nr_shared && lines->view.totals[SUM_RECORDS] && !lines->opts->shared) {
		diag__warn(diag, "no sampled load shows contention");
		diag__hint(diag, "--shared lists the lines that several threads or CPUs accessed");
	} else if (lines->all.nr < lines->nr_shared) {
		diag__warn(diag, "left out %zu lines with less than 0.1%% of the contention each",
			   lines->nr_shared - lines->all.nr);
		diag__hint(diag, "--show-all lists them");
	}
	return 0;
}

void cache_lines__exit(struct cache_lines *lines)
{
	vec__exit(&lines->all);
	nested_rows__exit(&lines->parents);
	access_view__exit(&lines->view);
}
