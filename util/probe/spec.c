// SPDX-License-Identifier: GPL-2.0-only
#include "util/probe/spec.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/base/slice.h"
#include "util/base/text.h"

#define BLANKS " \t\n\r"
/* The kernel's MAX_TRACE_ARGS. */
#define MAX_ARGUMENTS 128

static const struct prefix {
	const char *name;
	const char *form;
	enum probe_kind kind;
	bool is_return;
} prefixes[] = {
	{ "kprobe", "[MODULE:]FUNCTION[+OFFSET]", PROBE_KERNEL },
	{ "kretprobe", "[MODULE:]FUNCTION", PROBE_KERNEL, true },
	{ "uprobe", "PATH:FUNCTION[+OFFSET]", PROBE_USER },
	{ "uretprobe", "PATH:FUNCTION", PROBE_USER, true },
	{ "usdt", "PATH:[PROVIDER:]NAME", PROBE_USDT },
};

static const struct prefix *find_prefix(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text__starts_with(text, prefixes[i].name) &&
		    text[strlen(prefixes[i].name)] == ':')
			return &prefixes[i];
	return NULL;
}

bool probe_spec__has_prefix(const char *text)
{
	return find_prefix(text);
}

const char *probe_spec__get_prefix(const struct probe_spec *spec)
{
	const struct prefix *prefix = prefixes;

	while (prefix->kind != spec->kind || prefix->is_return != spec->is_return)
		prefix++;
	return prefix->name;
}

bool glob__matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || (is_glob(pattern) && !fnmatch(pattern, name, 0));
}

/* Whether "/TERMS/" starts at @at, and ends the location. A Go function has slashes too. */
static bool starts_terms(const char *at)
{
	const char *close = *at == '/' ? at + 1 + strcspn(at + 1, "/:" BLANKS) : at;

	return close > at && *close == '/' && strchr("," BLANKS, close[1]);
}

/* Returns the end of the location. A C++ name may have commas and spaces inside brackets. */
static const char *skip_location(const char *at)
{
	for (size_t depth = 0; *at && (depth || !(strchr("," BLANKS, *at) || starts_terms(at)));
	     at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (*at == '(' || (*at == '<' && strchr(at, '>')))
			depth++;
		else if (depth && strchr(")>", *at))
			depth--;
	}
	return at;
}

static const char *skip_terms(const char *at)
{
	return starts_terms(at) ? strchr(at + 1, '/') + 1 : at;
}

size_t probe_spec__get_length(const char *text)
{
	return strchrnul(skip_terms(skip_location(text)), ',') - text;
}

static const char *copy_slice(struct probe_spec *spec, struct slice slice)
{
	return arena__strndup(&spec->arena, slice.at, slice__size(slice));
}

static char *copy_unescaped(struct probe_spec *spec, struct slice slice)
{
	char *copy = arena__alloc(&spec->arena, slice__size(slice) + 1), *out = copy;

	for (const char *at = slice.at; at < slice.end; at++) {
		at += *at == '\\' && at + 1 < slice.end;
		*out++ = *at;
	}
	*out = '\0';
	return copy;
}

/* Takes all up to the first colon that is not escaped. Returns NULL if there is no such colon. */
static const char *consume_component(struct probe_spec *spec, struct slice *rest)
{
	for (const char *at = rest->at; at < rest->end; at += 1 + (*at == '\\')) {
		struct slice component = { rest->at, at };

		if (*at != ':')
			continue;
		rest->at = at + 1;
		return copy_unescaped(spec, component);
	}
	return NULL;
}

static bool parse_location(struct probe_spec *spec, struct slice rest)
{
	char *function, *plus;

	if (spec->kind != PROBE_KERNEL) {
		spec->path = consume_component(spec, &rest);
		if (!spec->path || !*spec->path)
			return false;
	}
	if (spec->kind != PROBE_USER)
		spec->scope = consume_component(spec, &rest);
	spec->function = function = copy_unescaped(spec, rest);
	plus = strrchr(function, '+');
	if (plus && text__to_u64(plus + 1, &spec->offset))
		*plus = '\0';
	return *function && (!spec->scope || *spec->scope) &&
	       (spec->kind == PROBE_USER || !strchr(function, ':')) &&
	       !(spec->offset && (spec->is_return || spec->kind == PROBE_USDT));
}

static struct slice consume_identifier(struct slice *rest)
{
	const char *start = rest->at;

	while (rest->at < rest->end && (isalpha((u8)*rest->at) || *rest->at == '_' ||
					(rest->at > start && is_digit(*rest->at))))
		rest->at++;
	return (struct slice){ start, rest->at };
}

static bool parse_access(struct probe_spec *spec, struct slice *rest, struct probe_access *access)
{
	if (slice__consume_prefix(rest, "[")) {
		access->kind = ACCESS_INDEX;
		return slice__consume_number(rest, 10, &access->index) &&
		       slice__consume_prefix(rest, "]");
	}
	if (slice__consume_prefix(rest, "->"))
		access->kind = ACCESS_ARROW;
	else if (slice__consume_prefix(rest, "."))
		access->kind = ACCESS_DOT;
	else
		return false;
	access->member = copy_slice(spec, consume_identifier(rest));
	return *access->member;
}

static bool parse_expression(struct probe_spec *spec, struct slice rest,
			     struct probe_argument *argument)
{
	VEC(struct probe_access) accesses __cleanup(vec__cleanup) = {};
	bool is_dereferenced = slice__consume_prefix(&rest, "*");
	const char *start = rest.at;

	slice__consume_prefix(&rest, "$");
	if (slice__is_empty(consume_identifier(&rest)))
		return false;
	argument->root = copy_slice(spec, (struct slice){ start, rest.at });
	while (!slice__is_empty(rest)) {
		struct probe_access *access = vec__add(&accesses);

		if (!parse_access(spec, &rest, access))
			return false;
	}
	if (is_dereferenced)
		vec__add(&accesses)->kind = ACCESS_INDEX;
	argument->nr_accesses = accesses.nr;
	if (accesses.nr)
		argument->accesses =
			arena__copy(&spec->arena, accesses.at, accesses.nr * sizeof(*accesses.at));
	if (!strcmp(argument->root, "$params"))
		return !accesses.nr && !argument->field && !argument->type;
	return *start != '$' || !strcmp(argument->root, "$retval");
}

static bool is_raw_fetch(struct slice text)
{
	return !slice__is_empty(text) && strchr("%@+-\\$", *text.at) &&
	       !slice__starts_with(text, "$retval") && !slice__starts_with(text, "$params");
}

static bool parse_argument(struct probe_spec *spec, struct slice word,
			   struct probe_argument *argument)
{
	struct slice rest = word, field = consume_identifier(&rest), expression;

	argument->text = copy_slice(spec, word);
	if (!slice__is_empty(field) && slice__consume_prefix(&rest, "="))
		argument->field = copy_slice(spec, field);
	else
		rest = word;
	expression = slice__consume_until(&rest, ':');
	if (expression.end < word.end) {
		argument->type = copy_slice(spec, rest);
		if (!*argument->type)
			return false;
	}
	argument->is_raw = is_raw_fetch(expression);
	if (!argument->is_raw)
		return parse_expression(spec, expression, argument);
	argument->root = copy_slice(spec, expression);
	/* The kernel would take the rest of the definition as a comment. */
	return !strchr(argument->text, '#');
}

static int parse_arguments(struct probe_spec *spec, struct diag *diag)
{
	struct slice rest = slice__of(spec->arguments_text, strlen(spec->arguments_text)), word;

	while (!slice__is_empty(word = slice__consume_word(&rest))) {
		if (spec->arguments.nr == MAX_ARGUMENTS)
			return diag__usage(diag, "a probe may have at most %d arguments",
					   MAX_ARGUMENTS);
		vec__push(&spec->arguments, (struct probe_argument){});
		if (parse_argument(spec, word, &vec__last(&spec->arguments)))
			continue;
		diag__usage(diag, "bad probe argument '%s'", vec__last(&spec->arguments).text);
		diag__hint(diag, "use forms such as count, arg0, file->f_flags, path=name:string, "
				 "$retval or $params");
		return -EUSAGE;
	}
	return 0;
}

int probe_spec__parse(struct probe_spec *spec, const char *text, struct diag *diag)
{
	const struct prefix *prefix = find_prefix(text);
	const char *location_end = skip_location(text), *terms_end = skip_terms(location_end);

	*spec = (struct probe_spec){ .terms = "" };
	if (!prefix)
		return diag__usage(diag, "'%s' is not a probe", text);
	spec->kind = prefix->kind;
	spec->is_return = prefix->is_return;
	if (*terms_end == ',' ||
	    !parse_location(spec, (struct slice){ text + strlen(prefix->name) + 1, location_end }))
		return diag__usage(diag, "bad probe '%s': use %s:%s", text, prefix->name,
				   prefix->form);
	if (terms_end > location_end)
		spec->terms = copy_slice(spec, (struct slice){ location_end + 1, terms_end - 1 });
	spec->arguments_text = arena__strdup(&spec->arena, terms_end);
	return parse_arguments(spec, diag);
}

void probe_spec__exit(struct probe_spec *spec)
{
	vec__exit(&spec->arguments);
	arena__exit(&spec->arena);
}

char *probe_spec__format_name(const struct probe_spec *spec, const char *scope,
			      const char *function)
{
	struct buf name = {};

	buf__printf(&name, "%s:", probe_spec__get_prefix(spec));
	if (spec->path)
		buf__printf(&name, "%s:", text__basename(spec->path));
	if (scope)
		buf__printf(&name, "%s:", scope);
	buf__add_text(&name, function);
	if (spec->offset)
		buf__printf(&name, "+%" PRIu64, spec->offset);
	buf__text(&name);
	return name.data;
}
