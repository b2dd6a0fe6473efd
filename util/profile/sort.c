// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/sort.h"

#include "util/profile/data-keys.h"
#include "util/profile/sort-fields.h"
#include "util/profile/sort-keys.h"

#define DEFAULT_TIME_QUANTUM_NS (100 * NSEC_PER_MSEC)

int sort_keys__find(const struct sort_keys *keys, const char *name)
{
	for (size_t i = 0; i < keys->nr; i++)
		if (!strcmp(keys->at[i].name, name))
			return (int)i;
	return -1;
}

static int reject_key(const struct sort_keys *keys, const char *name, struct diag *diag)
{
	struct buf names __cleanup(buf__exit) = {};

	sort_key__list(&names);
	data_key__list(&names);
	diag__usage(diag, "unknown sort key '%s'", name);
	diag__hint(diag, "the keys are %s%s", buf__text(&names),
		   keys->session ? ", trace; or a tracepoint's [EVENT.]FIELD" : "");
	return -EUSAGE;
}

int sort_keys__append(struct sort_keys *keys, const struct sort_key *key, struct diag *diag)
{
	if (keys->nr == MAX_SORT_KEYS)
		return diag__usage(diag, "more than %d sort keys", MAX_SORT_KEYS);
	keys->at[keys->nr] = *key;
	keys->flags |= key->flags;
	return (int)keys->nr++;
}

int sort_keys__add(struct sort_keys *keys, const char *name, struct diag *diag)
{
	const struct sort_key *key = sort_key__named(name) ?: data_key__named(name);
	int index = sort_keys__find(keys, key ? key->name : name);
	struct sort_key field;

	if (index >= 0)
		return index;
	if (key)
		return sort_keys__append(keys, key, diag);
	if (!keys->session || !field_key__init(&field, name, keys->session))
		return reject_key(keys, name, diag);
	index = sort_keys__append(keys, &field, diag);
	if (index < 0)
		field_key__exit(&field);
	return index;
}

int sort_keys__check(const struct sort_keys *keys, struct diag *diag)
{
	for (size_t i = 0; i < keys->nr; i++)
		if (field_key__is_unknown(&keys->at[i]))
			return reject_key(keys, keys->at[i].name, diag);
	return 0;
}

void sort_keys__exit(struct sort_keys *keys)
{
	for (size_t i = 0; i < keys->nr; i++)
		field_key__exit(&keys->at[i]);
}

static bool needs_thread(const struct sort_key *key)
{
	return !(key->flags & (KEY_OF_FRAME | KEY_IS_PARENT)) && strcmp(key->name, "comm") &&
	       strcmp(key->name, "event");
}

void sort_keys__prepare(struct sort_keys *keys, struct profile_opts *opts)
{
	int time = sort_keys__find(keys, "time");

	if (time >= 0)
		keys->at[time].argument = keys->time_quantum_ns ?: DEFAULT_TIME_QUANTUM_NS;
	opts->symbols |= keys->flags & (KEY_NEEDS_SYMBOLS | KEY_NEEDS_LINES);
	opts->stacks |= keys->flags & (KEY_IS_PARENT | KEY_NEEDS_WAITS);
	opts->parallelism |= keys->flags & KEY_NEEDS_PARALLELISM;
	opts->needs_waits |= keys->flags & KEY_NEEDS_WAITS;
	opts->by_comm = true;
	for (struct sort_key *key = keys->at; key < keys->at + keys->nr; key++) {
		opts->by_comm &= !needs_thread(key);
		if (key->get)
			opts->fields[opts->nr_fields++] = (struct profile_field){ key->get, key };
	}
}

void cells__init(struct cells *cells)
{
	*cells = (struct cells){};
	shared_hash__init(&cells->table, sizeof(struct cell));
}

/* What a cell is interned by, followed by the text of a CELL_TEXT. */
struct cell_key {
	u64 kind_and_mode, number;
	const char *key_name; /* a label is no part of a number, so those of two keys must differ */
};

static struct cell describe(struct cell_builder *builder, const struct sort_key *key,
			    const struct sort_input *input)
{
	struct cell cell = { CELL_ABSENT };

	builder->scratch.size = builder->key.size = 0;
	if (!key->sample_type || evsel__has(input->entry->evsel, key->sample_type))
		cell = key->describe(key, input, &builder->scratch);
	buf__add(&builder->key,
		 (&(struct cell_key){ cell.kind << 8 | cell.mode, cell.number,
				      cell.kind == CELL_TEXT ? NULL : key->name }),
		 sizeof(struct cell_key));
	if (cell.kind == CELL_TEXT)
		buf__add_text(&builder->key, cell.text);
	return cell;
}

/* Most frames are in one binary, and the lock of that cell would be contended. */
static bool is_previous(const struct cells *cells, const struct cell_builder *builder)
{
	return builder->previous && hash__key_size(builder->previous) == builder->key.size &&
	       !memcmp(shared_hash__get_key(&cells->table, builder->previous), builder->key.data,
		       builder->key.size);
}

const struct cell *cells__intern(struct cells *cells, struct cell_builder *builder,
				 const struct sort_key *key, const struct sort_input *input)
{
	struct cell described = describe(builder, key, input), *cell;
	bool has_label = described.kind != CELL_TEXT && described.text, is_new;

	if (!has_label && is_previous(cells, builder))
		return builder->previous;
	cell = shared_hash__lock(&cells->table, builder->key.data, builder->key.size, &is_new);
	if (is_new)
		*cell = described;
	if (is_new && described.kind == CELL_TEXT)
		cell->text = (const char *)shared_hash__get_key(&cells->table, cell) +
			     sizeof(struct cell_key);
	/* The last label stays: a thread is known by the name that it ended with. */
	if (has_label)
		cell->text =
			hash__intern_text(&cells->labels, described.text, strlen(described.text));
	shared_hash__unlock(&cells->table, cell);
	return builder->previous = cell;
}

void cells__exit(struct cells *cells)
{
	shared_hash__exit(&cells->table);
	hash__exit(&cells->labels);
}

void cell_builder__exit(struct cell_builder *builder)
{
	buf__exit(&builder->key);
	buf__exit(&builder->scratch);
}

int cell__compare(const struct cell *a, const struct cell *b)
{
	if (a == b)
		return 0;
	if (a->kind != b->kind)
		return compare(a->kind, b->kind);
	if (a->kind == CELL_NUMBER)
		return compare((s64)a->number, (s64)b->number);
	return (a->kind == CELL_TEXT ? strcmp(a->text, b->text) : compare(a->number, b->number)) ?:
		       compare(a->mode, b->mode);
}
