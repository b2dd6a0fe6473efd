// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel reports when a thread waits for a lock, and when a holder releases a lock that has
 * waiters. It does not report an acquisition that had no wait. So a hold ends at its release, and
 * is taken to begin as early as the other events allow:
 *
 * - an exclusive hold after the previous release or acquisition by any thread;
 * - a shared hold after the previous exclusive one of those, and after the thread's own.
 *
 *	holder A   ...=======|release
 *	waiter B      |---------------|=========|release
 *	waiter C          |---------------------------|=====...
 *	                  A  | handoff |    B    | handoff
 *
 * Some releases have no event: those of a mutex whose waiters only spin, and those of an rwlock.
 * But a thread that acquires the lock while another waits is its holder until that other acquires
 * it.
 *
 * At each instant, the time of the waiters is divided equally among the holders. A waiter that a
 * release let through may still need a wakeup and a CPU. That time is the handoff of the release,
 * and so is the time of the other waiters while the lock has no holder. The rest is unattributed:
 * its holder released the lock without an event.
 *
 * One sweep over time sums a curve of what a holder has been charged, so the cost does not grow
 * with the number of waiters at each instant.
 */
#include "lock-charges.h"

#include <stdlib.h>

#include "view.h"

struct change {
	uint64_t time;
	int32_t waiters, holders;
	struct lock_event *release; /* or NULL */
};

/* What one thread last did with the lock. */
struct thread_history {
	uint64_t time;
	enum lock_mode acquired; /* MODE_UNKNOWN after a release */
};

struct sweep {
	struct lock_charges *charges;
	PERFX_ARRAY(struct change) changes;
	uint64_t *handoff_ends; /* by the index of a release */
	struct perfx_hash *threads;
	struct lock_event *last_release, *last_exclusive_release;
	uint64_t last_time, last_exclusive_time; /* of releases and acquisitions */
	uint64_t last_exclusive_acquisition;
	struct lock_event *last_event; /* likewise */
};

static uint64_t get_later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static void add_change(struct sweep *sweep, struct change change)
{
	*perfx_array__add(&sweep->changes) = change;
}

static void add_hold(struct sweep *sweep, struct lock_event *event, uint64_t start, uint64_t end)
{
	event->hold_start = start;
	event->hold_end = end;
	add_change(sweep, (struct change){ start, .holders = 1 });
	add_change(sweep, (struct change){ end, .holders = -1, event->is_release ? event : NULL });
}

static void add_release(struct sweep *sweep, struct lock_event *release,
			const struct thread_history *own)
{
	if (release->mode == MODE_UNKNOWN)
		release->mode = own->acquired == MODE_SHARED ? MODE_SHARED : MODE_EXCLUSIVE;
	if (release->mode == MODE_SHARED) {
		add_hold(sweep, release, get_later(sweep->last_exclusive_time, own->time),
			 release->time);
	} else {
		add_hold(sweep, release, sweep->last_time, release->time);
		sweep->last_exclusive_release = release;
	}
	sweep->last_release = release;
}

/* The release that let @wait through, or NULL. Readers pass together, after a writer. */
static struct lock_event *find_grant(const struct sweep *sweep, const struct lock_event *wait)
{
	struct lock_event *release =
		wait->mode == MODE_SHARED ? sweep->last_exclusive_release : sweep->last_release;

	if (wait->has_failed || !release || release->time < wait->start)
		return NULL;
	return sweep->last_exclusive_acquisition > release->time ? NULL : release;
}

static void add_wait(struct sweep *sweep, const struct lock_event *wait)
{
	struct lock_event *grant = find_grant(sweep, wait), *previous = sweep->last_event;

	if (!wait->has_failed && previous && !previous->is_release &&
	    previous->mode == MODE_EXCLUSIVE && previous->time >= wait->start)
		add_hold(sweep, previous, previous->time, wait->time);
	if (grant)
		sweep->handoff_ends[grant - sweep->charges->events.at] = wait->time;
	if (!wait->has_failed && wait->mode != MODE_SHARED)
		sweep->last_exclusive_acquisition = wait->time;
	if (wait->is_filtered)
		return;
	if (grant)
		grant->handoff_ns += (double)(wait->time - grant->time);
	add_change(sweep, (struct change){ wait->start, .waiters = 1 });
	add_change(sweep, (struct change){ grant ? grant->time : wait->time, .waiters = -1 });
}

static void add_event(struct sweep *sweep, struct lock_event *event)
{
	struct thread_history *own =
		perfx_hash__intern(sweep->threads, &event->thread, sizeof(event->thread), NULL);

	if (event->is_release)
		add_release(sweep, event, own);
	else
		add_wait(sweep, event);
	if (event->has_failed)
		return;
	*own = (struct thread_history){ event->time,
					event->is_release ? MODE_UNKNOWN : event->mode };
	sweep->last_time = event->time;
	sweep->last_event = event;
	if (event->mode != MODE_SHARED)
		sweep->last_exclusive_time = event->time;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->time != b->time)
		return ascending(a->time, b->time);
	return ascending((uintptr_t)a->release, (uintptr_t)b->release);
}

static uint64_t get_handoff_end(const struct sweep *sweep, const struct lock_event *release)
{
	return release ? sweep->handoff_ends[release - sweep->charges->events.at] : 0;
}

/* Charges the waiters from @start to @end, when the lock has no known holder. */
static void charge_gap(struct sweep *sweep, struct lock_event *last_release, int64_t nr_waiters,
		       uint64_t start, uint64_t end)
{
	uint64_t split = get_handoff_end(sweep, last_release);

	split = get_later(start, split < end ? split : end);
	if (last_release)
		last_release->handoff_ns += (double)nr_waiters * (double)(split - start);
	sweep->charges->unattributed_ns += (double)nr_waiters * (double)(end - split);
}

static void sum_curve(struct sweep *sweep)
{
	struct lock_event *last_release = NULL;
	int64_t nr_waiters = 0, nr_holders = 0;
	double total = 0;

	for (size_t i = 0; i < sweep->changes.nr; i++) {
		const struct change *change = &sweep->changes.at[i];
		uint64_t end = i + 1 < sweep->changes.nr ? change[1].time : UINT64_MAX;
		double rate;

		nr_waiters += change->waiters;
		nr_holders += change->holders;
		/* A reader may come and go while the handoff to other readers lasts. */
		if (get_handoff_end(sweep, change->release) > get_handoff_end(sweep, last_release))
			last_release = change->release;
		if (end == change->time)
			continue;
		rate = nr_holders ? (double)nr_waiters / (double)nr_holders : 0;
		*perfx_array__add(&sweep->charges->curve) =
			(struct charge_point){ change->time, total, rate };
		total += rate * (double)(end - change->time);
		if (!nr_holders)
			charge_gap(sweep, last_release, nr_waiters, change->time, end);
	}
}

struct charge_point lock_charges__get_point(const struct lock_charges *charges, uint64_t time)
{
	size_t low = 0, high = charges->curve.nr;
	struct charge_point point;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (charges->curve.at[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return (struct charge_point){ time };
	point = charges->curve.at[low - 1];
	return (struct charge_point){ time, point.total + point.rate * (double)(time - point.time),
				      point.rate };
}

void lock_charges__compute(struct lock_charges *charges)
{
	struct sweep sweep = {
		.charges = charges,
		.handoff_ends = perfx__zalloc(charges->events.nr, sizeof(uint64_t)),
		.threads = perfx_hash__new(sizeof(struct thread_history)),
	};

	for (size_t i = 0; i < charges->events.nr; i++)
		add_event(&sweep, &charges->events.at[i]);
	if (sweep.changes.nr)
		qsort(sweep.changes.at, sweep.changes.nr, sizeof(struct change), compare_changes);
	sum_curve(&sweep);
	for (size_t i = 0; i < charges->events.nr; i++) {
		struct lock_event *event = &charges->events.at[i];

		if (event->hold_end)
			event->held_ns = lock_charges__get_point(charges, event->hold_end).total -
					 lock_charges__get_point(charges, event->hold_start).total;
	}
	perfx_hash__delete(sweep.threads);
	free(sweep.handoff_ends);
	free(sweep.changes.at);
}

void lock_charges__exit(struct lock_charges *charges)
{
	free(charges->events.at);
	free(charges->curve.at);
}
