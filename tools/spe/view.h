/* SPDX-License-Identifier: GPL-2.0-only */
/* What perfx spe adds to the tables of tools/memory. */
#ifndef PERFX_TOOLS_SPE_VIEW_H
#define PERFX_TOOLS_SPE_VIEW_H

#include "tools/memory/view.h"

/* Fails if an input has no SPE data. */
int spe_view__check_inputs(const struct session *session);
/* Says what biases the records: in comments, or as warnings where the format has none. */
void spe_view__state_conditions(const struct session *session, struct output *output,
				enum table_format format, struct diag *diag);

/* Runs the session, and prints one row for each record, in time order. */
int spe_dump__print(struct session *session, struct output *output, enum table_format format);

#endif
