// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/search/directory-index.h"

#include <fnmatch.h>
#include <fts.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/elf/binary.h"

#define MAX_OPENED_FILES 20000 /* under one directory */

/* Most files of a build tree have these suffixes. Modules have an index of their own. */
static bool may_be_program(const char *name)
{
	return fnmatch("*.@([choadS]|cc|cpp|hpp|rs|go|py|dwo|ko|xz|gz|zst)", name, FNM_EXTMATCH);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

void directory__for_each_file(const char *root, bool (*visit)(void *context, const char *path),
			      void *context)
{
	char *roots[] = { (char *)root, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
			     compare_entries);

	if (!walk)
		return;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		file__check_supply(entry->fts_errno);
		if (!entry->fts_level)
			continue;
		if (entry->fts_name[0] == '.' && strcmp(entry->fts_name, ".debug"))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
			 !visit(context, entry->fts_path))
			break;
	}
	fts_close(walk);
}

static bool add_file(void *context, const char *path)
{
	struct directory_index *index = context;
	struct binary *binary = NULL;

	if (!may_be_program(text__basename(path)))
		return true;
	if (!binary__open(&binary, path) && binary->build_id.size)
		list__add(hash__intern(&index->paths, binary->build_id.bytes, BUILD_ID_MAX_SIZE,
				       NULL),
			  path);
	binary__close(binary);
	return ++index->nr_opened < MAX_OPENED_FILES;
}

const struct list *directory_index__find(struct directory_index *index,
					 const struct list *directories, const struct build_id *id)
{
	if (once__begin(&index->built)) {
		index->paths = HASH_OF(struct list);
		vec__for_each(directory, directories) {
			index->nr_opened = 0;
			directory__for_each_file(*directory, add_file, index);
		}
		once__end(&index->built);
	}
	return hash__find(&index->paths, id->bytes, BUILD_ID_MAX_SIZE);
}

void directory_index__exit(struct directory_index *index)
{
	struct list *paths;

	hash__for_each(paths, &index->paths)
		list__exit(paths);
	hash__exit(&index->paths);
}
