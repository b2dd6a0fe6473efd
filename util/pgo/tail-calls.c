// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function that ends in a tail call leaves no frame, so a chain can show a call right above a
 * function that it never calls. The sampled jumps between functions tell what lay between.
 */
#include "util/pgo/build.h"

#include <pthread.h>

#define MAX_CHAIN_LENGTH 1000

/* A call or a jump that was seen to enter @callee. */
struct exit {
	u64 address;
	const struct function *callee;
};

/* The exits of one call site, or the tail calls of one function. */
DEFINE_VEC(exits, struct exit);

struct routes {
	u32 nr;			       /* 2 stands for several */
	const struct tail_call *first; /* if there is just one */
};

struct tail_calls {
	struct program *program;
	struct hash calls;    /* an address: struct exits */
	struct hash jumps;    /* a function: struct exits */
	struct hash known;    /* each struct exit in those */
	pthread_mutex_t lock; /* guards the rest */
	u32 depth_left;
	struct hash routes;  /* a call and a goal, as a struct exit: struct routes */
	struct hash visited; /* in the present search, a function: struct routes */
	struct arena arena;
};

static void add_branch(struct tail_calls *graph, const struct counted_pair *branch)
{
	const struct instruction *insn = code__at(graph->program->code, branch->from);
	struct exit exit = { branch->from, program__function(graph->program, branch->to) };
	const struct function *owner = program__function(graph->program, branch->from);
	struct exits *exits;
	bool is_new;

	if (!insn || !exit.callee || insn->kind == INSN_RETURN || insn->kind == INSN_PLAIN ||
	    (insn->kind != INSN_CALL && (!owner || owner == exit.callee)))
		return;
	hash__intern(&graph->known, &exit, sizeof(exit), &is_new);
	if (!is_new)
		return;
	if (insn->kind == INSN_CALL)
		exits = hash__intern(&graph->calls, &exit.address, sizeof(exit.address), NULL);
	else
		exits = hash__intern(&graph->jumps, &owner, sizeof(owner), NULL);
	vec__push(exits, exit);
}

static int compare_exits(const void *left, const void *right)
{
	const struct exit *a = left, *b = right;

	return compare(a->address, b->address) ?: name__compare(a->callee->name, b->callee->name);
}

struct tail_calls *tail_calls__new(struct context_counters *counters)
{
	struct tail_calls *graph = mem__alloc(sizeof(*graph));
	struct exits *exits;

	*graph = (struct tail_calls){
		.program = counters->program,
		.depth_left = min(counters->opts->max_tail_calls, MAX_CHAIN_LENGTH),
		.calls = HASH_OF(struct exits),
		.jumps = HASH_OF(struct exits),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.routes = HASH_OF(struct routes),
		.visited = HASH_OF(struct routes),
	};
	vec__for_each(pair, &counters->pairs)
		if (counted_pair__is_branch(pair))
			add_branch(graph, pair);
	hash__for_each(exits, &graph->calls)
		vec__sort(exits, compare_exits);
	hash__for_each(exits, &graph->jumps)
		vec__sort(exits, compare_exits);
	return graph;
}

void tail_calls__delete(struct tail_calls *graph)
{
	if (!graph)
		return;
	hash__exit_vectors(&graph->calls);
	hash__exit_vectors(&graph->jumps);
	hash__exit(&graph->known);
	hash__exit(&graph->routes);
	hash__exit(&graph->visited);
	arena__exit(&graph->arena);
	free(graph);
}

static struct routes find_routes_from(struct tail_calls *graph, const struct function *function,
				      const struct function *goal);

static struct routes find_routes_through(struct tail_calls *graph, const struct exits *exits,
					 const struct function *goal)
{
	struct routes all = {};

	for (size_t i = 0; i < exits->nr && all.nr < 2; i++) {
		struct routes some = find_routes_from(graph, exits->at[i].callee, goal);
		struct tail_call first = { exits->at[i].address, some.first };

		all.nr += some.nr;
		if (some.nr)
			all.first = arena__copy(&graph->arena, &first, sizeof(first));
	}
	return all;
}

/*
 * Going round a cycle makes no new route. What is found inside one depends on where the search
 * came in, so such results last for one search only, and the order of searches does not matter.
 */
static struct routes find_routes_from(struct tail_calls *graph, const struct function *function,
				      const struct function *goal)
{
	struct exits *jumps = hash__find(&graph->jumps, &function, sizeof(function));
	struct routes *routes;
	bool is_new;

	if (function == goal || !jumps || !graph->depth_left)
		return (struct routes){ function == goal };
	routes = hash__intern(&graph->visited, &function, sizeof(function), &is_new);
	if (is_new) {
		graph->depth_left--;
		*routes = find_routes_through(graph, jumps, goal);
		graph->depth_left++;
	}
	return *routes;
}

const struct tail_call *tail_calls__between(struct tail_calls *graph, u64 call,
					    const struct function *goal)
{
	const struct exits *callees = hash__find(&graph->calls, &call, sizeof(call));
	struct exit call_to_goal = { call, goal };
	struct routes *routes;
	bool is_new;

	if (!callees || !call_to_goal.callee ||
	    hash__find(&graph->known, &call_to_goal, sizeof(call_to_goal)))
		return NULL;
	pthread_mutex_lock(&graph->lock);
	routes = hash__intern(&graph->routes, &call_to_goal, sizeof(call_to_goal), &is_new);
	if (is_new) {
		hash__clear(&graph->visited);
		*routes = find_routes_through(graph, callees, call_to_goal.callee);
	}
	pthread_mutex_unlock(&graph->lock);
	return routes->nr == 1 ? routes->first->next : NULL;
}
