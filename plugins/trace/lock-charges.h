/* SPDX-License-Identifier: GPL-2.0-only */
/* Charges the waits for one lock to the threads that held it. */
#ifndef PERFX_PLUGINS_TRACE_LOCK_CHARGES_H
#define PERFX_PLUGINS_TRACE_LOCK_CHARGES_H

#include <perfx/plugin.h>

enum lock_mode : uint8_t {
	MODE_UNKNOWN,
	MODE_EXCLUSIVE,
	MODE_SHARED,
};

/* The end of a wait, or a release. */
struct lock_event {
	uint64_t time;
	uint64_t start; /* of a wait */
	const struct perfx_stack *stack;
	uint32_t thread;
	enum lock_mode
		mode; /* a release may leave it unknown, and gets it from the thread's wait */
	bool is_release;
	bool has_failed;  /* the wait did not acquire the lock */
	bool is_filtered; /* the wait is not to be charged */
	/* The results: the event's hold, if any, and the waiting time in and after it. */
	uint64_t hold_start, hold_end;
	double held_ns, handoff_ns;
};

/* From @time on, each holder is charged @rate ns for each ns. @total is its sum up to @time. */
struct charge_point {
	uint64_t time;
	double total, rate;
};

/* Zeroed is empty. */
struct lock_charges {
	PERFX_ARRAY(struct lock_event) events; /* in the order of their times */
	/* The results. */
	PERFX_ARRAY(struct charge_point) curve;
	double unattributed_ns;
};

void lock_charges__compute(struct lock_charges *charges);
/* The point of the curve that applies at @time, with its total advanced to @time. */
struct charge_point lock_charges__get_point(const struct lock_charges *charges, uint64_t time);
void lock_charges__exit(struct lock_charges *charges);

#endif
