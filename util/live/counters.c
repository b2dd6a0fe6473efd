// SPDX-License-Identifier: GPL-2.0-only
/*
 * Like perf itself, we make the system call: libperf cannot name a cgroup, or go on when one of the
 * threads has just ended.
 *
 * A group is opened as a unit on each thread and CPU. If the kernel rejects one of its events, that
 * event falls back to a weaker configuration, and the whole group is opened again.
 */
#include "util/live/counters.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/live/fallback.h"
#include "util/live/open-error.h"

#define MAX_GROUP_ATTEMPTS  16
#define MAX_ATTACH_ATTEMPTS 3

/* A leader and its members, or one event that is in no group. */
struct group {
	struct live_event **members;
	size_t size;
	struct live_event *failed; /* the event that caused the last error */
};

static int add_counter(struct live_event *event, int cpu, pid_t tid)
{
	struct perf_event_attr *attr = &event->attr;
	int group_fd = event->leader == event ? -1 : vec__last(&event->leader->counters).fd;
	struct counter counter = { .cpu = cpu, .tid = tid };

	/* Since Linux 6.12.124, a call chain with kernel frames needs privilege by itself. */
	if (attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		attr->exclude_callchain_kernel = 1;
	counter.fd = event->cgroup ? attr__open(attr, event->cgroup_fd, cpu, group_fd,
						PERF_FLAG_PID_CGROUP) :
				     attr__open(attr, tid, cpu, group_fd, 0);
	if (counter.fd < 0)
		return counter.fd;
	if (ioctl(counter.fd, PERF_EVENT_IOC_ID, &counter.id) ||
	    (event->filter && ioctl(counter.fd, PERF_EVENT_IOC_SET_FILTER, event->filter))) {
		close(counter.fd);
		return -EBADMSG;
	}
	vec__push(&event->counters, counter);
	return 0;
}

/* Gives every event of @group one more counter, or else none of them. */
static int try_group(struct group *group, int cpu, pid_t tid)
{
	for (size_t i = 0; i < group->size; i++) {
		int err = group->members[i]->is_unsupported ?
				  0 :
				  add_counter(group->members[i], cpu, tid);

		if (!err)
			continue;
		group->failed = group->members[i];
		while (i--) {
			if (group->members[i]->is_unsupported)
				continue;
			close(vec__last(&group->members[i]->counters).fd);
			group->members[i]->counters.nr--;
		}
		return err;
	}
	return 0;
}

/*
 * A running thread races with us. If it ends after its leader is open, a member gets ENODEV. If it
 * clones, the kernel may swap its context with the child's, and a member gets EINVAL.
 */
static int open_group_on_thread(struct group *group, int cpu, pid_t tid, bool is_running)
{
	int err = try_group(group, cpu, tid);

	for (int attempt = 1;
	     attempt < MAX_GROUP_ATTEMPTS && is_running && (err == -ENODEV || err == -EINVAL) &&
	     group->failed != *group->members;
	     attempt++)
		err = try_group(group, cpu, tid);
	return err == -ESRCH ? 0 : err;
}

static bool runs_on_cpu(const struct live_event *leader, const struct live_target *target,
			struct perf_cpu cpu)
{
	if (leader->pmu && leader->pmu->cpus && !perf_cpu_map__has(leader->pmu->cpus, cpu))
		return false;
	/* A program may be mapped on one CPU and sampled on another. */
	return live_event__is_dummy(leader) || !target->cpus ||
	       perf_cpu_map__has(target->cpus, cpu);
}

static int open_group_on_cpu(struct group *group, const struct live_target *target,
			     struct perf_cpu cpu, pid_t tid)
{
	int err;

	if (!runs_on_cpu(group->members[0], target, cpu))
		return 0;
	err = open_group_on_thread(group, cpu.cpu, tid, target->kind == TARGET_THREADS);
	/* A thread's event waits for an offline CPU, but a CPU's own event cannot. */
	return (err == -ENODEV || err == -ENOENT) && !perf_cpu_map__has(target->online, cpu) ? 0 :
											       err;
}

/* A counter needs no ring, so one descriptor can follow a thread over all CPUs. */
static bool counts_on_any_cpu(const struct live_event *leader, const struct live_target *target)
{
	const struct perf_event_attr *attr = &leader->attr;
	bool is_generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	if (!leader->is_counting || target->kind == TARGET_CPUS || target->cpus)
		return false;
	/* Without a PMU's type in a generic event, only the CPU selects the kind of core. */
	return !leader->pmu || !is_generic || attr->config >> PERF_PMU_TYPE_SHIFT;
}

static int open_uncore_group(struct group *group, const struct live_target *target)
{
	struct perf_cpu cpu;
	int index, err = 0;

	perf_cpu_map__for_each_cpu(cpu, index, group->members[0]->pmu->cpus)
		err = err ?: open_group_on_cpu(group, target, cpu, -1);
	return err;
}

static int open_group_everywhere(struct group *group, const struct live_target *target)
{
	const struct live_event *leader = group->members[0];
	struct perf_cpu cpu;
	int index, err = 0;

	for (size_t i = 0; i < group->size; i++)
		live_event__close(group->members[i]);
	if (leader->is_counting && live_event__is_uncore(leader))
		return open_uncore_group(group, target);
	vec__for_each(thread, &target->threads) {
		if (counts_on_any_cpu(leader, target))
			err = err   ?:
				      open_group_on_thread(group, -1, thread->tid,
							   target->kind == TARGET_THREADS);
		else
			perf_cpu_map__for_each_cpu(cpu, index, target->present)
				err = err ?: open_group_on_cpu(group, target, cpu, thread->tid);
	}
	return err;
}

static bool can_split(const struct group *group, int err)
{
	const struct live_event *event = group->failed;

	return err == -EINVAL && event->is_weak && event->leader != event && !event->samples_counts;
}

static void split_group(struct group *group, struct diag *diag)
{
	const struct live_event *leader = group->members[0];

	diag__warn(diag,
		   "the weak group of '%s' does not fit the PMU: its events are opened separately "
		   "and may be multiplexed",
		   leader->name);
	for (size_t i = 0; i < group->size; i++) {
		struct live_event *event = group->members[i];

		event->leader = event;
		event->nr_members = 1;
		event->attr.disabled = 1;
		event->attr.enable_on_exec = leader->attr.enable_on_exec;
		/* The member that did not fit has had its precision lowered in vain. */
		if (event->needs_max_precision)
			event->attr.precise_ip = MAX_PRECISION;
	}
	group->size = 1;
}

/* The rest of the group is still counted. If the leader was unsupported, the next event leads. */
static void skip_unsupported(struct group *group)
{
	struct live_event *old = group->members[0], *new;

	group->failed->is_unsupported = true;
	live_event__close(group->failed);
	if (group->failed != old || group->size == 1)
		return;
	new = *++group->members;
	new->nr_members = --group->size;
	old->nr_members = 1;
	new->pmu = new->pmu ?: old->pmu;
	new->attr.disabled = 1;
	new->attr.enable_on_exec = old->attr.enable_on_exec;
	for (size_t i = 0; i < group->size; i++)
		group->members[i]->leader = new;
}

static int report_error(const struct live_event *event, int err, enum target_kind target,
			struct diag *diag)
{
	if (err != -EBADMSG || !event->filter)
		return live_event__report_open_error(event, err, target, diag);
	diag__usage(diag, "the kernel rejects the filter '%s' for '%s'", event->filter,
		    event->name);
	diag__hint(diag, "%s/format lists the fields", event->tracepoint);
	return -EUSAGE;
}

static int open_group(struct group *group, const struct live_target *target,
		      struct fallbacks *fallbacks, struct diag *diag)
{
	for (;;) {
		int err = open_group_everywhere(group, target);

		if (!err)
			return 0;
		if (live_event__fall_back(group->failed, err, target->kind, fallbacks))
			continue;
		if (can_split(group, err))
			split_group(group, diag);
		else if (group->failed->is_counting &&
			 live_event__is_unsupported_error(group->failed, err))
			skip_unsupported(group);
		else
			return report_error(group->failed, err, target->kind, diag);
	}
}

static struct group get_group(const struct live_events *events, size_t leader_index)
{
	return (struct group){ events->all.at + leader_index,
			       events->all.at[leader_index]->nr_members };
}

static int open_groups(struct live_events *events, const struct live_target *target,
		       struct fallbacks *fallbacks)
{
	for (size_t i = 0; i < events->all.nr; i += events->all.at[i]->nr_members) {
		struct group group = get_group(events, i);
		int err = open_group(&group, target, fallbacks, events->diag);

		if (err)
			return err;
	}
	return 0;
}

static int open_cgroups(struct live_events *events)
{
	vec__for_each(event, &events->all) {
		if (!(*event)->cgroup || (*event)->cgroup_fd >= 0)
			continue;
		(*event)->cgroup_fd = cgroup__open((*event)->cgroup, events->diag);
		if ((*event)->cgroup_fd < 0)
			return (*event)->cgroup_fd;
	}
	return 0;
}

/* perf rejects an attr that is longer than its own, so a recording leaves out the unused tail. */
static void shorten_attrs(struct live_events *events)
{
	u32 size = PERF_ATTR_SIZE_VER5;

	vec__for_each(event, &events->all)
		for (u32 at = size; at < sizeof((*event)->attr); at += sizeof(u64))
			if (load_u64((const u8 *)&(*event)->attr + at, false))
				size = at + sizeof(u64);
	vec__for_each(event, &events->all)
		(*event)->attr.size = size;
}

static bool has_counters(const struct live_events *events)
{
	vec__for_each(event, &events->all)
		if ((*event)->counters.nr || (*event)->is_unsupported)
			return true;
	return false;
}

/*
 * A thread that starts while we attach inherits only the events that its parent had by then, and
 * nothing tells which those were. So everything is opened again, with that thread in the list.
 */
static int attach(struct live_events *events, struct live_target *target,
		  struct fallbacks *fallbacks)
{
	for (int attempt = 1;; attempt++) {
		int err = open_groups(events, target, fallbacks);
		size_t nr_new = err ? 0 : target__add_new_threads(target);

		if (!nr_new)
			return err;
		if (attempt < MAX_ATTACH_ATTEMPTS)
			continue;
		diag__warn(events->diag,
			   "%zu thread%s started while the events were being opened, "
			   "and may be missing",
			   nr_new, text__plural(nr_new));
		return 0;
	}
}

int live_events__open(struct live_events *events, struct live_target *target)
{
	struct fallbacks fallbacks = {};
	int err;

	file__allow_many();
	err = open_cgroups(events) ?: attach(events, target, &fallbacks);
	if (err)
		return err;
	if (!has_counters(events))
		return diag__error(events->diag, -ESRCH, "the threads to record have ended");
	shorten_attrs(events);
	fallbacks__warn(&fallbacks, events);
	return 0;
}

int live_events__open_cpu(struct live_events *events, const struct live_target *target, int cpu)
{
	int err = 0;

	for (size_t i = 0; i < events->all.nr && !err; i += events->all.at[i]->nr_members) {
		struct group group = get_group(events, i);

		err = open_group_on_cpu(&group, target, (struct perf_cpu){ cpu }, -1);
	}
	return err;
}

void live_event__enable(const struct live_event *event, bool on)
{
	if (event->leader != event)
		return;
	vec__for_each(counter, &event->counters)
		ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

u64 live_event__read_lost(const struct live_event *event, const struct counter *counter)
{
	/* A value, an id and the lost count; for a group, their number and then each member's. */
	size_t first = !!(event->attr.read_format & PERF_FORMAT_GROUP);
	size_t size = (1 + 3 * event->leader->nr_members) * sizeof(u64);
	u64 *words, lost = 0;
	ssize_t got;

	if (!(event->attr.read_format & PERF_FORMAT_LOST))
		return 0;
	words = mem__alloc(size);
	got = read(counter->fd, words, size);
	for (size_t i = first; got > 0 && i + 3 <= got / sizeof(u64); i += 3)
		if (words[i + 1] == counter->id)
			lost = words[i + 2];
	free(words);
	return lost;
}
