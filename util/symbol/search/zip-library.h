/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Libraries that run from inside a zip file, such as an APK.
 *
 * The kernel reports such a map with the zip file's path and an offset in the zip file, so each
 * executable map of a zip file is a dso of its own. simpleperf instead writes "ZIP!/MEMBER".
 */
#ifndef PERFX_SYMBOL_SEARCH_ZIP_LIBRARY_H
#define PERFX_SYMBOL_SEARCH_ZIP_LIBRARY_H

#include "util/symbol/dso-state.h"

#define ZIP_MEMBER_SEPARATOR "!/"

bool is_zip_path(const char *path);

/* Whether the dso's offsets are those of a zip file. */
static inline bool dso_state__is_zip_member(const struct dso_state *dso)
{
	return dso->public.kind == DSO_FILE && dso->identity.size;
}

/*
 * Opens, as binary__open() does, the member that @path names as "ZIP!/MEMBER", or else the member
 * of the zip file @path that contains @offset. *@member_offset is set to the member's start.
 */
int zip_library__open(struct binary **binary, const char *path, u64 offset, u64 *member_offset);

/*
 * For a copy of the member outside its zip file: computes where the member started. Returns false
 * unless the dso's map has exactly the size of @binary's executable segment.
 */
bool zip_library__infer_offset(const struct dso_state *dso, const struct binary *binary,
			       u64 *member_offset);

#endif
