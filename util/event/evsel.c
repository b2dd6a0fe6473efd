// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/evsel.h"

#include "util/base/cursor.h"
#include "util/event/attr.h"
#include "util/event/record.h"
#include "util/event/sample.h"

/* The fields of fixed size that start a SAMPLE record, in their order there. */
static const u64 head_fields[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	  PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,	PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD,
};

void evsel__compute_offsets(struct evsel *evsel)
{
	u8 offset = sizeof(struct perf_event_header);

	for (size_t i = 0; i < ARRAY_SIZE(head_fields); i++) {
		u64 field = head_fields[i];

		if (!evsel__has(evsel, field))
			continue;
		if (field == PERF_SAMPLE_IP)
			evsel->ip_offset = offset;
		else if (field == PERF_SAMPLE_ADDR)
			evsel->addr_offset = offset;
		else if (field == PERF_SAMPLE_CPU)
			evsel->cpu_offset = offset;
		else if (field == PERF_SAMPLE_PERIOD)
			evsel->period_offset = offset;
		else if (field == PERF_SAMPLE_TID)
			evsel->tid_offset = offset;
		else if (field == PERF_SAMPLE_TIME)
			evsel->time_offset = offset;
		else if (field & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID))
			evsel->id_offset = evsel->id_offset ?: offset;
		offset += sizeof(u64);
	}
	evsel->head_size = offset;
}

void evsel__detect_packing(struct evsel *evsel)
{
	if (!evsel__is_bpf_output(evsel) || !evsel__has(evsel, PERF_SAMPLE_RAW) || evsel->decode ||
	    evsel__has(evsel, PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN) ||
	    strcmp(evsel->name, "offcpu-time") != 0)
		return;
	evsel->is_packed = true;
	evsel->attr.sample_type ^= PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN;
	evsel->tid_offset = evsel->head_size + sizeof(u32);
	evsel->head_size = evsel->tid_offset + 2 * sizeof(u32);
}

void evlist__read_attr(const struct evlist *evlist, const void *data, size_t size,
		       struct perf_event_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	memcpy(attr, data, min(size, sizeof(*attr)));
	if (evlist->swap)
		attr__swap(attr);
}

/* Kept from the parser's sight, or its compiler would turn the copy back into a clearing. */
const struct sample sample_blank = { .pid = -1, .tid = -1, .cpu = -1, .extras = &sample_no_extras };

struct evsel *evlist__add(struct evlist *evlist, const struct perf_event_attr *attr)
{
	struct evsel *evsel = mem__zalloc(1, sizeof(*evsel));

	evsel->attr = *attr;
	evsel->index = evlist->events.nr;
	evsel->swap = evlist->swap;
	evsel->is_sideband =
		attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
	evsel->has_branch_counters = attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS;
	evsel->leader = evsel;
	evsel__compute_offsets(evsel);
	vec__push(&evlist->events, evsel);
	return evsel;
}

void evlist__add_id(struct evlist *evlist, struct evsel *evsel, u64 id)
{
	evlist->by_id.value_size = sizeof(evsel);
	*(struct evsel **)hash__intern(&evlist->by_id, &id, sizeof(id), NULL) = evsel;
	evlist->by_low_bits[id % ARRAY_SIZE(evlist->by_low_bits)] = (struct id_slot){ id, evsel };
	vec__push(&evsel->ids, id);
}

void evlist__exit(struct evlist *evlist)
{
	vec__for_each(evsel, &evlist->events) {
		free((*evsel)->name);
		free((*evsel)->common_name);
		free((*evsel)->group_name);
		vec__exit(&(*evsel)->ids);
		free(*evsel);
	}
	vec__exit(&evlist->events);
	hash__exit(&evlist->by_id);
}
