// SPDX-License-Identifier: GPL-2.0-only
/* A plugin that prints each sample from the workers, then what the ordered callbacks saw. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <perfx/plugin.h>
#include <stdlib.h>

struct visit {
	struct perfx_session *session;
	uint64_t *by_worker;
	uint64_t nr_lost, nr_inputs;
};

static void print_sample(void *context, const struct perfx_sample *sample, unsigned int worker,
			 struct perfx_buf *out)
{
	struct visit *visit = context;
	struct perfx_frames frames = { 0 };

	visit->by_worker[worker]++;
	perfx_session__resolve(visit->session, sample->stack, &frames);
	perfx_buf__printf(out, "%" PRIu64 " %" PRIu64 " %" PRIx64 "\n", sample->time_ns,
			  perfx_sample__value(sample, PERFX_VALUE_CPU), frames.at[0]->address);
	free(frames.at);
}

static int count_lost(void *context, const struct perfx_record *record)
{
	if (record->type == PERF_RECORD_LOST)
		((struct visit *)context)->nr_lost += record->nr_lost;
	return 0;
}

static int count_input(void *context, uint32_t input)
{
	((struct visit *)context)->nr_inputs = input + 1;
	return 0;
}

static int run(struct perfx_session *session, void *state)
{
	unsigned int nr_workers = perfx_session__nr_workers(session);
	struct visit visit = { session, perfx__zalloc(nr_workers, sizeof(uint64_t)) };
	struct perfx_visitor visitor = { .size = sizeof(visitor),
					 .flags = PERFX_VISIT_SELF,
					 .record = count_lost,
					 .finish_input = count_input,
					 .parallel_sample = print_sample };
	int err = perfx_session__visit(session, &visitor, &visit);
	uint64_t nr_samples = 0;
	struct perfx_table *table;

	while (nr_workers--)
		nr_samples += visit.by_worker[nr_workers];
	free(visit.by_worker);
	if (err)
		return err;
	table = perfx_table__begin(session, "inputs samples lost");
	perfx_table__u64(table, visit.nr_inputs);
	perfx_table__u64(table, nr_samples);
	perfx_table__percent(table, (double)visit.nr_lost, (double)nr_samples);
	return perfx_table__end(table);
}

const struct perfx_plugin perfx_plugin = {
	PERFX_PLUGIN_HEADER, .kind = PERFX_COMMAND, .name = "visit", .summary = "", .run = run,
};
