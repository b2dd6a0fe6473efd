/* SPDX-License-Identifier: GPL-2.0-only */
/* perfx report on a terminal. */
#ifndef PERFX_TOOLS_REPORT_BROWSER_BROWSER_H
#define PERFX_TOOLS_REPORT_BROWSER_BROWSER_H

#include "tools/report/report.h"

/* Supplies a report that is replaced while it is browsed. Embed it in the supplier's state. */
struct report_feed {
	/* As screen->poll_event. */
	int (*poll_event)(void *feed);
	/* Returns a report that is newer than the last, and appends to its title in @status. */
	struct report *(*take_report)(struct report_feed *feed, struct buf *status);
	void (*release_report)(struct report_feed *feed, struct report *report);
	const char *description; /* of the recording */
};

struct screen;

/* Browses the reports of @feed, which must have one already, until the user or the feed quits. */
void report_feed__browse(struct report_feed *feed, struct screen *screen);

/* Returns false at once if there is nothing to browse, or no terminal that can show it. */
bool report__browse(struct report *report);

#endif
