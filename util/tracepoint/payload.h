/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields in the text that perf script prints for a tracepoint. Use field.h to read them. */
#ifndef PERFX_TRACEPOINT_PAYLOAD_H
#define PERFX_TRACEPOINT_PAYLOAD_H

#include "util/tracepoint/field.h"

#define PAYLOAD_MAX_FIELDS 64

struct payload_field {
	const char *name; /* not NUL-terminated */
	size_t name_size;
	struct field_value value;
};

struct payload {
	size_t nr;
	struct payload_field fields[PAYLOAD_MAX_FIELDS];
};

/* The ways in which the event is printed, or NULL if plain name=value pairs say it all. */
const struct payload_layout *payload_layout__find(const struct evsel *evsel);

/* @layout and @text may be NULL. The result points into @text. */
void payload__parse(struct payload *payload, const struct payload_layout *layout, const char *text,
		    size_t size);
struct field_value payload__field(const struct payload *payload, const char *name);

#endif
