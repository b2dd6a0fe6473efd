/* SPDX-License-Identifier: GPL-2.0-only */
/* What GCC and LLVM append to the name of a copy or a part of a function, as in "parse.isra.0". */
#ifndef PERFX_ELF_SYMBOL_SUFFIX_H
#define PERFX_ELF_SYMBOL_SUFFIX_H

#include "util/base/slice.h"

enum symbol_suffix_flags {
	SUFFIX_CLONE = 1 << 0,	  /* its parameters may have been changed */
	SUFFIX_FRAGMENT = 1 << 1, /* it is a part of the function, and not every call enters it */
};

/* Removes the suffixes from @name, which may be demangled. Returns their flags. */
unsigned int symbol_name__strip_suffixes(struct slice *name);

#endif
