// SPDX-License-Identifier: GPL-2.0-only
/*
 * Only a recording made with -k relates its timestamps to the wall clock. For the others there are
 * two estimates. The recording's mtime is its end, but a copy renews it. And timestamps count from
 * a boot, which was this one or an earlier one.
 */
#include "util/symbol/search/wall-time.h"

#include "util/base/clock.h"
#include "util/symbol/search/host.h"

/* The two clocks of a recording are not read at the same instant. */
#define CLOCK_SLACK_NS NSEC_PER_MSEC
/* perf's default clock starts before the kernel's timekeeping does. */
#define MAX_EARLY_BOOT_NS (10 * NSEC_PER_SEC)
/* It keeps the rate of CLOCK_MONOTONIC_RAW to one part in this... */
#define RAW_DRIFT_DIVISOR 50000
/* ...and NTP corrects the wall clock by less than one part in this. */
#define NTP_DRIFT_DIVISOR 1000

/* A file that another program wrote has no version, and its timestamps may have any origin. */
static bool counts_from_boot(const struct input *input, u64 time)
{
	return time && input->env.perf_version && input__has(input, INPUT_HAS_RECORDS);
}

static u64 get_boot_upper_bound(u64 time)
{
	u64 uptime = clock__now_ns(CLOCK_MONOTONIC_RAW), age = uptime - min(time, uptime);

	return host__start_of_ns(CLOCK_MONOTONIC_RAW) + min(time, INT64_MAX) + NSEC_PER_SEC +
	       time / RAW_DRIFT_DIVISOR + age / NTP_DRIFT_DIVISOR;
}

u64 wall_time__get_upper_bound(const struct input *input, u64 time)
{
	const struct env *env = &input->env;
	u64 bound = env->is_live ? UINT64_MAX : timespec__ns(env->modified);

	if (env->wall_clock_ns && time)
		return env__wall_time(env, max(time, env->sample_clock_ns)) + CLOCK_SLACK_NS;
	if (counts_from_boot(input, time))
		return min(bound, get_boot_upper_bound(time));
	return bound;
}

u64 wall_time__get_lower_bound(const struct input *input, u64 time)
{
	const struct env *env = &input->env;
	u64 by_boot, by_mtime;

	if (env->wall_clock_ns && time)
		return env__wall_time(env, time) - NSEC_PER_SEC;
	if (!counts_from_boot(input, time) || time > env->last_sample_ns ||
	    !host__booted_before(env))
		return 0;
	by_boot = host__start_of_ns(CLOCK_BOOTTIME) + time - time / NTP_DRIFT_DIVISOR;
	by_mtime = timespec__ns(env->modified) - (env->last_sample_ns - time);
	return min(by_boot, by_mtime) - MAX_EARLY_BOOT_NS;
}
