// SPDX-License-Identifier: GPL-2.0-only
/*
 * After a magic and a version come three tables, each with its length first: strings, nodes and
 * entries. All numbers are ULEB128, so an index has no byte order. A node refers only to earlier
 * nodes, so no chain has a cycle.
 */
#include "util/dwarf/line-index.h"

#include "util/base/search.h"
#include "util/base/sort.h"

#define MAGIC	"perfx-lines"
#define VERSION 1
/* More than dwarf-unit.c gives. */
#define MAX_CHAIN_LENGTH 2048

struct parser {
	struct cursor bytes;	   /* any error sets its @overrun */
	VEC(const char *) strings; /* the first is NULL */
	VEC(u16) chain_lengths;	   /* by node number; the first is 0 */
};

/* Returns 0 for a number above @limit. */
static u64 read_number(struct parser *parser, u64 limit)
{
	u64 value = cursor__uleb(&parser->bytes);

	parser->bytes.overrun |= value > limit;
	return value > limit ? 0 : value;
}

/* Each item of a table takes at least @item_size bytes. */
static u64 read_count(struct parser *parser, size_t item_size)
{
	return read_number(parser, min(parser->bytes.left / item_size, UINT32_MAX));
}

static const char *read_string_reference(struct parser *parser)
{
	return parser->strings.at[read_number(parser, parser->strings.nr - 1)];
}

static void parse_node(struct parser *parser, struct line_index *index)
{
	struct line_node node;
	u64 distance = read_number(parser, index->nodes.nr);
	u16 chain_length;

	node.caller = distance ? index->nodes.nr + 1 - distance : 0;
	node.name = read_string_reference(parser);
	node.linkage_name = read_string_reference(parser);
	node.file = read_string_reference(parser);
	node.line = read_number(parser, UINT32_MAX);
	node.discriminator = read_number(parser, UINT32_MAX);
	node.function_line = read_number(parser, UINT32_MAX);
	chain_length = parser->chain_lengths.at[node.caller] + 1;
	parser->bytes.overrun |= chain_length > MAX_CHAIN_LENGTH;
	vec__push(&parser->chain_lengths, chain_length);
	vec__push(&index->nodes, node);
}

static void parse_tables(struct parser *parser, struct line_index *index)
{
	u64 address = 0, count;

	vec__push(&parser->strings, NULL);
	vec__push(&parser->chain_lengths, 0);
	for (count = read_count(parser, 1); count; count--)
		vec__push(&parser->strings, cursor__text(&parser->bytes));
	count = read_count(parser, 7);
	vec__reserve(&index->nodes, count);
	for (; count && !parser->bytes.overrun; count--)
		parse_node(parser, index);
	for (count = read_count(parser, 2); count; count--) {
		address += read_number(parser, ~address);
		vec__push(&index->entries,
			  (struct line_entry){ address, read_number(parser, index->nodes.nr) });
	}
}

int line_index__parse(struct line_index *index, struct cursor bytes)
{
	struct parser parser = { bytes };
	u64 version = strcmp(cursor__text(&parser.bytes), MAGIC) ? 0 : cursor__uleb(&parser.bytes);

	if (version != VERSION)
		return version ? -EPROTO : -ENOEXEC;
	parse_tables(&parser, index);
	vec__exit(&parser.strings);
	vec__exit(&parser.chain_lengths);
	if (!parser.bytes.overrun && !parser.bytes.left)
		return 0;
	line_index__exit(index);
	return -ENOEXEC;
}

bool line_index__find(const struct line_index *index, u64 address, struct inline_chain *chain)
{
	const struct line_entry *entry =
		search__floor(index->entries.at, index->entries.nr, address, address);

	chain->nr = 0;
	if (!entry || entry->address != address)
		return false;
	for (u64 number = entry->node; number; number = index->nodes.at[number - 1].caller) {
		const struct line_node *node = &index->nodes.at[number - 1];

		vec__push(chain, (struct inline_level){ node->name, node->linkage_name, node->file,
							node->line, node->discriminator,
							node->function_line });
	}
	return true;
}

void line_index__exit(struct line_index *index)
{
	vec__exit(&index->nodes);
	vec__exit(&index->entries);
}

/* Nodes are compared by the addresses of their strings, which is quick and merges most of them. */
void line_index_builder__add(struct line_index_builder *builder, u64 address,
			     const struct inline_chain *chain)
{
	u32 number = 0;

	for (size_t i = chain->nr; i--;) {
		const struct inline_level *level = &chain->at[i];
		const struct line_node node = {
			level->name,	      level->linkage_name,  level->file, level->line,
			level->discriminator, level->function_line, number
		};

		number = 1 + hash__id(hash__intern(&builder->nodes, &node, sizeof(node), NULL));
	}
	vec__push(&builder->entries, (struct line_entry){ address, number });
}

static void add_string_reference(struct hash *strings, const char *text, struct buf *out)
{
	buf__add_uleb(out,
		      text ? 1 + hash__id(hash__intern(strings, text, strlen(text), NULL)) : 0);
}

static void write_nodes(const struct hash *nodes, struct hash *strings, struct buf *out)
{
	buf__add_uleb(out, hash__nr(nodes));
	for (u32 id = 0; id < hash__nr(nodes); id++) {
		const struct line_node *node = hash__key(nodes, hash__at(nodes, id));

		buf__add_uleb(out, node->caller ? id + 1 - node->caller : 0);
		add_string_reference(strings, node->name, out);
		add_string_reference(strings, node->linkage_name, out);
		add_string_reference(strings, node->file, out);
		buf__add_uleb(out, node->line);
		buf__add_uleb(out, node->discriminator);
		buf__add_uleb(out, node->function_line);
	}
}

static void write_entries(struct line_index_builder *builder, struct buf *out)
{
	struct line_entry *entries;
	size_t count = 0;

	vec__sort_by(&builder->entries, address);
	entries = builder->entries.at;
	vec__for_each(entry, &builder->entries)
		if (!count || entry->address != entries[count - 1].address)
			entries[count++] = *entry;
	builder->entries.nr = count;
	buf__add_uleb(out, count);
	for (size_t i = 0; i < count; i++) {
		buf__add_uleb(out, entries[i].address - (i ? entries[i - 1].address : 0));
		buf__add_uleb(out, entries[i].node);
	}
}

void line_index_builder__write(struct line_index_builder *builder, struct buf *out)
{
	struct hash strings __cleanup(hash__exit) = {};
	struct buf nodes __cleanup(buf__exit) = {};
	const void *string;

	write_nodes(&builder->nodes, &strings, &nodes);
	buf__add(out, MAGIC, sizeof(MAGIC));
	buf__add_uleb(out, VERSION);
	buf__add_uleb(out, hash__nr(&strings));
	hash__for_each(string, &strings)
		buf__add(out, hash__key(&strings, string), hash__key_size(string) + 1);
	buf__add(out, nodes.data, nodes.size);
	write_entries(builder, out);
}

void line_index_builder__exit(struct line_index_builder *builder)
{
	hash__exit(&builder->nodes);
	vec__exit(&builder->entries);
}
