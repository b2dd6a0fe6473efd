// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nothing in the text says which fields it has, and other output may be mixed in. So the first
 * lines are classified with lenient rules, and their headers vote on the dialect. Its anchor then
 * decides which lines count as headers: with times, a line needs one; with events only, an event
 * and one more field; with neither, perf's padding.
 */
#include "util/input/text/dialect.h"

#include <ctype.h>

#include "util/event/evsel.h"

/* The width to which perf pads the comm of a one-line sample. */
#define COMM_WIDTH 16
/* Of lines other than comments and records. It is more than any banner has. */
#define MIN_PROBE_LINES 200

static bool is_blank_line(struct slice line)
{
	return slice__is_empty(slice__trim_start(line));
}

bool is_tracepoint_name(struct slice event)
{
	event = slice__consume_until(&event, '/');
	/* Vendors' names and libpfm's terms have colons too. */
	if (slice__find_char(event, '=') || slice__find_char(event, '.') ||
	    slice__find(event, "::"))
		return false;
	slice__consume_until(&event, ':');
	/* A breakpoint has an address after the colon, and other events have modifiers. */
	if (slice__starts_with(event, "0x"))
		return false;
	for (; event.at < event.end; event.at++)
		if (!strchr(EVENT_MODIFIERS, *event.at))
			return true;
	return false;
}

static bool parse_record(const struct dialect *dialect, struct slice line,
			 struct header_line *header)
{
	const char *prefix = slice__find(line, RECORD_PREFIX);

	if (!prefix)
		return false;
	header_line__parse_up_to(header, line, prefix, dialect->omits_ids);
	return slice__size(header->comm) <= COMM_WIDTH;
}

/*
 * Returns the time of @header if its decimals are a number of microseconds with no leading zeros.
 */
static u64 get_time_with_zeros(const struct header_line *header)
{
	u64 fraction = header->time % NSEC_PER_SEC, seconds = header->time - fraction;

	for (u32 i = header->nr_decimals; i < 6; i++)
		fraction /= 10;
	return seconds + fraction;
}

static bool parse_timed_header(const struct dialect *dialect, struct slice line,
			       struct header_line *header)
{
	if (!header_line__parse_at_time(header, line, dialect->omits_ids))
		return false;
	if (!header_line__has_loose_time(header))
		return true;
	if (dialect->omits_leading_zeros)
		header->time = get_time_with_zeros(header);
	return dialect->has_loose_times ||
	       (dialect->anchor == ANCHOR_TIME && (header->fields & PERF_SAMPLE_TID) &&
		!slice__is_empty(header->event));
}

/* Prose has colons too, so something else must show that the line is a header. */
static bool parse_event_header(const struct dialect *dialect, struct slice line,
			       struct header_line *header)
{
	struct slice rest;

	if (!header_line__parse_at_event(header, line, dialect->omits_ids))
		return false;
	rest = slice__trim_end(header->rest);
	if (slice__is_empty(rest) && !is_tracepoint_name(header->event))
		return header->fields ||
		       (slice__starts_with(header->rest, " ") && dialect->anchor == ANCHOR_EVENT);
	if (is_tracepoint_name(header->event))
		return true;
	if (dialect->is_squeezed && header->fields && leading_address_width(rest))
		return true;
	return leading_address_width(rest) >= ADDRESS_WIDTH ||
	       slice__starts_with(rest, " " REGISTERS_PREFIX) ||
	       !slice__is_empty(consume_branch_stack(&rest));
}

/* An address, alone or before a symbol. A comm such as "dd" comes before a number. */
static bool is_squeezed_frame(struct slice line)
{
	struct slice rest = line, second;

	slice__consume_word(&rest);
	second = slice__consume_word(&rest);
	return leading_address_width(line) && (slice__is_empty(second) || !is_digit(*second.at));
}

/* With neither time nor event, only perf's padding shows that the line is a sample. */
static bool parse_bare_header(const struct dialect *dialect, struct slice line,
			      struct header_line *header)
{
	struct slice left = line, branches = consume_branch_stack(&left);
	struct slice frame = consume_inline_frame(&left, false);
	size_t width = leading_address_width(frame);
	bool is_squeezed = dialect->is_squeezed && *line.at == ' ' && is_squeezed_frame(frame);

	/* What is as narrow as this is a comm or an id, unless nothing else precedes branches. */
	if (width < ADDRESS_WIDTH && !is_squeezed &&
	    (slice__is_empty(branches) || width + 1 < slice__size(frame))) {
		left.end = branches.at;
		width = 0;
	}
	header_line__parse_up_to(header, line, left.end, dialect->omits_ids);
	if (slice__size(header->comm) > COMM_WIDTH)
		return false;
	if (width || !slice__is_empty(branches))
		return true;
	slice__consume_suffix(&line, "\r");
	return slice__ends_with(line, " ") &&
	       (header->has_padded_id || (header->fields & ~PERF_SAMPLE_TID) ||
		(slice__size(line) == COMM_WIDTH + 1 && slice__starts_with(line, " ")));
}

static bool is_branches_line(struct slice line)
{
	struct branch branch;

	return branch__parse(&branch, &line);
}

/* An address would be indented, and a header would have more fields. */
static bool is_repeat_count(const struct dialect *dialect, struct slice line)
{
	u64 count;

	slice__consume_suffix(&line, "\r");
	return dialect->anchor == ANCHOR_NONE && !dialect->has_chains &&
	       slice__to_number(line, 10, &count) && count;
}

/* perf indents a frame with a tab, which pasting can turn into spaces or nothing. */
static bool is_frame_line(const struct dialect *dialect, struct slice line)
{
	size_t width = leading_address_width(line);

	if (dialect->has_chains && is_squeezed_frame(line))
		return true;
	/* See frame_line__parse(). */
	if (slice__starts_with(slice__trim_start(line), "address "))
		return slice__ends_with(slice__trim_end(line), ")");
	/* Unless it is indented, it could be a sample that has no header. */
	if (dialect->anchor == ANCHOR_NONE)
		return width > ADDRESS_WIDTH;
	return width >= ADDRESS_WIDTH - 1 ||
	       (width && slice__ends_with(slice__trim_end(line), ")")) ||
	       (width && slice__starts_with(line, " "));
}

static bool is_comment(const struct dialect *dialect, struct slice line)
{
	/* The last four are fields that follow a call chain: source code, registers, opcodes. */
	static const char *const starts[] = { "#",	"//",	 ";", "|", REGISTERS_PREFIX,
					      " ilen:", " insn:" };

	/* With no time to show it, "#1" may still be a comm. */
	if (dialect->anchor != ANCHOR_TIME && slice__size(line) > 1 && *line.at == '#' &&
	    isalnum((u8)line.at[1]))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (slice__starts_with(line, starts[i]))
			return true;
	return false;
}

enum line_kind dialect__classify(const struct dialect *dialect, struct slice line,
				 struct header_line *header)
{
	if (is_blank_line(line))
		return LINE_BLANK;
	/* Two tabs start the details of a NAMESPACES record. */
	if (slice__starts_with(line, "# ") || slice__starts_with(line, "\t\t["))
		return LINE_COMMENT;
	if (*line.at == '\t')
		return LINE_FRAME;
	if (is_repeat_count(dialect, line))
		return LINE_REPEAT_COUNT;
	if (parse_timed_header(dialect, line, header))
		return slice__starts_with(slice__trim_start(header->rest), RECORD_PREFIX) ?
			       LINE_RECORD :
			       LINE_SAMPLE;
	if (is_comment(dialect, line))
		return LINE_COMMENT;
	if (is_branches_line(line))
		return LINE_BRANCHES;
	if (parse_record(dialect, line, header))
		return LINE_RECORD;
	if (dialect->anchor != ANCHOR_TIME && parse_event_header(dialect, line, header))
		return LINE_SAMPLE;
	if (is_frame_line(dialect, line))
		return LINE_FRAME;
	if (dialect->anchor == ANCHOR_NONE && parse_bare_header(dialect, line, header))
		return LINE_SAMPLE;
	return LINE_OTHER;
}

bool dialect__force_header(const struct dialect *dialect, struct slice line, struct slice after,
			   struct header_line *header)
{
	struct slice next = dialect__consume_line(dialect, &after);
	struct frame_line frame;

	if (dialect__classify(dialect, next, header) != LINE_FRAME ||
	    !frame_line__parse(&frame, next, slice__of(next.end, 0)) ||
	    (!frame.has_dso && leading_address_width(next) < ADDRESS_WIDTH))
		return false;
	if (header_line__parse_at_event(header, line, dialect->omits_ids))
		return header->fields || dialect->anchor != ANCHOR_TIME;
	header_line__parse_up_to(header, line, line.end, dialect->omits_ids);
	return dialect->anchor == ANCHOR_NONE && slice__size(header->comm) <= COMM_WIDTH;
}

bool dialect__parse_comment_as_header(const struct dialect *dialect, struct slice line,
				      struct slice after, struct header_line *header)
{
	return *line.at == '#' && parse_timed_header(dialect, line, header) &&
	       slice__size(header->comm) < COMM_WIDTH &&
	       dialect__classify(dialect, dialect__consume_line(dialect, &after),
				 &(struct header_line){}) == LINE_FRAME;
}

/* One odd comm or one line of a banner must not decide, so most of this goes by the majority. */
struct votes {
	size_t nr_headers, nr_exact_times, nr_loose_times, nr_events, nr_padded_ids, nr_missing_ids;
	/* How often time runs backwards: as it is written, and with leading zeros restored. */
	size_t nr_inversions, nr_inversions_with_zeros;
	u64 last_time, last_time_with_zeros;
	bool has_leading_zero;
};

static void count_votes(struct votes *votes, const struct header_line *header, bool is_squeezed)
{
	u64 time_with_zeros = get_time_with_zeros(header);

	votes->nr_inversions += header->time < votes->last_time;
	votes->nr_inversions_with_zeros += time_with_zeros < votes->last_time_with_zeros;
	votes->last_time = header->time;
	votes->last_time_with_zeros = time_with_zeros;
	votes->has_leading_zero |=
		header->nr_decimals > 1 && header->time % NSEC_PER_SEC < NSEC_PER_SEC / 10;
	votes->nr_headers++;
	votes->nr_loose_times += header_line__has_loose_time(header);
	votes->nr_exact_times +=
		(header->fields & PERF_SAMPLE_TIME) && !header_line__has_loose_time(header);
	votes->nr_events += !slice__is_empty(header->event);
	votes->nr_padded_ids +=
		header->has_padded_id || (is_squeezed && (header->fields & PERF_SAMPLE_TID));
	votes->nr_missing_ids += !(header->fields & PERF_SAMPLE_TID);
}

/* Whether no two lines of text are adjacent. */
static bool is_double_spaced(struct slice text, char newline)
{
	bool was_blank = true;

	while (!slice__is_empty(text)) {
		bool is_blank = is_blank_line(slice__consume_until(&text, newline));

		if (!is_blank && !was_blank)
			return false;
		was_blank = is_blank;
	}
	return true;
}

/* Whether lines that start with an address come in groups: after a header, or before an end. */
static bool has_chains(const struct dialect *dialect, struct slice text)
{
	bool was_frame = false, was_header = false, has_ended = false;

	while (!slice__is_empty(text)) {
		struct slice line = dialect__consume_line(dialect, &text);
		bool is_frame = is_squeezed_frame(line) && !is_repeat_count(dialect, line);
		struct header_line header;

		if ((is_frame && (was_header || has_ended)) ||
		    (was_frame && is_branches_line(line)))
			return true;
		has_ended = is_blank_line(line) && (was_frame || has_ended);
		was_header = !is_frame && dialect__classify(dialect, line, &header) == LINE_SAMPLE;
		was_frame = is_frame;
	}
	return false;
}

/* Mail programs and web pages change newlines and runs of spaces. */
static void detect_spacing(struct dialect *dialect, struct slice text)
{
	dialect->newline = slice__detect_newline(text);
	dialect->is_double_spaced = is_double_spaced(text, dialect->newline);
	dialect->is_squeezed = !slice__find_char(text, '\t') && !slice__find(text, "  ");
	dialect->has_chains = dialect->is_squeezed && has_chains(dialect, text);
}

bool dialect__detect(struct dialect *dialect, struct slice text)
{
	struct dialect plain = { .has_loose_times = true };
	struct votes votes = {};
	size_t nr_lines = 0;

	detect_spacing(&plain, text);
	while (!slice__is_empty(text)) {
		struct slice line = dialect__consume_line(&plain, &text);
		struct header_line header;
		enum line_kind kind = dialect__classify(&plain, line, &header);

		nr_lines += kind != LINE_COMMENT && kind != LINE_RECORD;
		if (kind == LINE_SAMPLE ||
		    (kind == LINE_COMMENT &&
		     dialect__parse_comment_as_header(&plain, line, text, &header)) ||
		    (kind == LINE_OTHER && dialect__force_header(&plain, line, text, &header)))
			count_votes(&votes, &header, plain.is_squeezed);
	}
	*dialect = (struct dialect){
		.has_events = 2 * votes.nr_events > votes.nr_headers,
		.omits_ids = votes.nr_missing_ids > votes.nr_padded_ids,
		.has_loose_times = 2 * votes.nr_loose_times > votes.nr_headers,
		.omits_leading_zeros = !votes.has_leading_zero &&
				       votes.nr_inversions_with_zeros < votes.nr_inversions,
		.is_double_spaced = plain.is_double_spaced,
		.is_squeezed = plain.is_squeezed,
		.has_chains = plain.has_chains,
		.newline = plain.newline,
	};
	if (votes.nr_exact_times || dialect->has_loose_times)
		dialect->anchor = ANCHOR_TIME;
	else if (dialect->has_events)
		dialect->anchor = ANCHOR_EVENT;
	return nr_lines >= MIN_PROBE_LINES;
}

/* Whether what comes before @line, of which @previous is the end, has no bearing on it. */
static bool is_boundary(const struct dialect *dialect, struct slice previous, struct slice line)
{
	struct header_line header;
	enum line_kind kind = dialect__classify(dialect, line, &header), before;

	if (is_repeat_count(dialect, previous))
		return false;
	if (kind == LINE_SAMPLE || kind == LINE_RECORD || kind == LINE_REPEAT_COUNT)
		return !is_source_line(line);
	if (kind == LINE_BLANK || kind == LINE_COMMENT)
		return false;
	before = dialect__classify(dialect, previous, &header);
	if (kind == LINE_BRANCHES)
		return dialect->anchor == ANCHOR_NONE && before == LINE_BRANCHES;
	return before == LINE_BLANK && (kind == LINE_OTHER || dialect->anchor == ANCHOR_NONE);
}

/* Takes the last line off @text, which ends in a newline. */
static struct slice consume_last_single_line(const struct dialect *dialect, struct slice *text)
{
	struct slice line = { text->at, text->end - 1 };
	const char *newline = slice__find_last_char(line, dialect->newline);

	line.at = text->end = newline ? newline + 1 : text->at;
	return line;
}

static struct slice consume_last_line(const struct dialect *dialect, struct slice *text)
{
	struct slice line = consume_last_single_line(dialect, text);

	if (dialect->is_double_spaced && is_blank_line(line) && !slice__is_empty(*text))
		line = consume_last_single_line(dialect, text);
	return line;
}

struct slice dialect__find_complete_part(const struct dialect *dialect, struct slice text)
{
	const char *last_newline = slice__find_last_char(text, dialect->newline);
	struct slice none = slice__of(text.end, 0), line, previous;

	if (!last_newline)
		return none;
	text.end = last_newline + 1;
	dialect__consume_line(dialect, &text);
	line = dialect__consume_line(dialect, &text);
	do {
		if (slice__is_empty(text))
			return none;
		previous = line;
		line = dialect__consume_line(dialect, &text);
	} while (!is_boundary(dialect, previous, line));

	text.at = line.at;
	previous = consume_last_line(dialect, &text);
	while (!slice__is_empty(text)) {
		line = previous;
		previous = consume_last_line(dialect, &text);
		if (is_boundary(dialect, previous, line))
			return (struct slice){ text.at, line.at };
	}
	return text;
}
