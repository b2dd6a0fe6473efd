// SPDX-License-Identifier: GPL-2.0-only
/*
 * Requests to block devices. Their events carry no id, so they pair by device, operation, sector
 * and length, oldest first. Flushes and passthrough commands have no sectors, and pair by the rest.
 * A driver may complete a request in parts, from the front; what is left waits under its new start.
 */
#include "util/timeline/trace-state.h"

enum {
	DEV,
	SECTOR,
	NR_SECTOR,
	RWBS,
	ERROR,
	OLD_ERROR,
	BYTES = ERROR, /* of an insertion and an issue, as is the next */
	COMM,
};

/* The sector at which a passthrough command completes. Its length then counts its data. */
#define NO_SECTOR UINT64_MAX

static struct span read_request(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = trace_state__start_span(trace_state, SPAN_REQUEST, event);
	struct request *request = &span.request;
	u32 nr_sectors =
		event->values[SECTOR].number == NO_SECTOR ? 0 : event->values[NR_SECTOR].number;

	*request = (struct request){
		.device = event->values[DEV].number,
		.sector = nr_sectors ? event->values[SECTOR].number : 0,
		.nr_sectors = nr_sectors,
		.rwbs = event->values[RWBS].text,
	};
	return span;
}

static struct pending_key get_key(const struct request *request)
{
	const char *rwbs = request->rwbs;
	/* A leading F asks for a flush before the data. The kernel clears it once that is done. */
	u8 operation = rwbs[request->nr_sectors && rwbs[0] == 'F' && rwbs[1]];

	return (struct pending_key){ { (u64)operation << 32 | request->device,
				       request->nr_sectors ? request->sector + request->nr_done :
							     NO_SECTOR } };
}

/* A kernel thread renames itself with no COMM record, but these events have its present name. */
static void update_comm(struct trace_state *trace_state, const struct trace_event *event)
{
	struct thread_runtime *runtime = trace_state__owner(trace_state, event->thread);
	const char *comm = event->values[COMM].text;

	if (runtime && comm && *comm)
		runtime->comm = comm;
}

static bool has_as_much_left(const struct span *span, const void *request)
{
	return span->request.nr_sectors - span->request.nr_done ==
	       ((const struct request *)request)->nr_sectors;
}

static bool is_requeued_rest(const struct span *span, const void *request)
{
	return span->request.is_requeued && has_as_much_left(span, request);
}

/* Moves @span, which was just taken from the issued ones, back there. */
static void keep_issued(struct trace_state *trace_state, struct span span, bool is_requeued)
{
	span.request.is_requeued = is_requeued;
	pending__add(&trace_state->issued, get_key(&span.request), &span);
}

/* A queued request grows as others merge into it, so its length says nothing yet. */
static void handle_insert(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = read_request(trace_state, event);

	update_comm(trace_state, event);
	pending__pop(&trace_state->inserted, get_key(&span.request));
	pending__add(&trace_state->inserted, get_key(&span.request), &span);
}

/* Gives up on the requests under @key whose completion we may have missed. */
static void abandon_stale(struct trace_state *trace_state, struct pending_key key,
			  bool are_all_stale)
{
	const struct span *old;

	if (!are_all_stale && !trace_state__has_gap_since(trace_state, 0))
		return;
	while ((old = pending__peek(&trace_state->issued, key)) &&
	       (are_all_stale || trace_state__has_gap_since(trace_state, old->start)))
		trace_state__add_unpaired(trace_state, pending__pop(&trace_state->issued, key),
					  SPAN_NO_END);
}

static void handle_issue(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = read_request(trace_state, event);
	const struct span *inserted = pending__pop(&trace_state->inserted, get_key(&span.request));
	const struct span *started = pending__pop_if(&trace_state->issued, get_key(&span.request),
						     is_requeued_rest, &span.request);

	update_comm(trace_state, event);
	if (started) {
		keep_issued(trace_state, *started, false);
		return;
	}
	if (!span.request.nr_sectors)
		span.request.passthrough_bytes = event->values[BYTES].number;
	/* The issuer is often a kernel worker; the thread that queued the request asked for it. */
	if (inserted && !trace_state__has_gap_since(trace_state, inserted->start)) {
		span.runtime = inserted->runtime;
		span.thread = inserted->thread;
		span.stack = inserted->stack;
		span.request.was_queued = true;
		span.request.queued_ns = span.start - inserted->start;
	}
	/* A recording of chosen threads sees only the completions that interrupt them. */
	abandon_stale(trace_state, get_key(&span.request), !trace_state->is_system_wide);
	pending__add(&trace_state->issued, get_key(&span.request), &span);
}

static void handle_requeue(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = read_request(trace_state, event);
	const struct span *issued = pending__pop_if(&trace_state->issued, get_key(&span.request),
						    has_as_much_left, &span.request);

	/* One that the device has not begun starts again at its next issue. */
	if (issued && issued->request.nr_done)
		keep_issued(trace_state, *issued, true);
}

/* Returns false if @part is not the front of a request. */
static bool complete_part(struct trace_state *trace_state, const struct request *part)
{
	const struct span *oldest = pending__peek(&trace_state->issued, get_key(part));
	struct span rest;

	if (!oldest || oldest->request.nr_sectors - oldest->request.nr_done <= part->nr_sectors)
		return false;
	rest = *pending__pop(&trace_state->issued, get_key(part));
	rest.request.nr_done += part->nr_sectors;
	rest.request.error = rest.request.error ?: part->error;
	pending__add(&trace_state->issued, get_key(&rest.request), &rest);
	return true;
}

static void handle_complete(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = read_request(trace_state, event);
	struct pending_key key = get_key(&span.request);
	s32 error = (s32)(event->values[ERROR].number ?: event->values[OLD_ERROR].number);
	const struct span *issued;

	span.request.error = error;
	trace_state->is_system_wide |= !trace_event__tid(event);
	abandon_stale(trace_state, key, event->flags & TRACE_EVENT_SKIPS);
	issued = pending__pop_if(&trace_state->issued, key, has_as_much_left, &span.request);
	if (!issued && complete_part(trace_state, &span.request))
		return;
	/* A write that needed a flush completes once more, with no data, when that is done. */
	if (!issued && !span.request.nr_sectors && span.request.rwbs[0] == 'W')
		return;
	if (issued) {
		span = *issued;
	} else {
		span.flags = SPAN_NO_START;
		span.runtime = NULL;
		span.thread = NULL;
	}
	span.end = trace_state->now;
	span.request.error = span.request.error ?: error;
	trace_state__add_span(trace_state, &span);
}

#define REQUEST_FIELDS "dev", "sector", "nr_sector", "rwbs"

const struct handler block_handlers[] = {
	{ "block_rq_insert",
	  handle_insert,
	  4,
	  BIT(RWBS) | BIT(COMM),
	  { REQUEST_FIELDS, "bytes", "comm" } },
	{ "block_rq_issue",
	  handle_issue,
	  4,
	  BIT(RWBS) | BIT(COMM),
	  { REQUEST_FIELDS, "bytes", "comm" } },
	{ "block_rq_requeue", handle_requeue, 4, BIT(RWBS), { REQUEST_FIELDS } },
	{ "block_rq_complete",
	  handle_complete,
	  4,
	  BIT(RWBS),
	  { REQUEST_FIELDS, "error", "errors" } },
	{},
};
