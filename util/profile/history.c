// SPDX-License-Identifier: GPL-2.0-only
/*
 * Old samples fade by being dropped at random, each with the same probability. Scaling the entries
 * would do as well, but they would have to be cut off somewhere, and that takes the most from a
 * function whose samples are spread over many stacks. This way every share is unbiased, counts stay
 * whole, and there are never more entries than surviving samples.
 */
#include "util/profile/history.h"

#include <stdlib.h>

struct history_cost {
	u64 samples, period;
};

struct history_key {
	const struct evsel *evsel;
	const struct thread *thread; /* in history->threads */
	const struct frame *self;
	u32 is_hidden;
	u32 nr_frames;
	u64 words[]; /* the fields, and then the frames */
};

static const char *intern_name(struct history *history, const char *name)
{
	return hash__intern_text(&history->names, name, strlen(name));
}

/* The copy has the names and ids that sort keys read, and no maps. */
static const struct thread *intern_thread(struct history *history, const struct thread *thread)
{
	const struct thread copy = {
		.comm = intern_name(history, thread__final_comm(thread)),
		.process_comm = intern_name(history, thread__final_process_comm(thread)),
		.machine = thread->machine,
		.pid = history->drops_ids ? -1 : thread->pid,
		.tid = history->drops_ids ? -1 : thread->tid,
		.has_comm = true,
	};

	return hash__key(&history->threads,
			 hash__intern(&history->threads, &copy, sizeof(copy), NULL));
}

/* @key holds a struct history_key, whose thread may be any. */
static void add_cost(struct history *history, struct buf *key, struct history_cost cost)
{
	struct history_key *head = (struct history_key *)key->data;
	struct history_cost *sum;

	history->entries.value_size = sizeof(*sum);
	head->thread = intern_thread(history, head->thread);
	sum = hash__intern(&history->entries, key->data, key->size, NULL);
	sum->samples += cost.samples;
	sum->period += cost.period;
}

void history__add(struct history *history, const struct profile *profile)
{
	struct buf key __cleanup(buf__exit) = {};

	history->nr_fields = profile->opts.nr_fields;
	vec__for_each(each, &profile->entries) {
		const struct profile_entry *entry = *each;
		const struct history_key head = { entry->evsel, entry->thread, entry->self,
						  entry->hidden, entry->stack->nr };

		key.size = 0;
		buf__add(&key, &head, sizeof(head));
		buf__add(&key, entry->fields, history->nr_fields * sizeof(u64));
		buf__add(&key, entry->stack->frames, head.nr_frames * sizeof(entry->self));
		add_cost(history, &key, (struct history_cost){ entry->samples, entry->period });
	}
}

void history__decay(struct history *younger, const struct history *history, double survival)
{
	struct buf key __cleanup(buf__exit) = {};
	const struct history_cost *cost;

	younger->nr_fields = history->nr_fields;
	memcpy(younger->random_state, history->random_state, sizeof(history->random_state));
	hash__for_each(cost, &history->entries) {
		u64 samples =
			(u64)((double)cost->samples * survival + erand48(younger->random_state));
		double period = (double)cost->period / (double)cost->samples * (double)samples;

		if (!samples)
			continue;
		key.size = 0;
		buf__add(&key, hash__key(&history->entries, cost), hash__key_size(cost));
		add_cost(younger, &key, (struct history_cost){ samples, (u64)(period + 0.5) });
	}
}

static const struct stack *create_stack(const struct history_key *key, size_t nr_fields,
					struct arena *arena)
{
	size_t frames_size = key->nr_frames * sizeof(key->self);
	struct stack *stack = arena__alloc(arena, sizeof(*stack) + frames_size);

	*stack = (struct stack){ .self = key->self, .nr = key->nr_frames };
	memcpy(stack->frames, key->words + nr_fields, frames_size);
	return stack;
}

void history__list(const struct history *history, const struct profile *query,
		   struct profile *result)
{
	size_t fields_size = history->nr_fields * sizeof(u64);
	const struct history_cost *cost;

	result->session = query->session;
	result->opts = query->opts;
	hash__for_each(cost, &history->entries) {
		const struct history_key *key = hash__key(&history->entries, cost);
		struct profile_entry *entry =
			arena__alloc(&result->arena, sizeof(*entry) + fields_size);

		*entry = (struct profile_entry){
			.samples = cost->samples,
			.period = cost->period,
			.first = hash__id(cost),
			.hidden = key->is_hidden,
			.thread = key->thread,
			.stack = create_stack(key, history->nr_fields, &result->arena),
			.self = key->self,
			.evsel = key->evsel,
		};
		memcpy(entry->fields, key->words, fields_size);
		vec__push(&result->entries, entry);
	}
}

void history__exit(struct history *history)
{
	hash__exit(&history->entries);
	hash__exit(&history->threads);
	hash__exit(&history->names);
}
