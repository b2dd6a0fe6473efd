// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/digest-table.h"

/* A collision is a mispredicted branch, so a table is sparse until it takes megabytes. */
static size_t get_max_keys(size_t nr_slots)
{
	return nr_slots * sizeof(struct digest_slot) <= 2 * MiB ? nr_slots / 2 : nr_slots / 4 * 3;
}

void digest_table__grow(struct digest_table *table, size_t nr_new_keys)
{
	size_t nr_slots = max(2 * table->nr_slots, 64);
	struct digest_slot *slots;

	while (table->nr_keys + nr_new_keys >= get_max_keys(nr_slots))
		nr_slots *= 2;
	slots = mem__zalloc_lines(nr_slots * sizeof(*slots));
	for (size_t i = 0; i < table->nr_slots; i++) {
		size_t index = table->slots[i].code;

		if (!table->slots[i].number)
			continue;
		while (slots[index & (nr_slots - 1)].number)
			index++;
		slots[index & (nr_slots - 1)] = table->slots[i];
	}
	free(table->slots);
	table->slots = slots;
	table->nr_slots = nr_slots;
	table->max_keys = get_max_keys(nr_slots);
}

void digest_table__exit(struct digest_table *table)
{
	free(table->slots);
	*table = (struct digest_table){};
}
