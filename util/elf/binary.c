// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/binary.h"

#include <endian.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/archive/decompress.h"
#include "util/base/cleanup.h"
#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/text.h"
#include "util/elf/missing-headers.h"
#include "util/elf/supplement.h"

#define MAX_UNPACKED_SIZE (4096 * MiB)
/* perf inject --jit writes a small file for each method: more than vm.max_map_count can map. */
#define MIN_MAPPED_SIZE (64 * KiB)
/* Where a module's data and .init sections are put, out of reach of its sampled offsets. */
#define MODULE_REST_ADDRESS 0x40000000

static const u8 *bytes_in_file(const struct binary *binary, u64 offset, u64 size)
{
	return offset <= binary->size && size <= binary->size - offset ? binary->image + offset :
									 NULL;
}

static const char *string_at(const struct section *strings, u64 offset)
{
	if (!strings || !strings->data || offset >= strings->size ||
	    strings->data[strings->size - 1])
		return "";
	return (const char *)strings->data + offset;
}

static const struct section *section_at(const struct binary *binary, size_t index)
{
	return index && index < binary->sections.nr ? &binary->sections.at[index] : NULL;
}

static void read_sections(struct binary *binary)
{
	size_t nr, names;
	GElf_Shdr header;

	if (elf_getshdrnum(binary->elf, &nr) || elf_getshdrstrndx(binary->elf, &names))
		return;
	for (size_t i = 0; i < nr && gelf_getshdr(elf_getscn(binary->elf, i), &header); i++) {
		struct section *section = vec__add(&binary->sections);

		*section = (struct section){
			.address = header.sh_addr,
			.size = header.sh_size,
			.file_offset = header.sh_offset,
			.flags = header.sh_flags,
			.alignment = header.sh_addralign,
			.entry_size = header.sh_entsize,
			.type = header.sh_type,
			.link = header.sh_link,
			.info = header.sh_info,
		};
		if (header.sh_type != SHT_NOBITS)
			section->data = bytes_in_file(binary, header.sh_offset, header.sh_size);
	}
	for (size_t i = 0; i < binary->sections.nr; i++) {
		gelf_getshdr(elf_getscn(binary->elf, i), &header);
		binary->sections.at[i].name = string_at(section_at(binary, names), header.sh_name);
	}
}

static void read_segments(struct binary *binary)
{
	GElf_Phdr header;
	size_t nr;

	if (elf_getphdrnum(binary->elf, &nr))
		return;
	for (size_t i = 0; i < nr && gelf_getphdr(binary->elf, (int)i, &header); i++)
		*vec__add(&binary->segments) = (struct segment){
			.address = header.p_vaddr,
			.size = header.p_memsz,
			.file_offset = header.p_offset,
			.file_size = header.p_filesz,
			.alignment = header.p_align,
			.type = header.p_type,
			.flags = header.p_flags,
		};
}

/* The loader packs a module's lasting code in the order of its sections, each one aligned. */
static void lay_out_module(struct binary *binary)
{
	u64 code = 0, rest = MODULE_REST_ADDRESS;

	vec__for_each(section, &binary->sections) {
		bool lasts = !text__starts_with(section->name, ".init");
		u64 *next = lasts && (section->flags & SHF_EXECINSTR) ? &code : &rest;
		u64 alignment = section->alignment ?: 1;

		if (!(section->flags & SHF_ALLOC))
			continue;
		section->address = round_up(*next, alignment);
		*next = section->address + section->size;
	}
}

static void find_build_id(struct binary *binary, u64 offset, u64 size)
{
	const u8 *notes = bytes_in_file(binary, offset, size);

	if (notes && !binary->full_build_id)
		binary->full_build_id = notes__find_build_id(notes, size, binary->swap,
							     &binary->full_build_id_size);
}

const u8 *notes__find_build_id(const void *notes, size_t size, bool swap, size_t *id_size)
{
	struct cursor cursor = cursor__over(notes, size, swap);

	while (cursor.left) {
		u64 name_size = cursor__u32(&cursor), value_size = cursor__u32(&cursor);
		u32 type = cursor__u32(&cursor);
		const char *name = cursor__bytes(&cursor, round_up(name_size, 4));
		const u8 *value = cursor__bytes(&cursor, value_size);

		if (!cursor.overrun && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
		    !memcmp(name, "GNU", name_size) && value_size) {
			*id_size = value_size;
			return value;
		}
		cursor__bytes(&cursor, -value_size % 4);
	}
	return NULL;
}

static void read_build_id(struct binary *binary)
{
	vec__for_each(section, &binary->sections)
		if (section->type == SHT_NOTE)
			find_build_id(binary, section->file_offset, section->size);
	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_NOTE)
			find_build_id(binary, segment->file_offset, segment->file_size);
	if (!binary->full_build_id) {
		struct cursor checksum = binary__get_supplement_id(binary);

		binary->full_build_id = checksum.left ? checksum.at : NULL;
		binary->full_build_id_size = checksum.left;
	}
	binary->build_id = build_id__of(binary->full_build_id, binary->full_build_id_size);
}

static void find_symbols(struct binary *binary, u32 type, struct elf_symbols *table)
{
	vec__for_each(section, &binary->sections) {
		if (section->type != type || !section->data || (section->flags & SHF_COMPRESSED))
			continue;
		table->data =
			elf_getdata(elf_getscn(binary->elf, section - binary->sections.at), NULL);
		table->strings = section_at(binary, section->link);
		if (table->data)
			table->nr = table->data->d_size /
				    gelf_fsize(binary->elf, ELF_T_SYM, 1, EV_CURRENT);
		return;
	}
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* Takes over @binary, which has only its path and image so far. */
static int parse(struct binary **result, struct binary *binary)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	GElf_Ehdr header;

	pthread_once(&once, start_libelf);
	if (binary->size >= SELFMAG && !memcmp(binary->image, ELFMAG, SELFMAG))
		binary->elf = elf_memory((char *)binary->image, binary->size);
	if (!binary->elf || !gelf_getehdr(binary->elf, &header)) {
		binary__close(binary);
		return -ENOEXEC;
	}
	binary->entry = header.e_entry;
	binary->machine = header.e_machine;
	binary->type = header.e_type;
	binary->is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
	binary->swap = (header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	read_sections(binary);
	read_segments(binary);
	if (binary->type == ET_REL)
		lay_out_module(binary);
	read_build_id(binary);
	find_symbols(binary, SHT_SYMTAB, &binary->symtab);
	find_symbols(binary, SHT_DYNSYM, &binary->dynsym);
	if (binary->type == ET_EXEC || binary->type == ET_DYN) {
		if (!binary->segments.nr)
			binary__derive_segments(binary);
		else if (binary->sections.nr <= 1)
			binary__derive_sections(binary);
	}
	*result = binary;
	return 0;
}

static struct binary *new_binary(const char *path, void *image, size_t size)
{
	struct binary *binary = mem__zalloc(1, sizeof(*binary));

	binary->path = mem__strdup(path);
	binary->image = image;
	binary->size = size;
	return binary;
}

int binary__from_memory(struct binary **binary, const char *name, void *image, size_t size)
{
	return parse(binary, new_binary(name, image, size));
}

/* Returns NULL and frees @packed if its image is neither ELF nor a compressed file. */
static struct binary *unpack_binary(struct binary *packed)
{
	struct binary *binary = NULL;
	struct buf bytes = {};

	if (unpack__bytes(packed->image, packed->size, &bytes, MAX_UNPACKED_SIZE)) {
		buf__exit(&bytes);
	} else {
		binary = new_binary(packed->path, bytes.data, bytes.size);
		binary->status = packed->status;
	}
	binary__close(packed);
	return binary;
}

/* Fills @binary->image with the @binary->size bytes of @fd. */
static int load_image(struct binary *binary, int fd)
{
	ssize_t size;
	void *image;
	int err;

	if (binary->size < MIN_MAPPED_SIZE) {
		binary->image = mem__alloc(binary->size);
		size = file__read_at(fd, binary->image, binary->size, 0);
		return size == (ssize_t)binary->size ? 0 : size < 0 ? (int)size : -ESTALE;
	}
	image = mmap(NULL, binary->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd,
		     0);
	if (image == MAP_FAILED) {
		err = errno;
		file__check_supply(err);
		return -err;
	}
	binary->image = image;
	binary->is_mapped = true;
	return 0;
}

int binary__open(struct binary **result, const char *path)
{
	struct binary *binary;
	struct stat status;
	int fd = file__open_regular(path, &status), err;
	char magic[SELFMAG];
	bool is_elf;

	if (fd < 0)
		return fd;
	/* A program may map a huge file of data, which is not worth reading. */
	is_elf = file__read_at(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
	if (status.st_size < SELFMAG ||
	    (!is_elf && fnmatch("*.@(xz|gz|zst)", path, FNM_EXTMATCH))) {
		close(fd);
		return -ENOEXEC;
	}
	binary = new_binary(path, NULL, status.st_size);
	binary->is_file_image = true;
	binary->status = status;
	err = load_image(binary, fd);
	close(fd);
	if (err) {
		binary__close(binary);
		return err;
	}
	if (!is_elf)
		binary = unpack_binary(binary);
	return binary ? parse(result, binary) : -ENOEXEC;
}

bool binary__is_file(const struct binary *binary, const struct stat *is)
{
	const struct stat *was = &binary->status;

	return binary->is_file_image && is->st_dev == was->st_dev && is->st_ino == was->st_ino &&
	       is->st_size == was->st_size &&
	       !memcmp(&is->st_mtim, &was->st_mtim, sizeof(is->st_mtim));
}

void binary__append_key(const struct binary *file, struct buf *key)
{
	const struct stat *status = file && file->status.st_ino ? &file->status : NULL;

	if (status)
		buf__printf(key, "%ju %ju %jd %jd.%ld;", (uintmax_t)status->st_dev,
			    (uintmax_t)status->st_ino, (intmax_t)status->st_size,
			    (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
	else
		buf__printf(key, "%p;", (const void *)file);
	/* The members of one zip file share its status. */
	if (status && !file->is_file_image)
		buf__printf(key, "%s;", file->path);
}

int binary__clone(struct binary **clone, const struct binary *binary)
{
	int err;

	if (!binary->is_file_image)
		return binary__from_memory(
			clone, binary->path,
			memcpy(mem__alloc(binary->size), binary->image, binary->size),
			binary->size);
	err = binary__open(clone, binary->path);
	if (err)
		return err;
	if (binary__is_file(binary, &(*clone)->status))
		return 0;
	binary__close(*clone);
	*clone = NULL;
	return -ESTALE;
}

void binary__close(struct binary *binary)
{
	if (!binary)
		return;
	elf_end(binary->elf);
	if (binary->is_mapped)
		munmap(binary->image, binary->size);
	else
		free(binary->image);
	vec__exit(&binary->sections);
	vec__exit(&binary->segments);
	free(binary->path);
	free(binary);
}

const struct section *binary__section(const struct binary *binary, const char *name)
{
	vec__for_each(section, &binary->sections)
		if (!strcmp(section->name, name))
			return section;
	return NULL;
}

const char *binary__link(const struct binary *binary, const char *section_name, struct cursor *rest)
{
	const struct section *section = binary__section(binary, section_name);

	if (!section || !section->data)
		return NULL;
	*rest = cursor__over(section->data, section->size, binary->swap);
	return cursor__text(rest);
}

char *binary__path_beside(const struct binary *binary, const char *name)
{
	char *real __autofree = *name == '/' ? NULL : realpath(binary->path, NULL);

	return real ? mem__printf("%.*s%s", (int)(text__basename(real) - real), real, name) :
		      mem__strdup(name);
}

static const struct segment *segment_at(const struct binary *binary, u64 address)
{
	vec__for_each(segment, &binary->segments)
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

const u8 *binary__bytes_at(const struct binary *binary, u64 address, u64 *size)
{
	const struct segment *segment = segment_at(binary, address);

	if (segment && bytes_in_file(binary, segment->file_offset, segment->file_size)) {
		*size = segment->file_size - (address - segment->address);
		return binary->image + segment->file_offset + (address - segment->address);
	}
	vec__for_each(section, &binary->sections)
		if ((section->flags & SHF_ALLOC) && section->data &&
		    address - section->address < section->size) {
			*size = section->size - (address - section->address);
			return section->data + (address - section->address);
		}
	return NULL;
}

/* Recordings store these ids, so another digest needs another CONTENT_IDS_VERSION. */
struct build_id binary__compute_content_id(const struct binary *binary)
{
	struct digest digest = hash__digest(binary->image, binary->size);
	const u64 canonical[] = { htobe64(digest.high), htobe64(digest.low) };

	return build_id__of(canonical, sizeof(canonical));
}

u64 binary__find_first_code(const struct binary *binary)
{
	u64 address = UINT64_MAX;

	vec__for_each(section, &binary->sections)
		if (section->flags & SHF_EXECINSTR)
			address = min(address, section->address);
	return address;
}

const struct section *binary__find_plt(const struct binary *binary, u64 address)
{
	vec__for_each(section, &binary->sections)
		if (address - section->address < section->size && section->data &&
		    (text__starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt")))
			return section;
	return NULL;
}

bool binary__has_dwarf(const struct binary *binary)
{
	const struct section *info =
		binary__section(binary, ".debug_info") ?: binary__section(binary, ".zdebug_info");

	return info && info->data;
}

static const struct section *find_symbol_section(const struct binary *binary, const GElf_Sym *entry)
{
	if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE)
		return NULL;
	if (!binary->has_derived_sections)
		return section_at(binary, entry->st_shndx);
	vec__for_each(section, &binary->sections)
		if ((section->flags & SHF_ALLOC) &&
		    entry->st_value - section->address < section->size)
			return section;
	return NULL;
}

struct elf_symbol binary__symbol(const struct binary *binary, const struct elf_symbols *table,
				 size_t index)
{
	struct elf_symbol symbol = { .name = "" };
	GElf_Sym entry;

	if (index >= table->nr || !gelf_getsym(table->data, (int)index, &entry))
		return symbol;
	symbol = (struct elf_symbol){
		.name = string_at(table->strings, entry.st_name),
		.address = entry.st_value,
		.size = entry.st_size,
		.section = find_symbol_section(binary, &entry),
		.type = GELF_ST_TYPE(entry.st_info),
		.binding = GELF_ST_BIND(entry.st_info),
		.visibility = GELF_ST_VISIBILITY(entry.st_other),
	};
	if (binary->machine == EM_ARM && symbol.type == STT_FUNC)
		symbol.address &= ~1ULL;
	if (binary->type == ET_REL && symbol.section)
		symbol.address += symbol.section->address;
	return symbol;
}

bool binary__find_symbol(const struct binary *binary, const char *name, struct elf_symbol *symbol)
{
	const struct elf_symbols *tables[] = { &binary->symtab, &binary->dynsym };
	const struct section *symtab = binary__section(binary, ".symtab");
	/* Start at the global symbols, since most of a large table is local ones. */
	const size_t starts[] = { symtab ? symtab->info : 0, 0 };

	for (size_t t = 0; t < ARRAY_SIZE(tables); t++)
		for (size_t i = 0; i < tables[t]->nr; i++) {
			*symbol =
				binary__symbol(binary, tables[t], (starts[t] + i) % tables[t]->nr);
			if ((symbol->section || symbol->address) && !strcmp(symbol->name, name))
				return true;
		}
	return false;
}

bool binary__get_relocation(const struct binary *binary, const struct section *table, size_t index,
			    struct relocation *relocation)
{
	const size_t word_size = binary->is_64_bit ? 8 : 4, type_bits = binary->is_64_bit ? 32 : 8;
	struct cursor cursor;
	u64 info;

	if (!table || !table->data)
		return false;
	cursor = cursor__over(table->data, table->size, binary->swap);
	cursor__array(&cursor, index, (table->type == SHT_RELA ? 3 : 2) * word_size);
	relocation->address = cursor__word(&cursor, word_size);
	info = cursor__word(&cursor, word_size);
	relocation->symbol = info >> type_bits;
	relocation->type = info & (BIT(type_bits) - 1);
	relocation->addend = table->type == SHT_RELA ? cursor__word(&cursor, word_size) : 0;
	return !cursor.overrun;
}
