/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The inline chains of selected addresses of one binary, in a form that loads without its DWARF.
 * Archives and the user's cache hold such an index. perfx-archive.adoc gives the format.
 */
#ifndef PERFX_DWARF_LINE_INDEX_H
#define PERFX_DWARF_LINE_INDEX_H

#include "util/base/buf.h"
#include "util/base/hash.h"
#include "util/dwarf/debuginfo.h"

/* One level of a chain. Chains that end alike share their outer nodes. */
struct line_node {
	const char *name, *linkage_name, *file;
	u32 line, discriminator, function_line;
	u32 caller; /* 1 + the index of the next outer node, or 0 */
};

struct line_entry {
	u64 address;
	u64 node; /* 1 + the index of the innermost node, or 0 for an empty chain */
};

/* Zeroed, it is empty. Once parsed it is immutable. */
struct line_index {
	VEC(struct line_node) nodes;
	VEC(struct line_entry) entries; /* by address */
};

/*
 * The strings of @index point into @bytes. Returns -ENOEXEC if @bytes are malformed, or -EPROTO
 * for a later version, and then leaves @index empty.
 */
int line_index__parse(struct line_index *index, struct cursor bytes);
/* As debuginfo__inline_chain(), but sets no @function. Returns false if @address is not listed. */
bool line_index__find(const struct line_index *index, u64 address, struct inline_chain *chain);
void line_index__exit(struct line_index *index);

/* Zeroed, it is empty. One thread at a time may use it. */
struct line_index_builder {
	struct hash nodes; /* each struct line_node, as a key */
	VEC(struct line_entry) entries;
};

/* The strings of @chain must outlive @builder. An address may be added more than once. */
void line_index_builder__add(struct line_index_builder *builder, u64 address,
			     const struct inline_chain *chain);
/* Appends the index to @out. */
void line_index_builder__write(struct line_index_builder *builder, struct buf *out);
void line_index_builder__exit(struct line_index_builder *builder);

#endif
