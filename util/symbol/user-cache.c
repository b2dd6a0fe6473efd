// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/user-cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/base/tempfile.h"
#include "util/base/text.h"

#define MAX_TOTAL_SIZE (128 * MiB)
#define MAX_FILE_SIZE  (MAX_TOTAL_SIZE / 2)
#define FILE_SUFFIX    ".index"

static bool is_own_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && status.st_uid == geteuid();
}

/* Returns false if there is no cache directory, or another user owns it, as under sudo. */
static bool format_directory(struct buf *path, bool creates_directories)
{
	const char *cache = getenv("XDG_CACHE_HOME");
	const char *root = cache && *cache == '/' ? cache : getenv("HOME");
	const char *const components[] = { root == cache ? "" : "/.cache", "/perfx" };

	if (!root || !is_own_file(root))
		return false;
	buf__add_text(path, root);
	for (size_t i = 0; i < ARRAY_SIZE(components); i++) {
		buf__add_text(path, components[i]);
		if (creates_directories)
			mkdir(buf__text(path), 0700);
	}
	return is_own_file(buf__text(path));
}

static struct user_cache_header compute_header(struct buf *file, struct digest key)
{
	const size_t offset = offsetof(struct user_cache_header, key);

	return (struct user_cache_header){ hash__digest(file->data + offset, file->size - offset),
					   key };
}

bool user_cache__load(const char *name, struct digest key, struct buf *file)
{
	struct buf path __cleanup(buf__exit) = {};
	struct user_cache_header expected;
	struct stat status;
	int fd;

	if (!format_directory(&path, false))
		return false;
	buf__printf(&path, "/%s" FILE_SUFFIX, name);
	fd = file__open_regular(buf__text(&path), &status);
	if (fd < 0)
		return false;
	if (status.st_uid == geteuid() && (u64)status.st_size <= MAX_FILE_SIZE) {
		*file = (struct buf){ mem__alloc_bulk(status.st_size), .cap = status.st_size };
		if (file__read(fd, file->data, file->cap) == status.st_size)
			file->size = status.st_size;
		/* Eviction goes by the atime, which the mount's options may not update. */
		futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_NOW },
						  { .tv_nsec = UTIME_OMIT } });
	}
	close(fd);
	if (file->size <= sizeof(expected))
		return false;
	expected = compute_header(file, key);
	return !memcmp(file->data, &expected, sizeof(expected));
}

struct cached_file {
	u64 access_time_ns, size;
	const char *name;
};

static void evict_files(const char *path)
{
	VEC(struct cached_file) files __cleanup(vec__cleanup) = {};
	struct arena names __cleanup(arena__exit) = {};
	DIR *directory = opendir(path);
	u64 total_size = 0;
	struct stat status;

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		if (!text__ends_with(entry->d_name, FILE_SUFFIX) ||
		    fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		vec__push(&files, (struct cached_file){ timespec__ns(status.st_atim),
							round_up(status.st_size, 4 * KiB),
							arena__strdup(&names, entry->d_name) });
		total_size += vec__last(&files).size;
	}
	vec__sort_by(&files, access_time_ns);
	vec__for_each(file, &files)
		if (total_size > MAX_TOTAL_SIZE && !unlinkat(dirfd(directory), file->name, 0))
			total_size -= file->size;
	closedir(directory);
}

static void write_file(const char *path, const struct buf *file)
{
	struct tempfile tempfile __cleanup(tempfile__exit) = {};
	int fd = tempfile__open(&tempfile, path, 0600);

	if (fd < 0)
		return;
	if (!file__write(fd, file->data, file->size) && !tempfile__link(&tempfile, fd))
		tempfile__rename(&tempfile);
	close(fd);
}

void user_cache__store(const char *name, struct digest key, struct buf *file)
{
	struct buf directory __cleanup(buf__exit) = {};
	struct user_cache_header *header = (void *)file->data;
	char *path;

	if (file->size > MAX_FILE_SIZE || !format_directory(&directory, true))
		return;
	header->key = key;
	*header = compute_header(file, key);
	path = mem__printf("%s/%s" FILE_SUFFIX, buf__text(&directory), name);
	/* If @path is a symbolic link, its target must not be replaced. */
	unlink(path);
	write_file(path, file);
	evict_files(buf__text(&directory));
	free(path);
}
