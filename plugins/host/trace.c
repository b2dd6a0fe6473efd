// SPDX-License-Identifier: GPL-2.0-only
/*
 * util/timeline as plugins see it: tracepoint fields, spans, and the threads that they belong to.
 */
#include "plugins/host/host.h"
#include "util/base/text.h"
#include "util/symbol/data-symbol.h"
#include "util/tracepoint/field.h"

static_assert((int)PERFX_SPAN_CUSTOM == (int)SPAN_CUSTOM, "the same order");
static_assert((int)PERFX_SPAN_UNHANDLED == (int)SPAN_UNHANDLED, "the same bits");
static_assert((int)PERFX_TRACE_LOCKS == (int)TRACE_LOCKS, "the same bits");
static_assert((int)PERFX_SPAN_LOCK_RELEASE == (int)SPAN_LOCK_RELEASE, "the same order");
static_assert((int)PERFX_SPAN_FILTERED == (int)SPAN_FILTERED, "the same bits");
static_assert((int)PERFX_TRACE_LOCK_RELEASES == (int)TRACE_LOCK_RELEASES, "the same bits");

bool perfx_event__is_tracepoint(const struct perfx_event *event, const char *name)
{
	return evsel__is_tracepoint(get_evsel(event), name);
}

bool perfx_sample__number(const struct perfx_sample *sample, const char *field, uint64_t *number)
{
	struct field_value value = sample__field(get_sample(sample), field);

	*number = value.number;
	return field_value__is_number(&value);
}

bool perfx_sample__text(const struct perfx_sample *sample, const char *field, struct perfx_buf *out)
{
	struct field_value value = sample__field(get_sample(sample), field);

	field_value__format(&value, (struct buf *)out);
	return value.type != FIELD_ABSENT;
}

static struct perfx_session *get_host(struct tracer *tracer)
{
	return container_of(tracer, struct perfx_session, trace.tracer);
}

static u32 get_number(const struct thread_runtime *runtime)
{
	return runtime ? runtime->id + 1 : 0;
}

struct perfx_thread perfx_session__thread(const struct perfx_session *host, uint32_t number)
{
	const struct thread_runtime *runtime;

	if (!number || number > host->trace.tracer.runtimes.nr)
		return (struct perfx_thread){ .pid = -1, .tid = -1 };
	runtime = host->trace.tracer.runtimes.at[number - 1];
	return (struct perfx_thread){ runtime->comm, runtime->pid, runtime->tid };
}

static bool is_lock_type(const struct type *type)
{
	static const char *const names[] = {
		"struct spinlock",
		"struct raw_spinlock",
		"struct qspinlock",
		"struct qrwlock",
		"rwlock_t",
		"struct rwlock",
		"struct mutex",
		"struct rt_mutex",
		"struct rt_mutex_base",
		"struct rw_semaphore",
		"struct percpu_rw_semaphore",
		"struct semaphore",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(type__strip_typedefs(type)->name, names[i]))
			return true;
	return false;
}

bool perfx_session__name_lock(struct perfx_session *host, uint32_t input, uint64_t address,
			      struct perfx_buf *out, int32_t *cpu)
{
	struct machine *machine = session__machine(host->inv.session, input);
	struct data_symbol data;

	*cpu = -1;
	if (!maps__find_data_symbol(machine__thread(machine, -1, -1)->kernel_maps, address, &data))
		return false;
	data_symbol__format(&data, (struct member_access){ .is_target = is_lock_type },
			    (struct buf *)out);
	*cpu = data.cpu;
	return true;
}

static void show_details(struct perfx_span *shown, const struct span *span)
{
	const struct request *request = &span->request;
	const struct wakeup *wakeup = &span->wakeup;

	if (span__is_state(span)) {
		shown->wait = (struct perfx_wait){
			.state = span->kind == SPAN_BLOCKED ? span->state : 0,
			.by_interrupt = wakeup->by_interrupt,
			.waker = get_number(wakeup->waker),
			.wakeup_ns = wakeup->time,
			.waker_stack = (const struct perfx_stack *)wakeup->stack,
		};
	} else if (span->kind == SPAN_REQUEST) {
		shown->request = (struct perfx_request){
			.major = request->device >> DEVICE_MINOR_BITS,
			.minor = request->device & (BIT(DEVICE_MINOR_BITS) - 1),
			.sector = request->sector,
			.bytes = (u64)request->nr_sectors * 512 + request->passthrough_bytes,
			.queued_ns = request->queued_ns,
			.error = request->error,
			.was_queued = request->was_queued,
			.rwbs = request->rwbs,
		};
	} else if (span->kind == SPAN_LOCK || span->kind == SPAN_LOCK_RELEASE) {
		shown->lock = (struct perfx_lock){ span->lock.address, span->lock.flags,
						   span->lock.error };
	} else if (span->kind == SPAN_CUSTOM) {
		shown->custom = (struct perfx_custom_span){ span->custom.label, span->custom.key,
							    span->custom.type };
	} else if (span->kind != SPAN_MIGRATION) {
		shown->irq = (struct perfx_irq){ span->irq.name, span->irq.number };
	}
}

static int show_span(struct tracer *tracer, const struct span *span)
{
	struct host_trace *trace = &get_host(tracer)->trace;
	struct perfx_span shown = {
		.size = sizeof(shown),
		.kind = (enum perfx_span_kind)span->kind,
		.flags = span->flags,
		.start_ns = span->start,
		.end_ns = span->end,
		.thread = get_number(span->runtime),
		.input = tracer->machine->index,
		.cpu = span->cpu,
		.comm = span->comm,
		.stack = (const struct perfx_stack *)span->stack,
	};

	show_details(&shown, span);
	return trace->request.span(trace->context, &shown);
}

static int show_sample(struct tracer *tracer, const struct sample *sample,
		       const struct thread_runtime *runtime)
{
	struct host_trace *trace = &get_host(tracer)->trace;
	struct host_sample both = host__show_sample(sample);

	if (sample->time >= OFF_CPU_SUM_TIME && trace->request.flags & PERFX_TRACE_NO_TOTALS) {
		trace->nr_omitted_totals++;
		return 0;
	}
	return trace->request.sample(trace->context, &both.shown, get_number(runtime));
}

static int add_span_types(struct perfx_session *host, const struct perfx_span_type *const *types)
{
	for (; types && *types; types++) {
		struct perfx_span_type type = {};

		memcpy(&type, *types, min((*types)->size, sizeof(type)));
		if (!type.name || !type.start_tracepoint || !type.end_tracepoint)
			return diag__error(
				host->inv.diag, -EINVAL,
				"a span type of plugin '%s' lacks its size, name, start_tracepoint or end_tracepoint",
				host->plugin->name);
		vec__push(&host->trace.tracer.span_types,
			  (struct span_type){ type.name, type.start_tracepoint, type.end_tracepoint,
					      type.key_field, type.label_field });
	}
	return 0;
}

int perfx_session__trace(struct perfx_session *host, const struct perfx_tracer *request,
			 void *context)
{
	struct host_trace *trace = &host->trace;
	int err = host__start_streaming(host);

	for (size_t i = 0; !err && i < session__nr_machines(host->inv.session); i++) {
		const struct input *input = &session__machine(host->inv.session, i)->input;

		if (input__has(input, INPUT_HAS_SUMS))
			err = input__reject_for_no_times(
				input, arena__printf(&host->arena, "'%s'", host->plugin->name));
	}
	if (err)
		return err;
	memcpy(&trace->request, request, min(request->size, sizeof(*request)));
	trace->context = context;
	trace->tracer = (struct tracer){
		.subjects = request->subjects,
		.is_optional = request->flags & PERFX_TRACE_OPTIONAL,
		.needs_self = request->flags & PERFX_TRACE_SELF,
		.needs_stacks = request->flags & PERFX_TRACE_STACKS,
		.keeps_filtered = request->flags & PERFX_TRACE_FILTERED,
		.splits_at_ticks = request->flags & PERFX_TRACE_TICKS,
		.span = show_span,
		.sample = trace->request.sample ? show_sample : NULL,
	};
	err = add_span_types(host, trace->request.span_types);
	/* A span comes from several events, and lies in no one function. */
	err = err   ?:
		      invocation__reject(&host->inv, { !trace->request.sample, SAMPLE_OPTIONS,
						       "to spans of time" });
	err = err ?: tracer__run(&trace->tracer, host->inv.session);
	if (!err && trace->nr_omitted_totals) {
		diag__warn(host->inv.diag, "left out %" PRIu64 " off-CPU total%s with no time",
			   trace->nr_omitted_totals, text__plural(trace->nr_omitted_totals));
		diag__hint(host->inv.diag, "'perfx report' and the other formats include them");
	}
	return err;
}
