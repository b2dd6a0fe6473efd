// SPDX-License-Identifier: GPL-2.0-only
/*
 * A package strings together the sections of many .dwo files, and .debug_cu_index says which slice
 * of each belongs to which unit. After a header of four words (version, columns, units, slots):
 *
 *	u64 ids[slots];  u32 rows[slots];	a hash table; rows count from 1
 *	u32 kinds[columns];			which section each column is of
 *	u32 offsets[units][columns];  u32 sizes[units][columns];
 *
 * libdw reads packages only from 0.191, and only beside the binary. So each unit is shown to it as
 * a .dwo file of its own, in memory. That lacks the skeleton, and so gets what it would take from
 * there: its addresses, and in DWARF 4 its ranges. Ranges count from the skeleton's low_pc, which
 * is now 0, so the addresses are moved down to agree.
 *
 * A .dwo file that libdw cannot reach, as in an archive, is taken for a package with no index.
 */
#include "util/dwarf/dwarf-package.h"

#include <dwarf.h>
#include <pthread.h>

#include "util/dwarf/attributes.h"
#include "util/elf/compressed-section.h"

enum part {
	PART_INFO,
	PART_ABBREV,
	PART_STRING_OFFSETS,
	PART_RANGE_LISTS,
	PART_STRINGS,
	PART_ADDRESSES,
	PART_RANGES,
	NR_PARTS,
};

static const struct {
	const char *name;
	u32 kind; /* in the index; 0 if it is not sliced */
} parts[NR_PARTS] = {
	[PART_INFO] = { ".debug_info.dwo", DW_SECT_INFO },
	[PART_ABBREV] = { ".debug_abbrev.dwo", DW_SECT_ABBREV },
	[PART_STRING_OFFSETS] = { ".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS },
	[PART_RANGE_LISTS] = { ".debug_rnglists.dwo", DW_SECT_RNGLISTS },
	[PART_STRINGS] = { ".debug_str.dwo" },
	[PART_ADDRESSES] = { ".debug_addr.dwo" },
	[PART_RANGES] = { ".debug_ranges.dwo" },
};

struct split_unit {
	Elf *elf;
	Dwarf *dwarf;
	void *moved_addresses;
};

struct dwarf_package {
	struct binary *binary;
	struct cursor sections[NR_PARTS];
	VEC(void *) decompressed; /* the content of the sections that are compressed */
	struct buf section_names;
	u32 nr_columns, nr_units, nr_slots;
	const u8 *ids, *rows, *kinds, *offsets, *sizes;
	pthread_mutex_t lock; /* guards @units, and the binary's libelf handle */
	VEC(struct split_unit) units;
};

static struct cursor read_section(struct dwarf_package *package, const char *name)
{
	const struct binary *binary = package->binary;
	const struct section *section = binary__section(binary, name);
	struct cursor content = {};

	if (section)
		content = binary__read_section(binary, section, vec__add(&package->decompressed));
	return content;
}

static bool read_index(struct dwarf_package *package)
{
	struct cursor index = read_section(package, ".debug_cu_index");
	u64 nr_cells;

	if (!index.left)
		return package->sections[PART_INFO].left;

	cursor__u32(&index);
	package->nr_columns = cursor__u32(&index);
	package->nr_units = cursor__u32(&index);
	package->nr_slots = cursor__u32(&index);
	nr_cells = (u64)package->nr_units * package->nr_columns;
	package->ids = cursor__array(&index, package->nr_slots, sizeof(u64));
	package->rows = cursor__array(&index, package->nr_slots, sizeof(u32));
	package->kinds = cursor__array(&index, package->nr_columns, sizeof(u32));
	package->offsets = cursor__array(&index, nr_cells, sizeof(u32));
	package->sizes = cursor__array(&index, nr_cells, sizeof(u32));
	return !index.overrun;
}

struct dwarf_package *dwarf_package__new(struct binary *binary)
{
	struct dwarf_package *package = mem__alloc(sizeof(*package));

	*package = (struct dwarf_package){ binary, .lock = PTHREAD_MUTEX_INITIALIZER };
	buf__add_char(&package->section_names, '\0');
	for (int part = 0; part < NR_PARTS; part++) {
		package->sections[part] = read_section(package, parts[part].name);
		buf__add(&package->section_names, parts[part].name, strlen(parts[part].name) + 1);
	}
	if (read_index(package))
		return package;
	dwarf_package__delete(package);
	return NULL;
}

const struct binary *dwarf_package__file(const struct dwarf_package *package)
{
	return package->binary;
}

void dwarf_package__delete(struct dwarf_package *package)
{
	if (!package)
		return;
	vec__for_each(unit, &package->units) {
		dwarf_end(unit->dwarf);
		elf_end(unit->elf);
		free(unit->moved_addresses);
	}
	vec__exit(&package->units);
	vec__for_each(bytes, &package->decompressed)
		free(*bytes);
	vec__exit(&package->decompressed);
	buf__exit(&package->section_names);
	binary__close(package->binary);
	free(package);
}

static u32 word_at(const struct dwarf_package *package, const u8 *array, u64 index)
{
	return load_u32(array + index * sizeof(u32), package->binary->swap);
}

/* Returns 0 if there is none. */
static u32 find_row(const struct dwarf_package *package, u64 id)
{
	for (u64 tries = 0; tries < package->nr_slots; tries++) {
		u64 slot = (id + tries * (id >> 32 | 1)) & (package->nr_slots - 1);
		u32 row = word_at(package, package->rows, slot);

		if (!row ||
		    load_u64(package->ids + slot * sizeof(u64), package->binary->swap) == id)
			return row <= package->nr_units ? row : 0;
	}
	return 0;
}

/* Fills in the parts that the index slices. Returns the size of all of the unit's slices. */
static u64 slice_row(const struct dwarf_package *package, u32 row, struct cursor *content)
{
	u64 total = 0;

	for (u32 column = 0; column < package->nr_columns; column++) {
		u64 cell = (u64)(row - 1) * package->nr_columns + column;
		u32 size = word_at(package, package->sizes, cell);

		total += size;
		for (int part = 0; parts[part].kind; part++) {
			struct cursor section = package->sections[part];

			if (parts[part].kind != word_at(package, package->kinds, column))
				continue;
			cursor__bytes(&section, word_at(package, package->offsets, cell));
			content[part] = cursor__slice(&section, size);
		}
	}
	return total;
}

/* Likewise for the unit with @id. Returns 0 if there is none. */
static u64 slice_unit(const struct dwarf_package *package, u64 id, struct cursor *content)
{
	u32 row = find_row(package, id);

	if (package->ids)
		return row ? slice_row(package, row, content) : 0;
	memcpy(content, package->sections, sizeof(package->sections));
	return content[PART_INFO].left;
}

/* Units of types may come first. */
static bool find_unit(Dwarf *dwarf, u64 id, Dwarf_Die *root)
{
	u64 its_id;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, root, NULL);)
		if (!dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &its_id, NULL, NULL) &&
		    its_id == id)
			return true;
	return false;
}

/* No unit uses more addresses than it has bytes, which bounds the copy. */
static void *move_addresses(struct cursor *addresses, u64 unit_size, size_t width, u64 bias)
{
	size_t nr = min(addresses->left / width, unit_size);
	struct buf moved = {};

	for (size_t i = 0; i < nr; i++) {
		u64 address = cursor__word(addresses, width) - bias;

		if (addresses->swap != HOST_IS_BIG_ENDIAN)
			address = __builtin_bswap64(address) >> 8 * (sizeof(u64) - width);
		buf__add_le(&moved, address, width);
	}
	*addresses = cursor__over(moved.data, moved.size, addresses->swap);
	return moved.data;
}

static size_t add_section(Elf *elf, u32 name, u32 type, const void *bytes, size_t size)
{
	Elf_Scn *scn = mem__check(elf_newscn(elf));
	Elf_Data *data = mem__check(elf_newdata(scn));

	data->d_buf = (void *)bytes;
	data->d_size = size;
	gelf_update_shdr(scn, &(GElf_Shdr){ .sh_name = name, .sh_type = type, .sh_size = size });
	return elf_ndxscn(scn);
}

static Elf *make_file(const struct dwarf_package *package, const struct cursor *content)
{
	const struct buf *names = &package->section_names;
	Elf *elf = mem__check(elf_clone(package->binary->elf, ELF_C_EMPTY));
	GElf_Ehdr header;
	u32 name = 1;

	gelf_getehdr(package->binary->elf, &header);
	gelf_newehdr(elf, header.e_ident[EI_CLASS]);
	for (int part = 0; part < NR_PARTS; name += strlen(parts[part++].name) + 1)
		if (content[part].left)
			add_section(elf, name, SHT_PROGBITS, content[part].at, content[part].left);
	header.e_shstrndx = add_section(elf, 0, SHT_STRTAB, names->data, names->size);
	gelf_update_ehdr(elf, &header);
	return elf;
}

bool dwarf_package__find_root(struct dwarf_package *package, Dwarf_Die *skeleton,
			      struct cursor addresses, struct cursor ranges, Dwarf_Die *root,
			      u64 *bias)
{
	struct cursor content[NR_PARTS] = { [PART_STRINGS] = package->sections[PART_STRINGS] };
	struct split_unit unit = {};
	Dwarf_Addr low_pc = 0;
	u64 id, size;
	u8 width;

	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, &width, NULL))
		return false;
	size = slice_unit(package, id, content);
	if (!size)
		return false;
	cursor__bytes(&ranges, die__get_number(skeleton, DW_AT_GNU_ranges_base, 0));
	cursor__bytes(&addresses, die__get_number(skeleton, DW_AT_addr_base, 0) ?:
					  die__get_number(skeleton, DW_AT_GNU_addr_base, 0));
	content[PART_RANGES] = ranges;
	content[PART_ADDRESSES] = addresses;
	if (!dwarf_lowpc(skeleton, &low_pc) && low_pc)
		unit.moved_addresses =
			move_addresses(&content[PART_ADDRESSES], size, width, low_pc);

	pthread_mutex_lock(&package->lock);
	unit.elf = make_file(package, content);
	unit.dwarf = dwarf_begin_elf(unit.elf, DWARF_C_READ, NULL);
	vec__push(&package->units, unit);
	pthread_mutex_unlock(&package->lock);
	if (!unit.dwarf || !find_unit(unit.dwarf, id, root))
		return false;
	*bias = low_pc;
	return true;
}
