// SPDX-License-Identifier: GPL-2.0-only
/*
 * PATH/ID/ holds a binary's files, and .build-id/ID, with a slash after two digits, links there.
 * We copy where perf makes a hard link, which a later write to the binary would spoil.
 */
#include "util/record/cache.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/output.h"
#include "util/base/text.h"
#include "util/elf/binary.h"
#include "util/symbol/kernel/kallsyms.h"

/* Failures show when the file is created. */
static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* The id may be there already, under another path. */
static int make_link(const struct cache *cache, char *link, const char *path, const char *id)
{
	char *directory = mem__printf("%s/%s/%s/", cache->root, path, id);
	char *target = mem__printf("../../%s/%s", path, id);
	int err = 0;

	if (access(link, F_OK)) {
		make_parents(directory);
		make_parents(link);
		unlink(link);
		err = symlink(target, link) && errno != EEXIST ? -errno : 0;
	}
	free(target);
	free(directory);
	return err;
}

/* A kallsyms of another boot is equally valid. */
static bool is_complete_kallsyms(const char *path)
{
	struct buf text __cleanup(buf__exit) = {};

	return !file__load(path, &text, KALLSYMS_MAX_SIZE) &&
	       strstr(buf__text(&text), " _etext\n") && text.data[text.size - 1] == '\n';
}

/* One build-id covers a binary and its stripped copy. The larger file has more to give. */
static bool is_usable_elf(const char *path, const struct build_id *id, const void *data,
			  size_t size)
{
	struct binary *cached;
	bool is_usable;

	if (binary__open(&cached, path))
		return false;
	if (cached->size == size)
		is_usable = !memcmp(cached->image, data, size);
	else
		is_usable = cached->size > size && cached->sections.nr &&
			    build_id__equal(id, &cached->build_id);
	binary__close(cached);
	return is_usable;
}

/* Writes the file, unless the cache has a copy that is at least as good. */
static int update_copy(const char *path, const struct build_id *id, const void *data, size_t size)
{
	struct buf messages __cleanup(buf__exit) = {};
	struct diag diag = { .transcript = &messages };
	struct output output;

	if (text__ends_with(path, "/kallsyms") ? is_complete_kallsyms(path) :
						 is_usable_elf(path, id, data, size))
		return 0;
	/* perf's copy is a hard link, and may be read-only. */
	unlink(path);
	return output__open(&output, path, OUTPUT_PRIVATE, &diag) ?:
		       output__close(&output, output__write(&output, data, size));
}

void cache__store(struct cache *cache, const char *path, const struct build_id *id,
		  const char *file, const void *data, size_t size)
{
	const struct build_id_text text = build_id__text(id);
	char *link, *copy;
	int err;

	if (!cache->root || id->size < 2 || !size)
		return;
	link = mem__printf("%s/.build-id/%.2s/%s", cache->root, text.hex, text.hex + 2);
	copy = mem__printf("%s/%s", link, file);
	err = make_link(cache, link, path + (*path == '/'), text.hex);
	err = err ?: update_copy(copy, id, data, size);
	if (err) {
		diag__warn(cache->diag, "cannot keep a copy of '%s' in '%s': %s", path, cache->root,
			   strerror(-err));
		diag__hint(cache->diag, "PERF_BUILDID_DIR names another cache, and -N uses none");
		free(cache->root);
		cache->root = NULL;
	}
	free(copy);
	free(link);
}
