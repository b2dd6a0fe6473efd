// SPDX-License-Identifier: GPL-2.0-only
/*
 * .pseudo_probe_desc repeats: u64 GUID, u64 checksum, ULEB length, name.
 *
 * .pseudo_probe is a list of trees, one for each function symbol, whose nodes are inlined copies:
 *
 *	node:	u64 GUID, ULEB probes, ULEB children, probe..., (ULEB call index, node)...
 *	probe:	ULEB index, u8 flags, SLEB delta or u64, [ULEB discriminator]
 *
 * Each delta counts from the probe before, and the first from the symbol with the tree's GUID. If
 * the code lies under another symbol, a sentinel probe gives that one's GUID. Old compilers wrote
 * addresses instead, which is why the state runs on from one tree to the next.
 */
#include "util/pgo/probes.h"

#include "util/base/search.h"
#include "util/base/sort.h"

#define PROBE_TYPE_MASK		0x0f
#define PROBE_IS_SENTINEL	0x20
#define PROBE_HAS_DISCRIMINATOR 0x40
#define PROBE_IS_DELTA		0x80

#define MAX_INLINE_DEPTH 1000

struct description {
	const char *name;
	u64 length, checksum;
};

struct start {
	u64 address;
	bool is_requested;
};

DEFINE_VEC(starts, struct start);

struct reader {
	struct probes *probes;
	struct cursor cursor;
	struct hash descriptions;
	struct hash *names;
	struct hash uses; /* how many trees had this GUID and this symbol */
	u64 tree_guid;
	struct start position;
	bool has_addresses;
	const char *problem;
};

void probes__init(struct probes *probes)
{
	*probes = (struct probes){ .symbols = HASH_OF(struct starts) };
}

void probes__exit(struct probes *probes)
{
	hash__exit_vectors(&probes->symbols);
	hash__exit(&probes->requested);
	vec__exit(&probes->list);
	vec__exit(&probes->sites);
	vec__exit(&probes->scopes);
	arena__exit(&probes->arena);
}

void probes__request(struct probes *probes, const char *function, size_t length)
{
	u64 guid = name__guid(function, length);

	hash__intern(&probes->requested, &guid, sizeof(guid), NULL);
}

void probes__add_symbol(struct probes *probes, const char *name, u64 address, bool is_requested)
{
	u64 guid = name__guid(name, strlen(name));
	struct starts *starts = hash__intern(&probes->symbols, &guid, sizeof(guid), NULL);

	vec__push(starts, (struct start){ address, is_requested });
}

/* Static functions may share a name. Their trees and their symbols are both in link order. */
static void start_at_symbol(struct reader *reader, u64 guid)
{
	const struct starts *starts = hash__find(&reader->probes->symbols, &guid, sizeof(guid));
	u64 key[] = { reader->tree_guid, guid }, *uses;

	reader->position.is_requested = false;
	if (!starts)
		return;
	uses = hash__intern(&reader->uses, key, sizeof(key), NULL);
	reader->position = starts->at[min(*uses, starts->nr - 1)];
	++*uses;
}

/* @scope is NULL in a tree that is only stepped over. */
static void read_probe(struct reader *reader, struct probe_scope *scope, bool starts_tree)
{
	struct cursor *cursor = &reader->cursor;
	struct probe probe = { .scope = scope, .index = cursor__uleb(cursor) };
	u8 flags = cursor__u8(cursor);

	if (starts_tree && scope && !reader->has_addresses && !(flags & PROBE_IS_SENTINEL))
		start_at_symbol(reader, reader->tree_guid);
	if (flags & PROBE_IS_DELTA) {
		reader->position.address += cursor__sleb(cursor);
	} else if (flags & PROBE_IS_SENTINEL) {
		start_at_symbol(reader, cursor__u64(cursor));
	} else {
		reader->position = (struct start){ cursor__u64(cursor), true };
		reader->has_addresses = true;
	}
	if (flags & PROBE_HAS_DISCRIMINATOR)
		probe.discriminator = cursor__uleb(cursor);
	if (!scope || (flags & PROBE_IS_SENTINEL) || !reader->position.is_requested)
		return;
	probe.address = reader->position.address;
	probe.is_call = flags & PROBE_TYPE_MASK;
	vec__push(&reader->probes->list, probe);
	scope->nr_probes++;
}

static struct probe_scope *add_scope(struct reader *reader, const struct probe_scope *caller,
				     u32 call_index, u64 guid)
{
	const struct description *about = hash__find(&reader->descriptions, &guid, sizeof(guid));
	struct probe_scope *scope;

	if (!about) {
		reader->problem = "a function has probes but no description";
		return NULL;
	}
	scope = arena__new(&reader->probes->arena, struct probe_scope);
	*scope = (struct probe_scope){
		.caller = caller,
		.name = names__intern(reader->names, about->name, about->length),
		.checksum = about->checksum,
		.index = reader->probes->scopes.nr,
		.call_index = call_index,
		.first_probe = reader->probes->list.nr,
	};
	vec__push(&reader->probes->scopes, scope);
	return scope;
}

static bool is_valid(const struct reader *reader)
{
	return !reader->cursor.overrun && !reader->problem;
}

static void read_node(struct reader *reader, const struct probe_scope *caller, u32 call_index,
		      unsigned int depth)
{
	struct cursor *cursor = &reader->cursor;
	u64 guid = cursor__u64(cursor);
	u64 nr_probes = cursor__uleb(cursor), nr_children = cursor__uleb(cursor);
	struct probe_scope *scope = NULL;

	if (depth > MAX_INLINE_DEPTH)
		reader->problem = "inlining is nested too deeply";
	if (!depth)
		reader->tree_guid = guid;
	if (is_valid(reader) &&
	    (depth ? !!caller : !!hash__find(&reader->probes->requested, &guid, sizeof(guid))))
		scope = add_scope(reader, caller, call_index, guid);
	if (!depth && !nr_probes && scope && !reader->has_addresses)
		start_at_symbol(reader, guid);
	for (u64 i = 0; i < nr_probes && is_valid(reader); i++)
		read_probe(reader, scope, !depth && !i);
	for (u64 i = 0; i < nr_children && is_valid(reader); i++)
		read_node(reader, scope, cursor__uleb(cursor), depth + 1);
}

static void read_descriptions(struct reader *reader, struct cursor cursor)
{
	while (cursor.left) {
		u64 guid = cursor__u64(&cursor);
		struct description read = { .checksum = cursor__u64(&cursor) }, *stored;

		read.length = cursor__uleb(&cursor);
		read.name = cursor__bytes(&cursor, read.length);
		if (cursor.overrun) {
			reader->problem = "the descriptions are truncated";
			return;
		}
		stored = hash__intern(&reader->descriptions, &guid, sizeof(guid), NULL);
		if (!stored->name)
			*stored = read;
	}
}

const char *probes__read(struct probes *probes, struct cursor trees, struct cursor descriptions,
			 struct hash *names)
{
	struct reader reader = {
		.probes = probes,
		.cursor = trees,
		.descriptions = HASH_OF(struct description),
		.names = names,
		.uses = HASH_OF(u64),
	};

	read_descriptions(&reader, descriptions);
	while (reader.cursor.left && is_valid(&reader))
		read_node(&reader, NULL, 0, 0);
	vec__for_each(probe, &probes->list)
		vec__push(&probes->sites, (struct probe_address){ probe->address, probe });
	vec__sort_by(&probes->sites, address);
	hash__exit(&reader.descriptions);
	hash__exit(&reader.uses);
	return reader.cursor.overrun ? "the probes are truncated" : reader.problem;
}

size_t probes__find_site(const struct probes *probes, u64 address)
{
	return address ? search__count_up_to(probes->sites.at, probes->sites.nr,
					     sizeof(struct probe_address), 0, address - 1) :
			 0;
}

const struct probe *probes__call_at(const struct probes *probes, u64 address)
{
	probes__for_each_site(site, probes, address, address)
		if (site->probe->is_call)
			return site->probe;
	return NULL;
}
