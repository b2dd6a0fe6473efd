// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/jit/jit-section.h"

#include "util/archive/compress.h"
#include "util/archive/decompress.h"
#include "util/base/cursor.h"

#define VERSION 1

void jit_section__format_entry(s32 pid, const char *path, const struct buf *content,
			       struct buf *entry)
{
	struct buf frame __cleanup(buf__exit) = {};

	compress__add_frame(content, &frame);
	buf__add_le(entry, pid, sizeof(u32));
	buf__add(entry, path, strlen(path) + 1);
	buf__add_le(entry, frame.size, sizeof(u32));
	buf__add(entry, frame.data, frame.size);
}

void jit_section__add_entry(struct buf *section, const struct buf *entry)
{
	if (!section->size)
		buf__add_le(section, VERSION, sizeof(u32));
	buf__add(section, entry->data, entry->size);
}

int jit_section__read_file(const void *section, size_t size, s32 pid, const char *path,
			   struct buf *content)
{
	struct cursor cursor = cursor__over(section, size, HOST_IS_BIG_ENDIAN);

	if (cursor__u32(&cursor) != VERSION)
		return -ENOENT;
	while (cursor.left) {
		const s32 entry_pid = (s32)cursor__u32(&cursor);
		const char *entry_path = cursor__text(&cursor);
		const struct cursor frame = cursor__slice(&cursor, cursor__u32(&cursor));

		if (cursor.overrun)
			return -ENOEXEC;
		if (entry_pid == pid && !strcmp(entry_path, path))
			return unpack__bytes(frame.at, frame.left, content,
					     JIT_SECTION_MAX_FILE_SIZE) ?
				       -ENOEXEC :
				       0;
	}
	return -ENOENT;
}
