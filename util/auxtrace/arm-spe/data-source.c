// SPDX-License-Identifier: GPL-2.0-only
#include "util/auxtrace/arm-spe/data-source.h"

#include "util/event/abi.h"

struct mem_source {
	enum spe_level level;
	u64 data_src;
};

#define MEM(field, value) PERF_MEM_S(field, value)
#define HIT(old, new)	  (MEM(LVL, old) | MEM(LVL, HIT) | MEM(LVLNUM, new))
#define MISS(level)	  (MEM(LVL, level) | MEM(LVL, MISS) | MEM(LVLNUM, level))
#define UNSNOOPED	  MEM(SNOOP, NONE)
#define MODIFIED	  MEM(SNOOP, HITM)
#define FROM_PEER	  MEM(SNOOPX, PEER)
#define FAR_CACHE	  (MEM(LVL, REM_CCE1) | MEM(LVLNUM, ANY_CACHE) | MEM(REMOTE, REMOTE))

#define IN_L1		SPE_LEVEL_L1, HIT(L1, L1) | UNSNOOPED
#define IN_L2		SPE_LEVEL_L2, HIT(L2, L2) | UNSNOOPED
#define IN_PEER_CORE	SPE_LEVEL_PEER, HIT(L2, L2) | FROM_PEER
#define IN_CLUSTER	SPE_LEVEL_PEER, HIT(L3, L3) | FROM_PEER
#define IN_LLC		SPE_LEVEL_LLC, HIT(L3, L3) | MEM(SNOOP, HIT)
#define IN_DRAM		SPE_LEVEL_DRAM, HIT(LOC_RAM, RAM) | UNSNOOPED
#define IN_OTHER_SOCKET SPE_LEVEL_REMOTE, FAR_CACHE | FROM_PEER

#define NR_CODES 19

static const struct mem_source mem_sources[][NR_CODES] = {
	[SPE_CORE_NEOVERSE] = {
		[0] = { IN_L1 },
		[8] = { IN_L2 },
		[9] = { IN_PEER_CORE },
		[10] = { IN_CLUSTER },
		[11] = { IN_LLC },
		[12] = { IN_CLUSTER },
		[13] = { IN_OTHER_SOCKET },
		[14] = { IN_DRAM },
	},
	[SPE_CORE_AMPEREONE] = {
		[0] = { IN_PEER_CORE },
		[3] = { IN_LLC },
		[5] = { IN_OTHER_SOCKET },
		[7] = { IN_DRAM },
		[8] = { IN_L1 },
		[9] = { IN_L2 },
	},
	[SPE_CORE_HISILICON] = {
		[0] = { IN_PEER_CORE },
		[1] = { IN_PEER_CORE | MODIFIED },
		[2] = { IN_LLC },
		[3] = { SPE_LEVEL_LLC, HIT(L3, L3) | MODIFIED },
		[4] = { IN_CLUSTER },
		[5] = { IN_CLUSTER | MODIFIED },
		[6] = { IN_OTHER_SOCKET },
		[7] = { IN_OTHER_SOCKET | MODIFIED },
		[8] = { IN_DRAM },
		[9] = { SPE_LEVEL_REMOTE, HIT(REM_RAM1, RAM) | MEM(REMOTE, REMOTE) },
		[13] = { SPE_LEVEL_DEVICE, HIT(IO, IO) },
		[16] = { IN_L2 },
		[17] = { SPE_LEVEL_L2, HIT(L2, L2) | MODIFIED },
		[18] = { IN_L1 },
	},
};

/* What each event bit implies. The first that a record has decides. */
static const struct {
	enum spe_event event;
	struct mem_source mem_source;
} implied_sources[] = {
	{ SPE_REMOTE_ACCESS, { SPE_LEVEL_REMOTE, FAR_CACHE } },
	{ SPE_LLC_MISS, { SPE_LEVEL_LLC_MISS, MISS(L3) } },
	{ SPE_LLC_ACCESS, { SPE_LEVEL_LLC, HIT(L3, L3) } },
	{ SPE_L2D_MISS, { SPE_LEVEL_L2_MISS, MISS(L2) } },
	{ SPE_L2D_ACCESS, { SPE_LEVEL_L2, HIT(L2, L2) } },
	{ SPE_L1D_MISS, { SPE_LEVEL_L1_MISS, MISS(L1) } },
	{ SPE_L1D_ACCESS, { SPE_LEVEL_L1, HIT(L1, L1) } },
};

static const struct mem_source unknown_source = {
	SPE_LEVEL_NONE,
	MEM(LVL, NA) | MEM(LVLNUM, NA) | MEM(SNOOP, NA),
};

enum spe_core spe_core__of_midr(u64 midr)
{
	unsigned int implementer = midr >> 24 & 0xff, part = midr >> 4 & 0xfff;

	switch (implementer << 12 | part) {
	case 0x41d0c: /* Neoverse N1 */
	case 0x41d40: /* Neoverse V1 */
	case 0x41d44: /* Cortex-X1 */
	case 0x41d49: /* Neoverse N2 */
	case 0x41d4b: /* Cortex-A78C */
	case 0x41d4c: /* Cortex-X1C */
	case 0x41d4d: /* Cortex-A715 */
	case 0x41d4e: /* Cortex-X3 */
	case 0x41d4f: /* Neoverse V2 */
	case 0x41d81: /* Cortex-A720 */
	case 0x41d82: /* Cortex-X4 */
	case 0x41d83: /* Neoverse V3AE */
	case 0x41d84: /* Neoverse V3 */
	case 0x41d85: /* Cortex-X925 */
	case 0x41d87: /* Cortex-A725 */
	case 0x41d89: /* Cortex-A720AE */
	case 0x4e010: /* NVIDIA Olympus */
	case 0x6dd49: /* Azure Cobalt 100, an N2 */
		return SPE_CORE_NEOVERSE;
	case 0xc0ac4:
		return SPE_CORE_AMPEREONE;
	case 0x48d06: /* HIP12 */
		return SPE_CORE_HISILICON;
	default:
		return SPE_CORE_UNKNOWN;
	}
}

static const struct mem_source *find_source(const struct spe_record *record)
{
	/* A store is done before its line arrives, and so has no source. */
	if (record->op != SPE_OP_LOAD)
		return &unknown_source;
	if (spe_record__has(record, SPE_DATA_SOURCE) && record->data_source < NR_CODES &&
	    mem_sources[record->core][record->data_source].level)
		return &mem_sources[record->core][record->data_source];
	for (size_t i = 0; i < ARRAY_SIZE(implied_sources); i++)
		if (spe_record__has_event(record, implied_sources[i].event))
			return &implied_sources[i].mem_source;
	return &unknown_source;
}

enum spe_level spe_record__level(const struct spe_record *record)
{
	return find_source(record)->level;
}

u64 spe_record__data_src(const struct spe_record *record)
{
	u64 data_src = record->op == SPE_OP_LOAD ? MEM(OP, LOAD) : MEM(OP, STORE);

	if (!spe_record__is_memory(record))
		return 0;
	if (spe_record__has_event(record, SPE_TLB_MISS))
		data_src |= MEM(TLB, WK) | MEM(TLB, MISS);
	else if (spe_record__has_event(record, SPE_TLB_ACCESS))
		data_src |= MEM(TLB, WK) | MEM(TLB, HIT);
	return data_src | find_source(record)->data_src;
}

const char *spe_level__name(enum spe_level level)
{
	static const char *const names[] = {
		[SPE_LEVEL_L1] = "l1",
		[SPE_LEVEL_L1_MISS] = "l1-miss",
		[SPE_LEVEL_L2] = "l2",
		[SPE_LEVEL_L2_MISS] = "l2-miss",
		[SPE_LEVEL_PEER] = "peer",
		[SPE_LEVEL_LLC] = "llc",
		[SPE_LEVEL_LLC_MISS] = "llc-miss",
		[SPE_LEVEL_DRAM] = "dram",
		[SPE_LEVEL_REMOTE] = "remote",
		[SPE_LEVEL_DEVICE] = "device",
	};

	return names[level];
}
