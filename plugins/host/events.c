// SPDX-License-Identifier: GPL-2.0-only
/* Inputs, events and the values that they sample, as plugins see them. */
#include "util/auxtrace/arm-spe/events.h"
#include "plugins/host/host.h"
#include "util/base/clock.h"

size_t perfx_session__nr_inputs(const struct perfx_session *host)
{
	return session__nr_machines(host->inv.session);
}

static const char *join_command_line(const struct env *env, size_t max_words, struct arena *arena)
{
	struct buf line __cleanup(buf__exit) = {};

	for (size_t i = 0; i < min(env->command_line.nr, max_words); i++)
		buf__printf(&line, "%s%s", i ? " " : "", env->command_line.at[i]);
	return line.size ? arena__strdup(arena, buf__text(&line)) : NULL;
}

/* Without a clock reference, the best that we know is that the file was written at the end. */
static u64 get_wall_clock_start(const struct machine *machine)
{
	const struct env *env = &machine->input.env;
	u64 modified_ns = timespec__ns(env->modified);
	u64 duration_ns = machine->last_time - machine->first_time;

	if (env->wall_clock_ns && machine->first_time)
		return env__wall_time(env, machine->first_time);
	return machine->input.stream.seekable && modified_ns > duration_ns ?
		       modified_ns - duration_ns :
		       0;
}

/* Those that a decoder of hardware trace adds come last. */
static size_t count_recorded_events(const struct input *input)
{
	size_t nr = input->evlist.events.nr;

	while (nr && input__has(input, INPUT_HAS_RECORDS) &&
	       input->evlist.events.at[nr - 1]->decode)
		nr--;
	return nr;
}

const struct perfx_input *perfx_session__input(struct perfx_session *host, size_t index)
{
	const struct machine *machine = session__machine(host->inv.session, index);
	const struct env *env = &machine->input.env;
	struct perfx_input input = {
		.size = sizeof(input),
		.name = machine->input.name,
		.hostname = env->hostname,
		.os_release = env->os_release,
		.arch = env->arch,
		.cpu_description = env->cpu_description,
		.perf_version = env->perf_version,
		.command_line = join_command_line(env, SIZE_MAX, &host->arena),
		.first_time_ns = machine->first_time,
		.last_time_ns = machine->last_time,
		.start_unix_ns = get_wall_clock_start(machine),
		.events = (const struct perfx_event *const *)machine->input.evlist.events.at,
		.nr_events = count_recorded_events(&machine->input),
		.public_command_line =
			join_command_line(env, env__find_workload(env) + 1, &host->arena),
	};

	return arena__copy(&host->arena, &input, sizeof(input));
}

size_t perfx_session__nr_events(const struct perfx_session *host)
{
	return session__nr_events(host->inv.session);
}

const struct perfx_event *perfx_session__event(const struct perfx_session *host, size_t index)
{
	return get_event(session__event(host->inv.session, index));
}

size_t perfx_event__index(const struct perfx_event *event)
{
	return get_evsel(event)->slot;
}

bool perfx_session__keeps_event(const struct perfx_session *host, const struct perfx_event *event)
{
	return filter__keeps_event(session__filter(host->inv.session), get_evsel(event));
}

const char *perfx_event__name(const struct perfx_event *event)
{
	return get_evsel(event)->name;
}

const char *perfx_event__common_name(const struct perfx_event *event)
{
	return get_evsel(event)->common_name ?: get_evsel(event)->name;
}

const char *perfx_event__canonical_name(const struct perfx_event *event, size_t *base_length)
{
	const char *name = evsel__get_canonical_name(get_evsel(event));

	*base_length = event_name__base_length(name);
	return name;
}

size_t perfx_event__base_length(const struct perfx_event *event)
{
	return event_name__base_length(get_evsel(event)->name);
}

bool perfx_event__is_unnamed(const struct perfx_event *event)
{
	return get_evsel(event)->is_unnamed;
}

bool perfx_event__is_sideband(const struct perfx_event *event)
{
	return get_evsel(event)->is_sideband;
}

bool perfx_event__is_clock(const struct perfx_event *event)
{
	return evsel__is_clock(get_evsel(event));
}

const char *perfx_event__unit(const struct perfx_event *event)
{
	return get_evsel(event)->has_other_unit ? NULL : get_evsel(event)->unit;
}

bool perfx_event__has_sample_counts(const struct perfx_event *event)
{
	return !get_evsel(event)->has_unknown_counts;
}

uint64_t perfx_session__count_lost(const struct perfx_session *host,
				   const struct perfx_event *event)
{
	u64 nr_lost = 0;

	for (size_t i = 0; i < session__nr_machines(host->inv.session); i++) {
		const struct machine *machine = session__machine(host->inv.session, i);

		vec__for_each(evsel, &machine->input.evlist.events)
			if ((*evsel)->slot == get_evsel(event)->slot)
				nr_lost += losses__of_event(&machine->losses, *evsel);
	}
	return nr_lost;
}

const char *perfx_session__describe_filters(struct perfx_session *host)
{
	struct buf text __cleanup(buf__exit) = {};

	filter_opts__format(&host->inv.opts.filter, &text);
	return arena__strdup(&host->arena, buf__text(&text));
}

const struct perf_event_attr *perfx_event__attr(const struct perfx_event *event)
{
	return &get_evsel(event)->attr;
}

bool perfx_event__has(const struct perfx_event *event, enum perfx_value value)
{
	static const u64 fields[PERFX_NR_VALUES] = {
		[PERFX_VALUE_TIME] = PERF_SAMPLE_TIME,
		[PERFX_VALUE_CPU] = PERF_SAMPLE_CPU,
		[PERFX_VALUE_MODE] = ~0ULL,
		[PERFX_VALUE_CGROUP] = PERF_SAMPLE_CGROUP,
		[PERFX_VALUE_DATA_ADDRESS] = PERF_SAMPLE_ADDR,
		[PERFX_VALUE_DATA_SOURCE] = PERF_SAMPLE_DATA_SRC,
		[PERFX_VALUE_CODE_PAGE_SIZE] = PERF_SAMPLE_CODE_PAGE_SIZE,
		[PERFX_VALUE_DATA_PAGE_SIZE] = PERF_SAMPLE_DATA_PAGE_SIZE,
		[PERFX_VALUE_CACHE_LATENCY] = PERF_SAMPLE_WEIGHT_STRUCT,
		[PERFX_VALUE_TOTAL_LATENCY] = PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT,
	};

	if (value == PERFX_VALUE_ISSUE_LATENCY || value == PERFX_VALUE_TRANSLATION_LATENCY)
		return get_evsel(event)->decode == evsel__decode_spe;
	return value < PERFX_NR_VALUES && evsel__has(get_evsel(event), fields[value]);
}

u64 sample__value(const struct sample *sample, enum perfx_value value)
{
	const struct spe_record *spe = sample__spe_record(sample);
	bool has_weight_parts = evsel__has(sample->evsel, PERF_SAMPLE_WEIGHT_STRUCT);

	switch (value) {
	case PERFX_VALUE_TIME:
		return sample->time;
	case PERFX_VALUE_CPU:
		return max(sample->cpu, 0);
	case PERFX_VALUE_MODE:
		return sample__cpumode(sample);
	case PERFX_VALUE_CGROUP:
		return sample->extras->cgroup;
	case PERFX_VALUE_DATA_ADDRESS:
		return sample->extras->addr;
	case PERFX_VALUE_DATA_SOURCE:
		return sample->extras->data_src;
	case PERFX_VALUE_CODE_PAGE_SIZE:
		return sample->extras->code_page_size;
	case PERFX_VALUE_DATA_PAGE_SIZE:
		return sample->extras->data_page_size;
	case PERFX_VALUE_CACHE_LATENCY:
		return has_weight_parts ? sample->extras->weight : 0;
	case PERFX_VALUE_TOTAL_LATENCY:
		return has_weight_parts ? sample->extras->weight2 : sample->extras->weight;
	case PERFX_VALUE_ISSUE_LATENCY:
		return spe ? spe->issue_latency : 0;
	case PERFX_VALUE_TRANSLATION_LATENCY:
		return spe ? spe->translation_latency : 0;
	default:
		return 0;
	}
}

uint64_t perfx_sample__value(const struct perfx_sample *sample, enum perfx_value value)
{
	return sample__value(get_sample(sample), value);
}

const char *perfx_session__cgroup_path(const struct perfx_session *host, uint32_t input,
				       uint64_t id)
{
	return machine__cgroup_path(session__machine(host->inv.session, input), id);
}
