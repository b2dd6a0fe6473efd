/* SPDX-License-Identifier: GPL-2.0-only */
/* What perf's users type that perfx spells another way, or leaves to perf. */
#ifndef PERFX_TOOLS_PERF_COMMAND_HINTS_H
#define PERFX_TOOLS_PERF_COMMAND_HINTS_H

#include "util/base/diag.h"

/* Each returns 0 if it does not know the command. Else it prints a hint and returns -EUSAGE. */
int perf_command_hints__reject_command(const char *command, struct diag *diag);
/* @words starts with the command, and ends with NULL. */
int perf_command_hints__reject_subcommand(char **words, struct diag *diag);

#endif
