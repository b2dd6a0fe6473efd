// SPDX-License-Identifier: GPL-2.0-only
/*
 * How much of a recording a profile holds. A sample spans many functions, so it counts by the share
 * of its runs that reached the profile. The hot functions are the fewest that have 99% of the runs.
 */
#include "util/base/text.h"
#include "util/pgo/generator.h"

#define HOT_FRACTION	 0.99
#define MAX_NAMES_LISTED 5

struct function_coverage {
	const struct label *symbol;
	u64 nr_runs;
	const char *problem; /* why it is not in the profile, or NULL */
};

struct coverage {
	struct profile_generator *generator;
	enum pgo_format format;
	struct hash llvm_names; /* the pointers of those that have samples in the LLVM profile */
	VEC(struct function_coverage) functions; /* the most runs first */
	u64 nr_runs, nr_covered_runs;
};

static void list_names(const struct pgo_profile *profile, struct hash *names)
{
	struct pgo_nodes nodes __cleanup(vec__cleanup) = {};

	pgo_profile__list_all(profile, &nodes);
	vec__for_each(node, &nodes)
		if ((*node)->has_samples && (*node)->total)
			hash__intern(names, &(*node)->name, sizeof((*node)->name), NULL);
}

static const char *find_llvm_problem(const struct coverage *coverage, u64 address)
{
	struct profile_generator *generator = coverage->generator;
	const struct function *function = program__function(generator->program, address);

	if (!function)
		return "no debug information";
	if (hash__find(&coverage->llvm_names, &function->name, sizeof(function->name)))
		return NULL;
	if (generator->opts->trim_cold)
		return "trimmed as cold";
	return generator->llvm.has_probes ? "no pseudo probes" : "ambiguous name";
}

static const char *find_problem(const struct coverage *coverage, u64 address)
{
	const struct profile_generator *generator = coverage->generator;

	switch (coverage->format) {
	case PGO_BOLT:
	case PGO_UNSYMBOLIZED:
		return NULL;
	case PGO_PROPELLER:
		return propeller_profile__find_problem(&generator->propeller, address);
	case PGO_GCOV:
		return debuginfo__subprogram(generator->target->code->debuginfo, address) ?
			       NULL :
			       "no debug information";
	default:
		return find_llvm_problem(coverage, address);
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct function_coverage *a = left, *b = right;

	return compare(b->nr_runs, a->nr_runs) ?: compare(a->symbol->address, b->symbol->address);
}

static void count_runs(struct coverage *coverage, const struct context_counters *counters)
{
	const struct code *code = counters->program->code;
	u64 *nr_runs = mem__zalloc(code->labels.nr, sizeof(u64)); /* by label */
	const struct label *label = NULL;

	vec__for_each(range, &counters->pairs) {
		if (counted_pair__is_branch(range))
			continue;
		if (!label || range->from < label->address || range->from >= label->end)
			label = code__symbol(code, range->from);
		if (label)
			nr_runs[label - code->labels.at] += range->count;
	}
	for (size_t i = 0; i < code->labels.nr; i++) {
		struct function_coverage function = { &code->labels.at[i], nr_runs[i] };

		if (!function.nr_runs)
			continue;
		function.problem = find_problem(coverage, function.symbol->address);
		coverage->nr_runs += function.nr_runs;
		coverage->nr_covered_runs += function.problem ? 0 : function.nr_runs;
		vec__push(&coverage->functions, function);
	}
	vec__sort(&coverage->functions, compare_functions);
	free(nr_runs);
}

static double get_fraction(u64 part, u64 rest)
{
	return part ? part / ((double)part + rest) : 0;
}

static double compute_sample_fraction(const struct coverage *coverage,
				      const struct context_counters *counters, const u64 *samples)
{
	u64 nr_plain = samples[SAMPLES_WITH_ADDRESS_ONLY];
	u64 nr_kept = samples[SAMPLES_WITH_BRANCHES] + (counters->is_estimate ? nr_plain : 0);
	u64 nr_dropped = samples[SAMPLES_WITHOUT_FRAME] + (counters->is_estimate ? 0 : nr_plain);

	return (nr_dropped ? get_fraction(nr_kept, nr_dropped) : 1) *
	       get_fraction(counters->nr_ranges,
			    counters->nr_impossible_ranges + samples[RUNS_IMPOSSIBLE]) *
	       get_fraction(coverage->nr_covered_runs,
			    coverage->nr_runs - coverage->nr_covered_runs);
}

static void report_coverage(const struct coverage *coverage, double sample_fraction,
			    struct diag *diag)
{
	const char *name = coverage->generator->target->name;
	struct buf missing __cleanup(buf__exit) = {};
	size_t nr_hot = 0, nr_missing = 0;

	for (u64 nr_runs = 0;
	     nr_hot < coverage->functions.nr && nr_runs < HOT_FRACTION * coverage->nr_runs;
	     nr_hot++) {
		const struct function_coverage *function = &coverage->functions.at[nr_hot];

		nr_runs += function->nr_runs;
		if (function->problem && (nr_missing++ < MAX_NAMES_LISTED || diag->verbosity > 0))
			buf__printf(&missing, "%s%s (%s)", missing.size ? ", " : "",
				    function->symbol->name, function->problem);
	}
	if (nr_missing > MAX_NAMES_LISTED && diag->verbosity <= 0)
		buf__printf(&missing, ", and %zu more that -v lists",
			    nr_missing - MAX_NAMES_LISTED);
	/* Rounded down, so that 100% means all. */
	diag__warn(
		diag,
		"'%s': the %s profile covers %.1f%% of its samples and %zu of its %zu hot function%s",
		name, pgo_format__get_title(coverage->format), (int)(sample_fraction * 1000) / 10.0,
		nr_hot - nr_missing, nr_hot, text__plural(nr_hot));
	if (nr_missing)
		diag__warn(diag, "'%s': hot functions left out: %s", name, buf__text(&missing));
}

void profile_generator__report_coverage(struct profile_generator *generator, enum pgo_format format,
					struct diag *diag)
{
	enum consumer consumer = pgo_format__consumer(format);
	const struct context_counters *counters =
		profile_generator__get_counters(generator, consumer);
	struct coverage coverage = { generator, format };

	if (consumer == CONSUMER_LLVM)
		list_names(&generator->llvm, &coverage.llvm_names);
	count_runs(&coverage, counters);
	report_coverage(&coverage,
			compute_sample_fraction(&coverage, counters,
						generator->target->counts[consumer].samples),
			diag);
	hash__exit(&coverage.llvm_names);
	vec__exit(&coverage.functions);
}
