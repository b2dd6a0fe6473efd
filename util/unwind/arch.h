/* SPDX-License-Identifier: GPL-2.0-only */
/* What the unwinder needs to know of an architecture. */
#ifndef PERFX_UNWIND_ARCH_H
#define PERFX_UNWIND_ARCH_H

#include "util/elf/binary.h"
#include "util/unwind/rule.h"

/* What is known of an address for which there are no rules. */
struct code_at_pc {
	const u8 *bytes; /* from the address on; NULL without a file */
	size_t size;
	u64 plt_offset;
	bool follows_call;
	bool in_plt;
	bool in_vdso;
};

struct unwind_arch {
	u16 machine;	       /* EM_* */
	u8 sp, fp, pc;	       /* DWARF numbers; the pc's is the highest */
	u8 link;	       /* where a call leaves the return address, or 0 if on the stack */
	u64 typical_registers; /* the mask that perf records */
	u8 perf_numbers[UNWIND_NR_REGISTERS];
	/*
	 * If return addresses may be signed: the sizes in bits that a user address can have, widest
	 * first and ended by 0. The signature takes the bits above.
	 */
	const u8 *address_sizes;

	/* The rule of code that is recognized by its instructions, such as a PLT entry, or NULL. */
	const struct rule *(*recognize)(const struct code_at_pc *code,
					const struct unwind_state *state);
	/* Whether the code that ends at @end, of which @size bytes may be read, ends in a call. */
	bool (*ends_in_call)(const u8 *end, size_t size);
	/* Likewise for a jump through a register. May be NULL. */
	bool (*ends_in_register_jump)(const u8 *end, size_t size);
	const struct rule *frame_pointer_rule;
	const struct rule *link_rule; /* of a leaf function, if there is a @link */
};

extern const struct unwind_arch unwind_x86_64, unwind_aarch64;

/* @machine is an EM_* value. Returns NULL if it cannot be unwound. */
static inline const struct unwind_arch *unwind_arch__find(u16 machine)
{
	return machine == unwind_x86_64.machine	 ? &unwind_x86_64 :
	       machine == unwind_aarch64.machine ? &unwind_aarch64 :
						   NULL;
}

/* Initialises a rule's list of saved registers. */
#define RULE_SAVES(array) .saved = (array), .nr_saved = ARRAY_SIZE(array)

#endif
