// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/archive/decompress.h"
#include "util/base/text.h"
#include "util/elf/demangle.h"
#include "util/symbol/dso-state.h"
#include "util/symbol/jit/jit.h"
#include "util/symbol/kernel/kernel.h"
#include "util/symbol/search/debuginfod.h"
#include "util/symbol/search/locate.h"
#include "util/symbol/search/symbol-archive.h"
#include "util/symbol/search/trust.h"

#define MAX_MINI_DEBUG_SIZE (1024 * MiB)
#define MAX_PLACEMENTS	    256

static int check_file(const char *option, const char *path, struct diag *diag)
{
	if (!path || !access(path, R_OK))
		return 0;
	return diag__error(diag, -ENOENT, "cannot open '%s' for --%s: %s", path, option,
			   strerror(errno));
}

int symbol_opts__check(const struct symbol_opts *opts, struct diag *diag)
{
	int err = check_file("guestvmlinux", opts->guest_vmlinux, diag) ?:
			  check_file("guestkallsyms", opts->guest_kallsyms, diag);

	vec__for_each(path, &opts->vmlinux)
		err = err ?: check_file("vmlinux", *path, diag);
	vec__for_each(path, &opts->kallsyms)
		err = err ?: check_file("kallsyms", *path, diag);
	vec__for_each(path, &opts->kernel_builds)
		err = err ?: check_file("kernel-build", *path, diag);
	return err ?: opts->debuginfod ? debuginfod__check(diag) : 0;
}

int dsos__open(struct dsos **result, const struct symbol_opts *opts, struct symbol_cache *cache,
	       struct input *input, u32 index, u32 nr_inputs)
{
	struct dsos *dsos = *result = mem__alloc(sizeof(*dsos));

	*dsos = (struct dsos){
		.opts = opts,
		.cache = cache,
		.input = input,
		.env = &input->env,
		.index = index,
		.nr_inputs = nr_inputs,
		.jitdumps = HASH_OF(struct dso *),
		.header_ids = { HASH_OF(struct header_id), HASH_OF(struct header_id) },
		.dsos = HASH_OF(struct dso_state),
	};
	return symbol_archive__open(&dsos->archive, input, opts);
}

static void dso__exit(struct dso_state *dso)
{
	dso_lines__delete(dso->lines);
	if (dso->debug != dso->code)
		binary__close(dso->debug);
	binary__close(dso->code);
	vec__exit(&dso->placements);
	if (!dso->borrows_symbols)
		symtab__exit(&dso->symbols);
	if (dso->public.kind == DSO_KERNEL)
		kernel__delete(dso->kernel);
	jit__delete(dso->jit);
	vec__exit(&dso->search_log);
	fde_table__exit(&dso->eh_frame);
	fde_table__exit(&dso->debug_frame);
	hash__exit(&dso->anonymous_functions);
	hash__exit(&dso->demangled);
	hash__exit(&dso->by_linkage_name);
	arena__exit(&dso->arena);
}

void dsos__delete(struct dsos *dsos)
{
	struct dso_state *dso;

	if (!dsos)
		return;
	hash__for_each(dso, &dsos->dsos)
		dso__exit(dso);
	symbol_archive__delete(dsos->archive);
	directory_index__exit(&dsos->debug_dir_index);
	final_state__exit(&dsos->final_state);
	hash__exit(&dsos->jitdumps);
	hash__exit(&dsos->dsos);
	hash__exit(&dsos->header_ids[0]);
	hash__exit(&dsos->header_ids[1]);
	arena__exit(&dsos->maps);
	free(dsos);
}

struct dso_state *dsos__intern(struct dsos *dsos, const struct file_identity *identity,
			       const char *path, const char *name, bool *is_new)
{
	struct dso_state *dso;
	struct buf key __cleanup(buf__exit) = {};

	buf__add(&key, identity, sizeof(*identity));
	buf__add_text(&key, path);
	pthread_mutex_lock(&dsos->lock);
	dso = hash__intern(&dsos->dsos, key.data, key.size, is_new);
	if (*is_new) {
		path = (const char *)hash__key(&dsos->dsos, dso) + sizeof(*identity);
		dso->public.name = name ? arena__strdup(&dso->arena, name) : text__basename(path);
		dso->public.path = path;
		dso->public.kind = identity->kind;
		dso->public.id = hash__id(dso);
		dso->public.dsos = dsos;
		dso->public.unbiased = (struct map){ .end = UINT64_MAX, .dso = &dso->public };
		dso->identity = *identity;
		dso->anonymous_functions = HASH_OF(struct symbol);
		dso->by_linkage_name = HASH_OF(const char *);
	}
	pthread_mutex_unlock(&dsos->lock);
	return dso;
}

void dsos__set_start_time(struct dsos *dsos, u64 time)
{
	dsos->start_time = time;
}

struct binary *dso__code_file(struct dso *public)
{
	struct dso_state *dso = dso__state(public);

	if (once__begin(&dso->code_found)) {
		if (dso->kernel)
			kernel__locate_code(dso);
		else if (public->kind == DSO_FILE || public->kind == DSO_VDSO)
			locate__code(dso);
		once__end(&dso->code_found);
	}
	return dso->code;
}

/* The best file for symbols, which may have no DWARF. */
static struct binary *separate_file(struct dso_state *dso)
{
	dso__code_file(&dso->public);
	if (once__begin(&dso->debug_found)) {
		locate__debug(dso);
		once__end(&dso->debug_found);
	}
	return dso->debug;
}

struct binary *dso__debug_file(struct dso *dso)
{
	struct binary *file = separate_file(dso__state(dso));

	return file && binary__has_dwarf(file) ? file : NULL;
}

struct build_id dso__build_id(struct dso *public)
{
	struct dso_state *dso = dso__state(public);
	struct build_id id = trust__recorded_id(dso);

	return !id.size && dso__code_file(public) ? dso->code->build_id : id;
}

void dso_state__add_placement(struct dso_state *dso, u64 offset, u64 address, u64 size)
{
	if (dso->placements.nr < MAX_PLACEMENTS)
		vec__push(&dso->placements, (struct placement){ offset, address, size });
}

bool dso__offset_to_address(struct dso *dso, u64 offset, u64 *address)
{
	dso__code_file(dso);
	vec__for_each(location, &dso__state(dso)->placements)
		if (offset - location->offset < location->size) {
			*address = offset - location->offset + location->address;
			return true;
		}
	return false;
}

bool dso__address_to_offset(struct dso *dso, u64 address, u64 *offset)
{
	dso__code_file(dso);
	vec__for_each(location, &dso__state(dso)->placements)
		if (address - location->address < location->size) {
			*offset = address - location->address + location->offset;
			return true;
		}
	return false;
}

/* MiniDebugInfo: a compressed ELF file, inside a stripped one, with the symbols that it lost. */
static struct binary *open_mini_debug(const struct binary *code)
{
	const struct section *section = code ? binary__section(code, ".gnu_debugdata") : NULL;
	struct binary *mini = NULL;
	struct buf image = {};

	if (!section || !section->data ||
	    unpack__bytes(section->data, section->size, &image, MAX_MINI_DEBUG_SIZE))
		buf__exit(&image);
	else
		binary__from_memory(&mini, code->path, image.data, image.size);
	return mini;
}

static bool to_offset(void *dso, u64 address, u64 *offset)
{
	return dso__address_to_offset(dso, address, offset);
}

static void read_elf_symbols(struct dso_state *dso, struct cached_symbols *cached)
{
	const struct binary *debug = dso->debug, *code = dso->code;
	bool has_all = debug && debug->symtab.nr;
	struct binary *mini = has_all ? NULL : open_mini_debug(code);
	const struct binary *files[] = { has_all ? debug : code, mini };

	symtab__read_elf(&cached->symbols, files, ARRAY_SIZE(files));
	binary__close(mini);
	if (code && dso->public.kind == DSO_FILE)
		symtab__read_plt(&cached->stubs, code, &cached->symbols);
	symtab__move(&cached->symbols, to_offset, &dso->public);
	symtab__move(&cached->stubs, to_offset, &dso->public);
}

void dso_state__read_elf(struct dso_state *dso)
{
	struct buf key __cleanup(buf__exit) = {};
	struct cached_symbols *cached;

	if (!separate_file(dso) && !dso->code)
		return;
	binary__append_key(dso->debug, &key);
	binary__append_key(dso->code, &key);
	buf__printf(&key, "%d %zu %s;", dso->public.kind, dso->placements.nr, dso->public.path);
	vec__for_each(placement, &dso->placements)
		buf__add(&key, placement, sizeof(*placement));
	cached = symbol_cache__get_symbols(dso->public.dsos->cache, key.data, key.size);
	if (once__begin(&cached->loaded)) {
		read_elf_symbols(dso, cached);
		once__end(&cached->loaded);
	}
	dso_state__borrow_symbols(dso, cached);
}

static void load_symbols(struct dso_state *dso)
{
	if (!once__begin(&dso->symbols_loaded))
		return;
	switch (dso->public.kind) {
	case DSO_KERNEL:
	case DSO_MODULE:
		kernel__load_symbols(dso);
		break;
	case DSO_JIT:
		jit__load_symbols(dso);
		break;
	case DSO_KSYMBOL:
		symtab__append(&dso->symbols, 0, dso->identity.size, dso->public.path);
		break;
	default:
		dso_state__read_elf(dso);
	}
	once__end(&dso->symbols_loaded);
}

static void run_prefetch(struct task *task, unsigned int worker)
{
	load_symbols(container_of(task, struct dso_state, prefetch));
}

void dso__prefetch(struct dso *public)
{
	struct dso_state *dso = dso__state(public);

	if (atomic_load_explicit(&dso->is_prefetched, memory_order_relaxed) ||
	    atomic_exchange(&dso->is_prefetched, true))
		return;
	dso->prefetch.run = run_prefetch;
	pool__offer(public->dsos->input->pool, &dso->prefetch);
}

const struct symbol *dso__find_symbol(struct dso *public, u64 offset)
{
	struct dso_state *dso = dso__state(public);

	if (unlikely(!dso->was_queried))
		dso->was_queried = true;
	load_symbols(dso);
	if (dso->jit)
		return jit__find_symbol(dso, offset);
	return symtab__find(&dso->stubs, offset) ?: symtab__find(&dso->symbols, offset);
}

bool dso__has_symbols(struct dso *dso)
{
	struct dso_state *state = dso__state(dso);

	load_symbols(state);
	return state->symbols.symbols.nr ||
	       (state->inherited && dso__has_symbols(&state->inherited->public));
}

/* All of a program's segments are moved alike, so its code's map tells where its data is. */
static bool find_data_offset(const struct map *map, u64 address, u64 *offset)
{
	const struct binary *code = dso__code_file(map->dso);
	u64 first = map__offset(map, map->start), end = map__offset(map, map->end), linked;

	*offset = map__offset(map, address);
	if (!code || !(map->prot & PROT_EXEC))
		return true;
	vec__for_each(segment, &code->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
		    segment->file_offset >= end ||
		    segment->file_offset + segment->file_size <= first)
			continue;
		linked = *offset - segment->file_offset + segment->address;
		vec__for_each(section, &code->sections)
			if ((section->flags & SHF_EXECINSTR) &&
			    linked - section->address < section->size)
				return false;
		return dso__address_to_offset(map->dso, linked, offset);
	}
	return false;
}

const struct symbol *map__find_variable(const struct map *map, u64 address, u64 *offset)
{
	const struct symbol *symbol;
	u64 location;

	map = map->continues ?: map;
	location = map__offset(map, address);
	if (map->dso->kind == DSO_FILE && !find_data_offset(map, address, &location))
		return NULL;
	symbol = dso__find_symbol(map->dso, location);
	if (symbol)
		*offset = location - symbol->start;
	return symbol;
}

const struct symbol_opts *dso__opts(const struct dso *dso)
{
	return dso->dsos->opts;
}

static bool has_gnat_symbols(const struct elf_symbols *table)
{
	static const char prefix[] = "\0__gnat_";
	const struct section *strings = table->strings;

	return strings && strings->data &&
	       memmem(strings->data, strings->size, prefix, sizeof(prefix) - 1);
}

/* GNAT's "ledger__tally" could be a C name, so the binary must also use GNAT's runtime. */
static bool may_be_ada(struct dso_state *dso, const char *name)
{
	if (dso->public.kind != DSO_FILE ||
	    !(text__starts_with(name, "_ada_") || (islower((u8)name[0]) && strstr(name, "__"))))
		return false;
	if (once__begin(&dso->language_detected)) {
		const struct binary *file = separate_file(dso);

		dso->is_ada = file &&
			      (has_gnat_symbols(&file->symtab) || has_gnat_symbols(&file->dynsym));
		once__end(&dso->language_detected);
	}
	return dso->is_ada;
}

/* An inlined function recurs at many sites, and the name of a template can take 50 us. */
const char *dso__demangle(struct dso *public, const char *mangled)
{
	const struct digest key = hash__digest(mangled, strlen(mangled));
	struct dso_state *dso = dso__state(public);
	struct buf name __cleanup(buf__exit) = {};
	const char **known, *result;

	pthread_mutex_lock(&dso->lock);
	known = hash__intern(&dso->by_linkage_name, &key, sizeof(key), NULL);
	result = *known;
	pthread_mutex_unlock(&dso->lock);
	if (result)
		return result;
	if (!dso__opts(public)->demangle ||
	    !(demangle(mangled, &name) ||
	      (may_be_ada(dso, mangled) && demangle_ada(mangled, &name))))
		buf__add_text(&name, mangled);
	pthread_mutex_lock(&dso->lock);
	result = *known = hash__intern_text(&dso->demangled, buf__text(&name), name.size);
	pthread_mutex_unlock(&dso->lock);
	return result;
}

const char *symbol__name(const struct symbol *symbol, struct dso *dso)
{
	const char *name = atomic_load_explicit(&symbol->demangled, memory_order_acquire);

	if (name)
		return name;
	name = may_be_mangled(symbol->mangled) || may_be_ada(dso__state(dso), symbol->mangled) ?
		       dso__demangle(dso, symbol->mangled) :
		       symbol->mangled;
	atomic_store_explicit(&((struct symbol *)symbol)->demangled, name, memory_order_release);
	return name;
}
