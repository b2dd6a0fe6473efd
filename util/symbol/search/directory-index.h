/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The ELF files under the --debug-dir directories, by build-id. It finds a file whose name says
 * nothing: one that ran from a memfd, or that was renamed when it was installed.
 */
#ifndef PERFX_SYMBOL_SEARCH_DIRECTORY_INDEX_H
#define PERFX_SYMBOL_SEARCH_DIRECTORY_INDEX_H

#include "util/base/hash.h"
#include "util/base/list.h"
#include "util/base/once.h"
#include "util/event/build-id.h"

/* Zeroed, it is not yet built. */
struct directory_index {
	struct once built;
	struct hash paths; /* the bytes of a struct build_id, to a struct list */
	size_t nr_opened;  /* under the directory that is being added */
};

/* Returns the paths of the files with @id, or NULL. The first call scans @directories. */
const struct list *directory_index__find(struct directory_index *index,
					 const struct list *directories, const struct build_id *id);
void directory_index__exit(struct directory_index *index);

/*
 * Calls @visit for each file below @root, in the order of names, until it returns false. Hidden
 * directories but .debug are skipped. Links to directories are not followed: those of an installed
 * kernel lead to its whole source.
 */
void directory__for_each_file(const char *root, bool (*visit)(void *context, const char *path),
			      void *context);

#endif
