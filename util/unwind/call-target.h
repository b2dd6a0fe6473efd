/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the function that the call before a return address leads to, from the binaries alone. */
#ifndef PERFX_UNWIND_CALL_TARGET_H
#define PERFX_UNWIND_CALL_TARGET_H

#include "util/base/hash.h"
#include "util/symbol/dso.h"

/* It has an address or a name, or neither if the target is unknown. */
struct call_target {
	u64 address;	  /* in the code file of the caller */
	const char *name; /* of an imported function, perhaps with a suffix after "@" */
};

/* One worker's cache. */
struct call_targets {
	struct hash slots; /* a dso and the address of a GOT slot, to a struct call_target */
};

#define CALL_TARGETS_INIT ((struct call_targets){ HASH_OF(struct call_target) })

/* @return_address is in the code file of @dso. */
struct call_target call_targets__find(struct call_targets *targets, struct dso *dso,
				      u64 return_address);
/* Returns the address at which @library defines the function @target.name, or 0. */
u64 call_target__find_export(struct call_target target, const struct binary *library);
void call_targets__exit(struct call_targets *targets);

#endif
