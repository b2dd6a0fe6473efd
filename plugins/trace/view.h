/* SPDX-License-Identifier: GPL-2.0-only */
/* What the analyses share: gathering spans into rows, and showing rows as a table. */
#ifndef PERFX_PLUGINS_TRACE_VIEW_H
#define PERFX_PLUGINS_TRACE_VIEW_H

#include <perfx/plugin.h>

#define ascending(a, b)	 (((a) > (b)) - ((a) < (b)))
#define descending(a, b) ascending(b, a)

/* The default of --top, in the views that list single spans. */
#define DEFAULT_TOP 20

/* Zeroed is empty. */
struct durations {
	uint64_t count, total, max;
	struct perfx_quantiles *all;
};

void durations__add(struct durations *durations, uint64_t ns);

/* Embed it in the plugin's state. */
struct view {
	int which;	  /* --view */
	unsigned int top; /* --top; 0 if it was not given */

	struct perfx_session *session;
	struct perfx_table *table;
	/* Sums, in a table of the plugin's own rows, each of which starts with struct durations. */
	struct perfx_hash *rows;
	/* Or single spans. */
	PERFX_ARRAY(struct perfx_span) spans;
	uint64_t min_duration_ns;

	struct perfx_frames frames;
	struct perfx_buf text;
};

#define VIEW_OPTIONS(state, views)                                \
	PERFX_OPTION(CHOICE, 0, "view", state, view.which, views, \
		     "what to show (default: the first)"),        \
		PERFX_OPTION(UINT, 'n', "top", state, view.top, "N", "show only the first N rows")

static inline uint64_t span__duration(const struct perfx_span *span)
{
	return span->end_ns - span->start_ns;
}

static inline bool span__is_unpaired(const struct perfx_span *span)
{
	return span->flags & (PERFX_SPAN_NO_START | PERFX_SPAN_NO_END);
}

/* "read", "flush" and so on. */
const char *request__operation(const struct perfx_request *request);

/* Replaces @out's text with the functions of @frames, outermost first and apart by semicolons. */
const char *frames__fold(const struct perfx_frames *frames, struct perfx_buf *out);

void view__init(struct view *view, struct perfx_session *session, size_t row_size);
void view__exit(struct view *view);

/* Keeps @span if it may be among the --top longest or, of equal ones, the first. */
void view__keep_span(struct view *view, const struct perfx_span *span);

/*
 * These print a table: of the rows, in the order of @compare (which gets pointers to them) and then
 * of their making, or of the kept spans.
 */
int view__print_rows(struct view *view, const char *columns,
		     int (*compare)(const void *a, const void *b),
		     void (*print)(struct view *view, void *row));
int view__print_spans(struct view *view, const char *columns,
		      void (*print)(struct view *view, const struct perfx_span *span));
/* For view__print_rows(): the greatest total first. */
int row__compare_by_total(const void *a, const void *b);

/* Cells. A duration that is not @is_known is absent. */
void view__duration(struct view *view, uint64_t ns, bool is_known);
/* Absent if negative. */
void view__id(struct view *view, int32_t id);
/* Two cells: tid and comm. */
void view__thread(struct view *view, uint32_t number);
void view__stack(struct view *view, const struct perfx_stack *stack);

#endif
