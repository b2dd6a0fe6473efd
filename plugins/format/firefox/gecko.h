/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples and markers of each thread, and their JSON in the Gecko profile format. */
#ifndef PERFX_PLUGINS_FORMAT_FIREFOX_GECKO_H
#define PERFX_PLUGINS_FORMAT_FIREFOX_GECKO_H

#include "../name-table.h"
#include "../totals.h"

/* The categories of frames come first, and are their enum name_kind. */
enum marker_category {
	CATEGORY_SCHEDULER = NR_NAME_KINDS,
	CATEGORY_DISK,
	CATEGORY_INTERRUPT,
	CATEGORY_LOCK,
	CATEGORY_EVENT,
	NR_CATEGORIES,
};

struct gecko_sample {
	const struct perfx_event *event;
	uint64_t time_ns, period;
	uint32_t item; /* of its stack */
};

struct gecko_marker {
	const char *name;
	const char *detail; /* may be NULL */
	uint32_t item;	    /* of its stack, or PERFX_NO_INDEX */
	uint64_t start_ns, end_ns;
	enum marker_category category;
};

struct gecko_thread {
	struct perfx_thread task;
	const char *process_comm;
	uint32_t input;
	PERFX_ARRAY(struct gecko_sample) samples;
	PERFX_ARRAY(struct gecko_marker) markers;
};

struct gecko_profile {
	struct perfx_session *session;
	PERFX_ARRAY(struct perfx_path_item) items;
	PERFX_ARRAY(struct gecko_thread *) threads;
	uint64_t *first_times_ns; /* by input: what its times are counted from */
	const struct total *totals;
	/* The event of the call tree, or NULL. The samples of the others become markers. */
	const struct total *sampled;
};

/* Writes @profile to the session's output. */
int gecko_profile__write(struct gecko_profile *profile);

#endif
