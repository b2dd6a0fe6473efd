// SPDX-License-Identifier: GPL-2.0-only
#include "name-table.h"

#include <stdlib.h>
#include <string.h>

/* Returns the method's offset in Java's "package/Class.method" or Go's "path/package.Function". */
static size_t find_method(const char *label)
{
	const char *slash = strrchr(label, '/'),
		   *separator = slash ? strrchr(slash, '.') ?: slash : NULL;

	/* Other JITs put a source file in the name, after a space or before a line number. */
	if (!separator || !separator[1] || *label == '[' || strchr(label, ' ') ||
	    strchr(separator, ':'))
		return 0;
	return separator + 1 - label;
}

size_t name__format_label(const struct name *name, struct perfx_buf *label)
{
	size_t last_part;

	label->size = 0;
	if (name->kind == NAME_THREAD) {
		perfx_buf__add(label, name->text, name->length);
		return 0;
	}
	last_part = perfx_function__shorten(name->text, name->kind == NAME_JIT, label);
	return find_method(perfx_buf__text(label)) ?: last_part;
}

void title__add_inputs(struct perfx_buf *title, const char *first_name, size_t nr_inputs)
{
	perfx_buf__add_text(title, first_name);
	if (nr_inputs > 1)
		perfx_buf__printf(title, " and %zu more", nr_inputs - 1);
}

void name_table__exit(struct name_table *names)
{
	perfx_hash__delete(names->table);
	free(names->list.at);
	free(names->key.data);
}

uint32_t name_table__intern(struct name_table *names, const char *text, const char *binary,
			    enum name_kind kind)
{
	size_t length = strlen(text);
	struct name *name;
	bool is_new;

	names->table = names->table ?: perfx_hash__new(sizeof(struct name));
	names->key.size = 0;
	perfx_buf__add(&names->key, text, length + 1);
	perfx_buf__add(&names->key, binary, strlen(binary) + 1);
	perfx_buf__add(&names->key, &kind, sizeof(kind));
	name = perfx_hash__intern(names->table, names->key.data, names->key.size, &is_new);
	if (is_new) {
		text = perfx_hash__key(names->table, name);
		*name = (struct name){ text, text + length + 1, length, kind };
		*perfx_array__add(&names->list) = name;
	}
	return perfx_hash__id(name);
}

static enum name_kind get_kind(const struct perfx_frame *frame)
{
	if (frame->flags & PERFX_FRAME_INLINED)
		return frame->flags & PERFX_FRAME_KERNEL ? NAME_KERNEL_INLINED : NAME_INLINED;
	if (frame->flags & PERFX_FRAME_KERNEL)
		return NAME_KERNEL;
	if (frame->flags & PERFX_FRAME_JIT)
		return NAME_JIT;
	if (frame->flags & PERFX_FRAME_MARKER || (!frame->mapping && !frame->function))
		return NAME_OTHER;
	return NAME_USER;
}

/* All the unnamed code of one binary is one function. */
uint32_t name_table__intern_frame(struct name_table *names, const struct perfx_frame *frame)
{
	const char *binary = frame->mapping ? frame->mapping->name : "";
	AUTO_FREE struct perfx_buf text = {};

	if (!frame->function)
		perfx_buf__printf(&text, *binary == '[' ? "%s" : "[%s]",
				  *binary ? binary : "unknown");
	return name_table__intern(names, frame->function ?: text.data, binary, get_kind(frame));
}

uint32_t name_table__intern_root(struct name_table *names, const struct perfx_entry *entry,
				 bool by_thread)
{
	const char *comm = by_thread ? entry->comm : entry->process_comm;

	if (!entry->has_thread)
		return PERFX_NO_INDEX;
	if (comm != names->last_comm)
		names->last_comm_id = name_table__intern(names, comm, "", NAME_THREAD);
	names->last_comm = comm;
	return names->last_comm_id;
}

uint32_t name_table__add_frames(void *context, struct perfx_frame *frames, size_t nr,
				struct perfx_name_ids *ids)
{
	for (size_t i = 0; i < nr; i++)
		*perfx_array__add(ids) = name_table__intern_frame(context, &frames[i]);
	return 0;
}

static int compare_names(const void *left, const void *right)
{
	const struct name *a = *(const struct name *const *)left;
	const struct name *b = *(const struct name *const *)right;

	return strcmp(a->text, b->text)		    ?:
		       strcmp(a->binary, b->binary) ?:
						      (int)a->kind - (int)b->kind;
}

void name_table__sort_paths(const struct name_table *names, struct perfx_paths *paths)
{
	AUTO_FREE const struct name **sorted = perfx__zalloc(names->list.nr, sizeof(void *));
	AUTO_FREE uint32_t *ranks = perfx__zalloc(names->list.nr, sizeof(*ranks));

	for (size_t i = 0; i < names->list.nr; i++)
		sorted[i] = names->list.at[i];
	qsort(sorted, names->list.nr, sizeof(void *), compare_names);
	for (size_t i = 0; i < names->list.nr; i++)
		ranks[perfx_hash__id(sorted[i])] = i;
	perfx_paths__sort(paths, ranks);
}
