// SPDX-License-Identifier: GPL-2.0-only
#include "tools/report/call-graph.h"

#include "tools/report/columns.h"
#include "util/base/text.h"

#define MARGIN	    "            "
#define LEVEL_WIDTH 11

/* The words of -g, in the order of their enums. */
#define STYLES	"graph|fractal|flat|folded|none"
#define ORDERS	"caller|callee"
#define VALUES	"percent|period|count"
#define NAMINGS "function|address|srcline"

static bool parse_number(struct graph_opts *opts, const char *word, int nr_before)
{
	double number;

	if (!text__to_double(word, "", &number) || number < 0 || number > UINT32_MAX ||
	    nr_before > 1)
		return false;
	if (nr_before)
		opts->max_branches = (unsigned int)number;
	else
		opts->min_percent = number;
	return opts->has_threshold = true;
}

static bool parse_word(struct graph_opts *opts, const char *word)
{
	static const char *const keys[] = { "sym", "symoff", "srcline" };
	int index;

	if (text__to_choice(STYLES, word, &index))
		opts->style = index;
	else if (text__to_choice(ORDERS, word, &index))
		opts->order = index;
	else if (text__to_choice(VALUES, word, &index))
		opts->value = index;
	else if (text__to_choice(NAMINGS, word, &index))
		opts->key = keys[index];
	else
		return false;
	return true;
}

int graph_opts__parse(struct graph_opts *opts, const char *text, struct diag *diag)
{
	struct list words __cleanup(list__exit) = {};
	int err = 0, nr_numbers = 0;

	opts->is_set = true;
	list__add_split(&words, text);
	vec__for_each(word, &words) {
		if (parse_word(opts, *word) || parse_number(opts, *word, nr_numbers++))
			continue;
		err = diag__usage(diag, "invalid value '%s' for option '-g'", *word);
		diag__hint(diag, "it takes " STYLES
				 ", a minimum percentage, a maximum branch count, " ORDERS
				 ", " NAMINGS " and " VALUES);
		break;
	}
	return err;
}

bool graph_opts__shows(const struct graph_opts *opts, u64 period, u64 total)
{
	return (double)period * 100 >= (double)total * opts->min_percent;
}

u64 graph_opts__get_total(const struct graph_opts *opts, const struct call_node *node, u64 total)
{
	return opts->style == GRAPH_FRACTAL ? node->total.period : total;
}

u32 graph_opts__nr_shown(const struct graph_opts *opts, const struct call_node *node, u64 total)
{
	u32 nr = 0;

	total = graph_opts__get_total(opts, node, total);
	while (nr < node->nr_children &&
	       graph_opts__shows(opts, node->children[nr].total.period, total))
		nr++;
	return opts->max_branches && opts->style <= GRAPH_FRACTAL ? min(nr, opts->max_branches) :
								    nr;
}

void graph_opts__format_value(const struct graph_opts *opts, struct cost cost, u64 total,
			      struct buf *out)
{
	if (opts->value == VALUE_PERCENT)
		format_percent(out, cost.period, total, 0, opts->color);
	else
		buf__add_u64(out, opts->value == VALUE_COUNT ? cost.samples : cost.period);
}

/* A node whose branches are being drawn. Trees can be thousands deep, so nothing recurses. */
struct level {
	struct call_node *node;
	u32 next, nr_shown;
	u64 total;
	size_t margin; /* its length at this level */
};

struct ending {
	struct cost cost;
	size_t text_start, text_size;
};

struct printer {
	struct calltree *tree;
	const struct graph_opts *opts;
	u64 total;
	struct buf *out;
	struct buf margin;
	VEC(struct level) levels;
};

static void push_level(struct printer *printer, struct call_node *node)
{
	struct level level = { .node = node, .margin = printer->margin.size };

	calltree__expand(printer->tree, node);
	level.total = graph_opts__get_total(printer->opts, node, printer->total);
	level.nr_shown = graph_opts__nr_shown(printer->opts, node, printer->total);
	vec__push(&printer->levels, level);
}

/* Steps to the next branch, depth first, and restores the margin of its level. */
static struct call_node *next_branch(struct printer *printer)
{
	for (; printer->levels.nr; printer->levels.nr--) {
		struct level *level = &vec__last(&printer->levels);

		printer->margin.size = level->margin;
		if (level->next < level->nr_shown)
			return &level->node->children[level->next++];
	}
	return NULL;
}

static void start_line(struct printer *printer, const char *text)
{
	buf__add(printer->out, printer->margin.data, printer->margin.size);
	buf__add_text(printer->out, text);
}

/* Draws @node's name and those that always follow it, in a column. */
static void draw_run(struct printer *printer, struct call_node *node)
{
	for (struct call_node *next;; node = next) {
		cell__format(node->label, true, printer->out);
		buf__add_char(printer->out, '\n');
		next = calltree__only_child(printer->tree, node);
		if (!next)
			break;
		start_line(printer, "");
	}
	push_level(printer, node);
}

static void draw_graph(struct printer *printer, struct call_node *root)
{
	struct call_node *node;

	buf__add_text(&printer->margin, MARGIN);
	push_level(printer, root);
	if (!printer->levels.at->nr_shown)
		return;
	/* A single root costs what its row does, and needs no percentage. */
	if (root->nr_children == 1) {
		printer->levels.nr = 0;
		start_line(printer, "|\n");
		start_line(printer, "---");
		buf__add_text(&printer->margin, "   ");
		draw_run(printer, root->children);
	}
	while ((node = next_branch(printer))) {
		const struct level *level = &vec__last(&printer->levels);
		bool is_last = level->next == level->nr_shown;

		start_line(printer, "|\n");
		start_line(printer, is_last ? " --" : "|--");
		graph_opts__format_value(printer->opts, node->total, level->total, printer->out);
		buf__add_text(printer->out, "--");
		buf__add_char(&printer->margin, is_last ? ' ' : '|');
		buf__repeat(&printer->margin, ' ', LEVEL_WIDTH - 1);
		draw_run(printer, node);
	}
	buf__add_char(printer->out, '\n');
}

static int by_cost(const void *left, const void *right)
{
	const struct ending *a = left, *b = right;

	return compare(b->cost.period, a->cost.period) ?: compare(a->text_start, b->text_start);
}

/* Here the margin holds the chain so far. */
static void list_chains(struct printer *printer, struct call_node *root)
{
	const struct graph_opts *opts = printer->opts;
	bool is_folded = opts->style == GRAPH_FOLDED;
	VEC(struct ending) endings __cleanup(vec__cleanup) = {};
	struct call_node *node;
	struct buf texts __cleanup(buf__exit) = {};

	push_level(printer, root);
	while ((node = next_branch(printer))) {
		buf__add_text(&printer->margin, !is_folded	     ? "\n" MARGIN "    " :
						printer->margin.size ? ";" :
								       " ");
		cell__format(node->label, true, &printer->margin);
		push_level(printer, node);
		if (!node->self.samples ||
		    !graph_opts__shows(opts, node->self.period, printer->total))
			continue;
		vec__push(&endings,
			  (struct ending){ node->self, texts.size, printer->margin.size });
		buf__add(&texts, printer->margin.data, printer->margin.size);
	}
	vec__sort(&endings, by_cost);
	endings.nr = min(endings.nr, opts->max_branches ?: endings.nr);
	vec__for_each(ending, &endings) {
		buf__repeat(printer->out, ' ', is_folded ? 0 : LEVEL_WIDTH);
		graph_opts__format_value(opts, ending->cost, printer->total, printer->out);
		buf__add(printer->out, texts.data + ending->text_start, ending->text_size);
		buf__add_text(printer->out, is_folded ? "\n" : "\n\n");
	}
}

void call_graph__format(struct calltree *tree, const struct hist_row *row,
			const struct graph_opts *opts, u64 total, struct buf *out)
{
	struct printer printer = { tree, opts, total, out };

	if (opts->style <= GRAPH_FRACTAL)
		draw_graph(&printer, calltree__add_root(tree, row));
	else
		list_chains(&printer, calltree__add_root(tree, row));
	buf__exit(&printer.margin);
	vec__exit(&printer.levels);
}
