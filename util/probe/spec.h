/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The syntax of a probe. Parsing it opens no file.
 *
 *	probe    = location ["/" TERMS "/"] {" " argument}
 *	location = ("kprobe" | "kretprobe") ":" [MODULE ":"] FUNCTION ["+" OFFSET]
 *	         | ("uprobe" | "uretprobe") ":" PATH ":" FUNCTION ["+" OFFSET]
 *	         | "usdt" ":" PATH ":" [PROVIDER ":"] NAME
 *	argument = [FIELD "="] ["*"] ROOT {"->" MEMBER | "." MEMBER | "[" INDEX "]"} [":" TYPE]
 *	         | [FIELD "="] FETCH [":" TYPE]
 *
 * FETCH is an expression in the kernel's own language, such as "+8(%di)". In a location, a
 * backslash escapes a space, a comma or a colon.
 */
#ifndef PERFX_PROBE_SPEC_H
#define PERFX_PROBE_SPEC_H

#include "util/base/arena.h"
#include "util/base/diag.h"
#include "util/base/vec.h"

enum probe_kind {
	PROBE_KERNEL,
	PROBE_USER,
	PROBE_USDT,
};

enum access_kind {
	ACCESS_ARROW,
	ACCESS_DOT,
	ACCESS_INDEX, /* "*p" is p[0] */
};

struct probe_access {
	enum access_kind kind;
	const char *member;
	u64 index;
};

struct probe_argument {
	const char *text;  /* as it was written */
	const char *field; /* NULL to derive the field's name from the expression */
	const char *root;  /* a variable, "argN", "$retval" or "$params"; or all of a FETCH */
	const char *type;  /* one of the kernel's, such as "u32" or "string", or NULL */
	bool is_raw;	   /* @root is a FETCH */
	u32 nr_accesses;
	const struct probe_access *accesses;
};

struct probe_spec {
	enum probe_kind kind;
	bool is_return;
	const char *path;     /* NULL for the kernel */
	const char *scope;    /* a glob for the module or the provider, or NULL */
	const char *function; /* a glob for the function or the marker */
	const char *terms;
	const char *arguments_text; /* all that follows the location and the terms */
	u64 offset;
	VEC(struct probe_argument) arguments;
	struct arena arena;
};

/* Whether @text starts with one of the five kinds of probe, and a colon. */
bool probe_spec__has_prefix(const char *text);
/* The length of the probe that starts @text: up to the comma before the next event, or the end. */
size_t probe_spec__get_length(const char *text);

/* Call probe_spec__exit() whatever this returns. */
[[nodiscard]] int probe_spec__parse(struct probe_spec *spec, const char *text, struct diag *diag);
void probe_spec__exit(struct probe_spec *spec);

/* "kprobe", "uretprobe" and so on. */
const char *probe_spec__get_prefix(const struct probe_spec *spec);
/*
 * The name of the event for @function in @scope, which may be NULL. It has only the base name of
 * the path, so it does not depend on the working directory. To be freed.
 */
char *probe_spec__format_name(const struct probe_spec *spec, const char *scope,
			      const char *function);

static inline bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

/* Whether @name is @pattern itself, or matches it as a glob. Go's names contain '*'. */
bool glob__matches(const char *pattern, const char *name);

#endif
