// SPDX-License-Identifier: GPL-2.0-only
/*
 * A histogram is built in three passes, each over fewer items than the one before.
 *
 * 1. Workers take ranges of the profile's entries. They assign each entry to a part by its leaf
 *    function, and list the distinct origins in the range: an event, a thread and field values.
 *    Each origin then gets a context: its event, and the cells of the keys that are the same for
 *    all frames, such as comm.
 * 2. Workers reduce the stacks of each part to paths of display frames, and merge equal paths.
 *    Stacks that differ only in their addresses become one path.
 * 3. Workers sum the paths into rows: see hist-rows.c.
 */
#include "util/profile/hist-rows.h"

#define PATH_KEY_OFFSET offsetof(struct hist_path, context)
#define PATH_HEAD_WORDS \
	((offsetof(struct hist_path, display_frames) - PATH_KEY_OFFSET) / sizeof(u32))
#define PREFETCH_DISTANCE 4
#define MIN_RANGE_SIZE	  4096
#define RANGES_PER_WORKER 4

struct event_column {
	u32 table, member;
};

enum parent_match {
	PARENT_UNTRIED,
	PARENT_MATCHES,
	PARENT_DIFFERS,
};

/* An entry that is on its way into a path. */
struct member {
	const struct profile_entry *entry;
	u32 origin; /* its id in the range */
	u32 self;   /* as in the path */
};

DEFINE_VEC(members, struct member);

/* What entries have beside their stack. */
struct origin {
	const struct profile_entry *entry; /* the first */
	const struct frame *parent;
	struct cost total, shown;
	u32 context;
};

struct entry_range {
	struct hash origins;
	struct members members[NR_PATH_PARTS];
} __unshared;

struct part {
	struct name_ids key; /* of the path that is being found */
	struct hash paths;
} __unshared;

struct builder {
	struct hists *hists;
	const struct hist_opts *opts;
	const struct profile *profile;
	bool needs_stacks;
	struct event_column *events; /* by slot */
	struct hash contexts;
	struct cell_builder cell_builder;
	_Atomic u8 *parent_matches; /* by site */
	struct entry_range *ranges;
	size_t nr_ranges;
	struct part parts[NR_PATH_PARTS];
};

static bool needs_stacks(const struct hist_opts *opts)
{
	return opts->children || opts->chain_key;
}

void hist_opts__prepare(const struct hist_opts *opts, struct profile_opts *profile_opts)
{
	profile_opts->stacks |= needs_stacks(opts);
	profile_opts->symbols |= opts->chain_key || opts->hide_unresolved;
	profile_opts->keep_hidden = profile_opts->unbiased = true;
}

static void make_tables(struct builder *builder)
{
	const struct session *session = builder->profile->session;
	struct hists *hists = builder->hists;

	builder->events = mem__zalloc(session__nr_events(session), sizeof(*builder->events));
	for (size_t slot = 0; slot < session__nr_events(session); slot++) {
		const struct evsel *evsel = session__event(session, slot);
		u32 table = hists->tables.nr;

		if (builder->opts->grouping == GROUP_AS_RECORDED && evsel->leader->slot < slot)
			table = builder->events[evsel->leader->slot].table;
		else if (builder->opts->grouping == GROUP_ALL && !evsel->is_sideband)
			for (table = 0; table < hists->tables.nr; table++)
				if (!hists->tables.at[table].events.at->evsel->is_sideband)
					break;
		vec__extend(&hists->tables, table + 1);
		builder->events[slot] =
			(struct event_column){ table, hists->tables.at[table].events.nr };
		vec__push(&hists->tables.at[table].events, (struct hist_event){ evsel });
	}
}

static const struct frame *find_parent(struct builder *builder, const struct stack *stack)
{
	for (u32 i = 0; i < stack->nr; i++) {
		_Atomic u8 *match = &builder->parent_matches[stack->frames[i]->site->id];

		if (*match == PARENT_UNTRIED) {
			const char *name = frame__symbol_name(stack->frames[i]);

			*match = name && !regexec(builder->opts->parent, name, 0, NULL, 0) ?
					 PARENT_MATCHES :
					 PARENT_DIFFERS;
		}
		if (*match == PARENT_MATCHES)
			return stack->frames[i];
	}
	return NULL;
}

static struct hist_context *make_context(struct builder *builder, const struct profile_entry *entry,
					 const struct frame *parent)
{
	const struct sort_keys *keys = builder->opts->keys;
	u64 words[1 + MAX_SORT_KEYS] = { entry->evsel->slot };
	const u64 *fields = entry->fields;

	for (size_t i = 0; i < keys->nr; i++) {
		const struct sort_key *key = &keys->at[i];
		struct sort_input input = { .frame = key->flags & KEY_IS_PARENT ? parent : NULL };
		u64 field = key->get ? *fields++ : 0;

		if (key->flags & KEY_OF_FRAME)
			continue;
		if ((key->flags & KEY_FIELD_IS_FRAME) && field)
			input = sort_input__from_frame((const struct frame *)(uintptr_t)field,
						       key->flags & KEY_NEEDS_LINES);
		input.entry = entry;
		input.field = field;
		words[1 + i] = (uintptr_t)cells__intern(&builder->hists->cells,
							&builder->cell_builder, key, &input);
	}
	return hash__intern(&builder->contexts, words, (1 + keys->nr) * sizeof(u64), NULL);
}

static struct origin *find_origin(const struct builder *builder, struct entry_range *range,
				  const struct profile_entry *entry, const struct frame *parent)
{
	u64 key[3 + PROFILE_MAX_FIELDS];
	size_t nr_fields = builder->profile->opts.nr_fields;
	struct origin *origin;
	u64 code;

	key[0] = (uintptr_t)entry->evsel;
	key[1] = (uintptr_t)entry->thread;
	key[2] = (uintptr_t)parent;
	code = hash__mix(key[0] + key[2], key[1]);
	for (size_t i = 0; i < nr_fields; i++)
		code = hash__mix(code, key[3 + i] = entry->fields[i]);
	origin = hash__intern_words(&range->origins, code, key, (3 + nr_fields) * sizeof(u64));
	if (!origin->entry)
		*origin = (struct origin){ entry, parent };
	return origin;
}

/* From a member to its frames is a trail of pointers: start on each early. */
static inline void prefetch_stacks(const struct member *next)
{
	const struct stack *stack = next[PREFETCH_DISTANCE].entry->stack;

	stack__prefetch(next[2 * PREFETCH_DISTANCE].entry->stack);
	for (u32 i = 0; i < stack->nr; i++)
		__builtin_prefetch(&stack->frames[i]->id);
}

static void add_to_path(const struct builder *builder, struct part *part,
			const struct member *member, u32 context)
{
	const struct profile_measure *measure = &builder->hists->measure;
	struct hist_path *path;

	part->key.nr = PATH_HEAD_WORDS;
	if (builder->needs_stacks)
		frame_names__append(&builder->hists->display_frames.names, member->entry->stack,
				    &part->key);
	part->key.at[0] = context;
	part->key.at[1] = member->self;
	part->key.at[2] = part->key.nr - PATH_HEAD_WORDS;
	path = hash__intern(&part->paths, part->key.at, part->key.nr * sizeof(u32), NULL);
	cost__add(&path->cost, (struct cost){ member->entry->samples, member->entry->period });
	if (!measure->size)
		return;
	path->sums = path->sums ?: arena__zalloc(&part->paths.arena, measure->size);
	measure->merge(path->sums, profile__get_sums(builder->profile, member->entry));
}

static void add_members(const struct builder *builder, struct part *part,
			const struct hash *origins, const struct members *members)
{
	for (size_t i = 0; i < members->nr; i++) {
		const struct origin *origin = hash__at(origins, members->at[i].origin);

		if (i + 4 * PREFETCH_DISTANCE < members->nr)
			__builtin_prefetch(&members->at[i + 4 * PREFETCH_DISTANCE].entry->period);
		if (builder->needs_stacks && i + 2 * PREFETCH_DISTANCE < members->nr)
			prefetch_stacks(&members->at[i]);
		add_to_path(builder, part, &members->at[i], origin->context);
	}
}

static void find_paths(void *context, size_t index, unsigned int worker)
{
	struct builder *builder = context;
	struct part *part = &builder->parts[index];

	part->paths.value_size = PATH_KEY_OFFSET;
	vec__reserve(&part->key, PATH_HEAD_WORDS);
	for (struct entry_range *range = builder->ranges;
	     range < builder->ranges + builder->nr_ranges; range++) {
		add_members(builder, part, &range->origins, &range->members[index]);
		vec__exit(&range->members[index]);
	}
	vec__exit(&part->key);
}

static void add_entry(struct builder *builder, struct entry_range *range,
		      const struct profile_entry *entry)
{
	const struct hist_opts *opts = builder->opts;
	const struct frame *parent = opts->parent ? find_parent(builder, entry->stack) : NULL;
	struct cost cost = { entry->samples, entry->period };
	struct origin *origin;
	u32 self;

	if (opts->hide_unresolved && !frame__is_resolved(entry->self))
		return;
	origin = find_origin(builder, range, entry, parent);
	cost__add(&origin->total, cost);
	if (entry->hidden || (opts->parent && opts->exclude_other && !parent))
		return;
	cost__add(&origin->shown, cost);
	self = builder->hists->display_frames.names.by_frame.at[entry->self->id].self;
	vec__push(&range->members[self % NR_PATH_PARTS],
		  (struct member){ entry, hash__id(origin),
				   self << 1 | frame__is_kernel(entry->self) });
}

static void add_range(void *context, size_t index, unsigned int worker)
{
	struct builder *builder = context;
	const struct profile_entry *const *entries = builder->profile->entries.at;
	size_t nr = builder->profile->entries.nr, end = nr * (index + 1) / builder->nr_ranges;

	builder->ranges[index].origins = HASH_OF(struct origin);
	for (size_t i = nr * index / builder->nr_ranges; i < end; i++) {
		if (i + 6 * PREFETCH_DISTANCE < end) {
			__builtin_prefetch(entries[i + 6 * PREFETCH_DISTANCE]);
			__builtin_prefetch(&entries[i + 6 * PREFETCH_DISTANCE]->evsel);
			__builtin_prefetch(&entries[i + 2 * PREFETCH_DISTANCE]->self->id);
		}
		add_entry(builder, &builder->ranges[index], entries[i]);
	}
}

static void add_origins(struct builder *builder, const struct hash *origins)
{
	struct origin *origin;

	hash__for_each(origin, origins) {
		struct event_column column = builder->events[origin->entry->evsel->slot];
		struct hist *hist = &builder->hists->tables.at[column.table];
		struct hist_event *event = &hist->events.at[column.member];
		struct hist_context *context;

		cost__add(&event->total, origin->total);
		cost__add(&event->shown, origin->shown);
		if (!origin->shown.samples)
			continue;
		context = make_context(builder, origin->entry, origin->parent);
		context->hist = hist;
		context->event = event;
		origin->context = hash__id(context);
	}
}

static void find_all_paths(struct builder *builder)
{
	struct pool *pool = session__pool(builder->profile->session);

	builder->nr_ranges = min(1 + builder->profile->entries.nr / MIN_RANGE_SIZE,
				 (size_t)RANGES_PER_WORKER * pool__nr_workers(pool));
	builder->ranges = mem__zalloc_lines(builder->nr_ranges * sizeof(*builder->ranges));
	pool__for_each(pool, builder->nr_ranges, add_range, builder);
	for (size_t i = 0; i < builder->nr_ranges; i++)
		add_origins(builder, &builder->ranges[i].origins);
	pool__for_each(pool, NR_PATH_PARTS, find_paths, builder);
	for (size_t i = 0; i < builder->nr_ranges; i++)
		hash__exit(&builder->ranges[i].origins);
	free(builder->ranges);
}

static void init_display_frames(struct hists *hists, const struct profile *profile)
{
	const struct hist_opts *opts = &hists->opts;
	struct frames *frames = session__frames(profile->session);
	unsigned int flags = opts->keys->flags | (opts->chain_key ? opts->chain_key->flags : 0);

	hists->display_frames = (struct display_frames){
		.keys = opts->keys,
		.label_key = opts->chain_key,
		.inlines = needs_stacks(opts) && session__opts(profile->session)->symbol.inlines &&
			   (flags & (KEY_NEEDS_SYMBOLS | KEY_NEEDS_LINES)),
		.omits_unresolved = opts->hide_unresolved,
		.cells = &hists->cells,
	};
	if (profile->opts.symbols)
		frames__resolve(frames, session__pool(profile->session),
				flags & KEY_NEEDS_LINES	      ? DETAIL_LINE :
				hists->display_frames.inlines ? DETAIL_INLINE_NAMES :
								DETAIL_SYMBOL);
	display_frames__init(&hists->display_frames, frames, session__pool(profile->session));
}

void hists__build(struct hists *hists, const struct profile *profile, const struct hist_opts *opts)
{
	struct builder builder = {
		.hists = hists,
		.opts = opts,
		.profile = profile,
		.needs_stacks = needs_stacks(opts),
		.contexts.value_size = offsetof(struct hist_context, slot),
		.parent_matches =
			mem__zalloc(frames__nr_sites(session__frames(profile->session)), 1),
	};

	*hists = (struct hists){ .opts = *opts, .measure = profile->opts.measure };
	cells__init(&hists->cells);
	init_display_frames(hists, profile);
	make_tables(&builder);
	find_all_paths(&builder);
	for (size_t part = 0; part < NR_PATH_PARTS; part++)
		hists->paths[part] = builder.parts[part].paths;
	hists__sum_paths(hists, &builder.contexts, session__pool(profile->session));
	cell_builder__exit(&builder.cell_builder);
	free(builder.events);
	hash__exit(&builder.contexts);
	free(builder.parent_matches);
}

void hists__exit(struct hists *hists)
{
	hists__free_rows(hists);
	vec__for_each(hist, &hists->tables) {
		vec__exit(&hist->events);
		vec__exit(&hist->rows);
	}
	vec__exit(&hists->tables);
	display_frames__exit(&hists->display_frames);
	cells__exit(&hists->cells);
	for (size_t part = 0; part < NR_PATH_PARTS; part++)
		hash__exit(&hists->paths[part]);
}
