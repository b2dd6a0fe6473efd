// SPDX-License-Identifier: GPL-2.0-only
/* One function's instructions, opened at the hottest. Enter follows a jump. */
#include "tools/report/browser/views.h"
#include "util/annotate/listing.h"

#define FOOTER "Tab next hottest   Enter follow jump   / search   ? help   q back"
#define HELP                                                               \
	"Tab         The next hottest instruction\n"                       \
	"Shift-Tab   The previous one\n"                                   \
	"H           The hottest instruction\n"                            \
	"Enter       Follow a jump\n"                                      \
	"/           Search for text; with none, repeat the last search\n" \
	"s           Show or hide the source\n"                            \
	"n           Show counts or percentages\n"                         \
	"? h F1      This help\n"                                          \
	"q Esc       Back to the report\n"

struct code_view {
	struct list_view view;
	struct annotation annotation;
	struct sources sources;
	struct listing listing;
	struct listing_opts opts;
	u32 slot; /* of the event that is being browsed */
	struct buf title, columns, pattern;
	VEC(const struct annotated_insn *) hottest;
};

static u64 get_period(const struct annotated_insn *insn, u32 slot)
{
	return insn->by_event[slot].metrics.cost.period;
}

static double format_code(struct list_view *view, size_t index, struct buf *out)
{
	const struct code_view *code = container_of(view, struct code_view, view);
	const struct listing_line *line = &code->listing.lines.at[index];

	listing__format_line(&code->listing, line, out);
	return line->level ? 0 :
			     percent_of(get_period(line->insn, code->slot),
					code->annotation.totals[code->slot].metrics.cost.period);
}

static void go_to(struct code_view *code, const struct annotated_insn *insn)
{
	vec__for_each(line, &code->listing.lines)
		if (line->insn == insn && !line->level)
			list_view__center(&code->view, line - code->listing.lines.at);
}

static void make_lines(struct code_view *code, const struct annotated_insn *selected)
{
	listing__exit(&code->listing);
	listing__init(&code->listing, &code->annotation, &code->sources, &code->opts);
	code->title.size = code->columns.size = 0;
	listing__format_heading(&code->listing, &code->title);
	listing__format_titles(&code->listing, &code->columns);
	code->view.title = buf__text(&code->title);
	code->view.columns = buf__text(&code->columns);
	code->view.nr = code->listing.lines.nr;
	go_to(code, selected);
}

static int compare_by_period(const void *left, const void *right, void *slot)
{
	const struct annotated_insn *a = *(const struct annotated_insn *const *)left,
				    *b = *(const struct annotated_insn *const *)right;

	return compare(get_period(b, *(u32 *)slot), get_period(a, *(u32 *)slot)) ?: compare(a, b);
}

static void rank_instructions(struct code_view *code)
{
	vec__for_each(insn, &code->annotation.insns)
		if (get_period(insn, code->slot))
			vec__push(&code->hottest, insn);
	if (!code->hottest.nr)
		vec__push(&code->hottest, code->annotation.insns.at);
	qsort_r(code->hottest.at, code->hottest.nr, sizeof(*code->hottest.at), compare_by_period,
		&code->slot);
}

/* Moves to the next line that contains the pattern, wrapping around. Returns false if none does. */
static bool find_next(struct code_view *code)
{
	struct list_view *view = &code->view;
	struct buf line __cleanup(buf__exit) = {};
	bool is_found = false;

	for (size_t distance = 1; distance <= view->nr && !is_found; distance++) {
		size_t index = (view->cursor + distance) % view->nr;

		line.size = 0;
		format_code(view, index, &line);
		is_found = strstr(buf__text(&line), buf__text(&code->pattern));
		if (is_found)
			list_view__center(view, index);
	}
	return is_found;
}

static void search(struct screen *screen, struct code_view *code)
{
	struct buf answer __cleanup(buf__exit) = {};

	if (screen__ask(screen, &code->view, "Search for: ", &answer)) {
		if (answer.size) {
			code->pattern.size = 0;
			buf__add(&code->pattern, answer.data, answer.size);
		}
		if (!find_next(code))
			code->view.footer = "No line contains that text";
	}
}

/* Returns the key that ended it. */
static int browse_code(struct screen *screen, struct code_view *code,
		       const struct annotation_position *position)
{
	size_t rank = 0;
	int key;

	rank_instructions(code);
	make_lines(code, code->hottest.at[0]);
	if (position && position->is_set) {
		code->view.cursor = position->view.cursor;
		code->view.top = position->view.top;
		code->view.left = position->view.left;
	}
	while (!key_leaves(key = screen__browse(screen, &code->view)) && key != KEY_IS_REFRESH) {
		const struct annotated_insn *insn = code->listing.lines.at[code->view.cursor].insn;

		code->view.footer = FOOTER;
		if (key == '/') {
			search(screen, code);
		} else if (key == '?' || key == 'h') {
			screen__show(screen, "Keys", HELP);
		} else if (key == '\t' || key == KEY_IS_BACK_TAB || key == 'H') {
			rank = key == 'H' ? 0 : rank + (key == '\t' ? 1 : code->hottest.nr - 1);
			go_to(code, code->hottest.at[rank %= code->hottest.nr]);
		} else if (key == KEY_IS_ENTER) {
			go_to(code, annotation__find(&code->annotation, insn->insn.target));
		} else if (key == 's' || key == 'n') {
			code->opts.source ^= key == 's';
			code->opts.show_samples ^= key == 'n';
			make_lines(code, insn);
		}
	}
	return key;
}

bool browse_annotation(struct screen *screen, struct report *report, const struct hist *hist,
		       const struct frame *frame, struct annotation_position *position)
{
	struct code_view code = {
		.view = { .footer = FOOTER, .format = format_code, .is_live = position },
		.opts = { .source = !position || !position->hides_source,
			  .show_samples = position && position->shows_samples,
			  .inlines = session__opts(report->session)->symbol.inlines },
		.slot = hist->events.at->evsel->slot
	};
	const struct hot_function *function;
	int err = 0, key = 0;

	if (!report->hotspots.events.nr)
		hotspots__from_profile(&report->hotspots, &report->profile);
	function = frame ? hotspots__find(&report->hotspots, frame) : NULL;
	if (function)
		err = annotation__build(&code.annotation, &report->hotspots, function, ASM_ATT);
	if (err || !code.annotation.insns.nr)
		screen__show(screen, "Cannot annotate this function",
			     err ? annotation__strerror(err) :
				   "it has no name, or no samples of its own");
	else
		key = browse_code(screen, &code, position);
	if (position)
		*position = (struct annotation_position){ true, !code.opts.source,
							  code.opts.show_samples, code.view };
	listing__exit(&code.listing);
	sources__exit(&code.sources);
	annotation__exit(&code.annotation);
	buf__exit(&code.title);
	buf__exit(&code.columns);
	buf__exit(&code.pattern);
	vec__exit(&code.hottest);
	return key == KEY_IS_REFRESH;
}
