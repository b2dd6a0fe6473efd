// SPDX-License-Identifier: GPL-2.0-only
/*
 * One histogram holds all runs. Two keys of our own keep them apart: one is the run's event, and
 * the other the size of the period, since the variance needs the sum of the periods' squares. A
 * third keeps binaries apart, if the user's keys name functions and not their binaries.
 */
#include "tools/diff/diff.h"

#include <math.h>

#include "tools/diff/binaries.h"
#include "tools/diff/events.h"
#include "tools/diff/stable-keys.h"
#include "tools/diff/waits.h"
#include "util/profile/hist.h"
#include "util/profile/sort-keys.h"

/* The indexes of our own keys, after the user's. */
enum {
	OWN_KEY_SOURCE,
	OWN_KEY_MAGNITUDE,
	OWN_KEY_BINARY,
	NR_OWN_KEYS,
};

static struct cell describe_source(const struct sort_key *key, const struct sort_input *input,
				   struct buf *scratch)
{
	const struct profile_entry *entry = input->entry;

	return (struct cell){ CELL_NUMBER, .number = (u64)entry->thread->machine->index << 32 |
						     entry->evsel->index };
}

static u64 get_magnitude(const struct profile_field *field, struct worker *worker,
			 const struct sample *sample, const struct branch *branch)
{
	return __builtin_clzll(sample->period | 1);
}

static struct cell describe_magnitude(const struct sort_key *key, const struct sort_input *input,
				      struct buf *scratch)
{
	return (struct cell){ CELL_NUMBER, .number = input->field };
}

static int add_key(struct diff *diff, const char *name, struct diag *diag)
{
	struct sort_key caller;

	if (diff->opts->subject != SUBJECT_LOCK_WAITS || strcmp(name, LOCK_CALLER_KEY) != 0)
		return sort_keys__add(&diff->keys, name, diag);
	caller = make_lock_caller_key();
	return sort_keys__append(&diff->keys, &caller, diag);
}

int diff__init(struct diff *diff, const struct diff_opts *opts, struct diag *diag)
{
	struct sort_keys *keys = &diff->keys;

	*diff = (struct diff){ .opts = opts };
	vec__for_each(name, &opts->sort) {
		if (!strcmp(*name, "event"))
			diff->shows_event = true;
		else if (add_key(diff, *name, diag) < 0)
			return -EUSAGE;
	}
	if (keys->flags & (KEY_NEEDS_BRANCHES | KEY_IS_PARENT))
		return diag__usage(diag, "diff cannot sort by branches or by parent");
	if (keys->nr > MAX_SORT_KEYS - NR_OWN_KEYS)
		return diag__usage(diag, "more than %d sort keys", MAX_SORT_KEYS - NR_OWN_KEYS);
	for (; diff->nr_keys < keys->nr; diff->nr_keys++) {
		sort_key__stabilize(&keys->at[diff->nr_keys], &diff->unresolved);
		sort_key__stabilize_wait(&keys->at[diff->nr_keys], &diff->unresolved);
	}
	keys->at[keys->nr++] = (struct sort_key){ "source", .describe = describe_source };
	keys->at[keys->nr++] = (struct sort_key){ "magnitude", .get = get_magnitude,
						  .describe = describe_magnitude };
	diff->separates_binaries =
		sort_keys__find(keys, "sym") >= 0 && sort_keys__find(keys, "dso") < 0;
	if (diff->separates_binaries) {
		keys->at[keys->nr] = *sort_key__named("dso");
		sort_key__stabilize(&keys->at[keys->nr++], &diff->unresolved);
	}
	return 0;
}

struct diff_event *diff__get_event(const struct diff *diff, const struct profile_entry *entry)
{
	return &diff->events.at[diff->event_indexes[entry->thread->machine->index]
						   [entry->evsel->index]];
}

/* The periods of one cost are within a factor of 2, so their mean stands for each. */
static void run_cost__add(struct run_cost *measure, struct cost cost)
{
	measure->cost += (double)cost.period;
	measure->variance += cost.samples ? pow((double)cost.period, 2) / (double)cost.samples : 0;
}

/* The idle task also runs interrupts, and those are work. */
static bool is_idle(const struct profile_entry *entry)
{
	static const char *const words[] = { "idle", "halt",   "mwait",	  "wfi", "local_irq_enable",
					     "cede", "snooze", "psw_wait" };
	const char *name;

	if (entry->thread->tid)
		return false;
	name = frame__symbol_name(entry->stack->self);
	for (size_t i = 0; name && i < ARRAY_SIZE(words); i++)
		if (strstr(name, words[i]))
			return true;
	return !name;
}

static void sum_totals(struct diff *diff)
{
	vec__for_each(at, &diff->profile.entries) {
		const struct profile_entry *entry = *at;
		struct diff_event *event = diff__get_event(diff, entry);
		u32 run = entry->thread->machine->index;

		event->runs[run].samples += entry->samples;
		event->runs[run].period += entry->period;
		if (!entry->hidden)
			run_cost__add(
				&(is_idle(entry) ? event->idle_series : event->busy_series)[run],
				(struct cost){ entry->samples, entry->period });
	}
}

/* Samples that throttling suppressed count as lost. */
static void sum_losses(struct diff *diff, const struct session *session)
{
	for (u32 i = 0; i < diff->nr_runs; i++) {
		const struct machine *machine = session__machine(session, i);

		vec__for_each(evsel, &machine->input.evlist.events) {
			struct diff_run *run =
				&diff->events.at[diff->event_indexes[i][(*evsel)->index]].runs[i];

			run->lost += losses__of_event(&machine->losses, *evsel);
			run->lost += losses__estimate_throttled(
				&machine->losses, *evsel, run->samples,
				machine->last_time - machine->first_time);
		}
	}
}

/* Waits are taken to be lost at the same rate as the events that they are made from. */
static void sum_lost_waits(struct diff *diff, const struct session *session)
{
	for (u32 i = 0; i < diff->nr_runs && diff->events.nr; i++) {
		const struct machine *machine = session__machine(session, i);
		struct diff_run *run = &diff->events.at[0].runs[i];
		double lost = (double)losses__of_events(&machine->losses, &machine->input.evlist);

		run->lost =
			(u64)(lost * (double)run->samples / (double)max(machine->nr_samples, 1));
	}
}

/*
 * For shares, every run is scaled to the same total. Lost samples are taken to be like the others,
 * with a standard deviation of half their share.
 */
static void select_scales(const struct diff *diff, struct diff_event *event)
{
	struct noise *noise = &event->noise;
	struct cost all = {};

	memcpy(noise->nr_runs, diff->boots.nr_units, sizeof(noise->nr_runs));
	for (u32 i = 0; i < diff->nr_runs; i++)
		cost__add(&all, (struct cost){ event->runs[i].samples, event->runs[i].period });
	event->is_compared = all.period;
	event->total = diff->opts->shares ? (double)all.period / diff->nr_runs : 0;
	for (u32 i = 0; i < diff->nr_runs && all.period; i++) {
		struct diff_run *run = &event->runs[i];
		struct cost own = run->period ? (struct cost){ run->samples, run->period } : all;
		double lost = (double)run->lost / (double)max(run->samples, 1);
		enum side side = i >= diff->opts->nr_before;

		run->scale = event->total ?
				     event->total / (double)own.period :
				     (1 + lost) / (diff->opts->work ? diff->opts->work[i] : 1);
		run->scale *= boots__get_weight(&diff->boots, i);
		run->loss_variance = pow(lost / (1 + lost) / 2, 2);
		noise->sample_cost[side] += run->scale * (double)own.period / (double)own.samples /
					    noise->nr_runs[side] / diff->boots.nr_runs[side];
	}
}

/* Returns -ENODATA if there are samples, but none can be compared. */
static int select_events(struct diff *diff, const struct session *session)
{
	struct diag *diag = session__diag(session);
	u32 nr_compared = 0, nr_rejected = 0;

	vec__for_each(event, &diff->events) {
		select_scales(diff, event);
		for (u32 run = 0; run < diff->nr_runs && event->is_compared; run++) {
			if (event->runs[run].evsel)
				continue;
			diag__warn(diag, "cannot compare event '%s', which '%s' lacks", event->name,
				   session__machine(session, run)->input.name);
			event->is_compared = false;
			nr_rejected++;
		}
		nr_compared += event->is_compared;
	}
	diff->shows_event |= nr_compared > 1;
	if (nr_rejected && !nr_compared)
		return diag__error(diag, -ENODATA, "the recordings have no event in common");
	return 0;
}

static u32 get_run(const struct diff *diff, const struct hist_row *row)
{
	return row->cells[diff->nr_keys + OWN_KEY_SOURCE]->number >> 32;
}

static const char *get_binary(const struct diff *diff, const struct hist_row *row)
{
	return diff->separates_binaries ? row->cells[diff->nr_keys + OWN_KEY_BINARY]->text : "";
}

static void add_row(struct diff *diff, const struct hist_row *from, struct diff_binaries *binaries)
{
	u32 run = get_run(diff, from), index = from->cells[diff->nr_keys + OWN_KEY_SOURCE]->number;
	const struct diff_event *event = &diff->events.at[diff->event_indexes[run][index]];
	const char *binary = get_binary(diff, from);
	const void *key[2 + MAX_SORT_KEYS];
	struct diff_row *row;
	bool is_new;

	if (!event->is_compared)
		return;
	key[0] = diff_binaries__get_identity(binaries, binary);
	key[1] = event;
	memcpy(key + 2, from->cells, diff->nr_keys * sizeof(*key));
	row = hash__intern(&diff->table, key, (2 + diff->nr_keys) * sizeof(*key), &is_new);
	if (is_new) {
		*row = (struct diff_row){ event, from->cells, diff->nr_keys, binary };
		vec__push(&diff->rows, row);
	}
	if (strcmp(binary, row->binary) < 0)
		row->binary = binary;
	run_cost__add(&row->series[run],
		      diff->opts->children ? from->costs->children : from->costs->self);
}

/* Counts the rows that differ from @row only in their binary. */
static u32 *count_same_name_rows(struct hash *counts, const struct diff *diff,
				 const struct diff_row *row)
{
	const void *const *key = hash__key(&diff->table, row);

	return hash__intern(counts, key + 1, hash__key_size(row) - sizeof(*key), NULL);
}

static void add_rows(struct diff *diff)
{
	struct diff_binaries binaries = DIFF_BINARIES_INIT;
	struct hash counts __cleanup(hash__exit) = HASH_OF(u32);

	vec__for_each(hist, &diff->hists->tables)
		vec__for_each(row, &hist->rows)
			diff_binaries__add(&binaries, get_binary(diff, *row),
					   get_run(diff, *row) >= diff->opts->nr_before);
	vec__for_each(hist, &diff->hists->tables)
		vec__for_each(row, &hist->rows)
			add_row(diff, *row, &binaries);
	vec__for_each(row, &diff->rows)
		++*count_same_name_rows(&counts, diff, *row);
	vec__for_each(row, &diff->rows)
		if (*count_same_name_rows(&counts, diff, *row) == 1)
			(*row)->binary = NULL;
	diff_binaries__exit(&binaries);
}

/* Turns the periods of runs into the costs of units, in place: no run's unit lies after it. */
static void scale_series(const struct diff *diff, const struct diff_event *event,
			 struct run_cost *series)
{
	for (u32 i = 0; i < diff->nr_runs; i++) {
		const struct diff_run *run = &event->runs[i];
		struct run_cost scaled = { series[i].cost * run->scale,
					   series[i].variance * run->scale * run->scale };

		scaled.variance += run->loss_variance * scaled.cost * scaled.cost;
		series[i] = (struct run_cost){};
		boots__add_cost(&diff->boots, i, scaled, series);
	}
}

static double get_size(const struct diff_row *row)
{
	const double *mean = row->estimate.mean;

	return change__is_significant(row->verdict) ? fabs(mean[AFTER] - mean[BEFORE]) :
						      mean[AFTER] + mean[BEFORE];
}

static int compare_rows(const void *a, const void *b)
{
	const struct diff_row *x = *(struct diff_row *const *)a, *y = *(struct diff_row *const *)b;
	int order = compare(x->event, y->event);

	order = order ?:
			compare(change__is_significant(y->verdict),
				change__is_significant(x->verdict));
	order = order ?: compare(get_size(y), get_size(x));
	for (u32 i = 0; i < x->nr_cells && !order; i++)
		order = cell__compare(x->cells[i], y->cells[i]);
	return order ?: strcmp(x->binary ?: "", y->binary ?: "");
}

/* A total is one comparison by itself, and borrows nothing from the rows. */
static void estimate_totals(const struct diff *diff, struct diff_event *event)
{
	scale_series(diff, event, event->busy_series);
	scale_series(diff, event, event->idle_series);
	noise__prepare_for_one(&event->noise, NOISE_RISK_OF_TOTAL);
	event->busy = noise__estimate(&event->noise, event->busy_series);
	event->idle = noise__estimate(&event->noise, event->idle_series);
}

static void estimate_noise(struct diff *diff, struct diff_event *event)
{
	VEC(const struct run_cost *) series __cleanup(vec__cleanup) = {};

	vec__for_each(row, &diff->rows)
		if ((*row)->event == event)
			vec__push(&series, (*row)->series);
	noise__prepare_for_rows(&event->noise, NOISE_RISK_OF_ROWS, series.at, series.nr);
}

static void classify_rows(struct diff *diff)
{
	/* Sums of doubles depend on their order, which must not depend on the workers. */
	vec__sort(&diff->rows, compare_rows);
	vec__for_each(row, &diff->rows)
		scale_series(diff, (*row)->event, (*row)->series);
	vec__for_each(event, &diff->events) {
		if (!event->is_compared)
			continue;
		estimate_totals(diff, event);
		estimate_noise(diff, event);
	}
	vec__for_each(row, &diff->rows) {
		(*row)->estimate = noise__estimate(&(*row)->event->noise, (*row)->series);
		(*row)->verdict = estimate__classify(&(*row)->estimate);
	}
	vec__sort(&diff->rows, compare_rows);
}

/* Noise depends on the number of samples, so without that no change is known to be real. */
static void widen_uncounted(struct diff *diff, struct diff_event *event, struct diag *diag)
{
	bool has_unknown_counts = false;

	for (u32 run = 0; event->is_compared && run < diff->nr_runs; run++)
		has_unknown_counts |= event->runs[run].evsel->has_unknown_counts;
	if (!has_unknown_counts)
		return;
	diag__warn(diag, "cannot tell changes of '%s' from noise: a profile has no sample counts",
		   event->name);
	if (!event->evsel->unit && !evsel__is_clock(event->evsel))
		diag__hint(diag,
			   "if the numbers of folded stacks count samples, add --weight samples");
	event->busy.low = event->idle.low = 0;
	event->busy.high = event->idle.high = INFINITY;
	vec__for_each(row, &diff->rows) {
		if ((*row)->event != event)
			continue;
		(*row)->estimate.low = 0;
		(*row)->estimate.high = INFINITY;
		(*row)->verdict = CHANGE_INCONCLUSIVE;
	}
	vec__sort(&diff->rows, compare_rows);
}

static void find_boots(struct diff *diff, const struct session *session)
{
	VEC(struct run_origin) runs __cleanup(vec__cleanup) = {};

	for (u32 i = 0; i < diff->nr_runs; i++) {
		const struct env *env = &session__machine(session, i)->input.env;

		vec__push(&runs, (struct run_origin){ i < diff->opts->nr_before ? BEFORE : AFTER,
						      env->boot_id, env->os_release });
	}
	boots__init(&diff->boots, runs.at, runs.nr);
}

int diff__compare(struct diff *diff, struct session *session)
{
	struct hist_opts hist_opts = { .keys = &diff->keys,
				       .children = diff->opts->children,
				       .grouping = GROUP_NONE };
	struct profile_opts profile_opts = { .stacks = diff->opts->stacks, .symbols = true };
	int err;

	diff->nr_runs = session__nr_machines(session);
	diff->table.value_size = sizeof(struct diff_row) + diff->nr_runs * sizeof(struct run_cost);
	diff_subject__prepare(diff->opts->subject, &profile_opts);
	sort_keys__prepare(&diff->keys, &profile_opts);
	hist_opts__prepare(&hist_opts, &profile_opts);
	err = profile__collect(&diff->profile, session, &profile_opts);
	if (err)
		return err;
	find_boots(diff, session);
	diff__match_events(diff, session);
	sum_totals(diff);
	if (diff->opts->subject == SUBJECT_SAMPLES)
		sum_losses(diff, session);
	else
		sum_lost_waits(diff, session);
	err = select_events(diff, session);
	if (err)
		return err;
	profile__find_unresolved(&diff->profile, &diff->unresolved);
	diff->hists = arena__new(&diff->arena, struct hists);
	hists__build(diff->hists, &diff->profile, &hist_opts);
	add_rows(diff);
	classify_rows(diff);
	vec__for_each(event, &diff->events)
		widen_uncounted(diff, event, session__diag(session));
	return 0;
}

void diff__exit(struct diff *diff)
{
	if (diff->hists)
		hists__exit(diff->hists);
	profile__exit(&diff->profile);
	hash__exit(&diff->table);
	hash__exit(&diff->unresolved);
	vec__for_each(event, &diff->events)
		noise__exit(&event->noise);
	boots__exit(&diff->boots);
	vec__exit(&diff->events);
	vec__exit(&diff->rows);
	arena__exit(&diff->arena);
}
