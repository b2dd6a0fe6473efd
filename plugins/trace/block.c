// SPDX-License-Identifier: GPL-2.0-only
/* perfx block: how many requests each disk served, for whom, and how long they took. */
#include <string.h>

#include "analyses.h"
#include "view.h"

enum {
	DEVICES,
	OPERATIONS,
	PROCESSES,
	HISTOGRAM,
	SLOWEST,
	ERRORS,
	UNPAIRED
};

#define BAR_WIDTH 40

struct block {
	struct view view;
	uint64_t tallest_bar;
};

/* What a view does not tell apart is 0. */
struct request_key {
	uint32_t major, minor;
	const char *operation;
	uint32_t input;
	int32_t pid;
	uint64_t bucket; /* the number of bits in the duration, counted in microseconds */
};

struct request_row {
	struct durations served;
	uint64_t bytes, errors, unpaired, nr_queued, queued_ns;
	struct request_key key;
	const char *comm; /* of the main thread if that made a request, else of the first */
};

static struct request_key get_key(const struct view *view, const struct perfx_span *span)
{
	struct request_key key = { span->request.major, span->request.minor };
	uint64_t microseconds = span__duration(span) / 1000;

	if (view->which == OPERATIONS || view->which == PROCESSES)
		key.operation = request__operation(&span->request);
	if (view->which == PROCESSES) {
		struct perfx_thread thread = perfx_session__thread(view->session, span->thread);

		key.input = span->input;
		key.pid = thread.pid < 0 ? thread.tid : thread.pid;
	}
	if (view->which == HISTOGRAM && microseconds)
		key.bucket = 64 - __builtin_clzll(microseconds);
	return key;
}

static int count_request(void *context, const struct perfx_span *span)
{
	struct block *block = context;
	struct view *view = &block->view;
	struct request_key key = get_key(view, span);
	struct request_row *row;

	if (view->which == HISTOGRAM && span__is_unpaired(span))
		return 0;
	row = perfx_hash__intern(view->rows, &key, sizeof(key), NULL);
	row->key = key;
	if (!row->comm || perfx_session__thread(view->session, span->thread).tid == key.pid)
		row->comm = span->comm;
	row->errors += !!span->request.error;
	if (span__is_unpaired(span)) {
		row->unpaired++;
		return 0;
	}
	durations__add(&row->served, span__duration(span));
	row->bytes += span->request.bytes;
	row->nr_queued += span->request.was_queued;
	row->queued_ns += span->request.queued_ns;
	if (row->served.count > block->tallest_bar)
		block->tallest_bar = row->served.count;
	return 0;
}

static int keep_request(void *context, const struct perfx_span *span)
{
	struct view *view = &((struct block *)context)->view;

	if (view->which == ERRORS ? span->request.error :
				    span__is_unpaired(span) == (view->which == UNPAIRED))
		view__keep_span(view, span);
	return 0;
}

static int compare_by_device(const void *first, const void *second)
{
	const struct request_key *a = &((const struct request_row *)first)->key;
	const struct request_key *b = &((const struct request_row *)second)->key;

	return ascending(a->major, b->major)	       ?:
		       ascending(a->minor, b->minor)   ?:
		       ascending(a->bucket, b->bucket) ?:
							 row__compare_by_total(first, second);
}

static void print_device(struct view *view, uint32_t major, uint32_t minor)
{
	view->text.size = 0;
	perfx_buf__printf(&view->text, "%u,%u", major, minor);
	perfx_table__text(view->table, perfx_buf__text(&view->text));
}

static void print_sums(struct view *view, void *data)
{
	struct request_row *row = data;

	print_device(view, row->key.major, row->key.minor);
	if (view->which == PROCESSES) {
		view__id(view, row->key.pid);
		perfx_table__text(view->table, row->comm);
	}
	if (view->which != DEVICES)
		perfx_table__text(view->table, row->key.operation);
	perfx_table__u64(view->table, row->served.count);
	perfx_table__u64(view->table, row->bytes);
	view__duration(view, row->queued_ns, row->nr_queued);
	view__duration(view, row->served.total, true);
	perfx_table__percentiles(view->table, row->served.all);
	perfx_table__u64(view->table, row->errors);
	perfx_table__u64(view->table, row->unpaired);
}

static void print_bucket(struct view *view, void *data)
{
	const struct block *block = (const struct block *)view;
	const struct request_row *row = data;
	uint64_t below_us = UINT64_C(1) << row->key.bucket;
	char bar[BAR_WIDTH + 1] = "";

	print_device(view, row->key.major, row->key.minor);
	view__duration(view, below_us / 2 * 1000, true);
	view__duration(view, below_us * 1000, below_us <= UINT64_MAX / 1000);
	perfx_table__u64(view->table, row->served.count);
	memset(bar, '#', 1 + (BAR_WIDTH - 1) * row->served.count / block->tallest_bar);
	if (perfx_session__tables_are_aligned(view->session))
		perfx_table__text(view->table, bar);
}

static void print_request(struct view *view, const struct perfx_span *span)
{
	const struct perfx_request *request = &span->request;

	if (view->which == UNPAIRED)
		perfx_table__text(view->table,
				  span->flags & PERFX_SPAN_NO_START ? "issue" : "completion");
	else
		view__duration(view, span__duration(span), !span__is_unpaired(span));
	perfx_table__timestamp(view->table, span->start_ns);
	view__duration(view, request->queued_ns, request->was_queued);
	print_device(view, request->major, request->minor);
	perfx_table__text(view->table, request__operation(request));
	perfx_table__text(view->table, request->rwbs);
	perfx_table__u64(view->table, request->sector);
	perfx_table__u64(view->table, request->bytes);
	perfx_table__s64(view->table, request->error);
	view__thread(view, span->thread);
}

#define SUMS \
	"requests bytes queue:ns issue_to_complete:ns p50:ns p90:ns p99:ns max:ns errors unpaired"
#define BUCKET	"<device from:ns below:ns requests"
#define REQUEST "time:ns queue:ns <device <operation <rwbs sector bytes error tid <comm"

static int print(struct view *view)
{
	bool has_bars = perfx_session__tables_are_aligned(view->session);

	switch (view->which) {
	case DEVICES:
		return view__print_rows(view, "<device " SUMS, compare_by_device, print_sums);
	case OPERATIONS:
		return view__print_rows(view, "<device <operation " SUMS, compare_by_device,
					print_sums);
	case PROCESSES:
		return view__print_rows(view, "<device pid <comm <operation " SUMS,
					row__compare_by_total, print_sums);
	case HISTOGRAM:
		return view__print_rows(view, has_bars ? BUCKET " <distribution" : BUCKET,
					compare_by_device, print_bucket);
	case UNPAIRED:
		return view__print_spans(view, "<missing " REQUEST, print_request);
	default:
		return view__print_spans(view, "issue_to_complete:ns " REQUEST, print_request);
	}
}

static int run(struct perfx_session *session, void *state)
{
	struct view *view = &((struct block *)state)->view;
	struct perfx_tracer tracer = {
		.size = sizeof(tracer),
		.subjects = PERFX_TRACE_REQUESTS,
		.span = view->which < SLOWEST ? count_request : keep_request,
	};
	int err;

	if (view->which > SLOWEST && !view->top)
		view->top = UINT32_MAX;
	view__init(view, session, sizeof(struct request_row));
	err = perfx_session__trace(session, &tracer, state) ?: print(view);
	view__exit(view);
	return err;
}

static const struct perfx_option options[] = {
	VIEW_OPTIONS(struct block,
		     "devices|operations|processes|histogram|slowest|errors|unpaired"),
	{},
};

const struct perfx_plugin block_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_COMMAND,
	.flags = PERFX_TABLES | PERFX_NO_SAMPLES,
	.name = "block",
	.summary = "show disk requests, and how long they took",
	.options = options,
	.state_size = sizeof(struct block),
	.run = run,
};
