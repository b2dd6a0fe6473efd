// SPDX-License-Identifier: GPL-2.0-only
#include "util/pgo/pgo.h"

void pgo_profile__exit(struct pgo_profile *profile)
{
	hash__exit(&profile->bases);
	arena__exit(&profile->arena);
	vec__for_each(arena, &profile->merged_arenas)
		arena__exit(arena);
	vec__exit(&profile->merged_arenas);
}

static int compare_key(const struct pgo_entry *entry, u64 location, const struct name *name)
{
	return compare(entry->location, location) ?:
		       entry->name == name	  ? 0 :
						    compare(entry->name->guid, name->guid);
}

/* Returns the index that the entry has, or would have. */
static u32 seek(const struct pgo_entries *entries, u64 location, const struct name *name)
{
	u32 low = 0, high = entries->nr;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (compare_key(&entries->at[middle], location, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct pgo_entry *entry_at(const struct pgo_entries *entries, u32 index, u64 location,
				  const struct name *name)
{
	return index < entries->nr && !compare_key(&entries->at[index], location, name) ?
		       &entries->at[index] :
		       NULL;
}

static struct pgo_entry *find(const struct pgo_entries *entries, u64 location,
			      const struct name *name)
{
	return entry_at(entries, seek(entries, location, name), location, name);
}

static void resize(struct arena *arena, struct pgo_entries *entries,
		   const struct pgo_entries *content, u32 capacity)
{
	struct pgo_entry *at = arena__alloc(arena, capacity * sizeof(*at));

	if (content->nr)
		memcpy(at, content->at, content->nr * sizeof(*at));
	*entries = (struct pgo_entries){ at, content->nr, capacity };
}

static struct pgo_entry *intern(struct arena *arena, struct pgo_entries *entries, u64 location,
				const struct name *name)
{
	u32 index = seek(entries, location, name);
	struct pgo_entry *entry = entry_at(entries, index, location, name);

	if (entry)
		return entry;
	if (entries->nr == entries->cap)
		resize(arena, entries, entries, 2 * entries->cap ?: 1);
	entry = &entries->at[index];
	if (index < entries->nr++)
		memmove(entry + 1, entry, (entries->nr - 1 - index) * sizeof(*entry));
	*entry = (struct pgo_entry){ location, name };
	return entry;
}

/* Contexts of one function mostly have the same entries, so the next one is tried first. */
static void add_entries(struct arena *arena, struct pgo_entries *entries,
			const struct pgo_entries *more)
{
	u32 next = 0;

	if (!entries->nr) {
		resize(arena, entries, more, more->nr);
		return;
	}
	vec__for_each(added, more) {
		struct pgo_entry *entry =
			entry_at(entries, next, added->location, added->name) ?:
				intern(arena, entries, added->location, added->name);

		entry->count += added->count;
		next = entry + 1 - entries->at;
	}
}

static void erase(struct pgo_entries *entries, struct pgo_entry *entry)
{
	memmove(entry, entry + 1, (--entries->nr - (entry - entries->at)) * sizeof(*entry));
}

static struct pgo_node **get_slot(struct pgo_profile *profile, struct pgo_node *parent,
				  u64 location, const struct name *name)
{
	if (parent)
		return &intern(&profile->arena, &parent->children, location, name)->node;
	return hash__intern(&profile->bases, &name, sizeof(name), NULL);
}

struct pgo_node *pgo_profile__node(struct pgo_profile *profile, struct pgo_node *parent,
				   u64 location, const struct name *name)
{
	struct pgo_node **slot = get_slot(profile, parent, location, name);

	if (!*slot) {
		*slot = arena__alloc(&profile->arena, sizeof(**slot));
		**slot = (struct pgo_node){ name, parent, parent ? location : 0 };
	}
	return *slot;
}

struct pgo_node *pgo_profile__add_node(struct pgo_profile *profile, struct pgo_node *parent,
				       u64 location, const struct name *name)
{
	struct pgo_node *node = pgo_profile__node(profile, parent, location, name);

	node->has_samples = true;
	return node;
}

struct pgo_node *pgo_profile__find(const struct pgo_profile *profile, const struct pgo_node *parent,
				   u64 location, const struct name *name)
{
	const struct pgo_entry *child = parent ? find(&parent->children, location, name) : NULL;
	struct pgo_node **base = parent ? NULL : hash__find(&profile->bases, &name, sizeof(name));

	return child ? child->node : base ? *base : NULL;
}

void pgo_profile__attach(struct pgo_profile *profile, struct pgo_node *parent, u64 location,
			 struct pgo_node *node)
{
	*get_slot(profile, parent, location, node->name) = node;
	node->parent = parent;
	node->location = parent ? location : 0;
}

void pgo_profile__detach(struct pgo_profile *profile, struct pgo_node *node)
{
	struct pgo_entries *siblings = node->parent ? &node->parent->children : NULL;

	if (siblings)
		erase(siblings, find(siblings, node->location, node->name));
	else
		*get_slot(profile, NULL, 0, node->name) = NULL;
}

static int compare_ranks(const void *left, const void *right)
{
	const struct pgo_node *a = *(struct pgo_node *const *)left;
	const struct pgo_node *b = *(struct pgo_node *const *)right;

	return compare(pgo__call_rank(a->name, a->location), pgo__call_rank(b->name, b->location));
}

static void append_children(const struct pgo_profile *profile, const struct pgo_node *parent,
			    struct pgo_nodes *list)
{
	struct pgo_node **base;

	if (parent) {
		vec__for_each(child, &parent->children)
			vec__push(list, child->node);
	} else {
		hash__for_each(base, &profile->bases)
			if (*base)
				vec__push(list, *base);
	}
}

void pgo_profile__list_children(const struct pgo_profile *profile, const struct pgo_node *parent,
				struct pgo_nodes *list)
{
	size_t first = list->nr;

	append_children(profile, parent, list);
	if (list->nr - first > 1)
		qsort(list->at + first, list->nr - first, sizeof(*list->at), compare_ranks);
}

void pgo_profile__list_all(const struct pgo_profile *profile, struct pgo_nodes *list)
{
	append_children(profile, NULL, list);
	for (size_t i = 0; i < list->nr; i++)
		append_children(profile, pgo_nodes__stream(list, i, 1), list);
}

void pgo_profile__list_by_name(const struct pgo_profile *profile, struct pgo_functions *functions)
{
	struct pgo_nodes nodes __cleanup(vec__cleanup) = {};

	pgo_profile__list_children(profile, NULL, &nodes);
	for (size_t i = 0; i < nodes.nr; i++) {
		struct pgo_node *node = pgo_nodes__stream(&nodes, i, 1);

		vec__extend(functions, node->name->id + 1);
		vec__push(&functions->at[node->name->id], node);
		pgo_profile__list_children(profile, node, &nodes);
	}
}

void pgo_functions__exit(struct pgo_functions *functions)
{
	vec__for_each(nodes, functions)
		vec__exit(nodes);
	vec__exit(functions);
}

static u32 get_depth(const struct pgo_node *node)
{
	u32 depth = 0;

	while ((node = node->parent))
		depth++;
	return depth;
}

int pgo_node__compare_contexts(const void *left, const void *right)
{
	const struct pgo_node *a = *(struct pgo_node *const *)left;
	const struct pgo_node *b = *(struct pgo_node *const *)right;
	u32 a_depth = get_depth(a), b_depth = get_depth(b);
	int order = compare(a_depth, b_depth);

	for (; a_depth > b_depth; a_depth--)
		a = a->parent;
	for (; b_depth > a_depth; b_depth--)
		b = b->parent;
	for (; a != b; a = a->parent, b = b->parent)
		order = compare(a->location, b->location)	?:
				name__compare(a->name, b->name) ?:
								  order;
	return order;
}

static int compare_totals(const void *left, const void *right)
{
	const struct pgo_node *a = *(struct pgo_node *const *)left;
	const struct pgo_node *b = *(struct pgo_node *const *)right;

	return compare(b->total, a->total) ?: pgo_node__compare_contexts(left, right);
}

void pgo_nodes__drop_unsampled(struct pgo_nodes *list)
{
	size_t nr = 0;

	vec__for_each(node, list)
		if ((*node)->has_samples)
			list->at[nr++] = *node;
	list->nr = nr;
}

void pgo_profile__list_top(const struct pgo_profile *profile, struct pgo_nodes *list)
{
	if (profile->has_contexts)
		pgo_profile__list_all(profile, list);
	else
		append_children(profile, NULL, list);
	pgo_nodes__drop_unsampled(list);
	vec__sort(list, compare_totals);
}

static int compare_calls(const void *left, const void *right)
{
	const struct pgo_node *a = *(struct pgo_node *const *)left;
	const struct pgo_node *b = *(struct pgo_node *const *)right;

	return compare(a->location, b->location) ?: name__compare(a->name, b->name);
}

void pgo_profile__list_inlined(const struct pgo_profile *profile, const struct pgo_node *node,
			       struct pgo_nodes *list)
{
	for (u32 i = 0; !profile->has_contexts && i < node->children.nr; i++)
		vec__push(list, node->children.at[i].node);
	vec__sort(list, compare_calls);
}

u64 *pgo_profile__line(struct pgo_profile *profile, struct pgo_node *node, u64 location)
{
	return &intern(&profile->arena, &node->lines, location, NULL)->count;
}

void pgo_profile__add_call(struct pgo_profile *profile, struct pgo_node *node, u64 location,
			   const struct name *callee, u64 count)
{
	pgo_profile__line(profile, node, location);
	intern(&profile->arena, &node->calls, location, callee)->count += count;
}

void pgo_profile__add_samples(struct pgo_profile *profile, struct pgo_node *node,
			      const struct pgo_node *from)
{
	node->has_samples = true;
	node->total += from->total;
	node->head += from->head;
	node->checksum = node->checksum ?: from->checksum;
	add_entries(&profile->arena, &node->lines, &from->lines);
	add_entries(&profile->arena, &node->calls, &from->calls);
}

static void merge_tree(struct pgo_profile *profile, struct pgo_node *parent, struct pgo_node *tree)
{
	struct pgo_node *existing = pgo_profile__find(profile, parent, tree->location, tree->name);

	if (!existing) {
		pgo_profile__attach(profile, parent, tree->location, tree);
		return;
	}
	existing->attributes |= tree->attributes;
	existing->checksum = max(existing->checksum, tree->checksum);
	if (tree->has_samples)
		pgo_profile__add_samples(profile, existing, tree);
	vec__for_each(child, &tree->children)
		merge_tree(profile, existing, child->node);
}

void pgo_profile__merge(struct pgo_profile *profile, struct pgo_profile *other)
{
	struct pgo_node **base;

	hash__for_each(base, &other->bases)
		merge_tree(profile, NULL, *base);
	vec__push(&profile->merged_arenas, other->arena);
	hash__exit(&other->bases);
}

void pgo_node__remove_call(struct pgo_node *child)
{
	struct pgo_node *node = child->parent;
	struct pgo_entry *line = find(&node->lines, child->location, NULL);
	struct pgo_entry *call = find(&node->calls, child->location, child->name);

	if (call) {
		u64 count = min(call->count, line->count);

		line->count -= count;
		node->total -= min(count, node->total);
		erase(&node->calls, call);
	}
	if (!line || line->count)
		return;
	erase(&node->lines, line);
	for (u32 i = node->calls.nr; i--;)
		if (node->calls.at[i].location == child->location)
			erase(&node->calls, &node->calls.at[i]);
}

struct pgo_entries pgo_node__calls_at(const struct pgo_node *node, const struct pgo_entry *line,
				      u32 *cursor)
{
	u32 first = *cursor;

	while (*cursor < node->calls.nr && node->calls.at[*cursor].location == line->location)
		++*cursor;
	return (struct pgo_entries){ *cursor > first ? &node->calls.at[first] : NULL,
				     *cursor - first };
}

u64 pgo_node__entries(const struct pgo_node *node)
{
	return node->head ?: (node->lines.nr ? node->lines.at[0].count : 0) ?: node->total > 0;
}

u64 pgo_node__call_count(const struct pgo_node *node)
{
	const struct pgo_entry *call = find(&node->parent->calls, node->location, node->name);

	return max(call ? call->count : 0, pgo_node__entries(node));
}
