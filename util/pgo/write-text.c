// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/write.h"

struct job {
	const struct pgo_profile *profile;
	struct pgo_nodes top;
};

static int compare_calls(const void *left, const void *right)
{
	const struct pgo_entry *a = left, *b = right;

	return compare(b->count, a->count) ?: name__compare(a->name, b->name);
}

static void start_line(struct buf *out, int indent, u64 location)
{
	buf__repeat(out, ' ', indent);
	location__format(location, out);
	buf__add_text(out, ": ");
}

static void write_count(struct buf *out, u64 count)
{
	buf__add_char(out, ':');
	buf__add_u64(out, count);
}

static void write_lines(const struct pgo_node *node, int indent, struct buf *out)
{
	VEC(struct pgo_entry) sorted __cleanup(vec__cleanup) = {};
	u32 cursor = 0;

	vec__for_each(line, &node->lines) {
		struct pgo_entries calls = pgo_node__calls_at(node, line, &cursor);

		start_line(out, indent, line->location);
		buf__add_u64(out, line->count);
		sorted.nr = 0;
		vec__for_each(call, &calls)
			vec__push(&sorted, *call);
		vec__sort(&sorted, compare_calls);
		vec__for_each(call, &sorted) {
			buf__add_char(out, ' ');
			name__format(call->name, out);
			write_count(out, call->count);
		}
		buf__add_char(out, '\n');
	}
}

static void write_metadata(struct buf *out, int indent, const char *label, u64 value)
{
	buf__repeat(out, ' ', indent);
	buf__add_text(out, label);
	buf__add_u64(out, value);
	buf__add_char(out, '\n');
}

static void write_body(const struct pgo_profile *profile, const struct pgo_node *node, int indent,
		       struct buf *out)
{
	struct pgo_nodes inlined __cleanup(vec__cleanup) = {};

	write_lines(node, indent, out);
	pgo_profile__list_inlined(profile, node, &inlined);
	vec__for_each(child, &inlined) {
		start_line(out, indent, (*child)->location);
		name__format((*child)->name, out);
		write_count(out, (*child)->total);
		buf__add_char(out, '\n');
		write_body(profile, *child, indent + 1, out);
	}
	if (profile->has_probes)
		write_metadata(out, indent, "!CFGChecksum: ", node->checksum);
	if (node->attributes)
		write_metadata(out, indent, "!Attributes: ", node->attributes);
}

static void write_context(const struct pgo_node *node, struct buf *out)
{
	if (node->parent) {
		write_context(node->parent, out);
		buf__add_char(out, ':');
		location__format(node->location, out);
		buf__add_text(out, " @ ");
	}
	name__format(node->name, out);
}

static void write_top_node(const void *context, size_t index, struct buf *out)
{
	const struct job *job = context;
	const struct pgo_node *node = job->top.at[index];

	buf__add_text(out, job->profile->has_contexts ? "[" : "");
	write_context(node, out);
	buf__add_text(out, job->profile->has_contexts ? "]" : "");
	write_count(out, node->total);
	write_count(out, node->head);
	buf__add_char(out, '\n');
	write_body(job->profile, node, 1, out);
}

void pgo_profile__write_text(const struct pgo_profile *profile, struct buf *out)
{
	struct job job = { profile };

	pgo_profile__list_top(profile, &job.top);
	buf__add_items(out, job.top.nr, write_top_node, &job, profile->pool);
	vec__exit(&job.top);
}
