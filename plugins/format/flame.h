/* SPDX-License-Identifier: GPL-2.0-only */
/* Draws a flame graph as SVG, with no script, so that mail and bug trackers show it. */
#ifndef PERFX_PLUGINS_FORMAT_FLAME_H
#define PERFX_PLUGINS_FORMAT_FLAME_H

#include "name-table.h"

#define FLAME_DEFAULT_WIDTH 1200
#define FLAME_MIN_WIDTH	    300
#define FLAME_MAX_WIDTH	    100000

struct flame_opts {
	const char *title;
	const char *subtitle;
	const char *unit;     /* of the weights, such as "samples"; "ns" is shown as a duration */
	unsigned int width;   /* in pixels */
	unsigned int nr_rows; /* at most; 0 omits deep rows of little weight */
	bool is_inverted;     /* the root is at the top */
	/*
	 * Red where a box's weight is above its baseline, and blue where it is below. A box is as
	 * wide as both together, so that what has gone shows as well as what is new. A box stays
	 * gray unless its name's @change has the same direction, or is NAME_UNTESTED.
	 */
	bool is_differential;
	bool compares_self; /* a box's color is by its self cost, with what is inlined into it */
};

/* Sorts @paths. */
void flame__draw(struct perfx_paths *paths, const struct name_table *names,
		 const struct flame_opts *opts, struct perfx_buf *out);

#endif
