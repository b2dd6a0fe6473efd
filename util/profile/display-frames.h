/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A display frame is what a report shows of one inline level of a frame: its label in call graphs
 * and the cells of its row. Many addresses have the same display frame, so many stacks reduce to
 * the same path of display frames.
 */
#ifndef PERFX_PROFILE_DISPLAY_FRAMES_H
#define PERFX_PROFILE_DISPLAY_FRAMES_H

#include "util/profile/paths.h"
#include "util/profile/sort.h"

struct display_frame {
	const struct frame *frame; /* one that has it */
	/* A cache for the histogram: the row of @cells in @context. */
	const void *context;
	struct hist_row *row;
	/* The key. */
	const struct cell *label;   /* in call graphs; NULL if there are none */
	const struct cell *cells[]; /* by key; NULL for those that do not vary by frame */
};

struct display_frames {
	const struct sort_keys *keys;
	const struct sort_key *label_key; /* NULL for no labels */
	bool inlines;
	bool omits_unresolved; /* from paths */
	struct cells *cells;
	/* Ids of display frames. A frame's @self is that of its ELF symbol. */
	struct frame_names names;
	struct shared_hash table;
};

/* Expands every frame of @frames. Set the members above @names first. */
void display_frames__init(struct display_frames *display_frames, struct frames *frames,
			  struct pool *pool);
void display_frames__exit(struct display_frames *display_frames);

static inline struct display_frame *display_frames__at(const struct display_frames *display_frames,
						       u32 id)
{
	return shared_hash__at(&display_frames->table, id);
}

/* Frames come in no fixed order, so the one that stands for several is chosen by its content. */
void frame__keep_lowest(const struct frame **kept, const struct frame *frame);
/* A frame that had @label, or NULL. */
const struct frame *display_frames__find_by_label(const struct display_frames *display_frames,
						  const struct cell *label);

/* The sort input for the innermost line of @frame, under its ELF symbol. */
struct sort_input sort_input__from_frame(const struct frame *frame, bool needs_line);

#endif
