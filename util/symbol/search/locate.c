// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/search/locate.h"

#include <sys/mman.h>

#include "util/base/cleanup.h"
#include "util/base/cursor.h"
#include "util/base/slice.h"
#include "util/base/text.h"
#include "util/event/abi.h"
#include "util/symbol/search/host.h"
#include "util/symbol/search/search.h"
#include "util/symbol/search/symbol-archive.h"
#include "util/symbol/search/trust.h"
#include "util/symbol/search/zip-library.h"

#define DELETED " (deleted)"

/* The length of the dso's path, less what the kernel adds to that of a deleted file. */
static int path_length(const struct dso_state *dso)
{
	const char *path = dso->public.path;

	return (int)(strlen(path) - (text__ends_with(path, DELETED) ? strlen(DELETED) : 0));
}

/* A process that is still running shows its files, even deleted ones or a container's. */
static void search_process(struct search *search)
{
	const struct dso_state *dso = search->dso;
	s32 pid = dso->first.pid;

	if (dso->held_path)
		search__path(search, ORIGIN_HOST, "%s", dso->held_path);
	if (search->found || (!search->id && !dso->identity.inode) || !trust__is_running(dso, pid))
		return;
	search__path(search, ORIGIN_HOST, "/proc/%d/root%.*s", pid, path_length(dso),
		     dso->public.path);
	search__path(search, ORIGIN_HOST, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
		     dso->first.map.start, dso->first.map.end);
	/* That takes a privilege, and this does not. */
	if (!search->found && host__is_program_of(pid, dso->public.path, path_length(dso)))
		search__path(search, ORIGIN_HOST, "/proc/%d/exe", pid);
}

static void search_paths(struct search *search)
{
	const struct symbol_opts *opts = dso__opts(&search->dso->public);
	const char *path = search->dso->public.path, *name = text__basename(path);
	int length = path_length(search->dso), name_length = length - (int)(name - path);

	if (opts->symfs) {
		search__path(search, ORIGIN_NAMED_TREE, "%s/%.*s", opts->symfs,
			     length - (*path == '/'), path + (*path == '/'));
		search__path(search, ORIGIN_DEBUG_DIR, "%s/%.*s", opts->symfs, name_length, name);
	}
	search__path(search, ORIGIN_HOST, "%.*s", length, path);
	vec__for_each(directory, &opts->debug_dirs) {
		search__path(search, ORIGIN_DEBUG_DIR, "%s%.*s", *directory, length, path);
		search__path(search, ORIGIN_DEBUG_DIR, "%s/%.*s", *directory, name_length, name);
	}
}

static void try_own_vdso(struct search *search)
{
	struct dso_state *dso = search->dso;
	struct binary *vdso;

	if (search->found || host__open_vdso(&vdso))
		return;
	if (search->id || (host__has_release_of(dso_state__env(dso)) &&
			   vdso->is_64_bit != dso->identity.is_32_bit)) {
		search__consider(search, ORIGIN_NAMED_TREE, vdso);
		return;
	}
	dso_state__log_candidate(
		dso, (struct search_candidate){ vdso->path, FILE_STATUS_OTHER_KERNEL, ROLE_CODE });
	binary__close(vdso);
}

static void relocate_segments(struct dso_state *dso, const struct binary *binary)
{
	u64 last = 0;

	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_LOAD)
			last = max(last, segment->file_offset);
	/* Zeroed data is in no file, but at the end it can have the offsets that follow. */
	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_LOAD)
			dso_state__add_placement(
				dso, dso->member_offset + segment->file_offset, segment->address,
				segment->file_offset == last ? segment->size : segment->file_size);
}

static bool starts_map(const struct map *map, u64 offset)
{
	for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4)
		if (offset - offset % page == map->pgoff)
			return true;
	return false;
}

/*
 * A debug file has the segments' addresses, but not their offsets in the file that ran. Linkers put
 * each at the first offset that is aligned as its address is, and the map must bear that out.
 */
static bool relocate_by_debug_file(struct dso_state *dso, const struct binary *debug)
{
	const struct map *map = &dso->first.map;
	bool agrees = false;
	u64 offset = 0;

	vec__for_each(segment, &debug->segments) {
		if (segment->type != PT_LOAD)
			continue;
		offset += (segment->address - offset) % (segment->alignment ?: 1);
		if (segment->file_size && segment->file_size == segment->size)
			offset = segment->file_offset;
		if (segment->flags & PF_X)
			dso_state__add_placement(dso, offset, segment->address, segment->size);
		if (!(map->prot & PROT_EXEC) || (segment->flags & PF_X))
			agrees |= starts_map(map, offset);
		offset += segment->size;
	}
	if (!agrees)
		dso->placements.nr = 0;
	return agrees;
}

static enum file_status validate_debug_only_file(struct search *search, const struct binary *binary,
						 enum origin origin)
{
	return relocate_by_debug_file(search->dso, binary) ? FILE_STATUS_USED :
							     FILE_STATUS_UNPLACED;
}

/* The directory is the dso's, or that of a copy under @root. */
static void follow_link(struct search *search, const char *root, const char *link)
{
	const char *path = search->dso->public.path;
	int length = (int)(text__basename(path) - path);

	search__path(search, ORIGIN_GUESS, "%s%.*s%s", root, length, path, link);
	search__path(search, ORIGIN_GUESS, "%s%.*s.debug/%s", root, length, path, link);
	search__path(search, ORIGIN_GUESS, "%s" SYSTEM_DEBUG_DIR "%.*s%s", root, length, path,
		     link);
}

/* .gnu_debuglink holds a file's name, padded to 4 bytes, and its CRC. */
static const char *read_link(struct search *search, const struct binary *code)
{
	struct cursor cursor;
	const char *name = binary__link(code, ".gnu_debuglink", &cursor);

	if (!name)
		return NULL;
	cursor__bytes(&cursor, -(strlen(name) + 1) % 4);
	search->checksum = cursor__u32(&cursor);
	search->has_checksum = !cursor.overrun;
	return search->has_checksum ? name : NULL;
}

static void search_debug_root(struct search *search, const char *root, const char *link)
{
	int length = path_length(search->dso);
	const char *path = search->dso->public.path;

	if (link)
		follow_link(search, root, link);
	search__path(search, ORIGIN_GUESS, "%s" SYSTEM_DEBUG_DIR "%.*s.debug", root, length, path);
	search__path(search, ORIGIN_GUESS, "%s" SYSTEM_DEBUG_DIR "%.*s", root, length, path);
}

static void search_debug_paths(struct search *search, const char *link)
{
	const struct dso_state *dso = search->dso;
	const struct symbol_opts *opts = dso__opts(&dso->public);
	const char *path = dso->public.path;

	if (opts->symfs)
		search_debug_root(search, opts->symfs, link);
	vec__for_each(directory, &opts->debug_dirs) {
		if (link)
			search__path(search, ORIGIN_GUESS, "%s/%s", *directory, link);
		search__path(search, ORIGIN_DEBUG_DIR, "%s%s.debug", *directory, path);
		search__path(search, ORIGIN_DEBUG_DIR, "%s/%s.debug", *directory,
			     text__basename(path));
		search__path(search, ORIGIN_DEBUG_DIR, "%s%s", *directory, path);
		search__path(search, ORIGIN_DEBUG_DIR, "%s/%s", *directory, text__basename(path));
	}
	search_debug_root(search, "", link);
	if (dso->code && text__starts_with(dso->code->path, "/proc/")) {
		char *root __autofree = mem__printf("/proc/%d/root", dso->first.pid);
		char *id __autofree = build_id__path(search->id, search->id_size);

		search__path(search, ORIGIN_GUESS, "%s" SYSTEM_DEBUG_DIR "/.build-id/%s.debug",
			     root, id);
		search_debug_root(search, root, link);
	}
}

static struct binary *find_debug_file(struct search *search)
{
	const struct binary *code = search->dso->code;

	search__archives(search);
	search__by_id(search);
	if (!search->found && search->dso->public.path[0] == '/')
		search_debug_paths(search, code ? read_link(search, code) : NULL);
	search__debug_dir_index(search);
	search__servers(search);
	return search->found;
}

/* An archive has a member of a zip file alone, and its offset as hexadecimal text. */
static bool read_archived_offset(const struct dso_state *dso, u64 *offset)
{
	const struct archived_file *file =
		symbol_archive__find_for(dso->public.dsos->archive, dso, "offset");
	struct buf text __cleanup(buf__exit) = {};

	return file && !archived_file__load(file, &text) &&
	       slice__to_number(slice__trim(slice__of(text.data, text.size)), 16, offset);
}

static enum file_status validate_zip_member(struct search *search, const struct binary *binary,
					    enum origin origin)
{
	u64 offset = search->member_offset;

	if (!offset && !read_archived_offset(search->dso, &offset) &&
	    !zip_library__infer_offset(search->dso, binary, &offset))
		return FILE_STATUS_UNPLACED;
	search->dso->member_offset = offset;
	return FILE_STATUS_USED;
}

void locate__code(struct dso_state *dso)
{
	const struct build_id id = trust__recorded_id(dso);
	const struct build_id *content_id = id.size ? NULL : trust__find_content_id(dso);
	struct search search = search__for(dso, ROLE_CODE, content_id ?: &id);

	search.is_content_id = content_id;
	search.validate = dso_state__is_zip_member(dso) ? validate_zip_member : NULL;
	search__archives(&search);
	if (dso->public.kind == DSO_VDSO)
		try_own_vdso(&search);
	else
		search_paths(&search);
	search__by_id(&search);
	if (dso->public.kind == DSO_FILE)
		search_process(&search);
	search__debug_dir_index(&search);
	search__servers(&search);
	dso->code = search.found;
	if (dso->code) {
		relocate_segments(dso, dso->code);
		return;
	}
	search = search__for(dso, ROLE_DEBUG, &id);
	search.validate = validate_debug_only_file;
	dso->debug = find_debug_file(&search);
}

/* A copy of the file that ran is no better than that. */
static enum file_status validate_better_file(struct search *search, const struct binary *binary,
					     enum origin origin)
{
	return binary__has_dwarf(binary) || (binary->symtab.nr && !search->dso->code->symtab.nr) ?
		       FILE_STATUS_USED :
		       FILE_STATUS_NO_DEBUG;
}

void locate__debug(struct dso_state *dso)
{
	const struct binary *code = dso->code;

	if (code && !binary__has_dwarf(code))
		dso->debug = find_debug_file(&(struct search){ dso, ROLE_DEBUG, code->full_build_id,
							       code->full_build_id_size,
							       .validate = validate_better_file });
	dso->debug = dso->debug ?: dso->code;
}

struct binary *dso__open_related(struct dso *public, const char *path, const u8 *id, size_t id_size)
{
	struct dso_state *dso = dso__state(public);
	struct search search = { dso, ROLE_DEBUG, id_size ? id : NULL, id_size, .is_silent = true };
	const char *symfs = dso__opts(public)->symfs;
	char *beside __autofree =
		dso__debug_file(public) ? binary__path_beside(dso->debug, path) : NULL;

	search__archives(&search);
	search__by_id(&search);
	if (*path == '/') {
		if (symfs)
			search__path(&search, ORIGIN_GUESS, "%s%s", symfs, path);
		search__path(&search, ORIGIN_GUESS, "%s", path);
	} else if (beside && *beside == '/') {
		search__path(&search, ORIGIN_GUESS, "%s", beside);
	}
	vec__for_each(directory, &dso__opts(public)->debug_dirs) {
		if (text__starts_with(path, SYSTEM_DEBUG_DIR "/"))
			search__path(&search, ORIGIN_GUESS, "%s%s", *directory,
				     path + strlen(SYSTEM_DEBUG_DIR));
		search__path(&search, ORIGIN_GUESS, "%s/%s", *directory, text__basename(path));
	}
	search__servers(&search);
	return search.found;
}
