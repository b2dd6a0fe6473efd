// SPDX-License-Identifier: GPL-2.0-only
/* Says what an input lacks for an analysis, and how to make a recording that has it. */
#include "util/base/text.h"
#include "util/timeline/trace-state.h"

/* The share of time or events, in percent, from which a result's holes are worth a warning. */
#define WARN_THRESHOLD_PERCENT 1

static bool exceeds_threshold(u64 part, u64 total)
{
	return (double)part > (double)total * WARN_THRESHOLD_PERCENT / 100;
}

static const struct evsel *find_tracepoint(const struct machine *machine, const char *name)
{
	vec__for_each(evsel, &machine->input.evlist.events)
		if (name && evsel__is_tracepoint(*evsel, name))
			return *evsel;
	return NULL;
}

static bool was_recorded(const struct trace_state *trace_state,
			 const struct trace_analysis *analysis)
{
	for (size_t i = 0; i < ARRAY_SIZE(analysis->needs); i++)
		if (find_tracepoint(trace_state->machine, analysis->needs[i][0]) &&
		    find_tracepoint(trace_state->machine, analysis->needs[i][1]))
			return true;
	return analysis->bit == TRACE_THREADS && trace_state->has_switch_records;
}

static bool has_missing_stacks(const struct trace_state *trace_state)
{
	const struct span_stats *stats = &trace_state->queue.stats;

	return trace_state->tracer->needs_stacks && stats->nr_stackless_waits > stats->nr_waits / 2;
}

static void suggest_recording(const struct trace_state *trace_state,
			      const struct trace_analysis *analysis)
{
	const struct tracer *tracer = trace_state->tracer;
	const char *ticks = tracer->splits_at_ticks ? " -e cpu-clock" : "";
	struct diag *diag = trace_state->machine->input.diag;

	/* The activity of lock holders needs two presets in one recording. */
	if ((tracer->subjects & TRACE_LOCK_RELEASES) && (tracer->subjects & TRACE_THREADS)) {
		diag__hint(diag, "perfx record -a --preset lock,offcpu");
		return;
	}
	if (!analysis->preset) {
		diag__hint(diag, "perfx record -a -g -e %s", analysis->events);
		return;
	}
	diag__hint(diag, "perfx record -a --preset %s", *ticks ? "offcpu" : analysis->preset);
	diag__hint(diag, "or: perf record -a -g -e %s%s", analysis->events, ticks);
	if (analysis->bit == TRACE_THREADS &&
	    (!trace_state->has_switch_records || has_missing_stacks(trace_state)))
		diag__hint(diag,
			   "or, for one command and with no wakers: perf record -g --switch-events "
			   "--sample-cpu -e context-switches/period=1/%s COMMAND",
			   ticks);
}

static int report_missing_events(const struct trace_state *trace_state,
				 const struct trace_analysis *analysis)
{
	const struct input *input = &trace_state->machine->input;
	int err = 0;

	/* An empty or truncated input may have been meant to have the events. */
	if (trace_state->machine->nr_samples && !input->diag->is_corrupt)
		err = diag__error(input->diag, -ENODATA, "'%s' does not record %s", input->name,
				  analysis->name);
	else
		diag__warn(input->diag, "'%s' does not record %s", input->name, analysis->name);
	suggest_recording(trace_state, analysis);
	return err;
}

/* A recording of whole CPUs opens each event once on each. */
u32 trace_state__nr_cpus_left_out(const struct trace_state *trace_state)
{
	const struct evsel *evsel = find_tracepoint(trace_state->machine, "sched_switch");
	u32 nr_online = trace_state->machine->input.env.nr_cpus_online;

	if (!trace_state->is_system_wide || !evsel || !evsel->ids.nr)
		return 0;
	return nr_online - min(evsel->ids.nr, nr_online);
}

/* These two return whether another recording would fix what they warn of. */
static bool warn_of_states(const struct trace_state *trace_state)
{
	const struct input *input = &trace_state->machine->input;
	const struct span_stats *stats = &trace_state->queue.stats;
	bool was_lost = trace_state->queue.gaps.nr;

	if (trace_state__nr_cpus_left_out(trace_state)) {
		diag__warn(
			input->diag,
			"'%s' leaves out %u of %u CPUs: a thread that ran there may seem to wait",
			input->name, trace_state__nr_cpus_left_out(trace_state),
			input->env.nr_cpus_online);
		return true;
	}
	if (exceeds_threshold(stats->unknown_ns, stats->state_ns)) {
		diag__warn(input->diag,
			   "the state of threads in '%s' is unknown for %.1f%% of their time: %s",
			   input->name, percent_of(stats->unknown_ns, stats->state_ns),
			   was_lost ? "events were lost" : "it lacks some of their switches");
		return !was_lost;
	}
	if (has_missing_stacks(trace_state)) {
		diag__warn(input->diag, "'%s' does not record where threads went to sleep",
			   input->name);
		return true;
	}
	if (exceeds_threshold(stats->nr_waits_without_wakeup, stats->nr_waits)) {
		diag__warn(input->diag,
			   "'%s' lacks the wakeup of %" PRIu64 " of %" PRIu64
			   " waits, so their time on a run queue counts as blocked",
			   input->name, stats->nr_waits_without_wakeup, stats->nr_waits);
		return true;
	}
	return false;
}

static bool warn_of_pairs(const struct trace_state *trace_state,
			  const struct trace_analysis *analysis)
{
	const struct input *input = &trace_state->machine->input;
	const struct span_stats *stats = &trace_state->queue.stats;
	bool is_many = exceeds_threshold(stats->nr_unpaired, stats->nr_pairs);

	if (trace_state->tracer->is_optional || !stats->nr_unpaired)
		return false;
	(is_many ? diag__warn : diag__verbose)(
		input->diag,
		"%" PRIu64 " event%s in '%s' cannot be paired, so the duration is unknown",
		stats->nr_unpaired, text__plural(stats->nr_unpaired), input->name);
	return is_many && analysis->bit == TRACE_REQUESTS && !trace_state->is_system_wide &&
	       !trace_state->queue.gaps.nr;
}

int trace_state__check_events(const struct trace_state *trace_state)
{
	bool has_checked_pairs = false; /* the analyses share one count of unpaired events */
	int err = 0;

	vec__for_each(analysis, &trace_state->tracer->analyses) {
		bool is_incomplete = false;

		if (!was_recorded(trace_state, analysis)) {
			if (!trace_state->tracer->is_optional)
				err = err ?: report_missing_events(trace_state, analysis);
		} else if (analysis->bit == TRACE_THREADS) {
			/* Only the states inside calls matter, which their user checks. */
			is_incomplete =
				!trace_state->tracer->call_types.nr && warn_of_states(trace_state);
		} else if (!has_checked_pairs) {
			is_incomplete = warn_of_pairs(trace_state, analysis);
			has_checked_pairs = true;
		}
		if (is_incomplete)
			suggest_recording(trace_state, analysis);
	}
	return err;
}
