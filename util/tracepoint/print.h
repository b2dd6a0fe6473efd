/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The payloads of tracepoints, as perf prints them when libtraceevent has no plugins. Any thread
 * may print.
 */
#ifndef PERFX_TRACEPOINT_PRINT_H
#define PERFX_TRACEPOINT_PRINT_H

#include "util/base/buf.h"
#include "util/event/sample.h"

struct format_spec;
struct named_value;

/*
 * For %ps and %pS: returns the name of the kernel function at *@address as of @sample, and sets
 * *@address to its start. Else returns NULL.
 */
typedef const char *find_function_fn(const struct sample *sample, u64 *address);

/*
 * Compiles the print format @text for the samples of @event. @strings are the kernel's constant
 * strings. The fields of a format that cannot be compiled are printed as NAME=VALUE.
 */
void tep_event__compile_format(struct tep_event *event, const char *text,
			       const struct named_value *strings, struct arena *arena);
void sample__print_payload(const struct sample *sample, find_function_fn *find_function,
			   struct buf *out);

/* Returns the conversion that prints "@name=" as text or as a function. Else NULL. */
const struct format_spec *evsel__find_named_value(const struct evsel *evsel, const char *name);
void format_spec__print_value(const struct format_spec *spec, const struct sample *sample,
			      find_function_fn *find_function, struct buf *out);
/* The table of the first __print_flags() in the format of @evsel, or NULL. */
const struct named_value *evsel__find_flag_names(const struct evsel *evsel);

#endif
