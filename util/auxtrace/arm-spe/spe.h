/* SPDX-License-Identifier: GPL-2.0-only */
/* The Arm SPE records of one input, attached to it as further sources of samples. */
#ifndef PERFX_AUXTRACE_ARM_SPE_SPE_H
#define PERFX_AUXTRACE_ARM_SPE_SPE_H

#include "util/auxtrace/arm-spe/decoder.h"
#include "util/auxtrace/arm-spe/events.h"
#include "util/auxtrace/arm-spe/index.h"
#include "util/session/machine.h"

struct spe {
	struct auxtrace auxtrace;
	struct input *input;
	const struct spe_opts *opts;
	struct evsel *recorded; /* the event that perf record opened, or NULL */
	struct spe_setup setup;
	struct spe_index index;
	struct spe_events events;
	struct spe_attribution attribution;

	/* Complete once the input has been read. */
	struct spe_decoder_stats decoded;
	u64 nr_repeated; /* records that an earlier snapshot had too */
	u64 nr_filtered; /* by @opts */
};

/* Returns what to put in struct session_opts, so that SPE records are decoded as @opts says. */
const struct auxtrace_opts *spe_opts__get_decoder(struct spe_opts *opts);
/* NULL unless @machine is an Arm SPE recording. */
struct spe *machine__get_spe(const struct machine *machine);

/* How the data sources of a queue are to be read. */
enum spe_core spe__core(const struct spe *spe, const struct spe_queue *queue);

/* Fails because @input has no SPE data, unless corruption has been reported and explains that. */
int spe__reject(const struct input *input);
/* Appends a line for each thing that biases the records: interval, filters, collisions. */
void spe__describe(const struct spe *spe, struct buf *out);
/* Once the input has been read: reports corruption, if there was any. */
void spe__finish(const struct auxtrace *auxtrace);
/* Says what was lost or could not be attributed, if anything. */
void spe__summarize(const struct auxtrace *auxtrace);

#endif
