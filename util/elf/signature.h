/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the parts of a function's name, as C++, Rust, Go and Java spell them. */
#ifndef PERFX_ELF_SIGNATURE_H
#define PERFX_ELF_SIGNATURE_H

#include "util/base/buf.h"

/*
 * The length of @name up to its parameters. Parentheses that are part of the name stay: those in
 * templates, "operator()", "(anonymous namespace)::", "f(int)::{lambda()#1}" and Go's ".(*T).".
 */
size_t signature__name_length(const char *name);

/* Whether @requested is @name, less any of its scope, template arguments, parameters and suffix. */
bool signature__is_called(const char *name, const char *requested);

/*
 * Appends a short form of @name, with no return type, template arguments or parameters.
 * Returns where in @out its last part starts, after the namespaces and classes. A JIT
 * names code as it likes, so of those names only Java's are shortened.
 */
size_t signature__shorten(const char *name, bool is_jit, struct buf *out);

#endif
