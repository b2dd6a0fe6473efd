/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Expressions in the language of the kernel's event filters, for where the kernel cannot apply
 * them: to the arguments of a raw system call, and to a recording.
 */
#ifndef PERFX_TOOLS_TRACE_FILTER_H
#define PERFX_TOOLS_TRACE_FILTER_H

#include "util/base/arena.h"
#include "util/base/diag.h"
#include "util/base/list.h"
#include "util/base/text.h"
#include "util/tracepoint/field.h"

struct predicate;

/* Zeroed, it keeps everything. */
struct field_filter {
	const struct predicate *root;
	struct list field_names; /* those that it reads */
	struct arena arena;
};

/* Returns an absent value if @subject has no such field. A comparison with that is false. */
typedef struct field_value get_field_fn(const void *subject, const char *name);

/* Every event has these, beside its own fields. */
static inline bool is_common_field(const char *name)
{
	int index;

	return text__to_choice("common_pid|common_comm|common_cpu|COMM|CPU", name, &index);
}

/* Adds a condition that must hold too. */
[[nodiscard]] int field_filter__add(struct field_filter *filter, const char *text,
				    struct diag *diag);
bool field_filter__keeps(const struct field_filter *filter, get_field_fn *get_field,
			 const void *subject);
void field_filter__exit(struct field_filter *filter);

#endif
