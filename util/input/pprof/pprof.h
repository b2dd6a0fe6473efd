/* SPDX-License-Identifier: GPL-2.0-only */
/* pprof's profile.proto as an input. */
#ifndef PERFX_INPUT_PPROF_PPROF_H
#define PERFX_INPUT_PPROF_PPROF_H

#include "util/input/input.h"

/* The format has no magic number, so this checks that the @size bytes at @start parse as one. */
bool pprof_input__detect(const void *start, size_t size);
/* Reads the whole file, and gives @input its events and its source. */
int pprof_input__open(struct input *input);

#endif
