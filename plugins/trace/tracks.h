/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tracks of a timeline, each with the id of a process and of a thread. Slices on one track must
 * nest, so a thread's track has its states and its samples, and three pseudo-processes hold the
 * rest: one has two tracks for each CPU, and the others hold disk requests and lock waits, as
 * asynchronous pairs, which may overlap.
 */
#ifndef PERFX_PLUGINS_TRACE_TRACKS_H
#define PERFX_PLUGINS_TRACE_TRACKS_H

#include <perfx/plugin.h>

/* Linux's ids lie below this. Made-up ones lie above, and each input has a range of its own. */
#define ID_LIMIT    (1U << 22)
#define INPUT_RANGE (2 * ID_LIMIT)
#define MAX_INPUTS  (INT32_MAX / INPUT_RANGE)

struct track_id {
	uint32_t pid, tid;
};

struct track {
	struct track_id id;
	uint32_t thread; /* 0 for the idle task, and for a made-up track */
	uint32_t size;
	char members[56]; /* an event's JSON members, up to its time */
};

struct tracks {
	struct perfx_session *session;
	struct perfx_hash *by_id; /* those in use */
	const struct track **by_thread;
	size_t nr_threads;
};

void tracks__init(struct tracks *tracks, struct perfx_session *session);
void tracks__exit(struct tracks *tracks);

const struct track *tracks__get_thread(struct tracks *tracks, uint32_t input, uint32_t number);
const struct track *tracks__get_cpu(struct tracks *tracks, uint32_t input, int32_t cpu,
				    bool is_for_interrupts);
/* Of a disk request or a lock wait. */
const struct track *tracks__get_pair(struct tracks *tracks, const struct perfx_span *span);

/* Gives each track in use its "thread_name", and one of each process the "process_name". */
void tracks__name(const struct tracks *tracks,
		  void (*emit)(void *context, const struct track *track, const char *what,
			       const char *name),
		  void *context);

#endif
