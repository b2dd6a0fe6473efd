/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The lines of `perf script` text, each on its own. A sample is either one line,
 *
 *	      comm  pid/tid [cpu]  time:  period  event: payload  address symbol+0x1 (dso) branches
 *
 * or a header with the fields up to the payload, then a line for each frame, a line of branches
 * and a blank line. Every field is optional, and nothing says which are there.
 */
#ifndef PERFX_INPUT_TEXT_SYNTAX_H
#define PERFX_INPUT_TEXT_SYNTAX_H

#include "util/base/slice.h"
#include "util/event/record.h"
#include "util/event/sample.h"

/* perf pads each field to a fixed width, which tells bare numbers apart. With one separator: */
#define MIN_ID_WIDTH  6
#define PERIOD_WIDTH  11
#define ADDRESS_WIDTH 17

#define RECORD_PREFIX	 "PERF_RECORD_"
#define REGISTERS_PREFIX " ABI:"

struct header_line {
	struct slice comm, event; /* empty if absent */
	struct slice rest;	  /* what follows the last field below, untrimmed */
	u64 fields;		  /* PERF_SAMPLE_TID, _CPU, _TIME and _PERIOD, for those present */
	u64 time, period;
	s32 pid, tid, cpu; /* -1 if absent; a single id is the tid */
	bool has_padded_id;
	u32 nr_decimals; /* of @time */
};

/* Whether there is a time that perf did not write. */
static inline bool header_line__has_loose_time(const struct header_line *header)
{
	return header->nr_decimals && header->nr_decimals != 6 && header->nr_decimals != 9;
}

/*
 * A comm can hold anything, so a header is read leftwards from an anchor: the time, else the event,
 * else the position where @rest starts. With @omits_ids, a number that is not padded is the comm's.
 */
bool header_line__parse_at_time(struct header_line *header, struct slice line, bool omits_ids);
bool header_line__parse_at_event(struct header_line *header, struct slice line, bool omits_ids);
void header_line__parse_up_to(struct header_line *header, struct slice line, const char *rest,
			      bool omits_ids);

struct frame_line {
	u64 address, symbol_offset;
	u64 dso_offset;			       /* the address, if absent */
	struct slice symbol, dso, source_file; /* empty if absent or unknown */
	u32 line;
	bool has_names; /* it is more than an address */
	bool has_dso, has_offset, is_inlined, is_blank;
};

/* @source is the line of `-F +srcline` that follows, or empty. */
bool frame_line__parse(struct frame_line *frame, struct slice line, struct slice source);
bool is_source_line(struct slice line);
/* How far into @line its first word ends, if that is an address. Else 0. */
size_t leading_address_width(struct slice line);
/* Takes the frame that ends a one-line sample off @rest. After a payload, it must be plain. */
struct slice consume_inline_frame(struct slice *rest, bool after_payload);

/* Takes the branch stack that ends @line off it. */
struct slice consume_branch_stack(struct slice *line);
/* Takes the next entry off @stack. */
bool branch__parse(struct branch *branch, struct slice *stack);

/*
 * Parses what follows RECORD_PREFIX into @record's type, misc and own fields. Returns 1, 0 for a
 * type that tells us nothing, or -EBADMSG.
 */
int record__parse_text(struct record *record, struct slice text, struct arena *arena);

#endif
