// SPDX-License-Identifier: GPL-2.0-only
/* A plugin that prints two fields of each sched_switch. */
#include <perfx/plugin.h>

static int print_fields(void *session, const struct perfx_sample *sample)
{
	struct perfx_buf *out = perfx_session__output(session);
	uint64_t number;

	if (!perfx_event__is_tracepoint(sample->event, "sched_switch"))
		return 0;
	if (perfx_sample__number(sample, "next_comm", &number) ||
	    perfx_sample__text(sample, "no_such_field", out) ||
	    !perfx_sample__number(sample, "next_pid", &number))
		return perfx_session__error(session, "the wrong fields are there");
	perfx_buf__add_u64(out, number);
	perfx_buf__add_text(out, " ");
	perfx_sample__text(sample, "next_comm", out);
	perfx_buf__add_text(out, "\n");
	return 0;
}

static int run(struct perfx_session *session, void *state)
{
	struct perfx_visitor visitor = { .size = sizeof(visitor), .sample = print_fields };

	return perfx_session__visit(session, &visitor, session);
}

const struct perfx_plugin perfx_plugin = {
	PERFX_PLUGIN_HEADER, .kind = PERFX_COMMAND, .name = "fields", .summary = "", .run = run,
};
