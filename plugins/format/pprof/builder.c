// SPDX-License-Identifier: GPL-2.0-only
/*
 * Functions and locations are interned by their encoded bytes, so equal ones merge however they
 * came about, and ids follow the order of first use. A sample is an inverted path: the ids of its
 * locations, then that of its context, which is its data address and its encoded labels.
 */
#include "builder.h"

#include <stdlib.h>
#include <string.h>

#include "../rows.h"
#include "protobuf.h"

#define MAX_MESSAGE_SIZE INT32_MAX

/*
 * Text and other tools' profiles give an inlined function a frame of its own, so only its stack
 * tells which location it is part of. Its name is this bit, with an index into @inlined_frames.
 */
#define INLINED_FRAME (1U << 31)

/* Where a kernel and a module appear to be. pprof relocates from any base in the upper half. */
#define KERNEL_BASE	 0xffffffff81000000ULL
#define MODULE_BASE	 0xffffffffc0000000ULL
#define PAGE_OFFSET_MASK 0xfff

/* clang-format off */
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM, LABEL_NUM_UNIT };
enum { FIELD_ID = 1 }; /* of a mapping, a location and a function alike */
enum { LOCATION_MAPPING_ID = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILENAME, FUNCTION_START_LINE };
enum { MAPPING_MEMORY_START = 2, MAPPING_MEMORY_LIMIT, MAPPING_FILE_OFFSET, MAPPING_FILENAME,
       MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILENAMES, MAPPING_HAS_LINE_NUMBERS,
       MAPPING_HAS_INLINE_FRAMES };
/* clang-format on */

struct mapping {
	const struct perfx_mapping *source;
	uint64_t last_address;
	bool has_functions, has_lines;
	bool is_final; /* pprof must not name its addresses */
};

struct location {
	const struct perfx_frame *outermost; /* set if it is the name of a frame */
};

static uint32_t get_id(const void *value)
{
	return perfx_hash__id(value) + 1;
}

/* Interns the content of @bytes, and empties it. */
static void *intern(struct perfx_hash *table, struct perfx_buf *bytes)
{
	void *value = perfx_hash__intern(table, bytes->data, bytes->size, NULL);

	bytes->size = 0;
	return value;
}

void builder__init(struct builder *builder, struct perfx_session *session, size_t nr_columns)
{
	*builder = (struct builder){
		.session = session,
		.nr_columns = nr_columns,
		.omits_counts = perfx__zalloc(nr_columns, sizeof(bool)),
		.strings = perfx_hash__new(0),
		.functions = perfx_hash__new(0),
		.mappings = perfx_hash__new(sizeof(struct mapping)),
		.locations = perfx_hash__new(sizeof(struct location)),
		.contexts = perfx_hash__new(0),
		.samples = perfx_paths__new(perfx_session__pool(session), true),
	};
	perfx_hash__intern(builder->strings, "", 0, NULL);
}

void builder__exit(struct builder *builder)
{
	for (size_t i = 0; i < builder->cached_mappings.nr; i++)
		builder->cached_mappings.at[i]->priv = NULL;
	perfx_hash__delete(builder->strings);
	perfx_hash__delete(builder->functions);
	perfx_hash__delete(builder->mappings);
	perfx_hash__delete(builder->locations);
	perfx_hash__delete(builder->contexts);
	perfx_paths__delete(builder->samples);
	free(builder->omits_counts);
	free(builder->cached_mappings.at);
	free(builder->inlined_frames.at);
	free(builder->items.at);
	free(builder->values.at);
	free(builder->message.data);
	free(builder->labels.data);
	free(builder->part.data);
	free(builder->subpart.data);
	free(builder->text.data);
}

uint32_t builder__string(struct builder *builder, const char *text)
{
	const void *known;
	size_t size;

	if (!text)
		return 0;
	/* What is in the table is valid, and looking costs less than checking. */
	size = strlen(text);
	known = perfx_hash__find(builder->strings, text, size);
	if (known)
		return perfx_hash__id(known);
	perfx_buf__add_escaped(&builder->text, text, size, PERFX_ESCAPE_UTF8);
	return perfx_hash__id(intern(builder->strings, &builder->text));
}

static void add_string(struct builder *builder, struct perfx_buf *out, unsigned int field,
		       const char *text)
{
	protobuf__add_number(out, field, builder__string(builder, text));
}

void builder__add_type(struct builder *builder, unsigned int field, const char *type,
		       const char *unit)
{
	add_string(builder, &builder->part, VALUE_TYPE_TYPE, type);
	add_string(builder, &builder->part, VALUE_TYPE_UNIT, unit);
	protobuf__move_bytes(&builder->message, field, &builder->part);
}

/* This is how pprof knows a kernel, and the symbol by which to undo its relocation. */
static const char *get_file_name(const struct perfx_mapping *mapping)
{
	if (!mapping->anchor || !strncmp(mapping->path, "[guest", strlen("[guest")))
		return mapping->path;
	return strcmp(mapping->anchor, "_text") ? "[kernel.kallsyms]_stext" :
						  "[kernel.kallsyms]_text";
}

/* The address by which @mapping, which is in the kernel, can be relocated. 0 if it is unknown. */
static uint64_t get_kernel_reference(const struct perfx_mapping *mapping)
{
	if (!mapping || !mapping->end)
		return 0;
	return mapping->anchor && mapping->file_offset ? mapping->file_offset : mapping->start;
}

/* Keeps only the distance of @address from the mapping's reference, or else its page offset. */
static uint64_t relocate_kernel_address(const struct perfx_mapping *mapping, uint64_t address)
{
	uint64_t page = (get_kernel_reference(mapping) ?: address) & ~(uint64_t)PAGE_OFFSET_MASK;

	return address ?
		       (mapping && !mapping->anchor ? MODULE_BASE : KERNEL_BASE) + address - page :
		       0;
}

static void add_range(struct perfx_buf *out, const struct perfx_mapping *source, bool relocates)
{
	uint64_t start = source->start, end = source->end, offset = source->file_offset;

	if (relocates && get_kernel_reference(source)) {
		start = relocate_kernel_address(source, start);
		offset = offset < source->start ? offset : relocate_kernel_address(source, offset);
		/* Old perf extends the kernel to the end of memory. */
		end = end >= UINT64_MAX - PAGE_OFFSET_MASK ? end :
							     relocate_kernel_address(source, end);
		end = end < start ? UINT64_MAX : end;
	}
	protobuf__add_number(out, MAPPING_MEMORY_START, start);
	protobuf__add_number(out, MAPPING_MEMORY_LIMIT, end);
	protobuf__add_number(out, MAPPING_FILE_OFFSET, offset);
}

static struct mapping *intern_mapping(struct builder *builder, struct perfx_mapping *source,
				      bool relocates)
{
	struct perfx_buf *out = &builder->subpart;
	struct mapping *mapping = source->priv;

	if (mapping)
		return mapping;
	add_range(out, source, relocates);
	add_string(builder, out, MAPPING_FILENAME, get_file_name(source));
	add_string(builder, out, MAPPING_BUILD_ID, source->build_id);
	mapping = intern(builder->mappings, out);
	mapping->source = source;
	mapping->is_final |= relocates && !get_kernel_reference(source);
	source->priv = mapping;
	*perfx_array__add(&builder->cached_mappings) = source;
	return mapping;
}

/* pprof shortens a name that equals its system name, as if it were still to be demangled. */
static uint32_t intern_function(struct builder *builder, const struct perfx_frame *frame)
{
	struct perfx_buf *out = &builder->subpart;

	add_string(builder, out, FUNCTION_NAME, frame->function);
	if (frame->mangled && strcmp(frame->mangled, frame->function) != 0)
		add_string(builder, out, FUNCTION_SYSTEM_NAME, frame->mangled);
	add_string(builder, out, FUNCTION_FILENAME, frame->file);
	protobuf__add_number(out, FUNCTION_START_LINE, frame->function_line);
	return get_id(intern(builder->functions, out));
}

/* A location's key is its mapping's id, which changes when it is written, and then its fields. */
static void start_location(struct builder *builder, uint32_t mapping_id)
{
	perfx_buf__add(&builder->part, &mapping_id, sizeof(mapping_id));
}

/* @frames are the @nr levels of inlining at one address, innermost first. */
static struct location *intern_location(struct builder *builder, const struct perfx_frame *frames,
					size_t nr)
{
	const struct perfx_frame *outermost = &frames[nr - 1];
	bool relocates =
		(outermost->flags & PERFX_FRAME_KERNEL) && !builder->keeps_kernel_addresses;
	struct mapping *mapping =
		outermost->mapping ? intern_mapping(builder, outermost->mapping, relocates) : NULL;
	/* pprof expects an address inside the call, not the one after it. */
	uint64_t address = outermost->address - !!(outermost->flags & PERFX_FRAME_RETURN);

	if (relocates)
		address = relocate_kernel_address(outermost->mapping, address);
	start_location(builder, mapping ? get_id(mapping) : 0);
	protobuf__add_number(&builder->part, LOCATION_ADDRESS, address);
	for (size_t i = 0; i < nr; i++) {
		if (!frames[i].function)
			continue;
		protobuf__add_number(&builder->subpart, LINE_FUNCTION_ID,
				     intern_function(builder, &frames[i]));
		protobuf__add_number(&builder->subpart, LINE_LINE, frames[i].line);
		protobuf__move_bytes(&builder->part, LOCATION_LINE, &builder->subpart);
	}
	if (mapping) {
		/* pprof symbolizes only a mapping that has no functions. */
		mapping->has_functions |=
			outermost->function && !(outermost->flags & PERFX_FRAME_ANONYMOUS);
		mapping->has_lines |= !!outermost->line;
		if (address > mapping->last_address)
			mapping->last_address = address;
	}
	return intern(builder->locations, &builder->part);
}

static uint32_t intern_address(struct builder *builder, uint64_t address)
{
	start_location(builder, 0);
	protobuf__add_number(&builder->part, LOCATION_ADDRESS, address);
	return get_id(intern(builder->locations, &builder->part));
}

static uint32_t name_frames(void *context, struct perfx_frame *frames, size_t nr,
			    struct perfx_name_ids *ids)
{
	struct builder *builder = context;

	if (frames[nr - 1].flags & PERFX_FRAME_INLINED) {
		*perfx_array__add(ids) = INLINED_FRAME | builder->inlined_frames.nr;
		*perfx_array__add(&builder->inlined_frames) = frames;
	} else {
		struct location *location = intern_location(builder, frames, nr);

		location->outermost = &frames[nr - 1];
		*perfx_array__add(ids) = get_id(location);
	}
	return true;
}

static const struct perfx_frame *get_frame(const struct builder *builder, uint32_t name)
{
	if (name & INLINED_FRAME)
		return builder->inlined_frames.at[name & ~INLINED_FRAME];
	return ((struct location *)perfx_hash__at(builder->locations, name - 1))->outermost;
}

/* Returns how many of the @nr @names are inlined at one address, with the function they are in. */
static size_t count_levels(const struct builder *builder, const uint32_t *names, size_t nr)
{
	size_t nr_levels = 1;

	while (nr_levels < nr && names[nr_levels - 1] & INLINED_FRAME &&
	       get_frame(builder, names[nr_levels])->address == get_frame(builder, *names)->address)
		nr_levels++;
	return nr_levels;
}

/* @joined maps each run of names that has been seen to its location. */
static uint32_t join_levels(struct builder *builder, struct perfx_hash *joined,
			    const uint32_t *names, size_t nr)
{
	uint32_t *id = perfx_hash__intern(joined, names, nr * sizeof(*names), NULL);
	struct perfx_frame *frames;

	if (*id)
		return *id;
	frames = perfx__zalloc(nr, sizeof(*frames));
	for (size_t i = 0; i < nr; i++)
		frames[i] = *get_frame(builder, names[i]);
	*id = get_id(intern_location(builder, frames, nr));
	free(frames);
	return *id;
}

/* Leaves no INLINED_FRAME in the samples. */
static void join_inlined_frames(struct builder *builder)
{
	struct perfx_hash *joined = perfx_hash__new(sizeof(uint32_t));

	for (size_t i = 0; builder->inlined_frames.nr && i < builder->samples->nr; i++) {
		struct perfx_path *path = builder->samples->at[i];
		uint32_t *names = path->names, *context = &names[path->depth - 1], *end = names;

		for (size_t nr; names < context; names += nr) {
			nr = count_levels(builder, names, context - names);
			*end++ = *names & INLINED_FRAME ? join_levels(builder, joined, names, nr) :
							  *names;
		}
		*end++ = *context;
		path->depth = end - path->names;
	}
	perfx_hash__delete(joined);
}

void builder__push_label(struct builder *builder, uint32_t key, uint32_t text, uint64_t number,
			 uint32_t unit)
{
	protobuf__add_number(&builder->part, LABEL_KEY, key);
	protobuf__add_number(&builder->part, LABEL_STR, text);
	protobuf__add_number(&builder->part, LABEL_NUM, number);
	protobuf__add_number(&builder->part, LABEL_NUM_UNIT, unit);
	protobuf__move_bytes(&builder->labels, SAMPLE_LABEL, &builder->part);
}

void builder__add_sample(struct builder *builder, const struct perfx_stack *stack,
			 uint64_t data_address, struct sample_values values)
{
	uint32_t data_location = data_address ? intern_address(builder, data_address) : 0;

	perfx_buf__add(&builder->part, &data_location, sizeof(data_location));
	perfx_buf__add(&builder->part, builder->labels.data, builder->labels.size);
	builder->labels.size = 0;
	*perfx_array__add(&builder->items) = (struct perfx_path_item){
		stack, perfx_hash__id(intern(builder->contexts, &builder->part))
	};
	*perfx_array__add(&builder->values) = values;
}

/* Writes a message made of the key of @value and then @builder->part. */
static void write_entry(struct builder *builder, unsigned int field, const struct perfx_hash *table,
			const void *value)
{
	size_t size = perfx_hash__key_size(value);

	protobuf__start_bytes(&builder->message, field, size + builder->part.size);
	perfx_buf__add(&builder->message, perfx_hash__key(table, value), size);
	perfx_buf__add(&builder->message, builder->part.data, builder->part.size);
	builder->part.size = 0;
}

static void write_table(struct builder *builder, unsigned int field, const struct perfx_hash *table)
{
	for (uint32_t i = 0; i < perfx_hash__nr(table); i++) {
		if (field != PROFILE_STRING_TABLE)
			protobuf__add_number(&builder->part, FIELD_ID, i + 1);
		write_entry(builder, field, table, perfx_hash__at(table, i));
	}
}

/* @sums has two zeros for each column, and is left so. */
static void add_values(const struct builder *builder, const struct perfx_path *path, uint64_t *sums,
		       struct perfx_buf *out)
{
	for (uint32_t i = path->last_item; i != PERFX_NO_INDEX; i = builder->items.at[i].previous) {
		const struct sample_values *values = &builder->values.at[i];

		sums[2UL * values->column] += values->samples;
		sums[2UL * values->column + 1] += values->period;
	}
	for (size_t i = 0; i < 2 * builder->nr_columns; i++) {
		if (i % 2 || !builder->omits_counts[i / 2])
			perfx_buf__add_varint(out, sums[i]);
		sums[i] = 0;
	}
}

static void format_samples(void *context, size_t start, size_t end, struct perfx_buf *out)
{
	const struct builder *builder = context;
	AUTO_FREE uint64_t *sums = perfx__zalloc(2 * builder->nr_columns, sizeof(*sums));
	AUTO_FREE struct perfx_buf sample = {}, numbers = {};

	for (size_t i = start; i < end; i++) {
		const struct perfx_path *path = builder->samples->at[i];
		const void *value = perfx_hash__at(builder->contexts, path->names[path->depth - 1]);
		const uint32_t *data_location = perfx_hash__key(builder->contexts, value);

		if (*data_location)
			perfx_buf__add_varint(&numbers, *data_location);
		for (uint32_t depth = 0; depth + 1 < path->depth; depth++)
			perfx_buf__add_varint(&numbers, path->names[depth]);
		if (path->depth == 1)
			perfx_buf__add_varint(&numbers, builder->null_location);
		protobuf__move_bytes(&sample, SAMPLE_LOCATION_ID, &numbers);
		perfx_buf__add(&sample, data_location + 1,
			       perfx_hash__key_size(value) - sizeof(*data_location));
		add_values(builder, path, sums, &numbers);
		protobuf__move_bytes(&sample, SAMPLE_VALUE, &numbers);
		protobuf__move_bytes(out, PROFILE_SAMPLE, &sample);
	}
}

static void merge_samples(struct builder *builder)
{
	perfx_session__add_paths(builder->session, builder->samples, builder->items.at,
				 builder->items.nr, name_frames, builder);
	join_inlined_frames(builder);
	/* pprof drops a sample that has no location, and text can give one. */
	for (size_t i = 0; i < builder->items.nr && !builder->null_location; i++)
		if (!builder->items.at[i].self)
			builder->null_location = intern_address(builder, 0);
}

/*
 * pprof tries to name the addresses of any mapping that claims no functions. It must not where the
 * range is unknown, as from text, since it would look at the wrong offsets, nor in a file that
 * is another build, which without a build-id it cannot tell.
 */
static void write_mapping(struct builder *builder, const struct mapping *mapping, uint32_t id)
{
	struct perfx_buf *out = &builder->part;
	const struct perfx_mapping *source = mapping->source;
	bool has_range = source->end;
	bool is_final = mapping->is_final || !has_range ||
			(!*source->build_id && perfx_mapping__is_rejected(source));

	protobuf__add_number(out, FIELD_ID, id);
	if (!has_range)
		protobuf__add_number(out, MAPPING_MEMORY_LIMIT, mapping->last_address + 1);
	protobuf__add_number(out, MAPPING_HAS_FUNCTIONS, mapping->has_functions || is_final);
	protobuf__add_number(out, MAPPING_HAS_FILENAMES, mapping->has_lines);
	protobuf__add_number(out, MAPPING_HAS_LINE_NUMBERS, mapping->has_lines);
	protobuf__add_number(out, MAPPING_HAS_INLINE_FRAMES, mapping->has_lines);
	write_entry(builder, PROFILE_MAPPING, builder->mappings, mapping);
}

/* For input that does not say which binary a process ran: the first that is no library. */
static const struct mapping *guess_program(struct builder *builder)
{
	for (uint32_t i = 0; i < perfx_hash__nr(builder->mappings); i++) {
		const struct mapping *mapping = perfx_hash__at(builder->mappings, i);
		const char *path = mapping->source->path, *name = mapping->source->name;

		if (path[0] == '/' && path[1] != '/' && name[0] != '[' && !strstr(name, ".so") &&
		    !strstr(name, ".ko") && !strstr(name, ".map") && !strstr(name, "vmlinux"))
			return mapping;
	}
	return NULL;
}

/* pprof takes the first mapping for the main binary, and Parca needs the ids to be 1, 2, 3, ... */
static uint32_t renumber_mapping(uint32_t id, uint32_t main_id)
{
	return id == main_id ? 1 : id + (id && id < main_id);
}

/* Returns the id that the main binary was interned under. */
static uint32_t write_mappings(struct builder *builder, struct perfx_mapping *program)
{
	struct perfx_mapping placeholder = { .path = "", .name = "" };
	const struct mapping *first =
		program ? intern_mapping(builder, program, false) : guess_program(builder);

	if (!first) {
		first = intern_mapping(builder, &placeholder, false);
		builder->cached_mappings.nr--;
	}
	write_mapping(builder, first, 1);
	for (uint32_t i = 0; i < perfx_hash__nr(builder->mappings); i++)
		if (i + 1 != get_id(first))
			write_mapping(builder, perfx_hash__at(builder->mappings, i),
				      renumber_mapping(i + 1, get_id(first)));
	return get_id(first);
}

static void write_locations(struct builder *builder, uint32_t main_id)
{
	for (uint32_t i = 0; i < perfx_hash__nr(builder->locations); i++) {
		const struct location *location = perfx_hash__at(builder->locations, i);
		const uint32_t *key = perfx_hash__key(builder->locations, location);

		protobuf__add_number(&builder->part, FIELD_ID, i + 1);
		protobuf__add_number(&builder->part, LOCATION_MAPPING_ID,
				     renumber_mapping(*key, main_id));
		perfx_buf__add(&builder->part, key + 1,
			       perfx_hash__key_size(location) - sizeof(*key));
		protobuf__move_bytes(&builder->message, PROFILE_LOCATION, &builder->part);
	}
}

bool builder__finish(struct builder *builder, struct perfx_mapping *program)
{
	merge_samples(builder);
	/* Every value takes a byte at least. */
	if (2ULL * builder->nr_columns * builder->samples->nr > MAX_MESSAGE_SIZE)
		return false;
	rows__append(&builder->message, perfx_session__pool(builder->session), builder->samples->nr,
		     format_samples, builder);
	write_locations(builder, write_mappings(builder, program));
	write_table(builder, PROFILE_FUNCTION, builder->functions);
	write_table(builder, PROFILE_STRING_TABLE, builder->strings);
	return builder->message.size <= MAX_MESSAGE_SIZE;
}
