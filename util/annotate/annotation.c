// SPDX-License-Identifier: GPL-2.0-only
#include "util/annotate/annotation.h"

#include "util/base/search.h"
#include "util/symbol/dso-lines.h"
#include "util/symbol/jit/jit.h"

#define MAX_FUNCTION_SIZE (16 * MiB)

struct annotated_insn *annotation__find(const struct annotation *annotation, u64 address)
{
	struct annotated_insn *found =
		search__floor(annotation->insns.at, annotation->insns.nr, insn.address, address);

	return found && address - found->insn.address < found->insn.size ? found : NULL;
}

static struct insn_metrics *new_metrics(struct annotation *annotation)
{
	return arena__zalloc(&annotation->arena,
			     annotation->hotspots->events.nr * sizeof(struct insn_metrics));
}

/* Returns the file with the code of @function, or NULL. *@start is set to the address there. */
static const struct binary *find_code(const struct hot_function *function, u64 *start)
{
	struct dso *dso = function->dso;

	if (dso->kind == DSO_JIT)
		return jit__get_function_image(dso, function->symbol->start, start);
	return dso__offset_to_address(dso, function->symbol->start, start) ? dso__code_file(dso) :
									     NULL;
}

static int disassemble(struct annotation *annotation, enum asm_syntax syntax)
{
	const struct hot_function *function = annotation->function;
	struct disassembler *disassembler;
	struct buf text __cleanup(buf__exit) = {};
	u64 start, size = 0;
	const struct binary *binary = annotation->binary = find_code(function, &start);
	const u8 *bytes;

	if (!binary)
		return -ENOENT;
	bytes = binary__bytes_at(binary, start, &size);
	size = min(size, function->symbol->size);
	if (!bytes || !size)
		return -ENOENT;
	if (size > MAX_FUNCTION_SIZE)
		return -EFBIG;
	disassembler = disassembler__new(function->dso, binary, start, start + size, syntax);
	if (!disassembler)
		return -ENOEXEC;
	for (u64 at = 0; at < size; at += vec__last(&annotation->insns).insn.size) {
		struct annotated_insn *insn = vec__add(&annotation->insns);

		text.size = 0;
		insn->bytes = bytes + at;
		insn->insn = disassembler__format(disassembler, insn->bytes, size - at, start + at,
						  &text);
		insn->text = arena__strndup(&annotation->arena, text.data, text.size);
		insn->by_event = new_metrics(annotation);
	}
	disassembler__delete(disassembler);
	return 0;
}

static void mark_jump_targets(struct annotation *annotation)
{
	vec__for_each(jump, &annotation->insns) {
		struct annotated_insn *target = annotation__find(annotation, jump->insn.target);

		if (jump->insn.is_direct && jump->insn.kind != INSN_CALL && target)
			target->is_jump_target = true;
	}
}

static void add_levels(struct annotation *annotation)
{
	const struct hot_function *function = annotation->function;
	const u64 bias = annotation->insns.at[0].insn.address - function->symbol->start;
	struct inline_chain chain = {};

	vec__for_each(insn, &annotation->insns) {
		dso__find_inline_chain(function->dso, insn->insn.address - bias, &chain);
		insn->levels =
			arena__copy(&annotation->arena, chain.at, chain.nr * sizeof(*chain.at));
		insn->nr_levels = chain.nr;
	}
	vec__exit(&chain);
}

static void add_metrics(struct annotation *annotation)
{
	u64 start = annotation->insns.at[0].insn.address;

	annotation->totals = new_metrics(annotation);
	vec__for_each(spot, &annotation->function->spots) {
		struct annotated_insn *insn = annotation__find(annotation, start + spot->offset) ?:
						      &vec__last(&annotation->insns);

		metrics__add(&insn->by_event[spot->event].metrics, &spot->metrics);
		metrics__add(&annotation->totals[spot->event].metrics, &spot->metrics);
		if (insn->insn.address != start + spot->offset)
			annotation->nr_misplaced += spot->metrics.cost.samples;
	}
}

static void count_runs(struct annotation *annotation, size_t event)
{
	u64 open = 0;

	vec__for_each(insn, &annotation->insns) {
		struct insn_metrics *here = &insn->by_event[event];

		here->runs = open + here->metrics.nr_range_starts;
		open = here->runs - here->metrics.runs_ended;
		annotation->totals[event].runs += here->runs;
	}
}

int annotation__build(struct annotation *annotation, const struct hotspots *hotspots,
		      const struct hot_function *function, enum asm_syntax syntax)
{
	int err;

	*annotation = (struct annotation){ .hotspots = hotspots, .function = function };
	err = disassemble(annotation, syntax);
	if (err)
		return err;
	mark_jump_targets(annotation);
	add_levels(annotation);
	add_metrics(annotation);
	for (size_t event = 0; event < hotspots->events.nr; event++)
		count_runs(annotation, event);
	return 0;
}

void annotation__exit(struct annotation *annotation)
{
	vec__exit(&annotation->insns);
	arena__exit(&annotation->arena);
}

const char *annotation__strerror(int err)
{
	if (err == -ENOEXEC)
		return HAS_ZYDIS ? "only x86 and AArch64 are disassembled" :
				   "the static build disassembles only AArch64";
	return err == -EFBIG ? "it is longer than 16 MiB" : "no file has its code";
}
