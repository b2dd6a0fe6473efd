/* SPDX-License-Identifier: GPL-2.0-only */
/* The file formats of profiles. Each writer appends a whole file to @out. */
#ifndef PERFX_PGO_WRITE_H
#define PERFX_PGO_WRITE_H

#include "util/base/diag.h"
#include "util/pgo/counters.h"
#include "util/pgo/pgo.h"

/* Appends "3" or "3.1". */
void location__format(u64 location, struct buf *out);
/* A name stays one word on one line, whatever bytes the binary has in it. */
void name__format(const struct name *name, struct buf *out);

/* All the names in a profile, numbered in their sorted order. */
struct pgo_names {
	VEC(const struct name *) sorted;
	VEC(u32) indexes; /* by the name's id */
};

void pgo_names__init(struct pgo_names *names, const struct pgo_profile *profile);
void pgo_names__exit(struct pgo_names *names);

static inline u32 pgo_names__index(const struct pgo_names *names, const struct name *name)
{
	return names->indexes.at[name->id];
}

typedef void format_item_fn(const void *context, size_t index, struct buf *out);
/* Formats @nr_items items on every worker, and appends them to @out in order. */
void buf__add_items(struct buf *out, size_t nr_items, format_item_fn *format, const void *context,
		    struct pool *pool);

/* LLVM and GCC have the same fields. @add_number encodes one; @size is its size for GCC. */
void pgo_profile__write_summary(const struct pgo_profile *profile,
				void (*add_number)(struct buf *out, u64 value, size_t size),
				struct buf *out);

void pgo_profile__write_text(const struct pgo_profile *profile, struct buf *out);
/* @symbols, which may be empty, holds the names of all functions, each ended by a NUL. */
void pgo_profile__write_extbinary(const struct pgo_profile *profile, bool use_md5,
				  const struct buf *symbols, struct buf *out);
/* The old format, which has no fields for contexts, attributes or checksums. */
void pgo_profile__write_binary(const struct pgo_profile *profile, struct buf *out);
void pgo_profile__write_gcov(const struct pgo_profile *profile, enum gcov_version version,
			     struct buf *out);

/* BOLT's pre-aggregated format. */
void counts__write_bolt(const struct counts *counts, struct buf *out);

/* llvm-profgen's unsymbolized format. */
void context_counters__write(const struct context_counters *counters, struct buf *out);
/* Adds such a file, which is called @name, to @counters. */
int context_counters__read(struct context_counters *counters, const char *name, struct buf *content,
			   struct diag *diag);

#endif
