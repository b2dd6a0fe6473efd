// SPDX-License-Identifier: GPL-2.0-only
/*
 *	disjunction = conjunction { "||" conjunction }
 *	conjunction = term { "&&" term }
 *	term = "!" term | "(" disjunction ")" | FIELD OPERATOR VALUE
 */
#include "tools/trace/filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/base/text.h"

#define MAX_NR_TERMS 256

enum operator {
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_LESS,
	OP_GREATER,
	OP_HAS_BITS,
	OP_MATCHES,
	OP_AND,
	OP_OR,
	OP_NOT,
};

static const char *const operators[] = { "==", "!=", "<=", ">=", "<", ">", "&", "~" };

struct predicate {
	enum operator operator;
	const struct predicate *left, *right;
	const char *field, *text;
	u64 number;
	bool is_number;
};

/* Its functions return NULL after a syntax error at @at. */
struct parser {
	struct field_filter *filter;
	const char *at;
	unsigned int nr_terms;
};

static bool consume_token(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " \t\n");
	if (!text__starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static const struct predicate *add_predicate(struct field_filter *filter,
					     struct predicate predicate)
{
	return arena__copy(&filter->arena, &predicate, sizeof(predicate));
}

static const char *consume_word(struct parser *parser)
{
	const char *start = parser->at += strspn(parser->at, " \t\n");

	parser->at += strcspn(parser->at, " \t\n()&|=!<>~\"'");
	return parser->at == start ?
		       NULL :
		       arena__strndup(&parser->filter->arena, start, parser->at - start);
}

static bool consume_value(struct parser *parser, struct predicate *predicate)
{
	char *end;

	if (consume_token(parser, "\"") || consume_token(parser, "'")) {
		const char *quote = strchr(parser->at, parser->at[-1]);

		if (!quote)
			return false;
		predicate->text =
			arena__strndup(&parser->filter->arena, parser->at, quote - parser->at);
		parser->at = quote + 1;
		return true;
	}
	predicate->text = consume_word(parser);
	if (!predicate->text)
		return false;
	errno = 0;
	predicate->number = strtoull(predicate->text, &end, 0);
	predicate->is_number = !*end && !errno;
	return true;
}

static const struct predicate *parse_comparison(struct parser *parser)
{
	struct predicate predicate = { .field = consume_word(parser) };

	if (!predicate.field || isdigit((u8)*predicate.field))
		return NULL;
	while (!consume_token(parser, operators[predicate.operator]))
		if (++predicate.operator == ARRAY_SIZE(operators))
			return NULL;
	list__add(&parser->filter->field_names, predicate.field);
	return consume_value(parser, &predicate) ? add_predicate(parser->filter, predicate) : NULL;
}

static const struct predicate *parse_list(struct parser *parser, enum operator operator);

static const struct predicate *parse_term(struct parser *parser)
{
	const struct predicate *inner;

	if (++parser->nr_terms > MAX_NR_TERMS)
		return NULL;
	if (consume_token(parser, "!")) {
		inner = parse_term(parser);
		return inner ? add_predicate(parser->filter, (struct predicate){ OP_NOT, inner }) :
			       NULL;
	}
	if (!consume_token(parser, "("))
		return parse_comparison(parser);
	inner = parse_list(parser, OP_OR);
	return inner && consume_token(parser, ")") ? inner : NULL;
}

/* A disjunction, or with OP_AND a conjunction. */
static const struct predicate *parse_list(struct parser *parser, enum operator operator)
{
	const struct predicate *first =
		operator == OP_OR ? parse_list(parser, OP_AND) : parse_term(parser);
	const struct predicate *rest;

	if (!first || !consume_token(parser, operator == OP_OR ? "||" : "&&"))
		return first;
	rest = parse_list(parser, operator);
	return rest ? add_predicate(parser->filter, (struct predicate){ operator, first, rest }) :
		      NULL;
}

int field_filter__add(struct field_filter *filter, const char *text, struct diag *diag)
{
	struct parser parser = { filter, text };
	const struct predicate *predicate = parse_list(&parser, OP_OR);

	if (parser.nr_terms > MAX_NR_TERMS)
		return diag__usage(diag, "a filter may have at most %d terms", MAX_NR_TERMS);
	if (!predicate || parser.at[strspn(parser.at, " \t\n")]) {
		diag__usage(diag, "syntax error in the filter '%s' after %td characters", text,
			    parser.at - text);
		diag__hint(diag, "an example is 'fd == 1 && count > 4096'");
		return -EUSAGE;
	}
	filter->root = filter->root ?
			       add_predicate(filter, (struct predicate){ OP_AND, filter->root,
									 predicate }) :
			       predicate;
	return 0;
}

static bool satisfies_order(enum operator operator, int order)
{
	switch (operator) {
	case OP_EQUAL:
		return !order;
	case OP_NOT_EQUAL:
		return order;
	case OP_AT_MOST:
		return order <= 0;
	case OP_AT_LEAST:
		return order >= 0;
	case OP_LESS:
		return order < 0;
	case OP_GREATER:
		return order > 0;
	default:
		return false;
	}
}

static bool compare_text(const struct predicate *predicate, struct field_value value)
{
	char *text = mem__strndup(value.text, value.size);
	bool result = predicate->operator == OP_MATCHES ?
			      !fnmatch(predicate->text, text, 0) :
			      satisfies_order(predicate->operator, strcmp(text, predicate->text));

	free(text);
	return result;
}

static bool compare_value(const struct predicate *predicate, struct field_value value)
{
	if (value.type == FIELD_TEXT)
		return compare_text(predicate, value);
	if (!field_value__is_number(&value) || !predicate->is_number)
		return false;
	if (predicate->operator == OP_HAS_BITS)
		return value.number & predicate->number;
	return satisfies_order(predicate->operator,
			       value.type == FIELD_SIGNED ?
				       compare((s64)value.number, (s64)predicate->number) :
				       compare(value.number, predicate->number));
}

static bool evaluate_predicate(const struct predicate *predicate, get_field_fn *get_field,
			       const void *subject)
{
	bool left;

	if (predicate->field)
		return compare_value(predicate, get_field(subject, predicate->field));
	left = evaluate_predicate(predicate->left, get_field, subject);
	if (predicate->operator == OP_NOT)
		return !left;
	if (left == (predicate->operator == OP_OR))
		return left;
	return evaluate_predicate(predicate->right, get_field, subject);
}

bool field_filter__keeps(const struct field_filter *filter, get_field_fn *get_field,
			 const void *subject)
{
	return !filter->root || evaluate_predicate(filter->root, get_field, subject);
}

void field_filter__exit(struct field_filter *filter)
{
	list__exit(&filter->field_names);
	arena__exit(&filter->arena);
}
