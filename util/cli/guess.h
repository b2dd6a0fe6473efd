/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the name that a mistyped or shortened word was meant to be. */
#ifndef PERFX_CLI_GUESS_H
#define PERFX_CLI_GUESS_H

#include <stddef.h>

struct guess {
	const char *word;
	const char *best; /* NULL while no name has come near */
	size_t distance;
};

/* Of names that are equally near, the first is kept. */
void guess__offer(struct guess *guess, const char *name);

#endif
