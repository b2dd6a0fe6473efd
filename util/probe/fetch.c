// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compiles a probe's arguments from C expressions into the kernel's fetch language, which has
 * registers, and loads at an offset from another expression. If "file" is in %di, and f_flags is
 * 48 bytes into its struct, then "file->f_flags" becomes "f_flags=+48(%di):u32".
 *
 * The kernel's own support for names is not used, because it needs BTF and Linux 6.5, and covers
 * no program.
 */
#include "util/probe/fetch.h"

#include <ctype.h>

#include "util/base/text.h"
#include "util/elf/demangle.h"
#include "util/probe/abi.h"

/* Limits of the kernel. */
#define MAX_FIELD_NAME_LENGTH 32
#define MAX_ARRAY_LENGTH      64

#define MAX_ARGUMENT_INDEX 127

enum value_kind {
	VALUE_DIRECT, /* @base gives the value */
	VALUE_MEMORY, /* @base plus @offset gives its address */
	VALUE_STATIC, /* likewise, where @base is "@SYMBOL" of the kernel */
};

struct value {
	enum value_kind kind;
	const char *base;
	s64 offset;
	const struct type *type; /* NULL if there is no debug information */
	const char *plain_type;	 /* the kernel's type to use in that case */
	u16 bit_offset, bit_size;
};

struct compiler {
	struct probe_target *target;
	const struct probe_position *position;
	const struct probe_argument *argument;
	const struct abi *abi;
	struct arena arena;
	struct hash fields; /* the names that are in use */
	struct buf *out;
};

__printf(2, 3) static int report_error(struct compiler *compiler, const char *format, ...)
{
	va_list args;
	char *reason;

	va_start(args, format);
	reason = mem__vprintf(format, args);
	va_end(args);
	diag__error(compiler->target->diag, 0, "cannot read '%s' in '%s': %s",
		    compiler->argument->text, compiler->position->point->name, reason);
	free(reason);
	return -EINVAL;
}

static const struct typed_function *get_function(struct compiler *compiler)
{
	return probe_target__get_function(compiler->target, compiler->position->point,
					  compiler->position->site);
}

static bool is_at_entry(const struct compiler *compiler)
{
	const struct probe_spec *spec = compiler->target->spec;

	return !spec->offset && !spec->is_return && spec->kind != PROBE_USDT;
}

/*
 * A program's data is found relative to the program counter. The kernel's "@+OFFSET" is meant for
 * this, but many kernels, such as 6.1, add OFFSET twice and so read another address.
 */
static void set_static_address(struct compiler *compiler, u64 address, struct value *value)
{
	value->kind = VALUE_MEMORY;
	value->base = abi__get_pc_name(compiler->abi);
	value->offset = address - compiler->position->address;
}

/* Returns false if a probe cannot read from @location. */
static bool set_location(struct compiler *compiler, struct location location, struct value *value)
{
	const struct abi *abi = compiler->abi;

	if (location.kind == LOCATION_CONSTANT) {
		value->base = arena__printf(&compiler->arena, "\\%" PRId64, location.offset);
		return true;
	}
	if (location.kind == LOCATION_STATIC) {
		set_static_address(compiler, location.offset, value);
		return true;
	}
	if (location.kind == LOCATION_CFA) {
		if (!is_at_entry(compiler))
			return false;
		location.kind = LOCATION_MEMORY;
		location.reg = abi->stack_pointer;
		location.offset += abi->entry_cfa_offset;
	}
	if (location.reg >= abi->nr_registers ||
	    (location.kind == LOCATION_REGISTER && location.offset))
		return false;
	value->kind = location.kind == LOCATION_MEMORY ? VALUE_MEMORY : VALUE_DIRECT;
	value->base = abi->registers[location.reg];
	value->offset = location.offset;
	return true;
}

/* A return probe in the kernel can save the arguments when the function is entered. */
static int set_argument(struct compiler *compiler, struct location location, struct value *value)
{
	const struct probe_spec *spec = compiler->target->spec;

	if (compiler->abi->is_go && location.kind != LOCATION_REGISTER)
		return report_error(compiler, "Go does not pass it in a register: use its name");
	if (is_at_entry(compiler) && set_location(compiler, location, value))
		return 0;
	for (u32 i = 0;
	     spec->kind == PROBE_KERNEL && spec->is_return && location.kind == LOCATION_REGISTER &&
	     i < compiler->abi->nr_argument_registers;
	     i++) {
		if (compiler->abi->argument_registers[i] == location.reg) {
			value->base = arena__printf(&compiler->arena, "$arg%u", i + 1);
			return 0;
		}
	}
	return report_error(compiler, "it is available only at the entry of the function");
}

/*
 * At the entry of unoptimized code, DWARF gives the stack slot to which the prologue will copy a
 * parameter. Only a slot in the caller's frame is valid by then.
 */
static bool is_valid_location(const struct compiler *compiler, const struct location *location)
{
	if (!location || compiler->target->spec->is_return)
		return false;
	if (!is_at_entry(compiler))
		return true;
	return location->kind != LOCATION_MEMORY &&
	       (location->kind != LOCATION_CFA || location->offset >= 0);
}

static int resolve_variable(struct compiler *compiler, const struct typed_function *function,
			    const struct variable *variable, struct value *value)
{
	const struct probe_site *site = compiler->position->site;
	const struct location *known =
		variable__find_location(variable, compiler->position->address);
	u32 index = variable - function->variables;
	struct location location;

	value->type = variable->type;
	if (is_valid_location(compiler, known) && set_location(compiler, *known, value))
		return 0;
	if (variable->type->kind == TYPE_FLOAT)
		return report_error(compiler, "probes cannot read floating-point registers");
	if (index >= function->nr_parameters || compiler->target->spec->offset)
		return report_error(compiler, "it has no location that a probe can read here");
	/* A compiler may drop the unused parameters of a function whose callers it knows. */
	if (site->is_clone ||
	    (compiler->target->binary && !site->is_global && !variable->nr_locations))
		return report_error(compiler, "the compiler changed the parameters of '%s'",
				    site->symbol ?: function->name);
	if (!abi__locate_parameter(compiler->abi, function, index,
				   site->symbol && may_be_mangled(site->symbol), &location))
		return report_error(compiler,
				    "the types of the parameters do not give its location");
	return set_argument(compiler, location, value);
}

static bool find_symbol(const struct probe_target *target, const char *name, u64 *address)
{
	struct elf_symbol symbol;

	if (!binary__find_symbol(target->binary, name, &symbol) &&
	    !(target->debug && binary__find_symbol(target->debug, name, &symbol)))
		return false;
	*address = symbol.address;
	return symbol.type == STT_OBJECT;
}

static bool resolve_global(struct compiler *compiler, const char *name, struct value *value)
{
	struct probe_target *target = compiler->target;
	struct types *types = probe_target__get_types(target, compiler->position->point);
	u64 address = 0;

	if (target->binary && !find_symbol(target, name, &address))
		return false;
	value->type = types ? types__find_global(types, name, address) : NULL;
	value->kind = VALUE_STATIC;
	if (target->binary)
		set_static_address(compiler, address, value);
	else
		value->base = arena__printf(&compiler->arena, "@%s", name);
	/* BTF describes per-CPU variables too, whose symbols are not their addresses. */
	return value->type && (target->binary || !types__has_btf(types));
}

static int resolve_usdt_operand(struct compiler *compiler, u32 index, struct value *value)
{
	const char *operands = compiler->position->site->operands;
	struct usdt_operand operand;
	int err = abi__parse_usdt_operand(compiler->abi, operands, index, &operand);
	u64 address = 0;

	if (err == -ENOENT)
		return report_error(compiler, "the marker has no such argument");
	if (err || (*operand.symbol && !find_symbol(compiler->target, operand.symbol, &address)))
		return report_error(compiler, "probes cannot read that operand of '%s'", operands);
	operand.location.offset += address;
	value->plain_type = arena__printf(&compiler->arena, "%c%u", operand.is_signed ? 's' : 'u',
					  8 * operand.size);
	set_location(compiler, operand.location, value);
	return 0;
}

static int resolve_return_value(struct compiler *compiler, struct value *value)
{
	const struct typed_function *function = get_function(compiler);

	if (!compiler->target->spec->is_return)
		return report_error(compiler, "it needs a kretprobe or a uretprobe");
	/* Go describes its results as parameters. Their first word is in the usual register. */
	value->type = function && !compiler->abi->is_go ? function->return_type : NULL;
	value->base = compiler->position->is_return_insn ?
			      compiler->abi->registers[compiler->abi->return_register] :
			      "$retval";
	if (value->type && value->type->kind == TYPE_FLOAT)
		return report_error(compiler, "probes cannot read floating-point registers");
	if (value->type && value->type->kind == TYPE_VOID)
		return report_error(compiler, "the function returns no value");
	return 0;
}

static int report_unknown_variable(struct compiler *compiler, const struct typed_function *function)
{
	struct buf names __cleanup(buf__exit) = {};

	if (!function) {
		report_error(compiler, "the function has no %s",
			     compiler->target->binary ? "DWARF" : "BTF or DWARF");
		diag__hint(compiler->target->diag,
			   "arg0, arg1 and so on need no debug information");
		return -EINVAL;
	}
	for (u32 i = 0; i < function->nr_parameters; i++)
		buf__printf(&names, "%s%s", i ? ", " : "", function->variables[i].name);
	report_error(compiler, "there is no variable '%s'", compiler->argument->root);
	if (names.size)
		diag__hint(compiler->target->diag, "the parameters are %s", buf__text(&names));
	return -EINVAL;
}

static bool parse_argument_index(const char *root, u64 *index)
{
	return text__starts_with(root, "arg") && text__to_u64(root + strlen("arg"), index) &&
	       *index <= MAX_ARGUMENT_INDEX;
}

static int resolve_root(struct compiler *compiler, const char *root, struct value *value)
{
	const struct typed_function *function;
	const struct variable *variable;
	bool is_marker = compiler->target->spec->kind == PROBE_USDT;
	u64 index;

	if (!compiler->abi)
		return report_error(compiler,
				    "on this CPU, use the kernel's syntax, as in $stack0");
	if (!strcmp(root, "$retval"))
		return resolve_return_value(compiler, value);
	if (parse_argument_index(root, &index))
		return is_marker ? resolve_usdt_operand(compiler, index, value) :
				   set_argument(compiler,
						abi__locate_argument(compiler->abi, index), value);
	if (is_marker)
		return report_error(compiler, "a marker's arguments are arg0, arg1 and so on");
	function = get_function(compiler);
	variable = function ? typed_function__find_variable(function, root,
							    compiler->position->address) :
			      NULL;
	if (variable)
		return resolve_variable(compiler, function, variable, value);
	if (!resolve_global(compiler, root, value))
		return report_unknown_variable(compiler, function);
	/* The program counter is then the caller's. */
	if (compiler->target->binary && compiler->target->spec->is_return &&
	    !compiler->position->is_return_insn)
		return report_error(compiler, "a uretprobe cannot read a global variable");
	return 0;
}

static const char *format_fetch(struct compiler *compiler, const struct value *value)
{
	if (value->kind == VALUE_MEMORY)
		return arena__printf(&compiler->arena, "%+" PRId64 "(%s)", value->offset,
				     value->base);
	if (value->kind == VALUE_STATIC)
		return arena__printf(&compiler->arena, "%s%+" PRId64, value->base, value->offset);
	return value->base;
}

/* Replaces the pointer @value with what it points to. */
static void dereference(struct compiler *compiler, struct value *value)
{
	*value = (struct value){ VALUE_MEMORY, format_fetch(compiler, value),
				 .type = value->type ? type__get_target(value->type) : NULL };
}

static int select_member(struct compiler *compiler, const char *name, struct value *value)
{
	struct member member;

	if (!type__find_member(value->type, name, &member))
		return report_error(compiler, "'%s' has no member '%s'", value->type->name, name);
	if (value->kind == VALUE_DIRECT && member.offset)
		return report_error(compiler, "'%s' is in registers", value->type->name);
	value->offset += member.offset;
	value->type = member.type;
	value->bit_offset = member.bit_offset;
	value->bit_size = member.bit_size;
	return 0;
}

static int apply_access(struct compiler *compiler, const struct probe_access *access,
			struct value *value)
{
	const struct type *type = value->type;

	if (!type)
		return report_error(compiler, "its type is unknown");
	/* A C++ reference is a pointer that is written with a dot. */
	if (type->kind == TYPE_POINTER)
		dereference(compiler, value);
	else if (type->kind == TYPE_ARRAY && value->kind != VALUE_DIRECT)
		value->type = type__get_target(type);
	else if (access->kind != ACCESS_DOT)
		return report_error(compiler, "'%s' is not a pointer", type->name);
	if (access->kind != ACCESS_INDEX)
		return select_member(compiler, access->member, value);
	value->offset += access->index * value->type->size;
	return 0;
}

/* Returns the kernel's name for an integer or a pointer type, else NULL. */
static const char *format_scalar_type(struct compiler *compiler, const struct type *type)
{
	char letter = type->kind == TYPE_POINTER ? 'x' : type->is_signed ? 's' : 'u';

	if ((type->kind != TYPE_INTEGER && type->kind != TYPE_ENUM && type->kind != TYPE_POINTER) ||
	    type->size > 8 || __builtin_popcountll(type->size) != 1)
		return NULL;
	return arena__printf(&compiler->arena, "%c%" PRIu64, letter, 8 * type->size);
}

static const char *derive_type(struct compiler *compiler, const struct value *value)
{
	const struct type *type = value->type, *element;
	const char *scalar;

	if (!type)
		return value->plain_type ?: "x64";
	if (value->bit_size)
		return arena__printf(&compiler->arena, "b%u@%u/%" PRIu64, value->bit_size,
				     value->bit_offset, 8 * type->size);
	if (type->kind != TYPE_ARRAY)
		return format_scalar_type(compiler, type);
	element = type__get_target(type);
	if (element->is_character && element->size == 1 && !strcmp(element->name, "char"))
		return "string";
	scalar = format_scalar_type(compiler, element);
	if (!scalar || type->size < element->size)
		return NULL;
	return arena__printf(&compiler->arena, "%s[%" PRIu64 "]", scalar,
			     min(type->size / element->size, MAX_ARRAY_LENGTH));
}

/* The last member of the expression, or else its root. A name that is in use gets a number. */
static const char *select_field_name(struct compiler *compiler)
{
	const struct probe_argument *argument = compiler->argument;
	const char *stem = argument->root + strspn(argument->root, "$%@"), *name;
	bool is_new;

	if (argument->field)
		return hash__intern_text(&compiler->fields, argument->field,
					 strlen(argument->field));
	for (u32 i = 0; i < argument->nr_accesses; i++)
		stem = argument->accesses[i].member ?: stem;
	if (argument->is_raw && (!isalpha((u8)*stem) || strpbrk(stem, "+-*(.")))
		stem = "value";
	name = arena__printf(&compiler->arena, "%.*s", MAX_FIELD_NAME_LENGTH, stem);
	for (u32 number = 2;; number++) {
		hash__intern(&compiler->fields, name, strlen(name), &is_new);
		if (is_new)
			return name;
		name = arena__printf(&compiler->arena, "%.*s_%u", MAX_FIELD_NAME_LENGTH - 4, stem,
				     number);
	}
}

static void add_field(struct compiler *compiler, const char *fetch, const char *type)
{
	buf__printf(compiler->out, " %s=%s%s%s", select_field_name(compiler), fetch,
		    type ? ":" : "", type ?: "");
}

static int compile_argument(struct compiler *compiler, const struct probe_argument *argument)
{
	const char *type = argument->type;
	struct value value = {};
	int err;

	compiler->argument = argument;
	if (argument->is_raw) {
		add_field(compiler, argument->root, type);
		return 0;
	}
	err = resolve_root(compiler, argument->root, &value);
	for (u32 i = 0; i < argument->nr_accesses && !err; i++)
		err = apply_access(compiler, &argument->accesses[i], &value);
	if (err)
		return err;
	type = type ?: derive_type(compiler, &value);
	if (!type)
		return report_error(compiler,
				    "its type is '%s': name a member, or add a type such as :x64",
				    value.type->name);
	/* The kernel takes a string from an address, which an array has and a pointer contains. */
	if (text__ends_with(type, "string") && !(value.type && value.type->kind == TYPE_ARRAY))
		dereference(compiler, &value);
	add_field(compiler, format_fetch(compiler, &value), type);
	return 0;
}

/* Compiles @name if it is readable. "$params" must not fail for one parameter among several. */
static void compile_optional(struct compiler *compiler, const char *name)
{
	struct diag *diag = compiler->target->diag;
	struct buf reason __cleanup(buf__exit) = {};
	struct diag captured = { .transcript = &reason };
	int err;

	compiler->target->diag = &captured;
	err = compile_argument(compiler, &(struct probe_argument){ .text = name, .root = name });
	compiler->target->diag = diag;
	if (err && compiler->position->site == compiler->position->point->sites.at)
		diag__warn(diag, "'%s' is omitted from '%s', since a probe cannot read it", name,
			   compiler->position->point->name);
}

static int compile_parameters(struct compiler *compiler)
{
	const char *operands = compiler->position->site->operands;
	const struct typed_function *function = operands ? NULL : get_function(compiler);
	struct usdt_operand operand;

	if (!operands && !function)
		return report_unknown_variable(compiler, NULL);
	for (u32 i = 0; function && i < function->nr_parameters; i++)
		if (*function->variables[i].name)
			compile_optional(compiler, function->variables[i].name);
	for (u32 i = 0; operands && compiler->abi && i <= MAX_ARGUMENT_INDEX &&
			abi__parse_usdt_operand(compiler->abi, operands, i, &operand) != -ENOENT;
	     i++)
		compile_optional(compiler, arena__printf(&compiler->arena, "arg%u", i));
	return 0;
}

int probe_target__compile_arguments(struct probe_target *target,
				    const struct probe_position *position, struct buf *out)
{
	struct compiler compiler = {
		target,
		position,
		.abi = abi__find(target->binary ? target->binary->machine : HOST_ELF_MACHINE,
				 target->is_go),
		.out = out,
	};
	int err = 0;

	if (target->spec->kind == PROBE_USDT && !target->spec->arguments.nr)
		err = compile_parameters(&compiler);
	vec__for_each(argument, &target->spec->arguments) {
		compiler.argument = argument;
		if (!err)
			err = strcmp(argument->root, "$params") ?
				      compile_argument(&compiler, argument) :
				      compile_parameters(&compiler);
	}
	hash__exit(&compiler.fields);
	arena__exit(&compiler.arena);
	return err;
}
