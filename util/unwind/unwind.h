/* SPDX-License-Identifier: GPL-2.0-only */
/* User call stacks from the registers and the stack copy of a `--call-graph dwarf` sample. */
#ifndef PERFX_UNWIND_UNWIND_H
#define PERFX_UNWIND_UNWIND_H

#include "util/event/env.h"
#include "util/event/sample.h"
#include "util/event/stack-usage.h"
#include "util/symbol/map.h"
#include "util/unwind/rule-cache.h"

/* One worker's. A zeroed one is ready. */
struct unwinder {
	/*
	 * The last result, as a sample's call chain: the kernel's part as recorded, and then
	 * PERF_CONTEXT_USER before each address that is not a return address.
	 */
	VEC(u64) chain;
	struct dso *last_dso;	     /* where it stopped early; may be NULL */
	struct stack_usage *usage;   /* optional; set by the caller */
	const struct maps *jit_maps; /* of the sample's thread, or NULL; set by the caller */
	/* private */
	struct buf usage_bitmap;
	const struct env *env;
	const struct unwind_arch *arch; /* of @env */
	struct rule_cache cache;
};

/* Makes the chain of a sample with user registers and a stack, and says why it goes no further. */
enum unwind_end unwinder__run(struct unwinder *unwinder, const struct env *env,
			      const struct maps *maps, const struct sample *sample);
/*
 * The kernel's walk of frame pointers skips the caller of a function that has made no frame. If
 * the sample has that caller in a link register, makes the chain with it and returns true.
 */
bool unwinder__add_leaf_caller(struct unwinder *unwinder, const struct env *env,
			       const struct maps *maps, const struct sample *sample);
void unwinder__exit(struct unwinder *unwinder);

/* The marker that ends such a stack, such as "[stack copy too short]". NULL for a whole one. */
const char *unwind_end__label(enum unwind_end end);

#endif
