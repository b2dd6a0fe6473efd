/* SPDX-License-Identifier: GPL-2.0-only */
/* The small text files of /proc, /sys and tracefs. Paths are given as printf formats. */
#ifndef PERFX_BASE_SYSFS_H
#define PERFX_BASE_SYSFS_H

#include "util/base/list.h"

/* Returns the content without its final newline, to be freed, or NULL with errno set. */
char *sysfs__read(const char *format, ...) __printf(1, 2);
/* Returns the number that the file starts with, or @otherwise. */
s64 sysfs__read_number(s64 otherwise, const char *format, ...) __printf(2, 3);
/* Adds the paths that match a shell pattern to @paths, in order. */
void sysfs__glob(struct list *paths, const char *format, ...) __printf(2, 3);

#endif
