// SPDX-License-Identifier: GPL-2.0-only
/*
 * The excerpt of vmlinux has one section for each run of sampled functions. That of a module keeps
 * all sections but the DWARF, since its layout and its relocations depend on them. In both, each
 * program header maps a range of the dso's offsets to addresses, so a reader needs no symbol table.
 */
#include "tools/archive/kernel-excerpt.h"

#include "util/annotate/disassembler.h"
#include "util/base/sort.h"
#include "util/dwarf/line-index.h"
#include "util/elf/elf-writer.h"
#include "util/symbol/dso-lines.h"
#include "util/symbol/dso-state.h"

struct sampled_offset {
	u64 offset;
	const struct symbol *function; /* NULL for a return address, which annotate does not show */
};

struct excerpt_builder {
	struct dso *dso;
	const struct binary *code;
	struct hash *symbols;
	VEC(struct sampled_offset) offsets;
	struct binary layout;
	struct line_index_builder lines;
	struct inline_chain chain;
	bool has_lines;
};

static void collect_offset(void *context, const struct frame *frame)
{
	struct excerpt_builder *builder = context;

	if (frame->site->dso == builder->dso)
		vec__push(&builder->offsets,
			  (struct sampled_offset){
				  site__get_line_offset(frame->site),
				  frame->flags & FRAME_RETURN ? NULL : frame__symbol(frame) });
}

static void add_chain(struct excerpt_builder *builder, u64 offset)
{
	u64 address;

	dso__find_inline_chain(builder->dso, offset, &builder->chain);
	if (!builder->chain.nr || !dso__offset_to_address(builder->dso, offset, &address))
		return;
	line_index_builder__add(&builder->lines, address, &builder->chain);
	builder->has_lines = true;
}

static void add_code_section(struct excerpt_builder *builder, u64 address, const u8 *bytes,
			     u64 size)
{
	struct section *last = &vec__last(&builder->layout.sections);
	u64 distance = address - last->address;

	if ((last->flags & SHF_EXECINSTR) && distance <= last->size &&
	    bytes == last->data + distance)
		last->size = max(last->size, distance + size);
	else
		vec__push(&builder->layout.sections,
			  (struct section){ ".text", address, size,
					    .flags = SHF_ALLOC | SHF_EXECINSTR, .data = bytes,
					    .type = SHT_PROGBITS });
}

static void add_function(struct excerpt_builder *builder, const struct symbol *function)
{
	struct buf text __cleanup(buf__exit) = {};
	struct disassembler *disassembler;
	u64 address, size;
	const u8 *bytes;

	if (!dso__offset_to_address(builder->dso, function->start, &address))
		return;
	bytes = binary__bytes_at(builder->code, address, &size);
	if (!bytes)
		return;
	size = min(size, function->size);
	if (builder->code->type != ET_REL)
		add_code_section(builder, address, bytes, size);
	disassembler =
		disassembler__new(builder->dso, builder->code, address, address + size, ASM_ATT);
	if (disassembler)
		disassembler__collect_symbols(disassembler, builder->symbols);
	/* With no disassembler, any byte may start an instruction. */
	for (u64 at = 0; at < size; text.size = 0) {
		add_chain(builder, function->start + at);
		at += disassembler ? disassembler__format(disassembler, bytes + at, size - at,
							  address + at, &text)
					     .size :
				     1;
	}
	if (disassembler)
		disassembler__delete(disassembler);
}

static bool is_btf(const struct section *section)
{
	return !strcmp(section->name, ".BTF") || !strcmp(section->name, ".BTF.base");
}

static bool is_dwarf(const struct section *section)
{
	return strstr(section->name, ".debug_") || strstr(section->name, ".zdebug_");
}

static void copy_headers(struct excerpt_builder *builder)
{
	const struct binary *code = builder->code;
	struct binary *layout = &builder->layout;

	*layout = (struct binary){ .machine = code->machine,
				   .type = code->type,
				   .is_64_bit = code->is_64_bit,
				   .swap = code->swap };
	vec__for_each(placement, &dso__state(builder->dso)->placements)
		vec__push(&layout->segments,
			  (struct segment){ placement->address, placement->size, placement->offset,
					    .type = PT_LOAD });
	vec__add(&layout->sections);
	for (size_t i = 1; i < code->sections.nr; i++) {
		struct section section = code->sections.at[i];

		if (is_dwarf(&section) || (is_btf(&section) && builder->symbols))
			section.data = NULL;
		if (code->type == ET_REL ||
		    (section.data && (section.type == SHT_NOTE || is_btf(&section))))
			vec__push(&layout->sections, section);
	}
}

void kernel_excerpt__build(struct kernel_excerpt *excerpt, struct dso *dso,
			   const struct frames *frames, struct hash *symbols)
{
	struct excerpt_builder builder = { dso, dso__code_file(dso), symbols };
	const struct symbol *previous = NULL;

	copy_headers(&builder);
	frames__for_each(frames, collect_offset, &builder);
	vec__sort_by(&builder.offsets, offset);
	vec__for_each(sampled, &builder.offsets) {
		if (sampled->function && sampled->function != previous)
			add_function(&builder, previous = sampled->function);
	}
	vec__for_each(sampled, &builder.offsets)
		add_chain(&builder, sampled->offset);
	elf__write(&builder.layout, &excerpt->elf);
	if (builder.has_lines)
		line_index_builder__write(&builder.lines, &excerpt->lines);
	line_index_builder__exit(&builder.lines);
	vec__exit(&builder.chain);
	vec__exit(&builder.layout.sections);
	vec__exit(&builder.layout.segments);
	vec__exit(&builder.offsets);
}

void kernel_excerpt__exit(struct kernel_excerpt *excerpt)
{
	buf__exit(&excerpt->elf);
	buf__exit(&excerpt->lines);
}
