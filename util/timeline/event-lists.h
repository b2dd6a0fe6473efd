/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints that the analyses read, as lists for -e. */
#ifndef PERFX_TIMELINE_EVENT_LISTS_H
#define PERFX_TIMELINE_EVENT_LISTS_H

/* Each of these three includes the one before. */
#define SCHED_WAIT_EVENTS  "sched:sched_switch,sched:sched_waking,sched:sched_wakeup"
#define SCHED_STATE_EVENTS SCHED_WAIT_EVENTS ",sched:sched_wakeup_new,sched:sched_migrate_task"
#define SCHED_EVENTS       \
	SCHED_STATE_EVENTS \
	",sched:sched_process_fork,sched:sched_process_exec,sched:sched_process_exit"

#define BLOCK_EVENTS \
	"block:block_rq_insert,block:block_rq_issue,block:block_rq_requeue,block:block_rq_complete"
#define IRQ_EVENTS  "irq:irq_handler_entry,irq:irq_handler_exit,irq:softirq_entry,irq:softirq_exit"
#define LOCK_EVENTS "lock:contention_begin,lock:contention_end"
#define LOCK_RELEASE_EVENT "lock:contended_release"

#endif
