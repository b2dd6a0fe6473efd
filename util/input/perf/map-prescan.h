/* SPDX-License-Identifier: GPL-2.0-only */
/* A second pass over a recording, for what can be known only at its end. */
#ifndef PERFX_INPUT_PERF_MAP_PRESCAN_H
#define PERFX_INPUT_PERF_MAP_PRESCAN_H

#include "util/base/hash.h"
#include "util/input/input.h"

struct mapped_file {
	u64 time;
	u64 inode, generation;
};

struct final_state {
	struct hash
		last_mapped;	/* a path to the struct mapped_file that was mapped last under it */
	struct hash exit_times; /* a pid to the time when its main thread last exited */
};

/* It finds nothing in a live pipe. Any thread may call it, even while the input is being read. */
void input__prescan_maps(struct input *input, struct final_state *state);
void final_state__exit(struct final_state *state);

#endif
