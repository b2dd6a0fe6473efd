/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What every command that reads recordings does around its own work:
 *
 *	err = invocation__parse(&inv, &usage, argc, argv, diag);
 *	err = err ?: invocation__open(&inv, 0);
 *	err = err ?: do_the_work(inv.session, &inv.output);
 *	return invocation__finish(&inv, err);
 */
#ifndef PERFX_CLI_INVOCATION_H
#define PERFX_CLI_INVOCATION_H

#include "util/auxtrace/arm-spe/spe.h"
#include "util/cli/options.h"
#include "util/cli/table.h"
#include "util/session/session.h"

struct invocation {
	struct session_opts opts;
	struct spe_opts spe;
	const char *output_path;
	int format; /* enum table_format, if the command lists invocation_format_options */
	bool force;
	struct session *session;
	struct output output;
	struct diag *diag;
	struct list other_inputs; /* more files that no output may replace */
	/* invocation__reject() only warns, as the tool that we stand in for does. */
	bool is_lenient;
	/* private */
	struct usage usage;
	struct option_uses uses;
	bool has_output;
};

/* Sets of the shared options: see option_use__is_among(). */
#define BASIC_OPTIONS	    "input|output|jobs|quiet|verbose|force"
#define TASK_FILTER_OPTIONS "comms|pid|tid|cpu|time"
#define CODE_FILTER_OPTIONS "dsos|symbols"
#define FILTER_OPTIONS	    "event|" TASK_FILTER_OPTIONS "|" CODE_FILTER_OPTIONS
#define NAME_OPTIONS                                                                           \
	"vmlinux|kallsyms|kernel-build|guestvmlinux|guestkallsyms|symfs|debug-dir|debuginfod|" \
	"last-jit-name|inline|demangle"

/* The options that could not do their job in some mode. */
struct option_conflict {
	bool holds;
	const char *options; /* a set */
	const char *where;   /* ends "option '-x' does not apply": "to -D" */
};

/* --format, for a command that prints tables: a group whose values are the invocation. */
extern const struct option invocation_format_options[];

/* Likewise --weight and --latency, for a command that sums periods. */
extern const struct option invocation_weight_options[];

/* -q's callback, for a command that does not take the shared options. */
int option__be_quiet(void *values, const char *value, bool negated, struct diag *diag);

/* Parses @usage's options and then the shared ones. Operands are inputs. */
[[nodiscard]] int invocation__parse(struct invocation *inv, const struct usage *usage, int argc,
				    char **argv, struct diag *diag);
/* Before parsing, options__consume_word() for the name of a view. */
int invocation__consume_view(const struct usage *usage, const char *views, int argc, char **argv);
/* After parsing: fails if an option was given that one of the rejections names, and that holds. */
#define invocation__reject(inv, ...) \
	invocation__reject_any(inv, (const struct option_conflict[]){ __VA_ARGS__, {} })
[[nodiscard]] int invocation__reject_any(struct invocation *inv,
					 const struct option_conflict *conflicts);
/* Opens the session, on perf.data if no input was named, then the output (enum output_flags). */
[[nodiscard]] int invocation__open(struct invocation *inv, unsigned int output_flags);
/* Its two halves. */
[[nodiscard]] int invocation__open_session(struct invocation *inv);
[[nodiscard]] int invocation__open_own_output(struct invocation *inv, unsigned int flags);
/* As in perf, a pipe on standard input comes before perf.data. */
const char *invocation__get_default_input(void);
/* The inputs that were named, or else the default one. */
const struct list *invocation__inputs(struct invocation *inv);
/* For a command with several outputs. Close each with output__close(). */
[[nodiscard]] int invocation__open_output(struct invocation *inv, struct output *output,
					  const char *path, unsigned int flags);
/* Completes or drops the output, gives the summary, and frees all. Returns the final result. */
int invocation__finish(struct invocation *inv, int err);

#endif
