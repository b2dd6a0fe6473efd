// SPDX-License-Identifier: GPL-2.0-only
/*
 * Folded stacks, spelled as stackcollapse-perf.pl does: "comm;root;...;leaf weight".
 *
 * Each name carries the semicolon that follows it. So names can be copied out as they are, and
 * their order is that of the lines' bytes.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats.h"
#include "name-table.h"
#include "rows.h"
#include "totals.h"

/* The entries of Java threads, or those of the others. Each kind spells frames in its own way. */
struct entry_list {
	PERFX_ARRAY(struct perfx_path_item) items;
	PERFX_ARRAY(uint64_t) weights;
};

struct folded {
	int weight;
	bool show_pid, show_tid;
	bool mark_kernel, mark_jit, mark_all;
	bool addresses;

	struct perfx_paths *paths;
	struct name_table names;
	bool is_java; /* of the entries whose frames are being named */
	struct perfx_buf text, escaped;
};

/* Interns @folded->text, and empties it. */
static uint32_t append_name(struct folded *folded, const char *mark)
{
	struct perfx_buf *text = &folded->text, *escaped = &folded->escaped;

	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] == ';')
			text->data[i] = ':';
	escaped->size = 0;
	perfx_buf__add_escaped(escaped, text->data, text->size, PERFX_ESCAPE_TERMINAL);
	perfx_buf__add_text(escaped, mark);
	perfx_buf__add(escaped, ";", 1);
	text->size = 0;
	return name_table__intern(&folded->names, perfx_buf__text(escaped), "", NAME_USER);
}

static void add_function(struct perfx_buf *text, const char *name, size_t length, bool is_java)
{
	size_t at;

	perfx_buf__add(text, name, length);
	length = perfx_function__name_length(perfx_buf__text(text));
	/* Java spells a class as "Lpackage/Class;". */
	at = is_java && name[0] == 'L' && memchr(name, '/', length);
	for (text->size = 0; at < length; at++)
		if (name[at] != '"' && name[at] != '\'')
			text->data[text->size++] = name[at];
}

static void add_unknown(struct folded *folded, const struct perfx_frame *frame)
{
	const char *path = frame->mapping ? frame->mapping->path : "unknown";
	const char *slash = strrchr(path, '/');

	perfx_buf__printf(&folded->text, "[%s", slash ? slash + 1 : path);
	if (folded->addresses)
		perfx_buf__printf(&folded->text, " <%" PRIx64 ">", frame->address);
	perfx_buf__add(&folded->text, "]", 1);
}

static const char *get_mark(const struct folded *folded, const struct perfx_frame *frame)
{
	if ((folded->mark_kernel || folded->mark_all) && frame->flags & PERFX_FRAME_KERNEL)
		return "_[k]";
	if ((folded->mark_jit || folded->mark_all) && frame->flags & PERFX_FRAME_JIT)
		return "_[j]";
	return "";
}

/* A JIT map may name inlined calls as "outer->inner". */
static void spell_frame(struct folded *folded, const struct perfx_frame *frame,
			struct perfx_name_ids *ids)
{
	const char *name = frame->function, *mark = get_mark(folded, frame), *arrow;
	size_t first = ids->nr;

	if (!name && frame->flags & PERFX_FRAME_BLANK) {
		perfx_buf__add(&folded->text, " ", 1);
	} else if (!name || (folded->addresses && frame->flags & PERFX_FRAME_ANONYMOUS)) {
		add_unknown(folded, frame);
	} else {
		while (frame->flags & PERFX_FRAME_JIT && (arrow = strstr(name, "->")) && arrow[2]) {
			add_function(&folded->text, name, arrow - name, folded->is_java);
			*perfx_array__add(ids) = append_name(folded, mark);
			name = arrow + 2;
			mark = "_[i]";
		}
		add_function(&folded->text, name, strlen(name), folded->is_java);
	}
	*perfx_array__add(ids) = append_name(folded, mark);
	for (size_t last = ids->nr - 1; first < last; first++, last--) {
		uint32_t outer = ids->at[first];

		ids->at[first] = ids->at[last];
		ids->at[last] = outer;
	}
}

static uint32_t spell_frames(void *folded, struct perfx_frame *frames, size_t nr,
			     struct perfx_name_ids *ids)
{
	for (size_t i = 0; i < nr; i++)
		spell_frame(folded, &frames[i], ids);
	return 0;
}

static uint32_t spell_thread(struct folded *folded, const struct perfx_entry *entry)
{
	struct perfx_buf *text = &folded->text;

	perfx_buf__add_text(text, entry->comm);
	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] == ' ')
			text->data[i] = '_';
	if (folded->show_pid || folded->show_tid)
		perfx_buf__printf(text, entry->pid < 0 ? "-?" : "-%d", entry->pid);
	if (folded->show_tid)
		perfx_buf__printf(text, "/%d", entry->tid);
	return append_name(folded, "");
}

/* As in stackcollapse-perf.pl, the event of the first sample is the one that counts. */
static void list_entries(struct folded *folded, struct perfx_session *session,
			 struct entry_list lists[2])
{
	AUTO_FREE struct total *totals = totals__join_cores(totals__new(session));
	const struct total *selected = NULL;
	struct perfx_entry previous = {};
	uint32_t root = PERFX_NO_INDEX;
	bool is_java = false;

	for (size_t i = 0; i < perfx_session__nr_entries(session); i++) {
		const struct perfx_entry *entry = perfx_session__entry(session, i);

		selected = selected ?: totals__find(totals, entry);
		if (totals__find(totals, entry) != selected)
			continue;
		if (entry->comm != previous.comm || entry->pid != previous.pid ||
		    entry->tid != previous.tid || entry->has_thread != previous.has_thread) {
			previous = *entry;
			root = entry->has_thread ? spell_thread(folded, entry) : PERFX_NO_INDEX;
			is_java = entry->comm && !strncmp(entry->comm, "java", strlen("java"));
		}
		*perfx_array__add(&lists[is_java].items) =
			(struct perfx_path_item){ entry->stack, root };
		*perfx_array__add(&lists[is_java].weights) =
			entry__get_weight(entry, folded->weight);
	}
	if (selected)
		totals__warn_of_others(totals, session, selected);
}

static void add_paths(struct folded *folded, struct perfx_session *session)
{
	struct entry_list lists[2] = {};

	list_entries(folded, session, lists);
	for (int is_java = 0; is_java < 2; is_java++) {
		struct entry_list *list = &lists[is_java];

		folded->is_java = is_java;
		perfx_session__add_paths(session, folded->paths, list->items.at, list->items.nr,
					 spell_frames, folded);
		for (size_t i = 0; i < list->items.nr; i++)
			folded->paths->at[list->items.at[i].path]->weight += list->weights.at[i];
		free(list->items.at);
		free(list->weights.at);
	}
}

/* Replaces the last name of each path with one that has no semicolon. */
static void terminate_paths(struct folded *folded)
{
	AUTO_FREE uint32_t *leaf_ids = perfx__zalloc(folded->names.list.nr, sizeof(*leaf_ids));

	for (size_t i = 0; i < folded->paths->nr; i++) {
		const struct perfx_path *path = folded->paths->at[i];
		uint32_t *leaf = &path->names[path->depth - 1];

		if (!leaf_ids[*leaf]) {
			const struct name *name = folded->names.list.at[*leaf];

			folded->text.size = 0;
			perfx_buf__add(&folded->text, name->text, name->length - 1);
			leaf_ids[*leaf] = name_table__intern(
				&folded->names, perfx_buf__text(&folded->text), "", NAME_USER);
		}
		*leaf = leaf_ids[*leaf];
	}
}

static void format_lines(void *context, size_t start, size_t end, struct perfx_buf *out)
{
	const struct folded *folded = context;

	for (size_t i = start; i < end; i++) {
		const struct perfx_path *path = folded->paths->at[i];

		for (uint32_t depth = 0; depth < path->depth; depth++) {
			const struct name *name = folded->names.list.at[path->names[depth]];

			perfx_buf__add(out, name->text, name->length);
		}
		perfx_buf__add(out, " ", 1);
		perfx_buf__add_u64(out, path->weight);
		perfx_buf__add(out, "\n", 1);
	}
}

static int run(struct perfx_session *session, void *state)
{
	struct folded *folded = state;
	unsigned int flags = (folded->addresses ? 0 : PERFX_PROFILE_ANY_ADDRESS) |
			     (folded->show_pid || folded->show_tid ? 0 : PERFX_PROFILE_BY_COMM);
	int err = perfx_session__aggregate(session, PERFX_PROFILE_STACKS | flags, 0);

	if (err)
		return err;
	folded->paths = perfx_paths__new(perfx_session__pool(session), false);
	add_paths(folded, session);
	terminate_paths(folded);
	name_table__sort_paths(&folded->names, folded->paths);
	err = rows__write(session, folded->paths->nr, format_lines, folded);
	perfx_paths__delete(folded->paths);
	name_table__exit(&folded->names);
	free(folded->text.data);
	free(folded->escaped.data);
	return err;
}

#define OPTION(type, name, member, argument, help) \
	PERFX_OPTION(type, 0, name, struct folded, member, argument, help)

static const struct perfx_option options[] = {
	OPTION(CHOICE, "weight", weight, WEIGHTS,
	       "what to count, or a tracepoint's field (default: period)"),
	OPTION(BOOL, "show-pid", show_pid, NULL, "start each line with COMM-PID"),
	OPTION(BOOL, "show-tid", show_tid, NULL, "start each line with COMM-PID/TID"),
	OPTION(BOOL, "kernel", mark_kernel, NULL, "mark kernel functions with _[k]"),
	OPTION(BOOL, "jit", mark_jit, NULL, "mark JIT functions with _[j]"),
	OPTION(BOOL, "all", mark_all, NULL, "both marks"),
	OPTION(BOOL, "addrs", addresses, NULL, "keep the addresses that have no name"),
	{},
};

const struct perfx_plugin folded_plugin = {
	PERFX_PLUGIN_HEADER,
	.kind = PERFX_FORMAT,
	.name = "folded",
	.summary = "one line for each stack, for flame-graph tools",
	.extensions = ".folded .collapsed",
	.options = options,
	.state_size = sizeof(struct folded),
	.run = run,
};
