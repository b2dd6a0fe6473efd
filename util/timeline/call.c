// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pairs the start and the end of calls, and measures the thread's states between them.
 *
 * Each thread has a stack of open calls for each type. A function's entry and return do not always
 * alternate: longjmp and exceptions skip returns, and the kernel misses those of deep recursion.
 * So a return is matched by the stack pointer, which is where it was at the entry, or one word
 * higher once the return address is popped. The open calls above the match never returned.
 *
 * A thread has a clock for each state, which advances only while it is in that state. An open call
 * holds the readings at its start, and subtracts them from those at its end.
 */
#include <event-parse.h>

#include "util/base/text.h"
#include "util/timeline/trace-state.h"

/* No kernel tracks more nested returns. It also bounds the search for a match. */
#define MAX_OPEN_CALLS 4096

/* The number in the exit of rt_sigreturn, which has replaced the registers. */
#define SYSCALL_RESTORED ((u64) - 1)

DEFINE_VEC(open_calls, struct span);

static const struct call_type *get_type(const struct trace_state *trace_state,
					const struct trace_event *event)
{
	return &trace_state->tracer->call_types.at[event->handler->span_type];
}

static void read_state_clocks(const struct trace_state *trace_state,
			      const struct thread_runtime *runtime, u64 state_ns[SPAN_UNKNOWN])
{
	memcpy(state_ns, runtime->state_ns, sizeof(runtime->state_ns));
	if (runtime->phase == THREAD_RUNTIME_LIVE && runtime->now.kind < SPAN_UNKNOWN)
		state_ns[runtime->now.kind] += trace_state->now - runtime->now.start;
}

/* Appends the event's fields to @prefix, which may be NULL. Equal results share one copy. */
static const char *describe_fields(struct trace_state *trace_state, const struct trace_event *event,
				   const char *prefix)
{
	const struct handler *handler = event->handler;
	struct buf text __cleanup(buf__exit) = {};
	const char *shared;

	for (u32 i = handler->nr_needed; i < event->nr_values; i++)
		if (event->values[i].text)
			buf__printf(&text, "%s%s%s=%s", !text.size && prefix ? prefix : "",
				    text.size || prefix ? " " : "", handler->fields[i],
				    event->values[i].text);
	if (!text.size)
		return prefix;
	pthread_mutex_lock(&trace_state->tracer->names_lock);
	shared = hash__intern_text(&trace_state->tracer->names, text.data, text.size);
	pthread_mutex_unlock(&trace_state->tracer->names_lock);
	return shared;
}

/* A handler's needed fields are the stack pointer, the system call's number, or the keys. */
static struct span create_call(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span call = trace_state__start_span(trace_state, SPAN_CALL, event);

	call.call.type = event->handler->span_type;
	call.call.tag = event->handler->nr_needed ? event->values[0].number : 0;
	call.call.fields = describe_fields(trace_state, event, NULL);
	if (call.runtime)
		read_state_clocks(trace_state, call.runtime, call.call.state_ns);
	return call;
}

static void complete_call(struct trace_state *trace_state, struct span call,
			  const struct trace_event *event)
{
	u64 now[SPAN_UNKNOWN] = {};

	call.call.is_in_one_thread =
		call.runtime && call.runtime == trace_state__get_event_owner(trace_state, event);
	if (call.call.is_in_one_thread)
		read_state_clocks(trace_state, call.runtime, now);
	/* A clock goes back if the state at the start has since been found to be unknown. */
	for (size_t i = 0; i < ARRAY_SIZE(now); i++)
		call.call.state_ns[i] = now[i] - min(now[i], call.call.state_ns[i]);
	/* An idle task has no clocks, and never waits. */
	if (!call.runtime)
		call.call.state_ns[SPAN_RUNNING] = trace_state->now - call.start;
	call.call.fields = describe_fields(trace_state, event, call.call.fields);
	trace_state__end_span(trace_state, &call, event);
}

static void add_unmatched_end(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span call = create_call(trace_state, event);

	trace_state__add_unpaired(trace_state, &call, SPAN_NO_START);
}

static void abandon_calls(struct trace_state *trace_state, struct open_calls *calls, size_t nr_kept)
{
	for (; calls->nr > nr_kept; calls->nr--)
		trace_state__add_unpaired(trace_state, &vec__last(calls), SPAN_NO_END);
}

static struct open_calls *get_open_calls(struct trace_state *trace_state,
					 const struct trace_event *event)
{
	const u64 key[] = { event->handler->span_type, trace_event__get_task_key(event) };
	struct open_calls *calls;

	trace_state->open_calls.value_size = sizeof(*calls);
	calls = hash__intern(&trace_state->open_calls, key, sizeof(key), NULL);
	/* The thread id was reused. */
	if (calls->nr && calls->at[0].runtime != trace_state__get_event_owner(trace_state, event))
		abandon_calls(trace_state, calls, 0);
	return calls;
}

/* The number of @calls that can still be open when @call starts. */
static size_t count_enclosing_calls(const struct open_calls *calls, const struct span *call)
{
	for (size_t i = calls->nr;
	     call->call.tag && i-- && calls->at[i].call.tag <= call->call.tag;)
		if (calls->at[i].call.tag == call->call.tag)
			return i;
	return calls->nr < MAX_OPEN_CALLS ? calls->nr : 0;
}

static void handle_thread_start(struct trace_state *trace_state, const struct trace_event *event)
{
	struct open_calls *calls = get_open_calls(trace_state, event);
	struct span call = create_call(trace_state, event);
	bool nests = get_type(trace_state, event)->pairing == CALL_FUNCTION;

	abandon_calls(trace_state, calls, nests ? count_enclosing_calls(calls, &call) : 0);
	call.call.may_be_nested = calls->nr;
	/* A system-wide recording has a stack for each thread, and most hold one call. */
	if (!calls->cap)
		calls->at = mem__alloc(++calls->cap * sizeof(call));
	vec__push(calls, call);
}

static bool ends_call(const struct call_type *type, const struct trace_event *event,
		      const struct span *call)
{
	u64 tag = event->handler->nr_needed ? event->values[0].number : 0;

	if (type->pairing == CALL_SYSTEM_CALL)
		return tag == call->call.tag || tag == SYSCALL_RESTORED;
	return tag - call->call.tag <= sizeof(u64);
}

static void handle_thread_end(struct trace_state *trace_state, const struct trace_event *event)
{
	struct open_calls *calls = get_open_calls(trace_state, event);
	size_t depth = calls->nr;

	while (depth && !ends_call(get_type(trace_state, event), event, &calls->at[depth - 1]))
		depth--;
	if (!depth)
		return add_unmatched_end(trace_state, event);
	abandon_calls(trace_state, calls, depth);
	complete_call(trace_state, calls->at[--calls->nr], event);
}

/* A text is compared by its pointer, since equal texts share one. */
static struct pending_key get_key(const struct trace_event *event)
{
	struct digest digest =
		hash__digest(event->values, event->handler->nr_needed * sizeof(*event->values));

	return (struct pending_key){ { digest.low, digest.high + event->handler->span_type } };
}

static void handle_keyed_start(struct trace_state *trace_state, const struct trace_event *event)
{
	struct span call = create_call(trace_state, event);

	trace_state__replace_pending(trace_state, &trace_state->keyed_calls, get_key(event), &call);
}

static void handle_keyed_end(struct trace_state *trace_state, const struct trace_event *event)
{
	const struct span *started = pending__pop(&trace_state->keyed_calls, get_key(event));

	if (started)
		complete_call(trace_state, *started, event);
	else
		add_unmatched_end(trace_state, event);
}

void trace_state__abandon_all_calls(struct trace_state *trace_state)
{
	struct open_calls *calls;

	hash__for_each(calls, &trace_state->open_calls)
		abandon_calls(trace_state, calls, 0);
}

void trace_state__release_calls(struct trace_state *trace_state)
{
	struct open_calls *calls;

	hash__for_each(calls, &trace_state->open_calls)
		vec__exit(calls);
	hash__exit(&trace_state->open_calls);
}

static void add_needed_field(struct handler *handler, const struct evsel *evsel, const char *name)
{
	if (evsel__locate_field(evsel, name).type >= FIELD_TEXT)
		handler->texts |= BIT(handler->nr_needed);
	handler->fields[handler->nr_needed++] = name;
}

/* Adds the event's own fields as texts. A system call has only the bytes of its registers. */
static void add_described_fields(struct handler *handler, const struct call_type *type,
				 const struct evsel *evsel)
{
	u32 nr = handler->nr_needed;

	for (const struct tep_format_field *field = evsel->format->format.fields;
	     field && nr < FIELD_SET_SIZE; field = field->next) {
		if (text__starts_with(field->name, "__") ||
		    (type->pairing == CALL_SYSTEM_CALL && strcmp(field->name, "ret")) ||
		    (type->pairing == CALL_BY_KEY && evsel == type->end))
			continue;
		handler->texts |= BIT(nr);
		handler->fields[nr++] = field->name;
	}
}

static struct handler create_handler(const struct tracer *tracer, u32 index, bool is_start)
{
	const struct call_type *type = &tracer->call_types.at[index];
	const struct evsel *evsel = is_start ? type->start : type->end;
	struct handler handler = { evsel->name, .span_type = index, .is_full_name = true };

	if (type->pairing == CALL_BY_KEY)
		handler.handle = is_start ? handle_keyed_start : handle_keyed_end;
	else
		handler.handle = is_start ? handle_thread_start : handle_thread_end;
	for (auto key = is_start ? type->start_keys : type->end_keys; *key; key++)
		add_needed_field(&handler, evsel, *key);
	if (type->pairing == CALL_SYSTEM_CALL)
		add_needed_field(&handler, evsel, "id");
	if (type->pairing == CALL_FUNCTION &&
	    evsel__may_have_field(type->start, CALL_STACK_POINTER_FIELD) &&
	    evsel__may_have_field(type->end, CALL_STACK_POINTER_FIELD))
		add_needed_field(&handler, evsel, CALL_STACK_POINTER_FIELD);
	if (tracer->describes_calls)
		add_described_fields(&handler, type, evsel);
	return handler;
}

struct trace_analysis tracer__create_call_analysis(struct tracer *tracer, u32 index)
{
	struct handler *handlers = arena__zalloc(&tracer->arena, 3 * sizeof(*handlers));

	handlers[0] = create_handler(tracer, index, true);
	handlers[1] = create_handler(tracer, index, false);
	return (struct trace_analysis){ TRACE_CALLS, handlers, tracer->call_types.at[index].name };
}
