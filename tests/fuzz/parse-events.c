// SPDX-License-Identifier: GPL-2.0-only
/* Any text is a list of events, or is rejected and adds none. */
#include "util/pmu/parse-events.h"

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf text = {}, messages = {};
	struct diag diag = { .transcript = &messages };
	struct live_events events;

	buf__add(&text, data, size);
	live_events__init(&events, "tests/data/sysfs", &diag);
	if (!live_events__parse(&events, buf__text(&text)) != !!events.all.nr)
		abort();
	live_events__exit(&events);
	buf__exit(&text);
	buf__exit(&messages);
	return 0;
}
