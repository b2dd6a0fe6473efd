/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The commands. Each gets its own name as argv[0], and returns 0, a negative errno once it has
 * said why, or a positive exit status of its own choosing.
 */
#ifndef PERFX_TOOLS_BUILTIN_H
#define PERFX_TOOLS_BUILTIN_H

#include "util/base/diag.h"

/* The name under which perfx executes itself to remove its probes: see tools/abnormal-exit.c. */
#define PROBE_REMOVER "perfx-remove-probes"

void perfx__install_exit_handlers(void);
/* From now on every failure, of usage or of memory too, ends perfx with @status. */
void perfx__set_failure_status(int status);
int perfx__get_failure_status(int default_status);
/* Cleans up, prints @message and exits with that status. Any thread may call it. */
[[noreturn]] void perfx__exit_with_message(const char *message);

int cmd_annotate(int argc, char **argv, struct diag *diag);
int cmd_top(int argc, char **argv, struct diag *diag);
int cmd_trace(int argc, char **argv, struct diag *diag);
int cmd_c2c(int argc, char **argv, struct diag *diag);
int cmd_convert(int argc, char **argv, struct diag *diag);
int cmd_diff(int argc, char **argv, struct diag *diag);
int cmd_archive(int argc, char **argv, struct diag *diag);
int cmd_buildid_list(int argc, char **argv, struct diag *diag);
int cmd_remove_probes(int argc, char **argv, struct diag *diag);
int cmd_evlist(int argc, char **argv, struct diag *diag);
int cmd_latency(int argc, char **argv, struct diag *diag);
int cmd_list(int argc, char **argv, struct diag *diag);
int cmd_lbr(int argc, char **argv, struct diag *diag);
int cmd_mem(int argc, char **argv, struct diag *diag);
int cmd_record(int argc, char **argv, struct diag *diag);
int cmd_perf_to_profile(int argc, char **argv, struct diag *diag);
int cmd_report(int argc, char **argv, struct diag *diag);
int cmd_script(int argc, char **argv, struct diag *diag);
int cmd_spe(int argc, char **argv, struct diag *diag);
int cmd_spe_profile(int argc, char **argv, struct diag *diag);
int cmd_stat(int argc, char **argv, struct diag *diag);

struct option;

/* perfx record with the events of mem and c2c. @options is one of tools/memory/record.h. */
int cmd_record_memory(const char *synopsis, const struct option *options, int argc, char **argv,
		      struct diag *diag);

#endif
