// SPDX-License-Identifier: GPL-2.0-only
/* Frames, their source lines, and branch stacks. */
#include "util/event/branch-flags.h"
#include "util/input/text/syntax.h"

#define INLINED "(inlined)"

/* Finds the "(" of the "(dso)" that ends @text. Both symbols and paths may hold parentheses. */
static const char *find_dso(struct slice text)
{
	long depth = 0;

	if (!slice__ends_with(text, ")"))
		return NULL;
	for (const char *at = text.end; at-- > text.at;) {
		depth += (*at == ')') - (*at == '(');
		if (*at != '(')
			continue;
		if ((at == text.at || is_blank(at[-1])) && (!depth || at[1] == '/'))
			return at;
		if (!depth && !slice__find_char((struct slice){ at, text.end }, '/'))
			return NULL;
		/* Only a path with a stray parenthesis gets here: look for its start alone. */
		if (!depth)
			depth = text.end - text.at;
	}
	return NULL;
}

static bool consume_offset(struct slice *name, u64 *offset)
{
	const char *plus = slice__find_last_char(*name, '+');
	struct slice digits = { plus, name->end };

	if (!plus || !slice__consume_prefix(&digits, "+0x") ||
	    !slice__to_number(digits, 16, offset))
		return false;
	name->end = plus;
	return true;
}

static struct slice unless_unknown(struct slice name)
{
	return slice__equals(name, "[unknown]") ? slice__of(name.at, 0) : name;
}

/* Returns whether the line was marked as inlined. */
static bool consume_source_suffixes(struct slice *line)
{
	bool is_inlined;

	line->end = slice__find(*line, REGISTERS_PREFIX) ?: line->end;
	is_inlined = slice__consume_suffix(line, " " INLINED);
	line->end = slice__find(*line, " (discriminator ") ?: line->end;
	return is_inlined;
}

static void parse_source_line(struct frame_line *frame, struct slice line)
{
	const char *colon;
	u64 number;

	line = slice__trim(line);
	frame->is_inlined |= consume_source_suffixes(&line);
	colon = slice__find_last_char(line, ':');
	if (colon && slice__to_number((struct slice){ colon + 1, line.end }, 10, &number) &&
	    !slice__starts_with(line, "??")) {
		frame->source_file = (struct slice){ line.at, colon };
		frame->line = min(number, UINT32_MAX);
	}
}

/* After two spaces: "file:line", or where that is not known "dso[offset]" or "symbol+offset". */
bool is_source_line(struct slice line)
{
	bool is_bracketed;
	const char *end;

	if (!slice__consume_prefix(&line, "  ") || slice__is_empty(line) || is_blank(*line.at))
		return false;
	consume_branch_stack(&line);
	line = slice__trim_end(line);
	consume_source_suffixes(&line);
	/* A header can start with two spaces too, but it has padding or a time. */
	if (slice__find(line, "  ") || slice__find(line, ": "))
		return false;
	is_bracketed = slice__consume_suffix(&line, "]");
	for (end = line.end; line.at < line.end && digit_value(line.end[-1]) < 16;)
		line.end--;
	if (line.end == end)
		return false;
	if (is_bracketed)
		return slice__consume_suffix(&line, "[") && !slice__ends_with(line, " ");
	return slice__ends_with(line, ":") || slice__ends_with(line, "+");
}

static bool parse_address(struct slice word, u64 *address)
{
	slice__consume_prefix(&word, "0x");
	return slice__to_number(word, 16, address);
}

bool frame_line__parse(struct frame_line *frame, struct slice line, struct slice source)
{
	struct slice word = slice__consume_word(&line);
	const char *dso;

	*frame = (struct frame_line){};
	line = slice__trim(line);
	dso = find_dso(line);
	/* The sample files of PerfView have the word "address" in place of a number. */
	if (!parse_address(word, &frame->address) && !(dso && slice__equals(word, "address")))
		return false;
	frame->dso_offset = frame->address;
	frame->has_names = !slice__is_empty(line);
	frame->has_dso = dso;
	frame->is_inlined = dso && slice__equals((struct slice){ dso, line.end }, INLINED);
	if (dso && !frame->is_inlined) {
		frame->dso = (struct slice){ dso + 1, line.end - 1 };
		consume_offset(&frame->dso, &frame->dso_offset);
		frame->dso = unless_unknown(frame->dso);
	}
	frame->symbol = slice__trim_end((struct slice){ line.at, dso ?: line.end });
	frame->has_offset = consume_offset(&frame->symbol, &frame->symbol_offset);
	frame->is_blank = dso == line.at && dso - word.end > 1;
	frame->symbol = unless_unknown(frame->symbol);
	parse_source_line(frame, source);
	return true;
}

size_t leading_address_width(struct slice line)
{
	const char *start = line.at;
	u64 address;

	return parse_address(slice__consume_word(&line), &address) ? line.at - start : 0;
}

/* Other fields are padded like an address, but the frame's is the last that has a symbol. */
static const char *find_padded_address(struct slice text)
{
	const char *last = NULL, *last_named = NULL, *previous = NULL;

	while (text.at < text.end) {
		const char *start = text.at;
		struct slice word = slice__consume_word(&text);
		u64 address;

		if (word.end - start >= ADDRESS_WIDTH && word.at > start &&
		    slice__to_number(word, 16, &address)) {
			last = previous = start;
			continue;
		}
		if (previous && !slice__is_empty(word))
			last_named = previous;
		previous = NULL;
	}
	return last_named ?: last;
}

/* Drops what follows the dso: registers, instruction bytes, page sizes. */
static struct slice up_to_dso(struct slice frame)
{
	const char *close = slice__find_last_char(frame, ')');
	const char *dso = close ? find_dso((struct slice){ frame.at, close + 1 }) : NULL;

	return dso && (dso[1] == '/' || dso[1] == '[') ? (struct slice){ frame.at, close + 1 } :
							 frame;
}

struct slice consume_inline_frame(struct slice *rest, bool after_payload)
{
	struct slice frame = *rest, none = slice__of(rest->end, 0), words;

	/* In a sample of a branch, the target follows the arrow. */
	if (!after_payload)
		frame.end = slice__find(frame, " => ") ?: frame.end;
	frame.end = slice__find(frame, REGISTERS_PREFIX) ?: frame.end;
	frame = slice__trim_end(frame);
	frame.at = find_padded_address(frame);
	if (!frame.at) {
		/* The padding may have been squeezed out. */
		frame.at = rest->at;
		if (after_payload || !leading_address_width(frame))
			return none;
	}
	words = frame = up_to_dso(frame);
	slice__consume_word(&words);
	slice__consume_word(&words);
	if (after_payload && !slice__is_empty(words) && !find_dso(frame))
		return none;
	rest->end = frame.at;
	return frame;
}

/* "0x401000", and "(dso)" if that field is on, then a slash. */
static bool consume_branch_end(struct slice *text, u64 *address)
{
	const char *close;

	if (!slice__consume_prefix(text, "0x") || !slice__consume_number(text, 16, address))
		return false;
	if (slice__starts_with(*text, "(") || slice__starts_with(*text, " (")) {
		close = slice__find(*text, ")/");
		text->at = close ? close + 1 : text->end;
	}
	return slice__consume_prefix(text, "/");
}

static u64 parse_branch_flags(struct slice text)
{
	struct slice prediction = slice__consume_until(&text, '/'), type;
	u64 flags = 0, cycles = 0;
	const char *name;

	flags |= slice__starts_with(prediction, "P") ? BRANCH_PREDICTED : 0;
	flags |= slice__starts_with(prediction, "M") ? BRANCH_MISPREDICTED : 0;
	flags |= slice__ends_with(prediction, "N") ? BRANCH_NOT_TAKEN : 0;
	flags |= slice__equals(slice__consume_until(&text, '/'), "X") ? BRANCH_IN_TRANSACTION : 0;
	flags |= slice__equals(slice__consume_until(&text, '/'), "A") ? BRANCH_ABORT : 0;
	slice__to_number(slice__consume_until(&text, '/'), 10, &cycles);
	flags |= min(cycles, UINT16_MAX) << BRANCH_CYCLES_SHIFT;
	type = slice__consume_until(&text, '/');
	for (u64 i = 0; (name = branch_type__name(i)); i++)
		if (slice__equals(type, name))
			return flags | i << BRANCH_TYPE_SHIFT;
	return flags;
}

bool branch__parse(struct branch *branch, struct slice *stack)
{
	struct slice text = slice__trim_start(*stack);
	u64 from, to;

	if (!consume_branch_end(&text, &from) || !consume_branch_end(&text, &to) ||
	    slice__is_empty(text) || is_blank(*text.at))
		return false;
	*branch = (struct branch){ from, to, parse_branch_flags(slice__consume_word(&text)) };
	*stack = text;
	return true;
}

struct slice consume_branch_stack(struct slice *line)
{
	const char *second = slice__find(*line, "/0x");
	struct slice left = { line->at, second }, stack = *line;
	struct branch first;

	/* Step back from the first entry's target, over any dso, to its source. */
	while (second && left.at < left.end) {
		stack.at = slice__consume_last_word(&left).at;
		if (!slice__starts_with(stack, "0x"))
			continue;
		if (!branch__parse(&first, &(struct slice){ stack.at, stack.end }))
			break;
		line->end = stack.at;
		return stack;
	}
	return slice__of(line->end, 0);
}
