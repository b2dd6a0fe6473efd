/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_PLUGINS_FORMAT_HTML_NUMBERS_H
#define PERFX_PLUGINS_FORMAT_HTML_NUMBERS_H

#include "page.h"

/* Appends the tree and the cells of @page, whose paths are sorted. */
void page__write_numbers(const struct page *page, struct perfx_buf *out);

#endif
