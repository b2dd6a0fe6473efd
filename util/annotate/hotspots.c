// SPDX-License-Identifier: GPL-2.0-only
#include "util/annotate/hotspots.h"

#include <fnmatch.h>

#include "util/auxtrace/arm-spe/events.h"
#include "util/base/text.h"
#include "util/elf/signature.h"
#include "util/symbol/functions.h"
#include "util/symbol/jit/jit-name.h"
#include "util/symbol/jit/jit.h"
#include "util/symbol/search/search-log.h"

/* Beside addresses, the values of the field that holds the start of a run. */
#define RUN_IGNORED 0
#define RUN_UNKNOWN UINT64_MAX

void metrics__add(struct metrics *sum, const struct metrics *more)
{
	cost__add(&sum->cost, more->cost);
	sum->latency += more->latency;
	sum->nr_latencies += more->nr_latencies;
	sum->nr_range_starts += more->nr_range_starts;
	sum->runs_ended += more->runs_ended;
	sum->taken += more->taken;
	sum->mispredicted += more->mispredicted;
	sum->cycles += more->cycles;
	sum->nr_timed += more->nr_timed;
}

/*
 * If no kind of branch was left out, all the code from one's target to the next one ran. Returns
 * the start of the run that ends at @branch, RUN_UNKNOWN, or RUN_IGNORED.
 */
static u64 get_run_start(const struct profile_field *, struct worker *worker,
			 const struct sample *sample, const struct branch *branch)
{
	if (!branch || !branch->from || evsel__has_lbr_callstack(sample->evsel))
		return RUN_IGNORED;
	if (!(sample->evsel->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY))
		return RUN_UNKNOWN;
	return branch + 1 < sample->branches + sample->branch_nr ? branch[1].to : RUN_IGNORED;
}

static void count_operation(struct metrics *metrics, const struct spe_record *record)
{
	if (record->op != SPE_OP_BRANCH)
		return;
	metrics->nr_range_starts++;
	metrics->runs_ended++;
	metrics->taken += spe_record__is_taken(record);
	metrics->mispredicted += spe_record__has_event(record, SPE_MISPREDICTED);
}

static void add_metrics(const struct profile_measure *, void *sums, const struct sample *sample,
			const struct branch *branch)
{
	struct metrics *metrics = sums;

	if (branch) {
		metrics->taken++;
		metrics->mispredicted += !!(branch->flags & BRANCH_MISPREDICTED);
		metrics->cycles += branch__cycles(branch);
		metrics->nr_timed += !!branch__cycles(branch);
		return;
	}
	metrics->latency += sample->extras->weight;
	metrics->nr_latencies += !!sample->extras->weight;
	if (sample__spe_record(sample))
		count_operation(metrics, sample__spe_record(sample));
}

/* The same in every input: the binary's id or else its path, and the function's offset in it. */
static void make_key(struct buf *key, struct dso *dso, const struct symbol *symbol)
{
	struct build_id id = dso__build_id(dso);
	u64 address;

	if (!dso__offset_to_address(dso, symbol->start, &address))
		address = symbol->start;
	buf__add(key, &address, sizeof(address));
	buf__add(key, &symbol->size, sizeof(symbol->size));
	buf__add(key, symbol->mangled, strlen(symbol->mangled) + 1);
	if (id.size)
		buf__add(key, id.bytes, id.size);
	else
		buf__add_text(key, dso->path);
}

struct builder {
	struct hotspots *hotspots;
	struct worker *worker;
	struct hash by_symbol; /* of struct hot_function * */
};

static struct builder start_building(struct hotspots *hotspots, const struct session *session)
{
	size_t nr_events = session__nr_events(session);

	*hotspots = (struct hotspots){
		.table.value_size = sizeof(struct hot_function) + nr_events * sizeof(struct cost),
	};
	for (size_t i = 0; i < nr_events; i++)
		vec__add(&hotspots->events)->evsel = session__event(session, i);
	return (struct builder){ hotspots, session__worker(session, 0),
				 HASH_OF(struct hot_function *) };
}

static struct hot_function *intern_function(struct builder *builder, struct dso *dso,
					    const struct symbol *symbol)
{
	struct hot_function **known =
		hash__intern(&builder->by_symbol, &symbol, sizeof(symbol), NULL);
	struct buf key = {};

	if (!*known) {
		make_key(&key, dso, symbol);
		*known = hash__intern(&builder->hotspots->table, key.data, key.size, NULL);
		buf__exit(&key);
	}
	/* Of equal functions, take one whose code is at hand. */
	if (!(*known)->dso || ((*known)->dso != dso && !dso__code_file((*known)->dso))) {
		(*known)->dso = dso;
		(*known)->symbol = symbol;
	}
	return *known;
}

/* Returns whether the frame is in a function. */
static bool add_spot(struct builder *builder, const struct evsel *evsel, const struct frame *frame,
		     struct metrics metrics)
{
	const struct symbol *symbol = frame__symbol(frame);
	struct hot_function *function;

	if (!symbol || !frame->site->dso)
		return false;
	function = intern_function(builder, frame->site->dso, symbol);
	cost__add(&function->costs[evsel->slot], metrics.cost);
	vec__push(&function->spots, (struct hotspot){ frame__offset(frame) - symbol->start,
						      evsel->slot, metrics, frame->site });
	return true;
}

static void add_samples(struct builder *builder, const struct evsel *evsel,
			const struct frame *frame, struct metrics metrics, bool is_hidden)
{
	struct hist_event *event = &builder->hotspots->events.at[evsel->slot];

	cost__add(&event->total, metrics.cost);
	if (!is_hidden && add_spot(builder, evsel, frame, metrics))
		cost__add(&event->shown, metrics.cost);
}

/* An interrupt or a lost entry leaves two ends that do not belong together. */
static void add_run(struct builder *builder, const struct profile_entry *entry,
		    struct metrics at_end)
{
	u64 start = entry->fields[0];

	if (start != RUN_UNKNOWN) {
		const struct frame *first =
			worker__frame(builder->worker, entry->thread, 0, start, 0);

		if (start > entry->self->address ||
		    frame__symbol(first) != frame__symbol(entry->self))
			return;
		add_spot(builder, entry->evsel, first,
			 (struct metrics){ .nr_range_starts = at_end.taken });
		at_end.runs_ended = at_end.taken;
	}
	add_spot(builder, entry->evsel, entry->self, at_end);
}

static int compare_functions(const void *left, const void *right, void *context)
{
	const struct hot_function *const *a = left, *const *b = right;
	const struct hotspots *hotspots = context;
	size_t a_size = hash__key_size(*a), b_size = hash__key_size(*b);

	for (size_t i = 0; i < hotspots->events.nr; i++) {
		if ((*a)->costs[i].period != (*b)->costs[i].period)
			return compare((*b)->costs[i].period, (*a)->costs[i].period);
	}
	return strcmp((*a)->symbol->mangled, (*b)->symbol->mangled) ?:
		       compare(a_size, b_size)			    ?:
		       memcmp(hash__key(&hotspots->table, *a), hash__key(&hotspots->table, *b),
			      a_size);
}

static bool has_samples(const struct hotspots *hotspots, const struct hot_function *function)
{
	for (size_t i = 0; i < hotspots->events.nr; i++) {
		if (function->costs[i].samples)
			return true;
	}
	return false;
}

static void finish_building(struct builder *builder)
{
	struct hotspots *hotspots = builder->hotspots;
	struct hot_function *function;

	hash__for_each(function, &hotspots->table) {
		if (has_samples(hotspots, function))
			vec__push(&hotspots->functions, function);
	}
	if (hotspots->functions.nr)
		qsort_r(hotspots->functions.at, hotspots->functions.nr, sizeof(function),
			compare_functions, hotspots);
	hash__exit(&builder->by_symbol);
}

/* The symbols of such a binary are not worth loading: those of the running kernel take long. */
static bool is_missing_code(const struct frame *frame)
{
	struct dso *dso = frame->site->dso;

	return dso && !dso__code_file(dso) && !jit__has_code(dso, frame->site->offset);
}

/* An order that does not depend on timing. */
static const struct dso *get_first(const struct dso *a, const struct dso *b, enum dso_kind kind)
{
	return !a || (compare(b->kind != kind, a->kind != kind) ?: strcmp(b->name, a->name)) < 0 ?
		       b :
		       a;
}

static void add_missing_code(struct hotspots *hotspots, const struct frame *frame, u64 nr_samples)
{
	hotspots->nr_without_code += nr_samples;
	hotspots->without_code = get_first(hotspots->without_code, frame->site->dso, DSO_KERNEL);
	vec__push(&hotspots->missing_code, frame);
}

static void add_entry(struct builder *builder, const struct profile_entry *entry,
		      struct metrics metrics)
{
	bool has_code = entry->hidden || !is_missing_code(entry->self);

	if (entry->is_branch) {
		if (!entry->hidden && has_code && entry->fields[0] != RUN_IGNORED)
			add_run(builder, entry, metrics);
		return;
	}
	if (!has_code)
		add_missing_code(builder->hotspots, entry->self, entry->samples);
	metrics.cost = (struct cost){ entry->samples, entry->period };
	add_samples(builder, entry->evsel, entry->self, metrics, entry->hidden || !has_code);
}

static bool may_have_metrics(const struct session *session)
{
	const u64 fields = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT_TYPE;

	for (size_t i = 0; i < session__nr_machines(session); i++) {
		const struct machine *machine = session__machine(session, i);

		if (machine->auxtrace || !input__has(&machine->input, INPUT_HAS_FILE_HEADER))
			return true;
		vec__for_each(evsel, &machine->input.evlist.events)
			if ((*evsel)->attr.sample_type & fields)
				return true;
	}
	return false;
}

static void resolve_entry(void *entries, size_t index, unsigned int)
{
	const struct frame *frame = ((struct profile_entry **)entries)[index]->self;

	if (!is_missing_code(frame))
		frame__symbol(frame);
}

int hotspots__collect(struct hotspots *hotspots, struct session *session)
{
	struct profile_opts query = {
		.keep_hidden = true,
		.any_thread = filter__is_empty(session__filter(session)),
	};
	struct profile profile __cleanup(profile__exit) = {};
	struct builder builder;
	int err;

	/* A query of costs alone is faster, since it does not parse most samples. */
	if (may_have_metrics(session)) {
		query.with_branches = true;
		query.measure = (struct profile_measure){ sizeof(struct metrics), add_metrics };
		query.fields[query.nr_fields++] = (struct profile_field){ get_run_start };
	}
	err = profile__collect(&profile, session, &query);
	if (!err)
		pool__for_each(session__pool(session), profile.entries.nr, resolve_entry,
			       profile.entries.at);
	builder = start_building(hotspots, session);
	for (size_t i = 0; !err && i < profile.entries.nr; i++) {
		const struct profile_entry *entry = profile.entries.at[i];
		const struct metrics *sums =
			query.measure.size ? profile__get_sums(&profile, entry) : NULL;

		add_entry(&builder, entry, sums ? *sums : (struct metrics){});
	}
	finish_building(&builder);
	return err;
}

void hotspots__from_profile(struct hotspots *hotspots, const struct profile *profile)
{
	struct builder builder = start_building(hotspots, profile->session);

	vec__for_each(at, &profile->entries) {
		const struct profile_entry *entry = *at;

		add_samples(&builder, entry->evsel, entry->stack->self,
			    (struct metrics){ .cost = { entry->samples, entry->period } },
			    entry->hidden);
	}
	finish_building(&builder);
}

const struct hot_function *hotspots__find(const struct hotspots *hotspots,
					  const struct frame *frame)
{
	const struct symbol *symbol = frame__symbol(frame);
	const struct hot_function *function;
	struct buf key __cleanup(buf__exit) = {};

	if (!symbol || !frame->site->dso)
		return NULL;
	make_key(&key, frame->site->dso, symbol);
	function = hash__find(&hotspots->table, key.data, key.size);
	return function && has_samples(hotspots, function) ? function : NULL;
}

/* As a pattern, "[app+0x1139]" would match any name of one of those characters. */
static bool is_anonymous_name(const char *name)
{
	return name[0] == '[' && strstr(name, "+0x");
}

static bool is_called(const char *name, const char *requested)
{
	return name && (!strcmp(name, requested) || signature__is_called(name, requested) ||
			(!is_anonymous_name(requested) && !fnmatch(requested, name, 0)));
}

/* Whether @requested is @name, with or without its version. */
static bool is_linkage_name(const char *name, const char *requested)
{
	const char *rest = text__starts_with(name, requested) ? name + strlen(requested) : NULL;

	return rest && (!*rest || (*rest == '@' && strcmp(rest, PLT_SUFFIX)));
}

static bool is_named(const struct symbol *symbol, struct dso *dso, const char *requested)
{
	struct buf scratch __cleanup(buf__exit) = {};
	size_t nr_aliases;
	const struct symbol_alias *aliases = dso__find_aliases(dso, symbol, &nr_aliases);

	/* A pattern matches only the name that is shown. */
	for (size_t i = 0; i < nr_aliases; i++)
		if (is_linkage_name(aliases[i].name, requested) ||
		    signature__is_called(dso__demangle(dso, aliases[i].name), requested))
			return true;
	return is_linkage_name(symbol->mangled, requested) ||
	       is_called(symbol__name(symbol, dso), requested) ||
	       is_called(dso__merge_jit_tiers(dso, symbol__name(symbol, dso), &scratch), requested);
}

bool hot_function__is_named(const struct hot_function *function, const char *requested)
{
	return is_named(function->symbol, function->dso, requested);
}

bool hot_function__has_inlined(const struct hot_function *function, const char *requested)
{
	vec__for_each(spot, &function->spots) {
		const struct source_lines *lines = site__lines(spot->site);

		for (u32 i = 0; spot->metrics.cost.samples && i + 1 < lines->nr; i++)
			if (is_called(lines->at[i].function, requested))
				return true;
	}
	return false;
}

const struct dso *hotspots__find_missing_code(const struct hotspots *hotspots,
					      const char *requested, bool *is_exact)
{
	const struct dso *exact = NULL, *possible = NULL;

	vec__for_each(frame, &hotspots->missing_code) {
		const struct symbol *symbol = frame__symbol(*frame);
		struct dso *dso = (*frame)->site->dso;

		if (!symbol && !dso__has_symbols(dso))
			possible = get_first(possible, dso, DSO_FILE);
		else if (symbol && is_named(symbol, dso, requested))
			exact = get_first(exact, dso, DSO_FILE);
	}
	*is_exact = exact;
	return exact ?: possible;
}

void hotspots__exit(struct hotspots *hotspots)
{
	struct hot_function *function;

	hash__for_each(function, &hotspots->table)
		vec__exit(&function->spots);
	hash__exit(&hotspots->table);
	vec__exit(&hotspots->functions);
	vec__exit(&hotspots->events);
	vec__exit(&hotspots->missing_code);
}
