/* SPDX-License-Identifier: GPL-2.0-only */
/* perf report -D: every record of a perf.data, in the file's order, as bytes and decoded. */
#ifndef PERFX_TOOLS_REPORT_DUMP_H
#define PERFX_TOOLS_REPORT_DUMP_H

#include "util/base/output.h"

int dump__print(const char *path, struct output *output, struct diag *diag);

#endif
