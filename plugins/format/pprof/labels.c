// SPDX-License-Identifier: GPL-2.0-only
#include "labels.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#define VALUE(name) (1ULL << PERFX_VALUE_##name)

enum label {
	LABEL_PID,
	LABEL_TID,
	LABEL_COMM,
	LABEL_THREAD_COMM,
	LABEL_THREAD_TYPE,
	LABEL_TIMESTAMP,
	LABEL_CPU,
	LABEL_EXECUTION_MODE,
	LABEL_CGROUP,
	LABEL_CODE_PAGE_SIZE,
	LABEL_DATA_PAGE_SIZE,
	LABEL_CACHE_LATENCY,
	LABEL_TOTAL_LATENCY,
	LABEL_ISSUE_LATENCY,
	LABEL_TRANSLATION_LATENCY,
	LABEL_DATA_SOURCE,
	LABEL_SNOOP_STATUS,
	NR_LABELS,
};

static const struct {
	const char *name;
	uint64_t values; /* what it is made from */
	const char *unit;
} kinds[NR_LABELS] = {
	[LABEL_PID] = { "pid" },
	[LABEL_TID] = { "tid" },
	[LABEL_COMM] = { "comm" },
	[LABEL_THREAD_COMM] = { "thread_comm" },
	[LABEL_THREAD_TYPE] = { "thread_type" },
	[LABEL_TIMESTAMP] = { "timestamp_ns", VALUE(TIME) },
	[LABEL_CPU] = { "cpu", VALUE(CPU), "cpu" },
	[LABEL_EXECUTION_MODE] = { "execution_mode", VALUE(MODE) },
	[LABEL_CGROUP] = { "cgroup", VALUE(CGROUP) },
	[LABEL_CODE_PAGE_SIZE] = { "code_page_size", VALUE(CODE_PAGE_SIZE) },
	[LABEL_DATA_PAGE_SIZE] = { "data_page_size", VALUE(DATA_PAGE_SIZE) },
	[LABEL_CACHE_LATENCY] = { "cache_latency", VALUE(CACHE_LATENCY), "cycles" },
	[LABEL_TOTAL_LATENCY] = { "total_latency", VALUE(TOTAL_LATENCY), "cycles" },
	[LABEL_ISSUE_LATENCY] = { "issue_latency", VALUE(ISSUE_LATENCY), "cycles" },
	[LABEL_TRANSLATION_LATENCY] = { "translation_latency", VALUE(TRANSLATION_LATENCY),
					"cycles" },
	[LABEL_DATA_SOURCE] = { "data_src", VALUE(DATA_SOURCE) },
	[LABEL_SNOOP_STATUS] = { "snoop_status", VALUE(DATA_SOURCE) },
};

static int reject_name(struct perfx_session *session, const char *name)
{
	int err = perfx_session__usage(session, "unknown label '%s'", name);
	AUTO_FREE struct perfx_buf names = {};

	for (int label = 0; label < NR_LABELS; label++)
		perfx_buf__printf(&names, "%s%s", label ? ", " : "", kinds[label].name);
	perfx_session__hint(session, "--labels takes %s", perfx_buf__text(&names));
	return err;
}

static int select_label(struct labels *labels, struct perfx_session *session, const char *name)
{
	for (int label = 0; label < NR_LABELS; label++) {
		if (strcmp(kinds[label].name, name) != 0)
			continue;
		labels->selected |= 1U << label;
		if (label == LABEL_DATA_SOURCE)
			labels->selected |= 1U << LABEL_SNOOP_STATUS;
		labels->values |= kinds[label].values;
		return 0;
	}
	return reject_name(session, name);
}

/* Splits KEY=VALUE into two strings. */
static bool split_pair(char *pair)
{
	char *equals = strchr(pair, '=');

	if (!equals || equals == pair || !equals[1])
		return false;
	*equals = '\0';
	return true;
}

static const char *get_pair_value(const char *key)
{
	return key + strlen(key) + 1;
}

static int add_thread_type(struct labels *labels, struct perfx_session *session, char *pair)
{
	char *end;
	long long number = strtoll(pair, &end, 10);
	int32_t tid = number;

	if (*end != '=' || tid != number || tid < 0 || !split_pair(pair))
		return perfx_session__usage(session, "--thread-type takes TID=NAME, not '%s'",
					    pair);
	*(const char **)perfx_hash__intern(labels->type_by_tid, &tid, sizeof(tid), NULL) =
		get_pair_value(pair);
	labels->selected |= 1U << LABEL_THREAD_TYPE;
	return 0;
}

int labels__init(struct labels *labels, struct perfx_session *session)
{
	int err = 0;

	labels->type_by_tid = perfx_hash__new(sizeof(const char *));
	for (size_t i = 0; i < labels->names.nr && !err; i++)
		err = select_label(labels, session, labels->names.at[i]);
	for (size_t i = 0; i < labels->thread_types.nr && !err; i++)
		err = add_thread_type(labels, session, labels->thread_types.at[i]);
	for (size_t i = 0; i < labels->constants.nr && !err; i++)
		if (!split_pair(labels->constants.at[i]))
			err = perfx_session__usage(session, "--label takes KEY=VALUE, not '%s'",
						   labels->constants.at[i]);
	return err;
}

void labels__exit(struct labels *labels)
{
	perfx_hash__delete(labels->type_by_tid);
}

static const char *get_execution_mode(uint64_t mode)
{
	static const char *const names[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = "Host Kernel",
		[PERF_RECORD_MISC_USER] = "Host User",
		[PERF_RECORD_MISC_HYPERVISOR] = "Hypervisor",
		[PERF_RECORD_MISC_GUEST_KERNEL] = "Guest Kernel",
		[PERF_RECORD_MISC_GUEST_USER] = "Guest User",
	};

	return names[mode & PERF_RECORD_MISC_CPUMODE_MASK];
}

/* Newer CPUs give the level as a number and a remote bit, with or without the older flags. */
static const char *get_data_source(uint64_t source)
{
	static const struct {
		uint32_t flags, number;
		bool is_remote;
		const char *name;
	} levels[] = {
		{ PERF_MEM_LVL_L1, PERF_MEM_LVLNUM_L1, false, "L1" },
		{ PERF_MEM_LVL_LFB, PERF_MEM_LVLNUM_LFB, false, "LFB" },
		{ PERF_MEM_LVL_L2, PERF_MEM_LVLNUM_L2, false, "L2" },
		{ PERF_MEM_LVL_L3, PERF_MEM_LVLNUM_L3, false, "Local L3" },
		{ PERF_MEM_LVL_LOC_RAM, PERF_MEM_LVLNUM_RAM, false, "Local DRAM" },
		{ PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, PERF_MEM_LVLNUM_RAM, true,
		  "Remote DRAM" },
		{ PERF_MEM_LVL_REM_CCE1, PERF_MEM_LVLNUM_ANY_CACHE, true, "Near L3" },
		{ PERF_MEM_LVL_REM_CCE2, 0, false, "Far L3" },
		{ PERF_MEM_LVL_IO, 0, false, "IO Memory" },
		{ PERF_MEM_LVL_UNC, 0, false, "Uncached Memory" },
	};
	const size_t nr_levels = sizeof(levels) / sizeof(levels[0]);
	uint32_t flags = source >> PERF_MEM_LVL_SHIFT;
	uint32_t number = source >> PERF_MEM_LVLNUM_SHIFT & 0xf;
	bool is_remote = source >> PERF_MEM_REMOTE_SHIFT & PERF_MEM_REMOTE_REMOTE;
	bool is_hit = flags & PERF_MEM_LVL_HIT;

	for (size_t i = 0; i < nr_levels && is_hit; i++)
		if (flags & levels[i].flags)
			return levels[i].name;
	for (size_t i = 0; i < nr_levels && number && (is_hit || !(flags & PERF_MEM_LVL_MISS)); i++)
		if (number == levels[i].number && is_remote == levels[i].is_remote)
			return levels[i].name;
	return is_hit ? "Unknown Level" : NULL;
}

static const char *get_snoop_status(uint64_t source)
{
	uint64_t snoop = source >> PERF_MEM_SNOOP_SHIFT;

	if (snoop & PERF_MEM_SNOOP_NONE)
		return "None";
	if (snoop & PERF_MEM_SNOOP_HIT)
		return "Hit";
	if (snoop & PERF_MEM_SNOOP_MISS)
		return "Miss";
	return snoop & PERF_MEM_SNOOP_HITM ? "HitM" : "Unknown Status";
}

static const char *get_thread_type(const struct labels *labels, int32_t tid)
{
	const char **type = perfx_hash__find(labels->type_by_tid, &tid, sizeof(tid));

	return type ? *type : NULL;
}

static void push_text(struct builder *builder, const char *key, const char *text)
{
	if (text && *text) {
		uint32_t key_index = builder__string(builder, key);

		builder__push_label(builder, key_index, builder__string(builder, text), 0, 0);
	}
}

static void push_number(struct builder *builder, enum label label, uint64_t number, bool is_known)
{
	if (is_known) {
		uint32_t key_index = builder__string(builder, kinds[label].name);

		builder__push_label(builder, key_index, 0, number,
				    builder__string(builder, kinds[label].unit));
	}
}

static void push_label(const struct labels *labels, struct perfx_session *session, enum label label,
		       const struct perfx_entry *entry, struct builder *builder)
{
	const char *key = kinds[label].name;
	uint64_t value = 0;

	if (kinds[label].values) {
		enum perfx_value which = __builtin_ctzll(kinds[label].values);

		if (!perfx_event__has(entry->event, which))
			return;
		value = entry->values[which];
	}
	switch (label) {
	case LABEL_PID:
		return push_number(builder, label, entry->pid, entry->pid >= 0);
	case LABEL_TID:
		return push_number(builder, label, entry->tid, entry->tid >= 0);
	case LABEL_COMM:
		return push_text(builder, key, entry->has_thread ? entry->process_comm : NULL);
	case LABEL_THREAD_COMM:
		return push_text(builder, key, entry->has_thread ? entry->comm : NULL);
	case LABEL_THREAD_TYPE:
		return push_text(builder, key, get_thread_type(labels, entry->tid));
	case LABEL_EXECUTION_MODE:
		return push_text(builder, key, get_execution_mode(value));
	case LABEL_CGROUP:
		return push_text(builder, key,
				 perfx_session__cgroup_path(session, entry->input, value));
	case LABEL_DATA_SOURCE:
		return push_text(builder, key, get_data_source(value));
	case LABEL_SNOOP_STATUS:
		return push_text(builder, key, get_snoop_status(value));
	default:
		return push_number(builder, label, value, value || label == LABEL_CPU);
	}
}

void labels__push(const struct labels *labels, struct perfx_session *session,
		  const struct perfx_entry *entry, struct builder *builder)
{
	for (uint32_t left = entry->is_lost ? 0 : labels->selected; left; left &= left - 1)
		push_label(labels, session, __builtin_ctz(left), entry, builder);
	for (size_t i = 0; i < labels->constants.nr; i++)
		push_text(builder, labels->constants.at[i],
			  get_pair_value(labels->constants.at[i]));
}
