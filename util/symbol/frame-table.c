// SPDX-License-Identifier: GPL-2.0-only
/*
 * The frames and sites of a session. Every worker looks up each frame of each new stack here, so
 * finding a frame takes no lock: an index is an open-addressed array of pointers that are published
 * once the frame is complete. A reader of an outdated index at worst misses a frame, and then tries
 * again under the lock that adding one needs.
 */
#include "util/base/shared-hash.h"
#include "util/symbol/frame.h"

#define SHARD_BITS	 4
#define NR_SHARDS	 (1 << SHARD_BITS)
#define FIRST_INDEX_SIZE 16

/* At most half full. */
struct frame_index {
	size_t mask;
	_Atomic(const struct frame *) slots[];
};

struct frame_shard {
	pthread_mutex_t lock; /* guards the rest, and changes to this shard's index */
	VEC(const struct frame *) frames;
	struct arena arena; /* of the frames and of every index that the shard has had */
} __unshared;

/* A frame's lock is taken before any other. */
struct frames {
	_Atomic(struct frame_index *) indexes[NR_SHARDS];
	struct frame_shard shards[NR_SHARDS];
	struct shared_hash sites;	  /* struct site_key to struct site */
	struct shared_hash markers;	  /* a label to its struct named_frame */
	struct shared_hash named_symbols; /* a dso and a name, to a struct symbol */
	atomic_uint nr_frames, nr_sites;
};

struct site_key {
	const void *origin; /* the dso, or the named frame */
	u64 offset;
};

static inline size_t get_shard_index(u32 code)
{
	return code >> (32 - SHARD_BITS);
}

static inline u32 get_code(const struct frame_key *key)
{
	return hash__mix((uintptr_t)key->map + (uintptr_t)key->named + key->flags, key->address);
}

static inline bool has_key(const struct frame *frame, const struct frame_key *key)
{
	if (key->named)
		return frame->named == key->named;
	return frame->address == key->address && frame->map == key->map && !frame->named &&
	       frame->cpumode == key->cpumode && frame->flags == key->flags;
}

static inline struct frame_index *get_index(struct frames *frames, u32 code)
{
	return atomic_load_explicit(&frames->indexes[get_shard_index(code)], memory_order_acquire);
}

static inline const struct frame *get_slot(struct frame_index *index, size_t slot)
{
	return atomic_load_explicit(&index->slots[slot & index->mask], memory_order_acquire);
}

static inline const struct frame *find_frame(struct frames *frames, const struct frame_key *key)
{
	u32 code = get_code(key);
	struct frame_index *index = get_index(frames, code);
	const struct frame *frame;

	for (size_t slot = code; (frame = get_slot(index, slot)) && !has_key(frame, key);)
		slot++;
	return frame;
}

static u32 get_frame_code(const struct frame *frame)
{
	return get_code(frame->named ? &(struct frame_key){ .named = frame->named } :
				       &(struct frame_key){ frame->address, frame->map,
							    .flags = frame->flags });
}

static void add_to_index(struct frame_index *index, const struct frame *frame)
{
	size_t slot = get_frame_code(frame);

	while (get_slot(index, slot))
		slot++;
	atomic_store_explicit(&index->slots[slot & index->mask], frame, memory_order_release);
}

static void replace_index(struct frames *frames, size_t shard_index, size_t nr_slots)
{
	struct frame_shard *shard = &frames->shards[shard_index];
	struct frame_index *index =
		arena__zalloc(&shard->arena, sizeof(*index) + nr_slots * sizeof(*index->slots));

	index->mask = nr_slots - 1;
	vec__for_each(frame, &shard->frames)
		add_to_index(index, *frame);
	atomic_store_explicit(&frames->indexes[shard_index], index, memory_order_release);
}

struct frames *frames__new(void)
{
	struct frames *frames = mem__zalloc_lines(sizeof(*frames));

	shared_hash__init(&frames->sites, sizeof(struct site));
	shared_hash__init(&frames->markers, sizeof(struct named_frame));
	shared_hash__init(&frames->named_symbols, sizeof(struct symbol));
	for (int i = 0; i < NR_SHARDS; i++) {
		pthread_mutex_init(&frames->shards[i].lock, NULL);
		replace_index(frames, i, FIRST_INDEX_SIZE);
	}
	return frames;
}

void frames__delete(struct frames *frames)
{
	if (!frames)
		return;
	for (int i = 0; i < NR_SHARDS; i++) {
		vec__exit(&frames->shards[i].frames);
		arena__exit(&frames->shards[i].arena);
	}
	shared_hash__exit(&frames->sites);
	shared_hash__exit(&frames->markers);
	shared_hash__exit(&frames->named_symbols);
	free(frames);
}

static struct site *intern_site(struct frames *frames, const void *origin, struct dso *dso,
				u64 offset)
{
	struct site_key key = { origin, offset };
	bool is_new;
	struct site *site = shared_hash__lock(&frames->sites, &key, sizeof(key), &is_new);

	if (is_new) {
		site->dso = dso;
		site->offset = offset;
		site->id = frames->nr_sites++;
	}
	shared_hash__unlock(&frames->sites, site);
	return site;
}

static const struct symbol *named_symbol(struct frames *frames, const struct dso *dso,
					 const struct named_frame *named)
{
	struct buf key __cleanup(buf__exit) = {};
	struct symbol *symbol;
	bool is_new;

	buf__add(&key, &dso, sizeof(dso));
	buf__add_text(&key, named->symbol);
	symbol = shared_hash__lock(&frames->named_symbols, key.data, key.size, &is_new);
	if (is_new) {
		symbol->mangled = named->symbol;
		symbol->demangled = named->symbol;
	}
	shared_hash__unlock(&frames->named_symbols, symbol);
	return symbol;
}

/* A named frame has a site of its own, resolved from the start. */
static struct site *named_site(struct frames *frames, struct dso *dso,
			       const struct named_frame *named, struct arena *arena)
{
	struct site *site = intern_site(frames, named, dso, named->dso_offset);
	struct source_lines *lines = arena__alloc(arena, sizeof(*lines) + sizeof(lines->at[0]));

	*lines = (struct source_lines){ .nr = !!named->source_file };
	lines->at[0] = (struct source_line){ .function = named->symbol,
					     .file = named->source_file,
					     .line = named->line,
					     .function_line = named->function_line };
	site->symbol = named->symbol ? named_symbol(frames, dso, named) : NULL;
	site->has_symbol = true;
	site->lines = lines;
	return site;
}

static const struct frame *create_frame(struct frames *frames, struct frame requested,
					struct dso *dso, struct arena *arena)
{
	u64 offset =
		requested.map ? map__offset(requested.map, requested.address) : requested.address;

	requested.id = frames->nr_frames++;
	requested.site = requested.named ? named_site(frames, dso, requested.named, arena) :
					   intern_site(frames, dso, dso,
						       offset - !!(requested.flags & FRAME_RETURN));
	return arena__copy(arena, &requested, sizeof(requested));
}

/* @requested has all but its site and its id. */
static const struct frame *add_frame(struct frames *frames, const struct frame_key *key,
				     struct frame requested, struct dso *dso)
{
	size_t shard_index = get_shard_index(get_code(key));
	struct frame_shard *shard = &frames->shards[shard_index];
	struct frame_index *index;
	const struct frame *frame;

	pthread_mutex_lock(&shard->lock);
	frame = find_frame(frames, key);
	if (!frame) {
		index = frames->indexes[shard_index];
		frame = create_frame(frames, requested, dso, &shard->arena);
		vec__push(&shard->frames, frame);
		if (2 * shard->frames.nr > index->mask)
			replace_index(frames, shard_index, 4 * (index->mask + 1));
		else
			add_to_index(index, frame);
	}
	pthread_mutex_unlock(&shard->lock);
	return frame;
}

static inline const struct frame *intern_frame(struct frames *frames, const struct frame_key *key)
{
	return find_frame(frames, key) ?:
		       add_frame(frames, key,
				 (struct frame){ key->address, key->map, .cpumode = key->cpumode,
						 .flags = key->flags },
				 key->map ? key->map->dso : NULL);
}

const struct frame *frames__intern(struct frames *frames, const struct frame_key *key)
{
	return intern_frame(frames, key);
}

/* A lookup waits for its slot and then for its frame. Those waits overlap for all the keys. */
void frames__intern_all(struct frames *frames, const struct frame_key *keys, size_t nr,
			const struct frame **results)
{
	for (size_t i = 0; i < nr; i++) {
		u32 code = get_code(&keys[i]);

		__builtin_prefetch(get_slot(get_index(frames, code), code));
	}
	for (size_t i = 0; i < nr; i++)
		results[i] = intern_frame(frames, &keys[i]);
}

const struct frame *frames__intern_named(struct frames *frames, struct dsos *dsos,
					 const struct named_frame *named)
{
	const struct frame_key key = { .named = named };

	return find_frame(frames, &key) ?:
		       add_frame(frames, &key,
				 (struct frame){ .address = named->address,
						 .named = named,
						 .cpumode = named_frame__cpumode(named),
						 .flags = named->is_inlined ? FRAME_INLINED : 0 },
				 named->dso ? dsos__named(dsos, named->dso) : NULL);
}

const struct frame *frames__intern_marker(struct frames *frames, const char *label)
{
	bool is_new;
	struct named_frame *named =
		shared_hash__lock(&frames->markers, label, strlen(label), &is_new);

	if (is_new)
		named->symbol = shared_hash__get_key(&frames->markers, named);
	shared_hash__unlock(&frames->markers, named);
	return add_frame(frames, &(struct frame_key){ .named = named },
			 (struct frame){ .named = named, .flags = FRAME_MARKER }, NULL);
}

void frames__for_each(const struct frames *frames,
		      void (*visit)(void *context, const struct frame *frame), void *context)
{
	for (int i = 0; i < NR_SHARDS; i++)
		vec__for_each(frame, &frames->shards[i].frames)
			visit(context, *frame);
}

void frames__for_each_site(const struct frames *frames,
			   void (*visit)(void *context, struct site *site), void *context)
{
	struct site *site;

	shared_hash__for_each(site, &frames->sites)
		visit(context, site);
}

u32 frames__nr_frames(struct frames *frames)
{
	return frames->nr_frames;
}

u32 frames__nr_sites(struct frames *frames)
{
	return frames->nr_sites;
}
