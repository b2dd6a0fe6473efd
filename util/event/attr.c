// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/attr.h"

#include "util/base/cursor.h"

#define FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(u64))

#define SAMPLE_TYPE_NAMES                                                                     \
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER " \
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "   \
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT"
#define READ_FORMAT_NAMES "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST"
#define BRANCH_TYPE_NAMES                                                                       \
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK " \
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS"
/* precise_ip takes two bits. */
#define FLAG_NAMES                                                                               \
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle " \
	"mmap comm freq inherit_stat enable_on_exec task watermark precise_ip - mmap_data "      \
	"sample_id_all exclude_host exclude_guest exclude_callchain_kernel "                     \
	"exclude_callchain_user mmap2 comm_exec use_clockid context_switch write_backward "      \
	"namespaces ksymbol bpf_event aux_output cgroup text_poke build_id inherit_thread "      \
	"remove_on_exec sigtrap defer_callchain defer_output"

enum notation {
	DECIMAL,
	HEX,
	BITS,
	FLAGS,
	HIDDEN,
};

/* The struct, field by field, with no gaps. */
static const struct attr_field {
	const char *name;
	u8 size;
	enum notation notation;
	const char *bit_names;
} attr_fields[] = {
	{ "type", 4 },
	{ "size", 4 },
	{ "config", 8, HEX },
	{ "{ sample_period, sample_freq }", 8 },
	{ "sample_type", 8, BITS, SAMPLE_TYPE_NAMES },
	{ "read_format", 8, BITS, READ_FORMAT_NAMES },
	{ "flags", 8, FLAGS, FLAG_NAMES },
	{ "{ wakeup_events, wakeup_watermark }", 4 },
	{ "bp_type", 4 },
	{ "{ bp_addr, config1 }", 8, HEX },
	{ "{ bp_len, config2 }", 8, HEX },
	{ "branch_sample_type", 8, BITS, BRANCH_TYPE_NAMES },
	{ "sample_regs_user", 8, HEX },
	{ "sample_stack_user", 4 },
	{ "clockid", 4 },
	{ "sample_regs_intr", 8, HEX },
	{ "aux_watermark", 4 },
	{ "sample_max_stack", 2 },
	{ "reserved", 2, HIDDEN },
	{ "aux_sample_size", 4 },
	{ "aux_action", 4, HEX },
	{ "sig_data", 8, HEX },
	{ "config3", 8, HEX },
};

/* Stops where the struct of our headers does. */
#define for_each_field(field, offset)                                  \
	for (const struct attr_field *field = attr_fields;             \
	     field < attr_fields + ARRAY_SIZE(attr_fields) &&          \
	     (offset) + field->size <= sizeof(struct perf_event_attr); \
	     (offset) += field++->size)

bool attr__flag(const struct perf_event_attr *attr, unsigned int number)
{
	u8 byte = ((const u8 *)attr)[FLAGS_OFFSET + number / 8];

	return byte >> (HOST_IS_BIG_ENDIAN ? 7 - number % 8 : number % 8) & 1;
}

void attr__set_flag(struct perf_event_attr *attr, unsigned int number)
{
	((u8 *)attr)[FLAGS_OFFSET + number / 8] |=
		BIT(HOST_IS_BIG_ENDIAN ? 7 - number % 8 : number % 8);
}

static u8 mirror_bits(u8 byte)
{
	u8 mirrored = 0;

	for (int bit = 0; bit < 8; bit++)
		mirrored |= (byte >> bit & 1) << (7 - bit);
	return mirrored;
}

void attr__swap(struct perf_event_attr *attr)
{
	size_t offset = 0;

	for_each_field(field, offset) {
		u8 *bytes = (u8 *)attr + offset, old[8];

		/* Bit-fields keep their byte, but fill it from its other end. */
		memcpy(old, bytes, field->size);
		for (int i = 0; i < field->size; i++)
			bytes[i] = field->notation == FLAGS ? mirror_bits(old[i]) :
							      old[field->size - 1 - i];
	}
	attr->precise_ip = attr->precise_ip >> 1 | (attr->precise_ip & 1) << 1;
}

/* Steps over the first word of *@names, and returns its length. */
static int next_name(const char **names, const char **name)
{
	int length = strcspn(*names, " ");

	*name = *names;
	*names += length + !!(*names)[length];
	return length;
}

static void format_bits(u64 value, const char *names, struct buf *out)
{
	const char *name;

	for (int bit = 0; value; bit++) {
		int length = next_name(&names, &name);

		if (!(value & BIT(bit)))
			continue;
		value &= ~BIT(bit);
		if (length)
			buf__add(out, name, length);
		else
			buf__printf(out, "%#llx", BIT(bit));
		buf__add_text(out, value ? "|" : "");
	}
}

static void format_flags(const struct perf_event_attr *attr, const char *names,
			 const char *separator, struct buf *out)
{
	const char *name;

	for (int bit = 0, length; (length = next_name(&names, &name)); bit++) {
		int value = strncmp(name, "precise_ip", length) ? attr__flag(attr, bit) :
								  attr->precise_ip;

		if (value && *name != '-')
			buf__printf(out, ", %.*s%s%d", length, name, separator, value);
	}
}

void attr__format(const struct perf_event_attr *attr, const char *separator, struct buf *out)
{
	size_t offset = 0;

	for_each_field(field, offset) {
		const u8 *at = (const u8 *)attr + offset;
		u64 value = field->size == 8 ? load_u64(at, false) :
			    field->size == 4 ? load_u32(at, false) :
					       load_u16(at, false);

		if (field->notation == FLAGS)
			format_flags(attr, field->bit_names, separator, out);
		if (field->notation >= FLAGS || (!value && offset > 8))
			continue;
		buf__printf(out, "%s%s%s", offset ? ", " : "", field->name, separator);
		if (field->notation == BITS)
			format_bits(value, field->bit_names, out);
		else
			buf__printf(out, field->notation == HEX ? "%#" PRIx64 : "%" PRIu64, value);
	}
}
