// SPDX-License-Identifier: GPL-2.0-only
/* Hands the stacks of both sides to the flame graph of perfx convert. */
#include "tools/diff/flame.h"

#include "plugins/format/flame.h"
#include "tools/diff/stacks.h"
#include "tools/diff/table.h"

static void add_stacks(const struct diff *diff, const struct diff_event *event,
		       struct perfx_paths *paths, struct name_table *names)
{
	VEC(const struct profile_entry *) entries __cleanup(vec__cleanup) = {};
	VEC(struct perfx_path_item) items __cleanup(vec__cleanup) = {};

	vec__for_each(entry, &diff->profile.entries) {
		if ((*entry)->hidden || diff__get_event(diff, *entry) != event)
			continue;
		vec__push(&entries, *entry);
		vec__push(&items,
			  (struct perfx_path_item){ (const struct perfx_stack *)(*entry)->stack,
						    PERFX_NO_INDEX });
	}
	diff__add_paths(diff, paths, names, items.at, items.nr);
	for (size_t i = 0; i < items.nr; i++) {
		struct perfx_path *path = paths->at[items.at[i].path];

		*(diff__get_side(diff, entries.at[i]) == AFTER ? &path->weight : &path->baseline) +=
			diff__get_weight(diff, entries.at[i]);
	}
}

/* A function that has several rows takes the verdict of its largest change, which comes first. */
static void apply_verdicts(const struct diff *diff, const struct diff_event *event,
			   struct name_table *names)
{
	static const enum name_change changes[] = { [CHANGE_MORE] = NAME_MORE,
						    [CHANGE_LESS] = NAME_LESS,
						    [CHANGE_NEW] = NAME_NEW,
						    [CHANGE_GONE] = NAME_GONE };
	struct hash by_function __cleanup(hash__exit) = HASH_OF(enum name_change);

	vec__for_each(row, &diff->rows) {
		const char *function = diff__get_function(diff, *row);
		enum name_change *change;

		if (!function || (*row)->event != event || !change__is_significant((*row)->verdict))
			continue;
		change = hash__intern(&by_function, function, strlen(function), NULL);
		*change = *change ?: changes[(*row)->verdict];
	}
	vec__for_each(name, &names->list) {
		const enum name_change *change =
			hash__find(&by_function, (*name)->text, (*name)->length);
		bool has_row = diff__is_inclusive(diff) || !name__is_inlined(*name);

		(*name)->change = change && has_row ? *change : NAME_UNCHANGED;
	}
}

static void describe(const struct diff *diff, const struct diff_event *event, struct buf *out)
{
	struct buf filters __cleanup(buf__exit) = {};

	buf__printf(out, "%s: ", event->evsel->name);
	diff__format_total(diff, event, &event->busy, out);
	filter_opts__format(&session__opts(diff->profile.session)->filter, &filters);
	if (filters.size)
		buf__printf(out, "; only %s", buf__text(&filters));
	if (diff__find_function_key(diff) < 0)
		buf__add_text(out, "; colors need the sort key 'sym'");
	else
		buf__printf(out, "; colors are by %s cost",
			    diff__is_inclusive(diff) ? "inclusive" : "self");
}

int diff__draw(const struct diff *diff, struct output *output)
{
	const struct diff_event *event = diff->rows.nr ? diff->rows.at[0]->event : NULL;
	struct flame_opts opts = { .subtitle = "no samples",
				   .unit = "events",
				   .width = FLAME_DEFAULT_WIDTH,
				   .is_differential = true,
				   .compares_self = !diff__is_inclusive(diff) };
	struct buf subtitle __cleanup(buf__exit) = {};
	struct perfx_buf title = {};
	struct perfx_paths *paths =
		perfx_paths__new((struct perfx_pool *)session__pool(diff->profile.session), false);
	struct name_table names = {};

	diff__format_title(diff, &title);
	opts.title = perfx_buf__text(&title);
	if (event) {
		add_stacks(diff, event, paths, &names);
		apply_verdicts(diff, event, &names);
		describe(diff, event, &subtitle);
		opts.subtitle = buf__text(&subtitle);
		opts.unit = diff_event__get_unit(event);
	}
	flame__draw(paths, &names, &opts, (struct perfx_buf *)&output->buf);
	free(title.data);
	perfx_paths__delete(paths);
	name_table__exit(&names);
	return output__drain(output);
}
