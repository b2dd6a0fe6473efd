/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes the profiles of one binary, or says at which stage its samples were lost. */
#ifndef PERFX_PGO_GENERATOR_H
#define PERFX_PGO_GENERATOR_H

#include "util/branch/target.h"
#include "util/pgo/build.h"
#include "util/pgo/propeller/propeller.h"

struct profile_generator {
	struct target *target;
	struct program *program;
	const struct pgo_opts *opts;
	struct pool *pool;
	/* Set when a profile cannot be made. @hint may be NULL. */
	struct buf problem;
	const char *hint;
	struct propeller_profile propeller;
	/* private */
	struct context_counters counters[NR_CONSUMERS];
	struct pgo_profile llvm;
	bool tried_llvm, has_llvm;
};

/* @target must have code, and @program must be that of the code. */
void profile_generator__init(struct profile_generator *generator, struct target *target,
			     struct program *program, const struct pgo_opts *opts,
			     struct pool *pool);
void profile_generator__exit(struct profile_generator *generator);

/* The target's counts as ranges and branches. More may be added before a profile is made. */
struct context_counters *profile_generator__get_counters(struct profile_generator *generator,
							 enum consumer consumer);
/*
 * Appends a whole file to @out. Returns false if it would be empty or wrong. For Propeller that is
 * clang's file, and the linker's is then written from @generator->propeller.
 */
bool profile_generator__generate(struct profile_generator *generator, enum pgo_format format,
				 struct buf *out);
/* After that: says what became of the samples. */
void profile_generator__account(struct profile_generator *generator, enum consumer consumer,
				struct diag *diag);
/* Likewise: says how much of the samples and of the hot functions the profile in @format has. */
void profile_generator__report_coverage(struct profile_generator *generator, enum pgo_format format,
					struct diag *diag);

#endif
