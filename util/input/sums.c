// SPDX-License-Identifier: GPL-2.0-only
#include "util/input/sums.h"

#define SUMS_PER_CHUNK 4096

static void decode_sum(const struct evsel *, const void *data, struct arena *,
		       struct sample *sample)
{
	const struct stack_sum *sum = data;
	const struct sum_origin *origin = sum->origin;
	const struct named_frame *leaf = origin->stack->frames[0];

	sample->period = sum->period;
	sample->nr_repeats = max(sum->nr_samples, 1) - 1;
	sample->pid = origin->pid;
	sample->tid = origin->tid;
	sample->cpu = origin->cpu;
	sample->misc = named_frame__cpumode(leaf);
	sample->ip = leaf->address;
	sample->named_stack = origin->stack;
}

static void name_thread(struct sums_source *sums, s32 pid, s32 tid, const char *comm,
			struct chunk *chunk)
{
	const char **current =
		hash__intern(&sums->comms, (s32[]){ pid, tid }, 2 * sizeof(s32), NULL);

	if (*current && !strcmp(*current, comm))
		return;
	*current = comm;
	chunk__add_implied_comm(chunk, sums->input->evlist.events.at[0], 0,
				(struct comm_record){ pid, tid, comm });
}

static void add_entry(struct sums_source *sums, const struct stack_sum *sum, struct chunk *chunk)
{
	const struct sum_origin *origin = sum->origin;

	if (origin->process_comm && origin->pid >= 0 && origin->pid != origin->tid)
		name_thread(sums, origin->pid, origin->pid, origin->process_comm, chunk);
	if (sums->has_comms)
		name_thread(sums, origin->pid, origin->tid,
			    origin->comm		 ?:
				    origin->process_comm ?:
							   "[unknown]",
			    chunk);
	vec__push(&chunk->entries, (struct entry){ 0, sum, sum->evsel, origin->pid, origin->tid });
}

static int read_sums(struct source *source, struct chunk *chunk)
{
	struct sums_source *sums = container_of(source, struct sums_source, source);
	size_t end = min(sums->nr_read + SUMS_PER_CHUNK, sums->sums.nr);

	while (sums->nr_read < end)
		add_entry(sums, &sums->sums.at[sums->nr_read++], chunk);
	source->finished = end == sums->sums.nr;
	return 0;
}

static void delete_sums(struct source *source)
{
	struct sums_source *sums = container_of(source, struct sums_source, source);

	arena__exit(&sums->arena);
	vec__exit(&sums->sums);
	hash__exit(&sums->comms);
	free(sums);
}

int sums_source__open(struct sums_source **result, struct input *input, struct buf *bytes)
{
	struct sums_source *sums = *result = mem__zalloc(1, sizeof(*sums));
	int err = stream__read_all(&input->stream, bytes, PROFILE_MAX_SIZE);

	sums->source.read = read_sums;
	sums->source.delete = delete_sums;
	sums->source.flush_limit = FLUSH_LIMIT_END;
	sums->input = input;
	sums->comms = HASH_OF(const char *);
	input->traits = INPUT_HAS_SUMS;
	vec__push(&input->sources, &sums->source);
	if (err == -EFBIG)
		return diag__error(input->diag, err, "the profile '%s' is larger than %lu GiB",
				   input->name, PROFILE_MAX_SIZE / GiB);
	return err ? diag__cannot(input->diag, err, "read", input->name) : 0;
}

struct evsel *sums_source__add_event(struct sums_source *sums, const char *name, bool is_time,
				     u64 fields)
{
	struct perf_event_attr attr = {
		.type = is_time ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | fields,
	};
	struct evsel *evsel = evlist__add(&sums->input->evlist, &attr);

	evsel__set_name(evsel, name, strlen(name));
	evsel->decode = decode_sum;
	return evsel;
}

struct sum_origin *sums_source__new_origin(struct sums_source *sums,
					   const struct named_frame *const *frames,
					   size_t nr_frames)
{
	static const struct named_frame unknown_frame;
	struct sum_origin *origin = arena__alloc(&sums->arena, sizeof(*origin));
	struct named_stack *stack =
		arena__alloc(&sums->arena, sizeof(*stack) + max(nr_frames, 1) * sizeof(*frames));

	stack->nr = 0;
	for (size_t i = 0; i < nr_frames; i++)
		if (!frames[i]->is_inlined || !sums->input->omits_inlines)
			stack->frames[stack->nr++] = frames[i];
	if (!stack->nr)
		stack->frames[stack->nr++] = &unknown_frame;
	*origin = (struct sum_origin){ stack, .pid = -1, .tid = -1, .cpu = -1 };
	return origin;
}

int sums_source__check_totals(const struct sums_source *sums)
{
	const struct input *input = sums->input;
	struct {
		s64 period, nr_samples;
	} *totals = mem__zalloc(input->evlist.events.nr, sizeof(*totals));
	int err = 0;

	for (size_t i = 0; i < sums->sums.nr && !err; i++) {
		const struct stack_sum *sum = &sums->sums.at[i];
		auto total = &totals[sum->evsel->index];

		if (ckd_add(&total->period, total->period, sum->period) ||
		    ckd_add(&total->nr_samples, total->nr_samples, sum->nr_samples))
			err = diag__error(input->diag, -EOVERFLOW,
					  "the values of '%s' in '%s' add up to 2^63 or more",
					  sum->evsel->name, input->name);
	}
	free(totals);
	return err;
}
