// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spans of a type that the tracer's user defines: one tracepoint starts a span, and the next
 * sample of another tracepoint with the same key ends it. Spans with one key do not nest.
 */
#include "util/timeline/trace-state.h"

/* The handlers read the key first, if the type has one, and then the label. */
static struct span create_span(struct trace_state *trace_state, const struct trace_event *event)
{
	u32 index = event->handler->span_type;
	u32 nr_keys = !!trace_state->tracer->span_types.at[index].key_field;
	struct span span = trace_state__start_span(trace_state, SPAN_CUSTOM, event);

	span.custom.type = index;
	span.custom.key = nr_keys ? event->values[0].number : 0;
	span.custom.label = event->nr_values > nr_keys ? event->values[nr_keys].text : NULL;
	return span;
}

static struct pending_key get_key(const struct trace_state *trace_state,
				  const struct trace_event *event, const struct span *span)
{
	bool has_key = trace_state->tracer->span_types.at[span->custom.type].key_field;

	return (struct pending_key){
		{ span->custom.type, has_key ? span->custom.key : trace_event__get_task_key(event) }
	};
}

static void handle_start(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = create_span(trace_state, event);

	trace_state__replace_pending(trace_state, &trace_state->custom_spans,
				     get_key(trace_state, event, &span), &span);
}

static void handle_end(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span span = create_span(trace_state, event);
	const struct span *started =
		pending__pop(&trace_state->custom_spans, get_key(trace_state, event, &span));

	if (started)
		trace_state__end_span(trace_state, started, event);
	else
		trace_state__add_unpaired(trace_state, &span, SPAN_NO_START);
}

static struct handler create_handler(const char *tracepoint, const char *key_field,
				     const char *label_field, u32 span_type)
{
	const char *colon = strchr(tracepoint, ':');
	u32 nr_keys = !!key_field;
	struct handler handler = { .tracepoint = colon ? colon + 1 : tracepoint,
				   .nr_needed = nr_keys,
				   .texts = BIT(nr_keys),
				   .fields = { key_field },
				   .span_type = span_type };

	handler.fields[nr_keys] = label_field;
	return handler;
}

struct trace_analysis tracer__create_custom_analysis(struct tracer *tracer, u32 index)
{
	const struct span_type *type = &tracer->span_types.at[index];
	struct handler *handlers = arena__zalloc(&tracer->arena, 3 * sizeof(*handlers));

	handlers[0] =
		create_handler(type->start_tracepoint, type->key_field, type->label_field, index);
	handlers[0].handle = handle_start;
	handlers[1] = create_handler(type->end_tracepoint, type->key_field, NULL, index);
	handlers[1].handle = handle_end;
	return (struct trace_analysis){
		.bit = TRACE_CUSTOM,
		.handlers = handlers,
		.name = type->name,
		.needs = { { handlers[0].tracepoint, handlers[1].tracepoint } },
		.events = arena__printf(&tracer->arena, "%s,%s", type->start_tracepoint,
					type->end_tracepoint),
	};
}
