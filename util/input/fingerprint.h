/* SPDX-License-Identifier: GPL-2.0-only */
/* Detects that a file was overwritten in place, as cp and scp do, while it was being read. */
#ifndef PERFX_INPUT_FINGERPRINT_H
#define PERFX_INPUT_FINGERPRINT_H

#include <sys/stat.h>

#include "util/base/hash.h"

struct fingerprint {
	int fd; /* our own descriptor; -1 if the input is not a regular file */
	struct stat status;
	struct digest head, tail;
};

void fingerprint__init(struct fingerprint *fingerprint, int fd);
/* A file that has only grown or been truncated does not count as overwritten. */
bool fingerprint__is_overwritten(const struct fingerprint *fingerprint);
void fingerprint__exit(struct fingerprint *fingerprint);

#endif
