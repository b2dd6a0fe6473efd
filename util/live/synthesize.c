// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/synthesize.h"

#include <fts.h>
#include <stdio.h>
#include <sys/mman.h>

#include "util/base/sysfs.h"
#include "util/base/text.h"
#include "util/elf/binary.h"
#include "util/event/emit.h"
#include "util/live/huge-text.h"

static struct buf *begin(struct synthesizer *synthesizer, u32 type, u16 misc)
{
	synthesizer->record.size = 0;
	emit__begin(&synthesizer->record, type, misc);
	return &synthesizer->record;
}

/* Adds the sample_id trailer. An id of 0 stands for the first event. */
static void end_for(struct synthesizer *synthesizer, const struct live_event *event,
		    const struct counter *counter)
{
	u64 fields = event->attr.sample_type;
	struct buf *out = &synthesizer->record;

	emit__u32(out, counter->tid);
	emit__u32(out, counter->tid);
	emit__u64(out, 0);
	if (fields & PERF_SAMPLE_CPU) {
		emit__u32(out, counter->cpu);
		emit__u32(out, 0);
	}
	if (fields & PERF_SAMPLE_IDENTIFIER)
		emit__u64(out, counter->id);
	emit__end(out, 0);
	synthesizer->sink->write(synthesizer->sink, out, NULL);
}

static void end(struct synthesizer *synthesizer)
{
	end_for(synthesizer, synthesizer->first, &(struct counter){});
}

void synthesize__comm(struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name)
{
	struct buf *out = begin(synthesizer, PERF_RECORD_COMM, 0);
	char truncated[sizeof(((struct perf_record_comm *)0)->comm)] = {};

	memcpy(truncated, name, strnlen(name, sizeof(truncated) - 1));
	emit__u32(out, pid);
	emit__u32(out, tid);
	emit__text(out, truncated);
	end(synthesizer);
}

static void emit_range(struct buf *out, const struct mmap_record *map)
{
	emit__u32(out, map->pid);
	emit__u32(out, map->tid);
	emit__u64(out, map->start);
	emit__u64(out, map->size);
	emit__u64(out, map->pgoff);
}

/* perf sched and perf lock read the kernel's maps only from MMAP, which has no build-id. */
void synthesize__kernel_mmap(struct synthesizer *synthesizer, const char *name,
			     const struct mmap_record *map)
{
	struct buf *out = &synthesizer->record;

	if (map->build_id.size) {
		out->size = 0;
		emit__build_id(out, name, PERF_RECORD_MISC_KERNEL, &map->build_id);
		synthesizer->sink->write(synthesizer->sink, out, NULL);
	}
	begin(synthesizer, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
	emit_range(out, map);
	emit__text(out, map->path);
	end(synthesizer);
}

static void synthesize_mmap(struct synthesizer *synthesizer, const struct mmap_record *map)
{
	u16 misc = PERF_RECORD_MISC_USER |
		   (map->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
		   (map->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
	struct buf *out = begin(synthesizer, PERF_RECORD_MMAP2, misc);

	emit_range(out, map);
	if (map->build_id.size) {
		buf__add_char(out, map->build_id.size);
		buf__repeat(out, 0, 3);
		buf__add(out, map->build_id.bytes, BUILD_ID_MAX_SIZE);
	} else {
		emit__u32(out, map->major);
		emit__u32(out, map->minor);
		emit__u64(out, map->inode);
		emit__u64(out, map->generation);
	}
	emit__u32(out, map->prot);
	emit__u32(out, map->flags);
	emit__text(out, strlen(map->path) < PATH_MAX ? map->path : "//toolong");
	end(synthesizer);
}

void synthesize__bpf_program(struct synthesizer *synthesizer, u64 address, u32 size,
			     const char *name)
{
	const u16 type_and_flags[] = { PERF_RECORD_KSYMBOL_TYPE_BPF, 0 };
	struct buf *out = begin(synthesizer, PERF_RECORD_KSYMBOL, 0);

	emit__u64(out, address);
	emit__u32(out, size);
	buf__add(out, type_and_flags, sizeof(type_and_flags));
	emit__text(out, name);
	end(synthesizer);
}

void synthesize__lost_samples(struct synthesizer *synthesizer, const struct live_event *event,
			      const struct counter *counter, u64 count)
{
	emit__u64(begin(synthesizer, PERF_RECORD_LOST_SAMPLES, 0), count);
	end_for(synthesizer, event, counter);
}

/* A cgroup's id is the inode number of its directory. */
void synthesize__cgroups(struct synthesizer *synthesizer)
{
	char *roots[] = { cgroup__find_root(), NULL };
	FTS *tree = roots[0] ? fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL) : NULL;

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		struct buf *out;

		if (entry->fts_info != FTS_D || entry->fts_pathlen >= PATH_MAX)
			continue;
		out = begin(synthesizer, PERF_RECORD_CGROUP, 0);
		emit__u64(out, entry->fts_statp->st_ino);
		emit__text(out, entry->fts_level ? entry->fts_path + strlen(roots[0]) : "/");
		end(synthesizer);
	}
	if (tree)
		fts_close(tree);
	free(roots[0]);
}

/* Opens the very file that is mapped, whatever has its name now and whatever root it is under. */
static struct binary *open_mapped_file(const struct mmap_record *map)
{
	char *paths[] = {
		mem__printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->tid, map->start,
			    map->start + map->size),
		mem__printf("/proc/%d/root%s", map->tid, map->path),
	};
	struct binary *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct binary *binary;

		if (!found && !binary__open(&binary, paths[i])) {
			if (!i || binary->status.st_ino == map->inode)
				found = binary;
			else
				binary__close(binary);
		}
		free(paths[i]);
	}
	return found;
}

/* @known holds the ids of the files met so far. */
static struct build_id find_build_id(const struct mmap_record *map, struct hash *known)
{
	const u64 key[] = { map->major, map->minor, map->inode };
	bool is_new;
	struct build_id *id = hash__intern(known, key, sizeof(key), &is_new);
	struct binary *binary = is_new && map->inode ? open_mapped_file(map) : NULL;

	if (binary)
		*id = binary->build_id;
	binary__close(binary);
	return *id;
}

static bool parse_maps_line(const char *line, struct mmap_record *map)
{
	char access[5];
	int path_at = 0;
	u64 end;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &map->start, &end, access, &map->pgoff, &map->major, &map->minor, &map->inode,
		   &path_at) != 7)
		return false;
	map->size = end - map->start;
	map->prot = (strchr(access, 'r') ? PROT_READ : 0) | (strchr(access, 'w') ? PROT_WRITE : 0) |
		    (strchr(access, 'x') ? PROT_EXEC : 0);
	map->flags = strchr(access, 's') ? MAP_SHARED : MAP_PRIVATE;
	map->path = line + path_at;
	/* The kernel's own records do not tell anonymous memory by the name that it was given. */
	if (!*map->path || text__starts_with(map->path, "[anon:"))
		map->path = "//anon";
	return true;
}

static bool restore_from_neighbor(struct mmap_record *map, const struct mmap_record *neighbor)
{
	struct binary *binary = open_mapped_file(neighbor);
	bool is_restored = binary && huge_text__restore_map(map, neighbor, binary);

	if (is_restored)
		map->build_id = binary->build_id;
	binary__close(binary);
	return is_restored;
}

/* Tries the nearest start of a file below @map, then the nearest accessible file map above it. */
static void restore_huge_text(struct mmap_record *restored, const struct mmap_record *map,
			      const struct mmap_record *first, const struct mmap_record *last)
{
	const struct mmap_record *below = map, *above = map;

	while (below > first && (below == map || !below->inode || below->pgoff))
		below--;
	while (above < last && (above == map || !above->inode || !above->prot))
		above++;
	if (below != map && !below->pgoff && restore_from_neighbor(restored, below))
		return;
	if (above != map)
		restore_from_neighbor(restored, above);
}

/* Returns false if the thread has no maps, like a main thread that ended before the others. */
static bool synthesize_maps(struct synthesizer *synthesizer, const struct target_thread *thread,
			    bool data_maps, struct hash *build_ids)
{
	char *text = sysfs__read("/proc/%d/maps", thread->tid), *rest = text;
	VEC(struct mmap_record) maps __cleanup(vec__cleanup) = {};
	bool found = text && *text;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		struct mmap_record map = { .pid = thread->pid, .tid = thread->tid };

		if (parse_maps_line(line, &map))
			vec__push(&maps, map);
	}
	vec__for_each(map, &maps) {
		struct mmap_record emitted = *map;

		if (map->prot & PROT_EXEC)
			emitted.build_id = find_build_id(map, build_ids);
		if (huge_text__is_candidate(&emitted))
			restore_huge_text(&emitted, map, maps.at, &vec__last(&maps));
		if (data_maps || (map->prot & PROT_EXEC))
			synthesize_mmap(synthesizer, &emitted);
	}
	free(text);
	return found;
}

static void synthesize_name(struct synthesizer *synthesizer, pid_t pid, pid_t tid)
{
	char *name = sysfs__read("/proc/%d/task/%d/comm", pid, tid);

	if (name)
		synthesize__comm(synthesizer, pid, tid, name);
	free(name);
}

void synthesize__threads(struct synthesizer *synthesizer, const struct live_target *target,
			 bool data_maps)
{
	struct hash build_ids __cleanup(hash__exit) = HASH_OF(struct build_id);
	pid_t named = -1, mapped = -1;

	vec__for_each(thread, &target->threads) {
		if (thread->pid != named)
			synthesize_name(synthesizer, thread->pid, thread->pid);
		named = thread->pid;
		if (thread->tid != thread->pid)
			synthesize_name(synthesizer, thread->pid, thread->tid);
		if (thread->pid != mapped &&
		    synthesize_maps(synthesizer, thread, data_maps, &build_ids))
			mapped = thread->pid;
	}
}
