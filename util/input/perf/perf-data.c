// SPDX-License-Identifier: GPL-2.0-only
/*
 * The perf.data container. A file is a header that points to the attrs and to the records, then a
 * table of feature sections. A pipe has a 16-byte header and only records. A directory (perf
 * record --threads) has such a file as "data", and more records in data.0, data.1 and so on.
 *
 * Corruption to a header is reported and is no error: the input then holds what could be read.
 */
#include "util/input/perf/perf-data.h"

#include "util/input/perf/features.h"
#include "util/input/perf/perf-source.h"
#include "util/input/perf/user-records.h"

#define MAGIC_SIZE	 sizeof(u64)
#define PIPE_HEADER_SIZE offsetof(struct file_header, attr_size)
#define OLD_HEADER_SIZE	 offsetof(struct file_header, features)
#define MAX_CPUS	 8192 /* as in the kernel */
#define MAX_HEADER_SIZE	 4096
/* Of what follows the last section: lists of ids, and the checksum of a compressed file. */
#define MAX_UNDECLARED_SIZE (16 * MiB)

/* Reads the sections of one file. */
struct loader {
	struct input *input;
	u64 budget; /* sections do not overlap, so together they are no larger than the file */
	struct buf scratch;
};

bool perf_data__has_magic(const void *start, size_t size)
{
	size = min(size, MAGIC_SIZE);
	return size && (!memcmp(start, "PERFILE2", size) || !memcmp(start, "PERFFILE", size) ||
			(size == MAGIC_SIZE && !memcmp(start, "2ELIFREP", size)));
}

/* Returns the section's bytes, valid until the next call. All of it is there, or none. */
static struct cursor load(struct loader *loader, struct file_section section)
{
	struct cursor missing = { .overrun = true };
	char *bytes;

	if (section.size > loader->budget)
		return missing;
	bytes = buf__reserve(&loader->scratch, section.size);
	if (stream__read_at(&loader->input->stream, bytes, section.size, section.offset) !=
	    (ssize_t)section.size)
		return missing;
	loader->budget -= section.size;
	return cursor__over(bytes, section.size, loader->input->evlist.swap);
}

/* Likewise, for bytes that must last. */
static struct cursor load_copy(struct loader *loader, struct file_section section)
{
	struct cursor cursor = load(loader, section);

	cursor.at = arena__copy(&loader->input->env.arena, cursor.at, cursor.left);
	return cursor;
}

static struct file_section read_section(struct cursor *cursor)
{
	struct file_section section;

	section.offset = cursor__u64(cursor);
	section.size = cursor__u64(cursor);
	return section;
}

static bool has_feature(const struct file_header *header, unsigned int feature)
{
	return header->features[feature / 64] & BIT(feature % 64);
}

static void read_bitmap(struct file_header *header, struct cursor *cursor)
{
	bool is_big_endian = cursor->swap != HOST_IS_BIG_ENDIAN;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		header->features[i] = cursor__u64(cursor);
	/* It is an array of the writer's long. Every perf sets HOSTNAME, which tells the width. */
	if (!is_big_endian || has_feature(header, FEATURE_HOSTNAME) ||
	    !has_feature(header, FEATURE_HOSTNAME + 32))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
}

/* Returns false if the header is truncated or makes no sense. */
static bool read_header(struct input *input, struct cursor cursor)
{
	struct file_header *header = &input->header;

	/* The oldest magic is the same in both byte orders, but a size is small in only one. */
	header->magic = cursor__u64(&cursor);
	cursor.swap = cursor.left >= sizeof(u64) && load_u64(cursor.at, false) > MAX_HEADER_SIZE;
	input->evlist.swap = cursor.swap;
	header->size = cursor__u64(&cursor);
	if (header->size == PIPE_HEADER_SIZE)
		return true;
	header->attr_size = cursor__u64(&cursor);
	header->attrs = read_section(&cursor);
	header->data = read_section(&cursor);
	header->event_types = read_section(&cursor);
	if (header->size >= sizeof(*header))
		read_bitmap(header, &cursor);
	return !cursor.overrun && header->size >= OLD_HEADER_SIZE &&
	       header->size <= MAX_HEADER_SIZE &&
	       header->attr_size >= PERF_ATTR_SIZE_VER0 + sizeof(struct file_section);
}

static int read_attrs(struct loader *loader)
{
	struct input *input = loader->input;
	struct cursor attrs = load_copy(loader, input->header.attrs);
	size_t attr_size = input->header.attr_size - sizeof(struct file_section);
	bool is_complete = !attrs.overrun;
	int err = 0;

	while (!err && attrs.left >= input->header.attr_size) {
		const void *attr = cursor__bytes(&attrs, attr_size);
		struct cursor ids = load(loader, read_section(&attrs));

		is_complete &= !ids.overrun;
		err = input__add_event(input, attr, attr_size, ids);
	}
	if (!is_complete || attrs.left)
		diag__corruption(input->diag, "the list of events in '%s' is truncated or corrupt",
				 input->name);
	return err;
}

static void read_features(struct loader *loader, u64 table_offset)
{
	struct input *input = loader->input;
	unsigned int nr_missing = 0;

	for (unsigned int feature = 0; feature < FEATURE_NR_BITS; feature++) {
		struct cursor entry, bytes;

		if (!has_feature(&input->header, feature))
			continue;
		entry = load(loader,
			     (struct file_section){ table_offset, sizeof(struct file_section) });
		table_offset += sizeof(struct file_section);
		bytes = load_copy(loader, read_section(&entry));
		if (entry.overrun || bytes.overrun)
			nr_missing++;
		else
			input->env.features[feature] =
				(struct feature_bytes){ bytes.at, bytes.left, true };
	}
	if (nr_missing)
		diag__corruption(
			input->diag,
			"%u of the sections that describe the machine in '%s' are truncated or corrupt",
			nr_missing, input->name);
}

/* Returns where the records end. */
static u64 read_trailer(struct loader *loader)
{
	struct input *input = loader->input;
	struct file_section data = input->header.data;
	u64 size = input->stream.size;

	input->is_truncated = !data.size || data.offset > size || data.size > size - data.offset;
	if (!input->is_truncated) {
		read_features(loader, data.offset + data.size);
		return data.offset + data.size;
	}
	if (data.size)
		diag__corruption(input->diag,
				 "'%s' is truncated: it has %" PRIu64 " of its %" PRIu64
				 " bytes of records",
				 input->name, size - min(data.offset, size), data.size);
	else
		diag__corruption(input->diag,
				 "'%s' is unfinished: its recorder was killed, or is still running",
				 input->name);
	diag__hint(input->diag, "every whole record was read, but build-ids and event names are "
				"written last, and are missing");
	return READER_NO_END;
}

static int add_thread_file(struct input *input, u32 index)
{
	char *path = arena__printf(&input->env.arena, "%s/data.%u", input->env.directory, index);
	u32 expected = input->thread_files.nr ? vec__last(&input->thread_files) + 1 : 0;
	struct stream stream;
	int err = input__open_thread_file(input, index, &stream);

	if (err == -ENOENT)
		return 0;
	if (err)
		return diag__cannot(input->diag, err, "open", path);
	if (index != expected)
		diag__corruption(input->diag, "'%s' lacks data.%u and the samples in it",
				 input->name, expected);
	vec__push(&input->thread_files, index);
	stream.name = path;
	return perf_source__add(input, &stream, 0, READER_NO_END);
}

/* There is one for each CPU that was recorded, numbered with no gap. */
static int add_thread_files(struct input *input)
{
	u32 nr_cpus = min(input->env.nr_cpus_available, MAX_CPUS);
	int err = 0;

	for (u32 index = 0; !err && (index < nr_cpus || index == input->thread_files.nr); index++)
		err = add_thread_file(input, index);
	return err;
}

/* --kcore makes a directory too, but of version 0, with all its records in the one file. */
static bool needs_thread_files(const struct input *input)
{
	const struct feature_bytes *format = &input->env.features[FEATURE_DIR_FORMAT];

	return format->size >= sizeof(u64) && load_u64(format->data, input->evlist.swap);
}

static int open_file(struct input *input)
{
	struct loader loader = { .input = input, .budget = input->stream.size };
	struct cursor event_types;
	int err = read_attrs(&loader);
	u64 end;

	if (!err && input->evlist.events.nr) {
		event_types = load(&loader, input->header.event_types);
		input__read_event_types(input, &event_types);
		end = read_trailer(&loader);
		err = perf_source__add(input, &input->stream, input->header.data.offset, end);
	} else if (!err) {
		diag__corruption(input->diag, "no events in '%s'", input->name);
	}
	buf__exit(&loader.scratch);
	if (!err && input->env.directory && input->sources.nr)
		err = add_thread_files(input);
	if (!err && input->sources.nr == 1 && needs_thread_files(input)) {
		diag__corruption(input->diag, "'%s' lacks the data.N files that hold its samples",
				 input->name);
		diag__hint(input->diag,
			   "name the whole directory that perf record --threads wrote");
	}
	return err;
}

static u64 get_section_end(struct file_section section)
{
	return section.offset + min(section.size, INT64_MAX - min(section.offset, INT64_MAX));
}

/* Returns the size that the header and the feature table declare, as far as @copy has them. */
static u64 get_declared_size(const struct stream *copy, void *context)
{
	const struct input *input = context;
	const struct file_header *header = &input->header;
	struct file_section table[FEATURE_NR_BITS];
	u64 data_end = get_section_end(header->data), nr_features = 0;
	u64 end = max(data_end, get_section_end(header->attrs));
	struct cursor cursor;
	ssize_t size;

	if (!header->data.size)
		return UINT64_MAX;
	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		nr_features += __builtin_popcountll(header->features[i]);
	size = stream__read_at(copy, table, nr_features * sizeof(*table), data_end);
	for (cursor = cursor__over(table, max(size, 0), input->evlist.swap); cursor.left;) {
		u64 section_end = get_section_end(read_section(&cursor));

		end = max(end, section_end);
	}
	return end + min(MAX_UNDECLARED_SIZE, ~end);
}

int perf_data__open(struct input *input)
{
	struct stream *stream = &input->stream;
	u8 start[sizeof(struct file_header)];
	ssize_t size = stream__peek(stream, start, sizeof(start));
	int err;

	if (!read_header(input, cursor__over(start, max(size, 0), false))) {
		diag__corruption(input->diag, "the header of '%s' is truncated or corrupt",
				 input->name);
		return 0;
	}
	if (input->header.size == PIPE_HEADER_SIZE) {
		input->traits = INPUT_HAS_RECORDS;
		err = input->keeps_bytes ? input__spool(input, NULL) : 0;
		if (err)
			return err;
		input->can_rescan = stream->seekable;
		stream__skip(stream, PIPE_HEADER_SIZE);
		return perf_source__add(input, stream, PIPE_HEADER_SIZE, READER_NO_END);
	}
	input->traits = INPUT_HAS_RECORDS | INPUT_HAS_FILE_HEADER;
	input->can_rescan = true;
	return input__spool(input, get_declared_size) ?: open_file(input);
}
