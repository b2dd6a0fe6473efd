// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the accesses of each function that was asked about. */
#include "util/datatype/access.h"

#include "util/base/hash.h"
#include "util/base/search.h"
#include "util/datatype/flow.h"
#include "util/datatype/state.h"
#include "util/symbol/data-symbol.h"
#include "util/symbol/dso-lines.h"

static const struct insn_accesses *get_function(struct dso *dso, const struct symbol *symbol)
{
	struct dso_accesses *accesses = dso__get_accesses(dso);
	struct insn_accesses *function;
	bool is_new;

	pthread_mutex_lock(&accesses->lock);
	accesses->functions.value_size = sizeof(*function);
	function = hash__intern(&accesses->functions, &symbol, sizeof(void *), &is_new);
	if (is_new)
		function__find_accesses(dso, symbol, function);
	pthread_mutex_unlock(&accesses->lock);
	return function;
}

/* A search of the whole binary is slow, so only a sampled instruction gets one. */
static struct data_access complete_global(struct dso *dso, struct data_access access)
{
	const struct data_symbol data = { .dso = dso, .symbol = access.variable };
	const struct type *type =
		access.variable && !access.kind ? data_symbol__get_type(&data) : NULL;
	struct data_access typed;

	if (!type)
		return access;
	typed = type__access_object(type, access.variable_offset);
	access.type = typed.type;
	access.offset = typed.offset;
	access.kind = typed.kind;
	return access;
}

struct data_access site__find_access(struct site *site, bool is_previous)
{
	const struct symbol *symbol = site->dso ? site__symbol(site) : NULL;
	const struct insn_accesses *function = symbol ? get_function(site->dso, symbol) : NULL;
	const struct insn_access *insn;

	if (!function)
		return (struct data_access){};
	insn = search__floor(function->at, function->nr, offset, site->offset - symbol->start);
	/* An address inside an instruction shows that the code was patched. */
	if (!insn || insn->offset != site->offset - symbol->start)
		return (struct data_access){};
	if (is_previous && insn == function->at)
		return (struct data_access){};
	return complete_global(site->dso, insn[is_previous || insn->is_fused ? -1 : 0].access);
}

void data_access__format_type(const struct data_access *access, struct buf *out)
{
	static const char *const labels[] = {
		[ACCESS_UNKNOWN] = "(unknown)",
		[ACCESS_STACK_OPERATION] = "(stack operation)",
		[ACCESS_STACK_CANARY] = "(stack canary)",
	};

	if (access->kind != ACCESS_TYPED)
		return buf__add_text(out, labels[access->kind]);
	for (const char *at = access->type->name; *at; at++)
		if (at[0] != ' ' || at[1] != '*')
			buf__add_char(out, *at);
}

void data_access__format_member(const struct data_access *access, struct buf *out)
{
	struct member_access member = { access->offset, access->size };
	struct buf path __cleanup(buf__exit) = {};

	if (access->type)
		type__resolve_access(access->type, &member, &path);
	buf__add_text(out, buf__text(&path) + (path.size && path.data[0] == '.'));
}
