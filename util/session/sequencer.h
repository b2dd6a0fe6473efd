/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_SESSION_SEQUENCER_H
#define PERFX_SESSION_SEQUENCER_H

#include "util/session/pipeline.h"

struct sequencer;

/* A sequencer passes the input of @machine in time order to @pipeline, which it may share. */
struct sequencer *sequencer__new(struct pipeline *pipeline, struct machine *machine);
/* Reads a chunk, and delivers what is due. Returns false at the end, or with @pipeline->err set. */
bool sequencer__step(struct sequencer *sequencer);
/* Delivers what is left. The batches may still be in flight afterwards. */
void sequencer__finish(struct sequencer *sequencer);

#endif
