/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The operands of perfx latency:
 *
 *	span = PROBE | "syscall:" NAME | EVENT "," EVENT {"," FIELD ["=" END_FIELD]}
 */
#ifndef PERFX_TOOLS_LATENCY_SPANS_H
#define PERFX_TOOLS_LATENCY_SPANS_H

#include "util/live/opts.h"
#include "util/session/session.h"
#include "util/timeline/call.h"

struct span_spec {
	const char *text;
	enum call_pairing pairing;
	const char *start; /* an event, or the glob for the names of system calls */
	const char *end;   /* of a pair */
	const char *start_keys[CALL_MAX_KEYS + 1], *end_keys[CALL_MAX_KEYS + 1];
};

struct span_specs {
	VEC(struct span_spec) all;
	struct arena arena;
};

[[nodiscard]] int span_specs__add(struct span_specs *specs, const char *text, struct diag *diag);
void span_specs__exit(struct span_specs *specs);
/* Whether the system call @name is among @specs, or there is no spec at all. */
bool span_specs__select_system_call(const struct span_specs *specs, const char *name);

/* Whether @event is one of the tracepoints from which thread states are derived. */
bool is_scheduler_event(const char *event);

/* events.c: adds the events of the spans, and those that show what the threads do meanwhile. */
[[nodiscard]] int span_specs__add_events(const struct span_specs *specs, struct live_events *events,
					 struct record_opts *opts, bool records_callers);

struct tracer;

/* types.c: gives @tracer the call types of @specs, or else all that the inputs have. */
[[nodiscard]] int span_specs__find_types(struct span_specs *specs, const struct session *session,
					 struct tracer *tracer);

#endif
