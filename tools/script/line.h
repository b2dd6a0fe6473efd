/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of perfx script share. */
#ifndef PERFX_TOOLS_SCRIPT_LINE_H
#define PERFX_TOOLS_SCRIPT_LINE_H

#include "tools/script/script.h"
#include "util/tracepoint/field.h"
#include "util/tracepoint/print.h"

/* The text of each frame that one worker has printed with one set of fields. */
struct frame_texts {
	VEC(struct frame_text {
		const char *text;
		size_t size;
	}) by_id;
	struct arena arena;
};

/* How one worker prints one event. */
struct style {
	u32 fields;	 /* enum script_field */
	bool has_chains; /* and they are shown */
	const char *event_label;
	struct frame_texts *chain_texts, *single_texts;
	VEC(struct field_set) field_sets; /* for JSON: all of a tracepoint's fields */
};

/* What a line takes from the lines before it. Only the ordered stage uses this. */
struct script_history {
	u64 first_time, last_time;
	size_t data_src_width;
};

/* One sample or record that is being printed. */
struct line {
	const struct script_opts *opts;
	const struct symbol_opts *symbol_opts;
	const struct style *style;
	struct script_history *history;
	struct worker *worker;
	struct buf *out;
};

/* The fields that samples and records have in common. */
struct line_header {
	const struct thread *thread;
	const char *comm;
	s32 pid, tid, cpu;
	u64 time;
	u32 type; /* PERF_RECORD_* */
	u16 misc;
};

static inline bool line__shows(const struct line *line, u32 fields)
{
	return line->style->fields & fields;
}

/* The time to show, which --reltime and --deltatime change. */
u64 line__get_time(const struct line *line, u64 time);

void line__print_sample(const struct line *line, const struct line_header *header,
			const struct sample *sample);
void line__print_record(const struct line *line, const struct line_header *header,
			const struct record *record);
void line__print_json_sample(const struct line *line, const struct line_header *header,
			     const struct sample *sample);
void line__print_json_record(const struct line *line, const struct line_header *header,
			     const struct record *record);

#endif
