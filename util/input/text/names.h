/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The distinct frames and stacks of a text. Nearly all of a text is frames, and nearly all of those
 * are repeats. So a sample's frame lines are first looked up together, then one by one, and only
 * what no worker has seen is parsed. The keys are digests, since the lines are too many to keep.
 */
#ifndef PERFX_INPUT_TEXT_NAMES_H
#define PERFX_INPUT_TEXT_NAMES_H

#include "util/base/shared-table.h"
#include "util/input/text/perfcollect.h"
#include "util/input/text/syntax.h"

struct text_frame {
	struct named_frame named;
	bool has_names; /* else the session looks the address up, as for a perf.data */
	bool has_dso;
};

struct text_stack {
	/* What a sample gets: either names or a call chain. */
	const struct named_stack *named;
	const u64 *callchain;
	u64 ip;
	u32 callchain_nr;
	u16 cpumode;
	/* What it was made from, leaf first. */
	size_t nr_frames;
	const struct text_frame *frames[];
};

/* One worker's access to the table that all share. Set the first two members. */
struct text_names {
	struct shared_table *table;
	const struct perfcollect *symbol_maps;
	struct arena arena; /* of the values that this worker has added */
	VEC(const struct text_frame *) frames;
};

/* Call this only once no worker uses the table. */
void text_names__exit(struct text_names *names);

/* Returns NULL if @line is no frame. @source_line may be empty. */
const struct text_frame *text_names__parse_frame(struct text_names *names, struct slice line,
						 struct slice source_line);
/* Returns NULL unless every line of @block is a frame. */
const struct text_stack *text_names__parse_block(struct text_names *names, struct slice block,
						 char newline);
/* @nr is at least 1. */
const struct text_stack *text_names__intern_stack(struct text_names *names,
						  const struct text_frame *const *frames,
						  size_t nr);

/* The stack of the one-line samples whose header is followed by @text, or NULL if none is known. */
const struct text_stack *text_names__find_line_end(struct text_names *names, struct slice text);
void text_names__add_line_end(struct text_names *names, struct slice text,
			      const struct text_stack *stack);

#endif
