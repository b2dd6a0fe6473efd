/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a session, and counts the branches of each sample under the binaries that they touch. */
#ifndef PERFX_BRANCH_COLLECT_H
#define PERFX_BRANCH_COLLECT_H

#include "util/auxtrace/arm-spe/spe.h"
#include "util/branch/locator.h"
#include "util/session/session.h"

/* One worker's share of the job. */
struct collector;

/* Is told, on any worker and once for each, of the labels in which samples fall. */
struct code_observer {
	void (*add_label)(struct code_observer *observer, const struct code *code,
			  const struct label *label, bool has_call_chain);
};

struct collection {
	struct targets targets;
	unsigned int consumers;		/* a bit for each that is requested */
	struct code_observer *observer; /* may be NULL */
	bool needs_spe;			/* other recordings are rejected */

	/* Results, beside those in the targets. */
	u64 nr_samples, nr_with_branches, nr_unmapped;
	u64 nr_outside_targets; /* with no address in the code of any target */
	u64 nr_of_other_events; /* ignored, since their event does not measure execution */

	/* private */
	struct tool tool;
	struct collector *collectors;
};

/* The targets must have been set up. */
int collection__run(struct collection *collection, struct session *session);
/* Fails with the reason why @target, or if that is NULL any binary, has no samples. */
int collection__report_no_samples(const struct collection *collection, const struct target *target,
				  struct diag *diag);
/* Fails unless there are branch stacks, and samples in each binary that the user named. */
int collection__require_branches(const struct collection *collection, struct diag *diag);
/* If all sampled binaries were requested, warns of those whose files were not found. */
void collection__list_missing_files(const struct collection *collection, struct diag *diag);

struct code_location collector__locate(struct collector *collector, const struct thread *thread,
				       u64 address);
/*
 * Where this worker counts for @target, which must have code. NULL if @consumer is not requested.
 */
struct counts *collector__counts(struct collector *collector, const struct target *target,
				 enum consumer consumer);

/* Fails if the records of @spe are no fair sample of the branches that ran. */
int spe__check_branches(const struct spe *spe);
/* Returns false unless @record is of a branch that ran. */
bool collector__add_spe(struct collector *collector, const struct thread *thread,
			const struct spe_record *record);
/*
 * Counts @sample @weight times if its branch stack is one that perf synthesized from an SPE record,
 * and returns whether it is.
 */
bool collector__add_spe_stack(struct collector *collector, const struct sample *sample, u64 weight);

#endif
