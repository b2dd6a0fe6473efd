// SPDX-License-Identifier: GPL-2.0-only
#include "util/session/session.h"

#include "util/base/file.h"
#include "util/session/sequencer.h"
#include "util/session/stacks.h"
#include "util/symbol/symbol-cache.h"

/* Each holds its own queue of records for ordering. The order of the results depends on this. */
#define MAX_INTERLEAVED_INPUTS 4

struct session {
	const struct session_opts *opts;
	struct diag *diag;
	struct pool *pool;
	unsigned int nr_workers;
	struct worker *workers;
	struct frames *frames;
	struct symbol_cache *symbol_cache;
	struct filter *filter;
	VEC(struct machine *) machines;
	VEC(const struct evsel *) events;
	struct evlist replacement; /* for those, or empty */
	struct hash slots; /* a name, and how many before it in its input share it, to the slot */
};

static int open_machine(struct session *session, const char *path)
{
	const struct auxtrace_opts *decoder = session->opts->auxtrace;
	struct machine *machine = mem__zalloc(1, sizeof(*machine));
	int err;

	machine->index = session->machines.nr;
	machine__init(machine);
	vec__push(&session->machines, machine);
	machine->input.keeps_bytes = session->opts->keeps_bytes;
	machine->input.is_raw = decoder && decoder->is_raw;
	machine->input.values_are_counts = !strcmp(session->opts->weight.name ?: "", "samples");
	machine->input.omits_inlines = !session->opts->symbol.inlines;
	err = input__open(&machine->input, path, session->pool, session->diag);
	if (!err && decoder)
		err = decoder->attach(decoder, &machine->input, &machine->auxtrace);
	if (err)
		return err;
	return dsos__open(&machine->dsos, &session->opts->symbol, session->symbol_cache,
			  &machine->input, machine->index, session->opts->inputs.nr);
}

/* Before the run, an input that has events may still give samples. */
static void check_for_result(struct session *session)
{
	bool has_result = !session->diag->is_corrupt;

	vec__for_each(machine, &session->machines)
		has_result |= (*machine)->was_read ? (*machine)->nr_samples > 0 :
						     (*machine)->input.evlist.events.nr > 0;
	session->diag->has_no_result = !has_result;
}

int session__open(struct session **result, const struct session_opts *opts, struct diag *diag)
{
	struct session *session = mem__zalloc(1, sizeof(*session));
	int err = filter__new(&session->filter, &opts->filter, diag) ?:
			  symbol_opts__check(&opts->symbol, diag);

	/* Each input stays open, as does each CPU's file of a directory. */
	file__allow_many();
	session->opts = opts;
	session->diag = diag;
	session->pool = pool__new(opts->jobs);
	session->nr_workers = pool__nr_workers(session->pool);
	session->workers = mem__zalloc(session->nr_workers, sizeof(*session->workers));
	session->frames = frames__new();
	session->symbol_cache = symbol_cache__new();
	session->slots = HASH_OF(u32);
	for (size_t i = 0; !err && i < opts->inputs.nr; i++)
		err = open_machine(session, opts->inputs.at[i]);
	check_for_result(session);
	if (err)
		session__close(session);
	*result = err ? NULL : session;
	return err;
}

static void assign_slots(struct session *session, const struct evlist *evlist)
{
	struct hash nr_seen __cleanup(hash__exit) = HASH_OF(u32);
	struct buf key __cleanup(buf__exit) = {};

	vec__for_each(each, &evlist->events) {
		struct evsel *evsel = *each;
		const char *name = evsel__get_canonical_name(evsel);
		u32 *nr_duplicates = hash__intern(&nr_seen, name, strlen(name), NULL);
		bool is_new;

		evsel->has_other_unit = weight_opts__changes_unit(&session->opts->weight);
		key.size = 0;
		buf__printf(&key, "%u %s", (*nr_duplicates)++, name);
		evsel->slot = hash__id(hash__intern(&session->slots, key.data, key.size, &is_new));
		if (is_new)
			vec__push(&session->events, evsel);
	}
}

static int start_machine(struct session *session, struct tool *tool, struct machine *machine)
{
	int err = filter__start_input(session->filter, machine);

	if (!err && (tool->flags & TOOL_PARALLELISM) && input__has(&machine->input, INPUT_HAS_SUMS))
		err = input__reject_for_no_times(&machine->input, "parallelism");
	machine->input.any_order = tool->flags & TOOL_ANY_ORDER;
	machine->input.accepts_blocks = machine->input.any_order && !machine->input.inspect &&
					!(tool->flags & TOOL_PARALLELISM);
	machine->input.omits_stack_copies =
		machine->input.any_order && !(tool->flags & TOOL_STACKS);
	machine->input.accepts_checkpoints = tool->checkpoint || tool->output;
	/* Such a tool reads its result during the run, and its input declares every event first. */
	if (tool->flags & TOOL_LONG_RUNNING)
		assign_slots(session, &machine->input.evlist);
	return err || !tool->start_input ? err : tool->start_input(tool, machine);
}

static int finish_machine(struct session *session, struct tool *tool, struct machine *machine)
{
	int err = input__check_unchanged(&machine->input);

	if (err)
		return err;
	machine->was_read = true;
	input__report_skipped(&machine->input);
	if (machine->auxtrace)
		machine->auxtrace->finish(machine->auxtrace);
	evlist__name_events(&machine->input.evlist);
	if (!(tool->flags & TOOL_LONG_RUNNING))
		assign_slots(session, &machine->input.evlist);
	return tool->finish_input ? tool->finish_input(tool, machine) : 0;
}

/* Compressed inputs take turns, so that the tasks which decompress them run side by side. */
static size_t count_interleaved(struct machine *const *machines, size_t nr)
{
	size_t count = 0;

	while (count < min(nr, MAX_INTERLEAVED_INPUTS) &&
	       input__has(&machines[count]->input, INPUT_IS_COMPRESSED))
		count++;
	return max(count, 1);
}

/* Reads @nr inputs to their end. Their last batches are still in flight afterwards. */
static void read_machines(struct pipeline *pipeline, struct machine *const *machines, size_t nr)
{
	struct sequencer *sequencers[MAX_INTERLEAVED_INPUTS];
	u64 bytes_read, bytes_total;
	bool has_more;

	for (size_t i = 0; i < nr; i++) {
		pipeline->err =
			pipeline->err ?:
					start_machine(pipeline->session, pipeline->tool, machines[i]);
		sequencers[i] = sequencer__new(pipeline, machines[i]);
	}
	do {
		has_more = false;
		bytes_read = bytes_total = 0;
		for (size_t i = 0; i < nr; i++) {
			has_more |= sequencer__step(sequencers[i]);
			bytes_read += machines[i]->input.bytes_read;
			bytes_total += machines[i]->input.bytes_total;
		}
		diag__progress(pipeline->session->diag, bytes_read, bytes_total);
	} while (has_more);
	for (size_t i = 0; i < nr; i++)
		sequencer__finish(sequencers[i]);
}

/* No input waits for the batches of the one before it. */
static int run_machines(struct pipeline *pipeline, struct machine *const *machines, size_t nr)
{
	int err;

	for (size_t i = 0, count; !pipeline->err && i < nr; i += count) {
		count = count_interleaved(machines + i, nr - i);
		read_machines(pipeline, machines + i, count);
	}
	diag__clear_progress(pipeline->session->diag);
	err = pipeline__drain(pipeline);
	for (size_t i = 0; !err && i < nr; i++)
		err = finish_machine(pipeline->session, pipeline->tool, machines[i]);
	return err;
}

/* A percentage in --time means other times in each input. */
static bool can_overlap_inputs(const struct session *session, const struct tool *tool)
{
	return tool->sum && !tool->start_input && !tool->finish_input &&
	       !session->opts->filter.time;
}

static bool has_event(const struct session *session, const char *requested)
{
	bool has_any = false;

	vec__for_each(machine, &session->machines) {
		vec__for_each(evsel, &(*machine)->input.evlist.events) {
			if (evsel__is_named(*evsel, requested))
				return true;
			has_any = true;
		}
	}
	return !has_any;
}

int session__check_events(const struct session *session)
{
	vec__for_each(requested, &session->opts->filter.events) {
		if (has_event(session, *requested))
			continue;
		diag__error(session->diag, -ENOENT, "no event '%s' was recorded", *requested);
		diag__hint(session->diag, "'perfx evlist' lists the events");
		return -ENOENT;
	}
	return 0;
}

static int check_weights(const struct session *session)
{
	struct weight_stats stats = {};

	for (unsigned int i = 0; i < session->nr_workers; i++)
		weigher__add_stats(session->workers[i].weigher, &stats);
	return weight_stats__check(&stats, &session->opts->weight, session->diag);
}

int session__run(struct session *session, struct tool *tool)
{
	size_t step = can_overlap_inputs(session, tool) ? session->machines.nr : 1;
	struct pipeline pipeline;
	int err = 0;

	tool->flags |= session->opts->weight.latency ? TOOL_PARALLELISM : 0;
	for (unsigned int i = 0; i < session->nr_workers; i++)
		session->workers[i] = (struct worker){
			.index = i,
			.session = session,
			.stacks = stacks__new(session, tool->flags),
			.weigher = weigher__new(&session->opts->weight),
		};
	pipeline__init(&pipeline, session, tool, session->workers);
	for (size_t i = 0; !err && i < session->machines.nr; i += step)
		err = run_machines(&pipeline, session->machines.at + i, step);
	pipeline__exit(&pipeline);
	check_for_result(session);
	return err ?: session__check_events(session) ?: check_weights(session);
}

void session__close(struct session *session)
{
	if (!session)
		return;
	/* Sources may wait for the pool, and tasks on the pool may be using the dsos. */
	vec__for_each(machine, &session->machines)
		input__stop(&(*machine)->input);
	pool__delete(session->pool);
	for (unsigned int i = 0; i < session->nr_workers; i++) {
		stacks__delete(session->workers[i].stacks);
		weigher__delete(session->workers[i].weigher);
	}
	frames__delete(session->frames);
	vec__for_each(machine, &session->machines) {
		dsos__delete((*machine)->dsos);
		if ((*machine)->auxtrace)
			(*machine)->auxtrace->delete((*machine)->auxtrace);
		input__close(&(*machine)->input);
		machine__exit(*machine);
		free(*machine);
	}
	symbol_cache__delete(session->symbol_cache);
	filter__delete(session->filter);
	vec__exit(&session->machines);
	vec__exit(&session->events);
	evlist__exit(&session->replacement);
	hash__exit(&session->slots);
	free(session->workers);
	free(session);
}

const struct session_opts *session__opts(const struct session *session)
{
	return session->opts;
}

struct diag *session__diag(const struct session *session)
{
	return session->diag;
}

struct pool *session__pool(const struct session *session)
{
	return session->pool;
}

unsigned int session__nr_workers(const struct session *session)
{
	return session->nr_workers;
}

struct worker *session__worker(const struct session *session, unsigned int index)
{
	return &session->workers[index];
}

struct frames *session__frames(const struct session *session)
{
	return session->frames;
}

const struct filter *session__filter(const struct session *session)
{
	return session->filter;
}

size_t session__nr_machines(const struct session *session)
{
	return session->machines.nr;
}

struct machine *session__machine(const struct session *session, size_t index)
{
	return session->machines.at[index];
}

size_t session__nr_events(const struct session *session)
{
	return session->replacement.events.nr ?: session->events.nr;
}

const struct evsel *session__event(const struct session *session, size_t slot)
{
	if (session->replacement.events.nr)
		return session->replacement.events.at[slot];
	return session->events.at[slot];
}

const struct evsel *session__replace_events(struct session *session, const char *name)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
	};
	struct evsel *evsel = evlist__add(&session->replacement, &attr);

	evsel__set_name(evsel, name, strlen(name));
	return evsel;
}
