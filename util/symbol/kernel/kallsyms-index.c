// SPDX-License-Identifier: GPL-2.0-only
/*
 * The index is a file in the host's byte order: a header, the entries, then their names, each
 * with its NUL. A later boot replaces the file, so the cache does not grow.
 */
#include "util/symbol/kernel/kallsyms-index.h"

#include <sys/stat.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/symbol/user-cache.h"

/* A change to the format, or to what kallsyms__parse() keeps, needs a new version here. */
#define INDEX_FORMAT "perfx kallsyms index 1"

struct index_header {
	struct user_cache_header common;
	u64 text_start, nr_entries;
};

struct index_entry {
	u64 address, name_offset; /* the offset is from the start of the file */
};

static bool append_file_start(struct buf *out, const char *path)
{
	const size_t limit = 4 * KiB;
	int fd = file__open_regular(path, NULL);
	ssize_t size = fd < 0 ? 0 : file__read(fd, buf__reserve(out, limit), limit);

	if (fd >= 0)
		close(fd);
	out->size += max(size, 0);
	return size > 0;
}

static bool is_running_list(const char *list_path)
{
	return !strcmp(list_path, RUNNING_KALLSYMS_PATH);
}

/* The first lines of the list show whether the kernel still reveals its addresses to this user. */
static bool compute_key(const char *list_path, struct digest *key)
{
	struct buf text __cleanup(buf__exit) = {};
	struct stat status;

	buf__add_text(&text, INDEX_FORMAT);
	if (!is_running_list(list_path) && !stat(list_path, &status))
		buf__printf(&text, "%s %ju %jd %jd.%ld", list_path, (uintmax_t)status.st_ino,
			    (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
			    status.st_ctim.tv_nsec);
	if (!append_file_start(&text, "/proc/sys/kernel/random/boot_id") ||
	    !append_file_start(&text, list_path))
		return false;
	*key = hash__digest(text.data, text.size);
	return true;
}

static const char *get_index_name(const char *list_path)
{
	return is_running_list(list_path) ? "running-kernel" : "copied-kernel";
}

static bool read_index(const char *list_path, struct buf *index)
{
	struct digest key;

	return compute_key(list_path, &key) &&
	       user_cache__load(get_index_name(list_path), key, index) &&
	       index->size > sizeof(struct index_header) && !index->data[index->size - 1];
}

/* Converts the entries in place. They then start the allocation of @index, and so own it. */
static bool parse_index(struct buf *index, struct kallsyms_part *core)
{
	const struct index_header header = *(const struct index_header *)index->data;
	struct kallsyms_entry *entries = (void *)index->data;
	struct index_entry entry;

	static_assert(sizeof(*entries) <= sizeof(entry));
	if (header.nr_entries > (index->size - sizeof(header)) / sizeof(entry))
		return false;
	for (u64 i = 0; i < header.nr_entries; i++) {
		memcpy(&entry, index->data + sizeof(header) + i * sizeof(entry), sizeof(entry));
		if (entry.name_offset >= index->size)
			return false;
		entries[i] =
			(struct kallsyms_entry){ entry.address, index->data + entry.name_offset };
	}
	*core = (struct kallsyms_part){ { entries, header.nr_entries, header.nr_entries },
					header.text_start };
	*index = (struct buf){};
	return true;
}

bool kallsyms_index__load(const char *list_path, struct kallsyms *kallsyms)
{
	struct buf index __cleanup(buf__exit) = {};

	return read_index(list_path, &index) && parse_index(&index, &kallsyms->core);
}

static void format_index(const struct kallsyms_part *core, struct buf *index)
{
	struct index_header header = { .text_start = core->text_start,
				       .nr_entries = core->entries.nr };
	size_t position = sizeof(header);

	buf__add(index, &header, sizeof(header));
	buf__repeat(index, 0, (long)(core->entries.nr * sizeof(struct index_entry)));
	vec__for_each(symbol, &core->entries) {
		const struct index_entry entry = { symbol->address, index->size };

		memcpy(index->data + position, &entry, sizeof(entry));
		position += sizeof(entry);
		buf__add(index, symbol->name, strlen(symbol->name) + 1);
	}
}

void kallsyms_index__store(const char *list_path, const struct kallsyms *kallsyms)
{
	struct buf index __cleanup(buf__exit) = {};
	struct digest key;

	if (!compute_key(list_path, &key))
		return;
	format_index(&kallsyms->core, &index);
	user_cache__store(get_index_name(list_path), key, &index);
}
