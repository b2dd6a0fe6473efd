/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A hardware trace decoder, as a session sees it. The decoder adds sources of samples to an input
 * whose AUX buffers it can read, and embeds a struct auxtrace in its own state.
 */
#ifndef PERFX_SESSION_AUXTRACE_H
#define PERFX_SESSION_AUXTRACE_H

#include "util/input/input.h"

struct auxtrace {
	/* Once the input has been read: reports corrupt trace data. */
	void (*finish)(const struct auxtrace *auxtrace);
	/* Warns of what was lost or could not be attributed. */
	void (*summarize)(const struct auxtrace *auxtrace);
	/* Called after the input has been stopped. */
	void (*delete)(struct auxtrace *auxtrace);
};

/* A decoder embeds this in its options. */
struct auxtrace_opts {
	/* Sets *@auxtrace to NULL if the opened @input has nothing to decode. */
	int (*attach)(const struct auxtrace_opts *opts, struct input *input,
		      struct auxtrace **auxtrace);
	bool is_raw; /* the inputs are bare trace data, not perf.data */
};

#endif
