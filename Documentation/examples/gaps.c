// SPDX-License-Identifier: GPL-2.0-only
/* An example of a command: `perfx gaps` lists the times when a thread went long with no sample. */
#include <perfx/plugin.h>

struct gaps {
	double min_ms;
	struct perfx_hash *last_seen; /* an input and a tid, to a time */
	struct perfx_table *table;
};

static int process_sample(void *context, const struct perfx_sample *sample)
{
	struct gaps *gaps = context;
	uint32_t key[] = { sample->input, sample->tid };
	bool is_new;
	uint64_t *last_ns = perfx_hash__intern(gaps->last_seen, key, sizeof(key), &is_new);
	double gap_ms = (double)(sample->time_ns - *last_ns) / 1e6;

	if (!is_new && gap_ms >= gaps->min_ms) {
		perfx_table__text(gaps->table, sample->comm);
		perfx_table__s64(gaps->table, sample->tid);
		perfx_table__u64(gaps->table, *last_ns);
		perfx_table__double(gaps->table, gap_ms, 3);
	}
	*last_ns = sample->time_ns;
	return 0;
}

static int run(struct perfx_session *session, void *state)
{
	struct perfx_visitor visitor = { .size = sizeof(visitor), .sample = process_sample };
	struct gaps *gaps = state;
	int err, table_err;

	gaps->last_seen = perfx_hash__new(sizeof(uint64_t));
	gaps->table = perfx_table__begin(session, "<comm tid start gap_ms");
	err = perfx_session__visit(session, &visitor, gaps);
	table_err = perfx_table__end(gaps->table);
	perfx_hash__delete(gaps->last_seen);
	return err ? err : table_err;
}

static const struct perfx_option options[] = {
	PERFX_OPTION(DOUBLE, 0, "min", struct gaps, min_ms, "MS", "the shortest gap to list"),
	{ PERFX_OPTION_END },
};

static const struct gaps defaults = { .min_ms = 10 };

const struct perfx_plugin perfx_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_COMMAND,
	.flags = PERFX_TABLES,
	.name = "gaps",
	.summary = "list the times when a thread went long with no sample",
	.options = options,
	.state_size = sizeof(struct gaps),
	.defaults = &defaults,
	.run = run,
};
