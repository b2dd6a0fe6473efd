/* SPDX-License-Identifier: GPL-2.0-only */
/* What the samples of a pprof profile refer to: strings, and locations with their names. */
#ifndef PERFX_INPUT_PPROF_TABLES_H
#define PERFX_INPUT_PPROF_TABLES_H

#include "util/input/pprof/protobuf.h"
#include "util/input/sums.h"

/* The fields of the Profile message. */
enum profile_field_number {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING_TABLE,
	PROFILE_DROP_FRAMES,
	PROFILE_KEEP_FRAMES,
	PROFILE_TIME_NANOS,
	PROFILE_DURATION_NANOS,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_SAMPLE_TYPE,
	PROFILE_DOC_URL,
	NR_PROFILE_FIELDS,
};

/* One frame for each level of inlining, innermost first. */
struct pprof_location {
	const struct named_frame *frames;
	size_t nr_frames;
};

struct pprof_tables {
	struct arena *arena; /* takes the strings and the frames */
	u64 nr_invalid;	     /* malformed messages, duplicate ids, and references to nothing */
	/* private */
	VEC(const char *) strings;
	struct hash mappings, functions, locations; /* by id */
	VEC(struct named_frame) levels;
};

/* Reads the tables from @profile, the whole message. */
void pprof_tables__init(struct pprof_tables *tables, struct cursor profile, struct arena *arena);
void pprof_tables__exit(struct pprof_tables *tables);

/* These count a reference to nothing as invalid, and then return "", or one unknown frame. */
const char *pprof_tables__get_string(struct pprof_tables *tables, u64 index);
const struct pprof_location *pprof_tables__get_location(struct pprof_tables *tables, u64 id);

#endif
