// SPDX-License-Identifier: GPL-2.0-only
#include "util/auxtrace/arm-spe/source.h"

static bool inspect(void *inspector, struct entry *entry)
{
	struct spe_attribution *attribution = inspector;
	bool has_context = entry->evsel && entry->evsel->decode == evsel__decode_spe &&
			   entry->pid != SPE_PID_PENDING;

	if (!entry->evsel)
		spe_attribution__process_record(attribution, entry);
	else if (entry->evsel->decode == evsel__decode_spe)
		spe_attribution__assign(attribution, entry);
	else
		spe_attribution__process_sample(attribution, entry);
	return has_context;
}

/* With --tail-synthesize, the kind of trace is told only at the end. */
static bool may_have_spe(const struct input *input)
{
	if (!input__has(input, INPUT_HAS_RECORDS) || !input->sources.nr || !input->evlist.events.nr)
		return false;
	return input->auxtrace_type ? input->auxtrace_type == AUXTRACE_ARM_SPE :
				      input->env.features[FEATURE_AUXTRACE].present;
}

static void read_events(struct spe *spe)
{
	const struct evlist *evlist = &spe->input->evlist;

	vec__for_each(evsel, &evlist->events) {
		spe->attribution.has_all_switches |= (*evsel)->attr.context_switch;
		if (!spe->recorded && (*evsel)->attr.type == spe->setup.pmu_type)
			spe->recorded = *evsel;
	}
	/* The conversion leads to perf's own clock, whatever -k chose for the other records. */
	spe->attribution.is_timed = spe->setup.clock.mult && input__is_timed(spe->input) &&
				    !evlist->events.at[0]->attr.use_clockid &&
				    (!spe->recorded || spe_event__has_timestamps(spe->recorded));
	/* It never has samples: perfx synthesizes those, under an event of the same name. */
	if (spe->recorded)
		spe->recorded->is_sideband = true;
}

static void add_sources(struct spe *spe)
{
	struct input *input = spe->input;
	const struct spe_queue *queue;

	if (!hash__nr(&spe->index.queues))
		return;
	read_events(spe);
	spe_events__init(&spe->events, &input->evlist, spe->recorded, &spe->setup, &input->env,
			 spe->opts);
	hash__for_each(queue, &spe->index.queues)
		vec__push(&input->sources, spe_source__new(spe, queue));
	input->inspect = inspect;
	input->inspector = &spe->attribution;
	input->decodes_trace = true;
}

static void delete_spe(struct auxtrace *auxtrace)
{
	struct spe *spe = container_of(auxtrace, struct spe, auxtrace);

	spe_setup__exit(&spe->setup);
	spe_index__exit(&spe->index);
	spe_attribution__exit(&spe->attribution);
	free(spe);
}

static int attach_spe(const struct spe_opts *opts, struct input *input, struct auxtrace **result)
{
	struct spe *spe = mem__zalloc(1, sizeof(*spe));
	int err;

	spe->auxtrace = (struct auxtrace){ spe__finish, spe__summarize, delete_spe };
	spe->input = input;
	spe->opts = opts;
	spe_attribution__init(&spe->attribution, &spe->setup.clock);
	err = opts->raw ? spe_index__cover(&spe->index, input) :
			  spe_index__build(&spe->index, input, &spe->setup, &spe->attribution);
	if (err || !(opts->raw || spe->setup.has_info)) {
		delete_spe(&spe->auxtrace);
		return err;
	}
	add_sources(spe);
	*result = &spe->auxtrace;
	return 0;
}

static int attach_if_present(const struct auxtrace_opts *decoder, struct input *input,
			     struct auxtrace **result)
{
	const struct spe_opts *opts = container_of(decoder, const struct spe_opts, decoder);
	int err = 0;

	*result = NULL;
	if (!opts->skip && (opts->raw || may_have_spe(input)))
		err = attach_spe(opts, input, result);
	if (!err && opts->itrace && !*result)
		diag__warn(input->diag, "--itrace has no Arm SPE records to work on in '%s'",
			   input->name);
	return err;
}

const struct auxtrace_opts *spe_opts__get_decoder(struct spe_opts *opts)
{
	opts->decoder = (struct auxtrace_opts){ attach_if_present, opts->raw };
	return &opts->decoder;
}

struct spe *machine__get_spe(const struct machine *machine)
{
	struct auxtrace *auxtrace = machine->auxtrace;

	return auxtrace && auxtrace->delete == delete_spe ?
		       container_of(auxtrace, struct spe, auxtrace) :
		       NULL;
}

enum spe_core spe__core(const struct spe *spe, const struct spe_queue *queue)
{
	return (enum spe_core)spe->opts->core ?:
		       spe_setup__core(&spe->setup, &spe->input->env, queue->cpu);
}
