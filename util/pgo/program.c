// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/program.h"

#include "util/base/search.h"
#include "util/base/sort.h"

/* The addresses that share a key: where to look for the other parts of a function. */
DEFINE_VEC(addresses, u64);

struct dwarf_name {
	const struct name *canonical;
	bool is_continuation;
};

void program__init(struct program *program, const struct code *code)
{
	*program = (struct program){
		.code = code,
		.names = NAMES_INIT,
		.names_by_pointer = HASH_OF(struct dwarf_name),
		.functions = HASH_OF(struct function),
		.functions_by_address = HASH_OF(const struct function *),
		.labels_by_stem = HASH_OF(struct addresses),
		.subprograms_by_name = HASH_OF(struct addresses),
	};
}

void hash__exit_vectors(struct hash *hash)
{
	void *vector;

	hash__for_each(vector, hash)
		vec__cleanup(vector);
	hash__exit(hash);
}

void program__exit(struct program *program)
{
	struct function *function;

	hash__for_each(function, &program->functions)
		vec__exit(&function->parts);
	hash__exit_vectors(&program->labels_by_stem);
	hash__exit_vectors(&program->subprograms_by_name);
	hash__exit(&program->functions);
	hash__exit(&program->functions_by_address);
	hash__exit(&program->scopes);
	hash__exit(&program->names_by_pointer);
	hash__exit(&program->names);
	vec__exit(&program->chain);
	vec__exit(&program->last_levels);
}

/* C++ names are long, and each is met for every instruction that is inlined from it. */
static const struct dwarf_name *parse_name(struct program *program, const char *text)
{
	struct dwarf_name *name =
		hash__intern(&program->names_by_pointer, &text, sizeof(text), NULL);

	if (!name->canonical) {
		name->canonical =
			names__intern(&program->names, text, name__canonical_length(text));
		name->is_continuation = name__is_continuation(text);
	}
	return name;
}

static const struct label *find_clone(const struct code *code, u64 address)
{
	const struct label *label = code->has_clones ? code__function_symbol(code, address) : NULL;

	return label && label->is_clone ? label : NULL;
}

/* @key has all but the name, which is that of @level. Returns NULL if @level has none. */
static const struct scope *intern_scope(struct program *program, struct scope key,
					const struct inline_level *level)
{
	const char *text = level->linkage_name ?: level->name;
	const struct dwarf_name *name;

	if (!text || !*text)
		return NULL;
	name = parse_name(program, text);
	/* When clang reads a profile, it has not yet split or inlined a coroutine. */
	if (name->is_continuation)
		key = (struct scope){ .clone = key.clone };
	key.name = name->canonical;
	return hash__key(&program->scopes, hash__intern(&program->scopes, &key, sizeof(key), NULL));
}

const struct scope *program__locate(struct program *program, struct instruction *insn)
{
	const struct label *clone;

	if (insn->is_located)
		return insn->scope;
	insn->is_located = true;
	clone = find_clone(program->code, insn->address);
	debuginfo__inline_chain(program->code->debuginfo, insn->address, &program->chain);
	vec__extend(&program->last_levels, program->chain.nr);
	for (size_t depth = 0; depth < program->chain.nr; depth++) {
		const struct inline_level *level =
			&program->chain.at[program->chain.nr - 1 - depth];
		struct located_level *last = &program->last_levels.at[depth];
		struct scope key = { insn->scope, insn->location, .clone = clone };

		if (!last->scope || last->function != level->function ||
		    last->scope->clone != clone)
			*last = (struct located_level){ level->function,
							intern_scope(program, key, level) };
		if (!last->scope)
			break;
		insn->scope = last->scope;
		insn->location = location__from_level(level);
	}
	return insn->scope;
}

/* What defines the function at some address: DWARF, or else a symbol. */
struct origin {
	const struct subprogram *subprogram;
	const struct label *symbol;
	const char *name; /* NULL if there is no function */
	size_t length;
};

static struct origin get_origin(const struct code *code, u64 address)
{
	struct origin origin = { debuginfo__subprogram(code->debuginfo, address) };

	if (origin.subprogram) {
		origin.name = origin.subprogram->linkage_name ?: origin.subprogram->name;
		origin.length = origin.name ? strlen(origin.name) : 0;
		return origin;
	}
	origin.symbol = code__stand_in_symbol(code, address);
	if (origin.symbol) {
		origin.name = origin.symbol->name;
		origin.length = name__symbol_length(origin.name);
	}
	return origin;
}

static void add_parts(struct function *function, const struct origin *origin)
{
	const struct label *symbol = origin->symbol;

	if (symbol)
		*vec__add(&function->parts) =
			(struct function_part){ symbol->address,
						symbol->address + symbol->function_size, true };
	for (u32 i = 0; !symbol && i < origin->subprogram->nr_ranges; i++)
		*vec__add(&function->parts) =
			(struct function_part){ origin->subprogram->ranges[i].start,
						origin->subprogram->ranges[i].end };
}

static void add_address(struct hash *hash, const char *key, size_t size, u64 address)
{
	struct addresses *addresses = hash__intern(hash, key, size, NULL);

	vec__push(addresses, address);
}

static void index_subprogram(void *hash, const struct subprogram *function)
{
	const char *name = function->linkage_name ?: function->name;

	if (name && function->nr_ranges)
		add_address(hash, name, strlen(name), function->ranges[0].start);
}

static struct hash *get_subprograms_by_name(struct program *program)
{
	if (!hash__nr(&program->subprograms_by_name))
		debuginfo__for_each_subprogram(program->code->debuginfo, index_subprogram,
					       &program->subprograms_by_name);
	return &program->subprograms_by_name;
}

/*
 * Clones, cold parts and static functions of one name have symbols that are alike up to the first
 * dot, so they are found without reading all of the DWARF. That is needed only for a name that is
 * no symbol's.
 */
static const struct addresses *find_duplicates(struct program *program, const struct origin *origin)
{
	if (!hash__nr(&program->labels_by_stem))
		vec__for_each(label, &program->code->labels)
			add_address(&program->labels_by_stem, label->name,
				    strcspn(label->name, "."), label->address);
	return hash__find(&program->labels_by_stem, origin->name, strcspn(origin->name, ".")) ?:
		       hash__find(get_subprograms_by_name(program), origin->name, origin->length);
}

/* Of several parts, the entries are those with a symbol of the function's own name. */
static bool is_entry(const struct code *code, const struct function_part *part,
		     const struct origin *origin, bool is_only_part)
{
	const struct label *label =
		search__floor(code->labels.at, code->labels.nr, address, part->end - 1);

	for (; label && label->address >= part->start;
	     label = label > code->labels.at ? label - 1 : NULL)
		if (is_only_part || (name__canonical_length(label->name) == origin->length &&
				     !memcmp(label->name, origin->name, origin->length)))
			return true;
	return false;
}

static void gather_parts(struct program *program, struct function *function,
			 const struct origin *origin)
{
	const struct addresses *duplicates = find_duplicates(program, origin);
	size_t nr = 0;

	add_parts(function, origin);
	for (size_t i = 0; duplicates && i < duplicates->nr; i++) {
		struct origin other = get_origin(program->code, duplicates->at[i]);

		if (other.name && other.length == origin->length &&
		    !memcmp(other.name, origin->name, origin->length))
			add_parts(function, &other);
	}
	vec__sort_by(&function->parts, start);
	vec__for_each(part, &function->parts)
		if (part->start < part->end && part->start >= code__base(program->code, true) &&
		    (!nr || function->parts.at[nr - 1].start != part->start))
			function->parts.at[nr++] = *part;
	function->parts.nr = nr;
	vec__for_each(part, &function->parts)
		part->is_entry |= is_entry(program->code, part, origin, nr == 1);
}

const struct function *program__function(struct program *program, u64 address)
{
	struct function **known, *function;
	struct origin origin;
	bool is_new;

	known = hash__intern(&program->functions_by_address, &address, sizeof(address), &is_new);
	if (!is_new)
		return *known;
	origin = get_origin(program->code, address);
	if (!origin.name)
		return NULL;
	function = *known = hash__intern(&program->functions, origin.name, origin.length, &is_new);
	if (is_new) {
		function->name =
			parse_name(program, hash__key(&program->functions, function))->canonical;
		gather_parts(program, function, &origin);
	}
	return function;
}

const struct function *program__find_known_function(const struct program *program, u64 address)
{
	const struct function **known =
		hash__find(&program->functions_by_address, &address, sizeof(address));

	return known ? *known : NULL;
}

const struct name *function__get_callee(const struct function *function, u64 address)
{
	const struct function_part *part =
		function ? search__floor(function->parts.at, function->parts.nr, start, address) :
			   NULL;

	return part && part->start == address && part->is_entry ? function->name : NULL;
}

const struct name *program__callee(struct program *program, u64 address)
{
	return function__get_callee(program__function(program, address), address);
}

void function_set__add(struct function_set *set, struct program *program, u64 address)
{
	const struct function *function = program__function(program, address);

	if (!function)
		return;
	vec__extend(&set->is_member, hash__id(function) + 1);
	if (!set->is_member.at[hash__id(function)])
		vec__push(&set->list, function);
	set->is_member.at[hash__id(function)] = true;
}

void function_set__add_all(struct function_set *set, struct program *program)
{
	const struct addresses *addresses;

	hash__for_each(addresses, get_subprograms_by_name(program))
		function_set__add(set, program, addresses->at[0]);
	vec__for_each(label, &program->code->labels)
		if (label->function_size)
			function_set__add(set, program, label->address);
}

void function_set__exit(struct function_set *set)
{
	vec__exit(&set->list);
	vec__exit(&set->is_member);
}

/*
 * LLVM packs a base, a duplication factor and a copy number into a discriminator, from the low
 * end. A set bit is a whole field of value 0. Otherwise five bits of value follow, then a bit that
 * says whether seven more do. Three set bits at the end mark a call probe instead.
 */
static u32 get_first_field(u32 packed)
{
	if (packed & 1)
		return 0;
	return (packed >> 1 & 0x1f) | (packed & BIT(6) ? packed >> 2 & 0xfe0 : 0);
}

static u32 skip_first_field(u32 packed)
{
	return packed >> (packed & 1 ? 1 : packed & BIT(6) ? 14 : 7);
}

#define PROBE_MARK     7
#define PROBE_HAS_BASE BIT(28)

u32 location__probe_index(u64 location)
{
	return location__discriminator(location) >> 3 &
	       (location & PROBE_HAS_BASE ? 0x1fff : 0xffff);
}

u64 program__llvm_location(const struct program *program, u64 location)
{
	u32 packed = location__discriminator(location), base = get_first_field(packed);

	if (program->code->has_fs_discriminators)
		return location;
	if ((packed & PROBE_MARK) == PROBE_MARK && packed != PROBE_MARK)
		base = packed & PROBE_HAS_BASE ? packed >> 16 & 7 : location__probe_index(location);
	return location__of(location__offset(location), base);
}

u32 program__duplication(const struct program *program, u64 location)
{
	if (program->code->has_fs_discriminators)
		return 1;
	return get_first_field(skip_first_field(location__discriminator(location))) ?: 1;
}
