// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CONTEXT packet gives the tid outright, but needs CONFIG_PID_IN_CONTEXTIDR and privilege.
 * Otherwise the record belongs to whichever task had its CPU at its time:
 *
 *  - SWITCH_CPU_WIDE records name both tasks of every switch.
 *  - SWITCH records, of a per-process recording, name only their own task. SPE is off while others
 *    run, so the latest task to switch in is the one.
 *  - Before a CPU's first switch, it is the task that this switch takes off the CPU.
 * - A task that is running when SPE starts may never switch, but ITRACE_START names it.
 *  - With no switch to go by, the CPU's latest sample of another event is a fair guess.
 */
#include "util/auxtrace/arm-spe/attribution.h"

#include "util/event/sample.h"

/* The task that has a CPU from some time on. */
struct current_task {
	u64 since;
	s32 pid, tid;
	enum spe_origin origin;
};

struct spe_cpu {
	VEC(struct current_task) history; /* never empty; those before @oldest are spent */
	size_t oldest;
	bool has_switched; /* the first pass has met a switch */
};

void spe_attribution__init(struct spe_attribution *attribution, const struct time_conv *clock)
{
	*attribution = (struct spe_attribution){ .clock = clock, .first_pids = HASH_OF(s32) };
}

void spe_attribution__exit(struct spe_attribution *attribution)
{
	vec__for_each(cpu, &attribution->cpus)
		vec__exit(&cpu->history);
	vec__exit(&attribution->cpus);
	hash__exit(&attribution->first_pids);
	arena__exit(&attribution->scratch);
}

static struct spe_cpu *find_cpu(struct spe_attribution *attribution, s32 number)
{
	if (number < 0 || number >= SPE_MAX_CPUS)
		return NULL;
	while (attribution->cpus.nr <= (size_t)number) {
		struct spe_cpu *cpu = vec__add(&attribution->cpus);

		vec__push(&cpu->history, (struct current_task){ .origin = SPE_FROM_UNKNOWN });
	}
	return &attribution->cpus.at[number];
}

/* Forgets those before it. */
static const struct current_task *get_current_task(struct spe_cpu *cpu, u64 time)
{
	while (cpu->oldest + 1 < cpu->history.nr && cpu->history.at[cpu->oldest + 1].since <= time)
		cpu->oldest++;
	return &cpu->history.at[cpu->oldest];
}

static void set_current_task(struct spe_cpu *cpu, u64 time, s32 pid, s32 tid,
			     enum spe_origin origin)
{
	const struct current_task *needed =
		get_current_task(cpu, time - min(time, SPE_MAX_DELAY_NS));

	if (cpu->oldest > cpu->history.nr / 2) {
		cpu->history.nr -= cpu->oldest;
		cpu->oldest = 0;
		memmove(cpu->history.at, needed, cpu->history.nr * sizeof(*needed));
	}
	vec__push(&cpu->history,
		  (struct current_task){ time, pid, tid, tid < 0 ? SPE_FROM_UNKNOWN : origin });
}

/* Puts the task that a switch leaves, or else the one that it enters, on @cpu. */
static void follow_switch(struct spe_cpu *cpu, u64 time, const struct record *record, bool leaves)
{
	const struct switch_record *other = &record->context_switch;

	if (!!(record->misc & PERF_RECORD_MISC_SWITCH_OUT) == leaves)
		set_current_task(cpu, time, record->pid, record->tid, SPE_FROM_SWITCH);
	else if (record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		set_current_task(cpu, time, other->other_pid, other->other_tid, SPE_FROM_SWITCH);
}

/* A @pid of -1 says that records tell the session of this thread in good time. */
void spe_attribution__prescan_thread(struct spe_attribution *attribution, s32 pid, s32 tid)
{
	bool is_new;
	s32 *first_pid = hash__intern(&attribution->first_pids, &tid, sizeof(tid), &is_new);

	if (is_new) {
		*first_pid = pid;
		attribution->nr_first_pids += pid >= 0;
	}
}

void spe_attribution__prescan_record(struct spe_attribution *attribution,
				     const struct record *record)
{
	struct spe_cpu *cpu =
		record_type__is_switch(record->type) ? find_cpu(attribution, record->cpu) : NULL;

	if (record->type == PERF_RECORD_FORK)
		spe_attribution__prescan_thread(attribution, -1, record->task.tid);
	else if (record->type == PERF_RECORD_COMM)
		spe_attribution__prescan_thread(attribution, record->comm.pid, record->comm.tid);
	else if (record->tid > 0)
		spe_attribution__prescan_thread(attribution, record->pid, record->tid);
	if (cpu && !cpu->has_switched) {
		cpu->has_switched = true;
		follow_switch(cpu, 0, record, true);
	}
}

static s32 *find_first_pid(const struct spe_attribution *attribution, s32 tid)
{
	return attribution->nr_first_pids ?
		       hash__find(&attribution->first_pids, &tid, sizeof(tid)) :
		       NULL;
}

/* From now on the session knows the thread, and will notice if its tid is used again. */
static void forget_first_pid(struct spe_attribution *attribution, s32 tid)
{
	s32 *pid = find_first_pid(attribution, tid);

	if (pid && *pid >= 0) {
		*pid = -1;
		attribution->nr_first_pids--;
	}
}

void spe_attribution__process_record(struct spe_attribution *attribution, const struct entry *entry)
{
	const struct record *record = entry->data;
	struct spe_cpu *cpu = find_cpu(attribution, record->cpu);

	if (record->type == PERF_RECORD_FORK) {
		forget_first_pid(attribution, record->task.tid);
	} else if (record->type == PERF_RECORD_COMM) {
		forget_first_pid(attribution, record->comm.tid);
	} else if (!cpu) {
		return;
	} else if (record_type__is_switch(record->type)) {
		follow_switch(cpu, entry->time, record, false);
	} else if (record->type == PERF_RECORD_ITRACE_START && attribution->has_all_switches) {
		set_current_task(cpu, entry->time, record->pid, record->tid, SPE_FROM_SWITCH);
	} else if (record->type == PERF_RECORD_LOST) {
		/* A switch may be among them. */
		set_current_task(cpu, entry->time, -1, -1, SPE_FROM_UNKNOWN);
		attribution->has_lost_records = true;
	}
}

void spe_attribution__process_sample(struct spe_attribution *attribution, const struct entry *entry)
{
	struct spe_cpu *cpu;
	struct sample sample;

	forget_first_pid(attribution, entry->tid);
	arena__reset(&attribution->scratch);
	if (evsel__parse_sample(entry->evsel, entry->data, &attribution->scratch, &sample))
		return;
	cpu = find_cpu(attribution, sample.cpu);
	if (cpu && vec__last(&cpu->history).origin != SPE_FROM_SWITCH)
		set_current_task(cpu, entry->time, sample.pid, sample.tid, SPE_FROM_SAMPLE);
}

static enum spe_origin ask_cpu(struct spe_attribution *attribution, const struct spe_record *record,
			       struct entry *entry)
{
	const struct current_task *current_task = NULL;

	if (attribution->is_timed && spe_record__has(record, SPE_TIMESTAMP) &&
	    (size_t)record->cpu < attribution->cpus.nr)
		current_task =
			get_current_task(&attribution->cpus.at[record->cpu],
					 time_conv__to_ns(attribution->clock, record->timestamp));
	if (!current_task || current_task->origin == SPE_FROM_UNKNOWN)
		return entry->tid >= 0 ? SPE_FROM_BUFFER : SPE_FROM_UNKNOWN;
	entry->pid = current_task->pid;
	entry->tid = current_task->tid;
	return current_task->origin;
}

void spe_attribution__assign(struct spe_attribution *attribution, struct entry *entry)
{
	const s32 *first_pid;

	if (entry->pid == SPE_PID_PENDING) {
		struct spe_record *record = (struct spe_record *)entry->data;
		enum spe_origin origin;

		entry->pid = -1;
		origin = ask_cpu(attribution, record, entry);
		/* Under --itrace a record has several entries, and a worker may have the first. */
		if (record->origin == SPE_UNASSIGNED) {
			record->origin = origin;
			attribution->nr_records[origin]++;
		}
	}
	first_pid = entry->pid < 0 ? find_first_pid(attribution, entry->tid) : NULL;
	if (first_pid)
		entry->pid = *first_pid;
}

const char *spe_origin__name(enum spe_origin origin)
{
	static const char *const names[SPE_NR_ORIGINS] = { "context", "switch", "sample",
							   "buffer" };

	return names[origin];
}
