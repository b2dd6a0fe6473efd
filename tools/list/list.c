// SPDX-License-Identifier: GPL-2.0-only
#include "tools/list/list.h"

void event_listing__add_row(struct event_listing *listing, const char *name, const char *kind,
			    const char *details)
{
	table__text(&listing->table, name);
	table__text(&listing->table, kind);
	table__text(&listing->table, details);
	listing->nr_rows++;
}
