// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/text.h"
#include "util/timeline/trace-state.h"

/* In a binary record's common_flags: hard interrupt, softirq and NMI. */
#define FLAGS_IN_INTERRUPT (0x08 | 0x10 | 0x40)

#define TEXT_CACHE_BITS 9

/* What is done with the samples of one event. */
struct reader {
	const struct handler *handler; /* or NULL */
	struct field_set fields;
	struct field_location context; /* common_flags */
	u32 fixed_size; /* of a record that read_fixed_fields() can read; UINT32_MAX for none */
	u8 flags;
	bool is_ready;
};

/* A text by its raw bytes, which are a thread's name or the number of its state. */
struct cached_text {
	u64 words[2];
	u64 field_id; /* of the event and the field; 0 if the slot is free */
	const char *text;
};

struct trace_decoder {
	struct tracer *tracer;
	const struct session *session;
	VEC(struct reader) readers; /* by evsel->index */
	struct cached_text cache[1 << TEXT_CACHE_BITS];
	struct hash texts;	      /* to the tracer's copies, which it takes a lock to reach */
	struct hash interrupt_stacks; /* whether each is in one */
	struct buf scratch;
};

struct trace_decoder *trace_decoder__new(struct tracer *tracer, const struct session *session)
{
	struct trace_decoder *decoder = mem__zalloc(1, sizeof(*decoder));

	decoder->tracer = tracer;
	decoder->session = session;
	decoder->texts = HASH_OF(const char *);
	decoder->interrupt_stacks = HASH_OF(bool);
	return decoder;
}

void trace_decoder__delete(struct trace_decoder *decoder)
{
	vec__exit(&decoder->readers);
	hash__exit(&decoder->texts);
	hash__exit(&decoder->interrupt_stacks);
	buf__exit(&decoder->scratch);
	free(decoder);
}

static const char *intern(struct trace_decoder *decoder, const char *text, size_t size)
{
	const char **shared = hash__intern(&decoder->texts, text, size, NULL);

	if (!*shared) {
		pthread_mutex_lock(&decoder->tracer->names_lock);
		*shared = hash__intern_text(&decoder->tracer->names, text, size);
		pthread_mutex_unlock(&decoder->tracer->names_lock);
	}
	return *shared;
}

static const char *read_text(struct trace_decoder *decoder, const struct field_value *value)
{
	if (value->type == FIELD_ABSENT)
		return NULL;
	if (value->type == FIELD_TEXT)
		return intern(decoder, value->text, value->size);
	decoder->scratch.size = 0;
	field_value__format(value, &decoder->scratch);
	return intern(decoder, buf__text(&decoder->scratch), decoder->scratch.size);
}

static bool handles_event(const struct handler *handler, const struct evsel *evsel)
{
	return handler->is_full_name ? !strcmp(evsel->name, handler->tracepoint) :
				       evsel__is_tracepoint(evsel, handler->tracepoint);
}

static const struct handler *find_handler(const struct tracer *tracer, const struct evsel *evsel)
{
	vec__for_each(analysis, &tracer->analyses)
		for (const struct handler *handler = analysis->handlers; handler->tracepoint;
		     handler++)
			if (handles_event(handler, evsel))
				return handler;
	return NULL;
}

/* Whether the event samples the running code evenly, or --event says to take it so. */
static bool is_tick(const struct session *session, const struct evsel *evsel)
{
	if (session__opts(session)->filter.events.nr)
		return filter__keeps_event(session__filter(session), evsel);
	return evsel__is_clock(evsel) ||
	       (strstr(evsel->name, "cycles") && !evsel->format && !strstr(evsel->name, "stalled"));
}

/*
 * Returns 0 if @evsel is the only event of its tracepoint, and else its number among them, from 1.
 */
static u8 get_copy_number(const struct input *input, const struct evsel *evsel)
{
	u32 number = 0, nr_copies = 0;

	/* Text cannot tell two events of one name apart, and its list of events still grows. */
	if (evsel->raw_is_text)
		return 0;
	vec__for_each(other, &input->evlist.events) {
		nr_copies += (*other)->attr.type == evsel->attr.type &&
			     (*other)->attr.config == evsel->attr.config;
		if (*other == evsel)
			number = nr_copies;
	}
	return nr_copies > 1 ? min(number, TRACE_EVENT_MAX_COPY) : 0;
}

static u32 get_fixed_size(const struct reader *reader)
{
	u64 size = 0;

	for (u32 i = 0; i < reader->fields.nr; i++) {
		const struct field_location *location = &reader->fields.locations[i];
		bool is_name = location->size == TASK_COMM_LEN && (reader->handler->texts & BIT(i));

		if (!location->type || (location->type >= FIELD_TEXT && !is_name))
			return UINT32_MAX;
		size = max(size, (u64)location->offset + location->size);
	}
	return min(size, UINT32_MAX);
}

static void prepare_reader(struct trace_decoder *decoder, struct reader *reader,
			   const struct evsel *evsel)
{
	reader->is_ready = true;
	reader->handler = find_handler(decoder->tracer, evsel);
	if (reader->handler) {
		field_set__init(&reader->fields, evsel, reader->handler->fields);
		reader->context = evsel__locate_field(evsel, "common_flags");
		reader->fixed_size = get_fixed_size(reader);
		reader->flags |= get_copy_number(&decoder->tracer->machine->input, evsel)
				 << TRACE_EVENT_COPY_SHIFT;
	}
	if (decoder->tracer->splits_at_ticks && is_tick(decoder->session, evsel))
		reader->flags |= TRACE_EVENT_IS_TICK;
	if (evsel__is_named(evsel, "context-switches") || evsel__is_named(evsel, "cs"))
		reader->flags |= TRACE_EVENT_IS_CONTEXT_SWITCH;
}

static bool enters_interrupt(const char *function)
{
	static const char *const prefixes[] = {
		"asm_sysvec_",	   "asm_common_interrupt", "__do_softirq",
		"handle_softirqs", "handle_irq_event",	   "hrtimer_interrupt",
		"do_IRQ",	   "smp_apic_timer",	   "gic_handle_irq",
		"do_io_irq",	   "do_ext_irq",	   "irq_work_run",
	};

	for (size_t i = 0; function && i < ARRAY_SIZE(prefixes); i++)
		if (text__starts_with(function, prefixes[i]))
			return true;
	return false;
}

/* Text lacks the flags, so there the names in the stack must tell. */
static bool is_in_interrupt(struct trace_decoder *decoder, const struct reader *reader,
			    const struct sample *sample)
{
	const struct named_stack *stack = sample->named_stack;
	bool is_new, *answer;

	if (!sample->evsel->raw_is_text)
		return field_location__read_number(&reader->context, sample) & FLAGS_IN_INTERRUPT;
	if (!sample->tid || !stack)
		return !sample->tid;
	answer = hash__intern(&decoder->interrupt_stacks, &stack, sizeof(void *), &is_new);
	for (u32 i = 0; is_new && !*answer && i < stack->nr; i++)
		*answer = enters_interrupt(stack->frames[i]->symbol);
	return *answer;
}

static void read_any_fields(struct trace_decoder *decoder, const struct reader *reader,
			    const struct sample *sample, struct trace_event *event)
{
	struct field_value values[FIELD_SET_SIZE];

	field_set__read(&reader->fields, sample, values);
	for (u32 i = 0; i < reader->fields.nr; i++) {
		bool is_text = reader->handler->texts & BIT(i);
		bool is_present = is_text ? values[i].type : field_value__is_number(&values[i]);

		if (is_text)
			event->values[i].text = read_text(decoder, &values[i]);
		else
			event->values[i].number = values[i].number;
		if (unlikely(!is_present) && i < reader->handler->nr_needed)
			event->kind = TRACE_EVENT_UNREADABLE;
	}
}

/* The same for the scheduler's frequent events, whose fields are only numbers and names. */
static void read_fixed_fields(struct trace_decoder *decoder, const struct reader *reader,
			      const struct sample *sample, struct trace_event *event)
{
	for (u32 i = 0; i < reader->fields.nr; i++) {
		const struct field_location *location = &reader->fields.locations[i];
		u64 field_id = (sample->evsel->index + 1ULL) * FIELD_SET_SIZE + i;
		u64 words[2] = { field_location__read_number(location, sample) };
		struct cached_text *slot;

		event->values[i].number = words[0];
		if (!(reader->handler->texts & BIT(i)))
			continue;
		if (location->size == sizeof(words))
			memcpy(words, sample->raw + location->offset, sizeof(words));
		slot = &decoder->cache[hash__slot_of(hash__mix(words[0], field_id) + words[1],
						     TEXT_CACHE_BITS)];
		if (unlikely(slot->field_id != field_id ||
			     memcmp(slot->words, words, sizeof(words)))) {
			read_any_fields(decoder, reader, sample, event);
			*slot = (struct cached_text){ { words[0], words[1] },
						      field_id,
						      event->values[i].text };
			return;
		}
		event->values[i].text = slot->text;
	}
}

static void read_fields(struct trace_decoder *decoder, const struct reader *reader,
			const struct sample *sample, struct trace_event *event)
{
	event->nr_values = reader->fields.nr;
	if (sample->raw_size >= reader->fixed_size)
		read_fixed_fields(decoder, reader, sample, event);
	else
		read_any_fields(decoder, reader, sample, event);
	if (unlikely(!evsel__has(sample->evsel, PERF_SAMPLE_TIME)))
		event->kind = TRACE_EVENT_MISSING_TIME;
	if (unlikely(sample->period > 1))
		event->flags |= TRACE_EVENT_SKIPS;
	if (reader->handler->needs_context && is_in_interrupt(decoder, reader, sample))
		event->flags |= TRACE_EVENT_IN_INTERRUPT;
}

/* Reserves space for a trace event with the largest number of values. */
static struct trace_event *begin_trace_event(struct buf *out)
{
	static_assert(sizeof(struct sample) >= FIELD_SET_SIZE * sizeof(u64), "the largest");

	return (struct trace_event *)buf__reserve(out, sizeof(struct trace_event) +
							       sizeof(struct sample));
}

static void end_trace_event(const struct trace_event *event, struct buf *out)
{
	out->size = (const char *)trace_event__next(event) - out->data;
}

void trace_decoder__add_sample(struct trace_decoder *decoder, const struct sample *sample,
			       struct buf *out)
{
	struct trace_event *event = begin_trace_event(out);
	struct reader *reader;

	vec__extend(&decoder->readers, (size_t)sample->evsel->index + 1);
	reader = &decoder->readers.at[sample->evsel->index];
	if (unlikely(!reader->is_ready))
		prepare_reader(decoder, reader, sample->evsel);
	*event = (struct trace_event){
		.time = sample->time,
		.thread = sample->thread,
		.handler = reader->handler,
		.stack = sample->stack,
		.cpu = sample->cpu,
		.flags = reader->flags,
	};
	if (reader->handler) {
		read_fields(decoder, reader, sample, event);
	} else if (decoder->tracer->sample && !sample->filtered) {
		event->flags |= TRACE_EVENT_HAS_SAMPLE;
		event->nr_values = sizeof(*sample) / sizeof(*event->values);
		memcpy(event->values, sample, sizeof(*sample));
	}
	end_trace_event(event, out);
}

void trace_decoder__add_record(struct trace_decoder *decoder, const struct record *record,
			       struct buf *out)
{
	struct trace_event *event = begin_trace_event(out);

	*event = (struct trace_event){
		.time = record->time,
		.thread = record->thread,
		.record = { record->type, record->misc },
		.cpu = record->cpu,
		.kind = TRACE_EVENT_RECORD,
	};
	if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		event->values[RECORD_PID].number = record->task.pid;
		event->values[RECORD_TID].number = record->task.tid;
		event->nr_values = RECORD_TID + 1;
	} else if (record->type == PERF_RECORD_COMM) {
		event->values[RECORD_PID].number = record->comm.pid;
		event->values[RECORD_TID].number = record->comm.tid;
		event->values[RECORD_COMM].text =
			intern(decoder, record->comm.name, strlen(record->comm.name));
		event->nr_values = RECORD_COMM + 1;
	}
	end_trace_event(event, out);
}
