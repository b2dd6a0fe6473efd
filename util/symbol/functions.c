// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/functions.h"

#include "util/symbol/dso-state.h"

bool dso__find_fde(struct dso *public, u64 address, struct fde *fde)
{
	struct dso_state *dso = dso__state(public);

	if (once__begin(&dso->eh_frame_opened)) {
		if (dso__code_file(public))
			fde_table__open_eh_frame(&dso->eh_frame, dso->code);
		once__end(&dso->eh_frame_opened);
	}
	return fde_table__find(&dso->eh_frame, address, fde);
}

bool dso__find_debug_fde(struct dso *public, u64 address, struct fde *fde)
{
	struct dso_state *dso = dso__state(public);

	if (once__begin(&dso->debug_frame_opened)) {
		const struct binary *file = dso__code_file(public);

		if (!file || !binary__section(file, ".debug_frame"))
			file = dso__debug_file(public);
		if (file)
			fde_table__open_debug_frame(&dso->debug_frame, file);
		once__end(&dso->debug_frame_opened);
	}
	return fde_table__find(&dso->debug_frame, address, fde);
}

const struct symbol *dso__find_anonymous_function(struct dso *public, u64 offset)
{
	struct dso_state *dso = dso__state(public);
	struct symbol *symbol;
	struct fde fde;
	bool is_new;
	u64 address;

	if ((public->kind != DSO_FILE && public->kind != DSO_VDSO) ||
	    !dso__offset_to_address(public, offset, &address) ||
	    !dso__find_fde(public, address, &fde) || address - fde.range.start > offset)
		return NULL;
	pthread_mutex_lock(&dso->lock);
	symbol = hash__intern(&dso->anonymous_functions, &fde.range.start, sizeof(u64), &is_new);
	if (is_new) {
		symbol->start = offset - (address - fde.range.start);
		symbol->size = fde.range.size;
		symbol->mangled = "";
		symbol->demangled = arena__printf(&dso->arena, "[%s+0x%" PRIx64 "]",
						  public->kind == DSO_VDSO ? "vdso" : public->name,
						  fde.range.start);
	}
	pthread_mutex_unlock(&dso->lock);
	return symbol;
}

const struct go_table *dso__get_go_table(struct dso *public)
{
	struct dso_state *dso = dso__state(public);
	struct go_table table;

	if (public->kind == DSO_FILE && once__begin(&dso->go_table_opened)) {
		if (dso__code_file(public) && go_table__open(&table, dso->code)) {
			pthread_mutex_lock(&dso->lock);
			dso->go_table = arena__copy(&dso->arena, &table, sizeof(table));
			pthread_mutex_unlock(&dso->lock);
		}
		once__end(&dso->go_table_opened);
	}
	return dso->go_table;
}

const struct symbol_alias *dso__find_aliases(struct dso *dso, const struct symbol *symbol,
					     size_t *nr)
{
	*nr = 0;
	if (!once__is_done(&dso__state(dso)->symbols_loaded))
		return NULL;
	return symtab__find_aliases(&dso__state(dso)->symbols, symbol->start, nr);
}
