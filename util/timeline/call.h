/* SPDX-License-Identifier: GPL-2.0-only */
/* A kind of SPAN_CALL: the two events of a function, of the system calls, or of any other pair. */
#ifndef PERFX_TIMELINE_CALL_H
#define PERFX_TIMELINE_CALL_H

#include "util/event/evsel.h"

#define CALL_MAX_KEYS 4
/* If both probes of a function have this field, it tells which entry a return belongs to. */
#define CALL_STACK_POINTER_FIELD "__stack_pointer"

enum call_pairing {
	CALL_FUNCTION,	  /* by thread; calls nest */
	CALL_SYSTEM_CALL, /* by thread, and by the field "id" */
	CALL_BY_THREAD,
	CALL_BY_KEY,
};

struct call_type {
	const char *name;
	enum call_pairing pairing;
	const struct evsel *start, *end;
	/* For CALL_BY_KEY: the fields that must be equal. A NULL ends each list. */
	const char *start_keys[CALL_MAX_KEYS + 1], *end_keys[CALL_MAX_KEYS + 1];
};

#endif
