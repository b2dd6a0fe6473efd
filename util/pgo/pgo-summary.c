// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/sort.h"
#include "util/pgo/write.h"

#define MILLION 1000000

DEFINE_VEC(count_list, u64);

static void add_counts(struct count_list *counts, const struct pgo_node *node)
{
	vec__for_each(line, &node->lines)
		vec__push(counts, line->count);
	vec__for_each(child, &node->children)
		if (!(child->node->attributes & PGO_COPIED_TO_BASE))
			add_counts(counts, child->node);
}

/* @counts are ascending. Lines with equal counts are on the same side of any cutoff. */
static void find_cutoffs(struct pgo_summary *summary, const struct count_list *counts)
{
	static const u32 millionths[PGO_NR_CUTOFFS] = {
		10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
		800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
	};
	u64 sum = 0, least = 0;
	size_t nr = 0;

	for (int i = 0; i < PGO_NR_CUTOFFS; i++) {
		u64 requested = summary->total / MILLION * millionths[i] +
				summary->total % MILLION * millionths[i] / MILLION;

		while (nr < counts->nr &&
		       (sum < requested || (nr && counts->at[counts->nr - 1 - nr] == least))) {
			least = counts->at[counts->nr - ++nr];
			sum += least;
		}
		summary->cutoffs[i] = (struct pgo_cutoff){ millionths[i], least, nr };
		if (millionths[i] == 100000)
			summary->hottest = least;
		if (millionths[i] == 990000)
			summary->hot = least;
	}
	summary->cold = least;
}

struct merge_job {
	const struct pgo_functions *functions;
	struct pgo_profile *merged; /* by worker */
};

static void merge_contexts(void *context, size_t index, unsigned int worker)
{
	const struct merge_job *job = context;
	const struct pgo_nodes *nodes = &job->functions->at[index];
	struct pgo_profile *merged = &job->merged[worker];
	struct pgo_node *base = NULL;

	for (size_t i = 0; i < nodes->nr; i++) {
		const struct pgo_node *node = pgo_nodes__stream(nodes, i, 1);

		if (!node->has_samples)
			continue;
		base = base ?: pgo_profile__node(merged, NULL, 0, node->name);
		pgo_profile__add_samples(
			merged, base,
			&(struct pgo_node){ .head = node->head, .lines = node->lines });
	}
}

struct pgo_summary pgo_functions__summarize(const struct pgo_functions *functions,
					    struct pool *pool)
{
	struct pgo_profile merged __cleanup(pgo_profile__exit) = PGO_PROFILE_INIT;
	unsigned int nr_workers = pool__nr_workers(pool);
	struct merge_job job = { functions, mem__zalloc(nr_workers, sizeof(*job.merged)) };

	for (unsigned int i = 0; i < nr_workers; i++)
		job.merged[i] = PGO_PROFILE_INIT;
	pool__for_each(pool, functions->nr, merge_contexts, &job);
	for (unsigned int i = 0; i < nr_workers; i++)
		pgo_profile__merge(&merged, &job.merged[i]);
	free(job.merged);
	return pgo_profile__summarize(&merged);
}

struct pgo_summary pgo_profile__summarize(const struct pgo_profile *profile)
{
	struct pgo_functions functions __cleanup(pgo_functions__exit) = {};
	struct count_list counts __cleanup(vec__cleanup) = {};
	struct pgo_nodes bases __cleanup(vec__cleanup) = {};
	struct pgo_summary summary = {};

	if (profile->has_contexts) {
		pgo_profile__list_by_name(profile, &functions);
		return pgo_functions__summarize(&functions, profile->pool);
	}
	pgo_profile__list_children(profile, NULL, &bases);
	vec__for_each(base, &bases) {
		summary.max_head = max(summary.max_head, (*base)->head);
		add_counts(&counts, *base);
	}
	sort__by_u64(counts.at, counts.nr, sizeof(u64), 0);
	vec__for_each(count, &counts)
		summary.total += *count;
	summary.max_count = counts.nr ? vec__last(&counts) : 0;
	summary.nr_counts = counts.nr;
	summary.nr_functions = bases.nr;
	find_cutoffs(&summary, &counts);
	return summary;
}

void pgo_profile__write_summary(const struct pgo_profile *profile,
				void (*add_number)(struct buf *out, u64 value, size_t size),
				struct buf *out)
{
	struct pgo_summary summary = pgo_profile__summarize(profile);
	const u64 header[] = { summary.total,	  summary.max_count,	summary.max_head,
			       summary.nr_counts, summary.nr_functions, PGO_NR_CUTOFFS };

	for (size_t i = 0; i < ARRAY_SIZE(header); i++)
		add_number(out, header[i], sizeof(u64));
	for (int i = 0; i < PGO_NR_CUTOFFS; i++) {
		add_number(out, summary.cutoffs[i].millionths, sizeof(u32));
		add_number(out, summary.cutoffs[i].min_count, sizeof(u64));
		add_number(out, summary.cutoffs[i].nr_counts, sizeof(u64));
	}
}
