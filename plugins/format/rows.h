/* SPDX-License-Identifier: GPL-2.0-only */
/* Formats the rows of a large table on all workers, and keeps their order. */
#ifndef PERFX_PLUGINS_FORMAT_ROWS_H
#define PERFX_PLUGINS_FORMAT_ROWS_H

#include <perfx/plugin.h>

/* Appends the rows from @start up to @end. The ranges are the same with any number of workers. */
typedef void format_rows_fn(void *context, size_t start, size_t end, struct perfx_buf *out);

void rows__append(struct perfx_buf *out, struct perfx_pool *pool, size_t nr_rows,
		  format_rows_fn *format_rows, void *context);
/* Likewise to the session's output, of which only a small part is in memory at a time. */
int rows__write(struct perfx_session *session, size_t nr_rows, format_rows_fn *format_rows,
		void *context);

#endif
