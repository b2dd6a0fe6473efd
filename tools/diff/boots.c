// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/boots.h"

#include "util/base/hash.h"
#include "util/base/text.h"

#define ONE_BOOT_A_SIDE \
	"one boot a side cannot show how boots differ, so a change may come from the boot alone"
#define MORE_BOOTS "boot each side three times or more, in turn"

/* Gives each boot of @side an index, and each run of an unknown boot one of its own. */
static void assign_units(struct boots *boots, const struct run_origin *runs, enum side side,
			 bool groups_runs)
{
	struct hash units __cleanup(hash__exit) = HASH_OF(u32);
	u32 first_unit = boots->unit_sizes.nr;

	for (u32 i = 0; i < boots->units.nr; i++) {
		const char *id = runs[i].boot_id;
		u32 own_unit, *unit = &own_unit;
		bool is_new = true;

		if (runs[i].side != side)
			continue;
		if (id)
			unit = hash__intern(&units, id, strlen(id), &is_new);
		if (is_new || !groups_runs) {
			*unit = boots->unit_sizes.nr;
			vec__push(&boots->unit_sizes, 0);
		}
		boots->units.at[i] = *unit;
		boots->unit_sizes.at[*unit]++;
	}
	boots->nr_units[side] = boots->unit_sizes.nr - first_unit;
	boots->nr_boots[side] = hash__nr(&units);
}

static bool are_equal(const char *a, const char *b)
{
	return a && b && !strcmp(a, b);
}

void boots__init(struct boots *boots, const struct run_origin *runs, u32 nr_runs)
{
	*boots = (struct boots){ .is_one_boot = true };
	for (const struct run_origin *run = runs; run < runs + nr_runs; run++) {
		const char **release = &boots->releases[run->side];

		if (!boots->nr_runs[run->side]++)
			*release = run->release;
		*release = are_equal(*release, run->release) ? *release : NULL;
		boots->has_unknown_boot |= !run->boot_id;
		boots->is_one_boot &= are_equal(run->boot_id, runs->boot_id);
	}
	vec__extend(&boots->units, nr_runs);
	assign_units(boots, runs, BEFORE, true);
	assign_units(boots, runs, AFTER, true);
	if (boots->nr_boots[BEFORE] > 1 || boots->nr_boots[AFTER] > 1)
		return;
	boots->unit_sizes.nr = 0;
	assign_units(boots, runs, BEFORE, false);
	assign_units(boots, runs, AFTER, false);
}

void boots__exit(struct boots *boots)
{
	vec__exit(&boots->units);
	vec__exit(&boots->unit_sizes);
}

double boots__get_weight(const struct boots *boots, u32 run)
{
	return 1.0 / boots->unit_sizes.at[boots->units.at[run]];
}

void boots__add_cost(const struct boots *boots, u32 run, struct run_cost cost,
		     struct run_cost *series)
{
	series[boots->units.at[run]].cost += cost.cost;
	series[boots->units.at[run]].variance += cost.variance;
}

static bool has_one_boot_a_side(const struct boots *boots)
{
	return !boots->has_unknown_boot && !boots->is_one_boot && boots->nr_boots[BEFORE] == 1 &&
	       boots->nr_boots[AFTER] == 1;
}

static void describe_side(const struct boots *boots, enum side side, struct buf *out)
{
	u32 nr_runs = boots->nr_runs[side], nr_boots = boots->nr_boots[side];

	buf__printf(out, "%u run%s in %u boot%s %s", nr_runs, text__plural(nr_runs), nr_boots,
		    text__plural(nr_boots), side == BEFORE ? "before and " : "after");
}

void boots__describe(const struct boots *boots, struct buf *out)
{
	const char *const *releases = boots->releases;

	if (boots->has_unknown_boot || boots->is_one_boot) {
		buf__printf(out, "%u run%s before and %u after", boots->nr_runs[BEFORE],
			    text__plural(boots->nr_runs[BEFORE]), boots->nr_runs[AFTER]);
	} else {
		describe_side(boots, BEFORE, out);
		describe_side(boots, AFTER, out);
	}
	if (boots->is_one_boot)
		buf__add_text(out, ", in 1 boot, which cannot show how boots differ");
	else if (boots->has_unknown_boot)
		buf__add_text(out, "; boots not recorded");
	buf__add_char(out, '\n');
	if (releases[BEFORE] && releases[AFTER] && !are_equal(releases[BEFORE], releases[AFTER])) {
		buf__add_text(out, "Kernel ");
		text__add_safely(out, releases[BEFORE]);
		buf__add_text(out, " before and ");
		text__add_safely(out, releases[AFTER]);
		buf__add_text(out, " after\n");
	}
	if (has_one_boot_a_side(boots))
		buf__add_text(out, "Note: " ONE_BOOT_A_SIDE "\n");
}

void boots__warn(const struct boots *boots, struct diag *diag)
{
	if (!has_one_boot_a_side(boots))
		return;
	diag__warn(diag, ONE_BOOT_A_SIDE);
	diag__hint(diag, MORE_BOOTS);
}
