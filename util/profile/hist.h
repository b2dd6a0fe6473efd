/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Histograms: a profile summed into one row for each distinct set of cells.
 *
 * Entries are first reduced to distinct paths of display frames, and those are far fewer. A row's
 * self cost is that of the paths that end in it; its children cost is that of the paths that pass
 * through it, each counted once however often it recurs.
 */
#ifndef PERFX_PROFILE_HIST_H
#define PERFX_PROFILE_HIST_H

#include <regex.h>

#include "util/profile/display-frames.h"

enum grouping {
	GROUP_NONE = -1,
	GROUP_AS_RECORDED,
	GROUP_ALL,
};

struct hist_opts {
	const struct sort_keys *keys;
	bool children;
	/*
	 * If set, each row keeps its chains, whose display frames have this key's cells as labels.
	 */
	const struct sort_key *chain_key;
	bool callers_first;    /* a recursive chain starts at its outermost call of the row */
	bool hide_unresolved;  /* leave out samples and callers that have no symbol */
	const regex_t *parent; /* for the parent key */
	bool exclude_other;    /* hide the samples that it does not match */
	int grouping;	       /* enum grouping */
};

struct cost {
	u64 samples;
	u64 period;
};

static inline void cost__add(struct cost *sum, struct cost more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* A distinct stack of display frames, within one context. */
struct hist_path {
	struct cost cost;
	const struct hist_event *event;
	void *sums; /* private */
	/* The key. */
	u32 context;
	u32 self; /* the display frame with the self cost, times 2, plus 1 if in the kernel */
	u32 nr;
	u32 display_frames[]; /* leaf first */
};

static inline u32 path__self(const struct hist_path *path)
{
	return path->self >> 1;
}

/* A path as one row sees it. */
struct chain {
	const struct hist_path *path;
	u32 start; /* the display frame to show first */
};

struct row_cost {
	struct cost self, children;
	u64 kernel_period; /* of self */
};

struct hist_row {
	const struct cell *const *cells; /* by key */
	const struct frame *frame;	 /* one that fell here */
	struct chain *chains;		 /* of the first event */
	size_t nr_chains;
	void *sums; /* of the profile's measure, over all events; NULL if it has none */
	const struct hist_path *last_path; /* private */
	struct row_cost costs[];	   /* by event */
};

struct hist_event {
	const struct evsel *evsel;
	struct cost total; /* with what the task and frame filters hide */
	struct cost shown;
};

/* One event's table, or one group's. */
struct hist {
	VEC(struct hist_event) events;
	VEC(struct hist_row *) rows; /* in no useful order; the caller may sort them */
};

static inline size_t hist__get_row_size(const struct hist *hist)
{
	return sizeof(struct hist_row) + hist->events.nr * sizeof(struct row_cost);
}

struct hists {
	VEC(struct hist) tables; /* in the order of the events; some may have no samples */
	struct hist_opts opts;
	struct display_frames display_frames;
	struct cells cells;
	struct hash paths[NR_PATH_PARTS]; /* of struct hist_path */
	struct profile_measure measure;
	struct row_part *row_parts; /* private */
	size_t nr_row_parts;
};

/* Adds what @opts needs to @profile_opts. */
void hist_opts__prepare(const struct hist_opts *opts, struct profile_opts *profile_opts);
/* @hists must not move afterwards. It needs the session, but not the profile, to live on. */
void hists__build(struct hists *hists, const struct profile *profile, const struct hist_opts *opts);
void hists__exit(struct hists *hists);

/*
 * Keys nest: a parent row is the sum of the rows that agree in some keys. Its other cells are NULL.
 * Children costs add up only if no path passes through two of the members.
 */
struct nested_row {
	struct hist_row **members;
	size_t nr_members;
	const struct cell *cells[MAX_SORT_KEYS];
};

/* Zeroed is empty. */
struct nested_rows {
	VEC(struct hist_row *) rows;
	const struct hists *hists;
	struct arena arena;
};

/* Groups @members, which it reorders, by the keys that have their bit set in @key_mask. */
void nested_rows__build(struct nested_rows *parents, const struct hists *hists,
			const struct hist *hist, struct hist_row **members, size_t nr_members,
			u32 key_mask);
void nested_rows__exit(struct nested_rows *parents);

static inline const struct nested_row *hist_row__get_nesting(const struct hist_row *parent)
{
	return container_of(parent->cells, const struct nested_row, cells);
}

#endif
