// SPDX-License-Identifier: GPL-2.0-only
#include "rows.h"

#include <stdlib.h>

#define ROWS_PER_RANGE	  1024
#define RANGES_PER_WORKER 4

/* As many ranges as are formatted at a time. */
struct row_batch {
	format_rows_fn *format_rows;
	void *context;
	size_t first_row, nr_rows;
	struct perfx_buf *texts;
};

static void format_range(void *context, size_t index, unsigned int)
{
	const struct row_batch *batch = context;
	size_t start = batch->first_row + index * ROWS_PER_RANGE, end = start + ROWS_PER_RANGE;
	/* A copy, since adjacent ones share a cache line. */
	struct perfx_buf text = batch->texts[index];

	text.size = 0;
	batch->format_rows(batch->context, start, end < batch->nr_rows ? end : batch->nr_rows,
			   &text);
	batch->texts[index] = text;
}

/* @session is NULL unless @out is its output. */
static int format_batches(struct row_batch batch, struct perfx_pool *pool, struct perfx_buf *out,
			  struct perfx_session *session)
{
	size_t max_ranges = (size_t)RANGES_PER_WORKER * perfx_pool__nr_workers(pool);
	int err = 0;

	batch.texts = perfx__zalloc(max_ranges, sizeof(*batch.texts));
	for (; batch.first_row < batch.nr_rows && !err;
	     batch.first_row += max_ranges * ROWS_PER_RANGE) {
		size_t nr_ranges = (batch.nr_rows - batch.first_row - 1) / ROWS_PER_RANGE + 1;

		nr_ranges = nr_ranges < max_ranges ? nr_ranges : max_ranges;
		perfx_pool__for_each(pool, nr_ranges, format_range, &batch);
		for (size_t i = 0; i < nr_ranges; i++) {
			perfx_buf__add(out, batch.texts[i].data, batch.texts[i].size);
			err = session ? perfx_session__drain(session) : 0;
		}
	}
	for (size_t i = 0; i < max_ranges; i++)
		free(batch.texts[i].data);
	free(batch.texts);
	return err;
}

void rows__append(struct perfx_buf *out, struct perfx_pool *pool, size_t nr_rows,
		  format_rows_fn *format_rows, void *context)
{
	format_batches((struct row_batch){ format_rows, context, 0, nr_rows }, pool, out, NULL);
}

int rows__write(struct perfx_session *session, size_t nr_rows, format_rows_fn *format_rows,
		void *context)
{
	return format_batches((struct row_batch){ format_rows, context, 0, nr_rows },
			      perfx_session__pool(session), perfx_session__output(session),
			      session);
}
