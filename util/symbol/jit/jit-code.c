// SPDX-License-Identifier: GPL-2.0-only
/*
 * A perf map is text, with a line for each function and no times. A jitdump is binary, in the
 * writer's byte order: a header, then records that each start with a type, a size and a time.
 * Linux's tools/perf/Documentation/jitdump-specification.txt has their fields.
 */
#include "util/symbol/jit/jit-code.h"

#include "util/base/cursor.h"
#include "util/base/hash.h"
#include "util/base/search.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/input/perf-map.h"

#define JITDUMP_MAGIC	       0x4a695444
#define JITDUMP_ARCH_TIMESTAMP BIT(0)
#define JITDUMP_PREFIX_SIZE    16

#define SAME_FILE "\xff"
/*
 * perf inject once put code just behind an ELF header, and V8 and LLVM still add its size to the
 * address of each line. No flag says so. V8 is known by the padding in its header, and
 * another JIT by some code whose first line has this very offset.
 */
#define ELF_HEADER_BIAS 0x40UL
#define V8_PADDING	0xdeadbeef

enum {
	JIT_CODE_LOAD,
	JIT_CODE_MOVE,
	JIT_CODE_DEBUG_INFO, /* comes before the load that it describes */
	JIT_CODE_CLOSE,
	JIT_CODE_UNWINDING_INFO, /* describes the next load */
};

static u64 get_end(const struct jit_code *code)
{
	return code->address + code->size;
}

static void add_code(struct jit_codes *codes, struct jit_code code, u64 size)
{
	code.size = size;
	if (size && size <= UINT32_MAX && size <= ~code.address)
		vec__push(codes, code);
}

void perf_map__parse(struct buf *text, struct jit_codes *codes)
{
	char *at = (char *)buf__text(text), *line, *end;
	u64 address, size;

	/* A last line with no newline may be half written, but perf takes it too. */
	while ((line = text__consume_line(&at, text->data + text->size, &end))) {
		struct slice rest = { line, end };

		if (perf_map__consume_number(&rest, &address) &&
		    perf_map__consume_number(&rest, &size) && *rest.at)
			add_code(codes, (struct jit_code){ .address = address, .name = rest.at },
				 size);
	}
}

void perf_map__format(const struct jit_codes *codes, struct buf *out)
{
	vec__for_each(code, codes)
		buf__printf(out, "%" PRIx64 " %x %s\n", code->address, code->size, code->name);
}

struct dump_parser {
	struct jit_codes *codes;
	struct jitdump *dump;
	struct cursor eh_frame; /* for the next load */
	struct hash loaded;	/* a code_index to its struct jit_code */
	struct hash pending;	/* an address to the cursor of the lines that wait for its code */
	u64 least_offset;
};

/* Returns false for a table that cannot be that of @code: V8 11 writes freed memory into them. */
static bool parse_rows(struct jitdump *dump, struct cursor *body, const struct jit_code *code)
{
	struct jit_line row = {};

	for (u64 nr = cursor__u64(body); nr; nr--) {
		u64 offset = cursor__u64(body) - code->address;
		u32 line = cursor__u32(body);
		const char *file;

		cursor__u32(body); /* a discriminator, or a column */
		file = cursor__text(body);
		if (body->overrun || offset < row.offset || offset > code->size + ELF_HEADER_BIAS)
			return false;
		row = (struct jit_line){ offset, strcmp(file, SAME_FILE) ? file : row.file, line };
		vec__push(&dump->rows, row);
	}
	return row.file && body->left < sizeof(u64);
}

/* V8 marks its baseline code so, and gives it the offsets of the bytecode. */
static bool has_false_offsets(const struct jit_code *code)
{
	const char *mark = strchr(code->name, ':');

	return mark && mark[1] == '^';
}

/* Appends the rows of @code, and returns their number. */
static size_t read_lines(struct dump_parser *parser, const struct jit_code *code)
{
	struct cursor *body = hash__find(&parser->pending, &code->address, sizeof(code->address));
	struct jitdump *dump = parser->dump;
	size_t first = dump->rows.nr;
	bool is_valid = body && code->name && parse_rows(dump, body, code);

	if (body)
		*body = (struct cursor){};
	if (is_valid)
		parser->least_offset = min(parser->least_offset, dump->rows.at[first].offset);
	if (!is_valid || has_false_offsets(code))
		dump->rows.nr = first;
	return dump->rows.nr - first;
}

/* @rest follows the name in the record. Returns the value of @code->body. */
static u32 add_body(struct dump_parser *parser, const struct jit_code *code, struct cursor *rest)
{
	struct jit_body body = { cursor__slice(rest, code->size), parser->eh_frame,
				 parser->dump->rows.nr };

	body.nr_rows = read_lines(parser, code);
	parser->eh_frame = (struct cursor){};
	vec__push(&parser->dump->bodies, body);
	return parser->dump->bodies.nr;
}

/* The data is an .eh_frame, then its .eh_frame_hdr, which one function does not need. */
static struct cursor parse_unwinding_info(struct cursor *body)
{
	u64 size = cursor__u64(body), header_size = cursor__u64(body);

	cursor__u64(body); /* how much of the data is mapped */
	return cursor__slice(body, size - min(header_size, size));
}

static void parse_code(struct dump_parser *parser, u32 type, u64 time, struct cursor *body)
{
	u64 old_address, address, size, index;
	struct jit_code *known;
	const char *name;

	cursor__bytes(body, 2 * sizeof(u32) + sizeof(u64)); /* pid, tid and vma */
	old_address = type == JIT_CODE_MOVE ? cursor__u64(body) : 0;
	address = cursor__u64(body);
	size = cursor__u64(body);
	index = cursor__u64(body);
	name = type == JIT_CODE_LOAD ? cursor__text(body) : NULL;
	if (body->overrun)
		return;
	known = hash__intern(&parser->loaded, &index, sizeof(index), NULL);
	if (name) {
		*known = (struct jit_code){ time, address, size, .name = *name ? name : NULL };
		known->body = add_body(parser, known, body);
	} else {
		add_code(parser->codes, (struct jit_code){ time, old_address }, size);
	}
	add_code(parser->codes, (struct jit_code){ time, address, 0, known->body, known->name },
		 size);
}

static void parse_record(struct dump_parser *parser, struct cursor *cursor)
{
	u32 type = cursor__u32(cursor);
	u64 size = cursor__u32(cursor), time = cursor__u64(cursor), address;
	struct cursor body = cursor__slice(cursor, size - JITDUMP_PREFIX_SIZE);

	if (type == JIT_CODE_LOAD || type == JIT_CODE_MOVE) {
		parse_code(parser, type, time, &body);
	} else if (type == JIT_CODE_DEBUG_INFO) {
		address = cursor__u64(&body);
		*(struct cursor *)hash__intern(&parser->pending, &address, sizeof(address), NULL) =
			body;
	} else if (type == JIT_CODE_UNWINDING_INFO) {
		parser->eh_frame = parse_unwinding_info(&body);
	}
}

int jitdump__parse(struct jitdump *dump, const struct buf *bytes, struct jit_codes *codes)
{
	struct cursor cursor = cursor__over(bytes->data, bytes->size, false), header = cursor;
	struct dump_parser parser = {
		codes, dump, {}, HASH_OF(struct jit_code), HASH_OF(struct cursor), UINT64_MAX
	};
	u32 magic = cursor__u32(&header);
	bool is_v8;

	if (magic != JITDUMP_MAGIC && magic != __builtin_bswap32(JITDUMP_MAGIC))
		return -ENOEXEC;
	dump->swap = cursor.swap = header.swap = magic != JITDUMP_MAGIC;
	cursor__u32(&header); /* the version: 2 only added a kind of record */
	header = cursor__slice(&cursor, cursor__u32(&header));
	cursor__bytes(&header, 3 * sizeof(u32)); /* the magic, version and size */
	dump->machine = cursor__u32(&header);
	is_v8 = cursor__u32(&header) == V8_PADDING;
	cursor__bytes(&header, sizeof(u32) + sizeof(u64)); /* the pid and time */
	dump->has_counter_times = cursor__u64(&header) & JITDUMP_ARCH_TIMESTAMP;
	if (cursor.overrun)
		return -ENOEXEC;
	while (cursor.left)
		parse_record(&parser, &cursor);
	dump->line_bias = is_v8 || parser.least_offset == ELF_HEADER_BIAS ? ELF_HEADER_BIAS : 0;
	hash__exit(&parser.loaded);
	hash__exit(&parser.pending);
	return 0;
}

const struct jit_line *jitdump__find_line(const struct jitdump *dump, const struct jit_body *body,
					  u64 offset)
{
	if (!body->nr_rows)
		return NULL;
	return search__floor(dump->rows.at + body->first_row, body->nr_rows, offset,
			     offset + dump->line_bias);
}

void jitdump__exit(struct jitdump *dump)
{
	vec__exit(&dump->rows);
	vec__exit(&dump->bodies);
}

/* The addresses from one start or end of any code up to the next. */
struct range {
	u64 start;
	const struct jit_code *owner;
	size_t unassigned; /* itself, or a later one to try instead */
};

static size_t next_unassigned(struct range *all, size_t index)
{
	while (all[index].unassigned != index)
		index = all[index].unassigned = all[all[index].unassigned].unassigned;
	return index;
}

/* Gives each range the last code that covers it. */
static void assign_range(struct range *all, size_t nr, const struct jit_codes *codes)
{
	for (size_t i = 0; i < nr; i++)
		all[i].unassigned = i;
	for (size_t n = codes->nr; n--;) {
		const struct jit_code *code = &codes->at[n];
		size_t i = search__floor(all, nr, start, code->address) - all;

		while (code->name && all[i = next_unassigned(all, i)].start < get_end(code)) {
			all[i].owner = code;
			all[i].unassigned = i + 1;
		}
	}
}

/* Going up in addresses, all is reused that lies below the furthest ends of two names. */
void jit_codes__find_reused(const struct jit_codes *codes, bool by_name, struct symtab *reused)
{
	VEC(struct jit_code) sorted __cleanup(vec__cleanup) = {};
	struct jit_code furthest = { .name = "" };
	u64 reused_end = 0;

	vec__for_each(code, codes)
		if (code->name)
			vec__push(&sorted, *code);
	vec__sort_by(&sorted, address);
	vec__for_each(code, &sorted) {
		u64 start = max(code->address, reused_end);
		u64 end = min(get_end(code), get_end(&furthest));

		if (start < end && (!by_name || strcmp(code->name, furthest.name))) {
			symtab__append(reused, start, end - start, code->name);
			reused_end = end;
		}
		if (get_end(code) > get_end(&furthest))
			furthest = *code;
	}
}

void jit_codes__flatten(const struct jit_codes *codes, struct symtab *latest,
			struct jit_owners *owners)
{
	VEC(struct range) ranges __cleanup(vec__cleanup) = {};
	const struct jit_code *previous = NULL;

	vec__for_each(code, codes) {
		vec__push(&ranges, (struct range){ code->address });
		vec__push(&ranges, (struct range){ get_end(code) });
	}
	vec__sort_by(&ranges, start);
	assign_range(ranges.at, ranges.nr, codes);
	for (size_t i = 0; i + 1 < ranges.nr; i++) {
		const struct range *range = &ranges.at[i];
		u64 size = range[1].start - range->start;

		if (!size)
			continue;
		if (range->owner && range->owner == previous) {
			vec__last(&latest->symbols).size += size;
		} else if (range->owner) {
			symtab__append(latest, range->start, size, range->owner->name);
			vec__push(owners, range->owner);
		}
		previous = range->owner;
	}
}
