/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the files of a dso were searched for, and the result for each path. */
#ifndef PERFX_SYMBOL_SEARCH_SEARCH_LOG_H
#define PERFX_SYMBOL_SEARCH_SEARCH_LOG_H

#include "util/symbol/dso.h"

enum file_role {
	ROLE_CODE,  /* the ELF file that ran */
	ROLE_DEBUG, /* its separate debug file */
	ROLE_LIST,  /* a kallsyms, a JIT map or a jitdump */
	NR_ROLES,
};

/* After the first, from the least telling to the most. */
enum file_status {
	FILE_STATUS_USED,
	FILE_STATUS_MISSING,
	FILE_STATUS_NO_DEBUG,
	FILE_STATUS_NO_CODE,
	FILE_STATUS_OTHER_HOST,
	FILE_STATUS_UNVERIFIED,
	FILE_STATUS_OTHER_KERNEL,
	FILE_STATUS_NOT_LISTED,
	FILE_STATUS_OTHER_BOOT,
	FILE_STATUS_OTHER_PROCESS,
	FILE_STATUS_TRUNCATED,
	FILE_STATUS_TOO_LARGE,
	FILE_STATUS_MALFORMED,
	FILE_STATUS_UNREADABLE,
	FILE_STATUS_UNPLACED,
	FILE_STATUS_OTHER_OWNER,
	FILE_STATUS_OTHER_SIZE,
	FILE_STATUS_ZEROED,
	FILE_STATUS_OTHER_MACHINE,
	FILE_STATUS_OTHER_FILE,
	FILE_STATUS_CHANGED,
	FILE_STATUS_OTHER_ID,
};

struct search_candidate {
	const char *location;
	enum file_status file_status;
	enum file_role role;
	bool is_named; /* by the user, as one file */
};

DEFINE_VEC(search_log, struct search_candidate);

/* The message that follows the path, such as "has another build-id". */
const char *file_status__get_text(enum file_status file_status);
/* One word, for tables. */
const char *file_status__get_name(enum file_status file_status);

/*
 * Adds the searches that have been finished so far, in the order of roles. It starts none, and
 * is for after the run.
 */
void dso__get_search_log(struct dso *dso, struct search_log *search_log);
/* The most informative rejection in the roles up to @last_role. Its location may be NULL. */
struct search_candidate dso__find_best_rejection(struct dso *dso, enum file_role last_role);
/* Runs every search that could give names, lines or code. */
void dso__search_all(struct dso *dso);

/* Whether any address has been looked up in it. */
bool dso__was_queried(const struct dso *dso);
/* Loads the symbols, and tells whether there are any. */
bool dso__has_symbols(struct dso *dso);
/* Whether a JIT put several functions at @offset, and did not say when. */
bool dso__is_ambiguous(struct dso *dso, u64 offset);
/* For JIT code: the dso of its process's jitdump, or NULL. */
struct dso *dso__jitdump(struct dso *dso);
/* Whether its names come from a --kallsyms that seems to be another kernel's. */
bool dso__has_mismatched_list(struct dso *dso);
/* Whether they come from a --kallsyms that ends within the kernel's text. */
bool dso__has_truncated_list(struct dso *dso);
/* Whether a file that the user named for @dso, and that no build-id rules out, is another build. */
enum file_status dso__check_named_file(struct dso *dso, const struct binary *binary);
bool dso__is_guest(const struct dso *dso);

/* The inputs of a session share it. */
struct debuginfod *dsos__get_debuginfod(struct dsos *dsos);
/* After the run: the binaries that were mapped as code, in the order of their first maps. */
struct dso *dsos__next_executable(struct dsos *dsos, const struct dso *previous);

#endif
