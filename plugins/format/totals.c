// SPDX-License-Identifier: GPL-2.0-only
#include "totals.h"

#include <linux/perf_event.h>
#include <string.h>

struct total *totals__new(struct perfx_session *session)
{
	size_t nr_events = perfx_session__nr_events(session);
	size_t nr_entries = perfx_session__nr_entries(session);
	struct total *totals = perfx__zalloc(nr_events + 1, sizeof(*totals));

	for (size_t i = 0; i < nr_events; i++) {
		const struct perfx_event *event = perfx_session__event(session, i);

		totals[i] = (struct total){ event, perfx_event__name(event),
					    .nr_lost = perfx_session__count_lost(session, event),
					    .sum = &totals[i] };
	}
	for (size_t i = 0; i < nr_entries; i++) {
		const struct perfx_entry *entry = perfx_session__entry(session, i);
		struct total *total = &totals[perfx_event__index(entry->event)];

		total->samples += entry->samples;
		total->period += entry->period;
		total->nr_lost -= entry->is_lost ? entry->samples : 0;
	}
	return totals;
}

static bool is_of_one_core(const struct total *total)
{
	return strcmp(perfx_event__name(total->event), perfx_event__common_name(total->event));
}

static bool are_siblings(const struct total *a, const struct total *b)
{
	return is_of_one_core(a) && is_of_one_core(b) &&
	       !strcmp(perfx_event__common_name(a->event), perfx_event__common_name(b->event));
}

struct total *totals__join_cores(struct total *totals)
{
	struct perfx_hash *sums = perfx_hash__new(sizeof(struct total *));

	for (struct total *total = totals; total->event; total++) {
		const char *name = perfx_event__common_name(total->event);
		struct total **sum;

		if (!total->samples || !is_of_one_core(total))
			continue;
		sum = perfx_hash__intern(sums, name, strlen(name), NULL);
		if (!*sum) {
			*sum = total;
			continue;
		}
		(*sum)->name = name;
		(*sum)->samples += total->samples;
		(*sum)->period += total->period;
		(*sum)->nr_lost += total->nr_lost;
		*total = (struct total){ total->event, total->name, .sum = *sum };
	}
	perfx_hash__delete(sums);
	return totals;
}

static const struct total *find_busiest_sibling(const struct total *first)
{
	const struct total *busiest = first;

	for (const struct total *total = first; total->event; total++)
		if (total->samples > busiest->samples && are_siblings(first, total))
			busiest = total;
	return busiest;
}

const struct total *totals__find_main(const struct total *totals)
{
	const struct total *first = NULL;

	for (const struct total *total = totals; total->event; total++) {
		if (!total->samples)
			continue;
		if (perfx_event__attr(total->event)->type != PERF_TYPE_TRACEPOINT)
			return find_busiest_sibling(total);
		first = first ?: total;
	}
	return first;
}

void totals__warn_of_others(const struct total *totals, struct perfx_session *session,
			    const struct total *selected)
{
	AUTO_FREE struct perfx_buf names = {};

	for (const struct total *total = totals; total->event; total++)
		if (total->samples && total != selected)
			perfx_buf__printf(&names, "%s'%s'", names.size ? ", " : "", total->name);
	if (names.size) {
		perfx_session__warn(session, "only '%s' is written; left out: %s", selected->name,
				    perfx_buf__text(&names));
		perfx_session__hint(session, "--event chooses another");
	}
}

const char *total__get_unit(const struct total *total)
{
	return perfx_event__is_clock(total->event) ? "ns" :
	       perfx_event__unit(total->event)	   ?:
						     "events";
}

/*
 * With a frequency, the kernel adjusts the period of cycles to sample at that rate while they run.
 */
uint64_t total__get_sample_ns(const struct total *total)
{
	const struct perf_event_attr *attr = perfx_event__attr(total->event);
	bool is_clock = perfx_event__is_clock(total->event);
	bool is_cycles = attr->type == PERF_TYPE_HARDWARE &&
			 (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;

	if ((is_clock || is_cycles) && attr->freq && attr->sample_freq)
		return 1000000000 / attr->sample_freq;
	return is_clock && total->samples ? total->period / total->samples : 0;
}
