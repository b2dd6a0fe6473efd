/* SPDX-License-Identifier: GPL-2.0-only */
/* What perfx diff compares, if not samples: the time that threads spent waiting. */
#ifndef PERFX_TOOLS_DIFF_WAITS_H
#define PERFX_TOOLS_DIFF_WAITS_H

#include "util/profile/sort.h"

#define LOCK_CALLER_KEY "caller"

enum diff_subject {
	SUBJECT_SAMPLES,
	SUBJECT_OFF_CPU,
	SUBJECT_WALL,
	SUBJECT_SCHED_DELAYS,
	SUBJECT_LOCK_WAITS,
	NR_SUBJECTS,
};

const char *diff_subject__get_default_key(enum diff_subject subject);
void diff_subject__prepare(enum diff_subject subject, struct profile_opts *opts);

/* The key for the function that asked for a lock. */
struct sort_key make_lock_caller_key(void);
/* What sort_key__stabilize() does for "sym", for the keys that name a function of a wait. */
void sort_key__stabilize_wait(struct sort_key *key, const struct hash *unresolved);

#endif
