// SPDX-License-Identifier: GPL-2.0-only
#include "util/profile/sort-fields.h"

#include "util/tracepoint/field.h"
#include "util/tracepoint/print.h"

/* Zeroed for an event that the key does not mean. */
struct field_reader {
	struct field_set set;
	bool is_payload;
	const struct format_spec *spec; /* for a field that its format prints by name */
};

/* What one worker has met. */
struct field_shard {
	struct hash readers; /* by event */
	struct hash values;  /* a value's type and content to its struct cell */
	struct buf key;
} __unshared;

struct field_key {
	char *name;
	char *event; /* NULL for any */
	const char *names[2];
	bool is_payload; /* the key is "trace" */
	bool is_in_a_format;
	unsigned int nr_shards;
	struct field_shard shards[];
};

static struct field_key *get_state(const struct sort_key *key)
{
	return (struct field_key *)(uintptr_t)key->argument;
}

static bool means(const struct field_key *key, const struct evsel *evsel)
{
	return (key->is_payload ? evsel->format || evsel->raw_is_text :
				  evsel__may_have_field(evsel, *key->names)) &&
	       (!key->event || evsel__is_tracepoint(evsel, key->event) ||
		evsel__is_named(evsel, key->event));
}

static struct cell get_cell(const struct field_value *value, const char *text)
{
	if (value->type == FIELD_SIGNED ||
	    (value->type == FIELD_UNSIGNED && (s64)value->number >= 0))
		return (struct cell){ CELL_NUMBER, .number = value->number };
	if (value->type == FIELD_UNSIGNED || value->type == FIELD_ADDRESS)
		return (struct cell){ CELL_ADDRESS, .number = value->number };
	return (struct cell){ CELL_TEXT, .text = text };
}

static void prepare_reader(struct field_reader *reader, const struct field_key *key,
			   const struct evsel *evsel)
{
	reader->is_payload = key->is_payload;
	if (key->is_payload)
		return;
	field_set__init(&reader->set, evsel, key->names);
	reader->spec = evsel__find_named_value(evsel, *key->names);
}

/* Gives a pointer to the value's cell, or NULL. */
static u64 get_field(const struct profile_field *field, struct worker *worker,
		     const struct sample *sample, const struct branch *branch)
{
	struct field_key *key = get_state(field->context);
	struct field_shard *shard = &key->shards[worker->index];
	struct field_value value = { FIELD_TEXT };
	struct field_reader *reader;
	struct cell *cell;
	bool is_new;

	reader = hash__intern(&shard->readers, &sample->evsel, sizeof(void *), &is_new);
	if (is_new && means(key, sample->evsel))
		prepare_reader(reader, key, sample->evsel);
	if (reader->set.nr)
		field_set__read(&reader->set, sample, &value);
	if (value.type == FIELD_ABSENT || !(reader->set.nr || reader->is_payload))
		return 0;
	if (reader->spec && field_value__is_number(&value))
		value = (struct field_value){ FIELD_TEXT };
	shard->key.size = 0;
	buf__add_char(&shard->key, (char)value.type);
	if (reader->is_payload)
		sample__print_payload(sample, sample__find_kernel_function, &shard->key);
	else if (reader->spec && !value.text)
		format_spec__print_value(reader->spec, sample, sample__find_kernel_function,
					 &shard->key);
	else
		field_value__format(&value, &shard->key);
	cell = hash__intern(&shard->values, shard->key.data, shard->key.size, &is_new);
	if (is_new)
		*cell = get_cell(&value, (const char *)hash__key(&shard->values, cell) + 1);
	return (uintptr_t)cell;
}

static struct cell describe_field(const struct sort_key *key, const struct sort_input *input,
				  struct buf *scratch)
{
	return input->field ? *(const struct cell *)(uintptr_t)input->field : (struct cell){};
}

/* Text and pipes show their events only as they are read. */
static bool may_be_recorded(struct field_key *key, const struct session *session)
{
	bool is_open = false;

	for (size_t i = 0; i < session__nr_machines(session); i++) {
		const struct input *input = &session__machine(session, i)->input;

		is_open |= !input__has(input, INPUT_HAS_FILE_HEADER);
		vec__for_each(evsel, &input->evlist.events)
			key->is_in_a_format |= (*evsel)->format && means(key, *evsel);
	}
	return is_open || key->is_in_a_format;
}

bool field_key__init(struct sort_key *key, const char *name, const struct session *session)
{
	unsigned int nr_shards = session__nr_workers(session);
	size_t size = sizeof(struct field_key) + nr_shards * sizeof(struct field_shard);
	struct field_key *state = mem__zalloc_lines(size);
	char *copy = mem__strdup(name), *dot = strrchr(copy, '.');

	*state = (struct field_key){
		.name = copy,
		.event = dot ? mem__strndup(copy, dot - copy) : NULL,
		.names = { dot ? dot + 1 : copy },
		.is_payload = !strcmp(name, "trace"),
		.nr_shards = nr_shards,
	};
	for (unsigned int i = 0; i < nr_shards; i++)
		state->shards[i] =
			(struct field_shard){ HASH_OF(struct field_reader), HASH_OF(struct cell) };
	*key = (struct sort_key){ copy,	     *state->names,  0,
				  get_field, describe_field, (uintptr_t)state };
	if (may_be_recorded(state, session))
		return true;
	field_key__exit(key);
	return false;
}

bool field_key__is_unknown(const struct sort_key *key)
{
	const struct field_key *state = get_state(key);

	if (key->get != get_field || state->is_in_a_format)
		return false;
	for (unsigned int i = 0; i < state->nr_shards; i++)
		if (hash__nr(&state->shards[i].values))
			return false;
	return true;
}

void field_key__exit(struct sort_key *key)
{
	struct field_key *state = get_state(key);

	if (key->get != get_field)
		return;
	for (unsigned int i = 0; i < state->nr_shards; i++) {
		hash__exit(&state->shards[i].readers);
		hash__exit(&state->shards[i].values);
		buf__exit(&state->shards[i].key);
	}
	free(state->name);
	free(state->event);
	free(state);
}
