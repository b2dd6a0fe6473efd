/* SPDX-License-Identifier: GPL-2.0-only */
/* The plugins that perfx knows: its own, which are linked in, then those that it loads. */
#ifndef PERFX_PLUGINS_HOST_REGISTRY_H
#define PERFX_PLUGINS_HOST_REGISTRY_H

#include <perfx/plugin.h>

#include "util/cli/options.h"

struct registry {
	VEC(const struct perfx_plugin *) plugins;
	VEC(void *) objects; /* from dlopen() */
};

/* --plugin, for a group whose values are a struct list. */
extern const struct option registry_options[];

/*
 * Loads what --plugin names in @argv, then what is in PERFX_PLUGIN_PATH and the install's
 * directory. Call registry__close() whatever it returns.
 */
int registry__open(struct registry *registry, int argc, char **argv, struct diag *diag);
void registry__close(struct registry *registry);

const struct perfx_plugin *registry__find(const struct registry *registry,
					  enum perfx_plugin_kind kind, const char *name);
/* The format with the longest extension that @path ends with, or NULL. */
const struct perfx_plugin *registry__format_of_path(const struct registry *registry,
						    const char *path);

#endif
