/* SPDX-License-Identifier: GPL-2.0-only */
/* The labels of samples, under the names and with the values that perf_to_profile gives them. */
#ifndef PERFX_PLUGINS_FORMAT_PPROF_LABELS_H
#define PERFX_PLUGINS_FORMAT_PPROF_LABELS_H

#include "builder.h"

struct labels {
	/* The options. */
	struct perfx_list names;
	struct perfx_list constants;	/* KEY=VALUE */
	struct perfx_list thread_types; /* TID=NAME */

	uint64_t values;   /* for perfx_session__aggregate() */
	uint32_t selected; /* a bit for each label that can differ among samples */
	/* private */
	struct perfx_hash *type_by_tid;
};

/* Checks the options. Call labels__exit() whatever it returns. */
int labels__init(struct labels *labels, struct perfx_session *session);
void labels__exit(struct labels *labels);

/* Gives the builder's next sample the labels of @entry. */
void labels__push(const struct labels *labels, struct perfx_session *session,
		  const struct perfx_entry *entry, struct builder *builder);

#endif
