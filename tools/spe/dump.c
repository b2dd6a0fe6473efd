// SPDX-License-Identifier: GPL-2.0-only
#include "tools/spe/view.h"
#include "util/auxtrace/arm-spe/spe.h"

#define COLUMNS                                                                              \
	"cpu pid tid pc el <op op_bits events total_lat issue_lat xlat_lat data_va data_pa " \
	"source <level target pbt context <symbol timestamp time_ns <tid_from <kind <event_names"

/* An aligned table is held until it ends, so a long dump is a series of them. */
#define ROWS_PER_PAGE 1000

struct dump {
	struct tool tool;
	struct table table;
	struct output *output;
	enum table_format format;
	unsigned int nr_rows;
	struct buf text;
};

static void begin_page(struct dump *dump)
{
	table__begin(&dump->table, dump->output, dump->format);
	table__add_columns(&dump->table, COLUMNS);
	dump->nr_rows = 0;
}

static void add_counter(struct table *table, const struct spe_record *record,
			enum spe_packet packet, u64 value)
{
	table__u64_or_absent(table, value, spe_record__has(record, packet));
}

static void add_address(struct table *table, const struct spe_record *record,
			enum spe_packet packet, u64 value)
{
	if (spe_record__has(record, packet))
		table__address(table, value);
	else
		table__absent(table);
}

static void add_packets(struct table *table, const struct spe_record *record)
{
	table__address(table, record->pc);
	table__u64(table, record->el);
	table__text(table, spe_op__name(record->op));
	table__address(table, record->op_bits);
	table__address(table, record->events);
	add_counter(table, record, SPE_TOTAL_LATENCY, record->total_latency);
	add_counter(table, record, SPE_ISSUE_LATENCY, record->issue_latency);
	add_counter(table, record, SPE_TRANSLATION_LATENCY, record->translation_latency);
	add_address(table, record, SPE_DATA_VA, record->data_va);
	add_address(table, record, SPE_DATA_PA, record->data_pa);
	add_counter(table, record, SPE_DATA_SOURCE, record->data_source);
	table__text(table, spe_level__name(spe_record__level(record)));
	add_address(table, record, SPE_TARGET, record->target);
	add_address(table, record, SPE_PREVIOUS_TARGET, record->previous_target);
	table__u64_or_absent(table, record->context, spe_record__has_context(record));
}

static void add_words(struct dump *dump, const struct spe_record *record)
{
	table__text(&dump->table, spe_origin__name(record->origin));
	dump->text.size = 0;
	spe_op__describe(record->op, record->op_bits, &dump->text);
	table__text(&dump->table, buf__text(&dump->text));
	dump->text.size = 0;
	spe_events__describe(record->events, &dump->text);
	table__text(&dump->table, dump->text.size ? buf__text(&dump->text) : NULL);
}

static int add_row(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	struct dump *dump = container_of(tool, struct dump, tool);
	const struct spe_record *record = sample__spe_record(sample);
	struct table *table = &dump->table;

	if (!record)
		return 0;
	if (dump->format == TABLE_ALIGNED && dump->nr_rows == ROWS_PER_PAGE) {
		table__end(table);
		begin_page(dump);
	}
	dump->nr_rows++;
	/* As in the recording, the CPU of a thread's own buffer is -1. */
	table__s64(table, sample->cpu);
	table__u64_or_absent(table, sample->pid, sample->pid >= 0);
	table__u64_or_absent(table, sample->tid, sample->tid >= 0);
	add_packets(table, record);
	table__text(table, frame__symbol_name(sample->stack->self));
	add_counter(table, record, SPE_TIMESTAMP, record->timestamp);
	table__u64_or_absent(table, sample->time, sample->time);
	add_words(dump, record);
	return dump->output->err;
}

int spe_dump__print(struct session *session, struct output *output, enum table_format format)
{
	struct dump dump = {
		.tool = { .flags = TOOL_SELF | TOOL_SYMBOLS, .ordered_sample = add_row },
		.output = output,
		.format = format,
	};
	int err, write_err;

	begin_page(&dump);
	err = session__run(session, &dump.tool);
	write_err = table__end(&dump.table);
	buf__exit(&dump.text);
	return err ?: write_err;
}
