/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_INPUT_PERF_PERF_DATA_H
#define PERFX_INPUT_PERF_PERF_DATA_H

#include "util/input/input.h"

/* Whether the first bytes of an input are those of a perf.data, even a truncated one. */
bool perf_data__has_magic(const void *start, size_t size);

/* Reads the header of @input->stream, and adds a source for each file of the recording. */
int perf_data__open(struct input *input);

#endif
