// SPDX-License-Identifier: GPL-2.0-only
/* Asks the DWARF of an ELF file for the inline chains of its code. */
#include "util/dwarf/debuginfo.h"

#include "tests/support/fuzz-binary.h"

static void look_up(void *info, u64 address)
{
	struct inline_chain chain = {};
	struct buf text = {};

	debuginfo__inline_chain(info, address, &chain);
	vec__for_each(level, &chain)
		buf__printf(&text, "%s %s %s", level->name ?: "", level->linkage_name ?: "",
			    level->file ?: "");
	buf__exit(&text);
	vec__exit(&chain);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct binary *binary = fuzz__binary(data, size);
	struct debuginfo *info;

	if (!binary)
		return 0;
	info = debuginfo__new(binary, NULL);
	fuzz__visit_code(binary, look_up, info);
	debuginfo__delete(info);
	binary__close(binary);
	return 0;
}
