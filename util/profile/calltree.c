// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/calltree.h"

void calltree__start(struct calltree *tree, const struct hists *hists)
{
	tree->display_frames = &hists->display_frames;
	tree->callers_first = hists->opts.callers_first;
	arena__reset(&tree->arena);
	vec__extend(&tree->child_of_label, shared_hash__get_id_limit(&hists->cells.table));
}

struct call_node *calltree__add_root(struct calltree *tree, const struct hist_row *row)
{
	struct call_node *root = arena__new(&tree->arena, struct call_node);

	root->nr_chains = row->nr_chains;
	root->chains =
		arena__copy(&tree->arena, row->chains, row->nr_chains * sizeof(struct chain));
	root->total = row->costs->children;
	return root;
}

void calltree__exit(struct calltree *tree)
{
	arena__exit(&tree->arena);
	vec__exit(&tree->child_of_label);
	vec__exit(&tree->child_of_chain);
	vec__exit(&tree->children);
	vec__exit(&tree->moved);
}

/* NULL if the chain has ended. */
static inline const struct cell *label_at(const struct calltree *tree, const struct chain *chain,
					  u32 depth)
{
	u32 at = tree->callers_first ? chain->start - depth : chain->start + depth;

	return at < chain->path->nr ?
		       display_frames__at(tree->display_frames, chain->path->display_frames[at])
			       ->label :
		       NULL;
}

/* Makes a child for each label that comes next, and one with no label for chains that end. */
static void count_children(struct calltree *tree, const struct call_node *node)
{
	tree->children.nr = tree->child_of_chain.nr = 0;
	vec__push(&tree->children, (struct call_node){});
	vec__reserve(&tree->child_of_chain, node->nr_chains);
	for (size_t i = 0; i < node->nr_chains; i++) {
		const struct cell *label = label_at(tree, &node->chains[i], node->depth);
		u32 *known = label ? &tree->child_of_label.at[hash__id(label)] : &(u32){ 0 };

		if (label && !*known) {
			*known = tree->children.nr;
			vec__push(&tree->children,
				  (struct call_node){ .label = label, .depth = node->depth + 1 });
		}
		tree->child_of_chain.at[i] = *known;
		tree->children.at[*known].nr_chains++;
		cost__add(&tree->children.at[*known].total, node->chains[i].path->cost);
	}
}

static void partition_chains(struct calltree *tree, struct call_node *node)
{
	struct chain *next = node->chains;

	tree->moved.nr = 0;
	vec__reserve(&tree->moved, node->nr_chains);
	memcpy(tree->moved.at, node->chains, node->nr_chains * sizeof(*next));
	vec__for_each(child, &tree->children) {
		child->chains = next;
		next += child->nr_chains;
		child->nr_chains = 0;
		if (child->label)
			tree->child_of_label.at[hash__id(child->label)] = 0;
	}
	for (size_t i = 0; i < node->nr_chains; i++) {
		struct call_node *child = &tree->children.at[tree->child_of_chain.at[i]];

		child->chains[child->nr_chains++] = tree->moved.at[i];
	}
}

static int by_cost(const void *left, const void *right)
{
	const struct call_node *a = left, *b = right;

	return compare(b->total.period, a->total.period) ?: cell__compare(a->label, b->label);
}

/* Returns the number of levels, from @depth on and up to @limit, in which @a and @b are equal. */
static u32 count_equal_levels(const struct calltree *tree, const struct chain *a,
			      const struct chain *b, u32 depth, u32 limit)
{
	const u32 *first = a->path->display_frames + a->start;
	const u32 *second = b->path->display_frames + b->start;
	ptrdiff_t direction = tree->callers_first ? -1 : 1, lowest;
	u32 nr = 0;

	limit = min(limit, (tree->callers_first ? b->start + 1 : b->path->nr - b->start) - depth);
	if (!limit)
		return 0;
	lowest = tree->callers_first ? -(ptrdiff_t)(depth + limit - 1) : depth;
	if (!memcmp(first + lowest, second + lowest, limit * sizeof(*first)))
		return limit;
	while (first[direction * (depth + nr)] == second[direction * (depth + nr)])
		nr++;
	return nr;
}

/* Deep stacks share long runs of frames. One comparison of a run replaces a partition per level. */
static u32 count_common_levels(const struct calltree *tree, const struct call_node *node)
{
	u32 nr = UINT32_MAX;

	for (size_t i = 0; nr && i < node->nr_chains; i++)
		nr = count_equal_levels(tree, node->chains, &node->chains[i], node->depth, nr);
	return nr;
}

/* @node is not a root, so its total is the sum of its chains. */
static void add_only_child(struct calltree *tree, struct call_node *node)
{
	node->nr_children = 1;
	node->children = arena__alloc(&tree->arena, sizeof(*node));
	*node->children = (struct call_node){ .label = label_at(tree, node->chains, node->depth),
					      .total = node->total,
					      .depth = node->depth + 1,
					      .nr_common = node->nr_common - 1,
					      .chains = node->chains,
					      .nr_chains = node->nr_chains };
}

void calltree__expand(struct calltree *tree, struct call_node *node)
{
	if (node->is_expanded || !node->nr_chains)
		return;
	node->is_expanded = true;
	if (node->depth && !node->nr_common)
		node->nr_common = count_common_levels(tree, node);
	if (node->nr_common) {
		add_only_child(tree, node);
		return;
	}
	count_children(tree, node);
	partition_chains(tree, node);
	node->self = tree->children.at[0].total;
	node->nr_children = tree->children.nr - 1;
	node->children =
		arena__copy(&tree->arena, tree->children.at + 1, node->nr_children * sizeof(*node));
	qsort(node->children, node->nr_children, sizeof(*node), by_cost);
}

struct call_node *calltree__only_child(struct calltree *tree, struct call_node *node)
{
	calltree__expand(tree, node);
	return node->nr_children == 1 && !node->self.samples ? node->children : NULL;
}
