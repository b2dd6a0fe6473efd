/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample's data_src (union perf_mem_data_src), in words. All are static strings. */
#ifndef PERFX_EVENT_MEM_SOURCE_H
#define PERFX_EVENT_MEM_SOURCE_H

#include "util/base/buf.h"

/* "L1", "LFB/MAB", "RAM", ..., or "N/A". Older PMUs give a mask, and newer ones a number. */
const char *mem_source__level(u64 data_src);
/* "hit", "miss", or "" if the sample does not say. */
const char *mem_source__outcome(u64 data_src);
bool mem_source__is_remote(u64 data_src);

/* Each of these gives "N/A" if the sample does not say. */
const char *mem_source__operation(u64 data_src);
const char *mem_source__snoop(u64 data_src);
const char *mem_source__tlb(u64 data_src);
const char *mem_source__locked(u64 data_src);
const char *mem_source__blocked(u64 data_src);

/* Appends all of it as perf script does: "|OP LOAD|LVL L1 hit|SNP None|TLB ...". */
void mem_source__format(u64 data_src, struct buf *out);

#endif
