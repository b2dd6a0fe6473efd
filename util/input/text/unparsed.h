/* SPDX-License-Identifier: GPL-2.0-only */
/* The lines of a text that were not understood, and the messages about them. */
#ifndef PERFX_INPUT_TEXT_UNPARSED_H
#define PERFX_INPUT_TEXT_UNPARSED_H

#include "util/input/input.h"

struct unparsed_lines {
	u64 nr;
	u64 first_number; /* counted from 1 */
	char first_text[101];
};

/* Warns, if there are any. */
void unparsed_lines__warn(const struct unparsed_lines *lines, const struct input *input);
/* The error for a text that has no samples. Returns 0 if its corruption has been reported. */
int unparsed_lines__reject_input(const struct unparsed_lines *lines, const struct input *input);

#endif
