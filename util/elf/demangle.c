// SPDX-License-Identifier: GPL-2.0-only
/* Chooses a demangler by a name's prefix, and bounds libiberty's work on untrusted names. */
#include "util/elf/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

#include "util/base/mem.h"
#include "util/base/text.h"
#include "util/elf/symtab.h"

/* Back references let a short name stand for an exponentially long one. */
#define MAX_DEMANGLED_SIZE MiB

/*
 * By default libiberty leaves a C++ name of over 1024 bytes alone, and templates make many. It
 * needs some 200 bytes of stack for each byte of a name, so we lift that limit only so far.
 */
#define MAX_RECURSIVE_NAME_SIZE (8 * KiB)

struct printer {
	struct buf *out;
	size_t limit;
	bool follows_hex_prefix;
	jmp_buf too_long; /* libiberty has no other way to stop */
};

static void print_fragment(const char *text, size_t size, void *context)
{
	struct printer *printer = context;

	if (printer->out->size + size > printer->limit)
		longjmp(printer->too_long, 1);
	buf__add(printer->out, text, size);
}

/*
 * For a constant of over 64 bits, libiberty prints "0x" and then the digits as they are in the
 * name. It starts one byte late, and so ends with the "_" that terminates them.
 */
static void print_rust_fragment(const char *text, size_t size, void *context)
{
	struct printer *printer = context;
	bool is_shifted = printer->follows_hex_prefix && size > 16 && text[size - 1] == '_';

	printer->follows_hex_prefix = size == 2 && !memcmp(text, "0x", 2);
	print_fragment(text - is_shifted, size, context);
}

static bool run_demangler(int (*demangler)(const char *, int, demangle_callbackref, void *),
			  demangle_callbackref print, const char *mangled, int options,
			  struct buf *out)
{
	struct printer printer = { .out = out, .limit = out->size + MAX_DEMANGLED_SIZE };

	if (!setjmp(printer.too_long))
		if (demangler(mangled, DMGL_PARAMS | options, print, &printer))
			return true;
	out->size = printer.limit - MAX_DEMANGLED_SIZE;
	return false;
}

/* Parses "$uXXXX$", with @delimiter for "$". Returns its length, or 0 unless it is beyond ASCII. */
static size_t parse_unicode_escape(const char *text, char delimiter, u32 *code_point)
{
	size_t nr_digits;

	if (text[0] != delimiter || text[1] != 'u')
		return 0;
	nr_digits = strspn(text + 2, "0123456789abcdef");
	if (nr_digits > 6 || text[2 + nr_digits] != delimiter)
		return 0;
	*code_point = strtoul(text + 2, NULL, 16);
	return *code_point >= 0xa0 && *code_point <= 0x10ffff ? nr_digits + 3 : 0;
}

static void add_utf8(struct buf *out, u32 code_point)
{
	int nr_continuations = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;

	buf__add_char(out, (char)(0xff80 >> nr_continuations | code_point >> 6 * nr_continuations));
	while (nr_continuations--)
		buf__add_char(out, (char)(0x80 | (code_point >> 6 * nr_continuations & 0x3f)));
}

/*
 * In Rust's legacy scheme, libiberty stops decoding an identifier at its first letter beyond ASCII.
 * So those escapes pass through it with "@" for "$", and are decoded afterwards.
 */
static bool demangle_rust_with_unicode(const char *mangled, struct buf *out)
{
	struct buf hidden __cleanup(buf__exit) = {}, result __cleanup(buf__exit) = {};
	u32 code_point;
	size_t length;

	for (const char *text = mangled; *text; text += length ?: 1) {
		length = parse_unicode_escape(text, '$', &code_point);
		if (length)
			buf__printf(&hidden, "@%.*s@", (int)length - 2, text + 1);
		else
			buf__add_char(&hidden, *text);
	}
	if (!run_demangler(rust_demangle_callback, print_fragment, buf__text(&hidden), 0, &result))
		return false;
	for (const char *text = buf__text(&result); *text; text += length ?: 1) {
		/* rustc puts "_" before an identifier that starts with an escape. */
		text += text__starts_with(text, "_@") && (text == result.data || text[-1] == ':');
		length = parse_unicode_escape(text, '@', &code_point);
		if (length)
			add_utf8(out, code_point);
		else
			buf__add_char(out, *text);
	}
	return true;
}

static bool demangle_rust(const char *mangled, struct buf *out)
{
	/* A legacy name ends in a hash of 16 digits. */
	if (mangled[1] == 'Z' && !strstr(mangled, "17h"))
		return false;
	if (mangled[1] == 'Z' && strstr(mangled, "$u"))
		return demangle_rust_with_unicode(mangled, out);
	return run_demangler(rust_demangle_callback,
			     mangled[1] == 'R' ? print_rust_fragment : print_fragment, mangled, 0,
			     out);
}

static bool demangle_cpp(const char *mangled, struct buf *out)
{
	return run_demangler(cplus_demangle_v3_callback, print_fragment, mangled,
			     strlen(mangled) <= MAX_RECURSIVE_NAME_SIZE ? DMGL_NO_RECURSE_LIMIT : 0,
			     out);
}

/*
 * libiberty's D demangler cannot be stopped, so the size of its result is bounded beforehand. A
 * back reference is "Q" and a distance in base 26, whose last digit is in lower case. It stands for
 * an identifier, which starts with a digit, or for a type that ends before the reference.
 */
static bool is_d_expansion_bounded(const char *mangled, size_t length)
{
	enum {
		MAX_EXPANSION = 16 * MiB
	};
	u64 *prefix_sizes = mem__zalloc(length + 1, sizeof(u64)), size = 0;

	for (size_t i = 0; i < length && size <= MAX_EXPANSION; prefix_sizes[++i] = ++size) {
		size_t distance = 0, end = i + 1;

		if (mangled[i] != 'Q')
			continue;
		while (isupper((u8)mangled[end]) && distance <= i)
			distance = distance * 26 + mangled[end++] - 'A';
		distance = distance * 26 + mangled[end] - 'a';
		if (!islower((u8)mangled[end]) || distance > i)
			continue;
		size += isdigit((u8)mangled[i - distance]) ? distance :
							     size - prefix_sizes[i - distance];
	}
	free(prefix_sizes);
	return size <= MAX_EXPANSION;
}

static bool demangle_d(const char *mangled, struct buf *out)
{
	size_t length = strlen(mangled);
	char *name;

	if (length > MAX_RECURSIVE_NAME_SIZE || !is_d_expansion_bounded(mangled, length))
		return false;
	name = dlang_demangle(mangled, DMGL_PARAMS);
	buf__add_text(out, name ?: "");
	length = name ? strlen(name) : 0;
	free(name);
	return length;
}

bool demangle_ada(const char *mangled, struct buf *out)
{
	/* libiberty sizes its result for one expanded suffix, but expands each stream attribute. */
	const char *attribute = strchr(mangled, 'S');
	char *name;
	bool is_valid;

	if (strchr(mangled, '@') || (attribute && strchr(attribute + 1, 'S')))
		return false;
	name = ada_demangle(mangled, DMGL_GNAT);
	is_valid = name[0] != '<'; /* it returns any other name in angle brackets */
	if (is_valid)
		buf__add_text(out, name);
	free(name);
	return is_valid;
}

static bool demangle_unversioned(const char *mangled, struct buf *out)
{
	if (text__starts_with(mangled, "caml"))
		return demangle_ocaml(mangled, out);
	if (text__starts_with(mangled, "_D"))
		return demangle_d(mangled, out);
	/* Rust's legacy scheme is valid C++ too, so it goes first. */
	return mangled[0] == '_' && (demangle_rust(mangled, out) || demangle_cpp(mangled, out));
}

/* The name of JIT code is free text, and may contain "@@" too. */
static bool has_default_version(const char *name)
{
	const char *version = name + strcspn(name, "@ :");

	return version > name && text__starts_with(version, "@@");
}

bool may_be_mangled(const char *name)
{
	return name[0] == '_' || name[0] == 'L' || text__starts_with(name, "caml") ||
	       has_default_version(name);
}

bool demangle(const char *mangled, struct buf *out)
{
	size_t start = out->size;
	bool is_valid;
	char *bare;

	if (!may_be_mangled(mangled))
		return false;
	if (mangled[0] == 'L' && demangle_jvm(mangled, out))
		return true;
	out->size = start;
	bare = mem__strndup(mangled, strcspn(mangled, "@"));
	is_valid = demangle_unversioned(bare, out);
	if (!is_valid) {
		out->size = start;
		is_valid = has_default_version(mangled);
		buf__add_text(out, is_valid ? bare : "");
	}
	free(bare);
	if (is_valid && text__ends_with(mangled, PLT_SUFFIX))
		buf__add_text(out, PLT_SUFFIX);
	return is_valid;
}
