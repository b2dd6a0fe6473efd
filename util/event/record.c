// SPDX-License-Identifier: GPL-2.0-only
#include "util/event/record.h"

#include <sys/mman.h>

struct view {
	const u8 *data;
	size_t size;
	bool swap;
	bool too_short;
	struct arena *scratch;
};

static u64 number_at(struct view *view, size_t offset, size_t size)
{
	if (offset + size > view->size) {
		view->too_short = true;
		return 0;
	}
	return size == 8 ? load_u64(view->data + offset, view->swap) :
	       size == 4 ? load_u32(view->data + offset, view->swap) :
	       size == 2 ? load_u16(view->data + offset, view->swap) :
			   view->data[offset];
}

/* A string ends its record. Some writers leave out the NUL. */
static const char *text_at(struct view *view, size_t offset)
{
	const char *text = (const char *)view->data + min(offset, view->size);
	size_t capacity = view->size - min(offset, view->size);

	view->too_short |= offset > view->size;
	return memchr(text, 0, capacity) ? text : arena__strndup(view->scratch, text, capacity);
}

static const u64 *words_at(struct view *view, size_t offset, u64 nr)
{
	u64 *words;

	view->too_short |= nr > view->size / sizeof(u64);
	nr = view->too_short ? 0 : nr;
	words = arena__alloc(view->scratch, nr * sizeof(u64));
	for (u64 i = 0; i < nr; i++)
		words[i] = number_at(view, offset + i * sizeof(u64), sizeof(u64));
	return words;
}

/* These read a member of one of libperf's structs, which cannot be cast to in place. */
#define NUMBER(layout, member)                                         \
	number_at(view, offsetof(struct perf_record_##layout, member), \
		  sizeof(((struct perf_record_##layout *)0)->member))
#define TEXT(layout, member) text_at(view, offsetof(struct perf_record_##layout, member))

static void parse_mmap(struct view *view, struct record *record)
{
	struct mmap_record *mmap = &record->mmap;

	*mmap = (struct mmap_record){
		.pid = NUMBER(mmap, pid),
		.tid = NUMBER(mmap, tid),
		.start = NUMBER(mmap, start),
		.size = NUMBER(mmap, len),
		.pgoff = NUMBER(mmap, pgoff),
	};
	if (record->type == PERF_RECORD_MMAP) {
		mmap->prot =
			PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
		mmap->path = TEXT(mmap, filename);
		return;
	}
	mmap->prot = NUMBER(mmap2, prot);
	mmap->flags = NUMBER(mmap2, flags);
	mmap->path = TEXT(mmap2, filename);
	if (!(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		mmap->major = NUMBER(mmap2, maj);
		mmap->minor = NUMBER(mmap2, min);
		mmap->inode = NUMBER(mmap2, ino);
		mmap->generation = NUMBER(mmap2, ino_generation);
	} else if (!view->too_short) {
		mmap->build_id =
			build_id__of(view->data + offsetof(struct perf_record_mmap2, build_id),
				     NUMBER(mmap2, build_id_size));
	}
}

static void parse_namespaces(struct view *view, struct namespaces_record *namespaces)
{
	u64 nr = NUMBER(namespaces, nr_namespaces);

	namespaces->pid = NUMBER(namespaces, pid);
	namespaces->tid = NUMBER(namespaces, tid);
	namespaces->nr = min(nr, NR_NAMESPACES);
	namespaces->links = (const void *)words_at(
		view, offsetof(struct perf_record_namespaces, link_info), 2 * namespaces->nr);
}

static void parse_deferred(struct view *view, struct deferred_record *deferred)
{
	const size_t start = sizeof(struct perf_event_header);

	deferred->cookie = number_at(view, start, sizeof(u64));
	deferred->nr = number_at(view, start + sizeof(u64), sizeof(u64));
	deferred->addresses = words_at(view, start + 2 * sizeof(u64), deferred->nr);
}

static void parse_body(struct view *view, struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		parse_mmap(view, record);
		break;
	case PERF_RECORD_COMM:
		record->comm = (struct comm_record){ NUMBER(comm, pid), NUMBER(comm, tid),
						     TEXT(comm, comm) };
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->task = (struct task_record){ NUMBER(fork, pid), NUMBER(fork, ppid),
						     NUMBER(fork, tid), NUMBER(fork, ptid) };
		break;
	case PERF_RECORD_LOST:
		record->lost = (struct lost_record){ NUMBER(lost, id), NUMBER(lost, lost) };
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = (struct lost_record){ 0, NUMBER(lost_samples, lost) };
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		record->throttle = (struct throttle_record){ NUMBER(throttle, time),
							     NUMBER(throttle, stream_id) };
		break;
	case PERF_RECORD_SWITCH:
		record->context_switch = (struct switch_record){ -1, -1 };
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->context_switch = (struct switch_record)
		{
			NUMBER(switch, next_prev_pid), NUMBER(switch, next_prev_tid)
		};
		break;
	case PERF_RECORD_KSYMBOL:
		record->ksymbol =
			(struct ksymbol_record){ NUMBER(ksymbol, addr), NUMBER(ksymbol, len),
						 NUMBER(ksymbol, ksym_type), NUMBER(ksymbol, flags),
						 TEXT(ksymbol, name) };
		break;
	case PERF_RECORD_CGROUP:
		record->cgroup = (struct cgroup_record){ NUMBER(cgroup, id), TEXT(cgroup, path) };
		break;
	case PERF_RECORD_NAMESPACES:
		parse_namespaces(view, &record->namespaces);
		break;
	case PERF_RECORD_AUX:
		record->aux = (struct aux_record){ NUMBER(aux, aux_offset), NUMBER(aux, aux_size),
						   NUMBER(aux, flags) };
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		parse_deferred(view, &record->deferred);
		break;
	default:
		break;
	}
}

static inline size_t get_size(u64 fields, u64 field)
{
	return fields & field ? sizeof(u64) : 0;
}

/* The id lies at a fixed distance from the end, the same for every event. */
static const struct evsel *find_event(const struct evlist *evlist, struct view *view)
{
	const struct evsel *first = evlist->events.at[0];
	u64 fields = first->attr.sample_type;
	size_t distance = sizeof(u64);

	if (evlist->events.nr == 1 || !first->id_offset || !first->attr.sample_id_all)
		return first;
	if (!(fields & PERF_SAMPLE_IDENTIFIER))
		distance +=
			get_size(fields, PERF_SAMPLE_STREAM_ID) + get_size(fields, PERF_SAMPLE_CPU);
	if (view->size < distance)
		return first;
	return evlist__find_id(evlist, number_at(view, view->size - distance, sizeof(u64))) ?:
											      first;
}

/* The sample_id fields end the record. One that a recorder made up may overlap them. */
static void parse_trailer(const struct view *view, struct record *record)
{
	u64 fields = record->evsel->attr.sample_type;
	size_t time_at = get_size(fields, PERF_SAMPLE_TID);
	size_t cpu_at = time_at + get_size(fields, PERF_SAMPLE_TIME) +
			get_size(fields, PERF_SAMPLE_ID) + get_size(fields, PERF_SAMPLE_STREAM_ID);
	size_t size = cpu_at + get_size(fields, PERF_SAMPLE_CPU) +
		      get_size(fields, PERF_SAMPLE_IDENTIFIER);
	const u8 *trailer;

	if (view->size < sizeof(struct perf_event_header) + size)
		return;
	trailer = view->data + view->size - size;
	if (fields & PERF_SAMPLE_TID) {
		record->pid = load_u32(trailer, view->swap);
		record->tid = load_u32(trailer + sizeof(u32), view->swap);
	}
	if (fields & PERF_SAMPLE_TIME)
		record->time = load_u64(trailer + time_at, view->swap);
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = load_u32(trailer + cpu_at, view->swap);
}

int evlist__parse_record(const struct evlist *evlist, const void *data, struct arena *scratch,
			 struct record *record)
{
	struct cursor header = cursor__over(data, sizeof(struct perf_event_header), evlist->swap);
	struct view view = { .data = data, .swap = evlist->swap, .scratch = scratch };

	/* Clearing the union too would double the cost of a SWITCH record. */
	memset(record, 0, offsetof(struct record, mmap));
	record->pid = record->tid = record->cpu = -1;
	record->type = cursor__u32(&header);
	record->misc = cursor__u16(&header);
	view.size = cursor__u16(&header);
	if (!evlist->events.nr)
		return -EBADMSG;
	record->evsel = find_event(evlist, &view);
	if (record->evsel->attr.sample_id_all)
		parse_trailer(&view, record);
	parse_body(&view, record);
	if (record->type == PERF_RECORD_LOST)
		record->evsel = evlist__find_id(evlist, record->lost.id) ?: record->evsel;
	return view.too_short ? -EBADMSG : 0;
}
