/* SPDX-License-Identifier: GPL-2.0-only */
/* The sort keys of spe, mem and c2c: their own, and those of a report that describe one sample. */
#ifndef PERFX_TOOLS_MEMORY_KEYS_H
#define PERFX_TOOLS_MEMORY_KEYS_H

#include "util/profile/sort.h"

struct access_keys {
	struct sort_keys keys;
	bool needs_extras; /* a report's key reads sample->extras */
	/* Set these first. */
	bool is_spe; /* every sample is an SPE record */
	u64 page_size, cacheline_size;
};

/* Returns 0 or -EUSAGE. @name must outlive @keys. */
int access_keys__add(struct access_keys *keys, const char *name, struct diag *diag);
/*
 * Adds a key that tells cache lines apart in all address spaces and inputs. Memory that processes
 * share is one line, wherever each has it mapped. Its cell is absent for a sample with no address.
 */
int access_keys__add_line_identity(struct access_keys *keys, struct diag *diag);
/* Adapts the keys to the events of @session, before it runs. */
void access_keys__prepare(struct access_keys *keys, const struct session *session);

/* Whether the samples of @evsel have the address of the instruction after the access. */
bool evsel__traps_after_access(const struct evsel *evsel, const struct machine *machine);

#endif
