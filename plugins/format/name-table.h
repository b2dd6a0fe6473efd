/* SPDX-License-Identifier: GPL-2.0-only */
/* What the paths of a flame graph consist of: functions and threads, numbered by first use. */
#ifndef PERFX_PLUGINS_FORMAT_NAME_TABLE_H
#define PERFX_PLUGINS_FORMAT_NAME_TABLE_H

#include "formats.h"

/* What decides a color. */
enum name_kind {
	NAME_USER,
	NAME_INLINED,
	NAME_KERNEL,
	NAME_KERNEL_INLINED,
	NAME_JIT,
	NAME_OTHER, /* a marker, or an address in no binary */
	NAME_THREAD,
	NR_NAME_KINDS,
};

/* For a differential graph: how a function's cost changed, beyond noise. */
enum name_change {
	NAME_UNTESTED, /* every difference is shown */
	NAME_UNCHANGED,
	NAME_MORE,
	NAME_LESS,
	NAME_NEW,
	NAME_GONE,
};

struct name {
	const char *text;
	const char *binary;
	size_t length; /* of @text */
	enum name_kind kind;
	enum name_change change;
};

static inline bool name__is_inlined(const struct name *name)
{
	return name->kind == NAME_INLINED || name->kind == NAME_KERNEL_INLINED;
}

/* Sets @label to a short form of @name. Returns where a still shorter one starts in it. */
size_t name__format_label(const struct name *name, struct perfx_buf *label);

/* Zeroed is empty. */
struct name_table {
	PERFX_ARRAY(struct name *) list; /* by id */
	/* private */
	struct perfx_hash *table;
	struct perfx_buf key;
	const char *last_comm;
	uint32_t last_comm_id;
};

void name_table__exit(struct name_table *names);

/* These return the id of a name. @binary may be "". */
uint32_t name_table__intern(struct name_table *names, const char *text, const char *binary,
			    enum name_kind kind);
uint32_t name_table__intern_frame(struct name_table *names, const struct perfx_frame *frame);
/* The name of @entry's thread or process, or PERFX_NO_INDEX if it has none. */
uint32_t name_table__intern_root(struct name_table *names, const struct perfx_entry *entry,
				 bool by_thread);
/* For perfx_session__add_paths(), with a struct name_table as the context. */
perfx_name_frames_fn name_table__add_frames;

/* Puts @paths in the order of the names' bytes. */
void name_table__sort_paths(const struct name_table *names, struct perfx_paths *paths);

/* Appends a heading for @nr_inputs inputs. */
void title__add_inputs(struct perfx_buf *title, const char *first_name, size_t nr_inputs);

#endif
