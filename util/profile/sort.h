/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Sort keys: the things that samples can be told apart by, such as a thread's name or a function.
 *
 * A key turns a subject into a cell. Cells are interned by what they show, so two samples fall in
 * one row exactly when their cells are the same pointers.
 */
#ifndef PERFX_PROFILE_SORT_H
#define PERFX_PROFILE_SORT_H

#include "util/base/shared-hash.h"
#include "util/profile/profile.h"

#define MAX_SORT_KEYS PROFILE_MAX_FIELDS

enum cell_kind {
	CELL_ABSENT,
	CELL_TEXT,
	CELL_NUMBER,
	CELL_ADDRESS,
};

struct cell {
	enum cell_kind kind;
	char mode;	  /* of a symbol, as in perf's "[k]"; else 0 */
	u64 number;	  /* signed, if a CELL_NUMBER */
	const char *text; /* with a number, an optional display label, such as "812:sshd" */
};

/* One level of one frame of an entry. */
struct sort_input {
	const struct profile_entry *entry;
	const struct frame *frame;
	const struct source_line *line; /* of this level; NULL if unknown or not needed */
	bool is_inlined;
	u64 field; /* what the key's get() gave */
};

enum sort_key_flags {
	KEY_OF_FRAME = 1 << 0,	     /* each caller has its own value; it ignores the entry */
	KEY_FIELD_IS_FRAME = 1 << 1, /* get() gives the frame to describe */
	KEY_NEEDS_SYMBOLS = 1 << 2,
	KEY_NEEDS_LINES = 1 << 3,
	KEY_NEEDS_BRANCHES = 1 << 4,
	KEY_IS_PARENT = 1 << 5, /* the frame to describe is the first that --parent matches */
	KEY_OF_FIELD = 1 << 6,	/* it describes what get() gave, and ignores the entry */
	KEY_NEEDS_PARALLELISM = 1 << 7,
	KEY_NEEDS_WAITS = 1 << 8, /* get() reads the stack of an off-CPU sample */
};

struct sort_key {
	const char *name;
	const char *title;
	unsigned int flags;
	/* Optional: what the key needs of each sample. The field's context is the key. */
	u64 (*get)(const struct profile_field *field, struct worker *worker,
		   const struct sample *sample, const struct branch *branch);
	/* On any worker. The cell's text may lie in @scratch, which is empty at first. */
	struct cell (*describe)(const struct sort_key *key, const struct sort_input *input,
				struct buf *scratch);
	u64 argument;	 /* for those two */
	u64 sample_type; /* PERF_SAMPLE_*; the cell is absent if the event has none of these */
};

/* Zeroed, it has no keys. It must not move while a profile is collected for it. */
struct sort_keys {
	size_t nr;
	struct sort_key at[MAX_SORT_KEYS];
	unsigned int flags;	       /* of all keys */
	u64 time_quantum_ns;	       /* the width of the time key's slices; 0 for 100 ms */
	const struct session *session; /* if set, its tracepoints' fields are keys too */
};

/* Returns the key's index, adding it if it is new, or -EUSAGE. */
int sort_keys__add(struct sort_keys *keys, const char *name, struct diag *diag);
/* Likewise for a copy of @key, which is new. */
int sort_keys__append(struct sort_keys *keys, const struct sort_key *key, struct diag *diag);
/* The index of the key whose first name is @name, or -1. */
int sort_keys__find(const struct sort_keys *keys, const char *name);
/* Adds what the keys need to @opts. Their fields must be its only ones. */
void sort_keys__prepare(struct sort_keys *keys, struct profile_opts *opts);

/* With a session, after its run: rejects a key that was taken for a field, and is none. */
int sort_keys__check(const struct sort_keys *keys, struct diag *diag);
void sort_keys__exit(struct sort_keys *keys);

/* A table of cells. Any thread may add those of a KEY_OF_FRAME, but only one the others. */
struct cells {
	struct shared_hash table;
	struct hash labels;
};

/* One thread's buffers. Zeroed is empty. */
struct cell_builder {
	struct buf key, scratch;
	const struct cell *previous;
};

void cells__init(struct cells *cells);
const struct cell *cells__intern(struct cells *cells, struct cell_builder *builder,
				 const struct sort_key *key, const struct sort_input *input);
void cells__exit(struct cells *cells);
void cell_builder__exit(struct cell_builder *builder);

/* A total order: numbers ascending, text by its bytes. */
int cell__compare(const struct cell *a, const struct cell *b);

#endif
