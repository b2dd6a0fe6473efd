/* SPDX-License-Identifier: GPL-2.0-only */
/* A listing as TSV or JSON: a row for each instruction and event. */
#ifndef PERFX_TOOLS_ANNOTATE_LISTING_TABLE_H
#define PERFX_TOOLS_ANNOTATE_LISTING_TABLE_H

#include "util/annotate/listing.h"
#include "util/cli/table.h"

void listing__add_columns(struct table *table);
void listing__add_rows(const struct listing *listing, struct table *table);

#endif
