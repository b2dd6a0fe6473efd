// SPDX-License-Identifier: GPL-2.0-only
/* The layout of perf 6.12's lines, down to the last space, since scripts split them by hand. */
#include <ctype.h>
#include <time.h>

#include "tools/script/frames.h"
#include "util/arch/registers.h"
#include "util/event/branch-flags.h"
#include "util/event/mem-source.h"

#define COMM_WIDTH   16
#define ID_WIDTH     7
#define MISC_WIDTH   6
#define PERIOD_WIDTH 10
#define WORD_WIDTH   16

/* A negative @width aligns left. */
static void add_id(struct buf *out, s32 id, int width, char after)
{
	size_t start = out->size;

	if (likely(id >= 0 && width > 0)) {
		buf__add_u64_padded(out, id, width, ' ');
	} else {
		buf__add_s64(out, id);
		buf__align(out, start, width);
	}
	buf__add_char(out, after);
}

static void add_ids(const struct line *line, const struct line_header *header)
{
	bool has_both = line__shows(line, SHOW_PID) && line__shows(line, SHOW_TID);

	if (line__shows(line, SHOW_PID))
		add_id(line->out, header->pid, ID_WIDTH, has_both ? '/' : ' ');
	if (line__shows(line, SHOW_TID))
		add_id(line->out, header->tid, has_both ? -ID_WIDTH : ID_WIDTH, ' ');
	if (!line__shows(line, SHOW_CPU))
		return;
	buf__add_text(line->out, header->cpu < 0 ? "[-" : "[");
	buf__add_u64_padded(line->out, labs(header->cpu), header->cpu < 0 ? 2 : 3, '0');
	buf__add_text(line->out, "] ");
}

static void add_misc(const struct line_header *header, struct buf *out)
{
	/* perf tests the mode as if it were flags, so one mode can have several letters. */
	static const char *const modes[] = { "", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg" };
	size_t start = out->size;

	buf__add_text(out, modes[header->misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	/* One bit has all these meanings. */
	if (header->misc & PERF_RECORD_MISC_SWITCH_OUT) {
		if (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2)
			buf__add_char(out, 'M');
		else if (header->type == PERF_RECORD_COMM)
			buf__add_char(out, 'E');
		else if (record_type__is_switch(header->type))
			buf__add_text(out, header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
						   "Sp" :
						   "S");
	}
	buf__add_char(out, ' ');
	buf__align(out, start, -MISC_WIDTH);
}

static void add_fraction(const struct line *line, u64 time)
{
	buf__add_char(line->out, '.');
	if (line->opts->nanoseconds)
		buf__add_u64_padded(line->out, time % NSEC_PER_SEC, 9, '0');
	else
		buf__add_u64_padded(line->out, time % NSEC_PER_SEC / NSEC_PER_USEC, 6, '0');
}

static void add_time_of_day(const struct line *line, const struct line_header *header)
{
	u64 wall = env__wall_time(&header->thread->machine->input.env, header->time);
	time_t seconds = (time_t)(wall / NSEC_PER_SEC);
	struct tm local = {};
	char date[64];

	localtime_r(&seconds, &local);
	buf__add(line->out, date, strftime(date, sizeof(date), "%F %T", &local));
	add_fraction(line, wall);
	buf__add_char(line->out, ' ');
}

static void add_header(const struct line *line, const struct line_header *header)
{
	struct buf *out = line->out;

	if (line__shows(line, SHOW_COMM)) {
		if (!line->style->has_chains)
			buf__repeat(out, ' ', COMM_WIDTH - (long)strlen(header->comm));
		script__add_name(out, header->comm);
		buf__add_char(out, ' ');
	}
	add_ids(line, header);
	if (line__shows(line, SHOW_MISC))
		add_misc(header, out);
	if (line__shows(line, SHOW_TOD))
		add_time_of_day(line, header);
	if (line__shows(line, SHOW_TIME)) {
		u64 time = line__get_time(line, header->time);

		buf__add_u64_padded(out, time / NSEC_PER_SEC, 5, ' ');
		add_fraction(line, time);
		buf__add_text(out, ": ");
	}
}

/* Every branch is a sample of such an event, with its target as the address. */
static bool is_branch_trace(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_HARDWARE && evsel->attr.sample_period == 1 &&
	       evsel->attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS &&
	       evsel__has(evsel, PERF_SAMPLE_ADDR);
}

static bool is_page_fault(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       (evsel->attr.config == PERF_COUNT_SW_PAGE_FAULTS ||
		evsel->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		evsel->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void add_data_address(const struct line *line, const struct sample *sample)
{
	const struct frame *frame;

	buf__add_hex_padded(line->out, sample->extras->addr, WORD_WIDTH, ' ');
	if (!is_page_fault(sample->evsel) && !is_branch_trace(sample->evsel))
		return;
	frame = worker__frame(line->worker, sample->thread, 0, sample->extras->addr, 0);
	if (line__shows(line, SHOW_SYM)) {
		buf__add_char(line->out, ' ');
		frame__add_symbol(frame, line->style->fields, line->out);
	}
	if (line__shows(line, SHOW_DSO))
		frame__add_dso(frame, line->style->fields, line->out);
}

/* The column is as wide as the widest so far. */
static void add_data_source(const struct line *line, u64 data_src)
{
	size_t *width = &line->history->data_src_width, start = line->out->size;

	buf__add_hex_padded(line->out, data_src, WORD_WIDTH, ' ');
	buf__add_char(line->out, ' ');
	mem_source__format(data_src, line->out);
	*width = max(*width, line->out->size - start);
	buf__align(line->out, start, -(int)*width);
}

static void add_access(const struct line *line, const struct sample *sample)
{
	const struct sample_extras *extras = sample->extras;

	if (line__shows(line, SHOW_ADDR))
		add_data_address(line, sample);
	if (line__shows(line, SHOW_DATA_SRC))
		add_data_source(line, extras->data_src);
	if (line__shows(line, SHOW_WEIGHT))
		buf__add_u64_padded(line->out, extras->weight, WORD_WIDTH, ' ');
	if (line__shows(line, SHOW_INS_LAT))
		buf__add_u64_padded(line->out, extras->weight2, WORD_WIDTH, ' ');
	if (line__shows(line, SHOW_RETIRE_LAT))
		buf__add_u64_padded(line->out, extras->weight3, WORD_WIDTH, ' ');
	if (line__shows(line, SHOW_CGROUP)) {
		buf__add_char(line->out, ' ');
		script__add_name(line->out,
				 machine__cgroup_path(sample->thread->machine, extras->cgroup) ?:
					 "unknown");
	}
}

static void add_registers(const struct sample *sample, const struct sample_regs *regs,
			  struct buf *out)
{
	u16 elf_machine = env__elf_machine(&sample->thread->machine->input.env);
	u64 value;

	if (!regs->values)
		return;
	buf__printf(out, " ABI:%" PRIu64 " ", regs->abi);
	for (unsigned int nr = 0; nr < 64; nr++) {
		size_t start = out->size;

		if (!sample_regs__get(regs, nr, &value))
			continue;
		register__format_name(elf_machine, nr, out);
		buf__align(out, start, 5);
		buf__add_text(out, ":0x");
		buf__add_hex(out, value);
		buf__add_char(out, ' ');
	}
}

static void add_branch_end(const struct line *line, const struct thread *thread, u64 address)
{
	u32 fields = line->style->fields;
	const struct frame *frame = (fields & SHOW_DSO) || !(fields & SHOW_BRSTACK) ?
					    worker__frame(line->worker, thread, 0, address, 0) :
					    NULL;

	if (frame && !(fields & SHOW_BRSTACK) && (fields & SHOW_BRSTACKSYM)) {
		frame__add_symbol(frame, SHOW_SYMOFF, line->out);
	} else {
		buf__add_address(line->out, frame && !(fields & SHOW_BRSTACK) ?
						    frame__offset(frame) :
						    address);
	}
	if (frame && (fields & SHOW_DSO))
		frame__add_dso(frame, fields, line->out);
}

static void add_branches(const struct line *line, const struct sample *sample)
{
	bool starts_with_space =
		line__shows(line, SHOW_BRSTACK) || !line__shows(line, SHOW_BRSTACKSYM);

	for (u32 i = 0; i < sample->branch_nr; i++) {
		if (starts_with_space)
			buf__add_char(line->out, ' ');
		add_branch_end(line, sample->thread, sample->branches[i].from);
		buf__add_char(line->out, '/');
		add_branch_end(line, sample->thread, sample->branches[i].to);
		branch__format_flags(&sample->branches[i], line->out);
		buf__add_char(line->out, ' ');
	}
}

static void add_bpf_output(const u8 *data, u32 size, struct buf *out)
{
	bool is_string = size && !data[size - 1];

	buf__add_char(out, '\n');
	for (u32 row = 0; row < size; row += 8) {
		buf__printf(out, "%17s %04x:", row ? "" : "BPF output:", row);
		for (u32 i = row; i < row + 8; i++)
			buf__printf(out, i < size ? " %02x" : "   ", i < size ? data[i] : 0);
		buf__add_text(out, "  ");
		for (u32 i = row; i < row + 8; i++)
			buf__add_char(out, i >= size	    ? ' ' :
					   isprint(data[i]) ? (char)data[i] :
							      '.');
		buf__add_char(out, '\n');
	}
	for (const u8 *at = data; is_string && *at; at++)
		is_string = isprint(*at) || isspace(*at);
	if (is_string)
		buf__printf(out, "%17s \"%s\"\n", "BPF string:", (const char *)data);
}

/* A unit is used from two of it up: 4K, 2M, but 1024M. */
static void add_page_size(u64 size, struct buf *out)
{
	const char *unit = "BKMG";

	for (; size >= 2 * KiB && unit[1]; unit++)
		size /= KiB;
	if (size)
		buf__printf(out, " %" PRIu64 "%c", size, *unit);
	else
		buf__add_text(out, " N/A");
}

static void add_tail(const struct line *line, const struct sample *sample)
{
	const struct sample_extras *extras = sample->extras;

	if (line__shows(line, SHOW_IREGS))
		add_registers(sample, &extras->intr_regs, line->out);
	if (line__shows(line, SHOW_UREGS))
		add_registers(sample, &extras->user_regs, line->out);
	if (line__shows(line, SHOW_BRANCHES))
		add_branches(line, sample);
	if (line__shows(line, SHOW_BPF_OUTPUT) && evsel__is_bpf_output(sample->evsel))
		add_bpf_output(sample->raw, sample->raw_size, line->out);
	if (line__shows(line, SHOW_PHYS_ADDR))
		buf__add_hex_padded(line->out, extras->phys_addr, WORD_WIDTH, ' ');
	if (line__shows(line, SHOW_DATA_PAGE_SIZE))
		add_page_size(extras->data_page_size, line->out);
	if (line__shows(line, SHOW_CODE_PAGE_SIZE))
		add_page_size(extras->code_page_size, line->out);
}

static void add_frames(const struct line *line, const struct sample *sample)
{
	if (line__shows_chain(line, sample)) {
		buf__add_char(line->out, '\n');
		line__add_chain(line, sample);
	} else if (line__shows(line, SHOW_IP) && sample__has_address(sample)) {
		buf__add_char(line->out, ' ');
		line__add_self(line, sample);
	}
}

void line__print_sample(const struct line *line, const struct line_header *header,
			const struct sample *sample)
{
	add_header(line, header);
	if (line__shows(line, SHOW_PERIOD)) {
		buf__add_u64_padded(line->out, sample->period, PERIOD_WIDTH, ' ');
		buf__add_char(line->out, ' ');
	}
	if (line__shows(line, SHOW_EVENT))
		buf__add_text(line->out, line->style->event_label);
	if (line__shows(line, SHOW_TRACE))
		sample__print_payload(sample, sample__find_kernel_function, line->out);
	if (unlikely(is_branch_trace(sample->evsel))) {
		add_frames(line, sample);
		if (line__shows(line, SHOW_ADDR) ||
		    !line->opts->fields.classes[PERF_TYPE_HARDWARE].is_set) {
			buf__add_text(line->out, " => ");
			add_data_address(line, sample);
		}
	} else {
		add_access(line, sample);
		add_frames(line, sample);
		add_tail(line, sample);
	}
	buf__add_char(line->out, '\n');
}

void line__print_record(const struct line *line, const struct line_header *header,
			const struct record *record)
{
	size_t start;

	add_header(line, header);
	start = line->out->size;
	record__format(record, line->out);
	/* A name or a path must not start a line of its own. */
	for (size_t i = start; record->type != PERF_RECORD_NAMESPACES && i < line->out->size; i++)
		if (line->out->data[i] == '\n' || line->out->data[i] == '\r')
			line->out->data[i] = '?';
	buf__add_char(line->out, '\n');
}
