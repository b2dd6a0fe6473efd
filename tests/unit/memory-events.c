// SPDX-License-Identifier: GPL-2.0-only
/* The events of perfx mem record, against the sysfs of machines that have PMUs. */
#include "util/live/memory-events.h"

#include "tests/support/unit.h"

FIXTURE(machine)
{
	struct buf messages;
	struct diag diag;
	struct live_events events;
};

FIXTURE_SETUP(machine)
{
	self->diag.transcript = &self->messages;
}

FIXTURE_TEARDOWN(machine)
{
	live_events__exit(&self->events);
	buf__exit(&self->messages);
}

static int add_events(FIXTURE_DATA(machine) * self, const char *sysfs, unsigned int min_latency)
{
	const struct memory_event_opts opts = { true, true, min_latency };

	live_events__init(&self->events, sysfs, &self->diag);
	return live_events__add_memory_events(&self->events, &opts);
}

TEST_F(machine, intel_loads_have_the_default_latency)
{
	ASSERT_EQ(0, add_events(self, "tests/data/sysfs", 0));
	ASSERT_EQ(1, self->events.all.nr);
	EXPECT_EQ(0x1cd, self->events.all.at[0]->attr.config);
	EXPECT_EQ(30, self->events.all.at[0]->attr.config1);
}

TEST_F(machine, the_auxiliary_event_leads_the_loads)
{
	struct live_event **events;

	ASSERT_EQ(0, add_events(self, "tests/data/sysfs-memory/intel", 64));
	ASSERT_EQ(3, self->events.all.nr);
	events = self->events.all.at;
	EXPECT_EQ(0x8203, events[0]->attr.config);
	EXPECT_EQ(2, events[0]->nr_members);
	EXPECT_EQ(64, events[1]->attr.config1);
	EXPECT_TRUE(events[1]->needs_max_precision);
	EXPECT_EQ(0x2cd, events[2]->attr.config);
}

TEST_F(machine, amd_has_one_event_for_all_operations)
{
	ASSERT_EQ(0, add_events(self, "tests/data/sysfs-memory/amd", 0));
	ASSERT_EQ(1, self->events.all.nr);
	EXPECT_EQ(11, self->events.all.at[0]->attr.type);
}

TEST_F(machine, without_a_pmu_it_names_other_events)
{
	EXPECT_EQ(-EOPNOTSUPP, add_events(self, "tests/programs", 0));
	EXPECT_NE(NULL, strstr(buf__text(&self->messages), "-e page-faults"));
}

TEST_HARNESS_MAIN
