// SPDX-License-Identifier: GPL-2.0-only
/*
 * Scaling. If there are more events than the PMU has counters, the kernel lets them take turns, and
 * a count is multiplied by its time enabled over its time running.
 *
 * On a hybrid CPU, "cycles" is a family of events, one for each core type. A thread's event for one
 * type does not run while the thread is on the other, which is not multiplexing. So the factor is
 * that of the whole family, and the counts add up to what the thread did.
 *
 * An uncore event is a family too, with one event for each instance of its PMU. Those are added up.
 */
#include "tools/stat/result.h"

#include <math.h>

struct event_family {
	u32 first; /* the index of its first event */
	bool is_hybrid, is_uncore;
};

/* The times of a hybrid family for one thread. */
struct coverage {
	struct count sum;
	const struct stat_row *last_row;
};

static bool is_of_other_core_type(const struct evsel *a, const struct evsel *b)
{
	return a->common_name && b->common_name &&
	       strncmp(a->name, b->name, strcspn(a->name, "/") + 1) != 0;
}

static bool is_of_other_instance(const struct evsel *a, const struct evsel *b)
{
	return a->attr.type != b->attr.type && a->attr.type >= PERF_TYPE_MAX &&
	       !strcmp(a->name, b->name);
}

/* An event that was given twice starts a new family, as its PMU is that of the family's first. */
static void find_families(struct stat_result *result)
{
	const struct stat_event *events = result->set->events.at;
	struct hash latest __cleanup(hash__exit) = HASH_OF(u32);
	struct buf name __cleanup(buf__exit) = {};

	for (u32 i = 0; i < result->set->events.nr; i++) {
		const struct evsel *evsel = events[i].evsel;
		struct event_family *family = &result->families[i];
		u32 *first;
		bool is_new;

		name.size = 0;
		buf__printf(&name, "%s\n%s", evsel->common_name ?: evsel->name,
			    events[i].cgroup ?: "");
		first = hash__intern(&latest, name.data, name.size, &is_new);
		family->is_hybrid = !is_new && is_of_other_core_type(events[*first].evsel, evsel);
		family->is_uncore = !is_new && is_of_other_instance(events[*first].evsel, evsel);
		if (!family->is_hybrid && !family->is_uncore)
			*first = i;
		result->has_core_types |= family->is_hybrid;
		family->first = *first;
		result->families[*first] = *family;
	}
}

void stat_result__init(struct stat_result *result, const struct stat_set *set,
		       const struct stat_result_opts *opts)
{
	*result = (struct stat_result){
		.set = set,
		.opts = *opts,
		.families = mem__zalloc(set->events.nr, sizeof(*result->families)),
		.by_key = HASH_OF(struct stat_row),
		.coverage = HASH_OF(struct coverage),
	};
	find_families(result);
}

static bool is_merged(const struct stat_result *result, u32 event)
{
	const struct event_family *family = &result->families[event];

	return family->is_hybrid ?
		       result->opts.merges_core_types :
		       family->is_uncore && result->opts.aggregation != AGGREGATE_BY_CPU;
}

static u32 get_row_event(const struct stat_result *result, u32 event)
{
	return is_merged(result, event) ? result->families[event].first : event;
}

static struct stat_row_key get_key(const struct stat_result *result, u32 event,
				   const struct stat_counter *counter)
{
	const struct stat_set *set = result->set;
	struct cpu_location cpu = { -1, -1, -1, -1 };

	if ((u32)counter->cpu < set->cpus.nr)
		cpu = set->cpus.at[counter->cpu];
	event = get_row_event(result, event);
	switch (result->opts.aggregation) {
	case AGGREGATE_BY_CPU:
		return (struct stat_row_key){ event, { counter->cpu } };
	case AGGREGATE_BY_SOCKET:
		return (struct stat_row_key){ event, { cpu.socket } };
	case AGGREGATE_BY_DIE:
		return (struct stat_row_key){ event, { cpu.socket, cpu.die } };
	case AGGREGATE_BY_CORE:
		return (struct stat_row_key){ event, { cpu.socket, cpu.die, cpu.core } };
	case AGGREGATE_BY_THREAD:
		return (struct stat_row_key){ event, { counter->thread } };
	case AGGREGATE_BY_NODE:
		return (struct stat_row_key){ event, { cpu.node } };
	default:
		return (struct stat_row_key){ event };
	}
}

static struct stat_row *intern_row(struct stat_result *result, struct stat_row_key key)
{
	bool is_new;
	struct stat_row *row = hash__intern(&result->by_key, &key, sizeof(key), &is_new);

	if (is_new) {
		row->key = key;
		vec__push(&result->rows, row);
	}
	return row;
}

static const struct count *get_count(const struct stat_counter *counter, enum reading reading)
{
	return reading == READING_TOTAL ? &counter->total : &counter->delta;
}

/* Returns NULL unless @counter follows a thread on one core type of several. */
static struct coverage *get_coverage(struct stat_result *result, u32 event,
				     const struct stat_counter *counter)
{
	const u32 key[] = { result->families[event].first, counter->thread };

	if (!result->families[event].is_hybrid || stat_set__is_cpu_wide(result->set))
		return NULL;
	return hash__intern(&result->coverage, key, sizeof(key), NULL);
}

static void sum_coverage(struct stat_result *result, enum reading reading)
{
	hash__clear(&result->coverage);
	for (u32 event = 0; event < result->set->events.nr; event++) {
		vec__for_each(counter, &result->set->events.at[event].counters) {
			struct coverage *coverage = get_coverage(result, event, counter);
			const struct count *count = get_count(counter, reading);

			if (!coverage)
				break;
			coverage->sum.enabled = max(coverage->sum.enabled, count->enabled);
			coverage->sum.running += count->running;
		}
	}
}

static void add_counter(struct stat_result *result, u32 event, const struct stat_counter *counter,
			enum reading reading)
{
	struct stat_row *row = intern_row(result, get_key(result, event, counter));
	struct coverage *coverage = get_coverage(result, event, counter);
	const struct count *count = get_count(counter, reading);
	const struct count *times = coverage ? &coverage->sum : count;
	bool is_scaled = result->opts.scales && times->running && times->running < times->enabled;

	row->nr_cpus += event == row->key.event;
	row->current.value += (double)count->value *
			      (is_scaled ? (double)times->enabled / (double)times->running : 1);
	row->current.running += (double)count->running;
	if (coverage && coverage->last_row == row)
		return;
	if (coverage)
		coverage->last_row = row;
	row->current.enabled += (double)times->enabled;
	row->current.covered += times->running ? (double)times->enabled : 0;
}

/* An unsupported event gets a row wherever another event has one. */
static void add_unsupported_rows(struct stat_result *result)
{
	size_t nr_supported = result->rows.nr;

	for (u32 event = 0; event < result->set->events.nr; event++) {
		if (result->set->events.at[event].counters.nr)
			continue;
		for (size_t i = 0; i < max(nr_supported, 1); i++) {
			struct stat_row_key key =
				nr_supported ? result->rows.at[i]->key : (struct stat_row_key){};

			key.event = get_row_event(result, event);
			intern_row(result, key);
		}
	}
}

static int compare_rows(const void *left, const void *right, void *by_location)
{
	const struct stat_row_key *a = &(*(struct stat_row *const *)left)->key;
	const struct stat_row_key *b = &(*(struct stat_row *const *)right)->key;
	int order = *(bool *)by_location ? 0 : compare(a->event, b->event);

	for (size_t i = 0; i < ARRAY_SIZE(a->ids); i++)
		order = order ?: compare(a->ids[i], b->ids[i]);
	return order ?: compare(a->event, b->event);
}

static void running_mean__add(struct running_mean *mean, double value, u32 nr_values)
{
	double distance = value - mean->mean;

	mean->mean += distance / nr_values;
	mean->squares += distance * (value - mean->mean);
}

/* Counters that never ran are taken to be like those of the row that did. */
static void finish_row(const struct stat_result *result, struct stat_row *row)
{
	double value = row->current.value;

	if (result->opts.scales && row->current.covered)
		value *= row->current.enabled / row->current.covered;
	running_mean__add(&row->count, value, result->nr_runs);
	row->is_unknown |= row->current.enabled && !row->current.covered;
	row->enabled += row->current.enabled;
	row->running += row->current.running;
	memset(&row->current, 0, sizeof(row->current));
}

void stat_result__add_run(struct stat_result *result, enum reading reading, u64 elapsed_ns)
{
	bool by_location = aggregation__needs_topology(result->opts.aggregation);
	size_t nr_known_rows = result->rows.nr;

	sum_coverage(result, reading);
	vec__for_each(row, &result->rows)
		(*row)->nr_cpus = 0;
	for (u32 event = 0; event < result->set->events.nr; event++)
		vec__for_each(counter, &result->set->events.at[event].counters)
			add_counter(result, event, counter, reading);
	if (!nr_known_rows)
		add_unsupported_rows(result);
	if (result->rows.nr != nr_known_rows)
		qsort_r(result->rows.at, result->rows.nr, sizeof(*result->rows.at), compare_rows,
			&by_location);
	running_mean__add(&result->elapsed, (double)elapsed_ns, ++result->nr_runs);
	vec__for_each(row, &result->rows)
		finish_row(result, *row);
}

void stat_result__reset(struct stat_result *result)
{
	result->nr_runs = 0;
	result->elapsed = (struct running_mean){};
	vec__for_each(row, &result->rows)
		**row = (struct stat_row){ (*row)->key };
}

void stat_result__exit(struct stat_result *result)
{
	vec__exit(&result->rows);
	hash__exit(&result->by_key);
	hash__exit(&result->coverage);
	free(result->families);
	result->families = NULL;
}

const struct stat_row *stat_result__find_sibling(const struct stat_result *result,
						 const struct stat_row *row, u32 event)
{
	struct stat_row_key key = row->key;

	key.event = event;
	return hash__find(&result->by_key, &key, sizeof(key));
}

void stat_result__format_name(const struct stat_result *result, const struct stat_row *row,
			      struct buf *out)
{
	const struct event_family *family = &result->families[row->key.event];
	const struct stat_event *event = stat_result__get_event(result, row);
	bool merged = is_merged(result, row->key.event);

	buf__add_text(out,
		      family->is_hybrid && merged ? event->evsel->common_name : event->evsel->name);
	if (family->is_uncore && !merged && event->pmu)
		buf__printf(out, " [%s]", event->pmu);
}

double stat_result__get_error(const struct stat_result *result, const struct running_mean *mean)
{
	double nr_runs = result->nr_runs;

	return nr_runs > 1 ? sqrt(mean->squares / (nr_runs - 1) / nr_runs) : 0;
}
