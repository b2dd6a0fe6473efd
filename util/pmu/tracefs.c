// SPDX-License-Identifier: GPL-2.0-only
#include "util/pmu/tracefs.h"

#include <unistd.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/sysfs.h"
#include "util/event/emit.h"

#define MAX_FORMAT_SIZE (64 * MiB)

/* Returns where tracefs is mounted, to be freed. If it cannot be read, *@err says why. */
static char *find_root(const char *sysfs, int *err)
{
	char *events = mem__printf("%s/kernel/tracing/events", sysfs);
	char *in_debugfs = mem__printf("%s/kernel/debug/tracing/events", sysfs);

	*err = eaccess(events, X_OK) ? errno : 0;
	if (*err && !eaccess(in_debugfs, X_OK)) {
		free(events);
		events = in_debugfs;
		*err = 0;
	} else {
		free(in_debugfs);
	}
	*strrchr(events, '/') = '\0';
	return events;
}

char *tracefs__find_root(const char *sysfs)
{
	int err;

	return find_root(sysfs, &err);
}

void tracefs__find(const char *sysfs, const char *pattern, struct list *paths)
{
	const char *colon = strchr(pattern, ':');
	char *root;

	if (!colon)
		return;
	root = tracefs__find_root(sysfs);
	sysfs__glob(paths, "%s/events/%.*s/%s/id", root, (int)(colon - pattern), pattern,
		    colon + 1);
	vec__for_each(path, paths)
		*strrchr(*path, '/') = '\0';
	free(root);
}

void tracefs__hint(const char *sysfs, struct diag *diag)
{
	int err;
	char *root = find_root(sysfs, &err);

	if (err == EACCES)
		diag__hint(diag, "tracepoints are listed in %s, which you may not read: use sudo",
			   root);
	else if (err)
		diag__hint(diag, "tracepoints need 'mount -t tracefs tracefs %s'", root);
	else
		diag__hint(diag, "%s/available_events lists this kernel's tracepoints", root);
	free(root);
}

u64 tracepoint__id(const char *path)
{
	return sysfs__read_number(-1, "%s/id", path);
}

/* Returns "SYSTEM/NAME". */
static const char *get_system(const char *path)
{
	return (const char *)memrchr(path, '/', strrchr(path, '/') - path) + 1;
}

char *tracepoint__name(const char *path, const char *suffix)
{
	char *name = mem__printf("%s%s", get_system(path), suffix);

	*strchr(name, '/') = ':';
	return name;
}

/* Appends a file's size, in @width bytes, and its content. One that cannot be read is empty. */
static void add_file(struct buf *out, size_t width, const char *directory, const char *name)
{
	char *path = mem__printf("%s/%s", directory, name);
	struct buf content __cleanup(buf__exit) = {};
	u64 size;

	size = file__load(path, &content, MAX_FORMAT_SIZE) ? 0 : content.size;
	if (width == sizeof(u32))
		emit__u32(out, size);
	else
		emit__u64(out, size);
	buf__add(out, content.data, size);
	free(path);
}

struct system {
	u32 nr;
	struct buf formats;
};

static void collect_systems(const struct live_events *events, struct hash *systems)
{
	struct hash seen __cleanup(hash__exit) = {};

	vec__for_each(event, &events->all) {
		const char *path = (*event)->tracepoint, *name;
		struct system *system;
		bool is_new;

		if (!path)
			continue;
		hash__intern(&seen, path, strlen(path), &is_new);
		if (!is_new)
			continue;
		name = get_system(path);
		system = hash__intern(systems, name, strcspn(name, "/"), NULL);
		system->nr++;
		add_file(&system->formats, sizeof(u64), path, "format");
	}
}

static void add_system(struct buf *out, const struct system *system)
{
	emit__u32(out, system->nr);
	buf__add(out, system->formats.data, system->formats.size);
}

/* The layout is that of trace-cmd's files, in which ftrace's own events come apart, and first. */
static void add_tracing_data(struct buf *out, const char *root, const struct hash *systems)
{
	const struct system *system, *ftrace = hash__find(systems, "ftrace", strlen("ftrace"));
	static const char magic[] = "\027\010\104tracing0.6";

	buf__add(out, magic, sizeof(magic));
	buf__add_char(out, HOST_IS_BIG_ENDIAN);
	buf__add_char(out, sizeof(long));
	emit__u32(out, getpagesize());
	buf__add(out, "header_page", sizeof("header_page"));
	add_file(out, sizeof(u64), root, "events/header_page");
	buf__add(out, "header_event", sizeof("header_event"));
	add_file(out, sizeof(u64), root, "events/header_event");
	add_system(out, ftrace ?: &(struct system){});
	emit__u32(out, hash__nr(systems) - !!ftrace);
	hash__for_each(system, systems) {
		if (system == ftrace)
			continue;
		buf__add(out, hash__key(systems, system), hash__key_size(system) + 1);
		add_system(out, system);
	}
	emit__u32(out, 0); /* no kallsyms */
	add_file(out, sizeof(u32), root, "printk_formats");
	emit__u64(out, 0); /* no saved names of tasks: COMM records have them */
}

void tracefs__describe(const struct live_events *events, struct buf *out)
{
	struct hash systems __cleanup(hash__exit) = HASH_OF(struct system);
	struct system *system;

	collect_systems(events, &systems);
	if (hash__nr(&systems)) {
		char *root = tracefs__find_root(events->sysfs);

		add_tracing_data(out, root, &systems);
		free(root);
	}
	hash__for_each(system, &systems)
		buf__exit(&system->formats);
}
