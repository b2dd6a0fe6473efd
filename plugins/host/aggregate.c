// SPDX-License-Identifier: GPL-2.0-only
/* util/profile as plugins see it, with entries that stand for lost samples. */
#include "plugins/host/host.h"

#define LOOKAHEAD 16UL

static u64 get_value(const struct profile_field *field, struct worker *worker,
		     const struct sample *sample, const struct branch *branch)
{
	return sample__value(sample, (uintptr_t)field->context);
}

/* The measure of PERFX_PROFILE_TIMES. Its capacity is @nr rounded up to a power of 2. */
struct time_slices {
	struct perfx_time_slice *at;
	u32 nr;
	u32 last_time_ms; /* a copy, so that a new slice is written without a cache miss */
};

static void add_time_slice(const struct profile_measure *, void *sums, const struct sample *sample,
			   const struct branch *)
{
	struct time_slices *slices = sums;
	u32 time_ms = sample->time / NSEC_PER_MSEC;

	if (!sample->time || sample->time >= OFF_CPU_SUM_TIME)
		return;
	if (slices->nr && slices->last_time_ms == time_ms) {
		vec__last(slices).samples += sample__count(sample);
		vec__last(slices).period += sample->period;
		return;
	}
	if (!(slices->nr & (slices->nr - 1)))
		slices->at = mem__resize(slices->at, max(2UL * slices->nr, 1), sizeof(*slices->at));
	slices->at[slices->nr++] =
		(struct perfx_time_slice){ sample->period, sample__count(sample), time_ms };
	slices->last_time_ms = time_ms;
}

/* Nothing is known of a lost sample but its event, so no other filter can be said to keep it. */
static bool filters_could_keep_lost(const struct filter_opts *filter)
{
	return !filter->comms.nr && !filter->pids.nr && !filter->tids.nr && !filter->dsos.nr &&
	       !filter->symbols.nr && !filter->cpus && !filter->time;
}

struct sums {
	u64 samples, period;
};

/* The event's fixed period, else the mean of the samples that were kept. */
static u64 estimate_period(const struct evsel *evsel, const struct sums *kept, bool is_weighted)
{
	if (!is_weighted && !evsel->attr.freq && evsel->attr.sample_period)
		return evsel->attr.sample_period;
	return kept->samples ? kept->period / kept->samples : 1;
}

static void add_lost_of_input(struct perfx_session *host, const struct machine *machine,
			      const struct sums *by_slot)
{
	struct stack *stack = arena__zalloc(&host->arena, sizeof(*stack) + sizeof(void *));

	stack->self = frames__intern_marker(session__frames(host->inv.session), "[lost]");
	stack->frames[stack->nr++] = stack->self;
	vec__for_each(evsel, &machine->input.evlist.events) {
		u64 nr_lost = losses__of_event(&machine->losses, *evsel);

		if (!nr_lost || (*evsel)->is_sideband ||
		    !perfx_session__keeps_event(host, get_event(*evsel)))
			continue;
		vec__push(&host->lost_entries,
			  (struct perfx_entry){
				  .size = sizeof(struct perfx_entry),
				  .samples = nr_lost,
				  .period = nr_lost *
					    estimate_period(*evsel, &by_slot[(*evsel)->slot],
							    (*evsel)->has_other_unit ||
								    host->inv.opts.weight.latency),
				  .event = get_event(*evsel),
				  .stack = (const struct perfx_stack *)stack,
				  .pid = -1,
				  .tid = -1,
				  .input = machine->index,
				  .is_lost = true,
				  .values = host->values,
			  });
	}
}

static void add_lost_entries(struct perfx_session *host)
{
	struct session *session = host->inv.session;
	struct sums *by_slot = mem__zalloc(session__nr_events(session), sizeof(*by_slot));

	vec__for_each(entry, &host->profile.entries) {
		by_slot[(*entry)->evsel->slot].samples += (*entry)->samples;
		by_slot[(*entry)->evsel->slot].period += (*entry)->period;
	}
	for (size_t i = 0; i < session__nr_machines(session); i++)
		add_lost_of_input(host, session__machine(session, i), by_slot);
	free(by_slot);
}

int perfx_session__aggregate(struct perfx_session *host, unsigned int flags, uint64_t values)
{
	struct profile_opts opts = host->profile_opts;
	struct session *session = host->inv.session;
	bool needs_lost = host->lost ? host->lost > 0 : flags & PERFX_PROFILE_LOST;
	/* Lost events leave the states of threads unknown, and stand for no time themselves. */
	bool has_lost =
		!opts.off_cpu && !opts.wall && filters_could_keep_lost(&host->inv.opts.filter);
	int err = invocation__reject(&host->inv,
				     { host->lost > 0 && !has_lost, "lost",
				       "with --off-cpu, --wall or any filter but --event" });

	opts.stacks = flags & PERFX_PROFILE_STACKS;
	opts.symbols = true;
	opts.unbiased = flags & PERFX_PROFILE_ANY_ADDRESS;
	opts.by_comm = flags & PERFX_PROFILE_BY_COMM;
	opts.any_thread =
		flags & PERFX_PROFILE_ANY_THREAD && filter__is_empty(session__filter(session));
	if (flags & PERFX_PROFILE_TIMES && !opts.off_cpu && !opts.wall)
		opts.measure = (struct profile_measure){ sizeof(struct time_slices), add_time_slice,
							 .exit = vec__cleanup };
	for (uintptr_t value = 0; value < PERFX_NR_VALUES; value++)
		if (values & BIT(value))
			opts.fields[opts.nr_fields++] =
				(struct profile_field){ get_value, (void *)value };
	err = err ?: host__start_reading(host) ?: profile__collect(&host->profile, session, &opts);
	if (err)
		return err;
	host__resolve_frames(host);
	if (needs_lost && has_lost)
		add_lost_entries(host);
	return 0;
}

size_t perfx_session__nr_entries(const struct perfx_session *host)
{
	return host->profile.entries.nr + host->lost_entries.nr;
}

static void describe_thread(struct perfx_session *host, const struct thread *thread)
{
	const struct map *program = thread->main_map;

	host->entry_thread = thread;
	host->entry = (struct perfx_entry){
		.size = sizeof(host->entry),
		.comm = thread__final_comm(thread),
		.process_comm = thread__final_process_comm(thread),
		.program =
			program ? resolver__mapping(&host->resolver, program, program->dso) : NULL,
		.pid = thread->pid,
		.tid = thread->tid,
		.input = thread->machine->index,
		.image = thread->image,
		.values = host->values,
		.has_thread = thread->has_comm || thread->tid >= 0 ||
			      !input__has(&thread->machine->input, INPUT_HAS_SUMS),
	};
}

const struct perfx_entry *perfx_session__entry(struct perfx_session *host, size_t index)
{
	const struct profile *profile = &host->profile;
	const struct profile_entry *entry;

	if (index >= profile->entries.nr) {
		memset(host->values, 0, sizeof(host->values));
		return &host->lost_entries.at[index - profile->entries.nr];
	}
	/* Plugins go through the entries in order, and each is a cache miss. */
	entry = profile->entries.at[min(index + LOOKAHEAD, profile->entries.nr - 1)];
	__builtin_prefetch(profile__get_sums(profile, entry));
	__builtin_prefetch(&entry->evsel);
	entry = profile->entries.at[index];
	if (entry->thread != host->entry_thread)
		describe_thread(host, entry->thread);
	for (size_t i = 0; i < profile->opts.nr_fields; i++)
		host->values[(uintptr_t)profile->opts.fields[i].context] = entry->fields[i];
	host->entry.samples = entry->samples;
	host->entry.period = entry->period;
	host->entry.event = get_event(entry->evsel);
	host->entry.stack = (const struct perfx_stack *)entry->stack;
	if (profile->opts.measure.size) {
		const struct time_slices *slices = profile__get_sums(profile, entry);

		host->entry.slices = slices->at;
		host->entry.nr_slices = slices->nr;
	}
	return &host->entry;
}
