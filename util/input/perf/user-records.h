/* SPDX-License-Identifier: GPL-2.0-only */
/* The records that a recorder writes itself. In a pipe they carry the whole header. */
#ifndef PERFX_INPUT_PERF_USER_RECORDS_H
#define PERFX_INPUT_PERF_USER_RECORDS_H

#include "util/input/perf/record-reader.h"

/* Takes in what @record says of the events or the machine. */
void input__apply_user_record(struct input *input, struct record_reader *reader,
			      const struct raw_record *record);

/* Adds an event, unless there are too many, with the u64 ids in @ids. */
int input__add_event(struct input *input, const void *attr, size_t attr_size, struct cursor ids);

#endif
