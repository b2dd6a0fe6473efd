// SPDX-License-Identifier: GPL-2.0-only
/* perfx irq: how often interrupt handlers and softirqs ran, and for how long. */
#include "analyses.h"
#include "view.h"

enum {
	HANDLERS,
	CPUS,
	LONGEST
};

struct irq {
	struct view view;
};

struct handler_key {
	const char *name; /* equal names are one pointer */
	int32_t number;
	int32_t cpu; /* 0 in a view that does not tell them apart */
	uint64_t kind;
};

struct handler_row {
	struct durations runs;
	struct handler_key key;
	uint64_t nr_unhandled;
};

static int count_run(void *context, const struct perfx_span *span)
{
	struct view *view = &((struct irq *)context)->view;
	struct handler_key key = { span->irq.name, span->irq.number,
				   view->which == CPUS ? span->cpu : 0, span->kind };
	struct handler_row *row;

	if (span__is_unpaired(span))
		return 0;
	if (view->which == LONGEST) {
		view__keep_span(view, span);
		return 0;
	}
	row = perfx_hash__intern(view->rows, &key, sizeof(key), NULL);
	row->key = key;
	row->nr_unhandled += !!(span->flags & PERFX_SPAN_UNHANDLED);
	durations__add(&row->runs, span__duration(span));
	return 0;
}

static int compare_by_cpu(const void *first, const void *second)
{
	const struct handler_row *a = first, *b = second;

	return ascending(a->key.cpu, b->key.cpu) ?: row__compare_by_total(a, b);
}

static void print_handler(struct view *view, uint64_t kind, int32_t number, const char *name)
{
	perfx_table__text(view->table, kind == PERFX_SPAN_IRQ ? "irq" : "softirq");
	perfx_table__s64(view->table, number);
	perfx_table__text(view->table, *name ? name : NULL);
}

static void print_sums(struct view *view, void *data)
{
	struct handler_row *row = data;

	if (view->which == CPUS)
		view__id(view, row->key.cpu);
	print_handler(view, row->key.kind, row->key.number, row->key.name);
	perfx_table__u64(view->table, row->runs.count);
	view__duration(view, row->runs.total, true);
	perfx_table__percentiles(view->table, row->runs.all);
	if (row->key.kind == PERFX_SPAN_IRQ)
		perfx_table__u64(view->table, row->nr_unhandled);
	else
		perfx_table__text(view->table, NULL);
}

static void print_run(struct view *view, const struct perfx_span *span)
{
	view__duration(view, span__duration(span), true);
	perfx_table__timestamp(view->table, span->start_ns);
	view__id(view, span->cpu);
	print_handler(view, span->kind, span->irq.number, span->irq.name);
	view__thread(view, span->thread);
}

#define HANDLER "<kind number <name"
#define SUMS	HANDLER " count total:ns p50:ns p90:ns p99:ns longest:ns unhandled"

static int print(struct view *view)
{
	if (view->which == LONGEST)
		return view__print_spans(view, "duration:ns start:ns cpu " HANDLER " tid <comm",
					 print_run);
	return view__print_rows(view, view->which == CPUS ? "cpu " SUMS : SUMS, compare_by_cpu,
				print_sums);
}

static int run(struct perfx_session *session, void *state)
{
	struct view *view = &((struct irq *)state)->view;
	struct perfx_tracer tracer = {
		.size = sizeof(tracer),
		.subjects = PERFX_TRACE_INTERRUPTS,
		.span = count_run,
	};
	int err;

	view__init(view, session, sizeof(struct handler_row));
	err = perfx_session__trace(session, &tracer, state) ?: print(view);
	view__exit(view);
	return err;
}

static const struct perfx_option options[] = {
	VIEW_OPTIONS(struct irq, "handlers|cpus|longest"),
	{},
};

const struct perfx_plugin irq_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_COMMAND,
	.flags = PERFX_TABLES | PERFX_NO_SAMPLES,
	.name = "irq",
	.summary = "show the time spent in interrupts and softirqs",
	.options = options,
	.state_size = sizeof(struct irq),
	.run = run,
};
