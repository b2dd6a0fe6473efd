// SPDX-License-Identifier: GPL-2.0-only
#include "tools/stat/counting.h"

#include <stdio.h>
#include <unistd.h>

#include "util/base/sysfs.h"
#include "util/base/text.h"
#include "util/live/config.h"
#include "util/live/counters.h"
#include "util/pmu/parse-events.h"

#define CPU_DIRECTORY "%s/devices/system/cpu/cpu%d"

static bool has_core_event(const struct pmus *pmus, const char *name)
{
	vec__for_each(pmu, &pmus->all)
		if (pmu->is_core && pmu__has_event(pmu, name))
			return true;
	return false;
}

int counting__add_default_events(struct live_events *events, bool counts_cpus)
{
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	int err = live_events__parse(events, counts_cpus ? "cpu-clock" : "task-clock");

	err = err   ?:
		      live_events__parse(events,
					 "context-switches,cpu-migrations,page-faults,cycles");
	for (size_t i = 0; i < ARRAY_SIZE(stalls) && !err; i++)
		if (has_core_event(&events->pmus, stalls[i]))
			err = live_events__parse(events, stalls[i]);
	return err ?: live_events__parse(events, "instructions,branches,branch-misses");
}

int counting__add_detailed_events(struct live_events *events, unsigned int level)
{
	static const struct {
		unsigned int level;
		const char *events;
	} lists[] = {
		{ 1, "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses" },
		{ 2, "L1-icache-loads,L1-icache-load-misses" },
		{ 2, "dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses" },
		{ 3, "L1-dcache-prefetches,L1-dcache-prefetch-misses" },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(lists) && lists[i].level <= level && !err; i++)
		err = live_events__parse(events, lists[i].events);
	return err;
}

static struct cpu_location read_cpu_location(const char *sysfs, int cpu)
{
	struct list nodes __cleanup(list__exit) = {};
	s64 die = sysfs__read_number(0, CPU_DIRECTORY "/topology/die_id", sysfs, cpu);

	sysfs__glob(&nodes, CPU_DIRECTORY "/node[0-9]*", sysfs, cpu);
	return (struct cpu_location){
		.socket = sysfs__read_number(-1, CPU_DIRECTORY "/topology/physical_package_id",
					     sysfs, cpu),
		.die = max(die, 0),
		.core = sysfs__read_number(-1, CPU_DIRECTORY "/topology/core_id", sysfs, cpu),
		.node = nodes.nr ? atoi(text__basename(nodes.at[0]) + strlen("node")) : 0,
	};
}

static void read_topology(struct counting *counting)
{
	int nr_cpus = perf_cpu_map__max(counting->target.present).cpu + 1;

	for (int cpu = counting->set.cpus.nr; cpu < nr_cpus; cpu++)
		vec__push(&counting->set.cpus, read_cpu_location(counting->events->sysfs, cpu));
}

static void list_threads(struct counting *counting)
{
	vec__for_each(from, &counting->target.threads) {
		struct stat_thread *thread = vec__add(&counting->set.threads);
		char *comm = counting->target.kind == TARGET_THREADS ?
				     sysfs__read("/proc/%d/comm", from->tid) :
				     NULL;
		const struct list *command = &counting->opts->live->command;

		thread->tid = from->tid;
		snprintf(thread->comm, COMM_SIZE, "%s",
			 counting->target.kind == TARGET_COMMAND ? text__basename(command->at[0]) :
			 comm ?:
								   "");
		free(comm);
	}
}

/* The kernel raises these in kernel mode, so a count of user mode would be a false 0. */
static bool can_never_fire(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->exclude_kernel &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* Returns the index of @event among TOOL_EVENTS, or -1. */
static int get_tool_index(const struct live_event *event)
{
	int index;

	return live_event__is_dummy(event) && text__to_choice(TOOL_EVENTS, event->name, &index) ?
		       index :
		       -1;
}

/* Counters are opened in the order of the threads. */
static void list_counters(struct counting *counting, const struct live_event *from,
			  struct stat_event *event)
{
	const struct stat_set *set = &counting->set;
	u32 thread = 0;

	if (can_never_fire(&from->attr))
		return;
	vec__for_each(counter, &from->counters) {
		while (counter->tid != -1 && set->threads.at[thread].tid != counter->tid)
			thread++;
		vec__push(&event->counters, (struct stat_counter){ counter->cpu, thread });
		if (get_tool_index(from) >= 0)
			break;
	}
}

static void list_events(struct counting *counting)
{
	u32 leader = 0;

	vec__for_each(each, &counting->events->all) {
		const struct live_event *from = *each;
		struct stat_event *event =
			stat_set__add_event(&counting->set, &from->attr, from->name);

		leader = from->leader == from ? event->leader : leader;
		event->leader = leader;
		event->pmu = from->pmu ? from->pmu->name : NULL;
		event->cgroup = from->cgroup;
		event->unit = from->unit ?: event->unit;
		event->scale *= from->scale;
		list_counters(counting, from, event);
		if (from->is_per_package)
			read_topology(counting);
	}
}

static int open_first(struct counting *counting, pid_t workload)
{
	const struct stat_opts *opts = counting->opts;
	struct live_target *target = &counting->target;
	int err = target__init(target, &opts->live->target, workload, counting->events->diag);

	if (!err && target->kind == TARGET_CPUS &&
	    opts->result.aggregation == AGGREGATE_BY_THREAD) {
		target->kind = TARGET_THREADS;
		target->threads.nr = 0;
		target__add_process(target, -1);
		/* This sorts them, as opening would do afterwards. */
		target__add_new_threads(target);
	}
	err = err ?: live_events__configure_counting(counting->events, opts->live, target);
	if (!err && counting->events->all.nr)
		err = live_events__open(counting->events, target);
	if (err)
		return err;
	list_threads(counting);
	list_events(counting);
	if (aggregation__needs_topology(opts->result.aggregation))
		read_topology(counting);
	counting->is_open = true;
	return 0;
}

/*
 * The old descriptors are closed last. Closing the only one of a tracepoint would unregister it,
 * and wait for an RCU grace period.
 */
static int open_again(struct counting *counting, pid_t workload)
{
	VEC(int) old_fds __cleanup(vec__cleanup) = {};
	int err;

	counting->target.threads.at[0] = (struct target_thread){ workload, workload };
	counting->previous.nr = 0;
	vec__for_each(event, &counting->events->all) {
		vec__for_each(counter, &(*event)->counters)
			vec__push(&old_fds, counter->fd);
		(*event)->counters.nr = 0;
	}
	err = counting->events->all.nr ? live_events__open(counting->events, &counting->target) : 0;
	vec__for_each(fd, &old_fds)
		close(*fd);
	return err;
}

int counting__open(struct counting *counting, pid_t workload)
{
	if (!counting->is_open)
		return open_first(counting, workload);
	return counting->target.kind == TARGET_COMMAND ? open_again(counting, workload) : 0;
}

void counting__enable(const struct counting *counting, bool on)
{
	vec__for_each(event, &counting->events->all)
		if (!on || !(*event)->attr.enable_on_exec)
			live_event__enable(*event, on);
}

static bool repeats_package(const struct stat_set *set, const struct stat_event *event,
			    const struct stat_counter *counter)
{
	for (const struct stat_counter *earlier = event->counters.at; earlier < counter;
	     earlier++) {
		const struct cpu_location *a = &set->cpus.at[max(earlier->cpu, 0)];
		const struct cpu_location *b = &set->cpus.at[max(counter->cpu, 0)];

		if (a->socket == b->socket && a->die == b->die)
			return true;
	}
	return false;
}

static void add_increase(struct stat_counter *counter, struct count increase)
{
	stat_counter__update(counter, (struct count){ counter->total.value + increase.value,
						      counter->total.enabled + increase.enabled,
						      counter->total.running + increase.running });
}

/*
 * @reading is what the kernel has for counter @index of the event. It is NULL for a pinned event
 * that did not fit the PMU, which then counts as enabled but not running.
 */
static void store_reading(struct counting *counting, size_t event_index, size_t index,
			  const struct count *reading)
{
	const struct live_event *live = counting->events->all.at[event_index];
	struct stat_event *event = &counting->set.events.at[event_index];
	struct count *previous, current;

	if (index >= event->counters.nr || get_tool_index(live) >= 0 ||
	    (live->is_per_package &&
	     repeats_package(&counting->set, event, &event->counters.at[index])))
		return;
	/* Groups are read in the same order each time. */
	vec__extend(&counting->previous, counting->nr_read + 1);
	previous = &counting->previous.at[counting->nr_read++];
	current = reading ? *reading :
			    (struct count){ previous->value, previous->enabled + 1,
					    previous->running };
	add_increase(&event->counters.at[index],
		     (struct count){ current.value - (live->is_snapshot ? 0 : previous->value),
				     current.enabled - previous->enabled,
				     current.running - previous->running });
	*previous = current;
}

/*
 * A single event reads as its value and the two times. A group reads as its size, the two times and
 * then each member's value.
 */
static int read_group(struct counting *counting, size_t first, size_t index)
{
	struct live_event **members = counting->events->all.at + first, *leader = members[0];
	const u64 *words, *value;
	ssize_t size;

	vec__extend(&counting->words, 3 + leader->nr_members);
	words = counting->words.at;
	size = read(leader->counters.at[index].fd, counting->words.at,
		    counting->words.nr * sizeof(u64));
	if (size < 0)
		return diag__cannot(counting->events->diag, -errno, "read event", leader->name);
	value = leader->attr.read_format & PERF_FORMAT_GROUP ? words + 3 : words;
	for (size_t i = 0; i < leader->nr_members; i++) {
		const struct count reading = { *value, words[1], words[2] };

		if (members[i]->is_unsupported)
			continue;
		store_reading(counting, first + i, index, size ? &reading : NULL);
		value++;
	}
	return 0;
}

int counting__read(struct counting *counting, u64 elapsed_ns, struct cpu_times times)
{
	const u64 tool_values[] = { elapsed_ns, times.user_ns, times.system_ns };
	int err = 0;

	counting->nr_read = 0;
	for (size_t i = 0; i < counting->events->all.nr; i++) {
		const struct live_event *event = counting->events->all.at[i];
		int tool = get_tool_index(event);

		for (size_t index = 0; event->leader == event && index < event->counters.nr;
		     index++)
			err = err ?: read_group(counting, i, index);
		if (tool >= 0 && event->counters.nr)
			add_increase(counting->set.events.at[i].counters.at,
				     (struct count){ tool_values[tool], elapsed_ns, elapsed_ns });
	}
	return err;
}

void counting__exit(struct counting *counting)
{
	target__exit(&counting->target);
	stat_set__exit(&counting->set);
	vec__exit(&counting->previous);
	vec__exit(&counting->words);
}
