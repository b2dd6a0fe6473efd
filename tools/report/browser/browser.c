// SPDX-License-Identifier: GPL-2.0-only
#include "tools/report/browser/browser.h"

#include "tools/report/browser/hist-browser.h"
#include "tools/report/browser/views.h"
#include "util/cli/header.h"
#include "util/diagnostics/summary.h"

#define FOOTER "? help   Enter open   a annotate   b callers   t d zoom   / search   q quit"

#define WARNING_FOOTER \
	"? help   i WARNINGS   Enter open   a annotate   b callers   / search   q quit"

struct browser {
	struct screen *screen;
	struct report_feed *feed; /* NULL unless the report is live */
	struct list_view view;
	struct hist_browser hist_browser;
	struct report *report;
	VEC(const struct hist *) tables; /* those that have rows */
	size_t table;
	struct buf title, columns;
	struct buf warnings, status;
};

/* NULL if the filters leave no line. */
static const struct browser_row *selected(const struct browser *browser)
{
	return browser->view.nr ? &browser->hist_browser.lines.at[browser->view.cursor] : NULL;
}

static double format_line(struct list_view *view, size_t index, struct buf *out)
{
	struct hist_browser *hist_browser = &container_of(view, struct browser, view)->hist_browser;

	return hist_browser__format(hist_browser, &hist_browser->lines.at[index], out);
}

static void make_titles(struct browser *browser)
{
	struct hist_browser *hist_browser = &browser->hist_browser;
	struct buf *title = &browser->title;

	title->size = browser->columns.size = 0;
	report__format_heading(browser->report, hist_browser->hist, title);
	buf__add(title, browser->status.data, browser->status.size);
	if (browser->tables.nr > 1)
		buf__printf(title, " (%zu of %zu: Tab)", browser->table + 1, browser->tables.nr);
	vec__for_each(zoom, &hist_browser->zooms) {
		buf__printf(title, ", %s: ", browser->report->columns.keys.at[zoom->key].name);
		cell__format(&zoom->cell, true, title);
	}
	if (hist_browser->search.size)
		buf__printf(title, ", search: %s", buf__text(&hist_browser->search));
	buf__add_text(&browser->columns, "  ");
	columns__format_titles(&browser->report->columns, &browser->columns);
	browser->view.title = buf__text(title);
	browser->view.columns = buf__text(&browser->columns);
}

static bool is_same_node(const struct browser_row *line, const struct browser_row *old)
{
	if (line->row == old->row || !old->node)
		return line->node == old->node;
	return line->depth == old->depth && !cell__compare(line->node->label, old->node->label);
}

/* Puts the cursor on the line @old, or else on its row, if that is still shown. */
static void update_lines(struct browser *browser, struct browser_row old)
{
	struct hist_browser *hist_browser = &browser->hist_browser;

	hist_browser__update(hist_browser);
	browser->view.nr = hist_browser->lines.nr;
	browser->view.cursor = 0;
	vec__for_each(line, &hist_browser->lines) {
		if (!hist_browser__are_same_rows(hist_browser, line->row, old.row))
			continue;
		if (line->node && !is_same_node(line, &old))
			continue;
		browser->view.cursor = line - hist_browser->lines.at;
		if (line->node == old.node)
			break;
	}
	make_titles(browser);
}

static struct browser_row get_selected_line(const struct browser *browser)
{
	return selected(browser) ? *selected(browser) : (struct browser_row){};
}

static void switch_event(struct browser *browser, int key)
{
	const struct hist *hist;

	browser->table += key == '\t' ? 1 : key == KEY_IS_BACK_TAB ? browser->tables.nr - 1 : 0;
	browser->table %= browser->tables.nr;
	hist = browser->hist_browser.hist = browser->tables.at[browser->table];
	report__fit_columns(browser->report, hist);
}

/* A live table is listed even while it is empty, so that its index stays the same. */
static void set_report(struct browser *browser, struct report *report)
{
	browser->report = report;
	browser->tables.nr = 0;
	vec__for_each(hist, &report->hists.tables)
		if (browser->feed ? hist == report->hists.tables.at ||
					    !hist->events.at->evsel->is_sideband :
				    hist->rows.nr > 0)
			vec__push(&browser->tables, hist);
	hist_browser__init(&browser->hist_browser, report);
	if (browser->tables.nr)
		switch_event(browser, 0);
}

/* The cursor follows its row, except on the first line, where it shows whatever leads. */
static void refresh_report(struct browser *browser, int key)
{
	struct browser_row old_line =
		browser->view.cursor ? get_selected_line(browser) : (struct browser_row){};
	struct hist_browser old = browser->hist_browser;

	browser->status.size = 0;
	set_report(browser, browser->feed->take_report(browser->feed, &browser->status));
	hist_browser__inherit(&browser->hist_browser, &old);
	update_lines(browser, old_line);
	hist_browser__exit(&old);
	browser->feed->release_report(browser->feed, old.report);
}

static void fold(struct browser *browser, int key)
{
	const struct browser_row *line = selected(browser);

	hist_browser__set_open(&browser->hist_browser, line,
			       !hist_browser__is_open(&browser->hist_browser, line), key == 'e');
}

static void fold_all(struct browser *browser, int key)
{
	const struct report *report = browser->report;
	u64 total = columns__get_total(&report->columns, browser->hist_browser.hist->events.at);

	vec__for_each(line, &browser->hist_browser.lines)
		if (!line->node &&
		    (key == 'C' || graph_opts__shows(&report->opts.graph,
						     line->row->costs->children.period, total)))
			hist_browser__set_open(&browser->hist_browser, line, key == 'E', true);
}

static const struct cell *kernel_cell(const struct browser *browser, int key)
{
	vec__for_each(row, &browser->hist_browser.hist->rows)
		if ((*row)->frame->site->dso && (*row)->frame->site->dso->kind == DSO_KERNEL)
			return (*row)->cells[key];
	return NULL;
}

static void zoom_in(struct browser *browser, int key)
{
	static const char *const thread_keys[] = { "tid", "pid", "comm", NULL };
	static const char *const dso_keys[] = { "dso", "dso_from", NULL };
	const struct cell *cell = NULL;
	int index = -1;

	for (const char *const *name = key == 't' ? thread_keys : dso_keys; *name && index < 0;
	     name++)
		index = sort_keys__find(&browser->report->columns.keys, *name);
	if (index >= 0)
		cell = key == 'k' ? kernel_cell(browser, index) :
				    selected(browser)->row->cells[index];
	if (cell)
		hist_browser__toggle_zoom(&browser->hist_browser, index, cell);
	else
		browser->view.footer =
			index >= 0 ? "No samples in the kernel" :
			key == 't' ? "To zoom into a thread, sort by comm, pid or tid" :
				     "To zoom into a binary, sort by dso";
}

static void zoom_out(struct browser *browser, int key)
{
	if (browser->hist_browser.search.size)
		browser->hist_browser.search.size = 0;
	else if (browser->hist_browser.zooms.nr)
		browser->hist_browser.zooms.nr--;
}

static void search(struct browser *browser, int key)
{
	struct buf text __cleanup(buf__exit) = {};

	if (screen__ask(browser->screen, &browser->view,
			"Show only symbols that contain: ", &text)) {
		browser->hist_browser.search.size = 0;
		buf__add(&browser->hist_browser.search, text.data, text.size);
	}
}

static void show_call_edges(struct browser *browser, int key)
{
	const struct cell *label = hist_browser__label(&browser->hist_browser, selected(browser));

	if (label && browser->report->hists.opts.chain_key)
		browse_call_edges(browser->screen, browser->report, browser->hist_browser.hist,
				  label);
	else
		browser->view.footer = "Callers need call chains, and a line with a function";
}

static void annotate(struct browser *browser, int key)
{
	const struct browser_row *line = selected(browser);
	const struct frame *frame =
		line->node ? display_frames__find_by_label(&browser->report->hists.display_frames,
							   line->node->label) :
			     line->row->frame;
	struct annotation_position position = {};

	while (browse_annotation(browser->screen, browser->report, browser->hist_browser.hist,
				 frame, &position))
		refresh_report(browser, key);
}

static void show_header(struct browser *browser, int key)
{
	struct session *session = browser->report->session;
	struct buf text __cleanup(buf__exit) = {};

	buf__add_text(&text, buf__text(&browser->warnings));

	if (browser->feed)
		buf__add_text(&text, browser->feed->description);
	else
		header__format_all(session, &text);
	screen__show(browser->screen, "The recording", buf__text(&text));
}

static void enter(struct browser *browser, int key);
static void show_menu(struct browser *browser, int key);
static void show_help(struct browser *browser, int key);

/* Those that act on a line come first, and are the menu. */
static const struct action {
	int key;
	bool needs_line;
	void (*run)(struct browser *browser, int key);
	const char *name, *help;
} actions[] = {
	{ 'a', true, annotate, "a", "Annotate the function" },
	{ 'b', true, show_call_edges, "b", "Show its callers and callees" },
	{ 't', true, zoom_in, "t", "Zoom into the thread, or out again" },
	{ 'd', true, zoom_in, "d", "Zoom into the binary, or out again" },
	{ 'k', true, zoom_in, "k", "Zoom into the kernel, or out again" },
	{ '+', true, fold, "+", "Open or close one level of call chains" },
	{ 'e', true, fold, "e", "Open or close all levels" },
#define NR_MENU_ACTIONS 7
	{ KEY_IS_ENTER, true, enter, "Enter", "Open or close; with no call chains, the menu" },
	{ 'm', true, show_menu, "m", "The menu" },
	{ 'E', false, fold_all, "E", "Open all call chains" },
	{ 'C', false, fold_all, "C", "Close all call chains" },
	{ '/', false, search, "/", "Search for symbols" },
	{ KEY_IS_ESCAPE, false, zoom_out, "Esc", "End the search, or zoom out" },
	{ '\t', false, switch_event, "Tab", "The next event" },
	{ KEY_IS_BACK_TAB, false, switch_event, "Shift-Tab", "The previous event" },
	{ 'i', false, show_header, "i", "Describe the recording, and what to distrust in it" },
	{ '?', false, show_help, "? h F1", "This help" },
	{ 'h', false, show_help },
	{ KEY_IS_REFRESH, false, refresh_report },
};

static void list_actions(size_t nr, struct buf *out)
{
	for (size_t i = 0; i < nr; i++)
		if (actions[i].name)
			buf__printf(out, "%-11s %s\n", actions[i].name, actions[i].help);
}

static void show_menu(struct browser *browser, int key)
{
	struct buf text __cleanup(buf__exit) = {};
	int choice;

	list_actions(NR_MENU_ACTIONS, &text);
	choice = screen__select(browser->screen, "Menu", buf__text(&text));
	if (choice >= 0)
		actions[choice].run(browser, actions[choice].key);
}

static void enter(struct browser *browser, int key)
{
	const struct browser_row *line = selected(browser);

	(line->fold || (!line->node && line->row->nr_chains) ? fold : show_menu)(browser, key);
}

static void show_help(struct browser *browser, int key)
{
	struct buf text __cleanup(buf__exit) = {};

	buf__add_text(&text, "Arrows      Move, and scroll sideways\n"
			     "PgUp PgDn   Move by a page; Space, Home and End work too\n");
	list_actions(ARRAY_SIZE(actions), &text);
	buf__add_text(&text, "q Ctrl-C    Quit\n");
	screen__show(browser->screen, "Keys", buf__text(&text));
}

/* Standard error gets them only at the end, after the user has read the results. */
static void gather_warnings(struct browser *browser)
{
	struct session *session = browser->report->session;

	session__diag(session)->transcript = &browser->warnings;
	session__summarize(session);
	session__diag(session)->transcript = NULL;
	if (browser->warnings.size)
		browser->view.footer = WARNING_FOOTER;
}

static void run(struct browser *browser)
{
	const char *footer = browser->view.footer;

	for (int key = 0; key != 'q' && key != KEY_IS_QUIT;) {
		update_lines(browser, get_selected_line(browser));
		key = screen__browse(browser->screen, &browser->view);
		browser->view.footer = footer;
		for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
			if (actions[i].key == key && (selected(browser) || !actions[i].needs_line))
				actions[i].run(browser, key);
	}
}

static void exit_browser(struct browser *browser)
{
	hist_browser__exit(&browser->hist_browser);
	vec__exit(&browser->tables);
	buf__exit(&browser->warnings);
	buf__exit(&browser->status);
	buf__exit(&browser->title);
	buf__exit(&browser->columns);
}

bool report__browse(struct report *report)
{
	struct screen screen;
	struct browser browser = { &screen, .view = { .footer = FOOTER, .format = format_line } };
	bool can_browse;

	set_report(&browser, report);
	can_browse = browser.tables.nr && screen__open(&screen);
	if (can_browse) {
		gather_warnings(&browser);
		run(&browser);
		screen__close(&screen);
	}
	exit_browser(&browser);
	return can_browse;
}

void report_feed__browse(struct report_feed *feed, struct screen *screen)
{
	struct browser browser = {
		screen, feed, .view = { .footer = FOOTER, .format = format_line, .is_live = true }
	};

	screen->poll_event = feed->poll_event;
	screen->context = feed;
	set_report(&browser, feed->take_report(feed, &browser.status));
	run(&browser);
	exit_browser(&browser);
	feed->release_report(feed, browser.report);
}
