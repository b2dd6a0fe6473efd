/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel that a recording ran on, and the files and lists that may be trusted for it. */
#ifndef PERFX_SYMBOL_KERNEL_KERNEL_H
#define PERFX_SYMBOL_KERNEL_KERNEL_H

#include "util/symbol/dso-state.h"
#include "util/symbol/kernel/kallsyms.h"

/* A kallsyms, once it has been validated against the recording. */
struct kernel_list {
	struct once searched;
	const struct kallsyms *kallsyms; /* in the symbol cache */
	const char *location;		 /* NULL if there is none */
	u64 shift;			 /* from its addresses to the recording's */
	enum list_source {
		LIST_NAMED,    /* by the user */
		LIST_RECORDED, /* kept with the recording, so its addresses are exact */
		LIST_RUNNING,
		LIST_CACHED, /* from the same build, but perhaps another boot */
	} source;
	bool has_size_mismatch;
	bool is_truncated;
	struct search_log rejected;
	struct arena arena;
};

struct kernel {
	struct dso_state *core;
	/* KASLR moves the kernel. The recording says where this symbol lay, unless that is 0. */
	const char *anchor;
	u64 anchor_address;

	struct kernel_list user_specified, running, cached;
	struct kernel_list running_core, cached_core; /* likewise, but they may have no modules */
	struct once per_cpu_located;
	u64 per_cpu_start, per_cpu_end; /* of the section that each CPU has a copy of, or 0 */
	struct once modules_indexed;
	struct hash module_files; /* "[name]" to its struct module_files */
};

/* Gives @core its kernel. */
void kernel__init(struct dso_state *core, const char *anchor, u64 anchor_address);
void kernel__delete(struct kernel *kernel);

/* Whether this machine runs that kernel now. */
bool kernel__is_running(const struct kernel *kernel);
/*
 * Whether the kernel's map has the size of a build with these addresses of _etext and _edata, as
 * far as can be told. They are 0 if unknown, and need @shift to become the recording's.
 */
bool kernel__has_size(const struct kernel *kernel, u64 etext, u64 edata, u64 shift);
/*
 * Which of @nr files that the user named to try as the @rank-th. With one file for each input, they
 * are likely to be in the same order.
 */
size_t kernel__get_candidate(const struct kernel *kernel, size_t nr, size_t rank);

/* The id of the module that is now loaded here under this one's name, or one of size 0. */
struct build_id module__loaded_id(const struct dso_state *module);

/* Writes "[name]" for the file of a module. */
void module__format_name(const char *path, struct buf *name);

/* For the running kernel: whether it has the recorded build of @module, at the recorded address. */
bool kernel__still_has(struct dso_state *module);
/* These are for the kernel's own dso and for modules. The first sets code and placements. */
void kernel__locate_code(struct dso_state *dso);
void kernel__load_symbols(struct dso_state *dso);

#endif
