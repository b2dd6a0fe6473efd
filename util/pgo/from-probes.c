// SPDX-License-Identifier: GPL-2.0-only
/*
 * Profiles by pseudo probe. When the compiler copies a block it copies its probe, and each copy
 * runs for a part of the original's count, so copies are summed.
 */
#include "util/pgo/build.h"

static int compare_indexes(const void *a, const void *b)
{
	return compare((*(const struct label *const *)a)->index,
		       (*(const struct label *const *)b)->index);
}

static void request_function(struct probes *probes, const struct code *code,
			     const struct function *function, struct hash *symbols,
			     struct hash *starts)
{
	probes__request(probes, function->name->text, strlen(function->name->text));
	vec__for_each(part, &function->parts) {
		const struct label *label = code__label(code, part->start);

		hash__intern(starts, &part->start, sizeof(part->start), NULL);
		for (; label && label->address == part->start;
		     label = label > code->labels.at ? label - 1 : NULL) {
			hash__intern(symbols, label->name, strlen(label->name), NULL);
			/* The probes of a coroutine's "f.resume" belong to f. */
			probes__request(probes, label->name, name__symbol_length(label->name));
		}
	}
}

const char *probes__load(struct probes *probes, struct program *program,
			 const struct function_set *functions)
{
	const struct code *code = program->code;
	VEC(const struct label *) labels __cleanup(vec__cleanup) = {};
	struct hash symbols __cleanup(hash__exit) = {}, starts __cleanup(hash__exit) = {};
	bool swap = code->file->swap;

	vec__for_each(function, &functions->list)
		request_function(probes, code, *function, &symbols, &starts);
	vec__for_each(label, &code->labels)
		if (hash__find(&symbols, label->name, strlen(label->name)))
			vec__push(&labels, label);
	vec__sort(&labels, compare_indexes);
	vec__for_each(label, &labels)
		probes__add_symbol(probes, (*label)->name, (*label)->address,
				   hash__find(&starts, &(*label)->address, sizeof(u64)));
	return probes__read(probes, cursor__over(code->probes->data, code->probes->size, swap),
			    cursor__over(code->probe_names->data, code->probe_names->size, swap),
			    &program->names);
}

/* A copy that was inlined at an unknown call, of index 0, counts as the function itself. */
static struct pgo_node *get_node(struct pgo_profile *profile, const struct probe_scope *scope)
{
	struct pgo_node *parent =
		scope->caller && scope->call_index ? get_node(profile, scope->caller) : NULL;
	struct pgo_node *node = pgo_profile__add_node(
		profile, parent, location__of(scope->call_index, 0), scope->name);

	node->checksum = scope->checksum;
	return node;
}

static void add_probe(struct pgo_profile *profile, const struct probe *probe, u64 count)
{
	struct pgo_node *node = get_node(profile, probe->scope);

	*pgo_profile__line(profile, node, probe__get_location(probe)) += count;
	node->head += probe->index == PROBE_ENTRY_INDEX ? count : 0;
	for (; node; node = node->parent)
		node->total += count;
}

void pgo_profile__add_probes(struct pgo_profile *profile, struct context_counters *counters,
			     const struct probes *probes)
{
	const struct sample_counter *counter = context_counters__get(counters, (struct context){});

	context_counters__cover_functions(counters, counter);
	vec__for_each(insn, &counters->covered)
		probes__for_each_site(site, probes, (*insn)->address, (*insn)->address)
			add_probe(profile, site->probe, (*insn)->count);
	vec__for_each(branch, &counter->branches) {
		const struct name *callee = program__callee(counters->program, branch->to);
		const struct probe *call = probes__call_at(probes, branch->from);

		if (callee && call)
			pgo_profile__add_call(profile, get_node(profile, call->scope),
					      location__of(call->index, 0), callee, branch->count);
	}
}
