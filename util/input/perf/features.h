/* SPDX-License-Identifier: GPL-2.0-only */
/* The feature sections of a perf.data, which a pipe carries as records. */
#ifndef PERFX_INPUT_PERF_FEATURES_H
#define PERFX_INPUT_PERF_FEATURES_H

#include "util/base/cursor.h"
#include "util/input/input.h"

/* The name that perf gives to a feature, or NULL. */
const char *feature__name(unsigned int feature);

/* Decodes @input->env.features[@feature], if present, into the env and the evlist. */
void input__apply_feature(struct input *input, unsigned int feature);
/* Likewise for all of them; then names the events that are still unnamed. */
void input__apply_features(struct input *input);

/* Reads one entry of the build-id table, which is also a BUILD_ID record. */
void input__read_build_id(struct input *input, struct cursor *cursor);
/* Reads the names of tracepoints as perf stored them before it had EVENT_DESC. */
void input__read_event_types(struct input *input, struct cursor *cursor);

#endif
