/* SPDX-License-Identifier: GPL-2.0-only */
/* The names that CPU vendors give to events, such as br_inst_retired.near_taken, from libpfm4. */
#ifndef PERFX_PMU_VENDOR_H
#define PERFX_PMU_VENDOR_H

#include "util/event/abi.h"

/* Fills in @attr, or returns false if this machine's PMUs have no such event. */
bool vendor_event__encode(const char *name, struct perf_event_attr *attr);
/*
 * Whether the vendor's event @name has the unit mask @mask, which may look like perf's modifiers.
 */
bool vendor_event__has_unit_mask(const char *name, const char *mask);
/* Visits each event of this machine's PMUs, or each of its unit masks if it has any. */
void vendor_events__for_each(void (*visit)(void *context, const char *name,
					   const char *description),
			     void *context);

#endif
