/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds, validates and parses the perf map or the jitdump of a dso. For the files of jit/ only. */
#ifndef PERFX_SYMBOL_JIT_JIT_FILE_H
#define PERFX_SYMBOL_JIT_JIT_FILE_H

#include "util/symbol/dso-state.h"
#include "util/symbol/jit/jit-code.h"

struct jit {
	bool is_found;
	struct buf bytes; /* holds the names */
	struct jit_codes codes;
	struct jitdump dump;
	struct jit_owners owners;
	struct symtab reused;	/* the ranges that had several names, if it is not timed */
	struct symtab reloaded; /* likewise for several loads of a jitdump, whatever their names */
	struct hash images;	/* a struct jit_code * to its image; under the dso's lock */
	bool is_timed;

	/* The sequencer's own. */
	size_t nr_replayed; /* of the codes; or if it is not timed, of the symbols */
	u64 next_offset;
};

/* Sets @is_found, @bytes, @codes, @dump and @is_timed of the dso's struct jit. */
void jit__load_file(struct dso_state *dso);

#endif
