// SPDX-License-Identifier: GPL-2.0-only
/*
 * The names of a kernel's code come from the first of these that has them:
 *
 * 1. A list that was given: --kallsyms, or one kept with the recording.
 * 2. vmlinux, or the module's file.
 * 3. A list that we find: the running kernel's, or one in perf's cache.
 *
 * A list from another boot of the same kernel serves the kernel proper, which KASLR moves as one.
 */
#include "util/base/cleanup.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/abi.h"
#include "util/input/text-file.h"
#include "util/symbol/kernel/kallsyms-index.h"
#include "util/symbol/kernel/kernel-section.h"
#include "util/symbol/kernel/kernel.h"
#include "util/symbol/search/host.h"
#include "util/symbol/search/search.h"
#include "util/symbol/search/symbol-archive.h"
#include "util/symbol/search/trust.h"

#define TYPICAL_LIST_SIZE (16 * MiB)

/* How well a list agrees with the kernel's map. */
enum fit {
	FITS_BOOT = 1 << 0, /* its anchor is where the recording's was */
	FITS_SIZE = 1 << 1, /* it ends where the map does */
};

static unsigned int get_fit(const struct kernel *kernel, const struct kernel_list *list)
{
	u64 etext = kallsyms__address(list->kallsyms, "_etext");
	u64 edata = kallsyms__address(list->kallsyms, "_edata");

	return (list->shift ? 0 : FITS_BOOT) |
	       (kernel__has_size(kernel, etext, edata, list->shift) ? FITS_SIZE : 0);
}

/* perf before 6.0, and other recorders, end the kernel's map where they please. */
static bool has_exact_map(const struct env *env)
{
	return env->perf_version && (strtoul(env->perf_version, NULL, 10) >= 6 ||
				     text__starts_with(env->perf_version, "perfx"));
}

static enum file_status validate_candidate(const struct kernel *kernel, struct kernel_list *list)
{
	const struct dsos *dsos = kernel->core->public.dsos;
	bool is_this_boot = list->source == LIST_RUNNING && host__booted_before(dsos->env);
	u64 anchor;

	if (list->kallsyms->is_zeroed)
		return FILE_STATUS_ZEROED;
	if (list->source == LIST_RECORDED)
		return FILE_STATUS_USED;
	if (!list->kallsyms->core.entries.nr && !hash__nr(&list->kallsyms->modules))
		return FILE_STATUS_MALFORMED;
	if (list->is_truncated && list->source != LIST_NAMED)
		return FILE_STATUS_TRUNCATED;
	anchor = kernel->anchor_address ? kallsyms__address(list->kallsyms, kernel->anchor) : 0;
	if (!anchor)
		return list->source == LIST_NAMED || is_this_boot ? FILE_STATUS_USED :
								    FILE_STATUS_UNPLACED;
	list->shift = kernel->anchor_address - anchor;
	if (get_fit(kernel, list) & FITS_SIZE)
		return FILE_STATUS_USED;
	if (list->source == LIST_NAMED) {
		list->has_size_mismatch = true;
		return dsos->nr_inputs > 1 || has_exact_map(dsos->env) ? FILE_STATUS_OTHER_SIZE :
									 FILE_STATUS_USED;
	}
	/* A kernel can be rebuilt and booted under the same release. */
	return trust__recorded_id(kernel->core).size || (is_this_boot && !list->shift) ?
		       FILE_STATUS_USED :
		       FILE_STATUS_OTHER_SIZE;
}

/* A guest's modules have no maps of their own, so they count as part of its kernel. */
static bool merges_modules(const struct kernel *kernel)
{
	return kernel->core->identity.is_guest && !kernel->anchor_address;
}

/* @identity is the list's path, or a digest of its text. */
static struct cached_kallsyms *get_cached_list(const struct kernel *kernel, enum list_source source,
					       const void *identity, size_t size)
{
	struct buf key __cleanup(buf__exit) = {};

	buf__printf(&key, "%d %d ", source, merges_modules(kernel));
	buf__add(&key, identity, size);
	return symbol_cache__get_kallsyms(kernel->core->public.dsos->cache, key.data, key.size);
}

/* Takes over @text, which was read with the result @cached->err. */
static void parse_list(const struct kernel *kernel, enum list_source source,
		       struct cached_kallsyms *cached, struct buf *text)
{
	if (!cached->err)
		kallsyms__parse(&cached->kallsyms, text);
	buf__exit(text);
	cached->is_truncated = source != LIST_RECORDED && kallsyms__is_truncated(&cached->kallsyms);
	/* The user's own list is still valid up to its last symbol, whose end is not known. */
	if (cached->is_truncated)
		vec__last(&cached->kallsyms.core.entries).name = KALLSYMS_GAP;
	if (merges_modules(kernel) && source != LIST_CACHED)
		kallsyms__merge_modules(&cached->kallsyms);
}

/* Stores @cached in @best if it is valid, and fits the kernel better. */
static void offer(struct kernel *kernel, struct kernel_list *best, enum list_source source,
		  const char *location, const struct cached_kallsyms *cached)
{
	struct kernel_list list = { .kallsyms = &cached->kallsyms,
				    .source = source,
				    .is_truncated = cached->is_truncated };
	enum file_status file_status = cached->err ? file_status__from_error(cached->err) :
						     validate_candidate(kernel, &list);

	if (file_status)
		vec__push(&best->rejected, (struct search_candidate){
						   arena__strdup(&best->arena, location),
						   file_status, ROLE_LIST, source == LIST_NAMED });
	if (file_status || (best->location && get_fit(kernel, &list) <= get_fit(kernel, best)))
		return;
	best->kallsyms = list.kallsyms;
	best->location = arena__strdup(&best->arena, location);
	best->shift = list.shift;
	best->source = source;
	best->has_size_mismatch = list.has_size_mismatch;
	best->is_truncated = list.is_truncated;
}

/* The user named it, so it may be a pipe, or compressed. */
static int load_named_list(const char *path, struct buf *text)
{
	int err = text_file__load(path, text, KALLSYMS_MAX_SIZE);

	return err == -EBADMSG ? -ENOEXEC : err;
}

static int load_list(const char *path, struct buf *text)
{
	/* Growing to this size would cost more in page faults than parsing does. */
	*text = (struct buf){ mem__alloc_bulk(TYPICAL_LIST_SIZE), .cap = TYPICAL_LIST_SIZE };
	return file__load(path, text, KALLSYMS_MAX_SIZE);
}

static const struct cached_kallsyms *load_file(const struct kernel *kernel, enum list_source source,
					       const char *path)
{
	struct cached_kallsyms *cached = get_cached_list(kernel, source, path, strlen(path));
	struct buf text = {};

	if (once__begin(&cached->loaded)) {
		cached->err = (source == LIST_NAMED ? load_named_list : load_list)(path, &text);
		parse_list(kernel, source, cached, &text);
		once__end(&cached->loaded);
	}
	return cached;
}

/* Every list that the user named is a candidate. Of other lists, the first valid one is used. */
static void offer_file(struct kernel *kernel, struct kernel_list *best, enum list_source source,
		       const char *path)
{
	if (!best->location || source == LIST_NAMED)
		offer(kernel, best, source, path, load_file(kernel, source, path));
}

/* May take over @text, which a recording or an archive holds. */
static void offer_text(struct kernel *kernel, struct kernel_list *best, enum list_source source,
		       const char *location, struct buf *text)
{
	struct digest digest = hash__digest(text->data, text->size);
	struct cached_kallsyms *cached = get_cached_list(kernel, source, &digest, sizeof(digest));

	if (once__begin(&cached->loaded)) {
		parse_list(kernel, source, cached, text);
		once__end(&cached->loaded);
	}
	offer(kernel, best, source, location, cached);
}

static void offer_archived(struct kernel *kernel, struct kernel_list *best, enum list_source source,
			   const struct archived_file *item)
{
	struct buf text __cleanup(buf__exit) = {};
	int err;

	if (!item || best->location)
		return;
	err = archived_file__load(item, &text);
	if (err)
		offer(kernel, best, source, item->location,
		      &(struct cached_kallsyms){ .err = err });
	else
		offer_text(kernel, best, source, item->location, &text);
}

static void search_recorded(struct kernel *kernel)
{
	const struct dsos *dsos = kernel->core->public.dsos;
	struct buf text __cleanup(buf__exit) = {};
	char *path;

	if (!kernel->user_specified.location &&
	    !kernel_section__read(dsos->env, &text, dsos->input->diag))
		offer_text(kernel, &kernel->user_specified, LIST_RECORDED, dsos->input->name,
			   &text);
	if (!dsos->env->directory || dsos->env->unpacked)
		return;
	path = mem__printf("%s/kcore_dir/kallsyms", dsos->env->directory);
	offer_file(kernel, &kernel->user_specified, LIST_RECORDED, path);
	free(path);
}

static void search_user_kallsyms(struct kernel *kernel)
{
	const struct dsos *dsos = kernel->core->public.dsos;
	const struct list *named = &dsos->opts->kallsyms;
	bool is_guest = kernel->core->identity.is_guest;

	if (is_guest && dsos->opts->guest_kallsyms)
		offer_file(kernel, &kernel->user_specified, LIST_NAMED, dsos->opts->guest_kallsyms);
	for (size_t i = 0; !is_guest && i < named->nr; i++)
		offer_file(kernel, &kernel->user_specified, LIST_NAMED,
			   named->at[kernel__get_candidate(kernel, named->nr, i)]);
	offer_archived(kernel, &kernel->user_specified, LIST_RECORDED,
		       symbol_archive__find_for(dsos->archive, kernel->core, "kallsyms"));
	if (!is_guest)
		search_recorded(kernel);
}

/* Like offer_file(), but through the index, which has no modules. */
static void offer_indexed(struct kernel *kernel, struct kernel_list *best, enum list_source source,
			  const char *path)
{
	struct cached_kallsyms *cached = get_cached_list(kernel, source, path, strlen(path) + 1);

	if (once__begin(&cached->loaded)) {
		if (!kallsyms_index__load(path, &cached->kallsyms)) {
			const struct cached_kallsyms *full = load_file(kernel, source, path);

			cached->err = -ENOENT;
			if (full->kallsyms.core.entries.nr && !full->is_truncated)
				kallsyms_index__store(path, &full->kallsyms);
		}
		once__end(&cached->loaded);
	}
	if (cached->err)
		offer_file(kernel, best, source, path);
	else
		offer(kernel, best, source, path, cached);
}

static void search_running(struct kernel *kernel, struct kernel_list *best)
{
	bool is_running = kernel__is_running(kernel);

	if (is_running && best == &kernel->running_core)
		offer_indexed(kernel, best, LIST_RUNNING, RUNNING_KALLSYMS_PATH);
	else if (is_running)
		offer_file(kernel, best, LIST_RUNNING, RUNNING_KALLSYMS_PATH);
	else if (!kernel->core->identity.is_guest)
		vec__push(&best->rejected,
			  (struct search_candidate){ RUNNING_KALLSYMS_PATH,
						     FILE_STATUS_OTHER_KERNEL, ROLE_LIST });
}

/* Pipes and compressed recordings give no id, but the running kernel knows its own. */
static struct build_id known_id(const struct kernel *kernel)
{
	struct build_id id = trust__recorded_id(kernel->core);

	return id.size || !kernel__is_running(kernel) ? id : host__kernel_build_id();
}

static void search_cached(struct kernel *kernel, struct kernel_list *best)
{
	const struct dsos *dsos = kernel->core->public.dsos;
	const struct build_id id = known_id(kernel);
	char *cache __autofree = host__build_id_cache();
	char *hex __autofree = build_id__path(id.bytes, id.size);
	/* There is one index, so it is kept for the kernel that will be asked for most. */
	bool is_indexed = best == &kernel->cached_core && kernel__is_running(kernel);

	if (id.size)
		offer_archived(kernel, best, LIST_CACHED,
			       symbol_archive__find_by_id(dsos->archive, &id, "kallsyms"));
	for (size_t i = 0; id.size && i <= dsos->opts->debug_dirs.nr; i++) {
		const char *root =
			i < dsos->opts->debug_dirs.nr ? dsos->opts->debug_dirs.at[i] : cache;
		char *path __autofree =
			root ? mem__printf("%s/.build-id/%s/kallsyms", root, hex) : NULL;

		if (path && root == cache && is_indexed && !best->location)
			offer_indexed(kernel, best, LIST_CACHED, path);
		else if (path)
			offer_file(kernel, best, LIST_CACHED, path);
	}
}

/* A module that is rebuilt and loaded again tends to get its old address. */
static bool is_running_build(struct dso_state *module)
{
	struct build_id recorded = trust__recorded_id(module),
			running_id = module__loaded_id(module);
	const char *path = module->public.path;
	struct stat status;

	if (recorded.size && running_id.size)
		return build_id__equal(&recorded, &running_id);
	return stat(path, &status) ||
	       trust__unchanged_file(module, path, &status) != FILE_STATUS_CHANGED;
}

/* Sets @base to the address, in @list, of the module's offset 0. */
static const struct kallsyms_part *find_module(const struct kernel_list *list,
					       struct dso_state *module, u64 *base)
{
	const struct kallsyms_part *part = kallsyms__module(list->kallsyms, module->public.name);

	*base = module->identity.address;
	if (!part || list->source == LIST_RECORDED)
		return part;
	if (part->text_start - *base < SMALLEST_PAGE)
		return list->source != LIST_RUNNING || is_running_build(module) ? part : NULL;
	if (list->source != LIST_NAMED)
		return NULL;
	/* From another boot. A module starts a page, and so does its first function. */
	*base = part->text_start - (part->text_start - *base) % SMALLEST_PAGE;
	return part;
}

static struct kernel_list *get_list(struct kernel *kernel, struct kernel_list *list)
{
	if (once__begin(&list->searched)) {
		if (list == &kernel->user_specified)
			search_user_kallsyms(kernel);
		else if (list == &kernel->cached || list == &kernel->cached_core)
			search_cached(kernel, list);
		else
			search_running(kernel, list);
		once__end(&list->searched);
	}
	return list;
}

bool kernel__still_has(struct dso_state *module)
{
	const struct kernel_list *list = get_list(module->kernel, &module->kernel->running);
	u64 base;

	return list->location && find_module(list, module, &base);
}

static void fill_from_part(struct dso_state *dso, const struct kallsyms_part *part, u64 lowest,
			   u64 shift)
{
	const u64 key[] = { (uintptr_t)part, lowest, shift };
	struct cached_symbols *cached =
		symbol_cache__get_symbols(dso->public.dsos->cache, key, sizeof(key));

	if (once__begin(&cached->loaded)) {
		kallsyms_part__fill(part, lowest, shift, &cached->symbols);
		once__end(&cached->loaded);
	}
	dso_state__borrow_symbols(dso, cached);
}

static bool fill_from(struct dso_state *dso, struct kernel_list *list)
{
	const struct kallsyms_part *part;
	bool is_core = dso->public.kind == DSO_KERNEL;
	u64 base;

	get_list(dso->kernel, list);
	vec__for_each(search_candidate, &list->rejected)
		dso_state__log_candidate(dso, *search_candidate);
	if (!list->location)
		return false;
	part = is_core ? &list->kallsyms->core : find_module(list, dso, &base);
	if (is_core)
		fill_from_part(dso, part, part->text_start, list->shift);
	else if (part)
		fill_from_part(dso, part, base, -base);
	dso_state__log_candidate(
		dso, (struct search_candidate){ list->location,
						dso->symbols.symbols.nr ? FILE_STATUS_USED :
									  FILE_STATUS_NOT_LISTED,
						ROLE_LIST, is_core && list->source == LIST_NAMED });
	return dso->symbols.symbols.nr;
}

void kernel__load_symbols(struct dso_state *dso)
{
	struct kernel *kernel = dso->kernel;
	bool is_core = dso->public.kind == DSO_KERNEL;

	if (fill_from(dso, &kernel->user_specified))
		return;
	dso_state__read_elf(dso);
	/* /proc/kallsyms takes 40 ms to read, but no other list shows which modules are loaded. */
	if (!dso->symbols.symbols.nr &&
	    !fill_from(dso, is_core ? &kernel->cached_core : &kernel->running))
		fill_from(dso, is_core ? &kernel->running_core : &kernel->cached);
}

bool dso__has_mismatched_list(struct dso *dso)
{
	return dso->kind == DSO_KERNEL && dso__has_symbols(dso) &&
	       dso__state(dso)->kernel->user_specified.has_size_mismatch;
}

bool dso__has_truncated_list(struct dso *dso)
{
	return dso->kind == DSO_KERNEL && dso__has_symbols(dso) &&
	       dso__state(dso)->kernel->user_specified.is_truncated;
}
