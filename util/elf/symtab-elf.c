// SPDX-License-Identifier: GPL-2.0-only
/*
 * ELF symbol tables into a symtab. They are unsorted, give one address several names, and leave
 * the size of most assembly code at 0.
 */
#include "util/base/sort.h"
#include "util/elf/demangle.h"
#include "util/elf/go-table.h"
#include "util/elf/symtab.h"

#define PREFETCH_DISTANCE 16
#define VERSION_IS_HIDDEN 0x8000 /* in .gnu.version */

struct candidate {
	u64 start;
	u64 size; /* if it has none of its own, what is left of its section */
	const char *name;
	u8 binding;
	bool is_sized;
	bool is_hidden_version; /* by .gnu.version; in .symtab the name tells */
};

struct reader {
	struct symtab *symtab;
	VEC(struct candidate) candidates;
	struct buf names[2]; /* for comparing aliases */
};

static bool is_requested(const struct elf_symbol *symbol)
{
	/* Arm and RISC-V mark runs of code and data with "$x" and "$d". */
	if (!symbol->section || !(symbol->section->flags & SHF_ALLOC) || !symbol->name[0] ||
	    (symbol->name[0] == '$' && symbol->type == STT_NOTYPE))
		return false;
	if (symbol->type != STT_NOTYPE)
		return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC ||
		       symbol->type == STT_OBJECT;
	return symbol->visibility != STV_HIDDEN && symbol->visibility != STV_INTERNAL &&
	       (strstr(symbol->section->name, "text") || strstr(symbol->section->name, "data"));
}

static bool is_hidden_version(const struct binary *binary, const struct section *versions,
			      size_t index)
{
	return versions->data && index < versions->size / sizeof(u16) &&
	       load_u16(versions->data + index * sizeof(u16), binary->swap) & VERSION_IS_HIDDEN;
}

static void gather(struct reader *reader, const struct binary *binary,
		   const struct elf_symbols *table)
{
	const struct section *strings = table->strings;
	const struct section *versions =
		table == &binary->dynsym ? binary__section(binary, ".gnu.version") : NULL;
	char *names;

	if (!table->nr || !strings || !strings->data)
		return;
	/* Names are printed much later, when the file may have been overwritten. */
	names = arena__strndup(&reader->symtab->names, (const char *)strings->data, strings->size);
	for (size_t i = 0; i < table->nr; i++) {
		struct elf_symbol symbol = binary__symbol(binary, table, i);
		u64 position;

		if (!is_requested(&symbol))
			continue;
		position = symbol.address - symbol.section->address;
		if (position >= symbol.section->size)
			continue;
		*vec__add(&reader->candidates) = (struct candidate){
			.start = symbol.address,
			.size = symbol.size ?: symbol.section->size - position,
			.name = names + (symbol.name - (const char *)strings->data),
			.binding = symbol.binding,
			.is_sized = symbol.size,
			.is_hidden_version = versions && is_hidden_version(binary, versions, i),
		};
	}
}

static void gather_go_functions(struct reader *reader, const struct binary *binary)
{
	struct go_function function;
	struct go_table table;
	char *names;

	if (binary->symtab.nr || !go_table__open(&table, binary))
		return;
	names = arena__strndup(&reader->symtab->names, (const char *)table.names.at,
			       table.names.left);
	for (u64 i = 0; i < table.nr_functions; i++)
		if (go_table__get_function(&table, i, &function) && names[function.name_offset])
			*vec__add(&reader->candidates) = (struct candidate){
				.start = function.start,
				.size = function.size,
				.name = names + function.name_offset,
				.binding = STB_GLOBAL,
				.is_sized = true,
			};
}

/* "NAME@VERSION" exists only for old programs. New ones link to "NAME@@VERSION". */
static bool is_compatibility_symbol(const struct candidate *candidate)
{
	const char *version = strchr(candidate->name, '@');

	return candidate->is_hidden_version || (version && version[1] != '@');
}

/* The commonest aliases by far: the complete and base variants of a constructor or destructor. */
static bool are_variants(const char *a, const char *b)
{
	size_t same = 0;

	while (a[same] && a[same] == b[same])
		same++;
	if (a[same] == b[same])
		return true;
	return same > 2 && a[1] == 'Z' && strchr("CD", a[same - 1]) && a[same] && b[same] &&
	       !strcmp(a + same + 1, b + same + 1);
}

static const char *shown_name(const char *mangled, struct buf *scratch)
{
	scratch->size = 0;
	return demangle(mangled, scratch) ? buf__text(scratch) : mangled;
}

/* Returns a positive value if programmers are more likely to call @a than @b. */
static int compare_names(const char *a, const char *b)
{
	size_t length_a = strcspn(a, "@"), length_b = strcspn(b, "@");

	/* One name may be the other with a suffix, as in "mmap64". Else follow perf. */
	if (!memcmp(a, b, min(length_a, length_b)))
		return compare(length_b, length_a);
	return compare(length_a, length_b);
}

/* Prefers the current version, an exported name, few underscores, and then a strong name. */
static bool is_better_alias(struct reader *reader, const struct candidate *a,
			    const struct candidate *b)
{
	int order = compare(is_compatibility_symbol(b), is_compatibility_symbol(a)) ?:
			    compare(a->binding != STB_LOCAL, b->binding != STB_LOCAL);
	const char *name_a, *name_b;

	if (order || are_variants(a->name, b->name))
		return order > 0;
	name_a = shown_name(a->name, &reader->names[0]);
	name_b = shown_name(b->name, &reader->names[1]);
	order = compare(strspn(name_b, "_"), strspn(name_a, "_"))		?:
			compare(a->binding != STB_WEAK, b->binding != STB_WEAK) ?:
			compare_names(name_a, name_b);
	return order > 0;
}

/* Chooses among the candidates from @first to @last. Of unsized ones, only the last counts. */
static const struct candidate *select_alias(struct reader *reader, const struct candidate *first,
					    const struct candidate *last)
{
	const struct candidate *best = NULL;

	for (const struct candidate *alias = first; alias <= last; alias++)
		if ((alias->is_sized || alias == last) &&
		    (!best || is_better_alias(reader, alias, best)))
			best = alias;
	return best;
}

/* Only aliases have their names read, and those lie anywhere. */
static inline void prefetch_aliases(const struct candidate *candidate)
{
	if (candidate[-1].start != candidate->start)
		return;
	for (const struct candidate *alias = candidate - 1; alias <= candidate; alias++) {
		__builtin_prefetch(alias->name);
		__builtin_prefetch(alias->name + 64);
	}
}

static void add_candidates(struct reader *reader)
{
	const struct candidate *all = reader->candidates.at;
	size_t nr = reader->candidates.nr;
	u64 outer_end = 0; /* of the last symbol with a size */

	for (size_t first = 0, next; first < nr; first = next) {
		const struct candidate *best;
		u64 start = all[first].start, size;

		for (next = first; next < nr && all[next].start == start; next++) {
			if (all[next].is_sized)
				outer_end = start + all[next].size;
			if (next + PREFETCH_DISTANCE < nr)
				prefetch_aliases(&all[next + PREFETCH_DISTANCE]);
		}
		best = select_alias(reader, &all[first], &all[next - 1]);
		size = best->size;
		if (!best->is_sized && next < nr)
			size = min(size, all[next].start - start);
		if (!best->is_sized && start < outer_end)
			size = min(size, outer_end - start);
		symtab__append(reader->symtab, start, size, best->name);
		for (const struct candidate *alias = &all[first]; alias < &all[next]; alias++)
			if (alias != best && strcmp(alias->name, best->name))
				vec__push(&reader->symtab->aliases,
					  (struct symbol_alias){ start, alias->name });
	}
}

void symtab__read_elf(struct symtab *symtab, const struct binary *const files[], size_t nr_files)
{
	struct reader reader = { .symtab = symtab };
	size_t max_count = 0;

	for (size_t i = 0; i < nr_files; i++)
		max_count += files[i] ? files[i]->symtab.nr + files[i]->dynsym.nr : 0;
	vec__reserve_bulk(&reader.candidates, max_count);
	for (size_t i = 0; i < nr_files; i++)
		if (files[i])
			gather(&reader, files[i], &files[i]->symtab);
	for (size_t i = 0; i < nr_files; i++) {
		if (!files[i])
			continue;
		gather(&reader, files[i], &files[i]->dynsym);
		gather_go_functions(&reader, files[i]);
	}
	vec__sort_by(&reader.candidates, start);
	vec__reserve_bulk(&symtab->symbols, reader.candidates.nr);
	add_candidates(&reader);
	vec__exit(&reader.candidates);
	buf__exit(&reader.names[0]);
	buf__exit(&reader.names[1]);
}
