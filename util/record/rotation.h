/* SPDX-License-Identifier: GPL-2.0-only */
/* The series of files of --switch-output: when the next begins, and what each is named. */
#ifndef PERFX_RECORD_ROTATION_H
#define PERFX_RECORD_ROTATION_H

#include "util/live/opts.h"

/* Zeroed, it has no files. */
struct rotation {
	u64 start_ns;	   /* of the current file */
	u64 initial_size;  /* of that file, with its header and maps; 0 until it is known */
	struct list paths; /* of the completed files that have not been deleted, oldest first */
};

void rotation__begin_file(struct rotation *rotation);
/* Whether the current file, which has @size bytes, has reached a limit of @opts. */
bool rotation__is_due(struct rotation *rotation, const struct record_opts *opts, u64 size);
/*
 * Adds the time to the name of the completed output, and deletes the files beyond the maximum
 * number. Sets *@path to the new name, which is valid until the next call.
 */
int rotation__rename_file(struct rotation *rotation, const struct record_opts *opts,
			  const char **path, struct diag *diag);
void rotation__exit(struct rotation *rotation);

#endif
