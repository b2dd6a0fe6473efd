// SPDX-License-Identifier: GPL-2.0-only
/*
 * Profiles of contexts by pseudo probe. A counter's context is a chain of call addresses. Each
 * address stands for its call probe and the calls that the probe was inlined at, and so the chain
 * becomes a path of functions and probe indexes, which leads to a node of the profile.
 *
 * The chains form a tree. Its depth-first walk is cut into parts, and each part gets its own
 * profile on one worker. The parts share few contexts, so merging them mostly moves whole subtrees.
 */
#include "util/pgo/build.h"

/* What a scope of probes comes to under the present counter. */
struct scope_state {
	const struct sample_counter *counter; /* the rest is valid only for this one */
	struct path *path;     /* the calls down to the scope, before they are folded */
	struct pgo_node *node; /* NULL until it is needed */
	bool has_zeros;
};

/* What the workers share. Only @tail_calls changes while they run. */
struct job {
	struct context_counters *counters;
	const struct probes *probes;
	struct tail_calls *tail_calls; /* NULL if none are to be inferred */
	struct part *parts;
};

struct part {
	const struct job *job;
	VEC(const struct sample_counter *) counters;
	struct pgo_profile profile;
	struct hash truncations; /* as in struct context_counters */

	struct path_table paths;
	struct hash callers;	    /* a path of addresses: struct callers */
	struct scope_state *scopes; /* by index */
	struct pgo_node **zeros;    /* likewise: all probes of the scope with count 0, or NULL */
	/* The present counter, the function of its present range or branch, and its callers. */
	const struct sample_counter *counter;
	const struct function *function;
	struct callers function_callers;
} __unshared;

static void add_count(struct part *part, struct pgo_node *node, u64 location, u64 count)
{
	*pgo_profile__line(&part->profile, node, location) += count;
	node->total += count;
}

/* Static functions of one name share a node, whose checksum must not depend on their order. */
static struct pgo_node *mark_sampled(struct pgo_node *node, const struct probe_scope *scope)
{
	node->has_samples = true;
	node->checksum = max(node->checksum, scope->checksum);
	return node;
}

/* Appends the call at probe @index of @scope. An unknown call, of index 0, ends the context. */
static struct path *extend_path(struct part *part, struct path *callers,
				const struct probe_scope *scope, u32 index)
{
	return index ? path_table__extend(&part->paths, callers,
					  (struct call){ scope->name, location__of(index, 0) }) :
		       NULL;
}

/* Likewise, after the calls that @scope was inlined at. */
static struct path *add_call(struct part *part, struct path *callers,
			     const struct probe_scope *scope, u32 index)
{
	if (scope->caller && index)
		callers = add_call(part, callers, scope->caller, scope->call_index);
	return extend_path(part, callers, scope, index);
}

/* No context can run through a call that has no probe, so one starts afresh below it. */
static struct callers follow_call(struct part *part, struct callers callers, u64 address)
{
	const struct probe *call = probes__call_at(part->job->probes, address);

	if (!call)
		return (struct callers){ .is_truncated = true, .truncation = address };
	callers.path = add_call(part, callers.path, call->scope, call->index);
	return callers;
}

static const struct function *find_function(const struct part *part, u64 address)
{
	return program__find_known_function(part->job->counters->program, address);
}

static struct callers get_callers(struct part *part, const struct path *addresses);

/* The calls at @addresses, and the tail calls that must have led from the last one to @function. */
static struct callers get_callers_down_to(struct part *part, const struct path *addresses,
					  const struct function *function)
{
	struct callers callers = get_callers(part, addresses);
	const struct tail_call *jump = NULL;

	if (addresses && part->job->tail_calls)
		jump = tail_calls__between(part->job->tail_calls, addresses->call.at, function);
	for (; jump; jump = jump->next)
		callers = follow_call(part, callers, jump->address);
	return callers;
}

static struct callers get_callers(struct part *part, const struct path *addresses)
{
	struct callers *callers;
	bool is_new;

	if (!addresses)
		return (struct callers){};
	callers = hash__intern(&part->callers, &addresses, sizeof(addresses), &is_new);
	if (is_new)
		*callers = follow_call(part,
				       get_callers_down_to(part, addresses->parent,
							   find_function(part, addresses->call.at)),
				       addresses->call.at);
	return *callers;
}

/* Makes the function at @address the present one. */
static void enter_function(struct part *part, const struct sample_counter *counter, u64 address)
{
	const struct function *function = find_function(part, address);

	if (part->counter == counter && part->function == function)
		return;
	part->counter = counter;
	part->function = function;
	part->function_callers = get_callers_down_to(part, counter->context.callers, function);
}

static struct scope_state *enter_scope(struct part *part, const struct probe_scope *scope)
{
	struct scope_state *state = &part->scopes[scope->index];

	if (state->counter == part->counter)
		return state;
	*state = (struct scope_state){ part->counter, part->function_callers.path };
	if (scope->caller)
		state->path = extend_path(part, enter_scope(part, scope->caller)->path,
					  scope->caller, scope->call_index);
	return state;
}

static struct pgo_node *get_node(struct part *part, const struct probe_scope *scope)
{
	struct scope_state *state = enter_scope(part, scope);

	if (!state->node) {
		struct path *path =
			path_table__shorten(&part->paths, state->path, part->job->counters->opts);

		state->node = mark_sampled(pgo_profile__context(&part->profile, path, scope->name),
					   scope);
		state->node->attributes |= scope->caller ? PGO_WAS_INLINED : 0;
	}
	return state->node;
}

/* A probe that is listed with 0 did not run; one that is not listed was optimised away. */
static void add_zeros(struct part *part, const struct probe_scope *scope)
{
	struct scope_state *state = &part->scopes[scope->index];
	const struct probe *probes = part->job->probes->list.at + scope->first_probe;
	struct pgo_node **zeros = &part->zeros[scope->index];

	if (!*zeros) {
		*zeros = arena__new(&part->profile.arena, struct pgo_node);
		for (u32 i = 0; i < scope->nr_probes; i++)
			pgo_profile__line(&part->profile, *zeros, probe__get_location(&probes[i]));
	}
	if (!state->has_zeros)
		pgo_profile__add_samples(&part->profile, state->node, *zeros);
	state->has_zeros = true;
}

static void add_block(struct part *part, const struct probe *probe, u64 count)
{
	struct pgo_node *node = get_node(part, probe->scope);

	add_zeros(part, probe->scope);
	add_count(part, node, probe__get_location(probe), count);
	if (probe->index != PROBE_ENTRY_INDEX)
		return;
	node->head += count;
	/* No branch leads into an inlined copy, so its entry stands for the call. */
	if (probe->scope->caller && node->parent) {
		add_count(part, mark_sampled(node->parent, probe->scope->caller), node->location,
			  count);
		pgo_profile__add_call(&part->profile, node->parent, node->location, node->name,
				      count);
	}
}

static void add_range(struct part *part, const struct sample_counter *counter,
		      const struct counted_pair *range)
{
	enter_function(part, counter, range->from);
	probes__for_each_site(site, part->job->probes, range->from, range->to)
		if (!site->probe->is_call)
			add_block(part, site->probe, range->count);
}

static void add_branch(struct part *part, const struct sample_counter *counter,
		       const struct counted_pair *branch)
{
	const struct probe *call = probes__call_at(part->job->probes, branch->from);
	const struct name *callee;
	struct pgo_node *node;

	enter_function(part, counter, branch->from);
	if (part->function_callers.is_truncated)
		truncations__add(&part->truncations, part->function_callers.truncation,
				 branch->count);
	if (!call)
		return;
	node = get_node(part, call->scope);
	add_count(part, node, location__of(call->index, 0), branch->count);
	callee = function__get_callee(find_function(part, branch->to), branch->to);
	if (callee)
		pgo_profile__add_call(&part->profile, node, probe__get_location(call), callee,
				      branch->count);
}

static void build_part(void *context, size_t index, unsigned int worker)
{
	const struct job *job = context;
	struct part *part = &job->parts[index];

	part->job = job;
	part->profile = PGO_PROFILE_INIT;
	part->truncations = HASH_OF(u64);
	part->paths = PATH_TABLE_INIT(job->counters->opts->max_recursion);
	part->callers = HASH_OF(struct callers);
	part->scopes = mem__zalloc(job->probes->scopes.nr, sizeof(*part->scopes));
	part->zeros = mem__zalloc(job->probes->scopes.nr, sizeof(*part->zeros));
	vec__for_each(counter, &part->counters) {
		vec__for_each(range, &(*counter)->ranges)
			add_range(part, *counter, range);
		vec__for_each(branch, &(*counter)->branches)
			add_branch(part, *counter, branch);
	}
	free(part->scopes);
	free(part->zeros);
	hash__exit(&part->callers);
	path_table__exit(&part->paths);
	vec__exit(&part->counters);
}

/* Gives each part about as many ranges. */
static void partition_counters(struct job *job, size_t nr_parts)
{
	const struct context_counters *counters = job->counters;
	u64 *weights = mem__zalloc(counters->paths.list.nr, sizeof(u64)), total = 1;
	const struct sample_counter *counter;

	hash__for_each(counter, &counters->by_context) {
		if (counter->context.callers)
			weights[counter->context.callers->id] += counter->ranges.nr;
		total += counter->ranges.nr;
	}
	path_table__sum_in_preorder(&counters->paths, weights);
	hash__for_each(counter, &counters->by_context) {
		u64 position = counter->context.callers ? weights[counter->context.callers->id] : 0;

		vec__push(&job->parts[position * nr_parts / total].counters, counter);
	}
	free(weights);
}

static void merge_part(struct pgo_profile *profile, struct context_counters *counters,
		       struct part *part)
{
	const u64 *count;

	pgo_profile__merge(profile, &part->profile);
	hash__for_each(count, &part->truncations)
		truncations__add(&counters->truncations,
				 *(const u64 *)hash__key(&part->truncations, count), *count);
	hash__exit(&part->truncations);
}

void pgo_profile__add_probe_contexts(struct pgo_profile *profile, struct context_counters *counters,
				     const struct probes *probes)
{
	size_t nr_parts = pool__nr_workers(profile->pool);
	struct job job = { counters, probes,
			   .parts = mem__zalloc_lines(nr_parts * sizeof(struct part)) };

	if (counters->opts->infer_tail_calls)
		job.tail_calls = tail_calls__new(counters);
	partition_counters(&job, nr_parts);
	pool__for_each(profile->pool, nr_parts, build_part, &job);
	for (size_t i = 0; i < nr_parts; i++)
		merge_part(profile, counters, &job.parts[i]);
	tail_calls__delete(job.tail_calls);
	free(job.parts);
}
