/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_ELF_DEMANGLE_H
#define PERFX_ELF_DEMANGLE_H

#include "util/base/buf.h"

/*
 * Appends the source name that @mangled stands for in C++, Rust, D, OCaml or the JVM: with its
 * parameters, and without Rust's hash or a default symbol version ("@@VERSION"). Returns false,
 * having added nothing, for any other name.
 */
bool demangle(const char *mangled, struct buf *out);
/* A quick test: demangle() fails for any @name for which this returns false. */
bool may_be_mangled(const char *name);

/* Likewise for GNAT. Its names are valid in C too, so call this only for an Ada binary. */
bool demangle_ada(const char *mangled, struct buf *out);

/* For demangle(), which discards what they appended if they fail. */
bool demangle_jvm(const char *mangled, struct buf *out);
bool demangle_ocaml(const char *mangled, struct buf *out);

#endif
