/* SPDX-License-Identifier: GPL-2.0-only */
/* An annotation as lines of text, for perfx annotate and for the browser. */
#ifndef PERFX_ANNOTATE_LISTING_H
#define PERFX_ANNOTATE_LISTING_H

#include "util/annotate/annotation.h"
#include "util/annotate/sources.h"
#include "util/base/output.h"

#define PERCENT_TYPES "local-period|local-hits|global-period|global-hits"

enum percent_type {
	PERCENT_OF_HITS = 1 << 0, /* samples, not periods */
	PERCENT_GLOBAL = 1 << 1,  /* of the event, not of the function */
};

struct listing_opts {
	bool source, inlines, raw_bytes, full_paths;
	bool show_samples, show_period; /* in place of percentages */
	bool color;
	int percent_type; /* enum percent_type */
};

struct listing_line {
	const struct annotated_insn *insn; /* for a source line, the one that follows */
	const struct inline_level *level;  /* NULL for an instruction */
	u32 depth;			   /* of @level's inlining */
};

struct listing {
	VEC(struct listing_line) lines;
	struct listing_opts opts;
	const struct annotation *annotation;
	struct sources *sources;
	/* private */
	VEC(u32) events;		 /* those that have a column */
	int branch_event, latency_event; /* whose metrics are shown, or -1 */
	int address_width, raw_width;
};

void listing__init(struct listing *listing, const struct annotation *annotation,
		   struct sources *sources, const struct listing_opts *opts);
void listing__exit(struct listing *listing);

/* How many of an instruction's levels are shown, from the outermost. */
static inline u32 listing__depth(const struct listing *listing, const struct annotated_insn *insn)
{
	return listing->opts.inlines ? insn->nr_levels : !!insn->nr_levels;
}

static inline const char *listing__event_name(const struct listing *listing, u32 event)
{
	return listing->annotation->hotspots->events.at[event].evsel->name;
}

/* The two sides of a percentage. */
u64 listing__amount(const struct listing *listing, struct cost cost);
u64 listing__get_total(const struct listing *listing, u32 event);

/* Each of these appends one line that is safe for a terminal, with no newline. */
void listing__format_heading(const struct listing *listing, struct buf *out);
void listing__format_titles(const struct listing *listing, struct buf *out);
void listing__format_line(const struct listing *listing, const struct listing_line *line,
			  struct buf *out);

/* With @hot_lines, the hottest source lines come first. */
int listing__print(const struct listing *listing, bool hot_lines, struct output *output);

#endif
