// SPDX-License-Identifier: GPL-2.0-only
#include "tools/memory/keys.h"

#include "tools/memory/sample.h"
#include "util/base/text.h"
#include "util/profile/data-keys.h"
#include "util/profile/sort-keys.h"
#include "util/symbol/data-symbol.h"

#define ABSENT (~0ULL)
/* Marks a field as the name of a mapping. In a valid address, this bit equals the next one. */
#define IS_REGION_NAME BIT(62)

GET(get_op)
{
	return sample__get_operation(sample);
}

DESCRIBE(describe_op)
{
	return text_cell(spe_op__name(input->field));
}

GET(get_kind)
{
	const struct spe_record *record = sample__spe_record(sample);

	return record->op << 8 | record->op_bits;
}

DESCRIBE(describe_kind)
{
	spe_op__describe(input->field >> 8, input->field, scratch);
	return text_cell(buf__text(scratch));
}

GET(get_level)
{
	return (uintptr_t)sample__get_level(sample);
}

GET(get_target)
{
	const struct spe_record *record = sample__spe_record(sample);

	if (!spe_record__has(record, SPE_TARGET))
		return 0;
	return (uintptr_t)worker__frame(worker, sample->thread, 0, record->target, 0);
}

DESCRIBE(describe_target)
{
	struct sort_input target = { .frame = (const void *)(uintptr_t)input->field };

	return target.frame ? sort_key__named("symoff")->describe(key, &target, scratch) :
			      text_cell(NULL);
}

/* The variable's name, or else that of the mapping. */
GET(get_data_symbol)
{
	const struct maps *maps;
	struct data_symbol data;
	u64 address;

	if (!sample__get_data_address(sample, &address))
		return 0;
	maps = thread__maps_around(sample->thread, address);
	return (uintptr_t)(maps__find_data_symbol(maps, address, &data) ?
				   data.name :
				   maps__get_region_name(maps, address));
}

/* The address if it is in a variable, so that the heap does not take an entry for each. */
GET(get_data_object)
{
	const struct maps *maps;
	struct data_symbol data;
	u64 address;

	if (!sample__get_data_address(sample, &address))
		return ABSENT;
	maps = thread__maps_around(sample->thread, address);
	if (maps__find_data_symbol(maps, address, &data))
		return address;
	return (uintptr_t)maps__get_region_name(maps, address) | IS_REGION_NAME;
}

DESCRIBE(describe_data_object)
{
	struct data_symbol data;

	if (input->field >> 62 == 1)
		return text_cell((const char *)(uintptr_t)(input->field - IS_REGION_NAME));
	if (input->field == ABSENT ||
	    !maps__find_data_symbol(thread__maps_around(input->entry->thread, input->field),
				    input->field, &data))
		return text_cell(NULL);
	data_symbol__format(&data, (struct member_access){ .omits_indexes = true }, scratch);
	return text_cell(buf__text(scratch));
}

DESCRIBE(describe_text)
{
	return text_cell((const char *)(uintptr_t)input->field);
}

/* Whose address space it is. All processes share the kernel's. */
GET(get_data_pid)
{
	u64 address;

	return sample__get_data_address(sample, &address) && !address__is_kernel(address) ?
		       sample->pid :
		       -1;
}

static u64 get_unit_size(const struct profile_field *field)
{
	return ((const struct sort_key *)field->context)->argument;
}

GET(get_virtual_unit)
{
	u64 address;

	return sample__get_data_address(sample, &address) ? address & -get_unit_size(field) :
							    ABSENT;
}

GET(get_physical_unit)
{
	const struct spe_record *record = sample__spe_record(sample);
	u64 address = record ? record->data_pa : sample->extras->phys_addr;
	bool is_known = record ? spe_record__has(record, SPE_DATA_PA) : address;

	return is_known ? address & -get_unit_size(field) : ABSENT;
}

GET(get_offset)
{
	u64 address;

	return sample__get_data_address(sample, &address) ? address % get_unit_size(field) : ABSENT;
}

/* Two lines get one identity by chance once in 2^64 pairs. */
GET(get_line_identity)
{
	const struct thread *thread = sample->thread;
	const struct map *map;
	u64 address, space;

	if (!sample__get_data_address(sample, &address))
		return ABSENT;
	map = address__is_kernel(address) ? NULL : maps__find(thread->maps, address);
	space = address__is_kernel(address) ? 0 : thread->image + 1ULL;
	if (map && map->shared_id) {
		space = map->shared_id;
		address += map->pgoff - map->start;
	}
	space = hash__mix(hash__mix(0, thread->machine->index), space);
	return hash__mix(space, address & -get_unit_size(field));
}

DESCRIBE(describe_unit)
{
	return input->field == ABSENT ? text_cell(NULL) :
					(struct cell){ CELL_ADDRESS, .number = input->field };
}

DESCRIBE(describe_data_pid)
{
	return input->field == ABSENT ? text_cell(NULL) : number_cell((s64)input->field);
}

/* All that lie in a cache line, since it takes two for false sharing. */
DESCRIBE(describe_variables)
{
	const struct maps *maps = thread__maps_around(input->entry->thread, input->field);
	const char *last = NULL;

	for (u64 offset = 0; input->field != ABSENT && offset < key->argument; offset++) {
		struct data_symbol data;
		const char *name = maps__find_data_symbol(maps, input->field + offset, &data) ?
					   data.name :
					   NULL;

		if (name && name != last)
			buf__printf(scratch, "%s%s", last ? "," : "", name);
		last = name ?: last;
	}
	return text_cell(last ? buf__text(scratch) : NULL);
}

static const struct sort_key own_keys[] = {
	{ "op", NULL, KEY_OF_FIELD, get_op, describe_op },
	{ "kind", NULL, KEY_OF_FIELD, get_kind, describe_kind },
	{ "level", NULL, KEY_OF_FIELD, get_level, describe_text },
	{ "target", NULL, KEY_OF_FIELD | KEY_NEEDS_SYMBOLS, get_target, describe_target },
	{ "data_sym", NULL, KEY_OF_FIELD | KEY_NEEDS_SYMBOLS, get_data_symbol, describe_text },
	{ "data", NULL, KEY_NEEDS_SYMBOLS, get_data_object, describe_data_object },
	{ "offset", NULL, KEY_OF_FIELD, get_offset, describe_unit },
	{ "data_pid", NULL, KEY_OF_FIELD, get_data_pid, describe_data_pid },
	{ "page", NULL, KEY_OF_FIELD, get_virtual_unit, describe_unit },
	{ "cacheline", NULL, KEY_OF_FIELD, get_virtual_unit, describe_unit },
	{ "variables", NULL, KEY_NEEDS_SYMBOLS, get_virtual_unit, describe_variables },
	{ "phys_page", NULL, KEY_OF_FIELD, get_physical_unit, describe_unit },
	{ "phys_cacheline", NULL, KEY_OF_FIELD, get_physical_unit, describe_unit },
};

static bool applies(const struct access_keys *keys, const struct sort_key *key)
{
	return keys->is_spe || (key->get != get_kind && key->get != get_target);
}

static int reject_key(const struct access_keys *keys, const char *name, struct diag *diag)
{
	struct buf names __cleanup(buf__exit) = {};

	for (size_t i = 0; i < ARRAY_SIZE(own_keys); i++)
		if (applies(keys, &own_keys[i]))
			buf__printf(&names, "%s, ", own_keys[i].name);
	diag__usage(diag, "unknown sort key '%s' for %s", name,
		    keys->is_spe ? "SPE records" : "memory accesses");
	diag__hint(diag, "the keys are %sand those of 'perfx report', such as sym and srcline",
		   buf__text(&names));
	return -EUSAGE;
}

static const struct sort_key *find_key(const struct access_keys *keys, const char *name)
{
	const struct sort_key *key = sort_key__named(name) ?: data_key__named(name);

	for (size_t i = 0; i < ARRAY_SIZE(own_keys); i++)
		if (!strcmp(name, own_keys[i].name) && applies(keys, &own_keys[i]))
			return &own_keys[i];
	return key && !(key->flags & (KEY_NEEDS_BRANCHES | KEY_IS_PARENT)) ? key : NULL;
}

int access_keys__add(struct access_keys *keys, const char *name, struct diag *diag)
{
	const struct sort_key *key = find_key(keys, name);
	struct sort_keys *list = &keys->keys;

	if (!key)
		return reject_key(keys, name, diag);
	/* The same virtual address in two processes is two memory locations. */
	if (key->get == get_virtual_unit && access_keys__add(keys, "data_pid", diag))
		return -EUSAGE;
	if (sort_keys__find(list, key->name) >= 0)
		return 0;
	if (sort_keys__append(list, key, diag) < 0)
		return -EUSAGE;
	if (key->get == get_virtual_unit || key->get == get_physical_unit || key->get == get_offset)
		vec__last(list).argument =
			text__ends_with(name, "page") ? keys->page_size : keys->cacheline_size;
	keys->needs_extras |= key->get && !(key->flags & KEY_OF_FIELD);
	return 0;
}

int access_keys__add_line_identity(struct access_keys *keys, struct diag *diag)
{
	const struct sort_key key = { "line",	     NULL,
				      KEY_OF_FIELD,  get_line_identity,
				      describe_unit, keys->cacheline_size };

	return sort_keys__append(&keys->keys, &key, diag) < 0 ? -EUSAGE : 0;
}

bool evsel__traps_after_access(const struct evsel *evsel, const struct machine *machine)
{
	return evsel->attr.type == PERF_TYPE_BREAKPOINT &&
	       env__elf_machine(&machine->input.env) == EM_X86_64;
}

void access_keys__prepare(struct access_keys *keys, const struct session *session)
{
	bool traps_after = true, has_events = false;

	for (size_t i = 0; i < session__nr_machines(session); i++) {
		const struct machine *machine = session__machine(session, i);

		vec__for_each(evsel, &machine->input.evlist.events) {
			if (!evsel__has(*evsel, PERF_SAMPLE_ADDR) || (*evsel)->is_sideband)
				continue;
			traps_after &= evsel__traps_after_access(*evsel, machine);
			has_events = true;
		}
	}
	for (size_t i = 0; i < keys->keys.nr; i++)
		if (text__starts_with(keys->keys.at[i].name, "type"))
			keys->keys.at[i].argument = has_events && traps_after;
}
