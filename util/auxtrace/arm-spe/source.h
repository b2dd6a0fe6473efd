/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_AUXTRACE_ARM_SPE_SOURCE_H
#define PERFX_AUXTRACE_ARM_SPE_SOURCE_H

#include "util/auxtrace/arm-spe/spe.h"

/* Yields the records of one of the queues of @spe, which must outlive it. */
struct source *spe_source__new(struct spe *spe, const struct spe_queue *queue);

#endif
