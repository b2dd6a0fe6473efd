/* SPDX-License-Identifier: GPL-2.0-only */
/* An aligned table as a list on the terminal, for the browsers of mem and c2c. */
#ifndef PERFX_TOOLS_MEMORY_TABLE_BROWSER_H
#define PERFX_TOOLS_MEMORY_TABLE_BROWSER_H

#include "util/base/output.h"
#include "util/base/vec.h"
#include "util/tui/screen.h"

/* Zeroed is empty. */
struct table_browser {
	struct list_view view; /* the caller sets its title and footer; the cursor is a row */
	/* private */
	struct output output;
	VEC(const char *) lines;
	struct buf pattern;
};

/* Returns the output to which the caller prints one aligned table. It replaces the last one. */
struct output *table_browser__begin(struct table_browser *browser);
/* After that, browses the table until a key other than those for moving and searching. */
int table_browser__run(struct table_browser *browser, struct screen *screen);
void table_browser__exit(struct table_browser *browser);

#endif
