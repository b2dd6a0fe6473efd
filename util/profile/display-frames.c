// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/display-frames.h"

struct expansion_worker {
	struct expansion *expansion;
	struct cell_builder builders[MAX_SORT_KEYS], label_builder;
	struct hash by_symbol;		      /* to the id of a display frame, plus 1 */
	struct name_ids inlined;	      /* becomes a part of frame_names.inlined */
	VEC(struct frame_naming *) referrers; /* those that have an index in @inlined */
} __unshared;

struct expansion {
	struct display_frames *display_frames;
	bool is_by_symbol;
	VEC(const struct frame *) frames;
	struct expansion_worker *workers;
};

static bool depends_on_address(const struct sort_key *key)
{
	return key && (key->flags & KEY_OF_FRAME) && strcmp(key->name, "dso") &&
	       strcmp(key->name, "sym");
}

void frame__keep_lowest(const struct frame **kept, const struct frame *frame)
{
	if (!*kept || (compare(frame->site->offset, (*kept)->site->offset) ?:
			       strcmp(frame__dso_name(frame), frame__dso_name(*kept))) < 0)
		*kept = frame;
}

static u32 intern_display_frame(struct expansion_worker *worker, const struct sort_input *input)
{
	struct display_frames *display_frames = worker->expansion->display_frames;
	const struct sort_key *label_key = display_frames->label_key;
	const struct cell *key[1 + MAX_SORT_KEYS] = {}, **label = key, **cells = key + 1;
	const struct sort_keys *keys = display_frames->keys;
	struct display_frame *display_frame;
	bool is_new;

	for (size_t i = 0; i < keys->nr; i++) {
		if (!(keys->at[i].flags & KEY_OF_FRAME))
			continue;
		cells[i] = cells__intern(display_frames->cells, &worker->builders[i], &keys->at[i],
					 input);
		if (label_key && label_key->describe == keys->at[i].describe)
			*label = cells[i];
	}
	if (label_key && !*label)
		*label = cells__intern(display_frames->cells, &worker->label_builder, label_key,
				       input);
	display_frame = shared_hash__lock(&display_frames->table, key,
					  (1 + keys->nr) * sizeof(*key), &is_new);
	frame__keep_lowest(&display_frame->frame, input->frame);
	shared_hash__unlock(&display_frames->table, display_frame);
	return hash__id(display_frame);
}

const struct frame *display_frames__find_by_label(const struct display_frames *display_frames,
						  const struct cell *label)
{
	const struct display_frame *display_frame;
	const struct frame *frame = NULL;

	shared_hash__for_each(display_frame, &display_frames->table)
		if (display_frame->label == label)
			frame__keep_lowest(&frame, display_frame->frame);
	return frame;
}

struct sort_input sort_input__from_frame(const struct frame *frame, bool needs_line)
{
	const struct source_lines *lines = needs_line ? site__lines(frame->site) : NULL;

	return (struct sort_input){ .frame = frame,
				    .line = lines && lines->nr ? lines->at : NULL,
				    .is_inlined = frame->flags & FRAME_INLINED };
}

/* Most keys show only a frame's function and binary, and a function has many frames. */
static u32 intern_own_frame(struct expansion_worker *worker, const struct sort_input *input)
{
	const struct frame *frame = input->frame;
	const struct symbol *symbol = worker->expansion->is_by_symbol ? frame__symbol(frame) : NULL;
	u64 key[] = { (uintptr_t)symbol, (uintptr_t)frame->site->dso,
		      frame->cpumode << 1 | input->is_inlined };
	u32 *id;

	if (!symbol)
		return intern_display_frame(worker, input);
	id = hash__intern_words(&worker->by_symbol, hash__mix(hash__mix(key[2], key[0]), key[1]),
				key, sizeof(key));
	if (!*id)
		*id = 1 + intern_display_frame(worker, input);
	return *id - 1;
}

static u32 name_frame(void *context, const struct frame *frame, struct name_ids *ids)
{
	struct expansion_worker *worker = context;
	const struct display_frames *display_frames = worker->expansion->display_frames;
	unsigned int flags = display_frames->keys->flags |
			     (display_frames->label_key ? display_frames->label_key->flags : 0);
	struct sort_input input = sort_input__from_frame(frame, flags & KEY_NEEDS_LINES);
	enum frame_detail detail = flags & KEY_NEEDS_LINES ? DETAIL_INLINES : DETAIL_INLINE_NAMES;
	u32 nr = frame__count_levels(frame, display_frames->inlines ? detail : DETAIL_SYMBOL);
	u32 self = intern_own_frame(worker, &input);

	if (display_frames->omits_unresolved && !frame__is_resolved(frame))
		return self;
	if (nr == 1)
		vec__push(ids, self);
	for (u32 i = 0; nr > 1 && i < nr; i++) {
		struct frame_level level = frame__get_level(frame, detail, i);

		input.line = level.line;
		input.is_inlined = level.is_inlined;
		vec__push(ids, intern_display_frame(worker, &input));
	}
	return self;
}

static void list_frame(void *context, const struct frame *frame)
{
	vec__push(&((struct expansion *)context)->frames, frame);
}

static void expand_frame(void *context, size_t index, unsigned int worker_index)
{
	struct expansion *expansion = context;
	struct expansion_worker *worker = &expansion->workers[worker_index];
	const struct frame *frame = expansion->frames.at[index];
	struct frame_naming *naming = &expansion->display_frames->names.by_frame.at[frame->id];

	frame_naming__init(naming, &worker->inlined, frame, name_frame, worker);
	if (naming->nr > 1)
		vec__push(&worker->referrers, naming);
}

static void finish_worker(struct expansion_worker *worker, struct name_ids *inlined)
{
	vec__for_each(naming, &worker->referrers)
		(*naming)->at += inlined->nr;
	vec__for_each(id, &worker->inlined)
		vec__push(inlined, *id);
	for (size_t i = 0; i < MAX_SORT_KEYS; i++)
		cell_builder__exit(&worker->builders[i]);
	cell_builder__exit(&worker->label_builder);
	hash__exit(&worker->by_symbol);
	vec__exit(&worker->inlined);
	vec__exit(&worker->referrers);
}

static bool is_by_symbol(const struct display_frames *display_frames)
{
	const struct sort_keys *keys = display_frames->keys;

	for (size_t i = 0; i < keys->nr; i++)
		if (depends_on_address(&keys->at[i]))
			return false;
	return !depends_on_address(display_frames->label_key) &&
	       (display_frames->label_key || keys->flags & KEY_NEEDS_SYMBOLS);
}

void display_frames__init(struct display_frames *display_frames, struct frames *frames,
			  struct pool *pool)
{
	unsigned int nr_workers = pool__nr_workers(pool);
	struct expansion expansion = { display_frames, is_by_symbol(display_frames),
				       .workers = mem__zalloc_lines(nr_workers *
								    sizeof(*expansion.workers)) };

	for (unsigned int i = 0; i < nr_workers; i++)
		expansion.workers[i] =
			(struct expansion_worker){ &expansion, .by_symbol = HASH_OF(u32) };
	shared_hash__init(&display_frames->table, offsetof(struct display_frame, label));
	vec__extend(&display_frames->names.by_frame, frames__nr_frames(frames));
	frames__for_each(frames, list_frame, &expansion);
	pool__for_each(pool, expansion.frames.nr, expand_frame, &expansion);
	for (unsigned int i = 0; i < nr_workers; i++)
		finish_worker(&expansion.workers[i], &display_frames->names.inlined);
	vec__exit(&expansion.frames);
	free(expansion.workers);
}

void display_frames__exit(struct display_frames *display_frames)
{
	shared_hash__exit(&display_frames->table);
	frame_names__exit(&display_frames->names);
}
