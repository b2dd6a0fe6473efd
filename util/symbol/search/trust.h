/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether something on this machine is what a recording saw. */
#ifndef PERFX_SYMBOL_SEARCH_TRUST_H
#define PERFX_SYMBOL_SEARCH_TRUST_H

#include "util/symbol/dso-state.h"

/* The build-id that is valid for the dso, or one of size 0. */
struct build_id trust__recorded_id(struct dso_state *dso);

/* The path under which perfx record lists the dso's content id. The caller frees it. */
char *trust__format_content_path(const struct dso_state *dso);
/* The digest that perfx record stored for a file with no build-id, or NULL. */
const struct build_id *trust__find_content_id(const struct dso_state *dso);

/* For a file with no id: whether it has the recorded host and inode, and is unchanged since. */
enum file_status trust__unchanged_file(const struct dso_state *dso, const char *path,
				       const struct stat *status);
/* Likewise for a file at another path. A rename changes the ctime, so only the mtime counts. */
bool trust__is_moved_file(const struct dso_state *dso, const struct binary *binary);
/*
 * For a file that the user named: rejects it only if it has the content of the file at the recorded
 * path, and that file is not the one that ran.
 */
enum file_status trust__check_not_rebuilt(const struct dso_state *dso, const struct binary *named);
/* Whether the process that had @pid in the recording is still running here. */
bool trust__is_running(const struct dso_state *dso, s32 pid);
/* For a file that a JIT wrote, where anyone may write. */
enum file_status trust__jit_file(const struct dso_state *dso, const char *path,
				 const struct stat *status);

bool is_kernel_name(const char *path);
/* Where ".ko" starts in the name of a module's file, or NULL for any other file. */
const char *module_extension(const char *path);

#endif
