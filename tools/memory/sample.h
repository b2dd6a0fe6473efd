/* SPDX-License-Identifier: GPL-2.0-only */
/* A memory access, whether its sample is an Arm SPE record or has the kernel's fields. */
#ifndef PERFX_TOOLS_MEMORY_SAMPLE_H
#define PERFX_TOOLS_MEMORY_SAMPLE_H

#include "util/auxtrace/arm-spe/events.h"

/* SPE_OP_OTHER if the sample does not say. */
enum spe_op sample__get_operation(const struct sample *sample);
/* A union perf_mem_data_src. */
u64 sample__get_data_source(const struct sample *sample);
/* Where the data was found, such as "l2" or "dram"; NULL if the sample does not say. */
const char *sample__get_level(const struct sample *sample);

/* Returns false if the sample has no data address. The kernel then writes 0. */
static inline bool sample__get_data_address(const struct sample *sample, u64 *address)
{
	const struct spe_record *record = sample__spe_record(sample);

	*address = record ? record->data_va : sample->extras->addr;
	return record ? spe_record__has(record, SPE_DATA_VA) : *address;
}

/* The rest decode a data source. */

/* The levels of the hierarchy, from near to far. */
enum cache_level {
	LEVEL_UNKNOWN,
	LEVEL_L1,
	LEVEL_FILL_BUFFER,
	LEVEL_L2,
	LEVEL_LLC,
	LEVEL_DRAM,
	LEVEL_DEVICE,
};

struct data_source {
	enum cache_level level;
	bool is_miss;	/* at @level */
	bool is_remote; /* on another node */
	bool is_hitm;	/* another core's cache had the line modified */
	bool is_peer;	/* another core's cache supplied the line */
	bool is_locked;
	bool has_tlb, is_tlb_miss;
};

struct data_source data_source__decode(u64 data_src);

#endif
