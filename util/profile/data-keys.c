// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/data-keys.h"

#include <strings.h>

#include "util/datatype/access.h"
#include "util/profile/sort-keys.h"
#include "util/symbol/data-symbol.h"

GET(get_data_address)
{
	return sample->extras->addr;
}

DESCRIBE(describe_member)
{
	struct data_symbol data;

	if (!maps__find_data_symbol(thread__maps_around(input->entry->thread, input->field),
				    input->field, &data))
		return text_cell(NULL);
	data_symbol__format(&data, (struct member_access){}, scratch);
	return text_cell(buf__text(scratch));
}

/* These two take the instruction before the sample's if the key's argument is set. */

DESCRIBE(describe_type)
{
	struct data_access access = site__find_access(input->frame->site, key->argument);

	data_access__format_type(&access, scratch);
	return text_cell(buf__text(scratch));
}

DESCRIBE(describe_type_offset)
{
	struct data_access access = site__find_access(input->frame->site, key->argument);
	size_t start;

	data_access__format_type(&access, scratch);
	if (access.kind != ACCESS_TYPED)
		return text_cell(buf__text(scratch));
	buf__printf(scratch, " +%#" PRIx64 " (", access.offset);
	start = scratch->size;
	data_access__format_member(&access, scratch);
	buf__add_text(scratch, scratch->size == start ? "no field)" : ")");
	return text_cell(buf__text(scratch));
}

static const struct sort_key keys[] = {
	{ "member", "Data Member", 0, get_data_address, describe_member, 0, PERF_SAMPLE_ADDR },
	{ "type", "Data Type", KEY_OF_FRAME | KEY_NEEDS_SYMBOLS, NULL, describe_type },
	{ "typeoff", "Data Type Offset", KEY_OF_FRAME | KEY_NEEDS_SYMBOLS, NULL,
	  describe_type_offset },
};

const struct sort_key *data_key__named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcasecmp(name, keys[i].name))
			return &keys[i];
	return NULL;
}

void data_key__list(struct buf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		buf__printf(out, ", %s", keys[i].name);
}
