// SPDX-License-Identifier: GPL-2.0-only
#include "tools/lbr/lbr.h"

#include "util/base/text.h"
#include "util/branch/flow.h"
#include "util/elf/demangle.h"

struct printer {
	const struct targets *targets;
	const struct flow_view_opts *opts;
	struct output *output;
	struct diag *diag;
	struct flow *flows; /* in the order of the targets */
	struct table table;
	struct inline_chain chain;
	const struct view *view;
	u64 total; /* what the weights of that view are shares of */
	struct arena arena;
};

struct weighted_row {
	const struct flow_row *row;
	const struct target *target;
	u64 weight;
};

DEFINE_VEC(weighted_rows, struct weighted_row *);

struct view {
	const char *title, *if_empty;
	const char *columns; /* between the share and the addresses */
	size_t rows;	     /* their offset in a struct flow */
	size_t weight;	     /* its offset in a struct flow_row */
	void (*put_metrics)(struct table *table, const struct flow_row *row);
};

static void put_loop(struct table *table, const struct flow_row *row)
{
	u64 iterations = row->sums.times + row->passed;

	table__u64(table, iterations);
	table__mean(table, iterations, row->passed);
	table__mean(table, row->instructions, iterations);
	table__mean(table, row->sums.cycles, row->sums.timed ? iterations : 0);
	table__u64(table, row->sums.mispredicted);
}

static void put_branch(struct table *table, const struct flow_row *row)
{
	static const char *const kinds[] = {
		[INSN_PLAIN] = "trap",
		[INSN_CONDITIONAL] = "cond",
		[INSN_INDIRECT_JUMP] = "indirect",
		[INSN_JUMP] = "jump",
		[INSN_CALL] = "call",
		[INSN_RETURN] = "return",
	};

	table__text(table, kinds[row->kind]);
	table__u64(table, row->sums.times);
	table__u64_or_absent(table, row->passed,
			     row->kind == INSN_CONDITIONAL || row->kind == INSN_INVALID);
	table__u64(table, row->sums.mispredicted);
	table__percent(table, (double)row->sums.mispredicted, (double)row->sums.times);
}

static void put_run(struct table *table, const struct flow_row *row)
{
	table__u64(table, row->sums.cycles);
	table__u64(table, row->sums.timed);
	table__mean(table, row->sums.cycles, row->sums.timed);
	if (row->instructions)
		table__u64(table, row->instructions / row->sums.times);
	else
		table__absent(table);
}

static u64 get_weight(const struct view *view, const struct flow_row *row)
{
	return *(const u64 *)((const u8 *)row + view->weight);
}

#define ROWS_BY(rows, weight) offsetof(struct flow, rows), offsetof(struct flow_row, weight)
#define BRANCH_COLUMNS	      "<kind taken not_taken mispredicted miss_rate"

/* In the order of FLOW_VIEWS, after "all". */
static const struct view views[] = {
	{ "Loops, by the instructions that ran in them", "no loop was seen",
	  "iterations per_entry instructions cycles mispredicted", ROWS_BY(loops, instructions),
	  put_loop },
	{ "Branches, by the times taken", "no branch was seen", BRANCH_COLUMNS,
	  ROWS_BY(branches, sums.times), put_branch },
	{ "Branches, by mispredictions", "the recording shows no mispredictions", BRANCH_COLUMNS,
	  ROWS_BY(branches, sums.mispredicted), put_branch },
	{ "Runs between taken branches, by cycles", "the recording has no cycle counts",
	  "cycles times mean_cycles instructions", ROWS_BY(runs, sums.cycles), put_run },
};

static void put_function(struct printer *printer, const struct target *target, u64 address)
{
	const struct symbol *symbol =
		target->fileless_dso ? dso__find_symbol(target->fileless_dso, address) : NULL;
	const struct label *label = code__symbol(target->code, address);
	const char *mangled = symbol ? symbol->mangled : label ? label->name : NULL;
	struct buf name __cleanup(buf__exit) = {};

	if (mangled && printer->opts->demangle && demangle(mangled, &name))
		table__text(&printer->table, buf__text(&name));
	else
		table__text(&printer->table, mangled);
}

static void put_location(struct printer *printer, const struct code *code, u64 address)
{
	const struct inline_chain *chain = &printer->chain;
	char *source = NULL;

	printer->chain.nr = 0;
	if (code->debuginfo)
		debuginfo__inline_chain(code->debuginfo, address, &printer->chain);
	if (chain->nr && chain->at->file)
		source = mem__printf("%s:%u", text__basename(chain->at->file), chain->at->line);
	if (address == ADDRESS_FOREIGN)
		table__absent(&printer->table);
	else
		table__address(&printer->table, address);
	table__text(&printer->table, source);
	free(source);
}

static int compare_weights(const void *left, const void *right, void *)
{
	const struct weighted_row *a = left, *b = right;

	return compare(b->weight, a->weight);
}

static void put_row(struct table *table, void *row, void *context)
{
	const struct weighted_row *ranked = row;
	const struct code *code = ranked->target->code;
	struct printer *printer = context;

	table__percent(table, (double)ranked->weight, (double)printer->total);
	printer->view->put_metrics(table, ranked->row);
	put_location(printer, code, ranked->row->from);
	put_location(printer, code, ranked->row->to);
	table__text(&printer->table, ranked->target->name);
	put_function(printer, ranked->target, ranked->row->from);
}

/* Returns what the weights are shares of. */
static u64 weigh_rows(struct printer *printer, const struct view *view,
		      struct weighted_rows *weighted)
{
	const struct targets *targets = printer->targets;
	u64 total = 0;

	for (size_t i = 0; i < targets->list.nr; i++) {
		const struct flow *flow = &printer->flows[i];
		const struct flow_rows *rows = (const void *)((const u8 *)flow + view->rows);

		vec__for_each(row, rows) {
			struct weighted_row item = { row, targets->list.at[i],
						     get_weight(view, row) };

			if (item.weight)
				vec__push(weighted,
					  arena__copy(&printer->arena, &item, sizeof(item)));
		}
		/* Loops nest, and leave code out, so their total is that of the runs. */
		vec__for_each(row, rows == &flow->loops ? &flow->runs : rows)
			total += get_weight(view, row);
	}
	return total;
}

static int print_view(struct printer *printer, const struct view *view)
{
	const struct flow_view_opts *opts = printer->opts;
	struct ranking ranking = { compare_weights, put_row, printer, opts->nr_rows };
	struct weighted_rows rows __cleanup(vec__cleanup) = {};

	printer->view = view;
	printer->total = weigh_rows(printer, view, &rows);
	if (!opts->view)
		buf__printf(&printer->output->buf, "%s# %s%s%s\n", view > views ? "\n" : "",
			    view->title, rows.nr ? "" : ": ", rows.nr ? "" : view->if_empty);
	else if (!rows.nr)
		diag__warn(printer->diag, "%s", view->if_empty);
	if (!opts->view && !rows.nr)
		return 0;
	table__begin(&printer->table, printer->output, opts->format);
	table__add_columns(&printer->table, "share");
	table__add_columns(&printer->table, view->columns);
	table__add_columns(&printer->table, "from <from_source to <to_source <dso <sym");
	table__add_ranked_rows(&printer->table, &ranking, rows.at, rows.nr);
	return table__end(&printer->table);
}

int flow_view__print(const struct collection *collection, const struct flow_view_opts *opts,
		     struct output *output, struct diag *diag)
{
	const struct targets *targets = &collection->targets;
	struct printer printer = { targets, opts, output, diag };
	int err = 0;

	printer.flows = mem__zalloc(targets->list.nr, sizeof(*printer.flows));
	for (size_t i = 0; i < targets->list.nr; i++) {
		const struct target *target = targets->list.at[i];

		if (target->is_hit)
			flow__build(&printer.flows[i], target->code,
				    &target->counts[CONSUMER_PLAIN]);
	}
	for (int i = 0; i < (int)ARRAY_SIZE(views); i++)
		if (!opts->view || opts->view == i + 1)
			err = err ?: print_view(&printer, &views[i]);
	for (size_t i = 0; i < targets->list.nr; i++)
		flow__exit(&printer.flows[i]);
	free(printer.flows);
	vec__exit(&printer.chain);
	arena__exit(&printer.arena);
	return err;
}
