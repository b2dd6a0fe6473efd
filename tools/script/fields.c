// SPDX-License-Identifier: GPL-2.0-only
#include "tools/script/fields.h"

#include "util/base/slice.h"

#define HEADER (SHOW_COMM | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_EVENT)
#define FRAME  (SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO)
#define MEMORY                                                                      \
	(SHOW_ADDR | SHOW_DATA_SRC | SHOW_WEIGHT | SHOW_INS_LAT | SHOW_RETIRE_LAT | \
	 SHOW_PHYS_ADDR | SHOW_DATA_PAGE_SIZE | SHOW_CODE_PAGE_SIZE)

#define ALL_CLASSES (BIT(NR_EVENT_CLASSES) - 1)

static const struct field_info {
	u32 field; /* enum script_field */
	const char *name;
	u64 needs;	  /* one of these PERF_SAMPLE_* bits */
	const char *hint; /* the option of perf record that gives it; NULL if it may be absent */
} infos[] = {
	{ SHOW_COMM, "comm" },
	{ SHOW_PID, "pid", PERF_SAMPLE_TID, "its default options" },
	{ SHOW_TID, "tid", PERF_SAMPLE_TID, "its default options" },
	{ SHOW_CPU, "cpu", PERF_SAMPLE_CPU, "--sample-cpu" },
	{ SHOW_MISC, "misc" },
	{ SHOW_TOD, "tod" },
	{ SHOW_TIME, "time", PERF_SAMPLE_TIME, "-T" },
	{ SHOW_PERIOD, "period" },
	{ SHOW_EVENT, "event" },
	{ SHOW_TRACE, "trace" },
	{ SHOW_ADDR, "addr", PERF_SAMPLE_ADDR, "-d" },
	{ SHOW_DATA_SRC, "data_src", PERF_SAMPLE_DATA_SRC, "-d" },
	{ SHOW_WEIGHT, "weight", PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ SHOW_INS_LAT, "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ SHOW_RETIRE_LAT, "retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ SHOW_CGROUP, "cgroup", PERF_SAMPLE_CGROUP, "--all-cgroups" },
	{ SHOW_IP, "ip", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN, "its default options" },
	{ SHOW_SYM, "sym" },
	{ SHOW_SYMOFF, "symoff" },
	{ SHOW_DSO, "dso" },
	{ SHOW_DSOFF, "dsoff" },
	{ SHOW_SRCLINE, "srcline" },
	{ SHOW_IREGS, "iregs", PERF_SAMPLE_REGS_INTR, "-I" },
	{ SHOW_UREGS, "uregs", PERF_SAMPLE_REGS_USER, "--user-regs" },
	{ SHOW_BRSTACK, "brstack", PERF_SAMPLE_BRANCH_STACK },
	{ SHOW_BRSTACKSYM, "brstacksym", PERF_SAMPLE_BRANCH_STACK },
	{ SHOW_BRSTACKOFF, "brstackoff", PERF_SAMPLE_BRANCH_STACK },
	{ SHOW_BPF_OUTPUT, "bpf-output" },
	{ SHOW_PHYS_ADDR, "phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	{ SHOW_DATA_PAGE_SIZE, "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size" },
	{ SHOW_CODE_PAGE_SIZE, "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size" },
};

/* Those of perf that come from decoding instructions, or from counting. */
static const char *const unsupported_fields[] = {
	"brcntr", "brstackdisasm", "brstackinsn", "brstackinsnlen", "callindent",
	"disasm", "flags",	   "insn",	  "insnlen",	    "ipc",
	"metric", "machine_pid",   "srccode",	  "synth",	    "vcpu",
};

static const char *const class_names[PERF_TYPE_MAX] = {
	[PERF_TYPE_HARDWARE] = "hw",	  [PERF_TYPE_SOFTWARE] = "sw",
	[PERF_TYPE_TRACEPOINT] = "trace", [PERF_TYPE_HW_CACHE] = "cache",
	[PERF_TYPE_RAW] = "raw",	  [PERF_TYPE_BREAKPOINT] = "break",
};

static int find_field(struct slice name, bool is_removal, u32 *field, struct diag *diag)
{
	*field = 0;
	for (size_t i = 0; i < ARRAY_SIZE(infos); i++)
		if (slice__equals(name, infos[i].name))
			*field = infos[i].field;
	for (size_t i = 0; i < ARRAY_SIZE(unsupported_fields); i++)
		if (slice__equals(name, unsupported_fields[i]))
			return is_removal ? 0 :
					    diag__usage(diag, "the field '%s' is not supported",
							unsupported_fields[i]);
	if (*field)
		return 0;
	diag__usage(diag, "unknown field '%.*s'", (int)slice__size(name), name.at);
	diag__hint(diag, "'man perfx-script' lists the fields");
	return -EUSAGE;
}

/* Consumes a "TYPE:" from @text. Returns a bit for each class that the fields are for, or 0. */
static u32 consume_classes(struct slice *text)
{
	struct slice name;

	if (!slice__find_char(*text, ':'))
		return ALL_CLASSES;
	name = slice__consume_until(text, ':');
	for (size_t i = 0; i < ARRAY_SIZE(class_names); i++)
		if (slice__equals(name, class_names[i]))
			return BIT(i);
	return 0;
}

static void change_fields(struct field_selection *selection, u32 classes, u32 added, u32 removed)
{
	for (size_t i = 0; i < NR_EVENT_CLASSES; i++) {
		if (!(classes & BIT(i)))
			continue;
		selection->classes[i].added = (selection->classes[i].added & ~removed) | added;
		selection->classes[i].removed = (selection->classes[i].removed & ~added) | removed;
		selection->classes[i].is_set = true;
	}
	if (classes == ALL_CLASSES)
		selection->required = (selection->required & ~removed) | added;
}

int field_selection__parse(struct field_selection *selection, const char *argument,
			   struct diag *diag)
{
	struct slice text = slice__of(argument, strlen(argument));
	u32 field, classes = consume_classes(&text);
	bool is_relative = slice__starts_with(text, "+") || slice__starts_with(text, "-");

	if (!classes)
		return diag__usage(diag,
				   "unknown event type in '%s': use hw, sw, trace, cache, "
				   "raw or break",
				   argument);
	if (!*argument)
		return diag__usage(diag, "no fields after -F");
	if (!is_relative)
		change_fields(selection, classes, 0, UINT32_MAX);
	while (!slice__is_empty(text)) {
		struct slice name = slice__consume_until(&text, ',');
		bool is_removal = slice__consume_prefix(&name, "-");

		if ((is_removal || slice__consume_prefix(&name, "+")) != is_relative)
			return diag__usage(diag, "'%s' mixes plain fields with + or -", argument);
		if (find_field(name, is_removal, &field, diag))
			return -EUSAGE;
		change_fields(selection, classes, is_removal ? 0 : field, is_removal ? field : 0);
	}
	return 0;
}

static u32 get_missing_fields(const struct evsel *evsel)
{
	u32 missing = 0;

	for (size_t i = 0; i < ARRAY_SIZE(infos); i++)
		if (infos[i].needs && !evsel__has(evsel, infos[i].needs))
			missing |= infos[i].field;
	return missing;
}

int field_selection__check(const struct field_selection *selection, const struct input *input)
{
	u32 missing = input->evlist.events.nr && !input->auxtrace_type ? selection->required : 0;

	if ((selection->required & SHOW_TOD) && !input->env.wall_clock_ns) {
		diag__error(input->diag, 0, "'%s' has no wall clock for the field 'tod'",
			    input->name);
		diag__hint(input->diag, "record with -k CLOCK_MONOTONIC");
		return -ENODATA;
	}
	vec__for_each(evsel, &input->evlist.events)
		missing &= get_missing_fields(*evsel);
	for (size_t i = 0; i < ARRAY_SIZE(infos); i++) {
		if (!(missing & infos[i].field) || !infos[i].hint)
			continue;
		diag__error(input->diag, 0, "no event in '%s' has the field '%s'", input->name,
			    infos[i].name);
		if (input__has(input, INPUT_HAS_RECORDS))
			diag__hint(input->diag, "perf record gives it with %s", infos[i].hint);
		return -ENODATA;
	}
	return 0;
}

static u32 get_class(const struct evsel *evsel)
{
	return min(evsel->attr.type, PERF_TYPE_MAX);
}

void field_context__init(struct field_context *context, const struct input *input)
{
	*context = (struct field_context){ .input = input,
					   .has_hardware_trace = input->auxtrace_type };
	vec__for_each(each, &input->evlist.events) {
		const struct evsel *evsel = *each;

		if (!evsel->is_sideband && !context->first[get_class(evsel)])
			context->first[get_class(evsel)] = evsel;
		if (evsel__has(evsel, PERF_SAMPLE_CALLCHAIN)) {
			context->has_chains = true;
			context->has_traced_chains |= get_class(evsel) == PERF_TYPE_TRACEPOINT;
		}
	}
}

/* Any -F at all makes perf leave out the stacks of tracepoints, unless it names them. */
static u32 get_tracepoint_frames(const struct field_context *context, bool is_set)
{
	if (!input__has(context->input, INPUT_HAS_FILE_HEADER))
		return context->has_chains ? SHOW_IP | SHOW_SYM : 0;
	return context->has_traced_chains && !is_set ? FRAME : 0;
}

static u32 get_perf_defaults(const struct field_context *context, const struct evsel *evsel,
			     bool is_set)
{
	switch (get_class(evsel)) {
	case PERF_TYPE_TRACEPOINT:
		return HEADER | SHOW_TRACE | get_tracepoint_frames(context, is_set);
	case PERF_TYPE_RAW:
		return HEADER | SHOW_PERIOD | FRAME | MEMORY;
	default:
		return HEADER | SHOW_PERIOD | FRAME | SHOW_BPF_OUTPUT;
	}
}

/* For an input that is text: the fields that it can have. */
static u32 get_text_defaults(const struct evsel *evsel)
{
	u32 fields = HEADER | SHOW_TRACE | FRAME | SHOW_BRSTACK;

	return fields | (evsel__has(evsel, PERF_SAMPLE_PERIOD) ? SHOW_PERIOD : 0);
}

u32 field_selection__resolve(const struct field_selection *selection,
			     const struct field_context *context, const struct evsel *evsel,
			     bool is_verbose)
{
	const u32 class = get_class(evsel), added = selection->classes[class].added;
	const struct evsel *model = evsel;
	u32 fields;

	if (is_verbose) {
		fields = HEADER | FRAME | MEMORY | SHOW_PID | SHOW_PERIOD | SHOW_TRACE |
			 SHOW_CGROUP | SHOW_BRSTACK;
	} else if (!input__has(context->input, INPUT_HAS_RECORDS)) {
		fields = get_text_defaults(evsel);
	} else {
		fields = get_perf_defaults(context, evsel, selection->classes[class].is_set);
		model = context->first[class] ?: evsel;
	}
	fields = (fields & ~selection->classes[class].removed) | added;
	fields &= ~get_missing_fields(model) | (context->has_hardware_trace ? added : 0) |
		  (is_verbose ? 0 : added & SHOW_BRANCHES);
	return fields | (fields & SHOW_DSOFF ? SHOW_DSO : 0);
}

bool field_selection__adds(const struct field_selection *selection, u32 field)
{
	for (size_t i = 0; i < NR_EVENT_CLASSES; i++)
		if (selection->classes[i].added & field)
			return true;
	return false;
}
