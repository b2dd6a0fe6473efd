/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * With -gsplit-dwarf a binary keeps only a skeleton of each unit: its addresses, its lines and an
 * id. The rest is in a .dwo file with that id, or in a package of them all.
 */
#ifndef PERFX_DWARF_DWARF_SPLIT_H
#define PERFX_DWARF_DWARF_SPLIT_H

#include <elfutils/libdw.h>
#include <pthread.h>

#include "util/base/cursor.h"
#include "util/dwarf/debuginfo.h"
#include "util/elf/binary.h"

/* Zeroed, it can be left with split_dwarf__exit(). */
struct split_dwarf {
	const struct binary *binary;	     /* has the skeletons */
	const struct debug_locator *locator; /* or NULL */
	struct cursor addresses, ranges;     /* its sections that split units refer to */
	struct dwarf_package *package;
	pthread_mutex_t lock; /* guards @dwo_files */
	VEC(struct dwarf_package *) dwo_files;
};

void split_dwarf__init(struct split_dwarf *split, const struct binary *binary,
		       const struct debug_locator *locator, struct cursor addresses,
		       struct cursor ranges);
void split_dwarf__exit(struct split_dwarf *split);
/* Replaces the package that was found. Returns a negative errno: -ENOEXEC if it is invalid. */
int split_dwarf__use_package(struct split_dwarf *split, const char *path);

/* The name of a unit's .dwo file, or NULL if it is not split. */
const char *skeleton__name(Dwarf_Die *unit);

/* Any thread may call these. The first sets *@bias if the addresses under @root need one. */
bool split_dwarf__find_root(struct split_dwarf *split, Dwarf_Die *skeleton, Dwarf_Die *root,
			    u64 *bias);
/* Visits the file that holds the rest of @skeleton, if one does. */
void split_dwarf__visit_file(struct split_dwarf *split, Dwarf_Die *skeleton, split_file_fn *visit,
			     void *context);

#endif
