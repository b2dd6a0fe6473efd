/* SPDX-License-Identifier: GPL-2.0-only */
/* The DWARF of a dso, opened on first use. Any thread may ask. See also site__lines(). */
#ifndef PERFX_SYMBOL_DSO_LINES_H
#define PERFX_SYMBOL_DSO_LINES_H

#include "util/dwarf/debuginfo.h"
#include "util/dwarf/types.h"
#include "util/symbol/frame.h"

/* NULL if the dso has no debug file. It lives as long as the dso. */
struct debuginfo *dso__debuginfo(struct dso *dso);
/* As debuginfo__inline_chain(), from any source of lines. A level's @function may be NULL. */
void dso__find_inline_chain(struct dso *dso, u64 offset, struct inline_chain *chain);
/* The site's own offset, or the start of its symbol if the site is in the padding before that. */
u64 site__get_line_offset(struct site *site);
/* Why some of the lines that were asked for so far are missing, or NULL. It opens nothing. */
const char *dso__lines_problem(struct dso *dso);
/*
 * Opens the DWARF again, for the caller alone. @dso must have a debug file, and outlive the result.
 */
struct debuginfo *dso__open_debuginfo(struct dso *dso);

/* The types of @dso, from its DWARF or BTF. NULL if it has neither. They live as long as @dso. */
struct types *dso__types(struct dso *dso);

/* Where util/datatype keeps what it derives from those types. */
struct dso_accesses {
	pthread_mutex_t lock;  /* guards the table */
	struct hash functions; /* a struct symbol * to a VEC, which is freed with the dso */
};

struct dso_accesses *dso__get_accesses(struct dso *dso);

#endif
