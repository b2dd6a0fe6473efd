// SPDX-License-Identifier: GPL-2.0-only
#include "tools/memory/mem-report.h"

#include "tools/memory/table-browser.h"
#include "util/base/text.h"

#define DEFAULT_SUMMARY_ROWS 20
#define FOOTER "Enter zoom in   Tab next key   / search   n next   Esc zoom out   q quit"

/* The sums of some rows by the keys in @key_mask, in the order of the table. */
struct row_groups {
	struct nested_rows parents;
	struct row_list rows;
};

static void row_groups__build(struct row_groups *groups, const struct access_view *view,
			      struct row_list members, u32 key_mask)
{
	nested_rows__build(&groups->parents, &view->hists, view->hist, members.at, members.nr,
			   key_mask);
	groups->rows = (struct row_list){ groups->parents.rows.at, groups->parents.rows.nr };
	access_view__sort(view, &groups->rows, key_mask);
}

void mem_report__format_totals(const struct access_view *view, struct buf *out)
{
	const u64 *totals = view->totals;

	buf__printf(out,
		    "%" PRIu64 " sample%s: %" PRIu64 " load%s, %" PRIu64
		    " store%s; total weight %" PRIu64,
		    totals[SUM_RECORDS], text__plural(totals[SUM_RECORDS]), totals[SPE_OP_LOAD],
		    text__plural(totals[SPE_OP_LOAD]), totals[SPE_OP_STORE],
		    text__plural(totals[SPE_OP_STORE]), totals[SUM_WEIGHT]);
}

int mem_report__print_summary(struct access_view *view, struct output *output)
{
	static const u32 key_masks[] = { BIT(0) | BIT(1), BIT(2), BIT(3) };
	size_t limit = view->limit ?: DEFAULT_SUMMARY_ROWS;
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(key_masks); i++) {
		struct row_groups groups = {};

		row_groups__build(&groups, view, view->rows, key_masks[i]);
		buf__add_char(&output->buf, '\n');
		err = access_view__print_rows(view, &groups.rows, key_masks[i], limit, output,
					      TABLE_ALIGNED);
		if (groups.rows.nr > limit)
			buf__printf(&output->buf, "# %zu more: see --top\n",
				    groups.rows.nr - limit);
		nested_rows__exit(&groups.parents);
	}
	return err;
}

/* The key after @index that is not in @fixed_mask. There must be one. */
static u32 get_next_key(const struct access_view *view, u32 fixed_mask, u32 index)
{
	do
		index = (index + 1) % view->keys.keys.nr;
	while (fixed_mask & BIT(index));
	return index;
}

static bool browse_rows(const struct access_view *view, struct screen *screen, const char *title,
			struct row_list members, u32 fixed_mask);

/* Returns false if the user quit. */
static bool zoom_in(const struct access_view *view, struct screen *screen, const char *title,
		    const struct hist_row *parent, u32 fixed_mask, u32 index)
{
	const struct nested_row *nesting = hist_row__get_nesting(parent);
	const struct cell *cell = parent->cells[index];
	struct buf text __cleanup(buf__exit) = {};

	if ((fixed_mask | BIT(index)) == access_view__get_all_keys(view))
		return true;
	buf__printf(&text, "%s, %s: ", title, view->keys.keys.at[index].name);
	if (cell->text || cell->kind == CELL_ABSENT)
		text__add_safely(&text, cell->text ?: "-");
	else
		buf__printf(&text, cell->kind == CELL_ADDRESS ? "%#" PRIx64 : "%" PRId64,
			    cell->number);
	return browse_rows(view, screen, buf__text(&text),
			   (struct row_list){ nesting->members, nesting->nr_members },
			   fixed_mask | BIT(index));
}

/* Shows @members, which agree in the keys of @fixed_mask. Returns false if the user quit. */
static bool browse_rows(const struct access_view *view, struct screen *screen, const char *title,
			struct row_list members, u32 fixed_mask)
{
	struct table_browser browser __cleanup(table_browser__exit) = {
		.view = { .title = title, .footer = FOOTER },
	};
	u32 index = view->keys.keys.nr - 1;
	int key = '\t';

	while (key == '\t') {
		struct row_groups groups = {};

		index = get_next_key(view, fixed_mask, index);
		row_groups__build(&groups, view, members, BIT(index));
		access_view__print_rows(view, &groups.rows, BIT(index), view->limit,
					table_browser__begin(&browser), TABLE_ALIGNED);
		do {
			key = table_browser__run(&browser, screen);
			if (key == KEY_IS_ENTER &&
			    !zoom_in(view, screen, title, groups.rows.at[browser.view.cursor],
				     fixed_mask, index))
				key = 'q';
		} while (key != '\t' &&
			 (!key_leaves(key) || (key == KEY_IS_ESCAPE && !fixed_mask)));
		nested_rows__exit(&groups.parents);
	}
	return key == KEY_IS_ESCAPE;
}

bool mem_report__browse(struct access_view *view)
{
	struct buf title __cleanup(buf__exit) = {};
	struct screen screen;

	if (!view->rows.nr || !screen__open(&screen))
		return false;
	mem_report__format_totals(view, &title);
	browse_rows(view, &screen, buf__text(&title), view->rows, 0);
	screen__close(&screen);
	return true;
}
