// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/counters.h"

#include "util/base/sort.h"

#define SCOPE_CACHE_BITS 12

/* A scope under some callers. */
struct scope_context {
	const struct path *callers;
	const struct scope *scope;
	struct path *path;		/* the callers, and the calls that it was inlined at */
	struct sample_counter *counter; /* NULL until it is needed */
};

struct builder {
	struct context_counters *counters;
	const struct code *code;
	struct callers *callers; /* by the id of the unwinder's path */
	struct scope_context *scope_cache;
};

void context_counters__init(struct context_counters *counters, struct program *program,
			    const struct pgo_opts *opts, bool has_probes)
{
	*counters = (struct context_counters){
		.program = program,
		.opts = opts,
		.has_probes = has_probes,
		.by_context = HASH_OF(struct sample_counter),
		.paths = PATH_TABLE_INIT(opts->max_recursion),
		.truncations = HASH_OF(u64),
	};
}

void context_counters__exit(struct context_counters *counters)
{
	vec__exit(&counters->covered);
	vec__exit(&counters->pairs);
	hash__exit(&counters->by_context);
	hash__exit(&counters->truncations);
	path_table__exit(&counters->paths);
}

struct sample_counter *context_counters__get(struct context_counters *counters,
					     struct context context)
{
	struct sample_counter *counter = hash__intern_words(
		&counters->by_context,
		hash__mix(hash__mix(0, (uintptr_t)context.callers), (uintptr_t)context.leaf),
		&context, sizeof(context));

	counter->context = context;
	return counter;
}

void truncations__add(struct hash *truncations, u64 call, u64 nr_branches)
{
	*(u64 *)hash__intern(truncations, &call, sizeof(call), NULL) += nr_branches;
}

struct path *path_table__shorten(struct path_table *paths, struct path *callers,
				 const struct pgo_opts *opts)
{
	return path_table__innermost(paths, path_table__fold(paths, callers),
				     min((u32)opts->max_depth, PATH_MAX_DEPTH));
}

void context_counters__add_range(struct context_counters *counters,
				 const struct sample_counter *counter, u64 first, u64 last,
				 u64 count)
{
	vec__push(&counters->pairs,
		  (struct counted_pair){ first, last, count, 2ULL * hash__id(counter) });
}

void context_counters__add_branch(struct context_counters *counters,
				  const struct sample_counter *counter, u64 from, u64 to, u64 count)
{
	vec__push(&counters->pairs,
		  (struct counted_pair){ from, to, count, 2ULL * hash__id(counter) + 1 });
}

void context_counters__sort_and_merge(struct context_counters *counters)
{
	struct counted_pairs *pairs = &counters->pairs, *list = NULL;
	struct counted_pair *end = pairs->at;

	/* With the increment, ADDRESS_FOREIGN wraps round and sorts first. */
	vec__for_each(pair, pairs)
		pair->from++;
	vec__sort_by(pairs, to);
	vec__sort_by(pairs, from);
	vec__sort_by(pairs, list_id);
	vec__for_each(pair, pairs) {
		pair->from--;
		if (!list || end[-1].list_id != pair->list_id) {
			struct sample_counter *counter =
				hash__at(&counters->by_context, pair->list_id / 2);

			list = pair->list_id % 2 ? &counter->branches : &counter->ranges;
			*list = (struct counted_pairs){ end };
		} else if (end[-1].from == pair->from && end[-1].to == pair->to) {
			end[-1].count += pair->count;
			continue;
		}
		*end++ = *pair;
		list->nr++;
	}
	pairs->nr = end - pairs->at;
}

static struct scope_context *get_scope_context(struct builder *builder, struct path *callers,
					       const struct scope *scope);

static struct path *add_call(struct builder *builder, struct path *callers,
			     const struct scope *scope, u64 location)
{
	struct context_counters *counters = builder->counters;
	struct call call = { scope->name, program__llvm_location(counters->program, location) };

	return path_table__extend(&counters->paths,
				  get_scope_context(builder, callers, scope)->path, call);
}

static struct scope_context *get_scope_context(struct builder *builder, struct path *callers,
					       const struct scope *scope)
{
	struct scope_context *context = &builder->scope_cache[hash__slot_of(
		((uintptr_t)callers << 16) + (uintptr_t)scope, SCOPE_CACHE_BITS)];

	if (context->callers != callers || context->scope != scope) {
		struct path *path = scope->caller ? add_call(builder, callers, scope->caller,
							     scope->call_location) :
						    callers;

		*context = (struct scope_context){ callers, scope, path };
	}
	return context;
}

/* A context starts afresh below other code, and with lines below a call that has none. */
static struct callers follow_call(struct builder *builder, struct callers callers, u64 address)
{
	struct context_counters *counters = builder->counters;
	struct instruction *call = code__at(builder->code, address);

	if (!call || (!counters->has_probes && !program__locate(counters->program, call)))
		return (struct callers){ .is_truncated = true, .truncation = address };
	if (counters->has_probes)
		callers.path = path_table__extend(&counters->paths, callers.path,
						  (struct call){ .at = address });
	else
		callers.path = add_call(builder, callers.path, call->scope, call->location);
	return callers;
}

static struct callers get_callers(const struct builder *builder, const struct path *path)
{
	return path ? builder->callers[path->id] : (struct callers){};
}

static struct sample_counter *get_counter(struct builder *builder, struct path *callers,
					  struct instruction *insn)
{
	struct context_counters *counters = builder->counters;
	const struct scope *scope;
	struct scope_context *context;

	if (!counters->has_contexts || !insn)
		return context_counters__get(counters, (struct context){});
	if (counters->has_probes) {
		callers = path_table__innermost(
			&counters->paths,
			path_table__shorten(&counters->paths, callers, counters->opts),
			counters->opts->max_unsymbolized_depth);
		return context_counters__get(counters, (struct context){ callers });
	}
	scope = program__locate(counters->program, insn);
	if (!scope)
		return context_counters__get(counters, (struct context){});
	context = get_scope_context(builder, callers, scope);
	if (!context->counter) {
		callers = path_table__shorten(&counters->paths, context->path, counters->opts);
		context->counter =
			context_counters__get(counters, (struct context){ callers, scope->name });
		context->counter->leaf_is_inlined |= !!scope->caller;
	}
	return context->counter;
}

/* Only the call is compared, as LLVM does: functions inlined at one location are not told apart. */
static bool is_same_inlining(struct program *program, struct instruction *a, struct instruction *b)
{
	return program__locate(program, a) && program__locate(program, b) &&
	       a->scope->caller == b->scope->caller &&
	       a->scope->call_location == b->scope->call_location;
}

static void add_range(struct builder *builder, struct path *callers, struct instruction *first,
		      struct instruction *last, u64 count)
{
	struct context_counters *counters = builder->counters;

	counters->nr_ranges += count;
	/* A context of lines includes the inlined calls, so a range is split where those change. */
	for (struct instruction *insn = first, *next;
	     counters->has_contexts && !counters->has_probes && insn != last; insn = next) {
		next = code__next(builder->code, insn);
		if (is_same_inlining(counters->program, insn, next))
			continue;
		context_counters__add_range(counters, get_counter(builder, callers, first),
					    first->address, insn->address, count);
		first = next;
	}
	context_counters__add_range(counters, get_counter(builder, callers, first), first->address,
				    last->address, count);
}

static void add_branch(struct builder *builder, struct path *callers, struct instruction *from,
		       const struct instruction *to, u64 count)
{
	context_counters__add_branch(builder->counters, get_counter(builder, callers, from),
				     from ? from->address : ADDRESS_FOREIGN, to->address, count);
}

static void add_context_range(struct builder *builder, const struct context_range *context_range,
			      u64 count)
{
	struct callers callers = get_callers(builder, context_range->callers);

	if (context_range->start)
		add_range(builder, callers.path, context_range->start, context_range->from, count);
	if (context_range->to)
		add_branch(builder, callers.path, context_range->from, context_range->to, count);
	if (context_range->to && callers.is_truncated)
		truncations__add(&builder->counters->truncations, callers.truncation, count);
}

static void add_trace(struct builder *builder, const struct trace *trace, u64 count)
{
	const struct code *code = builder->code;
	struct instruction *to = code__at(code, trace->to), *end = code__at(code, trace->end);

	if (to && trace->from != ADDRESS_UNKNOWN)
		add_branch(builder, NULL, code__at(code, trace->from), to, count);
	if (to && end && code__falls_through(code, to, end))
		add_range(builder, NULL, to, end, count);
	else if (trace->end != ADDRESS_UNKNOWN && code__label(code, trace->to))
		builder->counters->nr_impossible_ranges += count;
}

void context_counters__add_counts(struct context_counters *counters, const struct counts *counts)
{
	struct builder builder = {
		.counters = counters,
		.code = counters->program->code,
		.callers = mem__zalloc(counts->paths.list.nr, sizeof(struct callers)),
		.scope_cache = mem__zalloc(BIT(SCOPE_CACHE_BITS), sizeof(struct scope_context)),
	};
	const u64 *times;

	counters->has_contexts = hash__nr(&counts->context_ranges);
	vec__for_each(path, &counts->paths.list)
		builder.callers[(*path)->id] = follow_call(
			&builder, get_callers(&builder, (*path)->parent), (*path)->call.at);
	hash__for_each(times, &counts->context_ranges)
		add_context_range(&builder, hash__key(&counts->context_ranges, times), *times);
	trace_table__for_each(entry, &counts->traces)
		add_trace(&builder, &entry->trace, entry->sums.times);
	context_counters__sort_and_merge(counters);
	if (!counters->nr_ranges && !counters->has_contexts)
		context_counters__estimate(counters, &counts->addresses);
	free(builder.scope_cache);
	free(builder.callers);
}

static void cover(struct context_counters *counters, u64 first, u64 last, u64 count)
{
	code__for_each(insn, counters->program->code, first, last) {
		if (insn->cover != counters->program->nr_covers) {
			insn->cover = counters->program->nr_covers;
			insn->count = 0;
			vec__push(&counters->covered, insn);
		}
		insn->count += count;
	}
}

void context_counters__cover(struct context_counters *counters,
			     const struct sample_counter *counter)
{
	counters->program->nr_covers++;
	counters->covered.nr = 0;
	vec__for_each(range, &counter->ranges)
		cover(counters, range->from, range->to, range->count);
}

void context_counters__cover_functions(struct context_counters *counters,
				       const struct sample_counter *counter)
{
	struct function_set functions __cleanup(function_set__exit) = {};

	context_counters__cover(counters, counter);
	if (counters->opts->fill_zero)
		function_set__add_all(&functions, counters->program);
	vec__for_each(range, &counter->ranges)
		function_set__add(&functions, counters->program, range->from);
	vec__for_each(function, &functions.list)
		vec__for_each(part, &(*function)->parts)
			cover(counters, part->start, part->end - 1, 0);
}

void context_counters__list_functions(struct context_counters *counters, struct function_set *set)
{
	bool *is_visited = mem__zalloc(counters->paths.list.nr, sizeof(bool)); /* by path */
	const struct sample_counter *counter;

	hash__for_each(counter, &counters->by_context) {
		for (const struct path *path = counters->has_probes ? counter->context.callers :
								      NULL;
		     path && !is_visited[path->id]; path = path->parent) {
			is_visited[path->id] = true;
			function_set__add(set, counters->program, path->call.at);
		}
	}
	vec__for_each(pair, &counters->pairs) {
		function_set__add(set, counters->program, pair->from);
		if (counted_pair__is_branch(pair))
			function_set__add(set, counters->program, pair->to);
	}
	free(is_visited);
}
