// SPDX-License-Identifier: GPL-2.0-only
#include "util/elf/symtab.h"

#include "util/base/search.h"
#include "util/base/sort.h"

/* Real symbols nest two or three deep. This keeps a lookup quick whatever a file claims. */
#define MAX_NESTING 32

/* Of symbol @number (from 1) and those around it, the number of one that has @address. */
static size_t innermost(const struct symtab *symtab, size_t number, u64 address)
{
	for (int depth = 0; number && depth < MAX_NESTING; depth++) {
		const struct symbol *symbol = &symtab->symbols.at[number - 1];

		if (address - symbol->start < symbol->size)
			return number;
		number = number <= symtab->enclosing.nr ? symtab->enclosing.at[number - 1] : 0;
	}
	return 0;
}

const struct symbol *symtab__find(const struct symtab *symtab, u64 address)
{
	size_t number =
		search__count_up_to(symtab->symbols.at, symtab->symbols.nr, sizeof(struct symbol),
				    offsetof(struct symbol, start), address);

	number = innermost(symtab, number, address);
	return number ? &symtab->symbols.at[number - 1] : NULL;
}

const struct symbol_alias *symtab__find_aliases(const struct symtab *symtab, u64 start, size_t *nr)
{
	const struct symbol_alias *aliases = symtab->aliases.at;
	size_t end = search__count_up_to(aliases, symtab->aliases.nr, sizeof(*aliases),
					 offsetof(struct symbol_alias, start), start);

	*nr = 0;
	while (*nr < end && aliases[end - *nr - 1].start == start)
		++*nr;
	return *nr ? &aliases[end - *nr] : NULL;
}

void symtab__append(struct symtab *symtab, u64 start, u64 size, const char *name)
{
	u32 enclosing = innermost(symtab, symtab->symbols.nr, start);

	if (enclosing) {
		vec__extend(&symtab->enclosing, symtab->symbols.nr);
		vec__push(&symtab->enclosing, enclosing);
	}
	vec__push(&symtab->symbols, (struct symbol){ start, size, name });
}

static void move_aliases(struct symtab *symtab, bool (*move)(void *context, u64 from, u64 *to),
			 void *context)
{
	size_t nr = 0;

	vec__for_each(alias, &symtab->aliases)
		if (move(context, alias->start, &alias->start))
			symtab->aliases.at[nr++] = *alias;
	symtab->aliases.nr = nr;
	vec__sort_by(&symtab->aliases, start);
}

void symtab__move(struct symtab *symtab, bool (*move)(void *context, u64 from, u64 *to),
		  void *context)
{
	struct symbol *all = symtab->symbols.at;
	size_t nr = 0;

	vec__for_each(symbol, &symtab->symbols)
		if (move(context, symbol->start, &symbol->start))
			all[nr++] = *symbol;
	symtab->symbols.nr = nr;
	vec__sort_by(&symtab->symbols, start);
	symtab->symbols.nr = symtab->enclosing.nr = 0;
	for (size_t i = 0; i < nr; i++)
		if (i + 1 == nr || all[i].start != all[i + 1].start)
			symtab__append(symtab, all[i].start, all[i].size, all[i].mangled);
	move_aliases(symtab, move, context);
}

void symtab__exit(struct symtab *symtab)
{
	vec__exit(&symtab->symbols);
	vec__exit(&symtab->enclosing);
	vec__exit(&symtab->aliases);
	arena__exit(&symtab->names);
	*symtab = (struct symtab){};
}
