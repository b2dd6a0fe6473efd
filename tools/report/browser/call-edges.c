// SPDX-License-Identifier: GPL-2.0-only
/* A function between its callers and its callees. Enter walks to one of them. */
#include "util/profile/call-edges.h"

#include "tools/report/browser/views.h"

struct butterfly {
	struct list_view view;
	struct call_edges call_edges;
	struct call_edge center;
	u64 total;
};

/* The callers stand above the function with the hottest nearest to it, the callees below. */
static const struct call_edge *get_call_edge(const struct butterfly *butterfly, size_t index)
{
	size_t center = butterfly->call_edges.callers.nr;

	if (index == center)
		return &butterfly->center;
	return index < center ? &butterfly->call_edges.callers.at[center - 1 - index] :
				&butterfly->call_edges.callees.at[index - center - 1];
}

static double format_call_edge(struct list_view *view, size_t index, struct buf *out)
{
	const struct butterfly *butterfly = container_of(view, struct butterfly, view);
	const struct call_edge *call_edge = get_call_edge(butterfly, index);

	format_percent(out, call_edge->cost.period, butterfly->total, 8, false);
	if (call_edge == &butterfly->center) {
		format_percent(out, butterfly->call_edges.self.period, butterfly->total, 9, false);
		buf__add_text(out, "  ");
	} else {
		buf__printf(out, "%17s  ",
			    index < butterfly->call_edges.callers.nr ? "caller" : "callee");
	}
	cell__format(call_edge->label, true, out);
	return percent_of(call_edge->cost.period, butterfly->total);
}

void browse_call_edges(struct screen *screen, struct report *report, const struct hist *hist,
		       const struct cell *label)
{
	struct butterfly butterfly = {
		.view = { .title = "Callers and callees, in all threads",
			  .columns = "Children     Self  Symbol",
			  .footer = "Enter go to   a annotate   q back",
			  .format = format_call_edge },
		.total = columns__get_total(&report->columns, hist->events.at),
	};
	int key = 0;

	while (!key_leaves(key)) {
		if (label != butterfly.center.label) {
			call_edges__exit(&butterfly.call_edges);
			call_edges__find(&butterfly.call_edges, &report->hists, hist->events.at,
					 label);
			butterfly.center = (struct call_edge){ label, butterfly.call_edges.total };
			butterfly.view.cursor = butterfly.call_edges.callers.nr;
			butterfly.view.nr =
				butterfly.view.cursor + 1 + butterfly.call_edges.callees.nr;
		}
		key = screen__browse(screen, &butterfly.view);
		if (key == KEY_IS_ENTER)
			label = get_call_edge(&butterfly, butterfly.view.cursor)->label;
		if (key == 'a')
			browse_annotation(
				screen, report, hist,
				display_frames__find_by_label(
					&report->hists.display_frames,
					get_call_edge(&butterfly, butterfly.view.cursor)->label),
				NULL);
	}
	call_edges__exit(&butterfly.call_edges);
}
