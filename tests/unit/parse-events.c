// SPDX-License-Identifier: GPL-2.0-only
/* The language of events, against the sysfs of machines that have PMUs. */
#include "util/pmu/parse-events.h"

#include "util/live/config.h"

#include "tests/support/unit.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes" /* in the fixture's macros */

FIXTURE(machine)
{
	struct buf messages;
	struct diag diag;
	struct live_events events;
};

FIXTURE_SETUP(machine)
{
	self->diag.transcript = &self->messages;
	live_events__init(&self->events, "tests/data/sysfs", &self->diag);
}

FIXTURE_TEARDOWN(machine)
{
	live_events__exit(&self->events);
	buf__exit(&self->messages);
}

TEST_F(machine, names_give_their_types_and_configs)
{
	static const struct {
		const char *text;
		u64 type, config, config1;
	} cases[] = {
		{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
		{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
		{ "LLC-store-misses", PERF_TYPE_HW_CACHE, 0x10102 },
		{ "r1a8:k", PERF_TYPE_RAW, 0x1a8 },
		{ "cpu/event=0x1c2,umask=3,inv/", 4, 0x1008003c2 },
		{ "cpu/mem-loads,ldlat=30/P", 4, 0x1cd, 30 },
		{ "cpu/ldlat=30,mem-loads/", 4, 0x1cd, 30 },
		{ "mem-loads", 4, 0x1cd, 3 },
		{ "cpu/r20c4/", 4, 0x20c4 },
		{ "mem:0x1000/8:w", PERF_TYPE_BREAKPOINT, 0, 0x1000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct perf_event_attr *attr;

		ASSERT_EQ(0, live_events__parse(&self->events, cases[i].text));
		attr = &vec__last(&self->events.all)->attr;
		EXPECT_EQ(cases[i].type, attr->type);
		EXPECT_EQ(cases[i].config, attr->config);
		EXPECT_EQ(cases[i].config1, attr->config1);
	}
}

TEST_F(machine, vendors_names_come_from_libpfm)
{
	const struct perf_event_attr *attr;

#ifndef __x86_64__
	SKIP(return, "libpfm knows only this architecture's PMUs");
#endif
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	ASSERT_EQ(0, live_events__parse(&self->events, "br_inst_retired.near_taken:upp"));
	attr = &self->events.all.at[0]->attr;
	EXPECT_EQ(0x20c4, attr->config & 0xffff);
	EXPECT_TRUE(attr->exclude_kernel && !attr->exclude_user && attr->precise_ip == 2);
}

TEST_F(machine, a_group_s_modifiers_add_to_its_members)
{
	struct live_event **all;

	ASSERT_EQ(0, live_events__parse(&self->events, "{cycles:kp,cpu/event=1,period=9/}:u,cs"));
	ASSERT_EQ(3, self->events.all.nr);
	all = self->events.all.at;
	EXPECT_TRUE(all[1]->leader == all[0] && all[2]->leader == all[2]);
	EXPECT_TRUE(!all[0]->attr.exclude_kernel && !all[0]->attr.exclude_user);
	EXPECT_TRUE(all[1]->attr.exclude_kernel && all[1]->attr.sample_period == 9);
}

TEST_F(machine, each_kind_of_cpu_gets_its_own_group)
{
	live_events__exit(&self->events);
	live_events__init(&self->events, "tests/data/sysfs/hybrid", &self->diag);
	ASSERT_EQ(0, live_events__parse(&self->events, "{cycles,instructions},cs"));
	ASSERT_EQ(5, self->events.all.nr);
	EXPECT_STREQ("cpu_core/instructions/", self->events.all.at[3]->name);
	EXPECT_EQ(4ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS, self->events.all.at[3]->attr.config);
	EXPECT_EQ(self->events.all.at[2], self->events.all.at[3]->leader);
}

TEST_F(machine, branch_options_reach_the_attr)
{
	struct record_opts opts = { .period = 1009 };
	const struct live_target target = {};
	struct live_event *event;

	ASSERT_EQ(0, branch_filter__parse(&opts.branch_type, "any_call,u,save_type", &self->diag));
	ASSERT_EQ(0, live_events__parse(&self->events, "cycles"));
	ASSERT_EQ(0, live_events__configure(&self->events, &opts, &target, &event));
	EXPECT_EQ(PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER |
			  PERF_SAMPLE_BRANCH_TYPE_SAVE,
		  event->attr.branch_sample_type);
	EXPECT_TRUE(event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	EXPECT_TRUE(!event->attr.freq && event->attr.sample_period == 1009);
}

TEST_F(machine, a_mistake_adds_no_event)
{
	static const char *const texts[] = { "cs,",	"cpu/umask=256/", "cpu/color=1/",
					     "cpu/inv", "{cs,{cs}}",	  "cycles:pppp",
					     "mem:x" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		EXPECT_EQ(-EUSAGE, live_events__parse(&self->events, texts[i]));
		EXPECT_EQ(0, self->events.all.nr);
	}
}

TEST_HARNESS_MAIN
