// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/huge-text.h"

#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2 * MiB)

bool huge_text__is_candidate(const struct mmap_record *map)
{
	return (map->prot & PROT_EXEC) && !((map->start | map->size) % HUGE_PAGE) &&
	       (!map->inode || strstr(map->path, "huge") || strstr(map->path, " (deleted)")) &&
	       !map->build_id.size;
}

static u64 round_down(u64 value, u64 unit)
{
	return value - value % unit;
}

/*
 * Computes the load address from the segment that @neighbor maps. Segments may share a page of the
 * file. The first map of a file is its first segment; any other is taken to follow the code.
 */
static bool find_load_bias(const struct mmap_record *neighbor, const struct binary *binary,
			   const struct segment *code, u64 *bias)
{
	vec__for_each(segment, &binary->segments) {
		u64 first = round_down(segment->file_offset, getpagesize());

		if (segment->type != PT_LOAD ||
		    (neighbor->pgoff &&
		     (segment < code || (segment == code) != !!(neighbor->prot & PROT_EXEC))) ||
		    neighbor->pgoff - first >= segment->file_offset + segment->file_size - first)
			continue;
		*bias = neighbor->start -
			(neighbor->pgoff - segment->file_offset + segment->address);
		return true;
	}
	return false;
}

bool huge_text__restore_map(struct mmap_record *map, const struct mmap_record *neighbor,
			    const struct binary *binary)
{
	const u64 page = getpagesize(), map_end = map->start + map->size;

	vec__for_each(code, &binary->segments) {
		u64 bias, start, end;

		if (code->type != PT_LOAD || !(code->flags & PF_X) ||
		    !find_load_bias(neighbor, binary, code, &bias))
			continue;
		start = round_down(bias + code->address, page);
		end = round_up(bias + code->address + code->file_size, page);
		if (map->start < round_down(start, HUGE_PAGE) || map_end > round_up(end, HUGE_PAGE))
			continue;
		start = max(start, map->start);
		*map = *neighbor;
		map->start = start;
		map->size = min(end, map_end) - start;
		map->pgoff = start - bias - code->address + code->file_offset;
		map->prot = PROT_READ | PROT_EXEC;
		return true;
	}
	return false;
}
