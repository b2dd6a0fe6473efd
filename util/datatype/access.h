/* SPDX-License-Identifier: GPL-2.0-only */
/* The data type that an instruction accesses, from the code and its DWARF. Any thread may ask. */
#ifndef PERFX_DATATYPE_ACCESS_H
#define PERFX_DATATYPE_ACCESS_H

#include "util/dwarf/types.h"
#include "util/symbol/frame.h"

enum access_kind : u8 {
	ACCESS_UNKNOWN, /* also for an instruction that accesses no memory */
	ACCESS_TYPED,
	ACCESS_STACK_OPERATION,
	ACCESS_STACK_CANARY,
};

struct data_access {
	const struct type *type; /* NULL unless it is ACCESS_TYPED; never an array */
	u64 offset;		 /* in @type */
	/* The global variable that the instruction addresses, even if it has no type. Or NULL. */
	const struct symbol *variable;
	u32 variable_offset;
	u8 size;
	enum access_kind kind;
};

/*
 * The access of the instruction at @site or, with @is_previous, of the one before it. As in perf,
 * an instruction that accesses no memory has the access of fusible arithmetic that precedes it.
 */
struct data_access site__find_access(struct site *site, bool is_previous);

/* Appends the type as perf spells it, or a label such as "(unknown)". */
void data_access__format_type(const struct data_access *access, struct buf *out);
/* Appends the path of the member, such as "se.avg.load", or nothing. */
void data_access__format_member(const struct data_access *access, struct buf *out);

#endif
