// SPDX-License-Identifier: GPL-2.0-only
#include "util/auxtrace/arm-spe/decoder.h"
#include "util/auxtrace/arm-spe/setup.h"
#include "util/base/vec.h"

#include "tests/support/unit.h"

#define NR_RECORDS 200

struct decoded {
	VEC(struct spe_record) records;
	struct spe_decoder_stats stats;
};

static struct decoded decode(const void *data, size_t size, size_t window)
{
	struct spe_decoder decoder = {};
	struct decoded decoded = {};
	struct spe_record record;
	bool is_last;

	spe_decoder__start(&decoder, false);
	do {
		size_t left = size - decoder.position;

		is_last = left <= window;
		spe_decoder__feed(&decoder, (const u8 *)data + decoder.position, min(left, window),
				  is_last);
		while (spe_decoder__next(&decoder, &record))
			vec__push(&decoded.records, record);
	} while (!is_last);
	decoded.stats = decoder.stats;
	return decoded;
}

/* A buffer of loads whose payloads are full of bytes that look like headers. */
struct written {
	struct buf bytes;
	VEC(size_t) headers;
	size_t ends[NR_RECORDS];
	u64 pcs[NR_RECORDS], addresses[NR_RECORDS];
};

static void add_packet(struct written *written, u8 header, u64 payload)
{
	vec__push(&written->headers, written->bytes.size);
	buf__add_char(&written->bytes, header);
	for (u64 i = 0; i < BIT(header >> 4 & 3); i++)
		buf__add_char(&written->bytes, payload >> 8 * i);
}

static u64 tricky_address(u64 *seed)
{
	static const u8 headers[] = { 0x00, 0x01, 0x71, 0xb0, 0x49, 0x52, 0x98, 0x20 };
	u64 address = 0;

	for (int i = 0; i < 6; i++)
		address = address << 8 | headers[unit__random(seed) % ARRAY_SIZE(headers)];
	return address;
}

static struct written *written__new(void)
{
	struct written *written = mem__zalloc(1, sizeof(*written));
	u64 seed = 1;

	for (int i = 0; i < NR_RECORDS; i++) {
		add_packet(written, 0xb0, written->pcs[i] = tricky_address(&seed));
		add_packet(written, 0x49, 0);
		add_packet(written, 0x52, 0x16);
		add_packet(written, 0x98, 1);
		add_packet(written, 0xb2, written->addresses[i] = tricky_address(&seed));
		buf__repeat(&written->bytes, 0, unit__random(&seed) % 20);
		add_packet(written, 0x71, i);
		written->ends[i] = written->bytes.size;
	}
	return written;
}

static void written__delete(struct written *written)
{
	buf__exit(&written->bytes);
	vec__exit(&written->headers);
	free(written);
}

static bool all_are_true(const struct decoded *decoded, const struct written *written)
{
	vec__for_each(record, &decoded->records)
		if (record->timestamp >= NR_RECORDS ||
		    record->pc != written->pcs[record->timestamp] ||
		    record->data_va != written->addresses[record->timestamp])
			return false;
	return true;
}

TEST(truncation_keeps_the_complete_records)
{
	struct written *written = written__new();
	size_t nr_complete = 0;

	for (size_t size = 0; size < 5000; size++) {
		struct decoded decoded = decode(written->bytes.data, size, 2 * SPE_MAX_RECORD_SIZE);
		bool at_end = size == written->ends[nr_complete];

		nr_complete += at_end;
		ASSERT_EQ(nr_complete, decoded.records.nr);
		ASSERT_EQ(size && !at_end, decoded.stats.truncated_records);
		ASSERT_EQ(0, decoded.stats.bad_aux_records);
		ASSERT_TRUE(all_are_true(&decoded, written));
		vec__exit(&decoded.records);
	}
	written__delete(written);
}

TEST(bad_header_costs_at_most_two_records)
{
	struct written *written = written__new();

	vec__for_each(offset, &written->headers) {
		char header = written->bytes.data[*offset];
		struct decoded decoded;

		written->bytes.data[*offset] = (char)0xee;
		decoded = decode(written->bytes.data, written->bytes.size, 2 * SPE_MAX_RECORD_SIZE);
		written->bytes.data[*offset] = header;
		ASSERT_GE(decoded.records.nr, NR_RECORDS - 2);
		ASSERT_LT(decoded.records.nr, NR_RECORDS);
		ASSERT_NE(0, decoded.stats.bad_aux_records);
		ASSERT_TRUE(all_are_true(&decoded, written));
		vec__exit(&decoded.records);
	}
	written__delete(written);
}

TEST(packets_of_every_size_in_any_order)
{
	static const char bytes[] = "\x4a\x03"			       /* a branch */
				    "\xb1\x10\0\0\0\0\0\xff\xa0"       /* its target */
				    "\x72\x02\0\0\0\0\0\0\x80"	       /* 8 bytes of events */
				    "\x20\xb0\x08\0\0\0\0\0\xff\xc0"   /* the PC, at EL2 */
				    "\x65\x07\0\0\0\x64\x09\0\0\0"     /* two contexts */
				    "\x53\x12\0"		       /* 2 bytes of source */
				    "\xb7\1\1\1\1\1\1\1\1\x21\x98\1\1" /* unknown indexes */
				    "\x01";
	struct decoded decoded = decode(bytes, sizeof(bytes) - 1, SIZE_MAX);
	const struct spe_record *record = decoded.records.at;

	ASSERT_EQ(1, decoded.records.nr);
	ASSERT_EQ(SPE_OP_BRANCH, record->op);
	ASSERT_EQ(0xffff000000000008, record->pc);
	ASSERT_EQ(2, record->el);
	ASSERT_EQ(0xffff000000000010, record->target);
	ASSERT_EQ(BIT(63) | BIT(SPE_RETIRED), record->events);
	ASSERT_EQ(7, record->context);
	ASSERT_EQ(18, record->data_source);
	ASSERT_FALSE(spe_record__has(record, SPE_TOTAL_LATENCY));
	ASSERT_EQ(2, decoded.stats.unknown_packets);
	vec__exit(&decoded.records);
}

TEST(operations_are_named)
{
	static const struct {
		enum spe_op op;
		u8 bits;
		const char *name;
	} cases[] = {
		{ SPE_OP_OTHER, 0x01, "other,conditional" },
		{ SPE_OP_OTHER, 0x06, "other,simd,fp" },
		{ SPE_OP_OTHER, 0x2e, "other,sve,fp,predicated,128-bit" },
		{ SPE_OP_OTHER, 0x9e, "other,sme,fp,1024-bit" },
		{ SPE_OP_LOAD, 0x16, "load,atomic,acquire-release" },
		{ SPE_OP_LOAD, 0x14, "load,mte-tag" },
		{ SPE_OP_LOAD, 0xac, "load,sve,predicated,gather-scatter,128-bit" },
		{ SPE_OP_STORE, 0x0b, "store,exclusive" },
		{ SPE_OP_STORE, 0x25, "store,memset" },
		{ SPE_OP_STORE, 0x41, "store,gcs" },
		{ SPE_OP_BRANCH, 0x16, "branch,indirect,gcs,return" },
		{ SPE_OP_BRANCH, 0x19, "branch,conditional" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct buf name = {};

		spe_op__describe(cases[i].op, cases[i].bits, &name);
		EXPECT_STREQ(cases[i].name, buf__text(&name));
		buf__exit(&name);
	}
}

TEST(clock_agrees_with_wide_arithmetic)
{
	u64 seed = 2;

	for (int i = 0; i < 10000; i++) {
		u64 shift = unit__random(&seed) % 32, mult = (u32)unit__random(&seed);
		u64 zero = unit__random(&seed), cycles = unit__random(&seed) >> 2;
		u64 ticks = cycles + (unit__random(&seed) >> 8), mask = BIT(56) - 1;
		u64 body[] = { shift, mult, zero, cycles, mask, 0x0101010101010101 };
		u64 expected = zero + (u64)((unsigned __int128)ticks * mult >> shift);
		struct spe_setup setup = {};

		ASSERT_EQ(0,
			  time_conv__read(&setup.clock, cursor__over(body, sizeof(body), false)));
		ASSERT_EQ(expected, time_conv__to_ns(&setup.clock, ticks & mask));
		/* As old versions of perf wrote it. */
		ASSERT_EQ(0, time_conv__read(&setup.clock, cursor__over(body, 24, false)));
		ASSERT_EQ(expected, time_conv__to_ns(&setup.clock, ticks));
	}
}

TEST_HARNESS_MAIN
