// SPDX-License-Identifier: GPL-2.0-only
/* Dispatches each trace event of a session to the analysis that handles it. */
#include "util/base/text.h"
#include "util/timeline/event-lists.h"
#include "util/timeline/trace-state.h"

static const struct trace_analysis builtin_analyses[] = {
	{
		.bit = TRACE_THREADS,
		.handlers = sched_handlers,
		.name = "context switches",
		.preset = "sched",
		.needs = { { "sched_switch", "sched_switch" } },
		.events = SCHED_STATE_EVENTS,
	},
	{
		.bit = TRACE_REQUESTS,
		.handlers = block_handlers,
		.name = "block requests",
		.preset = "io",
		.needs = { { "block_rq_issue", "block_rq_complete" } },
		.events = BLOCK_EVENTS,
	},
	{
		.bit = TRACE_INTERRUPTS,
		.handlers = irq_handlers,
		.name = "interrupts",
		.preset = "io",
		.needs = { { "irq_handler_entry", "irq_handler_exit" },
			   { "softirq_entry", "softirq_exit" } },
		.events = IRQ_EVENTS,
	},
	{
		.bit = TRACE_LOCKS,
		.handlers = lock_handlers,
		.name = "lock contention",
		.preset = "lock",
		.needs = { { "contention_begin", "contention_end" } },
		.events = LOCK_EVENTS,
	},
	{
		.bit = TRACE_LOCK_RELEASES,
		.handlers = lock_release_handlers,
		.name = "the event lock:contended_release, which needs Linux 7.3",
		.preset = "lock",
		.needs = { { "contended_release", "contended_release" } },
		.events = LOCK_EVENTS "," LOCK_RELEASE_EVENT,
	},
};

struct run {
	struct tool tool;
	struct session *session;
	struct tracer *tracer;
	VEC(struct trace_decoder *) decoders;	   /* by worker */
	struct trace_state trace_state __unshared; /* apart from what workers read */
	u64 nr_unreadable, nr_missing_time, nr_skipping;
};

struct cpu *trace_state__add_cpu(struct trace_state *trace_state, s32 number)
{
	if (number < 0 || number >= TRACE_MAX_CPUS)
		return NULL;
	vec__extend(&trace_state->cpus, (size_t)number + 1);
	return trace_state->cpus.at[number] = mem__zalloc(1, sizeof(struct cpu));
}

const struct thread_runtime *trace_state__get_event_owner(struct trace_state *trace_state,
							  const struct trace_event *event)
{
	/* An exiting thread loses its id early, and one outside perf's namespace has none. */
	bool has_missing_id = trace_event__tid(event) == -1 ||
			      (!trace_event__tid(event) && trace_state->has_pid_namespace);
	struct cpu *cpu = has_missing_id ? trace_state__cpu(trace_state, event->cpu) : NULL;

	return cpu ? cpu->current : trace_state__owner(trace_state, event->thread);
}

struct span trace_state__start_span(struct trace_state *trace_state, enum span_kind kind,
				    const struct trace_event *event)
{
	return (struct span){
		.kind = kind,
		.start = trace_state->now,
		.runtime = trace_state__get_event_owner(trace_state, event),
		.thread = event->thread,
		.stack = event->stack,
		.cpu = event->cpu,
	};
}

static void decode_sample(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	struct run *run = container_of(tool, struct run, tool);

	trace_decoder__add_sample(run->decoders.at[worker->index], sample, worker->out);
}

static void decode_record(struct tool *tool, struct worker *worker, const struct record *record)
{
	struct run *run = container_of(tool, struct run, tool);

	trace_decoder__add_record(run->decoders.at[worker->index], record, worker->out);
}

/* The loss lies between the last event of the CPU's buffer and the present. */
static void process_loss(struct trace_state *trace_state, struct cpu *cpu)
{
	trace_state__add_gap(trace_state,
			     cpu ? cpu->last_event :
				   trace_state__get_unknown_cpu_loss_start(trace_state));
	if (cpu) {
		trace_state__lose_cpu(trace_state, cpu);
		trace_state__abandon_interrupts(trace_state, cpu, 0);
	}
}

static void pass_on_sample(struct trace_state *trace_state, const struct trace_event *event)
{
	struct tracer *tracer = trace_state->tracer;
	struct sample sample;

	memcpy(&sample, event->values, sizeof(sample));
	trace_state->err = trace_state->err ?:
				   tracer->sample(tracer, &sample,
						  trace_state__get_event_owner(trace_state, event));
}

/* The copies of a tracepoint report a firing one after another, unless their filters differ. */
static bool repeats_firing(struct cpu *cpu, const struct trace_event *event)
{
	u8 copy = BIT(event->flags >> TRACE_EVENT_COPY_SHIFT);
	u64 firing = hash__digest(event->values, event->nr_values * sizeof(*event->values)).low +
		     (uintptr_t)event->handler;
	bool is_repeat = firing == cpu->last_firing && !(cpu->copies_seen & copy);

	cpu->last_firing = firing;
	cpu->copies_seen = copy | (is_repeat ? cpu->copies_seen : 0);
	return is_repeat;
}

static void process_event(struct run *run, const struct trace_event *event)
{
	bool follows_threads = run->tracer->subjects & TRACE_THREADS;
	struct trace_state *trace_state = &run->trace_state;
	struct cpu *cpu = trace_state__cpu(trace_state, event->cpu);

	/* The clock never goes back, so that no span has a negative length. */
	trace_state->now = max(trace_state->now, event->time);
	trace_state->start = trace_state->start ?: trace_state->now;
	switch (event->kind) {
	case TRACE_EVENT_SAMPLE:
		if (unlikely(event->flags >> TRACE_EVENT_COPY_SHIFT) && cpu &&
		    repeats_firing(cpu, event))
			break;
		run->nr_skipping += !!(event->flags & TRACE_EVENT_SKIPS);
		if (follows_threads)
			trace_state__process_sample(trace_state, event);
		if (event->handler)
			event->handler->handle(trace_state, event);
		else if (event->flags & TRACE_EVENT_HAS_SAMPLE)
			pass_on_sample(trace_state, event);
		break;
	case TRACE_EVENT_UNREADABLE:
		run->nr_unreadable++;
		process_loss(trace_state, cpu);
		break;
	case TRACE_EVENT_MISSING_TIME:
		run->nr_missing_time++;
		break;
	case TRACE_EVENT_RECORD:
		if (event->record.type == PERF_RECORD_LOST)
			process_loss(trace_state, cpu);
		else if (follows_threads)
			sched__process_record(trace_state, event);
		break;
	}
	if (cpu && event->time)
		cpu->last_event = trace_state->now;
}

static int process_events(struct tool *tool, struct worker *worker, const struct buf *events)
{
	struct run *run = container_of(tool, struct run, tool);

	run->tracer->worker = worker;

	for (const struct trace_event *event = (const struct trace_event *)events->data;
	     (const char *)event < events->data + events->size; event = trace_event__next(event))
		process_event(run, event);
	return run->trace_state.err;
}

/* Without an id index or the option, as in text, only the events themselves can show it. */
static bool is_known_as_system_wide(const struct input *input)
{
	const struct env *env = &input->env;
	bool is_cpu_wide =
		env__has_option(env, 'a', "--all-cpus") && !env__has_option(env, 'p', "--pid") &&
		!env__has_option(env, 't', "--tid") && !env__has_option(env, 'u', "--uid");

	vec__for_each(evsel, &input->evlist.events)
		is_cpu_wide |= (*evsel)->is_cpu_wide && (*evsel)->attr.type == PERF_TYPE_TRACEPOINT;
	return is_cpu_wide && !env__has_option(env, 'G', "--cgroup");
}

static int start_input(struct tool *tool, struct machine *machine)
{
	struct run *run = container_of(tool, struct run, tool);
	struct tracer *tracer = run->tracer;

	tracer->machine = machine;
	tracer->unknown_thread = machine__thread(machine, -1, -1);
	run->trace_state = (struct trace_state){
		.tracer = tracer,
		.machine = machine,
		.filter = session__filter(run->session),
		.is_filtered = !filter__is_empty(session__filter(run->session)),
		.by_kernel_tid.slots = HASH_OF(struct thread_runtime *),
		.by_sample_tid.slots = HASH_OF(struct thread_runtime *),
		.first_runtime = tracer->runtimes.nr,
		.is_system_wide = is_known_as_system_wide(&machine->input),
		.has_task_records = input__has(&machine->input, INPUT_HAS_RECORDS),
	};
	for (unsigned int i = 0; i < session__nr_workers(run->session); i++)
		vec__push(&run->decoders, trace_decoder__new(tracer, run->session));
	return 0;
}

static void release_input(struct run *run)
{
	struct trace_state *trace_state = &run->trace_state;

	vec__for_each(decoder, &run->decoders)
		trace_decoder__delete(*decoder);
	vec__exit(&run->decoders);
	vec__for_each(cpu, &trace_state->cpus)
		free(*cpu);
	vec__exit(&trace_state->cpus);
	hash__exit(&trace_state->by_kernel_tid.slots);
	hash__exit(&trace_state->by_sample_tid.slots);
	pending__exit(&trace_state->inserted);
	pending__exit(&trace_state->issued);
	pending__exit(&trace_state->locks);
	pending__exit(&trace_state->custom_spans);
	pending__exit(&trace_state->keyed_calls);
	trace_state__release_calls(trace_state);
	vec__exit(&trace_state->queue.spans);
	vec__exit(&trace_state->queue.gaps);
	*trace_state = (struct trace_state){};
	run->nr_unreadable = run->nr_missing_time = run->nr_skipping = 0;
}

static void add_unfinished_span(void *trace_state, const struct span *span)
{
	trace_state__add_unpaired(trace_state, span, SPAN_NO_END);
}

/* A loss at the very end has no LOST record, and a truncated file lacks some CPUs' last events. */
static void finish_trace_state(struct trace_state *trace_state)
{
	const struct machine *machine = trace_state->machine;

	if (machine->losses.all.samples > machine->losses.all.records ||
	    machine->input.diag->is_corrupt) {
		if (!trace_state->cpus.nr)
			process_loss(trace_state, NULL);
		vec__for_each(cpu, &trace_state->cpus)
			if (*cpu)
				process_loss(trace_state, *cpu);
	}
	trace_state__end_states(trace_state);
	vec__for_each(cpu, &trace_state->cpus)
		if (*cpu)
			trace_state__abandon_interrupts(trace_state, *cpu, 0);
	pending__for_each(&trace_state->issued, add_unfinished_span, trace_state);
	pending__for_each(&trace_state->locks, add_unfinished_span, trace_state);
	pending__for_each(&trace_state->custom_spans, add_unfinished_span, trace_state);
	trace_state__abandon_all_calls(trace_state);
	pending__for_each(&trace_state->keyed_calls, add_unfinished_span, trace_state);
	trace_state__flush_spans(trace_state);
}

static int check_input(const struct run *run)
{
	const char *name = run->trace_state.machine->input.name;
	struct diag *diag = session__diag(run->session);

	if (run->nr_missing_time)
		return diag__error(diag, -ENODATA, "the tracepoints in '%s' have no times", name);
	if (run->nr_unreadable)
		diag__corruption(
			diag, "cannot read the fields of %" PRIu64 " tracepoint sample%s in '%s'",
			run->nr_unreadable, text__plural(run->nr_unreadable), name);
	if (run->nr_skipping) {
		diag__warn(diag,
			   "'%s' has %" PRIu64
			   " tracepoint sample%s with a period above 1: -F or -c skipped events",
			   name, run->nr_skipping, text__plural(run->nr_skipping));
		diag__hint(diag,
			   "give a rate only to the profiling event, as in -e cpu-clock/freq=999/");
	}
	return trace_state__check_events(&run->trace_state);
}

static int finish_input(struct tool *tool, struct machine *machine)
{
	struct run *run = container_of(tool, struct run, tool);
	int err;

	run->tracer->worker = session__worker(run->session, 0);
	finish_trace_state(&run->trace_state);
	machine->nr_kept += run->trace_state.queue.stats.nr_spans;
	err = run->trace_state.err ?: check_input(run);
	release_input(run);
	return err;
}

/* A sample has one handler, so a second handler for its tracepoint would never be called. */
static int check_unique_tracepoints(const struct tracer *tracer, struct diag *diag)
{
	struct hash seen __cleanup(hash__exit) = HASH_OF(bool);
	bool is_new;

	vec__for_each(analysis, &tracer->analyses) {
		for (const struct handler *handler = analysis->handlers; handler->tracepoint;
		     handler++) {
			hash__intern(&seen, handler->tracepoint, strlen(handler->tracepoint),
				     &is_new);
			if (!is_new)
				return diag__error(
					diag, -EINVAL,
					"span type '%s' uses tracepoint '%s', which is already in use",
					analysis->name, handler->tracepoint);
		}
	}
	return 0;
}

static int select_analyses(struct tracer *tracer, struct diag *diag)
{
	for (size_t i = 0; i < ARRAY_SIZE(builtin_analyses); i++)
		if (tracer->subjects & builtin_analyses[i].bit)
			vec__push(&tracer->analyses, builtin_analyses[i]);
	for (size_t i = 0; i < tracer->span_types.nr; i++)
		vec__push(&tracer->analyses, tracer__create_custom_analysis(tracer, i));
	for (size_t i = 0; i < tracer->call_types.nr; i++)
		vec__push(&tracer->analyses, tracer__create_call_analysis(tracer, i));
	return check_unique_tracepoints(tracer, diag);
}

int tracer__run(struct tracer *tracer, struct session *session)
{
	unsigned int stacks = tracer->needs_stacks ? TOOL_STACKS :
			      tracer->needs_self   ? TOOL_SELF :
						     0;
	struct run run = {
		.tool = {
			.flags = TOOL_ALL_SAMPLES | (stacks ? stacks | TOOL_SYMBOLS : 0),
			.start_input = start_input,
			.finish_input = finish_input,
			.sample = decode_sample,
			.record = decode_record,
			.ordered_output = process_events,
		},
		.session = session,
		.tracer = tracer,
	};
	int err = select_analyses(tracer, session__diag(session));

	if (err)
		return err;
	pthread_mutex_init(&tracer->names_lock, NULL);
	err = session__run(session, &run.tool);
	pthread_mutex_destroy(&tracer->names_lock);
	release_input(&run);
	return err;
}

void tracer__exit(struct tracer *tracer)
{
	vec__exit(&tracer->runtimes);
	vec__exit(&tracer->span_types);
	vec__exit(&tracer->call_types);
	vec__exit(&tracer->analyses);
	hash__exit(&tracer->names);
	arena__exit(&tracer->arena);
}
