// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ELF files of a kernel: vmlinux, the modules, and the code that perf record --kcore copied.
 *
 * vmlinux is linked for one address and runs at another, which the recording gives for one symbol.
 * A module has no addresses at all: binary.c lays it out as the loader does.
 */
#include "util/symbol/kernel/kernel.h"

#include <unistd.h>

#include "util/base/cleanup.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/search/host.h"
#include "util/symbol/search/search.h"
#include "util/symbol/search/trust.h"

/* A map that goes on further past the code is an old perf's, and ends where the modules start. */
#define MAX_DATA_SIZE (64 * MiB)

struct module_file {
	char *path;
	const char *tree; /* the --kernel-build that it is in, or NULL */
};

DEFINE_VEC(module_files, struct module_file);

void kernel__init(struct dso_state *core, const char *anchor, u64 anchor_address)
{
	core->kernel = mem__zalloc(1, sizeof(*core->kernel));
	core->kernel->core = core;
	core->kernel->anchor = arena__strdup(&core->arena, anchor);
	core->kernel->anchor_address = *anchor ? anchor_address : 0;
	core->kernel->module_files = HASH_OF(struct module_files);
}

static void kernel_list__exit(struct kernel_list *list)
{
	vec__exit(&list->rejected);
	arena__exit(&list->arena);
}

void kernel__delete(struct kernel *kernel)
{
	struct module_files *files;

	hash__for_each(files, &kernel->module_files) {
		vec__for_each(file, files)
			free(file->path);
		vec__exit(files);
	}
	hash__exit(&kernel->module_files);
	kernel_list__exit(&kernel->user_specified);
	kernel_list__exit(&kernel->running);
	kernel_list__exit(&kernel->running_core);
	kernel_list__exit(&kernel->cached_core);
	kernel_list__exit(&kernel->cached);
	free(kernel);
}

bool kernel__is_running(const struct kernel *kernel)
{
	struct build_id recorded = trust__recorded_id(kernel->core), running_id;

	if (kernel->core->identity.is_guest)
		return false;
	running_id = host__kernel_build_id();
	if (recorded.size && running_id.size)
		return build_id__equal(&recorded, &running_id);
	return host__has_release_of(dso_state__env(kernel->core));
}

bool kernel__has_size(const struct kernel *kernel, u64 etext, u64 edata, u64 shift)
{
	const struct file_identity *map = &kernel->core->identity;
	u64 end = map->address + map->size - shift;

	if (!kernel->anchor_address || !map->size || !etext)
		return true;
	return end == etext || end == edata || (end > etext && end - etext > MAX_DATA_SIZE);
}

size_t kernel__get_candidate(const struct kernel *kernel, size_t nr, size_t rank)
{
	const struct dsos *dsos = kernel->core->public.dsos;

	return nr == dsos->nr_inputs ? (dsos->index + rank) % nr : rank;
}

void module__format_name(const char *path, struct buf *name)
{
	buf__add_char(name, '[');
	for (const char *at = text__basename(path), *end = module_extension(path); at < end; at++)
		buf__add_char(name, (char)(*at == '-' ? '_' : *at));
	buf__add_char(name, ']');
}

static u64 get_address(const struct binary *vmlinux, const char *name)
{
	struct elf_symbol symbol;

	return binary__find_symbol(vmlinux, name, &symbol) ? symbol.address : 0;
}

static enum file_status validate_vmlinux(struct search *search, const struct binary *vmlinux,
					 enum origin origin)
{
	struct dso_state *dso = search->dso;
	const struct dsos *dsos = dso->public.dsos;
	const struct kernel *kernel = dso->kernel;
	bool has_choice =
		dsos->nr_inputs > 1 || dsos->opts->vmlinux.nr + dsos->opts->kernel_builds.nr > 1;
	struct elf_symbol anchor = {};
	u64 shift;

	if (kernel->anchor_address ? !binary__find_symbol(vmlinux, kernel->anchor, &anchor) :
				     origin != ORIGIN_NAMED_FILE && origin != ORIGIN_NAMED_TREE)
		return FILE_STATUS_UNPLACED;
	shift = kernel->anchor_address - anchor.address;
	if (has_choice && (!search->id || search->is_id_inferred) &&
	    !kernel__has_size(kernel, get_address(vmlinux, "_etext"),
			      get_address(vmlinux, "_edata"), shift))
		return FILE_STATUS_OTHER_SIZE;
	/* Per-CPU data is linked at 0, and KASLR does not move it. */
	vec__for_each(segment, &vmlinux->segments)
		if (segment->type == PT_LOAD && (segment->address || (segment->flags & PF_X)))
			dso_state__add_placement(dso, segment->address + shift, segment->address,
						 segment->size);
	return FILE_STATUS_USED;
}

static void search_named_vmlinux(struct search *search)
{
	const struct kernel *kernel = search->dso->kernel;
	const struct symbol_opts *opts = dso__opts(&search->dso->public);
	const struct list *files = &opts->vmlinux, *trees = &opts->kernel_builds;

	if (search->dso->identity.is_guest) {
		if (opts->guest_vmlinux)
			search__path(search, ORIGIN_NAMED_FILE, "%s", opts->guest_vmlinux);
		return;
	}
	for (size_t i = 0; i < files->nr; i++)
		search__path(search, ORIGIN_NAMED_FILE, "%s",
			     files->at[kernel__get_candidate(kernel, files->nr, i)]);
	for (size_t i = 0; i < trees->nr; i++) {
		char *path __autofree = mem__printf(
			"%s/vmlinux", trees->at[kernel__get_candidate(kernel, trees->nr, i)]);

		/* A tree may have modules alone. */
		search__path(search, access(path, F_OK) ? ORIGIN_NAMED_TREE : ORIGIN_NAMED_FILE,
			     "%s", path);
	}
}

static void search_installed_vmlinux(struct search *search, const char *root, enum origin origin)
{
	static const char *const locations[] = {
		"%s" SYSTEM_DEBUG_DIR "/boot/vmlinux-%s",
		"%s" SYSTEM_DEBUG_DIR "/boot/vmlinux-%s.debug",
		"%s" SYSTEM_DEBUG_DIR "/lib/modules/%s/vmlinux",
		"%s/lib/modules/%s/build/vmlinux",
		"%s/boot/vmlinux-%s",
	};
	const char *release = dso_state__env(search->dso)->os_release;

	for (size_t i = 0; release && i < ARRAY_SIZE(locations); i++)
		search__path(search, origin, locations[i], root, release);
}

static void search_vmlinux(struct search *search)
{
	const struct symbol_opts *opts = dso__opts(&search->dso->public);
	bool is_guest = search->dso->identity.is_guest;

	search->validate = validate_vmlinux;
	search_named_vmlinux(search);
	search__archives(search);
	if (opts->symfs)
		search_installed_vmlinux(search, opts->symfs,
					 is_guest ? ORIGIN_GUESS : ORIGIN_NAMED_TREE);
	vec__for_each(directory, &opts->debug_dirs)
		search__path(search, ORIGIN_GUESS, "%s/vmlinux", *directory);
	if (search->dso->public.path[0] != '[')
		search__path(search, ORIGIN_GUESS, "%s", search->dso->public.path);
	search_installed_vmlinux(search, "", ORIGIN_GUESS);
	search__path(search, ORIGIN_GUESS, "vmlinux");
}

struct module_indexer {
	struct kernel *kernel;
	const char *tree;
};

static bool add_module_file(void *context, const char *path)
{
	const struct module_indexer *indexer = context;
	struct buf name __cleanup(buf__exit) = {};
	struct module_files *files;

	if (module_extension(path)) {
		module__format_name(path, &name);
		files = hash__intern(&indexer->kernel->module_files, name.data, name.size, NULL);
		vec__push(files, (struct module_file){ mem__strdup(path), indexer->tree });
	}
	return true;
}

/* Takes over @root. */
static void index_directory(struct kernel *kernel, char *root, const char *tree)
{
	directory__for_each_file(root, add_module_file, &(struct module_indexer){ kernel, tree });
	free(root);
}

static void index_installed(struct kernel *kernel, const char *root)
{
	const char *release = dso_state__env(kernel->core)->os_release;

	if (!release || !*release || *release == '.' || strchr(release, '/'))
		return;
	index_directory(kernel, mem__printf("%s/lib/modules/%s", root, release), NULL);
	index_directory(kernel, mem__printf("%s" SYSTEM_DEBUG_DIR "/lib/modules/%s", root, release),
			NULL);
}

static void index_modules(struct kernel *kernel)
{
	const struct symbol_opts *opts = dso__opts(&kernel->core->public);

	if (!once__begin(&kernel->modules_indexed))
		return;
	vec__for_each(tree, &opts->kernel_builds)
		index_directory(kernel, mem__strdup(*tree), *tree);
	vec__for_each(directory, &opts->debug_dirs)
		index_directory(kernel, mem__strdup(*directory), NULL);
	if (opts->symfs)
		index_installed(kernel, opts->symfs);
	index_installed(kernel, "");
	once__end(&kernel->modules_indexed);
}

/* With no build-id for a module, only a tree whose vmlinux is not another kernel's may serve. */
static bool is_tree_of(struct kernel *kernel, const char *tree)
{
	char *vmlinux __autofree = mem__printf("%s/vmlinux", tree);
	const struct binary *used = dso__code_file(&kernel->core->public);
	struct binary *own;
	bool matches = !kernel->core->identity.is_guest;

	if (!binary__open(&own, vmlinux)) {
		matches = used && build_id__equal(&used->build_id, &own->build_id);
		binary__close(own);
	}
	return matches;
}

static void search_index(struct search *search)
{
	struct kernel *kernel = search->dso->kernel;
	const char *name = search->dso->public.name;
	/* perfx record calls a module that was loaded again "[name#2]". */
	char *key __autofree = mem__printf("%.*s]", (int)strcspn(name, "#]"), name);
	const struct module_files *files;

	index_modules(kernel);
	files = hash__find(&kernel->module_files, key, strlen(key));
	for (size_t i = 0; files && i < files->nr && !search->found; i++) {
		const struct module_file *file = &files->at[i];
		bool has_id = search->id && !search->is_id_inferred;
		bool is_named = file->tree && (has_id || is_tree_of(kernel, file->tree));

		search__path(search, is_named ? ORIGIN_NAMED_TREE : ORIGIN_GUESS, "%s", file->path);
	}
}

static enum file_status validate_module(struct search *search, const struct binary *module,
					enum origin origin)
{
	u64 size = 0;

	if (module->type != ET_REL)
		return FILE_STATUS_MALFORMED;
	/* On some CPUs the loader sizes these as it needs, so what follows could be anywhere. */
	vec__for_each(section, &module->sections) {
		if (!strcmp(section->name, ".plt") || !strcmp(section->name, ".stubs"))
			break;
		if ((section->flags & SHF_ALLOC) && (section->flags & SHF_EXECINSTR) &&
		    !text__starts_with(section->name, ".init"))
			size = section->address + section->size;
	}
	if (size)
		dso_state__add_placement(search->dso, 0, 0, size);
	return size ? FILE_STATUS_USED : FILE_STATUS_UNPLACED;
}

static void search_module(struct search *search)
{
	const struct symbol_opts *opts = dso__opts(&search->dso->public);
	const char *path = search->dso->public.path;
	bool is_path = *path == '/';

	search->validate = validate_module;
	if (opts->kernel_builds.nr)
		search_index(search);
	search__archives(search);
	if (is_path && opts->symfs)
		search__path(search, ORIGIN_NAMED_TREE, "%s%s", opts->symfs, path);
	if (is_path) {
		search__path(search, ORIGIN_HOST, "%s", path);
		search__path(search, ORIGIN_GUESS, SYSTEM_DEBUG_DIR "%s", path);
	}
	if (!search->found && search->id && !opts->kernel_builds.nr)
		search_index(search);
}

/* It has the code as it ran, at the addresses of that boot, and no symbols. */
static void open_kcore(struct dso_state *dso)
{
	const char *directory = dso_state__env(dso)->directory;
	char *path;

	if (!directory || dso_state__env(dso)->unpacked || dso->identity.is_guest)
		return;
	path = mem__printf("%s/kcore_dir/kcore", directory);
	if (!binary__open(&dso->code, path)) {
		dso_state__log_candidate(
			dso, (struct search_candidate){ path, FILE_STATUS_USED, ROLE_CODE });
		vec__for_each(segment, &dso->code->segments)
			if (segment->type == PT_LOAD)
				vec__push(
					&dso->placements,
					(struct placement){ segment->address - dso->first.map.bias,
							    segment->address, segment->file_size });
	}
	free(path);
}

struct build_id module__loaded_id(const struct dso_state *module)
{
	const char *name = module->public.name + (module->public.name[0] == '[');
	char *bare __autofree = mem__printf("%.*s", (int)strcspn(name, "]/"), name);

	return host__module_build_id(bare);
}

/* Without an id in the recording, what has been running since before it has the right one. */
static struct build_id infer_id(struct dso_state *dso)
{
	if (!kernel__is_running(dso->kernel) || !host__booted_before(dso_state__env(dso)))
		return (struct build_id){};
	if (dso->public.kind == DSO_KERNEL)
		return host__kernel_build_id();
	return kernel__still_has(dso) ? module__loaded_id(dso) : (struct build_id){};
}

/* The program headers of an excerpt map the dso's offsets to addresses. */
static void search_excerpt(struct search *search)
{
	struct dso_state *dso = search->dso;

	if (search->found)
		return;
	search->validate = NULL;
	search__archived_kind(search, "excerpt");
	dso->is_excerpt = search->found;
	if (search->found)
		vec__for_each(segment, &search->found->segments)
			dso_state__add_placement(dso, segment->file_offset, segment->address,
						 segment->size);
}

void kernel__locate_code(struct dso_state *dso)
{
	const struct build_id recorded = trust__recorded_id(dso);
	const struct build_id id = recorded.size ? recorded : infer_id(dso);
	struct search search = search__for(dso, ROLE_CODE, &id);

	search.is_id_inferred = !recorded.size;
	if (dso->public.kind == DSO_KERNEL)
		search_vmlinux(&search);
	else
		search_module(&search);
	search__by_id(&search);
	search__servers(&search);
	search_excerpt(&search);
	dso->code = search.found;
	if (!dso->code)
		open_kcore(dso);
}
