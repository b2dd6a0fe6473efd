// SPDX-License-Identifier: GPL-2.0-only
#include "tools/memory/columns.h"

#include <math.h>

enum column_kind {
	COUNT,	    /* the sum @of */
	SHARE,	    /* @of, as a percentage of that of all rows */
	RATE,	    /* @of, as a percentage of @per */
	MEAN,	    /* @of for each of @per */
	PERCENTILE, /* of the latency; @of is the percentage */
	CPUS,
	THREADS,
	OFFSETS,
	READERS,
	WRITERS,
};

struct access_column {
	const char *name;
	enum column_kind kind;
	unsigned int of, per;
};

static const struct access_column catalog[] = {
	{ "records", COUNT, SUM_RECORDS },
	{ "share", SHARE, SUM_RECORDS },
	{ "loads", COUNT, SPE_OP_LOAD },
	{ "stores", COUNT, SPE_OP_STORE },
	{ "branches", COUNT, SPE_OP_BRANCH },
	{ "latency", COUNT, SUM_LATENCY },
	{ "lat_share", SHARE, SUM_LATENCY },
	{ "mean_lat", MEAN, SUM_LATENCY, SUM_TIMED },
	{ "issue_lat", MEAN, SUM_ISSUE_LATENCY, SUM_RECORDS },
	{ "xlat_lat", MEAN, SUM_TRANSLATION_LATENCY, SUM_RECORDS },
	{ "p50", PERCENTILE, 50 },
	{ "p90", PERCENTILE, 90 },
	{ "p99", PERCENTILE, 99 },
	{ "max", PERCENTILE, 100 },
	{ "l1d_misses", COUNT, SUM_L1D_MISSES },
	{ "l1d_miss", RATE, SUM_L1D_MISSES, SUM_L1D_ACCESSES },
	{ "llc_misses", COUNT, SUM_LLC_MISSES },
	{ "llc_miss", RATE, SUM_LLC_MISSES, SUM_LLC_ACCESSES },
	{ "tlb_misses", COUNT, SUM_TLB_MISSES },
	{ "tlb_miss", RATE, SUM_TLB_MISSES, SUM_TLB_ACCESSES },
	{ "branch_misses", COUNT, SUM_MISPREDICTED },
	{ "branch_miss", RATE, SUM_MISPREDICTED, SPE_OP_BRANCH },
	{ "taken", RATE, SUM_TAKEN, SPE_OP_BRANCH },
	{ "cpus", CPUS },
	{ "threads", THREADS },
	{ "offsets", OFFSETS },
	{ "samples", COUNT, SUM_RECORDS },
	{ "weight", COUNT, SUM_WEIGHT },
	{ "overhead", SHARE, SUM_WEIGHT },
	{ "contended", COUNT, SUM_CONTENDED },
	{ "contended_share", SHARE, SUM_CONTENDED },
	{ "contended_lat", MEAN, SUM_CONTENDED_LATENCY, SUM_CONTENDED },
	{ "hitm", COUNT, SUM_HITM },
	{ "lcl_hitm", COUNT, SUM_LOCAL_HITM },
	{ "rmt_hitm", COUNT, SUM_REMOTE_HITM },
	{ "peer", COUNT, SUM_PEER },
	{ "locked", COUNT, SUM_LOCKED },
	{ "readers", READERS },
	{ "writers", WRITERS },
};

static_assert(ARRAY_SIZE(catalog) <= MAX_ACCESS_COLUMNS, "a table may have each column once");

const struct access_column *access_column__find(const char *name, struct diag *diag)
{
	struct buf names __cleanup(buf__exit) = {};

	for (size_t i = 0; i < ARRAY_SIZE(catalog); i++)
		if (!strcmp(name, catalog[i].name))
			return &catalog[i];
	for (size_t i = 0; i < ARRAY_SIZE(catalog); i++)
		buf__printf(&names, "%s%s", i ? ", " : "", catalog[i].name);
	diag__usage(diag, "unknown column '%s'", name);
	diag__hint(diag, "the columns are %s", buf__text(&names));
	return NULL;
}

int access_columns__add(struct access_columns *columns, const char *name, struct diag *diag)
{
	const struct access_column *column = access_column__find(name, diag);

	if (!column)
		return -EUSAGE;
	for (size_t i = 0; i < columns->nr; i++)
		if (columns->at[i] == column)
			return 0;
	columns->at[columns->nr++] = column;
	return 0;
}

void access_columns__prepare(const struct access_columns *columns, struct measure_opts *opts)
{
	for (size_t i = 0; i < columns->nr; i++) {
		const struct access_column *column = columns->at[i];

		opts->needs_misses |= column->kind < PERCENTILE && column->of >= SUM_L1D_ACCESSES &&
				      column->of <= SUM_TLB_MISSES;
		opts->needs_snoops |= column->kind < PERCENTILE && column->of >= SUM_CONTENDED;
		opts->needs_details |= column->kind >= PERCENTILE;
		opts->needs_latencies |= column->kind == PERCENTILE;
		opts->needs_sharers |= column->kind >= READERS;
	}
}

static double divide(u64 dividend, u64 divisor)
{
	return divisor ? (double)dividend / (double)divisor : NAN;
}

double access_column__get_value(const struct access_column *column, struct access_sums *details,
				const u64 *totals)
{
	const u64 *sums = (const u64 *)details;

	switch (column->kind) {
	case COUNT:
		return column->of == SUM_LATENCY && !sums[SUM_TIMED] ? NAN :
								       (double)sums[column->of];
	case SHARE:
		return divide(sums[column->of], totals[column->of]);
	case RATE:
	case MEAN:
		return divide(sums[column->of], sums[column->per]);
	case PERCENTILE:
		return sums[SUM_TIMED] ?
			       (double)quantiles__percentile(&details->latencies, column->of) :
			       NAN;
	case CPUS:
		return details->cpus.nr ? (double)details->cpus.nr : NAN;
	case THREADS:
		return (double)details->threads.nr;
	case READERS:
		return (double)details->readers.nr;
	case WRITERS:
		return (double)details->writers.nr;
	default:
		return details->offsets ? (double)__builtin_popcountll(details->offsets) : NAN;
	}
}

void access_columns__add_titles(const struct access_columns *columns, struct table *table)
{
	for (size_t i = 0; i < columns->nr; i++)
		table__add_column(table, columns->at[i]->name, COLUMN_RIGHT);
}

void access_columns__add_cells(const struct access_columns *columns, struct table *table,
			       struct access_sums *sums, const u64 *totals)
{
	for (size_t i = 0; i < columns->nr; i++) {
		enum column_kind kind = columns->at[i]->kind;
		double value = access_column__get_value(columns->at[i], sums, totals);

		if (kind == SHARE || kind == RATE)
			table__percent(table, value, 1);
		else if (kind == MEAN || isnan(value))
			table__double(table, value, 1);
		else
			table__u64(table, (u64)value);
	}
}
