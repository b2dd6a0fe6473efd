// SPDX-License-Identifier: GPL-2.0-only
/* The firefox format: gathers samples and spans by thread, for gecko.c to write. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../../trace/analyses.h"
#include "../../trace/view.h"
#include "../formats.h"
#include "gecko.h"

#define RECENT_STACK_BITS 16

struct recent_stack {
	const struct perfx_stack *stack;
	uint32_t item;
};

struct firefox {
	struct gecko_profile profile;
	struct perfx_hash *threads;	    /* a struct thread_key, to its struct gecko_thread */
	struct recent_stack *recent_stacks; /* a direct-mapped cache of the items */
	struct perfx_hash *details;	    /* keeps the markers' strings */
	struct perfx_buf text;
};

struct thread_key {
	uint32_t input, number;
};

static struct gecko_thread *get_thread(struct firefox *firefox, uint32_t input, uint32_t number,
				       uint64_t time_ns)
{
	struct thread_key key = { input, number };
	uint64_t *first_ns = &firefox->profile.first_times_ns[input];

	if (time_ns < *first_ns)
		*first_ns = time_ns;
	return perfx_hash__intern(firefox->threads, &key, sizeof(key), NULL);
}

/* Returns the index of an item that has @stack. */
static uint32_t add_item(struct firefox *firefox, const struct perfx_stack *stack)
{
	struct gecko_profile *profile = &firefox->profile;
	struct recent_stack *recent =
		&firefox->recent_stacks[(uintptr_t)stack * 0x9e3779b97f4a7c15ULL >>
					(64 - RECENT_STACK_BITS)];

	if (!stack || recent->stack != stack) {
		*recent = (struct recent_stack){ stack, profile->items.nr };
		*perfx_array__add(&profile->items) =
			(struct perfx_path_item){ stack, PERFX_NO_INDEX };
	}
	return recent->item;
}

static int add_sample(void *context, const struct perfx_sample *sample, uint32_t number)
{
	struct firefox *firefox = context;
	struct gecko_thread *thread = get_thread(firefox, sample->input, number, sample->time_ns);

	if (!perfx_event__has(sample->event, PERFX_VALUE_TIME))
		return perfx_session__error(
			firefox->profile.session,
			"'firefox' needs the times of samples, and '%s' has none",
			perfx_event__name(sample->event));
	*perfx_array__add(&thread->samples) =
		(struct gecko_sample){ sample->event, sample->time_ns, sample->period,
				       add_item(firefox, sample->stack) };
	return 0;
}

/* Names @marker, changes its category if it is no wait, and adds any detail to @firefox->text. */
static void describe_span(struct firefox *firefox, const struct perfx_span *span,
			  struct gecko_marker *marker)
{
	const char *waker;

	switch (span->kind) {
	case PERFX_SPAN_REQUEST:
		marker->name = request__operation(&span->request);
		marker->category = CATEGORY_DISK;
		perfx_buf__printf(&firefox->text, "%" PRIu64 " bytes on device %u,%u",
				  span->request.bytes, span->request.major, span->request.minor);
		break;
	case PERFX_SPAN_IRQ:
	case PERFX_SPAN_SOFTIRQ:
		marker->name = span->irq.name ?: "interrupt";
		marker->category = CATEGORY_INTERRUPT;
		perfx_buf__printf(&firefox->text, "on CPU %d", span->cpu);
		break;
	case PERFX_SPAN_LOCK:
		marker->name = lock__get_type_name(span->lock.flags);
		marker->category = CATEGORY_LOCK;
		break;
	default:
		marker->name = span->kind == PERFX_SPAN_BLOCKED ? "blocked" : "runnable";
		waker = perfx_session__thread(firefox->profile.session, span->wait.waker).comm;
		if (waker || span->wait.by_interrupt)
			perfx_buf__printf(&firefox->text, "woken by %s", waker ?: "an interrupt");
	}
}

static bool is_marker(const struct perfx_span *span)
{
	switch (span->kind) {
	case PERFX_SPAN_RUNNABLE:
	case PERFX_SPAN_BLOCKED:
		return span__duration(span);
	case PERFX_SPAN_REQUEST:
	case PERFX_SPAN_IRQ:
	case PERFX_SPAN_SOFTIRQ:
	case PERFX_SPAN_LOCK:
		return !span__is_unpaired(span);
	default:
		return false;
	}
}

static int add_span(void *context, const struct perfx_span *span)
{
	struct gecko_marker marker = { .start_ns = span->start_ns,
				       .end_ns = span->end_ns,
				       .category = CATEGORY_SCHEDULER };
	struct firefox *firefox = context;
	struct perfx_buf *text = &firefox->text;
	struct gecko_thread *thread;

	if (!is_marker(span))
		return 0;
	text->size = 0;
	describe_span(firefox, span, &marker);
	if (text->size)
		marker.detail = perfx_hash__key(
			firefox->details,
			perfx_hash__intern(firefox->details, text->data, text->size, NULL));
	marker.item = span->stack ? add_item(firefox, span->stack) : PERFX_NO_INDEX;
	thread = get_thread(firefox, span->input, span->thread, span->start_ns);
	*perfx_array__add(&thread->markers) = marker;
	return 0;
}

/* A process takes the name of its main thread, or else of its first. */
static const char **find_process_comm(struct perfx_hash *processes,
				      const struct gecko_thread *thread)
{
	uint32_t key[] = { thread->input, thread->task.pid };

	return perfx_hash__intern(processes, key, sizeof(key), NULL);
}

static void list_threads(struct firefox *firefox)
{
	struct perfx_hash *processes = perfx_hash__new(sizeof(const char *));
	struct gecko_profile *profile = &firefox->profile;

	for (uint32_t i = 0; i < perfx_hash__nr(firefox->threads); i++) {
		struct gecko_thread *thread = perfx_hash__at(firefox->threads, i);
		const struct thread_key *key = perfx_hash__key(firefox->threads, thread);
		struct perfx_thread *task = &thread->task;
		const char **process_comm;

		thread->input = key->input;
		*task = perfx_session__thread(profile->session, key->number);
		task->comm = task->comm ?: key->number ? "[unknown]" : "swapper";
		task->pid = task->pid < 0 ? task->tid : task->pid;
		process_comm = find_process_comm(processes, thread);
		if (!*process_comm || task->pid == task->tid)
			*process_comm = task->comm;
		*perfx_array__add(&profile->threads) = thread;
	}
	for (size_t i = 0; i < profile->threads.nr; i++)
		profile->threads.at[i]->process_comm =
			*find_process_comm(processes, profile->threads.at[i]);
	perfx_hash__delete(processes);
}

static int write_profile(struct gecko_profile *profile)
{
	AUTO_FREE struct total *totals = totals__new(profile->session);

	for (size_t i = 0; i < profile->threads.nr; i++) {
		const struct gecko_thread *thread = profile->threads.at[i];

		for (size_t at = 0; at < thread->samples.nr; at++) {
			struct total *total =
				&totals[perfx_event__index(thread->samples.at[at].event)];

			total->samples++;
			total->period += thread->samples.at[at].period;
		}
	}
	profile->totals = totals__join_cores(totals);
	profile->sampled = totals__find_main(totals);
	return gecko_profile__write(profile);
}

static void release(struct firefox *firefox)
{
	for (uint32_t i = 0; i < perfx_hash__nr(firefox->threads); i++) {
		struct gecko_thread *thread = perfx_hash__at(firefox->threads, i);

		free(thread->samples.at);
		free(thread->markers.at);
	}
	perfx_hash__delete(firefox->threads);
	perfx_hash__delete(firefox->details);
	free(firefox->profile.items.at);
	free(firefox->profile.threads.at);
	free(firefox->profile.first_times_ns);
	free(firefox->recent_stacks);
	free(firefox->text.data);
}

static int run(struct perfx_session *session, void *state)
{
	static const struct perfx_tracer tracer = {
		.size = sizeof(tracer),
		.subjects = PERFX_TRACE_THREADS | PERFX_TRACE_REQUESTS | PERFX_TRACE_INTERRUPTS |
			    PERFX_TRACE_LOCKS,
		.flags = PERFX_TRACE_OPTIONAL | PERFX_TRACE_NO_TOTALS | PERFX_TRACE_STACKS,
		.span = add_span,
		.sample = add_sample,
	};
	size_t nr_inputs = perfx_session__nr_inputs(session);
	struct firefox *firefox = state;
	struct gecko_profile *profile = &firefox->profile;
	int err;

	profile->session = session;
	profile->first_times_ns = perfx__zalloc(nr_inputs, sizeof(uint64_t));
	memset(profile->first_times_ns, 0xff, nr_inputs * sizeof(uint64_t));
	firefox->threads = perfx_hash__new(sizeof(struct gecko_thread));
	firefox->recent_stacks = perfx__zalloc(1 << RECENT_STACK_BITS, sizeof(struct recent_stack));
	firefox->details = perfx_hash__new(0);
	err = perfx_session__trace(session, &tracer, firefox);
	if (!err) {
		list_threads(firefox);
		err = write_profile(profile);
	}
	release(firefox);
	return err;
}

const struct perfx_plugin firefox_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.name = "firefox",
	.summary = "a Gecko profile, for the Firefox Profiler and Perfetto",
	.extensions = ".gecko.json .firefox.json",
	.state_size = sizeof(struct firefox),
	.run = run,
};
