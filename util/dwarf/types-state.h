/* SPDX-License-Identifier: GPL-2.0-only */
/* What types.c shares with its two readers, whose functions it calls with the lock held. */
#ifndef PERFX_DWARF_TYPES_STATE_H
#define PERFX_DWARF_TYPES_STATE_H

#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdatomic.h>

#include "util/base/hash.h"
#include "util/dwarf/types.h"

/* Of types inside types. Only corrupt input, which may have a cycle, reaches it. */
#define MAX_TYPE_DEPTH 64

/* The members of a struct or union, which its typedefs share. */
struct type_body {
	Dwarf_Die die;
	u32 btf_id; /* 0 if @die is valid */
	atomic_bool is_read;
	struct member_list members;
};

DEFINE_VEC(member_vec, struct member);

struct per_cpu_variable {
	u64 offset;
	struct variable variable;
};

struct types {
	pthread_mutex_t lock; /* guards the rest */
	struct arena arena;
	struct type void_type;
	struct hash by_name; /* the results of types__find_type() */
	struct hash globals; /* those of types__find_global() */

	struct btf *btf;
	struct hash by_btf_id;
	struct hash btf_names;				/* made on first use */
	VEC(struct per_cpu_variable) per_cpu_variables; /* by offset; read on first use */
	bool has_per_cpu_variables;

	struct debuginfo *debuginfo;
	u64 debug_info_size; /* of that section, unpacked; 0 if unknown */
	u8 address_size;
	bool is_big_endian;
	struct hash by_die;
	struct hash functions; /* by the struct subprogram */
	struct dwarf_names *names;
};

/* Constructors. @tag and @name may be NULL. */
struct type *types__add(struct types *types, enum type_kind kind, const char *name, u64 size);
struct type *types__add_tagged(struct types *types, enum type_kind kind, const char *keyword,
			       const char *tag, u64 size);
const struct type *types__add_pointer(struct types *types, const struct type *target, u64 size);
const struct type *types__add_array(struct types *types, const struct type *element, u64 nr);
const struct type *types__add_function(struct types *types, const struct type *return_type);
const struct type *types__add_typedef(struct types *types, const char *name,
				      const struct type *aliased);
/* @bit_position is from the start of the struct. @bit_size is 0 unless it is a bit field. */
struct member member__from_bits(const char *name, const struct type *type, u64 bit_position,
				u32 bit_size);

struct btf *btf_reader__parse_split(const void *data, size_t size, struct btf *base);
void btf_reader__read_members(struct types *types, u32 id, struct member_vec *members);
const struct type *btf_reader__find_type(struct types *types, const char *name);
const struct type *btf_reader__find_global(struct types *types, const char *name);
void btf_reader__read_per_cpu_variables(struct types *types);
const struct typed_function *btf_reader__find_prototype(struct types *types, const char *name);

/* The type that @die defines, and the one that its DW_AT_type refers to. */
const struct type *dwarf_reader__read_type(struct types *types, Dwarf_Die *die);
const struct type *dwarf_reader__get_type_of(struct types *types, Dwarf_Die *die);
void dwarf_reader__read_members(struct types *types, Dwarf_Die *die, struct member_vec *members);
const struct typed_function *dwarf_reader__read_prototype(struct types *types, Dwarf_Die *die);
/* @bias is added to the addresses under @die. */
const struct typed_function *dwarf_reader__read_function(struct types *types, Dwarf_Die *die,
							 u64 bias);
/* "struct", "class", "union" or "enum"; NULL for other tags. */
const char *dwarf_tag__get_keyword(int tag);
/* The address of the variable @die, if it has a fixed one. */
bool dwarf_die__get_static_address(Dwarf_Die *die, u64 *address);

/* Whether @symbol is that of a static variable inside a function. */
bool symbol__is_function_static(const char *symbol);
/* These find entries outside functions. The results live as long as @types. */
Dwarf_Die *dwarf_names__find_type(struct types *types, const char *name);
Dwarf_Die *dwarf_names__find_function(struct types *types, const char *name);
Dwarf_Die *dwarf_names__find_global(struct types *types, const char *symbol, u64 address);
/* The variable or function @name that the unit of @code_address declares or defines. */
Dwarf_Die *dwarf_names__find_in_unit(struct types *types, u64 code_address, const char *name);
void dwarf_names__delete(struct dwarf_names *names);

#endif
