// SPDX-License-Identifier: GPL-2.0-only
/* perfx lock: who waited for which kernel locks, and for how long. */
#include "lock.h"

#include "analyses.h"

/* What a view does not tell apart is 0. */
struct wait_key {
	const char *type;
	const char *location;
	uint64_t address;
	uint64_t thread;
};

struct wait_row {
	struct durations waits;
	uint32_t input; /* of the last wait */
};

static int count_wait(void *context, const struct perfx_span *span)
{
	struct lock *lock = context;
	struct view *view = &lock->view;
	struct wait_key key = { lock__get_type_name(span->lock.flags) };
	struct wait_row *row;

	if (span__is_unpaired(span))
		return 0;
	if (view->which == LONGEST) {
		view__keep_span(view, span);
		return 0;
	}
	if (view->which == THREADS)
		key.thread = span->thread;
	else if (view->which == LOCKS)
		key.address = span->lock.address;
	else if (view->which == STACKS)
		key.location = lock__describe_stack(lock, span->stack)->folded;
	else
		key.location = lock__describe_stack(lock, span->stack)->caller;
	row = perfx_hash__intern(view->rows, &key, sizeof(key), NULL);
	row->input = span->input;
	durations__add(&row->waits, span__duration(span));
	if (view->which != LOCKS)
		lock__add_to_row(lock, row, span->input, span->lock.address);
	return 0;
}

/* The column of names is the last, unless it would follow a long stack in an aligned table. */
static bool has_stack_last(const struct view *view)
{
	return (view->which == STACKS || view->which == LONGEST) &&
	       perfx_session__tables_are_aligned(view->session);
}

static void print_sums(struct view *view, void *value)
{
	const struct wait_key *key = perfx_hash__key(view->rows, value);
	struct wait_row *row = value;

	perfx_table__u64(view->table, row->waits.count);
	view__duration(view, row->waits.total, true);
	perfx_table__percentiles(view->table, row->waits.all);
	perfx_table__text(view->table, key->type);
	if (view->which == LOCKS) {
		perfx_table__address(view->table, key->address);
		lock__print_name(view__get_lock(view), row->input, key->address);
		return;
	}
	if (has_stack_last(view))
		lock__print_names(view__get_lock(view), row);
	if (view->which == THREADS)
		view__thread(view, key->thread);
	else
		perfx_table__text(view->table, key->location);
	if (!has_stack_last(view))
		lock__print_names(view__get_lock(view), row);
}

static void print_wait(struct view *view, const struct perfx_span *span)
{
	view__duration(view, span__duration(span), true);
	perfx_table__timestamp(view->table, span->start_ns);
	view__thread(view, span->thread);
	perfx_table__text(view->table, lock__get_type_name(span->lock.flags));
	perfx_table__address(view->table, span->lock.address);
	if (has_stack_last(view))
		lock__print_name(view__get_lock(view), span->input, span->lock.address);
	view__stack(view, span->stack);
	if (!has_stack_last(view))
		lock__print_name(view__get_lock(view), span->input, span->lock.address);
}

#define SUMS "count total:ns p50:ns p90:ns p99:ns longest:ns <type "
#define WAIT "wait:ns start:ns tid <comm <type address "

static int print_waiters(struct view *view)
{
	const char *const columns[] = {
		[CALLERS] = SUMS "<caller <lock",
		[STACKS] = has_stack_last(view) ? SUMS "<lock <stack" : SUMS "<stack <lock",
		[LOCKS] = SUMS "address <lock",
		[THREADS] = SUMS "tid <comm <lock",
		[LONGEST] = has_stack_last(view) ? WAIT "<lock <stack" : WAIT "<stack <lock",
	};

	lock__resolve_names(view__get_lock(view));
	if (view->which == LONGEST)
		return view__print_spans(view, columns[LONGEST], print_wait);
	return view__print_rows(view, columns[view->which], row__compare_by_total, print_sums);
}

static int show_waiters(struct lock *lock)
{
	struct view *view = &lock->view;
	struct perfx_tracer tracer = {
		.size = sizeof(tracer),
		.subjects = PERFX_TRACE_LOCKS,
		.flags = view->which == LOCKS || view->which == THREADS ? 0 : PERFX_TRACE_STACKS,
		.span = count_wait,
	};

	return perfx_session__trace(view->session, &tracer, lock) ?: print_waiters(view);
}

static int run(struct perfx_session *session, void *state)
{
	struct lock *lock = state;
	bool shows_holders = lock->view.which >= HOLDERS;
	int err;

	view__init(&lock->view, session,
		   shows_holders ? sizeof(struct holder_row) : sizeof(struct wait_row));
	lock__init_names(lock);
	err = shows_holders ? lock__show_holders(lock) : show_waiters(lock);
	lock__exit_names(lock);
	view__exit(&lock->view);
	return err;
}

static const struct perfx_option options[] = {
	VIEW_OPTIONS(struct lock, LOCK_VIEWS),
	{},
};

const struct perfx_plugin lock_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_COMMAND,
	.flags = PERFX_TABLES | PERFX_NO_SAMPLES,
	.name = "lock",
	.summary = "show waits for kernel locks, and who held them",
	.options = options,
	.state_size = sizeof(struct lock),
	.run = run,
};
