// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/signature.h"

#include "util/base/slice.h"
#include "util/base/text.h"

#define ANONYMOUS "(anonymous namespace)::"
#define OPERATOR  "operator"

/* The brackets of "operator()" and "operator<<" open nothing. */
static size_t operator_length(const char *at)
{
	const char *symbol = at + strlen(OPERATOR);

	if (*at != 'o' || !text__starts_with(at, OPERATOR))
		return 0;
	if (text__starts_with(symbol, "()") || text__starts_with(symbol, "[]"))
		return strlen(OPERATOR) + 2;
	return strlen(OPERATOR) + (*symbol == ' ' ? 1 : strspn(symbol, "<>=-*"));
}

/* The length of what stands at @at: an operator's name, a group in brackets, or one byte. */
static size_t get_token_length(const char *at)
{
	const char *end = at;
	size_t nesting = 0;

	do {
		size_t length = operator_length(end)				?:
					nesting && text__starts_with(end, "->") ? 2 :
										  1;

		if (length == 1 && strchr("(<{", *end))
			nesting++;
		else if (length == 1 && nesting && strchr(")>}", *end))
			nesting--;
		end += length;
		if (nesting)
			end += strcspn(end, "(<{)>}-o"); /* what the lines above look for */
	} while (nesting && *end);
	return end - at;
}

static bool is_parameters(const char *name, const char *at)
{
	struct slice before = slice__trim_end((struct slice){ name, at });

	return *at == '(' && at > name && at[-1] != '.' && !text__starts_with(at, ANONYMOUS) &&
	       !slice__ends_with(before, "decltype");
}

size_t signature__name_length(const char *name)
{
	const char *at = name, *next;

	for (; *at; at = next) {
		next = at + get_token_length(at);
		if (is_parameters(name, at) && !text__starts_with(next, "::") &&
		    !text__starts_with(next, " const::"))
			break;
	}
	return at - name;
}
EXPORT_AS(perfx_function__name_length, signature__name_length);

/* Rust's "<T as Trait>::f" and Java's ".<init>" are none. */
static bool is_template_arguments(const char *name, const char *at)
{
	return *at == '<' && at > name && !strchr(".:", at[-1]);
}

/* Only a template's name has one. @end is where the parameters start. */
static const char *skip_return_type(const char *name, const char *end)
{
	const char *start = name;

	if (!*end || end[-1] != '>')
		return name;
	for (const char *at = name; at < end; at += get_token_length(at))
		if (*at == ' ' && at[1] != '<' && !text__starts_with(at, " const::"))
			start = at + 1;
	return start;
}

bool signature__is_called(const char *name, const char *requested)
{
	const char *end = name + signature__name_length(name), *start = skip_return_type(name, end);
	size_t length = strlen(requested);

	for (const char *at = name; at < end; at += get_token_length(at))
		if ((at == name || at[-1] == ':' || at[-1] == ' ') &&
		    !strncmp(at, requested, length) && at + length > start &&
		    strchr("(<.[", at[length]))
			return true;
	return false;
}

static size_t shorten_scoped(const char *name, struct buf *out)
{
	const char *end = name + signature__name_length(name), *next;
	size_t last_part = out->size;

	for (const char *at = skip_return_type(name, end); at < end; at = next) {
		next = at + get_token_length(at);
		if (text__starts_with(at, ANONYMOUS))
			next = at + strlen(ANONYMOUS);
		else if (text__starts_with(at, "[abi:"))
			next = strchr(at, ']') ? strchr(at, ']') + 1 : end;
		else if (text__starts_with(at, " const::"))
			next = at + strlen(" const");
		else if (*at == ' ' && at[1] == '<')
			continue;
		else if (!is_parameters(name, at) && !is_template_arguments(name, at))
			buf__add(out, at, next - at);
		if (*at == ':' && at > name && at[-1] == ':' && next < end)
			last_part = out->size;
	}
	return last_part;
}

/* "Lpackage/Class;.method(I)V" becomes "package/Class.method". */
static size_t shorten_java(const char *name, struct buf *out)
{
	const char *end = name + signature__name_length(name);
	size_t last_part = out->size;

	for (const char *at = name + 1; at < end; at++) {
		if (*at != ';')
			buf__add(out, at, 1);
		if (*at == '/')
			last_part = out->size;
	}
	return last_part;
}

size_t signature__shorten(const char *name, bool is_jit, struct buf *out)
{
	size_t start = out->size, last_part = start;

	if (name[0] == 'L' && strchr(name, '/') && !strchr(name, ' '))
		last_part = shorten_java(name, out);
	else if (name[0] != '[' && !is_jit)
		last_part = shorten_scoped(name, out);
	if (out->size == start)
		buf__add_text(out, name);
	return last_part;
}
EXPORT_AS(perfx_function__shorten, signature__shorten);
