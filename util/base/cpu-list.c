// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/cpu-list.h"

#include <ctype.h>
#include <stdlib.h>

#define MAX_CPUS 8192 /* the most that Linux can be built for */

/* libperf ignores what follows the last number, and is quadratic in the length of a range. */
struct perf_cpu_map *cpu_list__parse(const char *text)
{
	char *end;

	for (const char *at = text; isdigit((unsigned char)*at); at = end + 1) {
		if (strtoul(at, &end, 0) >= MAX_CPUS)
			break;
		if (!*end)
			return perf_cpu_map__new(text);
	}
	return NULL;
}
