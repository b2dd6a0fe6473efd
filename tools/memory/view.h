/* SPDX-License-Identifier: GPL-2.0-only */
/* The query behind perfx spe, mem and c2c, and its table. */
#ifndef PERFX_TOOLS_MEMORY_VIEW_H
#define PERFX_TOOLS_MEMORY_VIEW_H

#include "tools/memory/columns.h"
#include "tools/memory/keys.h"
#include "util/cli/invocation.h"
#include "util/profile/hist.h"

struct access_view_opts {
	struct list keys, columns; /* neither is empty */
	const char *order;	   /* NULL for the first column */
	unsigned int limit;
	u64 page_size, cacheline_size;
	bool shared;
};

#define ACCESS_VIEW_OPTS_INIT { .page_size = 4096, .cacheline_size = 64 }

/* The defaults of --shared. */
#define SHARED_KEYS    "cacheline,variables"
#define SHARED_COLUMNS "records,loads,stores,cpus,threads,offsets,lat_share,mean_lat,p90"

/* A group whose values are a struct access_view_opts. */
extern const struct option access_view_options[];

DEFINE_VEC(row_list, struct hist_row *);

/* Zeroed is empty. It must not move once it has been collected. */
struct access_view {
	struct access_keys keys;
	struct measure_opts measure;
	struct access_columns columns;
	const struct access_column *order; /* rows with the most of it come first */
	bool only_shared;   /* rows that several CPUs touched, or with no CPUs, threads */
	unsigned int limit; /* on the number of rows; 0 for none */

	/* The result. */
	struct profile profile;
	struct hists hists;
	const struct hist *hist; /* NULL if there are no rows */
	struct row_list rows;	 /* those that have a record */
	u64 totals[NR_SUMS];
};

/* Set @view->keys.is_spe and @view->measure first. Returns 0 or -EUSAGE. */
int access_view__init(struct access_view *view, const struct access_view_opts *opts,
		      struct diag *diag);
/* Rejects --page-size and --cacheline-size unless a key uses them. */
int access_view__check_sizes(const struct access_view *view, struct invocation *inv);
/* Runs the session, and makes the rows. */
int access_view__collect(struct access_view *view, struct session *session);
/* Its two halves. In between, the caller may drop entries of the profile; the totals keep them. */
int access_view__read(struct access_view *view, struct session *session);
void access_view__build_rows(struct access_view *view);
void access_view__exit(struct access_view *view);

static inline u32 access_view__get_all_keys(const struct access_view *view)
{
	return BIT(view->keys.keys.nr) - 1;
}

/* Whether several CPUs or, if the samples have no CPU, several threads accessed a row. */
bool access_sums__is_shared(const struct access_sums *sums);
/* Sorts @rows, of which the cells in @key_mask are valid, into the order of the table. */
void access_view__sort(const struct access_view *view, struct row_list *rows, u32 key_mask);
/* Prints up to @limit of the sorted @rows, or all if it is 0. */
int access_view__print_rows(const struct access_view *view, const struct row_list *rows,
			    u32 key_mask, size_t limit, struct output *output,
			    enum table_format format);
/* Prints the view's own rows. */
int access_view__print(struct access_view *view, struct output *output, enum table_format format);

#endif
