// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/sort.h"

#include <stdlib.h>

#include "util/base/cursor.h"
#include "util/base/mem.h"

#define DIGIT_BITS 8
#define DIGIT_MASK (BIT(DIGIT_BITS) - 1)

struct keyed {
	u64 key;
	size_t index;
};

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t nr, int shift)
{
	size_t next[DIGIT_MASK + 2] = {};

	for (size_t i = 0; i < nr; i++)
		next[1 + (from[i].key >> shift & DIGIT_MASK)]++;
	for (size_t digit = 1; digit <= DIGIT_MASK; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < nr; i++)
		to[next[from[i].key >> shift & DIGIT_MASK]++] = from[i];
}

/* Moves each element to its sorted index, by following the cycles of the permutation. */
static void permute(u8 *array, size_t element_size, struct keyed *order, size_t nr)
{
	u8 *saved = mem__alloc(element_size);

	for (size_t first = 0; first < nr; first++) {
		memcpy(saved, array + first * element_size, element_size);
		for (size_t to = first, from; (from = order[to].index) != to; to = from) {
			memcpy(array + to * element_size,
			       from == first ? saved : array + from * element_size, element_size);
			order[to].index = to;
		}
	}
	free(saved);
}

void sort__by_u64(void *array, size_t nr, size_t element_size, size_t key_offset)
{
	struct keyed *both, *keys, *scratch;
	u64 varying = 0, last = 0;
	bool is_sorted = true;

	for (size_t i = 0; i < nr; i++) {
		u64 key = load_u64((u8 *)array + i * element_size + key_offset, false);

		is_sorted &= key >= last;
		varying |= i ? key ^ last : 0;
		last = key;
	}
	if (is_sorted)
		return;
	keys = both = mem__resize(NULL, 2 * nr, sizeof(*both));
	scratch = both + nr;
	for (size_t i = 0; i < nr; i++)
		keys[i] = (struct keyed){
			load_u64((u8 *)array + i * element_size + key_offset, false), i
		};
	for (int shift = 0; shift < 64; shift += DIGIT_BITS)
		if (varying >> shift & DIGIT_MASK) {
			struct keyed *sorted = scratch;

			sort_by_digit(keys, sorted, nr, shift);
			scratch = keys;
			keys = sorted;
		}
	permute(array, element_size, keys, nr);
	free(both);
}
