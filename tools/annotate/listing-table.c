// SPDX-License-Identifier: GPL-2.0-only
#include "tools/annotate/listing-table.h"

void listing__add_columns(struct table *table)
{
	table__add_columns(table,
			   "event dso sym address offset instruction function file line inlined_at "
			   "samples period overhead runs taken mispredicted cycles latency");
}

static void add_metrics(const struct listing *listing, u32 event, const struct insn_metrics *of,
			struct table *table)
{
	const struct metrics *total = &listing->annotation->totals[event].metrics;
	const struct metrics *metrics = &of->metrics;

	table__u64(table, metrics->cost.samples);
	table__u64(table, metrics->cost.period);
	table__percent(table, listing__amount(listing, metrics->cost),
		       listing__get_total(listing, event));
	table__u64_or_absent(table, of->runs, total->runs_ended);
	table__u64_or_absent(table, metrics->taken, total->runs_ended || total->taken);
	table__u64_or_absent(table, metrics->mispredicted, total->runs_ended || total->taken);
	table__mean(table, metrics->cycles, metrics->nr_timed);
	table__mean(table, metrics->latency, metrics->nr_latencies);
}

/* The calls that were inlined, from the innermost out. */
static void add_inlined_calls(const struct annotated_insn *insn, u32 nr, struct table *table)
{
	struct buf calls __cleanup(buf__exit) = {};

	for (u32 i = 1; i < nr; i++)
		buf__printf(&calls, "%s%s at %s:%u", i > 1 ? "; " : "", insn->levels[i].name ?: "?",
			    insn->levels[i].file ?: "?", insn->levels[i].line);
	table__text(table, calls.size ? buf__text(&calls) : NULL);
}

static void add_row(const struct listing *listing, u32 event, const struct annotated_insn *insn,
		    struct table *table)
{
	const struct hot_function *function = listing->annotation->function;
	u32 nr = listing__depth(listing, insn);
	struct inline_level level =
		nr ? *annotated_insn__level(insn, nr - 1) : (struct inline_level){};

	table__text(table, listing__event_name(listing, event));
	table__text(table, function->dso->name);
	table__text(table, symbol__name(function->symbol, function->dso));
	table__address(table, insn->insn.address);
	table__address(table, insn->insn.address - listing->annotation->insns.at[0].insn.address);
	table__text(table, insn->text);
	table__text(table, level.name);
	table__text(table, level.file);
	table__u64_or_absent(table, level.line, level.line);
	add_inlined_calls(insn, nr, table);
	add_metrics(listing, event, &insn->by_event[event], table);
}

void listing__add_rows(const struct listing *listing, struct table *table)
{
	vec__for_each(event, &listing->events) {
		vec__for_each(insn, &listing->annotation->insns)
			add_row(listing, *event, insn, table);
	}
}
