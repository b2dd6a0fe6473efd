/* SPDX-License-Identifier: GPL-2.0-only */
/* What may follow an event's name: terms, as in "cycles/period=9/", and modifiers, as in ":upp". */
#ifndef PERFX_PMU_TERMS_H
#define PERFX_PMU_TERMS_H

#include "util/pmu/event.h"

/* @terms is a comma list. Those of @pmu, which may be NULL, are known beside the common ones. */
int live_event__apply_terms(struct live_event *event, const struct pmu *pmu, const char *terms,
			    struct diag *diag);

/* Whether every letter of @text is a modifier. */
bool modifiers__are_valid(const char *text);
/* They add up, so an event takes its own and then its group's. */
int live_event__apply_modifiers(struct live_event *event, const char *modifiers, struct diag *diag);

/* Parses a raw event such as "r1a8". */
bool raw_event__parse(const char *text, u64 *config);

#endif
