// SPDX-License-Identifier: GPL-2.0-only
/* A plugin's visitor, as a tool of the session. */
#include "plugins/host/host.h"

struct visit {
	struct tool tool;
	struct perfx_visitor visitor;
	void *context;
	u32 input;
};

static struct visit *get_visit(struct tool *tool)
{
	return container_of(tool, struct visit, tool);
}

struct host_sample host__show_sample(const struct sample *sample)
{
	return (struct host_sample){
		.shown = {
			.size = sizeof(struct perfx_sample),
			.event = get_event(sample->evsel),
			.stack = (const struct perfx_stack *)sample->stack,
			.comm = sample->thread->comm,
			.time_ns = sample->time,
			.period = sample->period,
			.ip = sample->ip,
			.pid = sample->pid,
			.tid = sample->tid,
			.cpu = sample->cpu,
			.input = sample->thread->machine->index,
			.samples = sample__count(sample),
		},
		.sample = sample,
	};
}

static void visit_in_parallel(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	struct visit *visit = get_visit(tool);
	struct host_sample both = host__show_sample(sample);

	visit->visitor.parallel_sample(visit->context, &both.shown, worker->index,
				       (struct perfx_buf *)worker->out);
}

static int visit_sample(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	struct visit *visit = get_visit(tool);
	struct host_sample both = host__show_sample(sample);

	return visit->visitor.sample(visit->context, &both.shown);
}

static int visit_record(struct tool *tool, struct worker *worker, const struct record *record)
{
	struct visit *visit = get_visit(tool);
	struct perfx_record shown = {
		.size = sizeof(shown),
		.type = record->type,
		.misc = record->misc,
		.time_ns = record->time,
		.pid = record->pid,
		.tid = record->tid,
		.cpu = record->cpu,
		.input = visit->input,
		.comm = record->thread ? record->thread->comm : NULL,
		.other_pid = -1,
		.other_tid = -1,
	};

	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		shown.pid = record->task.pid;
		shown.tid = record->task.tid;
		shown.other_pid = record->task.ppid;
		shown.other_tid = record->task.ptid;
		break;
	case PERF_RECORD_COMM:
		shown.pid = record->comm.pid;
		shown.tid = record->comm.tid;
		shown.comm = record->comm.name;
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		shown.other_pid = record->context_switch.other_pid;
		shown.other_tid = record->context_switch.other_tid;
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		shown.nr_lost = record->lost.count;
		break;
	}
	return visit->visitor.record(visit->context, &shown);
}

static int finish_input(struct tool *tool, struct machine *machine)
{
	struct visit *visit = get_visit(tool);
	u32 input = visit->input++;

	return visit->visitor.finish_input ? visit->visitor.finish_input(visit->context, input) : 0;
}

int perfx_session__visit(struct perfx_session *host, const struct perfx_visitor *visitor,
			 void *context)
{
	struct visit visit = { .context = context };

	memcpy(&visit.visitor, visitor, min(visitor->size, sizeof(*visitor)));
	visit.tool = (struct tool){
		.output = host->inv.has_output ? &host->inv.output : NULL,
		.finish_input = finish_input,
		.sample = visit.visitor.parallel_sample ? visit_in_parallel : NULL,
		.ordered_sample = visit.visitor.sample ? visit_sample : NULL,
		.ordered_record = visit.visitor.record ? visit_record : NULL,
	};
	if (visit.visitor.flags & PERFX_VISIT_STACKS)
		visit.tool.flags = TOOL_STACKS | TOOL_SYMBOLS;
	else if (visit.visitor.flags & PERFX_VISIT_SELF)
		visit.tool.flags = TOOL_SELF | TOOL_SYMBOLS;
	return host__start_streaming(host) ?: session__run(host->inv.session, &visit.tool);
}

struct perfx_pool *perfx_session__pool(const struct perfx_session *host)
{
	return (struct perfx_pool *)session__pool(host->inv.session);
}

unsigned int perfx_session__nr_workers(const struct perfx_session *host)
{
	return session__nr_workers(host->inv.session);
}
