// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/search/zip-library.h"

#include <unistd.h>

#include "util/archive/zip-member.h"
#include "util/base/cleanup.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/abi.h"
#include "util/symbol/search/search.h"

#define MAX_MEMBER_SIZE (4096 * MiB)

bool is_zip_path(const char *path)
{
	static const char *const suffixes[] = { ".apk", ".zip", ".jar", ".aar",
						".whl", ".pex", ".par", ".pyz" };
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++)
		if (text__starts_with(dot, suffixes[i]))
			return !dot[strlen(suffixes[i])] || dot[strlen(suffixes[i])] == ' ';
	return false;
}

static int read_member(struct binary **binary, int fd, const char *zip_path,
		       const struct zip_member *member)
{
	char *path __autofree = mem__printf("%s" ZIP_MEMBER_SEPARATOR "%s", zip_path, member->name);
	void *image = mem__alloc(member->size);
	ssize_t size = file__read_at(fd, image, member->size, member->offset);

	return binary__from_memory(binary, path, image, max(size, 0));
}

int zip_library__open(struct binary **binary, const char *path, u64 offset, u64 *member_offset)
{
	const char *separator = strstr(path, ZIP_MEMBER_SEPARATOR);
	const char *name = separator ? separator + strlen(ZIP_MEMBER_SEPARATOR) : NULL;
	char *zip_path __autofree =
		mem__strndup(path, separator ? (size_t)(separator - path) : strlen(path));
	struct zip_member member = {};
	struct stat status;
	int fd = file__open_regular(zip_path, &status);
	int err = fd < 0 ? fd : zip__find_member(fd, name, offset, &member);

	if (!err && member.size > min((u64)status.st_size, MAX_MEMBER_SIZE))
		err = -EFBIG;
	err = err ?: read_member(binary, fd, zip_path, &member);
	if (!err)
		(*binary)->status = status;
	*member_offset = member.offset;
	if (fd >= 0)
		close(fd);
	free(member.name);
	return err;
}

bool zip_library__infer_offset(const struct dso_state *dso, const struct binary *binary,
			       u64 *member_offset)
{
	const struct file_identity *map = &dso->identity;

	vec__for_each(segment, &binary->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
			u64 lead = segment->file_offset % page;

			*member_offset = map->address - (segment->file_offset - lead);
			if (round_up(lead + segment->file_size, page) == map->size &&
			    *member_offset <= map->address)
				return true;
		}
	}
	return false;
}
