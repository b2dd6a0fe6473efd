// SPDX-License-Identifier: GPL-2.0-only
/* Makes rules of an ELF file's call frame information, and applies them with the file as stack. */
#include "tests/support/fuzz-binary.h"
#include "util/unwind/cfi.h"
#include "util/unwind/rule-cache.h"

struct fixture {
	const struct unwind_arch *arch;
	const struct binary *binary;
	struct fde_table eh_frame, debug_frame;
	struct unwind_state state;
};

static void step_from(void *context, u64 address)
{
	const struct fixture *fixture = context;
	const struct code_at_pc code = binary__describe_code(fixture->binary, address, address & 1);
	struct unwind_state state = fixture->state;
	const struct rule *rule = fixture->arch->recognize(&code, &state);
	struct cfi_row row;
	struct fde fde;

	if ((fde_table__find(&fixture->eh_frame, address, &fde) ||
	     fde_table__find(&fixture->debug_frame, address, &fde)) &&
	    fde__compute_row(&fde, fixture->arch, address, &row))
		rule = &row.rule;
	for (int i = 0; rule && i < 3 && !rule__step(rule, fixture->arch, &state); i++)
		if (!(state.known & BIT(fixture->arch->pc)))
			abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct binary *binary = fuzz__binary(data, size);
	struct fixture fixture = { .state = { .known = ~0ULL, .stack = data, .stack_size = size } };

	if (!binary)
		return 0;
	fixture.arch = binary->machine == EM_AARCH64 ? &unwind_aarch64 : &unwind_x86_64;
	fixture.binary = binary;
	fde_table__open_eh_frame(&fixture.eh_frame, binary);
	fde_table__open_debug_frame(&fixture.debug_frame, binary);
	fuzz__visit_code(binary, step_from, &fixture);
	fde_table__exit(&fixture.eh_frame);
	fde_table__exit(&fixture.debug_frame);
	binary__close(binary);
	return 0;
}
