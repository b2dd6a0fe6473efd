/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where x86-64 and AArch64 code has its arguments, with registers as the kernel's probes name them.
 */
#ifndef PERFX_PROBE_ABI_H
#define PERFX_PROBE_ABI_H

#include <elf.h>

#include "util/dwarf/types.h"

#if defined(__x86_64__)
#define HOST_ELF_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_ELF_MACHINE EM_AARCH64
#elif defined(__riscv)
#define HOST_ELF_MACHINE EM_RISCV
#elif defined(__powerpc64__)
#define HOST_ELF_MACHINE EM_PPC64
#elif defined(__s390x__)
#define HOST_ELF_MACHINE EM_S390
#else
#define HOST_ELF_MACHINE EM_NONE
#endif

struct abi {
	u16 machine;
	bool is_go;		      /* only its argument registers are described */
	const char *const *registers; /* by DWARF number, as in "%di" */
	u16 nr_registers;
	u16 stack_pointer, return_register;
	u16 nr_argument_registers;
	u8 argument_registers[16];
	u8 entry_cfa_offset; /* from the stack pointer, at a function's first instruction */
};

/* Returns NULL for any other EM_* value. */
const struct abi *abi__find(u16 machine, bool is_go);

/* The program counter's name in a probe. */
const char *abi__get_pc_name(const struct abi *abi);

/* The location of the integer argument with @index, at a function's first instruction. */
struct location abi__locate_argument(const struct abi *abi, u32 index);
/*
 * Likewise for a parameter of @function, by the types of those before it. Returns false if the
 * types do not determine it. With @has_classes, a small struct may be passed by address.
 */
bool abi__locate_parameter(const struct abi *abi, const struct typed_function *function, u32 index,
			   bool has_classes, struct location *location);

/* An operand of a USDT marker, such as "-4@-20(%rbp)". */
struct usdt_operand {
	struct location location;
	u8 size;
	bool is_signed;
	char symbol[128]; /* for LOCATION_STATIC: the location's offset is relative to it */
};

/* Parses the operand with @index among @operands. Returns -ENOENT or -EOPNOTSUPP if it cannot. */
int abi__parse_usdt_operand(const struct abi *abi, const char *operands, u32 index,
			    struct usdt_operand *operand);

#endif
