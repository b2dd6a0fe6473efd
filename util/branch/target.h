/* SPDX-License-Identifier: GPL-2.0-only */
/* The binaries that samples fell in, each once however many processes and recordings map it. */
#ifndef PERFX_BRANCH_TARGET_H
#define PERFX_BRANCH_TARGET_H

#include <pthread.h>

#include "util/branch/counts.h"
#include "util/branch/opts.h"
#include "util/symbol/search/search-log.h"

struct target {
	const char *name;
	struct build_id build_id;
	struct code *code;		  /* NULL unless it is to be profiled, and has a file */
	struct binary *file, *debug_file; /* owned; set only if the user named them */
	const struct target *same_name_target; /* a sampled binary of its name, but another build */
	enum file_status mismatch; /* why @file is not that binary, if no build-id says so */
	struct dso *fileless_dso;  /* set if it has no file: then its code is empty */
	bool is_kernel;		   /* or a module */
	bool is_hit;		   /* some sample or branch is in its code */
	u32 id;
	u64 nr_samples; /* whose own address is in it */
	struct counts counts[NR_CONSUMERS];
};

struct targets {
	const struct pgo_opts *opts;
	VEC(struct target *) list; /* those that the user named come first */
	/* private */
	pthread_mutex_t lock;
	struct hash by_dso, by_identity;
};

/* Opens the files that @opts names. Call targets__exit() whatever it returns. */
int targets__init(struct targets *targets, const struct pgo_opts *opts, struct diag *diag);
void targets__exit(struct targets *targets);

/* Any thread may call it. The session must outlive the result. */
struct target *targets__of(struct targets *targets, struct dso *dso);
/* Likewise by id, until the list is sorted. One that the user named comes with its code. */
struct target *targets__at(struct targets *targets, size_t index);
/* Puts the list in an order that does not depend on timing: the most sampled first. */
void targets__sort(struct targets *targets);

/* Says which binaries hold the samples, as hints to a message just given. */
void targets__hint_at_samples(const struct targets *targets, struct diag *diag);

#endif
