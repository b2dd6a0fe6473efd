// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/losses.h"

/* A LOST record names whichever event next wrote to the buffer, often the dummy one. */
static u32 index_of_loser(const struct evlist *evlist, const struct evsel *evsel)
{
	if (evsel && !evsel->is_sideband)
		return evsel->index;
	vec__for_each(other, &evlist->events)
		if (!(*other)->is_sideband)
			return (*other)->index;
	return 0;
}

void losses__add(struct losses *losses, const struct evlist *evlist, const struct record *record)
{
	u32 index = index_of_loser(evlist, record->evsel);

	vec__extend(&losses->by_event, index + 1);
	if (record->type == PERF_RECORD_LOST) {
		losses->all.records += record->lost.count;
		losses->by_event.at[index].records += record->lost.count;
	} else if (record->evsel && record->evsel->is_sideband) {
		return; /* what the dummy event loses is no sample, and LOST has counted it */
	} else if (!(record->misc & MISC_LOST_SAMPLES_BPF)) {
		losses->all.samples += record->lost.count;
		losses->by_event.at[index].samples += record->lost.count;
	}
}

u64 losses__of_event(const struct losses *losses, const struct evsel *evsel)
{
	const struct event_losses *own;

	if (evsel->index >= losses->by_event.nr)
		return 0;
	own = &losses->by_event.at[evsel->index];
	/* Where counters can tell what they lost, perf records it, and LOST only repeats it. */
	if ((evsel->attr.read_format & PERF_FORMAT_LOST) && losses->all.samples)
		return own->samples;
	return own->samples + own->records;
}

u64 losses__of_events(const struct losses *losses, const struct evlist *evlist)
{
	u64 lost = 0;

	vec__for_each(evsel, &evlist->events)
		lost += losses__of_event(losses, *evsel);
	return lost;
}

/* Throttling ends at the next tick, but a thread that sleeps gets its record when it runs again. */
#define MAX_THROTTLE_NS (10 * NSEC_PER_MSEC)

void losses__add_throttle(struct losses *losses, const struct record *record)
{
	const struct throttle_record *throttle = &record->throttle;
	u64 *start;

	losses->throttle_starts.value_size = sizeof(*start);
	start = hash__intern(&losses->throttle_starts, &throttle->stream_id, sizeof(u64), NULL);
	if (record->type == PERF_RECORD_UNTHROTTLE && *start && *start < throttle->time) {
		u64 duration = min(throttle->time - *start, MAX_THROTTLE_NS);

		vec__extend(&losses->by_event, record->evsel->index + 1);
		losses->by_event.at[record->evsel->index].throttled_ns += duration;
		losses->all.throttled_ns += duration;
	}
	*start = record->type == PERF_RECORD_THROTTLE ? throttle->time : 0;
}

u64 losses__estimate_throttled(const struct losses *losses, const struct evsel *evsel,
			       u64 nr_samples, u64 duration_ns)
{
	u32 index = evsel->leader->index;
	double throttled =
		index < losses->by_event.nr ? losses->by_event.at[index].throttled_ns : 0;
	const struct perf_event_attr *attr = &evsel->attr;

	if (attr->freq)
		return throttled * attr->sample_freq / NSEC_PER_SEC;
	if (evsel__is_clock(evsel) && attr->sample_period)
		return throttled / attr->sample_period;
	/*
	 * The rate is unknown. Take that of the time that was sampled, on as many CPUs as were
	 * needed.
	 */
	return throttled * nr_samples / max((double)duration_ns - throttled, throttled / 10 + 1);
}

void losses__exit(struct losses *losses)
{
	vec__exit(&losses->by_event);
	hash__exit(&losses->throttle_starts);
}
