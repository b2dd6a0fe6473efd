/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The symbol maps that perfcollect packs beside its text, for .NET code that perf left unnamed.
 * perf-PID.map names JIT code. IMAGE.{GUID}.map names a precompiled image, and perfinfo-PID.map
 * gives each image's path, GUID and, in newer runtimes, load address.
 */
#ifndef PERFX_INPUT_TEXT_PERFCOLLECT_H
#define PERFX_INPUT_TEXT_PERFCOLLECT_H

#include "util/base/slice.h"
#include "util/event/sample.h"
#include "util/input/input.h"

struct perfcollect {
	struct hash maps;   /* by file name */
	struct hash images; /* by path */
	struct arena arena;
};

void perfcollect__init(struct perfcollect *symbols);
void perfcollect__exit(struct perfcollect *symbols);

/* Reads the maps of the archive that @input came in, if any. */
int perfcollect__read_maps(struct perfcollect *symbols, const struct input *input);
/* Gives @frame, which has a dso, its symbol if a map has one. */
void perfcollect__name_frame(const struct perfcollect *symbols, struct named_frame *frame);

#endif
