/* SPDX-License-Identifier: GPL-2.0-only */
/* The kernel's records other than SAMPLE, decoded. Like samples, they are views. */
#ifndef PERFX_EVENT_RECORD_H
#define PERFX_EVENT_RECORD_H

#include "util/base/cursor.h"
#include "util/event/build-id.h"
#include "util/event/evsel.h"

struct mmap_record {
	s32 pid, tid; /* pid -1 is the kernel */
	u64 start, size, pgoff;
	u32 major, minor; /* MMAP2 has these four, or else @build_id */
	u64 inode, generation;
	struct build_id build_id;
	u32 prot, flags; /* made up from misc for a plain MMAP */
	const char *path;
};

struct comm_record {
	s32 pid, tid;
	const char *name;
};

/* FORK and EXIT. */
struct task_record {
	s32 pid, ppid, tid, ptid;
};

/* LOST, which counts records, and LOST_SAMPLES. */
struct lost_record {
	u64 id;
	u64 count;
};

/* THROTTLE and UNTHROTTLE. */
struct throttle_record {
	u64 time, stream_id;
};

/* The task on the other side of the switch; -1 in a plain SWITCH record. */
struct switch_record {
	s32 other_pid, other_tid;
};

struct ksymbol_record {
	u64 address;
	u32 size;
	u16 type, flags;
	const char *name;
};

struct cgroup_record {
	u64 id;
	const char *path;
};

struct namespaces_record {
	s32 pid, tid;
	u64 nr; /* at most NR_NAMESPACES */
	const struct perf_ns_link_info *links;
};

struct aux_record {
	u64 offset, size, flags;
};

struct deferred_record {
	u64 cookie;
	u64 nr;
	const unaligned_u64 *addresses;
};

struct record {
	u32 type; /* PERF_RECORD_* */
	u16 misc;
	bool is_implied; /* the input has no such record, but shows its effect */
	/* From the sample_id trailer; without one, the first event, time 0, and -1 for the rest. */
	s32 pid, tid, cpu;
	u64 time;
	const struct evsel *evsel;
	/* Added by the session: the thread of @tid, after this record took effect. */
	const struct thread *thread;
	const struct thread *target_thread; /* likewise, the one that it is about: often the same */
	union {
		struct mmap_record mmap; /* MMAP and MMAP2 */
		struct comm_record comm;
		struct task_record task;
		struct lost_record lost;
		struct throttle_record throttle;
		struct switch_record context_switch; /* SWITCH and SWITCH_CPU_WIDE */
		struct ksymbol_record ksymbol;
		struct cgroup_record cgroup;
		struct namespaces_record namespaces;
		struct aux_record aux;
		struct deferred_record deferred;
	};
};

static inline bool record_type__is_switch(u32 type)
{
	return type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static inline u8 record__cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* The size in the header of the raw record at @data. */
static inline u16 record__size(const void *data, bool swap)
{
	return load_u16((const u8 *)data + offsetof(struct perf_event_header, size), swap);
}

/* perf's name for a record type, without PERF_RECORD_, or NULL for one that we do not know. */
const char *record__type_name(u32 type);

/*
 * Decodes a kernel record of header.size readable bytes. Types with no member above get only
 * the common fields. Returns -EBADMSG if the fields do not fit.
 */
int evlist__parse_record(const struct evlist *evlist, const void *data, struct arena *scratch,
			 struct record *record);

/* The kind of the link at @index of a NAMESPACES record. */
const char *namespace__name(unsigned int index);

/* Appends "PERF_RECORD_..." and the fields, as perf prints them, with no newline. */
void record__format(const struct record *record, struct buf *out);

/* Finds the event of a SAMPLE record of @size bytes, or NULL. */
static inline struct evsel *evlist__find_sample_event(const struct evlist *evlist, const void *data,
						      size_t size)
{
	struct evsel *first = evlist->events.nr ? evlist->events.at[0] : NULL;
	u64 id;

	/* Events may differ in their fields, but writers keep the id at one offset for all. */
	if (evlist->events.nr < 2 || !first->id_offset || !hash__nr(&evlist->by_id))
		return first;
	if (size < first->id_offset + sizeof(id))
		return NULL;
	id = load_u64((const u8 *)data + first->id_offset, evlist->swap);
	return evlist__find_id(evlist, id) ?: id ? NULL : first;
}

#endif
