// SPDX-License-Identifier: GPL-2.0-only
/* From the records that map code to maps and dsos, under the names that perf gives them. */
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/text.h"
#include "util/event/abi.h"
#include "util/symbol/kernel/kernel.h"
#include "util/symbol/search/symbol-archive.h"
#include "util/symbol/search/trust.h"
#include "util/symbol/search/zip-library.h"

#define HUGE_PAGE (2 * MiB)
/* Each costs a whole kallsyms. Only guests make it more than one. */
#define MAX_KERNELS 64

/* A map on its way to having a dso. */
struct mapping {
	struct map map;
	struct file_identity identity;
	const char *path;
	const char *name; /* NULL for the last part of @path */
	const struct record *record;
};

static const struct map *keep_map(struct dsos *dsos, struct map map)
{
	return arena__copy(&dsos->maps, &map, sizeof(map));
}

struct arena dsos__take_maps(struct dsos *dsos)
{
	struct arena taken = dsos->maps;

	dsos->maps = (struct arena){};
	return taken;
}

static struct dso_state *find_dso(struct dsos *dsos, struct mapping *mapping, bool *is_new)
{
	struct dso_state *dso =
		dsos__intern(dsos, &mapping->identity, mapping->path, mapping->name, is_new);

	mapping->map.dso = &dso->public;
	dso->is_executable |= (mapping->map.prot & PROT_EXEC) && dso->public.kind != DSO_ANONYMOUS;
	if (*is_new) {
		dso->public.is_in_header = hash__find(&dsos->header_ids[mapping->identity.is_guest],
						      mapping->path, strlen(mapping->path));
		dso->first.map = mapping->map;
		dso->first.time = mapping->record ? mapping->record->time : 0;
		dso->first.pid = mapping->record ? mapping->record->mmap.pid : -1;
	}
	return dso;
}

static const struct map *add_map(struct dsos *dsos, struct mapping *mapping)
{
	bool is_new;

	find_dso(dsos, mapping, &is_new);
	return keep_map(dsos, mapping->map);
}

static const struct map *map_ksymbol(struct dsos *dsos, const struct ksymbol_record *ksymbol)
{
	struct mapping mapping = {
		.map = { ksymbol->address, ksymbol->address + ksymbol->size,
			 .bias = ksymbol->address, .prot = PROT_READ | PROT_EXEC },
		.identity = { .kind = DSO_KSYMBOL, .size = ksymbol->size },
		.path = ksymbol->name,
	};

	return mapping.map.start < mapping.map.end ? add_map(dsos, &mapping) : NULL;
}

/* The record's name ends in a symbol, "[kernel.kallsyms]_text", whose address is the pgoff. */
static const struct map *map_kernel(struct dsos *dsos, struct mapping *mapping)
{
	const char *bracket = strchr(mapping->path, ']');
	struct file_identity *identity = &mapping->identity;
	struct dso_state *core;
	bool is_new;

	mapping->map.pgoff_is_text = bracket && !strcmp(bracket, "]_text");
	identity->kind = DSO_KERNEL;
	identity->address = mapping->map.start;
	identity->size = mapping->map.end - mapping->map.start;
	if (!identity->size)
		mapping->map.end = UINT64_MAX;
	mapping->path = identity->is_guest ? "[guest.kernel.kallsyms]" :
			dsos->kernel_path  ?:
					     "[kernel.kallsyms]";
	mapping->name = strstr(mapping->path, "vmlinux") ? "[kernel.vmlinux]" : NULL;
	core = find_dso(dsos, mapping, &is_new);
	if (is_new)
		kernel__init(core, bracket ? bracket + 1 : "", mapping->map.pgoff);
	dsos->nr_kernels += is_new;
	dsos->kernels[identity->is_guest] = core->kernel;
	return keep_map(dsos, mapping->map);
}

/* For a kernel that no record has described: it could be anywhere. */
static const struct map *map_unknown_kernel(struct dsos *dsos, bool is_guest)
{
	return map_kernel(dsos, &(struct mapping){ .map.prot = PROT_READ | PROT_EXEC,
						   .identity.is_guest = is_guest,
						   .path = "" });
}

const struct map *dsos__guest_map(struct dsos *dsos)
{
	const struct dso_state unknown = { .public.path = "[guest.kernel.kallsyms]",
					   .identity.is_guest = true };

	if (!dsos->opts->guest_vmlinux && !dsos->opts->guest_kallsyms &&
	    !symbol_archive__find_for(dsos->archive, &unknown, "kallsyms") &&
	    !symbol_archive__find_for(dsos->archive, &unknown, "elf"))
		return NULL;
	return map_unknown_kernel(dsos, true);
}

void dsos__prefetch_kernel(struct dsos *dsos)
{
	if (dsos->kernels[0])
		dso__prefetch(&dsos->kernels[0]->core->public);
}

static struct kernel *current_kernel(struct dsos *dsos, bool is_guest)
{
	if (!dsos->kernels[is_guest])
		dso__state(map_unknown_kernel(dsos, is_guest)->dso)->is_executable = false;
	return dsos->kernels[is_guest];
}

static const struct map *map_module(struct dsos *dsos, struct mapping *mapping)
{
	struct kernel *kernel = current_kernel(dsos, mapping->identity.is_guest);
	struct dso_state *module;
	struct buf name __cleanup(buf__exit) = {};
	bool is_new;

	/* With page-table isolation, some kernels had an alias of their entry code for each CPU. */
	if (!strcmp(mapping->path, "__entry_SYSCALL_64_trampoline")) {
		mapping->map.dso = &kernel->core->public;
		mapping->map.bias = mapping->map.start - mapping->map.pgoff;
		return keep_map(dsos, mapping->map);
	}
	if (*mapping->path != '/' && *mapping->path != '[')
		return NULL;
	if (module_extension(mapping->path)) {
		module__format_name(mapping->path, &name);
		mapping->name = buf__text(&name);
	}
	mapping->identity.kind = DSO_MODULE;
	mapping->identity.address = mapping->map.bias = mapping->map.start;
	module = find_dso(dsos, mapping, &is_new);
	if (is_new)
		module->kernel = kernel;
	return keep_map(dsos, mapping->map);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
						"[stack", "/SYSV",     "[heap]" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (text__starts_with(path, prefixes[i]))
			return true;
	return false;
}

/* Memory that a runtime has named, or has mapped twice to keep writing apart from running. */
static bool is_named_code_cache(const char *path)
{
	return text__starts_with(path, "[anon:") ||
	       text__starts_with(path, "/memfd:doublemapper") ||
	       text__starts_with(path, "/memfd:jit");
}

static const struct map *map_jit(struct dsos *dsos, struct mapping *mapping, bool is_dump)
{
	s32 pid = mapping->record->mmap.pid;
	char path[32], name[32];
	const struct map *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	snprintf(name, sizeof(name), "[JIT] tid %d", pid);
	if (is_dump || is_anonymous(mapping->path))
		mapping->name = name;
	if (is_anonymous(mapping->path))
		mapping->path = path;
	if (!is_dump)
		mapping->identity = (struct file_identity){};
	mapping->identity.kind = DSO_JIT;
	mapping->identity.pid = pid;
	mapping->identity.is_jitdump = is_dump;
	map = add_map(dsos, mapping);
	if (is_dump)
		*(struct dso **)hash__intern(&dsos->jitdumps, &pid, sizeof(pid), NULL) = map->dso;
	return map;
}

struct fork {
	struct dsos *dsos;
	struct record record;
};

static const struct map *inherit_map(const struct map *map, void *context)
{
	struct fork *fork = context;
	struct dso_state *parent = dso__state(map->dso), *child;
	struct mapping mapping = { *map, .record = &fork->record };
	u32 nr_dsos = hash__nr(&fork->dsos->dsos);

	if (map->dso->kind != DSO_JIT)
		return map;
	mapping.path = text__starts_with(map->dso->path, "/tmp/perf-") ? "//anon" : map->dso->path;
	map = map_jit(fork->dsos, &mapping, false);
	child = dso__state(map->dso);
	if (child->public.id == nr_dsos)
		child->inherited = parent;
	return map;
}

const struct maps *dsos__inherit_jit_maps(struct dsos *dsos, const struct maps *maps, s32 pid,
					  u64 time)
{
	struct fork fork = { dsos, { .time = time, .mmap.pid = pid } };

	return maps__transform(maps, inherit_map, &fork, &dsos->maps);
}

static bool is_on_huge_pages(const struct map *map)
{
	return !(map->start % HUGE_PAGE) && !(map->end % HUGE_PAGE);
}

static bool is_file_map(const struct map *map)
{
	return map && map->dso->kind == DSO_FILE;
}

/* Whether @file's map, stretched over @copy, would show nothing there but code. */
static bool has_code_under(const struct map *file, const struct map *copy)
{
	const struct binary *code = dso__code_file(file->dso);
	u64 first = map__offset(file, copy->start), size = copy->end - copy->start;

	for (size_t i = 0; code && i < code->segments.nr; i++) {
		const struct segment *segment = &code->segments.at[i];
		u64 lead = segment->file_offset % (4 * KiB);
		u64 location = first - (segment->file_offset - lead);

		if (segment->type == PT_LOAD && (segment->flags & PF_X) &&
		    location < lead + segment->file_size &&
		    size <= round_up(lead + segment->file_size - location, HUGE_PAGE))
			return true;
	}
	return false;
}

/* Whether @address is @boundary, rounded either way to a huge page. */
static bool is_rounded_from(u64 address, u64 boundary)
{
	return max(address, boundary) - min(address, boundary) < HUGE_PAGE;
}

/* Whether @copy covers the map of @code as exactly as huge pages can. */
static bool is_exact_cover(const struct map *copy, const struct map *code)
{
	return is_rounded_from(copy->start, code->start) && is_rounded_from(copy->end, code->end);
}

/*
 * To reduce TLB misses, a program may copy its code to huge pages and map those over the original.
 * Returns the map that @copy stands for, or NULL. No record tells of munmap(), so lying over an
 * old map proves nothing, unless that is the program's own, the pages are expressly huge, or the
 * copy covers a library's code exactly.
 */
static const struct map *get_original(const struct mapping *copy, const struct address_space *space)
{
	const struct map *map = &copy->map, *program = space->main_map;
	const struct map *under = maps__find(space->maps, map->start);
	const struct map *before = maps__find(space->maps, map->start - 1);

	if (!is_on_huge_pages(map))
		return NULL;
	if (program && map->start >= program->start - program->start % HUGE_PAGE &&
	    map->end <= round_up(program->end, HUGE_PAGE))
		return program;
	/* The copy may start before the code, at the huge page that holds its first byte. */
	if (!is_file_map(under) || !(under->prot & PROT_EXEC))
		under = maps__find(space->maps, map->start + HUGE_PAGE - 1);
	if (is_file_map(under) && (under->prot & PROT_EXEC) &&
	    ((program && program->dso == under->dso) || strstr(copy->path, "huge") ||
	     is_exact_cover(map, under)) &&
	    map->end <= round_up(under->end, HUGE_PAGE))
		return under;
	/* In a process that was running before, we see only what is left on either side. */
	return !copy->record->time && is_file_map(before) && has_code_under(before, map) ? before :
											   NULL;
}

static const struct map *map_file(struct dsos *dsos, struct mapping *mapping,
				  const struct address_space *space)
{
	const struct map *before = maps__find(space->maps, mapping->map.start - 1);
	struct map *map = &mapping->map;
	bool is_new;

	mapping->identity.kind = DSO_FILE;
	map->bias = map->start - map->pgoff;
	if ((map->prot & PROT_EXEC) && is_zip_path(mapping->path)) {
		mapping->identity.address = map->pgoff;
		mapping->identity.size = map->end - map->start;
	}
	find_dso(dsos, mapping, &is_new);
	if (!mapping->record->time && before && before->dso->kind == DSO_JIT &&
	    before->end == map->start && is_on_huge_pages(before) && has_code_under(map, before)) {
		map->pgoff -= map->start - before->start;
		map->start = before->start;
	}
	return keep_map(dsos, *map);
}

static const struct map *map_user(struct dsos *dsos, struct mapping *mapping,
				  const struct address_space *space)
{
	const char *path = mapping->path;
	struct map *map = &mapping->map;
	bool is_code = map->prot & PROT_EXEC;
	const struct map *other = NULL;

	if (is_code && (is_anonymous(path) || strstr(path, "/libhugetlbfs.")))
		other = get_original(mapping, space);
	if (other)
		return keep_map(dsos, (struct map){ map->start, map->end, map->start - other->bias,
						    other->bias, map->prot, .dso = other->dso });
	if (is_code && (is_anonymous(path) || is_named_code_cache(path)))
		return map_jit(dsos, mapping, false);
	if (is_code && !fnmatch("jit-[0-9]*.dump", text__basename(path), 0))
		return map_jit(dsos, mapping, true);
	if (!strcmp(path, "[vdso]")) {
		mapping->identity.kind = DSO_VDSO;
		mapping->identity.is_32_bit = map->start <= UINT32_MAX;
		map->bias = map->start;
		return add_map(dsos, mapping);
	}
	if (!is_anonymous(path) && *path != '[')
		return map_file(dsos, mapping, space);
	mapping->identity = (struct file_identity){ .kind = DSO_ANONYMOUS };
	other = maps__find(space->maps, map->start - 1);
	map->continues = is_file_map(other) && (other->prot & PROT_WRITE) ? other : NULL;
	return add_map(dsos, mapping);
}

/* Anonymous shared memory has an inode too. Without one, the path tells the objects apart. */
static u64 get_shared_id(const struct mmap_record *mmap)
{
	u64 id = mmap->inode ? (u64)mmap->major << 32 | mmap->minor :
			       hash__digest(mmap->path, strlen(mmap->path)).low;

	return hash__mix(hash__mix(0, id), mmap->inode) | BIT(63);
}

const struct map *dsos__map(struct dsos *dsos, const struct record *record,
			    const struct address_space *space)
{
	const struct mmap_record *mmap = &record->mmap;
	u8 cpumode = record__cpumode(record);
	struct mapping mapping;

	if (record->type == PERF_RECORD_KSYMBOL)
		return map_ksymbol(dsos, &record->ksymbol);
	mapping = (struct mapping){
		.map = { mmap->start, mmap->start + min(mmap->size, ~mmap->start), mmap->pgoff,
			 .prot = space ? mmap->prot : PROT_READ | PROT_EXEC },
		.identity = { mmap->inode, mmap->generation, mmap->major, mmap->minor,
			      mmap->build_id, .is_guest = cpumode__is_guest(cpumode) },
		.path = mmap->path,
		.record = record,
	};
	if (build_id__equal(&mmap->build_id, &(struct build_id){}))
		mapping.identity.build_id.size = 0;
	if (space && (mmap->flags & MAP_SHARED))
		mapping.map.shared_id = get_shared_id(mmap);
	if (!space && is_kernel_name(mmap->path))
		return dsos->nr_kernels < MAX_KERNELS ? map_kernel(dsos, &mapping) : NULL;
	if (mapping.map.start == mapping.map.end)
		return NULL;
	return space ? map_user(dsos, &mapping, space) : map_module(dsos, &mapping);
}

/* It gets the name that it has when it comes from a map, so that both forms report alike. */
struct dso *dsos__named(struct dsos *dsos, const char *path)
{
	const struct file_identity identity = { .kind = DSO_NAMED };
	struct dso_state *dso;
	struct buf name __cleanup(buf__exit) = {};
	bool is_new;

	if (text__starts_with(text__basename(path), "vmlinux"))
		buf__add_text(&name, "[kernel.vmlinux]");
	else if (module_extension(path))
		module__format_name(path, &name);
	else if (!fnmatch("/tmp/perf-*.map", path, 0))
		buf__printf(&name, "[JIT] tid %lu", strtoul(path + strlen("/tmp/perf-"), NULL, 10));
	dso = dsos__intern(dsos, &identity, path, name.size ? buf__text(&name) : NULL, &is_new);
	return &dso->public;
}
