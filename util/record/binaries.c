// SPDX-License-Identifier: GPL-2.0-only
/*
 * A binary is needed if a process that was sampled had it mapped. That covers callers and branches
 * without parsing any, or unwinding. Modules are many, so only those that were hit are needed.
 *
 * Records come in no order across CPUs, so nothing is concluded until the end.
 */
#include "util/record/binaries.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/input/perf/features.h"
#include "util/record/jit-files.h"
#include "util/symbol/dso-state.h"
#include "util/symbol/search/trust.h"
#include "util/symbol/search/zip-library.h"
#include "util/symbol/symbol-cache.h"

#define MAX_HELD_FILES 512

struct live_process {
	VEC(struct jit_file *) jit_files;
	VEC(struct dso *) mapped;
	struct live_process *parent; /* whose maps it inherited */
	u64 last_seen_ns, exit_ns;   /* the second is of its main thread, or 0 */
	bool was_sampled, is_counted;
};

/* What every recorded sample has at its @ip_offset. */
struct sample_head {
	u64 ip;
	u32 pid, tid;
	u64 time;
};

void live_binaries__init(struct live_binaries *binaries, const struct perf_event_attr *attr)
{
	uname(&binaries->system);
	binaries->input.env = (struct env){ .is_live = true,
					    /* add_map() gives times on the wall clock. */
					    .wall_clock_ns = 1,
					    .sample_clock_ns = 1,
					    .hostname = binaries->system.nodename,
					    .os_release = binaries->system.release,
					    .arch = binaries->system.machine };
	evlist__add(&binaries->input.evlist, attr);
	binaries->processes = HASH_OF(struct live_process);
	binaries->first_ns = UINT64_MAX;
	binaries->ip_offset = sizeof(struct perf_event_header) +
			      (attr->sample_type & PERF_SAMPLE_IDENTIFIER ? sizeof(u64) : 0);
	binaries->quiet.verbosity = -1;
	binaries->input.pool = pool__new(1);
	binaries->input.diag = &binaries->quiet;
	binaries->symbol_cache = symbol_cache__new();
	dsos__open(&binaries->dsos, &binaries->opts, binaries->symbol_cache, &binaries->input, 0,
		   1);
}

static struct live_process *get_process(struct live_binaries *binaries, u32 pid)
{
	return hash__intern(&binaries->processes, &pid, sizeof(pid), NULL);
}

static void mark_dso_needed(struct live_binaries *binaries, struct dso *dso)
{
	vec__extend(&binaries->needed, dso->id + 1);
	binaries->needed.at[dso->id].dso = dso;
}

static void process_sample(struct live_binaries *binaries, const union perf_event *record)
{
	const struct sample_head *head = (const void *)((const u8 *)record + binaries->ip_offset);
	const struct map *module = maps__find(binaries->modules, head->ip);
	struct live_process *process = get_process(binaries, head->pid);

	if (module)
		mark_dso_needed(binaries, module->dso);
	process->was_sampled = true;
	process->last_seen_ns = max(process->last_seen_ns, head->time);
	binaries->first_ns = min(binaries->first_ns, head->time);
	binaries->last_ns = max(binaries->last_ns, head->time);
}

/* Returns an O_PATH descriptor of the file that the process has mapped, or -1. */
static int open_mapped_file(const struct mmap_record *map, bool is_deleted)
{
	char *paths[] = {
		mem__printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->pid, map->start,
			    map->start + map->size),
		is_deleted ? mem__printf("/proc/%d/exe", map->pid) :
			     mem__printf("/proc/%d/root%s", map->pid, map->path),
	};
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (fd < 0)
			fd = open(paths[i], O_PATH | O_CLOEXEC);
		free(paths[i]);
	}
	return fd;
}

/*
 * A memfd, a deleted file or a container's file can be reached only through its process, which may
 * end before the recording does. The file is validated later, as any other is.
 */
static void hold_file(struct live_binaries *binaries, struct dso *dso,
		      const struct mmap_record *map)
{
	struct stat own, host;
	int fd;

	if (binaries->held_fds.nr == MAX_HELD_FILES)
		return;
	fd = open_mapped_file(map, text__ends_with(map->path, " (deleted)"));
	if (fd < 0)
		return;
	if (!fstat(fd, &own) && !stat(map->path, &host) && own.st_ino == host.st_ino) {
		close(fd);
		return;
	}
	vec__push(&binaries->held_fds, fd);
	dso__state(dso)->held_path = arena__printf(&binaries->arena, "/proc/self/fd/%d", fd);
}

static void add_user_dso(struct live_binaries *binaries, struct dso *dso,
			 const struct mmap_record *map)
{
	struct live_process *process = get_process(binaries, map->pid);
	bool is_new = dso->id >= binaries->nr_seen_dsos;
	struct jit_file *jit_file = is_new && dso->kind == DSO_JIT ? jit_file__open(dso) : NULL;

	binaries->nr_seen_dsos = max(binaries->nr_seen_dsos, dso->id + 1);
	if (jit_file)
		vec__push(&process->jit_files, jit_file);
	if (is_new && dso->kind == DSO_FILE)
		hold_file(binaries, dso, map);
	if (dso->kind == DSO_FILE || dso->kind == DSO_VDSO)
		vec__push(&process->mapped, dso);
}

static void add_map(struct live_binaries *binaries, const union perf_event *raw)
{
	struct record record;
	struct address_space space = {};
	const struct map *map = NULL;

	if (evlist__parse_record(&binaries->input.evlist, raw, &binaries->arena, &record))
		return;
	record.time = clock__now_ns(CLOCK_REALTIME); /* the file was mapped by now */
	if (record.mmap.prot & PROT_EXEC)
		map = dsos__map(binaries->dsos, &record, record.mmap.pid < 0 ? NULL : &space);
	if (map && map->dso->kind == DSO_MODULE)
		binaries->modules =
			maps__set(binaries->modules, map->start, map->end, map, &binaries->arena);
	if (map && record.mmap.pid >= 0)
		add_user_dso(binaries, map->dso, &record.mmap);
}

static void add_build_id(struct live_binaries *binaries, const union perf_event *raw)
{
	struct cursor cursor = cursor__over(raw, raw->header.size, false);

	input__read_build_id(&binaries->input, &cursor);
	dsos__read_header_ids(binaries->dsos);
}

static void process_task(struct live_binaries *binaries, const union perf_event *record)
{
	struct live_process *parent = get_process(binaries, record->fork.ppid);
	struct live_process *process = get_process(binaries, record->fork.pid);

	if (record->header.type == PERF_RECORD_EXIT) {
		if (record->fork.pid != record->fork.tid)
			return;
		process->exit_ns = max(process->exit_ns, record->fork.time);
		vec__for_each(file, &process->jit_files)
			jit_file__copy(*file);
		return;
	}
	process->last_seen_ns = max(process->last_seen_ns, record->fork.time);
	if (process != parent)
		process->parent = parent;
}

void live_binaries__process(struct live_binaries *binaries, const union perf_event *record)
{
	if (record->header.type == PERF_RECORD_SAMPLE)
		process_sample(binaries, record);
	else if (record->header.type == PERF_RECORD_MMAP2 ||
		 record->header.type == PERF_RECORD_MMAP)
		add_map(binaries, record);
	else if (record->header.type == PERF_RECORD_HEADER_BUILD_ID)
		add_build_id(binaries, record);
	else if (record->header.type == PERF_RECORD_FORK || record->header.type == PERF_RECORD_EXIT)
		process_task(binaries, record);
}

void live_binaries__list_threads(const struct live_binaries *binaries, struct live_target *target)
{
	const struct live_process *process;

	hash__for_each(process, &binaries->processes) {
		s32 pid = *(const s32 *)hash__key(&binaries->processes, process);

		if (pid > 0 && (process->mapped.nr || process->last_seen_ns) &&
		    process->last_seen_ns >= process->exit_ns)
			target__add_process(target, pid);
	}
}

static void find_needed_dsos(struct live_binaries *binaries)
{
	struct live_process *process;

	hash__for_each(process, &binaries->processes) {
		for (struct live_process *at = process;
		     process->was_sampled && at && !at->is_counted; at = at->parent) {
			at->is_counted = true;
			vec__for_each(dso, &at->mapped)
				mark_dso_needed(binaries, *dso);
		}
	}
}

static bool has_changed(const struct dso *dso)
{
	vec__for_each(search_candidate, &dso__state(dso)->search_log)
		if (search_candidate->file_status == FILE_STATUS_CHANGED)
			return true;
	return false;
}

/* Returns the id under which readers find @dso, and adds it to @features. Its size may be 0. */
static struct build_id add_id(struct dso *dso, struct features *features)
{
	const struct file_identity *identity = &dso__state(dso)->identity;
	/* The header has one build-id for each path, but a zip file has many members. */
	struct build_id id = dso_state__is_zip_member(dso__state(dso)) ? (struct build_id){} :
									 dso__build_id(dso);
	char *path;

	if (id.size || dso->kind != DSO_FILE) {
		features__add_build_id(features, dso->path,
				       dso->kind == DSO_MODULE ? PERF_RECORD_MISC_KERNEL :
								 PERF_RECORD_MISC_USER,
				       &id);
		return id;
	}
	if (dso__code_file(dso))
		id = binary__compute_content_id(dso__code_file(dso));
	path = trust__format_content_path(dso__state(dso));
	if (id.size || has_changed(dso))
		features__add_content_id(features, &(struct content_id_entry){ identity->inode,
									       identity->generation,
									       id, path });
	free(path);
	return id;
}

static void add_jit_files(struct live_binaries *binaries, struct buf *section)
{
	const struct live_process *process;

	hash__for_each(process, &binaries->processes)
		for (size_t i = 0; process->is_counted && i < process->jit_files.nr; i++)
			jit_file__add_to_section(process->jit_files.at[i], section);
}

void live_binaries__describe(struct live_binaries *binaries, struct features *features)
{
	clock_gettime(CLOCK_REALTIME, &binaries->input.env.modified);
	find_needed_dsos(binaries);
	add_jit_files(binaries, &features->sections[FEATURE_PERFX_JIT_FILES]);
	vec__for_each(needed, &binaries->needed)
		if (needed->dso)
			needed->id = add_id(needed->dso, features);
	if (binaries->last_ns)
		features__set_sample_times(features, binaries->first_ns, binaries->last_ns);
}

static void store_files(struct dso *dso, struct build_id id, struct cache *cache)
{
	const struct binary *code = dso__code_file(dso), *debug = dso__debug_file(dso);

	if (code)
		cache__store(cache, dso->path, &id, dso->kind == DSO_VDSO ? "vdso" : "elf",
			     code->image, code->size);
	if (debug && debug != code)
		cache__store(cache, dso->path, &id, "debug", debug->image, debug->size);
}

void live_binaries__store(struct live_binaries *binaries, struct cache *cache)
{
	vec__for_each(needed, &binaries->needed)
		if (needed->dso && cache->root)
			store_files(needed->dso, needed->id, cache);
}

void live_binaries__exit(struct live_binaries *binaries)
{
	struct live_process *process;

	if (!binaries->dsos)
		return;
	hash__for_each(process, &binaries->processes) {
		vec__for_each(file, &process->jit_files)
			jit_file__delete(*file);
		vec__exit(&process->jit_files);
		vec__exit(&process->mapped);
	}
	vec__for_each(fd, &binaries->held_fds)
		close(*fd);
	vec__exit(&binaries->held_fds);
	hash__exit(&binaries->processes);
	vec__exit(&binaries->needed);
	pool__delete(binaries->input.pool);
	dsos__delete(binaries->dsos);
	symbol_cache__delete(binaries->symbol_cache);
	evlist__exit(&binaries->input.evlist);
	env__exit(&binaries->input.env);
	arena__exit(&binaries->arena);
}
