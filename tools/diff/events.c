// SPDX-License-Identifier: GPL-2.0-only
/* Decides which events of different runs are the same event. */
#include "tools/diff/events.h"

static bool is_of_one_core_type(const struct evsel *evsel)
{
	return evsel->common_name && evsel__get_canonical_name(evsel) != evsel->common_name;
}

/* The kinds of core can be compared one by one only if every run tells them apart. */
static bool must_merge_core_types(const struct session *session)
{
	for (size_t run = 0; run < session__nr_machines(session); run++) {
		bool is_hybrid = false;

		vec__for_each(evsel, &session__machine(session, run)->input.evlist.events)
			is_hybrid |= is_of_one_core_type(*evsel);
		if (!is_hybrid)
			return true;
	}
	return false;
}

static const char *get_name(const struct evsel *evsel, bool merges_core_types)
{
	return merges_core_types && evsel->common_name ? evsel->common_name :
							 evsel__get_canonical_name(evsel);
}

/* The upper half of a generic event's config names the PMU. */
static u64 get_event_code(const struct evsel *evsel)
{
	if (evsel->attr.type == PERF_TYPE_TRACEPOINT)
		return 0;
	return evsel->attr.type == PERF_TYPE_HARDWARE || evsel->attr.type == PERF_TYPE_HW_CACHE ?
		       (u32)evsel->attr.config :
		       evsel->attr.config;
}

/* "cycles:P" and "cycles:ppp" count the same thing; "cycles:u" does not. */
static bool count_the_same(const struct evsel *a, const struct evsel *b, bool merges_core_types)
{
	const char *a_name = get_name(a, merges_core_types),
		   *b_name = get_name(b, merges_core_types);
	size_t length = event_name__base_length(a_name);

	return length == event_name__base_length(b_name) && !memcmp(a_name, b_name, length) &&
	       get_event_code(a) == get_event_code(b) &&
	       a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel;
}

/* An event that was opened twice must not be added to itself. Other kinds of core add up. */
static bool can_join(const struct diff_run *run, const struct evsel *evsel)
{
	return !run->evsel || (is_of_one_core_type(run->evsel) && is_of_one_core_type(evsel) &&
			       strcmp(run->evsel->name, evsel->name));
}

static struct diff_event *add_event(struct diff *diff, const struct evsel *evsel, const char *name,
				    u32 nr_duplicates)
{
	struct diff_event *event = vec__add(&diff->events);

	event->evsel = evsel;
	event->name = nr_duplicates ?
			      arena__printf(&diff->arena, "%s#%u", name, nr_duplicates + 1) :
			      name;
	event->runs = arena__zalloc(&diff->arena, diff->nr_runs * sizeof(*event->runs));
	event->busy_series = arena__zalloc(&diff->arena, diff->nr_runs * sizeof(struct run_cost));
	event->idle_series = arena__zalloc(&diff->arena, diff->nr_runs * sizeof(struct run_cost));
	return event;
}

static struct diff_event *find_event(struct diff *diff, u32 run, const struct evsel *evsel,
				     bool merges_core_types)
{
	const char *name = get_name(evsel, merges_core_types);
	u32 nr_duplicates = 0;

	vec__for_each(known, &diff->events) {
		if (strcmp(get_name(known->evsel, merges_core_types), name))
			continue;
		if (can_join(&known->runs[run], evsel))
			return known;
		nr_duplicates++;
	}
	vec__for_each(known, &diff->events)
		if (can_join(&known->runs[run], evsel) &&
		    count_the_same(known->evsel, evsel, merges_core_types))
			return known;
	return add_event(diff, evsel, name, nr_duplicates);
}

/* Waits are samples of one event, which stands in for those of every run. */
static void match_replacement(struct diff *diff)
{
	const struct evsel *evsel = diff->profile.entries.at[0]->evsel;
	struct diff_event *event = add_event(diff, evsel, evsel->name, 0);

	for (u32 run = 0; run < diff->nr_runs; run++) {
		diff->event_indexes[run] = arena__zalloc(&diff->arena, sizeof(u32));
		event->runs[run].evsel = evsel;
	}
}

void diff__match_events(struct diff *diff, const struct session *session)
{
	bool merges_core_types = must_merge_core_types(session);

	diff->event_indexes =
		arena__alloc(&diff->arena, diff->nr_runs * sizeof(*diff->event_indexes));
	if (diff->opts->subject != SUBJECT_SAMPLES) {
		if (diff->profile.entries.nr)
			match_replacement(diff);
		return;
	}
	for (u32 run = 0; run < diff->nr_runs; run++) {
		const struct evlist *evlist = &session__machine(session, run)->input.evlist;

		diff->event_indexes[run] =
			arena__alloc(&diff->arena, evlist->events.nr * sizeof(u32));
		vec__for_each(evsel, &evlist->events) {
			struct diff_event *event = find_event(diff, run, *evsel, merges_core_types);

			diff->event_indexes[run][(*evsel)->index] = event - diff->events.at;
			event->runs[run].evsel = *evsel;
		}
	}
}
