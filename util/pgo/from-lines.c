// SPDX-License-Identifier: GPL-2.0-only
/*
 * Profiles by source line. The instructions of a line need not all run equally often, nor all
 * survive, so the line gets the greatest of their counts. The clones of a function each run a share
 * of the line, so their counts are added.
 */
#include "util/pgo/build.h"

struct builder {
	struct pgo_profile *profile;
	struct context_counters *counters;
	struct program *program;
	struct hash nodes;	 /* a scope: its node */
	struct hash clone_lines; /* struct clone_line: its count */
};

struct clone_line {
	const struct label *clone;
	struct pgo_node *node;
	u64 location;
};

static u64 get_key(const struct builder *builder, u64 location)
{
	return program__llvm_location(builder->program, location);
}

static void raise_line(struct builder *builder, struct pgo_node *node,
		       const struct instruction *insn)
{
	struct clone_line key = { insn->scope->clone, node, get_key(builder, insn->location) };
	u64 *line = key.clone ? hash__intern(&builder->clone_lines, &key, sizeof(key), NULL) :
				pgo_profile__line(builder->profile, node, key.location);
	u64 count = insn->count * program__duplication(builder->program, insn->location);

	*line = max(*line, count);
}

static void add_clone_lines(struct builder *builder)
{
	const u64 *count;

	hash__for_each(count, &builder->clone_lines) {
		const struct clone_line *line = hash__key(&builder->clone_lines, count);

		*pgo_profile__line(builder->profile, line->node, line->location) += *count;
	}
}

static struct pgo_node *get_scope_node(struct builder *builder, const struct scope *scope)
{
	struct pgo_node **node = hash__intern_words(&builder->nodes, hash__mix(0, (uintptr_t)scope),
						    &scope, sizeof(scope));

	if (!*node && scope->caller)
		*node = pgo_profile__add_node(builder->profile,
					      get_scope_node(builder, scope->caller),
					      get_key(builder, scope->call_location), scope->name);
	else if (!*node)
		*node = pgo_profile__add_node(builder->profile, NULL, 0, scope->name);
	return *node;
}

/* The node of the inlined copy that @insn belongs to, or NULL if it has no debug information. */
static struct pgo_node *get_node(struct builder *builder, struct instruction *insn)
{
	if (!insn || !program__locate(builder->program, insn))
		return NULL;
	return get_scope_node(builder, insn->scope);
}

static void add_plain(struct builder *builder, const struct sample_counter *counter)
{
	struct program *program = builder->program;

	context_counters__cover_functions(builder->counters, counter);
	vec__for_each(insn, &builder->counters->covered) {
		struct pgo_node *node = get_node(builder, *insn);

		if (node)
			raise_line(builder, node, *insn);
		for (; node; node = node->parent)
			node->total += (*insn)->count * (*insn)->size;
	}
	vec__for_each(branch, &counter->branches) {
		const struct name *callee = program__callee(program, branch->to);
		struct instruction *call = callee ? code__at(program->code, branch->from) : NULL;
		struct pgo_node *caller = get_node(builder, call);

		if (caller)
			pgo_profile__add_call(builder->profile, caller,
					      get_key(builder, call->location), callee,
					      branch->count);
		if (callee)
			pgo_profile__add_node(builder->profile, NULL, 0, callee)->head +=
				branch->count;
	}
}

static void add_context_calls(struct builder *builder, struct pgo_node *node,
			      const struct sample_counter *counter)
{
	vec__for_each(branch, &counter->branches) {
		const struct name *callee = program__callee(builder->program, branch->to);
		struct instruction *call =
			node ? code__at(builder->program->code, branch->from) : NULL;
		u64 location = 0;

		if (!callee)
			continue;
		if (call && program__locate(builder->program, call)) {
			location = call->location;
			pgo_profile__add_call(builder->profile, node, get_key(builder, location),
					      callee, branch->count);
		}
		pgo_profile__add_node(builder->profile, node, location, callee)->head +=
			branch->count;
	}
}

static void add_context(struct builder *builder, const struct sample_counter *counter)
{
	struct pgo_node *node = NULL;

	if (counter->context.leaf) {
		node = pgo_profile__context(builder->profile, counter->context.callers,
					    counter->context.leaf);
		node->has_samples = true;
		node->attributes |= counter->leaf_is_inlined ? PGO_WAS_INLINED : 0;
		context_counters__cover(builder->counters, counter);
		vec__for_each(insn, &builder->counters->covered) {
			if (!program__locate(builder->program, *insn))
				continue;
			raise_line(builder, node, *insn);
			node->total += (*insn)->count;
		}
	}
	add_context_calls(builder, node, counter);
}

/* No branch leads into an inlined copy, so its first line says how often it was called. */
static void estimate_calls(struct pgo_profile *profile)
{
	struct pgo_nodes nodes __cleanup(vec__cleanup) = {};

	pgo_profile__list_all(profile, &nodes);
	for (size_t i = nodes.nr; i--;) {
		struct pgo_node *node = pgo_nodes__stream(&nodes, i, -1), *caller = node->parent;
		u64 count = pgo_node__entries(node) ?: !node->lines.nr;

		if (!node->has_samples || node->head || !caller)
			continue;
		caller->has_samples = true;
		caller->total += count;
		*pgo_profile__line(profile, caller, node->location) += count;
		pgo_profile__add_call(profile, caller, node->location, node->name, count);
	}
}

void pgo_profile__add_lines(struct pgo_profile *profile, struct context_counters *counters)
{
	struct builder builder = { profile, counters, counters->program, HASH_OF(struct pgo_node *),
				   HASH_OF(u64) };
	const struct sample_counter *counter;

	hash__for_each(counter, &counters->by_context)
		(counters->has_contexts ? add_context : add_plain)(&builder, counter);
	add_clone_lines(&builder);
	if (counters->has_contexts)
		estimate_calls(profile);
	hash__exit(&builder.nodes);
	hash__exit(&builder.clone_lines);
}
