/* SPDX-License-Identifier: GPL-2.0-only */
/* Restores the caller that a frame pointer chain lacks when its leaf has made no frame. */
#ifndef PERFX_UNWIND_REPAIR_H
#define PERFX_UNWIND_REPAIR_H

#include "util/symbol/frame.h"
#include "util/unwind/call-target.h"

/* One worker's caches. A zeroed one is ready. */
struct stack_repair {
	VEC(const struct return_site *) return_sites; /* by site id; NULL until decoded */
	struct arena arena;
	struct hash results; /* two site ids, to a struct repair_result */
	struct hash callees; /* a dso and an address, to a struct callee */
	struct call_targets targets;
};

struct restored_caller {
	const struct map *map;
	u64 address;
	bool is_return; /* @address follows the call; otherwise it is the start of the function */
};

/*
 * @leaf is the first user frame of a chain, and @next the frame after it. Returns true and sets
 * @caller if the code proves that a function between them is missing.
 */
bool stack_repair__find_caller(struct stack_repair *repair, const struct frame *leaf,
			       const struct frame *next, struct restored_caller *caller);
void stack_repair__exit(struct stack_repair *repair);

#endif
