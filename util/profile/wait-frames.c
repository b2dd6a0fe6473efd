// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/wait-frames.h"

#include "util/base/text.h"

static bool is_scheduler_frame(const struct frame *frame)
{
	static const char *const prefixes[] = { "schedule",	"io_schedule", "preempt_schedule",
						"cond_resched", "perf_",       "do_perf_trace_",
						"trace_",	"traceiter_",  "context_switch" };
	const char *name = frame__symbol_name(frame);

	for (size_t i = 0; name && i < ARRAY_SIZE(prefixes); i++)
		if (text__starts_with(name + strspn(name, "_"), prefixes[i]))
			return frame__is_kernel(frame);
	return false;
}

static bool is_system_call_wrapper(const struct frame *frame)
{
	const char *name = frame__dso_name(frame);

	return text__starts_with(name, "libc.") || text__starts_with(name, "libc-") ||
	       text__starts_with(name, "libpthread") || text__starts_with(name, "ld-musl");
}

const struct frame *frames__find_wait_channel(const struct frame *const *frames, u32 nr)
{
	for (u32 i = 0; i < nr; i++)
		if (!is_scheduler_frame(frames[i]))
			return frames[i];
	return NULL;
}

const struct frame *frames__find_waiter(const struct frame *const *frames, u32 nr)
{
	const struct frame *waiter = NULL;

	for (u32 i = 0; i < nr; i++) {
		if (frame__is_kernel(frames[i]) || !frames[i]->site->dso)
			continue;
		waiter = frames[i];
		if (!is_system_call_wrapper(waiter))
			break;
	}
	return waiter ?: frames__find_wait_channel(frames, nr);
}
