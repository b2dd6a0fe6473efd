// SPDX-License-Identifier: GPL-2.0-only
#include "util/probe/code.h"

#include "util/arch/insn.h"

/* The body of a function, or the part that the compiler moved to a section for cold code. */
struct code_range {
	u64 address, size;
};

static struct insn decode_at(const struct binary *binary, u64 address)
{
	u64 size;
	const u8 *bytes = binary__bytes_at(binary, address, &size);

	if (!bytes || !size || !insn__can_decode(binary->machine))
		return (struct insn){ .size = 1, .kind = INSN_INVALID };
	return insn__decode(binary->machine, bytes, size, address);
}

bool probe_site__has_insn_at(const struct probe_site *site, const struct binary *binary, u64 offset)
{
	u64 current = 0;

	while (current < offset && offset < site->size) {
		struct insn insn = decode_at(binary, site->address + current);

		if (insn.kind == INSN_INVALID)
			return false;
		current += insn.size;
	}
	return current == offset;
}

static struct code_range find_cold_part(const struct probe_site *site,
					const struct probe_target *target)
{
	char *name = mem__printf("%s.cold", site->symbol);
	struct elf_symbol symbol;
	bool is_found = binary__find_symbol(target->debug ?: target->binary, name, &symbol);

	free(name);
	return is_found ? (struct code_range){ symbol.address, symbol.size } :
			  (struct code_range){};
}

static bool may_leave(const struct insn *insn, const struct code_range ranges[2])
{
	if (insn->kind == INSN_JUMP || insn->kind == INSN_CONDITIONAL)
		return insn->target - ranges[0].address >= ranges[0].size &&
		       insn->target - ranges[1].address >= ranges[1].size;
	return insn->kind == INSN_INVALID || insn->kind == INSN_INDIRECT_JUMP;
}

bool probe_site__find_returns(const struct probe_site *site, const struct probe_target *target,
			      struct addresses *returns)
{
	struct code_range ranges[2] = { { site->address, site->size } };

	if (!site->symbol)
		return false;
	ranges[1] = find_cold_part(site, target);
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		for (u64 offset = 0; offset < ranges[i].size;) {
			struct insn insn = decode_at(target->binary, ranges[i].address + offset);

			if (may_leave(&insn, ranges))
				return false;
			if (insn.kind == INSN_RETURN)
				vec__push(returns, ranges[i].address + offset);
			offset += insn.size;
		}
	}
	return returns->nr;
}
