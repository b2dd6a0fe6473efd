// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/stacks.h"

#include <math.h>

#include "tools/diff/stable-keys.h"
#include "util/profile/sort-keys.h"

struct stable_naming {
	struct name_table *names;
	struct sort_key key;
	enum frame_detail detail;
};

/* The names have no binary, since that may be another on each side. */
static u32 name_frame(void *context, const struct frame *frame, struct name_ids *ids)
{
	const struct stable_naming *naming = context;
	struct buf scratch __cleanup(buf__exit) = {};

	if (naming->detail == DETAIL_SYMBOL && (frame->flags & FRAME_INLINED))
		return 0;
	for (u32 i = 0; i < frame__count_levels(frame, naming->detail); i++) {
		struct frame_level level = frame__get_level(frame, naming->detail, i);
		struct sort_input input = { NULL, frame, level.line, level.is_inlined };
		struct perfx_frame shown = { .flags = frame__get_public_flags(frame, level) };

		scratch.size = 0;
		shown.function = naming->key.describe(&naming->key, &input, &scratch).text;
		vec__push(ids, name_table__intern_frame(naming->names, &shown));
	}
	return 0;
}

void diff__add_paths(const struct diff *diff, struct perfx_paths *paths, struct name_table *names,
		     struct perfx_path_item *items, size_t nr_items)
{
	struct session *session = diff->profile.session;
	struct frame_names frame_names __cleanup(frame_names__exit) = {};
	struct stable_naming naming = { names, *sort_key__named("sym"),
					session__opts(session)->symbol.inlines ? DETAIL_INLINES :
										 DETAIL_SYMBOL };

	sort_key__stabilize(&naming.key, &diff->unresolved);
	frames__resolve(session__frames(session), session__pool(session), naming.detail);
	frame_names__build(&frame_names, session__frames(session), session__pool(session),
			   (struct path_item *)items, nr_items, name_frame, &naming);
	paths__add_stacks((struct paths *)paths, &frame_names, (struct path_item *)items, nr_items);
}

/* Weights are integers, so they are not divided by the work but scaled to the first run's. */
u64 diff__get_weight(const struct diff *diff, const struct profile_entry *entry)
{
	const struct diff_event *event = diff__get_event(diff, entry);
	double scale = event->runs[entry->thread->machine->index].scale *
		       (diff->opts->work ? diff->opts->work[0] : 1) /
		       event->noise.nr_runs[diff__get_side(diff, entry)];

	return llround((double)entry->period * scale);
}

int diff__find_function_key(const struct diff *diff)
{
	static const char *const names[] = { "sym", "waiter", "wchan", LOCK_CALLER_KEY };
	int index = -1;

	for (size_t i = 0; i < ARRAY_SIZE(names) && index < 0; i++)
		index = sort_keys__find(&diff->keys, names[i]);
	return index;
}

bool diff__is_inclusive(const struct diff *diff)
{
	return diff->opts->children || sort_keys__find(&diff->keys, "sym") < 0;
}

const char *diff__get_function(const struct diff *diff, const struct diff_row *row)
{
	int index = diff__find_function_key(diff);

	return index < 0 ? NULL : row->cells[index]->text;
}

void diff__format_title(const struct diff *diff, struct perfx_buf *title)
{
	const struct session *session = diff->profile.session;
	u32 nr_before = diff->opts->nr_before;

	title__add_inputs(title, session__machine(session, 0)->input.name, nr_before);
	perfx_buf__add_text(title, " → ");
	title__add_inputs(title, session__machine(session, nr_before)->input.name,
			  diff->nr_runs - nr_before);
}

const char *diff_event__get_unit(const struct diff_event *event)
{
	return evsel__is_clock(event->evsel) ? "ns" : event->evsel->unit ?: "events";
}
