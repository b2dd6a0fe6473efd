/* SPDX-License-Identifier: GPL-2.0-only */
/* What a uprobe needs to know of a function's instructions. */
#ifndef PERFX_PROBE_CODE_H
#define PERFX_PROBE_CODE_H

#include "util/probe/target.h"

DEFINE_VEC(addresses, u64);

/* Whether an instruction starts @offset bytes into @site. False if that cannot be determined. */
bool probe_site__has_insn_at(const struct probe_site *site, const struct binary *binary,
			     u64 offset);
/*
 * Adds the addresses of the return instructions of @site. Returns false if the function may also
 * leave by a jump, or cannot be decoded.
 */
bool probe_site__find_returns(const struct probe_site *site, const struct probe_target *target,
			      struct addresses *returns);

#endif
