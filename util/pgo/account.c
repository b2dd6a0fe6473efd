// SPDX-License-Identifier: GPL-2.0-only
/* What became of the samples, for the user. */
#include "util/base/text.h"
#include "util/pgo/generator.h"

#define MAX_TRUNCATIONS_LISTED 5

struct truncation {
	u64 address, nr_branches;
};

static void add_count(struct buf *line, u64 count, const char *noun, const char *rest)
{
	if (count)
		buf__printf(line, "%s%" PRIu64 " %s%s %s", line->size ? "; " : "", count, noun,
			    text__plural(count), rest);
}

/* Those that a compiler cannot map to source, and so are in no profile. */
static u64 count_runs_without_source(struct profile_generator *generator,
				     const struct context_counters *counters)
{
	u64 nr = 0;

	vec__for_each(pair, &counters->pairs)
		if (!counted_pair__is_branch(pair) &&
		    !program__function(generator->program, pair->from))
			nr += pair->count;
	return nr;
}

static int compare_truncations(const void *left, const void *right)
{
	const struct truncation *a = left, *b = right;

	return compare(b->nr_branches, a->nr_branches) ?: compare(a->address, b->address);
}

static void describe_truncation(const struct profile_generator *generator,
				const struct truncation *truncation, struct buf *line)
{
	const struct label *label = code__symbol(generator->target->code, truncation->address);

	buf__printf(line, "%s%" PRIu64 " below ", line->size ? ", " : "", truncation->nr_branches);
	if (label)
		buf__printf(line, "%s+0x%" PRIx64 " (%s)", label->name,
			    truncation->address - label->address,
			    generator->llvm.has_probes ? "no call probe" : "no debug information");
	else
		buf__add_text(line, "calls from other binaries");
}

static void list_truncations(const struct profile_generator *generator, const struct hash *table,
			     struct diag *diag)
{
	VEC(struct truncation) truncations __cleanup(vec__cleanup) = {};
	struct buf line __cleanup(buf__exit) = {};
	const u64 *count;
	size_t nr;

	hash__for_each(count, table)
		vec__push(&truncations,
			  (struct truncation){ *(const u64 *)hash__key(table, count), *count });
	vec__sort(&truncations, compare_truncations);
	nr = diag->verbosity > 0 ? truncations.nr : min(truncations.nr, MAX_TRUNCATIONS_LISTED);
	for (size_t i = 0; i < nr; i++)
		describe_truncation(generator, &truncations.at[i], &line);
	if (nr < truncations.nr)
		buf__printf(&line, ", and more below %zu others that -v lists",
			    truncations.nr - nr);
	if (nr)
		diag__warn(diag, "'%s': branches kept under a new base context: %s",
			   generator->target->name, buf__text(&line));
}

void profile_generator__account(struct profile_generator *generator, enum consumer consumer,
				struct diag *diag)
{
	const u64 *samples = generator->target->counts[consumer].samples;
	const struct context_counters *counters =
		profile_generator__get_counters(generator, consumer);
	unsigned int formats = generator->opts->formats;
	struct buf line __cleanup(buf__exit) = {};

	add_count(&line, samples[SAMPLES_WITH_BRANCHES], "sample", "kept");
	add_count(&line, samples[SAMPLES_WITH_ADDRESS_ONLY], "sample",
		  counters->is_estimate ? "kept with no branch stack" :
					  "dropped for having no branch stack");
	add_count(&line, samples[SAMPLES_WITHOUT_FRAME], "sample",
		  "dropped for an incomplete call chain, as in a prologue or an epilogue");
	add_count(&line, samples[CHAINS_BROKEN], "call chain", "cut at an address after no call");
	add_count(&line, samples[CHAINS_OF_OFFSETS], "call chain", "read as file offsets");
	add_count(&line, counters->nr_impossible_ranges + samples[RUNS_IMPOSSIBLE], "run",
		  "between branches dropped as impossible");
	if (generator->has_llvm || consumer == CONSUMER_PLAIN)
		add_count(&line, count_runs_without_source(generator, counters), "run",
			  "dropped in code with no debug information");
	if (counters->is_estimate)
		buf__add_text(&line, "; the counts are estimates");
	if (counters->is_estimate && (formats & BIT(PGO_BOLT)) && !samples[SAMPLES_WITH_BRANCHES])
		buf__add_text(&line, "; llvm-bolt reads such a profile only with -ba");
	if (counters->is_estimate && (formats & BIT(PGO_PROPELLER)))
		buf__add_text(&line, "; Propeller's profile orders only the functions");
	if (line.size)
		diag__warn(diag, "'%s': %s", generator->target->name, buf__text(&line));
	list_truncations(generator, &counters->truncations, diag);
}
