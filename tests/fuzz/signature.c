// SPDX-License-Identifier: GPL-2.0-only
/* Any name has a short form: no longer than itself, and empty only if it is. */
#include "util/elf/signature.h"

#include <stdlib.h>

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *name = mem__check(strndup(size ? (const char *)data : "", size));
	struct buf label = {};
	size_t last_part = signature__shorten(name, false, &label), length = strlen(name);

	if (signature__name_length(name) > length || last_part > label.size ||
	    label.size > length || !label.size != !length)
		abort();
	buf__exit(&label);
	free(name);
	return 0;
}
