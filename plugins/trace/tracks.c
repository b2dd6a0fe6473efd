// SPDX-License-Identifier: GPL-2.0-only
#include "tracks.h"

#include <stdio.h>
#include <stdlib.h>

enum {
	CPUS = ID_LIMIT,
	DISKS,
	LOCKS,
	FIRST_CPU_TRACK
};

void tracks__init(struct tracks *tracks, struct perfx_session *session)
{
	*tracks = (struct tracks){ session, perfx_hash__new(sizeof(struct track)) };
}

void tracks__exit(struct tracks *tracks)
{
	perfx_hash__delete(tracks->by_id);
	free(tracks->by_thread);
}

static const struct track *use_track(struct tracks *tracks, uint32_t input, uint32_t pid,
				     uint32_t tid, uint32_t thread)
{
	struct track_id id = { input * INPUT_RANGE + pid, input * INPUT_RANGE + tid };
	struct track *track = perfx_hash__intern(tracks->by_id, &id, sizeof(id), NULL);

	if (!track->size)
		track->size = snprintf(track->members, sizeof(track->members),
				       ",\"pid\":%u,\"tid\":%u,\"ts\":", id.pid, id.tid);
	track->id = id;
	track->thread = thread;
	return track;
}

/* Each CPU has a track for its threads, and then one for its interrupts. */
const struct track *tracks__get_cpu(struct tracks *tracks, uint32_t input, int32_t cpu,
				    bool is_for_interrupts)
{
	return use_track(tracks, input, CPUS,
			 FIRST_CPU_TRACK + 2 * (cpu % (ID_LIMIT / 4)) + is_for_interrupts, 0);
}

/* A thread stays on the track that it starts on, though its process may become known later. */
const struct track *tracks__get_thread(struct tracks *tracks, uint32_t input, uint32_t number)
{
	struct perfx_thread thread;
	const struct track **track;

	if (!number)
		return use_track(tracks, input, 0, 0, 0);
	if (number >= tracks->nr_threads)
		tracks->by_thread = perfx__grow(tracks->by_thread, &tracks->nr_threads, number + 1,
						sizeof(*track));
	track = &tracks->by_thread[number];
	if (!*track) {
		thread = perfx_session__thread(tracks->session, number);
		*track = use_track(tracks, input,
				   (thread.pid > 0 ? thread.pid : thread.tid) % ID_LIMIT,
				   thread.tid % ID_LIMIT, number);
	}
	return *track;
}

const struct track *tracks__get_pair(struct tracks *tracks, const struct perfx_span *span)
{
	uint32_t process = span->kind == PERFX_SPAN_LOCK ? LOCKS : DISKS;

	return use_track(tracks, span->input, process, process, 0);
}

/* A process takes the name of its main thread, else of its first. */
void tracks__name(const struct tracks *tracks,
		  void (*emit)(void *context, const struct track *track, const char *what,
			       const char *name),
		  void *context)
{
	static const char *const pseudo_names[] = { "CPUs", "Disks", "Locks" };
	struct perfx_hash *named = perfx_hash__new(0);

	for (size_t id = 0; id < perfx_hash__nr(tracks->by_id); id++) {
		const struct track *track = perfx_hash__at(tracks->by_id, id);
		const char *name = perfx_session__thread(tracks->session, track->thread).comm;
		struct track_id main = { track->id.pid, track->id.pid };
		uint32_t index = track->id.tid % INPUT_RANGE - FIRST_CPU_TRACK;
		uint32_t pid = track->id.pid % INPUT_RANGE;
		char cpu[32];
		bool is_new;

		snprintf(cpu, sizeof(cpu), "CPU %u%s", index / 2, index % 2 ? " interrupts" : "");
		name = pid < CPUS ? name ?: "swapper" : pseudo_names[pid - CPUS];
		emit(context, track, "thread_name", pid == CPUS ? cpu : name);
		if (track->id.tid != track->id.pid &&
		    perfx_hash__find(tracks->by_id, &main, sizeof(main)))
			continue;
		perfx_hash__intern(named, &main, sizeof(main), &is_new);
		if (is_new)
			emit(context, track, "process_name", name);
	}
	perfx_hash__delete(named);
}
