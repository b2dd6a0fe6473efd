/* SPDX-License-Identifier: GPL-2.0-only */
/* The two forms of perfx mem report that sum a view's rows by one key at a time. */
#ifndef PERFX_TOOLS_MEMORY_MEM_REPORT_H
#define PERFX_TOOLS_MEMORY_MEM_REPORT_H

#include "tools/memory/view.h"

/* The default keys. A summary has a table for the first two, and one for each of the others. */
#define MEM_KEYS "op,level,sym,data"

void mem_report__format_totals(const struct access_view *view, struct buf *out);
int mem_report__print_summary(struct access_view *view, struct output *output);
/* Returns false at once if there is nothing to browse, or no terminal that can show it. */
bool mem_report__browse(struct access_view *view);

#endif
