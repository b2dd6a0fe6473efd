/* SPDX-License-Identifier: GPL-2.0-only */
/* The arguments of a tracepoint's print format, as trees that any thread may evaluate. */
#ifndef PERFX_TRACEPOINT_PRINT_ARG_H
#define PERFX_TRACEPOINT_PRINT_ARG_H

#include "util/tracepoint/field.h"

#define OPERATOR(first, second) ((first) | (second) << 8)

/* In a table, the value of an enumerator that the kernel did not replace with its number. */
constexpr u64 UNKNOWN_VALUE = UINT64_MAX;

struct named_value {
	u64 value;
	const char *name; /* NULL ends a table */
};

enum print_arg_kind {
	ARG_CONSTANT, /* @value */
	ARG_FIELD,   /* at @location; if it is a pointer, @names has the strings that it may mean */
	ARG_ELEMENT, /* of the field @a, at the index @b */
	ARG_BINARY,  /* @a and @b, with the OPERATOR() in @value */
	ARG_CHOICE,  /* @a ? @b : @c */
	/* The others have only a text. */
	ARG_LITERAL, /* @text */
	ARG_FLAGS,   /* the @names whose bits @a has, with @text between them */
	ARG_SYMBOL,  /* the one of @names that equals @a */
	ARG_HEX,     /* the first @b bytes of the field @a, with @text between them */
	ARG_ARRAY,   /* the first @b elements of the field @a */
	ARG_BITMASK, /* the field @a, in hexadecimal */
	ARG_CPUMASK, /* the field @a, as a list of ranges */
};

struct print_arg {
	enum print_arg_kind kind;
	u64 value;
	const char *text;
	struct field_location location;
	struct field_location element; /* the type and size of an array's elements */
	const struct named_value *names;
	const struct print_arg *a, *b, *c;
};

u64 operator__apply(u64 code, u64 a, u64 b);

/* Bytes outside the sample read as 0, and so does a division by 0. */
u64 print_arg__get_number(const struct print_arg *arg, const struct sample *sample);
/* The bytes of a field. For any other @arg, the value is absent. */
struct field_value print_arg__get_bytes(const struct print_arg *arg, const struct sample *sample);
/* Appends the text of @arg, for "%s". */
void print_arg__print(const struct print_arg *arg, const struct sample *sample, struct buf *out);

/* Appends up to @count of @bytes, as pairs of hexadecimal digits. */
void print_hex_bytes(struct field_value bytes, u64 count, const char *separator, struct buf *out);

#endif
