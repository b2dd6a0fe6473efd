// SPDX-License-Identifier: GPL-2.0-only
/*
 * A Gecko profile is JSON with one object for each thread. A thread has tables of its own, each a
 * "schema" that numbers the columns and "data" with the rows:
 *
 *	samples, markers	a time in milliseconds, and a row of stackTable
 *	stackTable		a row of frameTable, and the row of its caller, which comes earlier
 *	frameTable		a category, and a string: "function (in binary)"
 *
 * All threads' stacks form one tree here. Each thread gets the nodes that it uses, renumbered.
 * Its stacks are numbered first, so that workers can then format its rows.
 */
#include "gecko.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "../rows.h"

/* The Firefox Profiler upgrades every older version. */
#define GECKO_VERSION 27
#define NSEC_PER_MSEC 1000000

/* A row in the tables of one thread. */
struct row_number {
	uint32_t thread; /* its index, plus 1 */
	uint32_t row;
};

/* A row of stackTable. */
struct stack_row {
	uint32_t prefix, frame;
};

struct node {
	uint32_t parent, name; /* node 0 is the root, which is not written */
	struct row_number number;
};

struct sample_row {
	uint32_t index; /* among the thread's samples */
	uint32_t stack; /* a row of stackTable, or PERFX_NO_INDEX */
};

struct writer {
	struct gecko_profile *profile;
	struct perfx_buf *out;
	struct name_table names;
	PERFX_ARRAY(struct node) nodes;
	uint32_t *leaves;	   /* by item: its last node */
	struct row_number *frames; /* by name */
	/* The tables of @thread. */
	const struct gecko_thread *thread;
	uint32_t thread_number;
	PERFX_ARRAY(struct stack_row) stack_rows;
	PERFX_ARRAY(uint32_t) frame_rows; /* names */
	PERFX_ARRAY(struct sample_row) sample_rows;
	struct perfx_hash *marker_names;
	PERFX_ARRAY(uint32_t) pending; /* nodes that wait for their parents' rows */
};

static const struct {
	const char *name, *color;
} categories[NR_CATEGORIES] = {
	[NAME_USER] = { "User", "yellow" },
	[NAME_INLINED] = { "Inlined", "brown" },
	[NAME_KERNEL] = { "Kernel", "blue" },
	[NAME_KERNEL_INLINED] = { "Inlined in the kernel", "lightblue" },
	[NAME_JIT] = { "JIT", "green" },
	[NAME_OTHER] = { "Other", "grey" }, /* the viewer takes the grey one as its default */
	[NAME_THREAD] = { "Thread", "transparent" },
	[CATEGORY_SCHEDULER] = { "Scheduler", "purple" },
	[CATEGORY_DISK] = { "Disk", "orange" },
	[CATEGORY_INTERRUPT] = { "Interrupt", "magenta" },
	[CATEGORY_LOCK] = { "Lock", "red" },
	[CATEGORY_EVENT] = { "Event", "green" },
};

#define add(out, literal) perfx_buf__add(out, literal, sizeof(literal) - 1)

static void build_tree(struct writer *writer)
{
	const struct gecko_profile *profile = writer->profile;
	struct perfx_paths *paths = perfx_paths__new(perfx_session__pool(profile->session), false);
	AUTO_FREE PERFX_ARRAY(uint32_t) branch = {};
	uint32_t *leaf_by_path;

	perfx_session__add_paths(profile->session, paths, profile->items.at, profile->items.nr,
				 name_table__add_frames, &writer->names);
	name_table__sort_paths(&writer->names, paths);
	leaf_by_path = perfx__zalloc(paths->nr, sizeof(*leaf_by_path));
	perfx_array__add(&writer->nodes);
	*perfx_array__add(&branch) = 0;
	for (size_t i = 0; i < paths->nr; i++) {
		const struct perfx_path *path = paths->at[i];

		branch.nr = path->nr_shared + 1;
		for (uint32_t depth = path->nr_shared; depth < path->depth; depth++) {
			*perfx_array__add(&writer->nodes) =
				(struct node){ branch.at[depth], path->names[depth] };
			*perfx_array__add(&branch) = writer->nodes.nr - 1;
		}
		leaf_by_path[path->id] = branch.at[path->depth];
	}
	writer->leaves = perfx__zalloc(profile->items.nr, sizeof(*writer->leaves));
	for (size_t i = 0; i < profile->items.nr; i++)
		writer->leaves[i] = leaf_by_path[profile->items.at[i].path];
	writer->frames = perfx__zalloc(writer->names.list.nr, sizeof(*writer->frames));
	free(leaf_by_path);
	perfx_paths__delete(paths);
}

static uint32_t intern_frame(struct writer *writer, uint32_t name)
{
	struct row_number *frame = &writer->frames[name];

	if (frame->thread != writer->thread_number) {
		*frame = (struct row_number){ writer->thread_number, writer->frame_rows.nr };
		*perfx_array__add(&writer->frame_rows) = name;
	}
	return frame->row;
}

/* Returns the row of stackTable for @item, or PERFX_NO_INDEX if its stack is empty. */
static uint32_t intern_stack(struct writer *writer, uint32_t item)
{
	uint32_t index = writer->leaves[item], row;
	struct node *nodes = writer->nodes.at;

	for (; index && nodes[index].number.thread != writer->thread_number;
	     index = nodes[index].parent)
		*perfx_array__add(&writer->pending) = index;
	row = index ? nodes[index].number.row : PERFX_NO_INDEX;
	while (writer->pending.nr) {
		struct node *node = &nodes[writer->pending.at[--writer->pending.nr]];

		*perfx_array__add(&writer->stack_rows) =
			(struct stack_row){ row, intern_frame(writer, node->name) };
		row = writer->stack_rows.nr - 1;
		node->number = (struct row_number){ writer->thread_number, row };
	}
	return row;
}

static void add_row_number(struct perfx_buf *out, uint32_t row)
{
	if (row == PERFX_NO_INDEX)
		add(out, "null");
	else
		perfx_buf__add_u64(out, row);
}

static void add_milliseconds(struct perfx_buf *out, uint64_t ns)
{
	size_t point;

	/* The leading 1 keeps the zeros of the fraction, and becomes the point. */
	perfx_buf__add_u64(out, ns / NSEC_PER_MSEC);
	point = out->size;
	perfx_buf__add_u64(out, NSEC_PER_MSEC + ns % NSEC_PER_MSEC);
	out->data[point] = '.';
}

/* Appends a comma and a time of the current thread. */
static void add_time(const struct writer *writer, struct perfx_buf *out, uint64_t time_ns)
{
	add(out, ",");
	add_milliseconds(out, time_ns - writer->profile->first_times_ns[writer->thread->input]);
}

static void open_row(struct perfx_buf *out, size_t index)
{
	perfx_buf__add_text(out, index ? ",[" : "[");
}

static bool is_sampled(const struct gecko_profile *profile, const struct gecko_sample *sample)
{
	return profile->totals[perfx_event__index(sample->event)].sum == profile->sampled;
}

static bool has_cpu_time(const struct gecko_profile *profile)
{
	return profile->sampled && perfx_event__is_clock(profile->sampled->event);
}

static void format_samples(void *context, size_t start, size_t end, struct perfx_buf *out)
{
	const struct writer *writer = context;
	bool writes_cpu_time = has_cpu_time(writer->profile);

	for (size_t i = start; i < end; i++) {
		const struct sample_row *row = &writer->sample_rows.at[i];
		const struct gecko_sample *sample = &writer->thread->samples.at[row->index];

		open_row(out, i);
		add_row_number(out, row->stack);
		add_time(writer, out, sample->time_ns);
		if (writes_cpu_time) {
			add(out, ",0,");
			perfx_buf__add_u64(out, sample->period);
			add(out, "]");
		} else {
			add(out, ",0]");
		}
	}
}

static void write_samples(struct writer *writer)
{
	const struct gecko_thread *thread = writer->thread;

	for (uint32_t i = 0; i < thread->samples.nr; i++)
		if (is_sampled(writer->profile, &thread->samples.at[i]))
			*perfx_array__add(&writer->sample_rows) =
				(struct sample_row){ i, intern_stack(writer,
								     thread->samples.at[i].item) };
	add(writer->out, ",\"samples\":{\"schema\":{\"stack\":0,\"time\":1,\"eventDelay\":2");
	if (has_cpu_time(writer->profile))
		add(writer->out, ",\"threadCPUDelta\":3");
	add(writer->out, "},\"data\":[");
	rows__write(writer->profile->session, writer->sample_rows.nr, format_samples, writer);
	add(writer->out, "]}");
}

/* A marker's stack has the form of a thread with one sample. */
static void write_marker(struct writer *writer, const struct gecko_marker *marker, size_t index)
{
	bool is_interval = marker->category != CATEGORY_EVENT;
	struct perfx_json json = { writer->out, .needs_comma = true };
	const void *name =
		perfx_hash__intern(writer->marker_names, marker->name, strlen(marker->name), NULL);

	perfx_session__drain(writer->profile->session);
	open_row(writer->out, index);
	perfx_buf__add_u64(writer->out, perfx_hash__id(name));
	add_time(writer, writer->out, marker->start_ns);
	add_time(writer, writer->out, marker->end_ns);
	perfx_json__u64(&json, NULL, is_interval);
	perfx_json__u64(&json, NULL, marker->category);
	add(writer->out, ",{\"type\":\"perfx\"");
	if (marker->detail)
		perfx_json__text(&json, "detail", marker->detail);
	if (marker->item != PERFX_NO_INDEX) {
		add(writer->out,
		    ",\"stack\":{\"samples\":{\"schema\":{\"stack\":0,\"time\":1},\"data\":[[");
		add_row_number(writer->out, intern_stack(writer, marker->item));
		add_time(writer, writer->out, marker->start_ns);
		add(writer->out, "]]}}");
	}
	add(writer->out, "}]");
}

static void write_markers(struct writer *writer)
{
	const struct gecko_thread *thread = writer->thread;
	size_t nr_rows = 0;

	add(writer->out,
	    ",\"markers\":{\"schema\":{\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,"
	    "\"category\":4,\"data\":5},\"data\":[");
	for (size_t i = 0; i < thread->markers.nr; i++)
		write_marker(writer, &thread->markers.at[i], nr_rows++);
	for (size_t i = 0; i < thread->samples.nr; i++) {
		const struct gecko_sample *sample = &thread->samples.at[i];

		if (!is_sampled(writer->profile, sample))
			write_marker(writer,
				     &(struct gecko_marker){ perfx_event__name(sample->event), NULL,
							     sample->item, sample->time_ns,
							     sample->time_ns, CATEGORY_EVENT },
				     nr_rows++);
	}
	add(writer->out, "]}");
}

static void format_stacks(void *context, size_t start, size_t end, struct perfx_buf *out)
{
	const struct writer *writer = context;

	for (size_t i = start; i < end; i++) {
		open_row(out, i);
		add_row_number(out, writer->stack_rows.at[i].prefix);
		add(out, ",");
		perfx_buf__add_u64(out, writer->stack_rows.at[i].frame);
		add(out, "]");
	}
}

static void write_stacks(struct writer *writer)
{
	add(writer->out, ",\"stackTable\":{\"schema\":{\"prefix\":0,\"frame\":1},\"data\":[");
	rows__write(writer->profile->session, writer->stack_rows.nr, format_stacks, writer);
	add(writer->out, "]}");
}

/* The strings of frames follow those of markers. */
static void write_frames(struct writer *writer)
{
	add(writer->out,
	    ",\"frameTable\":{\"schema\":{\"location\":0,\"relevantForJS\":1,"
	    "\"innerWindowID\":2,\"implementation\":3,\"line\":4,\"column\":5,\"category\":6,"
	    "\"subcategory\":7},\"data\":[");
	for (size_t i = 0; i < writer->frame_rows.nr; i++) {
		open_row(writer->out, i);
		perfx_buf__printf(writer->out, "%zu,false,0,null,null,null,%d,0]",
				  perfx_hash__nr(writer->marker_names) + i,
				  writer->names.list.at[writer->frame_rows.at[i]]->kind);
	}
	add(writer->out, "]}");
}

static void write_strings(struct writer *writer, struct perfx_json *json)
{
	AUTO_FREE struct perfx_buf location = {};

	perfx_json__open_array(json, "stringTable");
	for (uint32_t i = 0; i < perfx_hash__nr(writer->marker_names); i++)
		perfx_json__text(json, NULL,
				 perfx_hash__key(writer->marker_names,
						 perfx_hash__at(writer->marker_names, i)));
	for (size_t i = 0; i < writer->frame_rows.nr; i++) {
		const struct name *name = writer->names.list.at[writer->frame_rows.at[i]];

		location.size = 0;
		perfx_buf__printf(&location, *name->binary ? "%s (in %s)" : "%s", name->text,
				  name->binary);
		perfx_json__text(json, NULL, perfx_buf__text(&location));
	}
	perfx_json__close_array(json);
}

/* Each input after the first has its ids moved past those that Linux gives. */
static uint64_t get_unique_id(const struct gecko_thread *thread, int32_t id)
{
	return ((uint64_t)thread->input << 23) + (id < 0 ? 0 : id);
}

static void write_thread(struct writer *writer, struct perfx_json *json,
			 const struct gecko_thread *thread)
{
	const struct perfx_thread *task = &thread->task;

	writer->thread = thread;
	writer->thread_number++;
	writer->sample_rows.nr = writer->stack_rows.nr = writer->frame_rows.nr = 0;
	writer->marker_names = perfx_hash__new(0);
	perfx_json__open_object(json, NULL);
	perfx_json__text(json, "name", task->comm);
	perfx_json__text(json, "processName", thread->process_comm);
	perfx_json__u64(json, "pid", get_unique_id(thread, task->pid));
	perfx_json__u64(json, "tid", get_unique_id(thread, task->tid));
	add(writer->out, ",\"processType\":\"default\",\"registerTime\":0,\"unregisterTime\":null");
	write_samples(writer);
	write_markers(writer);
	write_stacks(writer);
	write_frames(writer);
	write_strings(writer, json);
	perfx_json__close_object(json);
	perfx_hash__delete(writer->marker_names);
}

/* The viewer shows a number of samples as that many intervals of time. */
static uint64_t get_interval_ns(const struct total *sampled)
{
	uint64_t interval_ns = sampled ? total__get_sample_ns(sampled) : 0;

	return interval_ns ?: NSEC_PER_MSEC;
}

static void write_categories(struct perfx_json *json)
{
	perfx_json__open_array(json, "categories");
	for (int i = 0; i < NR_CATEGORIES; i++) {
		perfx_json__open_object(json, NULL);
		perfx_json__text(json, "name", categories[i].name);
		perfx_json__text(json, "color", categories[i].color);
		perfx_json__open_array(json, "subcategories");
		perfx_json__text(json, NULL, "Other");
		perfx_json__close_array(json);
		perfx_json__close_object(json);
	}
	perfx_json__close_array(json);
}

/* With "presymbolicated", the viewer asks no server for symbols. */
static void write_meta(struct writer *writer, struct perfx_json *json)
{
	const struct gecko_profile *profile = writer->profile;
	const struct perfx_input *input = perfx_session__input(profile->session, 0);
	uint64_t lead_ns = input->first_time_ns - profile->first_times_ns[0];

	perfx_json__open_object(json, "meta");
	perfx_json__u64(json, "version", GECKO_VERSION);
	perfx_json__text(json, "product", input->name);
	perfx_json__text(json, "oscpu", input->os_release ?: "Linux");
	perfx_json__start_value(json, "interval");
	add_milliseconds(writer->out, get_interval_ns(profile->sampled));
	perfx_json__start_value(json, "startTime");
	add_milliseconds(writer->out,
			 input->start_unix_ns > lead_ns ? input->start_unix_ns - lead_ns : 0);
	write_categories(json);
	if (has_cpu_time(profile))
		add(writer->out, ",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\","
				 "\"threadCPUDelta\":\"ns\"}");
	add(writer->out,
	    ",\"shutdownTime\":null,\"processType\":0,\"stackwalk\":1,\"debug\":0,"
	    "\"gcpoison\":0,\"asyncstack\":0,\"presymbolicated\":true,\"markerSchema\":["
	    "{\"name\":\"perfx\",\"display\":[\"marker-chart\",\"marker-table\"],"
	    "\"tableLabel\":\"{marker.data.detail}\",\"data\":[{\"key\":\"detail\","
	    "\"label\":\"Detail\",\"format\":\"string\",\"searchable\":true}]}]");
	perfx_json__close_object(json);
}

int gecko_profile__write(struct gecko_profile *profile)
{
	struct writer writer = { profile, perfx_session__output(profile->session) };
	struct perfx_json json = { writer.out };

	build_tree(&writer);
	perfx_json__open_object(&json, NULL);
	/* Perfetto knows the format by this first key. */
	write_meta(&writer, &json);
	perfx_json__open_array(&json, "threads");
	for (size_t i = 0; i < profile->threads.nr; i++)
		write_thread(&writer, &json, profile->threads.at[i]);
	perfx_json__close_array(&json);
	add(writer.out, ",\"libs\":[],\"processes\":[],\"pausedRanges\":[]}\n");
	name_table__exit(&writer.names);
	free(writer.sample_rows.at);
	free(writer.nodes.at);
	free(writer.leaves);
	free(writer.frames);
	free(writer.stack_rows.at);
	free(writer.frame_rows.at);
	free(writer.pending.at);
	return perfx_session__drain(profile->session);
}
