// SPDX-License-Identifier: GPL-2.0-only
/*
 * A print format is the argument list of a printf() in the kernel, after the preprocessor. This is
 * the part of C that needs no type definitions and no kernel functions:
 *
 *	expression = operand {OPERATOR operand} ["?" expression ":" expression]
 *	operand    = {SIGN | "(" TYPE ")"} primary ["[" expression "]"]
 *	primary    = "REC->" FIELD | "(" expression ")" | HELPER "(" ... ")" | NAME | CONSTANT
 *
 * libtraceevent parses formats too, but it trusts them, groups some operators unlike C, and lets
 * only one thread print.
 */
#include "util/tracepoint/print-parser.h"

#include <ctype.h>
#include <event-parse.h>

#include "util/base/text.h"

#define MAX_DEPTH 256

static const struct print_arg *consume_expression(struct print_parser *parser);

static const struct print_arg *add_node(struct print_parser *parser, struct print_arg node)
{
	return arena__copy(parser->arena, &node, sizeof(node));
}

static const struct print_arg *add_constant(struct print_parser *parser, u64 value)
{
	return add_node(parser, (struct print_arg){ ARG_CONSTANT, value });
}

/* Formats spell each mask as its macros expand, so most of an expression folds away. */
static const struct print_arg *add_binary(struct print_parser *parser, u64 code,
					  const struct print_arg *a, const struct print_arg *b)
{
	if (a->kind == ARG_CONSTANT && b->kind == ARG_CONSTANT)
		return add_constant(parser, operator__apply(code, a->value, b->value));
	return add_node(parser, (struct print_arg){ ARG_BINARY, code, .a = a, .b = b });
}

/* Skips the rest of the text, so that every loop ends. */
static const struct print_arg *fail(struct print_parser *parser)
{
	parser->has_failed = true;
	parser->at = "";
	return add_constant(parser, 0);
}

static char peek(struct print_parser *parser)
{
	parser->at += strspn(parser->at, " \t\n");
	return *parser->at;
}

static bool accept(struct print_parser *parser, const char *token)
{
	if (peek(parser) != *token || !text__starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static void expect(struct print_parser *parser, const char *token)
{
	if (!accept(parser, token))
		fail(parser);
}

static bool is_word_character(char c)
{
	return isalnum((u8)c) || c == '_';
}

/* Returns "" if no name or number comes next. */
static const char *consume_word(struct print_parser *parser)
{
	size_t length = 0;

	for (peek(parser); is_word_character(parser->at[length]);)
		length++;
	parser->at += length;
	return arena__strndup(parser->arena, parser->at - length, length);
}

static char consume_character(struct print_parser *parser)
{
	bool is_escaped = *parser->at == '\\' && parser->at[1];
	char c = parser->at[is_escaped];

	parser->at += is_escaped + !!c;
	return !is_escaped ? c : c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
}

const char *print_parser__consume_string(struct print_parser *parser)
{
	struct buf text __cleanup(buf__exit) = {};

	do {
		expect(parser, "\"");
		while (*parser->at && *parser->at != '"')
			buf__add_char(&text, consume_character(parser));
		expect(parser, "\"");
	} while (peek(parser) == '"');
	return arena__strdup(parser->arena, buf__text(&text));
}

const struct print_arg *print_parser__consume_argument(struct print_parser *parser)
{
	expect(parser, ",");
	return consume_expression(parser);
}

bool print_parser__has_succeeded(struct print_parser *parser)
{
	return !parser->has_failed && (!peek(parser) || accept(parser, ","));
}

struct c_type {
	u32 size; /* 0 if it is unknown; of a pointer's target */
	bool is_pointer;
};

static struct c_type consume_type(struct print_parser *parser)
{
	static const char *const names[] = { "u8|s8|char", "u16|s16|short", "u32|s32|int",
					     "u64|s64" };
	struct c_type type = {};
	int index;

	for (const char *word; *(word = consume_word(parser));) {
		if (!strcmp(word, "long"))
			type.size = type.size ? sizeof(u64) :
						(u32)tep_get_long_size(parser->event->tep);
		for (u32 i = 0; i < ARRAY_SIZE(names); i++)
			if (text__to_choice(names[i], word + strspn(word, "_"), &index))
				type.size = type.size ?: BIT(i);
	}
	while (accept(parser, "*"))
		type.is_pointer = true;
	return type;
}

static struct field_location make_element(struct print_parser *parser, u64 size, bool is_signed)
{
	if (size > sizeof(u64) || __builtin_popcountll(size) != 1)
		fail(parser);
	return (struct field_location){ is_signed ? FIELD_SIGNED : FIELD_UNSIGNED, .size = size };
}

/*
 * A probe's argument has a type such as "s16" or "s16[]". It keeps its sign, because the print
 * format has "%d" for every size.
 */
static const struct print_arg *consume_field(struct print_parser *parser)
{
	/* "ent" is the struct that has the common fields. */
	const char *prefix = accept(parser, "ent.") ? "common_" : "";
	const struct tep_format_field *field = tep_find_any_field(
		parser->event, arena__printf(parser->arena, "%s%s", prefix, consume_word(parser)));
	struct print_arg node = { ARG_FIELD, .names = parser->strings };
	u32 argument_size = 0;

	if (!field)
		return fail(parser);
	if (*field->type && (tep_find_any_field(parser->event, "__probe_ip") ||
			     tep_find_any_field(parser->event, "__probe_func")))
		argument_size = strtoul(field->type + 1, NULL, 10) / 8;
	node.element.size = argument_size ?: field->elementsize;
	node.element.type = argument_size && *field->type == 's' ? FIELD_SIGNED : FIELD_UNSIGNED;
	node.location = field_location__from_format(field);
	node.location.type = node.location.type < FIELD_TEXT ? node.element.type : FIELD_TEXT;
	return add_node(parser, node);
}

/* The pairs {VALUE, "NAME"} that end __print_flags() and __print_symbolic(). */
static const struct named_value *consume_table(struct print_parser *parser)
{
	VEC(struct named_value) table __cleanup(vec__cleanup) = {};

	while (accept(parser, ",") && accept(parser, "{")) {
		const struct print_arg *value, *name;

		parser->has_unknown_name = false;
		value = consume_expression(parser);
		if (parser->has_unknown_name)
			value = add_constant(parser, UNKNOWN_VALUE);
		name = print_parser__consume_argument(parser);
		expect(parser, "}");
		if (name->kind == ARG_LITERAL)
			vec__push(&table, (struct named_value){ value->value, name->text });
	}
	vec__add(&table);
	return arena__copy(parser->arena, table.at, table.nr * sizeof(*table.at));
}

/* A helper that is named __get_*, with its one argument. */
static struct print_arg consume_accessor(struct print_parser *parser, const char *name)
{
	struct print_arg node = { .a = consume_field(parser) };

	if (text__ends_with(name, "_len")) {
		/* A dynamic field has the length of its data in its upper 16 bits. */
		node = *node.a;
		node.location = (struct field_location){ FIELD_UNSIGNED, node.location.offset, 4 };
		return *add_binary(parser, OPERATOR('>', '>'), add_node(parser, node),
				   add_constant(parser, 16));
	}
	if (!text__ends_with(name, "mask"))
		return *node.a;
	node.kind = text__ends_with(name, "cpumask") ? ARG_CPUMASK : ARG_BITMASK;
	node.element = make_element(parser, tep_get_long_size(parser->event->tep), false);
	return node;
}

/* The arguments of the helper @name, between the parentheses. */
static struct print_arg consume_call(struct print_parser *parser, const char *name)
{
	bool is_dynamic_array = !strcmp(name, "__print_dynamic_array");
	struct print_arg node = {};

	if (text__starts_with(name, "__get_"))
		return consume_accessor(parser, name);
	if (!strcmp(name, "sizeof"))
		return (struct print_arg){ ARG_CONSTANT,
					   consume_type(parser).size ?: fail(parser)->value };
	node.a = is_dynamic_array ? consume_field(parser) : consume_expression(parser);
	if (text__starts_with(name, "__print_flags")) {
		node.kind = ARG_FLAGS;
		node.text = print_parser__consume_argument(parser)->text ?: "";
		node.names = consume_table(parser);
	} else if (text__starts_with(name, "__print_symbolic")) {
		node.kind = ARG_SYMBOL;
		node.names = consume_table(parser);
	} else if (!strcmp(name, "__print_hex") || !strcmp(name, "__print_hex_str")) {
		node.kind = ARG_HEX;
		node.text = text__ends_with(name, "_str") ? "" : " ";
		node.b = print_parser__consume_argument(parser);
	} else if (!strcmp(name, "__print_array") || is_dynamic_array) {
		node.kind = ARG_ARRAY;
		node.b = is_dynamic_array ? add_constant(parser, UINT64_MAX) :
					    print_parser__consume_argument(parser);
		node.element =
			make_element(parser, print_parser__consume_argument(parser)->value, false);
	} else if (!strcmp(name, "__trace_print_untrusted_str")) {
		/* The kernel escapes such a string, and so does every output of perfx. */
		node = *print_parser__consume_argument(parser);
		print_parser__consume_argument(parser);
	} else if (!strcmp(name, "__builtin_expect")) {
		node = *node.a;
		print_parser__consume_argument(parser);
	} else {
		node = *fail(parser);
	}
	return node;
}

static const struct print_arg *consume_primary(struct print_parser *parser)
{
	struct print_arg node = {};
	const char *word;

	if (accept(parser, "REC->") || accept(parser, "(REC)->"))
		return consume_field(parser);
	if (peek(parser) == '"')
		return add_node(parser,
				(struct print_arg){ ARG_LITERAL,
						    .text = print_parser__consume_string(parser) });
	if (accept(parser, "'")) {
		node.value = (u8)consume_character(parser);
		expect(parser, "'");
		return add_node(parser, node);
	}
	word = consume_word(parser);
	if (!accept(parser, "(")) {
		parser->has_unknown_name |= !isdigit((u8)*word);
		return *word ? add_constant(parser, strtoull(word, NULL, 0)) : fail(parser);
	}
	node = *word ? consume_call(parser, word) : *consume_expression(parser);
	expect(parser, ")");
	return add_node(parser, node);
}

/* Words in parentheses are a type if we know them as one, or if an operand follows them. */
static bool accept_cast(struct print_parser *parser, struct c_type *type)
{
	struct print_parser ahead = *parser;

	if (!accept(&ahead, "(") || isdigit((u8)peek(&ahead)))
		return false;
	*type = consume_type(&ahead);
	if (!accept(&ahead, ")") || !(type->size || type->is_pointer ||
				      is_word_character(peek(&ahead)) || !strcspn(ahead.at, "(~'")))
		return false;
	*parser = ahead;
	return true;
}

static const struct print_arg *apply_cast(struct print_parser *parser, struct c_type type,
					  struct print_arg node)
{
	if (type.is_pointer && node.kind == ARG_FIELD)
		node.element.size = type.size;
	if (type.is_pointer || !type.size || type.size == sizeof(u64))
		return add_node(parser, node);
	return add_binary(parser, '&', add_node(parser, node),
			  add_constant(parser, BIT(8 * type.size) - 1));
}

static const struct print_arg *consume_operand(struct print_parser *parser)
{
	const struct print_arg *operand;
	struct c_type type;

	if (++parser->depth > MAX_DEPTH)
		operand = fail(parser);
	else if (accept(parser, "-"))
		operand = add_binary(parser, '-', add_constant(parser, 0), consume_operand(parser));
	else if (accept(parser, "~"))
		operand = add_binary(parser, '^', add_constant(parser, ~0ULL),
				     consume_operand(parser));
	else if (accept(parser, "!"))
		operand = add_binary(parser, OPERATOR('=', '='), add_constant(parser, 0),
				     consume_operand(parser));
	else if (accept(parser, "+") || accept(parser, "&"))
		operand = consume_operand(parser);
	else if (accept_cast(parser, &type))
		operand = apply_cast(parser, type, *consume_operand(parser));
	else
		operand = consume_primary(parser);
	if (accept(parser, "[")) {
		struct print_arg node = { ARG_ELEMENT, .a = operand,
					  .b = consume_expression(parser) };

		node.element = make_element(parser, operand->element.size,
					    operand->element.type == FIELD_SIGNED);
		operand = add_node(parser, node);
		expect(parser, "]");
	}
	parser->depth--;
	return operand;
}

/* A longer operator comes before its prefix. A higher precedence binds more tightly. */
static const struct binary_operator {
	char token[3];
	u8 precedence;
} operators[] = {
	{ "||", 1 }, { "&&", 2 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "==", 6 },
	{ "!=", 6 }, { "<<", 8 }, { ">>", 8 }, { "<=", 7 }, { ">=", 7 }, { "<", 7 },
	{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
};

/* Returns NULL unless an operator that binds more tightly than @precedence comes next. */
static const struct binary_operator *accept_operator(struct print_parser *parser, u8 precedence)
{
	const struct binary_operator *end = operators + ARRAY_SIZE(operators), *found = operators;

	for (peek(parser); found < end && !text__starts_with(parser->at, found->token);)
		found++;
	return found < end && found->precedence > precedence && accept(parser, found->token) ?
		       found :
		       NULL;
}

static const struct print_arg *consume_operations(struct print_parser *parser, u8 precedence)
{
	const struct print_arg *left = consume_operand(parser);

	for (const struct binary_operator *next; (next = accept_operator(parser, precedence));)
		left = add_binary(parser, OPERATOR(next->token[0], next->token[1]), left,
				  consume_operations(parser, next->precedence));
	return left;
}

static const struct print_arg *consume_expression(struct print_parser *parser)
{
	struct print_arg choice = { ARG_CHOICE, .a = consume_operations(parser, 0) };

	if (!accept(parser, "?"))
		return choice.a;
	parser->depth++;
	choice.b = consume_expression(parser);
	expect(parser, ":");
	choice.c = consume_expression(parser);
	parser->depth--;
	if (choice.a->kind == ARG_CONSTANT)
		return choice.a->value ? choice.b : choice.c;
	return add_node(parser, choice);
}
