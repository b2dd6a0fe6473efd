// SPDX-License-Identifier: GPL-2.0-only
/*
 * Comparisons of counters on seeded simulations, in which boots differ by more than the runs of
 * one boot. With PERFX_PRINT_POWER set, it also prints the table of perfx-diff(1).
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/unit.h"
#include "tools/diff/counters.h"

#define NR_TRIALS 500

struct model {
	u32 nr_boots[NR_SIDES];
	u32 nr_runs; /* in each boot */
	u32 nr_counters;
	double boot_noise, run_noise; /* standard deviations of the logarithm */
	double count;
	double outlier_rate; /* of boots that are 30% slower */
	double change;	     /* of the first counter */
	bool hides_boots;
};

static double get_normal(unsigned short *seed)
{
	return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

/* Each counter has noise of its own, which is the worst case for false alarms. */
static void simulate_boot(const struct model *model, const struct run_origin *origin,
			  struct stat_set *set, struct counter_diff *diff, unsigned short *seed)
{
	double means[16], slowdown = erand48(seed) < model->outlier_rate ? 1.3 : 1;
	struct stat_result result;

	stat_result__init(&result, set, &(struct stat_result_opts){ AGGREGATE_ALL });
	for (u32 i = 0; i < model->nr_counters; i++)
		means[i] = model->count * slowdown * exp(model->boot_noise * get_normal(seed));
	means[0] *= origin->side == AFTER ? 1 + model->change : 1;
	for (u32 run = 0; run < model->nr_runs; run++) {
		for (u32 i = 0; i < model->nr_counters; i++)
			set->events.at[i].counters.at->delta = (struct count){
				llround(means[i] * exp(model->run_noise * get_normal(seed))), 1, 1
			};
		stat_result__reset(&result);
		stat_result__add_run(&result, READING_DELTA, 1);
		counter_diff__add_run(diff, &result, origin);
	}
	stat_result__exit(&result);
}

/* Whether the first counter is "more" if it was changed, or else whether any row is flagged. */
static bool is_flagged(const struct model *model, struct stat_set *set, unsigned short *seed)
{
	struct diag diag = { .verbosity = -1 };
	struct output output = {};
	struct counter_diff diff;
	const char *text, *row;
	bool flagged;

	counter_diff__init(&diff, &diag);
	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		for (u32 boot = 0; boot < model->nr_boots[side]; boot++) {
			const char id[] = { 'a' + side, 'a' + boot, '\0' };

			simulate_boot(model,
				      &(struct run_origin){ side, model->hides_boots ? NULL : id,
							    .work = 1 },
				      set, &diff, seed);
		}
	}
	counter_diff__conclude(&diff, &output, TABLE_TSV, NAN);
	text = buf__text(&output.buf);
	row = strstr(text, "\ncounter\t");
	flagged = model->change ? !strncmp(strchr(row + 1, '\n') - 4, "more", 4) :
				  strstr(text, "more") || strstr(text, "less") ||
					  strstr(text, "new") || strstr(text, "gone");
	buf__exit(&output.buf);
	counter_diff__exit(&diff);
	return flagged;
}

static double get_flagged_share(const struct model *model, u32 nr_trials)
{
	unsigned short seed[3] = { 4, 5, 6 };
	struct stat_set set = {};
	u32 nr_flagged = 0;

	for (u32 i = 0; i < model->nr_counters; i++) {
		struct stat_event *event =
			stat_set__add_event(&set, &(struct perf_event_attr){}, "counter");

		vec__push(&event->counters, (struct stat_counter){ -1 });
	}
	for (u32 trial = 0; trial < nr_trials; trial++)
		nr_flagged += is_flagged(model, &set, seed);
	stat_set__exit(&set);
	return (double)nr_flagged / nr_trials;
}

TEST(equal_sides_rarely_raise_an_alarm)
{
	static const struct model models[] = {
		{ { 3, 3 }, 3, 1, 0.1, 0.01, 1e6 },
		{ { 2, 2 }, 3, 4, 0.05, 0.01, 1e6 },
		{ { 3, 3 }, 3, 8, 0.02, 0.02, 1e6 },
		{ { 4, 1 }, 2, 4, 0.05, 0.01, 1e6 },
		{ { 2, 5 }, 1, 2, 0.05, 0.01, 1e6 },
		{ { 5, 5 }, 1, 4, 0.01, 0.01, 1e6, .outlier_rate = 0.2 },
		{ { 3, 3 }, 1, 4, 0.5, 0.5, 1e6 },
		/* Counts of about 1, which often agree by chance. */
		{ { 1, 1 }, 3, 4, 0, 0.3, 1.5 },
		{ { 1, 1 }, 10, 2, 0, 1, 0.3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		double share = get_flagged_share(&models[i], 4 * NR_TRIALS);

		EXPECT_TRUE(share <= 0.05)
		TH_LOG("model %zu flags %.1f%%", i, 100 * share);
	}
}

TEST(runs_as_the_unit_would_raise_false_alarms)
{
	const struct model model = { { 3, 3 }, 5, 1, 0.1, 0.01, 1e6, .hides_boots = true };

	EXPECT_TRUE(get_flagged_share(&model, NR_TRIALS) > 0.3);
}

TEST(a_change_is_found_nine_times_in_ten)
{
	static const struct model models[] = {
		{ { 3, 3 }, 5, 1, 0.02, 0.01, 1e6, .change = 0.09 },
		{ { 10, 10 }, 2, 4, 0.02, 0.01, 1e6, .change = 0.05 },
		{ { 1, 1 }, 10, 1, 0, 0.01, 1e6, .change = 0.02 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		double share = get_flagged_share(&models[i], NR_TRIALS);

		EXPECT_TRUE(share >= 0.9)
		TH_LOG("model %zu finds %.1f%%", i, 100 * share);
	}
}

/* By bisection, to a tenth of a percent. */
static double find_least_change(struct model model)
{
	double low = 0, high = 1;

	while (high - low > 0.0005) {
		model.change = (low + high) / 2;
		*(get_flagged_share(&model, 1000) >= 0.9 ? &high : &low) = model.change;
	}
	return high;
}

static void print_power(void)
{
	static const u32 boot_counts[] = { 2, 3, 5, 10 };

	for (size_t i = 0; i < ARRAY_SIZE(boot_counts); i++) {
		struct model model = { { boot_counts[i], boot_counts[i] }, 5, 1, 0.02, 0.01, 1e6 };

		printf("%u boots a side: %.1f%% for 1 counter", boot_counts[i],
		       100 * find_least_change(model));
		model.nr_counters = 8;
		printf(", %.1f%% for 8\n", 100 * find_least_change(model));
	}
}

int main(int argc, char **argv)
{
	if (getenv("PERFX_PRINT_POWER"))
		print_power();
	return test_harness_run(argc, argv);
}
