/* SPDX-License-Identifier: GPL-2.0-only */
/* The ring buffers that the kernel writes records to: one for each CPU, shared by all events. */
#ifndef PERFX_LIVE_RINGS_H
#define PERFX_LIVE_RINGS_H

#include "util/live/opts.h"

struct ring {
	u64 cpu;
	int fd;				   /* readable when the ring is filling up */
	struct perf_event_mmap_page *page; /* the data follows it; NULL if it is not mapped */
	u64 size;			   /* of the data, in bytes */
	u64 snapshot_head;		   /* see ring__snapshot() */
};

struct rings {
	VEC(struct ring) all;
	u64 size;	     /* of each ring's data, in bytes */
	bool is_overwritten; /* these are the rings of the events that have write_backward */
};

/*
 * Maps a ring for each CPU that is present, unless no event writes to rings of that kind. Call
 * rings__close() in any case.
 */
int rings__open(struct rings *rings, bool is_overwritten, const struct live_events *events,
		const struct record_opts *opts, const struct live_target *target);
/* Directs the counters of @events that have no ring yet to that of their CPU. */
int rings__attach(const struct rings *rings, const struct live_events *events);
void rings__close(struct rings *rings);

/* The position that the kernel has written up to. */
static inline u64 ring__get_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/*
 * Moves the oldest records before the position @head to @out, but no more than @limit bytes, which
 * must be enough for any record. Returns whether some are left.
 */
bool ring__consume(struct ring *ring, u64 head, size_t limit, struct buf *out);
/*
 * For a ring that is overwritten: appends what it has received since the last call, oldest first.
 */
void ring__snapshot(struct ring *ring, struct buf *out);

#endif
