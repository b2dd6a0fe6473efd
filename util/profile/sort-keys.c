// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/sort-keys.h"

#include <strings.h>

#include "util/base/text.h"
#include "util/event/mem-source.h"
#include "util/profile/wait-frames.h"
#include "util/symbol/data-symbol.h"
#include "util/symbol/jit/jit-name.h"

#define DEFAULT_CACHELINE_SIZE 64

static u64 get_argument(const struct profile_field *field)
{
	return ((const struct sort_key *)field->context)->argument;
}

/* Who ran, where and when. */

DESCRIBE(describe_event)
{
	return text_cell(input->entry->evsel->name);
}

/* In a recording, a thread with no name goes by its id, as in perf. A profile may have neither. */
static bool is_from_profile(const struct thread *thread)
{
	return input__has(&thread->machine->input, INPUT_HAS_SUMS);
}

DESCRIBE(describe_comm)
{
	const struct thread *thread = input->entry->thread;

	return text_cell(is_from_profile(thread) && !thread->has_comm ? NULL :
									thread__final_comm(thread));
}

static struct cell task_cell(const struct thread *thread, s32 id, const char *comm,
			     struct buf *scratch)
{
	if (id < 0 && is_from_profile(thread))
		return text_cell(NULL);
	buf__printf(scratch, "%7d:%s", id, comm);
	return (struct cell){ .kind = CELL_NUMBER, .number = id, .text = buf__text(scratch) };
}

DESCRIBE(describe_pid)
{
	const struct thread *thread = input->entry->thread;

	return task_cell(thread, thread->pid,
			 thread->pid == thread->tid ? thread__final_comm(thread) :
						      thread->process_comm,
			 scratch);
}

DESCRIBE(describe_tid)
{
	const struct thread *thread = input->entry->thread;

	return task_cell(thread, thread->tid, thread__final_comm(thread), scratch);
}

GET(get_cpu)
{
	return sample->cpu;
}

GET(get_parallelism)
{
	return sample->parallelism ?: -1;
}

GET(get_socket)
{
	const struct env *env = &sample->thread->machine->input.env;

	return (u32)sample->cpu < env->sockets.nr ? env->sockets.at[sample->cpu] : -1;
}

DESCRIBE(describe_number)
{
	return (s64)input->field == -1 ? text_cell(NULL) : number_cell((s64)input->field);
}

GET(get_time)
{
	return sample->time - sample->time % get_argument(field);
}

DESCRIBE(describe_time)
{
	buf__printf(scratch, "%" PRIu64 ".%06" PRIu64, input->field / NSEC_PER_SEC,
		    input->field % NSEC_PER_SEC / NSEC_PER_USEC);
	return (struct cell){ CELL_NUMBER, .number = input->field, .text = buf__text(scratch) };
}

/* The key's argument is the offset of a u64 in struct sample_extras. */
GET(get_extra)
{
	return load_u64((const u8 *)sample->extras + get_argument(field), false);
}

DESCRIBE(describe_cgroup)
{
	return text_cell(machine__cgroup_path(input->entry->thread->machine, input->field));
}

/* The code. */

static char mode_letter(u8 cpumode)
{
	static const char letters[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		[PERF_RECORD_MISC_KERNEL] = 'k',
		[PERF_RECORD_MISC_HYPERVISOR] = 'H',
		[PERF_RECORD_MISC_GUEST_KERNEL] = 'g',
		[PERF_RECORD_MISC_GUEST_USER] = 'u',
	};

	return letters[cpumode] ?: '.';
}

DESCRIBE(describe_dso)
{
	return text_cell(frame__dso_name(input->frame));
}

static struct cell address_cell(u64 address, u8 cpumode)
{
	return (struct cell){ CELL_ADDRESS, mode_letter(cpumode), address };
}

DESCRIBE(describe_address)
{
	return address_cell(frame__offset(input->frame), input->frame->cpumode);
}

DESCRIBE(describe_symbol)
{
	const struct frame *frame = input->frame;
	const char *name = frame__symbol_name(frame);

	if (input->is_inlined) {
		buf__add_text(scratch, (input->line ? input->line->function : name) ?: "??");
		buf__add_text(scratch, " (inlined)");
		name = buf__text(scratch);
	} else {
		name = dso__merge_jit_tiers(frame->site->dso, name, scratch);
	}
	if (!name)
		return describe_address(key, input, scratch);
	return (struct cell){ CELL_TEXT, mode_letter(frame->cpumode), .text = name };
}

static struct cell symbol_offset_cell(const char *name, u64 offset, u8 cpumode, struct buf *scratch)
{
	buf__printf(scratch, "%s+0x%" PRIx64, name, offset);
	return (struct cell){ CELL_TEXT, mode_letter(cpumode), .text = buf__text(scratch) };
}

DESCRIBE(describe_symoff)
{
	const struct frame *frame = input->frame;
	const struct symbol *symbol = frame__symbol(frame);

	if (!symbol || (frame->named && !frame->named->has_offset))
		return describe_symbol(key, input, scratch);
	return symbol_offset_cell(frame__symbol_name(frame),
				  frame->named ? frame->named->symbol_offset :
						 frame__offset(frame) - symbol->start,
				  frame->cpumode, scratch);
}

DESCRIBE(describe_srcfile)
{
	const char *file = input->line ? input->line->file : NULL;

	return text_cell(file ? text__basename(file) : NULL);
}

DESCRIBE(describe_srcline)
{
	struct cell cell = describe_srcfile(key, input, scratch);

	if (cell.kind == CELL_ABSENT) {
		cell = describe_symoff(key, input, scratch);
		cell.mode = 0;
		return cell;
	}
	buf__printf(scratch, "%s:%u", cell.text, input->line->line);
	return text_cell(buf__text(scratch));
}

/*
 * Self cost goes to the innermost inlined function, where describe_symbol() gives the ELF symbol.
 */
DESCRIBE(describe_inline)
{
	const char *name = input->line ? input->line->function : NULL;

	if (!name)
		return describe_symbol(key, input, scratch);
	name = dso__merge_jit_tiers(input->frame->site->dso, name, scratch);
	return (struct cell){ CELL_TEXT, mode_letter(input->frame->cpumode), .text = name };
}

DESCRIBE(describe_parent)
{
	return text_cell(input->frame ? frame__symbol_name(input->frame) : "[other]");
}

/* Waits. The stack of one has a marker, then the tracepoint's and the scheduler's frames. */

/* The number of frames after the marker, or 0 if the sample is no wait. */
static u32 count_wait_frames(const struct stack *stack)
{
	return (stack->self->flags & FRAME_MARKER) && stack->nr ? stack->nr - 1 : 0;
}

GET(get_wait_channel)
{
	return (uintptr_t)frames__find_wait_channel(sample->stack->frames + 1,
						    count_wait_frames(sample->stack));
}

GET(get_waiter)
{
	return (uintptr_t)frames__find_waiter(sample->stack->frames + 1,
					      count_wait_frames(sample->stack));
}

DESCRIBE(describe_wait)
{
	return input->frame ? describe_symbol(key, input, scratch) : text_cell(NULL);
}

/* Branches. Each counts as a sample at its source, so the keys above describe that. */

GET(get_target)
{
	return (uintptr_t)worker__frame(worker, sample->thread, 0, branch->to, 0);
}

GET(get_branch_flags)
{
	return branch->flags & get_argument(field);
}

DESCRIBE(describe_mispredict)
{
	return text_cell(!input->field ? NULL : input->field & BRANCH_MISPREDICTED ? "Y" : "N");
}

DESCRIBE(describe_flag)
{
	return text_cell(input->field ? "Y" : "N");
}

GET(get_cycles)
{
	return branch__cycles(branch) ?: -1;
}

/* Memory accesses. */

GET(get_instruction_latency)
{
	return sample->extras->weight2;
}

GET(get_pipeline_latency)
{
	return sample->extras->weight3;
}

DESCRIBE(describe_level)
{
	const char *outcome = mem_source__outcome(input->field);

	buf__printf(scratch, "%s%s%s%s", mem_source__is_remote(input->field) ? "Remote " : "",
		    mem_source__level(input->field), *outcome ? " " : "", outcome);
	return text_cell(buf__text(scratch));
}

#define DESCRIBE_SOURCE(aspect)                                       \
	DESCRIBE(describe_##aspect)                                   \
	{                                                             \
		return text_cell(mem_source__##aspect(input->field)); \
	}

DESCRIBE_SOURCE(operation)
DESCRIBE_SOURCE(snoop)
DESCRIBE_SOURCE(tlb)
DESCRIBE_SOURCE(locked)
DESCRIBE_SOURCE(blocked)

GET(get_cacheline)
{
	u64 size = sample->thread->machine->input.env.cacheline_size ?: DEFAULT_CACHELINE_SIZE;

	return sample->extras->addr - sample->extras->addr % size;
}

DESCRIBE(describe_data_symbol)
{
	const struct thread *thread = input->entry->thread;
	u8 cpumode = thread__guess_cpumode(thread, input->field);
	struct data_symbol data;

	if (!maps__find_data_symbol(thread__maps(thread, cpumode), input->field, &data))
		return address_cell(input->field, cpumode);
	return symbol_offset_cell(data.name, data.offset, cpumode, scratch);
}

DESCRIBE(describe_data_dso)
{
	const struct thread *thread = input->entry->thread;
	const struct map *map =
		thread__find_map(thread, thread__guess_cpumode(thread, input->field), input->field);

	return text_cell(map ? map->dso->name : "[unknown]");
}

DESCRIBE(describe_physical_address)
{
	/* The kernel gives 0 for an address that is not mapped, and likewise for its page size. */
	return (struct cell){ input->field ? CELL_ADDRESS : CELL_ABSENT, .number = input->field };
}

DESCRIBE(describe_page_size)
{
	return input->field ? number_cell((s64)input->field) : text_cell(NULL);
}

#define SYMBOL	      (KEY_OF_FRAME | KEY_NEEDS_SYMBOLS)
#define LINE	      (KEY_OF_FRAME | KEY_NEEDS_LINES)
#define BRANCH	      KEY_NEEDS_BRANCHES
#define TARGET	      (KEY_NEEDS_BRANCHES | KEY_FIELD_IS_FRAME)
#define WAIT	      (KEY_NEEDS_WAITS | KEY_FIELD_IS_FRAME | KEY_NEEDS_SYMBOLS)
#define EXTRA(member) offsetof(struct sample_extras, member)
#define DATA_SOURCE   EXTRA(data_src), PERF_SAMPLE_DATA_SRC
#define DATA_ADDRESS  EXTRA(addr), PERF_SAMPLE_ADDR

static const struct sort_key keys[] = {
	{ "event", "Event", 0, NULL, describe_event },
	{ "comm", "Command", 0, NULL, describe_comm },
	{ "pid", "    Pid:Command", 0, NULL, describe_pid },
	{ "tid", "    Tid:Command", 0, NULL, describe_tid },
	{ "cpu", "CPU", 0, get_cpu, describe_number },
	{ "socket", "Socket", 0, get_socket, describe_number },
	{ "parallelism", "Parallelism", KEY_NEEDS_PARALLELISM, get_parallelism, describe_number },
	{ "cgroup", "Cgroup", 0, get_extra, describe_cgroup, EXTRA(cgroup) },
	{ "time", "Time", 0, get_time, describe_time, 0, PERF_SAMPLE_TIME },
	{ "dso", "Shared Object", KEY_OF_FRAME, NULL, describe_dso },
	{ "sym", "Symbol", SYMBOL, NULL, describe_symbol },
	{ "inline", "Inlined Function", SYMBOL | KEY_NEEDS_LINES, NULL, describe_inline },
	{ "symoff", "Symbol Offset", SYMBOL, NULL, describe_symoff },
	{ "addr", "Address", KEY_OF_FRAME, NULL, describe_address },
	{ "srcline", "Source:Line", LINE, NULL, describe_srcline },
	{ "srcfile", "Source File", LINE, NULL, describe_srcfile },
	{ "parent", "Parent symbol", KEY_IS_PARENT | KEY_NEEDS_SYMBOLS, NULL, describe_parent },
	{ "wchan", "Wait Channel", WAIT, get_wait_channel, describe_wait },
	{ "waiter", "Waiting Function", WAIT, get_waiter, describe_wait },

	{ "dso_from", "Source Shared Object", BRANCH | KEY_OF_FRAME, NULL, describe_dso },
	{ "symbol_from", "Source Symbol", BRANCH | SYMBOL, NULL, describe_symbol },
	{ "addr_from", "Source Address", BRANCH | SYMBOL, NULL, describe_symoff },
	{ "srcline_from", "From Source:Line", BRANCH | LINE, NULL, describe_srcline },
	{ "dso_to", "Target Shared Object", TARGET, get_target, describe_dso },
	{ "symbol_to", "Target Symbol", TARGET | KEY_NEEDS_SYMBOLS, get_target, describe_symbol },
	{ "addr_to", "Target Address", TARGET | KEY_NEEDS_SYMBOLS, get_target, describe_symoff },
	{ "srcline_to", "To Source:Line", TARGET | KEY_NEEDS_LINES, get_target, describe_srcline },
	{ "mispredict", "Branch Mispredicted", BRANCH, get_branch_flags, describe_mispredict,
	  BRANCH_MISPREDICTED | BRANCH_PREDICTED },
	{ "in_tx", "Branch in transaction", BRANCH, get_branch_flags, describe_flag,
	  BRANCH_IN_TRANSACTION },
	{ "abort", "Transaction abort", BRANCH, get_branch_flags, describe_flag, BRANCH_ABORT },
	{ "cycles", "Basic Block Cycles", BRANCH, get_cycles, describe_number },

	{ "weight", "Weight", 0, get_extra, describe_number, EXTRA(weight),
	  PERF_SAMPLE_WEIGHT_TYPE },
	{ "ins_lat", "INSTR Latency", 0, get_instruction_latency, describe_number, 0,
	  PERF_SAMPLE_WEIGHT_STRUCT },
	{ "p_stage_cyc", "Pipeline Stage Cycle", 0, get_pipeline_latency, describe_number, 0,
	  PERF_SAMPLE_WEIGHT_STRUCT },
	{ "mem", "Memory access", 0, get_extra, describe_level, DATA_SOURCE },
	{ "op", "Operation", 0, get_extra, describe_operation, DATA_SOURCE },
	{ "snoop", "Snoop", 0, get_extra, describe_snoop, DATA_SOURCE },
	{ "tlb", "TLB access", 0, get_extra, describe_tlb, DATA_SOURCE },
	{ "locked", "Locked", 0, get_extra, describe_locked, DATA_SOURCE },
	{ "blocked", "Blocked", 0, get_extra, describe_blocked, DATA_SOURCE },
	{ "symbol_daddr", "Data Symbol", 0, get_extra, describe_data_symbol, DATA_ADDRESS },
	{ "dso_daddr", "Data Object", 0, get_extra, describe_data_dso, DATA_ADDRESS },
	{ "dcacheline", "Data Cacheline", 0, get_cacheline, describe_data_symbol, DATA_ADDRESS },
	{ "phys_daddr", "Data Physical Address", 0, get_extra, describe_physical_address,
	  EXTRA(phys_addr) },
	{ "data_page_size", "Data Page Size", 0, get_extra, describe_page_size,
	  EXTRA(data_page_size) },
	{ "code_page_size", "Code Page Size", 0, get_extra, describe_page_size,
	  EXTRA(code_page_size) },
};

static const char *const other_names[][2] = {
	{ "symbol", "sym" },
	{ "tgid", "pid" },
	{ "sym_from", "symbol_from" },
	{ "sym_to", "symbol_to" },
	{ "local_weight", "weight" },
	{ "local_ins_lat", "ins_lat" },
	{ "local_p_stage_cyc", "p_stage_cyc" },
};

const struct sort_key *sort_key__named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_names); i++)
		if (!strcasecmp(name, other_names[i][0]))
			name = other_names[i][1];
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcasecmp(name, keys[i].name))
			return &keys[i];
	return NULL;
}

void sort_key__list(struct buf *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		buf__printf(out, "%s%s", i ? ", " : "", keys[i].name);
}
