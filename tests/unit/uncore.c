// SPDX-License-Identifier: GPL-2.0-only
/* Events with units and several instances, in the sysfs of a machine that has such PMUs. */
#include "util/pmu/parse-events.h"

#include "tests/support/unit.h"

TEST(an_uncore_event_has_its_unit_on_every_instance)
{
	static const char *const spellings[] = { "uncore_imc/cas_count_read/",
						 "imc/cas_count_read/", "cas_count_read" };

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		struct diag diag = {};
		struct live_events events;

		live_events__init(&events, "tests/data/sysfs/uncore", &diag);
		EXPECT_EQ(0, live_events__parse(&events, spellings[i]));
		ASSERT_EQ(2, (int)events.all.nr);
		vec__for_each(each, &events.all) {
			const struct live_event *event = *each;

			EXPECT_EQ(20 + (each - events.all.at), (long)event->attr.type);
			EXPECT_EQ(0x304, (int)event->attr.config);
			EXPECT_STREQ("MiB", event->unit);
			EXPECT_TRUE(event->scale == 64.0 / MiB && live_event__is_uncore(event));
		}
		live_events__exit(&events);
	}
}

TEST(only_a_number_makes_an_instance)
{
	EXPECT_TRUE(pmu__is_instance_of(&(struct pmu){ .name = "arm_cmn_1f0" }, "arm_cmn"));
	EXPECT_FALSE(
		pmu__is_instance_of(&(struct pmu){ .name = "uncore_imc_free_running_0" }, "imc"));
	EXPECT_FALSE(pmu__is_instance_of(&(struct pmu){ .name = "uncore_imc_0" }, "im"));
}

TEST_HARNESS_MAIN
