// SPDX-License-Identifier: GPL-2.0-only
/* Finds a program or a library by name, its debug file, and its functions. */
#include "util/base/sysfs.h"
#include "util/base/text.h"
#include "util/probe/abi.h"
#include "util/probe/target.h"
#include "util/symbol/search/search.h"

#define LIBRARY_PATH "/usr/local/lib:/usr/lib/*-linux-*:/usr/lib64:/usr/lib:/lib/*-linux-*:/lib"

/* Opens the first ELF file for this CPU that matches @format in one of @directories. */
static void search_directories(struct probe_target *target, const char *directories,
			       const char *format)
{
	char *rest = arena__strdup(&target->arena, directories ?: "");

	for (char *directory; !target->binary && (directory = strsep(&rest, ":"));) {
		struct list paths __cleanup(list__exit) = {};

		if (*directory)
			sysfs__glob(&paths, format, directory, target->spec->path);
		vec__for_each(path, &paths) {
			struct binary *file;

			if (binary__open(&file, *path))
				continue;
			if (file->machine == HOST_ELF_MACHINE) {
				target->binary = file;
				break;
			}
			binary__close(file);
		}
	}
}

/* A name without a slash is a command, a library such as "libc", or a file in this directory. */
static int open_by_name(struct probe_target *target)
{
	const char *library_paths[] = { getenv("LD_LIBRARY_PATH"), LIBRARY_PATH };

	search_directories(target, getenv("PATH"), "%s/%s");
	for (size_t i = 0; i < ARRAY_SIZE(library_paths); i++) {
		search_directories(target, library_paths[i], "%s/%s");
		search_directories(target, library_paths[i], "%s/%s.so*");
	}
	return target->binary ? 0 : binary__open(&target->binary, target->spec->path);
}

static void try_debug_file(struct probe_target *target, const char *path)
{
	struct binary *file;

	if (target->debug || !path || binary__open(&file, path))
		return;
	if (binary__has_dwarf(file) && build_id__equal(&file->build_id, &target->binary->build_id))
		target->debug = file;
	else
		binary__close(file);
}

/* A probe at a wrong address corrupts the program, so only a matching build-id is trusted. */
static void find_debug_file(struct probe_target *target)
{
	const struct binary *binary = target->binary;
	struct cursor rest;
	const char *link = binary__link(binary, ".gnu_debuglink", &rest);
	char *id = build_id__path(binary->full_build_id, binary->full_build_id_size);
	char *beside = link ? binary__path_beside(binary, link) : NULL;
	struct arena *arena = &target->arena;

	try_debug_file(target, arena__printf(arena, SYSTEM_DEBUG_DIR "/.build-id/%s.debug", id));
	if (beside) {
		try_debug_file(target, beside);
		try_debug_file(target, arena__printf(arena, "%.*s.debug/%s",
						     (int)(text__basename(beside) - beside), beside,
						     text__basename(beside)));
		try_debug_file(target, arena__printf(arena, SYSTEM_DEBUG_DIR "%s", beside));
	}
	free(beside);
	free(id);
}

int probe_target__open_program(struct probe_target *target)
{
	const char *path = target->spec->path;
	int err = strchr(path, '/') ? binary__open(&target->binary, path) : open_by_name(target);

	if (err) {
		target->binary = NULL;
		return err == -ENOEXEC ?
			       diag__error(target->diag, err, "'%s' is not an ELF file", path) :
			       diag__cannot(target->diag, err, "open", path);
	}
	if (target->binary->type != ET_EXEC && target->binary->type != ET_DYN)
		return diag__error(target->diag, -ENOEXEC,
				   "'%s' is neither a program nor a shared library", path);
	target->is_go = binary__section(target->binary, ".go.buildinfo");
	if (target->binary->build_id.size && !binary__has_dwarf(target->binary))
		find_debug_file(target);
	return 0;
}

static void match_symbols(struct probe_target *target, const struct binary *file,
			  const struct elf_symbols *table)
{
	for (size_t i = 0; i < table->nr; i++) {
		struct elf_symbol symbol = binary__symbol(file, table, i);

		if (!symbol.section || !(symbol.section->flags & SHF_EXECINSTR))
			continue;
		if (symbol.type == STT_GNU_IFUNC)
			target->has_indirect_match |= !strcmp(symbol.name, target->spec->function);
		else if (symbol.type == STT_FUNC)
			probe_target__match_function(
				target, NULL,
				(struct probe_site){ symbol.name, symbol.address, symbol.size,
						     symbol.binding != STB_LOCAL });
	}
}

static bool is_code_address(const struct binary *binary, u64 address)
{
	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_LOAD && (segment->flags & PF_X) &&
		    address - segment->address < segment->file_size)
			return true;
	return false;
}

int probe_target__find_user_functions(struct probe_target *target)
{
	const struct binary *binary = target->binary;
	const char *pattern = target->spec->function;
	struct probe_site site = {};

	if (text__starts_with(pattern, "0x") && text__to_u64(pattern, &site.address)) {
		if (!is_code_address(binary, site.address))
			return diag__error(target->diag, -EFAULT, "'%s' has no code at address %s",
					   binary->path, pattern);
		probe_target__add_site(target, NULL, pattern, site);
		return 0;
	}
	match_symbols(target, binary, &binary->dynsym);
	match_symbols(target, binary, &binary->symtab);
	if (target->debug)
		match_symbols(target, target->debug, &target->debug->symtab);
	return 0;
}
