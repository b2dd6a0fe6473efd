/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The data types, variables and function parameters of one binary, from its DWARF or its BTF.
 *
 * Both formats give the same objects. Each is read on first use, is then immutable, and lives as
 * long as its struct types. Any thread may call any function. Addresses are the file's own.
 */
#ifndef PERFX_DWARF_TYPES_H
#define PERFX_DWARF_TYPES_H

#include "util/base/buf.h"

struct binary;
struct debug_locator;

struct types;

enum type_kind : u8 {
	TYPE_VOID, /* also a type that could not be read */
	TYPE_INTEGER,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_POINTER, /* also a C++ reference */
	TYPE_ARRAY,
	TYPE_STRUCT, /* also a class */
	TYPE_UNION,
	TYPE_FUNCTION,
};

/* Qualifiers are dropped. A typedef is a copy of the type that it names, under its own name. */
struct type {
	const char *name; /* as C spells it: "struct file", "u32", "char *", "int[4]" */
	u64 size;	  /* in bytes; 0 if unknown, and for a flexible array */
	enum type_kind kind;
	bool is_signed;
	bool is_character;
	bool is_anonymous;	    /* a struct, union or enum without a tag */
	bool is_declaration;	    /* a struct or union whose members are defined elsewhere */
	const struct type *aliased; /* what a typedef names, else NULL */
	/* private */
	const struct type *target;
	struct types *owner;
	struct type_body *body;
};

struct member {
	const char *name; /* NULL for an anonymous struct or union, and for a base class */
	const struct type *type;
	u64 offset; /* in bytes; for a bit field, of the aligned @type that contains it */
	/* Of a bit field. The offset is in memory order: from bit 0 on a little-endian machine. */
	u16 bit_offset, bit_size;
};

struct member_list {
	size_t nr;
	const struct member *at;
};

enum location_kind : u8 {
	LOCATION_REGISTER, /* the value is @reg + @offset */
	LOCATION_MEMORY,   /* the value is in memory, at @reg + @offset */
	LOCATION_CFA,	   /* in memory, at the canonical frame address + @offset */
	LOCATION_STATIC,   /* in memory, at the address @offset */
	LOCATION_CONSTANT, /* the value is @offset */
};

/* Where a variable is while the program counter is from @start up to @end. */
struct location {
	u64 start, end;
	s64 offset;
	u32 piece_offset, piece_size; /* the bytes of the variable that it has; size 0 for all */
	u16 reg;		      /* DWARF's number */
	enum location_kind kind;
};

struct variable {
	const char *name; /* "" if it has none */
	const struct type *type;
	bool is_parameter;
	u16 inline_depth; /* 0 unless it belongs to a function that was inlined */
	u32 nr_locations; /* 0 with BTF. DWARF expressions of other forms are omitted. */
	const struct location *locations;
};

struct typed_function {
	const char *name;
	const struct type *return_type;
	u32 nr_parameters; /* the first variables, in the order of their declaration */
	u32 nr_variables;  /* then come the locals, and the variables of inlined functions */
	const struct variable *variables;
};

/*
 * Reads the DWARF and the .BTF section of @binary, whichever it has. Never NULL. @locator is
 * optional. @base is the kernel's types if @binary is a module, else NULL. All three must outlive
 * the result.
 */
struct types *types__new(const struct binary *binary, const struct debug_locator *locator,
			 struct types *base);
/* From raw BTF, which it copies. Returns NULL if that is invalid. */
struct types *types__from_btf(const void *data, size_t size, struct types *base);
/* Likewise from a file such as /sys/kernel/btf/vmlinux. Returns NULL if it cannot be read. */
struct types *types__load_btf(const char *path, struct types *base);
void types__delete(struct types *types);

bool types__has_dwarf(const struct types *types);
bool types__has_btf(const struct types *types);

/* The lookups return NULL if they find nothing. */

/* @name is spelled as in C: "struct file", "pid_t". */
const struct type *types__find_type(struct types *types, const char *name);
/*
 * The type of the global or static variable with the ELF symbol @symbol at @address. BTF has no
 * addresses, and is searched by name.
 */
const struct type *types__find_global(struct types *types, const char *symbol, u64 address);
/*
 * The variable that contains @offset of a kernel's per-CPU section, from BTF. Sets *@start to the
 * offset of the variable.
 */
const struct variable *types__find_per_cpu_variable(struct types *types, u64 offset, u64 *start);
/* The function whose code contains @address. This needs DWARF. */
const struct typed_function *types__find_function_at(struct types *types, u64 address);
/* The return type and the parameters of the function @name, without locations. */
const struct typed_function *types__find_prototype(struct types *types, const char *name);
/*
 * The type of the variable, and the return type of the function, that is at @address. They use
 * the declarations in the compilation unit of the code at @code_address. That is quick, but may
 * miss a variable that types__find_global() finds.
 */
const struct type *types__find_global_from(struct types *types, u64 code_address,
					   const char *symbol, u64 address);
const struct type *types__find_return_type_from(struct types *types, u64 code_address,
						const char *symbol, u64 address);

/* The location of all of @variable at @address. */
const struct location *variable__find_location(const struct variable *variable, u64 address);
/* The variable @name. If several have the name, one with a location at @address is preferred. */
const struct variable *typed_function__find_variable(const struct typed_function *function,
						     const char *name, u64 address);

/*
 * What a pointer points to, an array's element, or a function's return type; NULL for other kinds.
 * A declaration is replaced by its definition, if the binary has one.
 */
const struct type *type__get_target(const struct type *type);
/* Follows typedefs, but not to an anonymous type. */
const struct type *type__strip_typedefs(const struct type *type);
/* In the order of their declaration. The list is empty unless @type is a struct or a union. */
struct member_list type__get_members(const struct type *type);
/*
 * Finds the member @name, also inside anonymous members and base classes. The offset in *@found is
 * from the start of @type.
 */
bool type__find_member(const struct type *type, const char *name, struct member *found);

/* An access to the inside of an object. */
struct member_access {
	u64 offset;
	u32 size;	    /* 0 if unknown. It chooses among the members of a union. */
	bool omits_indexes; /* the path has "[]" for any element of an array */
	/* Optional: ends the search at a member that starts at @offset and has @type. */
	bool (*is_target)(const struct type *type);
};

/*
 * Returns the type of the innermost member of @type that contains @access, and makes the offset of
 * @access relative to that member. Appends a path such as ".se.avg" or "[3].lock" to @path, which
 * may be NULL. In padding, the result is the struct that has the padding.
 */
const struct type *type__resolve_access(const struct type *type, struct member_access *access,
					struct buf *path);

#endif
