/* SPDX-License-Identifier: GPL-2.0-only */
/* What a line of `perf script` text is, which depends a little on the layout of the whole. */
#ifndef PERFX_INPUT_TEXT_DIALECT_H
#define PERFX_INPUT_TEXT_DIALECT_H

#include "util/input/text/syntax.h"

/* The most distinctive field that the headers have. It decides how strictly lines are matched. */
enum anchor {
	ANCHOR_NONE,
	ANCHOR_EVENT,
	ANCHOR_TIME,
};

struct dialect {
	enum anchor anchor;
	bool has_events, omits_ids;
	bool has_loose_times;	  /* else "1.5:" is part of a comm, or of a banner */
	bool omits_leading_zeros; /* of the microseconds, as old versions of simpleperf do */
	bool is_double_spaced; /* a blank line follows every line, as some mail programs have it */
	bool is_squeezed;      /* runs of blanks have become one space, so widths tell nothing */
	bool has_chains; /* squeezed lines that start with an address are frames, not samples */
	char newline;
};

enum line_kind {
	LINE_BLANK,
	LINE_COMMENT,	   /* or another line that we know, and have no use for */
	LINE_SAMPLE,	   /* a header, or a whole sample */
	LINE_RECORD,	   /* the header's rest starts with RECORD_PREFIX */
	LINE_FRAME,	   /* if it parses as one */
	LINE_BRANCHES,	   /* and nothing else */
	LINE_REPEAT_COUNT, /* of the next sample, in the aggregated text that llvm-profgen reads */
	LINE_OTHER,
};

/* Detects the layout from the first lines. Returns false if they show too little of it. */
bool dialect__detect(struct dialect *dialect, struct slice text);

static inline struct slice dialect__consume_line(const struct dialect *dialect, struct slice *text)
{
	struct slice line = slice__consume_until(text, dialect->newline), rest = *text;

	if (unlikely(dialect->is_double_spaced) &&
	    slice__is_empty(slice__trim_start(slice__consume_until(&rest, dialect->newline))))
		*text = rest;
	return line;
}

/* Fills in @header for a sample or a record. */
enum line_kind dialect__classify(const struct dialect *dialect, struct slice line,
				 struct header_line *header);
/* Reads @line, of LINE_OTHER, as a header after all, if a frame opens the text @after it. */
bool dialect__force_header(const struct dialect *dialect, struct slice line, struct slice after,
			   struct header_line *header);
/* Likewise for a LINE_COMMENT: a thread's name may start with "# ". */
bool dialect__parse_comment_as_header(const struct dialect *dialect, struct slice line,
				      struct slice after, struct header_line *header);

/*
 * Returns the part of @text, which may start and end anywhere, that can be parsed on its own: from
 * the first line that is sure to start something new, up to the last. It may be empty.
 */
struct slice dialect__find_complete_part(const struct dialect *dialect, struct slice text);

/* Whether the text after such an event is a tracepoint's payload. */
bool is_tracepoint_name(struct slice event);

#endif
