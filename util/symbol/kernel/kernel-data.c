// SPDX-License-Identifier: GPL-2.0-only
/*
 * At boot, the kernel copies its section .data..percpu once for each CPU. Only the kernel's array
 * __per_cpu_offset says where the copies are, so the recorder reads that from /proc/kcore.
 *
 * A module's map covers its code, and since Linux 6.4 its data is allocated elsewhere. Only a
 * kallsyms of the same boot has the addresses of that data.
 */
#include "util/symbol/kernel/kernel-data.h"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/search.h"
#include "util/event/abi.h"
#include "util/symbol/dso-lines.h"
#include "util/symbol/search/search-log.h"

/* Far above the size of the section, which is about 200 KiB. */
#define MAX_PER_CPU_SIZE (16 * MiB)

/* Returns the offset of @address in the core file @fd, or 0. */
static u64 find_file_offset(int fd, u64 address)
{
	u64 offset = 0;
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int i = 0; !offset && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			offset = segment.p_offset + address - segment.p_vaddr;
	elf_end(elf);
	return offset;
}

void kallsyms__append_per_cpu_areas(struct buf *kallsyms, u64 offsets_address, u64 section_start)
{
	int fd = offsets_address ? open("/proc/kcore", O_RDONLY | O_CLOEXEC) : -1;
	unsigned long offset;
	u64 position;

	if (fd < 0)
		return;
	position = find_file_offset(fd, offsets_address);
	for (int cpu = 0, nr_cpus = get_nprocs_conf(); position && cpu < nr_cpus; cpu++)
		if (file__read_at(fd, &offset, sizeof(offset), position + cpu * sizeof(offset)) ==
		    sizeof(offset))
			buf__printf(kallsyms, "%016" PRIx64 " d cpu%d\t" PER_CPU_MODULE "\n",
				    section_start + offset, cpu);
	close(fd);
}

/* The list that the recording holds, or that the user named, if it is of the recorded boot. */
static const struct kallsyms *get_boot_list(struct dso *core)
{
	const struct kernel_list *list = &dso__state(core)->kernel->user_specified;

	return dso__has_symbols(core) && list->location && !list->shift ? list->kallsyms : NULL;
}

/* Before Linux 6.15, x86-64 linked the section at 0, and only BTF has its variables. */
static bool find_in_btf(struct dso *core, u64 offset, struct data_symbol *found)
{
	struct types *types = dso__types(core);
	u64 start;
	const struct variable *variable =
		types ? types__find_per_cpu_variable(types, offset, &start) : NULL;

	if (!variable)
		return false;
	found->name = variable->name;
	found->type = variable->type;
	found->size = variable->type->size;
	found->offset = offset - start;
	return true;
}

static bool find_in_section(struct dso *core, const struct kallsyms *list, u64 offset,
			    struct data_symbol *found)
{
	struct kernel *kernel = dso__state(core)->kernel;

	if (once__begin(&kernel->per_cpu_located)) {
		kernel->per_cpu_start = kallsyms__address(list, "__per_cpu_start");
		kernel->per_cpu_end = kallsyms__address(list, "__per_cpu_end");
		once__end(&kernel->per_cpu_located);
	}
	if (!kernel->per_cpu_start)
		return find_in_btf(core, offset, found);
	if (kernel->per_cpu_start + offset >= kernel->per_cpu_end)
		return false;
	found->symbol = dso__find_symbol(core, kernel->per_cpu_start + offset);
	if (!found->symbol)
		return false;
	found->dso = core;
	found->name = found->symbol->mangled;
	found->size = found->symbol->size;
	found->offset = kernel->per_cpu_start + offset - found->symbol->start;
	return true;
}

static bool find_per_cpu_variable(struct dso *core, const struct kallsyms *list, u64 address,
				  struct data_symbol *found)
{
	const struct kallsyms_part *areas = kallsyms__module(list, PER_CPU_MODULE);
	const struct kallsyms_entry *area =
		areas ? search__floor(areas->entries.at, areas->entries.nr, address, address) :
			NULL;

	if (!area || address - area->address >= MAX_PER_CPU_SIZE ||
	    !find_in_section(core, list, address - area->address, found))
		return false;
	found->cpu = (s32)strtol(area->name + strcspn(area->name, "0123456789"), NULL, 10);
	return true;
}

/* kallsyms has no sizes, so a variable ends at the next one or at the end of its page. */
static bool find_module_variable(const struct kallsyms *list, u64 address,
				 struct data_symbol *found)
{
	const struct kallsyms_part *part, *areas = kallsyms__module(list, PER_CPU_MODULE);

	hash__for_each(part, &list->modules) {
		const struct kallsyms_entry *entry =
			search__floor(part->entries.at, part->entries.nr, address, address);

		if (!entry || part == areas ||
		    entry->address / SMALLEST_PAGE != address / SMALLEST_PAGE)
			continue;
		found->name = entry->name;
		found->offset = address - entry->address;
		found->size = found->offset + 1;
		return true;
	}
	return false;
}

bool kernel__find_unmapped_variable(struct dso *core, u64 address, struct data_symbol *found)
{
	const struct kallsyms *list = get_boot_list(core);

	return list && (find_per_cpu_variable(core, list, address, found) ||
			find_module_variable(list, address, found));
}
