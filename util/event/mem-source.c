// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/mem-source.h"

#include "util/event/abi.h"

#define PART(data_src, name, width) ((data_src) >> PERF_MEM_##name##_SHIFT & (BIT(width) - 1))

#define REMOTE_LEVELS                                                            \
	(PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 | \
	 PERF_MEM_LVL_REM_CCE2)

/* Names the highest bit of @mask, which for levels and snoops is the one that cost most. */
static const char *highest(u64 mask, const char *const *names)
{
	return mask ? names[63 - __builtin_clzll(mask)] : "N/A";
}

const char *mem_source__level(u64 data_src)
{
	static const char *const by_number[16] = {
		NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
		"L0",	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM",
	};
	static const char *const by_bit[] = {
		"L1",		"LFB/MAB",	 "L2",
		"L3",		"RAM",		 "RAM (1 hop)",
		"RAM (2 hops)", "Cache (1 hop)", "Cache (2 hops)",
		"I/O",		"Uncached",
	};

	return by_number[PART(data_src, LVLNUM, 4)] ?:
		       highest(PART(data_src, LVL, 14) / PERF_MEM_LVL_L1, by_bit);
}

const char *mem_source__outcome(u64 data_src)
{
	u64 level = PART(data_src, LVL, 14);

	return level & PERF_MEM_LVL_HIT ? "hit" : level & PERF_MEM_LVL_MISS ? "miss" : "";
}

bool mem_source__is_remote(u64 data_src)
{
	return PART(data_src, REMOTE, 1) || (PART(data_src, LVL, 14) & REMOTE_LEVELS);
}

const char *mem_source__operation(u64 data_src)
{
	static const char *const names[] = { "N/A", "load", "store", "prefetch", "execute" };

	return highest(PART(data_src, OP, 5), names);
}

static const char *const snoop_names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };

static u64 snoop_mask(u64 data_src)
{
	return PART(data_src, SNOOP, 5) | PART(data_src, SNOOPX, 2) << 5;
}

const char *mem_source__snoop(u64 data_src)
{
	return highest(snoop_mask(data_src), snoop_names);
}

const char *mem_source__tlb(u64 data_src)
{
	static const char *const names[][3] = {
		{ "N/A", "hit", "miss" },
		{ "L1", "L1 hit", "L1 miss" },
		{ "L2", "L2 hit", "L2 miss" },
		{ "L1 or L2", "L1 or L2 hit", "L1 or L2 miss" },
	};
	u64 tlb = PART(data_src, TLB, 7);
	u64 levels = tlb / PERF_MEM_TLB_L1 & 3;

	if (tlb & PERF_MEM_TLB_OS)
		return "Fault";
	if (!levels && (tlb & PERF_MEM_TLB_WK))
		return "Walker";
	return names[levels][tlb & PERF_MEM_TLB_HIT ? 1 : tlb & PERF_MEM_TLB_MISS ? 2 : 0];
}

const char *mem_source__locked(u64 data_src)
{
	u64 lock = PART(data_src, LOCK, 2);

	return lock & PERF_MEM_LOCK_NA || !data_src ? "N/A" : lock ? "Yes" : "No";
}

const char *mem_source__blocked(u64 data_src)
{
	static const char *const names[] = { "N/A", "Data", "Addr", "Data Addr" };

	return names[PART(data_src, BLK, 3) / PERF_MEM_BLK_DATA];
}

/* Names every bit of @mask, or none as "N/A". */
static void format_bits(u64 mask, const char *const *names, struct buf *out)
{
	buf__add_text(out, mask ? "" : "N/A");
	for (; mask; mask &= mask - 1) {
		buf__add_text(out, names[__builtin_ctzll(mask)]);
		buf__add_text(out, mask & (mask - 1) ? " or " : "");
	}
}

static void format_level(u64 data_src, struct buf *out)
{
	static const char *const hops[8] = { "", "core, same node ", "node, same socket ",
					     "socket, same board ", "board " };
	static const char *const by_bit[] = {
		"L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	u64 number = PART(data_src, LVLNUM, 4), mask = PART(data_src, LVL, 14) / PERF_MEM_LVL_L1;

	if (number && number != PERF_MEM_LVLNUM_NA) {
		buf__add_text(out, PART(data_src, REMOTE, 1) ? "Remote " : "");
		buf__add_text(out, hops[PART(data_src, HOPS, 3)] ?: "");
		buf__add_text(out, mem_source__level(data_src));
	} else {
		format_bits(mask, by_bit, out);
		if (!mask)
			return;
	}
	buf__add_char(out, ' ');
	buf__add_text(out, mem_source__outcome(data_src));
}

void mem_source__format(u64 data_src, struct buf *out)
{
	static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
	static const char *const tlbs[] = { "N/A", "", "", "L1", "L2", "Walker", "Fault" };
	u64 operation = PART(data_src, OP, 5), tlb = PART(data_src, TLB, 7);
	u64 lock = PART(data_src, LOCK, 2);

	buf__add_text(out, "|OP ");
	buf__add_text(out, operation ? operations[__builtin_ctzll(operation)] : "No");
	buf__add_text(out, "|LVL ");
	format_level(data_src, out);
	buf__add_text(out, "|SNP ");
	format_bits(snoop_mask(data_src), snoop_names, out);
	buf__add_text(out, "|TLB ");
	format_bits(tlb & ~(PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS), tlbs, out);
	buf__add_text(out, tlb & PERF_MEM_TLB_HIT ? " hit" : "");
	buf__add_text(out, tlb & PERF_MEM_TLB_MISS ? " miss" : "");
	buf__add_text(out, "|LCK ");
	buf__add_text(out, lock & PERF_MEM_LOCK_NA ? "N/A" : lock ? "Yes" : "No");
	buf__add_text(out, "|BLK  ");
	buf__add_text(out, PART(data_src, BLK, 3) & PERF_MEM_BLK_NA ?
				   "N/A" :
				   mem_source__blocked(data_src));
}
