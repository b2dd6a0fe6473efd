// SPDX-License-Identifier: GPL-2.0-only
/*
 * A context is of use to the compiler only if it inlines along it. The pre-inliner makes that
 * choice for the whole program, with the sizes that the code really had. It takes the functions
 * from callers to callees. By a function's turn its callers have claimed the contexts that they
 * inline; all others merge into its base profile, bringing their callees along, and it then spends
 * its own budget of growth on its hottest calls.
 */
#include "util/pgo/build.h"

/* At the hottest calls, the limit on a callee's size is this many times the hot threshold. */
#define HOTTEST_FACTOR 100

struct candidate {
	struct pgo_node *node;
	u64 count, size;
};

struct inliner {
	struct pgo_profile *profile;
	const struct pgo_opts *opts;
	struct program *program;
	const struct function_set *functions;
	const struct probes *probes;

	struct task size_task; /* fills @sizes, and has @program to itself */
	struct pgo_summary summary;
	struct sizes sizes;
	VEC(struct candidate) heap; /* the best first */
};

static void merge_samples(struct pgo_profile *profile, struct pgo_node *into, struct pgo_node *node)
{
	if (!node->has_samples)
		return;
	if (!into->has_samples) {
		into->attributes = node->attributes;
		node->moved_to = into;
	}
	pgo_profile__add_samples(profile, into, node);
	node->has_samples = false;
}

/* Puts the detached @node, with all below it, under @parent, or at the top if that is NULL. */
static void graft(struct pgo_profile *profile, struct pgo_node *parent, struct pgo_node *node)
{
	struct pgo_node *existing = pgo_profile__find(profile, parent, node->location, node->name);

	if (!existing) {
		pgo_profile__attach(profile, parent, node->location, node);
		return;
	}
	merge_samples(profile, existing, node);
	vec__for_each(child, &node->children)
		graft(profile, existing, child->node);
}

/* Follows the calls that lead from @context's base down to it once more, from @start. */
static struct pgo_node *repeat_calls(const struct pgo_profile *profile, struct pgo_node *start,
				     const struct pgo_node *context)
{
	if (!context->parent)
		return context->name == start->name ? start : NULL;
	start = repeat_calls(profile, start, context->parent);
	return start ? pgo_profile__find(profile, start, context->location, context->name) : NULL;
}

/*
 * Contexts fold recursion, but the head count of the call that closes a second round is still put
 * below it, in a stub with no lines. llvm-profgen loses that stub when the first round merges into
 * the base. We drop it too, for the same output.
 */
static void drop_recursion_stub(struct pgo_profile *profile, struct pgo_node *node)
{
	struct pgo_node *stub = repeat_calls(profile, node, node);

	if (!stub || stub->lines.nr || stub->children.nr)
		return;
	stub->has_samples = false;
	pgo_profile__detach(profile, stub);
}

static void promote(struct pgo_profile *profile, struct pgo_node *node)
{
	while (node->moved_to)
		node = node->moved_to;
	if (!node->has_samples || !node->parent || (node->attributes & PGO_SHOULD_BE_INLINED))
		return;
	drop_recursion_stub(profile, node);
	pgo_profile__detach(profile, node);
	graft(profile, NULL, node);
}

static u64 get_size(const struct inliner *inliner, const struct pgo_node *node)
{
	return inliner->opts->context_cost ? sizes__find(&inliner->sizes, node) : node->lines.nr;
}

/* What costs nothing comes first, then what is hot, then what is small. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
	return (compare(!a->size, !b->size)	    ?:
			compare(a->count, b->count) ?:
			compare(b->size, a->size)   ?:
			compare(a->node->name->guid, b->node->name->guid)) > 0;
}

static void sift_up(struct candidate *heap, size_t hole, struct candidate candidate)
{
	for (; hole && is_better(&candidate, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = candidate;
}

/* Equal ones leave in the order of libstdc++'s heap, as they do in llvm-profgen. */
static struct candidate pop_best(struct inliner *inliner)
{
	struct candidate *heap = inliner->heap.at, best = heap[0];
	size_t nr = --inliner->heap.nr, hole = 0;

	for (size_t child = 1; child < nr; child = 2 * hole + 1) {
		child += child + 1 < nr && !is_better(&heap[child], &heap[child + 1]);
		heap[hole] = heap[child];
		hole = child;
	}
	sift_up(heap, hole, heap[nr]);
	return best;
}

static void offer_callees(struct inliner *inliner, const struct pgo_node *caller)
{
	struct pgo_nodes callees __cleanup(vec__cleanup) = {};

	pgo_profile__list_children(inliner->profile, caller, &callees);
	vec__for_each(node, &callees) {
		if (!(*node)->has_samples)
			continue;
		vec__add(&inliner->heap);
		sift_up(inliner->heap.at, inliner->heap.nr - 1,
			(struct candidate){ *node, pgo_node__call_count(*node),
					    get_size(inliner, *node) });
	}
}

static bool is_worth_inlining(const struct inliner *inliner, const struct candidate *candidate)
{
	const struct pgo_summary *summary = &inliner->summary;
	const struct pgo_opts *opts = inliner->opts;
	bool was_inlined = candidate->node->attributes & PGO_WAS_INLINED;
	u64 limit = opts->cold_inline_size;
	double heat = 1;

	if (opts->replay_inlining)
		return was_inlined;
	if (candidate->count <= summary->cold)
		return candidate->size < limit;
	if (candidate->count < summary->hottest)
		heat = (double)(candidate->count - summary->cold) /
		       (double)(summary->hottest - summary->cold);
	limit += 1 + (u64)(opts->hot_inline_size * heat * HOTTEST_FACTOR);
	return candidate->size < limit * (was_inlined ? opts->reinline_factor : 1);
}

static void inline_into(struct inliner *inliner, const struct pgo_node *base)
{
	const struct pgo_opts *opts = inliner->opts;
	u64 size = get_size(inliner, base);
	u64 limit = max(min(size * opts->growth_limit, opts->max_size_limit), opts->min_size_limit);

	inliner->heap.nr = 0;
	offer_callees(inliner, base);
	while (inliner->heap.nr && size < limit) {
		struct candidate best = pop_best(inliner);

		if (!is_worth_inlining(inliner, &best))
			continue;
		best.node->attributes |= PGO_SHOULD_BE_INLINED;
		size += best.size;
		offer_callees(inliner, best.node);
	}
}

static void measure_sizes(struct task *task, unsigned int worker)
{
	struct inliner *inliner = container_of(task, struct inliner, size_task);

	sizes__measure(&inliner->sizes, inliner->program, inliner->functions, inliner->probes);
}

static void process_function(struct inliner *inliner, const struct name *name,
			     const struct pgo_nodes *contexts)
{
	const struct pgo_node *base;

	for (size_t i = 0; i < contexts->nr; i++)
		promote(inliner->profile, pgo_nodes__stream(contexts, i, 1));
	base = pgo_profile__find(inliner->profile, NULL, 0, name);
	if (base && base->has_samples)
		inline_into(inliner, base);
}

/* llvm-profgen promotes only the contexts that had samples at the start. */
static void drop_unsampled(void *functions, size_t index, unsigned int worker)
{
	pgo_nodes__drop_unsampled(&((struct pgo_functions *)functions)->at[index]);
}

struct pgo_summary pgo_profile__preinline(struct pgo_profile *profile, const struct pgo_opts *opts,
					  struct program *program,
					  const struct function_set *functions,
					  const struct probes *probes)
{
	struct pool *pool = profile->pool;
	struct inliner inliner = { profile, opts, program, functions, probes, { measure_sizes } };
	struct pgo_functions contexts __cleanup(pgo_functions__exit) = {};
	struct name_list order __cleanup(vec__cleanup) = {};

	if (opts->context_cost)
		pool__submit(pool, &inliner.size_task);
	pgo_profile__list_by_name(profile, &contexts);
	inliner.summary = pgo_summary__override(pgo_functions__summarize(&contexts, pool), opts);
	pgo_functions__order_top_down(&contexts, inliner.summary.cold, pool, &order);
	pool__for_each(pool, contexts.nr, drop_unsampled, &contexts);
	pool__wait(pool, &inliner.size_task);
	vec__for_each(name, &order)
		process_function(&inliner, *name, &contexts.at[(*name)->id]);
	profile->is_preinlined = true;
	vec__exit(&inliner.heap);
	pgo_profile__exit(&inliner.sizes.copies);
	return inliner.summary;
}
