// SPDX-License-Identifier: GPL-2.0-only
/*
 * A location refers to a mapping and to functions by id, and those refer to strings by index. The
 * fields of a profile come in any order, so each table takes one pass, after those that it needs.
 */
#include "util/input/pprof/tables.h"

#include "util/base/text.h"

/* clang-format off */
enum { FIELD_ID = 1 }; /* of a mapping, a location and a function alike */
enum { MAPPING_START = 2, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILENAME, NR_MAPPING_FIELDS };
enum { FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME, FUNCTION_FILENAME, FUNCTION_START_LINE,
       NR_FUNCTION_FIELDS };
enum { LOCATION_MAPPING_ID = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION_ID = 1, LINE_LINE, NR_LINE_FIELDS };
/* clang-format on */

struct pprof_mapping {
	const char *path;
	u64 bias; /* an address less its offset in the file */
};

struct pprof_function {
	const char *name, *file;
	u32 start_line;
};

const char *pprof_tables__get_string(struct pprof_tables *tables, u64 index)
{
	if (index < tables->strings.nr)
		return tables->strings.at[index];
	tables->nr_invalid++;
	return "";
}

/* Returns NULL for the empty string. */
static const char *get_optional_string(struct pprof_tables *tables, u64 index)
{
	const char *text = pprof_tables__get_string(tables, index);

	return *text ? text : NULL;
}

static void *add_id(struct pprof_tables *tables, struct hash *table, u64 id)
{
	bool is_new;
	void *value = hash__intern(table, &id, sizeof(id), &is_new);

	tables->nr_invalid += !is_new;
	return value;
}

/* Returns NULL for id 0, which stands for none. */
static const void *find_id(struct pprof_tables *tables, const struct hash *table, u64 id)
{
	const void *value;

	/* Most writers number from 1, in order. */
	if (id - 1 < hash__nr(table) &&
	    *(const u64 *)hash__key(table, hash__at(table, id - 1)) == id)
		return hash__at(table, id - 1);
	value = hash__find(table, &id, sizeof(id));
	tables->nr_invalid += id && !value;
	return value;
}

static void add_string(struct pprof_tables *tables, struct cursor bytes)
{
	vec__push(&tables->strings,
		  bytes.left ? arena__strndup(tables->arena, (const char *)bytes.at, bytes.left) :
			       "");
}

static void add_mapping(struct pprof_tables *tables, struct cursor message)
{
	u64 fields[NR_MAPPING_FIELDS];
	struct pprof_mapping *mapping;

	tables->nr_invalid += !protobuf__read_integers(message, fields, ARRAY_SIZE(fields));
	mapping = add_id(tables, &tables->mappings, fields[FIELD_ID]);
	mapping->path = get_optional_string(tables, fields[MAPPING_FILENAME]);
	mapping->bias = fields[MAPPING_START] - fields[MAPPING_OFFSET];
	/* perf appends the symbol by which the kernel is relocated. */
	if (mapping->path && text__starts_with(mapping->path, "[kernel.kallsyms]"))
		mapping->path = "[kernel.kallsyms]";
}

static void add_function(struct pprof_tables *tables, struct cursor message)
{
	u64 fields[NR_FUNCTION_FIELDS];
	struct pprof_function *function;

	tables->nr_invalid += !protobuf__read_integers(message, fields, ARRAY_SIZE(fields));
	function = add_id(tables, &tables->functions, fields[FIELD_ID]);
	function->name =
		get_optional_string(tables, fields[FUNCTION_NAME] ?: fields[FUNCTION_SYSTEM_NAME]);
	function->file = get_optional_string(tables, fields[FUNCTION_FILENAME]);
	function->start_line = fields[FUNCTION_START_LINE];
}

static void add_level(struct pprof_tables *tables, struct named_frame frame, struct cursor line)
{
	const struct pprof_function *function;
	u64 fields[NR_LINE_FIELDS];

	tables->nr_invalid += !protobuf__read_integers(line, fields, ARRAY_SIZE(fields));
	function = find_id(tables, &tables->functions, fields[LINE_FUNCTION_ID]);
	if (function) {
		frame.symbol = function->name;
		frame.source_file = function->file;
		frame.function_line = function->start_line;
	}
	frame.line = fields[LINE_LINE];
	frame.is_inlined = true;
	vec__push(&tables->levels, frame);
}

static void add_location(struct pprof_tables *tables, struct cursor message)
{
	const struct pprof_mapping *mapping;
	struct pprof_location *location;
	struct protobuf_field field;
	struct named_frame frame = {};
	u64 fields[LOCATION_LINE];

	tables->nr_invalid += !protobuf__read_integers(message, fields, ARRAY_SIZE(fields));
	mapping = find_id(tables, &tables->mappings, fields[LOCATION_MAPPING_ID]);
	frame.address = fields[LOCATION_ADDRESS];
	frame.dso = mapping ? mapping->path : NULL;
	frame.dso_offset = frame.address - (mapping && frame.address ? mapping->bias : 0);
	tables->levels.nr = 0;
	while (protobuf__read_field(&message, &field))
		if (field.number == LOCATION_LINE)
			add_level(tables, frame, field.bytes);
	if (!tables->levels.nr)
		vec__push(&tables->levels, frame);
	vec__last(&tables->levels).is_inlined = false;
	location = add_id(tables, &tables->locations, fields[FIELD_ID]);
	location->nr_frames = tables->levels.nr;
	location->frames =
		arena__copy(tables->arena, tables->levels.at, tables->levels.nr * sizeof(frame));
}

const struct pprof_location *pprof_tables__get_location(struct pprof_tables *tables, u64 id)
{
	static const struct named_frame unknown_frame;
	static const struct pprof_location unknown_location = { &unknown_frame, 1 };

	return find_id(tables, &tables->locations, id) ?: &unknown_location;
}

static void read_table(struct pprof_tables *tables, struct cursor profile, u64 field_number,
		       void (*add)(struct pprof_tables *tables, struct cursor message))
{
	struct protobuf_field field;

	while (protobuf__read_field(&profile, &field))
		if (field.number == field_number)
			add(tables, field.bytes);
}

void pprof_tables__init(struct pprof_tables *tables, struct cursor profile, struct arena *arena)
{
	*tables = (struct pprof_tables){
		.arena = arena,
		.mappings = HASH_OF(struct pprof_mapping),
		.functions = HASH_OF(struct pprof_function),
		.locations = HASH_OF(struct pprof_location),
	};
	read_table(tables, profile, PROFILE_STRING_TABLE, add_string);
	read_table(tables, profile, PROFILE_MAPPING, add_mapping);
	read_table(tables, profile, PROFILE_FUNCTION, add_function);
	read_table(tables, profile, PROFILE_LOCATION, add_location);
}

void pprof_tables__exit(struct pprof_tables *tables)
{
	vec__exit(&tables->strings);
	vec__exit(&tables->levels);
	hash__exit(&tables->mappings);
	hash__exit(&tables->functions);
	hash__exit(&tables->locations);
}
