/* SPDX-License-Identifier: GPL-2.0-only */
/* What a JIT compiler says of the code that it made, in either of perf's two formats. */
#ifndef PERFX_SYMBOL_JIT_JIT_CODE_H
#define PERFX_SYMBOL_JIT_JIT_CODE_H

#include "util/base/buf.h"
#include "util/base/cursor.h"
#include "util/elf/symtab.h"

struct jit_code {
	u64 time; /* when it was put at @address; 0 in a perf map */
	u64 address;
	u32 size;
	u32 body;	  /* 1 + the index of its struct jit_body; 0 in a perf map */
	const char *name; /* in the parsed bytes; NULL if this says that code has moved away */
};

DEFINE_VEC(jit_codes, struct jit_code);

struct jit_line {
	u64 offset; /* in the code; the line lasts until the next one's */
	const char *file;
	u32 line;
};

/* What a jitdump holds of one code load. The bytes are those that were parsed. */
struct jit_body {
	struct cursor code;	/* empty if the record lacks the bytes */
	struct cursor eh_frame; /* laid out after the code, at the next multiple of 8 bytes */
	size_t first_row, nr_rows;
};

/* Zeroed, it is empty. */
struct jitdump {
	VEC(struct jit_body) bodies;
	VEC(struct jit_line) rows;
	u64 line_bias; /* what the JIT added to the offset of every row */
	u16 machine;   /* EM_* */
	bool swap;
	bool has_counter_times; /* those of the CPU's counter, and not of CLOCK_MONOTONIC */
};

/* Parses lines of "ADDRESS SIZE NAME", in hex, and skips any others. It changes @text. */
void perf_map__parse(struct buf *text, struct jit_codes *codes);
/* Appends a line for each code. A copy made so omits anything else that the file held. */
void perf_map__format(const struct jit_codes *codes, struct buf *out);
/* Parses a jitdump, as far as it is whole; -ENOEXEC if it is none. */
int jitdump__parse(struct jitdump *dump, const struct buf *bytes, struct jit_codes *codes);
/* The line at @offset in the code of @body, or NULL. */
const struct jit_line *jitdump__find_line(const struct jitdump *dump, const struct jit_body *body,
					  u64 offset);
void jitdump__exit(struct jitdump *dump);

/* For each symbol of a table, the code that it is a part of. */
DEFINE_VEC(jit_owners, const struct jit_code *);

/* Fills @latest with the last code that lay at each address. */
void jit_codes__flatten(const struct jit_codes *codes, struct symtab *latest,
			struct jit_owners *owners);
/* Fills @reused with the ranges that had several names or, without @by_name, several loads. */
void jit_codes__find_reused(const struct jit_codes *codes, bool by_name, struct symtab *reused);

#endif
