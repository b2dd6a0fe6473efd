// SPDX-License-Identifier: GPL-2.0-only
/* Most of the output is frames. Each is formatted once for each worker, and from then on copied. */
#include "tools/script/frames.h"

#include "util/base/text.h"
#include "util/symbol/frame.h"

/* A frame gives one of these for each function that is inlined there, and one for itself. */
struct level {
	const struct frame *frame;
	u64 address;
	u64 offset;	      /* in the dso */
	const char *function; /* NULL if unknown */
	const struct source_line *source;
	bool is_inlined;
};

void script__add_name(struct buf *out, const char *name)
{
	size_t size = strlen(name);

	if (unlikely(strcspn(name, "\n\r") != size))
		text__escape(out, name, size, ESCAPE_TERMINAL);
	else
		buf__add(out, name, size);
}

/* Like perf, the text gives no name to a function that has no symbol. */
static const char *get_function(const struct frame *frame)
{
	return frame__is_resolved(frame) ? frame__symbol_name(frame) : NULL;
}

static struct level get_level(const struct frame *frame)
{
	/* perf shows an unwound return address less one, so that it is in the call. */
	bool needs_return_adjustment =
		(frame->flags & FRAME_UNWOUND) && (frame->flags & FRAME_RETURN);

	return (struct level){
		.frame = frame,
		.address = frame->address - needs_return_adjustment,
		.offset = frame__offset(frame) - needs_return_adjustment,
		.function = get_function(frame),
		.is_inlined = frame->flags & FRAME_INLINED,
	};
}

static bool find_symbol_offset(const struct level *level, u32 fields, u64 *offset)
{
	const struct named_frame *named = level->frame->named;
	const struct symbol *symbol = frame__symbol(level->frame);

	if (!(fields & SHOW_SYMOFF) || !level->function || !(named ? named->has_offset : !!symbol))
		return false;
	*offset = named ? named->symbol_offset : level->offset - symbol->start;
	return true;
}

static bool shows_dso_offset(const struct frame *frame, u32 fields)
{
	const struct dso *dso = frame->site->dso;

	if (!(fields & SHOW_DSOFF) || !dso)
		return false;
	return frame->named ? frame->named->dso_offset != frame->address :
			      dso->kind == DSO_FILE || dso->kind == DSO_VDSO;
}

static void add_symbol(const struct level *level, u32 fields, struct buf *out)
{
	u64 offset;

	script__add_name(out, level->function ?: "[unknown]");
	if (find_symbol_offset(level, fields, &offset)) {
		buf__add_text(out, "+0x");
		buf__add_hex(out, offset);
	}
}

static void add_dso(const struct level *level, u32 fields, struct buf *out)
{
	const struct dso *dso = level->frame->site->dso;

	buf__add_text(out, " (");
	/* perf has the path of a module only from the table of build-ids. */
	script__add_name(out, !dso					    ? "[unknown]" :
			      dso->kind == DSO_MODULE && !dso->is_in_header ? dso->name :
									      dso->path);
	if (shows_dso_offset(level->frame, fields)) {
		buf__add_text(out, "+0x");
		buf__add_hex(out, level->offset);
	}
	buf__add_char(out, ')');
}

static void add_source(const struct line *line, const struct level *level, struct buf *out)
{
	const char *file = level->source ? level->source->file : NULL;
	struct dso *dso = level->frame->site->dso;
	u64 address = level->offset;

	if (!file && !dso)
		return;
	buf__add_text(out, "\n  ");
	if (file) {
		script__add_name(out, line->opts->full_source_path ? file : text__basename(file));
		buf__printf(out, ":%u", level->source->line);
		return;
	}
	if (dso->kind == DSO_FILE)
		dso__offset_to_address(dso, level->offset, &address);
	script__add_name(out, dso->name);
	buf__printf(out, "[%" PRIx64 "]", address);
}

static void add_text_level(const struct line *line, const struct level *level, struct buf *out)
{
	u32 fields = line->style->fields;

	buf__add_hex_padded(out, level->address, 16, ' ');
	if (fields & SHOW_SYM) {
		buf__add_char(out, ' ');
		add_symbol(level, fields, out);
	}
	if ((fields & SHOW_DSO) && !level->is_inlined)
		add_dso(level, fields, out);
	if (fields & SHOW_SRCLINE)
		add_source(line, level, out);
	if (level->is_inlined)
		buf__add_text(out, " (inlined)");
}

static void add_json_level(const struct level *level, u32 fields, struct json *json)
{
	const struct dso *dso = level->frame->site->dso;
	u64 offset;

	json__address(json, "ip", level->frame->address);
	if (fields & SHOW_SYM)
		json__text(json, "sym", level->function);
	/* The address is the true one here, and offsets go with it. */
	if ((fields & SHOW_SYM) && find_symbol_offset(level, fields, &offset))
		json__u64(json, "symoff", offset + (level->frame->address - level->address));
	if (fields & SHOW_DSO)
		json__text(json, "dso", dso ? dso->path : NULL);
	if (shows_dso_offset(level->frame, fields))
		json__address(json, "dsoff", frame__offset(level->frame));
	if ((fields & SHOW_SRCLINE) && level->source && level->source->file) {
		json__text(json, "file", level->source->file);
		json__u64(json, "line", level->source->line);
	}
	if (level->is_inlined)
		json__bool(json, "inlined", true);
}

static void add_chain_level(const struct line *line, const struct level *level, struct buf *out)
{
	struct json json = { out, .needs_comma = true };

	if (line->opts->format == SCRIPT_TEXT) {
		buf__add_char(out, '\t');
		add_text_level(line, level, out);
		buf__add_char(out, '\n');
		return;
	}
	json__open_object(&json, NULL);
	if (level->frame->flags & FRAME_MARKER)
		json__text(&json, "marker", level->function);
	else
		add_json_level(level, line->style->fields, &json);
	json__close_object(&json);
}

static bool expands_inlines(const struct line *line, const struct frame *frame)
{
	const struct symbol_opts *opts = line->symbol_opts;

	return opts->inlines && (opts->is_inline_set || (frame->flags & FRAME_UNWOUND));
}

static void format_chain_frame(const struct line *line, const struct frame *frame, struct buf *out)
{
	struct level level = get_level(frame);
	enum frame_detail detail = level.function && expands_inlines(line, frame) ? DETAIL_INLINES :
				   line__shows(line, SHOW_SRCLINE)		  ? DETAIL_LINE :
										    DETAIL_SYMBOL;

	if ((level.is_inlined && !line->symbol_opts->inlines) ||
	    ((frame->flags & FRAME_MARKER) && line->opts->format == SCRIPT_TEXT))
		return;
	for (u32 i = 0, nr = frame__count_levels(frame, detail); i < nr; i++) {
		struct frame_level expanded = frame__get_level(frame, detail, i);
		struct level shown = level;

		shown.source = expanded.line;
		shown.is_inlined = expanded.is_inlined;
		if (i + 1 < nr)
			shown.function = expanded.function ?: "??";
		add_chain_level(line, &shown, out);
	}
}

static void format_single_frame(const struct line *line, const struct frame *frame, struct buf *out)
{
	const struct source_lines *lines =
		line__shows(line, SHOW_SRCLINE) ? site__lines(frame->site) : NULL;
	struct level level = get_level(frame);

	level.source = lines && lines->nr ? lines->at : NULL;
	if (line->opts->format == SCRIPT_TEXT)
		add_text_level(line, &level, out);
	else
		add_json_level(&level, line->style->fields, &(struct json){ out, true });
}

static inline void
add_frame(const struct line *line, const struct frame *frame, struct frame_texts *texts,
	  void (*format)(const struct line *, const struct frame *, struct buf *))
{
	struct buf *out = line->out;
	size_t start = out->size;
	struct frame_text *known;

	vec__extend(&texts->by_id, frame->id + 1UL);
	known = &texts->by_id.at[frame->id];
	if (likely(known->text)) {
		buf__add(out, known->text, known->size);
		return;
	}
	format(line, frame, out);
	known->size = out->size - start;
	known->text = arena__copy(&texts->arena, out->data + start, known->size);
}

bool sample__has_address(const struct sample *sample)
{
	return !sample->named_stack || sample->named_stack->nr;
}

bool line__shows_chain(const struct line *line, const struct sample *sample)
{
	/* In text, an event that has had no stacks so far may start to have them. */
	return line->style->has_chains ||
	       (sample->named_stack && sample->named_stack->nr > 1 && line__shows(line, SHOW_IP) &&
		!line->opts->hide_call_graph);
}

/* The kernel gives no addresses if it cannot walk the stack, or was told not to. */
static bool has_empty_chain(const struct sample *sample)
{
	if (sample->stack->nr > 1 || sample->named_stack ||
	    (sample->stack->frames[0]->flags & FRAME_UNWOUND))
		return false;
	for (u32 i = 0; i < sample->callchain_nr; i++)
		if (sample->callchain[i] < (u64)PERF_CONTEXT_MAX)
			return false;
	return true;
}

void line__add_chain(const struct line *line, const struct sample *sample)
{
	const struct stack *stack = sample->stack;
	struct frame_texts *texts = line->style->chain_texts;
	bool is_text = line->opts->format == SCRIPT_TEXT;
	size_t start = line->out->size;
	const struct frame *leaf;

	if (!stack->nr || (is_text ? has_empty_chain(sample) : !sample__has_address(sample)))
		return;
	/* perf prints the chain as it was recorded, which may not start at the sample's address. */
	leaf = is_text ? stack->chain_leaf : stack->frames[0];
	if (leaf)
		add_frame(line, leaf, texts, format_chain_frame);
	for (u32 i = 1; i < stack->nr; i++)
		add_frame(line, stack->frames[i], texts, format_chain_frame);
	/* Each object starts with a comma, and the first must not. */
	if (!is_text && line->out->size > start)
		line->out->data[start] = ' ';
}

void line__add_self(const struct line *line, const struct sample *sample)
{
	add_frame(line, sample->stack->self, line->style->single_texts, format_single_frame);
}

void frame__add_symbol(const struct frame *frame, u32 fields, struct buf *out)
{
	struct level level = get_level(frame);

	add_symbol(&level, fields, out);
}

void frame__add_dso(const struct frame *frame, u32 fields, struct buf *out)
{
	add_dso(&(struct level){ frame, .offset = frame__offset(frame) }, fields, out);
}

void frame__add_json(const struct frame *frame, u32 fields, struct json *json)
{
	struct level level = get_level(frame);

	add_json_level(&level, fields, json);
}
