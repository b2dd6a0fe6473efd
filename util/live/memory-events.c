// SPDX-License-Identifier: GPL-2.0-only
/*
 * Intel and POWER have the events mem-loads and mem-stores on each core PMU. Some Intel cores
 * sample loads only in a group that mem-loads-aux leads. AMD's IBS has one PMU that samples
 * operations of every kind. Arm's SPE writes a trace, which perfx reads but does not record.
 */
#include "util/live/memory-events.h"

#include "util/base/buf.h"
#include "util/base/text.h"
#include "util/pmu/parse-events.h"

static bool has_latency_term(const struct pmu *pmu)
{
	return pmu__set_term(pmu, "ldlat", 0, &(struct perf_event_attr){}) != -ENOENT;
}

static int add_loads(struct live_events *events, const struct pmu *pmu, unsigned int min_latency)
{
	struct buf text __cleanup(buf__exit) = {};
	bool has_leader = pmu__has_event(pmu, "mem-loads-aux");

	if (has_leader)
		buf__printf(&text, "{%s/mem-loads-aux/,", pmu->name);
	buf__printf(&text, "%s/mem-loads", pmu->name);
	if (min_latency || has_latency_term(pmu))
		buf__printf(&text, ",ldlat=%u", min_latency ?: DEFAULT_MIN_LATENCY);
	buf__add_text(&text, has_leader ? "/}:P" : "/P");
	return live_events__parse(events, buf__text(&text));
}

static int add_core_events(struct live_events *events, const struct pmu *pmu,
			   const struct memory_event_opts *opts)
{
	struct buf text __cleanup(buf__exit) = {};
	int err = 0;

	if (opts->loads && pmu__has_event(pmu, "mem-loads"))
		err = add_loads(events, pmu, opts->min_latency);
	if (err || !opts->stores || !pmu__has_event(pmu, "mem-stores"))
		return err;
	buf__printf(&text, "%s/mem-stores/P", pmu->name);
	return live_events__parse(events, buf__text(&text));
}

static int add_ibs_event(struct live_events *events, const struct memory_event_opts *opts)
{
	struct buf text __cleanup(buf__exit) = {};

	if (!opts->loads || !opts->stores)
		return diag__usage(events->diag, "AMD IBS samples loads and stores together: "
						 "give --type to 'perfx mem report' instead");
	buf__printf(&text, opts->min_latency ? "ibs_op/ldlat=%u/" : "ibs_op//", opts->min_latency);
	return live_events__parse(events, buf__text(&text));
}

static int reject_machine(const struct live_events *events)
{
	vec__for_each(pmu, &events->pmus.all) {
		if (!text__starts_with(pmu->name, "arm_spe"))
			continue;
		diag__error(events->diag, 0, "Arm SPE is a hardware trace, which is left to perf");
		diag__hint(events->diag, "use 'perf mem record'; perfx reads the result");
		return -EOPNOTSUPP;
	}
	diag__error(events->diag, 0, "this machine has no PMU that samples memory accesses");
	diag__hint(events->diag, "these events have data addresses too: -e page-faults, or a "
				 "breakpoint such as -e mem:0x404040/8:w");
	return -EOPNOTSUPP;
}

int live_events__add_memory_events(struct live_events *events, const struct memory_event_opts *opts)
{
	size_t nr_before = events->all.nr;
	int err = 0;

	vec__for_each(pmu, &events->pmus.all)
		if (!err && pmu->is_core && !pmu->is_offline)
			err = add_core_events(events, pmu, opts);
	if (err || events->all.nr > nr_before)
		return err;
	return pmus__find(&events->pmus, "ibs_op") ? add_ibs_event(events, opts) :
						     reject_machine(events);
}
