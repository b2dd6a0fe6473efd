// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing is copied by its path. What goes in is what was verified and parsed: the images of ELF
 * files, and JIT maps and kernel symbols as they were understood. Members' names are our own too.
 */
#include "tools/archive/writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>
#include <zstd.h>

#include "tools/archive/kernel-excerpt.h"
#include "util/base/cleanup.h"
#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/elf/supplement.h"
#include "util/input/perf/copy.h"
#include "util/symbol/dso-lines.h"
#include "util/symbol/jit/jit.h"
#include "util/symbol/kernel/kernel.h"
#include "util/symbol/search/symbol-archive.h"

#define BLOCK_SIZE	   MiB
#define MAX_DIRECTORY_NAME 64

struct writer {
	struct dsos *dsos;
	const struct symbol_archive_content *content;
	struct output *output;
	struct archive *tar;
	ZSTD_CCtx *zstd;     /* NULL if libarchive does the packing */
	struct hash members; /* the names so far */
	struct hash lists;   /* a kernel's struct dso_state *, to the struct buf of its symbols */
	struct buf manifest;
	int err;
};

static int compress(struct writer *writer, const void *data, size_t size, ZSTD_EndDirective step)
{
	struct output *output = writer->output;
	ZSTD_inBuffer in = { data, size };
	size_t left;

	do {
		ZSTD_outBuffer out = { buf__reserve(&output->buf, BLOCK_SIZE), BLOCK_SIZE };

		left = ZSTD_compressStream2(writer->zstd, &out, &in, step);
		if (ZSTD_isError(left))
			fatal__out_of_memory();
		output->buf.size += out.pos;
	} while (!output__drain(output) && (step == ZSTD_e_end ? left : in.size - in.pos));
	return output->err;
}

static la_ssize_t write_packed(struct archive *tar, void *context, const void *data, size_t size)
{
	struct writer *writer = context;
	int err = writer->zstd ? compress(writer, data, size, ZSTD_e_continue) :
				 output__write(writer->output, data, size);

	return err ? -1 : (la_ssize_t)size;
}

/* The output reports its own failure. */
static void check(struct writer *writer, bool has_failed)
{
	if (has_failed && !writer->err)
		writer->err = writer->output->err ?:
						    diag__error(writer->dsos->input->diag, -EIO,
								"cannot write the archive: %s",
								archive_error_string(writer->tar));
}

/* Members bear the recording's time, by which files with no build-id are judged. */
static void begin_member(struct writer *writer, const char *name, u64 size)
{
	struct archive_entry *entry = mem__check(archive_entry_new());
	const struct timespec *time = &writer->dsos->env->modified;

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, (la_int64_t)size);
	archive_entry_set_mtime(entry, time->tv_sec, time->tv_nsec);
	check(writer, archive_write_header(writer->tar, entry) < ARCHIVE_WARN);
	archive_entry_free(entry);
}

static void write_bytes(struct writer *writer, const u8 *data, size_t size)
{
	for (size_t done = 0; done < size && !writer->err; done += BLOCK_SIZE)
		check(writer, archive_write_data(writer->tar, data + done,
						 min(BLOCK_SIZE, size - done)) < 0);
}

struct member_sink {
	struct copy_sink sink;
	struct writer *writer;
	const char *name;
};

static void begin_copy(struct copy_sink *sink, u64 size)
{
	struct member_sink *member = container_of(sink, struct member_sink, sink);

	begin_member(member->writer, member->name, size);
}

static int write_copy(struct copy_sink *sink, const void *data, size_t size)
{
	struct writer *writer = container_of(sink, struct member_sink, sink)->writer;

	write_bytes(writer, data, size);
	return writer->err;
}

static void add_stream(struct writer *writer, const char *name, const struct stream *stream)
{
	struct member_sink member = { { begin_copy, write_copy }, writer, name };

	if (!writer->err)
		writer->err = input__copy(writer->dsos->input, stream, writer->content->stack_usage,
					  &member.sink);
}

static void add_recording(struct writer *writer)
{
	const struct input *input = writer->dsos->input;
	struct stream part;

	add_stream(writer, input->env.directory ? "perf.data/data" : "perf.data", &input->stream);
	vec__for_each(index, &input->thread_files) {
		char *name __autofree = mem__printf("perf.data/data.%u", *index);
		int err = input__open_thread_file(input, *index, &part);

		if (err) {
			writer->err = diag__error(input->diag, err, "cannot read all of '%s' again",
						  input->name);
		} else {
			add_stream(writer, name, &part);
			stream__exit(&part);
		}
	}
	writer->err = writer->err ?: input__check_unchanged(input);
}

/* As in perf's cache, "NAME/ID/KIND". A file with no @id goes by the dso's key. */
static void name_member(const struct dso_state *dso, const struct build_id *id, const char *kind,
			struct buf *name)
{
	const char *file = text__basename(dso->public.path);

	buf__add_text(name, "symbols/");
	for (size_t i = 0; i < MAX_DIRECTORY_NAME && file[i]; i++)
		buf__add_char(name, (char)(isalnum((u8)file[i]) || (i && strchr(".+-", file[i])) ?
						   file[i] :
						   '_'));
	buf__add_text(name, *file ? "/" : "_/");
	if (id && id->size)
		build_id__format(id, name);
	else
		buf__printf(name, "key-%016" PRIx64, symbol_archive__key(dso));
	buf__printf(name, "/%s", kind);
}

/* One that is not @for_dso is found by its id alone. */
static void add_member(struct writer *writer, const struct dso_state *dso, bool for_dso,
		       const struct build_id *id, const char *kind, const void *data, size_t size)
{
	struct buf name __cleanup(buf__exit) = {};
	bool is_new;

	name_member(dso, id, kind, &name);
	hash__intern(&writer->members, name.data, name.size, &is_new);
	if (is_new) {
		begin_member(writer, buf__text(&name), size);
		write_bytes(writer, data, size);
	}
	if (for_dso)
		buf__printf(&writer->manifest, "%016" PRIx64 "/%s %s\n", symbol_archive__key(dso),
			    kind, buf__text(&name));
}

static void add_binary(struct writer *writer, const struct dso_state *dso, bool for_dso,
		       const char *kind, const struct binary *binary)
{
	add_member(writer, dso, for_dso, &binary->build_id, kind, binary->image, binary->size);
}

static void add_supplement(struct writer *writer, struct dso_state *dso)
{
	struct cursor cursor;
	const char *path = binary__find_supplement(dso->debug, &cursor);
	struct binary *supplement;

	if (!path)
		return;
	supplement = dso__open_related(&dso->public, path, cursor.at, cursor.left);
	if (supplement)
		add_binary(writer, dso, false, "debug", supplement);
	binary__close(supplement);
}

struct split_writer {
	struct writer *writer;
	const struct dso_state *dso;
	bool has_package;
};

static void add_split_file(void *context, const struct binary *file, const struct build_id *unit_id)
{
	struct split_writer *split = context;

	if (unit_id)
		add_member(split->writer, split->dso, false, unit_id, "dwo", file->image,
			   file->size);
	else if (!split->has_package)
		add_member(split->writer, split->dso, true, &split->dso->debug->build_id, "dwp",
			   file->image, file->size);
	split->has_package |= !unit_id;
}

/* Split units keep their addresses in that section, so without it no DWARF need be opened. */
static void add_split_dwarf(struct writer *writer, struct dso_state *dso)
{
	if (dso__debug_file(&dso->public) && binary__section(dso->debug, ".debug_addr"))
		debuginfo__for_each_split_file(dso__debuginfo(&dso->public), add_split_file,
					       &(struct split_writer){ writer, dso });
}

static void add_member_offset(struct writer *writer, const struct dso_state *dso)
{
	struct buf text __cleanup(buf__exit) = {};

	buf__printf(&text, "%" PRIx64 "\n", dso->member_offset);
	add_member(writer, dso, true, NULL, "offset", text.data, text.size);
}

static void add_elf_files(struct writer *writer, struct dso_state *dso)
{
	dso__search_all(&dso->public);
	/* A copy of kernel memory is nothing that we have verified. */
	if (dso->code && dso->code->type != ET_CORE)
		add_binary(writer, dso, true, dso->public.kind == DSO_VDSO ? "vdso" : "elf",
			   dso->code);
	if (dso->member_offset)
		add_member_offset(writer, dso);
	if (dso->debug && dso->debug != dso->code)
		add_binary(writer, dso, true, "debug", dso->debug);
	if (dso->debug)
		add_supplement(writer, dso);
	add_split_dwarf(writer, dso);
}

static void add_excerpt(struct writer *writer, struct dso_state *dso)
{
	struct kernel_excerpt excerpt __cleanup(kernel_excerpt__exit) = {};

	kernel_excerpt__build(&excerpt, &dso->public, writer->content->frames,
			      writer->content->symbols);
	add_member(writer, dso, true, NULL, "excerpt", excerpt.elf.data, excerpt.elf.size);
	if (excerpt.lines.size)
		add_member(writer, dso, true, NULL, "lines", excerpt.lines.data,
			   excerpt.lines.size);
}

static void add_kernel_files(struct writer *writer, struct dso_state *dso)
{
	if (writer->content->has_full_kernel && dso__code_file(&dso->public) && !dso->is_excerpt)
		add_elf_files(writer, dso);
	else if (dso__code_file(&dso->public) && dso->code->type != ET_CORE)
		add_excerpt(writer, dso);
}

static void add_line(struct buf *list, const struct dso_state *dso, u64 offset, const char *name)
{
	bool is_module = dso->public.kind == DSO_MODULE;

	buf__add_hex_padded(list, offset + dso->first.map.bias, 16, '0');
	buf__printf(list, " t %s%s%s\n", name, is_module ? "\t" : "",
		    is_module ? dso->public.name : "");
}

static bool is_kept(const struct writer *writer, const struct symbol *symbol)
{
	return symbol && (!writer->content->symbols ||
			  hash__find(writer->content->symbols, &symbol, sizeof(symbol)));
}

static void list_symbols(const struct writer *writer, const struct dso_state *dso, struct buf *list)
{
	vec__for_each(symbol, &dso->symbols.symbols) {
		const struct symbol *next;

		if (!is_kept(writer, symbol))
			continue;
		add_line(list, dso, symbol->start, symbol->mangled);
		next = symtab__find(&dso->symbols, symbol->start + symbol->size);
		if (!is_kept(writer, next) || next->start < symbol->start)
			add_line(list, dso, symbol->start + symbol->size,
				 is_kept(writer, next) ? next->mangled : KALLSYMS_GAP);
	}
}

static void add_dso(struct writer *writer, struct dso_state *dso)
{
	struct buf text = {};

	if (dso__has_symbols(&dso->public) && dso->jit && jit__is_found(dso)) {
		jit__write(dso, &text);
		add_member(writer, dso, true, NULL, "jit", text.data, text.size);
		buf__exit(&text);
	}
	if (dso->inherited)
		add_dso(writer, dso->inherited);
	if (!dso->kernel)
		add_elf_files(writer, dso);
	else if (writer->dsos->opts->inlines)
		add_kernel_files(writer, dso);
	/* An excerpt adds to the symbols that are kept. */
	if (dso->kernel && dso->symbols.symbols.nr)
		list_symbols(
			writer, dso,
			hash__intern(&writer->lists, &dso->kernel->core, sizeof(void *), NULL));
}

static void add_lists(struct writer *writer)
{
	struct buf *text;

	hash__for_each(text, &writer->lists) {
		struct dso_state *const *core = hash__key(&writer->lists, text);

		add_member(writer, *core, true, NULL, "kallsyms", text->data, text->size);
		buf__exit(text);
	}
}

static int select_filter(struct writer *writer, const char *name)
{
	struct archive *tar = writer->tar;

	if (text__ends_with(name, ".gz") || text__ends_with(name, ".tgz"))
		return archive_write_add_filter_gzip(tar);
	if (text__ends_with(name, ".xz"))
		return archive_write_add_filter_xz(tar);
	if (text__ends_with(name, ".bz2"))
		return archive_write_add_filter_bzip2(tar);
	/* libarchive 3.6 would give zstd no checksum, and corruption would pass for content. */
	if (!text__ends_with(name, ".tar")) {
		writer->zstd = mem__check(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	}
	return archive_write_add_filter_none(tar);
}

int symbol_archive__write(struct dsos *dsos, const struct symbol_archive_content *content,
			  struct output *output, const char *name)
{
	struct archive *tar = mem__check(archive_write_new());
	struct writer writer = { dsos, content, output, tar, .lists = HASH_OF(struct buf) };

	check(&writer, select_filter(&writer, name) || archive_write_set_format_pax(tar) ||
			       archive_write_set_bytes_in_last_block(tar, 1) ||
			       archive_write_open(tar, &writer, NULL, write_packed, NULL));
	buf__printf(&writer.manifest, "%s %d\n", SYMBOL_ARCHIVE_MANIFEST, SYMBOL_ARCHIVE_VERSION);
	add_recording(&writer);
	vec__for_each(dso, &content->dsos)
		add_dso(&writer, dso__state(*dso));
	add_lists(&writer);
	begin_member(&writer, SYMBOL_ARCHIVE_MANIFEST, writer.manifest.size);
	write_bytes(&writer, (const u8 *)writer.manifest.data, writer.manifest.size);
	check(&writer,
	      archive_write_close(tar) || (writer.zstd && compress(&writer, "", 0, ZSTD_e_end)));
	archive_write_free(tar);
	ZSTD_freeCCtx(writer.zstd);
	hash__exit(&writer.members);
	hash__exit(&writer.lists);
	buf__exit(&writer.manifest);
	return writer.err;
}
