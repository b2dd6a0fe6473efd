/* SPDX-License-Identifier: GPL-2.0-only */
/* One function, instruction by instruction, with its source lines and its metrics. */
#ifndef PERFX_ANNOTATE_ANNOTATION_H
#define PERFX_ANNOTATE_ANNOTATION_H

#include "util/annotate/disassembler.h"
#include "util/annotate/hotspots.h"
#include "util/dwarf/debuginfo.h"

struct annotated_insn {
	struct insn insn; /* at the file's own address */
	const u8 *bytes;
	const char *text;
	const struct inline_level *levels; /* innermost first */
	u32 nr_levels;
	bool is_jump_target;
	struct insn_metrics {
		struct metrics metrics;
		u64 runs; /* how often it was seen to execute */
	} *by_event;
};

/* At a @depth of 0 is the function itself. */
static inline const struct inline_level *annotated_insn__level(const struct annotated_insn *insn,
							       u32 depth)
{
	return &insn->levels[insn->nr_levels - 1 - depth];
}

struct annotation {
	const struct hotspots *hotspots;
	const struct hot_function *function;
	const struct binary *binary; /* has the function's code */
	VEC(struct annotated_insn) insns;
	struct insn_metrics *totals; /* by event */
	/* Samples counted for the instruction around them: the code that ran was patched. */
	u64 nr_misplaced;
	struct arena arena; /* private */
};

/*
 * Returns -ENOENT if no file has the function's code, -ENOEXEC if it is for another architecture
 * and -EFBIG if it is too long, with no message. Call annotation__exit() in any case.
 */
int annotation__build(struct annotation *annotation, const struct hotspots *hotspots,
		      const struct hot_function *function, enum asm_syntax syntax);
void annotation__exit(struct annotation *annotation);
/* Such as "no file has its code", for what annotation__build() returned. */
const char *annotation__strerror(int err);

/* The instruction that covers the file's @address, or NULL. */
struct annotated_insn *annotation__find(const struct annotation *annotation, u64 address);

#endif
