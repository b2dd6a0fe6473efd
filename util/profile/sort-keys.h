/* SPDX-License-Identifier: GPL-2.0-only */
/* The catalogue of sort keys. */
#ifndef PERFX_PROFILE_SORT_KEYS_H
#define PERFX_PROFILE_SORT_KEYS_H

#include "util/profile/sort.h"

/* Every key's two functions have the same parameters, and most use one of them. */
#define GET(name)                                                                 \
	static u64 name(const struct profile_field *field, struct worker *worker, \
			const struct sample *sample, const struct branch *branch)
#define DESCRIBE(name)                                                                      \
	static struct cell name(const struct sort_key *key, const struct sort_input *input, \
				struct buf *scratch)

static inline struct cell text_cell(const char *text)
{
	return (struct cell){ .kind = text ? CELL_TEXT : CELL_ABSENT, .text = text };
}

static inline struct cell number_cell(s64 number)
{
	return (struct cell){ .kind = CELL_NUMBER, .number = number };
}

/* Finds a key by any of its names, or returns NULL. */
const struct sort_key *sort_key__named(const char *name);
/* Appends every key's name, apart by commas. */
void sort_key__list(struct buf *out);

#endif
