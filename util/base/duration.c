// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/duration.h"

#include "util/base/slice.h"

static const struct unit {
	const char *name;
	u64 ns;
} units[] = {
	{ "s", NSEC_PER_SEC }, { "ms", NSEC_PER_MSEC }, { "us", NSEC_PER_USEC }, { "ns", 1 }
};

const char *duration__scale(double *amount)
{
	const struct unit *unit = units;

	while (unit->ns > 1 && *amount < (double)unit->ns)
		unit++;
	*amount /= (double)unit->ns;
	return unit->name;
}

bool duration__parse(const char *text, u64 *ns)
{
	struct slice rest = slice__of(text, strlen(text));

	if (!slice__consume_number(&rest, 10, ns))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (slice__equals(rest, units[i].name))
			return !__builtin_mul_overflow(*ns, units[i].ns, ns);
	return slice__is_empty(rest);
}
