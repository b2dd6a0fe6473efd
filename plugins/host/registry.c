// SPDX-License-Identifier: GPL-2.0-only
#include "plugins/host/registry.h"

#include <dirent.h>
#include <dlfcn.h>

#include "plugin-dir.h"
#include "plugins/format/formats.h"
#include "plugins/trace/analyses.h"
#include "util/base/text.h"

/* In the order in which they are listed. */
static const struct perfx_plugin *const linked_in[] = {
	&pprof_plugin,	 &folded_plugin, &html_plugin,	&svg_plugin, &timeline_plugin,
	&firefox_plugin, &sched_plugin,	 &block_plugin, &irq_plugin, &lock_plugin,
};

const struct option registry_options[] = {
	{ OPTION_REPEATED, 0, "plugin", 0, "FILE", "load a format or a command" },
	OPT_END(),
};

/* The size of a struct perfx_plugin in release 0.1.0. Later releases only add members. */
#define SMALLEST_PLUGIN (offsetof(struct perfx_plugin, run) + sizeof(void *))

static bool is_well_formed(const struct perfx_plugin *plugin)
{
	if (plugin->size < SMALLEST_PLUGIN || plugin->kind > PERFX_COMMAND || !plugin->name ||
	    !plugin->summary || !plugin->run)
		return false;
	for (const struct perfx_option *at = plugin->options; at && at->type; at++)
		if (at->type > PERFX_OPTION_CHOICE || at->offset >= plugin->state_size ||
		    !at->argument != (at->type == PERFX_OPTION_BOOL))
			return false;
	return true;
}

/* Adds the plugin of @object, or says why not. */
static void add_plugin(struct registry *registry, void *object, struct buf *problem)
{
	const struct perfx_plugin *plugin = dlsym(object, "perfx_plugin"), *existing;

	if (!plugin) {
		buf__add_text(problem, "it does not define 'perfx_plugin'");
		return;
	}
	if (plugin->version != PERFX_PLUGIN_VERSION) {
		buf__printf(problem,
			    "it is for version %u of the interface, and this perfx has version %u: "
			    "build it again",
			    plugin->version, PERFX_PLUGIN_VERSION);
		return;
	}
	if (!is_well_formed(plugin)) {
		buf__add_text(problem, "its 'perfx_plugin' is incomplete, or has a bad option");
		return;
	}
	existing = registry__find(registry, plugin->kind, plugin->name);
	if (!existing)
		vec__push(&registry->plugins, plugin);
	else if (existing != plugin)
		buf__printf(problem, "the name '%s' is taken", plugin->name);
}

/* Binds every symbol now, so that a plugin cannot fail in the middle of its work. */
static void load_object(struct registry *registry, const char *path, struct buf *problem)
{
	void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);

	if (!object)
		return buf__add_text(problem, dlerror());
	vec__push(&registry->objects, object);
	add_plugin(registry, object, problem);
}

static int is_shared_object(const struct dirent *entry)
{
	return text__ends_with(entry->d_name, ".so");
}

/* A bad plugin that nobody asked for must not stop the others. */
static void load_directory(struct registry *registry, const char *directory, struct diag *diag)
{
	struct dirent **entries = NULL;
	int nr = scandir(directory, &entries, is_shared_object, alphasort);

	for (int i = 0; i < nr; i++) {
		char *path = mem__printf("%s/%s", directory, entries[i]->d_name);
		struct buf problem = {};

		load_object(registry, path, &problem);
		if (problem.size)
			diag__warn(diag, "skipping plugin '%s': %s", path, buf__text(&problem));
		buf__exit(&problem);
		free(path);
		free(entries[i]);
	}
	free(entries);
}

static void load_search_path(struct registry *registry, struct diag *diag)
{
	char *directories = mem__strdup(secure_getenv("PERFX_PLUGIN_PATH") ?: ""),
	     *rest = directories;

	for (const char *directory; (directory = strsep(&rest, ":"));) {
		/* A relative one would run code from wherever the user happens to be. */
		if (*directory == '/')
			load_directory(registry, directory, diag);
		else if (*directory)
			diag__warn(diag, "skipping '%s' in PERFX_PLUGIN_PATH: it is not absolute",
				   directory);
	}
	free(directories);
}

static int load_named(struct registry *registry, const char *name, struct diag *diag)
{
	/* With no slash, dlopen() would search the system's libraries. */
	char *path = mem__printf("%s%s", strchr(name, '/') ? "" : "./", name);
	struct buf problem __cleanup(buf__exit) = {};
	int err = 0;

	load_object(registry, path, &problem);
	if (problem.size)
		err = diag__error(diag, -ENOEXEC, "cannot use plugin '%s': %s", name,
				  buf__text(&problem));
	free(path);
	return err;
}

int registry__open(struct registry *registry, int argc, char **argv, struct diag *diag)
{
	struct list named = {}, operands = {};
	struct usage usage = { .flags = USAGE_SKIP_UNKNOWN,
			       .groups = { { registry_options, &named } } };
	int err = options__parse(&usage, argc, argv, &operands, diag);

	*registry = (struct registry){};
	for (size_t i = 0; i < ARRAY_SIZE(linked_in); i++)
		vec__push(&registry->plugins, linked_in[i]);
	vec__for_each(name, &named)
		err = err ?: load_named(registry, *name, diag);
	if (!err) {
		load_search_path(registry, diag);
		load_directory(registry, PERFX_PLUGIN_DIR, diag);
	}
	list__exit(&operands);
	list__exit(&named);
	return err;
}

void registry__close(struct registry *registry)
{
	vec__for_each(object, &registry->objects)
		dlclose(*object);
	vec__exit(&registry->objects);
	vec__exit(&registry->plugins);
}

const struct perfx_plugin *registry__find(const struct registry *registry,
					  enum perfx_plugin_kind kind, const char *name)
{
	vec__for_each(plugin, &registry->plugins)
		if ((*plugin)->kind == kind && !strcmp((*plugin)->name, name))
			return *plugin;
	return NULL;
}

/* The length of the longest of @extensions that @path ends with, or 0. */
static size_t match_extension(const char *extensions, const char *path)
{
	size_t path_length = strlen(path), longest = 0;

	while (extensions && *extensions) {
		size_t length = strcspn(extensions, " ");

		if (length <= path_length &&
		    !strncasecmp(path + path_length - length, extensions, length))
			longest = max(longest, length);
		extensions += length + !!extensions[length];
	}
	return longest;
}

const struct perfx_plugin *registry__format_of_path(const struct registry *registry,
						    const char *path)
{
	const struct perfx_plugin *best = NULL;
	size_t longest = 0;

	vec__for_each(plugin, &registry->plugins) {
		size_t length = match_extension((*plugin)->extensions, path);

		if ((*plugin)->kind == PERFX_FORMAT && length > longest) {
			best = *plugin;
			longest = length;
		}
	}
	return best;
}
