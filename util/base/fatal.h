/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Running out of memory or of file descriptors ends the program, since libraries would report
 * either as a corrupt or missing file. util/ never picks an exit status, so the program sets a
 * handler.
 */
#ifndef PERFX_BASE_FATAL_H
#define PERFX_BASE_FATAL_H

/* It must not return. Any thread may call it, from inside any library. */
typedef void fatal_handler_fn(const char *message);

/* Call it before any thread starts. With none, the program traps. */
void fatal__set_handler(fatal_handler_fn *handler);

[[noreturn]] void fatal__out_of_memory(void);
[[noreturn]] void fatal__out_of_descriptors(void);

#endif
