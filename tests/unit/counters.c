// SPDX-License-Identifier: GPL-2.0-only
/* Opening events, with a stand-in for the kernel of an AMD machine. */
#include "util/live/counters.h"

#include "tests/support/unit.h"
#include "util/live/config.h"
#include "util/pmu/parse-events.h"

/* Having no descriptor to give, it says of a sound event that its thread has ended. */
long syscall(long number, ...)
{
	const struct perf_event_attr *attr;
	va_list args;

	va_start(args, number);
	attr = va_arg(args, const struct perf_event_attr *);
	errno = attr->precise_ip && attr->exclude_guest ? EINVAL : ESRCH;
	va_end(args);
	return -1;
}

static int open_for_self(const char *name, struct perf_event_attr *attr)
{
	struct buf messages = {};
	struct diag diag = { .transcript = &messages };
	const struct record_opts opts = {};
	struct live_events events;
	struct live_target target;
	struct live_event *event = NULL;
	int err = target__init(&target, &opts.target, getpid(), &diag);

	live_events__init(&events, "tests/data/sysfs", &diag);
	err = err ?: live_events__parse(&events, name);
	err = err ?: live_events__configure(&events, &opts, &target, &event);
	err = err ?: live_events__open(&events, &target);
	*attr = event ? event->attr : (struct perf_event_attr){};
	live_events__exit(&events);
	target__exit(&target);
	buf__exit(&messages);
	return err;
}

TEST(a_precise_event_counts_guests_if_it_must_and_may)
{
	struct perf_event_attr attr;

	EXPECT_EQ(-ESRCH, open_for_self("cycles:pp", &attr));
	EXPECT_TRUE(attr.precise_ip == 2 && !attr.exclude_guest);
	EXPECT_EQ(-ESRCH, open_for_self("cycles:P", &attr));
	EXPECT_TRUE(attr.precise_ip == 3 && !attr.exclude_guest);
	EXPECT_EQ(-EINVAL, open_for_self("cycles:ppH", &attr));
}

TEST_HARNESS_MAIN
