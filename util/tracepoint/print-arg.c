// SPDX-License-Identifier: GPL-2.0-only
/*
 * Types are as simple as in libtraceevent, from which perf's text has always followed: each
 * value is an unsigned 64-bit number, a field is not sign-extended, and a cast only masks.
 */
#include "util/tracepoint/print-arg.h"

u64 operator__apply(u64 code, u64 a, u64 b)
{
	switch (code) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b ? a / b : 0;
	case '%':
		return b ? a % b : 0;
	case '&':
		return a & b;
	case '|':
		return a | b;
	case '^':
		return a ^ b;
	case '<':
		return a < b;
	case '>':
		return a > b;
	case OPERATOR('<', '<'):
		return a << (b & 63);
	case OPERATOR('>', '>'):
		return a >> (b & 63);
	case OPERATOR('<', '='):
		return a <= b;
	case OPERATOR('>', '='):
		return a >= b;
	case OPERATOR('=', '='):
		return a == b;
	case OPERATOR('!', '='):
		return a != b;
	case OPERATOR('&', '&'):
		return a && b;
	default:
		return a || b;
	}
}

struct field_value print_arg__get_bytes(const struct print_arg *arg, const struct sample *sample)
{
	struct field_location location = arg->location;

	location.type = arg->kind == ARG_FIELD ? FIELD_BYTES : FIELD_ABSENT;
	return field_location__read(&location, sample);
}

/* @element gives the type and size. Returns 0 if @array has no element at @index. */
static u64 read_element(struct field_value array, struct field_location element, u64 index,
			const struct sample *sample)
{
	if (index >= array.size / element.size)
		return 0;
	element.offset = (const u8 *)array.text - sample->raw + index * element.size;
	return field_location__read_number(&element, sample);
}

u64 print_arg__get_number(const struct print_arg *arg, const struct sample *sample)
{
	switch (arg->kind) {
	case ARG_FIELD:
		return field_location__read_number(&arg->location, sample);
	case ARG_ELEMENT:
		return read_element(print_arg__get_bytes(arg->a, sample), arg->element,
				    print_arg__get_number(arg->b, sample), sample);
	case ARG_BINARY:
		return operator__apply(arg->value, print_arg__get_number(arg->a, sample),
				       print_arg__get_number(arg->b, sample));
	case ARG_CHOICE:
		return print_arg__get_number(
			print_arg__get_number(arg->a, sample) ? arg->b : arg->c, sample);
	default:
		return arg->value;
	}
}

static const char *find_name(const struct named_value *names, u64 value)
{
	while (names->name && names->value != value)
		names++;
	return names->name;
}

static void print_flags(const struct print_arg *flags, u64 bits, struct buf *out)
{
	const char *separator = "";

	if (!bits)
		buf__add_text(out, find_name(flags->names, UNKNOWN_VALUE) ?: "");
	for (const struct named_value *flag = flags->names; bits && flag->name; flag++) {
		if (!flag->value || flag->value == UNKNOWN_VALUE || (flag->value & ~bits))
			continue;
		buf__add_text(out, separator);
		buf__add_text(out, flag->name);
		separator = flags->text;
		bits &= ~flag->value;
	}
	if (bits) {
		buf__add_text(out, separator);
		buf__add_address(out, bits);
	}
}

/* Prints the name of @value, or else @prefix and its hexadecimal digits. */
static void print_name(const struct named_value *names, u64 value, const char *prefix,
		       struct buf *out)
{
	const char *name = find_name(names, value);

	buf__add_text(out, name ?: prefix);
	if (!name)
		buf__add_hex(out, value);
}

void print_hex_bytes(struct field_value bytes, u64 count, const char *separator, struct buf *out)
{
	for (u64 i = 0; i < min(count, bytes.size); i++) {
		buf__add_text(out, i ? separator : "");
		buf__add_hex_padded(out, (u8)bytes.text[i], 2, '0');
	}
}

static void print_array(const struct print_arg *arg, const struct sample *sample, struct buf *out)
{
	struct field_value array = print_arg__get_bytes(arg->a, sample);
	u64 count = print_arg__get_number(arg->b, sample);

	for (u64 i = 0; i < min(count, array.size / arg->element.size); i++) {
		buf__repeat(out, ' ', !!i);
		buf__add_u64(out, read_element(array, arg->element, i, sample));
	}
}

/* A mask is an array of longs, which are the elements of @arg. */
static bool has_bit(const struct print_arg *arg, struct field_value mask, u64 bit,
		    const struct sample *sample)
{
	u32 width = 8 * arg->element.size;

	return read_element(mask, arg->element, bit / width, sample) & BIT(bit % width);
}

static void print_bitmask(const struct print_arg *arg, const struct sample *sample, struct buf *out)
{
	struct field_value mask = print_arg__get_bytes(arg->a, sample);

	for (u32 index = mask.size / sizeof(u32); index--;) {
		u32 word = 0;

		for (u32 bit = 0; bit < 32; bit++)
			word |= (u32)has_bit(arg, mask, 32 * index + bit, sample) << bit;
		buf__printf(out, index ? "%08x," : "%08x", word);
	}
}

static void print_cpumask(const struct print_arg *arg, const struct sample *sample, struct buf *out)
{
	struct field_value mask = print_arg__get_bytes(arg->a, sample);
	size_t start = out->size;

	for (u64 first = 0, end; first < 8UL * mask.size; first = end + 1) {
		for (end = first; has_bit(arg, mask, end, sample);)
			end++;
		if (end > first)
			buf__printf(out, "%s%" PRIu64, out->size > start ? "," : "", first);
		if (end > first + 1)
			buf__printf(out, "-%" PRIu64, end - 1);
	}
}

static void print_field(const struct print_arg *arg, const struct sample *sample, struct buf *out)
{
	struct field_value value = field_location__read(&arg->location, sample);

	if (field_value__is_number(&value))
		print_name(arg->names, value.number, "", out);
	else
		buf__add(out, value.text, value.size);
}

void print_arg__print(const struct print_arg *arg, const struct sample *sample, struct buf *out)
{
	switch (arg->kind) {
	case ARG_FIELD:
		return print_field(arg, sample, out);
	case ARG_CHOICE:
		return print_arg__print(print_arg__get_number(arg->a, sample) ? arg->b : arg->c,
					sample, out);
	case ARG_LITERAL:
		return buf__add_text(out, arg->text);
	case ARG_FLAGS:
		return print_flags(arg, print_arg__get_number(arg->a, sample), out);
	case ARG_SYMBOL:
		return print_name(arg->names, print_arg__get_number(arg->a, sample), "0x", out);
	case ARG_HEX:
		return print_hex_bytes(print_arg__get_bytes(arg->a, sample),
				       print_arg__get_number(arg->b, sample), arg->text, out);
	case ARG_ARRAY:
		return print_array(arg, sample, out);
	case ARG_BITMASK:
		return print_bitmask(arg, sample, out);
	case ARG_CPUMASK:
		return print_cpumask(arg, sample, out);
	default:
		break;
	}
}
