// SPDX-License-Identifier: GPL-2.0-only
/* The views of perfx lock that show holders. They keep the events of each lock until the end. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analyses.h"
#include "lock-activity.h"

#define UNATTRIBUTED "[unattributed]"
/* The share of the waiting time, in percent, from which a lack of holders is worth a warning. */
#define WARN_THRESHOLD_PERCENT 10

/* A semaphore or an rt_mutex starts with a spinlock, so one address can be two locks. */
struct lock_key {
	uint64_t address;
	uint32_t input;
	uint32_t is_spinlock;
};

struct contended_lock {
	struct lock_charges charges;
	uint32_t flags; /* of its last wait */
	bool has_waits;
};

struct holders {
	struct lock *lock;
	struct perfx_hash *locks;
	struct activity *activity; /* NULL unless the view needs it */
	double unattributed_ns;
};

/* What a view does not tell apart is 0. */
struct holder_key {
	const char *type;
	const char *location;
	uint64_t thread;
};

static struct contended_lock *get_contended_lock(struct holders *holders,
						 const struct perfx_span *span, bool is_spinlock)
{
	struct lock_key key = { span->lock.address, span->input, is_spinlock };

	return perfx_hash__intern(holders->locks, &key, sizeof(key), NULL);
}

static void add_wait(struct holders *holders, const struct perfx_span *span)
{
	struct contended_lock *lock =
		get_contended_lock(holders, span, span->lock.flags == LOCK_SPIN);

	lock->flags = span->lock.flags;
	lock->has_waits = true;
	*perfx_array__add(&lock->charges.events) = (struct lock_event){
		.time = span->end_ns,
		.start = span->start_ns,
		.stack = span->stack,
		.thread = span->thread,
		.mode = span->lock.flags & LOCK_READ ? MODE_SHARED : MODE_EXCLUSIVE,
		.has_failed = span->lock.error,
		.is_filtered = span->flags & PERFX_SPAN_FILTERED,
	};
}

static void push_release(struct contended_lock *lock, const struct perfx_span *span,
			 unsigned int flags)
{
	*perfx_array__add(&lock->charges.events) = (struct lock_event){
		.time = span->start_ns,
		.stack = span->stack,
		.thread = span->thread,
		.mode = flags == LOCK_READ ? MODE_SHARED :
			flags		   ? MODE_EXCLUSIVE :
					     MODE_UNKNOWN,
		.is_release = true,
	};
}

static int add_span(void *context, const struct perfx_span *span)
{
	struct holders *holders = context;
	unsigned int flags;

	if (span->kind == PERFX_SPAN_LOCK_RELEASE) {
		flags = lock__describe_stack(holders->lock, span->stack)->release_flags;
		push_release(get_contended_lock(holders, span, flags == LOCK_SPIN), span, flags);
	} else if (span->kind == PERFX_SPAN_LOCK && !span__is_unpaired(span)) {
		add_wait(holders, span);
	} else if (span->kind <= PERFX_SPAN_UNKNOWN) {
		activity__add_state(holders->activity, span);
	}
	return 0;
}

/* At one instant, a release comes before the acquisition that it allows. */
static int compare_events(const void *left, const void *right)
{
	const struct lock_event *a = left, *b = right;

	return ascending(a->time, b->time)			?:
		       descending(a->is_release, b->is_release) ?:
								  ascending(a->thread, b->thread);
}

/*
 * Where the stack of a release does not tell the kind of lock, as without symbols, it went to the
 * sleeping lock at its address. If nothing waited for that, the release belongs to the spinlock.
 */
static void adopt_releases(struct holders *holders, struct contended_lock *spinlock)
{
	struct lock_key key = *(const struct lock_key *)perfx_hash__key(holders->locks, spinlock);
	struct lock_charges *charges = &spinlock->charges;
	const struct contended_lock *other;

	key.is_spinlock = !key.is_spinlock;
	other = perfx_hash__find(holders->locks, &key, sizeof(key));
	if (!other || other->has_waits)
		return;
	for (size_t i = 0; i < other->charges.events.nr; i++)
		*perfx_array__add(&charges->events) = other->charges.events.at[i];
	qsort(charges->events.at, charges->events.nr, sizeof(struct lock_event), compare_events);
}

/* The type of the lock, with the side that @release held. @release may be NULL. */
static const char *get_type(struct holders *holders, const struct contended_lock *lock,
			    const struct lock_event *release)
{
	uint32_t flags = lock->flags;
	struct perfx_buf *text = &holders->lock->view.text;
	const char *type;

	if (release && (flags & (LOCK_READ | LOCK_WRITE)))
		flags = (flags & ~(LOCK_READ | LOCK_WRITE)) |
			(release->mode == MODE_SHARED ? LOCK_READ : LOCK_WRITE);
	type = lock__get_type_name(flags);
	text->size = 0;
	perfx_buf__add(text, type, release ? strlen(type) : strcspn(type, ":"));
	return lock__intern_text(holders->lock, perfx_buf__text(text));
}

static struct holder_row *get_row(struct holders *holders, const struct holder *holder,
				  const struct lock_event *release)
{
	struct lock *lock = holders->lock;
	struct holder_key key = { holder->type, holder->function };
	struct holder_row *row;

	if (release && lock->view.which == HOLDER_STACKS)
		key.location = lock__describe_stack(lock, release->stack)->folded;
	else if (release && lock->view.which == HOLDER_THREADS)
		key = (struct holder_key){ holder->type, .thread = release->thread };
	row = perfx_hash__intern(lock->view.rows, &key, sizeof(key), NULL);
	lock__add_to_row(lock, row, holder->input, holder->address);
	return row;
}

static void add_release(struct holders *holders, const struct holder *holder,
			const struct lock_charges *charges, const struct lock_event *release)
{
	struct holder_row *row;

	holders->lock->total_ns += release->held_ns + release->handoff_ns;
	if (holders->activity) {
		activity__add_hold(holders->activity, holder, charges, release);
		return;
	}
	row = get_row(holders, holder, release);
	row->holds.count++;
	row->total_ns += release->held_ns + release->handoff_ns;
	row->handoff_ns += release->handoff_ns;
}

static void add_unattributed(struct holders *holders, const struct holder *holder, double ns)
{
	holders->lock->total_ns += ns;
	holders->unattributed_ns += ns;
	if (holders->activity)
		activity__add_unattributed(holders->activity, holder, ns);
	else
		get_row(holders, holder, NULL)->total_ns += ns;
}

static void charge_lock(struct holders *holders, struct contended_lock *lock)
{
	const struct lock_key *key = perfx_hash__key(holders->locks, lock);
	struct holder holder = { .input = key->input, .address = key->address };
	struct lock_charges *charges = &lock->charges;

	adopt_releases(holders, lock);
	lock_charges__compute(charges);
	for (size_t i = 0; i < charges->events.nr; i++) {
		const struct lock_event *event = &charges->events.at[i];

		if (event->held_ns + event->handoff_ns <= 0)
			continue;
		holder.function = lock__describe_stack(holders->lock, event->stack)->caller;
		holder.type = get_type(holders, lock, event);
		add_release(holders, &holder, charges, event);
	}
	holder.function = UNATTRIBUTED;
	holder.type = get_type(holders, lock, NULL);
	if (charges->unattributed_ns > 0)
		add_unattributed(holders, &holder, charges->unattributed_ns);
}

int holder_row__compare(const void *left, const void *right)
{
	const struct holder_row *a = left, *b = right;

	return descending(a->total_ns, b->total_ns);
}

static void print_row(struct view *view, void *value)
{
	const struct holder_key *key = perfx_hash__key(view->rows, value);
	const struct holder_row *row = value;
	struct lock *lock = view__get_lock(view);

	if (row->holds.count)
		perfx_table__u64(view->table, row->holds.count);
	else
		perfx_table__text(view->table, NULL);
	view__duration(view, llround(row->total_ns), true);
	perfx_table__percent(view->table, row->total_ns, lock->total_ns);
	view__duration(view, llround(row->handoff_ns), row->holds.count);
	perfx_table__text(view->table, key->type);
	lock__print_names(lock, row);
	if (view->which == HOLDER_THREADS && !key->location) {
		view__thread(view, key->thread);
		return;
	}
	if (view->which == HOLDER_THREADS)
		view__id(view, -1);
	perfx_table__text(view->table, key->location);
}

#define SUMS "count total:ns share handoff:ns <type <lock "

static int print_holders(struct holders *holders)
{
	static const char *const columns[] = {
		[HOLDERS] = SUMS "<holder",
		[HOLDER_STACKS] = SUMS "<stack",
		[HOLDER_THREADS] = SUMS "tid <comm",
	};
	struct lock *lock = holders->lock;
	struct view *view = &lock->view;

	for (size_t id = 0; id < perfx_hash__nr(holders->locks); id++) {
		struct contended_lock *contended = perfx_hash__at(holders->locks, id);

		if (contended->has_waits)
			charge_lock(holders, contended);
	}
	if (100 * holders->unattributed_ns > WARN_THRESHOLD_PERCENT * lock->total_ns) {
		perfx_session__warn(view->session, "%.1f%% of the waiting time has no known holder",
				    100 * holders->unattributed_ns / lock->total_ns);
		perfx_session__hint(view->session,
				    "record with -a; even so, some locks report no release "
				    "to a spinning waiter: see perfx-lock(1)");
	}
	if (holders->activity)
		return activity__print(holders->activity);
	lock__resolve_names(lock);
	return view__print_rows(view, columns[view->which], holder_row__compare, print_row);
}

int lock__show_holders(struct lock *lock)
{
	struct view *view = &lock->view;
	bool needs_states = view->which >= ACTIVITY;
	struct perfx_tracer tracer = {
		.size = sizeof(tracer),
		.subjects = PERFX_TRACE_LOCKS | PERFX_TRACE_LOCK_RELEASES |
			    (needs_states ? PERFX_TRACE_THREADS : 0),
		.flags = PERFX_TRACE_STACKS | PERFX_TRACE_FILTERED |
			 (needs_states ? PERFX_TRACE_TICKS : 0),
		.span = add_span,
	};
	struct holders holders = { lock };
	int err;

	if (view->which == FLAME &&
	    (view->top || !perfx_session__tables_are_aligned(view->session)))
		return perfx_session__usage(view->session,
					    "--top and --format do not apply to --view flame");
	holders.locks = perfx_hash__new(sizeof(struct contended_lock));
	holders.activity = needs_states ? activity__new(lock) : NULL;
	err = perfx_session__trace(view->session, &tracer, &holders) ?: print_holders(&holders);
	for (size_t id = 0; id < perfx_hash__nr(holders.locks); id++)
		lock_charges__exit(
			&((struct contended_lock *)perfx_hash__at(holders.locks, id))->charges);
	perfx_hash__delete(holders.locks);
	activity__delete(holders.activity);
	return err;
}
