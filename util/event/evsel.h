/* SPDX-License-Identifier: GPL-2.0-only */
/* The events of one recording. */
#ifndef PERFX_EVENT_EVSEL_H
#define PERFX_EVENT_EVSEL_H

#include "util/base/hash.h"
#include "util/event/abi.h"

struct sample;
struct tep_event;

struct evsel {
	struct perf_event_attr
		attr;	      /* in the host's byte order; unknown trailing fields are dropped */
	u64 config3, config4; /* the attr's, which older headers lack */
	char *name;	      /* NULL only until evlist__name_events() */
	char *common_name;    /* "cycles:u" for "cpu/cycles/u" and "cpu_atom/cycles/u"; else NULL */
	u32 index;	      /* in its evlist */
	u32 slot;	      /* in session__events(), once its input has been read */
	bool swap;	      /* its records are in the other byte order */
	bool has_other_unit;  /* --weight has replaced its periods; set once its input is read */
	bool is_sideband;     /* the dummy event, which only carries other records */
	bool is_unnamed;      /* @name was made from @attr */
	bool is_cpu_wide;     /* known to count whatever runs on a CPU, not some tasks */
	bool has_branch_counters; /* it, or another event of its group, asks for them */
	bool is_packed;		  /* see evsel__detect_packing() */
	bool has_unknown_counts;  /* its input gives sums of periods, but not of how many samples */
	const char *unit; /* of the periods, if the input names one other than a count or time */
	VEC(u64) ids;

	struct evsel *leader; /* itself, if in no group */
	char *group_name;     /* on a leader; may be NULL */
	u32 nr_members;	      /* on a leader, itself included; 0 if in no group */

	/* A tracepoint's format, or NULL. Read its fields freely; calls into tep need a lock. */
	struct tep_event *format;
	bool raw_is_text; /* sample->raw is the printed payload, not a binary record */

	/*
	 * Set by a source whose samples are not SAMPLE records. Fills in a zeroed @sample from the
	 * entry's @data, on any thread. @attr.sample_type says which fields it gives.
	 */
	void (*decode)(const struct evsel *evsel, const void *data, struct arena *scratch,
		       struct sample *sample);
	void *source_data;

	/* Where a SAMPLE record has these fields, or 0, and the size that it must at least have. */
	u8 ip_offset, tid_offset, time_offset, addr_offset, id_offset, cpu_offset, period_offset;
	u8 head_size;
};

struct id_slot {
	u64 id;
	struct evsel *evsel;
};

struct evlist {
	VEC(struct evsel *) events;
	struct hash by_id;
	struct id_slot by_low_bits[1024]; /* finds nearly all, since the kernel counts ids up */
	bool swap;
};

/* Reads an attr of any length, in the evlist's byte order. */
void evlist__read_attr(const struct evlist *evlist, const void *data, size_t size,
		       struct perf_event_attr *attr);

struct evsel *evlist__add(struct evlist *evlist, const struct perf_event_attr *attr);
void evlist__add_id(struct evlist *evlist, struct evsel *evsel, u64 id);

static inline struct evsel *evlist__find_id(const struct evlist *evlist, u64 id)
{
	const struct id_slot *slot = &evlist->by_low_bits[id % ARRAY_SIZE(evlist->by_low_bits)];
	struct evsel **found;

	if (likely(slot->id == id))
		return slot->evsel;
	found = hash__find(&evlist->by_id, &id, sizeof(id));
	return found ? *found : NULL;
}

/* Gives each event that has no name yet the one that perf would make from its attr. */
void evlist__name_events(struct evlist *evlist);
void evlist__exit(struct evlist *evlist);

/* Sets the offsets from the attr. evlist__add() does this. */
void evsel__compute_offsets(struct evsel *evsel);
void evsel__set_name(struct evsel *evsel, const char *name, size_t length);
/*
 * Since perf 6.16, a BPF program writes the samples of --off-cpu, and their true thread, period,
 * call chain and cgroup are packed in the raw data. Only the event's name tells so.
 */
void evsel__detect_packing(struct evsel *evsel);

/* The length of @name without its modifiers and terms: "cycles" of "cycles/period=9/u". */
size_t event_name__base_length(const char *name);
/*
 * Whether @requested is the event's name or common name, the base of one, or a glob that matches.
 */
bool evsel__is_named(const struct evsel *evsel, const char *requested);
/* The name under which the events of several recordings are added together. */
const char *evsel__get_canonical_name(const struct evsel *evsel);
/* The letters that may follow an event's name, after a colon. */
#define EVENT_MODIFIERS "ukhIGHpPSDWebR"
/* The name that perf gives to a hardware, software or cache @config, or NULL. */
const char *event_name__of_config(u32 type, u64 config);
/* The inverse: sets @attr's type and config if @name is a generic event, or a synonym of one. */
bool event_name__to_config(const char *name, struct perf_event_attr *attr);

/* Whether samples have any of the PERF_SAMPLE_* @fields. */
static inline bool evsel__has(const struct evsel *evsel, u64 fields)
{
	return evsel->attr.sample_type & fields;
}

static inline bool evlist__has(const struct evlist *evlist, u64 fields)
{
	vec__for_each(evsel, &evlist->events)
		if (evsel__has(*evsel, fields))
			return true;
	return false;
}

static inline bool evsel__is_bpf_output(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->attr.config == PERF_COUNT_SW_BPF_OUTPUT && !evsel->is_packed;
}

/* Whether the branch stack lists callers, not recent branches. */
static inline bool evsel__has_lbr_callstack(const struct evsel *evsel)
{
	return evsel__has(evsel, PERF_SAMPLE_BRANCH_STACK) &&
	       (evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* Whether the period is in nanoseconds. */
static inline bool evsel__is_clock(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE && !evsel->has_other_unit &&
	       (evsel->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		evsel->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

#endif
