// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/counts.h"

struct stat_event *stat_set__add_event(struct stat_set *set, const struct perf_event_attr *attr,
				       const char *name)
{
	struct evsel *evsel = evlist__add(&set->evlist, attr);
	struct stat_event *event = vec__add(&set->events);
	bool is_clock = evsel__is_clock(evsel);

	name = *name ? name : "unknown";
	evsel__set_name(evsel, name, strlen(name));
	event->evsel = evsel;
	event->unit = is_clock ? "msec" : "";
	event->scale = is_clock ? 1.0 / NSEC_PER_MSEC : 1;
	event->leader = set->events.nr - 1;
	return event;
}

void stat_set__exit(struct stat_set *set)
{
	vec__for_each(event, &set->events)
		vec__exit(&event->counters);
	vec__exit(&set->events);
	vec__exit(&set->threads);
	vec__exit(&set->cpus);
	evlist__exit(&set->evlist);
	arena__exit(&set->arena);
}

/* In perf's files, an event that reports a level and not a sum may decrease. */
static u64 get_increase(u64 previous, u64 current)
{
	return current >= previous ? current - previous : current;
}

void stat_counter__update(struct stat_counter *counter, struct count total)
{
	counter->delta = (struct count){
		get_increase(counter->total.value, total.value),
		get_increase(counter->total.enabled, total.enabled),
		get_increase(counter->total.running, total.running),
	};
	counter->total = total;
}
