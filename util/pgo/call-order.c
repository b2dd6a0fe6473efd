// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tarjan's algorithm finds the groups of functions that call each other, callees first. Inside a
 * group no order can satisfy every call, so a maximum spanning tree picks the hottest calls, and
 * those are satisfied. Ties go by name throughout: the order decides what is inlined, and has to
 * be the one that llvm-profgen finds.
 */
#include "util/pgo/pgo.h"

struct arc {
	struct vertex *from, *to;
	u64 weight;
	size_t position; /* among the arcs of its group, to keep their sort stable */
	bool is_in_tree;
};

DEFINE_VEC(arc_list, struct arc *);

struct vertex {
	const struct name *name;
	struct hash incoming; /* the id of a caller's name: struct arc */
	struct arc_list arcs; /* the outgoing ones, by the callee's name */
	size_t nr_followed;
	size_t number, lowest; /* of its visit, from 1; the lowest that it leads back to */
	struct vertex *visited_from;
	struct vertex *group;  /* set once its group is complete */
	struct vertex *leader; /* towards the head of its part of the spanning tree, or NULL */
	size_t nr_tree_callers;
	bool is_listed;
};

DEFINE_VEC(vertex_list, struct vertex *);

struct call_graph {
	const struct pgo_functions *functions;
	struct vertex *vertices;      /* by the id of the name */
	struct vertex_list unordered; /* visited, and in no group yet */
	size_t nr_visited;
	struct vertex_list callees_first;
};

static void add_vertex(void *context, size_t index, unsigned int worker)
{
	const struct call_graph *graph = context;
	const struct pgo_nodes *nodes = &graph->functions->at[index];
	struct vertex *vertex = &graph->vertices[index];

	vertex->incoming = HASH_OF(struct arc);
	for (size_t i = 0; i < nodes->nr; i++) {
		const struct pgo_node *node = pgo_nodes__stream(nodes, i, 1);
		u64 caller_id = node->parent ? node->parent->name->id : 0;
		struct arc *arc;

		vertex->name = node->name;
		if (!node->parent)
			continue;
		arc = hash__intern_words(&vertex->incoming, hash__mix(0, caller_id), &caller_id,
					 sizeof(caller_id));
		arc->from = &graph->vertices[caller_id];
		arc->to = vertex;
		if (node->has_samples && node->parent->has_samples)
			arc->weight += pgo_node__call_count(node);
	}
}

static int compare_weights(const void *left, const void *right)
{
	const struct arc *a = *(struct arc *const *)left, *b = *(struct arc *const *)right;

	return compare(b->weight, a->weight) ?: compare(a->position, b->position);
}

static struct vertex *get_head(struct vertex *vertex)
{
	for (; vertex->leader; vertex = vertex->leader)
		vertex->leader = vertex->leader->leader ?: vertex->leader;
	return vertex;
}

/* Lists the arcs within a group, the heaviest first, and marks those of its spanning tree. */
static void span_group(const struct vertex_list *group, struct arc_list *arcs)
{
	vec__for_each(member, group) {
		vec__for_each(arc, &(*member)->arcs) {
			(*arc)->position = arcs->nr;
			if ((*arc)->to->group == (*member)->group)
				vec__push(arcs, *arc);
		}
	}
	vec__sort(arcs, compare_weights);
	vec__for_each(arc, arcs) {
		struct vertex *a = get_head((*arc)->from), *b = get_head((*arc)->to);

		if (a == b)
			continue;
		a->leader = b;
		(*arc)->is_in_tree = true;
		(*arc)->to->nr_tree_callers++;
	}
}

static void list_if_ready(struct vertex_list *list, struct vertex *vertex)
{
	if (vertex->is_listed || vertex->nr_tree_callers)
		return;
	vertex->is_listed = true;
	vec__push(list, vertex);
}

/* Puts each member after its callers in the tree. */
static void order_group(struct vertex_list *group)
{
	struct arc_list arcs __cleanup(vec__cleanup) = {};

	span_group(group, &arcs);
	group->nr = 0;
	vec__for_each(arc, &arcs)
		list_if_ready(group, (*arc)->from);
	for (size_t done = 0; done < group->nr; done++) {
		vec__for_each(arc, &group->at[done]->arcs) {
			if (!(*arc)->is_in_tree)
				continue;
			(*arc)->to->nr_tree_callers--;
			list_if_ready(group, (*arc)->to);
		}
	}
}

static void close_group(struct call_graph *graph, struct vertex *first)
{
	struct vertex_list group __cleanup(vec__cleanup) = {};

	while (!first->group) {
		struct vertex *member = graph->unordered.at[--graph->unordered.nr];

		member->group = first;
		vec__push(&group, member);
	}
	if (group.nr > 1)
		order_group(&group);
	while (group.nr)
		vec__push(&graph->callees_first, group.at[--group.nr]);
}

static struct vertex *enter(struct call_graph *graph, struct vertex *vertex, struct vertex *from)
{
	vertex->number = vertex->lowest = ++graph->nr_visited;
	vertex->visited_from = from;
	vec__push(&graph->unordered, vertex);
	return vertex;
}

/* A walk in depth, with no recursion: a call graph can be deeper than the stack. */
static void visit(struct call_graph *graph, struct vertex *start)
{
	for (struct vertex *at = enter(graph, start, NULL); at;) {
		struct vertex *callee;

		if (at->nr_followed == at->arcs.nr) {
			if (at->lowest == at->number)
				close_group(graph, at);
			at = at->visited_from;
			continue;
		}
		callee = at->arcs.at[at->nr_followed]->to;
		if (!callee->number) {
			at = enter(graph, callee, at);
			continue;
		}
		if (!callee->group)
			at->lowest = min(at->lowest, callee->lowest);
		at->nr_followed++;
	}
}

static int compare_names(const void *a, const void *b)
{
	return name__compare((*(struct vertex *const *)a)->name,
			     (*(struct vertex *const *)b)->name);
}

void pgo_functions__order_top_down(const struct pgo_functions *functions, u64 cold,
				   struct pool *pool, struct name_list *order)
{
	struct call_graph graph = { functions, mem__zalloc(functions->nr, sizeof(struct vertex)) };
	struct vertex_list by_name __cleanup(vec__cleanup) = {};
	struct arc *arc;

	pool__for_each(pool, functions->nr, add_vertex, &graph);
	for (size_t i = 0; i < functions->nr; i++)
		if (graph.vertices[i].name)
			vec__push(&by_name, &graph.vertices[i]);
	vec__sort(&by_name, compare_names);
	vec__for_each(callee, &by_name)
		hash__for_each(arc, &(*callee)->incoming)
			if (!cold || arc->weight > cold)
				vec__push(&arc->from->arcs, arc);
	vec__for_each(start, &by_name)
		if (!(*start)->number)
			visit(&graph, *start);
	while (graph.callees_first.nr)
		vec__push(order, graph.callees_first.at[--graph.callees_first.nr]->name);
	vec__for_each(vertex, &by_name) {
		hash__exit(&(*vertex)->incoming);
		vec__exit(&(*vertex)->arcs);
	}
	vec__exit(&graph.callees_first);
	vec__exit(&graph.unordered);
	free(graph.vertices);
}
