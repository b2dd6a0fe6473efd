/* SPDX-License-Identifier: GPL-2.0-only */
/* What the views of perfx lock share. */
#ifndef PERFX_PLUGINS_TRACE_LOCK_H
#define PERFX_PLUGINS_TRACE_LOCK_H

#include "view.h"

/* In the order of LOCK_VIEWS. */
enum lock_view {
	CALLERS,
	STACKS,
	LOCKS,
	THREADS,
	LONGEST,
	HOLDERS,
	HOLDER_STACKS,
	HOLDER_THREADS,
	ACTIVITY,
	FLAME,
};

#define LOCK_VIEWS \
	"callers|stacks|locks|threads|longest|holders|holder-stacks|holder-threads|activity|flame"

/* The kernel's LCB_F_* flags. */
enum lock_flags {
	LOCK_SPIN = 1 << 0,
	LOCK_READ = 1 << 1,
	LOCK_WRITE = 1 << 2,
	LOCK_RT = 1 << 3,
	LOCK_PERCPU = 1 << 4,
	LOCK_MUTEX = 1 << 5,
};

/* What the functions of a stack say. Equal texts are one pointer. */
struct lock_stack {
	const char *caller; /* the innermost function above the locking code */
	const char *folded; /* only in the views that show whole stacks */
	/* Of a release: LOCK_SPIN, LOCK_READ and LOCK_WRITE, as far as the names tell. */
	unsigned int release_flags;
};

/* A row of the views from HOLDERS on. */
struct holder_row {
	struct durations holds; /* only the count is used */
	double total_ns;	/* of the waiters */
	double handoff_ns;	/* the part of that which followed a release */
};

struct lock {
	struct view view;
	struct perfx_hash *stacks; /* of struct lock_stack */
	struct perfx_hash *texts;
	struct perfx_hash *row_locks; /* the addresses of each row's locks */
	struct perfx_hash *row_names; /* the names of those that have one */
	double total_ns;	      /* of all rows of holders */
};

static inline struct lock *view__get_lock(struct view *view)
{
	static_assert(offsetof(struct lock, view) == 0);
	return (struct lock *)view;
}

/* lock-names.c */

void lock__init_names(struct lock *lock);
void lock__exit_names(struct lock *lock);

/* @stack may be NULL. */
const struct lock_stack *lock__describe_stack(struct lock *lock, const struct perfx_stack *stack);
const char *lock__intern_text(struct lock *lock, const char *text);

void lock__add_to_row(struct lock *lock, const void *row, uint32_t input, uint64_t address);
/* After reading, and before the next function. */
void lock__resolve_names(struct lock *lock);
/* A cell with the names of the static locks of @row. */
void lock__print_names(struct lock *lock, const void *row);
/* A cell with the name of one lock. */
void lock__print_name(struct lock *lock, uint32_t input, uint64_t address);

/* lock-holders.c */

/* For view__print_rows(): the greatest total first. */
int holder_row__compare(const void *left, const void *right);
/* Reads the session, and prints one of the views from HOLDERS on. */
int lock__show_holders(struct lock *lock);

#endif
