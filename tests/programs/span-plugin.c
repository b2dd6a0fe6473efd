// SPDX-License-Identifier: GPL-2.0-only
/*
 * A plugin that defines two span types, one paired by a field and one by thread, and prints them.
 */
#include <inttypes.h>
#include <perfx/plugin.h>

static const struct perfx_span_type job_type = {
	.size = sizeof(job_type),
	.name = "jobs",
	.start_tracepoint = "app:job_start",
	.end_tracepoint = "app:job_end",
	.key_field = "id",
	.label_field = "name",
};

static const struct perfx_span_type call_type = {
	.size = sizeof(call_type),
	.name = "calls",
	.start_tracepoint = "app:call_enter",
	.end_tracepoint = "app:call_exit",
};

static const struct perfx_span_type *const span_types[] = { &job_type, &call_type, NULL };

static int print_span(void *session, const struct perfx_span *span)
{
	const char *pairing = span->flags & PERFX_SPAN_NO_START ? "no-start" :
			      span->flags & PERFX_SPAN_NO_END	? "no-end" :
								  "paired";

	perfx_buf__printf(perfx_session__output(session),
			  "%s %" PRIu64 " %s %d %" PRIu64 " %" PRIu64 " %s\n",
			  span_types[span->custom.type]->name, span->custom.key,
			  span->custom.label ? span->custom.label : "-",
			  perfx_session__thread(session, span->thread).tid, span->start_ns,
			  span->end_ns, pairing);
	return 0;
}

static int run(struct perfx_session *session, void *state)
{
	struct perfx_tracer tracer = { .size = sizeof(tracer),
				       .span = print_span,
				       .span_types = span_types };

	return perfx_session__trace(session, &tracer, session);
}

const struct perfx_plugin perfx_plugin = {
	PERFX_PLUGIN_HEADER, .kind = PERFX_COMMAND,
	.name = "spans",     .summary = "print custom spans",
	.run = run,
};
