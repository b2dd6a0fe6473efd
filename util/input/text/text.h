/* SPDX-License-Identifier: GPL-2.0-only */
/* `perf script` text as an input. */
#ifndef PERFX_INPUT_TEXT_TEXT_H
#define PERFX_INPUT_TEXT_TEXT_H

#include "util/input/input.h"

/* Gives @input its source, and the events and machine that the start of the text shows. */
int text_input__open(struct input *input);

#endif
