// SPDX-License-Identifier: GPL-2.0-only
/* What is done to a profile once it has its counts. */
#include "util/base/text.h"
#include "util/pgo/build.h"

static struct pgo_node *get_caller_node(struct pgo_profile *profile, struct path *path)
{
	if (!path->priv)
		path->priv = pgo_profile__context(profile, path->parent, path->call.name);
	return path->priv;
}

struct pgo_node *pgo_profile__context(struct pgo_profile *profile, struct path *callers,
				      const struct name *leaf)
{
	if (!callers)
		return pgo_profile__node(profile, NULL, 0, leaf);
	return pgo_profile__node(profile, get_caller_node(profile, callers), callers->call.at,
				 leaf);
}

static void raise_to_calls(struct pgo_node *node)
{
	u32 cursor = 0;

	vec__for_each(line, &node->lines) {
		struct pgo_entries calls = pgo_node__calls_at(node, line, &cursor);
		u64 sum = 0;

		vec__for_each(call, &calls)
			sum += call->count;
		line->count = max(line->count, sum);
	}
}

static void sum_total(struct pgo_node *node, bool with_children)
{
	node->total = 0;
	vec__for_each(line, &node->lines)
		node->total += line->count;
	for (u32 i = 0; with_children && i < node->children.nr; i++)
		node->total += node->children.at[i].node->total;
}

/* The two steps come in either order, as they do in llvm-profgen. */
void pgo_profile__finalize_counts(struct pgo_profile *profile, bool update_totals)
{
	struct pgo_nodes nodes __cleanup(vec__cleanup) = {};

	pgo_profile__list_all(profile, &nodes);
	for (size_t i = nodes.nr; i--;) {
		struct pgo_node *node = pgo_nodes__stream(&nodes, i, -1);

		if (update_totals && profile->has_contexts)
			sum_total(node, false);
		if (profile->has_contexts || !node->parent)
			raise_to_calls(node);
		if (update_totals && !profile->has_contexts)
			sum_total(node, true);
	}
}

static void clear_samples(struct pgo_node *node)
{
	*node = (struct pgo_node){ node->name, node->parent, node->location,
				   .children = node->children };
}

/* Finds or adds, in @profile, the innermost @depth frames of any profile's @context. */
static struct pgo_node *copy_context(struct pgo_profile *profile, const struct pgo_node *context,
				     u32 depth)
{
	struct pgo_node *parent = NULL;

	if (depth > 1 && context->parent)
		parent = copy_context(profile, context->parent, depth - 1);
	return pgo_profile__node(profile, parent, context->location, context->name);
}

static void add_merged_contexts(struct pgo_profile *profile, const struct pgo_profile *merged,
				u64 min_total)
{
	struct pgo_nodes nodes __cleanup(vec__cleanup) = {};

	pgo_profile__list_all(merged, &nodes);
	vec__for_each(node, &nodes) {
		struct pgo_node *target = copy_context(profile, *node, ~0U);

		if ((*node)->has_samples && ((*node)->total >= min_total || target->has_samples))
			pgo_profile__add_samples(profile, target, *node);
	}
}

void pgo_profile__trim_cold_contexts(struct pgo_profile *profile, const struct pgo_opts *opts,
				     u64 threshold)
{
	bool merges = profile->has_contexts &&
		      (opts->merge_cold ? opts->merge_cold > 0 : !profile->is_preinlined);
	bool spares_callees = !profile->has_contexts || (profile->is_preinlined && !merges);
	struct pgo_profile merged __cleanup(pgo_profile__exit) = PGO_PROFILE_INIT;
	struct pgo_nodes nodes __cleanup(vec__cleanup) = {};

	if (merges || opts->trim_cold)
		pgo_profile__list_all(profile, &nodes);
	vec__for_each(at, &nodes) {
		struct pgo_node *node = *at;

		if (!node->has_samples || node->total >= threshold ||
		    (spares_callees && node->parent))
			continue;
		if (merges)
			pgo_profile__add_samples(
				&merged, copy_context(&merged, node, opts->cold_depth), node);
		if (profile->has_contexts)
			clear_samples(node);
		else
			pgo_profile__detach(profile, node);
	}
	add_merged_contexts(profile, &merged, opts->trim_cold ? threshold : 0);
}

/* Adds a copy of @tree under @parent. Where two meet, the first one's attributes stay. */
static void add_tree(struct pgo_profile *profile, struct pgo_node *parent,
		     const struct pgo_node *tree)
{
	struct pgo_node *copy = pgo_profile__node(profile, parent, tree->location, tree->name);

	if (!copy->has_samples)
		copy->attributes = tree->attributes;
	pgo_profile__add_samples(profile, copy, tree);
	vec__for_each(child, &tree->children)
		if (child->node->has_samples)
			add_tree(profile, copy, child->node);
}

/* A context whose caller has no samples cannot lie inside it, and joins its own base instead. */
static void nest_below(const struct pgo_profile *profile, struct pgo_node *parent,
		       struct pgo_profile *nested, bool copy_to_bases)
{
	bool can_hold = parent && parent->has_samples;
	struct pgo_nodes children __cleanup(vec__cleanup) = {};

	pgo_profile__list_children(profile, parent, &children);
	vec__for_each(at, &children) {
		struct pgo_node *child = *at;

		nest_below(profile, child, nested, copy_to_bases);
		if (!child->has_samples)
			continue;
		if (!can_hold || copy_to_bases)
			add_tree(nested, NULL, child);
		if (!can_hold)
			continue;
		child->attributes |= copy_to_bases ? PGO_COPIED_TO_BASE : 0;
		parent->total += child->total;
		pgo_node__remove_call(child);
	}
}

void pgo_profile__nest(struct pgo_profile *profile, bool copy_to_bases)
{
	struct pgo_profile contexts __cleanup(pgo_profile__exit) = *profile;

	profile->bases = PGO_PROFILE_INIT.bases;
	profile->arena = (struct arena){};
	profile->merged_arenas = (typeof(profile->merged_arenas)){};
	profile->has_contexts = false;
	profile->is_nested = true;
	nest_below(&contexts, NULL, profile, copy_to_bases);
}

void pgo_profile__drop_ambiguous(struct pgo_profile *profile)
{
	struct pgo_nodes nodes __cleanup(vec__cleanup) = {};

	pgo_profile__list_all(profile, &nodes);
	vec__for_each(node, &nodes) {
		if (!text__starts_with((*node)->name->text, "__cxx_global_var_init") &&
		    !text__starts_with((*node)->name->text, "__tls_init"))
			continue;
		if (profile->has_contexts)
			clear_samples(*node);
		else
			pgo_profile__detach(profile, *node);
	}
}

struct pgo_summary pgo_summary__override(struct pgo_summary summary, const struct pgo_opts *opts)
{
	if (opts->hot_count >= 0)
		summary.hot = opts->hot_count;
	if (opts->cold_count >= 0)
		summary.cold = opts->cold_count;
	return summary;
}
