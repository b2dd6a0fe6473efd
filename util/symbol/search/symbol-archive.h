/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that archives hold for a recording: the one that it came in, and those that --symfs or
 * --debug-dir name. Once open it is immutable.
 *
 * perf's archives have each file in a directory named by its build-id. Ours also have a manifest,
 * which says what served each dso, since not every recording has build-ids:
 *
 *	perfx-archive VERSION
 *	KEY/KIND MEMBER
 *	...
 */
#ifndef PERFX_SYMBOL_SEARCH_SYMBOL_ARCHIVE_H
#define PERFX_SYMBOL_SEARCH_SYMBOL_ARCHIVE_H

#include "util/symbol/dso-state.h"

#define SYMBOL_ARCHIVE_MANIFEST "perfx-archive"
#define SYMBOL_ARCHIVE_VERSION	1

struct archived_file {
	const struct unpacked_archive *unpacked;
	const struct archive_member *member;
	const char *location; /* for messages */
};

/* Delete *@archive in any case. */
int symbol_archive__open(struct symbol_archive **archive, const struct input *input,
			 const struct symbol_opts *opts);
void symbol_archive__delete(struct symbol_archive *archive);

/* A digest of all that the recording says of a dso. */
u64 symbol_archive__key(const struct dso_state *dso);

/* @kind is a file's name in perf's cache, such as "elf". These return NULL if there is none. */
const struct archived_file *symbol_archive__find_for(const struct symbol_archive *archive,
						     const struct dso_state *dso, const char *kind);
const struct archived_file *symbol_archive__find_by_id(const struct symbol_archive *archive,
						       const struct build_id *id, const char *kind);
/* A JIT's file, by the last part of its path. */
const struct archived_file *symbol_archive__find_by_name(const struct symbol_archive *archive,
							 const char *name);

int archived_file__load(const struct archived_file *item, struct buf *out);
/* As binary__open() does. */
int archived_file__open(const struct archived_file *item, struct binary **binary);

#endif
