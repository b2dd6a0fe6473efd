// SPDX-License-Identifier: GPL-2.0-only
/*
 * By default each record is one sample of one event, and its period is the sampling interval, so
 * that totals estimate operations. With --itrace, a record is instead a sample of period 1 of each
 * of perf's events that describes it.
 */
#include "util/auxtrace/arm-spe/events.h"

#define FIELDS                                                                      \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)
/* Fields that we give if the recorded event has them. */
#define OPTIONAL_FIELDS (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PHYS_ADDR)

/* In perf's order. Each is named after its bit. */
static const struct {
	char letter;
	enum spe_event event;
} itrace_events[] = {
	{ 'f', SPE_L1D_MISS },	   { 'f', SPE_L1D_ACCESS },    { 'm', SPE_LLC_MISS },
	{ 'm', SPE_LLC_ACCESS },   { 't', SPE_TLB_MISS },      { 't', SPE_TLB_ACCESS },
	{ 'b', SPE_MISPREDICTED }, { 'a', SPE_REMOTE_ACCESS },
};

static const struct sample_extras *make_extras(const struct spe_record *record,
					       struct arena *scratch)
{
	struct sample_extras *extras = arena__new(scratch, struct sample_extras);

	extras->addr = record->op == SPE_OP_BRANCH ? record->target : record->data_va;
	extras->phys_addr = record->data_pa;
	extras->weight = record->total_latency;
	extras->data_src = spe_record__data_src(record);
	return extras;
}

void evsel__decode_spe(const struct evsel *evsel, const void *data, struct arena *scratch,
		       struct sample *sample)
{
	const struct spe_events *events = evsel->source_data;
	const struct spe_record *record = data;

	sample->ip = record->pc;
	sample->misc = spe_record__cpumode(record);
	sample->cpu = record->cpu;
	sample->period = evsel->attr.sample_period;
	if (spe_record__has(record, SPE_TIMESTAMP) && events->clock->mult)
		sample->time = time_conv__to_ns(events->clock, record->timestamp);
	/* The size stays 0, so that only those who ask for the record see it. */
	sample->raw = data;
	sample->extras = events->has_extras ? make_extras(record, scratch) : &sample_no_extras;
}

static struct spe_selector *add_event(struct spe_events *events, struct evlist *evlist,
				      const struct perf_event_attr *attr, const char *name)
{
	struct evsel *evsel = evlist__add(evlist, attr);

	evsel__set_name(evsel, name, strlen(name));
	evsel->decode = evsel__decode_spe;
	evsel->source_data = events;
	events->at[events->nr].evsel = evsel;
	return &events->at[events->nr++];
}

static bool has_letter(const struct spe_opts *opts, char letter)
{
	return opts->itrace & BIT(strchr(SPE_ITRACE_LETTERS, letter) - SPE_ITRACE_LETTERS);
}

static void add_itrace_events(struct spe_events *events, struct evlist *evlist,
			      struct perf_event_attr attr, const struct spe_opts *opts)
{
	attr.sample_period = 1;
	for (size_t i = 0; i < ARRAY_SIZE(itrace_events); i++) {
		enum spe_event event = itrace_events[i].event;

		if (has_letter(opts, itrace_events[i].letter))
			add_event(events, evlist, &attr, spe_event__name(event))->events =
				BIT(event);
	}
	if (has_letter(opts, 'M'))
		add_event(events, evlist, &attr, "memory")->ops =
			BIT(SPE_OP_LOAD) | BIT(SPE_OP_STORE);
	if (has_letter(opts, 'i')) {
		attr.config = PERF_COUNT_HW_INSTRUCTIONS;
		attr.sample_period = opts->instructions_period;
		add_event(events, evlist, &attr, "instructions")->one_in = attr.sample_period;
	}
}

void spe_events__init(struct spe_events *events, struct evlist *evlist,
		      const struct evsel *recorded, const struct spe_setup *setup,
		      const struct env *env, const struct spe_opts *opts)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.sample_type = FIELDS,
		.sample_period = recorded ? spe_setup__interval(setup, env, recorded) : 1,
	};

	*events = (struct spe_events){ .clock = &setup->clock, .has_extras = !opts->records_only };
	if (recorded)
		attr.sample_type |= recorded->attr.sample_type & OPTIONAL_FIELDS;
	if (opts->itrace)
		add_itrace_events(events, evlist, attr, opts);
	else
		add_event(events, evlist, &attr, recorded ? recorded->name : "arm_spe");
}
