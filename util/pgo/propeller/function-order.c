// SPDX-License-Identifier: GPL-2.0-only
/*
 * Call-chain clustering (Ottoni and Maher, "Optimizing Function Placement for Large-Scale
 * Data-Center Applications"). Each function starts as a cluster. From the densest function down,
 * its cluster is appended to that of its most frequent caller. The clusters are then sorted by
 * density, which is the bytes that were executed for each byte of code.
 */
#include "util/pgo/propeller/block-layout.h"

#define MAX_CLUSTER_SIZE (2 * MiB) /* a huge page */
/* Cold code must not dilute hot code: how many times less dense a merge may leave a cluster. */
#define MAX_DILUTION 8
#define NO_FUNCTION  UINT32_MAX

/* A function, and the cluster that it is the first of. */
struct cluster {
	struct function_weight weight;
	u32 leader; /* an earlier function of its cluster, or itself if it is the first */
	u32 next, last;
	const struct block_edge *main_call;
};

struct ranked_function {
	double density;
	u32 index;
};

static double get_density(struct function_weight weight)
{
	return (double)weight.executed_bytes / max(weight.size, 1);
}

static int compare_densities(const void *left, const void *right)
{
	const struct ranked_function *a = left, *b = right;

	return compare(b->density, a->density) ?: compare(a->index, b->index);
}

static void rank_by_density(const struct cluster *clusters, u32 nr, struct ranked_function *ranking)
{
	for (u32 i = 0; i < nr; i++)
		ranking[i] = (struct ranked_function){ get_density(clusters[i].weight), i };
	qsort(ranking, nr, sizeof(*ranking), compare_densities);
}

static u32 find_first_function(struct cluster *clusters, u32 index)
{
	while (clusters[index].leader != index)
		index = clusters[index].leader = clusters[clusters[index].leader].leader;
	return index;
}

static void append_to_caller(struct cluster *clusters, u32 index)
{
	struct cluster *callee = &clusters[index];
	struct cluster *caller = &clusters[find_first_function(clusters, callee->main_call->from)];
	struct function_weight sum = { caller->weight.size + callee->weight.size,
				       caller->weight.executed_bytes +
					       callee->weight.executed_bytes };

	if (caller == callee || sum.size > MAX_CLUSTER_SIZE ||
	    get_density(sum) * MAX_DILUTION < get_density(caller->weight))
		return;
	clusters[caller->last].next = index;
	caller->last = callee->last;
	caller->weight = sum;
	callee->leader = caller->leader;
}

void function_order__compute(const struct function_weight *functions, u32 nr,
			     const struct block_edges *calls, u32 *order)
{
	struct ranked_function *ranking = mem__zalloc(nr, sizeof(*ranking));
	struct cluster *clusters = mem__zalloc(nr, sizeof(*clusters));

	for (u32 i = 0; i < nr; i++)
		clusters[i] = (struct cluster){ functions[i], i, NO_FUNCTION, i };
	vec__for_each(call, calls) {
		struct cluster *callee = &clusters[call->to];

		if (!callee->main_call || call->count > callee->main_call->count)
			callee->main_call = call;
	}
	rank_by_density(clusters, nr, ranking);
	for (u32 i = 0; i < nr; i++)
		if (clusters[ranking[i].index].main_call)
			append_to_caller(clusters, ranking[i].index);
	rank_by_density(clusters, nr, ranking);
	for (u32 i = 0; i < nr; i++) {
		u32 first = ranking[i].index;

		for (u32 at = first; clusters[first].leader == first && at != NO_FUNCTION;
		     at = clusters[at].next)
			*order++ = at;
	}
	free(clusters);
	free(ranking);
}
