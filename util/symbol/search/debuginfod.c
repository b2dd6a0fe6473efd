// SPDX-License-Identifier: GPL-2.0-only
/* The client needs curl and some thirty libraries, so it is loaded only on request. */
#include "util/symbol/search/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/mem.h"
#include "util/base/text.h"

#define LIBRARY "libdebuginfod.so.1"

/* It stays loaded: curl leaves handlers behind that must not vanish. */
static void *load_library(void)
{
	return dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
}

int debuginfod__check(struct diag *diag)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	if (!urls || !*urls)
		return diag__usage(diag, "--debuginfod needs a server: set DEBUGINFOD_URLS");
	if (load_library())
		return 0;
	diag__error(diag, 0, "--debuginfod needs elfutils' client: %s", dlerror());
	diag__hint(diag, "install libdebuginfod1");
	return -ELIBACC;
}

static int query_servers(const u8 *id, size_t size, bool needs_debug, char **path)
{
	void *library = load_library(), *client;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*end)(void *client) = dlsym(library, "debuginfod_end");
	int (*find)(void *client, const u8 *id, int size, char **path) = dlsym(
		library, needs_debug ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");
	int fd;

	client = begin();
	if (!client)
		return -ENOMEM;
	fd = find(client, id, (int)size, path);
	end(client);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

/* The client cannot be told to search only its cache. debuginfod-client-config(7) has the paths. */
static int search_cache(const u8 *id, size_t size, bool needs_debug, char **path)
{
	const char *configured = getenv("DEBUGINFOD_CACHE_PATH"),
		   *xdg_cache = getenv("XDG_CACHE_HOME");
	struct buf file __cleanup(buf__exit) = {};
	struct stat status;

	if (configured)
		buf__printf(&file, "%s/", configured);
	else if (xdg_cache)
		buf__printf(&file, "%s/debuginfod_client/", xdg_cache);
	else
		buf__printf(&file, "%s/.cache/debuginfod_client/", getenv("HOME") ?: "");
	for (size_t i = 0; i < size; i++)
		buf__add_hex_padded(&file, id[i], 2, '0');
	buf__add_text(&file, needs_debug ? "/debuginfo" : "/executable");
	/* An empty file records that no server had it. */
	if (stat(buf__text(&file), &status) || !status.st_size)
		return -ETIME;
	*path = mem__strdup(buf__text(&file));
	return 0;
}

int debuginfod__fetch(struct debuginfod *servers, const u8 *id, size_t size, bool needs_debug,
		      char **path)
{
	int err = (servers->err == -ETIME ? search_cache : query_servers)(id, size, needs_debug,
									  path);

	if (!err || err == -ENOENT)
		return err;
	servers->nr_failures++;
	if (err == -ETIME)
		servers->err = err;
	else
		atomic_compare_exchange_strong(&servers->err, &(int){ 0 }, err);
	return err;
}

void debuginfod__warn(const struct debuginfod *servers, struct diag *diag)
{
	unsigned int nr_failures = servers->nr_failures;
	bool is_timeout = servers->err == -ETIME;

	if (!nr_failures)
		return;
	diag__warn(diag, "%u debuginfod lookup%s failed: %s", nr_failures,
		   text__plural(nr_failures),
		   is_timeout ? "a server timed out, and none was asked after that" :
				strerror(-servers->err));
	diag__hint(diag, "check DEBUGINFOD_URLS%s; DEBUGINFOD_VERBOSE=1 shows each request",
		   is_timeout ? " and DEBUGINFOD_TIMEOUT" : "");
}
