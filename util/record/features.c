// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/features.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

#include "util/base/clock.h"
#include "util/base/cpu-list.h"
#include "util/base/sysfs.h"
#include "util/base/text.h"
#include "util/event/emit.h"
#include "util/pmu/tracefs.h"

#define NODE_FILE     "%s/devices/system/node/node%d/%s"
#define TOPOLOGY_FILE "%s/devices/system/cpu/cpu%d/topology/%s"

#define COMPRESSION_ZSTD 1
/* perf unpacks each COMPRESSED record into a buffer of this size. */
#define UNPACKED_SIZE (128 * KiB)
/* perf finds its way through the topology by this, and not by the length that a string states. */
#define STRING_ALIGNMENT 64

static void add_string(struct buf *out, const char *text)
{
	size_t size = round_up(strlen(text) + 1, STRING_ALIGNMENT);

	emit__u32(out, size);
	buf__add_text(out, text);
	buf__repeat(out, 0, size - strlen(text));
}

static void add_strings(struct buf *out, const struct list *strings)
{
	emit__u32(out, strings->nr);
	vec__for_each(text, strings)
		add_string(out, *text);
}

/* Appends the value of the first "@key : value" line of /proc/cpuinfo. */
static bool add_cpuinfo(struct buf *out, const char *cpuinfo, const char *key)
{
	for (const char *at = cpuinfo; at && (at = strchr(at, '\n'));) {
		if (!text__starts_with(++at, key))
			continue;
		at += strlen(key);
		if (at[strspn(at, " \t")] != ':')
			continue;
		at += strspn(at, " \t:");
		buf__add(out, at, strcspn(at, "\n"));
		return true;
	}
	return false;
}

/* The id is "GenuineIntel,6,85,4" on x86, and MIDR_EL1 on Arm. */
static void describe_cpu(struct buf *sections, const char *sysfs)
{
	static const char *const parts[] = { "cpu family", "model", "stepping" };
	char *midr = sysfs__read("%s/devices/system/cpu/cpu0/regs/identification/midr_el1", sysfs);
	char *cpuinfo = sysfs__read("/proc/cpuinfo");
	struct buf text __cleanup(buf__exit) = {};

	if (add_cpuinfo(&text, cpuinfo, "model name"))
		add_string(&sections[FEATURE_CPUDESC], buf__text(&text));
	text.size = 0;
	if (add_cpuinfo(&text, cpuinfo, "vendor_id")) {
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
			buf__add_char(&text, ',');
			add_cpuinfo(&text, cpuinfo, parts[i]);
		}
	}
	if (midr || text.size)
		add_string(&sections[FEATURE_CPUID], midr ?: buf__text(&text));
	free(cpuinfo);
	free(midr);
}

/* The distinct sets of CPUs that share a package, a die or a core. */
static void add_siblings(struct buf *out, const char *sysfs, int nr_cpus, const char *file)
{
	struct list sets __cleanup(list__exit) = {};

	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		char *set = sysfs__read(TOPOLOGY_FILE, sysfs, cpu, file);

		/* A set is taken at its lowest CPU. */
		if (set && atoi(set) == cpu)
			list__add(&sets, set);
		free(set);
	}
	add_strings(out, &sets);
}

static void describe_topology(struct buf *sections, const char *sysfs,
			      const struct live_target *target)
{
	int nr_cpus = perf_cpu_map__max(target->present).cpu + 1;
	struct buf *out = &sections[FEATURE_CPU_TOPOLOGY];

	emit__u32(&sections[FEATURE_NRCPUS], nr_cpus);
	emit__u32(&sections[FEATURE_NRCPUS], perf_cpu_map__nr(target->online));
	add_siblings(out, sysfs, nr_cpus, "core_siblings_list");
	add_siblings(out, sysfs, nr_cpus, "thread_siblings_list");
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		emit__u32(out, sysfs__read_number(-1, TOPOLOGY_FILE, sysfs, cpu, "core_id"));
		emit__u32(out,
			  sysfs__read_number(-1, TOPOLOGY_FILE, sysfs, cpu, "physical_package_id"));
	}
	/* Dies are optional, but in a pipe perf would take a record's padding for them. */
	add_siblings(out, sysfs, nr_cpus, "die_cpus_list");
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		emit__u32(out, sysfs__read_number(-1, TOPOLOGY_FILE, sysfs, cpu, "die_id"));
}

static u64 find_memory_size(const char *meminfo, const char *key)
{
	const char *found = meminfo ? strstr(meminfo, key) : NULL;

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

/* Takes over @meminfo and @cpus, which may be NULL. */
static void add_node(struct buf *out, u32 number, char *meminfo, char *cpus)
{
	emit__u32(out, number);
	emit__u64(out, find_memory_size(meminfo, "MemTotal:"));
	emit__u64(out, find_memory_size(meminfo, "MemFree:"));
	add_string(out, cpus ?: "");
	free(meminfo);
	free(cpus);
}

/* perf c2c needs this section, so a kernel without NUMA is described as one node. */
static void describe_nodes(struct buf *out, const char *sysfs)
{
	char *list = sysfs__read("%s/devices/system/node/online", sysfs);
	struct perf_cpu_map *nodes = list ? cpu_list__parse(list) : NULL;
	struct perf_cpu node;
	int index;

	free(list);
	emit__u32(out, nodes ? perf_cpu_map__nr(nodes) : 1);
	if (!nodes) {
		add_node(out, 0, sysfs__read("/proc/meminfo"),
			 sysfs__read("%s/devices/system/cpu/online", sysfs));
		return;
	}
	perf_cpu_map__for_each_cpu(node, index, nodes)
		add_node(out, node.cpu, sysfs__read(NODE_FILE, sysfs, node.cpu, "meminfo"),
			 sysfs__read(NODE_FILE, sysfs, node.cpu, "cpulist"));
	perf_cpu_map__put(nodes);
}

static void describe_system(struct buf *sections)
{
	char *boot_id = sysfs__read("/proc/sys/kernel/random/boot_id");
	struct utsname system;
	struct sysinfo memory;

	if (boot_id)
		add_string(&sections[FEATURE_PERFX_BOOT_ID], boot_id);
	free(boot_id);
	uname(&system);
	add_string(&sections[FEATURE_HOSTNAME], system.nodename);
	add_string(&sections[FEATURE_OSRELEASE], system.release);
	add_string(&sections[FEATURE_VERSION], "perfx " PERFX_VERSION);
	add_string(&sections[FEATURE_ARCH], system.machine);
	if (!sysinfo(&memory))
		emit__u64(&sections[FEATURE_TOTAL_MEM],
			  (u64)memory.totalram * memory.mem_unit / KiB);
}

void features__describe_events(struct features *features, const struct live_events *events)
{
	struct buf *out = &features->sections[FEATURE_EVENT_DESC];

	out->size = 0;
	emit__u32(out, events->all.nr);
	emit__u32(out, events->all.at[0]->attr.size);
	vec__for_each(event, &events->all) {
		buf__add(out, &(*event)->attr, (*event)->attr.size);
		emit__u32(out, (*event)->counters.nr);
		add_string(out, (*event)->name);
		vec__for_each(counter, &(*event)->counters)
			emit__u64(out, counter->id);
	}
}

static void describe_groups(struct buf *out, const struct live_events *events)
{
	u32 nr = 0;

	vec__for_each(event, &events->all)
		nr += (*event)->nr_members > 1;
	if (nr)
		emit__u32(out, nr);
	vec__for_each(event, &events->all) {
		if ((*event)->nr_members < 2)
			continue;
		add_string(out, (*event)->group_name ?: "{anon_group}");
		emit__u32(out, event - events->all.at);
		emit__u32(out, (*event)->nr_members);
	}
}

static void describe_pmus(struct buf *out, const struct pmus *pmus)
{
	if (pmus->all.nr)
		emit__u32(out, pmus->all.nr);
	vec__for_each(pmu, &pmus->all) {
		emit__u32(out, pmu->type);
		add_string(out, pmu->name);
	}
}

static void describe_compression(struct buf *out, int level)
{
	emit__u32(out, 0); /* version */
	emit__u32(out, COMPRESSION_ZSTD);
	emit__u32(out, level);
	emit__u32(out, 0); /* ratio */
	emit__u32(out, UNPACKED_SIZE);
}

static void describe_clock(struct buf *sections, clockid_t clock)
{
	struct buf *out = &sections[FEATURE_CLOCK_DATA];
	struct timespec resolution = {};

	clock_getres(clock, &resolution);
	emit__u64(&sections[FEATURE_CLOCKID], timespec__ns(resolution));
	emit__u32(out, 1); /* version */
	emit__u32(out, clock);
	emit__u64(out, clock__now_ns(CLOCK_REALTIME));
	emit__u64(out, clock__now_ns(clock));
}

void features__describe(struct features *features, const struct live_events *events,
			const struct record_opts *opts, const struct live_target *target)
{
	struct buf *sections = features->sections;

	tracefs__describe(events, &sections[FEATURE_TRACING_DATA]);
	describe_system(sections);
	describe_cpu(sections, events->sysfs);
	describe_topology(sections, events->sysfs, target);
	add_strings(&sections[FEATURE_CMDLINE], &opts->command_line);
	describe_nodes(&sections[FEATURE_NUMA_TOPOLOGY], events->sysfs);
	features__describe_events(features, events);
	describe_groups(&sections[FEATURE_GROUP_DESC], events);
	describe_pmus(&sections[FEATURE_PMU_MAPPINGS], &events->pmus);
	/* Only its presence counts. It makes branch mode a report's default. */
	if (opts->branch_type)
		emit__u64(&sections[FEATURE_BRANCH_STACK], 0);
	if (opts->zstd_level)
		describe_compression(&sections[FEATURE_COMPRESSED], opts->zstd_level);
	if (opts->has_clock)
		describe_clock(sections, opts->clock);
}

void features__add_build_id(struct features *features, const char *path, u8 cpumode,
			    const struct build_id *id)
{
	if (id->size)
		emit__build_id(&features->sections[FEATURE_BUILD_ID], path, cpumode, id);
}

void features__add_content_id(struct features *features, const struct content_id_entry *entry)
{
	struct buf *out = &features->sections[FEATURE_PERFX_CONTENT_IDS];

	if (!out->size)
		emit__u32(out, CONTENT_IDS_VERSION);
	emit__u64(out, entry->inode);
	emit__u64(out, entry->generation);
	buf__add(out, entry->id.bytes, CONTENT_ID_SIZE);
	add_string(out, entry->path);
}

void features__set_sample_times(struct features *features, u64 first_ns, u64 last_ns)
{
	emit__u64(&features->sections[FEATURE_SAMPLE_TIME], first_ns);
	emit__u64(&features->sections[FEATURE_SAMPLE_TIME], last_ns);
}

void features__lay_out(const struct features *features, u64 offset, u64 *bitmap, struct buf *out)
{
	const struct buf *sections = features->sections;

	memset(bitmap, 0, FEATURE_NR_BITS / 8);
	for (int i = 0; i < FEATURE_NR_BITS; i++) {
		if (sections[i].size) {
			bitmap[i / 64] |= BIT(i % 64);
			offset += sizeof(struct file_section);
		}
	}
	for (int i = 0; i < FEATURE_NR_BITS; i++) {
		if (sections[i].size) {
			emit__u64(out, offset);
			emit__u64(out, sections[i].size);
			offset += sections[i].size;
		}
	}
	for (int i = 0; i < FEATURE_NR_BITS; i++)
		buf__add(out, sections[i].data, sections[i].size);
}

void features__exit(struct features *features)
{
	for (int i = 0; i < FEATURE_NR_BITS; i++)
		buf__exit(&features->sections[i]);
}
