// SPDX-License-Identifier: GPL-2.0-only
#include "view.h"

#include <stdlib.h>
#include <string.h>

/* The letters are an F if the cache is flushed first, one for the operation, and some for flags. */
const char *request__operation(const struct perfx_request *request)
{
	const char *rwbs = request->rwbs;

	switch (rwbs[rwbs[0] == 'F' && rwbs[1] && strchr("RWDFZN", rwbs[1])]) {
	case 'R':
		return "read";
	case 'W':
		return "write";
	case 'D':
		return "discard";
	case 'F':
		return "flush";
	default:
		return "other";
	}
}

const char *frames__fold(const struct perfx_frames *frames, struct perfx_buf *out)
{
	out->size = 0;
	for (size_t i = frames->nr; i--;) {
		const struct perfx_frame *frame = frames->at[i];
		const char *binary = frame->mapping ? frame->mapping->name : "unknown";

		if (frame->function)
			perfx_buf__add_text(out, frame->function);
		else
			perfx_buf__printf(out, *binary == '[' ? "%s" : "[%s]", binary);
		perfx_buf__add(out, ";", !!i);
	}
	return perfx_buf__text(out);
}

void durations__add(struct durations *durations, uint64_t ns)
{
	if (!durations->count++)
		durations->all = perfx_quantiles__new();
	durations->total += ns;
	durations->max = ns > durations->max ? ns : durations->max;
	perfx_quantiles__add(durations->all, ns);
}

void view__init(struct view *view, struct perfx_session *session, size_t row_size)
{
	view->session = session;
	view->rows = perfx_hash__new(row_size);
}

void view__exit(struct view *view)
{
	for (size_t id = 0; id < perfx_hash__nr(view->rows); id++)
		perfx_quantiles__delete(((struct durations *)perfx_hash__at(view->rows, id))->all);
	perfx_hash__delete(view->rows);
	free(view->spans.at);
	free(view->frames.at);
	free(view->text.data);
}

static int compare_spans(const void *first, const void *second)
{
	const struct perfx_span *a = first, *b = second;

	return descending(span__duration(a), span__duration(b)) ?:
		       ascending(a->input, b->input)		?:
		       ascending(a->start_ns, b->start_ns)	?:
								  ascending(a->thread, b->thread);
}

static void drop_short_spans(struct view *view)
{
	size_t limit = view->top ?: DEFAULT_TOP;

	if (view->spans.nr)
		qsort(view->spans.at, view->spans.nr, sizeof(*view->spans.at), compare_spans);
	if (view->spans.nr > limit) {
		view->spans.nr = limit;
		view->min_duration_ns = span__duration(&view->spans.at[limit - 1]);
	}
}

void view__keep_span(struct view *view, const struct perfx_span *span)
{
	if (span__duration(span) < view->min_duration_ns)
		return;
	*perfx_array__add(&view->spans) = *span;
	if (view->spans.nr / 2 > (view->top ?: DEFAULT_TOP))
		drop_short_spans(view);
}

int row__compare_by_total(const void *a, const void *b)
{
	return descending(((const struct durations *)a)->total,
			  ((const struct durations *)b)->total);
}

struct row_printer {
	struct view *view;
	int (*compare)(const void *a, const void *b);
	void (*print)(struct view *view, void *row);
};

static int compare_rows(const void *a, const void *b, void *printer)
{
	return ((struct row_printer *)printer)->compare(a, b);
}

static void print_row(struct perfx_table *, void *row, void *context)
{
	struct row_printer *printer = context;

	printer->print(printer->view, row);
}

int view__print_rows(struct view *view, const char *columns,
		     int (*compare)(const void *a, const void *b),
		     void (*print)(struct view *view, void *row))
{
	struct row_printer printer = { view, compare, print };
	struct perfx_ranking ranking = { compare_rows, print_row, &printer, view->top };
	size_t nr = perfx_hash__nr(view->rows);
	void **rows = perfx__zalloc(nr, sizeof(*rows));

	for (size_t id = 0; id < nr; id++)
		rows[id] = perfx_hash__at(view->rows, id);
	view->table = perfx_table__begin(view->session, columns);
	perfx_table__add_ranked_rows(view->table, &ranking, rows, nr);
	free(rows);
	return perfx_table__end(view->table);
}

int view__print_spans(struct view *view, const char *columns,
		      void (*print)(struct view *view, const struct perfx_span *span))
{
	drop_short_spans(view);
	view->table = perfx_table__begin(view->session, columns);
	for (size_t i = 0; i < view->spans.nr; i++)
		print(view, &view->spans.at[i]);
	return perfx_table__end(view->table);
}

void view__duration(struct view *view, uint64_t ns, bool is_known)
{
	if (is_known)
		perfx_table__duration(view->table, ns);
	else
		perfx_table__text(view->table, NULL);
}

void view__id(struct view *view, int32_t id)
{
	if (id < 0)
		perfx_table__text(view->table, NULL);
	else
		perfx_table__s64(view->table, id);
}

void view__thread(struct view *view, uint32_t number)
{
	struct perfx_thread thread = perfx_session__thread(view->session, number);

	view__id(view, thread.tid);
	perfx_table__text(view->table, thread.comm);
}

void view__stack(struct view *view, const struct perfx_stack *stack)
{
	perfx_session__resolve(view->session, stack, &view->frames);
	perfx_table__text(view->table,
			  view->frames.nr ? frames__fold(&view->frames, &view->text) : NULL);
}
