/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a probe's pattern matches in a program or in the running kernel.
 *
 * A point is a function or a marker, by name, and becomes one event. It has a site for each copy
 * in the code: static functions may share a name, the compiler makes specialized clones such as
 * "parse.isra.0", and a marker is duplicated with the function that contains it.
 */
#ifndef PERFX_PROBE_TARGET_H
#define PERFX_PROBE_TARGET_H

#include "util/base/hash.h"
#include "util/base/list.h"
#include "util/dwarf/types.h"
#include "util/elf/binary.h"
#include "util/probe/spec.h"

struct probe_site {
	const char *symbol; /* NULL for a marker or a bare address */
	u64 address, size;  /* of the function, in its file or in the running kernel */
	bool is_global;
	bool is_clone;	      /* it does not follow the calling convention */
	const char *operands; /* of a marker, in the assembler's syntax */
	u64 semaphore;	      /* the address of a marker's reference count, or 0 */
};

struct probe_point {
	const char *scope; /* the module or the provider, or NULL */
	const char *name;
	VEC(struct probe_site) sites;
};

struct probe_target {
	const struct probe_spec *spec;
	struct diag *diag;
	struct hash points;	/* of struct probe_point, in the order of discovery */
	struct binary *binary;	/* NULL for the kernel */
	struct binary *debug;	/* a separate file with DWARF, or NULL */
	const char *split_part; /* a symbol such as "parse.part.0" that the pattern names */
	u64 text_address;	/* of the kernel's symbol _text */
	bool is_go;
	bool has_indirect_match; /* the pattern names an IFUNC */
	/* private */
	struct hash types; /* of struct types *, by module; "" for the program or the kernel */
	struct arena arena;
};

/* Finds the points of @spec, which may be none. Call probe_target__close() whatever it returns. */
[[nodiscard]] int probe_target__open(struct probe_target *target, const struct probe_spec *spec,
				     struct diag *diag);
void probe_target__close(struct probe_target *target);
/* Explains why there is no point, and returns an error. */
int probe_target__report_no_match(struct probe_target *target);
/* Warns if @site has inlined copies, whose calls a probe does not see. */
void probe_target__warn_of_inlining(struct probe_target *target, const struct probe_point *point);

/* The types of the code at @point, or NULL if it has neither DWARF nor BTF. */
struct types *probe_target__get_types(struct probe_target *target, const struct probe_point *point);
/* The prototype of the function at @site, with locations if it is a program's. May be NULL. */
const struct typed_function *probe_target__get_function(struct probe_target *target,
							const struct probe_point *point,
							const struct probe_site *site);

/* The rest is for the files of this directory. */

/* Adds @site to the point @name, unless that has a site at the same address. */
void probe_target__add_site(struct probe_target *target, const char *scope, const char *name,
			    struct probe_site site);
/* Adds the function @site, if its symbol, its name in the source or its demangled name matches. */
void probe_target__match_function(struct probe_target *target, const char *module,
				  struct probe_site site);

/* kernel.c */
int probe_target__find_kernel_functions(struct probe_target *target);
/* The running kernel's ELF file with DWARF, or NULL. */
struct binary *open_running_vmlinux(void);

/* program.c */
int probe_target__open_program(struct probe_target *target);
int probe_target__find_user_functions(struct probe_target *target);

/* usdt.c */
void probe_target__find_markers(struct probe_target *target);

#endif
