// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/generator.h"

#include "util/pgo/write.h"

void profile_generator__init(struct profile_generator *generator, struct target *target,
			     struct program *program, const struct pgo_opts *opts,
			     struct pool *pool)
{
	*generator = (struct profile_generator){ .target = target,
						 .program = program,
						 .opts = opts,
						 .pool = pool,
						 .llvm = PGO_PROFILE_INIT };
}

void profile_generator__exit(struct profile_generator *generator)
{
	for (int i = 0; i < NR_CONSUMERS; i++)
		context_counters__exit(&generator->counters[i]);
	pgo_profile__exit(&generator->llvm);
	propeller_profile__exit(&generator->propeller);
	buf__exit(&generator->problem);
}

struct context_counters *profile_generator__get_counters(struct profile_generator *generator,
							 enum consumer consumer)
{
	struct context_counters *counters = &generator->counters[consumer];

	if (!counters->program) {
		context_counters__init(counters, generator->program, generator->opts,
				       consumer == CONSUMER_LLVM &&
					       generator->target->code->probes);
		context_counters__add_counts(counters, &generator->target->counts[consumer]);
	}
	return counters;
}

static __printf(3, 4) bool fail(struct profile_generator *generator, const char *hint,
				const char *format, ...)
{
	va_list args;

	generator->problem.size = 0;
	generator->hint = hint;
	va_start(args, format);
	buf__vprintf(&generator->problem, format, args);
	va_end(args);
	return false;
}

static bool has_ranges(struct profile_generator *generator, enum consumer consumer)
{
	const u64 *samples = generator->target->counts[consumer].samples;
	const struct context_counters *counters =
		profile_generator__get_counters(generator, consumer);

	if (counters->nr_ranges)
		return true;
	if (!generator->target->code->labels.nr)
		return fail(generator, "name the file as it was before it was stripped",
			    "it has no symbols, so its instructions cannot be found");
	if (counters->nr_impossible_ranges || samples[RUNS_IMPOSSIBLE])
		return fail(generator, "check that it is the very file that ran",
			    "its code allows none of the runs between the recorded branches");
	if (samples[SAMPLES_WITHOUT_FRAME] && !samples[SAMPLES_WITH_BRANCHES])
		return fail(generator, "record for longer, or without call chains",
			    "every sample was taken where a function has no frame");
	if (samples[SAMPLES_WITH_BRANCHES])
		return fail(generator, "record with 'perfx record --preset pgo'",
			    "no branch stack shows a run of its instructions");
	return fail(generator, NULL, "no sample is at one of its instructions");
}

static bool has_debuginfo(struct profile_generator *generator, enum consumer consumer)
{
	const struct code *code = generator->target->code;

	if (!debuginfo__is_empty(code->debuginfo) || (code->probes && consumer == CONSUMER_LLVM))
		return true;
	return fail(generator, "compile with -g, or name its debug file with --debug-binary", "%s",
		    debuginfo__problem(code->debuginfo) ?: "it has no debug information");
}

static bool has_current_addresses(struct profile_generator *generator)
{
	return !generator->target->code->has_stale_debuginfo ||
	       fail(generator,
		    "profile the binary from before llvm-bolt, or give that -update-debug-sections",
		    "BOLT moved its code and left its debug information as it was");
}

/* Of the units that were needed so far. */
static bool has_complete_debuginfo(struct profile_generator *generator)
{
	const char *problem = debuginfo__problem(generator->target->code->debuginfo);

	return !problem || fail(generator, NULL, "%s", problem);
}

static bool has_samples(struct profile_generator *generator, const struct pgo_profile *profile)
{
	struct pgo_node **base;

	if (!has_complete_debuginfo(generator))
		return false;
	hash__for_each(base, &profile->bases)
		if (*base && ((*base)->total || (*base)->children.nr))
			return true;
	if (profile->has_probes)
		return fail(generator, NULL, "the code that was sampled has no pseudo probes");
	return fail(generator, "compile with -g", "the code that was sampled has no source lines");
}

static bool has_functions_left(struct profile_generator *generator)
{
	struct pgo_nodes top __cleanup(vec__cleanup) = {};

	pgo_profile__list_top(&generator->llvm, &top);
	return top.nr ||
	       fail(generator, NULL, "every function was dropped as cold or as ambiguous");
}

static void reshape(struct profile_generator *generator, const struct function_set *functions,
		    const struct probes *probes)
{
	const struct pgo_opts *opts = generator->opts;
	struct pgo_profile *profile = &generator->llvm;
	struct pgo_summary summary = {};

	if (!profile->has_contexts || !profile->has_probes)
		pgo_profile__finalize_counts(profile, opts->update_totals);
	if (profile->has_contexts && opts->preinline)
		summary = pgo_profile__preinline(profile, opts, generator->program, functions,
						 probes);
	else if (profile->has_contexts || opts->trim_cold)
		summary = pgo_summary__override(pgo_profile__summarize(profile), opts);
	pgo_profile__trim_cold_contexts(profile, opts,
					profile->has_contexts ? summary.hot : summary.cold);
	if (profile->has_contexts && opts->nest)
		pgo_profile__nest(profile, opts->merged_bases);
	pgo_profile__drop_ambiguous(profile);
}

static bool build_llvm(struct profile_generator *generator)
{
	struct context_counters *counters =
		profile_generator__get_counters(generator, CONSUMER_LLVM);
	struct pgo_profile *profile = &generator->llvm;
	struct function_set functions __cleanup(function_set__exit) = {};
	const char *corruption = NULL;
	struct probes probes __cleanup(probes__exit);

	profile->pool = generator->pool;
	profile->has_probes = counters->has_probes;
	profile->has_contexts = counters->has_contexts;
	profile->has_fs_discriminators = generator->target->code->has_fs_discriminators;
	probes__init(&probes);
	if (profile->has_probes || profile->has_contexts)
		context_counters__list_functions(counters, &functions);
	if (profile->has_probes)
		corruption = probes__load(&probes, generator->program, &functions);
	if (corruption)
		return fail(generator, NULL, "its pseudo probes are corrupt: %s", corruption);
	if (!profile->has_probes)
		pgo_profile__add_lines(profile, counters);
	else if (profile->has_contexts)
		pgo_profile__add_probe_contexts(profile, counters, &probes);
	else
		pgo_profile__add_probes(profile, counters, &probes);
	if (!has_samples(generator, profile))
		return false;
	reshape(generator, &functions, profile->has_probes ? &probes : NULL);
	return has_functions_left(generator);
}

static void write_extbinary(struct profile_generator *generator, struct buf *out)
{
	struct function_set all __cleanup(function_set__exit) = {};
	struct buf symbols __cleanup(buf__exit) = {};

	if (generator->opts->symbol_list)
		function_set__add_all(&all, generator->program);
	vec__for_each(function, &all.list)
		buf__add(&symbols, (*function)->name->text, (*function)->name->length + 1);
	pgo_profile__write_extbinary(&generator->llvm, generator->opts->use_md5, &symbols, out);
}

static bool make_llvm(struct profile_generator *generator, enum pgo_format format, struct buf *out)
{
	const struct pgo_profile *profile = &generator->llvm;

	if (!generator->tried_llvm)
		generator->has_llvm = build_llvm(generator);
	generator->tried_llvm = true;
	if (!generator->has_llvm)
		return false;
	if (format == PGO_TEXT)
		pgo_profile__write_text(profile, out);
	else if (format == PGO_EXTBINARY)
		write_extbinary(generator, out);
	else if (!profile->has_probes && !profile->has_contexts && !profile->has_fs_discriminators)
		pgo_profile__write_binary(profile, out);
	else
		return fail(generator, "use --format=extbinary",
			    "the format has no room for probes, contexts or FS discriminators");
	return true;
}

static bool make_gcov(struct profile_generator *generator, struct buf *out)
{
	struct pgo_profile profile __cleanup(pgo_profile__exit) = PGO_PROFILE_INIT;
	struct context_counters *counters =
		profile_generator__get_counters(generator, CONSUMER_PLAIN);
	enum gcov_version version = generator->opts->gcov_version;

	if (version == GCOV_VERSION_AUTO)
		version = context_counters__select_gcov_version(counters);
	pgo_profile__add_gcc_lines(&profile, counters, version);
	if (!has_samples(generator, &profile))
		return false;
	pgo_profile__write_gcov(&profile, version, out);
	return true;
}

static bool read_address_map(struct profile_generator *generator)
{
	const struct code *code = generator->target->code;
	const struct binary *file =
		binary__has_address_map(code->file) ? code->file : code->debug_file;
	struct address_map *map = &generator->propeller.map;

	if (binary__section(code->file, ".note.bolt_info"))
		return fail(generator, "profile the binary from before llvm-bolt",
			    "BOLT moved its code, so no address map describes it");
	generator->problem.size = 0;
	generator->hint = NULL;
	if (!address_map__read(map, file, &generator->problem))
		return false;
	return map->blocks.nr || fail(generator, "compile with clang's -fbasic-block-address-map",
				      "it has no address map of its basic blocks");
}

static bool make_propeller(struct profile_generator *generator, struct buf *out)
{
	struct propeller_profile *profile = &generator->propeller;
	const struct target *target = generator->target;

	if (!read_address_map(generator) || !has_ranges(generator, CONSUMER_BOLT))
		return false;
	propeller_profile__lay_out(profile,
				   profile_generator__get_counters(generator, CONSUMER_BOLT),
				   generator->pool);
	if (!profile->functions.nr)
		return fail(generator, "compile that code with clang's -fbasic-block-address-map",
			    "the code that was sampled is not in its address map");
	propeller_profile__name_functions(profile, target->code, target->is_kernel);
	propeller_profile__write_clusters(profile, out);
	return true;
}

/* Only its contexts of lines rest on debug information. */
static bool make_unsymbolized(struct profile_generator *generator, struct buf *out)
{
	const struct context_counters *counters =
		profile_generator__get_counters(generator, CONSUMER_LLVM);

	if (counters->has_contexts && !counters->has_probes &&
	    !(has_current_addresses(generator) && has_complete_debuginfo(generator)))
		return false;
	context_counters__write(counters, out);
	return true;
}

bool profile_generator__generate(struct profile_generator *generator, enum pgo_format format,
				 struct buf *out)
{
	enum consumer consumer = pgo_format__consumer(format);
	bool needs_source = format != PGO_BOLT && format != PGO_UNSYMBOLIZED;

	if (format == PGO_PROPELLER)
		return make_propeller(generator, out);
	if ((needs_source &&
	     !(has_current_addresses(generator) && has_debuginfo(generator, consumer))) ||
	    !has_ranges(generator, consumer))
		return false;
	if (format == PGO_BOLT) {
		counts__write_bolt(&generator->target->counts[consumer], out);
		return true;
	}
	if (format == PGO_UNSYMBOLIZED)
		return make_unsymbolized(generator, out);
	return format == PGO_GCOV ? make_gcov(generator, out) : make_llvm(generator, format, out);
}
