// SPDX-License-Identifier: GPL-2.0-only
#include "util/pmu/vendor.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>

#include "util/base/buf.h"

bool vendor_event__encode(const char *name, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t request = { .attr = attr, .size = sizeof(request) };
	bool found;

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	if (pfm_initialize() != PFM_SUCCESS)
		return false;
	found = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH, PFM_OS_PERF_EVENT,
					  &request) == PFM_SUCCESS;
	pfm_terminate();
	/* It knows tracepoints too, but a recording needs their formats, which it does not give. */
	return found && attr->type != PERF_TYPE_TRACEPOINT;
}

bool vendor_event__has_unit_mask(const char *name, const char *mask)
{
	pfm_event_attr_info_t info = { .size = sizeof(info) };
	bool found = false;
	int event;

	if (pfm_initialize() != PFM_SUCCESS)
		return false;
	event = pfm_find_event(name);
	for (int i = 0; event >= 0 && !found &&
			pfm_get_event_attr_info(event, i, PFM_OS_PERF_EVENT, &info) == PFM_SUCCESS;
	     i++)
		found = info.type == PFM_ATTR_UMASK && !strcmp(info.name, mask);
	pfm_terminate();
	return found;
}

/* libpfm's names are in upper case, and perf's in lower case. It accepts both. */
static const char *format_name(struct buf *out, const char *event, const char *mask)
{
	out->size = 0;
	buf__printf(out, "%s%s%s", event, mask ? "." : "", mask ?: "");
	for (size_t i = 0; i < out->size; i++)
		out->data[i] = (char)tolower((u8)out->data[i]);
	return buf__text(out);
}

static void visit_event(int index, void (*visit)(void *, const char *, const char *), void *context)
{
	pfm_event_attr_info_t mask = { .size = sizeof(mask) };
	pfm_event_info_t event = { .size = sizeof(event) };
	struct buf name __cleanup(buf__exit) = {};

	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++)
		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK)
			visit(context, format_name(&name, event.name, mask.name), mask.desc);
	if (!name.size)
		visit(context, format_name(&name, event.name, NULL), event.desc);
}

void vendor_events__for_each(void (*visit)(void *context, const char *name,
					   const char *description),
			     void *context)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			visit_event(index, visit, context);
	}
	pfm_terminate();
}
