// SPDX-License-Identifier: GPL-2.0-only
/*
 * The GNU extension .gnu_debugaltlink has a path and a build-id. In DWARF 5 (section 7.3.6) both
 * files have .debug_sup: a version, a flag that marks the supplementary file, a path and a
 * checksum.
 */
#include "util/elf/supplement.h"

#define DEBUG_SUP_VERSION 5

static const char *read_debug_sup(const struct binary *binary, bool is_supplement,
				  struct cursor *checksum)
{
	const struct section *section = binary__section(binary, ".debug_sup");
	struct cursor cursor;
	const char *path;

	*checksum = (struct cursor){};
	if (!section || !section->data || (section->flags & SHF_COMPRESSED))
		return NULL;
	cursor = cursor__over(section->data, section->size, binary->swap);
	if (cursor__u16(&cursor) != DEBUG_SUP_VERSION || cursor__u8(&cursor) != is_supplement)
		return NULL;
	path = cursor__text(&cursor);
	*checksum = cursor__slice(&cursor, cursor__uleb(&cursor));
	return cursor.overrun ? NULL : path;
}

const char *binary__find_supplement(const struct binary *binary, struct cursor *id)
{
	return binary__link(binary, ".gnu_debugaltlink", id) ?: read_debug_sup(binary, false, id);
}

struct cursor binary__get_supplement_id(const struct binary *binary)
{
	struct cursor checksum;

	read_debug_sup(binary, true, &checksum);
	return checksum;
}
