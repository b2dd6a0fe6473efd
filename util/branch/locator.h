/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns an address of a running process into a binary and its link-time address, for one worker. */
#ifndef PERFX_BRANCH_LOCATOR_H
#define PERFX_BRANCH_LOCATOR_H

#include "util/branch/target.h"
#include "util/session/machine.h"

#define LOCATOR_PAGE_SHIFT 12
#define LOCATOR_NR_WINDOWS 1024
#define NO_CODE		   UINT32_MAX

struct code_location {
	struct target *target; /* NULL if the address is in no mapping */
	u64 address;	       /* ADDRESS_FOREIGN unless the target has code there */
};

/* A range of one address space, over which the answer is the same. */
struct window {
	const struct maps *maps;
	u64 start, size;
	u64 bias;
	struct target *target;
	u32 code_id; /* the target's id if it has code here, else NO_CODE */
};

/* Zero it, and set @targets. */
struct locator {
	struct targets *targets;
	struct window windows[LOCATOR_NR_WINDOWS];
};

void locator__fill(struct locator *locator, struct window *window, const struct thread *thread,
		   u64 address);

static inline const struct maps *thread__get_maps_at(const struct thread *thread, u64 address)
{
	return address__is_kernel(address) ? thread->kernel_maps : thread->maps;
}

/* The result is good until the next call. */
static inline const struct window *locator__window(struct locator *locator,
						   const struct thread *thread, u64 address)
{
	const struct maps *maps = thread__get_maps_at(thread, address);
	struct window *window =
		&locator->windows[(address >> LOCATOR_PAGE_SHIFT) % LOCATOR_NR_WINDOWS];

	if (unlikely(window->maps != maps || address - window->start >= window->size)) {
		window->maps = maps;
		locator__fill(locator, window, thread, address);
	}
	return window;
}

/* @address as the target with @id sees it. No branch is taken, for none could be predicted. */
static inline u64 window__address(const struct window *window, u32 id, u64 address)
{
	return (address - window->bias) | -(u64)(window->code_id != id);
}

#endif
