// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/stable-keys.h"

#include "util/base/text.h"
#include "util/elf/symbol-suffix.h"
#include "util/profile/sort-keys.h"
#include "util/symbol/jit/jit-name.h"

/* With fewer, a binary that has symbols may have been hit only between them. */
#define UNRESOLVED_SAMPLES 10

/* What the recordings have under one binary's name. */
struct dso_naming {
	struct build_id build_id; /* of the last one seen, if @has_build_id */
	bool has_build_id;
	bool has_several_builds; /* so an address does not identify an anonymous function */
	bool is_named_somewhere, is_unnamed_somewhere;
};

/* The samples of one binary in one recording. */
struct dso_stats {
	const struct frame *frame;
	u64 samples;
	bool has_names;
};

static void add_stable_name(struct buf *out, const char *text)
{
	struct slice name = slice__of(text, strlen(text));

	slice__consume_suffix(&name, " (inlined)");
	symbol_name__strip_suffixes(&name);
	buf__add(out, name.at, slice__size(name));
}

static const char *get_stable_dso_name(const struct frame *frame)
{
	const char *name = frame__dso_name(frame);

	if (dso__has_jit_names(frame->site->dso))
		return "[JIT]";
	return text__starts_with(name, "[kernel.") ? "[kernel.kallsyms]" : name;
}

static struct cell describe_dso(const struct sort_key *key, const struct sort_input *input,
				struct buf *scratch)
{
	return (struct cell){ .kind = CELL_TEXT, .text = get_stable_dso_name(input->frame) };
}

/* Whether the name of @input means the same function in every recording. @naming may be NULL. */
static bool is_comparable(const struct dso_naming *naming, const struct sort_input *input)
{
	if (naming && naming->is_named_somewhere && naming->is_unnamed_somewhere)
		return false;
	return input->is_inlined || frame__is_resolved(input->frame) ||
	       (naming && !naming->has_several_builds);
}

static struct cell describe_symbol(const struct sort_key *key, const struct sort_input *input,
				   struct buf *scratch)
{
	const struct hash *unresolved = (const void *)(uintptr_t)key->argument;
	struct buf own __cleanup(buf__exit) = {};
	struct cell cell = sort_key__named("sym")->describe(key, input, &own);
	const char *dso = get_stable_dso_name(input->frame);

	if (cell.kind != CELL_TEXT ||
	    !is_comparable(hash__find(unresolved, dso, strlen(dso)), input))
		buf__printf(scratch, *dso == '[' ? "%s" : "[%s]", dso);
	else if (dso__has_jit_names(input->frame->site->dso) && !input->is_inlined)
		jit_name__remove_positions(cell.text, scratch);
	else
		add_stable_name(scratch, cell.text);
	return (struct cell){ CELL_TEXT, cell.mode, .text = buf__text(scratch) };
}

static struct dso_stats *intern_stats(struct hash *stats_by_dso, const struct frame *frame)
{
	struct dso_stats *stats =
		hash__intern(stats_by_dso, &frame->site->dso, sizeof(void *), NULL);

	stats->frame = frame;
	return stats;
}

static struct dso_naming *intern_naming(struct hash *namings, const struct frame *frame)
{
	const char *name = get_stable_dso_name(frame);

	return hash__intern(namings, name, strlen(name), NULL);
}

static void add_build(struct dso_naming *naming, struct dso *dso)
{
	struct build_id id = dso__build_id(dso);

	if (!id.size && dso__code_file(dso))
		id = binary__compute_content_id(dso__code_file(dso));
	naming->has_several_builds |=
		!id.size || (naming->has_build_id && !build_id__equal(&id, &naming->build_id));
	naming->build_id = id;
	naming->has_build_id = true;
}

static void add_dso_stats(struct dso_naming *naming, const struct dso_stats *stats)
{
	struct dso *dso = stats->frame->site->dso;

	if (dso->kind == DSO_FILE || dso->kind == DSO_VDSO)
		add_build(naming, dso);
	naming->is_named_somewhere |= stats->has_names;
	naming->is_unnamed_somewhere |= !stats->has_names && stats->samples >= UNRESOLVED_SAMPLES;
}

void profile__find_unresolved(const struct profile *profile, struct hash *unresolved)
{
	struct hash stats_by_dso __cleanup(hash__exit) = HASH_OF(struct dso_stats);
	const struct dso_stats *each;

	*unresolved = HASH_OF(struct dso_naming);
	vec__for_each(entry, &profile->entries) {
		const struct stack *stack = (*entry)->stack;
		/* The leaf of a wait is a marker, above the code that waited. */
		const struct frame *leaf = (stack->self->flags & FRAME_MARKER) && stack->nr > 1 ?
						   stack->frames[1] :
						   stack->self;
		struct dso_stats *dso_stats = intern_stats(&stats_by_dso, leaf);

		dso_stats->samples += (*entry)->samples;
		dso_stats->has_names = dso_stats->has_names || frame__is_resolved(leaf);
		for (u32 i = 1; i < stack->nr; i++)
			if (stack->frames[i]->site->dso != stack->frames[i - 1]->site->dso)
				intern_stats(&stats_by_dso, stack->frames[i]);
	}
	hash__for_each(each, &stats_by_dso)
		if (each->frame->site->dso)
			add_dso_stats(intern_naming(unresolved, each->frame), each);
}

void sort_key__stabilize(struct sort_key *key, const struct hash *unresolved)
{
	if (!strcmp(key->name, "dso"))
		key->describe = describe_dso;
	if (!strcmp(key->name, "sym")) {
		key->describe = describe_symbol;
		key->argument = (uintptr_t)unresolved;
	}
}
