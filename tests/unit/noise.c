// SPDX-License-Identifier: GPL-2.0-only
/* The intervals of perfx diff, against exact values and on seeded simulations. */
#include "tools/diff/noise.h"

#include <math.h>
#include <stdlib.h>

#include "tests/support/unit.h"

#define MAX_RUNS  10
#define MAX_ROWS  200
#define NR_TRIALS 400

struct world {
	u32 before, after, nr_rows;
	double samples;	   /* of the first row; the others have 1/2, 1/3, ... of that */
	double shared;	   /* the drift of all rows together, as a standard deviation */
	double own;	   /* that of each row by itself */
	double wild;	   /* that of every fifth row, on top */
	double rate;	   /* how much more often the runs after are sampled, less 1 */
	double first_gain; /* what the first row really gains */
};

static double normal(unsigned short *seed)
{
	return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

static double poisson(double mean, unsigned short *seed)
{
	double count = 0;

	if (mean > 100)
		return round(mean + sqrt(mean) * normal(seed));
	for (double left = erand48(seed) * exp(mean); left > 1; count++)
		left *= erand48(seed);
	return count;
}

static void simulate_run(const struct world *world, u32 run, struct run_cost rows[][MAX_RUNS],
			 unsigned short *seed)
{
	bool is_after = run >= world->before;
	double period = is_after ? 1 / (1 + world->rate) : 1, speed = world->shared * normal(seed);

	for (u32 row = 0; row < world->nr_rows; row++) {
		double drift = hypot(world->own, row % 5 == 1 ? world->wild : 0) * normal(seed);
		double cost = world->samples / (row + 1) * exp(speed + drift);
		double count = poisson(
			cost * (!row && is_after ? 1 + world->first_gain : 1) / period, seed);

		rows[row][run] = (struct run_cost){ count * period, count * period * period };
	}
}

/* The share of trials that flag a row which did not change, and that flag the one which did. */
static void try(const struct world *world, double *false_alarms, double *finds)
{
	static struct run_cost rows[MAX_ROWS][MAX_RUNS];
	const struct run_cost *series[MAX_ROWS];
	unsigned short seed[3] = { 1, 2, 3 };
	struct noise noise = { { world->before, world->after },
			       { 1.0 / world->before, 1 / (1 + world->rate) / world->after } };

	*false_alarms = *finds = 0;
	for (size_t i = 0; i < ARRAY_SIZE(series); i++)
		series[i] = rows[i];
	for (int trial = 0; trial < NR_TRIALS; trial++) {
		bool has_erred = false;

		for (u32 run = 0; run < world->before + world->after; run++)
			simulate_run(world, run, rows, seed);
		noise__prepare_for_rows(&noise, NOISE_RISK_OF_ROWS, series, world->nr_rows);
		for (u32 row = 0; row < world->nr_rows; row++) {
			struct estimate estimate = noise__estimate(&noise, rows[row]);

			if (!row && world->first_gain)
				*finds += (double)(estimate.low > 1) / NR_TRIALS;
			else
				has_erred |= estimate.low > 1 || estimate.high < 1;
		}
		*false_alarms += (double)has_erred / NR_TRIALS;
	}
	noise__exit(&noise);
}

static struct estimate of_counts(double before, double after)
{
	const struct run_cost series[] = { { before, before }, { after, after } };
	struct noise noise = { { 1, 1 }, { 1, 1 } };

	noise__prepare_for_one(&noise, 0.05);
	return noise__estimate(&noise, series);
}

static bool is_near(double value, double expected)
{
	return fabs(value / expected - 1) < 0.02;
}

/* Clopper and Pearson's bounds p on after / (before + after), as p / (1 - p). */
TEST(bounds_are_the_exact_ones)
{
	EXPECT_TRUE(is_near(of_counts(10, 10).low, 0.2720 / 0.7280));
	EXPECT_TRUE(is_near(of_counts(10, 10).high, 0.7280 / 0.2720));
	EXPECT_TRUE(is_near(of_counts(40, 60).low, 0.4972 / 0.5028));
	EXPECT_TRUE(is_near(of_counts(40, 60).high, 0.6967 / 0.3033));
	EXPECT_TRUE(is_near(of_counts(0, 20).low, 0.8316 / 0.1684));
	EXPECT_TRUE(isinf(of_counts(0, 20).high));
	EXPECT_TRUE(of_counts(0, 0).low == 0 && isinf(of_counts(0, 0).high));
}

TEST(no_change_is_rarely_flagged)
{
	static const struct world worlds[] = {
		{ 1, 1, 3, 3000 },
		{ 1, 1, 200, 20 },
		{ 1, 1, 50, 50000 },
		{ 1, 1, 100, 10, .rate = 19 },
		{ 3, 3, 30, 5000 },
		{ 2, 1, 20, 50000, .shared = 0.05 },
		{ 2, 2, 3, 50000, .shared = 0.05 },
		{ 2, 2, 30, 2000, .shared = 0.05 },
		{ 3, 3, 30, 50000, .shared = 0.1, .own = 0.02 },
		{ 2, 2, 3, 50000, .own = 0.05 },
		{ 2, 2, 2, 50000, .own = 0.05 },
		{ 2, 1, 4, 50000, .own = 0.05 },
		{ 2, 2, 30, 50000, .own = 0.05 },
		{ 3, 3, 5, 5000, .own = 0.1 },
		{ 3, 3, 30, 2000, .own = 0.1 },
		{ 3, 3, 5, 50000, .wild = 0.3 },
		{ 3, 3, 20, 50000, .own = 0.02, .wild = 0.2 },
		{ 3, 3, 200, 300, .shared = 0.1, .own = 0.05, .wild = 0.3 },
		{ 3, 3, 1, 5000, .own = 0.1 },
		{ 3, 3, 100, 5000, .shared = 0.05, .own = 0.05 },
		{ 5, 5, 50, 50000, .shared = 0.02, .own = 0.02, .wild = 0.2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(worlds); i++) {
		double false_alarms, finds;

		try(&worlds[i], &false_alarms, &finds);
		EXPECT_TRUE(false_alarms <= 0.05)
		TH_LOG("world %zu flags %.1f%%", i, 100 * false_alarms);
	}
}

TEST(a_change_is_mostly_found)
{
	static const struct world worlds[] = {
		{ 1, 1, 100, 200, .first_gain = 1 },
		{ 1, 1, 30, 50000, .first_gain = 0.04 },
		{ 2, 2, 30, 2000, .shared = 0.05, .first_gain = 1 },
		{ 3, 3, 30, 5000, .first_gain = 0.1 },
		{ 2, 2, 3, 1000, .first_gain = 1 },
		{ 3, 3, 3, 1000, .first_gain = .3 },
		{ 3, 3, 3, 5000, .wild = .3, .first_gain = .3 },
		{ 3, 3, 2, 5000, .wild = .3, .first_gain = .3 },
		{ 3, 3, 30, 5000, .own = 0.02, .wild = 0.3, .first_gain = 0.25 },
		{ 3, 3, 200, 100, .shared = 0.1, .first_gain = 1.2 },
		{ 3, 3, 100, 5000, .shared = 0.1, .first_gain = 0.5 },
		{ 5, 5, 30, 5000, .shared = 0.03, .own = 0.02, .first_gain = 0.2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(worlds); i++) {
		double false_alarms, finds;

		try(&worlds[i], &false_alarms, &finds);
		EXPECT_TRUE(finds >= 0.8)
		TH_LOG("world %zu finds %.1f%%", i, 100 * finds);
	}
}

TEST_HARNESS_MAIN
