/* SPDX-License-Identifier: GPL-2.0-only */
/* Plain file access. These return a negative errno and leave the message to the caller. */
#ifndef PERFX_BASE_FILE_H
#define PERFX_BASE_FILE_H

#include <sys/stat.h>
#include <sys/types.h>

#include "util/base/buf.h"

/* For a search, which must not take a lack of descriptors or memory for the lack of a file. */
void file__check_supply(int error);
/* Raises the limit on descriptors as far as it goes. */
void file__allow_many(void);

/*
 * Opens a path that an input named, for reading. Anything but a regular file gives -ENXIO, with
 * no open that could block or have a side effect. @status may be NULL.
 */
int file__open_regular(const char *path, struct stat *status);

/* These return the bytes read, which are fewer than @size only at the end of the file. */
ssize_t file__read(int fd, void *data, size_t size);
ssize_t file__read_at(int fd, void *data, size_t size, u64 offset);

/*
 * Appends all that is left of @fd to @buf. More than @limit bytes give -EFBIG, if possible unread.
 */
int file__read_all(int fd, struct buf *buf, size_t limit);
/* Likewise for a regular file by name, those of /proc and /sys included. */
int file__load(const char *path, struct buf *buf, size_t limit);

int file__write(int fd, const void *data, size_t size);

/* Writes all of the regular file @from to @to. */
int file__copy(int from, int to);

/* Creates a private file with no name in $TMPDIR. */
int file__open_scratch(void);

#endif
