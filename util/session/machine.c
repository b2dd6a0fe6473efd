// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records change mutable state: a struct instance for each lifetime of a thread id, and a struct
 * process for each address space. Workers never read that state. Each sample instead gets a struct
 * thread, which is an immutable snapshot of it.
 *
 * Every change increments the machine's generation. An instance with an older generation takes a
 * new snapshot at its next sample. Snapshots are interned, so the pointer changes only if something
 * that this thread can observe has changed.
 */
#include "util/session/machine.h"

#include <stdio.h>
#include <sys/mman.h>

#include "util/base/text.h"
#include "util/session/machine-state.h"
#include "util/symbol/jit/jit.h"

#define MAX_INIT_DISTANCE (64 * MiB) /* from the end of a kernel's text */

/* Only a program below 4 GiB can be one, so most threads need no file. */
bool thread__is_32_bit(const struct thread *thread)
{
	const struct map *program = thread->main_map;
	const struct binary *code =
		program && program->end <= 4 * GiB ? dso__code_file(program->dso) : NULL;

	return code && !code->is_64_bit;
}

const char *thread__final_process_comm(const struct thread *thread)
{
	if (thread->process_comm[0] != ':' || !thread->instance)
		return thread->process_comm;
	return thread->instance->process->leader->public.first_comm ?: thread__final_comm(thread);
}

const struct map *thread__find_jit_map(const struct thread *thread, const struct map *under,
				       u64 address)
{
	/* A JIT may also describe code of its own program, whose file knows more. */
	if (under && under->dso->kind == DSO_FILE && dso__code_file(under->dso))
		return under;
	return maps__find(thread->jit_maps, address) ?: under;
}

u8 thread__guess_cpumode(const struct thread *thread, u64 address)
{
	if (maps__find(thread->maps, address))
		return PERF_RECORD_MISC_USER;
	return address__is_kernel(address) || maps__find(thread->kernel_maps, address) ?
		       PERF_RECORD_MISC_KERNEL :
		       PERF_RECORD_MISC_USER;
}

static const char *intern_name(struct machine_state *state, const char *name)
{
	return hash__intern_text(&state->names, name, strlen(name));
}

static struct instance **instance_slot(struct machine_state *state, s32 pid, s32 tid)
{
	/* Every thread has tid -1 in its last moments, so there the pid tells them apart. */
	s32 key[] = { tid, tid == -1 ? pid : 0 };

	return hash__intern(&state->instances, key, sizeof(key), NULL);
}

static struct instance *find_instance(struct machine_state *state, s32 pid, s32 tid);

static struct process *new_process(struct machine_state *state, s32 pid, struct instance *leader)
{
	struct process *process = arena__new(&state->arena, struct process);

	*process = (struct process){ .pid = pid, .image = state->nr_images++, .leader = leader };
	return process;
}

static void join_process(struct machine_state *state, struct instance *instance, s32 pid)
{
	instance->public.process = pid == instance->tid || pid == -1 ?
					   new_process(state, pid, instance) :
					   find_instance(state, pid, pid)->public.process;
	state->generation++;
}

static struct instance *new_instance(struct machine_state *state, s32 pid, s32 tid)
{
	struct instance *instance = arena__new(&state->arena, struct instance);
	char placeholder[16];

	snprintf(placeholder, sizeof(placeholder), ":%d", tid);
	instance->tid = tid;
	instance->placeholder = intern_name(state, placeholder);
	if (!tid)
		instance->public.first_comm = instance->public.last_comm =
			intern_name(state, "swapper");
	*instance_slot(state, pid, tid) = instance;
	state->recent[(u32)tid % NR_RECENT_INSTANCES] = NULL;
	join_process(state, instance, pid);
	return instance;
}

static struct instance *find_instance(struct machine_state *state, s32 pid, s32 tid)
{
	struct instance *instance = *instance_slot(state, pid, tid);

	if (instance && (pid == -1 || instance->public.process->pid == pid))
		return instance;
	/* A known tid under another pid has been reused, and we missed the FORK. */
	if (!instance || instance->public.process->pid != -1)
		return new_instance(state, pid, tid);
	if (pid == tid)
		instance->public.process->pid = pid;
	else
		join_process(state, instance, pid);
	state->generation++;
	return instance;
}

static const char *get_comm(const struct instance *instance)
{
	return instance->public.last_comm ?: instance->placeholder;
}

/* A forked process compiles into the memory that it inherited, but writes its own perf map. */
static struct process *separate_jit_code(struct machine *machine, struct process *process)
{
	if (process->shares_jit_names)
		process->maps = dsos__inherit_jit_maps(machine->dsos, process->maps, process->pid,
						       process->fork_time);
	process->shares_jit_names = false;
	return process;
}

static void refresh(struct machine *machine, struct instance *instance)
{
	struct machine_state *state = machine->state;
	struct process *process = separate_jit_code(machine, instance->public.process);
	const struct maps *spaces[] = { process->maps, process->jit_maps, state->kernel_maps,
					state->guest_maps };
	struct thread now = {
		.comm = get_comm(instance),
		.process_comm = get_comm(process->leader),
		.maps = process->maps,
		.jit_maps = process->jit_maps,
		.kernel_maps = state->kernel_maps,
		.guest_maps = state->guest_maps,
		.spaces = hash__digest(spaces, sizeof(spaces)),
		.main_map = process->main_map,
		.instance = &instance->public,
		.machine = machine,
		.pid = process->pid,
		.tid = instance->tid,
		.image = process->image,
		.has_comm = !!instance->public.last_comm,
	};

	process->series = NULL;
	instance->generation = state->generation;
	instance->public.now =
		hash__key(&state->threads, hash__intern(&state->threads, &now, sizeof(now), NULL));
}

const struct thread *machine__thread(struct machine *machine, s32 pid, s32 tid)
{
	struct machine_state *state = machine->state;
	struct instance **recent = &state->recent[(u32)tid % NR_RECENT_INSTANCES],
			*instance = *recent;

	/* SPE gives only the tid. */
	if (unlikely(!instance || instance->tid != tid ||
		     (instance->public.process->pid != pid && (pid != -1 || tid == -1))))
		*recent = instance = find_instance(state, pid, tid);
	if (unlikely(instance->generation != state->generation))
		refresh(machine, instance);
	return instance->public.now;
}

static bool is_in_process(struct machine_state *state, s32 tid, s32 pid)
{
	const struct instance *instance = *instance_slot(state, pid, tid);

	return instance && instance->public.process->pid == pid;
}

bool machine__are_ids_swapped(struct machine *machine, s32 pid, s32 tid)
{
	return pid != tid && !is_in_process(machine->state, tid, pid) &&
	       (is_in_process(machine->state, pid, tid) || is_in_process(machine->state, tid, tid));
}

static void rename_instance(struct instance *instance, const char *comm)
{
	instance->public.first_comm = instance->public.first_comm ?: comm;
	instance->public.last_comm = comm;
}

static void apply_comm(struct machine_state *state, const struct record *record)
{
	struct instance *instance = find_instance(state, record->comm.pid, record->comm.tid);
	struct process *process = instance->public.process;

	rename_instance(instance, intern_name(state, record->comm.name));
	if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC))
		return;
	/* If another thread calls exec, the main thread exits and that one takes its id. */
	instance->exit_time = 0;
	process->image = state->nr_images++;
	process->main_map = NULL;
	process->has_jit_code = process->shares_jit_names = false;
	process->maps_since_exec = process->jit_maps = NULL;
	process->series_since_exec = NULL;
	/* With no times, the old program's samples can still come, from another CPU's buffer. */
	process->exec_stage = record->time ? EXEC_LOADING : EXEC_DONE;
}

static void apply_fork(struct machine_state *state, const struct record *record)
{
	const struct task_record *task = &record->task;
	const struct instance *parent = find_instance(state, task->ppid, task->ptid);
	struct process *inherited = parent->public.process;
	/* A recorder makes up a FORK for each thread that it finds, in any order; maps follow. */
	bool was_found = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	struct instance *child =
		(was_found ? find_instance : new_instance)(state, task->pid, task->tid);

	if (parent->public.last_comm && !child->public.last_comm)
		rename_instance(child, parent->public.last_comm);
	if (task->pid != task->tid || was_found)
		return;
	inherited->series = child->public.process->series = NULL;
	child->public.process->maps = inherited->maps;
	child->public.process->jit_maps = inherited->jit_maps;
	child->public.process->has_jit_code = inherited->has_jit_code;
	child->public.process->shares_jit_names = inherited->has_jit_code;
	child->public.process->fork_time = record->time;
	if (record->time)
		child->public.process->main_map = inherited->main_map;
}

static void apply_exit(struct machine_state *state, const struct record *record)
{
	const s32 key[] = { record->task.tid, 0 };
	struct instance **instance = hash__find(&state->instances, key, sizeof(key));

	if (instance && *instance)
		(*instance)->exit_time = record->time;
	state->newest_exit_time = max(state->newest_exit_time, record->time);
}

static const struct maps *with_map(struct machine_state *state, const struct maps *maps,
				   const struct map *map, const void **series)
{
	return maps__update(maps, map->start, map->end, map, &state->arena, series);
}

static bool may_be_program(const struct map *map)
{
	return map->dso->kind == DSO_FILE && (map->prot & PROT_EXEC) &&
	       !text__ends_with(map->dso->name, ".so") && !strstr(map->dso->name, ".so.");
}

static void map_in_process(struct machine_state *state, struct process *process,
			   const struct map *map)
{
	if (process->exec_stage == EXEC_LOADED) {
		process->maps = process->maps_since_exec;
		process->series = process->series_since_exec;
		process->exec_stage = EXEC_DONE;
	} else if (process->exec_stage == EXEC_LOADING) {
		process->maps_since_exec =
			with_map(state, process->maps_since_exec, map, &process->series_since_exec);
		process->exec_stage = map->dso->kind == DSO_VDSO ? EXEC_LOADED : EXEC_LOADING;
	}
	process->maps = with_map(state, process->maps, map, &process->series);
	process->has_jit_code |= map->dso->kind == DSO_JIT;
	if (!process->main_map && may_be_program(map))
		process->main_map = map;
}

void machine__replay_jitdumps(struct machine *machine, u64 time)
{
	struct machine_state *state = machine->state;
	struct heap *replays = &state->replays;

	while (replays->nr && replays->at->key <= time) {
		struct replay *replay = heap__pop(replays);
		struct process *process = replay->process;

		if (process->image != replay->image)
			continue;
		if (jitdump__next_time(replay->dump) <= time) {
			process->jit_maps = jitdump__replay(replay->dump, process->jit_maps, time);
			state->generation++;
		}
		if (jitdump__next_time(replay->dump) != UINT64_MAX)
			heap__push(replays, jitdump__next_time(replay->dump), replay);
	}
	machine->next_jit_time = replays->nr ? replays->at->key : UINT64_MAX;
}

/*
 * The kernel reports a region again at each mprotect(), which JITs call all the time. A new version
 * of the address space would make all of the process's stacks new, and memory would grow with time.
 */
static bool is_redundant_map(const struct process *process, const struct map *map)
{
	const struct map *old = maps__find_covering(process->maps, map->start, map->end);

	if (!old || process->exec_stage != EXEC_DONE || (!process->main_map && may_be_program(map)))
		return false;
	return old->dso == map->dso && old->bias == map->bias && old->prot == map->prot &&
	       old->continues == map->continues &&
	       (map->dso->kind == DSO_JIT ? process->has_jit_code :
					    old->start == map->start && old->end == map->end);
}

static void apply_user_map(struct machine *machine, const struct record *record)
{
	struct machine_state *state = machine->state;
	struct process *process = separate_jit_code(
		machine, find_instance(state, record->mmap.pid, record->mmap.tid)->public.process);
	const struct address_space space = { process->maps, process->main_map };
	const struct map *map = dsos__map(machine->dsos, record, &space);

	if (map && dso__is_jitdump(map->dso)) {
		struct replay *replay = arena__new(&state->arena, struct replay);

		*replay = (struct replay){ map->dso, process, process->image };
		heap__push(&state->replays, 0, replay);
		machine->next_jit_time = 0;
	} else if (map && !is_redundant_map(process, map)) {
		map_in_process(state, process, map);
	}
}

/*
 * A kernel's map often ends at _etext, but its __init code follows, and the idle task of the boot
 * CPU was called from there. Returns how far that can reach.
 */
static u64 find_kernel_end(const struct maps *maps, const struct map *kernel)
{
	u64 end = min(kernel->end + min(MAX_INIT_DISTANCE, ~kernel->end), kernel->end | (GiB - 1));
	const struct map *other;

	while ((other = maps__floor(maps, end - 1)) && other->start >= kernel->end)
		end = other->start;
	return other && other->end > kernel->end ? kernel->end : end;
}

static void add_kernel_map(struct machine_state *state, const struct maps **maps,
			   const struct map *map)
{
	if (!map)
		return;
	if (map->dso->kind == DSO_KERNEL && map->pgoff && map->pgoff - map->start < GiB)
		*maps = maps__set(*maps, map->start, find_kernel_end(*maps, map), map,
				  &state->arena);
	else
		*maps = maps__set(*maps, map->start, map->end, map, &state->arena);
}

static void apply_map(struct machine *machine, const struct record *record)
{
	struct machine_state *state = machine->state;
	u8 cpumode = record__cpumode(record);

	if (record->type == PERF_RECORD_KSYMBOL || cpumode == PERF_RECORD_MISC_KERNEL)
		add_kernel_map(state, &state->kernel_maps, dsos__map(machine->dsos, record, NULL));
	else if (cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
		add_kernel_map(state, &state->guest_maps, dsos__map(machine->dsos, record, NULL));
	else
		apply_user_map(machine, record);
}

void machine__map_guest(struct machine *machine)
{
	add_kernel_map(machine->state, &machine->state->guest_maps, dsos__guest_map(machine->dsos));
	machine->state->generation++;
}

static void remove_ksymbol(struct machine_state *state, const struct ksymbol_record *ksymbol)
{
	const struct map *map = maps__find(state->kernel_maps, ksymbol->address);

	if (map && map->dso->kind == DSO_KSYMBOL)
		state->kernel_maps =
			maps__set(state->kernel_maps, map->start, map->end, NULL, &state->arena);
}

void machine__apply(struct machine *machine, const struct record *record)
{
	struct machine_state *state = machine->state;

	switch (record->type) {
	case PERF_RECORD_COMM:
		apply_comm(state, record);
		break;
	case PERF_RECORD_FORK:
		apply_fork(state, record);
		break;
	case PERF_RECORD_EXIT:
		apply_exit(state, record);
		return;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		apply_map(machine, record);
		break;
	case PERF_RECORD_KSYMBOL:
		if (record->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
			remove_ksymbol(state, &record->ksymbol);
		else
			apply_map(machine, record);
		break;
	case PERF_RECORD_CGROUP:
		*(const char **)hash__intern(&state->cgroups, &record->cgroup.id, sizeof(u64),
					     NULL) = intern_name(state, record->cgroup.path);
		return;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		losses__add(&machine->losses, &machine->input.evlist, record);
		return;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		losses__add_throttle(&machine->losses, record);
		return;
	default:
		return;
	}
	state->generation++;
}

const char *machine__cgroup_path(const struct machine *machine, u64 id)
{
	const char **path = hash__find(&machine->state->cgroups, &id, sizeof(id));

	return path ? *path : NULL;
}

void machine__init(struct machine *machine)
{
	machine->state = mem__zalloc(1, sizeof(*machine->state));
	machine->state->instances = HASH_OF(struct instance *);
	machine->state->cgroups = HASH_OF(const char *);
}

void machine_state__delete(struct machine_state *state)
{
	hash__exit(&state->instances);
	hash__exit(&state->threads);
	hash__exit(&state->names);
	hash__exit(&state->cgroups);
	vec__exit(&state->replays);
	arena__exit(&state->arena);
	free(state);
}

void machine__exit(struct machine *machine)
{
	machine_state__delete(machine->state);
	losses__exit(&machine->losses);
}

const char *sample__find_kernel_function(const struct sample *sample, u64 *address)
{
	const struct map *map = maps__find(sample->thread->kernel_maps, *address);
	const struct symbol *symbol =
		map ? dso__find_symbol(map->dso, map__offset(map, *address)) : NULL;

	if (!symbol)
		return NULL;
	*address = symbol->start + map->bias;
	return symbol__name(symbol, map->dso);
}
