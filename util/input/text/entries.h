/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns parsed text into a session's entries, in the text's order. Only worker 0 does this. */
#ifndef PERFX_INPUT_TEXT_ENTRIES_H
#define PERFX_INPUT_TEXT_ENTRIES_H

#include "util/input/input.h"
#include "util/input/text/parser.h"

struct text_entries {
	struct input *input;
	struct hash events; /* by name */
	struct hash tasks;  /* by tid */
	u64 nr_samples;
	u64 time;	/* the latest so far */
	s32 common_pid; /* the process that stands for all, if samples have no ids; else -1 */
};

void text_entries__init(struct text_entries *entries, struct input *input);
void text_entries__exit(struct text_entries *entries);

/* Adds the events of @parsed to the input, with the fields that their samples there have. */
void text_entries__add_events(struct text_entries *entries, const struct parsed_text *parsed);
/* Likewise, and appends the entries to @chunk, whose arena must be that of @parsed. */
void text_entries__add(struct text_entries *entries, const struct parsed_text *parsed,
		       struct chunk *chunk);

#endif
