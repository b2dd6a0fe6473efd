/* SPDX-License-Identifier: GPL-2.0-only */
/* Growable arrays. A zeroed VEC(type) is empty; growth moves the elements. */
#ifndef PERFX_BASE_VEC_H
#define PERFX_BASE_VEC_H

#include <stdlib.h>

#include "util/base/mem.h"

/* A named one, for a vector that is passed to functions. */
#define DEFINE_VEC(name, type) \
	struct name {          \
		type *at;      \
		size_t nr;     \
		size_t cap;    \
	}
#define VEC(type) DEFINE_VEC(, type)

/* Reserves capacity for @more elements past the last. */
#define vec__reserve(vec, more)                                                             \
	do {                                                                                \
		if (unlikely((vec)->cap - (vec)->nr < (size_t)(more))) {                    \
			(vec)->cap = 2 * (vec)->nr + (more) + 7;                            \
			(vec)->at = mem__resize((vec)->at, (vec)->cap, sizeof(*(vec)->at)); \
		}                                                                           \
	} while (0)

/* Reserves @min_capacity elements in an empty vector, on huge pages if they are many. */
#define vec__reserve_bulk(vec, min_capacity) \
	((vec)->cap = (min_capacity) + 1,    \
	 (vec)->at = mem__alloc_bulk((vec)->cap * sizeof(*(vec)->at)))

#define vec__push(vec, ...)                           \
	do {                                          \
		vec__reserve(vec, 1);                 \
		(vec)->at[(vec)->nr] = (__VA_ARGS__); \
		(vec)->nr++;                          \
	} while (0)

/* Appends a zeroed element and yields a pointer to it. */
#define vec__add(vec)                                                 \
	({                                                            \
		vec__reserve(vec, 1);                                 \
		memset(&(vec)->at[(vec)->nr], 0, sizeof(*(vec)->at)); \
		&(vec)->at[(vec)->nr++];                              \
	})

/* Grows to at least @min_count elements, the new ones zeroed: for arrays indexed by an id. */
#define vec__extend(vec, min_count)                                                      \
	do {                                                                             \
		if ((size_t)(min_count) > (vec)->nr) {                                   \
			size_t missing_ = (min_count) - (vec)->nr;                       \
			vec__reserve(vec, missing_);                                     \
			memset((vec)->at + (vec)->nr, 0, missing_ * sizeof(*(vec)->at)); \
			(vec)->nr += missing_;                                           \
		}                                                                        \
	} while (0)

#define vec__last(vec) ((vec)->at[(vec)->nr - 1])

#define vec__sort(vec, comparison)                                                   \
	do {                                                                         \
		if ((vec)->nr > 1)                                                   \
			qsort((vec)->at, (vec)->nr, sizeof(*(vec)->at), comparison); \
	} while (0)

#define vec__exit(vec)                      \
	do {                                \
		free((void *)(vec)->at);    \
		(vec)->at = NULL;           \
		(vec)->nr = (vec)->cap = 0; \
	} while (0)

/* For __cleanup(). The first member of any VEC is its array. */
static inline void vec__cleanup(void *vec)
{
	void *elements;

	memcpy(&elements, vec, sizeof(elements));
	free(elements);
}

/* Declares @item, a pointer to each element in turn. */
#define vec__for_each(item, vec) \
	for (auto item = (vec)->at; item && item < (vec)->at + (vec)->nr; item++)

#endif
