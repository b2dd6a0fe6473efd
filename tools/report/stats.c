// SPDX-License-Identifier: GPL-2.0-only
#include "tools/report/stats.h"

#include "util/base/text.h"
#include "util/session/session.h"

struct event_stats {
	u64 samples, lost;
};

struct shard {
	VEC(u64) samples; /* by evsel->index, of the present input */
} __unshared;

struct stats {
	struct tool tool;
	struct session *session;
	struct shard *shards; /* by worker */
	u64 records[INPUT_NR_RECORD_TYPES];
	u64 unknown, total;
	VEC(struct event_stats) events; /* by slot */
};

static inline void add_samples(struct tool *tool, struct worker *worker, const struct evsel *evsel,
			       u64 nr)
{
	struct shard *shard = &container_of(tool, struct stats, tool)->shards[worker->index];

	vec__extend(&shard->samples, evsel->index + 1UL);
	shard->samples.at[evsel->index] += nr;
}

static void count_sample(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	add_samples(tool, worker, sample->evsel, sample__count(sample));
}

static u32 count_known_samples(struct tool *tool, struct worker *worker,
			       const struct known_sample *group, size_t nr)
{
	u32 counted = 0;

	for (size_t i = 0; i < nr; i++) {
		if (!group[i].thread)
			continue;
		add_samples(tool, worker, group[i].evsel, 1);
		counted |= BIT(i);
	}
	return counted;
}

static int add_input(struct tool *tool, struct machine *machine)
{
	struct stats *stats = container_of(tool, struct stats, tool);
	const struct input *input = &machine->input;

	for (u32 type = 0; type < INPUT_NR_RECORD_TYPES; type++) {
		stats->records[type] += input->stats.records[type];
		stats->total += input->stats.records[type];
	}
	stats->unknown += input->stats.unknown_records;
	stats->total += input->stats.unknown_records;
	vec__extend(&stats->events, session__nr_events(stats->session));
	vec__for_each(evsel, &input->evlist.events)
		stats->events.at[(*evsel)->slot].lost += losses__of_event(&machine->losses, *evsel);
	for (unsigned int i = 0; i < session__nr_workers(stats->session); i++) {
		struct shard *shard = &stats->shards[i];

		for (size_t index = 0; index < shard->samples.nr; index++)
			stats->events.at[input->evlist.events.at[index]->slot].samples +=
				shard->samples.at[index];
		shard->samples.nr = 0;
	}
	return 0;
}

static int gather_stats(struct stats *stats, struct session *session)
{
	int err;

	*stats = (struct stats){
		.tool = { .flags = TOOL_ANY_ORDER,
			  .finish_input = add_input,
			  .sample = count_sample,
			  .sum_known = count_known_samples },
		.session = session,
		.shards = mem__zalloc_lines(session__nr_workers(session) * sizeof(struct shard)),
	};
	err = session__run(session, &stats->tool);
	for (unsigned int i = 0; i < session__nr_workers(session); i++)
		vec__exit(&stats->shards[i].samples);
	free(stats->shards);
	if (err)
		vec__exit(&stats->events);
	return err;
}

/* @event is NULL for a count of the whole recording. Only a share of @total is printed. */
static void add_count(struct table *table, const char *event, const char *type, u64 count,
		      u64 total)
{
	struct buf *out = &table->output->buf;

	if (!count)
		return;
	if (table->format != TABLE_ALIGNED) {
		table__text(table, event);
		table__text(table, type);
		table__u64(table, count);
		return;
	}
	buf__printf(out, "%20s events: %10" PRIu64, type, count);
	if (total)
		buf__printf(out, "  (%4.1f%%)", percent_of(count, total));
	buf__add_char(out, '\n');
}

static void add_stats_title(struct table *table, const char *name)
{
	if (table->format != TABLE_ALIGNED)
		return;
	text__add_safely(&table->output->buf, name);
	buf__add_text(&table->output->buf, " stats:\n");
}

int stats__print(struct session *session, struct output *output, enum table_format format)
{
	struct stats stats;
	struct table table;
	int err = gather_stats(&stats, session);

	if (err)
		return err;
	table__begin(&table, output, format);
	if (format != TABLE_ALIGNED)
		table__add_columns(&table, "event type count");
	add_stats_title(&table, "Aggregated");
	add_count(&table, NULL, "TOTAL", stats.total, 0);
	for (u32 type = 0; type < INPUT_NR_RECORD_TYPES; type++)
		add_count(&table, NULL, record__type_name(type), stats.records[type], stats.total);
	add_count(&table, NULL, "UNKNOWN", stats.unknown, stats.total);
	for (size_t slot = 0; slot < stats.events.nr; slot++) {
		const char *name = session__event(session, slot)->name;

		add_stats_title(&table, name);
		add_count(&table, name, "SAMPLE", stats.events.at[slot].samples, 0);
		add_count(&table, name, "LOST_SAMPLES", stats.events.at[slot].lost, 0);
	}
	table__end(&table);
	vec__exit(&stats.events);
	return 0;
}
