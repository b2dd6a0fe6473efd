// SPDX-License-Identifier: GPL-2.0-only
/*
 * LLVM's binary formats. Numbers are ULEBs, but for the table of sections and hashed names. The
 * old format is a summary, the names and the profiles. The extensible one puts each of those in a
 * section, and adds more: contexts, an index by which a compiler reads only what its file needs,
 * and checksums and attributes.
 */
#include "util/pgo/write.h"

#define MAGIC		 0x5350524f46343200ULL /* "SPROF42", and the format's number */
#define FORMAT_EXTBINARY 0x04
#define FORMAT_BINARY	 0xff
#define VERSION		 103

enum section_type {
	SECTION_SUMMARY = 1,
	SECTION_NAMES = 2,
	SECTION_SYMBOLS = 3,
	SECTION_OFFSETS = 4,
	SECTION_METADATA = 5,
	SECTION_CONTEXTS = 6,
	SECTION_PROFILES = 32,
};

#define SUMMARY_HAS_CONTEXTS	      BIT(33)
#define SUMMARY_HAS_FS_DISCRIMINATORS BIT(34)
#define SUMMARY_IS_PREINLINED	      BIT(36)
#define NAMES_ARE_HASHES	      (BIT(32) | BIT(33))
#define NAMES_HAVE_UNIQUE_SUFFIXES    BIT(34)
#define OFFSETS_ARE_ORDERED	      BIT(32)
#define METADATA_HAS_CHECKSUMS	      BIT(32)
#define METADATA_HAS_ATTRIBUTES	      BIT(33)

struct writer {
	const struct pgo_profile *profile;
	struct buf *out;
	bool use_md5;
	const struct buf *symbols;
	struct pgo_names names;
	struct pgo_nodes top; /* contexts are sorted, so that each follows its callers */
	u64 *sizes;	      /* of those in the section of profiles */
	void (*put_item)(struct writer *writer, size_t index);
};

static void put(struct writer *writer, u64 value)
{
	buf__add_uleb(writer->out, value);
}

static void put_name(struct writer *writer, const struct name *name)
{
	put(writer, pgo_names__index(&writer->names, name));
}

static void put_location(struct writer *writer, u64 location)
{
	put(writer, location__offset(location));
	put(writer, location__discriminator(location));
}

/* What a top-level profile is known by: its context, or else its name. */
static void put_identity(struct writer *writer, size_t index)
{
	if (writer->profile->has_contexts)
		put(writer, index);
	else
		put_name(writer, writer->top.at[index]->name);
}

static void format_item(const void *context, size_t index, struct buf *out)
{
	struct writer writer = *(const struct writer *)context;

	writer.out = out;
	writer.put_item(&writer, index);
}

/* Calls @put_item for each top-level profile, on every worker. */
static void put_items(struct writer *writer, void (*put_item)(struct writer *writer, size_t index))
{
	writer->put_item = put_item;
	buf__add_items(writer->out, writer->top.nr, format_item, writer, writer->profile->pool);
}

static void add_uleb(struct buf *out, u64 value, size_t size)
{
	buf__add_uleb(out, value);
}

/* Each of these writes a section and returns its flags. */
static u64 write_summary(struct writer *writer)
{
	const struct pgo_profile *profile = writer->profile;

	pgo_profile__write_summary(profile, add_uleb, writer->out);
	return (profile->has_contexts ? SUMMARY_HAS_CONTEXTS : 0) |
	       (profile->has_fs_discriminators ? SUMMARY_HAS_FS_DISCRIMINATORS : 0) |
	       (profile->is_preinlined ? SUMMARY_IS_PREINLINED : 0);
}

static u64 write_names(struct writer *writer)
{
	u64 flags = writer->use_md5 ? NAMES_ARE_HASHES : 0;

	put(writer, writer->names.sorted.nr);
	vec__for_each(name, &writer->names.sorted) {
		if (writer->use_md5)
			buf__add_le(writer->out, (*name)->guid, sizeof(u64));
		else
			buf__add(writer->out, (*name)->text, strlen((*name)->text) + 1);
		if (strstr((*name)->text, ".__uniq."))
			flags |= NAMES_HAVE_UNIQUE_SUFFIXES;
	}
	return flags;
}

static void put_frames(struct writer *writer, const struct pgo_node *node, u64 location, u32 depth)
{
	if (node->parent)
		put_frames(writer, node->parent, node->location, depth + 1);
	else
		put(writer, depth);
	put_name(writer, node->name);
	put_location(writer, location);
}

static void put_context(struct writer *writer, size_t index)
{
	put_frames(writer, writer->top.at[index], 0, 1);
}

static u64 write_contexts(struct writer *writer)
{
	put(writer, writer->profile->has_contexts ? writer->top.nr : 0);
	if (writer->profile->has_contexts)
		put_items(writer, put_context);
	return 0;
}

/* Profiles and metadata both end in the same for each inlined copy. */
static void put_inlined(struct writer *writer, const struct pgo_node *node,
			void (*put_rest)(struct writer *writer, const struct pgo_node *node))
{
	struct pgo_nodes inlined __cleanup(vec__cleanup) = {};

	pgo_profile__list_inlined(writer->profile, node, &inlined);
	put(writer, inlined.nr);
	vec__for_each(child, &inlined) {
		put_location(writer, (*child)->location);
		put_name(writer, (*child)->name);
		put_rest(writer, *child);
	}
}

static void put_body(struct writer *writer, const struct pgo_node *node)
{
	u32 cursor = 0;

	put(writer, node->total);
	put(writer, node->lines.nr);
	vec__for_each(line, &node->lines) {
		struct pgo_entries calls = pgo_node__calls_at(node, line, &cursor);

		put_location(writer, line->location);
		put(writer, line->count);
		put(writer, calls.nr);
		vec__for_each(call, &calls) {
			put_name(writer, call->name);
			put(writer, call->count);
		}
	}
	put_inlined(writer, node, put_body);
}

static void put_profile(struct writer *writer, size_t index)
{
	size_t start = writer->out->size;

	put(writer, writer->top.at[index]->head);
	put_identity(writer, index);
	put_body(writer, writer->top.at[index]);
	writer->sizes[index] = writer->out->size - start;
}

static u64 write_profiles(struct writer *writer)
{
	put_items(writer, put_profile);
	return 0;
}

static u64 write_symbols(struct writer *writer)
{
	buf__add(writer->out, writer->symbols->data, writer->symbols->size);
	return 0;
}

static u64 write_offsets(struct writer *writer)
{
	put(writer, writer->top.nr);
	for (u64 i = 0, offset = 0; i < writer->top.nr; offset += writer->sizes[i++]) {
		put_identity(writer, i);
		put(writer, offset);
	}
	return writer->profile->has_contexts ? OFFSETS_ARE_ORDERED : 0;
}

static u64 get_metadata_flags(const struct pgo_profile *profile)
{
	return (profile->has_probes ? METADATA_HAS_CHECKSUMS : 0) |
	       (profile->has_contexts || profile->is_nested ? METADATA_HAS_ATTRIBUTES : 0);
}

static void put_metadata(struct writer *writer, const struct pgo_node *node)
{
	if (get_metadata_flags(writer->profile) & METADATA_HAS_CHECKSUMS)
		put(writer, node->checksum);
	if (get_metadata_flags(writer->profile) & METADATA_HAS_ATTRIBUTES)
		put(writer, node->attributes);
	if (!writer->profile->has_contexts)
		put_inlined(writer, node, put_metadata);
}

static void put_top_metadata(struct writer *writer, size_t index)
{
	put_identity(writer, index);
	put_metadata(writer, writer->top.at[index]);
}

static u64 write_metadata(struct writer *writer)
{
	if (get_metadata_flags(writer->profile))
		put_items(writer, put_top_metadata);
	return get_metadata_flags(writer->profile);
}

/* Sections are read in the order of the table, where the index has to precede the profiles. */
static const struct section_kind {
	enum section_type type;
	int row;
	u64 (*write)(struct writer *writer);
} sections[] = {
	{ SECTION_SUMMARY, 0, write_summary },	 { SECTION_NAMES, 1, write_names },
	{ SECTION_CONTEXTS, 2, write_contexts }, { SECTION_PROFILES, 4, write_profiles },
	{ SECTION_SYMBOLS, 5, write_symbols },	 { SECTION_OFFSETS, 3, write_offsets },
	{ SECTION_METADATA, 6, write_metadata },
};

static void start_file(struct writer *writer, u64 format)
{
	pgo_profile__list_top(writer->profile, &writer->top);
	if (writer->profile->has_contexts)
		vec__sort(&writer->top, pgo_node__compare_contexts);
	writer->sizes = mem__zalloc(writer->top.nr, sizeof(u64));
	pgo_names__init(&writer->names, writer->profile);
	put(writer, MAGIC | format);
	put(writer, VERSION);
}

static void finish_file(struct writer *writer)
{
	pgo_names__exit(&writer->names);
	vec__exit(&writer->top);
	free(writer->sizes);
}

void pgo_profile__write_extbinary(const struct pgo_profile *profile, bool use_md5,
				  const struct buf *symbols, struct buf *out)
{
	struct writer writer = { profile, out, use_md5, symbols };
	u64 table[ARRAY_SIZE(sections)][4];
	size_t file_start = out->size, table_start;

	start_file(&writer, FORMAT_EXTBINARY);
	buf__add_le(out, ARRAY_SIZE(sections), sizeof(u64));
	table_start = out->size;
	buf__repeat(out, 0, sizeof(table));
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		u64 *row = table[sections[i].row], start = out->size;

		row[0] = htole64(sections[i].type);
		row[1] = htole64(sections[i].write(&writer));
		row[2] = htole64(start - file_start);
		row[3] = htole64(out->size - start);
	}
	memcpy(out->data + table_start, table, sizeof(table));
	finish_file(&writer);
}

void pgo_profile__write_binary(const struct pgo_profile *profile, struct buf *out)
{
	struct writer writer = { profile, out };

	start_file(&writer, FORMAT_BINARY);
	write_summary(&writer);
	write_names(&writer);
	write_profiles(&writer);
	finish_file(&writer);
}
