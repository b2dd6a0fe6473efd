// SPDX-License-Identifier: GPL-2.0-only
/* What the user must know before trusting a result. A healthy recording gets no word. */
#include "util/diagnostics/summary.h"
#include "util/base/text.h"
#include "util/diagnostics/truncated-stacks.h"
#include "util/diagnostics/unresolved.h"

/* A smaller share of lost samples is within the noise of sampling, and only -v mentions it. */
#define WARN_THRESHOLD_PERCENT 0.1
#define WARN_THROTTLED_PERCENT 1

static void hint_at_filters(const struct filter_opts *filters, const struct input *input,
			    struct diag *diag)
{
	const struct env *env = &input->env;

	if (filters->time && env->first_sample_ns < env->last_sample_ns)
		diag__hint(diag,
			   "--time goes by the recording's clock, which runs from %.6f to %.6f",
			   (double)env->first_sample_ns / NSEC_PER_SEC,
			   (double)env->last_sample_ns / NSEC_PER_SEC);
	else if (filters->pids.nr && !input__has(input, INPUT_HAS_RECORDS))
		diag__hint(diag, "text has process ids only from 'perf script -F +pid'; try --tid");
	else if (filters->comms.nr || filters->dsos.nr || filters->symbols.nr)
		diag__hint(diag, "give whole names, as 'perfx report --no-children' shows them");
}

static void report_no_samples(const struct session *session, const struct machine *machine,
			      struct diag *diag)
{
	const struct input *input = &machine->input;

	if (machine->nr_samples && !machine->nr_kept) {
		diag__warn(diag, "the filters keep none of the %" PRIu64 " samples in '%s'",
			   machine->nr_samples, input->name);
		hint_at_filters(&session__opts(session)->filter, input, diag);
	} else if (machine->nr_samples || diag->is_corrupt || machine->auxtrace ||
		   input->stats.undecoded_trace_bytes) {
		return;
	} else if (input->stats.records[PERF_RECORD_STAT]) {
		diag__warn(diag, "no samples in '%s': it holds the counts of perf stat record",
			   input->name);
		diag__hint(diag, "read it with 'perfx stat report'");
	} else if (!input->stats.records[PERF_RECORD_SWITCH] &&
		   !input->stats.records[PERF_RECORD_SWITCH_CPU_WIDE]) {
		diag__warn(diag,
			   "no samples in '%s': no event fired often enough while it was made",
			   input->name);
		diag__hint(diag, "record for longer, or with a higher -F or a lower -c");
	}
}

static u64 estimate_throttled(const struct machine *machine)
{
	u64 nr = 0;

	vec__for_each(evsel, &machine->input.evlist.events)
		if (!(*evsel)->is_sideband)
			nr += losses__estimate_throttled(&machine->losses, *evsel,
							 machine->nr_samples,
							 machine->last_time - machine->first_time);
	return nr;
}

static void report_throttling(const struct machine *machine, struct diag *diag)
{
	u64 nr_pauses = machine->input.stats.records[PERF_RECORD_THROTTLE];
	u64 missing = estimate_throttled(machine);
	double percent = percent_of(missing, missing + machine->nr_samples);
	bool exceeds_threshold =
		percent >= WARN_THROTTLED_PERCENT || nr_pauses * 100 > machine->nr_samples;

	if (!nr_pauses)
		return;
	(exceeds_threshold ? diag__warn : diag__verbose)(
		diag, "the kernel throttled sampling %" PRIu64 " time%s in '%s'%s", nr_pauses,
		text__plural(nr_pauses), machine->input.name,
		missing ? "" : " because it was too fast");
	if (missing)
		(exceeds_threshold ? diag__warn : diag__verbose)(
			diag, "about %.0f%% of the samples are missing from the counts", percent);
	diag__hint(diag, "record with a lower frequency (-F) or a longer period (-c)");
}

static void report_losses(const struct machine *machine, struct diag *diag)
{
	u64 lost = losses__of_events(&machine->losses, &machine->input.evlist);
	double percent = percent_of(lost, lost + machine->nr_samples);

	if (lost) {
		(percent >= WARN_THRESHOLD_PERCENT ? diag__warn : diag__verbose)(
			diag, "the kernel lost %" PRIu64 " sample%s (%.2f%%) while '%s' was made",
			lost, text__plural(lost), percent, machine->input.name);
		diag__hint(diag, "record with a larger buffer (-m) or a lower frequency (-F)");
	}
	report_throttling(machine, diag);
	if (machine->unfinished_chains)
		diag__warn(diag, "%" PRIu64 " deferred call chain%s never got any user frames",
			   machine->unfinished_chains, text__plural(machine->unfinished_chains));
	if (machine->out_of_order)
		diag__verbose(diag, "%" PRIu64 " sample%s came too late to be put in time order",
			      machine->out_of_order, text__plural(machine->out_of_order));
}

static const char *trace_name(u32 type)
{
	switch (type) {
	case AUXTRACE_INTEL_PT:
		return "Intel PT";
	case AUXTRACE_INTEL_BTS:
		return "Intel BTS";
	case AUXTRACE_CORESIGHT:
		return "CoreSight";
	case AUXTRACE_ARM_SPE:
		return "Arm SPE";
	default:
		return "hardware";
	}
}

static void report_skipped(const struct input *input, struct diag *diag)
{
	const struct input_stats *stats = &input->stats;

	if (stats->undecoded_trace_bytes) {
		diag__warn(diag, "%" PRIu64 " bytes of %s trace in '%s' are not decoded",
			   stats->undecoded_trace_bytes, trace_name(input->auxtrace_type),
			   input->name);
		diag__hint(diag,
			   "'perf inject --itrace=i1000 --strip -i IN -o OUT' makes samples of it");
	}
	if (stats->unknown_records || stats->unknown_features)
		diag__verbose(diag,
			      "skipped %" PRIu64 " records and %" PRIu64
			      " sections of unknown kinds in '%s'",
			      stats->unknown_records, stats->unknown_features, input->name);
}

void session__summarize(struct session *session)
{
	struct diag *diag = session__diag(session);

	for (size_t i = 0; i < session__nr_machines(session); i++) {
		const struct machine *machine = session__machine(session, i);

		if (!machine->was_read)
			continue;
		report_no_samples(session, machine, diag);
		report_losses(machine, diag);
		report_skipped(&machine->input, diag);
		if (machine->auxtrace)
			machine->auxtrace->summarize(machine->auxtrace);
	}
	filter__warn_of_unmatched_names(session__filter(session));
	truncated_stacks__warn(session);
	truncated_stacks__warn_of_frame_pointers(session);
	unresolved__warn(session);
}

void session__format_summary(struct session *session, struct buf *out)
{
	struct diag *diag = session__diag(session);
	int verbosity = diag->verbosity;

	if (diag->is_corrupt)
		buf__add_text(
			out, "an input was truncated or corrupt: this covers what could be read\n");
	diag->verbosity = 0;
	diag->transcript = out;
	session__summarize(session);
	diag->transcript = NULL;
	diag->verbosity = verbosity;
}
