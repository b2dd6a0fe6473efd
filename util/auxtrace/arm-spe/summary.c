// SPDX-License-Identifier: GPL-2.0-only
/* What the user must know of SPE data before trusting a result. */
#include "util/auxtrace/arm-spe/spe.h"
#include "util/base/text.h"

int spe__reject(const struct input *input)
{
	if (input->diag->is_corrupt)
		return 0;
	diag__error(input->diag, -ENODATA, "no Arm SPE data in '%s'", input->name);
	diag__hint(input->diag, "record with 'perf record -e arm_spe//'");
	return -ENODATA;
}

static void describe_cores(const struct spe *spe, struct buf *out)
{
	const struct spe_queue *queue;

	hash__for_each(queue, &spe->index.queues) {
		if (spe__core(spe, queue) != SPE_CORE_UNKNOWN)
			continue;
		buf__add_text(out, "cache levels: from event bits, as the core is not known; "
				   "--core names it\n");
		return;
	}
}

void spe__describe(const struct spe *spe, struct buf *out)
{
	const struct spe_aux_stats *aux = &spe->index.aux;
	struct buf filters __cleanup(buf__exit) = {};

	if (spe->recorded) {
		buf__printf(out, "interval: %" PRIu64 " operations\n",
			    spe_setup__interval(&spe->setup, &spe->input->env, spe->recorded));
		spe_event__describe_filters(spe->recorded, &filters);
	}
	buf__printf(out, "hardware filters: %s\n",
		    filters.size  ? buf__text(&filters) :
		    spe->recorded ? "none" :
				    "not recorded");
	if (aux->collided)
		buf__printf(out,
			    "collisions: in %" PRIu64 " of %" PRIu64 " ranges of data, so what "
			    "follows a slow operation is under-counted; a larger -c avoids them\n",
			    aux->collided, aux->aux_records);
	else
		buf__printf(out, "collisions: %s\n",
			    aux->aux_records ? "none reported" : "not recorded");
	describe_cores(spe, out);
}

void spe__finish(const struct auxtrace *auxtrace)
{
	const struct spe *spe = container_of(auxtrace, const struct spe, auxtrace);
	const struct spe_decoder_stats *decoded = &spe->decoded;
	u64 nr_errors = decoded->bad_aux_records + decoded->truncated_records;

	/* A record that the kernel itself reports as broken off is a loss, but no corruption. */
	if (decoded->bad_aux_records || decoded->truncated_records > spe->index.aux.partial)
		diag__corruption(spe->input->diag,
				 "skipped %" PRIu64
				 " byte%s of truncated or corrupt SPE data in '%s', at "
				 "%" PRIu64 " place%s",
				 decoded->skipped_bytes, text__plural(decoded->skipped_bytes),
				 spe->input->name, nr_errors, text__plural(nr_errors));
}

static void warn_of_no_records(const struct spe *spe, struct diag *diag)
{
	u64 records = spe->decoded.records - spe->nr_repeated;

	if (records && records == spe->nr_filtered) {
		diag__warn(diag, "the filters keep none of the %" PRIu64 " SPE records in '%s'",
			   records, spe->input->name);
	} else if (!records && !diag->is_corrupt) {
		diag__warn(diag, "no SPE records in '%s'", spe->input->name);
		diag__hint(diag, "record for longer, with a smaller -c or with fewer filters");
	}
}

static void warn_of_losses(const struct spe *spe, struct diag *diag)
{
	const struct spe_aux_stats *aux = &spe->index.aux;
	u64 gaps = max(aux->truncated, aux->partial), unknown = spe->decoded.unknown_packets;

	if (gaps) {
		diag__warn(diag,
			   "SPE stopped %" PRIu64 " time%s with a full buffer while '%s' was made, "
			   "and cut %" PRIu64 " record%s short",
			   gaps, text__plural(gaps), spe->input->name,
			   spe->decoded.truncated_records,
			   text__plural(spe->decoded.truncated_records));
		diag__hint(diag, "record with a larger buffer (-m,64M) or a larger interval (-c)");
	}
	if (unknown)
		diag__verbose(diag, "skipped %" PRIu64 " SPE packet%s of unknown kinds", unknown,
			      text__plural(unknown));
	if (spe->nr_repeated)
		diag__verbose(diag, "skipped %" PRIu64 " SPE record%s that an earlier snapshot had",
			      spe->nr_repeated, text__plural(spe->nr_repeated));
}

static void warn_of_attribution(const struct spe *spe, enum spe_origin origin, const char *what)
{
	u64 all = spe->decoded.records - spe->nr_repeated - spe->nr_filtered;
	u64 nr = spe->attribution.nr_records[origin];
	struct diag *diag = spe->input->diag;

	if (!nr)
		return;
	diag__warn(diag, "%" PRIu64 " of %" PRIu64 " SPE records (%.2f%%) in '%s' %s", nr, all,
		   percent_of(nr, all), spe->input->name, what);
	if (!spe->attribution.is_timed)
		diag__hint(diag, "record with -e arm_spe/ts_enable=1/ --switch-events, and no -k");
	else if (spe->attribution.has_lost_records)
		diag__hint(diag, "the kernel lost context switches: record with a larger -m");
	else
		diag__hint(diag, "record with --switch-events, or as root on a kernel with "
				 "CONFIG_PID_IN_CONTEXTIDR");
}

static bool is_per_thread(const struct spe *spe)
{
	return ((const struct spe_queue *)hash__at(&spe->index.queues, 0))->cpu < 0;
}

void spe__summarize(const struct auxtrace *auxtrace)
{
	const struct spe *spe = container_of(auxtrace, const struct spe, auxtrace);
	warn_of_no_records(spe, spe->input->diag);
	warn_of_losses(spe, spe->input->diag);
	if (spe->opts->raw || !spe->decoded.records)
		return;
	warn_of_attribution(spe, SPE_FROM_UNKNOWN, "belong to no known thread");
	warn_of_attribution(spe, SPE_FROM_SAMPLE,
			    "are guessed to be of the thread that another event last sampled");
	if (!is_per_thread(spe))
		warn_of_attribution(spe, SPE_FROM_BUFFER,
				    "are guessed to be of the first thread that was recorded");
}
