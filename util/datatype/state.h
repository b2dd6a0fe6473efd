/* SPDX-License-Identifier: GPL-2.0-only */
/* What the analysis knows before one instruction, and how an instruction changes that. */
#ifndef PERFX_DATATYPE_STATE_H
#define PERFX_DATATYPE_STATE_H

#include "util/arch/effect.h"
#include "util/datatype/access.h"

#define MAX_STACK_SLOTS 24
/* What value__get_rank() gives at least for a pointer to a struct or a union. */
#define MIN_STRUCT_RANK 4

enum value_kind : u8 {
	VALUE_UNREACHED, /* no known path leads here, so any other value replaces it */
	VALUE_UNKNOWN,
	VALUE_TYPED,	      /* a value of @type, plus @offset */
	VALUE_CONSTANT,	      /* @offset, which may be the address of a variable */
	VALUE_STACK,	      /* the canonical frame address, plus @offset */
	VALUE_PER_CPU_OFFSET, /* adding it to a pointer selects one CPU's copy */
};

struct value {
	const struct type *type;
	s64 offset;
	enum value_kind kind;
	bool is_indexed; /* an unknown amount was added too */
};

struct stack_slot {
	s64 offset; /* from the canonical frame address */
	struct value value;
};

struct flow_state {
	struct value registers[NR_GENERAL_REGISTERS];
	u32 nr_slots;
	struct stack_slot slots[MAX_STACK_SLOTS];
};

/* One of the variables that DWARF locates at an instruction. */
struct live_variable {
	const struct type *type;
	const struct location *location;
	const struct live_variable *next;
};

struct flow_insn {
	struct effect effect;
	const struct live_variable *variables;
	struct flow_state *entry; /* of the basic block that it starts, else NULL */
	bool is_block_start, is_pending;
};

struct flow_context {
	struct dso *dso;
	struct types *types; /* NULL without DWARF */
};

/* Merges @other into @state, where paths join. Returns whether @state changed. */
bool flow_state__merge(struct flow_state *state, const struct flow_state *other);
/* The slot at @offset from the canonical frame address, or NULL. */
struct stack_slot *flow_state__find_slot(const struct flow_state *state, s64 offset);
/* Executes @insn, and returns what it accesses. */
struct data_access flow_state__step(struct flow_state *state, const struct flow_context *context,
				    const struct flow_insn *insn);

/* operand.c */

/* What a memory operand refers to, and what a load from it gives. */
struct resolved_operand {
	struct data_access access;
	struct value content;
};

/* An access at @offset of an object of @type. An element stands for its array. */
struct data_access type__access_object(const struct type *type, u64 offset);
/* The value that DWARF says @variable gives to its register. */
struct value live_variable__get_value(const struct live_variable *variable);
/* Orders values by how much they say of memory. */
u64 value__get_rank(const struct value *value);
struct value value__add(struct value left, struct value right);
struct value flow_state__get_register(const struct flow_state *state, u8 reg);
struct value flow_state__compute_address(const struct flow_state *state,
					 const struct memory_operand *memory);
struct resolved_operand flow_state__resolve(const struct flow_state *state,
					    const struct flow_context *context,
					    const struct flow_insn *insn,
					    const struct memory_operand *memory);

#endif
