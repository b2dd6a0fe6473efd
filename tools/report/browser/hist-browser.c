// SPDX-License-Identifier: GPL-2.0-only
#include "tools/report/browser/hist-browser.h"

#define INDENT 2

void hist_browser__init(struct hist_browser *hist_browser, struct report *report)
{
	*hist_browser =
		(struct hist_browser){ .report = report, .roots = HASH_OF(struct call_node *) };
	calltree__start(&hist_browser->tree, &report->hists);
}

void hist_browser__exit(struct hist_browser *hist_browser)
{
	vec__exit(&hist_browser->zooms);
	buf__exit(&hist_browser->search);
	vec__exit(&hist_browser->lines);
	calltree__exit(&hist_browser->tree);
	hash__exit(&hist_browser->roots);
	hash__exit(&hist_browser->zoom_texts);
}

void hist_browser__toggle_zoom(struct hist_browser *hist_browser, int key, const struct cell *cell)
{
	struct zoom added = { key, *cell };

	vec__for_each(zoom, &hist_browser->zooms) {
		if (zoom->key != key)
			continue;
		memmove(zoom, zoom + 1,
			(hist_browser->zooms.at + --hist_browser->zooms.nr - zoom) * sizeof(*zoom));
		return;
	}
	if (cell->text)
		added.cell.text = hash__intern_text(&hist_browser->zoom_texts, cell->text,
						    strlen(cell->text));
	vec__push(&hist_browser->zooms, added);
}

static u64 get_total(const struct hist_browser *hist_browser)
{
	return columns__get_total(&hist_browser->report->columns, hist_browser->hist->events.at);
}

static bool matches_search(struct hist_browser *hist_browser, const struct hist_row *row)
{
	const struct sort_keys *keys = &hist_browser->report->columns.keys;
	int symbol = sort_keys__find(keys, "sym");

	for (int i = 0; i < (int)keys->nr; i++)
		if ((symbol < 0 || i == symbol) && row->cells[i]->text &&
		    strstr(row->cells[i]->text, buf__text(&hist_browser->search)))
			return true;
	return false;
}

static bool shows_row(struct hist_browser *hist_browser, const struct hist_row *row)
{
	vec__for_each(zoom, &hist_browser->zooms)
		if (cell__compare(row->cells[zoom->key], &zoom->cell))
			return false;
	return !hist_browser->search.size || matches_search(hist_browser, row);
}

/* The threshold is of the whole recording, which would leave a small row nothing to open. */
static u32 nr_branches(struct hist_browser *hist_browser, const struct hist_row *row,
		       struct call_node *node)
{
	calltree__expand(&hist_browser->tree, node);
	return graph_opts__nr_shown(&hist_browser->report->opts.graph, node,
				    row->costs->children.period);
}

static struct call_node *get_root(struct hist_browser *hist_browser, const struct hist_row *row,
				  bool create)
{
	struct call_node **root =
		create ? hash__intern(&hist_browser->roots, &row, sizeof(row), NULL) :
			 hash__find(&hist_browser->roots, &row, sizeof(row));

	if (create && !*root)
		*root = calltree__add_root(&hist_browser->tree, row);
	return root ? *root : NULL;
}

/* As in a printed graph, the functions that always follow one another stand in a column. */
static struct call_node *end_of_run(struct hist_browser *hist_browser, struct call_node *node)
{
	for (struct call_node *next; (next = calltree__only_child(&hist_browser->tree, node));)
		node = next;
	return node;
}

struct pending {
	VEC(struct browser_row) lines; /* a stack: the next line is last */
};

static void push_branches(struct hist_browser *hist_browser, struct pending *pending,
			  const struct hist_row *row, struct call_node *node, u32 depth)
{
	u64 total = graph_opts__get_total(&hist_browser->report->opts.graph, node,
					  get_total(hist_browser));

	for (u32 i = nr_branches(hist_browser, row, node); i--;)
		vec__push(&pending->lines, (struct browser_row){ row, &node->children[i],
								 .total = total, .depth = depth });
}

static void add_chains(struct hist_browser *hist_browser, const struct hist_row *row,
		       struct call_node *root)
{
	struct pending pending = {};

	push_branches(hist_browser, &pending, row, root, 1);
	while (pending.lines.nr) {
		struct browser_row line = pending.lines.at[--pending.lines.nr];
		struct call_node *first = line.node, *last = end_of_run(hist_browser, first);

		line.fold = first != last || nr_branches(hist_browser, row, last) ? first : NULL;
		vec__push(&hist_browser->lines, line);
		if (!first->is_open)
			continue;
		for (struct call_node *node = first; node != last; node = node->children)
			vec__push(&hist_browser->lines,
				  (struct browser_row){ row, node->children,
							.depth = line.depth + 1 });
		push_branches(hist_browser, &pending, row, last, line.depth + 1);
	}
	vec__exit(&pending.lines);
}

void hist_browser__update(struct hist_browser *hist_browser)
{
	hist_browser->lines.nr = 0;
	vec__for_each(row, &hist_browser->hist->rows) {
		struct call_node *root = get_root(hist_browser, *row, false);

		if (!shows_row(hist_browser, *row))
			continue;
		vec__push(&hist_browser->lines, (struct browser_row){ .row = *row });
		if (root && root->is_open)
			add_chains(hist_browser, *row, root);
	}
}

bool hist_browser__are_same_rows(const struct hist_browser *hist_browser, const struct hist_row *a,
				 const struct hist_row *b)
{
	if (!a || !b)
		return false;
	for (size_t i = 0; i < hist_browser->report->columns.keys.nr; i++)
		if (a->cells[i] != b->cells[i] && cell__compare(a->cells[i], b->cells[i]))
			return false;
	return true;
}

static void inherit_nodes(struct hist_browser *hist_browser, struct call_node *node,
			  const struct call_node *old)
{
	node->is_open = old->is_open;
	for (const struct call_node *old_child = old->children;
	     old_child && old_child < old->children + old->nr_children; old_child++) {
		if (!old_child->is_open && !old_child->is_expanded)
			continue;
		calltree__expand(&hist_browser->tree, node);
		for (u32 i = 0; i < node->nr_children; i++)
			if (!cell__compare(node->children[i].label, old_child->label))
				inherit_nodes(hist_browser, &node->children[i], old_child);
	}
}

void hist_browser__inherit(struct hist_browser *hist_browser, struct hist_browser *old)
{
	buf__add(&hist_browser->search, old->search.data, old->search.size);
	vec__for_each(zoom, &old->zooms)
		hist_browser__toggle_zoom(hist_browser, zoom->key, &zoom->cell);
	vec__for_each(old_row, &old->hist->rows) {
		const struct call_node *old_root = get_root(old, *old_row, false);

		if (!old_root || !old_root->is_open)
			continue;
		vec__for_each(row, &hist_browser->hist->rows)
			if (hist_browser__are_same_rows(hist_browser, *row, *old_row))
				inherit_nodes(hist_browser, get_root(hist_browser, *row, true),
					      old_root);
	}
}

bool hist_browser__is_open(struct hist_browser *hist_browser, const struct browser_row *line)
{
	const struct call_node *fold =
		line->node ? line->fold : get_root(hist_browser, line->row, false);

	return fold && fold->is_open;
}

/* Opening all is limited to what a printed graph shows: the whole tree can be very large. */
static void set_all_open(struct hist_browser *hist_browser, struct call_node *top, bool open)
{
	const struct graph_opts *graph = &hist_browser->report->opts.graph;
	VEC(struct call_node *) left __cleanup(vec__cleanup) = {};

	vec__push(&left, top);
	while (left.nr) {
		struct call_node *node = left.at[--left.nr];

		node->is_open = open;
		if (open)
			calltree__expand(&hist_browser->tree, node);
		for (u32 i = 0; i < node->nr_children; i++)
			if (!open || graph_opts__shows(graph, node->children[i].total.period,
						       get_total(hist_browser)))
				vec__push(&left, &node->children[i]);
	}
}

void hist_browser__set_open(struct hist_browser *hist_browser, const struct browser_row *line,
			    bool open, bool all)
{
	struct call_node *fold = line->node ? line->fold : get_root(hist_browser, line->row, open);

	if (fold && all)
		set_all_open(hist_browser, fold, open);
	else if (fold)
		fold->is_open = open;
}

double hist_browser__format(struct hist_browser *hist_browser, const struct browser_row *line,
			    struct buf *out)
{
	bool can_fold = line->node ? !!line->fold : !!line->row->nr_chains;
	struct cost cost = line->node ? line->node->total : line->row->costs->children;

	buf__repeat(out, ' ', (long)INDENT * line->depth);
	buf__add_text(out, !can_fold				     ? "  " :
			   hist_browser__is_open(hist_browser, line) ? "- " :
								       "+ ");
	if (line->total) {
		graph_opts__format_value(&hist_browser->report->opts.graph, cost, line->total, out);
		buf__add_char(out, ' ');
	}
	if (line->node)
		cell__format(line->node->label, true, out);
	else
		columns__format_row(&hist_browser->report->columns, hist_browser->hist, line->row,
				    out);
	return line->node ? 0 : percent_of(cost.period, get_total(hist_browser));
}

const struct cell *hist_browser__label(const struct hist_browser *hist_browser,
				       const struct browser_row *line)
{
	int key = sort_keys__find(&hist_browser->report->columns.keys,
				  hist_browser->report->opts.graph.key);

	return line->node ? line->node->label : key >= 0 ? line->row->cells[key] : NULL;
}
