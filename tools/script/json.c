// SPDX-License-Identifier: GPL-2.0-only
/* One JSON object on each line. Members are named after their fields; absent ones are left out. */
#include <sys/mman.h>

#include "tools/script/frames.h"
#include "util/arch/registers.h"
#include "util/event/branch-flags.h"
#include "util/event/mem-source.h"
#include "util/tracepoint/payload.h"

static void open_line(const struct line *line, const struct line_header *header, struct json *json)
{
	json__open_object(json, NULL);
	json__text(json, "type", record__type_name(header->type));
	if (line__shows(line, SHOW_COMM))
		json__text(json, "comm", header->comm);
	if (line__shows(line, SHOW_PID) && header->pid != -1)
		json__s64(json, "pid", header->pid);
	if (line__shows(line, SHOW_TID))
		json__s64(json, "tid", header->tid);
	if (line__shows(line, SHOW_CPU) && header->cpu != -1)
		json__s64(json, "cpu", header->cpu);
	if (line__shows(line, SHOW_MISC))
		json__u64(json, "misc", header->misc);
	if (line__shows(line, SHOW_TOD))
		json__u64(json, "tod_ns",
			  env__wall_time(&header->thread->machine->input.env, header->time));
	if (line__shows(line, SHOW_TIME))
		json__u64(json, "time_ns", line__get_time(line, header->time));
}

static void close_line(struct json *json)
{
	json__close_object(json);
	buf__add_char(json->out, '\n');
}

static void add_value(struct json *json, const char *name, const struct field_value *value,
		      struct buf *scratch)
{
	if (value->type == FIELD_SIGNED) {
		json__s64(json, name, (s64)value->number);
	} else if (value->type == FIELD_UNSIGNED) {
		json__u64(json, name, value->number);
	} else if (value->type != FIELD_ABSENT) {
		scratch->size = 0;
		field_value__format(value, scratch);
		json__text(json, name, buf__text(scratch));
	}
}

static void add_text_fields(const struct sample *sample, struct json *json, struct buf *scratch)
{
	struct payload payload;
	struct buf name __cleanup(buf__exit) = {};

	payload__parse(&payload, payload_layout__find(sample->evsel), (const char *)sample->raw,
		       sample->raw_size);
	for (size_t i = 0; i < payload.nr; i++) {
		name.size = 0;
		buf__add(&name, payload.fields[i].name, payload.fields[i].name_size);
		if (name.size)
			add_value(json, buf__text(&name), &payload.fields[i].value, scratch);
	}
}

static void add_trace(const struct line *line, const struct sample *sample, struct json *json)
{
	struct field_value values[FIELD_SET_SIZE];
	struct buf scratch __cleanup(buf__exit) = {};

	sample__print_payload(sample, sample__find_kernel_function, &scratch);
	json__text(json, "trace", buf__text(&scratch));
	json__open_object(json, "fields");
	if (sample->evsel->raw_is_text)
		add_text_fields(sample, json, &scratch);
	vec__for_each(set, &line->style->field_sets) {
		field_set__read(set, sample, values);
		for (u32 i = 0; i < set->nr; i++)
			add_value(json, set->names[i], &values[i], &scratch);
	}
	json__close_object(json);
}

static void add_data_source(u64 data_src, struct json *json)
{
	json__open_object(json, "data_src");
	json__address(json, "raw", data_src);
	json__text(json, "op", mem_source__operation(data_src));
	json__text(json, "level", mem_source__level(data_src));
	json__text(json, "outcome", mem_source__outcome(data_src));
	json__bool(json, "remote", mem_source__is_remote(data_src));
	json__text(json, "snoop", mem_source__snoop(data_src));
	json__text(json, "tlb", mem_source__tlb(data_src));
	json__text(json, "locked", mem_source__locked(data_src));
	json__text(json, "blocked", mem_source__blocked(data_src));
	json__close_object(json);
}

static void add_access(const struct line *line, const struct sample *sample, struct json *json)
{
	const struct sample_extras *extras = sample->extras;

	if (line__shows(line, SHOW_ADDR))
		json__address(json, "addr", extras->addr);
	if (line__shows(line, SHOW_PHYS_ADDR))
		json__address(json, "phys_addr", extras->phys_addr);
	if (line__shows(line, SHOW_DATA_SRC))
		add_data_source(extras->data_src, json);
	if (line__shows(line, SHOW_WEIGHT))
		json__u64(json, "weight", extras->weight);
	if (line__shows(line, SHOW_INS_LAT))
		json__u64(json, "ins_lat", extras->weight2);
	if (line__shows(line, SHOW_RETIRE_LAT))
		json__u64(json, "retire_lat", extras->weight3);
	if (line__shows(line, SHOW_DATA_PAGE_SIZE))
		json__u64(json, "data_page_size", extras->data_page_size);
	if (line__shows(line, SHOW_CODE_PAGE_SIZE))
		json__u64(json, "code_page_size", extras->code_page_size);
	if (line__shows(line, SHOW_CGROUP))
		json__text(json, "cgroup",
			   machine__cgroup_path(sample->thread->machine, extras->cgroup));
}

static void add_registers(const struct sample *sample, const char *key,
			  const struct sample_regs *regs, struct json *json)
{
	u16 elf_machine = env__elf_machine(&sample->thread->machine->input.env);
	struct buf name __cleanup(buf__exit) = {};
	u64 value;

	json__open_object(json, key);
	for (unsigned int nr = 0; nr < 64; nr++) {
		if (!sample_regs__get(regs, nr, &value))
			continue;
		name.size = 0;
		register__format_name(elf_machine, nr, &name);
		json__address(json, buf__text(&name), value);
	}
	json__close_object(json);
}

static void add_branch_end(const struct line *line, const struct thread *thread, const char *key,
			   u64 address, struct json *json)
{
	u32 fields = (line__shows(line, SHOW_BRSTACKSYM) ? SHOW_SYM | SHOW_SYMOFF | SHOW_DSO : 0) |
		     (line__shows(line, SHOW_BRSTACKOFF) ? SHOW_DSO | SHOW_DSOFF : 0);

	json__open_object(json, key);
	if (fields)
		frame__add_json(worker__frame(line->worker, thread, 0, address, 0), fields, json);
	else
		json__address(json, "ip", address);
	json__close_object(json);
}

static void add_branches(const struct line *line, const struct sample *sample, struct json *json)
{
	json__open_array(json, "brstack");
	for (u32 i = 0; i < sample->branch_nr; i++) {
		const struct branch *branch = &sample->branches[i];

		json__open_object(json, NULL);
		add_branch_end(line, sample->thread, "from", branch->from, json);
		add_branch_end(line, sample->thread, "to", branch->to, json);
		if (branch->flags & (BRANCH_PREDICTED | BRANCH_MISPREDICTED))
			json__bool(json, "mispredicted", !(branch->flags & BRANCH_PREDICTED));
		if (branch__cycles(branch))
			json__u64(json, "cycles", branch__cycles(branch));
		if (branch__type(branch))
			json__text(json, "kind", branch__type_name(branch));
		json__close_object(json);
	}
	json__close_array(json);
}

static void add_frames(const struct line *line, const struct sample *sample, struct json *json)
{
	if (!line__shows(line, SHOW_IP) || !sample__has_address(sample))
		return;
	line__add_self(line, sample);
	if (!line__shows_chain(line, sample))
		return;
	json__open_array(json, "stack");
	line__add_chain(line, sample);
	json__close_array(json);
}

void line__print_json_sample(const struct line *line, const struct line_header *header,
			     const struct sample *sample)
{
	struct json json = { line->out };

	open_line(line, header, &json);
	if (line__shows(line, SHOW_PERIOD))
		json__u64(&json, "period", sample->period);
	if (line__shows(line, SHOW_EVENT))
		json__text(&json, "event", sample->evsel->name);
	if (line__shows(line, SHOW_TRACE) && sample->raw &&
	    (sample->evsel->format || sample->evsel->raw_is_text))
		add_trace(line, sample, &json);
	if (line__shows(line, SHOW_BPF_OUTPUT) && evsel__is_bpf_output(sample->evsel)) {
		struct field_value bytes = { FIELD_BYTES, sample->raw_size,
					     (const char *)sample->raw };
		struct buf scratch = {};

		add_value(&json, "bpf-output", &bytes, &scratch);
		buf__exit(&scratch);
	}
	add_access(line, sample, &json);
	add_frames(line, sample, &json);
	if (line__shows(line, SHOW_IREGS))
		add_registers(sample, "iregs", &sample->extras->intr_regs, &json);
	if (line__shows(line, SHOW_UREGS))
		add_registers(sample, "uregs", &sample->extras->user_regs, &json);
	if (line__shows(line, SHOW_BRANCHES))
		add_branches(line, sample, &json);
	close_line(&json);
}

static void add_task(s32 pid, s32 tid, const char *key, struct json *json)
{
	json__open_object(json, key);
	json__s64(json, "pid", pid);
	json__s64(json, "tid", tid);
	json__close_object(json);
}

static void add_mmap(const struct mmap_record *mmap, struct json *json)
{
	const char access[] = { mmap->prot & PROT_READ ? 'r' : '-',
				mmap->prot & PROT_WRITE ? 'w' : '-',
				mmap->prot & PROT_EXEC ? 'x' : '-', '\0' };

	add_task(mmap->pid, mmap->tid, "task", json);
	json__address(json, "start", mmap->start);
	json__u64(json, "size", mmap->size);
	json__address(json, "pgoff", mmap->pgoff);
	json__text(json, "prot", access);
	json__text(json, "path", mmap->path);
	if (mmap->build_id.size)
		json__text(json, "build_id", build_id__text(&mmap->build_id).hex);
}

static void add_namespaces(const struct namespaces_record *namespaces, struct json *json)
{
	add_task(namespaces->pid, namespaces->tid, "task", json);
	json__open_object(json, "inodes");
	for (u64 i = 0; i < namespaces->nr; i++)
		json__u64(json, namespace__name(i), namespaces->links[i].ino);
	json__close_object(json);
}

void line__print_json_record(const struct line *line, const struct line_header *header,
			     const struct record *record)
{
	struct json json = { line->out };

	open_line(line, header, &json);
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		add_mmap(&record->mmap, &json);
		break;
	case PERF_RECORD_COMM:
		add_task(record->comm.pid, record->comm.tid, "task", &json);
		json__text(&json, "name", record->comm.name);
		json__bool(&json, "exec", record->misc & PERF_RECORD_MISC_COMM_EXEC);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		add_task(record->task.pid, record->task.tid, "task", &json);
		add_task(record->task.ppid, record->task.ptid, "parent", &json);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		add_task(record->context_switch.other_pid, record->context_switch.other_tid,
			 "other", &json);
		[[fallthrough]];
	case PERF_RECORD_SWITCH:
		json__bool(&json, "out", record->misc & PERF_RECORD_MISC_SWITCH_OUT);
		json__bool(&json, "preempted", record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
		break;
	case PERF_RECORD_CGROUP:
		json__u64(&json, "id", record->cgroup.id);
		json__text(&json, "path", record->cgroup.path);
		break;
	case PERF_RECORD_NAMESPACES:
		add_namespaces(&record->namespaces, &json);
		break;
	default:
		json__u64(&json, "lost", record->lost.count);
	}
	close_line(&json);
}
