/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An ELF file in memory: a program, a library, a kernel, a module or a debug file. It needs no
 * session and holds no file descriptor. All but @elf is immutable, and any thread may read it.
 *
 * An "address" is one of the file's own, as its symbols and DWARF have them. A module has none, so
 * its sections get theirs here: the code that stays loaded is laid out from 0, as the kernel's
 * loader does it, and the other sections lie far above.
 */
#ifndef PERFX_ELF_BINARY_H
#define PERFX_ELF_BINARY_H

#include <gelf.h>
#include <sys/stat.h>

#include "util/base/cursor.h"
#include "util/base/vec.h"
#include "util/event/build-id.h"

struct section {
	const char *name;
	u64 address;
	u64 size;
	u64 file_offset;
	u64 flags; /* SHF_* */
	u64 alignment, entry_size;
	const u8 *data; /* as stored, so perhaps compressed; NULL if the file lacks the bytes */
	u32 type;	/* SHT_* */
	u32 link, info;
};

struct segment {
	u64 address;
	u64 size; /* in memory */
	u64 file_offset, file_size;
	u64 alignment;
	u32 type;  /* PT_* */
	u32 flags; /* PF_* */
};

/* .symtab or .dynsym, as it lies in the file. */
struct elf_symbols {
	size_t nr; /* 0 if the file has no such table */
	/* private */
	Elf_Data *data;
	const struct section *strings;
};

struct elf_symbol {
	const char *name; /* in the file's image; never NULL */
	u64 address;	  /* without the bit that marks Thumb code */
	u64 size;
	const struct section *section; /* NULL if undefined or absolute */
	u8 type;		       /* STT_* */
	u8 binding;		       /* STB_* */
	u8 visibility;		       /* STV_* */
};

struct relocation {
	u64 address; /* in an object file, the offset in the section that is relocated */
	u64 addend;  /* 0 unless the table is of type SHT_RELA */
	u32 symbol, type;
};

struct buf;

struct binary {
	char *path; /* for messages */
	u8 *image;  /* the whole file; writes to it are private */
	size_t size;
	/*
	 * For libdw. It is not thread-safe, and decompressing a section changes it: one thread at a
	 * time may use it. binary__clone() gives another.
	 */
	Elf *elf;
	u64 entry;   /* the address at which a program starts */
	u16 machine; /* EM_* */
	u16 type;    /* ET_* */
	bool is_64_bit;
	bool swap;		   /* it is not in the host's byte order */
	bool has_derived_sections; /* it has no section headers, so @elf lacks @sections */
	struct build_id build_id;
	const u8 *full_build_id; /* it may be longer than a recording can hold */
	size_t full_build_id_size;
	VEC(struct section) sections; /* by index */
	VEC(struct segment) segments;
	struct elf_symbols symtab, dynsym;
	struct stat status;	       /* zeroed unless it came from a file */
	bool is_file_image, is_mapped; /* private */
};

/*
 * These return a negative errno, -ENOEXEC for what is not ELF, and leave the message to the caller.
 * Only a regular file is opened. An .xz, .gz or .zst, as modules often are, is unpacked.
 */
[[nodiscard]] int binary__open(struct binary **binary, const char *path);
/* Takes over @image, which is from malloc(), even on failure. */
int binary__from_memory(struct binary **binary, const char *name, void *image, size_t size);
/* Opens the same file again, or fails with -ESTALE. Clone before using @elf of one from memory. */
int binary__clone(struct binary **clone, const struct binary *binary);
void binary__close(struct binary *binary);
/* Whether the file with the status @is holds the very bytes of the image. */
bool binary__is_file(const struct binary *binary, const struct stat *is);
/* Appends the inode and mtime of @file, or the address of one from memory. @file may be NULL. */
void binary__append_key(const struct binary *file, struct buf *key);

/* These return NULL if there is none. */
const struct section *binary__section(const struct binary *binary, const char *name);
/* Returns the file's name that starts a link section, or NULL. *@rest is what follows it. */
const char *binary__link(const struct binary *binary, const char *section_name,
			 struct cursor *rest);
/* @name if it is absolute, else @name in the directory that really holds @binary. To be freed. */
char *binary__path_beside(const struct binary *binary, const char *name);
/* The bytes that are loaded at @address; *@size is set to how many follow. */
const u8 *binary__bytes_at(const struct binary *binary, u64 address, u64 *size);

/* A digest of the whole file, which identifies one that has no build-id. */
struct build_id binary__compute_content_id(const struct binary *binary);
/* The lowest address of a section of code, or UINT64_MAX. */
u64 binary__find_first_code(const struct binary *binary);
/* The PLT section that contains @address, or NULL. */
const struct section *binary__find_plt(const struct binary *binary, u64 address);
bool binary__has_dwarf(const struct binary *binary);
/* Finds the build-id among ELF notes, such as those of /sys/kernel/notes, or returns NULL. */
const u8 *notes__find_build_id(const void *notes, size_t size, bool swap, size_t *id_size);

/* @table is the binary's @symtab or @dynsym. A corrupt entry reads as undefined and unnamed. */
struct elf_symbol binary__symbol(const struct binary *binary, const struct elf_symbols *table,
				 size_t index);
/* Returns false if @index is past the end of @table, or @table is NULL. */
bool binary__get_relocation(const struct binary *binary, const struct section *table, size_t index,
			    struct relocation *relocation);
/* Searches both tables, one entry after another, for a defined symbol. */
bool binary__find_symbol(const struct binary *binary, const char *name, struct elf_symbol *symbol);

#endif
