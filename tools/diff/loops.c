// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/loops.h"

#include "util/arch/insn.h"

#define MAX_FUNCTION_SIZE MiB

/* Several branches to one address are one loop, which ends at the last. */
static void add_loop(struct code_loops *loops, u64 start, u64 end)
{
	if (loops->nr && vec__last(loops).start == start)
		loops->nr--;
	vec__push(loops, (struct code_loop){ start, end });
}

void code_loops__find(struct code_loops *loops, struct dso *dso, const struct symbol *function)
{
	const struct binary *code = dso__code_file(dso);
	u64 address, size = 0, barrier = 0;
	const u8 *bytes;

	if (!code || !insn__can_decode(code->machine) ||
	    !dso__offset_to_address(dso, function->start, &address))
		return;
	bytes = binary__bytes_at(code, address, &size);
	size = bytes ? min(min(size, function->size), MAX_FUNCTION_SIZE) : 0;
	for (u64 at = 0; at < size;) {
		struct insn insn = insn__decode(code->machine, bytes + at, size - at, address + at);
		u64 target = insn.target - address;

		/* A jump back over a return is a cold block that rejoins the function. */
		if (insn.is_direct && insn.kind != INSN_CALL && target <= at &&
		    (insn.kind == INSN_CONDITIONAL || target >= barrier))
			add_loop(loops, function->start + target, function->start + at + insn.size);
		at += insn.size;
		if (insn.kind == INSN_RETURN || (insn.kind == INSN_JUMP && target >= size))
			barrier = at;
	}
}

int code_loops__find_innermost(const struct code_loops *loops, u64 offset)
{
	const struct code_loop *best = NULL;

	vec__for_each(loop, loops)
		if (loop->start <= offset && offset < loop->end &&
		    (!best || loop->end - loop->start < best->end - best->start))
			best = loop;
	return best ? (int)(best - loops->at) : -1;
}
