// SPDX-License-Identifier: GPL-2.0-only
#include "tools/trace/summary.h"

#include "util/base/quantiles.h"

#define COLUMNS "<syscall count errors total:ns blocked:ns p50:ns p90:ns p99:ns max:ns <error_names"

struct error_count {
	int error;
	u64 count;
};

struct summary_row {
	const char *name;
	struct task_snapshot task; /* of the last call */
	u64 count, nr_errors;
	u64 total_ns, blocked_ns;
	bool is_missing_switches;
	struct quantiles durations;
	VEC(struct error_count) errors;
};

void call_summary__init(struct call_summary *summary, bool by_thread)
{
	*summary = (struct call_summary){ by_thread, .rows = HASH_OF(struct summary_row) };
}

static void count_error(struct summary_row *row, int error)
{
	row->nr_errors++;
	vec__for_each(known, &row->errors) {
		if (known->error == error) {
			known->count++;
			return;
		}
	}
	vec__push(&row->errors, (struct error_count){ error, 1 });
}

void call_summary__add(struct call_summary *summary, const struct call *call)
{
	const u32 key[] = { call->type->id, call->task.pid, call->task.tid };
	struct summary_row *row;
	u64 duration;

	if (!call->has_exit)
		return;
	row = hash__intern(&summary->rows, key, summary->by_thread ? sizeof(key) : sizeof(*key),
			   NULL);
	row->name = call->type->name;
	if (summary->by_thread)
		row->task = call->task;
	row->count++;
	if (syscalls__is_error(call->result))
		count_error(row, (int)-call->result);
	if (!call->has_entry)
		return;
	duration = call->exit_time - call->entry_time;
	row->total_ns += duration;
	row->blocked_ns += call->blocked_ns;
	row->is_missing_switches |= !summary->has_switches;
	quantiles__add(&row->durations, duration, QUANTILE_BITS);
}

static int compare_errors(const void *left, const void *right)
{
	const struct error_count *a = left, *b = right;

	return compare(b->count, a->count) ?: compare(a->error, b->error);
}

/* "ENOENT:7,EACCES:1", the most frequent first. */
static void print_errors(struct table *table, struct summary_row *row)
{
	struct buf text __cleanup(buf__exit) = {};

	vec__sort(&row->errors, compare_errors);
	vec__for_each(known, &row->errors) {
		const char *name = syscalls__get_error_name(known->error);

		buf__add_text(&text, text.size ? "," : "");
		if (name)
			buf__add_text(&text, name);
		else
			buf__add_s64(&text, known->error);
		buf__printf(&text, ":%" PRIu64, known->count);
	}
	table__text(table, text.size ? buf__text(&text) : NULL);
}

static void print_row(struct table *table, void *data, void *context)
{
	const struct call_summary *summary = context;
	struct summary_row *row = data;
	bool is_timed = row->durations.nr;

	if (summary->by_thread) {
		table__text(table, row->task.comm);
		table__s64(table, row->task.pid);
		table__s64(table, row->task.tid);
	}
	table__text(table, row->name);
	table__u64(table, row->count);
	table__u64(table, row->nr_errors);
	table__duration_or_absent(table, row->total_ns, is_timed);
	table__duration_or_absent(table, row->blocked_ns, is_timed && !row->is_missing_switches);
	table__percentiles(table, &row->durations);
	print_errors(table, row);
}

static int compare_rows(const void *left, const void *right, void *)
{
	const struct summary_row *a = left, *b = right;

	return compare(a->task.pid, b->task.pid)	 ?:
		       compare(a->task.tid, b->task.tid) ?:
		       compare(b->total_ns, a->total_ns) ?:
							   strcmp(a->name, b->name);
}

int call_summary__print(struct call_summary *summary, struct output *output,
			enum table_format format)
{
	const struct ranking ranking = { compare_rows, print_row, summary };
	VEC(struct summary_row *) rows __cleanup(vec__cleanup) = {};
	struct summary_row *row;
	struct table table;

	hash__for_each(row, &summary->rows)
		vec__push(&rows, row);
	table__begin(&table, output, format);
	table__add_columns(&table, summary->by_thread ? "<comm pid tid " COLUMNS : COLUMNS);
	table__add_ranked_rows(&table, &ranking, rows.at, rows.nr);
	return table__end(&table);
}

void call_summary__exit(struct call_summary *summary)
{
	struct summary_row *row;

	hash__for_each(row, &summary->rows) {
		quantiles__exit(&row->durations);
		vec__exit(&row->errors);
	}
	hash__exit(&summary->rows);
}
