// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/hits.h"

#include "util/profile/profile.h"
#include "util/symbol/search/search-log.h"

/* Returns the dso of a branch's target, or of a sample's data address. Else 0. */
static u64 get_other_dso(const struct profile_field *, struct worker *worker,
			 const struct sample *sample, const struct branch *branch)
{
	const struct thread *thread = sample->thread;
	u64 address = branch ? branch->to : sample->extras->addr;
	const struct map *map =
		address ?
			thread__find_map(thread, thread__guess_cpumode(thread, address), address) :
			NULL;

	/* An archive keeps the kernel symbols that have frames. */
	if (map && (map->dso->kind == DSO_KERNEL || map->dso->kind == DSO_MODULE))
		worker__frame(worker, thread, 0, address, 0);
	return map ? (uintptr_t)(map->continues ?: map)->dso : 0;
}

static void add_hit(struct hits *by_id, struct dso *dso, u64 nr_samples)
{
	if (!dso)
		return;
	vec__extend(by_id, dso->id + 1);
	by_id->at[dso->id] = (struct hit){ dso, by_id->at[dso->id].nr_samples + nr_samples, true };
}

static void add_entry(struct hits *by_id, const struct profile_entry *entry)
{
	add_hit(by_id, entry->self->site->dso, entry->is_branch ? 0 : entry->samples);
	add_hit(by_id, (struct dso *)(uintptr_t)entry->fields[0], 0);
	for (u32 i = 0; i < entry->stack->nr; i++)
		add_hit(by_id, entry->stack->frames[i]->site->dso, 0);
}

static void add_input(struct hits *hits, const struct profile *profile,
		      const struct machine *machine)
{
	struct hits by_id __cleanup(vec__cleanup) = {};

	for (struct dso *dso = NULL; (dso = dsos__next_executable(machine->dsos, dso));) {
		vec__extend(&by_id, dso->id + 1);
		by_id.at[dso->id].dso = dso;
	}
	vec__for_each(entry, &profile->entries)
		if ((*entry)->thread->machine == machine)
			add_entry(&by_id, *entry);
	vec__for_each(hit, &by_id)
		if (hit->dso && hit->dso->kind != DSO_ANONYMOUS && hit->dso->kind != DSO_NAMED)
			vec__push(hits, *hit);
}

int hits__collect(struct hits *hits, struct session *session, bool with_callers)
{
	const struct profile_opts query = {
		.stacks = with_callers,
		.with_branches = true,
		.any_thread = filter__is_empty(session__filter(session)),
		.nr_fields = 1,
		.fields = { { get_other_dso } },
	};
	struct profile profile __cleanup(profile__exit) = {};
	int err = profile__collect(&profile, session, &query);

	for (size_t i = 0; !err && i < session__nr_machines(session); i++)
		add_input(hits, &profile, session__machine(session, i));
	return err;
}
