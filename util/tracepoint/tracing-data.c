// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tracing data is a copy of files from tracefs, in the layout of trace-cmd's version 6:
 *
 *	magic, version, byte order, size of a long, page size
 *	header_page and header_event, each a name and a file
 *	ftrace's own formats: a count and as many files
 *	a count of systems, each with a name, a count and as many files
 *	kallsyms (empty), then the printk formats
 *
 * A file is its size, as a u64, and its text. The last two have u32 sizes.
 */
#include "util/tracepoint/tracing-data.h"

#include <ctype.h>
#include <event-parse.h>

#include "util/base/cursor.h"
#include "util/base/slice.h"
#include "util/tracepoint/print-arg.h"
#include "util/tracepoint/print.h"

#define MAGIC	     "\027\010\104tracing"
#define PRINT_FORMAT "\nprint fmt: "

/* Returns the next @size bytes as a string, to be freed. */
static char *next_text(struct cursor *cursor, u64 size)
{
	const char *text = cursor__bytes(cursor, size);

	return mem__check(text ? strndup(text, size) : strdup(""));
}

/* libtraceevent expects its text to come from the kernel, and may crash on other characters. */
static bool are_safe_fields(const char *text, size_t size)
{
	bool in_brackets = false;

	for (const char *at = text; at < text + size; at++) {
		if (*at == '[' || *at == ']') {
			if (in_brackets == (*at == '['))
				return false;
			in_brackets = !in_brackets;
		} else if (!isalnum((u8)*at) &&
			   !strchr(in_brackets ? "_ ()*+-/<>" : "_ ()*-.:;\t\n", *at)) {
			return false;
		}
	}
	return !in_brackets;
}

/* The library parses the fields, as far as it can. Its event only stores the print format. */
static void parse_formats(struct cursor *cursor, struct tep_handle *tep, const char *system)
{
	for (u32 left = cursor__u32(cursor); left && !cursor->overrun; left--) {
		char *text = next_text(cursor, cursor__u64(cursor));
		const char *print = strstr(text, PRINT_FORMAT);
		size_t size = print ? (size_t)(print - text) + 1 : strlen(text);
		struct tep_event *event = NULL;

		if (are_safe_fields(text, size))
			tep_parse_format(tep, &event, text, size, system);
		if (event && print)
			event->print_fmt.format = mem__strdup(print + strlen(PRINT_FORMAT));
		free(text);
	}
}

/* The kernel's constant strings are lines of the form 0xADDRESS : "TEXT". */
static const struct named_value *parse_strings(struct cursor *cursor, struct arena *arena)
{
	VEC(struct named_value) strings __cleanup(vec__cleanup) = {};
	char *text = next_text(cursor, cursor__u32(cursor)), *rest;

	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		u64 address = strtoull(line, &line, 16);
		struct slice string = slice__of(line, strlen(line));

		if (!slice__consume_prefix(&string, " : \"") ||
		    !slice__consume_suffix(&string, "\""))
			continue;
		slice__consume_suffix(&string, "\\n");
		vec__push(&strings,
			  (struct named_value){
				  address, arena__strndup(arena, string.at, slice__size(string)) });
	}
	free(text);
	vec__add(&strings);
	return arena__copy(arena, strings.at, strings.nr * sizeof(*strings.at));
}

static void assign_format(struct evsel *evsel, struct env *env, const struct named_value *strings)
{
	struct tep_event *event = tep_find_event(env->tep, (int)evsel->attr.config);

	evsel->format = event;
	if (!event || !event->print_fmt.format)
		return;
	tep_event__compile_format(event, event->print_fmt.format, strings, &env->arena);
	/* Other events of this tracepoint share the result. */
	free(event->print_fmt.format);
	event->print_fmt.format = NULL;
}

int tracing_data__parse(const void *data, size_t size, struct env *env, struct evlist *evlist)
{
	struct cursor cursor = cursor__over(data, size, false);
	const void *magic = cursor__bytes(&cursor, strlen(MAGIC));
	const struct named_value *strings;
	bool is_big_endian;

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return -EBADMSG;
	cursor__text(&cursor);
	is_big_endian = cursor__u8(&cursor);
	cursor.swap = is_big_endian != HOST_IS_BIG_ENDIAN;

	env->tep = env->tep ?: mem__check(tep_alloc());
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(env->tep, cursor__u8(&cursor) == 4 ? 4 : 8);
	cursor__u32(&cursor);
	for (int header = 0; header < 2; header++) {
		cursor__text(&cursor);
		cursor__bytes(&cursor, cursor__u64(&cursor));
	}
	parse_formats(&cursor, env->tep, "ftrace");
	for (u32 left = cursor__u32(&cursor); left && !cursor.overrun; left--)
		parse_formats(&cursor, env->tep, cursor__text(&cursor));
	cursor__bytes(&cursor, cursor__u32(&cursor));
	strings = parse_strings(&cursor, &env->arena);

	vec__for_each(evsel, &evlist->events)
		if ((*evsel)->attr.type == PERF_TYPE_TRACEPOINT && !(*evsel)->format)
			assign_format(*evsel, env, strings);
	return cursor.overrun ? -EBADMSG : 0;
}
