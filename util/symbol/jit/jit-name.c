// SPDX-License-Identifier: GPL-2.0-only
/*
 * A runtime compiles a hot function several times, and marks each tier in the name:
 *
 *	V8		JS:~fib a.js:1:13	JS:^fib ...	JS:o*'fib ...
 *	V8's Wasm	JS:fib-3-liftoff	JS:fib-3-turbofan
 *	SpiderMonkey	Baseline: fib (a.js:1:13)	Ion: fib ...
 *	.NET		int32 [App] P::Fib(int32)[QuickJitted]	...[OptimizedTier1]
 *
 * HotSpot gives all tiers one name, and CPython has one trampoline for each function.
 */
#include "util/symbol/jit/jit-name.h"

#include "util/base/slice.h"
#include "util/base/text.h"

#define MIN_ADDRESS_DIGITS 6

bool dso__has_jit_names(const struct dso *dso)
{
	return dso && (dso->kind == DSO_JIT || text__starts_with(dso->name, "[JIT]") ||
		       text__starts_with(dso->name, "jitted-"));
}

static bool consume_any_prefix(struct slice *name, const char *const *prefixes)
{
	while (*prefixes && !slice__consume_prefix(name, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool consume_any_suffix(struct slice *name, const char *const *suffixes)
{
	while (*suffixes && !slice__consume_suffix(name, *suffixes))
		suffixes++;
	return *suffixes;
}

/* "o" marks code for on-stack replacement, and "'" code that is specialized for one closure. */
static bool consume_v8_tier(struct slice *name)
{
	static const char *const kinds[] = { "JS:",   "LazyCompile:", "Function:",
					     "Eval:", "Script:",      NULL };
	static const char *const tiers[] = { "~", "^", "+", "*", "o+", "o*", NULL };
	struct slice rest = *name;

	if (slice__consume_prefix(name, "InterpretedFunction:"))
		return true;
	if (!consume_any_prefix(&rest, kinds) || !consume_any_prefix(&rest, tiers))
		return false;
	slice__consume_prefix(&rest, "'");
	*name = rest;
	return true;
}

/* Appends the name that all tiers of the function share. Returns false if @text has no tier. */
static bool remove_tier(const char *text, struct buf *out)
{
	static const char *const prefixes[] = { "Interpreter: ", "BaselineInterpreter: ",
						"Baseline: ", "Ion: ", NULL };
	static const char *const suffixes[] = { "-liftoff",
						"-turbofan",
						"[PreJIT]",
						"[MinOptJitted]",
						"[QuickJitted]",
						"[Optimized]",
						"[OptimizedTier1]",
						"[OptimizedTier1OSR]",
						"[InstrumentedTier]",
						"[InstrumentedTierOptimized]",
						NULL };
	struct slice name = slice__of(text, strlen(text));

	if (consume_v8_tier(&name) || consume_any_prefix(&name, prefixes))
		buf__add_text(out, slice__starts_with(name, " ") ? "JS: (anonymous)" : "JS: ");
	else if (!consume_any_suffix(&name, suffixes))
		return false;
	buf__add(out, name.at, slice__size(name));
	return true;
}

/* Returns the length of the line number, column or address that starts @text. */
static size_t measure_position(const char *text)
{
	size_t length;

	if (text[0] == ':') {
		length = 1 + strspn(text + 1, "0123456789");
		return length > 1 && strchr(":) ", text[length]) ? length : 0;
	}
	if (text[0] == '0' && text[1] == 'x') {
		length = strspn(text + 2, "0123456789abcdefABCDEF");
		return length >= MIN_ADDRESS_DIGITS ? 2 + length : 0;
	}
	return 0;
}

void jit_name__remove_positions(const char *name, struct buf *out)
{
	while (*name) {
		size_t length = measure_position(name);

		if (length) {
			name += length;
		} else if (text__starts_with(name, "$$Lambda$")) {
			/* HotSpot numbers lambda classes in the order of their first use. */
			buf__add_text(out, "$$Lambda");
			name += strlen("$$Lambda$");
			name += strspn(name, "0123456789");
		} else {
			buf__add_char(out, *name++);
		}
	}
}

const char *dso__merge_jit_tiers(const struct dso *dso, const char *name, struct buf *scratch)
{
	if (name && dso__has_jit_names(dso) && dso__opts(dso)->demangle &&
	    remove_tier(name, scratch))
		return buf__text(scratch);
	return name;
}
