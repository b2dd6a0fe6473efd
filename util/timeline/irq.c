// SPDX-License-Identifier: GPL-2.0-only
/* Interrupt handlers and softirqs. They nest on one CPU, and end over the thread they began on. */
#include "util/timeline/trace-state.h"

enum {
	NUMBER,
	NAME,
	RESULT = NAME, /* of an exit */
};

void trace_state__abandon_interrupts(struct trace_state *trace_state, struct cpu *cpu, u32 depth)
{
	while (cpu->nr_interrupts > depth)
		trace_state__add_unpaired(trace_state, &cpu->interrupts[--cpu->nr_interrupts],
					  SPAN_NO_END);
}

static void enter(struct trace_state *trace_state, const struct trace_event *event,
		  enum span_kind kind, s32 number, const char *name)
{
	struct span span = trace_state__start_span(trace_state, kind, event);
	struct cpu *cpu = trace_state__cpu(trace_state, event->cpu);
	u32 depth = 0;

	span.irq.number = number;
	span.irq.name = name;
	if (!cpu) {
		trace_state__add_unpaired(trace_state, &span, SPAN_NO_END);
		return;
	}
	/* Nothing is under a softirq, and no handler is under itself. */
	while (kind == SPAN_IRQ && depth < min(cpu->nr_interrupts, TRACE_MAX_INTERRUPTS - 1) &&
	       (cpu->interrupts[depth].kind != kind || cpu->interrupts[depth].irq.number != number))
		depth++;
	trace_state__abandon_interrupts(trace_state, cpu, depth);
	cpu->interrupts[cpu->nr_interrupts++] = span;
}

static void leave(struct trace_state *trace_state, const struct trace_event *event,
		  enum span_kind kind, unsigned int flags)
{
	struct span orphan = trace_state__start_span(trace_state, kind, event);
	s32 number = (s32)event->values[NUMBER].number;
	struct cpu *cpu = trace_state__cpu(trace_state, event->cpu);

	for (u32 depth = cpu ? cpu->nr_interrupts : 0; depth--;) {
		struct span *span = &cpu->interrupts[depth];

		if (span->kind == kind && span->irq.number == number &&
		    span->runtime == orphan.runtime && !(event->flags & TRACE_EVENT_SKIPS)) {
			trace_state__abandon_interrupts(trace_state, cpu, depth + 1);
			cpu->nr_interrupts--;
			span->end = trace_state->now;
			span->flags |= flags;
			trace_state__add_span(trace_state, span);
			return;
		}
	}
	orphan.irq.number = number;
	orphan.irq.name = "";
	trace_state__add_unpaired(trace_state, &orphan, SPAN_NO_START);
}

static void handle_irq_entry(struct trace_state *trace_state, const struct trace_event *event)
{
	enter(trace_state, event, SPAN_IRQ, (s32)event->values[NUMBER].number,
	      event->values[NAME].text);
}

static void handle_irq_exit(struct trace_state *trace_state, const struct trace_event *event)
{
	/* Text has a word, and a binary record has the number, in which IRQ_NONE is 0. */
	const char *result = event->values[RESULT].text ?: "";
	bool is_unhandled = !strcmp(result, "unhandled") || !strcmp(result, "0");

	leave(trace_state, event, SPAN_IRQ, is_unhandled ? SPAN_UNHANDLED : 0);
}

static void handle_softirq_entry(struct trace_state *trace_state, const struct trace_event *event)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };
	u32 number = event->values[NUMBER].number;

	enter(trace_state, event, SPAN_SOFTIRQ, (s32)number,
	      number < ARRAY_SIZE(names) ? names[number] : "");
}

static void handle_softirq_exit(struct trace_state *trace_state, const struct trace_event *event)
{
	leave(trace_state, event, SPAN_SOFTIRQ, 0);
}

const struct handler irq_handlers[] = {
	{ "irq_handler_entry", handle_irq_entry, 2, BIT(NAME), { "irq", "name" } },
	{ "irq_handler_exit", handle_irq_exit, 1, BIT(RESULT), { "irq", "ret" } },
	{ "softirq_entry", handle_softirq_entry, 1, 0, { "vec" } },
	{ "softirq_exit", handle_softirq_exit, 1, 0, { "vec" } },
	{},
};
