// SPDX-License-Identifier: GPL-2.0-only
#include "util/dwarf/dwarf-file.h"

#include <dwarf.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/elf/compressed-section.h"
#include "util/elf/supplement.h"

/* Keeps the first problem only. Returns false. */
static bool __printf(2, 3) set_error(struct dwarf_file *file, const char *format, ...)
{
	char *text, *none = NULL;
	va_list args;

	va_start(args, format);
	text = mem__vprintf(format, args);
	va_end(args);
	if (!atomic_compare_exchange_strong(&file->problem, &none, text))
		free(text);
	return false;
}

/* The "info" of ".debug_info" or ".zdebug_info", or NULL for a section that is not DWARF. */
static const char *dwarf_name(const struct section *section)
{
	if (text__starts_with(section->name, ".debug_") ||
	    text__starts_with(section->name, ".zdebug_"))
		return strchr(section->name, '_') + 1;
	return NULL;
}

static bool is_listed(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names))
		names++;
	return *names;
}

static bool is_needed(const struct section *section, enum dwarf_use use)
{
	static const char *const for_lines[] = { "abbrev", "addr",	  "aranges", "info",
						 "line",   "line_str",	  "ranges",  "rnglists",
						 "str",	   "str_offsets", NULL };
	static const char *const for_types[] = { "loc", "loclists", "types", NULL };
	const char *name = dwarf_name(section);

	if (!name || !section->data)
		return false;
	return is_listed(name, for_lines) || (use == DWARF_FOR_TYPES && is_listed(name, for_types));
}

static bool open_image(struct dwarf_image *image, const struct binary *binary)
{
	struct stat status;

	image->fd = file__open_regular(binary->path, &status);
	if (image->fd >= 0 && binary__is_file(binary, &status)) {
		image->elf = elf_begin(image->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
		return image->elf;
	}
	if (!binary__clone(&image->clone, binary))
		image->elf = image->clone->elf;
	return image->elf;
}

static void close_descriptor(struct dwarf_image *image)
{
	if (image->fd >= 0)
		close(image->fd);
	image->fd = -1;
}

static void close_image(struct dwarf_image *image)
{
	if (image->clone)
		binary__close(image->clone);
	else
		elf_end(image->elf);
}

static void replace_content(Elf_Data *data, struct cursor content)
{
	data->d_buf = (void *)content.at;
	data->d_size = content.left;
	data->d_type = ELF_T_BYTE;
}

static bool unpack_section(struct dwarf_file *file, const struct binary *binary,
			   const struct section *section, Elf_Scn *scn)
{
	struct cursor content;
	GElf_Shdr header;

	if (!(section->flags & SHF_COMPRESSED))
		return true;
	content = binary__read_section(binary, section, vec__add(&file->unpacked));
	if (content.overrun || !gelf_getshdr(scn, &header) || !elf_getdata(scn, NULL))
		return set_error(file, "its section '%s' is corrupt", section->name);
	/* Which of the two libdw reads depends on its version. */
	replace_content(elf_getdata(scn, NULL), content);
	replace_content(elf_rawdata(scn, NULL), content);
	header.sh_flags &= ~SHF_COMPRESSED;
	return gelf_update_shdr(scn, &header);
}

/* libdw would unpack every section, the largest of which only say where variables are. */
static bool prepare_image(struct dwarf_file *file, struct dwarf_image *image,
			  const struct binary *binary, enum dwarf_use use)
{
	if (!open_image(image, binary))
		return set_error(file, "'%s' changed while it was read", binary->path);
	vec__for_each(section, &binary->sections) {
		Elf_Scn *scn = elf_getscn(image->elf, section - binary->sections.at);
		GElf_Shdr header;

		if (is_needed(section, use)) {
			if (!unpack_section(file, binary, section, scn))
				return false;
		} else if (dwarf_name(section) && gelf_getshdr(scn, &header)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(scn, &header);
		}
	}
	return true;
}

/* The size of the word that an absolute relocation fills. Others concern only variables. */
static size_t relocation_size(u16 machine, u32 type)
{
	static const struct {
		u16 machine;
		u32 word, double_word;
	} types[] = {
		{ EM_X86_64, R_X86_64_32, R_X86_64_64 },
		{ EM_AARCH64, R_AARCH64_ABS32, R_AARCH64_ABS64 },
		{ EM_PPC64, R_PPC64_ADDR32, R_PPC64_ADDR64 },
		{ EM_S390, R_390_32, R_390_64 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (types[i].machine == machine)
			return type == types[i].word ? 4 : type == types[i].double_word ? 8 : 0;
	}
	return 0;
}

/* Returns how many relocations were applied. */
static size_t relocate_section(const struct binary *binary, const struct section *table,
			       Elf_Data *target)
{
	bool big_endian = binary->swap != HOST_IS_BIG_ENDIAN;
	size_t applied = 0;
	struct relocation entry;

	for (size_t i = 0;
	     target && target->d_buf && binary__get_relocation(binary, table, i, &entry); i++) {
		size_t size = relocation_size(binary->machine, entry.type);
		u64 value = binary__symbol(binary, &binary->symtab, entry.symbol).address +
			    entry.addend;
		u8 *bytes = target->d_buf;

		if (!size || target->d_size < size || entry.address > target->d_size - size)
			continue;
		for (size_t byte = 0; byte < size; byte++, value >>= 8)
			bytes[entry.address + (big_endian ? size - 1 - byte : byte)] = value;
		applied++;
	}
	return applied;
}

/* A module is not linked: its DWARF lacks every address, and every offset into another section. */
static bool relocate(struct dwarf_file *file, enum dwarf_use use)
{
	const struct binary *binary = file->binary;
	Elf *elf = file->image.elf;
	size_t applied = 0;

	vec__for_each(section, &binary->sections) {
		if (section->type == SHT_RELA && section->info < binary->sections.nr &&
		    is_needed(&binary->sections.at[section->info], use))
			applied += relocate_section(
				binary, section, elf_getdata(elf_getscn(elf, section->info), NULL));
	}
	return applied ||
	       set_error(file, "its relocations are of a kind that perfx does not apply");
}

/* Takes over @path. */
static void try_supplement(struct dwarf_file *file, char *path, const struct build_id *id)
{
	struct binary *found;

	if (!binary__open(&found, path)) {
		if (build_id__equal(&found->build_id, id))
			file->supplement = found;
		else
			binary__close(found);
	}
	free(path);
}

static bool find_supplement(struct dwarf_file *file, const struct debug_locator *locator)
{
	struct cursor cursor;
	const char *name = binary__find_supplement(file->binary, &cursor);
	struct build_id id;

	if (!name)
		return true;
	id = build_id__of(cursor.at, cursor.left);
	if (locator)
		file->supplement = locator->open_supplement(locator, name, cursor);
	else
		try_supplement(file, binary__path_beside(file->binary, name), &id);
	if (!file->supplement)
		return set_error(file, "its DWARF needs the dwz file '%s' of the same build", name);
	return prepare_image(file, &file->supplement_image, file->supplement, DWARF_FOR_LINES);
}

static Dwarf *add_handle(struct dwarf_file *file, Elf *elf)
{
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	if (dwarf)
		vec__push(&file->handles, dwarf);
	else
		set_error(file, "its DWARF is corrupt: %s", dwarf_errmsg(-1));
	return dwarf;
}

static Dwarf *new_handle(struct dwarf_file *file)
{
	Dwarf *dwarf = add_handle(file, file->image.elf), *shared;

	if (!dwarf || !file->supplement)
		return dwarf;
	shared = add_handle(file, file->supplement_image.elf);
	dwarf_setalt(dwarf, shared);
	return shared ? dwarf : NULL;
}

static bool prepare(struct dwarf_file *file, const struct debug_locator *locator,
		    enum dwarf_use use)
{
	const struct binary *binary = file->binary;
	bool has_dwarf = false;

	vec__for_each(section, &binary->sections)
		has_dwarf |= is_needed(section, use);
	return has_dwarf && prepare_image(file, &file->image, binary, use) &&
	       (binary->type != ET_REL || relocate(file, use)) && find_supplement(file, locator);
}

/* Only after libdw has opened the image, which unpacks .zdebug sections. */
static struct cursor section_content(const struct dwarf_file *file, enum dwarf_use use,
				     const char *name)
{
	const struct binary *binary = file->binary;

	vec__for_each(section, &binary->sections) {
		const Elf_Data *data;

		if (!is_needed(section, use) || strcmp(dwarf_name(section), name))
			continue;
		data = elf_getdata(elf_getscn(file->image.elf, section - binary->sections.at),
				   NULL);
		if (data && data->d_buf)
			return cursor__over(data->d_buf, data->d_size, binary->swap);
	}
	return (struct cursor){};
}

void dwarf_file__init(struct dwarf_file *file, const struct binary *binary,
		      const struct debug_locator *locator, enum dwarf_use use, Dwarf **handles,
		      size_t nr)
{
	bool is_ready;

	*file = (struct dwarf_file){
		.binary = binary,
		.first_code = binary__find_first_code(binary),
		.image.fd = -1,
		.supplement_image.fd = -1,
	};
	is_ready = prepare(file, locator, use);
	file->uses_other_files = file->supplement;
	for (size_t i = 0; i < nr; i++)
		handles[i] = is_ready ? new_handle(file) : NULL;
	if (is_ready) {
		file->lines = section_content(file, use, "line");
		file->line_strings = section_content(file, use, "line_str");
		file->strings = section_content(file, use, "str");
		split_dwarf__init(&file->split, binary, locator, section_content(file, use, "addr"),
				  section_content(file, use, "ranges"));
	}
	close_descriptor(&file->image);
	close_descriptor(&file->supplement_image);
}

void dwarf_file__exit(struct dwarf_file *file)
{
	vec__for_each(handle, &file->handles)
		dwarf_end(*handle);
	vec__exit(&file->handles);
	close_image(&file->image);
	close_image(&file->supplement_image);
	binary__close(file->supplement);
	split_dwarf__exit(&file->split);
	vec__for_each(bytes, &file->unpacked)
		free(*bytes);
	vec__exit(&file->unpacked);
	free(file->problem);
}

void dwarf_file__find_root(struct dwarf_file *file, Dwarf_Die *unit, Dwarf_Die *root, u64 *bias)
{
	const char *name = skeleton__name(unit);

	*root = *unit;
	if (name)
		file->uses_other_files = true;
	if (!name || split_dwarf__find_root(&file->split, unit, root, bias))
		return;
	*root = (Dwarf_Die){};
	set_error(file, "its inlined functions are in '%s', which is missing or of another build",
		  name);
}
