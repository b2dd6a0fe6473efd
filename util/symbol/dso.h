/* SPDX-License-Identifier: GPL-2.0-only */
/* Binaries: what a recording calls them, the files that may be trusted for them, their symbols. */
#ifndef PERFX_SYMBOL_DSO_H
#define PERFX_SYMBOL_DSO_H

#include "util/base/diag.h"
#include "util/base/list.h"
#include "util/base/pool.h"
#include "util/elf/binary.h"
#include "util/elf/symtab.h"
#include "util/event/record.h"
#include "util/input/input.h"
#include "util/symbol/map.h"

struct symbol_opts {
	struct list vmlinux; /* each serves the recording that it matches */
	struct list kallsyms;
	struct list kernel_builds;
	const char *guest_vmlinux, *guest_kallsyms;
	struct list debug_dirs;
	const char *symfs;
	bool debuginfod;
	bool last_jit_name; /* for an address that a perf map lists more than once */
	bool demangle;
	bool inlines;
	bool is_inline_set; /* --inline or --no-inline was on the command line */
};

enum dso_kind {
	DSO_FILE,
	DSO_VDSO,
	DSO_JIT,       /* executable anonymous memory */
	DSO_ANONYMOUS, /* other memory with no file */
	DSO_KERNEL,
	DSO_MODULE,
	DSO_KSYMBOL, /* a BPF program or trampoline */
	DSO_NAMED,   /* known only by name, from text */
};

/* One binary as it ran. Two files that were mapped under one path are two of these. */
struct dso {
	const char *name; /* as a report shows it: "libc.so.6", "[kernel.kallsyms]", "[ext4]" */
	const char *path; /* as perf script shows it */
	enum dso_kind kind;
	u32 id;		   /* dense within its input */
	bool is_in_header; /* the recording lists its path with a build-id */
	struct dsos *dsos;
	struct map unbiased; /* as if each offset were its own address */
};

/* The binaries of one input. */
struct dsos;
struct symbol_cache;

/* Says so if a file that the user named is not there. */
int symbol_opts__check(const struct symbol_opts *opts, struct diag *diag);

/* For the input numbered @index of @nr_inputs. Delete *@dsos in any case. */
int dsos__open(struct dsos **dsos, const struct symbol_opts *opts, struct symbol_cache *cache,
	       struct input *input, u32 index, u32 nr_inputs);
/* Only after the pool has been deleted. */
void dsos__delete(struct dsos *dsos);

/* A process, just before a record maps something in it. */
struct address_space {
	const struct maps *maps;
	const struct map *main_map; /* the program's code, or NULL */
};

/*
 * For the sequencer: the map that an MMAP, MMAP2 or KSYMBOL record describes, with its dso, or NULL
 * if it maps nothing. It lives as long as @dsos. @space is NULL for a map in a kernel.
 */
const struct map *dsos__map(struct dsos *dsos, const struct record *record,
			    const struct address_space *space);
/*
 * For the sequencer: @maps as the process @pid, which inherited them by fork, names its JIT code.
 */
const struct maps *dsos__inherit_jit_maps(struct dsos *dsos, const struct maps *maps, s32 pid,
					  u64 time);
/* For the sequencer: hands over the memory of all those maps so far. */
struct arena dsos__take_maps(struct dsos *dsos);
/* For the sequencer: takes the time of the input's first entry that has one. */
void dsos__set_start_time(struct dsos *dsos, u64 time);
/* For the sequencer: a map of all addresses, if the user named a guest's kernel. Else NULL. */
const struct map *dsos__guest_map(struct dsos *dsos);
/* For the sequencer: takes in the build-ids that a pipe has brought so far. */
void dsos__read_header_ids(struct dsos *dsos);
/* dso__prefetch() for the host's kernel, if that has been mapped. */
void dsos__prefetch_kernel(struct dsos *dsos);

/* Any thread may call the rest. */

struct dso *dsos__named(struct dsos *dsos, const char *path);

/* Starts to load the symbols on the pool, once. */
void dso__prefetch(struct dso *dso);
/* Returns the symbol that covers @offset, or NULL. Loads the table, or waits for it. */
const struct symbol *dso__find_symbol(struct dso *dso, u64 offset);
/*
 * The variable at a data address, or NULL. @map holds the address, or else the code of its binary.
 * *@offset is set to the offset within the variable.
 */
const struct symbol *map__find_variable(const struct map *map, u64 address, u64 *offset);
/* The id from the recording, else that of the verified file; of size 0 if there is neither. */
struct build_id dso__build_id(struct dso *dso);

/*
 * The verified files of a dso, found on first use; NULL if there is none. They live as long as the
 * dso, and may be one file. The first has the code and .eh_frame, the second the DWARF. Dsos of
 * other inputs, or of other paths, have their own.
 */
struct binary *dso__code_file(struct dso *dso);
struct binary *dso__debug_file(struct dso *dso);
/*
 * Between the dso's offsets and the addresses of those files, for a module and a relocated kernel
 * too. False if there is no file, or it has no such address.
 */
bool dso__offset_to_address(struct dso *dso, u64 offset, u64 *address);
bool dso__address_to_offset(struct dso *dso, u64 address, u64 *offset);
/*
 * Opens another file that the dso's DWARF refers to, such as a dwz file, by its id or else by
 * @path, which may be relative to the debug file. The caller closes it. NULL if none has the id.
 */
struct binary *dso__open_related(struct dso *dso, const char *path, const u8 *id, size_t id_size);
const struct symbol_opts *dso__opts(const struct dso *dso);

/* The name to print, demangled on first use unless that is turned off. */
const char *symbol__name(const struct symbol *symbol, struct dso *dso);
/* Likewise for any linkage name. The result lives as long as @dso. */
const char *dso__demangle(struct dso *dso, const char *mangled);

#endif
