// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/call-edges.h"

/* By cell id, for callers and for callees. */
struct counter {
	struct call_edge call_edge;
	const struct hist_path *last_path;
};

static void count(struct counter *counters, const struct cell *label, const struct hist_path *path)
{
	struct counter *counter = &counters[hash__id(label)];

	if (counter->last_path != path)
		cost__add(&counter->call_edge.cost, path->cost);
	counter->last_path = path;
	counter->call_edge.label = label;
}

static int by_cost(const void *left, const void *right)
{
	const struct call_edge *a = left, *b = right;

	return compare(b->cost.period, a->cost.period) ?: cell__compare(a->label, b->label);
}

static void add_path(struct call_edges *call_edges, const struct display_frames *display_frames,
		     const struct hist_path *path, const struct cell *label,
		     struct counter *callers, struct counter *callees)
{
	bool passes = false;

	for (u32 i = 0; i < path->nr; i++) {
		if (display_frames__at(display_frames, path->display_frames[i])->label != label)
			continue;
		passes = true;
		if (i)
			count(callees,
			      display_frames__at(display_frames, path->display_frames[i - 1])
				      ->label,
			      path);

		if (i + 1 < path->nr)
			count(callers,
			      display_frames__at(display_frames, path->display_frames[i + 1])
				      ->label,
			      path);
	}
	if (display_frames__at(display_frames, path__self(path))->label == label)
		cost__add(&call_edges->self, path->cost);
	if (passes)
		cost__add(&call_edges->total, path->cost);
}

void call_edges__find(struct call_edges *call_edges, const struct hists *hists,
		      const struct hist_event *event, const struct cell *label)
{
	size_t nr_cells = shared_hash__get_id_limit(&hists->cells.table);
	struct counter *callers = mem__zalloc(2 * nr_cells, sizeof(*callers));
	struct counter *callees = callers + nr_cells;
	const struct hist_path *path;

	*call_edges = (struct call_edges){};
	for (size_t part = 0; part < NR_PATH_PARTS; part++)
		hash__for_each(path, &hists->paths[part])

			if (path->event == event)
				add_path(call_edges, &hists->display_frames, path, label, callers,
					 callees);
	for (size_t i = 0; i < nr_cells; i++) {
		if (callers[i].last_path)
			vec__push(&call_edges->callers, callers[i].call_edge);
		if (callees[i].last_path)
			vec__push(&call_edges->callees, callees[i].call_edge);
	}
	vec__sort(&call_edges->callers, by_cost);
	vec__sort(&call_edges->callees, by_cost);
	free(callers);
}

void call_edges__exit(struct call_edges *call_edges)
{
	vec__exit(&call_edges->callers);
	vec__exit(&call_edges->callees);
}
