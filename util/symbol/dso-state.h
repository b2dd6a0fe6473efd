/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of util/symbol share about a dso. Other layers see only dso.h. */
#ifndef PERFX_SYMBOL_DSO_STATE_H
#define PERFX_SYMBOL_DSO_STATE_H

#include "util/base/hash.h"
#include "util/base/once.h"
#include "util/elf/fde-table.h"
#include "util/input/perf/map-prescan.h"
#include "util/symbol/dso.h"
#include "util/symbol/search/directory-index.h"
#include "util/symbol/search/search-log.h"
#include "util/symbol/symbol-cache.h"

/* What a map record says of its file. With the path, it tells one dso from another. */
struct file_identity {
	u64 inode, generation; /* 0 if not recorded */
	u32 major, minor;
	struct build_id build_id;
	u8 kind; /* enum dso_kind */
	bool is_guest;
	bool is_32_bit; /* of a vdso */
	s32 pid;	/* of JIT code; else 0 */
	u32 is_jitdump;
	/* Of the kernel's map, a module or a BPF program, or a range of a zip file; else 0. */
	u64 address, size;
};

/* A run of the dso's offsets, and where it lies among the addresses of its files. */
struct placement {
	u64 offset, address, size;
};

struct dso_state {
	struct dso public;
	struct file_identity identity;
	struct kernel *kernel; /* of a kernel, which owns it, or a module */
	struct jit *jit;
	struct dso_state *inherited; /* of a forked process: the JIT code of its parent, or NULL */
	bool is_executable;	     /* the sequencer's own */
	struct {
		struct map map;
		u64 time;
		s32 pid;
	} first; /* its first mapping */

	const char *held_path; /* for a recorder: a descriptor of the mapped file, or NULL */
	struct once id_decided;
	struct build_id recorded_id;
	struct once code_found;
	struct binary *code;
	bool is_excerpt;   /* @code is an archive's excerpt of a kernel's file */
	u64 member_offset; /* of @code in its zip file, or 0 */
	VEC(struct placement) placements;
	struct once debug_found;
	struct binary *debug; /* may be @code */

	atomic_bool is_prefetched, was_queried;
	struct task prefetch;
	struct once symbols_loaded;
	struct symtab symbols, stubs; /* at the dso's offsets */
	bool borrows_symbols;	      /* those two are shallow copies of the symbol cache's */
	struct once language_detected;
	bool is_ada;
	struct once go_table_opened;
	const struct go_table *go_table; /* of @code; NULL if it has none */
	struct once eh_frame_opened, debug_frame_opened;
	struct fde_table eh_frame, debug_frame;

	_Atomic(struct dso_lines *) lines; /* see dso-lines.c; NULL until its first use */

	pthread_mutex_t lock; /* guards the rest */
	struct search_log search_log;
	struct hash anonymous_functions; /* a start address, to its struct symbol */
	struct hash demangled;		 /* interns the results of dso__demangle() */
	struct hash by_linkage_name;	 /* the digest of its argument, to its result */
	struct arena arena;
};

/* What a recording's header says of a path. */
struct header_id {
	struct build_id id;
	bool is_ambiguous; /* it gives several */
};

struct dsos {
	const struct symbol_opts *opts;
	struct input *input;
	const struct env *env;
	u32 index, nr_inputs;
	struct symbol_archive *archive;
	struct symbol_cache *cache;
	struct directory_index debug_dir_index;

	struct once prescanned;
	struct final_state final_state;
	_Atomic u64 start_time; /* on the samples' clock; 0 until an entry has had a time */

	/* The sequencer's own. */
	size_t nr_header_ids; /* of the env's, so far */
	const char *kernel_path;
	u32 nr_kernels;
	struct kernel *kernels[2]; /* the host's latest, and a guest's */
	struct hash jitdumps;	   /* a pid to its struct dso * */
	struct arena maps;

	pthread_mutex_t lock;	   /* guards the rest */
	struct hash header_ids[2]; /* a path to its struct header_id: the host's, and guests' */
	struct hash dsos;	   /* a struct file_identity and a path, to a struct dso_state */
};

static inline struct dso_state *dso__state(const struct dso *dso)
{
	return container_of(dso, struct dso_state, public);
}

static inline const struct env *dso_state__env(const struct dso_state *dso)
{
	return dso->public.dsos->env;
}

/* A new dso is named @name, or else by the last part of @path. */
struct dso_state *dsos__intern(struct dsos *dsos, const struct file_identity *identity,
			       const char *path, const char *name, bool *is_new);

/* Stores a copy of @search_candidate.location. */
void dso_state__log_candidate(struct dso_state *dso, struct search_candidate search_candidate);
/* Ignores those past a limit that no real file reaches, so that a lookup stays quick. */
void dso_state__add_placement(struct dso_state *dso, u64 offset, u64 address, u64 size);

static inline void dso_state__borrow_symbols(struct dso_state *dso,
					     const struct cached_symbols *cached)
{
	dso->symbols = cached->symbols;
	dso->stubs = cached->stubs;
	dso->borrows_symbols = true;
}

void dso_lines__delete(struct dso_lines *lines);
/* Fills the dso's symbols from its ELF files. */
void dso_state__read_elf(struct dso_state *dso);

#endif
