// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/opts.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "util/base/slice.h"
#include "util/base/text.h"

#define MAX_RING_SIZE (2048 * MiB)

int record_opts__set_ring_size(struct record_opts *opts, const char *value, struct diag *diag)
{
	const char *units = "BKMG", *unit;
	u64 *size = &opts->ring_size, scale;
	char *end;
	u64 number = strtoull(value, &end, 10);

	unit = strchr(units, *end);
	scale = !*end ? (u64)getpagesize() : unit && !end[1] ? BIT(10 * (unit - units)) : 0;
	if (!number || !scale || number > MAX_RING_SIZE / scale)
		return diag__usage(
			diag, "bad size '%s' for -m: use pages, or B, K, M or G up to 2G", value);
	for (*size = getpagesize(); *size < number * scale;)
		*size *= 2;
	return 0;
}

int record_opts__set_delay(struct record_opts *opts, const char *value, struct diag *diag)
{
	const char *at = value;

	for (opts->toggles_ms.nr = 0; *at >= '0' && *at <= '9'; at++) {
		char *end;
		u64 ms = strtoull(at, &end, 10);

		if (opts->toggles_ms.nr && ms <= vec__last(&opts->toggles_ms))
			break;
		vec__push(&opts->toggles_ms, ms);
		at = end;
		if (!*at) {
			opts->toggles_ms.nr -= !ms; /* -D 0 is no delay */
			return 0;
		}
		if (*at != (opts->toggles_ms.nr % 2 ? '-' : ','))
			break;
	}
	return diag__usage(diag, "bad delay '%s': use milliseconds, or ranges such as 10-20,30-40",
			   value);
}

int record_opts__set_switch_output(struct record_opts *opts, const char *value, struct diag *diag)
{
	static const char units[] = "BKMGsmhd";
	static const u64 scales[] = { 1,
				      KiB,
				      MiB,
				      GiB,
				      NSEC_PER_SEC,
				      60 * NSEC_PER_SEC,
				      3600 * NSEC_PER_SEC,
				      86400 * NSEC_PER_SEC };
	struct switch_output_opts *when = &opts->switch_output;
	struct slice rest;
	const char *unit = NULL;
	u64 number;

	when->is_enabled = true;
	if (!value || !strcmp(value, "signal"))
		return 0;
	rest = slice__of(value, strlen(value));
	if (slice__consume_number(&rest, 10, &number) && number && slice__size(rest) == 1)
		unit = strchr(units, *rest.at);
	if (unit &&
	    !ckd_mul(*unit >= 'a' ? &when->interval_ns : &when->size, number, scales[unit - units]))
		return 0;
	return diag__usage(diag,
			   "bad value '%s' for --switch-output: use signal, a size in B, K, M or "
			   "G, or a time in s, m, h or d",
			   value);
}

int record_opts__set_clock(struct record_opts *opts, const char *value, struct diag *diag)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
	};
	const char *name = value + (strncasecmp(value, "CLOCK_", 6) ? 0 : 6);
	u64 number;

	if (!text__to_u64(value, &number))
		number = UINT64_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (!strcasecmp(name, clocks[i].name) || number == (u64)clocks[i].id) {
			opts->clock = clocks[i].id;
			opts->has_clock = true;
			return 0;
		}
	}
	return diag__usage(diag, "unknown clock '%s': use mono, raw, real, boot or tai", value);
}
