/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory and locks that are released at the end of a scope, as with the kernel's cleanup.h. */
#ifndef PERFX_BASE_CLEANUP_H
#define PERFX_BASE_CLEANUP_H

#include <pthread.h>

#include "util/base/vec.h"

/* For a local pointer to memory from malloc(), or NULL. */
#define __autofree __cleanup(vec__cleanup)

static inline void mutex__unlock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds @mutex until the end of the scope. */
#define guard(mutex)                                                        \
	pthread_mutex_t *guarded_mutex_ __cleanup(mutex__unlock) = (mutex); \
	pthread_mutex_lock(guarded_mutex_)

#endif
