// SPDX-License-Identifier: GPL-2.0-only
/* The names that perfx lock shows: of the functions that use a lock, and of static locks. */
#include <stdlib.h>
#include <string.h>

#include "analyses.h"
#include "lock.h"

/* A row lists this many names, and then "...". */
#define MAX_NAMES 3

struct row_lock {
	const void *row;
	uint64_t address, input;
};

struct row_names {
	size_t nr;
	const char *at[MAX_NAMES + 1]; /* the first in alphabetical order */
};

/* How the kernel's locking and tracing functions begin, after any underscores. */
static const char *const locking_prefixes[] = {
	"raw_spin_",
	"raw_read_",
	"raw_write_",
	"do_raw_",
	"queued_",
	"native_queued_",
	"pv_queued_",
	"resilient_queued_",
	"arch_spin_lock",
	"arch_read_lock",
	"arch_write_lock",
	"mutex_",
	"ww_mutex_",
	"rt_mutex_",
	"rt_spin_",
	"rt_read_lock",
	"rt_write_lock",
	"rtlock_",
	"rwbase_",
	"rwsem_",
	"down_",
	"percpu_down_",
	"percpu_rwsem_",
	"up_",
	"downgrade_write",
	"percpu_up_",
	"raw_callee_save_",
	"trace_conten",
	"trace_call__conten",
	"do_trace_conten",
	"traceiter_conten",
	"perf_trace_conten",
	"do_perf_trace_conten",
};

const char *lock__get_type_name(uint32_t flags)
{
	static const char *const names[2 * LOCK_MUTEX] = {
		[0] = "semaphore",
		[LOCK_SPIN] = "spinlock",
		[LOCK_SPIN | LOCK_READ] = "rwlock:R",
		[LOCK_SPIN | LOCK_WRITE] = "rwlock:W",
		[LOCK_READ] = "rwsem:R",
		[LOCK_WRITE] = "rwsem:W",
		[LOCK_RT] = "rt-mutex",
		[LOCK_RT | LOCK_READ] = "rwlock-rt:R",
		[LOCK_RT | LOCK_WRITE] = "rwlock-rt:W",
		[LOCK_PERCPU | LOCK_READ] = "pcpu-sem:R",
		[LOCK_PERCPU | LOCK_WRITE] = "pcpu-sem:W",
		[LOCK_MUTEX] = "mutex",
		[LOCK_MUTEX | LOCK_SPIN] = "mutex",
	};

	return names[flags % (2 * LOCK_MUTEX)] ?: "unknown";
}

bool lock__is_locking_function(const char *function)
{
	function += strspn(function, "_");
	for (size_t i = 0; i < sizeof(locking_prefixes) / sizeof(*locking_prefixes); i++)
		if (!strncmp(function, locking_prefixes[i], strlen(locking_prefixes[i])))
			return true;
	return !strcmp(function, "down") || !strcmp(function, "up");
}

/*
 * Returns the index of the innermost function that is neither locking nor tracing code. Inlined
 * functions are skipped, so that the result does not depend on debug information.
 */
static size_t find_caller(const struct perfx_frames *frames)
{
	size_t index = 0;

	while (index < frames->nr && ((frames->at[index]->flags & PERFX_FRAME_INLINED) ||
				      lock__is_locking_function(frames->at[index]->function ?: "")))
		index++;
	return index;
}

static unsigned int get_release_flags(const char *function)
{
	if (strstr(function, "up_read") || strstr(function, "read_unlock"))
		return LOCK_READ;
	if (strstr(function, "up_write") || strstr(function, "write_unlock") ||
	    strstr(function, "downgrade_write"))
		return LOCK_WRITE;
	return strstr(function, "spin_unlock") ? LOCK_SPIN : 0;
}

const char *lock__intern_text(struct lock *lock, const char *text)
{
	return perfx_hash__key(lock->texts,
			       perfx_hash__intern(lock->texts, text, strlen(text), NULL));
}

const struct lock_stack *lock__describe_stack(struct lock *lock, const struct perfx_stack *stack)
{
	struct lock_stack *result = perfx_hash__intern(lock->stacks, &stack, sizeof(void *), NULL);
	struct view *view = &lock->view;
	const struct perfx_frames *frames = &view->frames;
	size_t caller;

	if (result->caller)
		return result;
	perfx_session__resolve(view->session, stack, &view->frames);
	caller = find_caller(frames);
	result->caller = lock__intern_text(
		lock, (caller < frames->nr ? frames->at[caller]->function : NULL) ?: "[unknown]");
	if (view->which == STACKS || view->which == HOLDER_STACKS)
		result->folded = lock__intern_text(lock, frames__fold(frames, &view->text));
	for (size_t i = 0; i < caller && !result->release_flags; i++)
		result->release_flags = get_release_flags(frames->at[i]->function ?: "");
	return result;
}

void lock__add_to_row(struct lock *lock, const void *row, uint32_t input, uint64_t address)
{
	struct row_lock key = { row, address, input };

	perfx_hash__intern(lock->row_locks, &key, sizeof(key), NULL);
}

static void insert_name(struct row_names *names, const char *name)
{
	for (size_t i = 0; i < names->nr; i++) {
		const char *other = names->at[i];

		if (name == other)
			return;
		if (strcmp(name, other) < 0) {
			names->at[i] = name;
			name = other;
		}
	}
	if (names->nr <= MAX_NAMES)
		names->at[names->nr++] = name;
}

void lock__resolve_names(struct lock *lock)
{
	struct view *view = &lock->view;
	int32_t cpu;

	for (size_t id = 0; id < perfx_hash__nr(lock->row_locks); id++) {
		const struct row_lock *key =
			perfx_hash__key(lock->row_locks, perfx_hash__at(lock->row_locks, id));

		view->text.size = 0;
		if (perfx_session__name_lock(view->session, key->input, key->address, &view->text,
					     &cpu))
			insert_name(perfx_hash__intern(lock->row_names, &key->row, sizeof(void *),
						       NULL),
				    lock__intern_text(lock, perfx_buf__text(&view->text)));
	}
}

void lock__print_names(struct lock *lock, const void *row)
{
	const struct row_names *names = perfx_hash__find(lock->row_names, &row, sizeof(row));
	struct view *view = &lock->view;

	view->text.size = 0;
	for (size_t i = 0; names && i < names->nr; i++)
		perfx_buf__printf(&view->text, "%s%s", i ? "," : "",
				  i < MAX_NAMES ? names->at[i] : "...");
	perfx_table__text(view->table, names ? perfx_buf__text(&view->text) : NULL);
}

void lock__print_name(struct lock *lock, uint32_t input, uint64_t address)
{
	struct view *view = &lock->view;
	bool is_named;
	int32_t cpu;

	view->text.size = 0;
	is_named = perfx_session__name_lock(view->session, input, address, &view->text, &cpu);
	if (cpu >= 0)
		perfx_buf__printf(&view->text, " (CPU %d)", cpu);
	perfx_table__text(view->table, is_named ? perfx_buf__text(&view->text) : NULL);
}

void lock__init_names(struct lock *lock)
{
	lock->stacks = perfx_hash__new(sizeof(struct lock_stack));
	lock->texts = perfx_hash__new(0);
	lock->row_locks = perfx_hash__new(0);
	lock->row_names = perfx_hash__new(sizeof(struct row_names));
}

void lock__exit_names(struct lock *lock)
{
	perfx_hash__delete(lock->stacks);
	perfx_hash__delete(lock->texts);
	perfx_hash__delete(lock->row_locks);
	perfx_hash__delete(lock->row_names);
}
