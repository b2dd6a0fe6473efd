/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading DWARF is serial within a unit, and takes about as long as counting the samples. So it
 * starts while they are counted: one worker at a time locates the instructions of each function
 * that is sampled. Then all workers read the rest of the code and the units that the profile will
 * need.
 */
#ifndef PERFX_PGO_PREFETCH_H
#define PERFX_PGO_PREFETCH_H

#include "util/branch/collect.h"
#include "util/pgo/program.h"

struct prefetcher {
	struct code_observer observer;
	struct pool *pool;
	/* private */
	struct task_group tasks;
	atomic_bool is_stopping;
	pthread_mutex_t lock; /* guards the rest, and the queues of the programs */
	struct hash programs; /* the pointer of a struct code: struct prefetched_program */
	struct arena arena;
};

void prefetcher__init(struct prefetcher *prefetcher, struct pool *pool);
/* Call it once the samples are counted, before any of the following. */
void prefetcher__stop(struct prefetcher *prefetcher);
/* The one program of @code, since instructions are located only once. */
struct program *prefetcher__get_program(struct prefetcher *prefetcher, const struct code *code);
void prefetcher__read_code(struct prefetcher *prefetcher, const struct code *code,
			   const struct counts *counts);
void prefetcher__exit(struct prefetcher *prefetcher);

#endif
