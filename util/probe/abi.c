// SPDX-License-Identifier: GPL-2.0-only
#include "util/probe/abi.h"

#include <stdlib.h>

#include "util/base/slice.h"

#define WORD_SIZE 8
/* A larger struct is never passed or returned in general registers. */
#define MAX_REGISTER_STRUCT_SIZE 16

static const char *const x86_registers[] = { "%ax",  "%dx",  "%cx",  "%bx", "%si",  "%di",
					     "%bp",  "%sp",  "%r8",  "%r9", "%r10", "%r11",
					     "%r12", "%r13", "%r14", "%r15" };

static const char *const aarch64_registers[] = {
	"%x0",	"%x1",	"%x2",	"%x3",	"%x4",	"%x5",	"%x6",	"%x7",	"%x8",	"%x9",	"%x10",
	"%x11", "%x12", "%x13", "%x14", "%x15", "%x16", "%x17", "%x18", "%x19", "%x20", "%x21",
	"%x22", "%x23", "%x24", "%x25", "%x26", "%x27", "%x28", "%x29", "%x30", "%sp",
};

static const struct abi abis[] = {
	{ EM_X86_64, false, x86_registers, ARRAY_SIZE(x86_registers), .stack_pointer = 7,
	  .nr_argument_registers = 6, .argument_registers = { 5, 4, 1, 2, 8, 9 },
	  .entry_cfa_offset = WORD_SIZE },
	{ EM_AARCH64, false, aarch64_registers, ARRAY_SIZE(aarch64_registers), .stack_pointer = 31,
	  .nr_argument_registers = 8, .argument_registers = { 0, 1, 2, 3, 4, 5, 6, 7 } },
	{ EM_X86_64, true, x86_registers, ARRAY_SIZE(x86_registers), .stack_pointer = 7,
	  .nr_argument_registers = 9, .argument_registers = { 0, 3, 2, 5, 4, 8, 9, 10, 11 },
	  .entry_cfa_offset = WORD_SIZE },
	{ EM_AARCH64, true, aarch64_registers, ARRAY_SIZE(aarch64_registers), .stack_pointer = 31,
	  .nr_argument_registers = 16,
	  .argument_registers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 } },
};

const struct abi *abi__find(u16 machine, bool is_go)
{
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++)
		if (abis[i].machine == machine && abis[i].is_go == is_go)
			return &abis[i];
	return NULL;
}

const char *abi__get_pc_name(const struct abi *abi)
{
	return abi->machine == EM_X86_64 ? "%ip" : "%pc";
}

struct location abi__locate_argument(const struct abi *abi, u32 index)
{
	if (index < abi->nr_argument_registers)
		return (struct location){ .kind = LOCATION_REGISTER,
					  .reg = abi->argument_registers[index] };
	return (struct location){ .kind = LOCATION_CFA,
				  .offset = (s64)(index - abi->nr_argument_registers) * WORD_SIZE };
}

static bool is_aggregate(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* Whether @type has only integers and pointers. The depth is bounded, since DWARF is untrusted. */
static bool is_integer_class(const struct type *type, u32 depth)
{
	struct member_list members = type__get_members(type);

	if (depth > 4 || members.nr > MAX_REGISTER_STRUCT_SIZE)
		return false;
	for (size_t i = 0; i < members.nr; i++)
		if (!is_integer_class(members.at[i].type, depth + 1))
			return false;
	return members.nr || type->kind == TYPE_INTEGER || type->kind == TYPE_ENUM ||
	       type->kind == TYPE_POINTER;
}

bool abi__locate_parameter(const struct abi *abi, const struct typed_function *function, u32 index,
			   bool has_classes, struct location *location)
{
	const struct type *result = function->return_type;
	u32 nr_words = 0, nr_floats = 0;

	if (abi->is_go)
		return false;
	/* x86-64 passes the address of a result in memory as the first argument. */
	if (abi->machine == EM_X86_64 && is_aggregate(result)) {
		nr_words = result->size > MAX_REGISTER_STRUCT_SIZE;
		if (!nr_words && has_classes)
			return false;
	}
	for (u32 i = 0; i <= index; i++) {
		const struct type *type = function->variables[i].type;
		u32 size_in_words = round_up(type->size, WORD_SIZE) / WORD_SIZE;

		/* Eight floating-point arguments go in registers of their own. */
		if (i < index && type->kind == TYPE_FLOAT && size_in_words == 1 && ++nr_floats <= 8)
			continue;
		if (type->size > MAX_REGISTER_STRUCT_SIZE || !is_integer_class(type, 0) ||
		    (is_aggregate(type) && has_classes))
			return false;
		/* A pair is not split between a register and the stack, and may be aligned. */
		if (size_in_words > 1 &&
		    (nr_words + 1 >= abi->nr_argument_registers || !is_aggregate(type)))
			return false;
		*location = abi__locate_argument(abi, nr_words);
		nr_words += size_in_words;
	}
	return true;
}

/* "%eax", "%al", "%r10d" and "%rsi" all name the low bytes of a register. "%ah" does not. */
static bool parse_x86_register(struct slice name, u16 *reg)
{
	if (!slice__consume_prefix(&name, "%"))
		return false;
	for (*reg = 0; *reg < ARRAY_SIZE(x86_registers); ++*reg) {
		const char *core = x86_registers[*reg] + 1;
		struct slice rest = name;

		if (*core != 'r' && !slice__consume_prefix(&rest, "r"))
			slice__consume_prefix(&rest, "e");
		if (slice__consume_prefix(&rest, core) ?
			    slice__is_empty(rest) ||
				    (slice__size(rest) == 1 && strchr("dwbl", *rest.at)) :
			    core[1] == 'x' && slice__equals(name, (char[]){ *core, 'l', '\0' }))
			return true;
	}
	return false;
}

static bool parse_aarch64_register(struct slice name, u16 *reg)
{
	u64 number = 31;

	if (!slice__equals(name, "sp") &&
	    !((slice__consume_prefix(&name, "x") || slice__consume_prefix(&name, "w")) &&
	      slice__to_number(name, 10, &number) && number < 31))
		return false;
	*reg = number;
	return true;
}

static bool consume_integer(struct slice *text, s64 *value)
{
	struct slice rest = *text;
	bool is_negative = !slice__consume_prefix(&rest, "+") && slice__consume_prefix(&rest, "-");
	u64 magnitude;

	if (!slice__consume_number(&rest, slice__consume_prefix(&rest, "0x") ? 16 : 10, &magnitude))
		return false;
	*value = is_negative ? -magnitude : magnitude;
	*text = rest;
	return true;
}

static bool parse_integer(struct slice text, s64 *value)
{
	return consume_integer(&text, value) && slice__is_empty(text);
}

/* "counter", "counter+4" or "4+counter". */
static bool parse_symbol(struct slice text, struct usdt_operand *operand)
{
	struct slice symbol;

	if (consume_integer(&text, &operand->location.offset) && !slice__consume_prefix(&text, "+"))
		return false;
	symbol = slice__consume_until(&text, '+');
	if (slice__is_empty(symbol) || slice__size(symbol) >= sizeof(operand->symbol))
		return false;
	memcpy(operand->symbol, symbol.at, slice__size(symbol));
	operand->location.kind = LOCATION_STATIC;
	return slice__is_empty(text) || parse_integer(text, &operand->location.offset);
}

/* "$5", "%eax", "-20(%rbp)" or "counter(%rip)". Probes cannot add an index register. */
static bool parse_x86_operand(struct slice text, struct usdt_operand *operand)
{
	struct location *location = &operand->location;

	location->kind = LOCATION_CONSTANT;
	if (slice__consume_prefix(&text, "$"))
		return parse_integer(text, &location->offset);
	if (slice__consume_suffix(&text, "(%rip)"))
		return parse_symbol(text, operand);
	location->kind = slice__consume_suffix(&text, ")") ? LOCATION_MEMORY : LOCATION_REGISTER;
	if (location->kind == LOCATION_MEMORY) {
		consume_integer(&text, &location->offset);
		if (!slice__consume_prefix(&text, "("))
			return false;
	}
	return parse_x86_register(text, &location->reg);
}

/* "5", "x0", "[x1]" or "[sp, 12]". */
static bool parse_aarch64_operand(struct slice text, struct usdt_operand *operand)
{
	struct location *location = &operand->location;
	struct slice base;

	if (!slice__consume_prefix(&text, "[")) {
		slice__consume_prefix(&text, "#");
		location->kind = parse_integer(text, &location->offset) ? LOCATION_CONSTANT :
									  LOCATION_REGISTER;
		return location->kind == LOCATION_CONSTANT ||
		       parse_aarch64_register(text, &location->reg);
	}
	location->kind = LOCATION_MEMORY;
	slice__consume_suffix(&text, "]");
	base = slice__consume_until(&text, ',');
	text = slice__trim(text);
	slice__consume_prefix(&text, "#");
	return parse_aarch64_register(base, &location->reg) &&
	       (slice__is_empty(text) || parse_integer(text, &location->offset));
}

/* Blanks separate the operands, except after a comma. */
static struct slice consume_operand(struct slice *rest)
{
	struct slice operand = slice__consume_word(rest);

	while (slice__ends_with(operand, ",") && !slice__is_empty(*rest))
		operand.end = slice__consume_word(rest).end;
	return operand;
}

int abi__parse_usdt_operand(const struct abi *abi, const char *operands, u32 index,
			    struct usdt_operand *operand)
{
	struct slice rest = slice__of(operands, strlen(operands)), text;
	s64 size = WORD_SIZE;

	do
		text = consume_operand(&rest);
	while (index-- && !slice__is_empty(text));
	if (slice__is_empty(text))
		return -ENOENT;
	/* The size is negative for a signed value. An 'f' follows it for a floating-point one. */
	if (slice__find_char(text, '@') && !parse_integer(slice__consume_until(&text, '@'), &size))
		return -EOPNOTSUPP;
	if (size < -WORD_SIZE || size > WORD_SIZE || __builtin_popcountll(llabs(size)) != 1)
		return -EOPNOTSUPP;
	*operand = (struct usdt_operand){ .size = llabs(size), .is_signed = size < 0 };
	return (abi->machine == EM_X86_64 ? parse_x86_operand(text, operand) :
					    parse_aarch64_operand(text, operand)) ?
		       0 :
		       -EOPNOTSUPP;
}
