/* SPDX-License-Identifier: GPL-2.0-only */
/* The record layouts, from libperf, and every constant that its headers may lack. */
#ifndef PERFX_EVENT_ABI_H
#define PERFX_EVENT_ABI_H

#include <perf/event.h>

#include "util/base/types.h"

/* Record types. */
#define RECORD_CALLCHAIN_DEFERRED 22
#define RECORD_COMPRESSED2	  83
#define RECORD_BPF_METADATA	  84
#define RECORD_SCHEDSTAT_CPU	  85
#define RECORD_SCHEDSTAT_DOMAIN	  86
/* simpleperf's own records lie above this, and keep the high half of their size in misc. */
#define RECORD_SIMPLEPERF_START 32768

/* In a call chain: the user frames come in a later record, and the next word is its cookie. */
#define CONTEXT_USER_DEFERRED ((u64) - 640)

/* In the misc of LOST_SAMPLES: a BPF filter dropped them on purpose. */
#define MISC_LOST_SAMPLES_BPF BIT(15)

/* In branch_sample_type: a word of counters for each entry follows the branch stack. */
#define BRANCH_SAMPLE_COUNTERS BIT(19)

/* In the abi word of sampled registers: vector registers follow them. */
#define REGS_ABI_SIMD BIT(2)

/* perf record --off-cpu ends with sums, with times from here up so that they sort last. */
#define OFF_CPU_SUM_TIME (UINT64_MAX << 32)

/* The bits of a file's feature bitmap. */
enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAIN_INFO,
	FEATURE_E_MACHINE,
	FEATURE_CLN_SIZE,
	FEATURE_NR_KNOWN,
	/* Ours: kernel and module symbols. simpleperf's start at 128 and hiperf's at 192. */
	FEATURE_PERFX_KERNEL_SYMBOLS = 250,
	FEATURE_PERFX_CONTENT_IDS, /* digests of the files that have no build-id */
	FEATURE_PERFX_BOOT_ID,	   /* the kernel's random boot_id, as a string */
	FEATURE_PERFX_JIT_FILES,   /* the perf maps and jitdumps that a reader could not find */
	FEATURE_NR_BITS = 256,
};

/*
 * perf stops at a FEATURE record that it does not know, but skips the obsolete EVENT_TYPE record.
 * So in a pipe our section comes in those: this tag, a u32 offset, a u32 size, and that many bytes.
 */
#define KERNEL_SYMBOLS_TAG "PERFXSYM"
/* Likewise, but the whole section follows the tag. */
#define BOOT_ID_TAG "PERFXBID"

#define CONTENT_IDS_VERSION 1
#define CONTENT_ID_SIZE	    16

/* The kinds of hardware trace, in an AUXTRACE_INFO record. */
enum auxtrace_type {
	AUXTRACE_INTEL_PT = 1,
	AUXTRACE_INTEL_BTS,
	AUXTRACE_CORESIGHT,
	AUXTRACE_ARM_SPE,
};

#define FILE_MAGIC 0x32454c4946524550ULL /* "PERFILE2" from a little-endian writer */

struct file_section {
	u64 offset;
	u64 size;
};

/* A pipe has only the first two fields; the oldest files lack the bitmap. */
struct file_header {
	u64 magic;
	u64 size;
	u64 attr_size; /* of an attr with the file_section of its ids */
	struct file_section attrs;
	struct file_section data;
	struct file_section event_types;
	u64 features[FEATURE_NR_BITS / 64];
};

/* The most of a user stack that fits in a record, whose size has 16 bits. */
#define MAX_STACK_COPY_SIZE 65528
/* Of any CPU that Linux runs on. */
#define SMALLEST_PAGE (4 * KiB)

static inline bool address__is_kernel(u64 address)
{
	return address >> 63;
}

static inline bool cpumode__is_guest(u8 cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

#endif
