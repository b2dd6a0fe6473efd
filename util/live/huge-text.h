/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code that a running process has copied onto huge pages. /proc/PID/maps shows it as anonymous
 * memory, but the other segments of its file are still mapped around it, and give the load address.
 */
#ifndef PERFX_LIVE_HUGE_TEXT_H
#define PERFX_LIVE_HUGE_TEXT_H

#include "util/elf/binary.h"
#include "util/event/record.h"

/* Whether @map is executable memory on huge page boundaries, with no ELF file behind it. */
bool huge_text__is_candidate(const struct mmap_record *map);

/*
 * @neighbor is a map of @binary in the same process. If @map lies over an executable segment of
 * @binary, rewrites it as the map of that segment and returns true.
 */
bool huge_text__restore_map(struct mmap_record *map, const struct mmap_record *neighbor,
			    const struct binary *binary);

#endif
