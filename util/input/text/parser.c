// SPDX-License-Identifier: GPL-2.0-only
/* Gathers lines into samples: a header opens one, and frames and branches add to it. */
#include "util/input/text/parser.h"

#include <ctype.h>

#define UNNAMED_EVENT "[unknown]"

/* One call of text_parser__parse(). */
struct pass {
	struct text_parser *parser;
	struct parsed_text *parsed;
	struct slice text; /* what is left */
	/* The sample that further lines may add to, or NULL, and the rest of its header. */
	struct text_sample *sample;
	const struct line_origin *origin;
	struct slice rest, source_line;
	bool has_frame_lines, has_dsos, has_blank_line;
	u64 repeat_count; /* of the next sample */
};

void text_parser__init(struct text_parser *parser, const struct dialect *dialect,
		       struct shared_table *table, const struct perfcollect *symbol_maps)
{
	*parser = (struct text_parser){ dialect,
					{ table, symbol_maps },
					HASH_OF(struct line_origin) };
}

void text_parser__exit(struct text_parser *parser)
{
	text_names__exit(&parser->names);
	hash__exit(&parser->origins);
	buf__exit(&parser->key);
	vec__exit(&parser->frames);
	vec__exit(&parser->branches);
}

static bool are_equal(struct slice a, struct slice b)
{
	return slice__size(a) == slice__size(b) && !memcmp(a.at, b.at, slice__size(a));
}

/* @event is empty for a record. */
static struct line_origin *intern_origin(struct text_parser *parser,
					 const struct header_line *header, struct slice event)
{
	struct line_origin **recent = &parser->recent_origins[(u32)header->tid % NR_RECENT_ORIGINS];
	const u32 numbers[] = { header->pid, header->tid, slice__size(header->comm) };
	struct line_origin *origin = *recent;
	struct buf *key = &parser->key;
	const char *comm;
	bool is_new;

	if (origin && origin->pid == header->pid && origin->tid == header->tid &&
	    are_equal(origin->comm, header->comm) && are_equal(origin->event, event))
		return origin;
	key->size = 0;
	buf__add(key, numbers, sizeof(numbers));
	buf__add(key, header->comm.at, slice__size(header->comm));
	buf__add_char(key, '\0');
	buf__add(key, event.at, slice__size(event));
	origin = *recent = hash__intern(&parser->origins, key->data, key->size, &is_new);
	comm = (const char *)hash__key(&parser->origins, origin) + sizeof(numbers);
	if (is_new)
		*origin =
			(struct line_origin){ slice__of(comm, slice__size(header->comm)),
					      slice__of(comm + slice__size(header->comm) + 1,
							slice__size(event)),
					      header->pid, header->tid, is_tracepoint_name(event) };
	return origin;
}

static struct slice consume_line(struct pass *pass)
{
	pass->parsed->nr_lines += 1 + pass->parser->dialect->is_double_spaced;
	return dialect__consume_line(pass->parser->dialect, &pass->text);
}

/* Whether @line is the last of the input, and has no newline. */
static bool is_unended(const struct pass *pass, struct slice line)
{
	return line.end == pass->text.end;
}

/* A line with no letter or digit is a separator, such as "```", and not a truncated sample. */
static bool has_words(struct slice line)
{
	while (line.at < line.end && !isalnum((u8)*line.at))
		line.at++;
	return !slice__is_empty(line);
}

static void add_unparsed_line(struct pass *pass, struct slice line)
{
	struct parsed_text *parsed = pass->parsed;

	if (is_unended(pass, line) && has_words(line)) {
		parsed->is_truncated = true;
	} else if (!parsed->unparsed.nr++) {
		line = slice__trim(line);
		parsed->unparsed.first_number =
			parsed->nr_lines - pass->parser->dialect->is_double_spaced;
		memcpy(parsed->unparsed.first_text, line.at,
		       min(slice__size(line), sizeof(parsed->unparsed.first_text) - 1));
	}
}

static void add_branches(struct pass *pass, struct slice text)
{
	struct text_parser *parser = pass->parser;
	struct text_sample *sample = pass->sample;
	struct branch branch;

	parser->branches.nr = 0;
	while (branch__parse(&branch, &text))
		vec__push(&parser->branches, branch);
	if (!parser->branches.nr)
		return;
	sample->fields |= PERF_SAMPLE_BRANCH_STACK;
	sample->nr_branches = parser->branches.nr;
	sample->branches = arena__copy(pass->parsed->arena, parser->branches.at,
				       parser->branches.nr * sizeof(branch));
}

/* Takes the next line, if it gives the source of a frame. */
static struct slice consume_source_line(struct pass *pass)
{
	struct slice text = pass->text, line;

	if (!slice__starts_with(text, "  ") ||
	    !is_source_line(dialect__consume_line(pass->parser->dialect, &text)))
		return slice__of(text.at, 0);
	line = consume_line(pass);
	add_branches(pass, consume_branch_stack(&line));
	return line;
}

static const struct text_stack *parse_inline_frame(struct pass *pass)
{
	struct text_names *names = &pass->parser->names;
	const struct text_frame *frame;
	struct slice text;

	add_branches(pass, consume_branch_stack(&pass->rest));
	text = consume_inline_frame(&pass->rest, pass->origin->is_tracepoint);
	frame = slice__is_empty(text) ? NULL :
					text_names__parse_frame(names, text, pass->source_line);
	return frame ? text_names__intern_stack(names, &frame, 1) : NULL;
}

/* With no lines of frames, the header itself may end in one. Often that is all that it has left. */
static void add_inline_frame(struct pass *pass)
{
	bool may_repeat = !pass->origin->is_tracepoint && slice__is_empty(pass->source_line);
	struct text_sample *sample = pass->sample;
	struct slice line_end = pass->rest;

	sample->stack =
		may_repeat ? text_names__find_line_end(&pass->parser->names, line_end) : NULL;
	if (sample->stack)
		return;
	sample->stack = parse_inline_frame(pass);
	if (may_repeat && sample->stack && !sample->nr_branches && slice__is_empty(pass->rest))
		text_names__add_line_end(&pass->parser->names, line_end, sample->stack);
}

static void add_payload(struct pass *pass)
{
	struct text_sample *sample = pass->sample;
	struct slice payload = slice__trim(pass->rest);

	if (slice__is_empty(payload))
		return;
	sample->fields |= PERF_SAMPLE_RAW;
	sample->payload_size = slice__size(payload);
	sample->payload = arena__strndup(pass->parsed->arena, payload.at, sample->payload_size);
}

static void close_sample(struct pass *pass)
{
	struct text_parser *parser = pass->parser;
	struct text_sample *sample = pass->sample;

	if (!sample)
		return;
	if (parser->frames.nr)
		sample->stack = text_names__intern_stack(&parser->names, parser->frames.at,
							 parser->frames.nr);
	if (sample->stack)
		sample->fields |= PERF_SAMPLE_CALLCHAIN;
	else
		add_inline_frame(pass);
	if (sample->stack)
		sample->fields |= PERF_SAMPLE_IP;
	if (pass->origin->is_tracepoint)
		add_payload(pass);
	parser->frames.nr = 0;
	pass->sample = NULL;
}

static void open_sample(struct pass *pass, const struct header_line *header)
{
	struct slice unnamed = slice__of(UNNAMED_EVENT, strlen(UNNAMED_EVENT));
	struct text_item item;

	close_sample(pass);
	item.origin = intern_origin(pass->parser, header,
				    slice__is_empty(header->event) ? unnamed : header->event);
	item.data = pass->sample = arena__alloc(pass->parsed->arena, sizeof(*pass->sample));
	vec__push(&pass->parsed->items, item);
	*pass->sample = (struct text_sample){
		.time = header->time,
		.period = header->fields & PERF_SAMPLE_PERIOD ? header->period : pass->repeat_count,
		.nr_repeats = pass->repeat_count - 1,
		.fields = header->fields,
		.pid = header->pid,
		.tid = header->tid,
		.cpu = header->cpu,
	};
	pass->repeat_count = 1;
	pass->origin = item.origin;
	pass->rest = header->rest;
	pass->has_frame_lines = pass->has_dsos = pass->has_blank_line = false;
	pass->source_line = slice__of(header->rest.end, 0);
}

/* In text with no headers, a line that cannot go on the open sample starts the next. */
static bool open_headerless_sample(struct pass *pass, struct slice line)
{
	struct header_line header;

	close_sample(pass);
	if (pass->parser->dialect->anchor != ANCHOR_NONE)
		return false;
	header_line__parse_up_to(&header, slice__of(line.at, 0), line.at, false);
	open_sample(pass, &header);
	return true;
}

/* Whether a blank line has ended the open sample. One right after a header does not. */
static bool has_ended(const struct pass *pass)
{
	if (!pass->sample)
		return true;
	return pass->has_blank_line &&
	       (pass->has_frame_lines || pass->parser->dialect->anchor == ANCHOR_NONE);
}

static void add_frame(struct pass *pass, const struct text_frame *frame)
{
	const struct text_stack *so_far = pass->sample->stack;

	for (size_t i = 0; so_far && i < so_far->nr_frames; i++)
		vec__push(&pass->parser->frames, so_far->frames[i]);
	pass->sample->stack = NULL;
	vec__push(&pass->parser->frames, frame);
}

/* The typical case, after a header: takes all the lines that start with a tab at once. */
static void add_block(struct pass *pass)
{
	struct text_parser *parser = pass->parser;
	const struct text_stack *stack;
	struct slice after = pass->text, block = after;
	u64 nr_lines = 0;

	for (; slice__starts_with(after, "\t"); nr_lines++)
		dialect__consume_line(parser->dialect, &after);
	block.end = after.at;
	/* A source line may follow, and the last line of the input may be truncated. */
	if (!nr_lines || slice__is_empty(after) || slice__starts_with(after, "  "))
		return;
	stack = text_names__parse_block(&parser->names, block, parser->dialect->newline);
	if (!stack)
		return;
	pass->sample->stack = stack;
	pass->has_frame_lines = true;
	pass->parsed->nr_lines += nr_lines;
	pass->text = after;
}

static bool handle_frame(struct pass *pass, struct slice line)
{
	struct text_names *names = &pass->parser->names;
	const struct text_frame *frame =
		text_names__parse_frame(names, line, slice__of(line.end, 0));
	struct slice source_line;

	if (!frame || (is_unended(pass, line) && pass->has_dsos && !frame->has_dso))
		return false;
	/* Scripts and makefiles have lines like "\tadd x": alone, a frame must be padded. */
	if (has_ended(pass) &&
	    ((leading_address_width(line) < ADDRESS_WIDTH && !pass->parser->dialect->has_chains) ||
	     !open_headerless_sample(pass, line)))
		return false;
	source_line = consume_source_line(pass);
	if (!slice__is_empty(source_line))
		frame = text_names__parse_frame(names, line, source_line);
	add_frame(pass, frame);
	pass->has_frame_lines = true;
	pass->has_dsos = frame->has_dso;
	pass->has_blank_line = false;
	return true;
}

static bool handle_branches(struct pass *pass, struct slice line)
{
	if ((has_ended(pass) || pass->sample->nr_branches) && !open_headerless_sample(pass, line))
		return false;
	add_branches(pass, line);
	return true;
}

static bool handle_record(struct pass *pass, const struct header_line *header)
{
	struct record record = {
		.pid = header->pid,
		.tid = header->tid,
		.cpu = header->cpu,
		.time = header->time,
	};
	struct slice text = slice__trim_start(header->rest);
	struct text_item item;
	int result;

	close_sample(pass);
	slice__consume_prefix(&text, RECORD_PREFIX);
	result = record__parse_text(&record, text, pass->parsed->arena);
	if (result <= 0)
		return !result;
	item.origin = intern_origin(pass->parser, header, slice__of(text.at, 0));
	item.data = arena__copy(pass->parsed->arena, &record, sizeof(record));
	vec__push(&pass->parsed->items, item);
	return true;
}

static void handle_header(struct pass *pass, const struct header_line *header)
{
	open_sample(pass, header);
	pass->source_line = consume_source_line(pass);
	add_block(pass);
}

/* Amid a sample, such a line is something else's output, and the frames go on after it. */
static bool handle_other(struct pass *pass, struct slice line)
{
	struct header_line header;

	if (pass->sample && !pass->has_blank_line &&
	    (pass->has_frame_lines || pass->parser->dialect->anchor != ANCHOR_NONE))
		return false;
	close_sample(pass);
	if (!dialect__force_header(pass->parser->dialect, line, pass->text, &header))
		return false;
	handle_header(pass, &header);
	return true;
}

/* Returns whether the line was understood. */
static bool handle_line(struct pass *pass, struct slice line)
{
	struct header_line header;

	switch (dialect__classify(pass->parser->dialect, line, &header)) {
	case LINE_BLANK:
		pass->has_blank_line = true;
		return true;
	case LINE_COMMENT:
		if (dialect__parse_comment_as_header(pass->parser->dialect, line, pass->text,
						     &header))
			handle_header(pass, &header);
		return true;
	case LINE_SAMPLE:
		/* A truncated header would count as a sample of an unnamed event. */
		if (is_unended(pass, line) && slice__is_empty(header.event) &&
		    pass->parser->dialect->has_events)
			return false;
		handle_header(pass, &header);
		return true;
	case LINE_RECORD:
		return handle_record(pass, &header);
	case LINE_REPEAT_COUNT:
		close_sample(pass);
		return slice__to_number(slice__trim(line), 10, &pass->repeat_count);
	case LINE_FRAME:
		return handle_frame(pass, line);
	case LINE_BRANCHES:
		return handle_branches(pass, line);
	default:
		return handle_other(pass, line);
	}
}

void text_parser__parse(struct text_parser *parser, struct slice text, struct parsed_text *parsed)
{
	struct pass pass = { .parser = parser, .parsed = parsed, .text = text, .repeat_count = 1 };

	parsed->items.nr = parsed->nr_lines = 0;
	parsed->unparsed = (struct unparsed_lines){};
	parsed->is_truncated = false;
	while (!slice__is_empty(pass.text)) {
		struct slice line = consume_line(&pass);

		if (!handle_line(&pass, line))
			add_unparsed_line(&pass, line);
	}
	close_sample(&pass);
}
