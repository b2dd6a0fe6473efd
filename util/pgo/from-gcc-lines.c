// SPDX-License-Identifier: GPL-2.0-only
/*
 * Profiles by source line, for GCC.
 *
 * GCC reads the profile before it clones functions and copies loops, so one source location can
 * stand for several copies in the binary. Within one copy, a location's count is the greatest count
 * of its instructions. The profile holds the sum over the copies.
 *
 * GCC 16, which reads version 3, describes copies in the discriminator: bits 0 to 7 are the base
 * that the compiler matches on, bits 8 to 14 say how many iterations one execution stands for, and
 * bits 15 to 25 number the copy. It also identifies a function by the base name of its source file.
 */
#include "util/base/text.h"
#include "util/pgo/build.h"

#define BASE_MASK	 0xff
#define MULTIPLIER_SHIFT 8
#define MULTIPLIER_MASK	 0x7f

#define FIRST_GCC_WITH_VERSION_3 16

struct builder {
	struct pgo_profile *profile;
	struct program *program;
	enum gcov_version version;
	struct hash names;  /* a struct subprogram's pointer: its name */
	struct hash copies; /* a struct copy: its greatest count so far */
	struct inline_chain chain;
};

/* One copy of a source location in the binary. */
struct copy {
	const void *parent; /* the copy of the inlined call, or else the subprogram */
	const struct name *function;
	u64 location; /* with the whole discriminator */
};

/* Where an instruction is counted. */
struct counter {
	struct pgo_node *node;
	u64 location;
	u64 *copy_count;
	u32 multiplier;
};

static const struct name *intern_name(struct builder *builder, u64 address,
				      const struct subprogram *function, const char *text)
{
	struct program *program = builder->program;
	const char *path;

	if (builder->version == GCOV_VERSION_2)
		return names__intern(&program->names, text, strcspn(text, "."));
	path = debuginfo__declaration_file(program->code->debuginfo, address, function);
	return names__intern_in_file(&program->names, text, name__gcc_length(text),
				     text__basename(path ?: ""));
}

/* Returns GCC's name for @function, which is in the inline chain of @address, or NULL. */
static const struct name *get_name(struct builder *builder, u64 address,
				   const struct subprogram *function)
{
	const struct name **name = hash__intern(&builder->names, &function, sizeof(function), NULL);
	const char *text = function->linkage_name ?: function->name;
	const struct code *code = builder->program->code;

	if (*name)
		return *name;
	/* Of aliases, DWARF names the one that was compiled, but it mangles no local C++ name. */
	if (!function->linkage_name && function->nr_ranges && code__label(code, address)) {
		const char *symbol = code__symbol(code, address)->name;

		if (!text || text__starts_with(symbol, "_Z"))
			text = symbol;
	}
	if (text && *text)
		*name = intern_name(builder, address, function, text);
	return *name;
}

/* Moves @counter from a call to the inlined @level below it. */
static void enter_level(struct builder *builder, struct counter *counter,
			const struct inline_level *level, const struct name *name)
{
	struct copy copy = { counter->copy_count ?: (const void *)level->function, name,
			     location__from_level(level) };

	counter->node =
		pgo_profile__add_node(builder->profile, counter->node, counter->location, name);
	counter->copy_count = hash__intern(&builder->copies, &copy, sizeof(copy), NULL);
	counter->location = copy.location;
	counter->multiplier = 1;
	if (builder->version == GCOV_VERSION_2)
		return;
	counter->location =
		location__of(location__offset(copy.location), level->discriminator & BASE_MASK);
	counter->multiplier = (level->discriminator >> MULTIPLIER_SHIFT & MULTIPLIER_MASK) ?: 1;
}

/* The result has no node if @address has no debug information. */
static struct counter find_counter(struct builder *builder, u64 address)
{
	struct counter counter = {};

	debuginfo__inline_chain(builder->program->code->debuginfo, address, &builder->chain);
	for (size_t i = builder->chain.nr; i--;) {
		const struct inline_level *level = &builder->chain.at[i];
		const struct name *name =
			level->function ? get_name(builder, address, level->function) : NULL;

		if (!name)
			break;
		enter_level(builder, &counter, level, name);
	}
	return counter;
}

static void add_instruction(struct builder *builder, const struct instruction *insn)
{
	struct counter counter = find_counter(builder, insn->address);
	u64 count = insn->count * counter.multiplier;

	if (!counter.node)
		return;
	count = max(count, *counter.copy_count);
	*pgo_profile__line(builder->profile, counter.node, counter.location) +=
		count - *counter.copy_count;
	*counter.copy_count = count;
	for (struct pgo_node *node = counter.node; node; node = node->parent)
		node->total += insn->count * insn->size;
}

static void add_call(struct builder *builder, const struct counted_pair *branch)
{
	const struct code *code = builder->program->code;
	const struct subprogram *function = debuginfo__subprogram(code->debuginfo, branch->to);
	struct counter caller = {};
	const struct name *callee;

	if (!function || function->ranges[0].start != branch->to)
		return;
	callee = get_name(builder, branch->to, function);
	if (!callee)
		return;
	pgo_profile__add_node(builder->profile, NULL, 0, callee)->head += branch->count;
	if (code__at(code, branch->from))
		caller = find_counter(builder, branch->from);
	if (caller.node)
		pgo_profile__add_call(builder->profile, caller.node, caller.location, callee,
				      branch->count);
}

void pgo_profile__add_gcc_lines(struct pgo_profile *profile, struct context_counters *counters,
				enum gcov_version version)
{
	struct builder builder = { profile, counters->program, version,
				   HASH_OF(const struct name *), HASH_OF(u64) };
	const struct sample_counter *counter = context_counters__get(counters, (struct context){});

	context_counters__cover_functions(counters, counter);
	vec__for_each(insn, &counters->covered)
		add_instruction(&builder, *insn);
	vec__for_each(branch, &counter->branches)
		add_call(&builder, branch);
	hash__exit(&builder.names);
	hash__exit(&builder.copies);
	vec__exit(&builder.chain);
}

/* Returns the major version of "GNU C17 12.2.0 -O2", or 0 for another compiler or for GNU as. */
static unsigned long parse_gcc_version(const char *producer)
{
	const char *version;

	if (!producer || !text__starts_with(producer, "GNU ") ||
	    text__starts_with(producer, "GNU AS "))
		return 0;
	version = strchr(producer + strlen("GNU "), ' ');
	return version ? strtoul(version, NULL, 10) : 0;
}

enum gcov_version context_counters__select_gcov_version(const struct context_counters *counters)
{
	struct debuginfo *info = counters->program->code->debuginfo;
	u64 version_2_count = 0, version_3_count = 0;

	vec__for_each(pair, &counters->pairs) {
		unsigned long gcc =
			counted_pair__is_branch(pair) ?
				0 :
				parse_gcc_version(debuginfo__producer(info, pair->from));

		if (gcc >= FIRST_GCC_WITH_VERSION_3)
			version_3_count += pair->count;
		else if (gcc)
			version_2_count += pair->count;
	}
	return version_2_count > version_3_count ? GCOV_VERSION_2 : GCOV_VERSION_3;
}
