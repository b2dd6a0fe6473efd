// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libdw handle serves one thread at a time. Handles share the file's sections, so the units are
 * partitioned among several, each with a lock: workers rarely need the same one. Each handle lists
 * all units for itself, though, so there are no more than the processors call for.
 */
#include "util/dwarf/debuginfo.h"

#include <dwarf.h>
#include <pthread.h>
#include <sys/sysinfo.h>

#include "util/base/hash.h"
#include "util/dwarf/debuginfo-entries.h"
#include "util/dwarf/dwarf-unit.h"

#define MAX_READERS 8

struct reader {
	pthread_mutex_t lock; /* guards the rest, and the units of this reader */
	Dwarf *dwarf;
	struct arena arena;
};

struct unit_slot {
	Dwarf_Off die_offset;
	struct reader *reader;
	struct dwarf_unit *unit; /* read on first use */
	bool is_listed;		 /* in .debug_aranges */
};

struct debuginfo {
	struct dwarf_file file;
	struct hash slots; /* by die_offset, in the order of the file */
	const struct spans *by_address;
	struct arena arena;
	size_t nr_readers;
	struct reader readers[MAX_READERS];
};

static void list_units(struct debuginfo *info, Dwarf *dwarf)
{
	Dwarf_Off offset = 0, next;
	size_t header_size;

	while (!dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL)) {
		Dwarf_Off die_offset = offset + header_size;
		struct unit_slot *slot =
			hash__intern(&info->slots, &die_offset, sizeof(die_offset), NULL);

		slot->die_offset = die_offset;
		slot->reader = &info->readers[hash__id(slot) % info->nr_readers];
		offset = next;
	}
}

/* Of the copies of an inline function, linkers keep the first, and may point all units at it. */
static u64 get_rank(const struct unit_slot *slot)
{
	return ~slot->die_offset;
}

static void add_listed_ranges(struct debuginfo *info, Dwarf *dwarf, struct span_list *list)
{
	Dwarf_Aranges *table;
	size_t nr;

	if (dwarf_getaranges(dwarf, &table, &nr))
		return;
	for (size_t i = 0; i < nr; i++) {
		struct unit_slot *slot;
		Dwarf_Off die_offset;
		Dwarf_Addr start;
		Dwarf_Word size;

		dwarf_getarangeinfo(dwarf_onearange(table, i), &start, &size, &die_offset);
		slot = hash__find(&info->slots, &die_offset, sizeof(die_offset));
		if (!slot || !dwarf_file__has_code(&info->file, start, start + size))
			continue;
		vec__push(list, (struct code_span){ start, start + size, get_rank(slot), slot });
		slot->is_listed = true;
	}
}

/* .debug_aranges is quick to read, but clang leaves its units out. */
static void index_units(struct debuginfo *info, Dwarf *dwarf)
{
	struct span_list list = {};
	struct unit_slot *slot;
	Dwarf_Die die;

	if (dwarf) {
		list_units(info, dwarf);
		add_listed_ranges(info, dwarf, &list);
	}
	hash__for_each(slot, &info->slots) {
		if (!slot->is_listed && dwarf_offdie(dwarf, slot->die_offset, &die))
			dwarf_die__add_spans(&die, 0, &info->file, slot, get_rank(slot), &list);
	}
	info->by_address = spans__flatten(&list, &info->arena);
}

static struct debuginfo *open_debuginfo(const struct binary *binary,
					const struct debug_locator *locator, enum dwarf_use use,
					size_t nr_readers)
{
	struct debuginfo *info = mem__zalloc(1, sizeof(*info));
	Dwarf *handles[MAX_READERS];

	info->slots = HASH_OF(struct unit_slot);
	info->nr_readers = nr_readers;
	dwarf_file__init(&info->file, binary, locator, use, handles, info->nr_readers);
	for (size_t i = 0; i < info->nr_readers; i++) {
		pthread_mutex_init(&info->readers[i].lock, NULL);
		info->readers[i].dwarf = handles[i];
	}
	index_units(info, handles[0]);
	return info;
}

struct debuginfo *debuginfo__new(const struct binary *binary, const struct debug_locator *locator)
{
	return open_debuginfo(binary, locator, DWARF_FOR_LINES, min(get_nprocs(), MAX_READERS));
}

struct debuginfo *debuginfo__new_for_types(const struct binary *binary,
					   const struct debug_locator *locator)
{
	return open_debuginfo(binary, locator, DWARF_FOR_TYPES, 1);
}

void debuginfo__delete(struct debuginfo *info)
{
	if (!info)
		return;
	for (size_t i = 0; i < info->nr_readers; i++) {
		arena__exit(&info->readers[i].arena);
		pthread_mutex_destroy(&info->readers[i].lock);
	}
	dwarf_file__exit(&info->file);
	hash__exit(&info->slots);
	arena__exit(&info->arena);
	free(info);
}

bool debuginfo__is_empty(const struct debuginfo *info)
{
	return !info->by_address->nr;
}

int debuginfo__use_package(struct debuginfo *info, const char *path)
{
	return split_dwarf__use_package(&info->file.split, path);
}

void debuginfo__for_each_split_file(struct debuginfo *info, split_file_fn *visit, void *context)
{
	struct unit_slot *slot;
	Dwarf_Die die;

	hash__for_each(slot, &info->slots) {
		pthread_mutex_lock(&slot->reader->lock);
		if (dwarf_offdie(slot->reader->dwarf, slot->die_offset, &die) &&
		    skeleton__name(&die))
			split_dwarf__visit_file(&info->file.split, &die, visit, context);
		pthread_mutex_unlock(&slot->reader->lock);
	}
}

const char *debuginfo__problem(struct debuginfo *info)
{
	return info->file.problem;
}

bool debuginfo__is_self_contained(struct debuginfo *info)
{
	return !info->file.problem && !info->file.uses_other_files;
}

static void unlock_unit(struct unit_slot **slot)
{
	if (*slot)
		pthread_mutex_unlock(&(*slot)->reader->lock);
}

/* Locks @slot, which may be NULL, and reads its unit. Returns NULL, unlocked, if it has none. */
static struct unit_slot *lock_unit(struct debuginfo *info, struct unit_slot *slot)
{
	Dwarf_Die die;

	if (!slot)
		return NULL;
	pthread_mutex_lock(&slot->reader->lock);
	if (!slot->unit && dwarf_offdie(slot->reader->dwarf, slot->die_offset, &die))
		slot->unit = dwarf_unit__new(&die, &info->file, &slot->reader->arena);
	if (slot->unit)
		return slot;
	unlock_unit(&slot);
	return NULL;
}

static struct unit_slot *lock_unit_at(struct debuginfo *info, u64 address)
{
	return lock_unit(info, spans__find(info->by_address, address));
}

void debuginfo__inline_chain(struct debuginfo *info, u64 address, struct inline_chain *chain)
{
	struct unit_slot *slot __cleanup(unlock_unit) = lock_unit_at(info, address);

	chain->nr = 0;
	if (slot)
		dwarf_unit__inline_chain(slot->unit, address, chain);
}

const struct subprogram *debuginfo__subprogram(struct debuginfo *info, u64 address)
{
	struct unit_slot *slot __cleanup(unlock_unit) = lock_unit_at(info, address);

	return slot ? dwarf_unit__subprogram(slot->unit, address) : NULL;
}

const char *debuginfo__declaration_file(struct debuginfo *info, u64 address,
					const struct subprogram *function)
{
	struct unit_slot *slot __cleanup(unlock_unit) = lock_unit_at(info, address);

	return slot ? dwarf_unit__declaration_file(slot->unit, function) : NULL;
}

const char *debuginfo__producer(struct debuginfo *info, u64 address)
{
	struct unit_slot *slot __cleanup(unlock_unit) = lock_unit_at(info, address);

	return slot ? dwarf_unit__get_text(slot->unit, DW_AT_producer) : NULL;
}

const char *debuginfo__get_unit_name(struct debuginfo *info, u64 address)
{
	struct unit_slot *slot __cleanup(unlock_unit) = lock_unit_at(info, address);

	return slot ? dwarf_unit__get_text(slot->unit, DW_AT_name) : NULL;
}

void debuginfo__for_each_subprogram(struct debuginfo *info,
				    void (*visit)(void *context, const struct subprogram *function),
				    void *context)
{
	for (size_t i = 0; i < hash__nr(&info->slots); i++) {
		struct unit_slot *slot __cleanup(unlock_unit) =
			lock_unit(info, hash__at(&info->slots, i));

		if (slot)
			dwarf_unit__for_each_subprogram(slot->unit, visit, context);
	}
}

size_t debuginfo__count_units(const struct debuginfo *info)
{
	return hash__nr(&info->slots);
}

Dwarf_Die *debuginfo__get_unit_root(struct debuginfo *info, size_t index, u64 *bias)
{
	struct unit_slot *slot __cleanup(unlock_unit) =
		lock_unit(info, hash__at(&info->slots, index));

	return slot ? dwarf_unit__get_root(slot->unit, bias) : NULL;
}

Dwarf_Die *debuginfo__find_unit_root(struct debuginfo *info, u64 address)
{
	struct unit_slot *slot __cleanup(unlock_unit) = lock_unit_at(info, address);

	return slot ? dwarf_unit__get_root(slot->unit, &(u64){}) : NULL;
}

Dwarf_Die *debuginfo__find_function_die(struct debuginfo *info, u64 address, u64 *bias)
{
	struct unit_slot *slot __cleanup(unlock_unit) = lock_unit_at(info, address);
	const struct subprogram *function =
		slot ? dwarf_unit__subprogram(slot->unit, address) : NULL;

	return function && dwarf_unit__get_root(slot->unit, bias) ? subprogram__get_die(function) :
								    NULL;
}
