/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns whole lines of `perf script` text into samples and records. Each worker has a parser. */
#ifndef PERFX_INPUT_TEXT_PARSER_H
#define PERFX_INPUT_TEXT_PARSER_H

#include "util/input/text/dialect.h"
#include "util/input/text/names.h"
#include "util/input/text/unparsed.h"

#define NR_RECENT_ORIGINS 256

/* The thread and the event of a line. A parser has one for each combination that it has seen. */
struct line_origin {
	struct slice comm;  /* a NUL follows it */
	struct slice event; /* likewise; empty for a record */
	s32 pid, tid;
	bool is_tracepoint;
	/* For the source, on worker 0; NULL at first. */
	struct evsel *evsel;
	struct task_name *task;
};

struct text_sample {
	const struct text_stack *stack; /* may be NULL */
	const struct branch *branches;
	const char *payload;
	u64 time, period;
	u64 nr_repeats; /* see sample__count() */
	u32 fields;	/* PERF_SAMPLE_* */
	u32 nr_branches, payload_size;
	s32 pid, tid, cpu;
};

struct text_item {
	struct line_origin *origin;
	void *data; /* a struct text_sample if the origin has an event, else a struct record */
};

/* What came of a range of text. Nothing in it points into the text. */
struct parsed_text {
	VEC(struct text_item) items;
	struct arena *arena; /* given by the caller */
	u64 nr_lines;
	struct unparsed_lines unparsed;
	bool is_truncated; /* the last line has no newline, and is incomplete */
};

struct text_parser {
	const struct dialect *dialect;
	struct text_names names;
	struct hash origins;				       /* by ids, comm and event */
	struct line_origin *recent_origins[NR_RECENT_ORIGINS]; /* a cache of those, by tid */
	struct buf key;
	VEC(const struct text_frame *) frames; /* of the open sample */
	VEC(struct branch) branches;
} __unshared;

void text_parser__init(struct text_parser *parser, const struct dialect *dialect,
		       struct shared_table *table, const struct perfcollect *symbol_maps);
void text_parser__exit(struct text_parser *parser);

/*
 * Replaces the content of @parsed. @text starts at a boundary: see dialect__find_complete_part().
 */
void text_parser__parse(struct text_parser *parser, struct slice text, struct parsed_text *parsed);

#endif
