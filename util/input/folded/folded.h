/* SPDX-License-Identifier: GPL-2.0-only */
/* Folded stacks as an input. */
#ifndef PERFX_INPUT_FOLDED_FOLDED_H
#define PERFX_INPUT_FOLDED_FOLDED_H

#include "util/input/input.h"

/* Whether the first lines of @stream are folded stacks. Consumes nothing. */
bool folded_input__detect(struct stream *stream);
/* Reads the whole file, and gives @input its events and its source. */
int folded_input__open(struct input *input);

#endif
