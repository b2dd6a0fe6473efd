// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "util/archive/unpacked-archive.h"
#include "util/base/text.h"

#define BLOCK_SIZE	 (128 * KiB)
#define MAX_PADDING	 (16 * MiB)
#define TAR_MAGIC_OFFSET 257
#define DIRECTORY_SUFFIX ".data/data" /* of a --threads or --kcore recording */

struct unpacker {
	struct stream packed;
	struct archive *archive;
	struct archive_entry *entry; /* the one that is open; NULL at the end */
	struct diag *diag;
	locale_t utf8; /* may be 0 */
	u8 block[BLOCK_SIZE];
};

static la_ssize_t read_packed(struct archive *archive, void *context, const void **block)
{
	struct unpacker *unpacker = context;
	ssize_t got = stream__read(&unpacker->packed, unpacker->block, BLOCK_SIZE);

	*block = unpacker->block;
	if (got < 0)
		archive_set_error(archive, (int)-got, "%s", strerror((int)-got));
	return got < 0 ? ARCHIVE_FATAL : got;
}

/* What came before the corruption still counts. */
static void stop_at_corruption(struct unpacker *unpacker)
{
	diag__corruption(unpacker->diag, "cannot unpack all of '%s': %s", unpacker->packed.name,
			 archive_error_string(unpacker->archive) ?: "it is truncated or corrupt");
	unpacker->entry = NULL;
}

static void open_next_entry(struct unpacker *unpacker)
{
	/* libarchive gives no path that the locale cannot spell. */
	locale_t previous = uselocale(unpacker->utf8);
	int status = archive_read_next_header(unpacker->archive, &unpacker->entry);

	uselocale(previous);
	if (status == ARCHIVE_EOF)
		unpacker->entry = NULL;
	else if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
		stop_at_corruption(unpacker);
}

/* gzip has a decoder of its own: see gunzip.h. */
static void support_filters(struct archive *archive)
{
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_lz4(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
}

/* Takes over @packed. Unless it @needs_members, an archive is just so many bytes. */
static struct unpacker *new_unpacker(struct stream *packed, bool needs_members, struct diag *diag)
{
	struct unpacker *unpacker = mem__zalloc(1, sizeof(*unpacker));
	struct archive *archive = unpacker->archive = mem__check(archive_read_new());

	unpacker->packed = stream__consume(packed);
	unpacker->diag = diag;
	unpacker->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	support_filters(archive);
	if (needs_members) {
		archive_read_support_format_tar(archive);
		archive_read_support_format_zip_streamable(archive);
	}
	archive_read_support_format_raw(archive);
	archive_read_support_format_empty(archive);
	if (archive_read_open(archive, unpacker, NULL, read_packed, NULL))
		stop_at_corruption(unpacker);
	else
		open_next_entry(unpacker);
	return unpacker;
}

static void delete_unpacker(void *decoder)
{
	struct unpacker *unpacker = decoder;

	archive_read_free(unpacker->archive);
	if (unpacker->utf8)
		freelocale(unpacker->utf8);
	stream__exit(&unpacker->packed);
	free(unpacker);
}

static ssize_t read_unpacked(void *decoder, void *data, size_t size)
{
	struct unpacker *unpacker = decoder;
	ssize_t got = 0;

	/* A call that meets corruption returns nothing, so ask for little at a time. */
	if (unpacker->entry)
		got = archive_read_data(unpacker->archive, data, min(size, 16 * KiB));
	if (got < 0)
		stop_at_corruption(unpacker);
	return max(got, 0);
}

/* libarchive sees only the start, so a filter that claims it usually fails for want of the rest. */
static bool is_compressed(struct stream *stream)
{
	char start[64] = "";
	/* A failure shows again at the next read. */
	ssize_t size = stream__peek(stream, start, sizeof(start));
	struct archive *archive;
	bool is_claimed;

	/* Loading libarchive would take a tenth of the time of a small report. */
	if (!memcmp(start, "PERFILE2", strlen("PERFILE2")))
		return false;
	archive = mem__check(archive_read_new());
	support_filters(archive);
	archive_read_support_format_raw(archive);
	is_claimed = size > 0 && (archive_read_open_memory(archive, start, size) ||
				  archive_filter_count(archive) > 1);
	archive_read_free(archive);
	return is_claimed;
}

/*
 * A separate pass, so that it can be read to its end: libarchive stops at the end of a tar file,
 * which may be short of the checksum. It would copy a plain file too, but then the input could not
 * be read in parallel.
 */
void stream__decompress(struct stream *stream, struct diag *diag)
{
	stream__decode_gzip(stream, diag);
	if (is_compressed(stream))
		stream__decode(stream, new_unpacker(stream, false, diag), read_unpacked,
			       delete_unpacker);
}

static bool has_members(const struct unpacker *unpacker)
{
	return unpacker->entry && archive_format(unpacker->archive) != ARCHIVE_FORMAT_RAW;
}

static int read_members(struct unpacker *unpacker, struct unpacked_archive **unpacked)
{
	const char *name = unpacker->packed.name;
	int err = unpacked_archive__new(unpacked);

	while (!err && unpacker->entry) {
		const char *path = archive_entry_pathname(unpacker->entry) ?: "unnamed";

		if (archive_entry_filetype(unpacker->entry) == AE_IFREG)
			err = unpacked_archive__add(*unpacked, path, unpacker->archive,
						    unpacker->entry);
		if (!err)
			open_next_entry(unpacker);
	}
	/* The checksum comes after a tar file's padding. */
	if (!err && unpacker->packed.decode)
		stream__skip(&unpacker->packed, MAX_PADDING);
	if (err == -EBADMSG)
		stop_at_corruption(unpacker);
	else if (err == -EFBIG)
		return diag__error(unpacker->diag, err, "'%s' holds more than %lu GiB or %d files",
				   name, UNPACKED_ARCHIVE_MAX_SIZE >> 30,
				   UNPACKED_ARCHIVE_MAX_NR_MEMBERS);
	else if (err)
		return diag__cannot(unpacker->diag, err, "keep a temporary copy of", name);
	return 0;
}

int unpacked_archive__open(struct unpacked_archive **unpacked, struct stream *stream,
			   struct diag *diag)
{
	const char *name = stream->name;
	struct unpacker *unpacker;
	int err;

	stream__decompress(stream, diag);
	unpacker = new_unpacker(stream, true, diag);
	err = has_members(unpacker) ?
		      read_members(unpacker, unpacked) :
		      diag__error(diag, -EINVAL, "'%s' is no tar or zip archive", name);
	delete_unpacker(unpacker);
	return err;
}

enum match_rank {
	UNLIKE,
	ANY_FILE,
	NAMED_DATA,
	NAMED_TEXT, /* perfcollect's perf.data means little on another machine, but its text does */
};

static enum match_rank get_recording_rank(const char *path)
{
	const char *name = text__basename(path);

	if (*name == '.' || text__ends_with(name, ".map"))
		return UNLIKE;
	if (text__ends_with(name, ".data.txt"))
		return NAMED_TEXT;
	return text__ends_with(name, ".data") || text__ends_with(path, DIRECTORY_SUFFIX) ?
		       NAMED_DATA :
		       ANY_FILE;
}

static const struct archive_member *find_recording(const struct input *input)
{
	const struct archive_member *member, *selected = NULL;
	enum match_rank best = ANY_FILE;
	size_t nr_candidates = 0;

	hash__for_each(member, &input->env.unpacked->members) {
		enum match_rank match_rank = get_recording_rank(member->path);

		if (match_rank > best || (match_rank == best && !selected)) {
			best = match_rank;
			selected = member;
			nr_candidates = 0;
		} else {
			nr_candidates += match_rank == best;
		}
	}
	if (selected && !nr_candidates)
		return selected;
	if (best == ANY_FILE)
		diag__error(input->diag, 0, "no member of '%s' is named '*.data.txt' or '*.data'",
			    input->name);
	else
		diag__error(input->diag, 0, "'%s' holds %zu recordings, and not just '%s'",
			    input->name, nr_candidates + 1, selected->path);
	diag__hint(input->diag, "unpack it, and name the recording");
	return NULL;
}

static int open_member(struct input *input)
{
	const struct archive_member *member = find_recording(input);
	struct env *env = &input->env;

	if (!member)
		return -ENOENT;
	stream__open_member(&input->stream, env->unpacked, member, input->name);
	env->modified = member->modified;
	env->is_live = false;
	env->directory = NULL;
	if (text__ends_with(member->path, DIRECTORY_SUFFIX))
		env->directory = arena__strndup(&env->arena, member->path,
						strlen(member->path) - strlen("/data"));
	return 0;
}

static bool is_archive(struct stream *stream)
{
	char start[TAR_MAGIC_OFFSET + sizeof("ustar  ")] = "";

	stream__peek(stream, start, sizeof(start) - 1);
	return text__starts_with(start, "PK\3\4") || !strcmp(start + TAR_MAGIC_OFFSET, "ustar") ||
	       (strlen(start) < TAR_MAGIC_OFFSET && !strcmp(start + TAR_MAGIC_OFFSET, "ustar  "));
}

int input__unpack(struct input *input)
{
	struct unpacker *unpacker;
	int err;

	stream__decompress(&input->stream, input->diag);
	if (!is_archive(&input->stream))
		return 0;
	unpacker = new_unpacker(&input->stream, true, input->diag);
	if (!has_members(unpacker)) {
		stream__decode(&input->stream, unpacker, read_unpacked, delete_unpacker);
		return 0;
	}
	err = read_members(unpacker, &input->env.unpacked);
	delete_unpacker(unpacker);
	return err ?: open_member(input);
}
