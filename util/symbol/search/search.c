// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/search/search.h"

#include <glob.h>
#include <libdeflate.h>

#include "util/base/cleanup.h"
#include "util/symbol/search/debuginfod.h"
#include "util/symbol/search/host.h"
#include "util/symbol/search/symbol-archive.h"
#include "util/symbol/search/trust.h"
#include "util/symbol/search/zip-library.h"

struct search search__for(struct dso_state *dso, enum file_role role, const struct build_id *id)
{
	return (struct search){ dso, role, id->size ? id->bytes : NULL, id->size };
}

enum file_status file_status__from_error(int err)
{
	if (!err || err == -EFBIG)
		return err ? FILE_STATUS_TOO_LARGE : FILE_STATUS_USED;
	if (err == -ENOENT || err == -ENOTDIR || err == -ENAMETOOLONG)
		return FILE_STATUS_MISSING;
	return err == -ENOEXEC || err == -ENXIO ? FILE_STATUS_MALFORMED : FILE_STATUS_UNREADABLE;
}

static bool is_named(enum origin origin)
{
	return origin == ORIGIN_NAMED_FILE || origin == ORIGIN_NAMED_TREE;
}

static void log_candidate(struct search *search, enum origin origin, const char *location,
			  enum file_status file_status)
{
	if (!search->is_silent)
		dso_state__log_candidate(
			search->dso, (struct search_candidate){ location, file_status, search->role,
								origin == ORIGIN_NAMED_FILE });
}

static bool has_id(const struct search *search, const struct binary *binary)
{
	struct build_id id = build_id__of(search->id, search->id_size);

	if (search->id_size > BUILD_ID_MAX_SIZE)
		return search->id_size == binary->full_build_id_size &&
		       !memcmp(search->id, binary->full_build_id, search->id_size);
	return build_id__equal(&id, &binary->build_id);
}

static bool has_content_id(const struct search *search, const struct binary *binary)
{
	return !memcmp(search->id, binary__compute_content_id(binary).bytes, search->id_size);
}

/* A 64-bit kernel runs the programs of its 32-bit ancestor too. */
static u16 get_family(u16 machine)
{
	return machine == EM_X86_64  ? EM_386 :
	       machine == EM_AARCH64 ? EM_ARM :
	       machine == EM_PPC64   ? EM_PPC :
				       machine;
}

/* Whether @binary is @code before stripping: every loaded section has the same bytes. */
static bool is_unstripped_copy(const struct binary *code, const struct binary *binary)
{
	vec__for_each(section, &code->sections) {
		const struct section *counterpart;

		if (!(section->flags & SHF_ALLOC) || !section->data)
			continue;
		counterpart = binary__section(binary, section->name);
		if (!counterpart || !counterpart->data ||
		    counterpart->address != section->address ||
		    counterpart->size != section->size ||
		    memcmp(counterpart->data, section->data, counterpart->size))
			return false;
	}
	return binary__section(code, ".text");
}

static bool is_verified_without_id(const struct search *search, const struct binary *binary)
{
	const struct dso_state *dso = search->dso;

	return search->role == ROLE_CODE ? trust__is_moved_file(dso, binary) :
					   dso->code && is_unstripped_copy(dso->code, binary);
}

static enum file_status identify(const struct search *search, enum origin origin,
				 const struct binary *binary)
{
	u16 recorded = env__elf_machine(dso_state__env(search->dso));
	enum file_status file_status = FILE_STATUS_USED;

	if (origin == ORIGIN_DEBUG_DIR && !search->id && is_verified_without_id(search, binary))
		return FILE_STATUS_USED;
	if (search->has_checksum && !(search->id && binary->build_id.size))
		return libdeflate_crc32(0, binary->image, binary->size) == search->checksum ?
			       FILE_STATUS_USED :
			       FILE_STATUS_CHANGED;
	if (search->is_content_id && !is_named(origin))
		return has_content_id(search, binary) ? FILE_STATUS_USED : FILE_STATUS_CHANGED;
	if (search->id && !((search->is_id_inferred || search->is_content_id) && is_named(origin)))
		return has_id(search, binary) ? FILE_STATUS_USED : FILE_STATUS_OTHER_ID;
	if (origin == ORIGIN_DEBUG_DIR)
		return FILE_STATUS_UNVERIFIED;
	if (!is_named(origin))
		file_status = trust__unchanged_file(search->dso, binary->path, &binary->status);
	else if (search->role == ROLE_CODE)
		file_status = trust__check_not_rebuilt(search->dso, binary);
	/* Only an inode shows that an emulator ran another CPU's code. */
	if (!file_status && recorded && get_family(recorded) != get_family(binary->machine) &&
	    (is_named(origin) ? search->dso->kernel != NULL : !search->dso->identity.inode))
		return FILE_STATUS_OTHER_MACHINE;
	return file_status;
}

static enum file_status validate_candidate(struct search *search, enum origin origin,
					   const struct binary *binary)
{
	const struct section *text = binary__section(binary, ".text");
	enum file_status file_status = identify(search, origin, binary);

	if (file_status)
		return file_status;
	if (search->role == ROLE_DEBUG && !binary->symtab.nr && !binary__has_dwarf(binary) &&
	    !binary__section(binary, ".debug_str"))
		return FILE_STATUS_NO_DEBUG;
	/* The kernel's addresses do not depend on where its bytes lie in a file. */
	if (search->role == ROLE_CODE && !search->dso->kernel && text && text->type == SHT_NOBITS)
		return FILE_STATUS_NO_CODE;
	return search->validate ? search->validate(search, binary, origin) : FILE_STATUS_USED;
}

void search__consider(struct search *search, enum origin origin, struct binary *binary)
{
	enum file_status file_status = validate_candidate(search, origin, binary);

	log_candidate(search, origin, binary->path, file_status);
	if (file_status)
		binary__close(binary);
	else
		search->found = binary;
}

static int open_candidate(struct search *search, const char *path, struct binary **binary)
{
	const struct dso_state *dso = search->dso;
	int err = binary__open(binary, path);
	u64 unused_offset;

	search->member_offset = 0;
	if (err == -ENOEXEC && dso_state__is_zip_member(dso))
		return zip_library__open(binary, path, dso->identity.address,
					 &search->member_offset);
	if (err == -ENOENT && strstr(path, ZIP_MEMBER_SEPARATOR))
		return zip_library__open(binary, path, 0, &unused_offset);
	return err;
}

void search__path(struct search *search, enum origin origin, const char *format, ...)
{
	struct binary *binary;
	struct buf path __cleanup(buf__exit) = {};
	va_list args;
	int err;

	if (search->found || (origin == ORIGIN_GUESS && !search->id && !search->has_checksum))
		return;
	va_start(args, format);
	buf__vprintf(&path, format, args);
	va_end(args);
	err = open_candidate(search, buf__text(&path), &binary);
	if (err)
		log_candidate(search, origin, path.data, file_status__from_error(err));
	else
		search__consider(search, origin, binary);
}

static void try_archived(struct search *search, const struct archived_file *item)
{
	struct binary *binary;
	int err;

	if (!item || search->found)
		return;
	err = archived_file__open(item, &binary);
	if (err)
		log_candidate(search, ORIGIN_NAMED_TREE, item->location,
			      file_status__from_error(err));
	else
		search__consider(search, ORIGIN_NAMED_TREE, binary);
}

static const char *file_in_cache(const struct search *search)
{
	if (search->role == ROLE_DEBUG)
		return "debug";
	return search->dso->public.kind == DSO_VDSO ? "vdso" : "elf";
}

void search__archived_kind(struct search *search, const char *kind)
{
	try_archived(search, symbol_archive__find_for(search->dso->public.dsos->archive,
						      search->dso, kind));
}

void search__archives(struct search *search)
{
	const struct symbol_archive *archive = search->dso->public.dsos->archive;
	struct build_id id = build_id__of(search->id, search->id_size);

	if (!search->is_silent)
		search__archived_kind(search, file_in_cache(search));
	if (id.size)
		try_archived(search,
			     symbol_archive__find_by_id(archive, &id, file_in_cache(search)));
}

char *build_id__path(const u8 *id, size_t size)
{
	struct buf path = {};

	for (size_t i = 0; i < size; i++) {
		buf__add_hex_padded(&path, id[i], 2, '0');
		buf__repeat(&path, '/', !i);
	}
	buf__text(&path);
	return path.data;
}

static void try_id_entry(struct search *search, const char *root, const char *id, bool is_cache)
{
	char *entry __autofree = mem__printf("%s/.build-id/%s", root, id);
	struct stat status;

	/*
	 * An entry is a directory in a cache of perf 4.9 or later, and otherwise the file itself.
	 */
	if (stat(entry, &status) ? is_cache : S_ISDIR(status.st_mode))
		search__path(search, ORIGIN_GUESS, "%s/%s", entry, file_in_cache(search));
	else if (search->role == ROLE_CODE)
		search__path(search, ORIGIN_GUESS, "%s", entry);
	if (!is_cache && (search->role == ROLE_DEBUG || search->dso->kernel))
		search__path(search, ORIGIN_GUESS, "%s.debug", entry);
}

/*
 * A recording holds 20 bytes of an id: a longer id is truncated, and old recorders pad a shorter
 * one with zeros. Either way, the entry's name starts with the recorded id less its final zeros.
 */
static void try_id_prefix(struct search *search, const char *root, const char *id)
{
	struct buf pattern __cleanup(buf__exit) = {};
	size_t length = strlen(id), root_length = strlen(root) + strlen("/.build-id/");
	glob_t matches = {};

	while (length > strlen("ab/") && id[length - 1] == '0')
		length--;
	for (const char *at = root; *at; at++)
		buf__printf(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
	buf__printf(&pattern, "/.build-id/%.*s*", (int)length, id);
	glob(buf__text(&pattern), 0, NULL, &matches);
	for (size_t i = 0; i < matches.gl_pathc; i++) {
		char *entry = matches.gl_pathv[i] + root_length;

		*strchrnul(entry, '.') = '\0';
		if (strcmp(entry, id))
			try_id_entry(search, root, entry, false);
	}
	globfree(&matches);
}

static void try_id_directory(struct search *search, const char *root, const char *id, bool is_cache)
{
	try_id_entry(search, root, id, is_cache);
	if (!search->found && search->id_size == BUILD_ID_MAX_SIZE && !search->dso->code)
		try_id_prefix(search, root, id);
}

void search__by_id(struct search *search)
{
	const struct symbol_opts *opts = search->dso->public.dsos->opts;
	char *id __autofree = NULL;
	char *short_id __autofree = NULL;
	char *cache __autofree = NULL;

	if (search->found || !search->id)
		return;
	id = build_id__path(search->id, search->id_size);
	short_id = build_id__path(search->id, min(search->id_size, BUILD_ID_MAX_SIZE));
	cache = host__build_id_cache();
	vec__for_each(directory, &opts->debug_dirs)
		try_id_directory(search, *directory, id, false);
	if (opts->symfs) {
		char *directory __autofree = mem__printf("%s" SYSTEM_DEBUG_DIR, opts->symfs);

		/* The first is an unpacked tarball of perf archive. */
		try_id_directory(search, opts->symfs, short_id, true);
		try_id_directory(search, directory, id, false);
	}
	if (cache)
		try_id_directory(search, cache, short_id, true);
	try_id_directory(search, SYSTEM_DEBUG_DIR, id, false);
}

void search__debug_dir_index(struct search *search)
{
	struct dsos *dsos = search->dso->public.dsos;
	const struct build_id id = build_id__of(search->id, search->id_size);
	const struct list *paths;

	if (search->found || !search->id || search->is_content_id ||
	    search->dso->public.kind != DSO_FILE)
		return;
	paths = directory_index__find(&dsos->debug_dir_index, &dsos->opts->debug_dirs, &id);
	for (size_t i = 0; paths && i < paths->nr; i++)
		search__path(search, ORIGIN_GUESS, "%s", paths->at[i]);
}

/* Old recorders pad an id of 8 or 16 bytes with zeros, to 20. */
static size_t unpadded_size(const struct search *search)
{
	static const u8 zeros[BUILD_ID_MAX_SIZE];

	for (size_t size = 8; search->id_size == BUILD_ID_MAX_SIZE && size <= 16; size += 8)
		if (!memcmp(search->id + size, zeros, BUILD_ID_MAX_SIZE - size))
			return size;
	return search->id_size;
}

void search__servers(struct search *search)
{
	char *path;
	int err;

	if (search->found || !search->id || search->is_content_id ||
	    !search->dso->public.dsos->opts->debuginfod)
		return;
	/* A kernel's or a module's debug file is all that we need of it. */
	err = debuginfod__fetch(dsos__get_debuginfod(search->dso->public.dsos), search->id,
				unpadded_size(search),
				search->role == ROLE_DEBUG || search->dso->kernel, &path);
	if (err) {
		log_candidate(search, ORIGIN_GUESS, "debuginfod", file_status__from_error(err));
		return;
	}
	search__path(search, ORIGIN_GUESS, "%s", path);
	free(path);
}
