/* SPDX-License-Identifier: GPL-2.0-only */
/* The stacks of a comparison as the paths of perfx convert, for its flame graph and its page. */
#ifndef PERFX_TOOLS_DIFF_STACKS_H
#define PERFX_TOOLS_DIFF_STACKS_H

#include "plugins/format/name-table.h"
#include "plugins/host/host.h"
#include "tools/diff/diff.h"

/*
 * Finds the paths of @items, whose stacks are those of @diff. Their functions have the names that
 * the rows give them.
 */
void diff__add_paths(const struct diff *diff, struct perfx_paths *paths, struct name_table *names,
		     struct perfx_path_item *items, size_t nr_items);

static inline enum side diff__get_side(const struct diff *diff, const struct profile_entry *entry)
{
	return entry->thread->machine->index >= diff->opts->nr_before;
}

/* The part of @entry in the mean cost of its side. */
u64 diff__get_weight(const struct diff *diff, const struct profile_entry *entry);

/* The index of the sort key that names a function, or -1. */
int diff__find_function_key(const struct diff *diff);
/*
 * Whether a row has the cost of all stacks that pass through its function, and not its self cost.
 */
bool diff__is_inclusive(const struct diff *diff);
/* The function that @row is about, or NULL if no sort key names one. */
const char *diff__get_function(const struct diff *diff, const struct diff_row *row);
/* Appends the names of the runs before and after. */
void diff__format_title(const struct diff *diff, struct perfx_buf *title);
const char *diff_event__get_unit(const struct diff_event *event);

#endif
