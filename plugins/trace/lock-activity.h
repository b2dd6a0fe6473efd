/* SPDX-License-Identifier: GPL-2.0-only */
/* What the holders of locks were doing while others waited. */
#ifndef PERFX_PLUGINS_TRACE_LOCK_ACTIVITY_H
#define PERFX_PLUGINS_TRACE_LOCK_ACTIVITY_H

#include "lock-charges.h"
#include "lock.h"

/* The function that held a lock, and that lock. */
struct holder {
	const char *function;
	const char *type;
	uint32_t input;
	uint64_t address;
};

struct activity *activity__new(struct lock *lock);
void activity__delete(struct activity *activity);

/* While reading: @span is a state of a thread. */
void activity__add_state(struct activity *activity, const struct perfx_span *span);
/* After reading: divides the charge of @hold among the states of its thread. */
void activity__add_hold(struct activity *activity, const struct holder *holder,
			const struct lock_charges *charges, const struct lock_event *hold);
void activity__add_unattributed(struct activity *activity, const struct holder *holder, double ns);
/* Prints the table, or draws the flame graph. */
int activity__print(struct activity *activity);

#endif
