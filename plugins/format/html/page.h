/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes the HTML page of perfx convert and perfx diff. profile.js has the types of its JSON. */
#ifndef PERFX_PLUGINS_FORMAT_HTML_PAGE_H
#define PERFX_PLUGINS_FORMAT_HTML_PAGE_H

#include "../name-table.h"

/* Samples of one stack. The page sums those that agree in path, thread, event and line: a cell. */
struct page_entry {
	uint32_t thread; /* an index into the JSON's "threads"; in a diff, an enum side */
	uint32_t event;	 /* an index into its "events" */
	uint64_t samples, period;
	const struct perfx_time_slice *slices;
	uint32_t nr_slices;
	uint32_t input;
};

#define MAX_NR_BUCKETS 6000

/* The intervals of time in the heat map. */
struct buckets {
	uint32_t width_ms;
	uint32_t nr; /* 0 if no sample has a time */
	/* By input: where its first bucket starts, which is a multiple of @width_ms. */
	uint64_t *starts_ms;
};

struct page {
	struct name_table names;
	struct perfx_paths *paths;
	PERFX_ARRAY(struct page_entry) entries;
	PERFX_ARRAY(struct perfx_path_item) items; /* by entry; @self is the number of its line */
	struct buckets buckets;
	struct perfx_json json;
	/* private */
	struct perfx_pool *pool;
	struct perfx_hash *lines;
	struct perfx_buf text;
};

/*
 * Starts the page in @out. The caller then adds entries and items, finds their paths, and adds its
 * own members to @page->json.
 */
void page__open(struct page *page, struct perfx_pool *pool, struct perfx_buf *out);
/* Completes the page, and frees @page. */
void page__close(struct page *page);

/* For perfx_session__add_paths(), with the page as the context. */
perfx_name_frames_fn page__add_frames;

#endif
