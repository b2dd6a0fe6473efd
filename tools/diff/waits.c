// SPDX-License-Identifier: GPL-2.0-only
#include "tools/diff/waits.h"

#include "plugins/trace/analyses.h"
#include "tools/diff/stable-keys.h"
#include "util/profile/sort-keys.h"

const char *diff_subject__get_default_key(enum diff_subject subject)
{
	static const char *const keys[NR_SUBJECTS] = {
		[SUBJECT_SAMPLES] = "sym",
		[SUBJECT_OFF_CPU] = "waiter",
		[SUBJECT_WALL] = "sym",
		[SUBJECT_SCHED_DELAYS] = "comm",
		[SUBJECT_LOCK_WAITS] = LOCK_CALLER_KEY,
	};

	return keys[subject];
}

void diff_subject__prepare(enum diff_subject subject, struct profile_opts *opts)
{
	opts->wall = subject == SUBJECT_WALL;
	opts->off_cpu = subject != SUBJECT_SAMPLES && !opts->wall;
	opts->waits = subject == SUBJECT_SCHED_DELAYS ? WAITS_FOR_CPU :
		      subject == SUBJECT_LOCK_WAITS   ? WAITS_FOR_LOCKS :
							WAITS_OF_ANY_KIND;
}

/* The stack's leaf is a marker. Returns 0 if there is no caller. */
static u64 get_lock_caller(const struct profile_field *field, struct worker *worker,
			   const struct sample *sample, const struct branch *branch)
{
	const struct stack *stack = sample->stack;

	for (u32 i = 1; i < stack->nr; i++)
		if (!lock__is_locking_function(frame__symbol_name(stack->frames[i]) ?: ""))
			return (uintptr_t)stack->frames[i];
	return 0;
}

struct sort_key make_lock_caller_key(void)
{
	struct sort_key key = *sort_key__named("wchan");

	key.name = LOCK_CALLER_KEY;
	key.get = get_lock_caller;
	return key;
}

static struct cell describe_function(const struct sort_key *key, const struct sort_input *input,
				     struct buf *scratch)
{
	struct sort_key symbol = *sort_key__named("sym");

	sort_key__stabilize(&symbol, (const void *)(uintptr_t)key->argument);
	return input->frame ? symbol.describe(&symbol, input, scratch) :
			      (struct cell){ CELL_ABSENT };
}

void sort_key__stabilize_wait(struct sort_key *key, const struct hash *unresolved)
{
	if (!(key->flags & KEY_NEEDS_WAITS))
		return;
	key->describe = describe_function;
	key->argument = (uintptr_t)unresolved;
}
