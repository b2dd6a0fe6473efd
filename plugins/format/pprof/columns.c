// SPDX-License-Identifier: GPL-2.0-only
#include "columns.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static char *join(const char *name, size_t length, const char *suffix)
{
	struct perfx_buf joined = {};

	perfx_buf__add(&joined, name, length);
	perfx_buf__add(&joined, suffix, strlen(suffix) + 1);
	return joined.data;
}

static uint32_t *get_use_count(struct perfx_hash *table, const char *name, size_t length)
{
	return perfx_hash__intern(table, name, length, NULL);
}

/*
 * Pyroscope rejects a type that has '-', and both it and Parca split their ids at ':'. So this
 * keeps only letters and digits, and puts '_' between their runs.
 */
static void add_type_name(struct perfx_buf *type, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (!isalnum((unsigned char)name[i]))
			continue;
		if (type->size && !isalnum((unsigned char)name[i - 1]))
			perfx_buf__add(type, "_", 1);
		perfx_buf__add(type, &name[i], 1);
	}
	if (!type->size)
		perfx_buf__add_text(type, "event");
}

/* @names is a list such as "one two". */
static bool has_base_name(const struct perfx_event *event, const char *names)
{
	const char *name = perfx_event__common_name(event);
	size_t length = strcspn(name, ":/");

	for (size_t size; *names; names += size + !!names[size]) {
		size = strcspn(names, " ");
		if (size == length && !memcmp(names, name, length))
			return true;
	}
	return false;
}

/* Returns the only column whose event is among @names, or NULL. */
static const struct column *find_only_column(const struct columns *columns, const char *names)
{
	const struct column *found = NULL;

	for (size_t i = 0; i < columns->list.nr; i++) {
		if (!has_base_name(columns->list.at[i].event, names))
			continue;
		if (found)
			return NULL;
		found = &columns->list.at[i];
	}
	return found;
}

/* Makes @type differ from those in @used, and adds it to them. */
static void make_unique(struct perfx_hash *used, struct perfx_buf *type)
{
	uint32_t *nr_uses = get_use_count(used, type->data, type->size);
	size_t length = type->size;

	for (bool is_new = !(*nr_uses)++; !is_new; *nr_uses += !is_new) {
		type->size = length;
		perfx_buf__printf(type, "_%u", *nr_uses);
		is_new = !(*get_use_count(used, type->data, type->size))++;
	}
}

/*
 * Modifiers stay only where they alone tell two events apart, so that more profiles merge. The
 * event that measures CPU time gets Go's names, by which the compiler and the stores know it.
 */
static void name_columns(struct columns *columns)
{
	const struct column *cpu = find_only_column(columns, "cpu-clock task-clock") ?:
					   find_only_column(columns, "cycles cpu-cycles");
	struct perfx_hash *bases = perfx_hash__new(sizeof(uint32_t));
	struct perfx_hash *used = perfx_hash__new(sizeof(uint32_t));
	AUTO_FREE struct perfx_buf type = {};

	for (size_t i = 0; i < columns->list.nr; i++) {
		size_t length;
		const char *name = perfx_event__canonical_name(columns->list.at[i].event, &length);

		++*get_use_count(bases, name, length);
	}
	for (size_t i = 0; i < columns->list.nr; i++) {
		struct column *column = &columns->list.at[i];
		bool is_clock = perfx_event__is_clock(column->event);
		size_t length;
		const char *name = perfx_event__canonical_name(column->event, &length);

		type.size = 0;
		if (column == cpu && is_clock)
			perfx_buf__add_text(&type, "cpu");
		else
			add_type_name(&type, name,
				      *get_use_count(bases, name, length) > 1 ? strlen(name) :
										length);
		make_unique(used, &type);
		if (perfx_event__has_sample_counts(column->event))
			column->samples_type = column == cpu ?
						       join("", 0, "samples") :
						       join(type.data, type.size, "_samples");
		column->period_type = join(type.data, type.size, "");
		column->period_unit = is_clock			       ? "nanoseconds" :
				      perfx_event__unit(column->event) ?:
									 "count";
	}
	perfx_hash__delete(used);
	perfx_hash__delete(bases);
}

/* An event that got no samples keeps its column: pprof merges only profiles of the same types. */
void columns__init(struct columns *columns, struct perfx_session *session,
		   const struct total *totals)
{
	const struct total *preferred = totals__find_main(totals);
	size_t nr_events = perfx_session__nr_events(session);

	*columns = (struct columns){ .by_event_index = perfx__zalloc(nr_events, sizeof(uint32_t)) };
	for (size_t i = 0; i < nr_events; i++) {
		const struct perfx_event *event = totals[i].event;

		if (!totals[i].samples && (perfx_event__is_sideband(event) ||
					   !perfx_session__keeps_event(session, event)))
			continue;
		if (&totals[i] == preferred)
			columns->preferred = columns->list.nr;
		columns->by_event_index[i] = columns->list.nr;
		*perfx_array__add(&columns->list) = (struct column){ event };
	}
	name_columns(columns);
}

void columns__init_by_attr(struct columns *columns, const struct perfx_input *input)
{
	AUTO_FREE struct perfx_buf name = {};
	unsigned int nr_unnamed = 0;

	*columns = (struct columns){ .by_attr = perfx_hash__new(sizeof(uint32_t)) };
	for (size_t i = 0; i < input->nr_events; i++) {
		const struct perfx_event *event = input->events[i];

		name.size = 0;
		if (perfx_event__is_unnamed(event))
			perfx_buf__printf(&name, "event_%u", nr_unnamed++);
		else
			perfx_buf__add_text(&name, perfx_event__name(event));
		*(uint32_t *)perfx_hash__intern(columns->by_attr, &event, sizeof(void *), NULL) = i;
		*perfx_array__add(&columns->list) = (struct column){
			.event = event,
			.samples_type = join(name.data, name.size, "_sample"),
			.period_type = join(name.data, name.size, "_event"),
			.period_unit = "count",
		};
		columns->preferred = i;
	}
}

void columns__exit(struct columns *columns)
{
	for (size_t i = 0; i < columns->list.nr; i++) {
		free(columns->list.at[i].samples_type);
		free(columns->list.at[i].period_type);
	}
	free(columns->list.at);
	free(columns->by_event_index);
	perfx_hash__delete(columns->by_attr);
}

uint32_t columns__find(const struct columns *columns, const struct perfx_event *event)
{
	const uint32_t *column;

	if (!columns->by_attr)
		return columns->by_event_index[perfx_event__index(event)];
	/* What was decoded from hardware trace has no attr of its own, and counts as the first. */
	column = perfx_hash__find(columns->by_attr, &event, sizeof(void *));
	return column ? *column : 0;
}
