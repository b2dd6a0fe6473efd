/* SPDX-License-Identifier: GPL-2.0-only */
/* The parameters of a system call, and how each argument is read and printed. */
#ifndef PERFX_TOOLS_TRACE_SIGNATURE_H
#define PERFX_TOOLS_TRACE_SIGNATURE_H

#include <elf.h>

#include "util/arch/syscalls.h"
#include "util/base/slice.h"
#include "util/tracepoint/field.h"

/* A tracepoint has the text of the parameter NAME in the field __NAME_val. */
#define STRING_FIELD_SUFFIX "_val"

struct constant_set;

struct syscall_parameter {
	struct slice name;
	enum field_type type; /* signed, unsigned or an address */
	u8 size;	      /* in bytes; the rest of the register is garbage */
	bool is_string, is_octal;
	const struct constant_set *constants; /* names for its values, or NULL */
};

struct syscall_signature {
	size_t nr_parameters;
	struct syscall_parameter parameters[SYSCALL_MAX_ARGS];
	bool returns_address;
};

/* If @syscall is NULL or its parameters are unknown, all six registers are parameters. */
void syscall_signature__init(struct syscall_signature *signature, const struct syscall *syscall,
			     bool is_64_bit);
/* Returns the index of the parameter @name, or -1. */
int syscall_signature__find(const struct syscall_signature *signature, const char *name);
bool syscall_signature__has_strings(const struct syscall_signature *signature);

/* The value of the argument that was passed in a register holding @word. */
struct field_value syscall_parameter__read(const struct syscall_parameter *parameter, u64 word);
void syscall_parameter__format(const struct syscall_parameter *parameter, u16 elf_machine, u64 word,
			       struct buf *out);

#endif
