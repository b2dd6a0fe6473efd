// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/build.h"

static struct pgo_node *get_scope_node(struct pgo_profile *sizes, const struct scope *scope,
				       bool by_probe)
{
	struct pgo_node *node = pgo_profile__node(sizes, NULL, 0, scope->name);

	for (; scope->caller; scope = scope->caller) {
		u64 call = scope->call_location;

		node = pgo_profile__node(
			sizes, node, by_probe ? location__of(location__probe_index(call), 0) : call,
			scope->caller->name);
	}
	node->has_samples = true;
	return node;
}

static void measure_part(struct pgo_profile *sizes, struct program *program,
			 const struct function_part *part, bool by_probe)
{
	const struct scope *scope = NULL;
	struct pgo_node *node = NULL;

	code__for_each(insn, program->code, part->start, part->end - 1) {
		if (!program__locate(program, insn))
			continue;
		if (!node || insn->scope != scope)
			node = get_scope_node(sizes, insn->scope, by_probe);
		scope = insn->scope;
		node->total += insn->size;
	}
}

/* A copy that left probes but no code is known to cost nothing. */
static void add_probe_scope(struct pgo_profile *sizes, const struct probe_scope *scope)
{
	struct pgo_node *node = pgo_profile__node(sizes, NULL, 0, scope->name);

	for (; scope->caller; scope = scope->caller)
		node = pgo_profile__node(sizes, node, location__of(scope->call_index, 0),
					 scope->caller->name);
	node->has_samples = true;
}

void sizes__measure(struct sizes *sizes, struct program *program,
		    const struct function_set *functions, const struct probes *probes)
{
	struct pgo_nodes bases __cleanup(vec__cleanup) = {};

	*sizes = (struct sizes){ PGO_PROFILE_INIT };
	vec__for_each(function, &functions->list)
		vec__for_each(part, &(*function)->parts)
			measure_part(&sizes->copies, program, part, probes);
	for (size_t i = 0; probes && i < probes->scopes.nr; i++)
		if (probes->scopes.at[i]->nr_probes)
			add_probe_scope(&sizes->copies, probes->scopes.at[i]);
	pgo_profile__list_children(&sizes->copies, NULL, &bases);
	sizes->first = bases.nr ? bases.at[0] : NULL;
}

static const struct pgo_node *find_first_child(const struct pgo_node *node)
{
	const struct pgo_entry *first = node->children.at;

	vec__for_each(child, &node->children)
		if (pgo__call_rank(child->name, child->location) <
		    pgo__call_rank(first->name, first->location))
			first = child;
	return first ? first->node : NULL;
}

u64 sizes__find(const struct sizes *sizes, const struct pgo_node *context)
{
	const struct pgo_node *copy = pgo_profile__find(&sizes->copies, NULL, 0, context->name);
	const struct pgo_node *nearest = sizes->first, *best = NULL;

	while (copy) {
		nearest = copy;
		best = copy->has_samples ? copy : best;
		if (!context->parent)
			break;
		copy = pgo_profile__find(&sizes->copies, copy, context->location,
					 context->parent->name);
		context = context->parent;
	}
	for (; !best && nearest; nearest = find_first_child(nearest))
		best = nearest->has_samples ? nearest : NULL;
	return best ? best->total : 0;
}
