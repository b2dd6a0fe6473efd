// SPDX-License-Identifier: GPL-2.0-only
/*
 * A container's /tmp is unmounted when its last process exits, and a JVM writes its map only then.
 * So the directory is held open from the first JIT mapping on. The file is held open too if it
 * exists, in case the container's files are deleted before the recorder sees the exit.
 */
#include "util/record/jit-files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/dso-state.h"
#include "util/symbol/jit/jit-section.h"
#include "util/symbol/jit/jit.h"
#include "util/symbol/search/host.h"

/* The start of a process and the mtime of a file are each known to one timer tick. */
#define TIME_SLACK_NS (20 * NSEC_PER_MSEC)

struct jit_file {
	struct dso *dso;
	char *name;
	int directory_fd, file_fd; /* both O_PATH; negative if not open */
	uid_t process_owner;
	u64 process_start_ns;
	struct buf entry; /* for the section; empty until the file has been copied */
};

static void open_file(struct jit_file *file)
{
	int fd = openat(file->directory_fd, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && file->file_fd >= 0)
		close(file->file_fd);
	if (fd >= 0)
		file->file_fd = fd;
}

static void close_descriptors(struct jit_file *file)
{
	if (file->directory_fd >= 0)
		close(file->directory_fd);
	if (file->file_fd >= 0)
		close(file->file_fd);
	file->directory_fd = file->file_fd = -1;
}

static bool is_usable_by_reader(const struct jit_file *file, const char *directory,
				const char *name)
{
	struct stat own, host;

	return (!file->process_owner || file->process_owner == geteuid()) &&
	       !strcmp(file->name, name) && !fstat(file->directory_fd, &own) &&
	       !stat(directory, &host) && own.st_dev == host.st_dev && own.st_ino == host.st_ino;
}

struct jit_file *jit_file__open(struct dso *dso)
{
	const s32 pid = dso__state(dso)->identity.pid;
	const bool is_dump = dso__is_jitdump(dso);
	char *path = is_dump ? mem__strdup(dso->path) : mem__printf("/tmp/perf-%d.map", pid);
	const char *name = text__basename(path);
	char *directory = mem__strndup(path, name - path);
	char *process_directory = mem__printf("/proc/%d/root%s", pid, directory);
	struct jit_file *file = mem__alloc(sizeof(*file));

	*file = (struct jit_file){
		.dso = dso,
		.name = is_dump ? mem__strdup(name) :
				  mem__printf("perf-%d.map", host__inner_pid(pid)),
		.directory_fd = open(process_directory, O_PATH | O_DIRECTORY | O_CLOEXEC),
		.file_fd = -1,
		.process_owner = host__get_process_owner(pid),
		.process_start_ns = host__get_process_start_ns(pid),
	};
	if (file->directory_fd < 0 || is_usable_by_reader(file, directory, name)) {
		jit_file__delete(file);
		file = NULL;
	} else {
		open_file(file);
	}
	free(process_directory);
	free(directory);
	free(path);
	return file;
}

/* Every container has a process 1, so an older file is that of an earlier run. */
static bool is_written_by_process(const struct jit_file *file)
{
	struct stat status;

	return !fstat(file->file_fd, &status) &&
	       (!status.st_uid || status.st_uid == file->process_owner) &&
	       timespec__ns(status.st_mtim) + TIME_SLACK_NS >= file->process_start_ns;
}

/* Keeps only what parses, since the file could hold anything. */
static void format_entry(struct jit_file *file, struct buf *content)
{
	const s32 pid = dso__state(file->dso)->identity.pid;
	struct jit_codes codes __cleanup(vec__cleanup) = {};
	struct jitdump dump __cleanup(jitdump__exit) = {};
	struct buf lines __cleanup(buf__exit) = {};

	if (dso__is_jitdump(file->dso)) {
		if (!jitdump__parse(&dump, content, &codes))
			jit_section__format_entry(pid, file->dso->path, content, &file->entry);
		return;
	}
	perf_map__parse(content, &codes);
	perf_map__format(&codes, &lines);
	if (lines.size)
		jit_section__format_entry(pid, "", &lines, &file->entry);
}

void jit_file__copy(struct jit_file *file)
{
	struct buf content __cleanup(buf__exit) = {};
	char path[32];

	if (file->directory_fd < 0)
		return;
	open_file(file);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file->file_fd);
	if (is_written_by_process(file) && !file__load(path, &content, JIT_SECTION_MAX_FILE_SIZE))
		format_entry(file, &content);
	close_descriptors(file);
}

void jit_file__add_to_section(struct jit_file *file, struct buf *section)
{
	jit_file__copy(file);
	if (file->entry.size)
		jit_section__add_entry(section, &file->entry);
}

void jit_file__delete(struct jit_file *file)
{
	close_descriptors(file);
	buf__exit(&file->entry);
	free(file->name);
	free(file);
}
