// SPDX-License-Identifier: GPL-2.0-only
/*
 * A ring belongs to one event, and others on its CPU may be directed to it. Ours belong to an idle
 * event on perfx itself, which is in no recording. So they outlive any thread that is recorded,
 * and exist for CPUs that are offline.
 *
 * The kernel advances data_head after it has written a record, and does not write past data_tail,
 * which we advance after reading. Both count bytes from the start, and never wrap.
 *
 * A ring that is mapped read-only has no tail: the kernel overwrites its oldest records. It writes
 * such a ring backwards, so that data_head is the start of the newest record, and a reader can walk
 * from there towards the older ones.
 */
#include "util/live/rings.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/search.h"
#include "util/event/record.h"
#include "util/live/counters.h"

/* What kernel.perf_event_mlock_kb grants to any user for each CPU, by default. */
#define SMALLEST_DEFAULT (512 * KiB)
#define DEFAULT_TOTAL	 (256 * MiB)

/* Returns the ring buffer size per CPU, which is larger for stack copies and tracepoints. */
static u64 default_size(const struct live_events *events, int nr_cpus)
{
	u64 size = 2 * MiB;

	vec__for_each(event, &events->all)
		if ((*event)->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_RAW))
			size = 16 * MiB;
	while (size > SMALLEST_DEFAULT && size * nr_cpus > DEFAULT_TOTAL)
		size /= 2;
	return size;
}

static int map_ring(struct ring *ring, struct perf_event_attr *attr, u64 size)
{
	int protection = PROT_READ | (attr->write_backward ? 0 : PROT_WRITE);
	void *mapping;

	ring->fd = attr__open(attr, 0, (int)ring->cpu, -1, 0);
	if (ring->fd < 0)
		return ring->fd;
	mapping = mmap(NULL, getpagesize() + size, protection, MAP_SHARED, ring->fd, 0);
	if (mapping == MAP_FAILED)
		return -errno;
	ring->page = mapping;
	ring->size = size;
	return 0;
}

static int map_rings(struct rings *rings, const struct record_opts *opts,
		     const struct perf_cpu_map *cpus)
{
	struct perf_event_attr attr = {
		.watermark = 1,
		.wakeup_watermark = min(rings->size / 4, 1 * MiB),
		.write_backward = rings->is_overwritten,
		.use_clockid = opts->has_clock,
		.clockid = opts->clock,
	};
	struct perf_cpu cpu;
	int index;

	attr__make_idle(&attr);
	perf_cpu_map__for_each_cpu(cpu, index, cpus) {
		int err;

		vec__push(&rings->all, (struct ring){ cpu.cpu });
		err = map_ring(&vec__last(&rings->all), &attr, rings->size);
		if (err)
			return err;
	}
	return 0;
}

int rings__attach(const struct rings *rings, const struct live_events *events)
{
	vec__for_each(event, &events->all) {
		if ((*event)->attr.write_backward != rings->is_overwritten)
			continue;
		vec__for_each(counter, &(*event)->counters) {
			const struct ring *ring =
				search__floor(rings->all.at, rings->all.nr, cpu, counter->cpu);

			if (!counter->has_ring &&
			    ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
				return diag__error(events->diag, -errno,
						   "cannot attach '%s' to a ring buffer: %s",
						   (*event)->name, strerror(errno));
			counter->has_ring = true;
		}
	}
	return 0;
}

static bool has_writer(const struct live_events *events, bool is_overwritten)
{
	vec__for_each(event, &events->all)
		if ((*event)->attr.write_backward == is_overwritten)
			return true;
	return false;
}

int rings__open(struct rings *rings, bool is_overwritten, const struct live_events *events,
		const struct record_opts *opts, const struct live_target *target)
{
	u64 size = opts->ring_size ?: default_size(events, perf_cpu_map__nr(target->present));
	int err;

	*rings = (struct rings){ .is_overwritten = is_overwritten };
	if (!has_writer(events, is_overwritten))
		return 0;
	for (;; size /= 2) {
		rings->size = size;
		err = map_rings(rings, opts, target->present);
		if (!err)
			return rings__attach(rings, events);
		if ((err != -EPERM && err != -ENOMEM) || opts->ring_size || size <= 64 * KiB)
			break;
		rings__close(rings);
	}
	diag__error(events->diag, err, "cannot map %" PRIu64 " KiB for each CPU: %s", size / KiB,
		    strerror(-err));
	if (err == -EPERM)
		diag__hint(events->diag,
			   "use a smaller -m, or raise 'ulimit -l' or kernel.perf_event_mlock_kb");
	return err;
}

void rings__close(struct rings *rings)
{
	vec__for_each(ring, &rings->all) {
		if (ring->page)
			munmap(ring->page, getpagesize() + rings->size);
		if (ring->fd >= 0)
			close(ring->fd);
	}
	vec__exit(&rings->all);
}

static const u8 *get_data(const struct ring *ring, u64 position)
{
	return (const u8 *)ring->page + getpagesize() + position % ring->size;
}

static void copy_out(const struct ring *ring, u64 position, size_t size, struct buf *out)
{
	size_t first_size = min(size, ring->size - position % ring->size);

	buf__add(out, get_data(ring, position), first_size);
	buf__add(out, get_data(ring, 0), size - first_size);
}

/* Records are aligned, and so is @size: no header is cut. */
static size_t measure_whole_records(const char *records, size_t size)
{
	size_t at = 0;

	while (at < size && at + record__size(records + at, false) <= size)
		at += record__size(records + at, false);
	return at;
}

bool ring__consume(struct ring *ring, u64 head, size_t limit, struct buf *out)
{
	u64 tail = ring->page->data_tail;
	size_t size = min(head - tail, limit), start = out->size;

	copy_out(ring, tail, size, out);
	if (tail + size != head) {
		size = measure_whole_records(out->data + start, size);
		out->size = start + size;
	}
	__atomic_store_n(&ring->page->data_tail, tail + size, __ATOMIC_RELEASE);
	return tail + size != head;
}

void ring__snapshot(struct ring *ring, struct buf *out)
{
	VEC(u32) offsets __cleanup(vec__cleanup) = {};
	struct buf copy __cleanup(buf__exit) = {};
	size_t valid_size;
	u64 head;

	ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	head = ring__get_head(ring);
	copy_out(ring, head, min(ring->snapshot_head - head, ring->size), &copy);
	/* A record that was begun before the pause is written over the oldest bytes of the copy. */
	valid_size = ring->size - min(ring->size, head - ring__get_head(ring));
	ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
	ring->snapshot_head = head;
	valid_size = min(valid_size, copy.size);
	for (size_t at = 0, size; at < valid_size; at += size) {
		size = record__size(copy.data + at, false);
		if (!size || at + size > valid_size)
			break;
		vec__push(&offsets, at);
	}
	for (size_t i = offsets.nr; i--;)
		buf__add(out, copy.data + offsets.at[i],
			 record__size(copy.data + offsets.at[i], false));
}
