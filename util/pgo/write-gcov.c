// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file that GCC's -fauto-profile reads: little-endian words of 32 bits, and counters of 64. A
 * header, then sections that each start with a tag and a length in words: the names, the functions,
 * and an empty list of modules. GCC reads no further.
 *
 * Version 3 adds a summary before the names, which has a tag but no length; a table of source
 * files, and each name's index in it; and a timestamp for each top-level function.
 */
#include "util/pgo/write.h"

#define GCOV_MAGIC     0x67636461 /* "gcda" */
#define TAG_SUMMARY    0xa8000000
#define TAG_NAMES      0xaa000000
#define TAG_FUNCTIONS  0xac000000
#define TAG_MODULES    0xae000000
#define INDIRECT_CALLS 7 /* the type of a histogram */
#define NO_TIMESTAMP   0 /* GCC then does not order the function by its first call */

struct gcov_line {
	const struct pgo_entry *line;
	struct pgo_entries calls;
};

struct writer {
	const struct pgo_profile *profile;
	struct buf *out;
	bool is_version_3;
	struct pgo_names names;
};

static void put_word(struct writer *writer, u32 value)
{
	buf__add_le(writer->out, value, sizeof(value));
}

static void put_counter(struct writer *writer, u64 value)
{
	buf__add_le(writer->out, value, sizeof(value));
}

static void put_location(struct writer *writer, u64 location)
{
	put_word(writer, location__offset(location) << 16 | (u16)location__discriminator(location));
}

/* Name 0 is empty. */
static u32 get_index(const struct writer *writer, const struct name *name)
{
	return pgo_names__index(&writer->names, name) + 1;
}

static void put_string(struct writer *writer, const char *text)
{
	put_word(writer, strlen(text) + 1);
	buf__add(writer->out, text, strlen(text) + 1);
}

static void write_names(struct writer *writer)
{
	put_word(writer, writer->names.sorted.nr + 1);
	put_string(writer, "");
	vec__for_each(name, &writer->names.sorted)
		put_string(writer, (*name)->text);
}

/*
 * GCC finds a name's file by the name's text, so each text can be listed only once. Functions that
 * share a name get the suffix that LTO would give them, which GCC removes again.
 */
static void put_unique_name(struct writer *writer, size_t index)
{
	const struct name **sorted = writer->names.sorted.at;
	const char *text = sorted[index]->text;
	char *unique;

	if ((!index || strcmp(sorted[index - 1]->text, text)) &&
	    (index + 1 == writer->names.sorted.nr || strcmp(sorted[index + 1]->text, text))) {
		put_string(writer, text);
		return;
	}
	unique = mem__printf("%s.lto_priv.%zu", text, index);
	put_string(writer, unique);
	free(unique);
}

static u32 intern_file(struct hash *files, const struct name *name)
{
	return hash__id(hash__intern(files, name->file->text, name->file->length, NULL));
}

static void write_files_and_names(struct writer *writer)
{
	struct hash files __cleanup(hash__exit) = {};
	const void *file;

	hash__intern(&files, "", 0, NULL);
	vec__for_each(name, &writer->names.sorted)
		intern_file(&files, *name);
	put_word(writer, hash__nr(&files));
	hash__for_each(file, &files)
		put_string(writer, hash__key(&files, file));

	put_word(writer, writer->names.sorted.nr + 1);
	put_string(writer, "");
	put_word(writer, 0);
	for (size_t i = 0; i < writer->names.sorted.nr; i++) {
		put_unique_name(writer, i);
		put_word(writer, intern_file(&files, writer->names.sorted.at[i]));
	}
}

/* GCC 12 ignores discriminators and keeps a line's last count, so the greatest has to be last. */
static int compare_lines(const void *left, const void *right)
{
	const struct pgo_entry *a = ((const struct gcov_line *)left)->line;
	const struct pgo_entry *b = ((const struct gcov_line *)right)->line;

	return compare(location__offset(a->location), location__offset(b->location)) ?:
		       compare(a->count, b->count)				     ?:
		       compare(a->location, b->location);
}

static void put_lines(struct writer *writer, const struct pgo_node *node)
{
	VEC(struct gcov_line) lines __cleanup(vec__cleanup) = {};
	u32 cursor = 0;

	vec__for_each(line, &node->lines)
		vec__push(&lines,
			  (struct gcov_line){ line, pgo_node__calls_at(node, line, &cursor) });
	vec__sort(&lines, compare_lines);
	vec__for_each(at, &lines) {
		put_location(writer, at->line->location);
		put_word(writer, at->calls.nr);
		put_counter(writer, at->line->count);
		vec__for_each(call, &at->calls) {
			put_word(writer, INDIRECT_CALLS);
			put_counter(writer, get_index(writer, call->name));
			put_counter(writer, call->count);
		}
	}
}

static void put_instance(struct writer *writer, const struct pgo_node *node)
{
	put_word(writer, get_index(writer, node->name));
	put_word(writer, node->lines.nr);
	put_word(writer, node->children.nr);
	put_lines(writer, node);
	vec__for_each(child, &node->children) {
		put_location(writer, child->location);
		put_instance(writer, child->node);
	}
}

static void write_functions(struct writer *writer)
{
	struct pgo_nodes top __cleanup(vec__cleanup) = {};

	pgo_profile__list_top(writer->profile, &top);
	put_word(writer, top.nr);
	vec__for_each(node, &top) {
		put_counter(writer, (*node)->head);
		if (writer->is_version_3)
			put_counter(writer, NO_TIMESTAMP);
		put_instance(writer, *node);
	}
}

static void write_section(struct writer *writer, u32 tag, void (*write)(struct writer *writer))
{
	struct buf *out = writer->out;
	size_t start;
	u32 length;

	put_word(writer, tag);
	put_word(writer, 0);
	start = out->size;
	write(writer);
	length = htole32(round_up(out->size - start, sizeof(u32)) / sizeof(u32));
	memcpy(out->data + start - sizeof(length), &length, sizeof(length));
}

void pgo_profile__write_gcov(const struct pgo_profile *profile, enum gcov_version version,
			     struct buf *out)
{
	struct writer writer = { profile, out, version == GCOV_VERSION_3 };

	pgo_names__init(&writer.names, profile);
	put_word(&writer, GCOV_MAGIC);
	put_word(&writer, writer.is_version_3 ? 3 : 2);
	put_word(&writer, 0);
	if (writer.is_version_3) {
		put_word(&writer, TAG_SUMMARY);
		pgo_profile__write_summary(profile, buf__add_le, out);
	}
	write_section(&writer, TAG_NAMES,
		      writer.is_version_3 ? write_files_and_names : write_names);
	write_section(&writer, TAG_FUNCTIONS, write_functions);
	put_word(&writer, TAG_MODULES);
	put_word(&writer, 1); /* the length */
	put_word(&writer, 0); /* the number of modules */
	pgo_names__exit(&writer.names);
}
