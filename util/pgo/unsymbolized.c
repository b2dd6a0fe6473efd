// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters as text. Each is its context in brackets, if the profile has contexts; the number of its
 * ranges, then each as FIRST-LAST:COUNT; and the number of its branches, then each as
 * FROM->TO:COUNT. Addresses are hexadecimal, and by default count from the first page of code.
 */
#include "util/base/slice.h"
#include "util/pgo/write.h"

#define FOREIGN_SOURCE	1 /* how the source of a branch from other code is written */
#define FRAME_SEPARATOR " @ "

static u64 get_base(const struct context_counters *counters)
{
	const struct pgo_opts *opts = counters->opts;

	return opts->use_offset ?
		       code__base(counters->program->code, !opts->first_segment_as_base) :
		       0;
}

static void format_callers(const struct path *path, u64 base, struct buf *out)
{
	if (path->parent) {
		format_callers(path->parent, base, out);
		buf__add_text(out, FRAME_SEPARATOR);
	}
	if (path->call.name) {
		name__format(path->call.name, out);
		buf__add_char(out, ':');
		location__format(path->call.at, out);
	} else {
		buf__add_address(out, path->call.at - base);
	}
}

static void write_pairs(const struct counted_pairs *pairs, const char *indent,
			const char *separator, u64 base, struct buf *out)
{
	buf__printf(out, "%s%zu\n", indent, pairs->nr);
	vec__for_each(pair, pairs)
		buf__printf(out, "%s%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", indent,
			    (pair->from == ADDRESS_FOREIGN ? FOREIGN_SOURCE : pair->from) - base,
			    separator, pair->to - base, pair->count);
}

struct titled_counter {
	const char *title;
	const struct sample_counter *counter;
};

static int compare_titles(const void *a, const void *b)
{
	return strcmp(((const struct titled_counter *)a)->title,
		      ((const struct titled_counter *)b)->title);
}

void context_counters__write(const struct context_counters *counters, struct buf *out)
{
	const char *indent = counters->has_contexts ? "  " : "";
	VEC(struct titled_counter) list __cleanup(vec__cleanup) = {};
	u64 base = get_base(counters);
	const struct sample_counter *counter;
	struct arena titles __cleanup(arena__exit) = {};
	struct buf title __cleanup(buf__exit) = {};

	hash__for_each(counter, &counters->by_context) {
		const struct context *context = &counter->context;

		title.size = 0;
		if (context->callers)
			format_callers(context->callers, base, &title);
		buf__add_text(&title, context->callers && context->leaf ? FRAME_SEPARATOR : "");
		if (context->leaf)
			name__format(context->leaf, &title);
		vec__push(&list, (struct titled_counter){ arena__strdup(&titles, buf__text(&title)),
							  counter });
	}
	vec__sort(&list, compare_titles);
	vec__for_each(item, &list) {
		if (counters->has_contexts)
			buf__printf(out, "[%s]\n", item->title);
		write_pairs(&item->counter->ranges, indent, "-", base, out);
		write_pairs(&item->counter->branches, indent, "->", base, out);
	}
}

struct reader {
	struct context_counters *counters;
	struct slice text; /* what is left */
	u64 base;
};

static bool skip(struct reader *reader, const char *word)
{
	return slice__consume_prefix(&reader->text, word);
}

static void skip_space(struct reader *reader)
{
	reader->text.at += strspn(reader->text.at, " \t\r\n");
}

static bool read_address(struct reader *reader, u64 *address)
{
	skip(reader, "0x");
	if (!slice__consume_number(&reader->text, 16, address))
		return false;
	*address += reader->base;
	return true;
}

static const struct name *read_name(struct reader *reader)
{
	size_t length = strcspn(reader->text.at, ":]\n");

	reader->text.at += length;
	return names__intern(&reader->counters->program->names, reader->text.at - length, length);
}

static bool read_location(struct reader *reader, u64 *location)
{
	u64 offset, discriminator = 0;

	if (!skip(reader, ":") || !slice__consume_number(&reader->text, 10, &offset) ||
	    (skip(reader, ".") && !slice__consume_number(&reader->text, 10, &discriminator)))
		return false;
	*location = location__of(offset, discriminator);
	return true;
}

static bool read_context(struct reader *reader, struct context *context)
{
	struct context_counters *counters = reader->counters;

	for (u32 depth = 0; !skip(reader, "]"); depth++) {
		struct call call = {};

		if (depth > PATH_MAX_DEPTH || (depth && !skip(reader, FRAME_SEPARATOR)))
			return false;
		call.name = counters->has_probes ? NULL : read_name(reader);
		if (call.name && skip(reader, "]")) {
			context->leaf = call.name;
			return true;
		}
		if (!(call.name ? read_location : read_address)(reader, &call.at))
			return false;
		context->callers = path_table__extend(&counters->paths, context->callers, call);
	}
	return counters->has_probes || !context->callers;
}

/* A range that this binary cannot have run shows that the file is of another. */
static bool read_pairs(struct reader *reader, struct sample_counter *counter, bool are_ranges)
{
	struct context_counters *counters = reader->counters;
	const struct code *code = counters->program->code;
	u64 nr;

	skip_space(reader);
	if (!slice__consume_number(&reader->text, 10, &nr))
		return false;
	for (; nr; nr--) {
		struct instruction *from, *to;
		struct counted_pair pair;

		skip_space(reader);
		if (!read_address(reader, &pair.from) || !skip(reader, are_ranges ? "-" : "->") ||
		    !read_address(reader, &pair.to) || !skip(reader, ":") ||
		    !slice__consume_number(&reader->text, 10, &pair.count))
			return false;
		from = code__at(code, pair.from);
		to = code__at(code, pair.to);
		if (!are_ranges && to) {
			context_counters__add_branch(counters, counter,
						     from ? pair.from : ADDRESS_FOREIGN, pair.to,
						     pair.count);
		} else if (are_ranges && from && to && code__falls_through(code, from, to)) {
			context_counters__add_range(counters, counter, pair.from, pair.to,
						    pair.count);
			counters->nr_ranges += pair.count;
			counter->leaf_is_inlined |= counter->context.leaf &&
						    program__locate(counters->program, from) &&
						    from->scope->caller;
		} else if (are_ranges) {
			counters->nr_impossible_ranges += pair.count;
		}
	}
	return true;
}

static bool read_sample_counter(struct reader *reader)
{
	struct context context = {};
	struct sample_counter *counter;

	if (skip(reader, "[")) {
		reader->counters->has_contexts = true;
		if (!read_context(reader, &context))
			return false;
	}
	counter = context_counters__get(reader->counters, context);
	return read_pairs(reader, counter, true) && read_pairs(reader, counter, false);
}

int context_counters__read(struct context_counters *counters, const char *name, struct buf *content,
			   struct diag *diag)
{
	const char *text = buf__text(content);
	struct reader reader = { counters, slice__of(text, content->size), get_base(counters) };
	size_t line = 1;

	for (skip_space(&reader); !slice__is_empty(reader.text); skip_space(&reader)) {
		if (read_sample_counter(&reader))
			continue;
		for (const char *at = text; at < reader.text.at; at++)
			line += *at == '\n';
		return diag__error(
			diag, -EINVAL,
			"invalid unsymbolized profile for this binary in '%s' at line %zu", name,
			line);
	}
	context_counters__sort_and_merge(counters);
	return 0;
}
