// SPDX-License-Identifier: GPL-2.0-only
/*
 * A patch moves all the code and data that the linker puts after it. A hot variable may then share
 * its cache line with one that another CPU writes, and a hot loop may span one more line.
 *
 * A variable is hot by the data addresses of the samples or, where they have none, by the sampled
 * instruction or the one before it, since a timer's sample follows the slow instruction. Variables
 * and functions are matched by name, and loops by their position in the function.
 */
#include "tools/diff/layout.h"

#include "tools/diff/binaries.h"
#include "tools/diff/loops.h"
#include "util/base/text.h"
#include "util/datatype/access.h"
#include "util/profile/sort-keys.h"
#include "util/symbol/data-symbol.h"

#define LINE_SIZE 64

/* One binary, as the first run of each side with samples in it has it. */
struct layout_binary {
	struct dso *dsos[NR_SIDES];
};

struct layout_hit {
	u64 offset; /* in the symbol */
	u64 nr_samples;
	enum side side;
};

/* A variable or a function. Its key is its binary, and its mangled name. */
struct layout_symbol {
	struct layout_binary *binary;
	const char *name;
	bool is_function;
	u64 nr_samples[NR_SIDES];
	VEC(struct layout_hit) hits;
	const struct symbol *symbols[NR_SIDES];
};

struct layout_row {
	const struct layout_symbol *symbol;
	u64 nr_samples[NR_SIDES];
	struct code_loop ranges[NR_SIDES]; /* of the loop, or of the variable's hottest byte */
	const char *added, *removed;	   /* neighbors */
};

struct layout {
	const struct layout_opts *opts;
	struct diff_binaries names;
	struct hash binaries, symbols;
	u64 totals[NR_SIDES];
	VEC(struct layout_row *) rows;
	size_t nr_unmatched; /* hot symbols that cannot be compared */
	struct buf text;
	struct arena arena;
};

/* Only an address in a variable takes an entry of its own. */
GET(get_variable_address)
{
	u64 address = sample->extras->addr;
	struct data_symbol data;

	return address && maps__find_data_symbol(thread__maps_around(sample->thread, address),
						 address, &data) ?
		       address :
		       0;
}

static enum side get_side(const struct layout *layout, const struct profile_entry *entry)
{
	return entry->thread->machine->index >= layout->opts->nr_before;
}

static struct layout_binary *get_binary(struct layout *layout, struct dso *dso, enum side side)
{
	const void *identity = diff_binaries__get_identity(&layout->names, dso->name);
	struct layout_binary *binary =
		hash__intern(&layout->binaries, &identity, sizeof(identity), NULL);

	binary->dsos[side] = binary->dsos[side] ?: dso;
	return binary;
}

static void add_hit(struct layout *layout, struct dso *dso, const struct symbol *from,
		    bool is_function, struct layout_hit hit)
{
	struct layout_binary *binary = get_binary(layout, dso, hit.side);
	struct layout_symbol *symbol;

	layout->text.size = 0;
	buf__add(&layout->text, &binary, sizeof(void *));
	buf__add_text(&layout->text, from->mangled);
	symbol = hash__intern(&layout->symbols, layout->text.data, layout->text.size, NULL);
	symbol->binary = binary;
	symbol->name = from->mangled;
	symbol->is_function = is_function;
	symbol->nr_samples[hit.side] += hit.nr_samples;
	vec__push(&symbol->hits, hit);
}

static void add_entry(struct layout *layout, const struct profile_entry *entry)
{
	struct layout_hit hit = { .nr_samples = entry->samples, .side = get_side(layout, entry) };
	struct site *site = entry->self->site;
	const struct symbol *function = site->dso ? site__symbol(site) : NULL;
	u64 address = entry->fields[0];
	struct data_access access;
	struct data_symbol data;

	layout->totals[hit.side] += entry->samples;
	if (address &&
	    maps__find_data_symbol(thread__maps_around(entry->thread, address), address, &data) &&
	    data.symbol)
		add_hit(layout, data.dso, data.symbol, false,
			(struct layout_hit){ data.offset, hit.nr_samples, hit.side });
	if (!function)
		return;
	hit.offset = site->offset - function->start;
	add_hit(layout, site->dso, function, true, hit);
	if (address)
		return;
	access = site__find_access(site, true);
	if (!access.variable)
		access = site__find_access(site, false);
	hit.offset = access.variable_offset;
	if (access.variable)
		add_hit(layout, site->dso, access.variable, false, hit);
}

static double get_share(const struct layout *layout, const u64 *nr_samples)
{
	return max(percent_of(nr_samples[0], layout->totals[0]),
		   percent_of(nr_samples[1], layout->totals[1]));
}

static bool is_hot(const struct layout *layout, const u64 *nr_samples)
{
	return nr_samples[0] + nr_samples[1] &&
	       get_share(layout, nr_samples) >= layout->opts->percent_limit;
}

static void add_row(struct layout *layout, const struct layout_row *row)
{
	vec__push(&layout->rows, arena__copy(&layout->arena, row, sizeof(*row)));
}

static void compare_loops(struct layout *layout, const struct layout_symbol *symbol,
			  const struct code_loops *loops)
{
	struct layout_row *rows = mem__zalloc(loops->nr, sizeof(*rows));

	vec__for_each(hit, &symbol->hits) {
		int index = code_loops__find_innermost(
			&loops[hit->side], symbol->symbols[hit->side]->start + hit->offset);

		if (index >= 0)
			rows[index].nr_samples[hit->side] += hit->nr_samples;
	}
	for (size_t i = 0; i < loops->nr; i++) {
		rows[i].symbol = symbol;
		for (int side = 0; side < NR_SIDES; side++)
			rows[i].ranges[side] = loops[side].at[i];
		if (is_hot(layout, rows[i].nr_samples) &&
		    (rows[i].ranges[0].start - rows[i].ranges[1].start) % LINE_SIZE)
			add_row(layout, &rows[i]);
	}
	free(rows);
}

static void compare_function(struct layout *layout, const struct layout_symbol *symbol)
{
	struct code_loops loops[NR_SIDES] = {};

	for (int side = 0; side < NR_SIDES; side++)
		code_loops__find(&loops[side], symbol->binary->dsos[side], symbol->symbols[side]);
	if (loops[0].nr == loops[1].nr)
		compare_loops(layout, symbol, loops);
	else
		layout->nr_unmatched++;
	for (int side = 0; side < NR_SIDES; side++)
		vec__exit(&loops[side]);
}

/* Lists the other variables of the line, without the numbers that a compiler appends. */
static void list_neighbors(struct dso *dso, const struct symbol *variable, u64 offset,
			   struct list *names)
{
	const struct symbol *last = NULL;

	for (u64 at = 0; at < LINE_SIZE; at++) {
		const struct symbol *other =
			dso__find_symbol(dso, offset - offset % LINE_SIZE + at);
		char *name;

		if (!other || other == variable || other == last)
			continue;
		last = other;
		name = mem__strdup(symbol__name(other, dso));
		for (char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
			if (dot[1] >= '0' && dot[1] <= '9')
				*dot = '\0';
		list__add(names, name);
		free(name);
	}
}

/* The names in @names that @others lacks, with commas between; NULL if there are none. */
static const char *subtract_names(struct layout *layout, const struct list *names,
				  const struct list *others)
{
	layout->text.size = 0;
	vec__for_each(name, names) {
		bool is_common = false;

		vec__for_each(other, others)
			is_common |= !strcmp(*name, *other);
		if (!is_common)
			buf__printf(&layout->text, "%s%s", layout->text.size ? "," : "", *name);
	}
	return layout->text.size ? arena__strdup(&layout->arena, buf__text(&layout->text)) : NULL;
}

static u64 find_hottest_offset(const struct layout_symbol *symbol)
{
	struct hash counts __cleanup(hash__exit) = HASH_OF(u64);
	u64 best = 0, best_count = 0;

	vec__for_each(hit, &symbol->hits) {
		u64 *count = hash__intern(&counts, &hit->offset, sizeof(u64), NULL);

		*count += hit->nr_samples;
		if (*count > best_count || (*count == best_count && hit->offset < best)) {
			best = hit->offset;
			best_count = *count;
		}
	}
	return best;
}

static void compare_variable(struct layout *layout, const struct layout_symbol *symbol)
{
	struct layout_row row = { symbol, { symbol->nr_samples[0], symbol->nr_samples[1] } };
	struct list neighbors[NR_SIDES] = {};
	u64 offset = find_hottest_offset(symbol);

	for (int side = 0; side < NR_SIDES; side++) {
		const struct symbol *variable = symbol->symbols[side];

		row.ranges[side].start = variable->start + min(offset, variable->size - 1);
		list_neighbors(symbol->binary->dsos[side], variable, row.ranges[side].start,
			       &neighbors[side]);
	}
	row.added = subtract_names(layout, &neighbors[1], &neighbors[0]);
	row.removed = subtract_names(layout, &neighbors[0], &neighbors[1]);
	if (row.added || row.removed)
		add_row(layout, &row);
	for (int side = 0; side < NR_SIDES; side++)
		list__exit(&neighbors[side]);
}

static void compare_symbol(struct layout *layout, struct layout_symbol *symbol)
{
	for (int side = 0; side < NR_SIDES; side++) {
		struct dso *dso = symbol->binary->dsos[side];

		symbol->symbols[side] = dso ? dso__find_unique_symbol(dso, symbol->name) : NULL;
	}
	if (!symbol->symbols[0] || !symbol->symbols[1])
		layout->nr_unmatched++;
	else if (symbol->is_function)
		compare_function(layout, symbol);
	else
		compare_variable(layout, symbol);
}

static int compare_rows(const void *left, const void *right, void *layout)
{
	const struct layout_row *a = left, *b = right;

	return compare(get_share(layout, b->nr_samples), get_share(layout, a->nr_samples)) ?:
		       strcmp(a->symbol->name, b->symbol->name);
}

static void print_row(struct table *table, void *layout_row, void *context)
{
	const struct layout_row *row = layout_row;
	const struct layout_symbol *symbol = row->symbol;
	struct dso *dso = symbol->binary->dsos[1];
	u64 offset = row->ranges[1].start - symbol->symbols[1]->start;
	struct layout *layout = context;

	table__text(table, symbol->is_function ? "loop" : "variable");
	for (int side = 0; side < NR_SIDES; side++)
		table__percent(table, (double)row->nr_samples[side], (double)layout->totals[side]);
	for (int side = 0; side < NR_SIDES; side++)
		table__u64(table, row->ranges[side].start % LINE_SIZE);
	for (const struct code_loop *range = row->ranges; range < row->ranges + NR_SIDES; range++)
		table__u64_or_absent(table,
				     (range->end - 1) / LINE_SIZE - range->start / LINE_SIZE + 1,
				     symbol->is_function);
	table__text(table, dso->name);
	layout->text.size = 0;
	buf__printf(&layout->text, offset ? "%s+0x%" PRIx64 : "%s",
		    symbol__name(symbol->symbols[1], dso), offset);
	table__text(table, buf__text(&layout->text));
	table__text(table, row->added);
	table__text(table, row->removed);
}

static int print_rows(struct layout *layout, struct output *output)
{
	struct table table;

	table__begin(&table, output, layout->opts->format);
	table__add_columns(&table, "<kind before after old_offset new_offset old_lines new_lines "
				   "<dso <name <new_neighbors <old_neighbors");
	table__add_ranked_rows(&table, &(struct ranking){ compare_rows, print_row, layout },
			       layout->rows.at, layout->rows.nr);
	return table__end(&table);
}

static void compare_profile(struct layout *layout, const struct profile *profile)
{
	struct layout_symbol *symbol;

	vec__for_each(entry, &profile->entries)
		diff_binaries__add(&layout->names, frame__dso_name((*entry)->self),
				   get_side(layout, *entry));
	vec__for_each(entry, &profile->entries)
		add_entry(layout, *entry);
	hash__for_each(symbol, &layout->symbols) {
		if (is_hot(layout, symbol->nr_samples))
			compare_symbol(layout, symbol);
		vec__exit(&symbol->hits);
	}
}

int layout__print(const struct layout_opts *opts, struct session *session, struct output *output)
{
	struct profile_opts query = { .symbols = true,
				      .nr_fields = 1,
				      .fields = { { get_variable_address } } };
	struct layout layout = { opts, DIFF_BINARIES_INIT, HASH_OF(struct layout_binary),
				 HASH_OF(struct layout_symbol) };
	struct profile profile __cleanup(profile__exit) = {};
	int err = profile__collect(&profile, session, &query);

	if (err)
		return err;
	compare_profile(&layout, &profile);
	err = print_rows(&layout, output);
	if (layout.nr_unmatched)
		diag__warn(session__diag(session),
			   "cannot compare %zu hot symbol%s: the other build has no such name, "
			   "several, or a different number of loops",
			   layout.nr_unmatched, text__plural(layout.nr_unmatched));
	diff_binaries__exit(&layout.names);
	hash__exit(&layout.binaries);
	hash__exit(&layout.symbols);
	vec__exit(&layout.rows);
	buf__exit(&layout.text);
	arena__exit(&layout.arena);
	return err;
}
