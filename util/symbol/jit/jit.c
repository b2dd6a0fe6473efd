// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbol/jit/jit.h"

#include <sys/mman.h>

#include "util/base/sort.h"
#include "util/elf/elf-writer.h"
#include "util/symbol/jit/jit-file.h"

bool dso__is_jitdump(const struct dso *dso)
{
	return dso__state(dso)->identity.is_jitdump;
}

bool dso__may_be_java(const struct dso *dso)
{
	if (!dso || dso->kind != DSO_JIT)
		return false;
	for (struct dso *other = NULL; (other = dsos__next_executable(dso->dsos, other));)
		if (!strcmp(other->name, "libjvm.so"))
			return true;
	return false;
}

/* An address holds many functions over time, so the offsets are those of all of them in a row. */
static void concatenate_codes(struct jit *jit, struct symtab *symbols)
{
	u64 offset = 0;

	vec__sort_by(&jit->codes, time);
	vec__for_each(code, &jit->codes)
		if (code->name) {
			symtab__append(symbols, offset, code->size, code->name);
			vec__push(&jit->owners, code);
			offset += code->size;
		}
}

void jit__load_symbols(struct dso_state *dso)
{
	struct jit *jit = dso->jit = mem__zalloc(1, sizeof(*jit));

	jit->images = HASH_OF(struct binary *);
	jit__load_file(dso);
	if (jit->is_timed) {
		concatenate_codes(jit, &dso->symbols);
		return;
	}
	jit_codes__flatten(&jit->codes, &dso->symbols, &jit->owners);
	jit_codes__find_reused(&jit->codes, true, &jit->reused);
	if (dso->identity.is_jitdump)
		jit_codes__find_reused(&jit->codes, false, &jit->reloaded);
}

void jit__delete(struct jit *jit)
{
	struct binary **image;

	if (!jit)
		return;
	hash__for_each(image, &jit->images)
		binary__close(*image);
	hash__exit(&jit->images);
	buf__exit(&jit->bytes);
	vec__exit(&jit->codes);
	jitdump__exit(&jit->dump);
	vec__exit(&jit->owners);
	symtab__exit(&jit->reloaded);
	symtab__exit(&jit->reused);
	free(jit);
}

u64 jitdump__next_time(struct dso *dump)
{
	struct jit *jit;

	dso__has_symbols(dump);
	jit = dso__state(dump)->jit;
	if (!jit->is_timed)
		return jit->nr_replayed < dso__state(dump)->symbols.symbols.nr ? 0 : UINT64_MAX;
	return jit->nr_replayed < jit->codes.nr ? jit->codes.at[jit->nr_replayed].time : UINT64_MAX;
}

/* A NULL @offset makes a hole. */
static const struct maps *set_code(struct dso *dump, const struct maps *layer, u64 start, u64 size,
				   const u64 *offset)
{
	struct arena *arena = &dump->dsos->maps;
	struct map *map = offset ? arena__new(arena, struct map) : NULL;

	if (map)
		*map = (struct map){ start,	      start + size,	     *offset,
				     start - *offset, PROT_READ | PROT_EXEC, .dso = dump };
	return maps__set(layer, start, start + size, map, arena);
}

/* With no common clock, only the addresses that never held anything else are known. */
static const struct maps *replay_untimed(struct dso_state *dump, const struct maps *layer)
{
	vec__for_each(symbol, &dump->symbols.symbols)
		layer = set_code(&dump->public, layer, symbol->start, symbol->size, &symbol->start);
	vec__for_each(range, &dump->jit->reused.symbols)
		layer = set_code(&dump->public, layer, range->start, range->size, NULL);
	dump->jit->nr_replayed = dump->symbols.symbols.nr;
	return layer;
}

const struct maps *jitdump__replay(struct dso *dump, const struct maps *layer, u64 time)
{
	struct jit *jit = dso__state(dump)->jit;

	if (!jit->is_timed)
		return replay_untimed(dso__state(dump), layer);
	while (jit->nr_replayed < jit->codes.nr && jit->codes.at[jit->nr_replayed].time <= time) {
		const struct jit_code *code = &jit->codes.at[jit->nr_replayed++];

		layer = set_code(dump, layer, code->address, code->size,
				 code->name ? &jit->next_offset : NULL);
		jit->next_offset += code->name ? code->size : 0;
	}
	return layer;
}

struct dso *dso__jitdump(struct dso *dso)
{
	s32 pid = dso__state(dso)->identity.pid;
	struct dso **dump = hash__find(&dso->dsos->jitdumps, &pid, sizeof(pid));

	return dso->kind == DSO_JIT && dump ? *dump : NULL;
}

static bool is_reused(struct dso *dso, u64 address)
{
	return dso && dso__has_symbols(dso) && symtab__find(&dso__state(dso)->jit->reused, address);
}

bool dso__is_ambiguous(struct dso *dso, u64 offset)
{
	struct dso_state *inherited = dso__state(dso)->inherited;

	return dso->kind == DSO_JIT && !dso__is_jitdump(dso) &&
	       (is_reused(dso, offset) || is_reused(dso__jitdump(dso), offset) ||
		(inherited && !symtab__find(&dso__state(dso)->symbols, offset) &&
		 dso__is_ambiguous(&inherited->public, offset)));
}

const struct symbol *jit__find_symbol(const struct dso_state *dso, u64 offset)
{
	if (symtab__find(&dso->jit->reused, offset) && !dso__opts(&dso->public)->last_jit_name)
		return NULL;
	/* What a forked process does not list is code that its parent had compiled. */
	return symtab__find(&dso->symbols, offset) ?:
		       dso->inherited ? dso__find_symbol(&dso->inherited->public, offset) :
					NULL;
}

/* An offset in one code load of a jitdump. */
struct load_position {
	const struct jit_code *code;
	const struct jit_body *body; /* NULL if the load is not known */
	u64 offset;
};

static struct load_position find_load(struct dso *dso, u64 offset)
{
	const struct symbol *symbol = dso__is_jitdump(dso) ? dso__find_symbol(dso, offset) : NULL;
	const struct dso_state *state = dso__state(dso);
	const struct jit *jit = state->jit;
	const struct jit_code *code;

	if (!symbol || symtab__find(&jit->reloaded, offset))
		return (struct load_position){};
	code = jit->owners.at[symbol - state->symbols.symbols.at];
	return (struct load_position){ code, &jit->dump.bodies.at[code->body - 1],
				       offset - (jit->is_timed ? symbol->start : code->address) };
}

const struct jit_line *jit__find_line(struct dso *dso, u64 offset)
{
	const struct load_position position = find_load(dso, offset);

	return position.body ? jitdump__find_line(&dso__state(dso)->jit->dump, position.body,
						  position.offset) :
			       NULL;
}

bool jit__has_unwind_rules(struct dso *dso, u64 offset)
{
	const struct jit_body *body = find_load(dso, offset).body;

	return body && body->eh_frame.left;
}

static struct binary *build_image(const struct dso *dso, const struct load_position *position)
{
	const struct jitdump *dump = &dso__state(dso)->jit->dump;
	const struct jit_body *body = position->body;
	const u64 address = position->code->address;
	struct section sections[] = {
		{},
		{ ".text", address, body->code.left, .flags = SHF_ALLOC | SHF_EXECINSTR,
		  .data = body->code.at, .type = SHT_PROGBITS },
		{ ".eh_frame", address + round_up(body->code.left, 8), body->eh_frame.left,
		  .flags = SHF_ALLOC, .data = body->eh_frame.at, .type = SHT_PROGBITS },
	};
	struct binary *image = NULL;
	struct buf bytes = {};

	elf__write(
		&(struct binary){ .machine = dump->machine,
				  .type = ET_DYN,
				  .is_64_bit = dump->machine != EM_386 && dump->machine != EM_ARM,
				  .swap = dump->swap,
				  .sections = { sections, ARRAY_SIZE(sections) } },
		&bytes);
	/* A source file that is newer than the recording may have other lines. */
	if (!binary__from_memory(&image, dso->path, bytes.data, bytes.size))
		image->status.st_mtim = dso->dsos->env->modified;
	return image;
}

const struct binary *jit__get_function_image(struct dso *dso, u64 offset, u64 *address)
{
	const struct load_position position = find_load(dso, offset);
	struct dso_state *state = dso__state(dso);
	struct binary **image;

	if (!position.body || !position.body->code.left)
		return NULL;
	*address = position.code->address + position.offset;
	pthread_mutex_lock(&state->lock);
	image = hash__intern(&state->jit->images, &position.code, sizeof(position.code), NULL);
	if (!*image)
		*image = build_image(dso, &position);
	pthread_mutex_unlock(&state->lock);
	return *image;
}

bool jit__has_code(struct dso *dso, u64 offset)
{
	const struct jit_body *body = find_load(dso, offset).body;

	return body && body->code.left;
}

bool jit__is_found(const struct dso_state *dso)
{
	return dso->jit->is_found;
}

void jit__write(const struct dso_state *dso, struct buf *out)
{
	if (dso->identity.is_jitdump)
		buf__add(out, dso->jit->bytes.data, dso->jit->bytes.size);
	else
		perf_map__format(&dso->jit->codes, out);
}
