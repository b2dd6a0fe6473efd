// SPDX-License-Identifier: GPL-2.0-only
#include "util/cli/guess.h"

#include "util/base/text.h"

#define MAX_LENGTH 64
#define MIN_PREFIX 3

/* The fewest characters to add, drop, change or swap with a neighbor. */
static size_t count_edits(const char *a, size_t a_size, const char *b, size_t b_size)
{
	u8 edits[MAX_LENGTH + 1][MAX_LENGTH + 1];

	for (size_t i = 0; i <= a_size; i++) {
		for (size_t j = 0; j <= b_size; j++) {
			int least = i + j;

			if (i && j) {
				least = min(edits[i - 1][j], edits[i][j - 1]) + 1;
				least = min(least, edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			}
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				least = min(least, edits[i - 2][j - 2] + 1);
			edits[i][j] = least;
		}
	}
	return edits[a_size][b_size];
}

void guess__offer(struct guess *guess, const char *name)
{
	size_t size = strlen(guess->word), name_size = strlen(name), distance;
	bool is_prefix = size >= MIN_PREFIX && text__starts_with(name, guess->word);

	if (max(size, name_size) > MAX_LENGTH)
		return;
	distance = count_edits(guess->word, size, name, name_size);
	if ((is_prefix || distance <= size / 4) && (!guess->best || distance < guess->distance)) {
		guess->best = name;
		guess->distance = distance;
	}
}
