// SPDX-License-Identifier: GPL-2.0-only
/*
 * perfx convert --to trace: the Trace Event Format, which Perfetto reads.
 *
 * A trace is a list of events in any order, each on a track. Each event is written as it comes;
 * only the tracks' names wait for the end.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analyses.h"
#include "tracks.h"
#include "view.h"

/*
 * Viewers read times as microseconds in a double, which holds every nanosecond only up to about
 * 50 days. Later times are written less an offset of whole days.
 */
#define NSEC_PER_DAY	  (86400 * 1000000000ULL)
#define MAX_UNSHIFTED_DAY 16

struct timeline {
	bool with_stacks;

	struct perfx_session *session;
	struct perfx_buf *out;
	bool has_events, has_missing_times;
	uint64_t nr_ids; /* given to arrows and asynchronous pairs */
	uint64_t offsets_ns[MAX_INPUTS];
	bool has_offset[MAX_INPUTS];
	struct tracks tracks;
	struct perfx_hash *functions; /* a stack to the name of its leaf */
	struct perfx_hash *members;   /* a stack, or two strings that last, to their JSON */
	struct perfx_hash *names;     /* makes strings last */
	struct perfx_hash *locks;     /* a set of addresses */
	struct perfx_frames frames;
	struct perfx_buf text;
};

#define add(timeline, literal) perfx_buf__add((timeline)->out, literal, sizeof(literal) - 1)

/* Times are in microseconds. */
static void add_time(struct timeline *timeline, uint64_t ns)
{
	char decimals[] = { '.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10),
			    (char)('0' + ns % 10) };

	perfx_buf__add_u64(timeline->out, ns / 1000);
	perfx_buf__add(timeline->out, decimals, sizeof(decimals));
}

/* Events come roughly in time order, so a day is spared for those before the first. */
static uint64_t shift_time(struct timeline *timeline, uint32_t input, uint64_t time_ns)
{
	uint64_t *offset_ns = &timeline->offsets_ns[input];

	if (!timeline->has_offset[input] && time_ns) {
		timeline->has_offset[input] = true;
		if (time_ns / NSEC_PER_DAY > MAX_UNSHIFTED_DAY)
			*offset_ns = (time_ns / NSEC_PER_DAY - 1) * NSEC_PER_DAY;
	}
	return time_ns > *offset_ns ? time_ns - *offset_ns : 0;
}

/* The same names come again and again, and are escaped once. */
static void add_label(struct timeline *timeline, const char *category, const char *name)
{
	const char *key[] = { category, name };
	struct perfx_buf *label = perfx_hash__intern(timeline->members, key, sizeof(key), NULL);

	if (!label->size) {
		struct perfx_json json = { label, .needs_comma = true };

		perfx_json__text(&json, "cat", category);
		perfx_json__text(&json, "name", name);
	}
	perfx_buf__add(timeline->out, label->data, label->size);
}

/* Writes an event's first members. The caller may add more, and then closes it. */
static void open_event(struct timeline *timeline, char phase, const struct track *track,
		       uint64_t time_ns, const char *category, const char *name)
{
	char head[] = ",\n{\"ph\":\"?\"";

	head[sizeof(head) - sizeof("?\"")] = phase;
	perfx_buf__add(timeline->out, head + !timeline->has_events,
		       sizeof(head) - 1 - !timeline->has_events);
	timeline->has_events = true;
	perfx_buf__add(timeline->out, track->members, track->size);
	add_time(timeline, shift_time(timeline, track->id.pid / INPUT_RANGE, time_ns));
	add_label(timeline, category, name);
}

/* Leaves the slice's arguments open, with none in them. */
static struct perfx_json open_slice(struct timeline *timeline, const struct track *track,
				    const struct perfx_span *span, const char *category,
				    const char *name)
{
	open_event(timeline, 'X', track, span->start_ns, category, name);
	add(timeline, ",\"dur\":");
	add_time(timeline, span__duration(span));
	add(timeline, ",\"args\":{");
	return (struct perfx_json){ timeline->out };
}

static void add_id(struct timeline *timeline)
{
	add(timeline, ",\"id\":");
	perfx_buf__add_u64(timeline->out, timeline->nr_ids);
}

static const char *get_function(struct timeline *timeline, const struct perfx_stack *stack)
{
	const char **function =
		perfx_hash__intern(timeline->functions, &stack, sizeof(void *), NULL);
	struct perfx_frames *frames = &timeline->frames;

	if (!*function) {
		perfx_session__resolve(timeline->session, stack, frames);
		*function = (frames->nr ? frames->at[0]->function : NULL) ?: "[unknown]";
	}
	return *function;
}

static void add_stack(struct timeline *timeline, struct perfx_json *arguments,
		      const struct perfx_stack *stack)
{
	struct perfx_buf *member =
		perfx_hash__intern(timeline->members, &stack, sizeof(void *), NULL);

	if (!member->size) {
		perfx_session__resolve(timeline->session, stack, &timeline->frames);
		perfx_json__text(&(struct perfx_json){ member }, "stack",
				 frames__fold(&timeline->frames, &timeline->text));
	}
	perfx_json__start_value(arguments, NULL);
	perfx_buf__add(timeline->out, member->data, member->size);
}

static void close_arguments(struct timeline *timeline, struct perfx_json *arguments,
			    const struct perfx_stack *stack)
{
	if (stack && timeline->with_stacks)
		add_stack(timeline, arguments, stack);
	add(timeline, "}}");
}

/* An arrow joins two slices that start at its times, so the waker gets an empty one. */
static void write_wakeup(struct timeline *timeline, const struct perfx_span *span,
			 const struct track *to)
{
	const struct track *from =
		tracks__get_thread(&timeline->tracks, span->input, span->wait.waker);

	timeline->nr_ids++;
	open_event(timeline, 'X', from, span->wait.wakeup_ns, "sched", "wakeup");
	add(timeline, ",\"dur\":0}");
	open_event(timeline, 's', from, span->wait.wakeup_ns, "sched", "wakeup");
	add_id(timeline);
	add(timeline, "}");
	open_event(timeline, 'f', to, span->start_ns, "sched", "wakeup");
	add_id(timeline);
	add(timeline, ",\"bp\":\"e\"}");
}

static const char *get_state_name(const struct perfx_span *span)
{
	static const char *const names[] = { "running", "runnable", "blocked", "unknown" };

	return span->wait.state == 'D' ? "blocked (uninterruptible)" : names[span->kind];
}

static void write_state(struct timeline *timeline, const struct perfx_span *span)
{
	const struct track *track =
		tracks__get_thread(&timeline->tracks, span->input, span->thread);
	struct perfx_json arguments =
		open_slice(timeline, track, span, "sched", get_state_name(span));
	const struct perfx_wait *wait = &span->wait;
	bool is_on_cpu = span->kind == PERFX_SPAN_RUNNING && span->cpu >= 0;

	if (is_on_cpu)
		perfx_json__s64(&arguments, "cpu", span->cpu);
	if (span->flags & PERFX_SPAN_WOKEN && (wait->by_interrupt || wait->waker))
		perfx_json__text(&arguments, "waker",
				 perfx_session__thread(timeline->session, wait->waker).comm ?:
					 "interrupt");
	close_arguments(timeline, &arguments,
			span->kind == PERFX_SPAN_UNKNOWN ? NULL : span->stack);
	if (span->kind == PERFX_SPAN_RUNNABLE && wait->waker)
		write_wakeup(timeline, span, track);
	if (!is_on_cpu)
		return;
	arguments = open_slice(timeline,
			       tracks__get_cpu(&timeline->tracks, span->input, span->cpu, false),
			       span, "cpu", span->comm);
	perfx_json__u64(&arguments, "tid", track->id.tid % INPUT_RANGE);
	close_arguments(timeline, &arguments, NULL);
}

static void write_interrupt(struct timeline *timeline, const struct perfx_span *span)
{
	struct perfx_json arguments = open_slice(
		timeline, tracks__get_cpu(&timeline->tracks, span->input, span->cpu, true), span,
		span->kind == PERFX_SPAN_IRQ ? "irq" : "softirq", span->irq.name);

	perfx_json__s64(&arguments, "number", span->irq.number);
	close_arguments(timeline, &arguments, NULL);
}

static void describe_request(struct perfx_json *arguments, const struct perfx_request *request)
{
	perfx_json__text(arguments, "rwbs", request->rwbs);
	perfx_json__u64(arguments, "sector", request->sector);
	perfx_json__u64(arguments, "bytes", request->bytes);
	if (request->was_queued)
		perfx_json__u64(arguments, "queue_ns", request->queued_ns);
	if (request->error)
		perfx_json__s64(arguments, "error", request->error);
}

/* A lock's address would reveal the kernel's random offset, so locks are numbered from 1. */
static uint32_t get_lock_number(struct timeline *timeline, uint64_t address)
{
	return perfx_hash__id(
		       perfx_hash__intern(timeline->locks, &address, sizeof(address), NULL)) +
	       1;
}

/* Viewers gather the asynchronous pairs of one name on one track. */
static const char *name_pair(struct timeline *timeline, const struct perfx_span *span)
{
	struct perfx_buf *name = &timeline->text;

	name->size = 0;
	if (span->kind == PERFX_SPAN_LOCK)
		perfx_buf__printf(name, "%s #%u", lock__get_type_name(span->lock.flags),
				  get_lock_number(timeline, span->lock.address));
	else
		perfx_buf__printf(name, "%u,%u %s", span->request.major, span->request.minor,
				  request__operation(&span->request));
	return perfx_hash__key(timeline->names,
			       perfx_hash__intern(timeline->names, name->data, name->size, NULL));
}

static void write_pair(struct timeline *timeline, const struct perfx_span *span)
{
	bool is_lock = span->kind == PERFX_SPAN_LOCK;
	const char *category = is_lock ? "lock" : "block";
	const struct track *track = tracks__get_pair(&timeline->tracks, span);
	struct perfx_json arguments = { timeline->out };
	const char *name = name_pair(timeline, span);

	timeline->nr_ids++;
	for (const char *phase = "be"; *phase; phase++) {
		open_event(timeline, *phase, track, *phase == 'b' ? span->start_ns : span->end_ns,
			   category, name);
		add(timeline, ",\"id2\":{\"local\":\"0x");
		perfx_buf__add_u64(timeline->out, timeline->nr_ids);
		add(timeline, "\"},\"args\":{");
		if (*phase == 'b' && !is_lock)
			describe_request(&arguments, &span->request);
		if (*phase == 'b' && span->comm)
			perfx_json__text(&arguments, "comm", span->comm);
		close_arguments(timeline, &arguments, *phase == 'b' ? span->stack : NULL);
	}
}

static int write_span(void *context, const struct perfx_span *span)
{
	struct timeline *timeline = context;

	if (span->kind <= PERFX_SPAN_UNKNOWN && span__duration(span))
		write_state(timeline, span);
	else if (span->kind <= PERFX_SPAN_MIGRATION || span__is_unpaired(span))
		return 0;
	else if (span->kind == PERFX_SPAN_IRQ || span->kind == PERFX_SPAN_SOFTIRQ)
		write_interrupt(timeline, span);
	else
		write_pair(timeline, span);
	return perfx_session__drain(timeline->session);
}

/* An instant, named after the function that was hit. */
static int write_sample(void *context, const struct perfx_sample *sample, uint32_t thread)
{
	struct timeline *timeline = context;
	struct perfx_json arguments = { timeline->out, .needs_comma = true };

	timeline->has_missing_times |= !perfx_event__has(sample->event, PERFX_VALUE_TIME);
	open_event(timeline, 'i', tracks__get_thread(&timeline->tracks, sample->input, thread),
		   sample->time_ns, perfx_event__name(sample->event),
		   get_function(timeline, sample->stack));
	add(timeline, ",\"s\":\"t\",\"args\":{\"period\":");
	perfx_buf__add_u64(timeline->out, sample->period);
	close_arguments(timeline, &arguments, sample->stack);
	return perfx_session__drain(timeline->session);
}

static void write_name(void *context, const struct track *track, const char *what, const char *name)
{
	struct timeline *timeline = context;

	open_event(timeline, 'M', track, 0, "__metadata", what);
	add(timeline, ",\"args\":{");
	perfx_json__text(&(struct perfx_json){ timeline->out }, "name", name);
	add(timeline, "}}");
}

static void write_offsets(struct timeline *timeline)
{
	struct perfx_json json = { timeline->out, .needs_comma = true };

	perfx_json__open_object(&json, "metadata");
	perfx_json__open_array(&json, "time_offsets_s");
	for (size_t i = 0; i < perfx_session__nr_inputs(timeline->session); i++)
		perfx_json__u64(&json, NULL, timeline->offsets_ns[i] / 1000000000);
	perfx_json__close_array(&json);
	perfx_json__close_object(&json);
}

static void release(struct timeline *timeline)
{
	for (size_t id = 0; id < perfx_hash__nr(timeline->members); id++)
		free(((struct perfx_buf *)perfx_hash__at(timeline->members, id))->data);
	perfx_hash__delete(timeline->members);
	perfx_hash__delete(timeline->functions);
	perfx_hash__delete(timeline->names);
	perfx_hash__delete(timeline->locks);
	tracks__exit(&timeline->tracks);
	free(timeline->frames.at);
	free(timeline->text.data);
}

static int run(struct perfx_session *session, void *state)
{
	struct timeline *timeline = state;
	struct perfx_tracer tracer = {
		.size = sizeof(tracer),
		.subjects = PERFX_TRACE_THREADS | PERFX_TRACE_REQUESTS | PERFX_TRACE_INTERRUPTS |
			    PERFX_TRACE_LOCKS,
		.flags = PERFX_TRACE_OPTIONAL | PERFX_TRACE_NO_TOTALS |
			 (timeline->with_stacks ? PERFX_TRACE_STACKS : PERFX_TRACE_SELF),
		.span = write_span,
		.sample = write_sample,
	};
	int err;

	if (perfx_session__nr_inputs(session) > MAX_INPUTS)
		return perfx_session__usage(session, "a timeline takes at most %u inputs",
					    MAX_INPUTS);
	timeline->session = session;
	timeline->out = perfx_session__output(session);
	tracks__init(&timeline->tracks, session);
	timeline->functions = perfx_hash__new(sizeof(const char *));
	timeline->members = perfx_hash__new(sizeof(struct perfx_buf));
	timeline->names = perfx_hash__new(0);
	timeline->locks = perfx_hash__new(0);
	add(timeline, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	err = perfx_session__trace(session, &tracer, timeline);
	if (!err) {
		tracks__name(&timeline->tracks, write_name, timeline);
		add(timeline, "\n]");
		write_offsets(timeline);
		add(timeline, "}\n");
	}
	if (timeline->has_missing_times)
		perfx_session__warn(session, "some samples have no time, and stand at 0");
	release(timeline);
	return err;
}

static const struct perfx_option options[] = {
	PERFX_OPTION(BOOL, 0, "stacks", struct timeline, with_stacks, NULL,
		     "give each sample, wait and request its call stack"),
	{},
};

const struct perfx_plugin timeline_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.name = "trace",
	.summary = "a timeline in Trace Event JSON, for Perfetto",
	.extensions = ".json .trace",
	.options = options,
	.state_size = sizeof(struct timeline),
	.run = run,
};
