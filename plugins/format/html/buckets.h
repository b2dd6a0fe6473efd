/* SPDX-License-Identifier: GPL-2.0-only */
/* Divides the time of a profile into the buckets of the page's heat map. */
#ifndef PERFX_PLUGINS_FORMAT_HTML_BUCKETS_H
#define PERFX_PLUGINS_FORMAT_HTML_BUCKETS_H

#include "page.h"

/* Sets @page->buckets from the slices of its entries, which are those of @session. */
void page__choose_buckets(struct page *page, struct perfx_session *session);

#endif
