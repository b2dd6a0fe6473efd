/* SPDX-License-Identifier: GPL-2.0-only */
/* What the sequencer needs to know of a raw record. Each of millions comes through here. */
#ifndef PERFX_INPUT_PERF_RECORD_INDEX_H
#define PERFX_INPUT_PERF_RECORD_INDEX_H

#include "util/input/input.h"

static inline int entry__of_sample(const struct evlist *evlist, const u8 *data, size_t size,
				   struct entry *entry)
{
	const struct evsel *evsel = evlist__find_sample_event(evlist, data, size);

	if (unlikely(!evsel))
		return -ENOENT;
	if (unlikely(size < evsel->head_size))
		return -EBADMSG;
	*entry = (struct entry){ .data = data, .evsel = evsel, .pid = -1, .tid = -1 };
	if (evsel->time_offset)
		entry->time = load_u64(data + evsel->time_offset, evsel->swap);
	if (evsel->tid_offset) {
		entry->pid = load_u32(data + evsel->tid_offset, evsel->swap);
		entry->tid = load_u32(data + evsel->tid_offset + sizeof(u32), evsel->swap);
	}
	return 0;
}

/* There can be millions of switches, so the members that they do not use are not allocated. */
static inline size_t decoded_size(u32 type)
{
	return record_type__is_switch(type) ?
		       offsetof(struct record, context_switch) + sizeof(struct switch_record) :
		       sizeof(struct record);
}

/* Makes the entry of a kernel record whose bytes are at @data. */
static inline int entry__of_record(const struct evlist *evlist, const struct raw_record *raw,
				   const u8 *data, struct arena *arena, struct entry *entry)
{
	struct record *record;
	int err;

	if (likely(raw->type == PERF_RECORD_SAMPLE))
		return entry__of_sample(evlist, data, raw->size, entry);
	record = arena__alloc(arena, decoded_size(raw->type));
	err = evlist__parse_record(evlist, data, arena, record);
	*entry = (struct entry){ record->time, record, NULL, -1, -1 };
	return err;
}

static inline bool is_in_kernel(const u8 *record, bool swap)
{
	u16 misc = load_u16(record + offsetof(struct perf_event_header, misc), swap);

	return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static inline bool is_kernel_record(u32 type)
{
	return likely(type == PERF_RECORD_SAMPLE) ||
	       (type < PERF_RECORD_USER_TYPE_START && record__type_name(type));
}

#endif
