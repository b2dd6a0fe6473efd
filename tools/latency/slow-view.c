// SPDX-License-Identifier: GPL-2.0-only
/* Shows the comparison of slow calls as a table, and as a differential flame graph. */
#include <math.h>

#include "plugins/format/flame.h"
#include "tools/latency/slow.h"
#include "util/base/text.h"

#define COLUMNS "<sym <dso <state extra:ns share slow:ns rest:ns calls"

static const char *const state_names[] = { "running", "runnable", "blocked" };

static bool is_valid(const struct comparison *comparison)
{
	return comparison->nr_calls[GROUP_SLOW] && comparison->nr_calls[GROUP_REST];
}

static void describe_groups(const struct comparison *comparison, struct buf *out)
{
	const u64 *nr_calls = comparison->nr_calls;

	buf__printf(out, "%" PRIu64 " of %" PRIu64 " calls took ", nr_calls[GROUP_SLOW],
		    nr_calls[GROUP_SLOW] + nr_calls[GROUP_REST]);
	format_duration(out, (double)comparison->threshold_ns);
	buf__add_text(out, " or more: ");
	format_duration(out, comparison->total.ns[GROUP_SLOW]);
	buf__add_text(out, " on average, against ");
	format_duration(out, comparison->total.ns[GROUP_REST]);
}

static void print_candidate(const struct latency *latency, struct table *table,
			    const struct comparison *comparison, const struct candidate *candidate)
{
	double extra = group_cost__get_extra(&candidate->cost);

	if (table->format != TABLE_ALIGNED)
		table__text(table, comparison->row->name);
	table__text(table, candidate->function ?: "[unknown]");
	table__text(table, candidate->dso);
	table__text(table, state_names[candidate->state]);
	table__duration(table, llround(extra));
	table__percent(table, extra, group_cost__get_extra(&comparison->total));
	table__duration(table, llround(candidate->cost.ns[GROUP_SLOW]));
	table__duration(table, llround(candidate->cost.ns[GROUP_REST]));
	table__u64(table, candidate->nr_slow_calls);
	if (latency->opts->shows_all)
		table__text(table, candidate->is_cause ? "cause" : "noise");
	latency__add_stack(latency, table, candidate->heaviest->stack, candidate->heaviest->depth);
}

static void print_candidates(const struct latency *latency, struct table *table,
			     const struct comparison *comparison)
{
	size_t nr_left = latency->opts->top ?: SIZE_MAX;

	vec__for_each(each, &comparison->candidates) {
		if (!nr_left || group_cost__get_extra(&(*each)->cost) <= 0)
			break;
		if (!(*each)->is_cause && !latency->opts->shows_all)
			continue;
		print_candidate(latency, table, comparison, *each);
		nr_left--;
	}
}

static void begin_table(const struct latency *latency, struct table *table, struct output *output)
{
	latency__begin_table(latency, table, output,
			     latency->opts->format == TABLE_ALIGNED ? COLUMNS : "<span " COLUMNS);
	table__add_columns(table, latency->opts->shows_all ? "<verdict <stack" : "<stack");
}

static bool has_cause(const struct comparison *comparison)
{
	vec__for_each(candidate, &comparison->candidates)
		if ((*candidate)->is_cause)
			return true;
	return false;
}

static void warn_of_missing_cause(const struct comparison *comparison, struct diag *diag)
{
	const struct latency_row *row = comparison->row;

	if (row->count && !row->calls.nr)
		diag__warn(diag, "no call of '%s' starts and ends in one thread", row->name);
	else if (!is_valid(comparison))
		diag__warn(diag, "nothing to compare for '%s': %" PRIu64 " of %zu calls are slow",
			   row->name, comparison->nr_calls[GROUP_SLOW], row->calls.nr);
	else if (!has_cause(comparison))
		diag__warn(diag, "no cause stands out from noise in the slow calls of '%s'",
			   row->name);
	if (is_valid(comparison) && !has_cause(comparison) &&
	    2 * comparison->unsampled_extra_ns > group_cost__get_extra(&comparison->total))
		diag__hint(
			diag,
			"most of their extra time has no samples: raise -F, or record more calls");
}

static int print_aligned(const struct latency *latency, struct output *output,
			 const struct comparison *comparison, bool is_first)
{
	struct table table;

	buf__add_text(&output->buf, is_first ? "# " : "\n# ");
	text__add_safely(&output->buf, comparison->row->name);
	buf__add_text(&output->buf, ": ");
	describe_groups(comparison, &output->buf);
	buf__add_char(&output->buf, '\n');
	begin_table(latency, &table, output);
	print_candidates(latency, &table, comparison);
	return table__end(&table);
}

static void push_name(struct perfx_name_ids *ids, struct name_table *names, const char *name,
		      enum name_kind kind)
{
	vec__push(ids, name_table__intern(names, name ?: "[unknown]", "", kind));
}

static void add_paths(const struct latency *latency, struct perfx_paths *paths,
		      struct name_table *names, const struct comparison *comparison)
{
	struct perfx_name_ids ids __cleanup(vec__cleanup) = {};
	enum frame_detail detail =
		session__opts(latency->session)->symbol.inlines ? DETAIL_INLINES : DETAIL_SYMBOL;
	struct stack_cost *entry;

	hash__for_each(entry, &comparison->stacks) {
		struct perfx_path *path;

		push_name(&ids, names, comparison->row->name, NAME_USER);
		for (u32 i = entry->depth; i--;) {
			const struct frame *frame = entry->stack->frames[i];

			for (u32 level = frame__count_levels(frame, detail); level--;)
				push_name(&ids, names,
					  frame__get_level(frame, detail, level).function,
					  frame__is_kernel(frame) ? NAME_KERNEL : NAME_USER);
		}
		if (entry->state != SPAN_RUNNING)
			push_name(&ids, names,
				  entry->state == SPAN_BLOCKED ? "[blocked]" : "[runnable]",
				  NAME_KERNEL);
		path = perfx_paths__intern(paths, &ids);
		path->weight += llround(entry->cost.ns[GROUP_SLOW]);
		path->baseline += llround(entry->cost.ns[GROUP_REST]);
	}
}

static int draw_paths(struct perfx_paths *paths, const struct name_table *names,
		      struct output *output)
{
	const struct flame_opts opts = {
		.title = "Slow calls against the rest",
		.subtitle = "the average time in one call",
		.unit = "ns",
		.width = FLAME_DEFAULT_WIDTH,
		.is_differential = true,
	};

	flame__draw(paths, names, &opts, (struct perfx_buf *)&output->buf);
	return output__drain(output);
}

int latency__print_slow(struct latency *latency, struct output *output, struct output *flame_graph)
{
	bool is_aligned = latency->opts->format == TABLE_ALIGNED;
	size_t nr_printed = 0;
	struct table table;
	struct perfx_paths *paths =
		perfx_paths__new((struct perfx_pool *)session__pool(latency->session), false);
	struct name_table names = {};
	int err = 0;

	if (!is_aligned)
		begin_table(latency, &table, output);
	vec__for_each(row, &latency->rows) {
		struct comparison comparison;

		comparison__init(&comparison, latency, *row);
		warn_of_missing_cause(&comparison, session__diag(latency->session));
		if (!is_aligned)
			print_candidates(latency, &table, &comparison);
		else if (is_valid(&comparison))
			err = err ?: print_aligned(latency, output, &comparison, !nr_printed++);
		if (flame_graph)
			add_paths(latency, paths, &names, &comparison);
		comparison__exit(&comparison);
	}
	if (!is_aligned)
		err = table__end(&table);
	if (!err && flame_graph)
		err = draw_paths(paths, &names, flame_graph);
	perfx_paths__delete(paths);
	name_table__exit(&names);
	return err;
}
