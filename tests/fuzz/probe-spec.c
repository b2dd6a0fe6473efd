// SPDX-License-Identifier: GPL-2.0-only
/* Any text is a probe or is rejected with a message, and any text may be a marker's operands. */
#include "util/probe/abi.h"
#include "util/probe/spec.h"

#include "tests/support/fuzz.h"

static void parse_operands(u16 machine, const char *text)
{
	const struct abi *abi = abi__find(machine, false);
	struct usdt_operand operand;

	for (u32 index = 0; index < 12; index++)
		if (!abi__parse_usdt_operand(abi, text, index, &operand) &&
		    operand.location.reg >= abi->nr_registers)
			abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buf text = {}, messages = {};
	struct diag diag = { .transcript = &messages };
	struct probe_spec spec;

	buf__add(&text, data, size);
	if (probe_spec__get_length(buf__text(&text)) > strlen(text.data))
		abort();
	if (!probe_spec__parse(&spec, text.data, &diag))
		free(probe_spec__format_name(&spec, spec.scope, spec.function));
	else if (!messages.size)
		abort();
	/* A newline would start a second definition. */
	vec__for_each(argument, &spec.arguments)
		if (strchr(argument->text, '\n'))
			abort();
	probe_spec__exit(&spec);
	parse_operands(EM_X86_64, text.data);
	parse_operands(EM_AARCH64, text.data);
	buf__exit(&text);
	buf__exit(&messages);
	return 0;
}
