// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/jit/jit-file.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include "util/base/cleanup.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/time-conv.h"
#include "util/input/text-file.h"
#include "util/symbol/jit/jit-section.h"
#include "util/symbol/search/host.h"
#include "util/symbol/search/search.h"
#include "util/symbol/search/symbol-archive.h"
#include "util/symbol/search/trust.h"

#define MAX_FILE_SIZE (4096 * MiB)

static struct time_conv read_time_conv(const struct input *input)
{
	struct time_conv conv = {};

	vec__for_each(record, &input->trace_setup) {
		struct cursor body = cursor__over(record->data, record->size, input->evlist.swap);

		cursor__bytes(&body, sizeof(struct perf_event_header));
		if (record->type == PERF_RECORD_TIME_CONV)
			time_conv__read(&conv, body);
	}
	return conv;
}

/* Converts the times of the codes to the samples' clock. Returns false if that is impossible. */
static bool convert_times(struct jit *jit, const struct input *input)
{
	const struct evsel *evsel = input->evlist.events.nr ? input->evlist.events.at[0] : NULL;
	const struct time_conv conv = read_time_conv(input);

	if (!evsel)
		return false;
	if (!jit->dump.has_counter_times)
		return evsel->attr.use_clockid && evsel->attr.clockid == CLOCK_MONOTONIC;
	if (evsel->attr.use_clockid || !conv.mult)
		return false;
	vec__for_each(code, &jit->codes)
		code->time = time_conv__to_ns(&conv, code->time);
	return true;
}

static enum file_status parse(struct dso_state *dso)
{
	struct jit *jit = dso->jit;

	if (!dso->identity.is_jitdump) {
		perf_map__parse(&jit->bytes, &jit->codes);
		return jit->codes.nr ? FILE_STATUS_USED : FILE_STATUS_MALFORMED;
	}
	if (jitdump__parse(&jit->dump, &jit->bytes, &jit->codes))
		return FILE_STATUS_MALFORMED;
	jit->is_timed = convert_times(jit, dso->public.dsos->input);
	return FILE_STATUS_USED;
}

/* @file_status is that of reading the bytes. */
static void use_candidate(struct dso_state *dso, const char *location, enum file_status file_status)
{
	file_status = file_status ?: parse(dso);
	dso_state__log_candidate(dso,
				 (struct search_candidate){ location, file_status, ROLE_LIST });
	dso->jit->is_found = !file_status;
	if (file_status)
		buf__exit(&dso->jit->bytes);
}

static void try_archived(struct dso_state *dso, const struct archived_file *item)
{
	if (item && !dso->jit->is_found)
		use_candidate(dso, item->location,
			      archived_file__load(item, &dso->jit->bytes) ? FILE_STATUS_UNREADABLE :
									    FILE_STATUS_USED);
}

static enum file_status read_file(struct dso_state *dso, const char *path, bool is_named)
{
	struct stat status;
	int fd = file__open_regular(path, &status);
	enum file_status file_status;

	if (fd < 0)
		return file_status__from_error(fd);
	file_status = is_named ? FILE_STATUS_USED : trust__jit_file(dso, path, &status);
	if (!file_status)
		file_status = file_status__from_error(
			text_file__read(fd, &dso->jit->bytes, MAX_FILE_SIZE));
	close(fd);
	return file_status;
}

/* Takes over @path. */
static void try_file(struct dso_state *dso, bool is_named, char *path)
{
	if (!dso->jit->is_found)
		use_candidate(dso, path, read_file(dso, path, is_named));
	free(path);
}

/* In a container, a process has its own /tmp and names its map by its own idea of its pid. */
static void search_process(struct dso_state *dso, const char *path)
{
	s32 pid = dso->identity.pid;

	if (!dso->jit->is_found && trust__is_running(dso, pid))
		try_file(dso, false,
			 dso->identity.is_jitdump ? mem__printf("/proc/%d/root%s", pid, path) :
						    mem__printf("/proc/%d/root/tmp/perf-%d.map",
								pid, host__inner_pid(pid)));
}

static void try_recorded(struct dso_state *dso)
{
	const struct input *input = dso->public.dsos->input;
	const struct feature_bytes *section = &input->env.features[FEATURE_PERFX_JIT_FILES];
	int err;

	if (dso->jit->is_found)
		return;
	err = jit_section__read_file(section->data, section->size, dso->identity.pid,
				     dso->identity.is_jitdump ? dso->public.path : "",
				     &dso->jit->bytes);
	if (err != -ENOENT)
		use_candidate(dso, input->name, file_status__from_error(err));
}

static bool lists_code_in(const char *path, const struct map *map)
{
	struct jit_codes codes __cleanup(vec__cleanup) = {};
	struct buf text __cleanup(buf__exit) = {};

	if (!file__load(path, &text, MAX_FILE_SIZE))
		perf_map__parse(&text, &codes);
	vec__for_each(code, &codes)
		if (code->address >= map->start && code->address < map->end)
			return true;
	return false;
}

static bool is_host_directory(DIR *directory, const char *host_path)
{
	struct stat status, host_status;

	return !fstat(dirfd(directory), &status) && !stat(host_path, &host_status) &&
	       status.st_dev == host_status.st_dev && status.st_ino == host_status.st_ino;
}

/*
 * The recording lacks the pid that a process had in its container, and so the name of its perf map.
 * Addresses are randomized, so the map is the only one that lists code in the process's memory.
 */
static void search_container_root(struct dso_state *dso, const char *root)
{
	struct list matches __cleanup(list__exit) = {};
	char *tmp __autofree = mem__printf("%s/tmp", root);
	DIR *directory = opendir(tmp);
	bool is_container = directory && !is_host_directory(directory, "/tmp");

	for (const struct dirent *entry; is_container && (entry = readdir(directory));) {
		char *path __autofree = mem__printf("%s/%s", tmp, entry->d_name);

		if (!fnmatch("perf-*.map", entry->d_name, 0) &&
		    lists_code_in(path, &dso->first.map))
			list__add(&matches, path);
	}
	if (matches.nr == 1)
		try_file(dso, true, mem__strdup(matches.at[0]));
	if (directory)
		closedir(directory);
}

void jit__load_file(struct dso_state *dso)
{
	const struct dsos *dsos = dso->public.dsos;
	char *path = dso->identity.is_jitdump ? mem__strdup(dso->public.path) :
						mem__printf("/tmp/perf-%d.map", dso->identity.pid);

	try_archived(dso, symbol_archive__find_for(dsos->archive, dso, "jit"));
	try_archived(dso, symbol_archive__find_by_name(dsos->archive, text__basename(path)));
	if (dsos->opts->symfs)
		try_file(dso, true, mem__printf("%s%s", dsos->opts->symfs, path));
	vec__for_each(directory, &dsos->opts->debug_dirs)
		try_file(dso, true, mem__printf("%s/%s", *directory, text__basename(path)));
	/* A process that still runs may have written its map after the recording ended. */
	search_process(dso, path);
	try_recorded(dso);
	try_file(dso, false, path);
	if (!dso->jit->is_found && !dso->identity.is_jitdump && dsos->opts->symfs)
		search_container_root(dso, dsos->opts->symfs);
}
