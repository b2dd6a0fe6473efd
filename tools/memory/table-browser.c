// SPDX-License-Identifier: GPL-2.0-only
#include "tools/memory/table-browser.h"

struct output *table_browser__begin(struct table_browser *browser)
{
	browser->output.is_buffer = true;
	browser->output.buf.size = 0;
	browser->view.cursor = browser->lines.nr = 0;
	browser->view.columns = NULL;
	return &browser->output;
}

/* The first percentage of a line is its share. */
static double format_line(struct list_view *view, size_t index, struct buf *out)
{
	const char *line = container_of(view, struct table_browser, view)->lines.at[index];
	const char *number = strchr(line, '%');

	buf__add_text(out, line);
	while (number && number > line && number[-1] != ' ')
		number--;
	return number ? strtod(number, NULL) : 0;
}

static void split_lines(struct table_browser *browser)
{
	char *rest = (char *)buf__text(&browser->output.buf);

	browser->view.columns = strsep(&rest, "\n");
	while (rest && *rest)
		vec__push(&browser->lines, strsep(&rest, "\n"));
	browser->view.nr = browser->lines.nr;
	browser->view.format = format_line;
}

static void find_next(struct table_browser *browser)
{
	for (size_t step = 1; step <= browser->lines.nr; step++) {
		size_t index = (browser->view.cursor + step) % browser->lines.nr;

		if (strstr(browser->lines.at[index], buf__text(&browser->pattern)))
			return list_view__center(&browser->view, index);
	}
}

int table_browser__run(struct table_browser *browser, struct screen *screen)
{
	if (!browser->view.columns)
		split_lines(browser);
	for (;;) {
		int key = screen__browse(screen, &browser->view);

		if (key != '/' && key != 'n')
			return key;
		if (key == '/')
			browser->pattern.size = 0;
		if (key == 'n' ||
		    screen__ask(screen, &browser->view, "Search: ", &browser->pattern))
			find_next(browser);
	}
}

void table_browser__exit(struct table_browser *browser)
{
	buf__exit(&browser->output.buf);
	buf__exit(&browser->pattern);
	vec__exit(&browser->lines);
}
