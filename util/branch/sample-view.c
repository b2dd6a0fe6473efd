// SPDX-License-Identifier: GPL-2.0-only
#include "util/branch/sample-view.h"

#define MAX_LEAF_DISTANCE 4096 /* bytes */

/* The last window with code of the target with @id if @thread has it, or else an empty one. */
static struct window get_last_window(const struct sample_view *view, const struct thread *thread,
				     u32 id)
{
	const struct window *window = &view->last_windows[id % NR_LAST_WINDOWS];

	if (window->code_id != id || window->maps != thread__get_maps_at(thread, window->start))
		return (struct window){};
	return *window;
}

/*
 * Translates every branch as if it were in @window, and returns the number of those that are not.
 * The loop has no conditional branch, since none could be predicted.
 */
static size_t translate_edges(struct sample_view *view, const struct branch *branches,
			      struct window window)
{
	struct branch *edges = view->edges.at;
	u32 *unlocated = view->unlocated.at;
	size_t nr_unlocated = 0;

	for (size_t i = 0, nr = view->edges.nr; i < nr; i++) {
		u64 from = branches[i].from, to = branches[i].to;

		edges[i] =
			(struct branch){ from - window.bias, to - window.bias, branches[i].flags };
		unlocated[nr_unlocated] = i;
		nr_unlocated += max(from - window.start, to - window.start) >= window.size;
	}
	return nr_unlocated;
}

/* The search of sample_view__read_edges(). */
struct edge_search {
	u32 id;
	u32 gap; /* the lowest greater id, less @id + 1. Ids up to @id wrap round to more. */
	bool has_any;
	u64 foreign_start, foreign_size; /* the last window that is not of the target */
};

static inline u64 locate_address(struct sample_view *view, const struct thread *thread,
				 struct edge_search *search, u64 address)
{
	const struct window *window = locator__window(&view->locator, thread, address);

	search->gap = min(search->gap, window->code_id - search->id - 1);
	if (unlikely(!search->has_any && window->code_id == search->id)) {
		view->last_windows[search->id % NR_LAST_WINDOWS] = *window;
		search->has_any = true;
	}
	if (window->code_id == search->id)
		return address - window->bias;
	search->foreign_start = window->start;
	search->foreign_size = window->size;
	return ADDRESS_FOREIGN;
}

bool sample_view__read_edges(struct sample_view *view, const struct sample *sample, u32 id,
			     u32 *next)
{
	struct edge_search search = { id, NO_CODE - id - 1 };
	const struct branch *branches = sample->branches;
	const struct thread *thread = sample->thread;
	struct branch *edges;
	size_t nr_unlocated;

	vec__extend(&view->edges, sample->branch_nr);
	vec__extend(&view->unlocated, sample->branch_nr);
	view->edges.nr = sample->branch_nr;
	edges = view->edges.at;
	nr_unlocated = translate_edges(view, branches, get_last_window(view, thread, id));
	search.has_any = nr_unlocated < sample->branch_nr;
	for (const u32 *index = view->unlocated.at; nr_unlocated--; index++) {
		u64 from = branches[*index].from, to = branches[*index].to;
		struct branch *edge = &edges[*index];

		if (max(from - search.foreign_start, to - search.foreign_start) <
		    search.foreign_size) {
			edge->from = edge->to = ADDRESS_FOREIGN;
		} else {
			edge->from = locate_address(view, thread, &search, from);
			edge->to = locate_address(view, thread, &search, to);
		}
	}
	*next = id + 1 + search.gap;
	return search.has_any;
}

/* A program's chain starts where the kernel was entered: that frame is no return address. */
static void copy_frames(struct sample_view *view, const struct target *target,
			const struct sample *sample)
{
	const struct named_stack *named = sample->named_stack;
	u32 nr = named ? named->nr : sample->callchain_nr;

	view->chain.nr = 0;
	vec__reserve(&view->chain, nr);
	for (u32 i = 0; i < nr; i++) {
		u64 address = named ? named->frames[i]->address : sample->callchain[i];

		if (address >= PERF_CONTEXT_MAX || (named && named->frames[i]->is_inlined) ||
		    (!view->chain.nr && !target->is_kernel && address__is_kernel(address)))
			continue;
		view->chain.at[view->chain.nr++] = address;
	}
}

static u64 locate_frame(struct sample_view *view, const struct target *target,
			const struct sample *sample, u64 address)
{
	return window__address(locator__window(&view->locator, sample->thread, address), target->id,
			       address);
}

static u64 locate_offset(const struct target *target, u64 file_offset)
{
	vec__for_each(segment, &target->code->file->segments)
		if (segment->type == PT_LOAD &&
		    file_offset - segment->file_offset < segment->file_size)
			return segment->address + file_offset - segment->file_offset;
	return ADDRESS_FOREIGN;
}

/* Whether @address can have been reached from the target of the newest branch. */
static bool follows_newest_branch(const struct sample_view *view, u64 address)
{
	u64 start = view->edges.at->to;

	return start != ADDRESS_FOREIGN && address != ADDRESS_FOREIGN &&
	       address - start < MAX_LEAF_DISTANCE;
}

/* perf 6.1 and older print the user frames of a call chain as offsets in their files. */
static bool has_file_offsets(struct sample_view *view, const struct target *target,
			     const struct sample *sample)
{
	u64 leaf = view->chain.at[0];

	if (input__has(&sample->thread->machine->input, INPUT_HAS_RECORDS) || target->is_kernel ||
	    leaf > UINT32_MAX)
		return false;
	if (!locator__window(&view->locator, sample->thread, leaf)->target)
		return true;
	/* The offsets of a large file overlap its fixed addresses. */
	return follows_newest_branch(view, locate_offset(target, leaf)) &&
	       !follows_newest_branch(view, locate_frame(view, target, sample, leaf));
}

/*
 * An offset does not name its file. The leaf is in @target if the newest branch leads there, and a
 * caller is if a call returns to that offset.
 */
static void locate_offsets(struct sample_view *view, const struct target *target,
			   const struct sample *sample)
{
	bool has_leaf =
		view->edges.at->to != ADDRESS_FOREIGN || address__is_kernel(sample->branches->to);

	vec__for_each(frame, &view->chain) {
		struct instruction *insn = code__at(target->code, locate_offset(target, *frame));

		if (insn &&
		    (frame == view->chain.at ? has_leaf : !!code__call_before(target->code, insn)))
			*frame = insn->address;
		else
			*frame = ADDRESS_FOREIGN;
	}
}

/* Each of the kernel's PERF_CONTEXT_* markers is a multiple of 32. */
bool sample__has_invalid_marker(const struct sample *sample)
{
	bool has_any = false;

	for (u32 i = 0; i < sample->callchain_nr; i++)
		has_any |= sample->callchain[i] >= PERF_CONTEXT_MAX && sample->callchain[i] % 32;
	return has_any;
}

bool sample_view__read_chain(struct sample_view *view, const struct sample *sample,
			     const struct target *target)
{
	copy_frames(view, target, sample);
	if (view->chain.nr && has_file_offsets(view, target, sample)) {
		locate_offsets(view, target, sample);
		return true;
	}
	vec__for_each(frame, &view->chain)
		*frame = locate_frame(view, target, sample, *frame);
	return false;
}

void sample_view__exit(struct sample_view *view)
{
	vec__exit(&view->edges);
	vec__exit(&view->chain);
	vec__exit(&view->unlocated);
}
