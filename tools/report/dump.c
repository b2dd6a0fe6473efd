// SPDX-License-Identifier: GPL-2.0-only
#include "tools/report/dump.h"

#include "util/base/text.h"
#include "util/event/record.h"
#include "util/event/sample.h"
#include "util/input/input.h"

#define BYTES_PER_LINE 16

struct dump {
	struct output *output;
	struct arena scratch;
	struct buf line;
};

static void format_bytes(const u8 *data, size_t size, struct buf *out)
{
	buf__printf(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t start = 0; start < size; start += BYTES_PER_LINE) {
		size_t nr = min(size - start, BYTES_PER_LINE);

		buf__add_text(out, ".  ");
		buf__add_hex_padded(out, start, 4, '0');
		buf__add_text(out, ": ");
		for (size_t i = start; i < start + nr; i++) {
			buf__add_char(out, ' ');
			buf__add_hex_padded(out, data[i], 2, '0');
		}
		buf__repeat(out, ' ', (long)(2 + 3 * (BYTES_PER_LINE - nr)));
		for (size_t i = start; i < start + nr; i++)
			buf__add_char(out, data[i] >= ' ' && data[i] <= '~' ? (char)data[i] : '.');
		buf__add_char(out, '\n');
	}
	buf__add_char(out, '\n');
}

static void format_regs(const char *kind, const struct sample_regs *regs, struct buf *out)
{
	u64 value;

	if (regs->values)
		buf__printf(out, "... %s regs: mask %#" PRIx64 " ABI %s\n", kind, regs->mask,
			    regs->abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit" : "64-bit");
	for (unsigned int nr = 0; nr < 64; nr++)
		if (sample_regs__get(regs, nr, &value))
			buf__printf(out, ".... %-5u 0x%016" PRIx64 "\n", nr, value);
}

static void format_lists(const struct sample *sample, struct buf *out)
{
	const struct sample_read *read = &sample->extras->read;

	if (evsel__has(sample->evsel, PERF_SAMPLE_CALLCHAIN))
		buf__printf(out, "... FP chain: nr:%u\n", sample->callchain_nr);
	for (u32 i = 0; i < sample->callchain_nr; i++) {
		buf__add_text(out, "..... ");
		buf__add_u64_padded(out, i, 2, ' ');
		buf__add_text(out, ": ");
		buf__add_hex_padded(out, sample->callchain[i], 16, '0');
		buf__add_char(out, '\n');
	}
	if (evsel__has(sample->evsel, PERF_SAMPLE_BRANCH_STACK))
		buf__printf(out, "... branch stack: nr:%u\n", sample->branch_nr);
	for (u32 i = 0; i < sample->branch_nr; i++) {
		const struct branch *branch = &sample->branches[i];

		buf__printf(out, "..... %2u: %016" PRIx64 " -> %016" PRIx64 " %u cycles %s\n", i,
			    branch->from, branch->to, branch__cycles(branch),
			    branch->flags & BRANCH_MISPREDICTED ? "M" :
			    branch->flags & BRANCH_PREDICTED	? "P" :
								  "-");
	}
	for (u64 i = 0; i < read->nr; i++)
		buf__printf(out,
			    "..... id %016" PRIx64 ", value %016" PRIx64 ", lost %" PRIu64 "\n",
			    read->counters[i].id, read->counters[i].value, read->counters[i].lost);
	format_regs("user", &sample->extras->user_regs, out);
	format_regs("intr", &sample->extras->intr_regs, out);
}

static void format_numbers(const struct sample *sample, struct buf *out)
{
	const struct sample_extras *extras = sample->extras;
	const struct {
		u64 field, value;
		const char *format;
	} numbers[] = {
		{ PERF_SAMPLE_RAW, sample->raw_size, "... raw data: size %" PRIu64 "\n" },
		{ PERF_SAMPLE_STACK_USER, extras->user_stack_size,
		  "... ustack: size %" PRIu64 "\n" },
		{ PERF_SAMPLE_WEIGHT_TYPE, extras->weight, "... weight: %" PRIu64 "\n" },
		{ PERF_SAMPLE_DATA_SRC, extras->data_src, " . data_src: %#" PRIx64 "\n" },
		{ PERF_SAMPLE_PHYS_ADDR, extras->phys_addr, " .. phys_addr: %#" PRIx64 "\n" },
		{ PERF_SAMPLE_TRANSACTION, extras->transaction, "... transaction: %" PRIx64 "\n" },
		{ PERF_SAMPLE_CGROUP, extras->cgroup, "... cgroup: %" PRIu64 "\n" },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, extras->data_page_size,
		  " .. data page size: %" PRIu64 "\n" },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, extras->code_page_size,
		  " .. code page size: %" PRIu64 "\n" },
		{ PERF_SAMPLE_AUX, extras->aux_size, "... aux: size %" PRIu64 "\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (evsel__has(sample->evsel, numbers[i].field))
			buf__printf(out, numbers[i].format, numbers[i].value);
}

static void format_offset(const struct raw_record *raw, s32 cpu, u64 time, struct buf *out)
{
	if (cpu >= 0)
		buf__printf(out, "%d ", cpu);
	buf__printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", time, raw->offset, raw->size);
}

static bool format_sample(struct dump *dump, const struct evlist *evlist,
			  const struct raw_record *raw)
{
	const struct evsel *evsel = evlist__find_sample_event(evlist, raw->data, raw->size);
	struct buf *out = &dump->output->buf;
	struct sample sample;

	if (!evsel || evsel__parse_sample(evsel, raw->data, &dump->scratch, &sample))
		return false;
	format_offset(raw, sample.cpu, sample.time, out);
	buf__printf(out,
		    "PERF_RECORD_SAMPLE(IP, %#x): %d/%d: %#" PRIx64 " period: %" PRIu64
		    " addr: %#" PRIx64 "\n",
		    sample.misc, sample.pid, sample.tid, sample.ip, sample.period,
		    sample.extras->addr);
	format_lists(&sample, out);
	format_numbers(&sample, out);
	return true;
}

static void format_other(struct dump *dump, const struct evlist *evlist,
			 const struct raw_record *raw)
{
	struct record record = { .type = raw->type, .cpu = -1 };
	bool is_malformed = raw->type == PERF_RECORD_SAMPLE;
	struct buf *out = &dump->output->buf;

	if (!is_malformed && raw->type < PERF_RECORD_USER_TYPE_START)
		is_malformed = evlist__parse_record(evlist, raw->data, &dump->scratch, &record);
	format_offset(raw, record.cpu, record.time, out);
	dump->line.size = 0;
	if (is_malformed)
		buf__add_text(&dump->line, "malformed");
	else
		record__format(&record, &dump->line);
	text__escape(out, dump->line.data, dump->line.size, ESCAPE_TERMINAL);
	buf__add_char(out, '\n');
}

static void dump_record(void *observer, const struct input *input, const struct raw_record *raw)
{
	struct dump *dump = observer;
	struct buf *out = &dump->output->buf;

	buf__printf(out, "\n%#" PRIx64 " [%#x]: event: %u\n", raw->offset, raw->size, raw->type);
	format_bytes(raw->data, raw->size, out);
	if (raw->type != PERF_RECORD_SAMPLE || !format_sample(dump, &input->evlist, raw))
		format_other(dump, &input->evlist, raw);
	arena__reset(&dump->scratch);
	output__drain(dump->output);
}

static int read_all(struct input *input, const struct output *output)
{
	struct chunk chunk = {};
	int err = 0;

	vec__for_each(source, &input->sources) {
		while (!err && !output->err && !(*source)->finished) {
			chunk__reset(&chunk);
			err = (*source)->read(*source, &chunk);
		}
	}
	chunk__exit(&chunk);
	input__report_skipped(input);
	return err;
}

int dump__print(const char *path, struct output *output, struct diag *diag)
{
	struct dump dump = { .output = output };
	struct input input = { .observe = dump_record, .observer = &dump };
	struct pool *pool = pool__new(1);
	int err = input__open(&input, path, pool, diag);

	if (!err && !input__has(&input, INPUT_HAS_RECORDS))
		err = diag__error(diag, -EINVAL, "'%s' has no raw records: only a perf.data has",
				  input.name);
	err = err ?: read_all(&input, output);
	input__close(&input);
	pool__delete(pool);
	arena__exit(&dump.scratch);
	buf__exit(&dump.line);
	return err;
}
