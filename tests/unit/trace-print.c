// SPDX-License-Identifier: GPL-2.0-only
/*
 * The oracles for print formats are the C compiler, and libtraceevent where it agrees with C. The
 * formats of the running kernel are tried too, or those in the directory TRACEFS_EVENTS.
 */
#include <arpa/inet.h>
#include <event-parse.h>
#include <glob.h>
#include <regex.h>

#include "tests/support/unit.h"
#include "util/base/file.h"
#include "util/probe/registry.h"
#include "util/session/machine.h"
#include "util/tracepoint/print-arg.h"
#include "util/tracepoint/print.h"

#define RECORD_SIZE 4096
#define TEXT_OFFSET 2048

static const char fields[] =
	"name: test\nID: 7\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
	"\tfield:u8 byte;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:int word;\toffset:4;\tsize:4;\tsigned:1;\n"
	"\tfield:long wide;\toffset:8;\tsize:8;\tsigned:1;\n"
	"\tfield:char name[16];\toffset:16;\tsize:16;\tsigned:0;\n"
	"\tfield:__data_loc char[] path;\toffset:32;\tsize:4;\tsigned:0;\n"
	"\tfield:unsigned long args[2];\toffset:40;\tsize:16;\tsigned:0;\n"
	"\tfield:u8 address[4];\toffset:56;\tsize:4;\tsigned:0;\n"
	"\tfield:u8 mac[6];\toffset:60;\tsize:6;\tsigned:0;\n"
	"\tfield:u8 id[16];\toffset:60;\tsize:16;\tsigned:0;\n"
	"\tfield:u8 bytes[28];\toffset:60;\tsize:28;\tsigned:0;\n\n"
	"print fmt: ";

FIXTURE(print)
{
	struct tep_handle *tep;
	struct evsel evsel;
	struct thread thread;
	struct sample sample;
	struct buf actual;
	struct arena arena;
	u8 raw[RECORD_SIZE];
	u64 seed;
	bool has_oracle; /* the library gets the print format too */
};

FIXTURE_SETUP(print)
{
	tep_set_loglevel(TEP_LOG_NONE);
	self->sample = (struct sample){ &self->evsel, .raw = self->raw, .raw_size = RECORD_SIZE,
					.thread = &self->thread };
}

FIXTURE_TEARDOWN(print)
{
	tep_free(self->tep);
	buf__exit(&self->actual);
	arena__exit(&self->arena);
}

static void load(FIXTURE_DATA(print) * self, const char *start, const char *rest)
{
	static const struct named_value strings[] = { { 0xc0de, "a constant" }, {} };
	char *text = mem__printf("%s%s\n", start, rest), *format = strstr(text, "\nprint fmt:");

	tep_free(self->tep);
	self->tep = tep_alloc();
	tep_set_long_size(self->tep, sizeof(long));
	tep_set_file_bigendian(self->tep, tep_is_bigendian());
	tep_set_local_bigendian(self->tep, tep_is_bigendian());
	tep_parse_format(self->tep, &self->evsel.format, text,
			 self->has_oracle ? strlen(text) : (size_t)(format - text) + 1, "test");
	tep_event__compile_format(self->evsel.format, strchr(format, ':') + 1, strings,
				  &self->arena);
	free(text);
}

/* Small values are the ones that formats have names for. */
static void fill(FIXTURE_DATA(print) * self)
{
	const struct tep_event *event = self->evsel.format;
	u16 id = event->id;

	memset(self->raw, 0, RECORD_SIZE);
	strcpy((char *)self->raw + TEXT_OFFSET, "some text");
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next) {
		u64 kind = unit__random(&self->seed) % 4;
		u8 *at = self->raw + field->offset;
		u32 location =
			10 << 16 | (TEXT_OFFSET -
				    (field->flags & TEP_FIELD_IS_RELATIVE ? field->offset + 4 : 0));

		if (field->offset + field->size > TEXT_OFFSET)
			continue;
		for (int i = 0; i < field->size && (kind > 1 || i < (int)kind); i++)
			at[i] = unit__random(&self->seed) % (kind == 1 ? 12 : 256);
		if (field->flags & TEP_FIELD_IS_DYNAMIC)
			memcpy(at, &location, sizeof(location));
	}
	memcpy(self->raw, &id, sizeof(id));
}

static const char *print(FIXTURE_DATA(print) * self)
{
	self->actual.size = 0;
	sample__print_payload(&self->sample, sample__find_kernel_function, &self->actual);
	return buf__text(&self->actual);
}

static void compare_with_library(struct __test_metadata *_metadata, FIXTURE_DATA(print) * self)
{
	struct tep_record record = { .data = self->raw, .size = RECORD_SIZE };
	struct trace_seq reference;

	trace_seq_init(&reference);
	for (int round = 0; round < 20; round++) {
		fill(self);
		trace_seq_reset(&reference);
		tep_print_event(self->tep, &reference, &record, "%s", TEP_PRINT_INFO);
		trace_seq_terminate(&reference);
		ASSERT_STREQ(reference.buffer, print(self));
	}
	trace_seq_destroy(&reference);
}

TEST_F(print, compiled_formats_equal_the_library)
{
	static const char *const formats[] = {
		"\"plain 100%%\\tof\\n it\"",
		"\"%d %u %x %ld %llu %hd %hhu %zx %i\", REC->word, REC->word, REC->word, REC->wide, "
		"REC->wide, REC->word, REC->word, REC->wide, REC->byte",
		"\"%03d|%5d|%-6u|%#x|%#010lx|%X|%o|%.4d\", REC->word, REC->word, REC->byte, "
		"REC->word, REC->wide, REC->word, REC->byte, REC->word",
		"\"%s|%20s|%-20s|%s\", REC->name, REC->name, __get_str(path), \"word\"",
		"\"%p %ps %pS\", (void *)REC->wide, REC->wide, REC->wide",
		"\"%lx %lx\", REC->args[0], (void *)REC->args[1]",
		"\"%lu %lu %lu\", (u8)REC->wide, (unsigned int)(REC->wide >> 3), (s16)REC->word",
		"\"%pI4 %pi4 %pM %pm %pMR %pMF\", REC->address, REC->address, REC->mac, REC->mac, "
		"REC->mac, REC->mac",
		"\"%pI6 %pi6 %pU %pUl\", REC->id, REC->id, REC->id, REC->id",
		"\"%s|%s|%s\", __print_hex(REC->bytes, 5), __print_hex_str(REC->bytes, 3), "
		"__print_array(REC->args, 2, 8)",
		"\"%s%s\", REC->byte & 7 ? __print_flags(REC->byte, \"|\", { 1, \"A\" }, "
		"{ 6, \"BC\" }, { 1 << 3, \"D\" }) : \"R\", REC->word ? \"+\" : \"\"",
		"\"%s %s\", __print_symbolic(REC->word, { 0, \"zero\" }, { 3, \"three\" }, "
		"{ SOME_ENUM, \"word\" }), __print_flags(REC->byte, \",\", { NONE, \"none\" })",
	};

	self->has_oracle = true;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		load(self, fields, formats[i]);
		compare_with_library(_metadata, self);
	}
}

#define EXPECT_AS_IN_C(...)                                \
	do {                                               \
		char *expected = mem__printf(__VA_ARGS__); \
		load(self, fields, #__VA_ARGS__);          \
		EXPECT_STREQ(expected, print(self));       \
		free(expected);                            \
	} while (0)

TEST_F(print, expressions_equal_the_compiler)
{
#pragma GCC diagnostic ignored "-Wparentheses"
	struct {
		u16 common_type;
		u8 byte;
		int word;
		u64 wide;
		char name[16];
	} record = { .name = "a long name" }, *REC = &record;

	for (int round = 0; round < 200; round++) {
		record.byte = unit__random(&self->seed) % 8;
		record.word = unit__random(&self->seed) % 1000;
		record.wide = unit__random(&self->seed);
		memcpy(self->raw, &record, sizeof(record));
		EXPECT_AS_IN_C("%lu %lu", REC->wide / 7 + REC->word % 5 * 2 - 1,
			       REC->wide / 3 / 5 - 4 - 2);
		EXPECT_AS_IN_C("%d %d", !REC->byte || REC->word <= 300 && REC->byte > 2,
			       -REC->word);
		EXPECT_AS_IN_C("%lx", REC->wide & (1 | 4 | 16) ^ ~REC->wide >> 3 << 1 | REC->byte);
		EXPECT_AS_IN_C("%d", REC->byte < (9 < 10 ? 4 : 10));
		EXPECT_AS_IN_C("%s", !REC->byte ? "none" : REC->byte == 1 ? "one" : "many");
		EXPECT_AS_IN_C("[%c%c] %d", REC->byte & 1 ? 'F' : ' ', 'a' + REC->byte, 5);
		EXPECT_AS_IN_C("%.*s|%-9.4s|%*d|%+d", REC->byte, REC->name, REC->name, REC->byte,
			       REC->word, 7);
		EXPECT_AS_IN_C("%c", REC->name[REC->byte + 2]);
		EXPECT_AS_IN_C("%zu", REC->word / sizeof(unsigned int) + sizeof(u64));
	}
}

static const char *print_format(FIXTURE_DATA(print) * self, const char *format)
{
	load(self, fields, format);
	return print(self);
}

/* The expected texts are the examples of the kernel's printk-formats.rst. */
TEST_F(print, socket_addresses)
{
	struct sockaddr_in6 ip6 = { AF_INET6, htons(12345) };
	struct sockaddr_in ip4 = { AF_INET, htons(12345), { htonl(0x01020304) } };

	memcpy(self->raw + 60, &ip4, sizeof(ip4));
	EXPECT_STREQ("1.2.3.4:12345 001.002.003.004",
		     print_format(self, "\"%pISpc %piS\", REC->bytes, &REC->bytes"));
	inet_pton(AF_INET6, "1:2:3:4:5:6:7:8", &ip6.sin6_addr);
	memcpy(self->raw + 60, &ip6, sizeof(ip6));
	EXPECT_STREQ("[1:2:3:4:5:6:7:8]:12345", print_format(self, "\"%pISpc\", REC->bytes"));
}

TEST_F(print, helpers_and_constant_strings)
{
	const u32 location = 8 << 16 | TEXT_OFFSET;

	memcpy(self->raw + 8, &(u64){ 0xc0de }, sizeof(u64));
	memcpy(self->raw + 32, &location, sizeof(location));
	memcpy(self->raw + TEXT_OFFSET, &(u64){ 0x100000027 }, sizeof(u64));
	EXPECT_STREQ(
		"00000001,00000027 0-2,5,32 4294967335 8",
		print_format(
			self,
			"\"%s %s %s %d\", __get_bitmask(path), __get_cpumask(path), "
			"__print_dynamic_array(path, sizeof(u64)), __get_dynamic_array_len(path)"));
	EXPECT_STREQ(
		"a constant 00:00 0",
		print_format(self, "\"%s %*phC %d\", REC->wide, 2, REC->bytes, REC->ent.type"));
}

TEST_F(print, counts_and_indexes_stay_inside_their_field)
{
	memcpy(self->raw + 4, &(s32){ 1 << 30 }, sizeof(s32));
	EXPECT_STREQ(
		"00 00 00 00|0 0|0|0",
		print_format(
			self,
			"\"%s|%s|%lu|%d\", __print_hex(REC->address, REC->word), "
			"__print_array(REC->args, REC->word, 8), REC->args[REC->word], 1 / REC->byte"));
	EXPECT_EQ(2048, strlen(print_format(self, "\"%*d%999999999d\", REC->word, 1, 1")));
}

TEST_F(print, a_format_that_cannot_be_compiled_is_printed_by_name)
{
	static const char *const formats[] = {
		"\"%d\", jiffies_to_msecs(REC->word)",
		"\"%d\", ({ int x = 1; x; })",
		"\"%d\", REC->missing",
		"\"%d %d\", 1",
		"\"%d\", (1",
		"\"%",
		"\"%n\", 1",
		"\"%d\", REC->word[0][0] +",
		"\"%s\", __print_array(REC->args, 1, 3)",
	};
	struct buf nested __cleanup(buf__exit) = {};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		EXPECT_EQ(0, strncmp(print_format(self, formats[i]), "byte=0 word=0 ", 14))
		TH_LOG("%s", formats[i]);
	}
	buf__add_text(&nested, "\"%d\", ");
	buf__repeat(&nested, '(', 30000);
	EXPECT_EQ(0, strncmp(print_format(self, buf__text(&nested)), "byte=0 word=0 ", 14));
}

TEST_F(print, an_array_of_bytes_is_no_string)
{
	struct field_value address;

	load(self, fields, "\"%d\", REC->word");
	memcpy(self->raw + 56, (u8[]){ 10, 0, 0, 1 }, 4);
	address = sample__field(&self->sample, "address");
	field_value__format(&address, &self->actual);
	EXPECT_STREQ("0a000001", buf__text(&self->actual));
}

TEST_F(print, a_short_record_reads_as_zeros)
{
	load(self, fields, "\"%d [%s] %lu\", REC->word, __get_str(path), REC->args[1]");
	fill(self);
	self->sample.raw_size = 6;
	EXPECT_STREQ("0 [] 0", print(self));
}

[[gnu::weak]] void __lsan_disable(void);
[[gnu::weak]] void __lsan_enable(void);

/* What libtraceevent 1.7 evaluates or pads unlike the kernel, or reads without bounds. */
#define LIBRARY_MISTAKES "[*?</[]| [|%] |%c|%-?[0-9]+s|__print_(hex|array|dyn)|mask\\("

TEST_F(print, the_formats_of_a_kernel_equal_the_library)
{
	size_t nr_compiled = 0, nr_compared = 0;
	regex_t mistakes;
	glob_t found;
	char *pattern;

	pattern = mem__printf("%s/*/*/format",
			      getenv("TRACEFS_EVENTS") ?: "/sys/kernel/tracing/events");
	if (glob(pattern, 0, NULL, &found)) {
		free(pattern);
		SKIP(return,
			   "tracefs is not readable, and TRACEFS_EVENTS names no copy of its events");
	}
	ASSERT_EQ(0, regcomp(&mistakes, LIBRARY_MISTAKES, REG_EXTENDED | REG_NOSUB));
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct buf text = {};

		/* Other tests define and remove probes meanwhile. */
		if (strstr(found.gl_pathv[i], "/" PROBE_GROUP_PREFIX))
			continue;
		file__load(found.gl_pathv[i], &text, MiB);
		self->has_oracle =
			regexec(&mistakes, strstr(buf__text(&text), "print fmt:"), 0, NULL, 0);
		/* libtraceevent 1.7 leaks tokens of some real formats. */
		if (__lsan_disable)
			__lsan_disable();
		load(self, buf__text(&text), "");
		if (__lsan_enable)
			__lsan_enable();
		nr_compiled += !!self->evsel.format->context;
		fill(self);
		print(self);
		if (self->has_oracle && !(self->evsel.format->flags & TEP_EVENT_FL_FAILED)) {
			compare_with_library(_metadata, self);
			nr_compared++;
		}
		buf__exit(&text);
	}
	TH_LOG("of %zu formats, %zu compile and %zu were compared", found.gl_pathc, nr_compiled,
	       nr_compared);
	EXPECT_GT(nr_compiled, found.gl_pathc * 9 / 10);
	regfree(&mistakes);
	globfree(&found);
	free(pattern);
}

TEST_HARNESS_MAIN
