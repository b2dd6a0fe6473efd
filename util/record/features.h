/* SPDX-License-Identifier: GPL-2.0-only */
/* The sections in which a recording describes its machine, its events and its binaries. */
#ifndef PERFX_RECORD_FEATURES_H
#define PERFX_RECORD_FEATURES_H

#include "util/base/buf.h"
#include "util/event/env.h"
#include "util/live/opts.h"

struct features {
	struct buf sections[FEATURE_NR_BITS]; /* an empty one is absent */
};

/* Fills in all that is known once the events are open. */
void features__describe(struct features *features, const struct live_events *events,
			const struct record_opts *opts, const struct live_target *target);
/* Again at the end, since a CPU that came online adds ids. */
void features__describe_events(struct features *features, const struct live_events *events);
void features__add_build_id(struct features *features, const char *path, u8 cpumode,
			    const struct build_id *id);
void features__add_content_id(struct features *features, const struct content_id_entry *entry);
void features__set_sample_times(struct features *features, u64 first_ns, u64 last_ns);
/* Appends the table and the sections, as they lie at @offset of a file, and sets its @bitmap. */
void features__lay_out(const struct features *features, u64 offset, u64 *bitmap, struct buf *out);
void features__exit(struct features *features);

#endif
