// SPDX-License-Identifier: GPL-2.0-only
/* Makes every kind of profile. The input is an unsymbolized profile, a NUL, and an ELF file. */
#include "tests/support/fuzz-binary.h"
#include "util/pgo/generator.h"
#include "util/pgo/write.h"

static void sample_address(void *counts, u64 address)
{
	++*counts__address(counts, address);
}

static void make_profile(struct profile_generator *generator, enum pgo_format format,
			 struct buf *out, struct diag *diag)
{
	if (!profile_generator__generate(generator, format, out))
		return;
	if (format == PGO_PROPELLER)
		propeller_profile__write_symbol_order(&generator->propeller, out);
	profile_generator__account(generator, pgo_format__consumer(format), diag);
	profile_generator__report_coverage(generator, format, diag);
}

static void make_profiles(struct target *target, struct buf *text)
{
	struct pgo_opts opts = PGO_DEFAULTS;
	struct buf out = {};
	struct diag diag = { .transcript = &out };
	struct pool *pool = pool__new(1);
	struct profile_generator generator;
	struct program program;

	program__init(&program, target->code);
	profile_generator__init(&generator, target, &program, &opts, pool);
	if (!context_counters__read(profile_generator__get_counters(&generator, CONSUMER_LLVM), "",
				    text, &diag)) {
		for (int format = 0; format < NR_PGO_FORMATS; format++)
			make_profile(&generator, format, &out, &diag);
	}
	profile_generator__exit(&generator);
	program__exit(&program);
	pool__delete(pool);
	buf__exit(&out);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor__over(data, size, false);
	const char *unsymbolized = cursor__text(&input);
	struct binary *binary = input.left ? fuzz__binary(input.at, input.left) : NULL;
	struct target target = { .name = "" };
	struct buf text = {};

	if (binary && insn__can_decode(binary->machine)) {
		target.code = code__new(binary, binary, debuginfo__new(binary, NULL), true);
		for (int i = 0; i < NR_CONSUMERS; i++)
			counts__init(&target.counts[i]);
		fuzz__visit_code(binary, sample_address, &target.counts[CONSUMER_PLAIN]);
		fuzz__visit_code(binary, sample_address, &target.counts[CONSUMER_BOLT]);
		buf__add_text(&text, unsymbolized);
		make_profiles(&target, &text);
		for (int i = 0; i < NR_CONSUMERS; i++)
			counts__exit(&target.counts[i]);
	}
	buf__exit(&text);
	code__delete(target.code);
	binary__close(binary);
	return 0;
}
