// SPDX-License-Identifier: GPL-2.0-only
/*
 * A JVMTI agent names a method by its class descriptor, its name and its method descriptor (Java
 * Virtual Machine Specification, 4.3):
 *
 *	Lshop/Cart;total(Ljava/lang/String;[I)J  ->  long shop.Cart.total(java.lang.String, int[])
 */
#include "util/elf/demangle.h"

static const char *const primitive_types[128] = {
	['B'] = "byte", ['C'] = "char",	 ['D'] = "double", ['F'] = "float",   ['I'] = "int",
	['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
};

/* Appends the type whose descriptor starts at @text. Returns its end, or NULL if it is invalid. */
static const char *add_type(const char *text, struct buf *out)
{
	size_t nr_dimensions = strspn(text, "[");
	u8 letter = text[nr_dimensions];

	text += nr_dimensions;
	if (letter == 'L') {
		while (*++text != ';') {
			if (!*text || *text == '(')
				return NULL;
			buf__add_char(out, *text == '/' ? '.' : *text);
		}
	} else if (letter < ARRAY_SIZE(primitive_types) && primitive_types[letter]) {
		buf__add_text(out, primitive_types[letter]);
	} else {
		return NULL;
	}
	while (nr_dimensions--)
		buf__add_text(out, "[]");
	return text + 1;
}

bool demangle_jvm(const char *mangled, struct buf *out)
{
	const char *parameters = strchr(mangled, '('), *name, *rest;
	const char *parameters_end = parameters ? strchr(parameters, ')') : NULL;

	rest = parameters_end ? add_type(parameters_end + 1, out) : NULL;
	if (!rest || *rest)
		return false;
	buf__add_char(out, ' ');
	name = add_type(mangled, out);
	if (!name)
		return false;
	if (*name != '.')
		buf__add_char(out, '.');
	buf__add(out, name, parameters + 1 - name);
	for (rest = parameters + 1; rest && rest < parameters_end; rest = add_type(rest, out))
		buf__add_text(out, rest == parameters + 1 ? "" : ", ");
	buf__add_char(out, ')');
	return rest == parameters_end;
}
