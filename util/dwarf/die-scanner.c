// SPDX-License-Identifier: GPL-2.0-only
/*
 * An entry starts with the code of its abbreviation, which lists the form of each attribute. libdw
 * takes a lock to find the abbreviation, and decodes its forms again for every entry. A unit of the
 * kernel has thousands of type entries for each function, so that was most of the time of a report.
 *
 * Here each abbreviation is compiled once to a layout. Most forms have a fixed size, so a layout is
 * a few steps, each of which skips some bytes and then reads one attribute of variable size.
 */
#include "util/dwarf/die-scanner.h"

#include <dwarf.h>

#include "util/base/cursor.h"

#define MAX_ABBREVIATION_CODE (1 << 16)
#define MAX_ATTRIBUTES	      256
#define VARIABLE_SIZE	      (-1)

struct layout_step {
	u16 skipped_size;
	u16 form;
	bool is_sibling;
};

struct layout {
	u16 tag;
	bool has_children, has_code;
	u16 trailing_size; /* after the last step */
	u16 nr_steps;
	struct layout_step steps[];
};

/* How to step over a declaration of a fixed layout, with its children. Zeroed for other entries. */
struct shortcut {
	u8 size; /* if it has no children; else up to the end of its sibling attribute */
	bool has_sibling;
};

struct die_scanner {
	struct cursor cursor; /* any error sets its @overrun */
	const u8 *unit_start, *unit_end;
	Dwarf_CU *unit;
	u16 version;
	u8 address_size, offset_size;
	const struct layout **layouts; /* by code; NULL until it is compiled */
	size_t nr_layouts;
	struct shortcut shortcuts[256]; /* by the first byte of an entry */
	struct arena *arena;
};

struct die_scanner *die_scanner__new(Dwarf_Die *root, bool swap, struct arena *arena)
{
	struct die_scanner *scanner = arena__new(arena, struct die_scanner);
	Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);
	Dwarf_Off offset = dwarf_dieoffset(root) - dwarf_cuoffset(root), next;
	Dwarf_Die last_byte;

	scanner->cursor.swap = swap;
	scanner->unit = root->cu;
	scanner->arena = arena;
	scanner->unit_start = scanner->unit_end = (const u8 *)root->addr - dwarf_cuoffset(root);
	/* Only dwarf_offdie() checks the unit's length against that of the section. */
	if (!dwarf_next_unit(dwarf, offset, &next, NULL, &scanner->version, NULL,
			     &scanner->address_size, &scanner->offset_size, NULL, NULL) &&
	    dwarf_offdie(dwarf, next - 1, &last_byte) && last_byte.cu == root->cu)
		scanner->unit_end = (const u8 *)last_byte.addr + 1;
	return scanner;
}

static int get_form_size(const struct die_scanner *scanner, unsigned int form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
		return 2;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_strx1 ... DW_FORM_strx4:
		return 1 + (int)(form - DW_FORM_strx1);
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
		return 1 + (int)(form - DW_FORM_addrx1);
	case DW_FORM_addr:
		return scanner->address_size;
	case DW_FORM_ref_addr:
		return scanner->version == 2 ? scanner->address_size : scanner->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return scanner->offset_size;
	default:
		return VARIABLE_SIZE;
	}
}

static void skip_value(struct die_scanner *scanner, u64 form)
{
	struct cursor *cursor = &scanner->cursor;
	int size;

	while (form == DW_FORM_indirect)
		form = cursor__uleb(cursor);
	switch (form) {
	case DW_FORM_udata:
	case DW_FORM_sdata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		cursor__uleb(cursor);
		break;
	case DW_FORM_string:
		cursor__text(cursor);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor__bytes(cursor, cursor__uleb(cursor));
		break;
	case DW_FORM_block1:
		cursor__bytes(cursor, cursor__u8(cursor));
		break;
	case DW_FORM_block2:
		cursor__bytes(cursor, cursor__u16(cursor));
		break;
	case DW_FORM_block4:
		cursor__bytes(cursor, cursor__u32(cursor));
		break;
	default:
		size = get_form_size(scanner, form);
		cursor__bytes(cursor, size == VARIABLE_SIZE ? UINT64_MAX : (u64)size);
	}
}

/* Compiles the abbreviation of the entry at @start. Returns NULL if it is malformed. */
static const struct layout *compile_layout(struct die_scanner *scanner, const u8 *start)
{
	Dwarf_Die die = { .addr = (void *)start, .cu = scanner->unit };
	struct layout header = { .tag = dwarf_tag(&die) }, *layout;
	struct layout_step steps[MAX_ATTRIBUTES];
	unsigned int name, form;

	if (!header.tag)
		return NULL;
	header.has_children = dwarf_haschildren(&die) > 0;
	for (size_t i = 0; !dwarf_getabbrevattr(die.abbrev, i, &name, &form, NULL); i++) {
		/* Without this form of the attribute, the children are read instead of skipped. */
		bool is_sibling = name == DW_AT_sibling && form == DW_FORM_ref4;
		int size = get_form_size(scanner, form);

		if (i == MAX_ATTRIBUTES)
			return NULL;
		header.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
		if (size != VARIABLE_SIZE && !is_sibling) {
			header.trailing_size += size;
			continue;
		}
		steps[header.nr_steps++] =
			(struct layout_step){ header.trailing_size, form, is_sibling };
		header.trailing_size = 0;
	}
	layout = arena__alloc(scanner->arena, sizeof(header) + header.nr_steps * sizeof(*steps));
	*layout = header;
	memcpy(layout->steps, steps, header.nr_steps * sizeof(*steps));
	return layout;
}

static struct shortcut find_shortcut(const struct layout *layout)
{
	size_t size = 0;

	if (layout->has_code || layout->tag == DW_TAG_namespace || layout->tag == DW_TAG_module)
		return (struct shortcut){};
	if (!layout->has_children && !layout->nr_steps)
		size = 1 + layout->trailing_size;
	else if (layout->has_children && layout->nr_steps && layout->steps[0].is_sibling)
		size = 1 + layout->steps[0].skipped_size + sizeof(u32);
	return (struct shortcut){ size <= UINT8_MAX ? size : 0, layout->has_children };
}

static const struct layout *add_layout(struct die_scanner *scanner, u64 code, const u8 *start)
{
	const struct layout *layout =
		code <= MAX_ABBREVIATION_CODE ? compile_layout(scanner, start) : NULL;

	if (layout && code >= scanner->nr_layouts) {
		size_t capacity = 2 * code + 128;
		const struct layout **layouts =
			arena__zalloc(scanner->arena, capacity * sizeof(*layouts));

		if (scanner->layouts)
			memcpy(layouts, scanner->layouts, scanner->nr_layouts * sizeof(*layouts));
		scanner->layouts = layouts;
		scanner->nr_layouts = capacity;
	}
	if (layout && *start < 0x80)
		scanner->shortcuts[*start] = find_shortcut(layout);
	if (layout)
		scanner->layouts[code] = layout;
	else
		cursor__bytes(&scanner->cursor, UINT64_MAX);
	return layout;
}

static void seek(struct die_scanner *scanner, const u8 *position)
{
	scanner->cursor.at = position;
	scanner->cursor.left = position < scanner->unit_end ? scanner->unit_end - position : 0;
}

static void read_attributes(struct die_scanner *scanner, const struct layout *layout,
			    struct scanned_die *die)
{
	struct cursor *cursor = &scanner->cursor;
	size_t sibling_offset = 0;

	for (const struct layout_step *step = layout->steps;
	     step < layout->steps + layout->nr_steps; step++) {
		cursor__bytes(cursor, step->skipped_size);
		if (step->is_sibling)
			sibling_offset = cursor__u32(cursor);
		else
			skip_value(scanner, step->form);
	}
	cursor__bytes(cursor, layout->trailing_size);
	/* Only a sibling further on in the unit is valid, so a walk always ends. */
	if (sibling_offset > (size_t)(cursor->at - scanner->unit_start) &&
	    sibling_offset <= (size_t)(scanner->unit_end - scanner->unit_start))
		die->sibling = scanner->unit_start + sibling_offset;
}

bool die_scanner__next(struct die_scanner *scanner, struct scanned_die *die)
{
	struct cursor *cursor = &scanner->cursor;
	const u8 *start = cursor->at;
	u64 code = cursor->left && *start < 0x80 ? cursor__u8(cursor) : cursor__uleb(cursor);
	const struct layout *layout = code < scanner->nr_layouts ? scanner->layouts[code] : NULL;

	if (!code || cursor->overrun)
		return false;
	layout = layout ?: add_layout(scanner, code, start);
	if (!layout)
		return false;
	*die = (struct scanned_die){ start, NULL, layout->tag, layout->has_children,
				     layout->has_code };
	read_attributes(scanner, layout, die);
	return !cursor->overrun;
}

void die_scanner__skip_declarations(struct die_scanner *scanner)
{
	const u8 *unit = scanner->unit_start;
	const size_t unit_size = scanner->unit_end - unit;
	size_t offset = scanner->cursor.at - unit;

	while (!scanner->cursor.overrun && offset + UINT8_MAX < unit_size) {
		const struct shortcut shortcut = scanner->shortcuts[unit[offset]];
		size_t end = offset + shortcut.size;
		size_t sibling = load_u32(unit + end - sizeof(u32), scanner->cursor.swap);
		size_t next = shortcut.has_sibling ? sibling : end;

		if (!shortcut.size || next < end || next > unit_size)
			break;
		offset = next;
		/* The CPU's own prefetcher stops at each page. */
		__builtin_prefetch(unit + offset + 2 * KiB);
		__builtin_prefetch(unit + offset + 2 * KiB + 64);
	}
	seek(scanner, unit + offset);
}

bool die_scanner__enter(struct die_scanner *scanner, const Dwarf_Die *parent)
{
	struct scanned_die die;

	seek(scanner, parent->addr);
	scanner->cursor.overrun = false;
	return die_scanner__next(scanner, &die) && die.has_children;
}

void die_scanner__skip_children(struct die_scanner *scanner, const struct scanned_die *die)
{
	struct scanned_die descendant = *die;
	size_t depth = 0; /* the number of open lists of children */

	do {
		if (descendant.has_children && descendant.sibling)
			seek(scanner, descendant.sibling);
		else
			depth += descendant.has_children;
		while (depth && !die_scanner__next(scanner, &descendant))
			depth--;
	} while (depth);
}

Dwarf_Die die_scanner__get_die(const struct die_scanner *scanner, const struct scanned_die *die)
{
	return (Dwarf_Die){ .addr = (void *)die->start, .cu = scanner->unit };
}
