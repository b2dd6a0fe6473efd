/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Code addresses, interned so that costly work is done once for each distinct one.
 *
 * A frame is an address as one process saw it. A site is the offset in a binary that it stands
 * for, shared by all processes, and resolved on first use. Both are immutable, live as long as
 * the session, and may be used on any thread. Their ids are dense across all inputs, for tools'
 * own arrays, but depend on timing: never let one decide the order of an output.
 */
#ifndef PERFX_SYMBOL_FRAME_H
#define PERFX_SYMBOL_FRAME_H

#include "util/event/sample.h"
#include "util/symbol/dso.h"

/* One level of inlining. Strings live as long as the session. */
struct source_line {
	const char *function; /* the name to print; NULL if unknown */
	const char *file;     /* NULL if unknown */
	u32 line;
	u32 function_line; /* where the function starts */
};

/* Innermost first. The last is the function that has the symbol; with no debug info, none. */
struct source_lines {
	u32 nr;
	bool has_only_names; /* see site__get_inlines() */
	struct source_line at[];
};

struct site {
	struct dso *dso; /* NULL if the address was in no map, and for a marker */
	u64 offset;	 /* to look up: for a return address, one less than the frame's */
	u32 id;
	/* private */
	atomic_bool has_symbol;
	_Atomic(const struct symbol *) symbol;
	_Atomic(const struct source_lines *) lines;
};

enum frame_flags {
	FRAME_RETURN = 1 << 0,	/* the address follows a call */
	FRAME_MARKER = 1 << 1,	/* no code, only a label such as "[lost]" */
	FRAME_INLINED = 1 << 2, /* a named frame that is inlined into the next */
	FRAME_UNWOUND = 1 << 3, /* from DWARF unwinding */
};

struct frame {
	u64 address;
	const struct map *map; /* NULL if the address was in none, or the frame came named */
	struct site *site;
	const struct named_frame *named; /* what it was made from, or NULL */
	u32 id;
	u8 cpumode;
	u8 flags;
};

/* A call stack, or just the sampled address. Equal stacks often share one, but not always. */
struct stack {
	const struct frame *self; /* the sample's own address; never an inlined frame */
	/* What the recorded chain has in place of frames[0], which is the sample's address. */
	const struct frame *chain_leaf; /* NULL if nothing */
	u32 nr_samples,
		nr_ticks; /* private; enough for the summary, even if one in billions wraps */
	u32 nr;		  /* at least 1, unless the input gave no address at all */
	bool has_missing_caller; /* frame pointers lead nowhere from its first user frame */
	u8 root_depth; /* frames up to the last mapped one that frame pointers led to, or 0 */
	const struct frame *frames[]; /* leaf first */
};

/* Returns NULL if no function is known there. In stripped code the symbol is anonymous. */
const struct symbol *site__symbol(struct site *site);
/* Never NULL. */
const struct source_lines *site__lines(struct site *site);
/* The same levels, but their files and lines may be missing. This reads no line table. */
const struct source_lines *site__get_inlines(struct site *site);

static inline const struct symbol *frame__symbol(const struct frame *frame)
{
	return site__symbol(frame->site);
}

/* Whether the frame has a symbol that is not anonymous. */
static inline bool frame__is_resolved(const struct frame *frame)
{
	const struct symbol *symbol = frame__symbol(frame);

	return symbol && !symbol__is_anonymous(symbol);
}

/* The frame's own offset in its dso, or its address if it has none. */
static inline u64 frame__offset(const struct frame *frame)
{
	return frame->site->offset + !!(frame->flags & FRAME_RETURN);
}

static inline bool frame__is_kernel(const struct frame *frame)
{
	return frame->cpumode == PERF_RECORD_MISC_KERNEL ||
	       frame->cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

/* The symbol's name to print, or NULL. */
const char *frame__symbol_name(const struct frame *frame);
/* The dso's short name, or "[unknown]". */
const char *frame__dso_name(const struct frame *frame);

/* One function at a frame's address: one that was inlined there, or else the frame's own. */
struct frame_level {
	const char *function;		/* NULL if unknown */
	const struct source_line *line; /* NULL if unknown or not requested */
	bool is_inlined;
};

/* How much of the debug information to use. */
enum frame_detail : u8 {
	DETAIL_SYMBOL,	     /* none */
	DETAIL_LINE,	     /* the innermost line, under the symbol's name */
	DETAIL_INLINES,	     /* a level for each inlined function, with its line */
	DETAIL_INLINE_NAMES, /* those levels, of whose lines only the functions are valid */
};

/* At least 1. */
u32 frame__count_levels(const struct frame *frame, enum frame_detail detail);
/* Level 0 is the innermost. */
struct frame_level frame__get_level(const struct frame *frame, enum frame_detail detail, u32 index);

/* What tells frames apart: their first four members, or else @named alone. */
struct frame_key {
	u64 address;
	const struct map *map;
	u8 cpumode, flags;
	const struct named_frame *named;
};

/* All frames and sites of a session. Any thread may add to it. */
struct frames;

struct frames *frames__new(void);
void frames__delete(struct frames *frames);

const struct frame *frames__intern(struct frames *frames, const struct frame_key *key);
/* The same for @nr keys, several times faster. */
void frames__intern_all(struct frames *frames, const struct frame_key *keys, size_t nr,
			const struct frame **results);
const struct frame *frames__intern_named(struct frames *frames, struct dsos *dsos,
					 const struct named_frame *named);
const struct frame *frames__intern_marker(struct frames *frames, const char *label);

/* One more than the largest id so far. */
u32 frames__nr_frames(struct frames *frames);
u32 frames__nr_sites(struct frames *frames);
/* In no fixed order, and only while no thread is adding any. */
void frames__for_each(const struct frames *frames,
		      void (*visit)(void *context, const struct frame *frame), void *context);
void frames__for_each_site(const struct frames *frames,
			   void (*visit)(void *context, struct site *site), void *context);
/* After the run, resolves every site in parallel: its symbol, and what @detail asks for. */
void frames__resolve(struct frames *frames, struct pool *pool, enum frame_detail detail);

#endif
