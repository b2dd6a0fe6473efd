// SPDX-License-Identifier: GPL-2.0-only
#include "lbr-record.h"

#define EDGE_BITS 21
static struct edge {
	u64 from, to, count;
} edges[1 << EDGE_BITS];
static size_t nr_edges;

static void count_edge(struct branch b)
{
	size_t i = (b.from * 31 + b.to) * 0x9e3779b97f4a7c15 >> (64 - EDGE_BITS);

	while (edges[i].count && (edges[i].from != b.from || edges[i].to != b.to))
		i = (i + 1) % (1 << EDGE_BITS);
	if (!edges[i].count && ++nr_edges > 1 << (EDGE_BITS - 1))
		errx(1, "too many distinct branches for --truth");
	edges[i] = (struct edge){ b.from, b.to, edges[i].count + 1 };
}

static int edge_order(const void *pa, const void *pb)
{
	const struct edge *a = pa, *b = pb;

	if (a->from != b->from)
		return a->from < b->from ? -1 : 1;
	return (a->to > b->to) - (a->to < b->to);
}

void write_truth(void)
{
	FILE *f = fopen(opt.truth, "w");

	if (!f)
		err(1, "%s", opt.truth);
	for (size_t i = 0, n = 0; n < nr_edges; i++)
		if (edges[i].count)
			edges[n++] = edges[i];
	qsort(edges, nr_edges, sizeof(edges[0]), edge_order);
	for (struct edge *e = edges; e < edges + nr_edges; e++)
		fprintf(f, "%lx %lx %lu\n", e->from, e->to, e->count);
	if (ferror(f) || fclose(f))
		err(1, "writing %s", opt.truth);
}

static struct branch ring[LBR_DEPTH];
u64 nr_branches;
static u64 period, sample_at;

void arm_counter(void)
{
	static u64 seed = 1;

	seed = seed * 6364136223846793005 + 1442695040888963407;
	period = opt.period - opt.jitter + (seed >> 33) % (2 * opt.jitter + 1);
	sample_at = nr_branches + period;
}

u64 branches_until_stop(void)
{
	return MIN(sample_at, opt.max) - nr_branches;
}

void branch_taken(struct branch b)
{
	ring[nr_branches++ % LBR_DEPTH] = b;
	if (opt.truth)
		count_edge(b);
	if (nr_branches == sample_at) {
		announce(b.to);
		write_sample(b.to, period, ring);
		arm_counter();
	}
}
