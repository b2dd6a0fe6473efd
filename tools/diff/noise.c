// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling. A cost is a sum of periods whose number is a Poisson count, so its variance is the sum
 * of their squares. The exact (Clopper-Pearson) bounds on the ratio of two counts are quantiles of
 * a ratio of gamma variables. The cube root of one is close to normal even for a count of 1
 * (Wilson and Hilferty), and the ratio of two normal variables has bounds in closed form (Fieller).
 *
 * Drift. Runs also differ by more than sampling explains, in two ways. A run's drift moves all rows
 * together, as when the machine is slower: it is the weighted mean of all rows' deviations in that
 * run. A row's dispersion is the variance that remains of its own deviations. A few runs may agree
 * by chance, so no row is credited with less than the weighted median of all rows. Both are only
 * estimates, so they are weighted by Student's t where sampling is by z.
 *
 * Many rows. The risk is divided among them (weighted Bonferroni), which holds however they
 * correlate: half of it equally, and half by cost. The runs' drift is one estimate for all rows,
 * and so has a risk of its own.
 *
 * Counts. A counter has no sampling error, and unrelated counters have no drift in common. Its
 * bounds are Fieller's on the means themselves, so they exclude 1 just when Student's t-test
 * rejects. Small counts can agree by chance, which a least variance makes up for.
 *
 * A "run" here is the unit of noise, which may be a whole boot: see boots.h.
 */
#include "tools/diff/noise.h"

#include <math.h>
#include <stdlib.h>

#include "tools/diff/critical-value.h"
#include "util/base/mem.h"

/* The degrees of freedom that the median dispersion is worth. The tests check it by simulation. */
#define BORROWED_FREEDOM 4
/* With less, three runs in all could not tell a doubled cost. */
#define RISK_OF_COMMON_DRIFT 0.03
/* Rows that cost more than this share of the hottest have their full weight. */
#define FULL_WEIGHT_SHARE 0.05
/* That of runs which differ by 10%. */
#define SMALL_DISPERSION 0.01
/* Relative, in a mean of equal counts. */
#define ROUNDING_ERROR 1e-13

struct summary {
	double mean;
	double sampling; /* the variance of one run, as sampling explains it */
	double squares;	 /* of the runs' distances from the mean */
};

static u32 get_freedom(const struct noise *noise)
{
	return noise->nr_runs[BEFORE] + noise->nr_runs[AFTER] - NR_SIDES;
}

static u32 count_runs(const struct noise *noise)
{
	return noise->nr_runs[BEFORE] + noise->nr_runs[AFTER];
}

static struct summary summarize(const struct noise *noise, const struct run_cost *series,
				enum side side)
{
	const struct run_cost *runs = series + (side == AFTER ? noise->nr_runs[BEFORE] : 0);
	u32 nr = noise->nr_runs[side];
	struct summary summary = {};

	for (u32 i = 0; i < nr; i++) {
		summary.mean += runs[i].cost / nr;
		summary.sampling += runs[i].variance / nr;
	}
	for (u32 i = 0; i < nr; i++)
		summary.squares += pow(runs[i].cost - summary.mean, 2);
	return summary;
}

/* One series relative to the means of its sides. */
struct row {
	const struct run_cost *series;
	struct summary sides[NR_SIDES];
	double cost;	 /* of both sides */
	double sampling; /* the relative variance of one run; infinite if runs cannot be compared */
};

static struct row make_row(const struct noise *noise, const struct run_cost *series)
{
	struct row row = { series };
	double sampling = 0, scale = 0;

	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		struct summary *summary = &row.sides[side];
		u32 freedom = noise->nr_runs[side] - 1;

		*summary = summarize(noise, series, side);
		row.cost += summary->mean;
		sampling += freedom * summary->sampling;
		scale += freedom * summary->mean * summary->mean;
	}
	row.sampling = scale ? sampling / scale : INFINITY;
	return row;
}

static double get_side_mean(const struct noise *noise, const struct row *row, u32 run)
{
	return row->sides[run >= noise->nr_runs[BEFORE]].mean;
}

static double get_deviation(const struct noise *noise, const struct row *row, u32 run)
{
	double mean = get_side_mean(noise, row, run);

	return mean ? row->series[run].cost / mean - 1 : 0;
}

/* Before the runs' drift is removed: the row's relative variance, including that of sampling. */
static double get_raw_variance(const struct noise *noise, const struct row *row)
{
	double squares = 0, scale = 0;

	for (enum side side = BEFORE; side < NR_SIDES; side++) {
		squares += row->sides[side].squares;
		scale += (noise->nr_runs[side] - 1) * pow(row->sides[side].mean, 2);
	}
	return scale ? squares / scale : 0;
}

/* Small rows are often of other work, such as startup, and must not outvote the costly ones. */
static double get_cost_weight(const struct noise *noise, const struct row *row)
{
	return pow(fmin(row->cost / (FULL_WEIGHT_SHARE * noise->top_cost), 1), 2);
}

/* A row's weight in the runs' drift. An erratic row has little. */
static double get_drift_weight(const struct noise *noise, const struct row *row)
{
	return get_cost_weight(noise, row) /
	       fmax(get_raw_variance(noise, row), row->sampling + noise->raw_dispersion);
}

/*
 * The row's relative variance after the runs' drift is removed, and the part of it that sampling
 * explains. The drift is that of the other rows, or a costly row would explain its own deviations.
 */
static double get_variance(const struct noise *noise, const struct row *row, double *sampling)
{
	double weight = get_drift_weight(noise, row), others = noise->total_weight - weight;
	double squares = 0, scale = 0, error, shrinkage;

	*sampling = row->sampling;
	if (!noise->drift_sums || !weight || others < weight * 1e-6)
		return get_raw_variance(noise, row);
	error = fmax(noise->drift_sampling - weight * weight * row->sampling, 0) /
		(others * others);
	/* If the other rows are erratic or have few samples, their drift is mostly noise. */
	shrinkage = others / noise->total_weight;
	for (u32 run = 0; run < count_runs(noise); run++) {
		double deviation = get_deviation(noise, row, run);
		double drift = (noise->drift_sums[run] - weight * deviation) / others;

		squares += pow((deviation - shrinkage * drift) * get_side_mean(noise, row, run), 2);
	}
	for (enum side side = BEFORE; side < NR_SIDES; side++)
		scale += (noise->nr_runs[side] - 1) * pow(row->sides[side].mean, 2);
	*sampling += shrinkage * shrinkage * error;
	return squares / scale;
}

struct weighted_value {
	double value, weight;
};

static int compare_values(const void *a, const void *b)
{
	return compare(((const struct weighted_value *)a)->value,
		       ((const struct weighted_value *)b)->value);
}

/* Of two in the middle, the lower: an erratic row is not to speak for a steady one. */
static double get_weighted_median(struct weighted_value *values, size_t nr)
{
	double excess = 0;
	size_t index = 0;

	qsort(values, nr, sizeof(*values), compare_values);
	for (size_t i = 0; i < nr; i++)
		excess += values[i].weight;
	while (index + 1 < nr && (excess -= 2 * values[index].weight) > 1e-9)
		index++;
	return nr ? values[index].value : 0;
}

/* A row tells little about a dispersion that is small beside its sampling variance. */
static double get_median_weight(const struct noise *noise, const struct row *row)
{
	double dispersion = fmax(noise->raw_dispersion, SMALL_DISPERSION);

	return get_cost_weight(noise, row) / pow(1 + row->sampling / dispersion, 2);
}

static double estimate_dispersion(const struct noise *noise, const struct row *rows, size_t nr)
{
	struct weighted_value *values = mem__alloc(nr * sizeof(*values));
	/* The median of estimates of a variance lies below it, by this factor. */
	double bias = pow(1 - 2.0 / (9 * get_freedom(noise)), 3), median;
	size_t nr_values = 0;

	for (const struct row *row = rows; row < rows + nr; row++) {
		double sampling, variance = get_variance(noise, row, &sampling);

		if (isfinite(sampling))
			values[nr_values++] =
				(struct weighted_value){ variance / bias - sampling,
							 get_median_weight(noise, row) };
	}
	median = get_weighted_median(values, nr_values);
	free(values);
	return fmax(median, 0);
}

static void estimate_drift(struct noise *noise, const struct row *rows, size_t nr)
{
	double squares = 0;

	noise->drift_sums = mem__zalloc(count_runs(noise), sizeof(double));
	for (const struct row *row = rows; row < rows + nr; row++) {
		double weight = get_drift_weight(noise, row);

		noise->total_weight += weight;
		noise->drift_sampling += weight ? weight * weight * row->sampling : 0;
		for (u32 run = 0; run < count_runs(noise); run++)
			noise->drift_sums[run] += weight * get_deviation(noise, row, run);
	}
	for (u32 run = 0; run < count_runs(noise) && noise->total_weight; run++)
		squares += pow(noise->drift_sums[run] / noise->total_weight, 2);
	noise->drift_margin_squared =
		squares / get_freedom(noise) *
		pow(get_critical_value(RISK_OF_COMMON_DRIFT, get_freedom(noise)), 2);
}

/* Class N holds the rows that have at least 1 / 2^N of the total cost. */
static void set_critical_values(struct noise *noise, double risk, size_t nr_rows)
{
	u32 freedom = get_freedom(noise) + min(nr_rows - 1, BORROWED_FREEDOM);

	for (int class = 0; class < NOISE_NR_CLASSES; class++) {
		double cost_fraction = class + 1 < NOISE_NR_CLASSES ? ldexp(1, -class) : 0;
		double row_risk = risk * (cost_fraction + 1 / (double)nr_rows) / 2;

		noise->classes[class].z = get_critical_value(row_risk, 0);
		noise->classes[class].t = get_critical_value(row_risk, freedom);
	}
}

static const struct risk_class *get_risk_class(const struct noise *noise, const struct row *row)
{
	double class = noise->total_cost ? ceil(log2(noise->total_cost / row->cost)) : 0;

	return &noise->classes[(int)fmin(fmax(class, 0), NOISE_NR_CLASSES - 1)];
}

void noise__exit(struct noise *noise)
{
	free(noise->drift_sums);
	*noise = (struct noise){ { noise->nr_runs[BEFORE], noise->nr_runs[AFTER] },
				 { noise->sample_cost[BEFORE], noise->sample_cost[AFTER] } };
}

void noise__prepare_for_one(struct noise *noise, double risk)
{
	noise__exit(noise);
	noise->classes[0].z = get_critical_value(risk, 0);
	noise->classes[0].t = get_critical_value(risk, get_freedom(noise));
}

void noise__prepare_for_rows(struct noise *noise, double risk, const struct run_cost *const *series,
			     size_t nr)
{
	struct row *rows = mem__alloc(nr * sizeof(*rows));

	noise__exit(noise);
	for (size_t i = 0; i < nr; i++) {
		rows[i] = make_row(noise, series[i]);
		noise->total_cost += rows[i].cost;
		noise->top_cost = fmax(noise->top_cost, rows[i].cost);
	}
	set_critical_values(noise, risk, max(nr, 1));
	if (get_freedom(noise) && nr > 1) {
		noise->raw_dispersion = estimate_dispersion(noise, rows, nr);
		estimate_drift(noise, rows, nr);
		noise->dispersion = estimate_dispersion(noise, rows, nr);
	}
	free(rows);
}

/* A side's mean or its cube root, and the square of how far it may be off. */
struct root {
	double center, margin_squared;
};

/* How far one run of a row may be off. */
struct margin {
	double z;	      /* in standard deviations of its sampling */
	double drift_squared; /* squared, as a share of its cost */
};

static struct root get_root(const struct noise *noise, const struct summary *summary,
			    enum side side, struct margin margin, double more_samples)
{
	u32 nr = noise->nr_runs[side];
	double unit =
		summary->mean ? summary->sampling / nr / summary->mean : noise->sample_cost[side];
	double count = summary->mean / unit + more_samples, root = cbrt(count * unit);

	if (count < 1.0 / 9)
		return (struct root){};
	return (struct root){
		.center = root * (1 - 1 / (9 * count)),
		.margin_squared =
			root * root / 9 * (margin.z * margin.z / count + margin.drift_squared / nr),
	};
}

/* Fieller's lower bound on @over / @under. */
static double get_lower_bound(struct root over, struct root under)
{
	double excess = over.center * over.center - over.margin_squared;
	double discriminant =
		under.center * under.center * over.margin_squared + under.margin_squared * excess;

	return excess > 0 ? excess / (over.center * under.center + sqrt(discriminant)) : 0;
}

/* The least that the cost of @side may be, over that of the other. */
static double get_least_ratio(const struct noise *noise, const struct summary *summaries,
			      enum side side, struct margin margin)
{
	struct root over = get_root(noise, &summaries[side], side, margin, 0);
	struct root under = get_root(noise, &summaries[!side], !side, margin, 1);

	return pow(get_lower_bound(over, under), 3);
}

struct estimate noise__estimate(const struct noise *noise, const struct run_cost *series)
{
	struct row row = make_row(noise, series);
	const struct risk_class *class = get_risk_class(noise, &row);
	const struct summary *summaries = row.sides;
	double sampling, variance = get_variance(noise, &row, &sampling);
	double dispersion = fmax(variance - sampling, noise->dispersion);
	struct margin margin = { class->z,
				 class->t * class->t * dispersion + noise->drift_margin_squared };
	double least_before = get_least_ratio(noise, summaries, BEFORE, margin);

	return (struct estimate){
		.mean = { summaries[BEFORE].mean, summaries[AFTER].mean },
		.low = get_least_ratio(noise, summaries, AFTER, margin),
		.high = least_before ? 1 / least_before : INFINITY,
	};
}

/* A side of fewer runs may agree by chance, so it is credited with the pooled variance at least. */
static struct root get_mean(const struct noise *noise, const struct summary *sides, enum side side)
{
	u32 nr = noise->nr_runs[side];
	double variance = fmax(nr > 1 ? sides[side].squares / (nr - 1) : 0, sides[side].sampling);

	if (nr != noise->nr_runs[!side])
		variance = fmax(variance, (sides[BEFORE].squares + sides[AFTER].squares) /
						  get_freedom(noise));
	return (struct root){ sides[side].mean, pow(noise->classes[0].t, 2) * variance / nr };
}

bool series__is_constant(const struct run_cost *series, u32 nr)
{
	for (u32 i = 1; i < nr; i++)
		if (fabs(series[i].cost - series[0].cost) > ROUNDING_ERROR * series[0].cost)
			return false;
	return true;
}

struct estimate noise__estimate_counts(const struct noise *noise, const struct run_cost *series)
{
	const struct summary sides[] = { summarize(noise, series, BEFORE),
					 summarize(noise, series, AFTER) };
	struct estimate estimate = { { sides[BEFORE].mean, sides[AFTER].mean }, 0, INFINITY };
	struct root before, after;

	if (!get_freedom(noise))
		return estimate;
	if (series__is_constant(series, count_runs(noise)))
		return (struct estimate){ { series->cost, series->cost }, 1, 1 };
	before = get_mean(noise, sides, BEFORE);
	after = get_mean(noise, sides, AFTER);
	estimate.low = get_lower_bound(after, before);
	estimate.high = 1 / get_lower_bound(before, after);
	return estimate;
}
