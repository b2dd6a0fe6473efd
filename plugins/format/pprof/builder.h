/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds one Profile message of pprof's profile.proto. */
#ifndef PERFX_PLUGINS_FORMAT_PPROF_BUILDER_H
#define PERFX_PLUGINS_FORMAT_PPROF_BUILDER_H

#include "../formats.h"

enum profile_field_number {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING_TABLE,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_SAMPLE_TYPE,
};

struct builder {
	struct perfx_session *session;
	struct perfx_buf message;    /* the caller may add fields of its own */
	size_t nr_columns;	     /* each has two values: samples, then period */
	bool *omits_counts;	     /* by column: it has only the period */
	bool keeps_kernel_addresses; /* else they are moved, to hide the kernel's random offset */

	/* private */
	struct perfx_hash *strings, *functions, *mappings, *locations, *contexts;
	PERFX_ARRAY(struct perfx_mapping *) cached_mappings; /* their priv points into @mappings */
	PERFX_ARRAY(struct perfx_frame *) inlined_frames;    /* see INLINED_FRAME */
	PERFX_ARRAY(struct perfx_path_item) items;
	PERFX_ARRAY(struct sample_values) values; /* by item */
	struct perfx_paths *samples;
	uint32_t null_location;	 /* the id of the one at address 0, if a stack is empty */
	struct perfx_buf labels; /* of the next sample */
	struct perfx_buf part, subpart, text;
};

struct sample_values {
	uint64_t samples, period;
	uint32_t column;
};

void builder__init(struct builder *builder, struct perfx_session *session, size_t nr_columns);
void builder__exit(struct builder *builder);

/* The index of @text in the string table, with invalid UTF-8 replaced. NULL is "". */
uint32_t builder__string(struct builder *builder, const char *text);
/* For PROFILE_SAMPLE_TYPE and PROFILE_PERIOD_TYPE. */
void builder__add_type(struct builder *builder, unsigned int field, const char *type,
		       const char *unit);

/*
 * Adds a label to the next sample. It has a @text, or else a @number with a @unit or 0. @key, @text
 * and @unit are indexes of strings.
 */
void builder__push_label(struct builder *builder, uint32_t key, uint32_t text, uint64_t number,
			 uint32_t unit);
/* A @data_address other than 0 becomes the leaf. */
void builder__add_sample(struct builder *builder, const struct perfx_stack *stack,
			 uint64_t data_address, struct sample_values values);

/*
 * Completes @builder->message, with @program, which may be NULL, as the first mapping. Returns
 * false if it would pass the 2 GiB that protobuf allows.
 */
bool builder__finish(struct builder *builder, struct perfx_mapping *program);

#endif
