// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/search/symbol-archive.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/input/unpack.h"

#define MAX_FILE_SIZE	  (4096 * MiB)
#define MAX_MANIFEST_SIZE (256 * MiB)
#define HEX_DIGITS	  "0123456789abcdef"
#define MIN_ID_DIGITS	  2

struct symbol_archive {
	VEC(struct unpacked_archive *) owned;
	struct hash items; /* "ID/KIND", "KEY/KIND" or a JIT file's name, to its archived_file */
	struct arena arena;
};

struct loader {
	struct symbol_archive *archive;
	const struct unpacked_archive *unpacked;
	const char *name;
	struct diag *diag;
};

static void add_archived_file(struct loader *loader, const char *label,
			      const struct archive_member *member)
{
	struct symbol_archive *archive = loader->archive;
	bool is_new;
	struct archived_file *item = hash__intern(&archive->items, label, strlen(label), &is_new);

	if (is_new)
		*item = (struct archived_file){ loader->unpacked, member,
						arena__printf(&archive->arena, "%s(%s)",
							      loader->name, member->path) };
}

/* Ids are padded or truncated to 20 bytes, as in a recording, so that either form finds them. */
static void format_id_label(const char *id, size_t length, const char *kind, struct buf *label)
{
	buf__add(label, id, min(length, 2UL * BUILD_ID_MAX_SIZE));
	buf__repeat(label, '0', 2 * BUILD_ID_MAX_SIZE - (long)length);
	buf__printf(label, "/%s", kind);
}

static void add_archived_file_by_path(struct loader *loader, const struct archive_member *member)
{
	const char *file = text__basename(member->path), *id = file, *kind = "elf";
	struct buf label __cleanup(buf__exit) = {};
	size_t length;

	if (text__starts_with(file, "perf-") || text__starts_with(file, "jit-"))
		add_archived_file(loader, file, member);
	/* It is "ID/KIND", or before perf 4.9 just "ID". */
	if (file[strspn(file, HEX_DIGITS)] && file != member->path) {
		kind = file;
		for (id--; id > member->path && id[-1] != '/';)
			id--;
	}
	length = strcspn(id, "/");
	if (length < MIN_ID_DIGITS || strspn(id, HEX_DIGITS) != length)
		return;
	format_id_label(id, length, kind, &label);
	add_archived_file(loader, buf__text(&label), member);
}

static int parse_manifest(struct loader *loader, char *text)
{
	char *line = strsep(&text, "\n");
	u64 version;

	if (!text__starts_with(line, SYMBOL_ARCHIVE_MANIFEST " ") ||
	    !text__to_u64(line + strlen(SYMBOL_ARCHIVE_MANIFEST " "), &version) || !version) {
		diag__corruption(loader->diag, "the manifest of '%s' is corrupt", loader->name);
		return 0;
	}
	if (version > SYMBOL_ARCHIVE_VERSION)
		return diag__error(loader->diag, -EPROTO,
				   "'%s' is an archive of version %" PRIu64
				   ": only a newer perfx can read it",
				   loader->name, version);
	while ((line = strsep(&text, "\n"))) {
		const char *label = strsep(&line, " ");
		const struct archive_member *member =
			line ? unpacked_archive__find(loader->unpacked, line) : NULL;

		if (member)
			add_archived_file(loader, label, member);
		else if (line)
			diag__corruption(loader->diag, "'%s' lacks its member '%s'", loader->name,
					 line);
	}
	return 0;
}

static int add_unpacked_archive(struct loader *loader)
{
	const struct archive_member *member =
		unpacked_archive__find(loader->unpacked, SYMBOL_ARCHIVE_MANIFEST);
	struct buf text = {};
	int err = 0;

	if (member) {
		unpacked_archive__load(loader->unpacked, member, &text, MAX_MANIFEST_SIZE);
		err = parse_manifest(loader, (char *)buf__text(&text));
		buf__exit(&text);
	}
	hash__for_each(member, &loader->unpacked->members)
		add_archived_file_by_path(loader, member);
	return err;
}

static int add_stream(struct symbol_archive *archive, struct stream *stream, struct diag *diag)
{
	const char *name = stream->name;
	struct unpacked_archive *unpacked = NULL;
	int err = unpacked_archive__open(&unpacked, stream, diag);

	vec__push(&archive->owned, unpacked);
	return err ?: add_unpacked_archive(&(struct loader){ archive, unpacked, name, diag });
}

/* perf archive --all puts a tarball of the binaries beside the recording. */
static int add_own(struct symbol_archive *archive, const struct input *input)
{
	const struct unpacked_archive *unpacked = input->env.unpacked;
	int err = add_unpacked_archive(
		&(struct loader){ archive, unpacked, input->name, input->diag });
	struct stream inner;

	if (err || stream__open_member(&inner, unpacked,
				       unpacked_archive__find(unpacked, "perf.symbols.tar.bz2"),
				       input->name))
		return err;
	return add_stream(archive, &inner, input->diag);
}

/* @path may be a directory just as well. */
static int add_named(struct symbol_archive *archive, const char *path, struct diag *diag)
{
	struct stream stream;
	struct stat status;
	int fd;

	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return 0;
	fd = file__open_regular(path, NULL);
	if (fd < 0)
		return diag__cannot(diag, fd, "open", path);
	stream__init(&stream, fd, path);
	return add_stream(archive, &stream, diag);
}

int symbol_archive__open(struct symbol_archive **result, const struct input *input,
			 const struct symbol_opts *opts)
{
	struct symbol_archive *archive = *result = mem__zalloc(1, sizeof(*archive));
	int err = 0;

	archive->items = HASH_OF(struct archived_file);
	if (input->env.unpacked)
		err = add_own(archive, input);
	if (!err && opts->symfs && *opts->symfs)
		err = add_named(archive, opts->symfs, input->diag);
	vec__for_each(path, &opts->debug_dirs)
		err = err ?: add_named(archive, *path, input->diag);
	return err;
}

void symbol_archive__delete(struct symbol_archive *archive)
{
	if (!archive)
		return;
	vec__for_each(unpacked, &archive->owned)
		unpacked_archive__delete(*unpacked);
	vec__exit(&archive->owned);
	hash__exit(&archive->items);
	arena__exit(&archive->arena);
	free(archive);
}

/* Archives hold these keys, so another digest means another SYMBOL_ARCHIVE_VERSION. */
u64 symbol_archive__key(const struct dso_state *dso)
{
	const struct file_identity *is = &dso->identity;
	struct buf text __cleanup(buf__exit) = {};

	buf__printf(&text, "%x:%x %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %d %d %d %s ",
		    is->major, is->minor, is->inode, is->generation, is->address, is->size, is->pid,
		    is->is_guest, is->is_32_bit, dso->public.path);
	build_id__format(&is->build_id, &text);
	return XXH64(text.data, text.size, 0);
}

const struct archived_file *symbol_archive__find_by_name(const struct symbol_archive *archive,
							 const char *name)
{
	return hash__find(&archive->items, name, strlen(name));
}

const struct archived_file *symbol_archive__find_for(const struct symbol_archive *archive,
						     const struct dso_state *dso, const char *kind)
{
	char label[64];

	if (!hash__nr(&archive->items))
		return NULL;
	snprintf(label, sizeof(label), "%016" PRIx64 "/%s", symbol_archive__key(dso), kind);
	return symbol_archive__find_by_name(archive, label);
}

const struct archived_file *symbol_archive__find_by_id(const struct symbol_archive *archive,
						       const struct build_id *id, const char *kind)
{
	struct buf label __cleanup(buf__exit) = {};

	format_id_label(build_id__text(id).hex, 2UL * id->size, kind, &label);
	return symbol_archive__find_by_name(archive, buf__text(&label));
}

int archived_file__load(const struct archived_file *item, struct buf *out)
{
	return unpacked_archive__load(item->unpacked, item->member, out, MAX_FILE_SIZE);
}

int archived_file__open(const struct archived_file *item, struct binary **binary)
{
	struct buf bytes = {};
	int err = archived_file__load(item, &bytes);

	if (err)
		buf__exit(&bytes);
	return err ?: binary__from_memory(binary, item->location, bytes.data, bytes.size);
}
