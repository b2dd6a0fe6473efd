/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's symbols, as perfx record keeps them in a recording: the text of /proc/kallsyms,
 * with the addresses of that very boot. Documentation/perfx-record.adoc gives the format. Users
 * store these files, so every version of the section that was ever written must stay readable.
 */
#ifndef PERFX_SYMBOL_KERNEL_KERNEL_SECTION_H
#define PERFX_SYMBOL_KERNEL_KERNEL_SECTION_H

#include "util/base/diag.h"
#include "util/event/env.h"

void kernel_section__write(const struct buf *kallsyms, struct buf *section);

/*
 * Appends the kallsyms text of a recording to @kallsyms. Returns -ENOENT if it has none. If it has
 * one that cannot be read, this says why and appends nothing.
 */
int kernel_section__read(const struct env *env, struct buf *kallsyms, struct diag *diag);

#endif
