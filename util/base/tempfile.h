/* SPDX-License-Identifier: GPL-2.0-only */
/* A temporary file that replaces another file once it is complete. */
#ifndef PERFX_BASE_TEMPFILE_H
#define PERFX_BASE_TEMPFILE_H

#include <sys/types.h>

struct tempfile {
	char *target; /* the file to replace */
	char *name;   /* the temporary name, or NULL while the file has none */
};

/*
 * Returns a descriptor for reading and writing, or -1 with errno set. The file has no name if the
 * file system supports O_TMPFILE. Call tempfile__exit() whatever this returns.
 */
int tempfile__open(struct tempfile *tempfile, const char *path, mode_t mode);
/* Removes the temporary name, so that no signal can leave the file behind. */
void tempfile__unlink(struct tempfile *tempfile);
/* Creates a new file under a temporary name. Returns as tempfile__open() does. */
int tempfile__create_named(struct tempfile *tempfile, mode_t mode);
/* Links an O_TMPFILE file under a temporary name. These two return 0 or a negative errno. */
int tempfile__link(struct tempfile *tempfile, int fd);
/* Renames the file to its target. */
int tempfile__rename(struct tempfile *tempfile);
/* Removes a file that was not published. */
void tempfile__exit(struct tempfile *tempfile);

#endif
