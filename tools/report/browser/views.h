/* SPDX-License-Identifier: GPL-2.0-only */
/* The views that the browser opens on one function. Each returns when the user leaves it. */
#ifndef PERFX_TOOLS_REPORT_BROWSER_VIEWS_H
#define PERFX_TOOLS_REPORT_BROWSER_VIEWS_H

#include "tools/report/report.h"
#include "util/tui/screen.h"

void browse_call_edges(struct screen *screen, struct report *report, const struct hist *hist,
		       const struct cell *label);
/* Where the user is in an annotation that is shown again for a newer report. Zeroed at first. */
struct annotation_position {
	bool is_set, hides_source, shows_samples;
	struct list_view view;
};

/* If @position is not NULL, it returns true as soon as there is a newer report. */
bool browse_annotation(struct screen *screen, struct report *report, const struct hist *hist,
		       const struct frame *frame, struct annotation_position *position);

#endif
