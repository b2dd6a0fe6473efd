// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/text/unparsed.h"

#include <fnmatch.h>

#include "util/base/text.h"

#define HEX "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]*"

/* Returns why @line was not understood, or NULL if that is not evident. */
static const char *find_cause(const char *line)
{
	if (strstr(line, "\xc2\xa0"))
		return "it has no-break spaces, as text that is copied from a web page does";
	if (strstr(line, "\033["))
		return "it has color codes, as text that is captured from a terminal does";
	return NULL;
}

/* Returns the kind of a text with no samples, from its possibly truncated first line, or NULL. */
static const char *find_other_kind(const char *line)
{
	if (!fnmatch(HEX " [A-Za-z] *", line, 0))
		return "a list of kernel symbols, for --kallsyms";
	if (!fnmatch(HEX " [0-9a-f]* *", line, 0))
		return "a JIT's perf map, for a directory that --debug-dir names";
	return NULL;
}

void unparsed_lines__warn(const struct unparsed_lines *lines, const struct input *input)
{
	if (!lines->nr)
		return;
	diag__warn(input->diag,
		   "skipped %" PRIu64 " line%s of '%s' that %s not understood; "
		   "the first is line %" PRIu64 ": '%s'",
		   lines->nr, text__plural(lines->nr), input->name, lines->nr == 1 ? "was" : "were",
		   lines->first_number, lines->first_text);
	if (find_cause(lines->first_text))
		diag__hint(input->diag, "%s", find_cause(lines->first_text));
}

int unparsed_lines__reject_input(const struct unparsed_lines *lines, const struct input *input)
{
	const char *kind = find_other_kind(lines->first_text);

	if (input->diag->is_corrupt && !lines->nr)
		return 0;
	if (kind)
		diag__error(input->diag, 0, "'%s' is not a perf recording: it seems to be %s",
			    input->name, kind);
	else if (lines->nr)
		diag__error(input->diag, 0,
			    "no sample in '%s', read as perf script text; line %" PRIu64 " is '%s'",
			    input->name, lines->first_number, lines->first_text);
	else
		diag__error(input->diag, 0, "no sample in '%s', read as perf script text",
			    input->name);
	diag__hint(input->diag, "%s",
		   find_cause(lines->first_text) ?:
			   "give a perf.data, or the output of 'perf script'");
	return -EBADMSG;
}
