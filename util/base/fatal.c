// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/fatal.h"

static fatal_handler_fn *fatal_handler;

void fatal__set_handler(fatal_handler_fn *handler)
{
	fatal_handler = handler;
}

[[noreturn]] static void call_handler(const char *message)
{
	if (fatal_handler)
		fatal_handler(message);
	__builtin_trap();
}

void fatal__out_of_memory(void)
{
	call_handler("perfx: out of memory\n");
}

void fatal__out_of_descriptors(void)
{
	call_handler("perfx: too many open files\nhint: raise the limit with 'ulimit -n'\n");
}
