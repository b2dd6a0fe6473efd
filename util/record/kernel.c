// SPDX-License-Identifier: GPL-2.0-only
#include "util/record/kernel.h"

#include <stdio.h>
#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/base/sysfs.h"
#include "util/symbol/kernel/kernel-data.h"
#include "util/symbol/kernel/kernel-section.h"
#include "util/symbol/search/host.h"

#define KERNEL_NAME	 "[kernel.kallsyms]"
#define MAX_PROGRAM_SIZE (1 * MiB)

/* Code outside the kernel proper. */
struct ksym_range {
	u64 start, size;
	char name[128];
};

DEFINE_VEC(ksym_ranges, struct ksym_range);

/* Fills a zeroed @kallsyms from a copy of @text. */
static void parse_copy(struct kallsyms *kallsyms, const struct buf *text)
{
	struct buf copy = {};

	buf__add(&copy, text->data, text->size);
	kallsyms__parse(kallsyms, &copy);
}

/* Since Linux 6.4 a module's size includes data that lies elsewhere. A BPF program has no size. */
static void trim_overlaps(struct ksym_ranges *ksym_ranges)
{
	vec__sort_by(ksym_ranges, start);
	for (size_t i = 1; i < ksym_ranges->nr; i++)
		ksym_ranges->at[i - 1].size =
			min(ksym_ranges->at[i - 1].size,
			    ksym_ranges->at[i].start - ksym_ranges->at[i - 1].start);
}

static void list_modules(struct ksym_ranges *modules)
{
	char *text = sysfs__read("/proc/modules"), *rest = text;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		struct ksym_range module;

		if (sscanf(line, "%127s %" SCNu64 " %*s %*s %*s %" SCNx64, module.name,
			   &module.size, &module.start) == 3 &&
		    module.start)
			vec__push(modules, module);
	}
	free(text);
	trim_overlaps(modules);
}

static void add_module(struct live_kernel *kernel, const struct ksym_range *loaded)
{
	struct live_module module = { mem__strdup(loaded->name), NULL, loaded->start,
				      host__module_build_id(loaded->name) };
	unsigned int load = 1;

	vec__for_each(other, &kernel->modules)
		load += !strcmp(other->name, loaded->name);
	module.label = load > 1 ? mem__printf("[%s#%u]", module.name, load) :
				  mem__printf("[%s]", module.name);
	vec__push(&kernel->modules, module);
}

/* A rebuilt module tends to get its old address, so after a uevent only the id can tell. */
static struct live_module *find_module(struct live_kernel *kernel, const struct ksym_range *loaded,
				       bool check_id)
{
	vec__for_each(module, &kernel->modules) {
		struct build_id id;

		if (module->start != loaded->start || strcmp(module->name, loaded->name) != 0)
			continue;
		if (module->is_mapped && !check_id)
			return module;
		id = host__module_build_id(module->name);
		/* Its directory in sysfs comes a moment after it is listed, and goes sooner. */
		if (!module->build_id.size && id.size) {
			module->build_id = id;
			module->is_mapped = false;
		}
		if (!id.size || build_id__equal(&id, &module->build_id))
			return module;
	}
	return NULL;
}

static void synthesize_map(struct live_kernel *kernel, const char *name, const char *path,
			   u64 start, u64 size, u64 pgoff, const struct build_id *id)
{
	const struct mmap_record record = { .pid = -1,
					    .start = start,
					    .size = size,
					    .pgoff = pgoff,
					    .build_id = *id,
					    .path = path };

	synthesize__kernel_mmap(kernel->synthesizer, name, &record);
}

static void map_module(struct live_kernel *kernel, struct live_module *module, u64 size)
{
	vec__for_each(other, &kernel->modules)
		if (other->start - module->start < size)
			other->is_mapped = false;
	module->is_mapped = true;
	synthesize_map(kernel, module->label, module->label, module->start, size, 0,
		       &module->build_id);
}

/* Adds the lines of the modules from @first on, under their labels. */
static void add_symbols(struct live_kernel *kernel, size_t first)
{
	struct kallsyms now __cleanup(kallsyms__exit) = {};
	struct buf text = {};

	file__load("/proc/kallsyms", &text, KALLSYMS_MAX_SIZE);
	kallsyms__parse(&now, &text);
	for (size_t i = first; i < kernel->modules.nr; i++) {
		char *name = mem__printf("[%s]", kernel->modules.at[i].name);
		const struct kallsyms_part *part = kallsyms__module(&now, name);

		free(name);
		if (!part)
			continue;
		/* Readers use the types only to find the first function. */
		vec__for_each(entry, &part->entries)
			buf__printf(&kernel->symbols, "%016" PRIx64 " %c %s\t%s\n", entry->address,
				    entry->address < part->text_start ? 'd' : 't', entry->name,
				    kernel->modules.at[i].label);
	}
}

void live_kernel__refresh(struct live_kernel *kernel)
{
	size_t first_new = kernel->modules.nr;
	struct ksym_ranges loaded = {};
	s64 nr_uevents;

	if (!kernel->symbols.size)
		return;
	nr_uevents = sysfs__read_number(0, "/sys/kernel/uevent_seqnum");
	list_modules(&loaded);
	vec__for_each(ksym_range, &loaded) {
		struct live_module *module =
			find_module(kernel, ksym_range, nr_uevents != kernel->nr_uevents);

		if (!module) {
			add_module(kernel, ksym_range);
			module = &vec__last(&kernel->modules);
		}
		if (!module->is_mapped)
			map_module(kernel, module, ksym_range->size);
	}
	kernel->nr_uevents = nr_uevents;
	if (kernel->modules.nr > first_new)
		add_symbols(kernel, first_new);
	vec__exit(&loaded);
}

void live_kernel__init(struct live_kernel *kernel, struct synthesizer *synthesizer,
		       struct diag *diag)
{
	struct ksym_ranges loaded = {};
	int err;

	kernel->synthesizer = synthesizer;
	kernel->build_id = host__kernel_build_id();
	list_modules(&loaded);
	vec__for_each(ksym_range, &loaded)
		add_module(kernel, ksym_range);
	vec__exit(&loaded);
	err = file__load("/proc/kallsyms", &kernel->symbols, KALLSYMS_MAX_SIZE);
	if (!err)
		parse_copy(&kernel->parsed, &kernel->symbols);
	if (kallsyms__address(&kernel->parsed, "_stext"))
		return;
	buf__exit(&kernel->symbols);
	diag__warn(diag, "kernel functions will have no names: %s",
		   err ? "/proc/kallsyms cannot be read" : "/proc/kallsyms hides their addresses");
	diag__hint(diag, err ? "mount /proc, and build the kernel with CONFIG_KALLSYMS" :
			       "use sudo, or 'sysctl kernel.kptr_restrict=0'");
}

void live_kernel__add_per_cpu_areas(struct live_kernel *kernel)
{
	struct buf *text = &kernel->symbols;

	if (text->size)
		kallsyms__append_per_cpu_areas(
			text, kallsyms__address(&kernel->parsed, "__per_cpu_offset"),
			kallsyms__address(&kernel->parsed, "__per_cpu_start"));
}

/* The kernel itself announces those that are loaded from now on. */
static void synthesize_programs(struct live_kernel *kernel)
{
	const struct kallsyms_part *programs = kallsyms__module(&kernel->parsed, "[bpf]");
	struct ksym_ranges ksym_ranges = {};

	if (!programs)
		return;
	vec__for_each(entry, &programs->entries) {
		struct ksym_range *range = vec__add(&ksym_ranges);

		*range = (struct ksym_range){ entry->address, MAX_PROGRAM_SIZE };
		snprintf(range->name, sizeof(range->name), "%s", entry->name);
	}
	vec__for_each(module, &kernel->modules)
		vec__push(&ksym_ranges, (struct ksym_range){ module->start });
	trim_overlaps(&ksym_ranges);
	vec__for_each(ksym_range, &ksym_ranges)
		if (ksym_range->size)
			synthesize__bpf_program(kernel->synthesizer, ksym_range->start,
						ksym_range->size, ksym_range->name);
	vec__exit(&ksym_ranges);
}

void live_kernel__synthesize(struct live_kernel *kernel)
{
	struct kallsyms *kallsyms = &kernel->parsed;
	u64 first, start, end;

	if (!kernel->symbols.size)
		return;
	/* A reader finds the KASLR offset from the symbol in the name, whose address is pgoff. */
	first = kallsyms__address(kallsyms, "_text");
	start = first ?: kallsyms__address(kallsyms, "_stext");
	end = kallsyms__address(kallsyms, "_edata") ?: kallsyms__address(kallsyms, "_etext");
	synthesize_map(kernel, KERNEL_NAME, first ? KERNEL_NAME "_text" : KERNEL_NAME "_stext",
		       start, end - start, start, &kernel->build_id);
	live_kernel__refresh(kernel);
	synthesize_programs(kernel);
	kallsyms__exit(kallsyms);
	*kallsyms = (struct kallsyms){};
}

void live_kernel__describe(const struct live_kernel *kernel, struct features *features)
{
	features__add_build_id(features, KERNEL_NAME, PERF_RECORD_MISC_KERNEL, &kernel->build_id);
	if (kernel->symbols.size)
		kernel_section__write(&kernel->symbols,
				      &features->sections[FEATURE_PERFX_KERNEL_SYMBOLS]);
}

void live_kernel__store(const struct live_kernel *kernel, struct cache *cache)
{
	cache__store(cache, KERNEL_NAME, &kernel->build_id, "kallsyms", kernel->symbols.data,
		     kernel->symbols.size);
}

void live_kernel__exit(struct live_kernel *kernel)
{
	vec__for_each(module, &kernel->modules) {
		free(module->name);
		free(module->label);
	}
	vec__exit(&kernel->modules);
	kallsyms__exit(&kernel->parsed);
	buf__exit(&kernel->symbols);
}
