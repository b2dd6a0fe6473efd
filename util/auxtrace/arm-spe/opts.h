/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user asked of SPE records. Zeroed, every record is one sample of one event. */
#ifndef PERFX_AUXTRACE_ARM_SPE_OPTS_H
#define PERFX_AUXTRACE_ARM_SPE_OPTS_H

#include "util/auxtrace/arm-spe/data-source.h"
#include "util/base/diag.h"
#include "util/session/auxtrace.h"

/* The letters of --itrace that mean something for SPE. Letter N is bit N of @itrace. */
#define SPE_ITRACE_LETTERS "fmtbaMi"

struct spe_opts {
	struct auxtrace_opts decoder; /* see spe_opts__get_decoder() */
	u32 itrace;
	u64 instructions_period; /* for the letter i */
	bool skip;		 /* --no-itrace */

	bool raw;	   /* each input is a bare buffer */
	int core;	   /* enum spe_core, to overrule the recording */
	bool records_only; /* the tool reads sample__spe_record(), and needs no extras */

	/* Which records become samples. */
	u64 ops;    /* a bit for each enum spe_op; 0 for all */
	u64 events; /* all of these */
	u64 not_events;
	unsigned int min_latency;
};

/* These return 0, or what diag__usage() does. @letters is NULL for perf's default. */
int spe_opts__set_itrace(struct spe_opts *opts, const char *letters, struct diag *diag);
/* Each adds the bits that a comma list of @names stands for. */
int spe_ops__parse(u64 *ops, const char *names, struct diag *diag);
int spe_events__parse(u64 *events, const char *names, struct diag *diag);

static inline bool spe_opts__keeps(const struct spe_opts *opts, const struct spe_record *record)
{
	return (!opts->ops || opts->ops & BIT(record->op)) &&
	       (record->events & opts->events) == opts->events &&
	       !(record->events & opts->not_events) && record->total_latency >= opts->min_latency;
}

#endif
