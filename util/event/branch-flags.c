// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/branch-flags.h"

#define SPECULATION_SHIFT   24
#define EXTENDED_TYPE_SHIFT 26

const char *branch_type__name(unsigned int type)
{
	static const char *const names[] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

const char *branch__type_name(const struct branch *branch)
{
	static const char *const extended[16] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};

	return branch_type__name(branch__type(branch))			    ?:
		       extended[branch->flags >> EXTENDED_TYPE_SHIFT & 0xf] ?:
									      "";
}

void branch__format_flags(const struct branch *branch, struct buf *out)
{
	static const char *const speculations[] = {
		"/-",
		"/SPEC_WRONG_PATH",
		"/NON_SPEC_CORRECT_PATH",
		"/SPEC_CORRECT_PATH",
	};
	char letters[] = "/-/-/-/";

	if (branch->flags & (BRANCH_PREDICTED | BRANCH_MISPREDICTED))
		letters[1] = branch->flags & BRANCH_PREDICTED ? 'P' : 'M';
	if (branch->flags & BRANCH_IN_TRANSACTION)
		letters[3] = 'X';
	if (branch->flags & BRANCH_ABORT)
		letters[5] = 'A';
	buf__add(out, letters, 2);
	if (branch->flags & BRANCH_NOT_TAKEN)
		buf__add_char(out, 'N');
	buf__add(out, letters + 2, sizeof(letters) - 3);
	buf__add_u64(out, branch__cycles(branch));
	buf__add_char(out, '/');
	buf__add_text(out, branch__type_name(branch));
	buf__add_text(out, speculations[branch->flags >> SPECULATION_SHIFT & 3]);
}
