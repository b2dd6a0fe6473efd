// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/dso-lines.h"

#include "util/base/once.h"
#include "util/dwarf/line-index.h"
#include "util/symbol/frame.h"
#include "util/symbol/functions.h"
#include "util/symbol/jit/jit.h"
#include "util/symbol/kernel/kernel.h"
#include "util/symbol/line-cache.h"
#include "util/symbol/search/symbol-archive.h"

struct dso_lines {
	struct once sources_found, opened, types_opened;
	struct dso *dso;
	struct debug_locator locator;
	/* Whose @info and @caches serve this dso: its own, another input's, or NULL. */
	struct dso_lines *owner;
	struct debuginfo *info;
	struct lazy_cache {
		struct once opened;
		struct line_cache *cache; /* may be NULL */
	} caches[2];			  /* by needs_only_names */
	/* With no debug file: the line index from an archive, if there is one. */
	struct buf archived_bytes;
	struct line_index archived;
	const char *archive_problem;
	struct types *types;
	struct dso_accesses accesses;
	pthread_mutex_t lock; /* guards the arena */
	struct arena arena;
};

void dso_lines__delete(struct dso_lines *lines)
{
	void **function;

	if (!lines)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(lines->caches); i++) {
		struct line_cache *cache = lines->caches[i].cache;

		if (cache && lines->info && debuginfo__is_self_contained(lines->info))
			line_cache__store(cache);
		line_cache__delete(cache);
	}
	debuginfo__delete(lines->info);
	line_index__exit(&lines->archived);
	buf__exit(&lines->archived_bytes);
	hash__for_each(function, &lines->accesses.functions)
		vec__cleanup(function);
	hash__exit(&lines->accesses.functions);
	types__delete(lines->types);
	arena__exit(&lines->arena);
	free(lines);
}

static struct binary *open_supplement(const struct debug_locator *locator, const char *path,
				      struct cursor id)
{
	return dso__open_related(container_of(locator, struct dso_lines, locator)->dso, path, id.at,
				 id.left);
}

static struct binary *open_split_file(const struct debug_locator *locator,
				      const struct build_id *id, const char *kind)
{
	struct dso *dso = container_of(locator, struct dso_lines, locator)->dso;
	const struct symbol_archive *archive = dso->dsos->archive;
	const struct archived_file *file =
		strcmp(kind, "dwp") ? NULL :
				      symbol_archive__find_for(archive, dso__state(dso), kind);
	struct binary *binary;

	file = file ?: symbol_archive__find_by_id(archive, id, kind);
	return file && !archived_file__open(file, &binary) ? binary : NULL;
}

static struct dso_lines *get_state(struct dso *dso)
{
	struct dso_lines *lines = dso__state(dso)->lines, *created;

	if (likely(lines))
		return lines;
	created = mem__zalloc(1, sizeof(*created));
	created->dso = dso;
	created->locator = (struct debug_locator){ dso->path, open_supplement, open_split_file };
	if (atomic_compare_exchange_strong(&dso__state(dso)->lines, &lines, created))
		return created;
	free(created);
	return lines;
}

struct debuginfo *dso__open_debuginfo(struct dso *dso)
{
	return debuginfo__new(dso__debug_file(dso), &get_state(dso)->locator);
}

/* The path and the input's own archive determine where split DWARF is found. */
static void find_owner(struct dso_lines *lines, const struct binary *file)
{
	struct buf key __cleanup(buf__exit) = {};
	struct dso *dso = lines->dso;
	struct cached_debuginfo *cached;

	binary__append_key(file, &key);
	buf__printf(&key, "%p %s", (const void *)dso->dsos->env->unpacked, dso->path);
	cached = symbol_cache__get_debuginfo(dso->dsos->cache, key.data, key.size);
	if (once__begin(&cached->loaded)) {
		cached->owner = lines;
		once__end(&cached->loaded);
	}
	lines->owner = cached->owner;
}

static void load_archived_index(struct dso_lines *lines)
{
	const struct archived_file *file = symbol_archive__find_for(
		lines->dso->dsos->archive, dso__state(lines->dso), "lines");
	struct buf *bytes = &lines->archived_bytes;
	int err;

	if (!file)
		return;
	err = archived_file__load(file, bytes) ?:
		      line_index__parse(&lines->archived,
					cursor__over(bytes->data, bytes->size, false));
	if (err)
		lines->archive_problem =
			err == -EPROTO ? "only a newer perfx can read those in the archive" :
					 "those in the archive are corrupt";
}

static struct dso_lines *get_lines(struct dso *dso)
{
	struct dso_lines *lines = get_state(dso);

	if (once__begin(&lines->sources_found)) {
		if (dso__debug_file(dso))
			find_owner(lines, dso__debug_file(dso));
		else
			load_archived_index(lines);
		once__end(&lines->sources_found);
	}
	return lines;
}

struct debuginfo *dso__debuginfo(struct dso *dso)
{
	struct dso_lines *owner = get_lines(dso)->owner;

	if (owner && once__begin(&owner->opened)) {
		owner->info = dso__open_debuginfo(owner->dso);
		once__end(&owner->opened);
	}
	return owner ? owner->info : NULL;
}

static struct types *open_types(struct dso *dso, const struct debug_locator *locator)
{
	struct dso_state *state = dso__state(dso);
	const struct binary *file = dso__debug_file(dso) ?: dso__code_file(dso);
	bool is_module = dso->kind == DSO_MODULE && state->kernel;

	if (file && (binary__has_dwarf(file) || binary__section(file, ".BTF")))
		return types__new(file, locator,
				  is_module ? dso__types(&state->kernel->core->public) : NULL);
	if (dso->kind == DSO_KERNEL && kernel__is_running(state->kernel))
		return types__load_btf("/sys/kernel/btf/vmlinux", NULL);
	return NULL;
}

struct types *dso__types(struct dso *dso)
{
	struct dso_lines *lines = get_state(dso);

	if (once__begin(&lines->types_opened)) {
		lines->types = open_types(dso, &lines->locator);
		once__end(&lines->types_opened);
	}
	return lines->types;
}

struct dso_accesses *dso__get_accesses(struct dso *dso)
{
	return &get_state(dso)->accesses;
}

const char *dso__lines_problem(struct dso *dso)
{
	const struct dso_lines *lines = dso__state(dso)->lines;

	if (lines && lines->owner && lines->owner->info)
		return debuginfo__problem(lines->owner->info);
	return lines ? lines->archive_problem : NULL;
}

static const char *function_name(struct dso *dso, const struct inline_level *level)
{
	return level->linkage_name ? dso__demangle(dso, level->linkage_name) : level->name;
}

static const struct source_lines *keep_chain(struct site *site, const struct inline_chain *chain)
{
	struct dso_lines *owner = get_lines(site->dso);
	const struct symbol *symbol = site__symbol(site);
	bool is_named = symbol && !symbol__is_anonymous(symbol);
	struct source_lines *lines;

	pthread_mutex_lock(&owner->lock);
	lines = arena__alloc(&owner->arena, sizeof(*lines) + chain->nr * sizeof(lines->at[0]));
	pthread_mutex_unlock(&owner->lock);
	*lines = (struct source_lines){ chain->nr, chain->needs_only_names };
	for (u32 i = 0; i < lines->nr; i++) {
		const struct inline_level *level = &chain->at[i];

		/* The outermost keeps the name that it has without lines, such as "f.cold". */
		lines->at[i] = (struct source_line){
			.function = is_named && i == lines->nr - 1 ?
					    symbol__name(symbol, site->dso) :
					    function_name(site->dso, level),
			.file = level->file,
			.line = level->line,
			.function_line = level->function_line,
		};
	}
	return lines;
}

static void find_go_chain(const struct go_table *table, u64 address, struct inline_chain *chain)
{
	struct go_levels levels __cleanup(vec__cleanup) = {};

	go_table__find_levels(table, address, &levels);
	vec__for_each(level, &levels)
		vec__push(chain, (struct inline_level){ .name = level->function,
							.file = level->file,
							.line = level->line,
							.function_line = level->function_line });
}

static struct line_cache *get_cache(struct dso_lines *owner, bool has_only_names)
{
	struct lazy_cache *lazy = &owner->caches[has_only_names];

	if (once__begin(&lazy->opened)) {
		lazy->cache = line_cache__open(dso__debug_file(owner->dso), has_only_names);
		once__end(&lazy->opened);
	}
	return lazy->cache;
}

static void find_chain_at_address(struct dso_lines *lines, u64 address, struct inline_chain *chain)
{
	struct line_cache *cache =
		lines->owner ? get_cache(lines->owner, chain->needs_only_names) : NULL;

	if (!lines->owner) {
		line_index__find(&lines->archived, address, chain);
	} else if (!cache || !line_cache__find(cache, address, chain)) {
		debuginfo__inline_chain(dso__debuginfo(lines->dso), address, chain);
		if (cache)
			line_cache__add(cache, address, chain);
	}
	if (!chain->nr && dso__get_go_table(lines->dso))
		find_go_chain(dso__get_go_table(lines->dso), address, chain);
}

void dso__find_inline_chain(struct dso *dso, u64 offset, struct inline_chain *chain)
{
	const struct jit_line *row = dso->kind == DSO_JIT ? jit__find_line(dso, offset) : NULL;
	struct dso_lines *lines = get_lines(dso);
	u64 address;

	chain->nr = 0;
	if (row)
		vec__push(chain, (struct inline_level){ .file = row->file, .line = row->line });
	else if (dso__offset_to_address(dso, offset, &address))
		find_chain_at_address(lines, address, chain);
}

u64 site__get_line_offset(struct site *site)
{
	const struct symbol *symbol = site__symbol(site);

	return symbol && symbol->start == site->offset + 1 ? symbol->start : site->offset;
}

static const struct source_lines *resolve_site(struct site *site, bool needs_only_names)
{
	static const struct source_lines none;
	const struct source_lines *lines = atomic_load_explicit(&site->lines, memory_order_acquire);
	struct inline_chain chain = { .needs_only_names = needs_only_names };

	if (lines && (needs_only_names || !lines->has_only_names))
		return lines;
	if (site->dso)
		dso__find_inline_chain(site->dso, site__get_line_offset(site), &chain);
	lines = chain.nr ? keep_chain(site, &chain) : &none;
	vec__exit(&chain);
	/* Two threads may both get here, with equal levels. At worst, lines are looked up again. */
	atomic_store_explicit(&site->lines, lines, memory_order_release);
	return lines;
}

const struct source_lines *site__lines(struct site *site)
{
	return resolve_site(site, false);
}

const struct source_lines *site__get_inlines(struct site *site)
{
	return resolve_site(site, true);
}
