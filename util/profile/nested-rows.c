// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/hist.h"

static int compare_by_keys(const void *left, const void *right, void *key_mask)
{
	const struct hist_row *const *a = left, *const *b = right;
	int order = 0;

	for (u32 rest = *(u32 *)key_mask; rest && !order; rest &= rest - 1)
		order = cell__compare((*a)->cells[__builtin_ctz(rest)],
				      (*b)->cells[__builtin_ctz(rest)]);
	return order;
}

static struct nested_row *add_parent(struct nested_rows *parents, const struct hist *hist,
				     struct hist_row **first_member, u32 key_mask)
{
	struct nested_row *nesting = arena__new(&parents->arena, struct nested_row);
	struct hist_row *row = arena__zalloc(&parents->arena, hist__get_row_size(hist));
	size_t sums_size = parents->hists->measure.size;

	nesting->members = first_member;
	for (u32 rest = key_mask; rest; rest &= rest - 1)
		nesting->cells[__builtin_ctz(rest)] = (*first_member)->cells[__builtin_ctz(rest)];
	row->cells = nesting->cells;
	row->frame = (*first_member)->frame;
	row->sums = sums_size ? arena__zalloc(&parents->arena, sums_size) : NULL;
	vec__push(&parents->rows, row);
	return nesting;
}

static void add_costs(struct hist_row *sum, const struct hist_row *row, size_t nr_events)
{
	for (size_t i = 0; i < nr_events; i++) {
		cost__add(&sum->costs[i].self, row->costs[i].self);
		cost__add(&sum->costs[i].children, row->costs[i].children);
		sum->costs[i].kernel_period += row->costs[i].kernel_period;
	}
}

void nested_rows__build(struct nested_rows *parents, const struct hists *hists,
			const struct hist *hist, struct hist_row **members, size_t nr_members,
			u32 key_mask)
{
	struct nested_row *nesting = NULL;

	parents->hists = hists;
	if (nr_members)
		qsort_r(members, nr_members, sizeof(*members), compare_by_keys, &key_mask);
	for (size_t i = 0; i < nr_members; i++) {
		if (!i || compare_by_keys(&members[i - 1], &members[i], &key_mask))
			nesting = add_parent(parents, hist, &members[i], key_mask);
		nesting->nr_members++;
		add_costs(vec__last(&parents->rows), members[i], hist->events.nr);
		if (members[i]->sums)
			hists->measure.merge(vec__last(&parents->rows)->sums, members[i]->sums);
	}
}

void nested_rows__exit(struct nested_rows *parents)
{
	vec__for_each(row, &parents->rows)
		if (parents->hists->measure.exit)
			parents->hists->measure.exit((*row)->sums);
	vec__exit(&parents->rows);
	arena__exit(&parents->arena);
}
