// SPDX-License-Identifier: GPL-2.0-only
/*
 * A data source has an old mask of levels, and a newer level number with a remote bit and a count
 * of hops. A PMU fills either or both.
 */
#include "tools/memory/sample.h"

#include <linux/hw_breakpoint.h>

#include "util/event/abi.h"

#define FIELD(data_src, name, width) ((data_src) >> PERF_MEM_##name##_SHIFT & (BIT(width) - 1))

#define REMOTE_RAM   (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2)
#define REMOTE_CACHE (PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2)

enum spe_op sample__get_operation(const struct sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->attr;
	const struct spe_record *record = sample__spe_record(sample);
	u64 operation = FIELD(sample->extras->data_src, OP, 5);

	if (record)
		return record->op;
	if (operation & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))
		return operation & PERF_MEM_OP_LOAD ? SPE_OP_LOAD : SPE_OP_STORE;
	if (attr->type == PERF_TYPE_BREAKPOINT && attr->bp_type == HW_BREAKPOINT_W)
		return SPE_OP_STORE;
	if (attr->type == PERF_TYPE_BREAKPOINT && attr->bp_type == HW_BREAKPOINT_R)
		return SPE_OP_LOAD;
	return SPE_OP_OTHER;
}

u64 sample__get_data_source(const struct sample *sample)
{
	const struct spe_record *record = sample__spe_record(sample);

	return record ? spe_record__data_src(record) : sample->extras->data_src;
}

static enum cache_level get_level(u64 data_src)
{
	/* 5 is L2's miss buffer, 6 a memory-side cache, 7 L0, 9 CXL, 14 persistent memory. */
	static const u8 by_number[16] = {
		[1] = LEVEL_L1,	   [2] = LEVEL_L2,	[3] = LEVEL_LLC,  [4] = LEVEL_LLC,
		[5] = LEVEL_L2,	   [6] = LEVEL_DRAM,	[7] = LEVEL_L1,	  [8] = LEVEL_DEVICE,
		[9] = LEVEL_DRAM,  [10] = LEVEL_DEVICE, [11] = LEVEL_LLC, [12] = LEVEL_FILL_BUFFER,
		[13] = LEVEL_DRAM, [14] = LEVEL_DRAM,
	};
	u64 mask = FIELD(data_src, LVL, 14);

	if (by_number[FIELD(data_src, LVLNUM, 4)])
		return by_number[FIELD(data_src, LVLNUM, 4)];
	if (mask & (PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC))
		return LEVEL_DEVICE;
	if (mask & (PERF_MEM_LVL_LOC_RAM | REMOTE_RAM))
		return LEVEL_DRAM;
	if (mask & (PERF_MEM_LVL_L3 | REMOTE_CACHE))
		return LEVEL_LLC;
	if (mask & PERF_MEM_LVL_L2)
		return LEVEL_L2;
	if (mask & PERF_MEM_LVL_LFB)
		return LEVEL_FILL_BUFFER;
	return mask & PERF_MEM_LVL_L1 ? LEVEL_L1 : LEVEL_UNKNOWN;
}

struct data_source data_source__decode(u64 data_src)
{
	u64 mask = FIELD(data_src, LVL, 14), tlb = FIELD(data_src, TLB, 7);
	/* With the least count of hops, "remote" is another core of the same node. */
	bool is_far = FIELD(data_src, REMOTE, 1) && FIELD(data_src, HOPS, 3) != PERF_MEM_HOPS_0;

	return (struct data_source){
		.level = get_level(data_src),
		.is_miss = (mask & PERF_MEM_LVL_MISS) && !(mask & PERF_MEM_LVL_HIT),
		.is_remote = is_far || (mask & (REMOTE_RAM | REMOTE_CACHE)),
		.is_hitm = FIELD(data_src, SNOOP, 5) & PERF_MEM_SNOOP_HITM,
		.is_peer = FIELD(data_src, SNOOPX, 2) & PERF_MEM_SNOOPX_PEER,
		.is_locked = FIELD(data_src, LOCK, 2) & PERF_MEM_LOCK_LOCKED,
		.has_tlb = tlb & (PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS),
		.is_tlb_miss = tlb & PERF_MEM_TLB_MISS,
	};
}

const char *sample__get_level(const struct sample *sample)
{
	static const char *const names[][2] = {
		[LEVEL_L1] = { "l1", "l1-miss" },      [LEVEL_FILL_BUFFER] = { "lfb", "l1-miss" },
		[LEVEL_L2] = { "l2", "l2-miss" },      [LEVEL_LLC] = { "llc", "llc-miss" },
		[LEVEL_DRAM] = { "dram", "llc-miss" }, [LEVEL_DEVICE] = { "device", "device" },
	};
	const struct spe_record *record = sample__spe_record(sample);
	struct data_source source;

	if (record)
		return spe_level__name(spe_record__level(record));
	source = data_source__decode(sample->extras->data_src);
	if (source.is_remote)
		return "remote";
	return source.is_hitm || source.is_peer ? "peer" : names[source.level][source.is_miss];
}
