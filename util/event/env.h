/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording says of the machine that made it. Absent strings are NULL, numbers 0. */
#ifndef PERFX_EVENT_ENV_H
#define PERFX_EVENT_ENV_H

#include <sys/types.h>
#include <time.h>

#include "util/archive/unpacked-archive.h"
#include "util/base/arena.h"
#include "util/base/vec.h"
#include "util/event/abi.h"
#include "util/event/build-id.h"

struct build_id_entry {
	struct build_id id;
	u8 cpumode;
	const char *path;
};

/* What perfx record found in a file with no build-id. */
struct content_id_entry {
	u64 inode, generation;
	struct build_id id; /* all zeros if the file had changed since it was mapped */
	const char *path;
};

struct pmu_entry {
	u32 type;
	const char *name;
};

/* A feature section, or the body of a FEATURE record, in the recording's byte order. */
struct feature_bytes {
	const u8 *data;
	size_t size;
	bool present;
};

struct env {
	const char *hostname, *os_release, *perf_version, *arch, *cpu_description, *cpuid;
	const char *boot_id;
	u32 nr_cpus_available, nr_cpus_online;
	u64 total_memory_kb;
	VEC(const char *) command_line;
	VEC(struct build_id_entry) build_ids; /* in a pipe, this grows as records are read */
	VEC(struct content_id_entry) content_ids;
	VEC(struct pmu_entry) pmus;
	VEC(s32) sockets, dies, cores; /* by CPU */
	VEC(u32) nodes;		       /* by CPU: 1 + its NUMA node, or 0 if that is unknown */
	u64 first_sample_ns, last_sample_ns;
	u32 cacheline_size;

	/* One instant on the wall clock and on the samples' clock, if perf record had -k. */
	u64 wall_clock_ns, sample_clock_ns;

	/* Not from the content: the file's own status, or the present for a live pipe. */
	struct timespec modified;
	bool is_live; /* a pipe, so the recording may still be going on */
	uid_t owner;
	const char *directory; /* of a --threads or --kcore recording */
	struct unpacked_archive
		*unpacked; /* owned: the archive that the recording came in, or NULL */

	struct feature_bytes features[FEATURE_NR_BITS];
	struct buf piped_kernel_symbols; /* that section, joined from its fragments */
	struct tep_handle *tep;		 /* the tracepoint formats, or NULL */
	struct arena arena;		 /* owns the strings and bytes above */
};

/* Returns the index of the workload's name in the command line, or the number of words. */
size_t env__find_workload(const struct env *env);
/* Whether the recorder itself was given the option @name, such as "--tail-synthesize". */
bool env__has_option(const struct env *env, char letter, const char *name);

/* The ELF machine that @env->arch names, or EM_NONE. */
u16 env__elf_machine(const struct env *env);
/* The time of day of a sample's @time, if there is a @wall_clock_ns. */
static inline u64 env__wall_time(const struct env *env, u64 time)
{
	return env->wall_clock_ns + (time - env->sample_clock_ns);
}

void env__exit(struct env *env);

#endif
