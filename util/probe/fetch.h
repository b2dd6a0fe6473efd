/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERFX_PROBE_FETCH_H
#define PERFX_PROBE_FETCH_H

#include "util/probe/target.h"

/* The instruction that a probe replaces. */
struct probe_position {
	const struct probe_point *point;
	const struct probe_site *site;
	u64 address;
	bool is_return_insn; /* a plain probe there stands in for a return probe */
};

/* Appends " FIELD=FETCH:TYPE" to @out for each argument of the target's spec. */
[[nodiscard]] int probe_target__compile_arguments(struct probe_target *target,
						  const struct probe_position *position,
						  struct buf *out);

#endif
