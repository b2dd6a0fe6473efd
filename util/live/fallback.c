// SPDX-License-Identifier: GPL-2.0-only
#include "util/live/fallback.h"

#include "util/live/config.h"
#include "util/live/open-error.h"

static bool exclude_kernel(struct live_event *event, int err, enum target_kind target)
{
	const char *colon = strrchr(event->name, ':');
	bool has_modifiers = strchr(event->name, '/') || (colon && !event->tracepoint);

	/* Tracepoints fire in the kernel: without it they would silently give nothing. */
	if ((err != -EACCES && err != -EPERM) || event->has_privilege || event->tracepoint ||
	    target == TARGET_CPUS || read_paranoid_level() < 2)
		return false;
	/* PMUs outside the core cannot exclude a privilege level. */
	if (event->is_counting && event->pmu && !event->pmu->is_core)
		return false;
	event->attr.exclude_kernel = event->attr.exclude_hv = 1;
	event->has_privilege = true;
	live_event__rename(event, mem__printf("%s%su", event->name, has_modifiers ? "" : ":"));
	return true;
}

/* Only a PMU with PERF_PMU_CAP_EXTENDED_REGS samples these, and software events have none. */
static bool drop_extended_registers(struct live_event *event, int err)
{
	if ((err != -EOPNOTSUPP && err != -EINVAL) || !(event->attr.sample_regs_user & SVE_REG))
		return false;
	event->attr.sample_regs_user &= ~SVE_REG;
	return true;
}

/* AMD hands precise events to IBS, which cannot exclude anything. */
static bool include_guests(struct live_event *event, int err)
{
	if (err != -EINVAL || !event->attr.precise_ip || !event->attr.exclude_guest ||
	    event->has_guest_or_host || event->leader != event)
		return false;
	event->attr.exclude_guest = 0;
	event->includes_guests = true;
	return true;
}

static bool lower_precision(struct live_event *event)
{
	if (!event->needs_max_precision || !event->attr.precise_ip)
		return false;
	event->attr.precise_ip--;
	event->attr.exclude_guest |= event->includes_guests;
	event->includes_guests = false;
	return true;
}

static bool use_timer(struct live_event *event, int err)
{
	struct perf_event_attr *attr = &event->attr;
	const char *level = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
	/* With precision, EOPNOTSUPP comes from a working PMU that has no PEBS or IBS. */
	bool cannot_sample = err == -ENOENT || err == -ENODEV || err == -ENXIO ||
			     (err == -EOPNOTSUPP && !attr->precise_ip);

	if (!cannot_sample || attr->type != PERF_TYPE_HARDWARE || attr->branch_sample_type ||
	    (attr->config & PERF_HW_EVENT_MASK) != PERF_COUNT_HW_CPU_CYCLES)
		return false;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	/* The events of a hybrid CPU keep their PMUs' CPUs, so they need distinct names. */
	if (strstr(event->name, "cycles") && event->pmu && event->pmu->cpus)
		live_event__rename(
			event, mem__printf("%s/cpu-clock/%s", event->pmu->name, level + !!*level));
	else if (strstr(event->name, "cycles"))
		live_event__rename(event, mem__printf("cpu-clock%s", level));
	return true;
}

bool live_event__fall_back(struct live_event *event, int err, enum target_kind target,
			   struct fallbacks *used)
{
	if (exclude_kernel(event, err, target))
		return used->excludes_kernel = true;
	if (drop_extended_registers(event, err) || include_guests(event, err) ||
	    lower_precision(event))
		return true;
	return !event->is_counting && use_timer(event, err) && (used->uses_timer = true);
}

void fallbacks__warn(const struct fallbacks *used, const struct live_events *events)
{
	struct diag *diag = events->diag;

	if (used->uses_timer)
		diag__warn(diag, "no PMU counts cycles here: sampling with cpu-clock");
	if (used->excludes_kernel)
		diag__warn(diag, "%s user code only, since " PARANOID_SYSCTL " is %d",
			   events->is_counting ? "counting" : "sampling", read_paranoid_level());
}
