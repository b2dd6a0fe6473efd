/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The call tree of one row. Nothing is built ahead: a node owns a slice of the row's chains, and
 * expanding it sorts that slice by each chain's next display frame. So a report pays only for the
 * branches that pass its threshold, and the browser only for those that are opened.
 */
#ifndef PERFX_PROFILE_CALLTREE_H
#define PERFX_PROFILE_CALLTREE_H

#include "util/profile/hist.h"

struct call_node {
	const struct cell *label; /* NULL for the root */
	struct cost total;
	/* Once expanded. */
	struct cost self;	    /* of the chains that end here */
	struct call_node *children; /* the hottest first */
	u32 nr_children;
	bool is_expanded;
	bool is_open; /* for the caller */
	/* private */
	u32 depth;
	u32 nr_common; /* the levels from @depth on in which all its chains are known to be equal */
	struct chain *chains;
	size_t nr_chains;
};

/* Holds the trees of any number of rows. One thread at a time may use it. */
struct calltree {
	const struct display_frames *display_frames;
	bool callers_first;
	struct arena arena;
	VEC(u32) child_of_label; /* by cell id: the index in @children, or 0 */
	VEC(u32) child_of_chain;
	VEC(struct call_node) children;
	VEC(struct chain) moved;
};

/* Forgets all nodes. @tree is zeroed, or is reused. */
void calltree__start(struct calltree *tree, const struct hists *hists);
struct call_node *calltree__add_root(struct calltree *tree, const struct hist_row *row);
void calltree__expand(struct calltree *tree, struct call_node *node);
void calltree__exit(struct calltree *tree);

/* Expands @node, and returns its child if all its chains go on to that one, else NULL. */
struct call_node *calltree__only_child(struct calltree *tree, struct call_node *node);

#endif
