// SPDX-License-Identifier: GPL-2.0-only
#include "tools/memory/view.h"

#include <math.h>

#include "tools/memory/sample.h"
#include "util/base/text.h"

#define MAX_CACHELINE_SIZE 2048

#define VIEW(type, letter, name, member, argument, help) \
	OPT(type, letter, name, struct access_view_opts, member, argument, help)

const struct option access_view_options[] = {
	VIEW(LIST, 's', "sort", keys, "KEYS",
	     "a row for each sym, srcline, symoff, level, page, ..."),
	VIEW(LIST, 'F', "fields", columns, "COLUMNS", "the figures to show"),
	VIEW(STRING, 0, "order", order, "COLUMN", "rows with the most of this come first"),
	VIEW(UINT, 'n', "top", limit, "N", "show only the first N rows"),
	VIEW(BOOL, 0, "shared", shared, NULL, "only cache lines that several CPUs touched"),
	VIEW(U64, 0, "page-size", page_size, "BYTES", "for the key page (default: 4096)"),
	VIEW(U64, 0, "cacheline-size", cacheline_size, "BYTES", "for cacheline (default: 64)"),
	OPT_END(),
};

static int set_order(struct access_view *view, const char *name, struct diag *diag)
{
	view->order = access_column__find(name, diag);
	return view->order ? access_columns__add(&view->columns, name, diag) : -EUSAGE;
}

int access_view__init(struct access_view *view, const struct access_view_opts *opts,
		      struct diag *diag)
{
	int err = 0;

	if (__builtin_popcountll(opts->page_size) != 1 ||
	    __builtin_popcountll(opts->cacheline_size) != 1)
		return diag__usage(diag, "--page-size and --cacheline-size take a power of two");
	if (opts->cacheline_size > MAX_CACHELINE_SIZE)
		return diag__usage(diag, "--cacheline-size is at most %d", MAX_CACHELINE_SIZE);
	view->keys.page_size = opts->page_size;
	view->keys.cacheline_size = opts->cacheline_size;
	view->only_shared = opts->shared;
	view->measure.needs_details |= opts->shared;
	view->limit = opts->limit;
	vec__for_each(name, &opts->keys)
		err = err ?: access_keys__add(&view->keys, *name, diag);
	vec__for_each(name, &opts->columns)
		err = err ?: access_columns__add(&view->columns, *name, diag);
	return err ?: set_order(view, opts->order ?: opts->columns.at[0], diag);
}

static bool has_key(const struct access_view *view, const char *name)
{
	return sort_keys__find(&view->keys.keys, name) >= 0;
}

int access_view__check_sizes(const struct access_view *view, struct invocation *inv)
{
	return invocation__reject(
		inv,
		{ !has_key(view, "page") && !has_key(view, "phys_page"), "page-size",
		  "without the key page or phys_page" },
		{ !has_key(view, "cacheline") && !has_key(view, "phys_cacheline") &&
			  !has_key(view, "variables") && !has_key(view, "offset"),
		  "cacheline-size", "without the key cacheline, phys_cacheline or variables" });
}

static bool is_spe_event(const struct evsel *evsel)
{
	return evsel->decode == evsel__decode_spe;
}

static bool has_data_address(const struct evsel *evsel)
{
	return evsel__has(evsel, PERF_SAMPLE_ADDR);
}

void access_view__build_rows(struct access_view *view)
{
	hists__build(&view->hists, &view->profile,
		     &(struct hist_opts){ &view->keys.keys, .grouping = GROUP_ALL });
	vec__for_each(hist, &view->hists.tables) {
		vec__for_each(row, &hist->rows) {
			const u64 *sums = (*row)->sums;

			if (sums[SUM_RECORDS] &&
			    (!view->only_shared || access_sums__is_shared((*row)->sums)))
				vec__push(&view->rows, *row);
			view->hist = hist;
		}
	}
}

/* An input that is cut, or that the filters empty, is explained by the session's summary. */
static int check_accesses(const struct access_view *view, struct session *session)
{
	u64 nr_omitted = view->totals[SUM_NO_ACCESS], nr_samples = 0;
	struct diag *diag = session__diag(session);
	bool has_addresses = false;

	for (size_t i = 0; i < session__nr_events(session); i++)
		has_addresses |= has_data_address(session__event(session, i));
	for (size_t i = 0; i < session__nr_machines(session); i++)
		nr_samples += session__machine(session, i)->nr_samples;
	if (!view->totals[SUM_RECORDS] && !view->measure.ops && !diag->is_corrupt &&
	    (has_addresses ? nr_omitted : nr_samples)) {
		diag__error(diag, -ENODATA, "no sample has a data address");
		diag__hint(diag, "record with 'perfx mem record', or with 'perfx record -d'");
		return -ENODATA;
	}
	if (nr_omitted)
		diag__warn(diag, "left out %" PRIu64 " sample%s with no memory access", nr_omitted,
			   text__plural(nr_omitted));
	return 0;
}

static void sum_totals(struct access_view *view)
{
	u64 totals[NR_SUMS] = {};

	vec__for_each(entry, &view->profile.entries) {
		const u64 *sums = profile__get_sums(&view->profile, *entry);

		for (int i = 0; i < NR_SUMS; i++)
			totals[i] += sums[i];
	}
	memcpy(view->totals, totals, sizeof(totals));
}

int access_view__read(struct access_view *view, struct session *session)
{
	struct sort_keys *keys = &view->keys.keys;
	struct profile_opts query = {
		.keeps_event = view->keys.is_spe ? is_spe_event : has_data_address,
		.unbiased = true,
		.any_thread = filter__is_empty(session__filter(session)),
	};
	int err;

	access_columns__prepare(&view->columns, &view->measure);
	query.measure = measure_opts__get_measure(&view->measure);
	for (size_t i = 0; i < keys->nr; i++)
		query.any_thread &= !!(keys->at[i].flags & (KEY_OF_FRAME | KEY_OF_FIELD));
	access_keys__prepare(&view->keys, session);
	sort_keys__prepare(keys, &query);
	err = profile__collect(&view->profile, session, &query);
	if (err)
		return err;
	sum_totals(view);
	return view->measure.only_accesses ? check_accesses(view, session) : 0;
}

int access_view__collect(struct access_view *view, struct session *session)
{
	int err = access_view__read(view, session);

	if (!err)
		access_view__build_rows(view);
	return err;
}

void access_view__exit(struct access_view *view)
{
	vec__exit(&view->rows);
	hists__exit(&view->hists);
	profile__exit(&view->profile);
}

bool access_sums__is_shared(const struct access_sums *sums)
{
	return (sums->cpus.nr ?: sums->threads.nr) > 1;
}

struct printer {
	const struct access_view *view;
	u32 key_mask;
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct hist_row *a = *(struct hist_row *const *)left;
	const struct hist_row *b = *(struct hist_row *const *)right;
	const struct printer *printer = context;
	const struct access_view *view = printer->view;
	double a_value = fmax(access_column__get_value(view->order, a->sums, view->totals), -1);
	double b_value = fmax(access_column__get_value(view->order, b->sums, view->totals), -1);
	int order = compare(b_value, a_value);

	for (u32 rest = printer->key_mask; !order && rest; rest &= rest - 1)
		order = cell__compare(a->cells[__builtin_ctz(rest)], b->cells[__builtin_ctz(rest)]);
	return order;
}

void access_view__sort(const struct access_view *view, struct row_list *rows, u32 key_mask)
{
	if (rows->nr)
		qsort_r(rows->at, rows->nr, sizeof(*rows->at), compare_rows,
			&(struct printer){ view, key_mask });
}

/* Names can be of any length, so they come last in an aligned table. */
static bool has_keys_first(const struct table *table)
{
	return table->format != TABLE_ALIGNED;
}

static void add_titles(struct table *table, const struct access_view *view, u32 key_mask)
{
	if (!has_keys_first(table))
		access_columns__add_titles(&view->columns, table);
	for (u32 rest = key_mask; rest; rest &= rest - 1)
		table__add_column(table, view->keys.keys.at[__builtin_ctz(rest)].name, COLUMN_LEFT);
	if (has_keys_first(table))
		access_columns__add_titles(&view->columns, table);
}

static void add_row(struct table *table, const struct access_view *view, const struct hist_row *row,
		    u32 key_mask)
{
	if (!has_keys_first(table))
		access_columns__add_cells(&view->columns, table, row->sums, view->totals);
	for (u32 rest = key_mask; rest; rest &= rest - 1)
		table__cell(table, row->cells[__builtin_ctz(rest)]);
	if (has_keys_first(table))
		access_columns__add_cells(&view->columns, table, row->sums, view->totals);
}

int access_view__print_rows(const struct access_view *view, const struct row_list *rows,
			    u32 key_mask, size_t limit, struct output *output,
			    enum table_format format)
{
	struct table table;

	table__begin(&table, output, format);
	add_titles(&table, view, key_mask);
	for (size_t i = 0; i < min(rows->nr, limit ?: SIZE_MAX); i++)
		add_row(&table, view, rows->at[i], key_mask);
	return table__end(&table);
}

int access_view__print(struct access_view *view, struct output *output, enum table_format format)
{
	u32 key_mask = access_view__get_all_keys(view);

	access_view__sort(view, &view->rows, key_mask);
	return access_view__print_rows(view, &view->rows, key_mask, view->limit, output, format);
}
