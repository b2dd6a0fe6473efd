// SPDX-License-Identifier: GPL-2.0-only
/*
 * A print format is compiled into a list of specs, each with literal text and one conversion of
 * the kernel's printf(). The list hangs on the member "context" of libtraceevent's event.
 */
#include "util/tracepoint/print.h"

#include <ctype.h>
#include <event-parse.h>

#include "util/base/slice.h"
#include "util/tracepoint/print-address.h"
#include "util/tracepoint/print-parser.h"

/* This also bounds the depth of a tree. The largest formats of Linux have a third of it. */
#define MAX_FORMAT_SIZE (64 * KiB)
#define MAX_WIDTH	1024
/* Literal text is copied in blocks of this size, which need no call of memcpy(). */
#define BLOCK_SIZE 16

struct format_spec {
	const char *text; /* followed by padding up to a whole block */
	size_t size;
	char letter; /* printf's; 0 if there is no conversion */
	char fill;
	bool aligns_left;
	u64 mask;	       /* of the C type */
	const char *printf;    /* for a long long, if padding the digits is not enough */
	const char *extension; /* the letters that follow "%p" */
	const struct print_arg *width, *precision; /* NULL if absent */
	const struct print_arg *value;
	struct format_spec *next;
};

/* Returns where the next conversion starts, or the end. */
static const char *parse_literal(struct format_spec *spec, const char *at, struct arena *arena)
{
	struct buf text __cleanup(buf__exit) = {};

	for (; *at && (*at != '%' || at[1] == '%'); at += 1 + (*at == '%'))
		buf__add_char(&text, *at);
	spec->size = text.size;
	buf__repeat(&text, 0, BLOCK_SIZE);
	spec->text = arena__copy(arena, text.data, text.size);
	return at;
}

/* A width or a precision. */
static const struct print_arg *parse_size(const char **at, struct print_parser *parser)
{
	struct print_arg constant = { ARG_CONSTANT };

	if (**at == '*') {
		++*at;
		return print_parser__consume_argument(parser);
	}
	if (!is_digit(**at))
		return NULL;
	constant.value = strtoul(*at, NULL, 10);
	*at += strspn(*at, "0123456789");
	return arena__copy(parser->arena, &constant, sizeof(constant));
}

/* @at follows the percent sign. Returns what follows the conversion. */
static const char *parse_conversion(struct format_spec *spec, const char *at,
				    struct print_parser *parser)
{
	const char *flags = arena__strndup(parser->arena, at, strspn(at, "#-+ 0"));
	size_t nr_shorts, nr_longs, nr_letters = 0;

	at += strlen(flags);
	spec->fill = strchr(flags, '0') ? '0' : ' ';
	spec->aligns_left = strchr(flags, '-');
	spec->width = parse_size(&at, parser);
	if (*at == '.') {
		at++;
		spec->precision = parse_size(&at, parser);
	}
	nr_shorts = strspn(at, "h");
	nr_longs = strspn(at, "lLtzZ");
	spec->mask = nr_longs ? UINT64_MAX : BIT(32 >> min(nr_shorts, 2)) - 1;
	at += nr_shorts + nr_longs;
	spec->letter = *at;
	spec->value = print_parser__consume_argument(parser);
	parser->has_failed |= !*at || !strchr("diuxXocsp", *at);
	at += !!*at;
	if (strpbrk(flags, "#-+ ") || spec->precision || strchr("Xo", spec->letter))
		spec->printf = arena__printf(parser->arena, "%%%s*.*ll%c", flags, spec->letter);
	while (spec->letter == 'p' && isalnum((u8)at[nr_letters]))
		nr_letters++;
	spec->extension = arena__strndup(parser->arena, at, nr_letters);
	/* "%*pb" takes a bitmap by its address. */
	parser->has_failed |= *spec->extension == 'b';
	return at + nr_letters;
}

void tep_event__compile_format(struct tep_event *event, const char *text,
			       const struct named_value *strings, struct arena *arena)
{
	struct print_parser parser = { strlen(text) <= MAX_FORMAT_SIZE ? text : "", event, strings,
				       arena };
	struct format_spec *first = arena__new(arena, struct format_spec), *spec = first;
	const char *at = print_parser__consume_string(&parser);

	while (!parser.has_failed && *(at = parse_literal(spec, at, arena))) {
		at = parse_conversion(spec, at + 1, &parser);
		spec = spec->next = arena__new(arena, struct format_spec);
	}
	event->context = print_parser__has_succeeded(&parser) ? first : NULL;
}

static const struct format_spec *get_first_spec(const struct evsel *evsel)
{
	return evsel->format ? evsel->format->context : NULL;
}

static inline int get_size(const struct print_arg *arg, const struct sample *sample, int otherwise,
			   u32 limit)
{
	u32 size = arg ? print_arg__get_number(arg, sample) : 0;

	return arg ? (int)min(size, limit) : otherwise;
}

static void print_integer(const struct format_spec *spec, int width, const struct sample *sample,
			  struct buf *out)
{
	u64 value = print_arg__get_number(spec->value, sample) & spec->mask;
	bool is_negative = (spec->letter == 'd' || spec->letter == 'i') && value > spec->mask / 2;
	long long extended = (long long)(value | (is_negative ? ~spec->mask : 0));

	if (spec->printf)
		buf__printf(out, spec->printf, width,
			    get_size(spec->precision, sample, -1, MAX_WIDTH), extended);
	else if (is_negative)
		buf__printf(out, spec->fill == '0' ? "%0*lld" : "%*lld", width, extended);
	else if (spec->letter == 'x')
		buf__add_hex_padded(out, value, width, spec->fill);
	else
		buf__add_u64_padded(out, value, width, spec->fill);
}

static bool prints_function(const struct format_spec *spec)
{
	return spec->letter == 'p' && *spec->extension && strchr("sSfFB", *spec->extension);
}

/* An upper-case letter adds the offset to the name of a function. */
static void print_pointer(const struct format_spec *spec, const struct sample *sample,
			  find_function_fn *find_function, struct buf *out)
{
	u64 address = print_arg__get_number(spec->value, sample), start = address;
	const char *function = prints_function(spec) ? find_function(sample, &start) : NULL;

	if (function)
		buf__printf(out, isupper((u8)*spec->extension) ? "%s+0x%" PRIx64 : "%s", function,
			    address - start);
	else if (address || prints_function(spec))
		buf__add_address(out, address);
	else
		buf__add_text(out, "(nil)");
}

/* "%ph" prints as many bytes as its width says. A further letter selects the separator. */
static void print_byte_string(const struct format_spec *spec, const struct sample *sample,
			      struct buf *out)
{
	char letter = spec->extension[1];

	print_hex_bytes(print_arg__get_bytes(spec->value, sample),
			get_size(spec->width, sample, 1, UINT16_MAX),
			letter == 'C' ? ":" :
			letter == 'D' ? "-" :
			letter == 'N' ? "" :
					" ",
			out);
}

static void print_conversion(const struct format_spec *spec, const struct sample *sample,
			     find_function_fn *find_function, struct buf *out)
{
	int width = get_size(spec->width, sample, 0, MAX_WIDTH);
	size_t start = out->size;
	char character;

	switch (spec->letter) {
	case 's':
		print_arg__print(spec->value, sample, out);
		if (spec->precision)
			out->size = start + get_size(spec->precision, sample, 0, out->size - start);
		break;
	case 'c':
		character = (char)print_arg__get_number(spec->value, sample);
		buf__repeat(out, character, !!character);
		break;
	case 'p':
		if (*spec->extension == 'h')
			return print_byte_string(spec, sample, out);
		if (*spec->extension && strchr(ADDRESS_LETTERS, *spec->extension))
			print_address(spec->extension, print_arg__get_bytes(spec->value, sample),
				      sample->evsel->swap, out);
		else
			print_pointer(spec, sample, find_function, out);
		break;
	default:
		return print_integer(spec, width, sample, out);
	}
	if (width)
		buf__align(out, start, spec->aligns_left ? -width : width);
}

static void print_by_name(const struct tep_event *event, const struct sample *sample,
			  struct buf *out)
{
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next) {
		struct field_location location = field_location__from_format(field);
		struct field_value value = field_location__read(&location, sample);

		buf__printf(out, "%s%s=", field == event->format.fields ? "" : " ", field->name);
		field_value__format(&value, out);
	}
}

void sample__print_payload(const struct sample *sample, find_function_fn *find_function,
			   struct buf *out)
{
	const struct format_spec *spec = get_first_spec(sample->evsel);

	if (!sample->raw)
		return;
	if (sample->evsel->raw_is_text)
		return buf__add(out, sample->raw, sample->raw_size);
	if (!spec && sample->evsel->format)
		print_by_name(sample->evsel->format, sample, out);
	for (; spec; spec = spec->next) {
		char *end = buf__reserve(out, spec->size + BLOCK_SIZE);

		for (size_t at = 0; at < spec->size; at += BLOCK_SIZE)
			memcpy(end + at, spec->text + at, BLOCK_SIZE);
		out->size += spec->size;
		if (spec->letter)
			print_conversion(spec, sample, find_function, out);
	}
}

/* Whether the literal text of @spec ends in "NAME=" or "NAME: ", as a word of its own. */
static bool has_label(const struct format_spec *spec, const char *name)
{
	struct slice text = slice__trim_end(slice__of(spec->text, spec->size));

	return (slice__consume_suffix(&text, "=") || slice__consume_suffix(&text, ":")) &&
	       slice__consume_suffix(&text, name) &&
	       (slice__is_empty(text) || !(isalnum((u8)text.end[-1]) || text.end[-1] == '_'));
}

const struct format_spec *evsel__find_named_value(const struct evsel *evsel, const char *name)
{
	for (const struct format_spec *spec = get_first_spec(evsel); spec; spec = spec->next)
		if ((spec->letter == 's' || prints_function(spec)) && has_label(spec, name))
			return spec;
	return NULL;
}

void format_spec__print_value(const struct format_spec *spec, const struct sample *sample,
			      find_function_fn *find_function, struct buf *out)
{
	/* Adjacent conversions make one value, as in "prev_state=%s%s". */
	do
		print_conversion(spec, sample, find_function, out);
	while ((spec = spec->next) && !spec->size && spec->letter);
}

const struct named_value *evsel__find_flag_names(const struct evsel *evsel)
{
	for (const struct format_spec *spec = get_first_spec(evsel); spec && spec->letter;
	     spec = spec->next) {
		const struct print_arg *arg = spec->value;

		if (arg->kind == ARG_CHOICE)
			arg = arg->b->kind == ARG_FLAGS ? arg->b : arg->c;
		if (arg->kind == ARG_FLAGS)
			return arg->names;
	}
	return NULL;
}
