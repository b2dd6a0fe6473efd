// SPDX-License-Identifier: GPL-2.0-only
/*
 * A copying garbage collector for a machine that is watched for a long time. Threads, names and
 * versions of address spaces lie in arenas, and refer to each other freely. So what can still be
 * sampled is copied to a new state, and the old arenas are freed whole.
 *
 * The next collection waits for at least as many changes as this one copied objects, so the cost
 * for each record is constant.
 */
#include "util/session/machine-state.h"

#define MIN_CHANGES 8192
/* A thread still runs, and is sampled, for a moment after its EXIT record. */
#define EXIT_GRACE_NS (NSEC_PER_SEC / 2)

struct collector {
	struct machine_state *state; /* the new one */
	struct hash copies;	     /* the address of an old object to that of its copy */
};

/* Sets *@is_new if the copy is new, and its pointers have yet to be followed. */
static void *copy_object(struct collector *collector, const void *old, size_t size, bool *is_new)
{
	void **copy = hash__intern(&collector->copies, &old, sizeof(old), is_new);

	if (*is_new)
		*copy = arena__copy(&collector->state->arena, old, size);
	return *copy;
}

static const char *copy_name(struct collector *collector, const char *name)
{
	return name ? hash__intern_text(&collector->state->names, name, strlen(name)) : NULL;
}

static const struct map *copy_map(const struct map *old, void *collector)
{
	bool is_new = false;
	struct map *map = old ? copy_object(collector, old, sizeof(*old), &is_new) : NULL;

	if (is_new)
		map->continues = copy_map(old->continues, collector);
	return map;
}

static const struct maps *copy_maps(struct collector *collector, const struct maps *old)
{
	const struct maps **copy = hash__intern(&collector->copies, &old, sizeof(old), NULL);

	*copy = *copy ?: maps__transform(old, copy_map, collector, &collector->state->arena);
	return *copy;
}

static struct instance *copy_instance(struct collector *collector, const struct instance *old);

static struct process *copy_process(struct collector *collector, const struct process *old)
{
	bool is_new;
	struct process *process = copy_object(collector, old, sizeof(*old), &is_new);

	if (!is_new)
		return process;
	process->maps = copy_maps(collector, old->maps);
	process->jit_maps = copy_maps(collector, old->jit_maps);
	process->maps_since_exec =
		old->exec_stage == EXEC_DONE ? NULL : copy_maps(collector, old->maps_since_exec);
	process->series = process->series_since_exec = NULL;
	process->main_map = copy_map(old->main_map, collector);
	process->leader = copy_instance(collector, old->leader);
	return process;
}

static struct instance *copy_instance(struct collector *collector, const struct instance *old)
{
	bool is_new;
	struct instance *instance = copy_object(collector, old, sizeof(*old), &is_new);
	const s32 key[] = { old->tid, 0 };

	if (!is_new)
		return instance;
	instance->placeholder = copy_name(collector, old->placeholder);
	instance->public.first_comm = copy_name(collector, old->public.first_comm);
	instance->public.last_comm = copy_name(collector, old->public.last_comm);
	instance->public.now = NULL;
	instance->public.process = copy_process(collector, old->public.process);
	/* A main thread that has exited must stay known while its process has other threads. */
	if (!hash__find(&collector->state->instances, key, sizeof(key)))
		*(struct instance **)hash__intern(&collector->state->instances, key, sizeof(key),
						  NULL) = instance;
	return instance;
}

static bool is_alive(const struct machine_state *state, const struct instance *instance)
{
	if (!instance || instance->tid == -1)
		return false;
	/* One that a stray sample created has no name and no maps, and never gets an EXIT. */
	if (!instance->public.last_comm && !instance->public.process->maps)
		return false;
	return !instance->exit_time ||
	       instance->exit_time + EXIT_GRACE_NS > state->newest_exit_time;
}

static void copy_instances(struct collector *collector, const struct machine_state *old)
{
	struct instance *const *slot;

	hash__for_each(slot, &old->instances) {
		struct instance *instance;

		if (!is_alive(old, *slot))
			continue;
		instance = copy_instance(collector, *slot);
		*(struct instance **)hash__intern(&collector->state->instances,
						  hash__key(&old->instances, slot),
						  hash__key_size(slot), NULL) = instance;
	}
}

/* After the instances: the dump of a process that was not copied is dropped. */
static void copy_replays(struct collector *collector, const struct machine_state *old)
{
	vec__for_each(entry, &old->replays) {
		struct replay replay = *(const struct replay *)entry->value;
		struct process *const *process =
			hash__find(&collector->copies, &replay.process, sizeof(replay.process));

		if (!process)
			continue;
		replay.process = *process;
		heap__push(&collector->state->replays, entry->key,
			   arena__copy(&collector->state->arena, &replay, sizeof(replay)));
	}
}

static void copy_cgroups(struct collector *collector, const struct machine_state *old)
{
	const char *const *path;

	hash__for_each(path, &old->cgroups)
		*(const char **)hash__intern(&collector->state->cgroups,
					     hash__key(&old->cgroups, path), sizeof(u64), NULL) =
			copy_name(collector, *path);
}

u64 machine__count_changes(const struct machine *machine)
{
	const struct machine_state *state = machine->state;

	return state->generation < state->next_compaction ?
		       0 :
		       state->generation - state->first_generation;
}

bool machine__compact(struct machine *machine)
{
	struct machine_state *old = machine->state, *state;
	struct collector collector = { .copies = HASH_OF(void *) };
	struct arena old_maps;

	if (old->generation < max(old->next_compaction, MIN_CHANGES))
		return false;
	machine__init(machine);
	collector.state = state = machine->state;
	state->generation = state->first_generation = old->generation + 1;
	state->nr_images = old->nr_images;
	state->newest_exit_time = old->newest_exit_time;
	state->kernel_maps = copy_maps(&collector, old->kernel_maps);
	state->guest_maps = copy_maps(&collector, old->guest_maps);
	copy_instances(&collector, old);
	copy_replays(&collector, old);
	copy_cgroups(&collector, old);
	state->next_compaction = state->generation + max(hash__nr(&collector.copies), MIN_CHANGES);
	hash__exit(&collector.copies);
	machine_state__delete(old);
	old_maps = dsos__take_maps(machine->dsos);
	arena__exit(&old_maps);
	return true;
}
