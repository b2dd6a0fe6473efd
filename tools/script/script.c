// SPDX-License-Identifier: GPL-2.0-only
/*
 * Workers print their batches side by side, and the session writes those in order. Only where a
 * line depends on what came before it is the printing left to the ordered stage.
 */
#include <event-parse.h>

#include "tools/script/frames.h"
#include "util/base/text.h"
#include "util/cli/header.h"

#define FRAME_FIELDS (SHOW_SYM | SHOW_SYMOFF | SHOW_DSO | SHOW_DSOFF | SHOW_SRCLINE)

/* One worker's caches for the current input. */
struct printer {
	VEC(struct style *) styles; /* by evsel->index */
	struct hash frame_texts;    /* by fields, and whether in a chain */
	struct arena arena;
	struct buf unescaped;
};

struct script {
	struct tool tool;
	const struct script_opts *opts;
	struct session *session;
	struct printer *printers; /* by worker */
	struct field_context context;
	size_t event_width;
	struct script_history history;
};

u64 line__get_time(const struct line *line, u64 time)
{
	struct script_history *history = line->history;
	u64 since;

	if (line->opts->relative_time) {
		history->first_time = history->first_time ?: time;
		return time - min(time, history->first_time);
	}
	if (!line->opts->delta_time)
		return time;
	since = history->last_time ?: time;
	history->last_time = time;
	return time - min(time, since);
}

static u32 get_fields(const struct script *script, const struct evsel *evsel)
{
	const struct script_opts *opts = script->opts;

	return field_selection__resolve(&opts->fields, &script->context, evsel,
					opts->format == SCRIPT_JSON);
}

static struct frame_texts *find_texts(struct printer *printer, u32 fields, bool in_chain)
{
	u32 key[] = { fields & FRAME_FIELDS, in_chain };

	return hash__intern(&printer->frame_texts, key, sizeof(key), NULL);
}

static void add_field_sets(struct style *style, const struct evsel *evsel, struct arena *arena)
{
	const struct tep_format_field *field = evsel->format ? evsel->format->format.fields : NULL;

	while (field) {
		const char **names = arena__zalloc(arena, FIELD_SET_SIZE * sizeof(*names));

		for (size_t i = 0; field && i < FIELD_SET_SIZE; field = field->next)
			names[i++] = field->name;
		field_set__init(vec__add(&style->field_sets), evsel, names);
	}
}

static struct style *new_style(struct script *script, struct printer *printer,
			       const struct evsel *evsel)
{
	struct style *style = arena__new(&printer->arena, struct style);
	struct buf label __cleanup(buf__exit) = {};

	style->fields = get_fields(script, evsel);
	style->has_chains = (style->fields & SHOW_IP) && !script->opts->hide_call_graph &&
			    evsel__has(evsel, PERF_SAMPLE_CALLCHAIN);
	style->chain_texts = find_texts(printer, style->fields, true);
	style->single_texts = find_texts(printer, style->fields, false);
	script__add_name(&label, evsel->name);
	buf__align(&label, 0, (int)script->event_width);
	style->event_label = arena__printf(&printer->arena, "%s: ", buf__text(&label));
	if (script->opts->format == SCRIPT_JSON)
		add_field_sets(style, evsel, &printer->arena);
	return style;
}

static struct line start_line(struct script *script, struct worker *worker,
			      const struct evsel *evsel)
{
	struct printer *printer = &script->printers[worker->index];

	vec__extend(&printer->styles, evsel->index + 1UL);
	if (unlikely(!printer->styles.at[evsel->index]))
		printer->styles.at[evsel->index] = new_style(script, printer, evsel);
	return (struct line){
		.opts = script->opts,
		.symbol_opts = &session__opts(script->session)->symbol,
		.style = printer->styles.at[evsel->index],
		.history = &script->history,
		.worker = worker,
		.out = script->tool.output->is_terminal ? &printer->unescaped : worker->out,
	};
}

/* A terminal gets no control characters but those of the layout. */
static void finish_line(const struct line *line)
{
	struct buf *text = line->out, *out = line->worker->out;

	if (likely(text == out))
		return;
	for (size_t start = 0, i = 0; i < text->size; i++) {
		if (text->data[i] != '\n' && text->data[i] != '\t')
			continue;
		text__escape(out, text->data + start, i - start, ESCAPE_TERMINAL);
		buf__add_char(out, text->data[i]);
		start = i + 1;
	}
	text->size = 0;
}

static void print_sample(struct tool *tool, struct worker *worker, const struct sample *sample)
{
	struct script *script = container_of(tool, struct script, tool);
	const struct line line = start_line(script, worker, sample->evsel);
	const struct line_header header = {
		sample->thread, sample->thread->comm, sample->pid,	  sample->tid,
		sample->cpu,	sample->time,	      PERF_RECORD_SAMPLE, sample->misc,
	};

	if (!line.style->fields)
		return;
	if (script->opts->format == SCRIPT_JSON)
		line__print_json_sample(&line, &header, sample);
	else
		line__print_sample(&line, &header, sample);
	finish_line(&line);
}

static bool shows_record(const struct script_opts *opts, u32 type)
{
	switch (type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return opts->records.task;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return opts->records.mmap;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return opts->records.context_switch;
	case PERF_RECORD_LOST:
		return opts->records.lost;
	case PERF_RECORD_CGROUP:
		return opts->records.cgroup;
	case PERF_RECORD_NAMESPACES:
		return opts->records.namespaces;
	default:
		return false;
	}
}

/* As in perf, only --cpu hides records: the samples that other filters keep still need them. */
static void print_record(struct tool *tool, struct worker *worker, const struct record *record)
{
	struct script *script = container_of(tool, struct script, tool);
	bool has_ids = record->evsel && record->evsel->attr.sample_id_all;
	const struct line_header header = {
		record->thread,
		record->target_thread->comm,
		has_ids ? record->pid : record->target_thread->pid,
		has_ids ? record->tid : record->target_thread->tid,
		record->cpu,
		record->time,
		record->type,
		record->misc,
	};
	struct line line;

	if (!shows_record(script->opts, record->type) || record->is_implied || !record->evsel ||
	    (record->cpu != -1 &&
	     !filter__keeps_cpu(session__filter(script->session), record->cpu)))
		return;
	line = start_line(script, worker, record->evsel);
	if (script->opts->format == SCRIPT_JSON)
		line__print_json_record(&line, &header, record);
	else
		line__print_record(&line, &header, record);
	finish_line(&line);
}

static int print_ordered_sample(struct tool *tool, struct worker *worker,
				const struct sample *sample)
{
	print_sample(tool, worker, sample);
	return output__drain(tool->output);
}

static int print_ordered_record(struct tool *tool, struct worker *worker,
				const struct record *record)
{
	print_record(tool, worker, record);
	return 0;
}

static void select_stage(struct script *script, u32 fields)
{
	const struct script_opts *opts = script->opts;
	static const typeof(opts->records) no_records;
	bool has_records = memcmp(&opts->records, &no_records, sizeof(no_records));
	/* The sequencer may be adding cgroups while the workers run. */
	bool is_serial = opts->relative_time || opts->delta_time || (fields & SHOW_CGROUP) ||
			 ((fields & SHOW_DATA_SRC) && opts->format == SCRIPT_TEXT);

	script->tool.sample = is_serial ? NULL : print_sample;
	script->tool.record = is_serial || !has_records ? NULL : print_record;
	script->tool.ordered_sample = is_serial ? print_ordered_sample : NULL;
	script->tool.ordered_record = is_serial && has_records ? print_ordered_record : NULL;
}

static int start_input(struct tool *tool, struct machine *machine)
{
	struct script *script = container_of(tool, struct script, tool);
	const struct input *input = &machine->input;
	u32 fields = script->opts->fields.required;

	field_context__init(&script->context, input);
	script->history = (struct script_history){};
	script->event_width = 0;
	vec__for_each(evsel, &input->evlist.events) {
		script->event_width = max(script->event_width, strlen((*evsel)->name));
		fields |= get_fields(script, *evsel);
	}
	select_stage(script, fields);
	if (script->opts->header)
		header__format(input, &tool->output->buf);
	return 0;
}

static void reset_printer(struct printer *printer)
{
	struct frame_texts *texts;

	vec__for_each(style, &printer->styles)
		if (*style)
			vec__exit(&(*style)->field_sets);
	hash__for_each(texts, &printer->frame_texts) {
		vec__exit(&texts->by_id);
		arena__exit(&texts->arena);
	}
	vec__exit(&printer->styles);
	hash__exit(&printer->frame_texts);
	arena__exit(&printer->arena);
	buf__exit(&printer->unescaped);
	*printer = (struct printer){ .frame_texts = HASH_OF(struct frame_texts) };
}

static int finish_input(struct tool *tool, struct machine *machine)
{
	struct script *script = container_of(tool, struct script, tool);

	for (unsigned int i = 0; i < session__nr_workers(script->session); i++)
		reset_printer(&script->printers[i]);
	return 0;
}

/* The flags must suffice for any event, since a pipe can add events later. */
static unsigned int get_tool_flags(const struct script_opts *opts)
{
	u32 fields = 0;

	for (size_t i = 0; i < NR_EVENT_CLASSES; i++)
		fields |= ~opts->fields.classes[i].removed;
	if (!(fields & SHOW_IP))
		return 0;
	return (opts->hide_call_graph ? TOOL_SELF : TOOL_STACKS) |
	       (opts->restore_callers ? 0 : TOOL_RECORDED_STACKS) |
	       (fields & SHOW_SYM ? TOOL_SYMBOLS : 0);
}

int script__run(struct session *session, const struct script_opts *opts, struct output *output)
{
	struct script script = {
		.tool = { .flags = get_tool_flags(opts),
			  .start_input = start_input,
			  .finish_input = finish_input,
			  .output = output },
		.opts = opts,
		.session = session,
	};
	int err = 0;

	for (size_t i = 0; !err && i < session__nr_machines(session); i++)
		err = field_selection__check(&opts->fields, &session__machine(session, i)->input);
	if (err)
		return err;
	script.printers = mem__zalloc(session__nr_workers(session), sizeof(*script.printers));
	finish_input(&script.tool, NULL);
	err = session__run(session, &script.tool);
	finish_input(&script.tool, NULL);
	free(script.printers);
	return err;
}
