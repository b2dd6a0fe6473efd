/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Work that the first thread to need it does, while any others wait. Zeroed, it is not yet done.
 *
 *	if (once__begin(&once)) {
 *		...
 *		once__end(&once);
 *	}
 */
#ifndef PERFX_BASE_ONCE_H
#define PERFX_BASE_ONCE_H

#include <pthread.h>
#include <stdatomic.h>

#include "util/base/types.h"

struct once {
	atomic_bool done;
	pthread_mutex_t lock;
};

static inline bool once__is_done(struct once *once)
{
	return atomic_load_explicit(&once->done, memory_order_acquire);
}

static inline bool once__begin(struct once *once)
{
	if (likely(once__is_done(once)))
		return false;
	pthread_mutex_lock(&once->lock);
	if (!once__is_done(once))
		return true;
	pthread_mutex_unlock(&once->lock);
	return false;
}

static inline void once__end(struct once *once)
{
	atomic_store_explicit(&once->done, true, memory_order_release);
	pthread_mutex_unlock(&once->lock);
}

#endif
