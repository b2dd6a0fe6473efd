// SPDX-License-Identifier: GPL-2.0-only
/* What the writers of profiles share. */
#include "util/pgo/write.h"

#include "util/base/text.h"

#define NR_SLICES 256

void location__format(u64 location, struct buf *out)
{
	buf__add_u64(out, location__offset(location));
	if (location__discriminator(location)) {
		buf__add_char(out, '.');
		buf__add_u64(out, location__discriminator(location));
	}
}

void name__format(const struct name *name, struct buf *out)
{
	if (name->is_printable)
		buf__add(out, name->text, name->length);
	else
		text__escape(out, name->text, name->length, ESCAPE_TERMINAL);
}

static void add_name(struct pgo_names *names, const struct name *name)
{
	vec__extend(&names->indexes, name->id + 1);
	if (!names->indexes.at[name->id])
		vec__push(&names->sorted, name);
	names->indexes.at[name->id] = 1;
}

static void add_tree(struct pgo_names *names, const struct pgo_node *node)
{
	add_name(names, node->name);
	vec__for_each(call, &node->calls)
		add_name(names, call->name);
	vec__for_each(child, &node->children)
		add_tree(names, child->node);
}

static int compare_names(const void *a, const void *b)
{
	return name__compare(*(const struct name *const *)a, *(const struct name *const *)b);
}

void pgo_names__init(struct pgo_names *names, const struct pgo_profile *profile)
{
	struct pgo_node **base;

	*names = (struct pgo_names){};
	hash__for_each(base, &profile->bases)
		if (*base)
			add_tree(names, *base);
	vec__sort(&names->sorted, compare_names);
	for (size_t i = 0; i < names->sorted.nr; i++)
		names->indexes.at[names->sorted.at[i]->id] = i;
}

void pgo_names__exit(struct pgo_names *names)
{
	vec__exit(&names->sorted);
	vec__exit(&names->indexes);
}

struct format_job {
	size_t nr_items;
	format_item_fn *format;
	const void *context;
	struct buf slices[NR_SLICES];
};

static void format_slice(void *context, size_t slice, unsigned int worker)
{
	struct format_job *job = context;
	struct buf out = {};

	for (size_t i = slice * job->nr_items / NR_SLICES;
	     i < (slice + 1) * job->nr_items / NR_SLICES; i++)
		job->format(job->context, i, &out);
	job->slices[slice] = out;
}

void buf__add_items(struct buf *out, size_t nr_items, format_item_fn *format, const void *context,
		    struct pool *pool)
{
	struct format_job job = { nr_items, format, context };

	pool__for_each(pool, NR_SLICES, format_slice, &job);
	for (size_t i = 0; i < NR_SLICES; i++) {
		buf__add(out, job.slices[i].data, job.slices[i].size);
		buf__exit(&job.slices[i]);
	}
}
