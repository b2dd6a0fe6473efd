/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a load found its data. Each family of cores has its own codes for that. */
#ifndef PERFX_AUXTRACE_ARM_SPE_DATA_SOURCE_H
#define PERFX_AUXTRACE_ARM_SPE_DATA_SOURCE_H

#include "util/auxtrace/arm-spe/record.h"

/* In the order of SPE_CORE_NAMES. */
enum spe_core {
	SPE_CORE_UNKNOWN,
	SPE_CORE_NEOVERSE, /* and recent Cortex cores */
	SPE_CORE_AMPEREONE,
	SPE_CORE_HISILICON,
};

#define SPE_CORE_NAMES "auto|neoverse|ampereone|hisilicon"

/* From near to far. The misses are all that event bits can tell, on a core with unknown codes. */
enum spe_level {
	SPE_LEVEL_NONE,
	SPE_LEVEL_L1,
	SPE_LEVEL_L1_MISS,
	SPE_LEVEL_L2,
	SPE_LEVEL_L2_MISS,
	SPE_LEVEL_PEER, /* the cache of another core or cluster */
	SPE_LEVEL_LLC,
	SPE_LEVEL_LLC_MISS,
	SPE_LEVEL_DRAM,
	SPE_LEVEL_REMOTE, /* another socket */
	SPE_LEVEL_DEVICE,
};

enum spe_core spe_core__of_midr(u64 midr);

enum spe_level spe_record__level(const struct spe_record *record);
/* As a union perf_mem_data_src; 0 unless the record is of a load or a store. */
u64 spe_record__data_src(const struct spe_record *record);

/* NULL for SPE_LEVEL_NONE. */
const char *spe_level__name(enum spe_level level);

#endif
