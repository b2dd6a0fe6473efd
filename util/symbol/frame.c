// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/frame.h"

#include "util/base/text.h"
#include "util/symbol/functions.h"

/* A signal handler returns to the first byte of one of these, which follows no call. */
static bool is_signal_return(const struct symbol *symbol)
{
	return symbol && (!strcmp(symbol->mangled, "__restore_rt") ||
			  !strcmp(symbol->mangled, "__kernel_rt_sigreturn"));
}

/* The kernel names the padding before each function, and padding makes no calls. */
static bool is_padding(const struct symbol *symbol)
{
	return symbol && text__starts_with(symbol->mangled, "__pfx_");
}

const struct symbol *site__symbol(struct site *site)
{
	const struct symbol *symbol = NULL, *next;

	if (atomic_load_explicit(&site->has_symbol, memory_order_acquire))
		return atomic_load_explicit(&site->symbol, memory_order_relaxed);
	if (site->dso)
		symbol = dso__find_symbol(site->dso, site->offset);
	if (site->dso && (!symbol || site->offset + 1 == symbol->start + symbol->size)) {
		next = dso__find_symbol(site->dso, site->offset + 1);
		symbol = is_signal_return(next) || (next && is_padding(symbol)) ? next : symbol;
	}
	if (site->dso && !symbol)
		symbol = dso__find_anonymous_function(site->dso, site->offset);
	/* Two threads may both get here, with the same answer. */
	atomic_store_explicit(&site->symbol, symbol, memory_order_relaxed);
	atomic_store_explicit(&site->has_symbol, true, memory_order_release);
	return symbol;
}

const char *frame__symbol_name(const struct frame *frame)
{
	const struct symbol *symbol = frame__symbol(frame);

	if (frame->named)
		return frame->named->symbol;
	return symbol ? symbol__name(symbol, frame->site->dso) : NULL;
}

const char *frame__dso_name(const struct frame *frame)
{
	return frame->site->dso ? frame->site->dso->name : "[unknown]";
}

static void resolve_symbol(void *sites, size_t id, unsigned int worker)
{
	site__symbol(((struct site **)sites)[id]);
}

static void resolve_lines(void *sites, size_t id, unsigned int worker)
{
	resolve_symbol(sites, id, worker);
	site__lines(((struct site **)sites)[id]);
}

static void resolve_inlines(void *sites, size_t id, unsigned int worker)
{
	resolve_symbol(sites, id, worker);
	site__get_inlines(((struct site **)sites)[id]);
}

/* The sites of one dso. */
struct site_group {
	struct task opening; /* resolves the first, which opens the files */
	void (*resolve)(void *sites, size_t id, unsigned int worker);
	VEC(struct site *) sites;
};

static void open_group(struct task *task, unsigned int worker)
{
	struct site_group *group = container_of(task, struct site_group, opening);

	group->resolve(group->sites.at, 0, worker);
}

static void add_to_group(void *by_dso, struct site *site)
{
	struct site_group *group = hash__intern(by_dso, &site->dso, sizeof(site->dso), NULL);

	vec__push(&group->sites, site);
}

static int compare_groups(const void *left, const void *right)
{
	const struct site_group *const *a = left, *const *b = right;

	return compare((*b)->sites.nr, (*a)->sites.nr);
}

/*
 * A worker that meets a dso which another is opening can only wait. So each dso is opened by a task
 * of its own, and the sites of the one that was started first are resolved first.
 */
void frames__resolve(struct frames *frames, struct pool *pool, enum frame_detail detail)
{
	auto resolve = detail == DETAIL_SYMBOL	     ? resolve_symbol :
		       detail == DETAIL_INLINE_NAMES ? resolve_inlines :
						       resolve_lines;
	struct hash by_dso __cleanup(hash__exit) = HASH_OF(struct site_group);
	VEC(struct site_group *) groups __cleanup(vec__cleanup) = {};
	VEC(struct site *) sites __cleanup(vec__cleanup) = {};
	struct site_group *group;

	frames__for_each_site(frames, add_to_group, &by_dso);
	hash__for_each(group, &by_dso)
		vec__push(&groups, group);
	vec__sort(&groups, compare_groups);
	vec__for_each(each, &groups) {
		(*each)->opening.run = open_group;
		(*each)->resolve = resolve;
		pool__submit(pool, &(*each)->opening);
		vec__for_each(member, &(*each)->sites)
			vec__push(&sites, *member);
	}
	pool__for_each(pool, sites.nr, resolve, sites.at);
	hash__for_each(group, &by_dso) {
		pool__wait(pool, &group->opening);
		vec__exit(&group->sites);
	}
}

static const struct source_lines *get_lines(const struct frame *frame, enum frame_detail detail)
{
	if (detail == DETAIL_SYMBOL)
		return NULL;
	return (detail == DETAIL_INLINE_NAMES ? site__get_inlines : site__lines)(frame->site);
}

u32 frame__count_levels(const struct frame *frame, enum frame_detail detail)
{
	return detail >= DETAIL_INLINES ? get_lines(frame, detail)->nr ?: 1 : 1;
}

struct frame_level frame__get_level(const struct frame *frame, enum frame_detail detail, u32 index)
{
	const struct source_lines *lines = get_lines(frame, detail);
	const struct source_line *line = lines && lines->nr ? &lines->at[index] : NULL;
	const char *name = frame__symbol_name(frame);

	if (index + 1 < frame__count_levels(frame, detail))
		return (struct frame_level){ line->function, line, true };
	/* With no symbol, the debug information may still name the outermost function. */
	if (line && detail >= DETAIL_INLINES &&
	    (!name || (!frame->named && !frame__is_resolved(frame))))
		name = line->function ?: name;
	return (struct frame_level){ name, line, frame->flags & FRAME_INLINED };
}
