/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps an output from replacing a file that the command reads, a recording or a binary. */
#ifndef PERFX_CLI_OVERWRITE_H
#define PERFX_CLI_OVERWRITE_H

#include "util/cli/invocation.h"

/* Returns -EUSAGE if the output @path, which may be NULL, must not be written. */
int invocation__check_overwrite(const struct invocation *inv, const char *path);

#endif
