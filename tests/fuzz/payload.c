// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as the printed payload of each tracepoint with a layout, and of one with none. */
#include "util/tracepoint/payload.h"

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const char *const events[] = {
		"sched_switch",	      "sched_wakeup",	"sched_process_fork",
		"sched_process_exec", "block_rq_issue", "block_rq_complete",
		"irq_handler_entry",  "softirq_entry",	"contention_begin",
		"contention_end",     "other",
	};
	const char *text = (const char *)data;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct evsel evsel = { .name = (char *)events[i] };
		struct payload payload;

		payload__parse(&payload, payload_layout__find(&evsel), text, size);
		for (size_t n = 0; n < payload.nr; n++) {
			const struct field_value *value = &payload.fields[n].value;

			if (value->type == FIELD_TEXT &&
			    (value->text < text || value->text + value->size > text + size))
				abort();
		}
	}
	return 0;
}
