// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes are a section or are rejected, and any text comes back from the section made of it. */
#include "util/symbol/kernel/kernel-section.h"

#include "tests/support/fuzz.h"

static int read_section(const void *data, size_t size, struct buf *text)
{
	struct env env = { .features[FEATURE_PERFX_KERNEL_SYMBOLS] = { data, size, true } };
	struct diag diag = { .verbosity = -1 };

	text->size = 0;
	return kernel_section__read(&env, text, &diag);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf text = {}, section = {}, again = {};

	if (read_section(data, size, &text)) {
		if (text.size)
			abort();
	} else if (text.size) {
		kernel_section__write(&text, &section);
		if (read_section(section.data, section.size, &again) || again.size != text.size ||
		    memcmp(again.data, text.data, text.size) != 0)
			abort();
	}
	buf__exit(&text);
	buf__exit(&section);
	buf__exit(&again);
	return 0;
}
