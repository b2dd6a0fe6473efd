// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/perf/features.h"

#include "util/base/cpu-list.h"
#include "util/tracepoint/tracing-data.h"

#define FEATURE_SIMPLEPERF_META_INFO 129
#define BUILD_ID_FIELD_SIZE	     24

/* Loops over a u32 count that the input gives, for as long as there is input. */
#define for_each_counted(cursor) \
	for (u32 left_ = cursor__u32(cursor); left_ && !(cursor)->overrun; left_--)

const char *feature__name(unsigned int feature)
{
	static const char *const names[FEATURE_NR_KNOWN] = {
		NULL,
		"TRACING_DATA",
		"BUILD_ID",
		"HOSTNAME",
		"OSRELEASE",
		"VERSION",
		"ARCH",
		"NRCPUS",
		"CPUDESC",
		"CPUID",
		"TOTAL_MEM",
		"CMDLINE",
		"EVENT_DESC",
		"CPU_TOPOLOGY",
		"NUMA_TOPOLOGY",
		"BRANCH_STACK",
		"PMU_MAPPINGS",
		"GROUP_DESC",
		"AUXTRACE",
		"STAT",
		"CACHE",
		"SAMPLE_TIME",
		"MEM_TOPOLOGY",
		"CLOCKID",
		"DIR_FORMAT",
		"BPF_PROG_INFO",
		"BPF_BTF",
		"COMPRESSED",
		"CPU_PMU_CAPS",
		"CLOCK_DATA",
		"HYBRID_TOPOLOGY",
		"PMU_CAPS",
		"CPU_DOMAIN_INFO",
		"E_MACHINE",
		"CLN_SIZE",
	};

	if (feature == FEATURE_PERFX_KERNEL_SYMBOLS)
		return "PERFX_KERNEL_SYMBOLS";
	if (feature == FEATURE_PERFX_JIT_FILES)
		return "PERFX_JIT_FILES";
	if (feature == FEATURE_PERFX_CONTENT_IDS)
		return "PERFX_CONTENT_IDS";
	if (feature == FEATURE_PERFX_BOOT_ID)
		return "PERFX_BOOT_ID";
	return feature < FEATURE_NR_KNOWN ? names[feature] : NULL;
}

static const char *padded_text(struct cursor text, struct env *env)
{
	const char *start = text.left ? (const char *)text.at : "";

	return arena__strndup(&env->arena, start, strnlen(start, text.left));
}

/* Reads a u32 length and that many bytes of padded text, into @env's arena. */
static const char *feature__string(struct cursor *cursor, struct env *env)
{
	return padded_text(cursor__slice(cursor, cursor__u32(cursor)), env);
}

void input__read_build_id(struct input *input, struct cursor *cursor)
{
	struct build_id_entry entry;
	struct cursor body;
	const u8 *id;
	u16 misc;

	cursor__u32(cursor);
	misc = cursor__u16(cursor);
	body = cursor__slice(cursor, cursor__u16(cursor) - sizeof(struct perf_event_header));
	cursor__u32(&body); /* a guest's pid */
	id = cursor__bytes(&body, BUILD_ID_FIELD_SIZE);
	cursor->overrun |= !id;
	if (!id)
		return;
	entry.id = build_id__of(id, misc & PERF_RECORD_MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX_SIZE] :
									    BUILD_ID_MAX_SIZE);
	entry.cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	entry.path = padded_text(body, &input->env);
	vec__push(&input->env.build_ids, entry);
}

static void name_tracepoint(struct input *input, u64 config, const char *name, size_t length)
{
	vec__for_each(evsel, &input->evlist.events)
		if ((*evsel)->attr.type == PERF_TYPE_TRACEPOINT &&
		    (*evsel)->attr.config == config && !(*evsel)->name)
			evsel__set_name(*evsel, name, length);
}

void input__read_event_types(struct input *input, struct cursor *cursor)
{
	while (cursor->left > sizeof(u64)) {
		u64 config = cursor__u64(cursor);
		size_t length = min(cursor->left, MAX_EVENT_NAME);

		name_tracepoint(input, config, cursor__bytes(cursor, length), length);
	}
}

/* Pairs of strings. One holds a line "name,type,config" for each event. */
static void read_simpleperf_meta_info(struct input *input, struct cursor *cursor)
{
	while (cursor->left) {
		const char *key = cursor__text(cursor), *line = cursor__text(cursor);

		while (!strcmp(key, "event_type_info") && *line) {
			size_t length = strcspn(line, ",\n");

			if (!strncmp(line + length, ",2,", 3))
				name_tracepoint(input, strtoull(line + length + 3, NULL, 10), line,
						length);
			line += strcspn(line, "\n");
			line += !!*line;
		}
	}
}

static void read_event_names(struct input *input, struct cursor *cursor)
{
	struct evlist *evlist = &input->evlist;
	u32 nr = cursor__u32(cursor), attr_size = cursor__u32(cursor);

	for (u32 i = 0; i < nr && !cursor->overrun; i++) {
		struct evsel *evsel = NULL;
		struct cursor ids;
		const char *name;
		u64 nr_ids;

		cursor__bytes(cursor, attr_size);
		nr_ids = cursor__u32(cursor);
		name = feature__string(cursor, &input->env);
		ids = cursor__slice(cursor, nr_ids * sizeof(u64));
		if (ids.left)
			evsel = evlist__find_id(evlist, cursor__u64(&ids));
		if (!evsel && nr == evlist->events.nr)
			evsel = evlist->events.at[i];
		if (evsel)
			evsel__set_name(evsel, name, strlen(name));
	}
}

static void read_groups(struct input *input, struct cursor *cursor)
{
	struct evsel **events = input->evlist.events.at;
	u64 nr_events = input->evlist.events.nr, first_free = 0;

	for_each_counted(cursor) {
		const char *name = feature__string(cursor, &input->env);
		u64 first = cursor__u32(cursor), nr = cursor__u32(cursor);

		if (first < first_free || !nr || first + nr > nr_events)
			continue;
		first_free = first + nr;
		events[first]->nr_members = nr;
		if (strcmp(name, "{anon_group}") && !events[first]->group_name)
			events[first]->group_name = mem__strdup(name);
		for (u64 i = first; i < first + nr; i++) {
			events[i]->leader = events[first];
			events[first]->has_branch_counters |= events[i]->has_branch_counters;
		}
		for (u64 i = first; i < first + nr; i++)
			events[i]->has_branch_counters = events[first]->has_branch_counters;
	}
}

static void read_topology(struct env *env, struct cursor *cursor)
{
	struct cursor optional;

	/*
	 * The siblings of each socket and of each core; then, since Linux 4.4, each CPU's core and
	 * socket; then, since Linux 5.3 and if there are dies, their siblings and each CPU's die.
	 */
	for (int list = 0; list < 2; list++)
		for_each_counted(cursor)
			cursor__bytes(cursor, cursor__u32(cursor));
	while (env->sockets.nr < env->nr_cpus_available && cursor->left >= 2 * sizeof(u32)) {
		vec__push(&env->cores, cursor__u32(cursor));
		vec__push(&env->sockets, cursor__u32(cursor));
	}
	optional = *cursor;
	for_each_counted(&optional)
		cursor__bytes(&optional, cursor__u32(&optional));
	while (env->dies.nr < env->sockets.nr && optional.left >= sizeof(u32))
		vec__push(&env->dies, cursor__u32(&optional));
}

/* Each node has its number, its total and free memory, and a list of its CPUs. */
static void read_nodes(struct env *env, struct cursor *cursor)
{
	for_each_counted(cursor) {
		u32 node = cursor__u32(cursor);
		struct perf_cpu_map *cpus;
		struct perf_cpu cpu;
		int index;

		cursor__bytes(cursor, 2 * sizeof(u64));
		cpus = cpu_list__parse(feature__string(cursor, env) ?: "");
		if (!cpus)
			continue;
		perf_cpu_map__for_each_cpu(cpu, index, cpus) {
			vec__extend(&env->nodes, (size_t)cpu.cpu + 1);
			env->nodes.at[cpu.cpu] = node + 1;
		}
		perf_cpu_map__put(cpus);
	}
}

static void read_pmus(struct env *env, struct cursor *cursor)
{
	for_each_counted(cursor) {
		struct pmu_entry *pmu = vec__add(&env->pmus);

		pmu->type = cursor__u32(cursor);
		pmu->name = feature__string(cursor, env);
	}
}

/* A later version is ignored, and the files are then validated by their inodes and times. */
static void read_content_ids(struct env *env, struct cursor *cursor)
{
	if (cursor__u32(cursor) != CONTENT_IDS_VERSION)
		return;
	while (cursor->left && !cursor->overrun) {
		struct content_id_entry entry;
		const void *digest;

		entry.inode = cursor__u64(cursor);
		entry.generation = cursor__u64(cursor);
		digest = cursor__bytes(cursor, CONTENT_ID_SIZE);
		entry.path = feature__string(cursor, env);
		if (cursor->overrun)
			return;
		entry.id = build_id__of(digest, CONTENT_ID_SIZE);
		vec__push(&env->content_ids, entry);
	}
}

/* perf writes a count of words, and hiperf just one string. */
static void read_command_line(struct env *env, struct cursor *cursor)
{
	struct cursor original = *cursor;
	u32 length = cursor__u32(&original);

	if (length && length == original.left) {
		char *rest = arena__strdup(&env->arena, feature__string(cursor, env));

		while (rest)
			vec__push(&env->command_line, strsep(&rest, " "));
		return;
	}
	for_each_counted(cursor)
		vec__push(&env->command_line, feature__string(cursor, env));
}

static void read_machine_feature(struct env *env, unsigned int feature, struct cursor *cursor)
{
	const char **const strings[] = {
		[FEATURE_HOSTNAME] = &env->hostname,	   [FEATURE_OSRELEASE] = &env->os_release,
		[FEATURE_VERSION] = &env->perf_version,	   [FEATURE_ARCH] = &env->arch,
		[FEATURE_CPUDESC] = &env->cpu_description, [FEATURE_CPUID] = &env->cpuid,
	};

	switch (feature) {
	case FEATURE_NRCPUS:
		env->nr_cpus_available = cursor__u32(cursor);
		env->nr_cpus_online = cursor__u32(cursor);
		break;
	case FEATURE_TOTAL_MEM:
		env->total_memory_kb = cursor__u64(cursor);
		break;
	case FEATURE_CMDLINE:
		read_command_line(env, cursor);
		break;
	case FEATURE_PERFX_CONTENT_IDS:
		read_content_ids(env, cursor);
		break;
	case FEATURE_PERFX_BOOT_ID:
		env->boot_id = feature__string(cursor, env);
		break;
	case FEATURE_CPU_TOPOLOGY:
		read_topology(env, cursor);
		break;
	case FEATURE_NUMA_TOPOLOGY:
		read_nodes(env, cursor);
		break;
	case FEATURE_PMU_MAPPINGS:
		read_pmus(env, cursor);
		break;
	case FEATURE_SAMPLE_TIME:
		env->first_sample_ns = cursor__u64(cursor);
		env->last_sample_ns = cursor__u64(cursor);
		break;
	case FEATURE_CLOCK_DATA:
		cursor__array(cursor, 2, sizeof(u32)); /* a version, and which clock */
		env->wall_clock_ns = cursor__u64(cursor);
		env->sample_clock_ns = cursor__u64(cursor);
		break;
	case FEATURE_CACHE:
		/* A version, a count, and the first cache's level come before its line size. */
		if (cursor->left >= 4 * sizeof(u32))
			env->cacheline_size = load_u32(cursor->at + 3 * sizeof(u32), cursor->swap);
		break;
	case FEATURE_CLN_SIZE:
		env->cacheline_size = cursor__u32(cursor);
		break;
	default:
		if (feature < ARRAY_SIZE(strings) && strings[feature])
			*strings[feature] = feature__string(cursor, env);
	}
}

void input__apply_feature(struct input *input, unsigned int feature)
{
	const struct feature_bytes *bytes = &input->env.features[feature];
	struct cursor cursor = cursor__over(bytes->data, bytes->size, input->evlist.swap);

	if (!bytes->size)
		return;
	switch (feature) {
	case FEATURE_TRACING_DATA:
		cursor.overrun =
			tracing_data__parse(bytes->data, bytes->size, &input->env, &input->evlist);
		break;
	case FEATURE_BUILD_ID:
		while (cursor.left && !cursor.overrun)
			input__read_build_id(input, &cursor);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(input, &cursor);
		break;
	case FEATURE_GROUP_DESC:
		read_groups(input, &cursor);
		break;
	case FEATURE_SIMPLEPERF_META_INFO:
		read_simpleperf_meta_info(input, &cursor);
		break;
	default:
		read_machine_feature(&input->env, feature, &cursor);
	}
	if (!feature__name(feature))
		input->stats.unknown_features++;
	else if (cursor.overrun)
		diag__corruption(input->diag, "corrupt %s section in '%s'", feature__name(feature),
				 input->name);
}

void input__apply_features(struct input *input)
{
	for (unsigned int feature = 0; feature < FEATURE_NR_BITS; feature++)
		input__apply_feature(input, feature);
	evlist__name_events(&input->evlist);
}
