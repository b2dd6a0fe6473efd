// SPDX-License-Identifier: GPL-2.0-only
#include "util/annotate/listing.h"

#include "util/base/percent.h"
#include "util/base/text.h"
#include "util/elf/signature.h"

#define PERCENT_WIDTH	 8
#define COUNT_WIDTH	 12
#define METRIC_WIDTH	 8
#define HOT_LINE_PERCENT 0.5

static bool is_same_text(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static bool is_same_level(const struct inline_level *a, const struct inline_level *b)
{
	return a->line == b->line && is_same_text(a->file, b->file) &&
	       is_same_text(a->name, b->name);
}

/* From the outermost level that differs from the last instruction's, down to the innermost. */
static void add_source_lines(struct listing *listing, const struct annotated_insn *insn,
			     const struct annotated_insn *last)
{
	u32 nr = listing__depth(listing, insn), had = last ? listing__depth(listing, last) : 0;
	u32 depth = 0;

	while (depth < min(nr, had) && is_same_level(annotated_insn__level(insn, depth),
						     annotated_insn__level(last, depth)))
		depth++;
	if (nr && depth == nr && had > nr)
		depth--;
	for (; depth < nr; depth++)
		vec__push(&listing->lines,
			  (struct listing_line){ insn, annotated_insn__level(insn, depth), depth });
}

/* Events can describe the same operations, so metrics are not added up across them. */
static void select_events(struct listing *listing)
{
	const struct annotation *annotation = listing->annotation;
	u64 most_branches = 0, most_latencies = 0;

	for (u32 event = 0; event < annotation->hotspots->events.nr; event++) {
		const struct metrics *total = &annotation->totals[event].metrics;

		if (total->cost.samples)
			vec__push(&listing->events, event);
		if (max(total->taken, total->runs_ended) > most_branches) {
			most_branches = max(total->taken, total->runs_ended);
			listing->branch_event = event;
		}
		if (total->nr_latencies > most_latencies) {
			most_latencies = total->nr_latencies;
			listing->latency_event = event;
		}
	}
}

void listing__init(struct listing *listing, const struct annotation *annotation,
		   struct sources *sources, const struct listing_opts *opts)
{
	const struct annotated_insn *last = NULL;

	*listing = (struct listing){
		.opts = *opts,
		.annotation = annotation,
		.sources = sources,
		.branch_event = -1,
		.latency_event = -1,
		.address_width =
			snprintf(NULL, 0, "%" PRIx64, vec__last(&annotation->insns).insn.address),
	};
	select_events(listing);
	vec__for_each(insn, &annotation->insns) {
		if (opts->source)
			add_source_lines(listing, insn, last);
		vec__push(&listing->lines, (struct listing_line){ insn });
		listing->raw_width = max(listing->raw_width, 3 * insn->insn.size);
		last = insn;
	}
}

void listing__exit(struct listing *listing)
{
	vec__exit(&listing->lines);
	vec__exit(&listing->events);
}

u64 listing__amount(const struct listing *listing, struct cost cost)
{
	return listing->opts.percent_type & PERCENT_OF_HITS ? cost.samples : cost.period;
}

u64 listing__get_total(const struct listing *listing, u32 event)
{
	const struct annotation *annotation = listing->annotation;

	return listing__amount(listing, listing->opts.percent_type & PERCENT_GLOBAL ?
						annotation->hotspots->events.at[event].total :
						annotation->function->costs[event]);
}

void listing__format_heading(const struct listing *listing, struct buf *out)
{
	const struct hot_function *function = listing->annotation->function;

	text__add_safely(out, symbol__name(function->symbol, function->dso));
	buf__add_text(out, " in ");
	text__add_safely(out, function->dso->name);
	vec__for_each(event, &listing->events) {
		struct cost cost = function->costs[*event];

		buf__printf(out, "%s %" PRIu64 " sample%s, ",
			    event == listing->events.at ? ":" : ";", cost.samples,
			    text__plural(cost.samples));
		format_percent(
			out, listing__amount(listing, cost),
			listing__amount(listing,
					listing->annotation->hotspots->events.at[*event].total),
			0, false);
		buf__add_text(out, " of ");
		text__add_safely(out, listing__event_name(listing, *event));
	}
}

/* The columns that may follow those of the events. */
enum metric {
	RUNS,
	TAKEN,
	MISPREDICTED,
	CYCLES,
	LATENCY,
	NR_METRICS
};

/* A count has a @total of 1. Nothing is known if @total is 0. */
struct ratio {
	u64 part, total;
	bool is_count;
};

static struct ratio get_metric(const struct insn_metrics *of, enum metric metric, bool is_branch)
{
	const struct metrics *metrics = &of->metrics;

	switch (metric) {
	case RUNS:
		return (struct ratio){ of->runs, !!of->runs, true };
	case TAKEN:
		if (!of->runs)
			return (struct ratio){ metrics->taken, !!metrics->taken, true };
		return (struct ratio){ metrics->taken, is_branch || metrics->taken ? of->runs : 0 };
	case MISPREDICTED:
		return (struct ratio){ metrics->mispredicted,
				       metrics->runs_ended ?: metrics->taken };
	case CYCLES:
		return (struct ratio){ metrics->cycles, metrics->nr_timed };
	default:
		return (struct ratio){ metrics->latency, metrics->nr_latencies };
	}
}

/* The event whose @metric is shown, or -1 if it has no column. */
static int get_event(const struct listing *listing, enum metric metric)
{
	int event = metric == LATENCY ? listing->latency_event : listing->branch_event;

	return event >= 0 && get_metric(&listing->annotation->totals[event], metric, false).part ?
		       event :
		       -1;
}

static int cost_width(const struct listing *listing, u32 event)
{
	int width = listing->opts.show_period ? COUNT_WIDTH : PERCENT_WIDTH;

	return listing->events.nr > 1 ?
		       max(width, (int)strlen(listing__event_name(listing, event))) :
		       width;
}

void listing__format_titles(const struct listing *listing, struct buf *out)
{
	static const char *const titles[] = { "Runs", "Taken", "Mispred", "Cycles", "Latency" };
	const char *measure = listing->opts.show_period	 ? "Period" :
			      listing->opts.show_samples ? "Samples" :
							   "Percent";

	vec__for_each(event, &listing->events) {
		const char *title =
			listing->events.nr > 1 ? listing__event_name(listing, *event) : measure;

		buf__repeat(out, ' ', cost_width(listing, *event) - (long)strlen(title));
		text__add_safely(out, title);
		buf__add_char(out, ' ');
	}
	for (int metric = 0; metric < NR_METRICS; metric++) {
		if (get_event(listing, metric) >= 0)
			buf__printf(out, "%*s ", METRIC_WIDTH, titles[metric]);
	}
	buf__add_text(out, "| Source and instructions");
}

static void format_cost(const struct listing *listing, u32 event, struct cost cost, struct buf *out)
{
	int width = cost_width(listing, event);

	if (!cost.samples)
		buf__repeat(out, ' ', width);
	else if (listing->opts.show_period || listing->opts.show_samples)
		buf__add_u64_padded(out, listing->opts.show_period ? cost.period : cost.samples,
				    width, ' ');
	else
		format_percent(out, listing__amount(listing, cost),
			       listing__get_total(listing, event), width, listing->opts.color);
	buf__add_char(out, ' ');
}

static void format_metric(struct ratio ratio, enum metric metric, struct buf *out)
{
	if (!ratio.total)
		buf__repeat(out, ' ', METRIC_WIDTH);
	else if (ratio.is_count)
		buf__add_u64_padded(out, ratio.part, METRIC_WIDTH, ' ');
	else if (metric == TAKEN || metric == MISPREDICTED)
		format_percent(out, ratio.part, ratio.total, METRIC_WIDTH, false);
	else
		buf__printf(out, "%*.1f", METRIC_WIDTH, (double)ratio.part / (double)ratio.total);
	buf__add_char(out, ' ');
}

/* They are blank if @insn is NULL. */
static void format_columns(const struct listing *listing, const struct annotated_insn *insn,
			   struct buf *out)
{
	vec__for_each(event, &listing->events)
		format_cost(listing, *event,
			    insn ? insn->by_event[*event].metrics.cost : (struct cost){}, out);
	for (int metric = 0; metric < NR_METRICS; metric++) {
		int event = get_event(listing, metric);

		if (event >= 0)
			format_metric(insn ? get_metric(&insn->by_event[event], metric,
							insn->insn.kind == INSN_CONDITIONAL) :
					     (struct ratio){},
				      metric, out);
	}
	buf__add_text(out, "| ");
}

static void format_insn(const struct listing *listing, const struct annotated_insn *insn,
			struct buf *out)
{
	buf__add_text(out, insn->is_jump_target ? "  > " : "    ");
	buf__add_hex_padded(out, insn->insn.address, listing->address_width, ' ');
	buf__add_text(out, ":  ");
	if (listing->opts.raw_bytes) {
		for (u8 i = 0; i < insn->insn.size; i++)
			buf__printf(out, "%02x ", insn->bytes[i]);
		buf__repeat(out, ' ', listing->raw_width - 3 * insn->insn.size + 1);
	}
	text__add_safely(out, insn->text);
}

/* Template arguments would push the source off the screen. */
static void add_short_name(struct buf *out, const char *name)
{
	struct buf text __cleanup(buf__exit) = {};

	signature__shorten(name, false, &text);
	text__add_safely(out, buf__text(&text));
}

static void format_source(const struct listing *listing, const struct inline_level *level,
			  bool is_inlined, struct buf *out)
{
	const char *path = level->file ?: "?", *text = NULL;

	if (level->file && level->line)
		text = sources__line(listing->sources,
				     dso__debug_file(listing->annotation->function->dso) ?:
					     listing->annotation->binary,
				     path, level->line);
	if (listing->opts.color)
		buf__add_text(out, "\033[34m");
	if (is_inlined) {
		add_short_name(out, level->name ?: "?");
		buf__add_text(out, " at ");
	}
	text__add_safely(out, listing->opts.full_paths ? path : text__basename(path));
	if (level->line)
		buf__printf(out, ":%u", level->line);
	if (listing->opts.color)
		buf__add_text(out, "\033[m");
	if (text && *text) {
		buf__add_text(out, "  ");
		text__add_safely(out, text);
	}
}

void listing__format_line(const struct listing *listing, const struct listing_line *line,
			  struct buf *out)
{
	format_columns(listing, line->level ? NULL : line->insn, out);
	if (!line->level) {
		format_insn(listing, line->insn, out);
		return;
	}
	buf__repeat(out, ' ', line->depth);
	format_source(listing, line->level, line->depth, out);
}

struct hot_line {
	struct cost cost;
	const struct inline_level *level;
	bool is_inlined;
};

static int compare_locations(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return strcmp(a->level->file ?: "", b->level->file ?: "") ?:
		       compare(a->level->line, b->level->line) ?:
		       strcmp(a->level->name ?: "", b->level->name ?: "");
}

static int compare_costs(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	return compare(b->cost.period, a->cost.period) ?: compare_locations(a, b);
}

/* By the first event. */
static void print_hot_lines(const struct listing *listing, struct buf *out)
{
	u32 event = listing->events.at[0];
	VEC(struct hot_line) lines __cleanup(vec__cleanup) = {};
	struct hot_line *first = NULL;

	vec__for_each(insn, &listing->annotation->insns) {
		u32 nr = listing__depth(listing, insn);

		if (nr)
			vec__push(&lines,
				  (struct hot_line){ insn->by_event[event].metrics.cost,
						     annotated_insn__level(insn, nr - 1), nr > 1 });
	}
	vec__sort(&lines, compare_locations);
	vec__for_each(line, &lines) {
		if (!first || compare_locations(first, line)) {
			first = line;
			continue;
		}
		cost__add(&first->cost, line->cost);
		line->cost = (struct cost){};
	}
	vec__sort(&lines, compare_costs);
	vec__for_each(line, &lines) {
		if (100.0 * line->cost.period <=
		    HOT_LINE_PERCENT * listing->annotation->function->costs[event].period)
			break;
		format_cost(listing, event, line->cost, out);
		format_source(listing, line->level, line->is_inlined, out);
		buf__add_char(out, '\n');
	}
	if (lines.nr)
		buf__add_char(out, '\n');
}

int listing__print(const struct listing *listing, bool hot_lines, struct output *output)
{
	struct buf *out = &output->buf;

	listing__format_heading(listing, out);
	buf__add_text(out, "\n\n");
	if (hot_lines)
		print_hot_lines(listing, out);
	listing__format_titles(listing, out);
	buf__add_char(out, '\n');
	vec__for_each(line, &listing->lines) {
		listing__format_line(listing, line, out);
		buf__add_char(out, '\n');
		if (output__drain(output))
			break;
	}
	return output->err;
}
