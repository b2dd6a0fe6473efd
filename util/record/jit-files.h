/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf map or jitdump of a process, if a reader could not use it once the process has ended:
 * the file is in a container, or belongs to a service's own user. The recording then gets a copy.
 */
#ifndef PERFX_RECORD_JIT_FILES_H
#define PERFX_RECORD_JIT_FILES_H

#include "util/symbol/dso.h"

struct jit_file;

/* For a dso of JIT code, while its process runs. Returns NULL if no copy is needed. */
struct jit_file *jit_file__open(struct dso *dso);
/* Copies the file and releases it, once. Call it when the process exits. */
void jit_file__copy(struct jit_file *file);
/* Copies the file, and appends it to the feature section @section. */
void jit_file__add_to_section(struct jit_file *file, struct buf *section);
void jit_file__delete(struct jit_file *file);

#endif
