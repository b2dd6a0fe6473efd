// SPDX-License-Identifier: GPL-2.0-only
/*
 * A record is a run of packets, closed by an END or a timestamp packet. Which packets it has, and
 * in what order, varies with the core and the operation. A packet is a header byte and a
 * little-endian payload of 1 << header[5:4] bytes:
 *
 *	00		padding			48 + class	operation
 *	01		END			64 + index	context
 *	71		timestamp		98 + index	counter
 *	42 52 62 72	events			b0 + index	address
 *	43 53 63 73	data source
 *
 * A byte from 20 to 23 extends the next header with two high bits of index or, before a 00, skips
 * to a multiple of 2, 4, 8 or 16 bytes.
 *
 * Nothing marks the start of a record and there is no checksum, so payload bytes that are taken for
 * headers often parse. What keeps false records out is that a record must have the packets that
 * hardware always writes, none of them twice, and must follow a closing packet.
 */
#include "util/auxtrace/arm-spe/decoder.h"

#include "util/base/cursor.h"

enum header {
	HEADER_PADDING = 0x00,
	HEADER_END = 0x01,
	HEADER_EXTENDED = 0x20,
	HEADER_EVENTS = 0x42,
	HEADER_DATA_SOURCE = 0x43,
	HEADER_OPERATION = 0x48,
	HEADER_CONTEXT = 0x64,
	HEADER_TIMESTAMP = 0x71,
	HEADER_COUNTER = 0x98,
	HEADER_ADDRESS = 0xb0,
};

/* Added to a header, for the size of its payload. */
enum {
	SIZE_1 = 0x00,
	SIZE_2 = 0x10,
	SIZE_4 = 0x20,
	SIZE_8 = 0x30
};

enum {
	CLASS_OTHER,
	CLASS_LOAD_STORE,
	CLASS_BRANCH,
	CLASS_UNKNOWN
};

#define MAX_PACKET_SIZE	    10 /* an address with an extended header */
#define FAST_PATH_REACH	    256
#define MAX_UNKNOWN_PACKETS 64 /* there are fewer indexes than this */
#define REQUIRED_PACKETS    (BIT(SPE_PC) | BIT(SPE_OPERATION) | BIT(SPE_EVENTS))

enum outcome {
	RECORD_OPEN,
	RECORD_COMPLETE,
	RECORD_BAD,
};

/* The reading of one record. */
struct parser {
	struct spe_record *record;
	u64 position; /* in the buffer */
	u32 packets, repeated;
	u32 nr_unknown;
};

#define __hot_inline inline __attribute__((always_inline))

static __hot_inline u64 load_payload(const u8 *packet, size_t size)
{
	u64 value = load_u64(packet + 1, HOST_IS_BIG_ENDIAN);

	return size == 8 ? value : value & (BIT(8 * size) - 1);
}

/* The top byte holds flags or a tag. Bit 55 tells the kernel's half from the user's. */
static u64 virtual_address(u64 payload)
{
	return (s64)(payload << 8) >> 8;
}

static __hot_inline void store_operation(struct parser *parser, unsigned int class, u8 bits)
{
	static const u8 ops[][2] = {
		[CLASS_OTHER] = { SPE_OP_OTHER, SPE_OP_OTHER },
		[CLASS_LOAD_STORE] = { SPE_OP_LOAD, SPE_OP_STORE },
		[CLASS_BRANCH] = { SPE_OP_BRANCH, SPE_OP_BRANCH },
		[CLASS_UNKNOWN] = { SPE_OP_OTHER, SPE_OP_OTHER },
	};
	struct spe_record *record = parser->record;

	record->op_bits = bits;
	record->op = ops[class][bits & 1];
	parser->nr_unknown += class == CLASS_UNKNOWN;
}

/* Reads a packet with a payload of @size bytes, from the last byte of its header. */
static __hot_inline enum outcome consume_packet(struct parser *parser, const u8 *packet,
						enum spe_packet kind, size_t size)
{
	struct spe_record *record = parser->record;
	u64 value = load_payload(packet, size);

	parser->position += 1 + size;
	parser->repeated |= parser->packets & BIT(kind);
	parser->packets |= BIT(kind);
	switch (kind) {
	case SPE_PC:
		record->pc = virtual_address(value);
		record->el = value >> 61 & 3;
		break;
	case SPE_TARGET:
		record->target = virtual_address(value);
		break;
	case SPE_DATA_VA:
		record->data_va = virtual_address(value);
		break;
	case SPE_DATA_PA:
		record->data_pa = value << 8 >> 8;
		break;
	case SPE_PREVIOUS_TARGET:
		record->previous_target = virtual_address(value);
		break;
	case SPE_TOTAL_LATENCY:
		record->total_latency = value;
		break;
	case SPE_ISSUE_LATENCY:
		record->issue_latency = value;
		break;
	case SPE_TRANSLATION_LATENCY:
		record->translation_latency = value;
		break;
	case SPE_CONTEXT_EL1:
	case SPE_CONTEXT_EL2:
		/* Where there are both, the host's kernel runs at EL2. */
		if (kind == SPE_CONTEXT_EL2 || !(parser->packets & BIT(SPE_CONTEXT_EL2)))
			record->context = value;
		break;
	case SPE_OPERATION:
		store_operation(parser, *packet & 3, value);
		break;
	case SPE_EVENTS:
		record->events = value;
		break;
	case SPE_DATA_SOURCE:
		record->data_source = min(value, UINT16_MAX);
		break;
	case SPE_TIMESTAMP:
		record->timestamp = value;
		return RECORD_COMPLETE;
	}
	return RECORD_OPEN;
}

static __hot_inline enum outcome skip_unknown(struct parser *parser, u8 header)
{
	parser->position += 1 + BIT(header >> 4 & 3);
	return ++parser->nr_unknown > MAX_UNKNOWN_PACKETS ? RECORD_BAD : RECORD_OPEN;
}

/* The number of zeros that the 8 bytes at @at start with. */
static size_t count_padding(const u8 *at)
{
	u64 word = load_u64(at, HOST_IS_BIG_ENDIAN);

	return likely(!word) ? 8 : __builtin_ctzll(word) / 8;
}

static __hot_inline enum outcome read_extension(struct parser *parser, const u8 *packet)
{
	unsigned int high_bits = packet[0] & 3, kind = packet[1] & ~7;

	if (packet[1] == HEADER_PADDING) {
		parser->position = round_up(parser->position + 2, 2U << high_bits);
		return RECORD_OPEN;
	}
	if (kind != HEADER_ADDRESS && kind != HEADER_COUNTER)
		return RECORD_BAD;
	/* With no high bits, the second byte reads as a header of its own. */
	parser->position++;
	return high_bits ? skip_unknown(parser, packet[1]) : RECORD_OPEN;
}

/*
 * Reads up to MAX_PACKET_SIZE bytes. Each case advances by a constant, so that the CPU can run
 * ahead on its prediction of the header.
 */
static __hot_inline enum outcome read_packet(struct parser *parser, const u8 *packet)
{
#define PACKET(header, kind, size) \
	case header:               \
		return consume_packet(parser, packet, kind, size)

	switch (*packet) {
		PACKET(HEADER_ADDRESS + 0, SPE_PC, 8);
		PACKET(HEADER_ADDRESS + 1, SPE_TARGET, 8);
		PACKET(HEADER_ADDRESS + 2, SPE_DATA_VA, 8);
		PACKET(HEADER_ADDRESS + 3, SPE_DATA_PA, 8);
		PACKET(HEADER_ADDRESS + 4, SPE_PREVIOUS_TARGET, 8);
		PACKET(HEADER_COUNTER + 0, SPE_TOTAL_LATENCY, 2);
		PACKET(HEADER_COUNTER + 1, SPE_ISSUE_LATENCY, 2);
		PACKET(HEADER_COUNTER + 2, SPE_TRANSLATION_LATENCY, 2);
		PACKET(HEADER_CONTEXT + 0, SPE_CONTEXT_EL1, 4);
		PACKET(HEADER_CONTEXT + 1, SPE_CONTEXT_EL2, 4);
		PACKET(HEADER_OPERATION... HEADER_OPERATION + 3, SPE_OPERATION, 1);
		PACKET(HEADER_EVENTS + SIZE_1, SPE_EVENTS, 1);
		PACKET(HEADER_EVENTS + SIZE_2, SPE_EVENTS, 2);
		PACKET(HEADER_EVENTS + SIZE_4, SPE_EVENTS, 4);
		PACKET(HEADER_EVENTS + SIZE_8, SPE_EVENTS, 8);
		PACKET(HEADER_DATA_SOURCE + SIZE_1, SPE_DATA_SOURCE, 1);
		PACKET(HEADER_DATA_SOURCE + SIZE_2, SPE_DATA_SOURCE, 2);
		PACKET(HEADER_DATA_SOURCE + SIZE_4, SPE_DATA_SOURCE, 4);
		PACKET(HEADER_DATA_SOURCE + SIZE_8, SPE_DATA_SOURCE, 8);
		PACKET(HEADER_TIMESTAMP, SPE_TIMESTAMP, 8);
	case HEADER_PADDING:
		parser->position += count_padding(packet);
		return RECORD_OPEN;
	case HEADER_END:
		parser->position++;
		return RECORD_COMPLETE;
	case HEADER_ADDRESS + 5 ... HEADER_ADDRESS + 7:
	case HEADER_COUNTER + 3 ... HEADER_COUNTER + 7:
	case HEADER_CONTEXT + 2 ... HEADER_CONTEXT + 3:
		return skip_unknown(parser, *packet);
	case HEADER_EXTENDED ... HEADER_EXTENDED + 3:
		return read_extension(parser, packet);
	default:
		return RECORD_BAD;
	}
#undef PACKET
}

/*
 * A fast path that avoids the slow jump of the switch above: consumes the packets that come in the
 * order that most cores write them in, from @start, and leaves any others. Reads under
 * FAST_PATH_REACH bytes.
 */
static __hot_inline enum outcome read_fast_path_packets(struct parser *parser, const u8 *start)
{
	const u64 origin = parser->position;

#define HERE (start + (parser->position - origin))
#define PAD()                                                                 \
	while (*HERE == HEADER_PADDING && HERE < start + FAST_PATH_REACH / 2) \
	parser->position += count_padding(HERE)
#define TRY(header, kind, size) \
	(*HERE == (header) ? consume_packet(parser, HERE, kind, size) : RECORD_OPEN)

	TRY(HEADER_ADDRESS + 0, SPE_PC, 8);
	PAD();
	TRY(HEADER_CONTEXT + 1, SPE_CONTEXT_EL2, 4);
	if ((*HERE & ~3) == HEADER_OPERATION)
		consume_packet(parser, HERE, SPE_OPERATION, 1);
	TRY(HEADER_EVENTS + SIZE_2, SPE_EVENTS, 2);
	TRY(HEADER_EVENTS + SIZE_4, SPE_EVENTS, 4);
	TRY(HEADER_COUNTER + 1, SPE_ISSUE_LATENCY, 2);
	TRY(HEADER_COUNTER + 0, SPE_TOTAL_LATENCY, 2);
	TRY(HEADER_ADDRESS + 2, SPE_DATA_VA, 8);
	TRY(HEADER_COUNTER + 2, SPE_TRANSLATION_LATENCY, 2);
	TRY(HEADER_ADDRESS + 3, SPE_DATA_PA, 8);
	TRY(HEADER_ADDRESS + 1, SPE_TARGET, 8);
	TRY(HEADER_ADDRESS + 4, SPE_PREVIOUS_TARGET, 8);
	PAD();
	if (*HERE == HEADER_DATA_SOURCE + SIZE_1) {
		consume_packet(parser, HERE, SPE_DATA_SOURCE, 1);
		PAD();
	}
	return TRY(HEADER_TIMESTAMP, SPE_TIMESTAMP, 8);
#undef TRY
#undef PAD
#undef HERE
}

static size_t bytes_left(const struct spe_decoder *decoder)
{
	return decoder->end - decoder->at;
}

static void advance(struct spe_decoder *decoder, size_t size)
{
	decoder->at += size;
	decoder->position += size;
}

/* Reads the record at the decoder's position, and advances past it if it is complete. */
static enum outcome read_record(struct spe_decoder *decoder, struct spe_record *record)
{
	struct parser parser = { .record = record, .position = decoder->position };
	size_t size = min(bytes_left(decoder), SPE_MAX_RECORD_SIZE), used = 0;
	const u8 *start = decoder->at;
	enum outcome outcome = RECORD_OPEN;
	u64 origin = decoder->position;
	u8 tail[MAX_PACKET_SIZE];

	*record = (struct spe_record){};
	if (likely(size >= FAST_PATH_REACH)) {
		outcome = read_fast_path_packets(&parser, start);
		used = parser.position - origin;
	}
	while (outcome == RECORD_OPEN && !parser.repeated) {
		const u8 *packet = start + used;

		/* Near the end, work on a copy, so that no packet needs a check of its own. */
		if (unlikely(used + MAX_PACKET_SIZE > size)) {
			if (used >= size)
				break;
			packet = memcpy(memset(tail, 0, sizeof(tail)), packet, size - used);
		}
		outcome = read_packet(&parser, packet);
		used = parser.position - origin;
	}
	if (parser.repeated || outcome == RECORD_BAD)
		return RECORD_BAD;
	if (outcome == RECORD_OPEN || used > size)
		return size == SPE_MAX_RECORD_SIZE ? RECORD_BAD : RECORD_OPEN;
	if ((parser.packets & REQUIRED_PACKETS) != REQUIRED_PACKETS)
		return RECORD_BAD;
	record->packets = parser.packets;
	decoder->stats.unknown_packets += parser.nr_unknown;
	advance(decoder, used);
	return RECORD_COMPLETE;
}

static void skip_padding(struct spe_decoder *decoder)
{
	while (bytes_left(decoder) && *decoder->at == HEADER_PADDING)
		advance(decoder, bytes_left(decoder) < 8 ? 1 : count_padding(decoder->at));
}

static void skip_bad(struct spe_decoder *decoder, size_t size)
{
	decoder->stats.skipped_bytes += size;
	advance(decoder, size);
}

/*
 * Steps past the next thing that looks like a closing packet. It may be payload, but then what
 * follows lacks the start of a record. Returns false if it needs another window.
 */
static bool find_boundary(struct spe_decoder *decoder)
{
	for (; bytes_left(decoder); skip_bad(decoder, 1)) {
		size_t size = *decoder->at == HEADER_TIMESTAMP ? 9 : 1;
		struct spe_decoder trial = *decoder;
		struct spe_record record;

		if (*decoder->at != HEADER_TIMESTAMP && *decoder->at != HEADER_END)
			continue;
		if (!decoder->is_last && bytes_left(decoder) < size + SPE_MAX_RECORD_SIZE)
			return false;
		if (bytes_left(decoder) < size)
			continue;
		advance(&trial, size);
		skip_padding(&trial);
		if (read_record(&trial, &record) != RECORD_BAD) {
			skip_bad(decoder, size);
			decoder->is_lost = false;
			return true;
		}
	}
	return false;
}

void spe_decoder__start(struct spe_decoder *decoder, bool is_wrapped)
{
	*decoder =
		(struct spe_decoder){ .stats = decoder->stats, .may_start_mid_record = is_wrapped };
}

void spe_decoder__feed(struct spe_decoder *decoder, const u8 *data, size_t size, bool is_last)
{
	decoder->at = data;
	decoder->end = data + size;
	decoder->is_last = is_last;
}

bool spe_decoder__next(struct spe_decoder *decoder, struct spe_record *record)
{
	while (!decoder->is_lost || find_boundary(decoder)) {
		skip_padding(decoder);
		switch (read_record(decoder, record)) {
		case RECORD_COMPLETE:
			decoder->stats.records++;
			decoder->may_start_mid_record = false;
			return true;
		case RECORD_OPEN:
			if (decoder->is_last && bytes_left(decoder)) {
				decoder->stats.truncated_records++;
				skip_bad(decoder, bytes_left(decoder));
			}
			return false;
		case RECORD_BAD:
			decoder->stats.bad_aux_records += !decoder->may_start_mid_record;
			decoder->is_lost = true;
		}
	}
	return false;
}
