// SPDX-License-Identifier: GPL-2.0-only
/*
 * Records come as long sorted runs, one for each ring buffer that was emptied. So rather than sort
 * them, we keep a heap of runs: an entry costs a comparison or two, and is never moved.
 */
#include "util/session/merge.h"

#include "util/base/search.h"

static inline bool is_before(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

static void push_run(struct merge *merge, const struct run *run)
{
	size_t at = merge->heap.nr;

	vec__push(&merge->heap, *run);
	for (; at && is_before(run, &merge->heap.at[(at - 1) / 2]); at = (at - 1) / 2)
		merge->heap.at[at] = merge->heap.at[(at - 1) / 2];
	merge->heap.at[at] = *run;
}

static inline void sink_top(struct merge *merge)
{
	struct run *heap = merge->heap.at, sinking = heap[0];
	size_t at = 0, child;

	for (; (child = 2 * at + 1) < merge->heap.nr; at = child) {
		child += child + 1 < merge->heap.nr && is_before(&heap[child + 1], &heap[child]);
		if (is_before(&sinking, &heap[child]))
			break;
		heap[at] = heap[child];
	}
	if (at)
		heap[at] = sinking;
}

static size_t chunk_size(const struct chunk *chunk)
{
	return chunk->size + chunk->entries.nr * sizeof(struct entry);
}

static void spend(struct merge *merge, struct chunk *chunk)
{
	merge->queued_bytes -= chunk_size(chunk);
	chunk->next = merge->spent;
	merge->spent = chunk;
}

/* Whether machine__apply() can give a thread a new version for @entry. */
static inline bool changes_thread(const struct entry *entry)
{
	u32 type = entry->evsel ? PERF_RECORD_SAMPLE : ((const struct record *)entry->data)->type;

	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT || type == PERF_RECORD_KSYMBOL;
}

/* Packs the pid and tid that @record is about into a value of the heap. The kernel's pid is -1. */
static void *get_changed_task(const struct record *record)
{
	s32 pid = -1, tid = -1;

	if (record->type == PERF_RECORD_COMM) {
		pid = record->comm.pid;
		tid = record->comm.tid;
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		pid = record->task.pid;
		tid = record->task.tid;
	} else if (record->type != PERF_RECORD_KSYMBOL &&
		   record__cpumode(record) == PERF_RECORD_MISC_USER) {
		pid = record->mmap.pid;
		tid = record->mmap.tid;
	}
	return (void *)((uintptr_t)(u32)pid << 32 | (u32)tid);
}

static void add_run(struct merge *merge, struct chunk *chunk, const u32 *first_slice, size_t end)
{
	struct entry *entries = chunk->entries.at;
	size_t start = first_slice == chunk->slice_ends.at ? 0 : first_slice[-1];

	push_run(merge, &(struct run){ entries[start].time, merge->nr_runs_seen++, entries + start,
				       entries + end, first_slice, chunk });
	chunk->nr_runs++;
	if (entry__get_block(&entries[start]))
		merge->nr_runs_seen += entry__get_block(&entries[start])->nr_samples;
}

void merge__add(struct merge *merge, struct chunk *chunk)
{
	const struct entry *entries = chunk->entries.at;
	const u32 *first_slice;

	if (!chunk->slice_ends.nr)
		chunk__slice(chunk);
	merge->queued_bytes += chunk_size(chunk);
	chunk->nr_runs = 0;
	first_slice = chunk->slice_ends.at;
	vec__for_each(end, &chunk->slice_ends) {
		const struct entry *last = &entries[*end - 1];

		if (unlikely(changes_thread(last)))
			heap__push(&merge->changes, last->time, get_changed_task(last->data));
		if (*end < chunk->entries.nr && last[1].time >= last->time)
			continue;
		add_run(merge, chunk, first_slice, *end);
		first_slice = end + 1;
	}
	if (!chunk->nr_runs)
		spend(merge, chunk);
}

static void drop_top(struct merge *merge)
{
	struct run *top = merge->heap.at;

	if (!--top->chunk->nr_runs)
		spend(merge, top->chunk);
	*top = merge->heap.at[--merge->heap.nr];
}

size_t merge__count_alike(struct merge *merge, u64 time_limit)
{
	struct run *top = merge->heap.at;
	size_t index = top->next - top->chunk->entries.at, nr;

	if (merge->changes.nr && merge->changes.at->key <= top->time)
		return 1;
	if (merge->changes.nr)
		time_limit = min(time_limit, merge->changes.at->key - 1);
	while (*top->slice_end <= index)
		top->slice_end++;
	nr = *top->slice_end - index;
	if (top->next[nr - 1].time > time_limit)
		nr = search__count_up_to(top->next, nr, sizeof(struct entry),
					 offsetof(struct entry, time), time_limit);
	return nr ?: 1;
}

static bool affects_thread(const void *change, const struct entry *origin)
{
	s32 pid = (s32)((uintptr_t)change >> 32), tid = (s32)(uintptr_t)change;

	return origin->pid == pid || origin->tid == tid || origin->pid == -1 || pid == -1;
}

/* Searches the subtree at @index of the heap of changes. */
static bool find_change(const struct heap *changes, size_t index, const struct sample_block *block)
{
	if (index >= changes->nr || changes->at[index].key > block->newest_time)
		return false;
	/* Of changes with equal times, the heap may have dropped another than was taken. */
	if (changes->at[index].key <= block->header.time)
		return true;
	for (u32 i = 0; i < block->nr_origins; i++)
		if (affects_thread(changes->at[index].value, &block->origins[i]))
			return true;
	return find_change(changes, 2 * index + 1, block) ||
	       find_change(changes, 2 * index + 2, block);
}

bool merge__has_change_during(const struct merge *merge, const struct sample_block *block)
{
	return find_change(&merge->changes, 0, block);
}

void merge__pop(struct merge *merge, size_t nr)
{
	struct run *top = merge->heap.at;

	if (unlikely(changes_thread(top->next)))
		heap__pop(&merge->changes);
	top->next += nr;
	if (likely(top->next < top->end))
		top->time = top->next->time;
	else
		drop_top(merge);
	sink_top(merge);
}

void merge__expand_block(struct merge *merge, struct chunk *chunk)
{
	u64 nr_runs_seen = merge->nr_runs_seen;

	/* Among equal times, the samples keep the block's position. */
	merge->nr_runs_seen = merge->heap.at->serial;
	merge__pop(merge, 1);
	merge__add(merge, chunk);
	merge->nr_runs_seen = nr_runs_seen;
}

void merge__exit(struct merge *merge)
{
	while (merge->heap.nr)
		drop_top(merge);
	vec__exit(&merge->heap);
	vec__exit(&merge->changes);
}
