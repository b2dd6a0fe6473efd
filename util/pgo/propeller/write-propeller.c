// SPDX-License-Identifier: GPL-2.0-only
/*
 * The two files of a Propeller profile. clang's has these lines after a "v1":
 *
 *	m fs/open.c		optional: the next function is only that of this compilation unit
 *	f name alias
 *	c0 5 6 4		the ids of its hot blocks, in order; the others become name.cold
 *
 * clang ignores an "m" that matches nothing, and with it the function. A build in another directory
 * may name its units differently, so an "m" is written only where it is needed. The linker's file
 * has one symbol on each line.
 */
#include "util/pgo/propeller/propeller.h"

#include "util/base/search.h"

/* The addresses of the functions that have one name. */
DEFINE_VEC(function_addresses, u64);

/* Both files are split at blanks and newlines, and '#' starts a comment. */
static bool is_word(const char *text)
{
	for (const char *at = text; *at; at++)
		if ((u8)*at <= ' ' || *at == 0x7f)
			return false;
	return *text && *text != '#';
}

static struct function_addresses *find_addresses(const struct hash *by_name, const char *name)
{
	return hash__find(by_name, name, strlen(name));
}

static void add_names(struct function_layout *function, const struct code *code,
		      struct hash *by_name)
{
	u64 address = function->blocks->address;
	const struct label *last =
		search__floor(code->labels.at, code->labels.nr, address, address);
	const struct label *first = last;

	while (first && first > code->labels.at && first[-1].address == address)
		first--;
	for (const struct label *label = first; label && label <= last; label++) {
		if (label->address != address || !label->function_size || !is_word(label->name))
			continue;
		vec__push(&function->names, label->name);
		hash__intern(by_name, label->name, strlen(label->name), NULL);
	}
}

/* Whether no other function with a name of @function is in @unit_name, or anywhere if NULL. */
static bool is_unambiguous(const struct function_layout *function, const char *unit_name,
			   const struct code *code, const struct hash *by_name)
{
	vec__for_each(name, &function->names) {
		vec__for_each(address, find_addresses(by_name, *name)) {
			if (*address == function->blocks->address)
				continue;
			if (!unit_name ||
			    !strcmp(unit_name,
				    debuginfo__get_unit_name(code->debuginfo, *address) ?: ""))
				return false;
		}
	}
	return true;
}

static void identify_function(struct function_layout *function, const struct code *code,
			      const struct hash *by_name, bool is_kernel)
{
	const char *unit_name;

	if (!function->names.nr) {
		function->problem = "no symbol";
		return;
	}
	if (!is_kernel && is_unambiguous(function, NULL, code, by_name))
		return;
	unit_name = debuginfo__get_unit_name(code->debuginfo, function->blocks->address);
	function->unit_name = unit_name && is_word(unit_name) ? unit_name : NULL;
	if (!is_unambiguous(function, function->unit_name, code, by_name))
		function->problem =
			unit_name ? "ambiguous name" : "ambiguous name, and no debug information";
}

void propeller_profile__name_functions(struct propeller_profile *profile, const struct code *code,
				       bool is_kernel)
{
	struct hash by_name __cleanup(hash__exit_vectors) = HASH_OF(struct function_addresses);

	vec__for_each(function, &profile->functions)
		add_names(function, code, &by_name);
	vec__for_each(label, &code->labels) {
		struct function_addresses *addresses = find_addresses(&by_name, label->name);

		if (addresses && address_map__find_part(&profile->map, label->address))
			vec__push(addresses, label->address);
	}
	vec__for_each(function, &profile->functions)
		identify_function(function, code, &by_name, is_kernel);
}

static void write_cluster(const struct function_layout *function, struct buf *out)
{
	if (function->unit_name)
		buf__printf(out, "m %s\n", function->unit_name);
	buf__add_char(out, 'f');
	vec__for_each(name, &function->names)
		buf__printf(out, " %s", *name);
	buf__add_text(out, "\nc");
	vec__for_each(id, &function->block_ids) {
		if (id > function->block_ids.at)
			buf__add_char(out, ' ');
		buf__add_u64(out, *id);
	}
	buf__add_char(out, '\n');
}

void propeller_profile__write_clusters(const struct propeller_profile *profile, struct buf *out)
{
	buf__add_text(out, "v1\n");
	vec__for_each(function, &profile->functions)
		if (!function->problem)
			write_cluster(function, out);
}

/* The linker warns of a name that is listed twice, as those of static functions would be. */
static void write_symbol(const char *name, const char *suffix, struct hash *written,
			 struct buf *out)
{
	size_t start = out->size;
	bool is_new;

	buf__printf(out, "%s%s\n", name, suffix);
	hash__intern(written, out->data + start, out->size - start, &is_new);
	if (!is_new)
		out->size = start;
}

/* A cold part is named after the function itself, which may be any of the aliases. */
void propeller_profile__write_symbol_order(const struct propeller_profile *profile, struct buf *out)
{
	struct hash written __cleanup(hash__exit) = {};

	for (size_t i = 0; i < profile->functions.nr; i++) {
		const struct function_layout *function = &profile->functions.at[profile->order[i]];

		if (function->names.nr)
			write_symbol(function->names.at[0], "", &written, out);
	}
	for (size_t i = 0; i < profile->functions.nr; i++) {
		const struct function_layout *function = &profile->functions.at[profile->order[i]];

		vec__for_each(name, &function->names)
			if (function->has_cold_part && !function->problem)
				write_symbol(*name, ".cold", &written, out);
	}
}
