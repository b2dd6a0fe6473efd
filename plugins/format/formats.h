/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats that are linked in, and the cleanup attribute of their local variables. */
#ifndef PERFX_PLUGINS_FORMAT_FORMATS_H
#define PERFX_PLUGINS_FORMAT_FORMATS_H

#include <perfx/plugin.h>
#include <stdlib.h>
#include <string.h>

static inline void free_first_member(void *variable)
{
	void *allocation;

	memcpy(&allocation, variable, sizeof(allocation));
	free(allocation);
}

/* For a pointer, a struct perfx_buf or a PERFX_ARRAY: frees it at the end of its scope. */
#define AUTO_FREE [[gnu::cleanup(free_first_member)]]

extern const struct perfx_plugin firefox_plugin, folded_plugin, html_plugin, pprof_plugin,
	svg_plugin;
/* pprof as perf_to_profile writes it. It has no options, and `perfx convert` does not list it. */
extern const struct perfx_plugin perf_to_profile_plugin;

#endif
