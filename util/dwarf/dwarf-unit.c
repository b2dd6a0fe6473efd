// SPDX-License-Identifier: GPL-2.0-only
/*
 * A unit is a tree of entries. Code belongs to a subprogram, and within that to a nest of
 * inlined subroutines, each of which names the line that called it. The line table gives only the
 * innermost line, so the chain of an address pairs each scope's name with its callee's call site.
 *
 * Most entries describe types, and a profile hits few of the functions. So each scope indexes its
 * own children, and only once an address has led to it.
 */
#include "util/dwarf/dwarf-unit.h"

#include <dwarf.h>

#include "util/dwarf/attributes.h"
#include "util/dwarf/debuginfo-entries.h"
#include "util/dwarf/die-scanner.h"
#include "util/dwarf/dwarf-lines.h"

#define MAX_DEPTH	     1024   /* of entries within one scope, and of scopes */
#define AT_GNU_DISCRIMINATOR 0x2136 /* which dwarf.h lacks */

/* A subprogram or an inlined subroutine. */
struct scope {
	Dwarf_Die die;
	struct scope *parent;
	struct scope *next;	      /* among the unit's subprograms */
	const struct spans *children; /* NULL until the scope is entered, as are the rest unset */
	struct subprogram function;
	u64 call_file; /* an index in the line table, or UINT64_MAX */
	u32 call_line;
	u32 call_discriminator;
};

struct dwarf_unit {
	struct dwarf_file *file;
	struct arena *arena;
	Dwarf_Die die;	/* has the lines */
	Dwarf_Die root; /* has the functions: the same, unless the unit is split */
	u64 bias;	/* of the addresses under @root */

	struct die_scanner *scanner;	     /* NULL if there is no @root */
	const struct spans *outer_functions; /* those that are inside nothing but namespaces */
	const struct spans *inner_functions; /* the others */
	struct scope *functions;

	struct line_table *lines; /* read on first use */
};

struct search {
	struct dwarf_unit *unit;
	struct scope *parent;
	struct span_list found;
	bool needs_inner;
};

size_t dwarf_die__add_spans(Dwarf_Die *die, u64 bias, const struct dwarf_file *file, void *owner,
			    u64 rank, struct span_list *list)
{
	size_t before = list->nr;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (dwarf_file__has_code(file, start + bias, end + bias))
			vec__push(list,
				  (struct code_span){ start + bias, end + bias, rank, owner });
	}
	return list->nr - before;
}

static void add_scope(struct search *search, const struct scanned_die *scanned)
{
	struct dwarf_unit *unit = search->unit;
	Dwarf_Die die = die_scanner__get_die(unit->scanner, scanned);
	struct span_list *found = &search->found;
	size_t nr = dwarf_die__add_spans(&die, unit->bias, unit->file, NULL, found->nr, found);
	struct address_range *ranges;
	struct scope *scope;

	if (!nr)
		return;
	scope = arena__new(unit->arena, struct scope);
	scope->die = die;
	scope->parent = search->parent;
	for (size_t i = found->nr - nr; i < found->nr; i++)
		found->at[i].owner = scope;
	if (scope->parent)
		return;

	ranges = arena__alloc(unit->arena, nr * sizeof(*ranges));
	for (size_t i = 0; i < nr; i++) {
		const struct code_span *span = &found->at[found->nr - nr + i];

		ranges[i] = (struct address_range){ span->start, span->end };
	}
	scope->function.ranges = ranges;
	scope->function.nr_ranges = nr;
	scope->next = unit->functions;
	unit->functions = scope;
}

/* Compilers put most functions at the top or in a namespace, but a lambda's where it is written. */
static void find_functions(struct search *search, bool is_inner, int depth)
{
	struct die_scanner *scanner = search->unit->scanner;
	struct scanned_die die;

	for (;;) {
		bool hides;

		if (!search->needs_inner)
			die_scanner__skip_declarations(scanner);
		if (!die_scanner__next(scanner, &die))
			return;
		hides = die.tag != DW_TAG_namespace && die.tag != DW_TAG_module;
		if (die.tag == DW_TAG_subprogram && die.has_code && is_inner == search->needs_inner)
			add_scope(search, &die);
		if (die.has_children && (!hides || search->needs_inner) && depth < MAX_DEPTH)
			find_functions(search, is_inner || hides, depth + 1);
		else if (die.has_children)
			die_scanner__skip_children(scanner, &die);
	}
}

static void find_inlined_calls(struct search *search, int depth)
{
	struct die_scanner *scanner = search->unit->scanner;
	struct scanned_die die;

	while (die_scanner__next(scanner, &die)) {
		bool is_block = die.tag == DW_TAG_lexical_block || die.tag == DW_TAG_try_block ||
				die.tag == DW_TAG_catch_block;

		if (die.tag == DW_TAG_inlined_subroutine && die.has_code)
			add_scope(search, &die);
		if (die.has_children && is_block && depth < MAX_DEPTH)
			find_inlined_calls(search, depth + 1);
		else if (die.has_children)
			die_scanner__skip_children(scanner, &die);
	}
}

static const struct spans *index_functions(struct dwarf_unit *unit, bool inner)
{
	const struct spans **index = inner ? &unit->inner_functions : &unit->outer_functions;
	struct search search = { .unit = unit, .needs_inner = inner };

	if (!*index) {
		if (unit->scanner && die_scanner__enter(unit->scanner, &unit->root))
			find_functions(&search, false, 0);
		*index = spans__flatten(&search.found, unit->arena);
	}
	return *index;
}

static struct line_table *unit_lines(struct dwarf_unit *unit)
{
	if (!unit->lines)
		unit->lines = line_table__new(
			unit->file, die__get_number(&unit->die, DW_AT_stmt_list, UINT64_MAX),
			die__find_text(&unit->die, DW_AT_comp_dir), unit->arena);
	return unit->lines;
}

static void name_scope(struct scope *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Die *die = &scope->die;

	scope->function.name = die__find_text(die, DW_AT_name);
	scope->function.linkage_name = die__find_text(die, DW_AT_linkage_name) ?:
					       die__find_text(die, DW_AT_MIPS_linkage_name);
	scope->function.line =
		attribute__get_number(die__find_attribute(die, DW_AT_decl_line, &attribute), 0);
}

static struct scope *enter_scope(struct dwarf_unit *unit, struct scope *scope)
{
	struct search search = { .unit = unit, .parent = scope };

	if (!scope || scope->children)
		return scope;
	name_scope(scope);
	scope->call_file = die__get_number(&scope->die, DW_AT_call_file, UINT64_MAX);
	scope->call_line = die__get_number(&scope->die, DW_AT_call_line, 0);
	scope->call_discriminator = die__get_number(&scope->die, AT_GNU_DISCRIMINATOR, 0);
	if (die_scanner__enter(unit->scanner, &scope->die))
		find_inlined_calls(&search, 0);
	scope->children = spans__flatten(&search.found, unit->arena);
	return scope;
}

static struct scope *find_function(struct dwarf_unit *unit, u64 address)
{
	return enter_scope(unit, spans__find(index_functions(unit, false), address) ?:
					 spans__find(index_functions(unit, true), address));
}

void dwarf_unit__inline_chain(struct dwarf_unit *unit, u64 address, struct inline_chain *chain)
{
	struct scope *scope = find_function(unit, address), *child;
	struct inline_level level = {};

	if (!scope && line_table__find(unit_lines(unit), address, &level))
		vec__push(chain, level);
	if (scope && !chain->needs_only_names)
		line_table__find(unit_lines(unit), address, &level);
	/* To find a scope's children, the scanner may have to walk all that lies under it. */
	for (int depth = 0;
	     scope && depth < MAX_DEPTH && (child = spans__find(scope->children, address)); depth++)
		scope = enter_scope(unit, child);

	for (; scope; scope = scope->parent) {
		level.name = scope->function.name;
		level.linkage_name = scope->function.linkage_name;
		level.function_line = scope->function.line;
		level.function = &scope->function;
		vec__push(chain, level);
		if (chain->needs_only_names)
			continue;
		level.file = line_table__path(unit_lines(unit), scope->call_file);
		level.line = scope->call_line;
		level.discriminator = scope->call_discriminator;
	}
}

const struct subprogram *dwarf_unit__subprogram(struct dwarf_unit *unit, u64 address)
{
	struct scope *scope = find_function(unit, address);

	return scope ? &scope->function : NULL;
}

/* Returns the file that @attribute names in the file table of its own unit, or NULL. */
static const char *find_foreign_file(Dwarf_Attribute *attribute)
{
	Dwarf_Files *files;
	Dwarf_Die root;

	if (!dwarf_cu_die(attribute->cu, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&root, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, attribute__get_number(attribute, 0), NULL, NULL);
}

const char *dwarf_unit__declaration_file(struct dwarf_unit *unit, const struct subprogram *function)
{
	struct scope *scope = container_of(function, struct scope, function);
	Dwarf_Attribute attribute;

	if (!die__find_attribute(&scope->die, DW_AT_decl_file, &attribute))
		return NULL;
	/* After LTO or dwz the declaration can be in another unit, which has its own file table. */
	if (attribute.cu != scope->die.cu)
		return find_foreign_file(&attribute);
	return line_table__path(unit_lines(unit), attribute__get_number(&attribute, 0));
}

Dwarf_Die *dwarf_unit__get_root(struct dwarf_unit *unit, u64 *bias)
{
	*bias = unit->bias;
	return unit->root.addr ? &unit->root : NULL;
}

Dwarf_Die *subprogram__get_die(const struct subprogram *function)
{
	return &container_of(function, struct scope, function)->die;
}

const char *dwarf_unit__get_text(struct dwarf_unit *unit, unsigned int attribute)
{
	return unit->root.addr ? dwarf_formstring(dwarf_attr_integrate(&unit->root, attribute,
								       &(Dwarf_Attribute){})) :
				 NULL;
}

void dwarf_unit__for_each_subprogram(struct dwarf_unit *unit,
				     void (*visit)(void *context, const struct subprogram *),
				     void *context)
{
	index_functions(unit, false);
	index_functions(unit, true);
	for (struct scope *scope = unit->functions; scope; scope = scope->next)
		visit(context, &enter_scope(unit, scope)->function);
}

struct dwarf_unit *dwarf_unit__new(Dwarf_Die *die, struct dwarf_file *file, struct arena *arena)
{
	struct dwarf_unit *unit = arena__new(arena, struct dwarf_unit);

	unit->file = file;
	unit->arena = arena;
	unit->die = *die;
	dwarf_file__find_root(file, die, &unit->root, &unit->bias);
	if (unit->root.addr)
		unit->scanner = die_scanner__new(&unit->root, file->binary->swap, arena);
	return unit;
}
