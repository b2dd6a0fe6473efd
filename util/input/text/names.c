// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/text/names.h"

/* What a key of the table is. Each has its own type of value. */
enum key_kind {
	KEY_STRING,
	KEY_LINE,
	KEY_INLINED_FRAME,
	KEY_BLOCK,
	KEY_FRAMES,
	KEY_LINE_END,
};

void text_names__exit(struct text_names *names)
{
	arena__exit(&names->arena);
	vec__exit(&names->frames);
}

static struct digest digest_key(enum key_kind kind, const void *data, size_t size)
{
	struct digest digest = hash__digest(data, size);

	digest.low += kind;
	return digest;
}

/* Returns the table's copy of the @size bytes at @value. A NUL follows it. */
static const void *add_value(struct text_names *names, struct digest digest, const void *value,
			     size_t size)
{
	void *copy = shared_table__new_value(&names->arena, digest, size + 1);

	return shared_table__intern(names->table, digest, memcpy(copy, value, size));
}

static const char *intern_string(struct text_names *names, struct slice text)
{
	struct digest digest;

	if (slice__is_empty(text))
		return NULL;
	digest = digest_key(KEY_STRING, text.at, slice__size(text));
	return shared_table__find(names->table, digest) ?:
		       add_value(names, digest, text.at, slice__size(text));
}

static const struct text_frame *add_frame(struct text_names *names, struct digest digest,
					  const struct frame_line *line)
{
	struct text_frame frame = {
		.named = { .address = line->address,
			   .symbol_offset = line->symbol_offset,
			   .dso_offset = line->dso_offset,
			   .symbol = intern_string(names, line->symbol),
			   .dso = intern_string(names, line->dso),
			   .source_file = intern_string(names, line->source_file),
			   .line = line->line,
			   .is_inlined = line->is_inlined,
			   .is_blank = line->is_blank,
			   .has_offset = line->has_offset },
		.has_names = line->has_names,
		.has_dso = line->has_dso,
	};

	if (!frame.named.symbol && frame.named.dso)
		perfcollect__name_frame(names->symbol_maps, &frame.named);
	return add_value(names, digest, &frame, sizeof(frame));
}

const struct text_frame *text_names__parse_frame(struct text_names *names, struct slice line,
						 struct slice source_line)
{
	struct digest digest = digest_key(KEY_LINE, line.at, slice__size(line));
	const struct text_frame *frame;
	struct frame_line parsed;

	if (!slice__is_empty(source_line)) {
		const struct digest both[] = { digest, hash__digest(source_line.at,
								    slice__size(source_line)) };

		digest = digest_key(KEY_LINE, both, sizeof(both));
	}
	frame = shared_table__find(names->table, digest);
	if (frame || !frame_line__parse(&parsed, line, source_line))
		return frame;
	return add_frame(names, digest, &parsed);
}

/*
 * An inlined frame has no dso in the text: it takes that of its @caller, at the same address.
 * perf also calls a real function inlined when its DWARF name is not its symbol's.
 */
static const struct named_frame *finalize_inlined(struct text_names *names,
						  const struct named_frame *frame,
						  const struct named_frame *caller)
{
	bool is_inlined = caller && caller->address == frame->address;
	const void *key[] = { frame, is_inlined ? caller : NULL };
	struct digest digest = digest_key(KEY_INLINED_FRAME, key, sizeof(key));
	struct named_frame resolved = *frame;

	resolved.is_inlined = is_inlined;
	if (is_inlined) {
		resolved.dso = caller->dso;
		resolved.dso_offset = caller->dso_offset;
	}
	return shared_table__find(names->table, digest) ?:
		       add_value(names, digest, &resolved, sizeof(resolved));
}

static void make_named_stack(struct text_names *names, struct text_stack *stack)
{
	struct named_stack *named = arena__alloc(
		&names->arena, sizeof(*named) + stack->nr_frames * sizeof(named->frames[0]));
	const struct named_frame *caller = NULL;

	named->nr = stack->nr_frames;
	for (size_t i = stack->nr_frames; i--; caller = named->frames[i]) {
		const struct named_frame *frame = &stack->frames[i]->named;

		named->frames[i] =
			frame->is_inlined ? finalize_inlined(names, frame, caller) : frame;
	}
	stack->named = named;
	stack->cpumode = named_frame__cpumode(named->frames[0]);
}

/* Puts back the markers that say whose addresses follow. */
static void make_callchain(struct text_names *names, struct text_stack *stack)
{
	u64 *chain = arena__alloc(&names->arena, (stack->nr_frames + 2) * sizeof(*chain));
	bool in_kernel;
	u32 nr = 0;

	stack->cpumode = named_frame__cpumode(&stack->frames[0]->named);
	in_kernel = stack->cpumode == PERF_RECORD_MISC_KERNEL;
	chain[nr++] = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	for (size_t i = 0; i < stack->nr_frames; i++) {
		const struct named_frame *frame = &stack->frames[i]->named;

		if (frame->address >= PERF_CONTEXT_MAX)
			continue;
		if (in_kernel && named_frame__cpumode(frame) != PERF_RECORD_MISC_KERNEL) {
			chain[nr++] = PERF_CONTEXT_USER;
			in_kernel = false;
		}
		chain[nr++] = frame->address;
	}
	stack->callchain = chain;
	stack->callchain_nr = nr;
}

static bool has_names(const struct text_stack *stack)
{
	for (size_t i = 0; i < stack->nr_frames; i++)
		if (stack->frames[i]->has_names)
			return true;
	return false;
}

static const struct text_stack *add_stack(struct text_names *names, struct digest digest,
					  const struct text_frame *const *frames, size_t nr)
{
	struct text_stack *stack = shared_table__new_value(&names->arena, digest,
							   sizeof(*stack) + nr * sizeof(*frames));

	memcpy(stack->frames, frames, nr * sizeof(*frames));
	stack->nr_frames = nr;
	stack->ip = frames[0]->named.address;
	if (has_names(stack))
		make_named_stack(names, stack);
	else
		make_callchain(names, stack);
	return shared_table__intern(names->table, digest, stack);
}

const struct text_stack *text_names__intern_stack(struct text_names *names,
						  const struct text_frame *const *frames, size_t nr)
{
	struct digest digest = digest_key(KEY_FRAMES, frames, nr * sizeof(*frames));

	return shared_table__find(names->table, digest) ?: add_stack(names, digest, frames, nr);
}

const struct text_stack *text_names__parse_block(struct text_names *names, struct slice block,
						 char newline)
{
	struct digest digest = digest_key(KEY_BLOCK, block.at, slice__size(block));
	const struct text_stack *stack = shared_table__find(names->table, digest);

	if (likely(stack))
		return stack;
	names->frames.nr = 0;
	do {
		struct slice line = slice__consume_until(&block, newline);

		vec__push(&names->frames,
			  text_names__parse_frame(names, line, slice__of(line.end, 0)));
		if (!vec__last(&names->frames))
			return NULL;
	} while (!slice__is_empty(block));
	return add_stack(names, digest, names->frames.at, names->frames.nr);
}

const struct text_stack *text_names__find_line_end(struct text_names *names, struct slice text)
{
	const struct text_stack **stack = shared_table__find(
		names->table, digest_key(KEY_LINE_END, text.at, slice__size(text)));

	return stack ? *stack : NULL;
}

void text_names__add_line_end(struct text_names *names, struct slice text,
			      const struct text_stack *stack)
{
	add_value(names, digest_key(KEY_LINE_END, text.at, slice__size(text)), &stack,
		  sizeof(void *));
}
