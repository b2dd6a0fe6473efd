// SPDX-License-Identifier: GPL-2.0-only
#include "util/auxtrace/arm-spe/record.h"

/* An operation has the @name if its payload, under @mask, equals @value. */
struct trait {
	enum spe_op op; /* SPE_OP_LOAD stands for stores too */
	u8 mask, value;
	const char *name;
};

static const struct trait traits[] = {
	{ SPE_OP_OTHER, 0xf9, 0x01, "conditional" },
	{ SPE_OP_OTHER, 0xfc, 0x04, "simd" },
	{ SPE_OP_OTHER, 0x89, 0x08, "sve" },
	{ SPE_OP_OTHER, 0x89, 0x88, "sme" },
	{ SPE_OP_OTHER, 0xfa, 0x02, "fp" },
	{ SPE_OP_OTHER, 0x0b, 0x0a, "fp" },
	{ SPE_OP_OTHER, 0x8d, 0x0c, "predicated" },

	{ SPE_OP_LOAD, 0xfe, 0x04, "simd-fp" },
	{ SPE_OP_LOAD, 0xfe, 0x10, "unspecified" },
	{ SPE_OP_LOAD, 0xfe, 0x14, "mte-tag" },
	{ SPE_OP_LOAD, 0xfe, 0x20, "memcpy" },
	{ SPE_OP_LOAD, 0xff, 0x25, "memset" },
	{ SPE_OP_LOAD, 0xfe, 0x30, "nv-sysreg" },
	{ SPE_OP_LOAD, 0xe6, 0x06, "atomic" },
	{ SPE_OP_LOAD, 0xea, 0x0a, "exclusive" },
	{ SPE_OP_LOAD, 0xf2, 0x12, "acquire-release" },
	{ SPE_OP_LOAD, 0x0a, 0x08, "sve" },
	{ SPE_OP_LOAD, 0x0e, 0x0c, "predicated" },
	{ SPE_OP_LOAD, 0x8a, 0x88, "gather-scatter" },
	{ SPE_OP_LOAD, 0xfa, 0x40, "gcs" },

	{ SPE_OP_BRANCH, 0x01, 0x01, "conditional" },
	{ SPE_OP_BRANCH, 0x02, 0x02, "indirect" },
	{ SPE_OP_BRANCH, 0x04, 0x04, "gcs" },
	{ SPE_OP_BRANCH, 0x18, 0x08, "call" },
	{ SPE_OP_BRANCH, 0x18, 0x10, "return" },
};

const char *spe_op__name(enum spe_op op)
{
	static const char *const names[SPE_NR_OPS] = { "other", "load", "store", "branch" };

	return names[op];
}

/* In bits, or 0 for an operation that is neither SVE nor SME. */
static unsigned int vector_width(enum spe_op op, u8 bits)
{
	unsigned int size = bits >> 4 & 7;

	if (op == SPE_OP_OTHER && (bits & 0x89) == 0x88)
		return 128 << (2 * size + (bits >> 2 & 1));
	if (op == SPE_OP_OTHER ? (bits & 0x89) == 0x08 : op != SPE_OP_BRANCH && (bits & 0x0a) == 8)
		return 32 << size;
	return 0;
}

void spe_op__describe(enum spe_op op, u8 bits, struct buf *out)
{
	enum spe_op class = op == SPE_OP_STORE ? SPE_OP_LOAD : op;

	buf__add_text(out, spe_op__name(op));
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
		if (traits[i].op == class && (bits & traits[i].mask) == traits[i].value)
			buf__printf(out, ",%s", traits[i].name);
	if (vector_width(op, bits))
		buf__printf(out, ",%u-bit", vector_width(op, bits));
}

const char *spe_event__name(unsigned int bit)
{
	static const char *const names[SPE_NR_EVENTS] = {
		[SPE_EXCEPTION] = "exception",
		[SPE_RETIRED] = "retired",
		[SPE_L1D_ACCESS] = "l1d-access",
		[SPE_L1D_MISS] = "l1d-miss",
		[SPE_TLB_ACCESS] = "tlb-access",
		[SPE_TLB_MISS] = "tlb-miss",
		[SPE_NOT_TAKEN] = "not-taken",
		[SPE_MISPREDICTED] = "branch-miss",
		[SPE_LLC_ACCESS] = "llc-access",
		[SPE_LLC_MISS] = "llc-miss",
		[SPE_REMOTE_ACCESS] = "remote-access",
		[SPE_MISALIGNED] = "misaligned",
		[SPE_IN_TRANSACTION] = "in-transaction",
		[SPE_PARTIAL_PREDICATE] = "partial-predicate",
		[SPE_EMPTY_PREDICATE] = "empty-predicate",
		[SPE_L2D_ACCESS] = "l2d-access",
		[SPE_L2D_MISS] = "l2d-miss",
		[SPE_LINE_MODIFIED] = "line-modified",
		[SPE_RECENTLY_FETCHED] = "recently-fetched",
		[SPE_SNOOPED] = "snooped",
		[SPE_STREAMING_SVE] = "streaming-sve",
		[SPE_SHARED_SME] = "shared-sme",
	};

	return bit < SPE_NR_EVENTS ? names[bit] : NULL;
}

void spe_events__describe(u64 events, struct buf *out)
{
	for (u64 left = events; left; left &= left - 1) {
		unsigned int bit = __builtin_ctzll(left);

		if (left != events)
			buf__add_char(out, ',');
		if (spe_event__name(bit))
			buf__add_text(out, spe_event__name(bit));
		else
			buf__add_u64(out, bit);
	}
}
