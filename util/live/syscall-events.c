// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/syscall-events.h"

#include "util/pmu/parse-events.h"

/* The kernel takes a filter of less than a page. */
#define MAX_FILTER_SIZE 4000

int live_events__add_syscalls(struct live_events *events,
			      bool (*is_selected)(const void *context, s64 number),
			      const void *context)
{
	struct buf filter __cleanup(buf__exit) = {};
	size_t first = events->all.nr;
	int err = live_events__parse(events, "raw_syscalls:sys_exit,raw_syscalls:sys_enter");

	/* Pairing needs every event, whatever -c and -F say. */
	for (size_t i = first; i < events->all.nr; i++)
		events->all.at[i]->attr.sample_period = 1;
	for (s64 number = -1; is_selected && number < MAX_SYSCALL_NUMBER; number++)
		if (is_selected(context, number))
			buf__printf(&filter, "%sid==%" PRId64, filter.size ? "||" : "", number);
	if (err || !filter.size || filter.size > MAX_FILTER_SIZE)
		return err;
	return live_events__filter(events, buf__text(&filter));
}
