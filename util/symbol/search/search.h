/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One search for one ELF file. Paths are tried in turn until one has the file, and the rest then
 * cost nothing. Each candidate is logged in the dso.
 */
#ifndef PERFX_SYMBOL_SEARCH_SEARCH_H
#define PERFX_SYMBOL_SEARCH_SEARCH_H

#include "util/symbol/dso-state.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define LARGEST_PAGE	 (64 * KiB)

/* Why a path is tried. That decides which files are valid if there is no build-id. */
enum origin {
	ORIGIN_NAMED_FILE, /* the user named it: anything */
	ORIGIN_NAMED_TREE, /* likewise, but it need not be there */
	ORIGIN_HOST,	   /* it ran from here: the same file, unchanged */
	ORIGIN_DEBUG_DIR,  /* it has the right name: the same file moved, or an unstripped copy */
	ORIGIN_GUESS,	   /* nothing */
};

struct search {
	struct dso_state *dso;
	enum file_role role;
	const u8 *id; /* NULL if unknown */
	size_t id_size;
	bool is_id_inferred; /* not from the recording, so files that the user names are exempt */
	bool is_content_id;  /* see trust__find_content_id(); named files are exempt too */
	bool has_checksum;   /* that of a debug link, if there is no id */
	u32 checksum;
	bool is_silent; /* candidates are not logged */
	/* Optional: a last test. */
	enum file_status (*validate)(struct search *search, const struct binary *binary,
				     enum origin origin);
	struct binary *found;
	u64 member_offset; /* of the latest candidate in its zip file; 0 if that is not known */
};

/* @id must outlive the search. */
struct search search__for(struct dso_state *dso, enum file_role role, const struct build_id *id);

void search__path(struct search *search, enum origin origin, const char *format, ...)
	__printf(3, 4);
/* Takes over @binary. */
void search__consider(struct search *search, enum origin origin, struct binary *binary);
/* The archives that came with the recording, or that the user named. */
void search__archives(struct search *search);
/* The member that a manifest lists for the dso as @kind. */
void search__archived_kind(struct search *search, const char *kind);
/* The directories that are laid out by build-id: perf's cache, --debug-dir and the system's. */
void search__by_id(struct search *search);
/* Files of any name under --debug-dir. The first such search reads all their build-ids. */
void search__debug_dir_index(struct search *search);
/* debuginfod, if the user asked for it. */
void search__servers(struct search *search);

/* Returns "ab/cdef...", to be freed. */
char *build_id__path(const u8 *id, size_t size);
/* The status for a negative errno from opening a file. */
enum file_status file_status__from_error(int err);

#endif
