// SPDX-License-Identifier: GPL-2.0-only
/* Any text is a filter that its negation contradicts, or is rejected. */
#include "tests/support/fuzz.h"
#include "tools/trace/filter.h"

static struct field_value get_field(const void *, const char *name)
{
	if (*name == 'c')
		return (struct field_value){ FIELD_TEXT, 3, "cat" };
	return (struct field_value){ *name == 'x' ? FIELD_ABSENT : FIELD_SIGNED, .number = 7 };
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf text = {}, negated_text = {}, messages = {};
	struct field_filter filter = {}, negated = {};
	struct diag diag = { .transcript = &messages };

	buf__add(&text, data, size);
	buf__printf(&negated_text, "!(%s)", buf__text(&text));
	if (!field_filter__add(&filter, buf__text(&text), &diag) &&
	    !field_filter__add(&negated, buf__text(&negated_text), &diag) &&
	    field_filter__keeps(&filter, get_field, NULL) ==
		    field_filter__keeps(&negated, get_field, NULL))
		abort();
	field_filter__exit(&filter);
	field_filter__exit(&negated);
	buf__exit(&text);
	buf__exit(&negated_text);
	buf__exit(&messages);
	return 0;
}
