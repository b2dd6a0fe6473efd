// SPDX-License-Identifier: GPL-2.0-only
/* Frames and paths as plugins see them. A public frame is one level of inlining. */
#include "plugins/host/host.h"
#include "util/base/text.h"
#include "util/symbol/search/search-log.h"

static_assert(sizeof(struct perfx_path) == sizeof(struct call_path), "the same layout");
static_assert(sizeof(struct perfx_path_item) == sizeof(struct path_item), "the same layout");

/* The levels of one frame, innermost first. */
struct resolved {
	struct perfx_frame *levels;
	size_t nr;
};

struct mapping {
	struct perfx_mapping public;
	struct dso *dso;
};

void resolver__init(struct resolver *resolver)
{
	*resolver = (struct resolver){ .mappings = HASH_OF(struct mapping) };
	pthread_mutex_init(&resolver->lock, NULL);
}

void resolver__exit(struct resolver *resolver)
{
	pthread_mutex_destroy(&resolver->lock);
	vec__exit(&resolver->by_frame);
	hash__exit(&resolver->mappings);
	frame_names__exit(&resolver->names);
	arena__exit(&resolver->arena);
}

struct perfx_mapping *resolver__mapping(struct resolver *resolver, const struct map *map,
					struct dso *dso)
{
	const void *key = map ? (const void *)map : dso;
	struct perfx_mapping *mapping;
	struct build_id build_id;
	bool is_new;

	mapping = hash__intern(&resolver->mappings, &key, sizeof(key), &is_new);
	if (!is_new)
		return mapping;
	container_of(mapping, struct mapping, public)->dso = dso;
	build_id = dso__build_id(dso);
	*mapping = (struct perfx_mapping){
		.size = sizeof(*mapping),
		.path = dso->path,
		.name = dso->name,
		.build_id = arena__strdup(&resolver->arena, build_id__text(&build_id).hex),
		.start = map ? map->start : 0,
		.end = map ? map->end : 0,
		.file_offset = map ? map->pgoff : 0,
	};
	if (map && dso->kind == DSO_KERNEL)
		mapping->anchor = map->pgoff_is_text ? "_text" : "_stext";
	return mapping;
}

bool perfx_mapping__is_rejected(const struct perfx_mapping *mapping)
{
	struct dso *dso = container_of(mapping, const struct mapping, public)->dso;
	struct search_log search_log = {};
	bool is_rejected = false;

	dso__get_search_log(dso, &search_log);
	vec__for_each(search_candidate, &search_log)
		is_rejected |= search_candidate->file_status >= FILE_STATUS_OTHER_HOST &&
			       !strcmp(search_candidate->location, dso->path);
	vec__exit(&search_log);
	return is_rejected;
}

static bool is_jit(const struct dso *dso)
{
	const char *name = text__basename(dso->path);

	return dso->kind == DSO_JIT || !strcmp(name, "[JIT]") ||
	       text__starts_with(name, "jitted-") ||
	       (text__starts_with(name, "perf-") && text__ends_with(name, ".map"));
}

unsigned int frame__get_public_flags(const struct frame *frame, struct frame_level level)
{
	return (frame__is_kernel(frame) ? PERFX_FRAME_KERNEL : 0) |
	       (frame->site->dso && is_jit(frame->site->dso) ? PERFX_FRAME_JIT : 0) |
	       (level.is_inlined ? PERFX_FRAME_INLINED : 0) |
	       (frame->flags & FRAME_RETURN ? PERFX_FRAME_RETURN : 0) |
	       (frame->flags & FRAME_MARKER ? PERFX_FRAME_MARKER : 0) |
	       (frame->named && frame->named->is_blank ? PERFX_FRAME_BLANK : 0);
}

static struct perfx_frame describe(struct resolver *resolver, const struct frame *frame,
				   struct frame_level level, bool is_outermost)
{
	const struct symbol *symbol = is_outermost ? frame__symbol(frame) : NULL;
	bool is_anonymous = symbol && symbol__is_anonymous(symbol);
	struct dso *dso = frame->site->dso;

	return (struct perfx_frame){
		.size = sizeof(struct perfx_frame),
		.flags = frame__get_public_flags(frame, level) |
			 (is_anonymous ? PERFX_FRAME_ANONYMOUS : 0),
		.address = frame->address,
		.mapping = dso ? resolver__mapping(resolver, frame->map, dso) : NULL,
		.function = level.function,
		.file = level.line ? level.line->file : NULL,
		.line = level.line ? level.line->line : 0,
		.function_line = level.line ? level.line->function_line : 0,
		.mangled = symbol && !is_anonymous ? symbol->mangled : NULL,
	};
}

static enum frame_detail get_detail(const struct perfx_session *host)
{
	return host->inv.opts.symbol.inlines ? DETAIL_INLINES : DETAIL_SYMBOL;
}

/* Called with the resolver's lock held. */
static struct resolved resolve(struct perfx_session *host, const struct frame *frame)
{
	struct resolver *resolver = &host->resolver;
	enum frame_detail detail = get_detail(host);
	struct resolved *resolved;
	u32 nr;

	if (detail == DETAIL_SYMBOL && (frame->flags & FRAME_INLINED))
		return (struct resolved){};
	vec__extend(&resolver->by_frame, frame->id + 1);
	if (likely(resolver->by_frame.at[frame->id].levels))
		return resolver->by_frame.at[frame->id];
	/* These may load symbols and DWARF, which other workers need not wait for. */
	pthread_mutex_unlock(&resolver->lock);
	nr = frame__count_levels(frame, detail);
	frame__symbol_name(frame);
	pthread_mutex_lock(&resolver->lock);
	resolved = &resolver->by_frame.at[frame->id];
	if (!resolved->levels)
		resolved->levels = arena__alloc(&resolver->arena, nr * sizeof(*resolved->levels));
	for (size_t i = resolved->nr; i < nr; i = ++resolved->nr)
		resolved->levels[i] =
			describe(resolver, frame, frame__get_level(frame, detail, i), i + 1 == nr);
	return *resolved;
}

void perfx_session__resolve(struct perfx_session *host, const struct perfx_stack *public_stack,
			    struct perfx_frames *frames)
{
	const struct stack *stack = (const struct stack *)public_stack;

	frames->nr = 0;
	pthread_mutex_lock(&host->resolver.lock);
	for (u32 i = 0; stack && i < stack->nr; i++) {
		struct resolved resolved = resolve(host, stack->frames[i]);

		for (size_t level = 0; level < resolved.nr; level++)
			vec__push(frames, &resolved.levels[level]);
	}
	pthread_mutex_unlock(&host->resolver.lock);
}

void host__resolve_frames(struct perfx_session *host)
{
	struct session *session = host->inv.session;

	if (!host->was_resolved)
		frames__resolve(session__frames(session), session__pool(session), get_detail(host));
	host->was_resolved = true;
}

struct plugin_naming {
	struct perfx_session *host;
	perfx_name_frames_fn *name_frames;
	void *context;
};

static u32 name_frame(void *context, const struct frame *frame, struct name_ids *ids)
{
	const struct plugin_naming *naming = context;
	struct resolved resolved;

	pthread_mutex_lock(&naming->host->resolver.lock);
	resolved = resolve(naming->host, frame);
	pthread_mutex_unlock(&naming->host->resolver.lock);
	return resolved.nr ? naming->name_frames(naming->context, resolved.levels, resolved.nr,
						 (struct perfx_name_ids *)ids) :
			     0;
}

void perfx_session__add_paths(struct perfx_session *host, struct perfx_paths *paths,
			      struct perfx_path_item *items, size_t nr_items,
			      perfx_name_frames_fn *name_frames, void *context)
{
	struct session *session = host->inv.session;

	host__resolve_frames(host);
	frame_names__build(&host->resolver.names, session__frames(session), session__pool(session),
			   (struct path_item *)items, nr_items, name_frame,
			   &(struct plugin_naming){ host, name_frames, context });
	paths__add_stacks((struct paths *)paths, &host->resolver.names, (struct path_item *)items,
			  nr_items);
}
