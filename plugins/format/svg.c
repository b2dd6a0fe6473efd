// SPDX-License-Identifier: GPL-2.0-only
/* The svg format: a flame graph of one event. */
#include <inttypes.h>
#include <stdlib.h>

#include "flame.h"
#include "formats.h"
#include "totals.h"

struct svg {
	struct flame_opts flame;
	int weight;
	bool by_thread;
};

static void describe_total(const struct total *total, struct perfx_buf *out)
{
	bool has_counts = perfx_event__has_sample_counts(total->event);

	if (has_counts)
		perfx_buf__printf(out, "%" PRIu64 " sample%s of ", total->samples,
				  total->samples == 1 ? "" : "s");
	perfx_buf__add_text(out, total->name);
	if (perfx_event__is_clock(total->event))
		perfx_buf__printf(out, ", %.3f s", (double)total->period / 1e9);
	else if (total->period != total->samples || !has_counts)
		perfx_buf__printf(out, ", %" PRIu64 " %s", total->period, total__get_unit(total));
	if (total->nr_lost)
		perfx_buf__printf(out, "; %" PRIu64 " more were lost", total->nr_lost);
}

static void describe(struct perfx_session *session, const struct total *total,
		     struct perfx_buf *out)
{
	const char *filters = perfx_session__describe_filters(session);

	if (total)
		describe_total(total, out);
	else
		perfx_buf__add_text(out, "no samples");
	if (*filters)
		perfx_buf__printf(out, "; percentages are of what %s keeps", filters);
}

static void add_paths(const struct svg *svg, struct perfx_session *session,
		      const struct total *totals, struct perfx_paths *paths,
		      struct name_table *names)
{
	const struct total *selected = totals__find_main(totals);
	AUTO_FREE PERFX_ARRAY(struct perfx_path_item) items = {};
	AUTO_FREE PERFX_ARRAY(uint64_t) weights = {};

	for (size_t i = 0; i < perfx_session__nr_entries(session); i++) {
		const struct perfx_entry *entry = perfx_session__entry(session, i);

		if (totals__find(totals, entry) != selected)
			continue;
		*perfx_array__add(&items) = (struct perfx_path_item){
			entry->stack, name_table__intern_root(names, entry, svg->by_thread)
		};
		*perfx_array__add(&weights) = entry__get_weight(entry, svg->weight);
	}
	perfx_session__add_paths(session, paths, items.at, items.nr, name_table__add_frames, names);
	for (size_t i = 0; i < items.nr; i++)
		paths->at[items.at[i].path]->weight += weights.at[i];
}

static void draw(struct svg *svg, struct perfx_session *session)
{
	AUTO_FREE struct total *totals = totals__join_cores(totals__new(session));
	struct perfx_paths *paths =
		perfx_paths__new(perfx_session__pool(session), svg->flame.is_inverted);
	const struct total *selected = totals__find_main(totals);
	AUTO_FREE struct perfx_buf title = {}, subtitle = {};
	struct name_table names = {};

	add_paths(svg, session, totals, paths, &names);
	describe(session, selected, &subtitle);
	if (svg->flame.is_inverted)
		perfx_buf__add_text(&subtitle, "; callers hang below their callees");
	title__add_inputs(&title, perfx_session__input(session, 0)->name,
			  perfx_session__nr_inputs(session));
	svg->flame.title = svg->flame.title ?: perfx_buf__text(&title);
	svg->flame.subtitle = perfx_buf__text(&subtitle);
	svg->flame.unit =
		selected && svg->weight == WEIGHT_PERIOD ? total__get_unit(selected) : "samples";
	flame__draw(paths, &names, &svg->flame, perfx_session__output(session));
	totals__warn_of_others(totals, session, selected);
	perfx_paths__delete(paths);
	name_table__exit(&names);
}

static int run(struct perfx_session *session, void *state)
{
	struct svg *svg = state;
	int err;

	if (svg->flame.width < FLAME_MIN_WIDTH || svg->flame.width > FLAME_MAX_WIDTH)
		return perfx_session__usage(session, "--width takes %d to %d pixels",
					    FLAME_MIN_WIDTH, FLAME_MAX_WIDTH);
	err = perfx_session__aggregate(
		session, PERFX_PROFILE_STACKS | PERFX_PROFILE_ANY_ADDRESS | PERFX_PROFILE_BY_COMM,
		0);
	if (err)
		return err;
	draw(svg, session);
	return 0;
}

#define OPTION(type, name, member, argument, help) \
	PERFX_OPTION(type, 0, name, struct svg, member, argument, help)

static const struct perfx_option options[] = {
	OPTION(CHOICE, "weight", weight, WEIGHTS,
	       "what to count, or a tracepoint's field (default: period)"),
	OPTION(STRING, "title", flame.title, "TEXT", "the heading (default: the input's name)"),
	OPTION(UINT, "width", flame.width, "PIXELS", "the picture's width (default: 1200)"),
	OPTION(UINT, "rows", flame.nr_rows, "N",
	       "rows to draw (default: all but deep, narrow ones)"),
	OPTION(BOOL, "by-thread", by_thread, NULL,
	       "put stacks under their thread, not their process"),
	OPTION(BOOL, "inverted", flame.is_inverted, NULL, "merge stacks from the leaf, at the top"),
	{},
};

const struct perfx_plugin svg_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.name = "svg",
	.summary = "a flame graph, as a picture",
	.extensions = ".svg",
	.options = options,
	.state_size = sizeof(struct svg),
	.defaults = &(const struct svg){ .flame.width = FLAME_DEFAULT_WIDTH },
	.run = run,
};
