/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code that a process generated. Its anonymous memory is one dso, named by /tmp/perf-PID.map.
 *
 * A jitdump is a dso of its own, which a process announces by mapping the file. It says when each
 * function was put where, so the sequencer replays it as maps, in a layer above the process's own.
 */
#ifndef PERFX_SYMBOL_JIT_JIT_H
#define PERFX_SYMBOL_JIT_JIT_H

#include "util/symbol/dso.h"
#include "util/symbol/jit/jit-code.h"

struct dso_state;
struct jit;

bool dso__is_jitdump(const struct dso *dso);
/* After the run: whether @dso, which may be NULL, is JIT code in a recording that has a JVM. */
bool dso__may_be_java(const struct dso *dso);

/* For the sequencer: when @dump next changes the code, or UINT64_MAX. The first call reads it. */
u64 jitdump__next_time(struct dso *dump);
/* Returns @layer with the changes up to @time. */
const struct maps *jitdump__replay(struct dso *dump, const struct maps *layer, u64 time);

void jit__load_symbols(struct dso_state *dso);
void jit__delete(struct jit *jit);
/* Where several functions lay in turn and nothing tells when, any one name could be wrong. */
const struct symbol *jit__find_symbol(const struct dso_state *dso, u64 offset);
/* NULL unless a jitdump gives one. */
const struct jit_line *jit__find_line(struct dso *dso, u64 offset);
/*
 * The function at @offset of a jitdump, as an ELF image with its code and any .eh_frame, at the
 * addresses where it ran. *@address is set to that of @offset. Returns NULL if @dso is no jitdump,
 * or lacks the bytes. The image lives as long as @dso.
 */
const struct binary *jit__get_function_image(struct dso *dso, u64 offset, u64 *address);
/* Whether a jitdump has the bytes, or the unwind rules, of the function at @offset. */
bool jit__has_code(struct dso *dso, u64 offset);
bool jit__has_unwind_rules(struct dso *dso, u64 offset);
bool jit__is_found(const struct dso_state *dso);
/* Appends the perf map or the jitdump that served @dso, if any. */
void jit__write(const struct dso_state *dso, struct buf *out);

#endif
