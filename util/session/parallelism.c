// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/parallelism.h"

enum run_state : u8 {
	RUN_STATE_OFF_CPU,
	RUN_STATE_ON_CPU,
	RUN_STATE_EXITED, /* its last switch has no record, so it must not count again */
};

static void set_state(struct parallelism *parallelism, s32 tid, enum run_state next,
		      bool is_new_thread)
{
	enum run_state *state;

	/* The idle task is no work, and a thread with no id cannot be followed. */
	if (tid <= 0)
		return;
	state = hash__intern(&parallelism->states, &tid, sizeof(tid), NULL);
	if (*state == RUN_STATE_EXITED && !is_new_thread)
		return;
	parallelism->nr_running += (next == RUN_STATE_ON_CPU) - (*state == RUN_STATE_ON_CPU);
	*state = next;
}

void parallelism__process_record(struct parallelism *parallelism, const struct record *record)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (record_type__is_switch(record->type))
		set_state(parallelism, record->tid, is_out ? RUN_STATE_OFF_CPU : RUN_STATE_ON_CPU,
			  false);
	else if (record->type == PERF_RECORD_EXIT)
		set_state(parallelism, record->task.tid, RUN_STATE_EXITED, false);
	else if (record->type == PERF_RECORD_FORK)
		set_state(parallelism, record->task.tid, RUN_STATE_OFF_CPU, true);
	/* An exec by another thread takes over the tid of the main one, which has exited. */
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		set_state(parallelism, record->comm.tid, RUN_STATE_ON_CPU, true);
}

u16 parallelism__process_sample(struct parallelism *parallelism, s32 tid)
{
	set_state(parallelism, tid, RUN_STATE_ON_CPU, false);
	return min(max(parallelism->nr_running, 1), UINT16_MAX);
}

void parallelism__exit(struct parallelism *parallelism)
{
	hash__exit(&parallelism->states);
}
